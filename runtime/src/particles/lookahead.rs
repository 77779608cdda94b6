//! Fetches a grid's next run while this one computes.
//!
//! A tape reads one column at a time in short bursts, which the processor's own prefetcher cannot
//! follow. Left alone, it would wait for memory and compute by turns. Asking across the columns, a
//! vector of each in turn, keeps many pages of memory busy at once, and is a third faster than
//! asking for one column after another.

use super::grid::{Grid, Lanes};
use crate::prefetch;
use std::ops::Range;

pub(super) struct Lookahead {
    /// Only ever a hint, so it need not borrow the grid that is being written.
    start: *const Lanes,
    stride: usize,
    columns: usize,
    /// The vectors that have not been asked for.
    vectors: Range<usize>,
    /// What lies past this would push the vectors at hand out of the cache.
    horizon: usize,
}

impl Lookahead {
    pub(super) const IDLE: Self =
        Self { start: std::ptr::null(), stride: 0, columns: 0, vectors: 0..0, horizon: 0 };

    pub(super) fn new(grid: &Grid, vectors: Range<usize>) -> Self {
        let (stride, columns) = (grid.stride, grid.columns);
        Self { start: grid.vectors.as_ptr(), stride, columns, vectors, horizon: 0 }
    }

    /// Asks for what is still missing of `run`, and from now on looks as far again beyond it.
    #[inline]
    pub(super) fn arrive_at(&mut self, run: &Range<usize>) {
        self.horizon = self.vectors.end.min(run.end + run.len());
        self.fetch(run.end.saturating_sub(self.vectors.start));
    }

    /// Asks for up to `count` more vectors of every column.
    #[inline(always)]
    pub(super) fn fetch(&mut self, count: usize) {
        let end = self.horizon.min(self.vectors.start + count);
        let Self { start, stride, columns, .. } = *self;
        for vector in self.vectors.start..end {
            let mut line = start.wrapping_add(vector);
            for _ in 0..columns {
                prefetch::line(line);
                line = line.wrapping_add(stride);
            }
        }
        self.vectors.start = self.vectors.start.max(end);
    }
}
