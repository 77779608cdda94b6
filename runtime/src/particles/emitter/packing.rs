//! Packs an emitter's particles into the records that renderers read, page by page in parallel.

use super::chunk::{Chunk, Segment};
use super::pool::ParticlePool;
use crate::effect::definition::Word;
use crate::packet::ParticleRecord;
use crate::particles::data::{LANES, Lanes};
use crate::particles::plan::{EmitterPlan, Scratch};
use crate::particles::vm::{Native, RUN, Vector};
use crate::prefetch;
use fearless_simd::{Level, dispatch, prelude::*};
use framewright_jobs::Scheduler;
use std::f32::consts::TAU;
use std::ops::Range;

/// How many vectors ahead of their use records are fetched.
const AHEAD: usize = 8;

/// What the records of one instance depend on, beside its particles.
#[derive(Clone, Copy)]
pub(crate) struct Appearance {
    /// What sizes are multiplied by.
    pub(crate) scale: f32,
    /// See [`Times::lag`](crate::particles::data::Times::lag).
    pub(crate) lag: f32,
}

/// Packs the particles of one emitter.
#[derive(Clone, Copy)]
pub(crate) struct Packer<'a> {
    pub(crate) plan: &'a EmitterPlan,
    /// The length of a fixed step.
    pub(crate) step: f32,
    pub(crate) simd: Level,
    pub(crate) scheduler: &'a Scheduler,
}

