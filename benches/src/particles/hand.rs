//! The baseline: the fountain as one fused, hand-written loop over a structure of arrays.
//!
//! It uses the widest vectors that the machine has, and fused multiply-add, which the effect
//! runtime gives up for the sake of the same bits everywhere. It walks its arrays backward, so
//! that a dead particle and the last one, which replaces it, are both in the cache.
//!
//! The *lean* variant saves what the effect compiler saves: it stores neither size nor colour, and
//! works them out as it packs.

use super::{DRAG, DT, GRAVITY, LIFETIME, Sample, WARM_UP_FRAMES, Workload};
use fearless_simd::{Level, dispatch, prelude::*, u32x4};
use framewright::glam::Vec3;
use std::f32::consts::TAU;

const POSITION: usize = 0;
const SIZE: usize = 3;
const COLOR: usize = 4;
const ID: usize = 8;
const VELOCITY: usize = 9;
const AGE: usize = 12;
const LIFE: usize = 13;
const COLUMNS: usize = 14;

/// The gradient's first key, and its rise over each of its two parts.
const COLORS: [[f32; 4]; 3] =
    [[0.8, 0.9, 1.0, 0.9], [-0.5, -0.4, -0.05, -0.3], [-0.1, -0.1, -0.05, -0.6]];

#[derive(Clone, Copy, Default)]
struct Instance {
    origin: Vec3,
    len: usize,
    /// The fraction of a birth that the last frame left over.
    carry: f32,
    next_id: u32,
    /// The corners of the box around the particles' centres.
    min: [f32; 4],
    max: [f32; 4],
}

pub(super) struct Fountains {
    workload: Workload,
    is_lean: bool,
    /// All the columns, one after another, from the first aligned float on.
    memory: Vec<f32>,
    /// Slots for one instance.
    capacity: usize,
    /// Floats from one column to the next.
    stride: usize,
    instances: Vec<Instance>,
    sprites: Vec<[[u32; 4]; 2]>,
    /// For each instance, the end of its sprites and its bounds.
    spans: Vec<(usize, [Vec3; 2])>,
}

type Columns<'a> = [&'a mut [f32]; COLUMNS];

impl Fountains {
    /// Runs the fountains until births and deaths balance.
    pub(super) fn new(workload: Workload, is_lean: bool) -> Self {
        let capacity = workload.capacity().next_multiple_of(16);
        // An odd number of cache lines keeps the columns out of each other's cache sets.
        let stride = (capacity * workload.instances) | 16;
        let instance = |index| Instance { origin: Workload::origin(index), ..Instance::default() };
        let mut fountains = Self {
            workload,
            is_lean,
            memory: vec![f32::NAN; stride * COLUMNS + 16],
            capacity,
            stride,
            instances: (0..workload.instances).map(instance).collect(),
            sprites: vec![[[0; 4]; 2]; if workload.packs { stride } else { 0 }],
            spans: Vec::new(),
        };
        (0..WARM_UP_FRAMES).for_each(|_| fountains.step(DT));
        fountains
    }

    fn aligned(&self) -> usize {
        self.memory.as_ptr().align_offset(64)
    }

    pub(super) fn step(&mut self, dt: f32) {
        match (self.workload.has_expression, self.is_lean) {
            (true, _) => {
                dispatch!(Level::new(), simd => self.step_with::<_, true, false>(simd, dt))
            }
            (_, true) => {
                dispatch!(Level::new(), simd => self.step_with::<_, false, true>(simd, dt))
            }
            _ => dispatch!(Level::new(), simd => self.step_with::<_, false, false>(simd, dt)),
        }
    }

    #[inline(always)]
    fn step_with<S: Simd, const EXPRESSION: bool, const LEAN: bool>(&mut self, simd: S, dt: f32) {
        let (aligned, drag, owed) = (self.aligned(), (-DRAG * dt).exp(), self.workload.rate() * dt);
        let mut whole = self.memory[aligned..].chunks_exact_mut(self.stride);
        let mut columns: Columns = std::array::from_fn(|_| whole.next().unwrap());
        let mut packed = 0;
        self.spans.clear();
        for (index, instance) in self.instances.iter_mut().enumerate().rev() {
            let first = index * self.capacity;
            update::<S, EXPRESSION, LEAN>(simd, &mut columns, first, instance, dt, drag);
            instance.carry += owed;
            let count = instance.carry as usize;
            instance.carry -= count as f32;
            for before in (0..count.min(self.capacity - instance.len)).rev() {
                let age = (instance.carry + before as f32) / owed * dt;
                spawn::<LEAN>(&mut columns, first, index as u32, instance, age);
            }
            if self.workload.packs {
                pack::<S, LEAN>(
                    simd,
                    &columns,
                    first..first + instance.len,
                    &mut self.sprites[packed..],
                );
                packed += instance.len;
                let radius = instance.max[3] * 0.71;
                let corners = [
                    Vec3::from_slice(&instance.min) - radius,
                    Vec3::from_slice(&instance.max) + radius,
                ];
                self.spans.push((packed, corners.map(|corner| corner + instance.origin)));
            }
        }
    }

