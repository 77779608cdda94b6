//! Particles of one emitter, stored by column.
//!
//! A *chunk* is one set of columns, without the derived ones. It holds *segments*, each a stretch of
//! one instance's particles that starts on a whole vector. A dead particle is replaced by its segment's
//! last, so the order within a segment depends on its own instance alone.

use super::bounds::{ParticleBounds, bounds_of};
use super::events::EventRecords;
use crate::particles::data::{Columns, LANES, Lanes, MeasuredWords, UNUSED};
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

    /// Gives it the count and the bounds of another, whose particles the caller copies.
    pub(super) fn fill_like(&mut self, other: &Self) {
        debug_assert!(self.len == 0 && other.len() <= usize::from(self.room) * LANES);
        (self.len, self.bounds) = (other.len, other.bounds);
    }

    pub(super) fn end(&self) -> u32 {
        self.start + u32::from(self.room)
    }

    /// A bit for each lane of `vector` that holds a particle.
    #[inline]
    pub(super) fn used(&self, vector: usize) -> u16 {
        let count = (self.particles().end - vector * LANES).min(LANES);
        ((1u32 << count) - 1) as u16
    }
}

#[derive(Debug)]
pub(crate) struct Chunk {
    pub(crate) columns: Columns,
    /// In the order in which they lie.
    pub(crate) segments: Vec<Segment>,
    /// For some segments, all the columns that their particles came to this chunk with.
    pub(super) carried: Vec<(usize, Columns)>,
    /// The events of the last update, until the pool collects them.
    pub(crate) records: EventRecords,
    /// How many runs are to pass over the fast path. It changes no result.
    pub(super) runs_before_retry: u8,
}

impl Chunk {
    pub(crate) fn new(count: usize) -> Self {
        Self {
            columns: Columns::new(count),
            segments: Vec::new(),
            carried: Vec::new(),
            records: EventRecords::default(),
            runs_before_retry: 0,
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
        self.carried.retain(|carried| carried.0 != index);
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

    /// Adds some particles of `source`, which has their derived columns too, to a segment that has room.
    #[inline]
    pub(super) fn append(
        &mut self,
        index: usize,
        source: &Columns,
        particles: Range<usize>,
        measured: &MeasuredWords,
    ) {
        /// Up to so many are quicker to copy one by one than column by column.
        const FEW: usize = 4;
        debug_assert!(self.has_room(index, self.segments[index].len() + particles.len()));
        let segment = &mut self.segments[index];
        let added = segment.particles().end..segment.particles().end + particles.len();
        segment.len += particles.len() as u16;
        if particles.len() <= FEW {
            added
                .zip(particles.clone())
                .for_each(|(to, from)| self.columns.copy_across(to, source, from));
        } else {
            for (number, column) in self.columns.columns_mut().enumerate() {
                column[added.clone()].copy_from_slice(&source.column(number)[particles.clone()]);
            }
        }
        let mut bounds = segment.bounds;
        for particle in particles {
            bounds = bounds.union(bounds_of(source, particle, measured));
        }
        segment.bounds = bounds;
    }

    /// Replaces a particle with the last of its segment.
    #[inline]
    pub(super) fn remove(&mut self, index: usize, particle: usize) {
        let segment = &mut self.segments[index];
        segment.len -= 1;
        self.columns.move_across(segment.particles().end, particle);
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
        for (index, carried) in &self.carried {
            assert!(
                self.segments[*index].vectors().len() <= carried.stride,
                "too little is carried"
            );
        }
    }
}
