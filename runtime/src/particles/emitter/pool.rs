//! The particles of one emitter, for all the instances of a batch.
//!
//! Each instance's first particles lie in a chunk that the batch shares. The rest go into *pages*:
//! chunks of its own, which update in parallel. Where a particle lies depends only on its own
//! instance's history, so results are the same in any batch and on any number of threads.

use super::bounds::ParticleBounds;
use super::chunk::{Chunk, Segment};
use super::context::EmitterContext;
use super::events::EventRecords;
use super::scales::BirthScales;
use super::short_bursts::ShortBursts;
use super::spawner::{Sources, Spawn, Spawner};
use crate::effect::ParticleEventKind;
use crate::effect::definition::{Emitter, ID_COLUMN};
use crate::effect::ir::Input;
use crate::particles::data::{Columns, LANES, MeasuredWords, Table, common_value};
use crate::particles::plan::Scratch;
use crate::particles::vm::{RUN, Run};
use crate::prefetch;
use framewright_jobs::Scheduler;
use std::ops::Range;

/// The most particles of one instance in the shared chunk.
const SHARED: usize = 512;
/// The most particles in a page. So many stay in the second-level cache during their update.
pub(super) const PAGE: usize = 4096;

/// A spawn, some of its births, and the lane of the first of those.
pub(super) type Piece = (Spawn, Range<u32>, usize);

pub(crate) struct ParticlePool {
    /// It has a segment for each row.
    shared: Chunk,
    /// Each has one segment. They are sorted by row.
    pages: Vec<Chunk>,
    /// Empty pages, kept for reuse.
    spare: Vec<Chunk>,
    pub(crate) spawner: Spawner,
    /// The last substep's events, by row, kind and id.
    pub(crate) records: EventRecords,
    pub(crate) short_bursts: ShortBursts,
    /// For each row, up to the last whose scale has ever changed under its particles.
    birth_scales: Vec<BirthScales>,
    /// For each row, the births that fit the capacity and have not yet been placed.
    incoming: Vec<u32>,
    /// The pages before this one have no room for the row that is being filled.
    filling: usize,
    /// The births that go through the next run of the birth program.
    pieces: Vec<Piece>,
}

impl ParticlePool {
    pub(crate) fn new(emitter: &Emitter) -> Self {
        Self {
            shared: Chunk::new(emitter.stored_columns()),
            pages: Vec::new(),
            spare: Vec::new(),
            spawner: Spawner::new(emitter),
            records: EventRecords::default(),
            short_bursts: ShortBursts::default(),
            birth_scales: Vec::new(),
            incoming: Vec::new(),
            filling: 0,
            pieces: Vec::new(),
        }
    }

    pub(crate) fn add_row(&mut self) {
        self.shared.add_segment(self.incoming.len());
        self.incoming.push(0);
        self.spawner.add_row();
    }

    pub(crate) fn prefetch(&self) {
        prefetch::slice(&self.shared.segments);
        prefetch::slice(&self.spawner.states);
        prefetch::slice(&self.spawner.carries);
        prefetch::slice(&self.incoming);
    }

    #[inline]
    fn pages_of(&self, row: usize) -> Range<usize> {
        let before = |row| self.pages.partition_point(|page| (page.segments[0].row as usize) < row);
        before(row)..before(row + 1)
    }

    /// A row's particles, in the order in which they are stored.
    #[inline]
    pub(crate) fn segments(&self, row: usize) -> impl Iterator<Item = (&Chunk, &Segment)> + Clone {
        let (shared, pages) = self.storage(row);
        std::iter::once(shared).chain(pages.iter().map(|page| (page, &page.segments[0])))
    }

    /// A row's segment of the shared chunk, and its pages.
    #[inline]
    pub(crate) fn storage(&self, row: usize) -> ((&Chunk, &Segment), &[Chunk]) {
        let pages = if self.pages.is_empty() { &[] } else { &self.pages[self.pages_of(row)] };
        ((&self.shared, &self.shared.segments[row]), pages)
    }

    #[inline]
    pub(crate) fn len(&self, row: usize) -> usize {
        let ((_, shared), pages) = self.storage(row);
        pages.iter().fold(shared.len(), |len, page| len + page.segments[0].len())
    }

    /// How many particles are drawn for a row: the living, and those of short bursts.
    #[inline]
    pub(crate) fn drawn(&self, row: usize) -> usize {
        self.len(row) + self.short_bursts.copies(row).len()
    }

    /// The bounds of those.
    #[inline]
    pub(crate) fn bounds(&self, row: usize) -> ParticleBounds {
        let ((_, shared), pages) = self.storage(row);
        pages.iter().fold(self.short_bursts.grow(row, shared.bounds), |bounds, page| {
            bounds.union(page.segments[0].bounds)
        })
    }

