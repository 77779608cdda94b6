//! Reads the columns that a chunk does not store, by computing them for one run at a time.
//!
//! After a reload, a particle's old colour need not follow from the new effect's formulas. So an
//! instance that moves to a new version *carries* all its columns until its next substep.

use super::chunk::Chunk;
use crate::particles::data::{Columns, LANES};
use crate::particles::plan::{EmitterPlan, Scratch};
use crate::particles::vm::{RUN, Run, SimulationInputs};
use fearless_simd::Level;
use std::ops::Range;

impl Chunk {
    /// Computes the derived columns of at most [`RUN`] vectors, into the scratch's particles.
    pub(super) fn derive(
        &self,
        plan: &EmitterPlan,
        vectors: Range<usize>,
        simd: Level,
        scratch: &mut Scratch,
    ) {
        let Scratch { registers, particles, .. } = scratch;
        for &column in &plan.code.derived_from {
            copy_vectors(particles, 0, &self.columns, column, vectors.clone());
        }
        Run::new(registers, particles, 0..vectors.len(), &SimulationInputs::none(simd))
            .execute(&plan.code.derive);
        for (index, carried) in &self.carried {
            let own = self.segments[*index].vectors();
            let (start, end) = (own.start.max(vectors.start), own.end.min(vectors.end));
            for column in (self.columns.count..carried.count).filter(|_| start < end) {
                copy_vectors(
                    particles,
                    start - vectors.start,
                    carried,
                    column,
                    start - own.start..end - own.start,
                );
            }
        }
    }

    /// The same, and copies the stored columns there too.
    pub(super) fn expand(
        &self,
        plan: &EmitterPlan,
        vectors: Range<usize>,
        simd: Level,
        scratch: &mut Scratch,
    ) {
        self.derive(plan, vectors.clone(), simd, scratch);
        for column in 0..self.columns.count {
            copy_vectors(&mut scratch.particles, 0, &self.columns, column, vectors.clone());
        }
    }

    /// Passes some columns of a segment's particles to `read`, one after another and each in pieces.
    pub(crate) fn read(
        &self,
        plan: &EmitterPlan,
        columns: impl IntoIterator<Item = usize, IntoIter: Clone>,
        particles: Range<usize>,
        mut read: impl FnMut(&[u32]),
    ) {
        debug_assert!(particles.start.is_multiple_of(LANES));
        let (columns, stored) =
            (columns.into_iter(), |column| &self.columns.column(column)[particles.clone()]);
        if columns.clone().all(|column| column < self.columns.count) {
            return columns.map(stored).for_each(read);
        }
        plan.scratch_pool.with(|scratch| {
            let mut in_scratch = None;
            for column in columns {
                if column < self.columns.count {
                    read(stored(column));
                    continue;
                }
                for first in particles.clone().step_by(RUN * LANES) {
                    let end = particles.end.min(first + RUN * LANES);
                    if in_scratch.replace(first) != Some(first) {
                        self.derive(
                            plan,
                            first / LANES..end.div_ceil(LANES),
                            Level::new(),
                            scratch,
                        );
                    }
                    read(&scratch.particles.column(column)[..end - first]);
                }
            }
        });
    }
}

#[inline]
fn copy_vectors(to: &mut Columns, at: usize, from: &Columns, column: usize, vectors: Range<usize>) {
    to.vectors[column * to.stride + at..][..vectors.len()]
        .copy_from_slice(&from.lanes(column)[vectors]);
}
