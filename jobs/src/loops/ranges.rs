//! The items of a loop that have not started, as one range for each thread.
//!
//! # The protocol
//!
//! A range is one atomic word. Its owner takes small batches from the front. A thread that has run
//! out takes the front half of the longest range, in the same way, and stores that as its own range.
//! So the only items that cannot be stolen are the batches that threads are running.
//!
//! Every take is one compare-exchange, so each item is taken once. Only a range's owner stores to
//! it, and only while it is empty, when no take can succeed. The words order no other memory: the
//! loop's data was published with the loop, and results go back through its count of done items.
//!
//! Stolen items are in no range for a moment, so the thief wakes sleepers after storing them.

use crate::sync::{AcqRel, AtomicU32, AtomicU64, Relaxed};
use std::ops::Range;

/// Threads past this many have no range of their own, and take batches from those of others.
const MAX_RANGES: usize = if cfg!(loom) { 3 } else { 32 };

/// A range of `u32`, with its start in the low half.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct SharedRange(AtomicU64);

fn unpack(word: u64) -> Range<u32> {
    word as u32..(word >> 32) as u32
}

impl SharedRange {
    fn len(&self) -> usize {
        unpack(self.0.load(Relaxed)).len()
    }

    /// Takes the front half, rounded up, or `most` items if that is fewer. `most` is not zero.
    #[inline]
    pub(super) fn take_front(&self, most: u32) -> Option<Range<u32>> {
        let count = |range: &Range<u32>| (range.end - range.start).div_ceil(2).min(most);
        let advance = |word| {
            Some(count(&unpack(word)))
                .filter(|&count| count > 0)
                .map(|count| word + u64::from(count))
        };
        let before = unpack(self.0.fetch_update(Relaxed, Relaxed, advance).ok()?);
        Some(before.start..before.start + count(&before))
    }

    /// For the owner of an empty range.
    pub(super) fn fill(&self, items: Range<u32>) {
        debug_assert_eq!(self.len(), 0);
        self.0.store(u64::from(items.end) << 32 | u64::from(items.start), Relaxed);
    }
}

pub(super) struct Ranges {
    ranges: [SharedRange; MAX_RANGES],
    /// How many of `ranges` are in use.
    count: usize,
    /// One bit for each range that a thread owns.
    owned: AtomicU32,
}

/// A thread's own range. Items that are left in it stay there for other threads.
pub(super) struct OwnedRange<'a>(&'a Ranges, u32);

impl Ranges {
    /// The first range holds all of `0..len`.
    pub(super) fn new(len: u32, threads: usize) -> Self {
        let (ranges, owned) = Default::default();
        let new = Self { ranges, count: threads.min(MAX_RANGES), owned };
        new.ranges[0].fill(0..len);
        new
    }

    /// Gives the calling thread a range, if one is free. It may hold items.
    pub(super) fn acquire(&self) -> Option<OwnedRange<'_>> {
        let set_lowest_free = |owned: u32| {
            ((owned.trailing_ones() as usize) < self.count).then(|| owned | (owned + 1))
        };
        let owned = self.owned.fetch_update(AcqRel, Relaxed, set_lowest_free).ok()?;
        Some(OwnedRange(self, owned.trailing_ones()))
    }

    /// The range with the most items, unless all are empty.
    pub(super) fn longest(&self) -> Option<&SharedRange> {
        let lengths = self.ranges[..self.count].iter().map(|range| (range.len(), range));
        lengths.filter(|&(len, _)| len > 0).max_by_key(|&(len, _)| len).map(|(_, range)| range)
    }
}

impl std::ops::Deref for OwnedRange<'_> {
    type Target = SharedRange;

    fn deref(&self) -> &SharedRange {
        &self.0.ranges[self.1 as usize]
    }
}

impl Drop for OwnedRange<'_> {
    fn drop(&mut self) {
        self.0.owned.fetch_and(!(1 << self.1), AcqRel);
    }
}
