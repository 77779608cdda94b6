//! Particles of one emitter, stored by column, and their update.
//!
//! A *chunk* is one set of columns. It holds *segments*, each a stretch of one instance's particles
//! that starts on a whole vector. Bytecode runs across segments without a break, so many small
//! instances cost what one large one does. A dead particle is replaced by its segment's last, so
//! the order within a segment depends on its own instance alone.

use super::bounds::{LaneBounds, ParticleBounds};
use super::context::EmitterContext;
use super::events::EventRecords;
use crate::effect::ParticleEventKind;
use crate::effect::definition::Word;
use crate::effect::ir::Input;
use crate::particles::data::{Columns, LANES, Lanes, MeasuredWords, UNUSED};
use crate::particles::plan::Scratch;
use crate::particles::vm::{Interpreter, Prefetcher, RUN};
use fearless_simd::{dispatch, prelude::*};
use glam::Vec3;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    /// The instance's row in its batch.
    pub(crate) row: u32,
    /// The first vector.
    start: u32,
    /// The vectors that are set aside for it.
    room: u16,
    /// How many particles it has.
    len: u16,
    pub(crate) bounds: ParticleBounds,
}

impl Segment {
    pub(crate) fn len(&self) -> usize {
        self.len.into()
    }

    /// Its particles' indices in the columns.
    pub(crate) fn particles(&self) -> Range<usize> {
        let first = self.start as usize * LANES;
        first..first + self.len()
    }

    pub(crate) fn vectors(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len().div_ceil(LANES)
    }

    fn end(&self) -> u32 {
        self.start + u32::from(self.room)
    }

    /// A bit for each lane of `vector` that holds a particle.
    fn used(&self, vector: usize) -> u16 {
        let count = (self.particles().end - vector * LANES).min(LANES);
        ((1u32 << count) - 1) as u16
    }
}

#[derive(Debug)]
pub(crate) struct Chunk {
    pub(crate) columns: Columns,
    /// In the order in which they lie.
    pub(crate) segments: Vec<Segment>,
    /// For each vector, the particles that live on and those that collided in this step.
    flags: Vec<[u16; 2]>,
    /// The events of the last update, until the pool collects them.
    pub(crate) records: EventRecords,
}

/// Running over this many unused vectors is cheaper than starting a new run.
const BRIDGE: usize = 2;

impl Chunk {
    pub(crate) fn new(count: usize) -> Self {
        Self {
            columns: Columns::new(count),
            segments: Vec::new(),
            flags: Vec::new(),
            records: EventRecords::default(),
        }
    }

    pub(super) fn add_segment(&mut self, row: usize) {
        let start = self.segments.last().map_or(0, Segment::end);
        self.segments.push(Segment {
            row: row as u32,
            start,
            room: 0,
            len: 0,
            bounds: ParticleBounds::EMPTY,
        });
    }

    pub(super) fn clear_segment(&mut self, index: usize) {
        let segment = &mut self.segments[index];
        self.columns.columns_mut().for_each(|column| column[segment.particles()].fill(UNUSED));
        (segment.len, segment.bounds) = (0, ParticleBounds::EMPTY);
    }

    pub(super) fn has_room(&self, index: usize, particles: usize) -> bool {
        particles <= usize::from(self.segments[index].room) * LANES
    }

    /// Moves the segments so that each has room for `wanted(segment)` particles, but for no more
    /// than `most`. A segment with over an eighth more than it needs gives the rest up.
    pub(super) fn repack(&mut self, most: usize, wanted: impl Fn(&Segment) -> usize) {
        let room = |segment: &Segment| {
            let needed = wanted(segment).min(most).div_ceil(LANES);
            usize::from(segment.room).clamp(needed, needed + needed.div_ceil(8))
        };
        let total: usize = self.segments.iter().map(room).sum();
        if total > self.columns.stride {
            let limit = self.segments.len() * most.div_ceil(LANES);
            self.columns.grow((total + total.div_ceil(8)).min(limit));
            self.flags.resize(self.columns.stride, [0; 2]);
        }
        // Segments that move down go first, from the bottom, and then the others, from the top.
        let mut start = 0;
        for index in 0..self.segments.len() {
            let segment = &mut self.segments[index];
            segment.room = room(segment) as u16;
            let (old, room) = (segment.start, u32::from(segment.room));
            if start < old {
                self.shift(index, start);
            }
            start += room;
        }
        for index in (0..self.segments.len()).rev() {
            start -= u32::from(self.segments[index].room);
            if start > self.segments[index].start {
                self.shift(index, start);
            }
        }
    }