impl Packer<'_> {
    /// Writes the records of some rows, in rising order and end to end. `records` has room for them.
    pub(crate) fn pack(
        self,
        pool: &ParticlePool,
        rows: impl Iterator<Item = (usize, Appearance)>,
        records: &mut [ParticleRecord],
        scratch: &mut Scratch,
    ) {
        dispatch!(self.simd, simd => {
            let (mut derived, mut rest) = (0..0, records);
            for (row, appearance) in rows {
                let ((chunk, shared), pages) = pool.storage(row);
                self.pack_segment(simd, (chunk, shared), appearance, &mut derived, rest, scratch);
                rest = &mut rest[shared.len()..];
                if !pages.is_empty() {
                    let count = pages.iter().map(|page| page.segments[0].len()).sum();
                    self.pack_pages(pages, appearance, &mut rest[..count]);
                    rest = &mut rest[count..];
                }
                if !pool.short_bursts.is_empty() {
                    let (copies, count) = (pool.short_bursts.copies(row), pool.short_bursts.copies(row).len());
                    self.pack_copies(copies, appearance, &mut rest[..count]);
                    rest = &mut rest[count..];
                }
            }
        });
    }

    #[inline(never)]
    fn pack_pages(self, pages: &[Chunk], appearance: Appearance, records: &mut [ParticleRecord]) {
        if let [page] = pages {
            let segment = (page, &page.segments[0]);
            return self.plan.scratch_pool.with(|scratch| {
                dispatch!(self.simd, simd => self.pack_segment(simd, segment, appearance, &mut (0..0), records, scratch));
            });
        }
        let (low, high) = pages.split_at(pages.len() / 2);
        let (first, second) =
            records.split_at_mut(low.iter().map(|page| page.segments[0].len()).sum());
        self.scheduler.for_each(&mut [(low, first), (high, second)][..], |(pages, records)| {
            self.pack_pages(pages, appearance, records);
        });
    }

    /// Packs particles whose words lie one particle after another.
    #[inline(never)]
    fn pack_copies<'w>(
        self,
        mut copies: impl Iterator<Item = &'w [u32]>,
        appearance: Appearance,
        records: &mut [ParticleRecord],
    ) {
        for records in records.chunks_mut(LANES) {
            let mut words = [Lanes([0; LANES]); 11];
            for (lane, copy) in copies.by_ref().take(LANES).enumerate() {
                for (word, source) in words.iter_mut().zip(&self.plan.record) {
                    word.0[lane] = source.read(|column| copy[column]);
                }
            }
            dispatch!(self.simd, simd => self.encode(simd, words.each_ref(), appearance.scale, records));
        }
    }

    /// Writes a segment's records at the start of `records`, and may overwrite some after them. `derived`
    /// says for which of the chunk's vectors the scratch has the derived columns.
    #[inline(always)]
    fn pack_segment<S: Simd>(
        self,
        simd: S,
        (chunk, segment): (&Chunk, &Segment),
        Appearance { scale, lag }: Appearance,
        derived: &mut Range<usize>,
        records: &mut [ParticleRecord],
        scratch: &mut Scratch,
    ) {
        let (columns, plan) = (&chunk.columns, self.plan);
        for (vector, records) in segment.vectors().zip(records.chunks_mut(LANES)) {
            if vector >= derived.end && self.plan.has_derived_columns {
                *derived = vector..columns.stride.min(vector + RUN);
                chunk.derive(self.plan, derived.clone(), self.simd, scratch);
            }
            let (particles, first) = (&scratch.particles, derived.start);
            macro_rules! find {
                ($words:expr, $constants:expr, $($index:literal)*) => {
                    [$(match $words[$index] {
                        Word::Column(column) if column < columns.count => columns.vector(column, vector),
                        Word::Column(column) => particles.vector(column, vector - first),
                        Word::Constant(_) => &$constants[$index],
                    }),*]
                };
            }
            let mut words = find!(plan.record, plan.record_constants, 0 1 2 3 4 5 6 7 8 9 10);
            let mut blended;
            if let Some(blend) = &plan.blend {
                let previous = find!(blend.previous, plan.previous_constants, 0 1 2 3 4 5 6 7 8 9);
                blended = previous.map(|lanes| *lanes);
                let age = blend.age.column().expect("the age is always stored");
                self.blend(simd, &mut blended, &words, columns.vector(age, vector), lag);
                words.iter_mut().zip(&blended).for_each(|(word, blended)| *word = blended);
            }
            self.encode(simd, words, scale, records);
        }
    }

    /// Moves the words from before the last step to `lag` seconds before those after it.
    #[inline(always)]
    fn blend<S: Simd>(
        self,
        simd: S,
        before: &mut [Lanes; 10],
        after: &[&Lanes; 11],
        age: &Lanes,
        lag: f32,
    ) {
        for first in (0..LANES).step_by(Words::<S>::LANES) {
            // A newborn's previous values are those of its birth, so it waits there until then.
            let seconds = Words::load(simd, age, first).real().min(self.step).max(1e-9);
            let share = (S::f32s::splat(simd, lag) / seconds).min(1.0);
            for (word, now) in before.iter_mut().zip(after) {
                let (before, now) =
                    (Words::load(simd, word, first).real(), Words::load(simd, now, first).real());
                Words::<S>::of_real(now + (before - now) * share).store(word, first);
            }
        }
    }

    /// Writes up to a vector of records, from the words of their layout.
    #[inline(always)]
    fn encode<S: Simd>(
        self,
        simd: S,
        words: [&Lanes; 11],
        scale: f32,
        records: &mut [ParticleRecord],
    ) {
        let width = Words::<S>::LANES;
        let mut last = None;
        // With a length that is known, the records go straight from registers to the packet.
        let whole = match records.first_chunk_mut::<LANES>() {
            Some(whole) => whole,
            None => last.insert([ParticleRecord::default(); LANES]),
        };
        for first in (0..LANES).step_by(width) {
            for later in (AHEAD * LANES + first..).take(width).step_by(2) {
                prefetch::line(whole.as_ptr().wrapping_add(later));
            }
            macro_rules! word {
                ($index:literal) => {
                    Words::load(simd, words[$index], first).real()
                };
            }
            let turns = word!(8) * (1.0 / TAU);
            let rotation = truncate::<S>((turns - turns.floor()) * 65536.0) & 0xffff;
            let frame = truncate::<S>((word!(9) * 64.0).max(0.0).min(65535.0));
            let packed = transpose::<S>([
                word!(0).to_bits(),
                word!(1).to_bits(),
                word!(2).to_bits(),
                (word!(3) * scale).to_bits(),
                half::<S>(word!(4)) | (half::<S>(word!(5)) << 16),
                half::<S>(word!(6)) | (half::<S>(word!(7)) << 16),
                rotation | (frame << 16),
                word!(10).to_bits(),
            ]);
            let to: &mut [u32] = bytemuck::cast_slice_mut(&mut whole[first..first + width]);
            for (index, vector) in packed.iter().enumerate() {
                vector.store_slice(&mut to[index * width..(index + 1) * width]);
            }
        }
        if let Some(last) = &last {
            let count = records.len();
            records.copy_from_slice(&last[..count]);
        }
    }
}

type Words<S> = Vector<Native<S>>;

#[inline(always)]
fn truncate<S: Simd>(numbers: S::f32s) -> S::u32s {
    numbers.to_int::<S::i32s>().cast_unsigned()
}

/// Rounds floats to half precision. What is negative or under 2⁻¹⁵ becomes zero, and nothing overflows.
#[inline(always)]
fn half<S: Simd>(floats: S::f32s) -> S::u32s {
    const BIAS: i32 = 112 << 23;
    let clamped = floats.to_bits().cast_signed().max(BIAS).min(65504f32.to_bits() as i32);
    ((clamped + ((1 << 12) - BIAS)) >> 13).cast_unsigned()
}

/// Turns eight vectors of words into a record for each lane, end to end.
#[inline(always)]
fn transpose<S: Simd>(mut vectors: [S::u32s; 8]) -> [S::u32s; 8] {
    for _ in 0..3 {
        let before = vectors;
        for pair in 0..4 {
            (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
        }
    }
    vectors
}