    pub(super) fn sample(&self) -> Sample {
        let mut sample = Sample::default();
        for (index, instance) in self.instances.iter().enumerate() {
            for slot in index * self.capacity..index * self.capacity + instance.len {
                let at = |column: usize| self.memory[self.aligned() + column * self.stride + slot];
                let [size, .., alpha] = match self.is_lean {
                    true => dispatch!(Level::new(), simd => looks_at(simd, at(AGE) / at(LIFE))),
                    false => std::array::from_fn(|n| at(SIZE + n)),
                };
                sample.add(Vec3::new(at(0), at(1), at(2)), size, alpha);
            }
            sample.tops += f64::from(instance.max[1] + instance.max[3] * 0.71);
        }
        let packed = self.spans.last().map_or(0, |span| span.0);
        sample.packed_heights =
            self.sprites[..packed].iter().map(|s| f64::from(f32::from_bits(s[0][1]))).sum();
        sample
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, column: &[f32], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &column[at..at + S::f32s::LEN])
}

#[inline(always)]
fn store<S: Simd>(column: &mut [f32], at: usize, values: S::f32s) {
    values.store_slice(&mut column[at..at + S::f32s::LEN]);
}

#[inline(always)]
fn sine<S: Simd>(simd: S, radians: S::f32s) -> S::f32s {
    let turns = radians * (1.0 / TAU);
    let turns = turns - turns.round_ties_even();
    let half = S::f32s::splat(simd, 0.5);
    let x = turns.min(half - turns).max(-half - turns);
    let square = x * x;
    let sum = square.mul_add(-15.094_643, 42.058_693).mul_add(square, -76.705_86);
    sum.mul_add(square, 81.605_25).mul_add(square, -41.341_7).mul_add(square, TAU) * x
}

/// The size and the colour at some share of a life.
#[inline(always)]
fn looks<S: Simd>(life: S::f32s) -> [S::f32s; 5] {
    let life = life.min(1.0);
    let (early, late) =
        ((life * (1.0 / 0.7)).min(1.0), life.mul_add(1.0 / 0.3, -0.7 / 0.3).max(0.0));
    let mut looks = [life.mul_add(0.07, 0.05); 5];
    for (channel, color) in looks[1..].iter_mut().enumerate() {
        *color =
            late.mul_add(COLORS[2][channel], early.mul_add(COLORS[1][channel], COLORS[0][channel]));
    }
    looks
}

#[inline(always)]
fn looks_at<S: Simd>(simd: S, life: f32) -> [f32; 5] {
    looks::<S>(S::f32s::splat(simd, life)).map(|values| values[0])
}

/// Whether a column is stored.
#[inline(always)]
fn is_stored<const LEAN: bool>(column: usize) -> bool {
    !(LEAN && (SIZE..ID).contains(&column))
}

#[inline(always)]
fn update<S: Simd, const EXPRESSION: bool, const LEAN: bool>(
    simd: S,
    columns: &mut Columns,
    first: usize,
    instance: &mut Instance,
    dt: f32,
    drag: f32,
) {
    let lanes = S::f32s::LEN;
    let numbers = S::f32s::from_fn(simd, |lane| lane as f32);
    let mut low = [S::f32s::splat(simd, f32::INFINITY); 3];
    let mut high = [S::f32s::splat(simd, f32::NEG_INFINITY); 4];
    for offset in (0..instance.len.div_ceil(lanes)).rev().map(|vector| vector * lanes) {
        let at = first + offset;
        let (age, lifetime) = (load(simd, columns[AGE], at) + dt, load(simd, columns[LIFE], at));
        store::<S>(columns[AGE], at, age);
        let used = numbers.simd_lt((instance.len - offset) as f32);
        let alive = age.simd_lt(lifetime) & used;

        let mut push =
            [S::f32s::splat(simd, 0.0), S::f32s::splat(simd, GRAVITY), S::f32s::splat(simd, 0.0)];
        if EXPRESSION {
            push[0] = sine(simd, load(simd, columns[POSITION + 1], at).mul_add(2.0, age)) * 3.0;
            push[2] = sine(simd, load(simd, columns[POSITION], at).mul_add(2.0, TAU / 4.0)) * 3.0;
        }
        for axis in 0..3 {
            let before = load(simd, columns[VELOCITY + axis], at);
            let after = match EXPRESSION {
                true => before.mul_add(-DRAG, push[axis]).mul_add(dt, before),
                false if axis == 1 => (before + GRAVITY * dt) * drag,
                false => before * drag,
            };
            let position =
                (before + after).mul_add(dt / 2.0, load(simd, columns[POSITION + axis], at));

            store::<S>(columns[VELOCITY + axis], at, after);
            store::<S>(columns[POSITION + axis], at, position);
            low[axis] = alive.select(low[axis].min(position), low[axis]);
            high[axis] = alive.select(high[axis].max(position), high[axis]);
        }
        let looks = looks::<S>(age / lifetime);
        for (column, &values) in columns[SIZE..].iter_mut().zip(&looks).filter(|_| !LEAN) {
            store::<S>(column, at, values);
        }
        let size = looks[0];
        high[3] = alive.select(high[3].max(size), high[3]);

        let mut dead = (used & !alive).to_bitmask();
        while dead != 0 {
            let lane = dead.ilog2() as usize;
            dead ^= 1 << lane;
            instance.len -= 1;
            for (_, column) in columns.iter_mut().enumerate().filter(|it| is_stored::<LEAN>(it.0)) {
                column[at + lane] = column[first + instance.len];
                // An idle lane must not decay into denormals.
                column[first + instance.len] = f32::NAN;
            }
        }
    }
    instance.min = [low[0].reduce_min(), low[1].reduce_min(), low[2].reduce_min(), 0.0];
    instance.max =
        [high[0].reduce_max(), high[1].reduce_max(), high[2].reduce_max(), high[3].reduce_max()];
}

