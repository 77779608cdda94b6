//! Takes the particles of a chunk through one substep.
//!
//! Bytecode runs across segments without a break, so many small instances cost what one large one
//! does. Each *group* of vectors is measured while it is still in the cache, and each segment loses its
//! dead as soon as its last group is done. A group is one run, or several if some particles are
//! [deferred](super::deferred).

use super::bounds::LaneBounds;
use super::chunk::{Chunk, Segment};
use super::context::EmitterContext;
use super::deferred::{MOST_DEFERRED, copy_output};
use super::pool::PAGE;
use crate::effect::ParticleEventKind;
use crate::effect::definition::Word;
use crate::effect::ir::Input;
use crate::particles::data::{LANES, Lanes, common_value};
use crate::particles::plan::Scratch;
use crate::particles::vm::{Bytecode, FastPath, GROUP, Owners, Place, Prefetcher, RUN, Run};
use fearless_simd::{dispatch, prelude::*};
use std::ops::Range;

/// Running over this many unused vectors is cheaper than starting a new run.
const BRIDGE: usize = 2;

/// One word of the particles of a run. A constant is one vector, which stands for all.
#[derive(Clone, Copy)]
struct RunWord<'a> {
    vectors: &'a [Lanes],
    /// All ones, or zero for a constant.
    index_mask: usize,
}

impl RunWord<'_> {
    #[inline(always)]
    fn at(&self, vector: usize) -> &Lanes {
        &self.vectors[vector & self.index_mask]
    }
}

/// A vector in which a particle has died or collided.
#[derive(Clone, Copy, Default)]
struct FlaggedVector {
    segment: u16,
    /// Counted from the segment's first.
    vector: u16,
    dead: u16,
    collided: u16,
}

/// Those of the segments that have not been swept: at most a page's vectors, and one group's.
struct FlaggedVectors {
    entries: [FlaggedVector; PAGE / LANES + GROUP + 1],
    len: usize,
}

/// Vectors that are measured together.
pub(super) struct Group {
    pub(super) vectors: Range<usize>,
    /// For each vector, the particles that live on and those that collided.
    pub(super) flags: [[u16; 2]; GROUP],
}

/// What the update has left of one group.
struct Outcome<'a> {
    group: &'a Group,
    /// Where the size is if it is derived, and the registers that this may refer to.
    size: (Option<Place>, &'a [Lanes]),
    prefetcher: &'a mut Prefetcher,
}

/// What the runs of one update pass on to each other.
struct Progress<'a> {
    /// The program whose inputs the scratch's `uniform` is about, and whether any of them is not uniform.
    prepared: Option<(&'a Bytecode, bool)>,
    /// For each vector of the run, the row of its instance.
    rows: [u32; RUN],
    /// The segment that the last of those belongs to.
    owner: usize,
    prefetcher: Prefetcher,
}

/// After a run that the fast path did not suit, so many go straight to the whole program.
const RUNS_BEFORE_RETRY: u8 = 7;

impl Chunk {
    /// Takes the particles of every instance that steps through the update program.
    pub(super) fn update(&mut self, cx: &EmitterContext, scratch: &mut Scratch) {
        self.carried.retain(|(index, _)| !cx.steps(self.segments[*index].row as usize));
        let Some(mut span) = self.next_span(cx, 0) else { return };
        let fast =
            cx.update.fast.as_ref().filter(|_| cx.update.whole.is_interpreted(cx.inputs.simd));
        let length = if fast.is_some() { GROUP } else { RUN };
        let mut progress = Progress {
            prepared: None,
            rows: [self.segments[span.start].row; RUN],
            owner: span.start,
            prefetcher: Prefetcher::new(&self.columns, 0..0),
        };
        let mut group = Group { vectors: 0..0, flags: [[0; 2]; GROUP] };
        let mut flagged = FlaggedVectors { entries: [FlaggedVector::default(); _], len: 0 };
        loop {
            let vectors = self.segments[span.start].vectors().start
                ..self.segments[span.end - 1].vectors().end;
            progress.prefetcher = Prefetcher::new(&self.columns, vectors.clone());
            for first in vectors.clone().step_by(length) {
                group.vectors = first..vectors.end.min(first + length);
                let size = if let Some(fast) = fast {
                    dispatch!(cx.inputs.simd, simd => self.run_group(simd, cx, fast, &mut group, &mut progress, scratch));
                    (Some(Place::Register(0)), &scratch.deferred.sizes[..])
                } else {
                    let (whole, run) = (&cx.update.whole, group.vectors.clone());
                    self.run(cx, whole, run, &mut group.flags, &mut progress, scratch);
                    (whole.outputs.first().copied(), &scratch.registers[..])
                };
                let outcome = Outcome { group: &group, size, prefetcher: &mut progress.prefetcher };
                span.start = dispatch!(cx.inputs.simd, simd => self.measure(simd, cx, outcome, span.clone(), &mut flagged));
                self.sweep(cx, &mut flagged, span.start, scratch);
            }
            let Some(next) = self.next_span(cx, span.end) else { return };
            span = next;
        }
    }