    /// The scales that a row's particles were born with, if any differs from the present one.
    #[inline]
    pub(crate) fn birth_scales(&self, row: usize) -> Option<&BirthScales> {
        self.birth_scales.get(row).filter(|scales| !scales.is_empty())
    }

    /// Whether any row may have some.
    pub(crate) fn has_birth_scales(&self) -> bool {
        !self.birth_scales.is_empty()
    }

    fn birth_scales_mut(&mut self, row: usize) -> &mut BirthScales {
        self.birth_scales.resize_with(self.birth_scales.len().max(row + 1), BirthScales::default);
        &mut self.birth_scales[row]
    }

    /// Notes that an instance has had `scale` until now, and is to have another.
    pub(crate) fn end_scale(&mut self, row: usize, scale: f32) {
        if self.len(row) > 0 {
            let next_id = self.spawner.states[row].next_id;
            self.birth_scales_mut(row).end(next_id, scale);
        }
    }

    /// Forgets the scales that no living particle was born with.
    fn forget_scales(&mut self) {
        for row in 0..self.birth_scales.len() {
            if !self.birth_scales[row].is_empty() {
                let next_id = self.spawner.states[row].next_id;
                let ages = self.words(row, ID_COLUMN).map(|id| next_id.wrapping_sub(id));
                let oldest_id = next_id.wrapping_sub(ages.max().unwrap_or(0));
                self.birth_scales[row].forget_before(oldest_id, next_id);
            }
        }
    }

    pub(crate) fn clear(&mut self, row: usize) {
        self.birth_scales.get_mut(row).into_iter().for_each(BirthScales::clear);
        self.short_bursts.clear_row(row);
        self.shared.clear_segment(row);
        for mut page in self.pages.drain(self.pages_of(row)) {
            page.clear_segment(0);
            self.spare.push(page);
        }
    }

    /// Adds an offset to some columns of a row's particles. `points` has each column and its
    /// offset.
    pub(crate) fn translate(
        &mut self,
        row: usize,
        points: impl Iterator<Item = (usize, f32)> + Clone,
    ) {
        let pages = self.pages_of(row);
        let pages = self.pages[pages].iter_mut().map(|page| (page, 0));
        for (chunk, index) in pages.chain([(&mut self.shared, row)]) {
            for (column, offset) in points.clone() {
                let words =
                    &mut chunk.columns.column_mut(column)[chunk.segments[index].particles()];
                bytemuck::cast_slice_mut::<_, f32>(words).iter_mut().for_each(|x| *x += offset);
            }
        }
    }

    fn new_page(&mut self, row: usize) -> usize {
        let mut page = self.spare.pop().unwrap_or_else(|| {
            let mut page = Chunk::new(self.shared.columns.count);
            page.segments.reserve_exact(1);
            page.add_segment(row);
            page
        });
        page.segments[0].row = row as u32;
        let index = self.pages_of(row).end;
        self.pages.insert(index, page);
        index
    }

    /// Gives the empty `row` the particles of a row of `other`, in the same order and segments.
    /// `copy` fills one segment, which has room, from another. Each is given as a chunk and an index.
    pub(crate) fn copy_row(
        &mut self,
        row: usize,
        other: &Self,
        from: usize,
        copy: impl Fn((&mut Chunk, usize), (&Chunk, usize)),
    ) {
        if let Some(scales) = other.birth_scales(from) {
            self.birth_scales_mut(row).clone_from(scales);
        }
        for (number, (old, segment)) in other.segments(from).enumerate() {
            let (chunk, index, most) = if number == 0 {
                (&mut self.shared, row, SHARED)
            } else {
                let page = self.new_page(row);
                (&mut self.pages[page], 0, PAGE)
            };
            if !chunk.has_room(index, segment.len()) {
                chunk.repack(most, |s| if s.row as usize == row { segment.len() } else { s.len() });
            }
            copy((chunk, index), (old, if number == 0 { from } else { 0 }));
        }
    }

    /// Takes every particle through the update program, and collects the events.
    pub(crate) fn update(
        &mut self,
        cx: &EmitterContext,
        scheduler: &Scheduler,
        scratch: &mut Scratch,
    ) {
        self.shared.update(cx, scratch);
        match &mut self.pages[..] {
            [] => {}
            [page] => page.update(cx, scratch),
            pages => scheduler.for_each(pages, |page| {
                cx.plan.scratch_pool.with(|scratch| page.update(cx, scratch));
            }),
        }
        self.forget_scales();
        self.records.clear();
        if !cx.emitter.recorded.is_empty() {
            for chunk in self.pages.iter_mut().chain([&mut self.shared]) {
                self.records.take_from(&mut chunk.records);
            }
        }
        if !self.pages.is_empty() {
            self.spare.extend(self.pages.extract_if(.., |page| page.segments[0].len() == 0));
        }
    }

