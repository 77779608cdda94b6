//! Particles of one emitter, stored by column, and their update.
//!
//! A chunk holds segments, each a stretch of one instance's particles that starts on a whole vector.
//! A tape runs across segments without a break, so many small instances cost what one large one
//! does. A dead particle is replaced by its segment's last, so the order within a segment depends
//! on its own instance alone.

use super::events::Records;
use super::grid::{Grid, LANES, Lanes, UNUSED};
use super::lookahead::Lookahead;
use super::machine::{Machine, RUN};
use super::plan::{EmitterPlan, Scratch};
use super::reach::{LaneReach, Reach};
use super::tables::Surroundings;
use crate::effect::ParticleEventKind;
use crate::effect::definition::{Emitter, Word, column};
use crate::effect::ir::Input;
use fearless_simd::{dispatch, f32x16, prelude::*};
use glam::Vec3;
use std::ops::Range;

/// All that the update of one emitter in one batch can see.
pub(super) struct Context<'a> {
    pub(super) emitter: &'a Emitter,
    pub(super) plan: &'a EmitterPlan,
    pub(super) rows: &'a Grid,
    pub(super) around: &'a Surroundings<'a>,
}

impl Context<'_> {
    #[inline]
    pub(super) fn steps(&self, row: usize) -> bool {
        self.rows.get(column::STEP, row) != 0
    }

    #[inline]
    pub(super) fn number(&self, word: Word, row: usize) -> f64 {
        f32::from_bits(word.read(|column| self.rows.get(column, row))).into()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    /// The instance's row in its batch.
    pub(super) row: u32,
    /// The first vector.
    start: u32,
    /// The vectors that are set aside for it.
    room: u16,
    len: u16,
    pub(super) reach: Reach,
}

impl Segment {
    pub(super) fn len(&self) -> usize {
        self.len.into()
    }

    /// Its particles' indices in the columns.
    pub(super) fn particles(&self) -> Range<usize> {
        let first = self.start as usize * LANES;
        first..first + self.len()
    }

