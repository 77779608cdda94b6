//! The changes to a stream, as plain data that can cross threads and be merged.

use std::ops::Range;

use bytemuck::Pod;

use super::ranges::Ranges;
use super::scratch::Scratch;
use super::sequence::{Sequence, SequenceError};

/// All of a delta but the records themselves.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The delta's place among those of its stream.
    pub sequence: Sequence,
    /// How many of the receiver's records are still valid.
    pub kept: usize,
    /// How many records the stream has after the changes.
    pub len: usize,
    /// The records that changed.
    pub ranges: Ranges,
}

/// What changed in a [`Stream`](crate::Stream). Keep one and refill it: it reuses its memory.
///
/// To apply it, cut your copy to [`kept`](Self::kept) records, extend it with zeros to
/// [`stream_len`](Self::stream_len), and write each of the [`runs`](Self::runs).
#[derive(Clone, Debug)]
pub struct Delta<T> {
    pub(crate) outline: Outline,
    /// The changed records, end to end. Past those lies what earlier uses of the delta left.
    pub(crate) records: Scratch<T>,
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self { outline: Outline::default(), records: Scratch::default() }
    }
}

impl<T: Pod> Delta<T> {
    /// Its place among the deltas of its stream.
    pub fn sequence(&self) -> Sequence {
        self.outline.sequence
    }

    /// How many of the receiver's records still stand.
    pub fn kept(&self) -> usize {
        self.outline.kept
    }

    /// How many records the stream has after these changes.
    pub fn stream_len(&self) -> usize {
        self.outline.len
    }

    /// The changed records, in order of index.
    pub fn records(&self) -> &[T] {
        &self.records[..self.outline.ranges.records()]
    }

    /// The indices of the changed records, as sorted ranges that do not touch.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.outline.ranges.iter().map(|range| range.start as usize..range.end as usize)
    }

    /// Each range's first index, with its records.
    pub fn runs(&self) -> impl Iterator<Item = (usize, &[T])> {
        let mut rest = self.records();
        self.ranges().map(move |range| {
            let run;
            (run, rest) = rest.split_at(range.len());
            (range.start, run)
        })
    }

    /// Whether it carries every record of a stream that has some.
    pub fn is_whole(&self) -> bool {
        self.outline.len > 0 && self.outline.ranges.records() == self.outline.len
    }

    /// The size of the records and their indices.
    pub fn bytes(&self) -> usize {
        size_of_val(self.records()) + if self.is_whole() { 0 } else { self.outline.ranges.bytes() }
    }

    /// Brings a copy of the stream up to date. One that has shrunk a lot gives memory back.
    pub fn apply_to(&self, copy: &mut Vec<T>) {
        let before = copy.len();
        copy.truncate(self.kept());
        copy.resize(self.stream_len(), T::zeroed());
        if copy.len() < copy.capacity() / 4 && self.kept() < before {
            copy.shrink_to(2 * copy.len() + 256);
        }
        for (start, run) in self.runs() {
            copy[start..start + run.len()].copy_from_slice(run);
        }
    }

    /// Adds the changes of the delta that followed this one.
    pub fn merge(&mut self, later: &Self) -> Result<(), SequenceError> {
        later.sequence().follows(self.sequence())?;
        self.merge_with(later, |_, later| *later);
        Ok(())
    }

    fn union(&self, later: &Self, combine: impl Fn(&T, &T) -> T) -> (Ranges, Scratch<T>) {
        let (mut ranges, mut records) = (Ranges::default(), Scratch::default());
        records.reserve(later.stream_len().min(self.records().len() + later.records().len()));
        let mut push = |index: u32, record: T| {
            ranges.push(index..index + 1);
            records.push(record);
        };
        let is_kept = |(index, _): &(u32, &T)| (*index as usize) < later.kept();
        let mut earlier = self.indexed().take_while(is_kept).peekable();
        for (index, new) in later.indexed() {
            while let Some((index, old)) = earlier.next_if(|(old, _)| *old < index) {
                push(index, *old);
            }
            let old = earlier.next_if(|(old, _)| *old == index);
            push(index, old.map_or(*new, |(_, old)| combine(old, new)));
        }
        earlier.for_each(|(index, old)| push(index, *old));
        (ranges, records)
    }

    fn indexed(&self) -> impl Iterator<Item = (u32, &T)> {
        self.outline.ranges.iter().flatten().zip(self.records())
    }
}

/// For Framewright's own crates.
#[doc(hidden)]
impl<T: Pod> Delta<T> {
    /// Merges a delta that is known to follow this one. For a record that both carry, `combine`
    /// gets the earlier and the later value.
    pub fn merge_with(&mut self, later: &Self, combine: impl Fn(&T, &T) -> T) {
        if later.sequence().is_complete() {
            return self.clone_from(later);
        }
        if !later.records().is_empty() || later.kept() < self.stream_len() {
            (self.outline.ranges, self.records) = self.union(later, combine);
        }
        self.outline.sequence = self.sequence().through(later.sequence());
        self.outline.kept = self.kept().min(later.kept());
        self.outline.len = later.stream_len();
    }

    /// The ranges of its outline, and room for their records.
    pub fn records_to_fill(&mut self) -> (&Ranges, &mut [T]) {
        (&self.outline.ranges, self.records.reuse(self.outline.ranges.records(), T::zeroed()))
    }

    /// Drops its changes, which have reached the receiver by another way.
    pub fn discard_records(&mut self) {
        self.outline.ranges.reset();
        self.records.reuse(0, T::zeroed());
    }

    /// Makes receivers refuse it until it is written again.
    pub fn invalidate(&mut self) {
        self.outline.sequence = Sequence::default();
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }
}