    /// Makes the particles that the spawner has listed, as far as the capacity allows.
    pub(crate) fn spawn(&mut self, cx: &EmitterContext, source: Sources, scratch: &mut Scratch) {
        let mut spawns = std::mem::take(&mut self.spawner.spawns);
        debug_assert!(spawns.is_sorted_by_key(|spawn| spawn.row));
        let mut needs_repack = false;
        for of_row in spawns.chunk_by_mut(|a, b| a.row == b.row) {
            let row = of_row[0].row as usize;
            let mut room = cx.emitter.capacity.saturating_sub(self.len(row) as u32);
            self.incoming[row] = 0;
            for spawn in of_row {
                let admitted = spawn.count.min(room);
                self.spawner.states[row].dropped += u64::from(spawn.count - admitted);
                (spawn.count, room) = (admitted, room - admitted);
                self.incoming[row] += admitted;
            }
            let wanted = self.shared.segments[row].len() + self.incoming[row] as usize;
            needs_repack |= !self.shared.has_room(row, wanted.min(SHARED));
        }
        if needs_repack {
            self.shared.repack(SHARED, |s| s.len() + self.incoming[s.row as usize] as usize);
        }

        // A panic of the host's collision query leaves pieces behind.
        self.pieces.clear();
        self.filling = 0;
        let mut lanes = 0;
        for spawn in &spawns {
            let mut done = 0;
            while done < spawn.count {
                let count = (spawn.count - done).min((RUN * LANES - lanes) as u32);
                self.pieces.push((*spawn, done..done + count, lanes));
                (done, lanes) = (done + count, lanes + count as usize);
                if lanes == RUN * LANES {
                    self.run_births(cx, source, std::mem::take(&mut lanes), scratch);
                }
            }
        }
        if lanes > 0 {
            self.run_births(cx, source, lanes, scratch);
        }
        debug_assert!(spawns.iter().all(|spawn| self.incoming[spawn.row as usize] == 0));
        self.spawner.spawns = spawns;
        self.records.list.sort_unstable();
        self.short_bursts.sort();
    }

    /// Leaves only those copies of short bursts whose particles have died in this frame.
    #[inline]
    pub(crate) fn end_frame(&mut self) {
        if !self.short_bursts.is_empty() {
            let mut bursts = std::mem::take(&mut self.short_bursts);
            let ids = |row| self.words(row, ID_COLUMN).map(move |id| (row as u32, id));
            bursts.drop_survivors((0..self.incoming.len()).flat_map(ids));
            self.short_bursts = bursts;
        }
    }

    /// Runs the birth program for the pieces, and keeps the newborns that outlive it.
    fn run_births(
        &mut self,
        cx: &EmitterContext,
        source: Sources,
        lanes: usize,
        scratch: &mut Scratch,
    ) {
        let vectors = lanes.div_ceil(LANES);
        let mut owners = [0; RUN * LANES];
        for (spawn, births, first) in &self.pieces {
            (0..births.len()).for_each(|birth| owners[first + birth] = spawn.row);
        }
        for &(input, register) in &cx.plan.code.birth.inputs {
            let words: &mut [u32] =
                bytemuck::cast_slice_mut(&mut scratch.registers[register * RUN..][..vectors]);
            if let Input::Instance(column) = input {
                let values = cx.rows.column(column);
                match common_value(&values[owners[0] as usize..=owners[lanes - 1] as usize]) {
                    Some(value) => words.fill(value),
                    None => words.iter_mut().zip(&owners[..lanes]).for_each(|(word, &row)| {
                        *word = values[row as usize];
                    }),
                }
            } else {
                for (spawn, births, first) in &self.pieces {
                    let words = words[*first..].iter_mut().zip(births.clone());
                    self.spawner.fill(input, spawn, words, cx.rows, source);
                }
            }
            // Unused lanes name no instance, so that the host's collision query is not called for
            // them.
            words[lanes..].fill(if matches!(input, Input::Instance(_)) { u32::MAX } else { 0 });
        }
        let mut flags = [[0; 2]; RUN];
        Run::new(&mut scratch.registers, &mut scratch.particles, 0..vectors, cx.inputs)
            .with_flags(&mut flags[..vectors])
            .execute(&cx.plan.code.birth);

        let is_alive = |lane: &usize| flags[lane / LANES][0] >> (lane % LANES) & 1 == 1;
        let mut dead = lanes;
        for index in 0..self.pieces.len() {
            let (Spawn { row, .. }, ref births, first) = self.pieces[index];
            let mut lanes = first..first + births.len();
            for lane in lanes.clone().filter(|_| !cx.emitter.recorded.is_empty()) {
                let (bit, [alive, collided]) = (1 << (lane % LANES), flags[lane / LANES]);
                let events = [
                    (ParticleEventKind::Birth, bit),
                    (ParticleEventKind::Collision, bit & collided),
                    (ParticleEventKind::Death, bit & !alive),
                ];
                self.records.add_flagged(
                    cx.emitter,
                    row,
                    &scratch.particles,
                    lane / LANES,
                    &events,
                );
            }
            let count = lanes.len() as u32;
            while let Some(start) = lanes.find(is_alive) {
                lanes.start = lanes.clone().find(|lane| !is_alive(lane)).unwrap_or(lanes.end);
                dead -= lanes.start - start;
                self.place(row as usize, &scratch.particles, start..lanes.start, &cx.plan.measured);
            }
            self.incoming[row as usize] -= count;
        }
        if cx.emitter.shows_short_bursts && (dead > 0 || cx.fixed_step.is_some()) {
            self.short_bursts.add(cx, &self.pieces, &mut flags[..vectors], scratch);
        }
        self.pieces.clear();
    }

