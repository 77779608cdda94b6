//! An array that marks the records that are written to it.
//!
//! The invariant: a record that is not marked either equals the receiver's copy of it, or is zero
//! and lies at or past `kept`.

use std::ops::{Deref, Index, IndexMut, Range};

use bytemuck::Pod;

use super::delta::{Delta, Outline};
use super::marks::Marks;
use super::ranges::Ranges;
use super::sequence::Sequence;

/// An array of plain records that remembers which ones changed.
///
/// It reads as a slice. Writing through an index, as in `stream[7].health = 0.0` or
/// `stream[10..20].fill(record)`, marks what was borrowed, and panics out of range as a slice does.
/// However often a record is written, it is sent once. A stream feeds one receiver.
#[derive(Debug)]
pub struct Stream<T> {
    records: Vec<T>,
    marks: Marks,
    /// The least length since the changes were last taken.
    kept: usize,
    /// The sequence that the next delta will have.
    sequence: Sequence,
    /// Once this share of the records is marked, all of them are sent.
    whole_share: f32,
}

impl<T: Pod> Stream<T> {
    /// The most records that a stream can hold. Growing past it panics.
    pub const MAX_LEN: usize = Ranges::MAX_END;

    /// The [whole share](Self::set_whole_share) of a new stream. Here the indices of 64-byte records
    /// can outweigh the records that did not change.
    pub const DEFAULT_WHOLE_SHARE: f32 = 0.95;

    /// A stream with no records.
    pub fn new() -> Self {
        Self::from(Vec::new())
    }

    /// Appends a record.
    pub fn push(&mut self, record: T) {
        self.reserve(self.len() + 1);
        self.marks.insert(self.len());
        self.records.push(record);
    }

    /// Cuts the stream short, or extends it with zeroed records, which cost nothing to send.
    pub fn resize(&mut self, len: usize) {
        self.reserve(len);
        self.marks.remove_range(len..self.len());
        self.records.resize(len, T::zeroed());
        self.kept = self.kept.min(len);
        if len < self.records.capacity() / 4 && self.records.capacity() > 4096 {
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
        self.marks.iter()
    }

    /// Makes the next delta carry everything, for a new receiver or one that lost its copy.
    pub fn resend(&mut self) {
        self.marks.insert_range(0..self.len());
        self.kept = 0;
        self.sequence = self.sequence.completed();
    }

    /// Sends the whole stream once this share of it is marked: 0 on any change, above 1 never.
    pub fn set_whole_share(&mut self, share: f32) {
        self.whole_share = share;
    }

    /// Overwrites `delta` with the changes since the last call, and clears the marks.
    pub fn take_changes(&mut self, delta: &mut Delta<T>) {
        self.take_changes_with(delta, |ranges, records, packed| {
            for (part, packed) in packed.chunks_mut(Ranges::PART).enumerate() {
                ranges.gather(part, records, packed, |from, to| to.copy_from_slice(from));
            }
        });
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
    /// Like `take_changes`, but `pack` copies the marked records, and may convert them.
    pub fn take_changes_with<U: Pod>(
        &mut self,
        delta: &mut Delta<U>,
        pack: impl FnOnce(&Ranges, &[T], &mut [U]),
    ) {
        self.outline(&mut delta.outline);
        let ranges = &delta.outline.ranges;
        pack(ranges, &self.records, delta.records.reuse(ranges.records(), U::zeroed()));
        self.mark_sent();
    }

    /// Describes the changes without taking them.
    pub fn outline(&self, outline: &mut Outline) {
        (outline.sequence, outline.kept, outline.len) = (self.sequence, self.kept, self.len());
        outline.ranges.reset();
        self.marks.write_ranges(&mut outline.ranges);
        debug_assert!(outline.ranges.iter().last().is_none_or(|it| it.end as usize <= self.len()));
        let marked = outline.ranges.records();
        if marked > 0 && marked as f64 >= f64::from(self.whole_share) * self.len() as f64 {
            outline.ranges.reset();
            outline.ranges.push(0..self.len() as u32);
        }
    }

    /// Notes that the receiver has the changes of the last outline.
    pub fn mark_sent(&mut self) {
        self.marks.clear();
        self.kept = self.len();
        self.sequence = self.sequence.next();
    }

    pub fn next_sequence(&self) -> Sequence {
        self.sequence
    }

    pub fn marks(&self) -> &Marks {
        &self.marks
    }

    /// The records and the marks. The caller must mark each record that it changes.
    pub fn parts_mut(&mut self) -> (&mut [T], &mut Marks) {
        (&mut self.records, &mut self.marks)
    }
}

impl<T: Pod> Default for Stream<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pod> From<Vec<T>> for Stream<T> {
    fn from(records: Vec<T>) -> Self {
        let (marks, sequence) = (Marks::default(), Sequence::start());
        let mut stream =
            Self { records, marks, kept: 0, sequence, whole_share: Self::DEFAULT_WHOLE_SHARE };
        stream.reserve(stream.len());
        stream.resend();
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
        self.marks.insert(index);
        record
    }
}

impl<T> IndexMut<Range<usize>> for Stream<T> {
    fn index_mut(&mut self, range: Range<usize>) -> &mut [T] {
        let records = &mut self.records[range.clone()];
        self.marks.insert_range(range);
        records
    }
}
