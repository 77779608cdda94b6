//! Updates particles by a [`FastPath`], and *defers* those that it does not hold for: they are gathered
//! from many runs, go through the whole program together, and are put back.

use super::chunk::Chunk;
use super::context::EmitterContext;
use super::update::Group;
use crate::effect::ir::Input;
use crate::particles::data::{LANES, Lanes, assign, common_value, lanes};
use crate::particles::plan::Scratch;
use crate::particles::vm::{FastPath, Place, RUN, Run};
use fearless_simd::{f32x16, prelude::*, u32x16};
use std::ops::Range;

/// With more than this many in each of a run's vectors, the whole program is quicker than gathering.
const MOST_IN_VECTOR: usize = 5;

/// The most that can be deferred before another run, which must find room for its own.
pub(super) const MOST_DEFERRED: usize = RUN * (LANES - MOST_IN_VECTOR);

/// Copies an output of the program that has just run, unless it is in a column.
#[inline(always)]
pub(super) fn copy_output(
    place: Place,
    registers: &[Lanes],
    uniform: &[Option<u32>],
    to: &mut [Lanes],
) {
    match place {
        Place::Constant(bits) => to.fill(Lanes([bits; LANES])),
        Place::Register(register) => match uniform[register as usize] {
            Some(bits) => to.fill(Lanes([bits; LANES])),
            None => to.copy_from_slice(&registers[register as usize * RUN..][..to.len()]),
        },
        Place::Column(_) => {
            unreachable!("a program that stores nothing leaves no output in a column")
        }
    }
}

impl Chunk {
    /// Stores what the fast path has just made of a run, and defers the particles that it does not hold
    /// for. If those are too many, it changes nothing and returns false.
    #[inline(always)]
    pub(super) fn commit<S: Simd>(
        &mut self,
        simd: S,
        fast: &FastPath,
        run: Range<usize>,
        rows: &[u32; RUN],
        scratch: &mut Scratch,
    ) -> bool {
        let Scratch { registers, uniform, particles, deferred } = scratch;
        let (set, mut masks) = (&registers[fast.guards_set * RUN..], [0; RUN]);
        for ((mask, set), x) in masks.iter_mut().zip(set).zip(&self.columns.lanes(0)[run.clone()]) {
            let (set, x) = (
                u32x16::load_array(simd, set.0),
                u32x16::load_array(simd, x.0).bitcast::<f32x16<S>>(),
            );
            // An unused lane holds NaN, and a particle's position never does.
            *mask = (!set.simd_eq(0) & x.simd_eq(x)).to_bitmask() as u16;
        }
        if masks.iter().map(|mask| mask.count_ones() as usize).sum::<usize>()
            > run.len() * MOST_IN_VECTOR
        {
            return false;
        }
        for (n, vector) in run.clone().enumerate() {
            for particle in lanes(masks[n]).map(|lane| vector * LANES + lane) {
                self.columns.copy_out(particle, particles, deferred.particles.len());
                deferred.particles.push((particle as u32, rows[n]));
            }
        }
        for (&column, &place) in fast.columns.iter().zip(&fast.bytecode.outputs) {
            copy_output(
                place,
                registers,
                uniform,
                &mut self.columns.lanes_mut(column)[run.clone()],
            );
        }
        true
    }

    /// Takes the deferred particles through the whole program, and puts them back into their group.
    pub(super) fn resolve(
        &mut self,
        cx: &EmitterContext,
        group: &mut Group,
        scratch: &mut Scratch,
    ) {
        let Scratch { registers, particles, deferred, .. } = scratch;
        let (whole, count) = (&cx.update.whole, deferred.particles.len());
        let vectors = count.div_ceil(LANES);
        let (Some(first), Some(last)) = (deferred.particles.first(), deferred.particles.last())
        else {
            return;
        };
        let rows = first.1 as usize..=last.1 as usize;
        for &(input, register) in &whole.inputs {
            let Input::Instance(column) = input else { continue };
            let words: &mut [u32] =
                bytemuck::cast_slice_mut(&mut registers[register * RUN..][..vectors]);
            let values = cx.rows.column(column);
            if let Some(value) = common_value(&values[rows.clone()]) {
                words.fill(value);
                continue;
            }
            words
                .iter_mut()
                .zip(&deferred.particles)
                .for_each(|(word, it)| *word = values[it.1 as usize]);
            // The lanes that are left over repeat the last particle, so they set no guard of their own.
            let last = words[count - 1];
            words[count..].fill(last);
        }
        for column in 0..self.columns.count {
            let words = &mut particles.column_mut(column)[count - 1..vectors * LANES];
            words.fill(words[0]);
        }
        let mut flags = [[0; 2]; RUN];
        Run::new(registers, particles, 0..vectors, cx.inputs)
            .with_flags(&mut flags[..vectors])
            .interpret(whole);

        for (from, (particle, _)) in deferred.particles.drain(..).enumerate() {
            let to = particle as usize - group.vectors.start * LANES;
            self.columns.copy_across(particle as usize, particles, from);
            for (set, found) in group.flags[to / LANES].iter_mut().zip(flags[from / LANES]) {
                assign(set, to, found >> (from % LANES) & 1 == 1);
            }
            if let Some(&size) = whole.outputs.first() {
                deferred.sizes[to / LANES].0[to % LANES] = match size {
                    Place::Constant(bits) => bits,
                    Place::Column(column) => particles.get(column as usize, from),
                    Place::Register(register) => {
                        registers[register as usize * RUN + from / LANES].0[from % LANES]
                    }
                };
            }
        }
    }
}
