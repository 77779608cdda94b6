//! What a stream knows of its receiver, whichever way it stores its records.
//!
//! The invariant: a record that is not marked either equals the receiver's copy of it, or is zero
//! and lies at or past `kept`.

use super::delta::Outline;
use super::marks::Marks;
use super::sequence::Sequence;

/// Here the indices of 64-byte records can outweigh the records that did not change.
pub(super) const DEFAULT_WHOLE_SHARE: f32 = 0.95;

/// Every method takes the length of the stream.
#[derive(Debug)]
pub(super) struct Tracker {
    pub(super) marks: Marks,
    /// The least length since the changes were last taken.
    kept: usize,
    /// The sequence that the next delta will have.
    pub(super) sequence: Sequence,
    /// Once this share of the records is marked, all of them are sent.
    pub(super) whole_share: f32,
}

impl Tracker {
    pub(super) fn new(len: usize) -> Self {
        let (marks, sequence) = (Marks::default(), Sequence::start());
        let mut tracker = Self { marks, kept: 0, sequence, whole_share: DEFAULT_WHOLE_SHARE };
        tracker.resend(len);
        tracker
    }

    #[inline]
    pub(super) fn resize(&mut self, len: usize, new_len: usize) {
        self.marks.remove_range(new_len..len);
        self.kept = self.kept.min(new_len);
    }

    pub(super) fn resend(&mut self, len: usize) {
        self.marks.insert_range(0..len);
        self.kept = 0;
        self.sequence = self.sequence.completed();
    }

    pub(super) fn outline(&self, len: usize, outline: &mut Outline) {
        (outline.sequence, outline.kept, outline.len) = (self.sequence, self.kept, len);
        outline.ranges.reset();
        self.marks.write_ranges(&mut outline.ranges);
        debug_assert!(outline.ranges.iter().last().is_none_or(|it| it.end as usize <= len));
        let marked = outline.ranges.records();
        if marked > 0 && marked as f64 >= f64::from(self.whole_share) * len as f64 {
            outline.ranges.reset();
            outline.ranges.push(0..len as u32);
        }
    }

    pub(super) fn mark_sent(&mut self, len: usize) {
        self.marks.clear();
        self.kept = len;
        self.sequence = self.sequence.next();
    }
}
