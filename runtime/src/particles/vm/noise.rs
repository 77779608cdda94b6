//! The [functions](crate::effect::ir::Function) of the intermediate form on SIMD vectors. Each makes
//! the roundings of its definition, and keeps the partial results in the processor.
//!
//! A hash begins and ends with `x ^ x >> 16`, which undoes itself and distributes over `^`. So where one
//! hash feeds the next, both steps are left out. Seeds and counters are kept *folded* by that step.
//!
//! They are compiled once for each instruction set, and never inlined: they are long, and a call costs
//! little beside them.

use super::operations::{Native, Vector, add, to_float, to_int};
use crate::effect::ir::{HASH_FACTORS, NOISE_SEED};
use fearless_simd::prelude::*;

type Words<S> = Vector<Native<S>>;

/// A point of the lattice's cell, as both functions need it.
struct Cell<S: Simd> {
    /// The folded seed of each corner. The last axis changes fastest.
    seeds: [Words<S>; 8],
    /// For each axis, the weight of the far side, and its derivative.
    blends: [[S::f32s; 2]; 3],
}

impl<S: Simd> Cell<S> {
    #[inline(always)]
    fn new(simd: S, &[x, y, z, u, v, w]: &[Words<S>; 6]) -> Self {
        let [near, far] =
            children(Vector::splat(simd, NOISE_SEED ^ NOISE_SEED >> 16), sides(simd, x));
        let (y, z) = (sides(simd, y), sides(simd, z));
        let ([a, b], [c, d]) = (children(near, y), children(far, y));
        let ([s0, s1], [s2, s3]) = (children(a, z), children(b, z));
        let ([s4, s5], [s6, s7]) = (children(c, z), children(d, z));
        Self { seeds: [s0, s1, s2, s3, s4, s5, s6, s7], blends: [blend(u), blend(v), blend(w)] }
    }

    /// The value and the slope along the last axis, on the edge that starts at a corner.
    #[inline(always)]
    fn edge(&self, corner: usize, channel: Words<S>) -> [S::f32s; 2] {
        let low = corner_value(self.seeds[corner], channel);
        let rise = corner_value(self.seeds[corner + 1], channel) - low;
        let [weight, slope] = self.blends[2];
        [rise * weight + low, rise * slope]
    }

    /// The value and the slopes along the last two axes, on the face that starts at a corner.
    #[inline(always)]
    fn face(&self, corner: usize, channel: Words<S>) -> [S::f32s; 3] {
        let (low, high) = (self.edge(corner, channel), self.edge(corner + 2, channel));
        let ([weight, slope], rise) = (self.blends[1], high[0] - low[0]);
        [rise * weight + low[0], rise * slope, (high[1] - low[1]) * weight + low[1]]
    }

    /// The value and the gradient of one channel.
    #[inline(always)]
    fn sample(&self, simd: S, channel: u32) -> [S::f32s; 4] {
        let channel = counter(Vector::splat(simd, channel));
        let (low, high) = (self.face(0, channel), self.face(4, channel));
        let ([weight, slope], rise) = (self.blends[0], high[0] - low[0]);
        let (y, z) = ((high[1] - low[1]) * weight + low[1], (high[2] - low[2]) * weight + low[2]);
        [rise * weight + low[0], rise * slope, y, z]
    }
}

#[inline(always)]
fn fold<S: Simd>(x: S::u32s) -> Words<S> {
    Vector(x ^ (x >> 16))
}

#[inline(always)]
fn counter<S: Simd>(number: Words<S>) -> Words<S> {
    fold(number.0 * HASH_FACTORS[0])
}

/// The folded hash of a folded seed and a folded counter.
#[inline(always)]
fn hash<S: Simd>(seed: Words<S>, counter: Words<S>) -> Words<S> {
    let x = (seed.0 ^ counter.0) * HASH_FACTORS[1];
    Vector((x ^ (x >> 15)) * HASH_FACTORS[2])
}

#[inline(always)]
fn sides<S: Simd>(simd: S, cell: Words<S>) -> [Words<S>; 2] {
    [counter(to_int(cell)), counter(to_int(add(cell, Vector::splat(simd, 1f32.to_bits()))))]
}

#[inline(always)]
fn children<S: Simd>(seed: Words<S>, [near, far]: [Words<S>; 2]) -> [Words<S>; 2] {
    [hash(seed, near), hash(seed, far)]
}

#[inline(always)]
fn blend<S: Simd>(inside: Words<S>) -> [S::f32s; 2] {
    let t = inside.real();
    [((t * 6.0 - 15.0) * t + 10.0) * t * t * t, ((t * 30.0 - 60.0) * t + 30.0) * t * t]
}

/// The definition scales by 2⁻²⁴ and then by 2. Both are exact, so one product does for them.
#[inline(always)]
fn corner_value<S: Simd>(seed: Words<S>, channel: Words<S>) -> S::f32s {
    let top: Words<S> = Vector(fold::<S>(hash(seed, channel).0).0 >> 8);
    to_float(top).real() * (1.0 / (1 << 23) as f32) - 1.0
}

/// Value noise. The arguments are a cell of the lattice and a point within it.
#[inline(never)]
pub fn noise<S: Simd>(simd: S, arguments: &[Words<S>; 6]) -> [Words<S>; 1] {
    simd.vectorize(
        #[inline(always)]
        || [Vector::of_real(Cell::new(simd, arguments).sample(simd, 0)[0])],
    )
}

/// The curl of three noises, with the same arguments.
#[inline(never)]
pub fn curl<S: Simd>(simd: S, arguments: &[Words<S>; 6]) -> [Words<S>; 3] {
    simd.vectorize(
        #[inline(always)]
        || {
            let cell = Cell::new(simd, arguments);
            let (a, b, c) = (cell.sample(simd, 1), cell.sample(simd, 2), cell.sample(simd, 3));
            [
                Vector::of_real(c[2] - b[3]),
                Vector::of_real(a[3] - c[1]),
                Vector::of_real(b[1] - a[2]),
            ]
        },
    )
}