    pub(super) fn vectors(&self) -> Range<usize> {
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
pub(super) struct Chunk {
    pub(super) grid: Grid,
    /// In the order in which they lie.
    pub(super) segments: Vec<Segment>,
    /// For each vector, the particles that live on and those that collided in this step.
    flags: Vec<[u16; 2]>,
    pub(super) records: Records,
}

/// Running over this many unused vectors is cheaper than starting a new run.
const BRIDGE: usize = 2;

impl Chunk {
    pub(super) fn new(columns: usize) -> Self {
        Self {
            grid: Grid::new(columns),
            segments: Vec::new(),
            flags: Vec::new(),
            records: Records::default(),
        }
    }

    pub(super) fn add_segment(&mut self, row: usize) {
        let start = self.segments.last().map_or(0, Segment::end);
        self.segments.push(Segment {
            row: row as u32,
            start,
            room: 0,
            len: 0,
            reach: Reach::EMPTY,
        });
    }

    pub(super) fn clear_segment(&mut self, index: usize) {
        let segment = &mut self.segments[index];
        self.grid.columns_mut().for_each(|column| column[segment.particles()].fill(UNUSED));
        (segment.len, segment.reach) = (0, Reach::EMPTY);
    }

    pub(super) fn has_room(&self, index: usize, particles: usize) -> bool {
        particles <= usize::from(self.segments[index].room) * LANES
    }

    /// Moves the segments so that each has room for `wanted` of it, and at most `most`, particles.
    /// Room that is long unused goes back to the others.
    pub(super) fn repack(&mut self, most: usize, wanted: impl Fn(&Segment) -> usize) {
        let room = |segment: &Segment| {
            let needed = wanted(segment).min(most).div_ceil(LANES);
            usize::from(segment.room).clamp(needed, needed + needed.div_ceil(8))
        };
        let total: usize = self.segments.iter().map(room).sum();
        if total > self.grid.stride {
            let limit = self.segments.len() * most.div_ceil(LANES);
            self.grid.grow((total + total.div_ceil(8)).min(limit));
            self.flags.resize(self.grid.stride, [0; 2]);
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

    fn shift(&mut self, index: usize, start: u32) {
        let segment = &mut self.segments[index];
        let (from, to) = (segment.vectors(), start as usize);
        let left = if to < from.start {
            (to + from.len()).max(from.start)..from.end
        } else {
            from.start..from.end.min(to)
        };
        segment.start = start;
        for column in self.grid.vectors.chunks_exact_mut(self.grid.stride.max(1)) {
            column.copy_within(from.clone(), to);
            column[left.clone()].fill(Lanes([UNUSED; LANES]));
        }
    }

    /// Adds `count` particles to a segment that has room. `fill` writes each column of them.
    #[inline]
    pub(super) fn append(
        &mut self,
        index: usize,
        count: usize,
        size: Word,
        fill: impl Fn(usize, &mut [u32]),
    ) {
        let segment = &mut self.segments[index];
        let added = segment.particles().end..segment.particles().end + count;
        segment.len += count as u16;
        for (number, column) in self.grid.columns_mut().enumerate() {
            fill(number, &mut column[added.clone()]);
        }
        let reaches = added.map(|particle| reach_of(&self.grid, particle, size));
        segment.reach = reaches.fold(segment.reach, Reach::union);
    }

    /// Adds one particle of `source` to a segment that has room.
    #[inline]
    pub(super) fn push(&mut self, index: usize, size: Word, source: &Grid, particle: usize) {
        let segment = &mut self.segments[index];
        self.grid.copy_across(segment.particles().end, source, particle);
        segment.len += 1;
        segment.reach = segment.reach.union(reach_of(source, particle, size));
    }

    /// Takes the particles of every instance that steps through the update program.
    pub(super) fn update(&mut self, cx: &Context, scratch: &mut Scratch) {
        let Scratch { registers, uniform, .. } = scratch;
        let instances_differ = self.find_uniform(cx, uniform);
        let mut next = 0;
        while let Some(span) = self.next_span(cx, next) {
            let end = self.segments[span.end - 1].vectors().end;
            let (mut owner, mut swept) = (span.start, span.start);
            let vectors = self.segments[span.start].vectors().start..end;
            let mut ahead = Lookahead::new(&self.grid, vectors.clone());
            for first in vectors.step_by(RUN) {
                let run = first..end.min(first + RUN);
                ahead.arrive_at(&run);
                if instances_differ {
                    let mut owners = [0; RUN];
                    for (row, vector) in owners.iter_mut().zip(run.clone()) {
                        while self.segments[owner].end() as usize <= vector {
                            owner += 1;
                        }
                        *row = self.segments[owner].row;
                    }
                    dispatch!(cx.around.simd, _ => load_instances(cx, &owners[..run.len()], uniform, registers));
                }
                let machine = Machine::new(registers, &mut self.grid, run.clone());
                let (machine, flags) =
                    (machine.with_uniform(uniform), &mut self.flags[run.clone()]);
                machine.run_fetching(&cx.plan.update, cx.around, flags, &mut ahead);
                // Each segment is finished while it is still in the cache.
                let is_done =
                    |segment: &&Segment| run.end == end || segment.vectors().end <= run.end;
                let done =
                    swept + self.segments[swept..span.end].iter().take_while(is_done).count();
                dispatch!(cx.around.simd, simd => self.sweep(simd, cx, swept..done, &mut ahead));
                swept = done;
            }
            next = span.end;
        }
    }

    /// Finds the inputs on which all the chunk's instances agree, as most do on the step and all
    /// that follows from it. Says whether any other is left.
    fn find_uniform(&self, cx: &Context, uniform: &mut [Option<u32>]) -> bool {
        uniform[..cx.plan.update.registers].fill(None);
        let (Some(first), Some(last)) = (self.segments.first(), self.segments.last()) else {
            return false;
        };
        let mut differ = false;
        for &(input, register) in &cx.plan.update.inputs {
            let Input::Instance(column) = input else { continue };
            let values = &cx.rows.column(column)[first.row as usize..=last.row as usize];
            let agree = values.iter().fold(0, |bits, value| bits | (value ^ values[0])) == 0;
            uniform[register] = agree.then_some(values[0]);
            differ |= !agree;
        }
        differ
    }

    /// The next segments, from `first` on, that one tape can run across.
    fn next_span(&self, cx: &Context, first: usize) -> Option<Range<usize>> {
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

    /// Records the events of these segments, removes their dead and measures the rest.
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        cx: &Context,
        segments: Range<usize>,
        ahead: &mut Lookahead,
    ) {
        let Self { grid, flags, records, .. } = self;
        for segment in self.segments[segments].iter_mut().filter(|segment| segment.len > 0) {
            ahead.fetch(2);
            let (old, mut reach) = (*segment, LaneReach::empty(simd));
            // Backward, so that a hole is filled with a particle that has been seen to live.
            for vector in old.vectors().rev() {
                let ([alive, collided], used) = (flags[vector], old.used(vector));
                let size = match cx.plan.size {
                    Word::Column(column) => grid.load(simd, column, vector),
                    Word::Constant(bits) => f32x16::splat(simd, f32::from_bits(bits)),
                };
                let (x, y) = (grid.load(simd, 0, vector), grid.load(simd, 1, vector));
                reach.add(used & alive, [x, y, grid.load(simd, 2, vector), size]);
                let mut dead = used & !alive;
                if !cx.emitter.recorded.is_empty() {
                    let events = [
                        (ParticleEventKind::Collision, used & collided),
                        (ParticleEventKind::Death, dead),
                    ];
                    records.add_flagged(cx.emitter, old.row, grid, vector, &events);
                }
                while dead != 0 {
                    let lane = dead.ilog2();
                    dead ^= 1 << lane;
                    segment.len -= 1;
                    grid.move_across(segment.particles().end, vector * LANES + lane as usize);
                }
            }
            segment.reach = reach.total();
        }
    }
}

#[inline(always)]
fn reach_of(grid: &Grid, particle: usize, size: Word) -> Reach {
    let center =
        Vec3::new(grid.float(0, particle), grid.float(1, particle), grid.float(2, particle));
    let size = f32::from_bits(size.read(|column| grid.get(column, particle))).abs();
    Reach { min: center, max: center, size }
}

/// Spreads what the update reads from its instances' rows over their vectors.
#[inline(always)]
fn load_instances(cx: &Context, owners: &[u32], uniform: &[Option<u32>], registers: &mut [Lanes]) {
    for &(input, register) in &cx.plan.update.inputs {
        let (Input::Instance(column), None) = (input, uniform[register]) else { continue };
        let values = cx.rows.column(column);
        for (lanes, &row) in registers[register * RUN..].iter_mut().zip(owners) {
            *lanes = Lanes([values[row as usize]; LANES]);
        }
    }
}