    /// Moves a segment to begin at the vector `start`, and marks the vectors that it leaves as
    /// unused.
    fn shift(&mut self, index: usize, start: u32) {
        let segment = &mut self.segments[index];
        let (from, to) = (segment.vectors(), start as usize);
        let left = if to < from.start {
            (to + from.len()).max(from.start)..from.end
        } else {
            from.start..from.end.min(to)
        };
        segment.start = start;
        for column in self.columns.vectors.chunks_exact_mut(self.columns.stride.max(1)) {
            column.copy_within(from.clone(), to);
            column[left.clone()].fill(Lanes([UNUSED; LANES]));
        }
    }

    /// Adds `count` particles to a segment that has room. `fill` writes each column of them.
    #[inline]
    pub(crate) fn append(
        &mut self,
        index: usize,
        count: usize,
        measured: &MeasuredWords,
        fill: impl Fn(usize, &mut [u32]),
    ) {
        debug_assert!(self.has_room(index, self.segments[index].len() + count));
        let segment = &mut self.segments[index];
        let added = segment.particles().end..segment.particles().end + count;
        segment.len += count as u16;
        for (number, column) in self.columns.columns_mut().enumerate() {
            fill(number, &mut column[added.clone()]);
        }
        let each = added.map(|particle| bounds_of(&self.columns, particle, measured));
        segment.bounds = each.fold(segment.bounds, ParticleBounds::union);
    }

    /// Adds one particle of `source` to a segment that has room.
    #[inline]
    pub(crate) fn push(
        &mut self,
        index: usize,
        measured: &MeasuredWords,
        source: &Columns,
        particle: usize,
    ) {
        debug_assert!(self.has_room(index, self.segments[index].len() + 1));
        let segment = &mut self.segments[index];
        self.columns.copy_across(segment.particles().end, source, particle);
        segment.len += 1;
        segment.bounds = segment.bounds.union(bounds_of(source, particle, measured));
    }