    /// Takes one run through a program.
    #[inline(never)]
    fn run<'a>(
        &mut self,
        cx: &EmitterContext,
        bytecode: &'a Bytecode,
        run: Range<usize>,
        flags: &mut [[u16; 2]],
        Progress { prepared, rows, owner, prefetcher }: &mut Progress<'a>,
        scratch: &mut Scratch,
    ) {
        prefetcher.arrive_at(&run);
        let (_, instances_differ) = *match prepared {
            Some(last) if std::ptr::eq(last.0, bytecode) => last,
            _ => prepared.insert((bytecode, self.find_uniform(cx, bytecode, scratch))),
        };
        // A deferred particle needs its row for the inputs of the whole program.
        if instances_differ || (cx.update.fast.is_some() && self.segments.len() > 1) {
            // A run that the fast path does not suit comes twice.
            while self.segments[*owner].vectors().start > run.start {
                *owner -= 1;
            }
            for (row, vector) in rows.iter_mut().zip(run.clone()) {
                while self.segments[*owner].end() as usize <= vector {
                    *owner += 1;
                }
                *row = self.segments[*owner].row;
            }
        }
        let owners = Owners { values: cx.rows, rows, uniform: &scratch.uniform };
        Run::new(&mut scratch.registers, &mut self.columns, run.clone(), cx.inputs)
            .with_flags(&mut flags[..run.len()])
            .for_update(owners, prefetcher)
            .execute(bytecode);
    }

    /// Takes a group through the fast path, and through the whole program wherever that does not hold.
    #[inline(always)]
    fn run_group<'a, S: Simd>(
        &mut self,
        simd: S,
        cx: &EmitterContext<'a>,
        fast: &'a FastPath,
        group: &mut Group,
        progress: &mut Progress<'a>,
        scratch: &mut Scratch,
    ) {
        let whole = &cx.update.whole;
        for first in group.vectors.clone().step_by(RUN) {
            let (run, offset) =
                (first..group.vectors.end.min(first + RUN), first - group.vectors.start);
            let flags = &mut group.flags[offset..];
            if self.runs_before_retry == 0 {
                self.run(cx, &fast.bytecode, run.clone(), flags, progress, scratch);
                if !self.commit(simd, fast, run.clone(), &progress.rows, scratch) {
                    self.runs_before_retry = RUNS_BEFORE_RETRY + 1;
                }
            }
            let mut sizes = &fast.bytecode.outputs[fast.columns.len()..];
            if self.runs_before_retry > 0 {
                self.run(cx, whole, run.clone(), flags, progress, scratch);
                (sizes, self.runs_before_retry) = (&whole.outputs, self.runs_before_retry - 1);
            }
            let to = &mut scratch.deferred.sizes[offset..][..run.len()];
            match sizes.first() {
                Some(&Place::Column(column)) => {
                    to.copy_from_slice(&self.columns.lanes(column as usize)[run.clone()])
                }
                Some(&size) => copy_output(size, &scratch.registers, &scratch.uniform, to),
                None => {}
            }
            if scratch.deferred.particles.len() > MOST_DEFERRED || run.end == group.vectors.end {
                self.resolve(cx, group, scratch);
            }
        }
    }

    /// Finds the inputs that have one value in all the chunk's instances, as the length of the
    /// substep mostly does. Returns whether any other input is left.
    fn find_uniform(
        &self,
        cx: &EmitterContext,
        bytecode: &Bytecode,
        Scratch { uniform, .. }: &mut Scratch,
    ) -> bool {
        uniform[..bytecode.registers].fill(None);
        let (Some(first), Some(last)) = (self.segments.first(), self.segments.last()) else {
            return false;
        };
        let mut differ = false;
        for &(input, register) in &bytecode.inputs {
            let Input::Instance(column) = input else { continue };
            let values = &cx.rows.column(column)[first.row as usize..=last.row as usize];
            uniform[register] = common_value(values);
            differ |= uniform[register].is_none();
        }
        differ
    }

    /// The next segments, from `first` on, that all step and lie close enough to be updated as one.
    fn next_span(&self, cx: &EmitterContext, first: usize) -> Option<Range<usize>> {
        let steps = |segment: &Segment| cx.steps[segment.row as usize] != 0;
        let mut filled = self.segments.iter().enumerate().skip(first).filter(|(_, s)| s.len() > 0);
        let (start, mut last) = filled.find(|(_, segment)| steps(segment))?;
        let mut end = start + 1;
        for (index, segment) in filled {
            if !steps(segment) || segment.vectors().start > last.vectors().end + BRIDGE {
                break;
            }
            (end, last) = (index + 1, segment);
        }
        Some(start..end)
    }

    /// Adds the survivors of a group to the bounds of their segments, which are the first of `segments`,
    /// and lists the others. Returns the first segment that the group has not finished.
    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        cx: &EmitterContext,
        Outcome {
            group: Group { vectors: run, flags },
            size: (derived_size, registers),
            prefetcher,
        }: Outcome,
        segments: Range<usize>,
        flagged: &mut FlaggedVectors,
    ) -> usize {
        let measured = &cx.plan.measured;
        let column = |column: usize| &self.columns.lanes(column)[run.clone()];
        let mut constants = [Lanes([0; LANES]); 8];
        let mut constants = constants.iter_mut();
        let mut find = |word: Word| {
            let place = match word {
                Word::Column(column) if column < self.columns.count => Place::Column(column as u32),
                Word::Column(_) => derived_size.expect("no other derived word is measured"),
                Word::Constant(bits) => Place::Constant(bits),
            };
            let (vectors, index_mask) = match place {
                Place::Column(number) => (column(number as usize), !0),
                Place::Register(register) => (&registers[register as usize * RUN..], !0),
                Place::Constant(bits) => {
                    let lanes = constants.next().expect("at most eight words are measured");
                    lanes.0.fill(bits);
                    (std::slice::from_ref(&*lanes), 0)
                }
            };
            RunWord { vectors, index_mask }
        };
        let ([x, y, z], size) = ([0, 1, 2].map(column), find(measured.size));
        let velocity = measured.velocity.map(|words| words.map(&mut find));
        let previous = measured.previous.map(|words| words.map(&mut find));

        for index in segments.clone() {
            let segment = &mut self.segments[index];
            let vectors = segment.vectors();
            if vectors.is_empty() {
                continue;
            }
            let mut bounds = LaneBounds::empty(simd);
            for vector in vectors.start.max(run.start)..vectors.end.min(run.end) {
                let n = vector - run.start;
                if n % 2 == 0 {
                    prefetcher.fetch(1);
                }
                let used = segment.used(vector);
                let (alive, collided) = (used & flags[n][0], used & flags[n][1]);
                let (dead, vector) = (used ^ alive, (vector - vectors.start) as u16);
                // Always writing the entry spares a branch that could not be predicted.
                flagged.entries[flagged.len] =
                    FlaggedVector { segment: index as u16, vector, dead, collided };
                flagged.len += usize::from(dead | collided != 0);
                bounds.add(simd, alive, [&x[n], &y[n], &z[n], size.at(n)]);
                if let Some([x, y, z]) = &velocity {
                    bounds.add_velocities(simd, alive, [x.at(n), y.at(n), z.at(n)]);
                }
                if let Some([x, y, z, size]) = &previous {
                    bounds.add(simd, alive, [x.at(n), y.at(n), z.at(n), size.at(n)]);
                }
            }
            let bounds = bounds.total();
            segment.bounds =
                if vectors.start < run.start { segment.bounds.union(bounds) } else { bounds };
            if vectors.end > run.end {
                return index;
            }
        }
        segments.end
    }

    /// Records the events of the segments before `unfinished`, and removes their dead particles.
    fn sweep(
        &mut self,
        cx: &EmitterContext,
        flagged: &mut FlaggedVectors,
        unfinished: usize,
        scratch: &mut Scratch,
    ) {
        let listed = &mut flagged.entries[..flagged.len];
        if listed.first().is_none_or(|first| usize::from(first.segment) >= unfinished) {
            return;
        }
        let done = listed
            .iter()
            .rposition(|it| usize::from(it.segment) < unfinished)
            .map_or(0, |last| last + 1);
        // Backward, so that a hole is filled with a particle that has been seen to live.
        for &FlaggedVector { segment, vector, mut dead, collided } in listed[..done].iter().rev() {
            let own = &self.segments[usize::from(segment)];
            let vector = own.vectors().start + usize::from(vector);
            if !cx.emitter.recorded.is_empty() {
                let events =
                    [(ParticleEventKind::Collision, collided), (ParticleEventKind::Death, dead)];
                self.record(cx, own.row, vector, &events, scratch);
            }
            while dead != 0 {
                let lane = dead.ilog2();
                dead ^= 1 << lane;
                self.remove(segment.into(), vector * LANES + lane as usize);
            }
        }
        listed.copy_within(done.., 0);
        flagged.len -= done;
    }

    #[inline(never)]
    fn record(
        &mut self,
        cx: &EmitterContext,
        row: u32,
        vector: usize,
        events: &[(ParticleEventKind, u16)],
        scratch: &mut Scratch,
    ) {
        if cx.emitter.derive.stores.is_empty() {
            self.records.add_flagged(cx.emitter, row, &self.columns, vector, events);
        } else if events
            .iter()
            .any(|(kind, lanes)| *lanes != 0 && cx.emitter.recorded.contains(kind))
        {
            self.expand(cx.plan, vector..vector + 1, cx.inputs.simd, scratch);
            self.records.add_flagged(cx.emitter, row, &scratch.particles, 0, events);
        }
    }
}
