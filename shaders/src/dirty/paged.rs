//! A stream whose records lie in pages, so that it grows without moving any.

use std::ops::{Index, IndexMut};

use bytemuck::Pod;

use super::delta::Delta;
use super::marks::Marks;
use super::ranges::Records;
use super::sequence::Sequence;
use super::tracker::Tracker;

/// How many records a page holds.
pub const PAGE: usize = 4096;

/// Like a [`Stream`](crate::Stream), but it does not read as one slice.
#[derive(Debug)]
pub struct PagedStream<T> {
    /// Full pages, then at most one that is partly full, then empty ones.
    pages: Vec<Vec<T>>,
    len: usize,
    /// How many pages stay when the stream shrinks.
    reserved: usize,
    tracker: Tracker,
}

impl<T> Default for PagedStream<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, reserved: 0, tracker: Tracker::new(0) }
    }
}

impl<T: Pod> PagedStream<T> {
    /// How many records it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The records of each page in turn.
    pub fn pages(&self) -> impl Iterator<Item = &[T]> {
        self.pages[..self.len.div_ceil(PAGE)].iter().map(Vec::as_slice)
    }

    /// The records, in order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages().flatten()
    }

    /// Cuts the stream short, or extends it with zeroed records, which cost nothing to send.
    pub fn resize(&mut self, len: usize) {
        self.tracker.resize(self.len, len);
        self.add_pages(len.div_ceil(PAGE));
        for page in self.len.min(len) / PAGE..self.len.max(len).div_ceil(PAGE) {
            self.pages[page].resize(len.saturating_sub(page * PAGE).min(PAGE), T::zeroed());
        }
        self.len = len;
        // One spare page keeps a stream that wavers about a page's end from allocating.
        self.pages.truncate(self.reserved.max(len.div_ceil(PAGE) + 1));
    }

    /// Allocates room for `len` records, and keeps it until the next call.
    pub fn reserve(&mut self, len: usize) {
        self.reserved = len.div_ceil(PAGE);
        self.add_pages(self.reserved);
        self.pages.iter_mut().take(1).for_each(|it| {
            it.reserve_exact(len.min(PAGE).saturating_sub(it.len()));
        });
        self.resize(self.len);
    }

    /// The first page grows as it fills, so that a small stream stays small.
    fn add_pages(&mut self, count: usize) {
        let new = (self.pages.len()..count).map(|page| Vec::with_capacity(PAGE * page.min(1)));
        self.pages.extend(new);
    }

    /// Writes a record, and marks it only if its bytes differ.
    pub fn set_if_changed(&mut self, index: usize, record: T) {
        if bytemuck::bytes_of(&self[index]) != bytemuck::bytes_of(&record) {
            self[index] = record;
        }
    }

    /// See [`Stream::resend`](crate::Stream::resend).
    pub fn resend(&mut self) {
        self.tracker.resend(self.len);
    }

    /// See [`Stream::set_whole_share`](crate::Stream::set_whole_share).
    pub fn set_whole_share(&mut self, share: f32) {
        self.tracker.whole_share = share;
    }

    /// Overwrites all of `delta` but its records, and clears the marks. The caller fills the delta
    /// before it changes the stream again.
    pub fn take_outline<U>(&mut self, delta: &mut Delta<U>) {
        self.tracker.outline(self.len, &mut delta.outline);
        self.tracker.mark_sent(self.len);
    }

    /// The sequence that the next delta will have.
    #[inline]
    pub fn next_sequence(&self) -> Sequence {
        self.tracker.sequence
    }

    /// The records that have changed.
    #[inline]
    pub fn marks(&self) -> &Marks {
        &self.tracker.marks
    }

    /// The pages in use, and the marks. The caller marks each record that it changes, and leaves the
    /// pages' lengths alone.
    pub fn parts_mut(&mut self) -> (&mut [Vec<T>], &mut Marks) {
        (&mut self.pages[..self.len.div_ceil(PAGE)], &mut self.tracker.marks)
    }
}

impl<T: Pod> Records for PagedStream<T> {
    type Record = T;

    #[inline]
    fn run(&self, first: usize) -> &[T] {
        self.pages.get(first / PAGE).and_then(|page| page.get(first % PAGE..)).unwrap_or_default()
    }
}

impl<T> Index<usize> for PagedStream<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.pages[index / PAGE][index % PAGE]
    }
}

impl<T> IndexMut<usize> for PagedStream<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let record = &mut self.pages[index / PAGE][index % PAGE];
        self.tracker.marks.insert(index);
        record
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::dirty::Ranges;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn its_deltas_keep_a_copy_equal_to_a_vector(
            steps in prop::collection::vec((0..4u8, 0..3 * PAGE, 0..2 * PAGE), 1..30),
        ) {
            let (mut stream, mut delta) = (PagedStream::<u32>::default(), Delta::default());
            let (mut model, mut copy) = (Vec::new(), Vec::new());
            for ((kind, at, count), value) in steps.into_iter().zip(1..) {
                match kind {
                    0 => {
                        stream.resize(at);
                        model.resize(at, 0);
                    }
                    1 => stream.reserve(at),
                    _ => (at..model.len().min(at + count)).for_each(|n| (stream[n], model[n]) = (value, value)),
                }
                if count % 2 == 0 {
                    stream.take_outline(&mut delta);
                    let (ranges, packed) = delta.records_to_fill();
                    for (part, packed) in packed.chunks_mut(Ranges::PART).enumerate() {
                        ranges.gather(part, &stream, packed, |from, to| to.copy_from_slice(from));
                    }
                    delta.apply_to(&mut copy);
                    prop_assert!(copy == model && stream.iter().eq(&model));
                }
            }
        }
    }
}