    /// Checks that the segments lie in order within the columns, and that none overlaps the next or
    /// has more than `most` particles.
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, most: usize) {
        let mut end = 0;
        for segment in &self.segments {
            assert!(end <= segment.start, "{segment:?} overlaps the segment before it");
            assert!(
                segment.len() <= most.min(usize::from(segment.room) * LANES),
                "{segment:?} overflows"
            );
            end = segment.end();
        }
        assert!(end as usize <= self.columns.stride, "a segment lies beyond its columns");
        assert_eq!(self.flags.len(), self.columns.stride, "a chunk's flags, and its vectors");
    }

    /// Takes the particles of every instance that steps through the update program.
    pub(crate) fn update(&mut self, cx: &EmitterContext, scratch: &mut Scratch) {
        let Scratch { registers, uniform, .. } = scratch;
        let instances_differ = self.find_uniform(cx, uniform);
        let mut next = 0;
        while let Some(span) = self.next_span(cx, next) {
            let end = self.segments[span.end - 1].vectors().end;
            let (mut owner, mut swept) = (span.start, span.start);
            let vectors = self.segments[span.start].vectors().start..end;
            let mut prefetcher = Prefetcher::new(&self.columns, vectors.clone());
            for first in vectors.step_by(RUN) {
                let run = first..end.min(first + RUN);
                prefetcher.arrive_at(&run);
                if instances_differ {
                    let mut owners = [0; RUN];
                    for (row, vector) in owners.iter_mut().zip(run.clone()) {
                        while self.segments[owner].end() as usize <= vector {
                            owner += 1;
                        }
                        *row = self.segments[owner].row;
                    }
                    dispatch!(cx.inputs.simd, _ => load_instances(cx, &owners[..run.len()], uniform, registers));
                }
                let interpreter = Interpreter::new(registers, &mut self.columns, run.clone());
                let (interpreter, flags) =
                    (interpreter.with_uniform(uniform), &mut self.flags[run.clone()]);
                interpreter.run_prefetching(cx.update, cx.inputs, flags, &mut prefetcher);
                // Each segment is finished while it is still in the cache.
                let is_done =
                    |segment: &&Segment| run.end == end || segment.vectors().end <= run.end;
                let done =
                    swept + self.segments[swept..span.end].iter().take_while(is_done).count();
                let segments = swept..done;
                if cx.plan.measured.velocity.is_some() || cx.plan.measured.previous.is_some() {
                    dispatch!(cx.inputs.simd, simd => self.sweep::<_, true>(simd, cx, segments, &mut prefetcher));
                } else {
                    dispatch!(cx.inputs.simd, simd => self.sweep::<_, false>(simd, cx, segments, &mut prefetcher));
                }
                swept = done;
            }
            next = span.end;
        }
    }

    /// Finds the inputs that have one value in all the chunk's instances, as the length of the
    /// substep mostly does. Returns whether any other input is left.
    fn find_uniform(&self, cx: &EmitterContext, uniform: &mut [Option<u32>]) -> bool {
        uniform[..cx.update.registers].fill(None);
        let (Some(first), Some(last)) = (self.segments.first(), self.segments.last()) else {
            return false;
        };
        let mut differ = false;
        for &(input, register) in &cx.update.inputs {
            let Input::Instance(column) = input else { continue };
            let values = &cx.rows.column(column)[first.row as usize..=last.row as usize];
            let agree = values.iter().fold(0, |bits, value| bits | (value ^ values[0])) == 0;
            uniform[register] = agree.then_some(values[0]);
            differ |= !agree;
        }
        differ
    }

    /// The next segments, from `first` on, that all step and lie close enough to be updated as one.
    fn next_span(&self, cx: &EmitterContext, first: usize) -> Option<Range<usize>> {
        let mut filled = self.segments.iter().enumerate().skip(first).filter(|(_, s)| s.len > 0);
        let (start, mut last) = filled.find(|(_, segment)| cx.steps(segment.row as usize))?;
        let mut end = start + 1;
        for (index, segment) in filled {
            if !cx.steps(segment.row as usize)
                || segment.vectors().start > last.vectors().end + BRIDGE
            {
                break;
            }
            (end, last) = (index + 1, segment);
        }
        Some(start..end)
    }

    /// Records the events of these segments, removes their dead particles, and measures the rest.
    /// Without `MEASURES_MOTION` the loop has no code for stretch or for earlier positions.
    #[inline(always)]
    fn sweep<S: Simd, const MEASURES_MOTION: bool>(
        &mut self,
        simd: S,
        cx: &EmitterContext,
        segments: Range<usize>,
        prefetcher: &mut Prefetcher,
    ) {
        let Self { columns, flags, records, .. } = self;
        for segment in self.segments[segments].iter_mut().filter(|segment| segment.len > 0) {
            prefetcher.fetch(2);
            let (old, mut bounds) = (*segment, LaneBounds::empty(simd));
            // Backward, so that a hole is filled with a particle that has been seen to live.
            for vector in old.vectors().rev() {
                let ([alive, collided], used) = (flags[vector], old.used(vector));
                let size = columns.load_word(simd, cx.plan.measured.size, vector);
                if MEASURES_MOTION && let Some([x, y, z]) = cx.plan.measured.velocity {
                    let (x, y) =
                        (columns.load_word(simd, x, vector), columns.load_word(simd, y, vector));
                    bounds.add_velocities(used & alive, [x, y, columns.load_word(simd, z, vector)]);
                }
                let (x, y) = (columns.load(simd, 0, vector), columns.load(simd, 1, vector));
                bounds.add(used & alive, [x, y, columns.load(simd, 2, vector), size]);
                if MEASURES_MOTION && let Some([x, y, z, size]) = cx.plan.measured.previous {
                    let (x, y) =
                        (columns.load_word(simd, x, vector), columns.load_word(simd, y, vector));
                    let (z, size) =
                        (columns.load_word(simd, z, vector), columns.load_word(simd, size, vector));
                    bounds.add(used & alive, [x, y, z, size]);
                }
                let mut dead = used & !alive;
                if !cx.emitter.recorded.is_empty() {
                    let events = [
                        (ParticleEventKind::Collision, used & collided),
                        (ParticleEventKind::Death, dead),
                    ];
                    records.add_flagged(cx.emitter, old.row, columns, vector, &events);
                }
                while dead != 0 {
                    let lane = dead.ilog2();
                    dead ^= 1 << lane;
                    segment.len -= 1;
                    columns.move_across(segment.particles().end, vector * LANES + lane as usize);
                }
            }
            segment.bounds = bounds.total();
        }
    }
}

#[inline(always)]
pub(super) fn bounds_of(
    columns: &Columns,
    particle: usize,
    measured: &MeasuredWords,
) -> ParticleBounds {
    let center = Vec3::new(
        columns.float(0, particle),
        columns.float(1, particle),
        columns.float(2, particle),
    );
    let read = |word: Word| f32::from_bits(word.read(|column| columns.get(column, particle)));
    let speed_squared =
        measured.velocity.map_or(0.0, |it| Vec3::from(it.map(read)).length_squared());
    let now =
        ParticleBounds { min: center, max: center, size: read(measured.size).abs(), speed_squared };
    let Some([x, y, z, size]) = measured.previous.map(|words| words.map(read)) else { return now };
    let center = Vec3::new(x, y, z);
    now.union(ParticleBounds { min: center, max: center, size: size.abs(), speed_squared })
}

/// Fills the registers of the inputs that differ between instances. `owners` has the row of the
/// instance that each vector belongs to.
#[inline(always)]
fn load_instances(
    cx: &EmitterContext,
    owners: &[u32],
    uniform: &[Option<u32>],
    registers: &mut [Lanes],
) {
    for &(input, register) in &cx.update.inputs {
        let (Input::Instance(column), None) = (input, uniform[register]) else { continue };
        let values = cx.rows.column(column);
        for (lanes, &row) in registers[register * RUN..].iter_mut().zip(owners) {
            *lanes = Lanes([values[row as usize]; LANES]);
        }
    }
}
