//! An array that marks the records that are written to it.

use std::ops::{Deref, Index, IndexMut, Range};

use bytemuck::Pod;

use super::delta::{Delta, Outline};
use super::marks::Marks;
use super::ranges::Ranges;
use super::sequence::Sequence;
use super::tracker::{DEFAULT_WHOLE_SHARE, Tracker};

/// An array of plain records that remembers which ones changed.
///
/// It reads as a slice. Writing through an index, as in `stream[7].health = 0.0` or
/// `stream[10..20].fill(record)`, marks what was borrowed, and panics out of range as a slice does.
/// However often a record is written, it is sent once. A stream feeds one receiver.
#[derive(Debug)]
pub struct Stream<T> {
    records: Vec<T>,
    tracker: Tracker,
}

impl<T: Pod> Stream<T> {
    /// The most records that a stream can hold. Growing past it panics.
    pub const MAX_LEN: usize = Ranges::MAX_END;

    /// The [whole share](Self::set_whole_share) of a new stream. Here the indices of 64-byte records
    /// can outweigh the records that did not change.
    pub const DEFAULT_WHOLE_SHARE: f32 = DEFAULT_WHOLE_SHARE;

    /// A stream with no records.
    pub fn new() -> Self {
        Self::from(Vec::new())
    }

    /// Appends a record.
    pub fn push(&mut self, record: T) {
        self.reserve(self.len() + 1);
        self.tracker.marks.insert(self.len());
        self.records.push(record);
    }

    /// Cuts the stream short, or extends it with zeroed records, which cost nothing to send.
    pub fn resize(&mut self, len: usize) {
        self.reserve(len);
        let shrinks = len < self.len();
        self.tracker.resize(self.len(), len);
        self.records.resize(len, T::zeroed());
        if shrinks && len < self.records.capacity() / 4 && self.records.capacity() > 4096 {
            self.records.shrink_to(2 * len);
        }
    }

    /// Writes a record, and marks it only if its bytes differ.
    pub fn set_if_changed(&mut self, index: usize, record: T) {
        if bytemuck::bytes_of(&self[index]) != bytemuck::bytes_of(&record) {
            self[index] = record;
        }
    }

    /// The indices that are marked, in ascending order.
    pub fn changed(&self) -> impl Iterator<Item = usize> {
        self.tracker.marks.iter()
    }

    /// Makes the next delta carry everything, for a new receiver or one that lost its copy.
    pub fn resend(&mut self) {
        self.tracker.resend(self.len());
    }

    /// Sends the whole stream once this share of it is marked: 0 on any change, above 1 never.
    pub fn set_whole_share(&mut self, share: f32) {
        self.tracker.whole_share = share;
    }

    /// Overwrites `delta` with the changes since the last call, and clears the marks.
    pub fn take_changes(&mut self, delta: &mut Delta<T>) {
        self.take_outline(delta);
        let (ranges, packed) = delta.records_to_fill();
        for (part, packed) in packed.chunks_mut(Ranges::PART).enumerate() {
            ranges.gather(part, &self.records[..], packed, |from, to| to.copy_from_slice(from));
        }
    }

    /// Grows by a half, not by doubling: these arrays are most of a large scene's memory.
    fn reserve(&mut self, len: usize) {
        assert!(len <= Self::MAX_LEN, "a stream holds at most {} records", Self::MAX_LEN);
        let capacity = self.records.capacity();
        if len > capacity {
            self.records.reserve_exact(len.max(capacity + capacity / 2).max(16) - self.len());
        }
    }
}

/// For Framewright's own crates, which pack in parallel and straight into staging memory.
#[doc(hidden)]
impl<T: Pod> Stream<T> {
    /// Overwrites all of `delta` but its records, and clears the marks. The caller fills the delta
    /// before it changes the stream again.
    pub fn take_outline<U>(&mut self, delta: &mut Delta<U>) {
        self.outline(&mut delta.outline);
        self.mark_sent();
    }

    /// Describes the changes without taking them.
    pub fn outline(&self, outline: &mut Outline) {
        self.tracker.outline(self.len(), outline);
    }

    /// Notes that the receiver has the changes of the last outline.
    pub fn mark_sent(&mut self) {
        self.tracker.mark_sent(self.len());
    }

    /// Allocates room for `len` records.
    pub fn reserve_exact(&mut self, len: usize) {
        self.records.reserve_exact(len.saturating_sub(self.len()));
    }

    pub fn next_sequence(&self) -> Sequence {
        self.tracker.sequence
    }

    pub fn marks(&self) -> &Marks {
        &self.tracker.marks
    }

    /// The records and the marks. The caller must mark each record that it changes.
    pub fn parts_mut(&mut self) -> (&mut [T], &mut Marks) {
        (&mut self.records, &mut self.tracker.marks)
    }
}

impl<T: Pod> Default for Stream<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pod> From<Vec<T>> for Stream<T> {
    fn from(records: Vec<T>) -> Self {
        let mut stream = Self { tracker: Tracker::new(records.len()), records };
        stream.reserve(stream.len());
        stream
    }
}

impl<T> Deref for Stream<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.records
    }
}

impl<T, I: std::slice::SliceIndex<[T]>> Index<I> for Stream<T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        &self.records[index]
    }
}

impl<T> IndexMut<usize> for Stream<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let record = &mut self.records[index];
        self.tracker.marks.insert(index);
        record
    }
}

impl<T> IndexMut<Range<usize>> for Stream<T> {
    fn index_mut(&mut self, range: Range<usize>) -> &mut [T] {
        let records = &mut self.records[range.clone()];
        self.tracker.marks.insert_range(range);
        records
    }
}