    /// Puts newborns into the first of their row's segments that are not full.
    fn place(
        &mut self,
        row: usize,
        newborn: &Columns,
        mut lanes: Range<usize>,
        measured: &MeasuredWords,
    ) {
        while !lanes.is_empty() {
            let (chunk, index, most) = if self.shared.segments[row].len() < SHARED {
                (&mut self.shared, row, SHARED)
            } else {
                let pages = self.pages_of(row);
                let mut open = self.filling.max(pages.start)..pages.end;
                let open = open.find(|&page| self.pages[page].segments[0].len() < PAGE);
                self.filling = open.unwrap_or_else(|| self.new_page(row));
                (&mut self.pages[self.filling], 0, PAGE)
            };
            let len = chunk.segments[index].len();
            let (first, count) = (lanes.start, lanes.len().min(most - len));
            if !chunk.has_room(index, len + count) {
                chunk.repack(most, |s| s.len() + self.incoming[s.row as usize] as usize);
            }
            chunk.append(index, newborn, first..first + count, measured);
            lanes.start += count;
        }
    }

    /// Copies a row's particles into `table`, oldest first. `order` is working memory.
    pub(crate) fn snapshot(&self, row: usize, table: &mut Table, order: &mut Vec<(u32, u32)>) {
        let next_id = self.spawner.states[row].next_id;
        let ids = self.words(row, ID_COLUMN).map(|id| id.wrapping_sub(next_id));
        order.clear();
        order.extend(ids.zip(0..));
        order.sort_unstable();
        // Each entry becomes a stored index and its rank by age, and they are sorted by the index.
        order.iter_mut().zip(0..).for_each(|(entry, rank)| *entry = (entry.1, rank));
        order.sort_unstable();
        for (column, words) in
            table.columns_mut(0..self.shared.columns.count).iter_mut().enumerate()
        {
            words.resize(order.len(), 0);
            for (word, &(_, rank)) in self.words(row, column).zip(&*order) {
                words[rank as usize] = word;
            }
        }
    }

    /// One of the stored columns of a row's particles.
    fn words(&self, row: usize, column: usize) -> impl Iterator<Item = u32> {
        self.segments(row)
            .flat_map(move |(chunk, s)| &chunk.columns.column(column)[s.particles()])
            .copied()
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, rows: usize) {
        let owners = self.shared.segments.iter().map(|segment| segment.row as usize);
        assert!(owners.eq(0..rows), "the shared chunk lacks a segment for each row, in order");
        assert_eq!(
            [self.incoming.len(), self.spawner.states.len()],
            [rows; 2],
            "the rows of a pool"
        );
        self.shared.validate(SHARED);
        for page in self.pages.iter().chain(&self.spare) {
            assert_eq!(page.segments.len(), 1, "the segments of a page");
            page.validate(PAGE);
        }
        let owners = self.pages.iter().map(|page| page.segments[0].row as usize);
        assert!(owners.chain([rows.saturating_sub(1)]).is_sorted(), "the pages are out of order");
        assert!(
            self.spare.iter().all(|page| page.segments[0].len() == 0),
            "a spare page has particles"
        );
    }
}