#[inline(always)]
fn spawn<const LEAN: bool>(
    columns: &mut Columns,
    first: usize,
    seed: u32,
    instance: &mut Instance,
    age: f32,
) {
    let key =
        (u64::from(seed) << 32 | u64::from(instance.next_id)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (key ^ key >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let bits = bits ^ bits >> 32;
    let [life, turn, share] =
        [0, 21, 42].map(|shift| (bits >> shift & 0x1f_ffff) as f32 / 2_097_152.0);
    // One less the cosine of the cone's 9 degrees.
    let drop = share * 0.012_311_66;
    let (sin, cos) = (turn * TAU).sin_cos();
    let velocity = Vec3::new(cos, 0.0, sin) * (drop * (2.0 - drop)).sqrt() + Vec3::Y * (1.0 - drop);
    let (before, lifetime) = (velocity * 8.0, LIFETIME[0] + (LIFETIME[1] - LIFETIME[0]) * life);
    let after = (before + Vec3::Y * (GRAVITY * age)) * (1.0 - DRAG * age);
    let (position, life) = ((before + after) * (age / 2.0), age / lifetime);
    let [r, g, b, a] =
        [0, 1, 2, 3].map(|channel| COLORS[0][channel] + COLORS[1][channel] * (life / 0.7));
    let ([x, y, z], size) = (position.to_array(), 0.05 + 0.07 * life);
    let particle = [
        x,
        y,
        z,
        size,
        r,
        g,
        b,
        a,
        f32::from_bits(instance.next_id),
        after.x,
        after.y,
        after.z,
        age,
        lifetime,
    ];
    for column in (0..COLUMNS).filter(|&column| is_stored::<LEAN>(column)) {
        columns[column][first + instance.len] = particle[column];
    }
    for (axis, &value) in particle[..4].iter().enumerate() {
        (instance.min[axis], instance.max[axis]) =
            (instance.min[axis].min(value), instance.max[axis].max(value));
    }
    (instance.len, instance.next_id) = (instance.len + 1, instance.next_id + 1);
}

/// Writes the same 32-byte records as the packet's, while the instance is still in the cache.
#[inline(always)]
fn pack<S: Simd, const LEAN: bool>(
    simd: S,
    columns: &Columns,
    slots: std::ops::Range<usize>,
    sprites: &mut [[[u32; 4]; 2]],
) {
    let (first, mut derived) = (slots.start, [S::f32s::splat(simd, 0.0); 5]);
    for (at, sprites) in slots.step_by(4).zip(sprites.as_chunks_mut::<4>().0) {
        let lane = (at - first) % S::f32s::LEN;
        if LEAN && lane == 0 {
            derived = looks::<S>(load(simd, columns[AGE], at) / load(simd, columns[LIFE], at));
        }
        let mut words = [u32x4::splat(simd, 0); ID + 1];
        for (column, word) in words.iter_mut().enumerate() {
            let floats = match is_stored::<LEAN>(column) {
                true => &columns[column][at..at + 4],
                false => &derived[column - SIZE].as_slice()[lane..lane + 4],
            };
            *word = u32x4::from_slice(simd, bytemuck::cast_slice(floats));
        }
        for channel in &mut words[COLOR..COLOR + 4] {
            let clamped = channel.cast_signed().max(112 << 23).min(65504f32.to_bits() as i32);
            *channel = ((clamped + ((1 << 12) - (112 << 23))) >> 13).cast_unsigned();
        }
        let [x, y, z, size, r, g, b, a, id] = words;
        let halves = [[x, y, z, size], [r | (g << 16), b | (a << 16), u32x4::splat(simd, 0), id]];
        for (half, [a, b, c, d]) in halves.into_iter().enumerate() {
            let (even, odd) = (a.interleave(c), b.interleave(d));
            let ((first, second), (third, fourth)) =
                (even.0.interleave(odd.0), even.1.interleave(odd.1));
            (sprites[0][half], sprites[1][half]) = (*first, *second);
            (sprites[2][half], sprites[3][half]) = (*third, *fourth);
        }
    }
}
