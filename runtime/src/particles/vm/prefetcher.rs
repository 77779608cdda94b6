//! Prefetches the next run of some columns while the interpreter computes this one.
//!
//! Bytecode reads one column at a time in short bursts, which the processor's own prefetcher cannot
//! follow, so it would wait for memory and compute by turns. Fetching across the columns, a vector
//! of each in turn, keeps many pages of memory busy at once, and is a third faster than fetching
//! one column after another.

use crate::particles::data::{Columns, Lanes};
use crate::prefetch;
use std::ops::Range;

pub(crate) struct Prefetcher {
    /// It is never read through, so it need not borrow the columns that are being written.
    start: *const Lanes,
    stride: usize,
    columns: usize,
    /// The vectors that have not been prefetched.
    vectors: Range<usize>,
    /// Prefetching stops at this vector. Any more would push the current run out of the cache.
    horizon: usize,
}

impl Prefetcher {
    pub(crate) fn new(columns: &Columns, vectors: Range<usize>) -> Self {
        let Columns { stride, count, .. } = *columns;
        Self { start: columns.vectors.as_ptr(), stride, columns: count, vectors, horizon: 0 }
    }

    /// Prefetches what is still missing of `run`, and allows prefetching as far again beyond it.
    #[inline]
    pub(crate) fn arrive_at(&mut self, run: &Range<usize>) {
        self.horizon = self.vectors.end.min(run.end + run.len());
        self.fetch(run.end.saturating_sub(self.vectors.start));
    }

    /// Prefetches up to `count` more vectors of every column.
    #[inline(always)]
    pub(crate) fn fetch(&mut self, count: usize) {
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
