//! Numbers deltas and packets, so that a lost, repeated or foreign one is noticed.

use std::hash::{BuildHasher, RandomState};

/// Where a delta or a packet stands among those of its source.
///
/// A receiver keeps the sequence of the last one that it applied, and asks
/// [`follows`](Self::follows) before it applies the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sequence {
    /// A random number that identifies the stream. It is zero in a delta that has not been written.
    source: u64,
    /// The numbers of the first and the last update that were merged into this one.
    first: u64,
    last: u64,
    complete: bool,
}

/// Why a delta or a packet cannot be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SequenceError {
    /// Earlier changes never arrived.
    #[error("update {found} came where {expected} was due; apply the lost ones first, or resend")]
    #[non_exhaustive]
    Lost {
        /// The number that was due.
        expected: u64,
        /// The number that came.
        found: u64,
    },
    /// These changes, or later ones, have been applied already.
    #[error("update {found} is out of order: {expected} was due")]
    #[non_exhaustive]
    OutOfOrder {
        /// The number that was due.
        expected: u64,
        /// The number that came.
        found: u64,
    },
    /// The changes are to another scene or stream.
    #[error("the update is from another scene or stream, which must resend to take this one over")]
    OtherSource,
    /// Nothing has been written into it.
    #[error("the update has not been written")]
    Unwritten,
}

impl Sequence {
    /// The sequence of the first update of a new stream.
    pub(crate) fn start() -> Self {
        Self { source: RandomState::new().hash_one(0u8) | 1, first: 1, last: 1, complete: true }
    }

    pub(crate) fn next(self) -> Self {
        Self { first: self.last + 1, last: self.last + 1, complete: false, ..self }
    }

    pub(crate) fn completed(self) -> Self {
        Self { complete: true, ..self }
    }

    /// The sequence of this update merged with `later`, which follows it and is not complete.
    pub(crate) fn through(self, later: Self) -> Self {
        Self { last: later.last, ..self }
    }

    /// The number of the earliest update that was merged into this one. Sources count from 1.
    pub fn first(self) -> u64 {
        self.first
    }

    /// The number of the latest.
    pub fn last(self) -> u64 {
        self.last
    }

    /// Whether it carries everything, and replaces whatever the receiver holds.
    pub fn is_complete(self) -> bool {
        self.complete
    }

    /// Checks that this may be applied after `held`, which is the default for a new receiver.
    pub fn follows(self, held: Self) -> Result<(), SequenceError> {
        let same_source = self.source == held.source;
        let (expected, found) = (held.last + 1, self.first);
        if self.source == 0 {
            Err(SequenceError::Unwritten)
        } else if same_source && found < expected {
            Err(SequenceError::OutOfOrder { expected, found })
        } else if self.complete || (same_source && found == expected) {
            Ok(())
        } else if same_source || held.source == 0 {
            Err(SequenceError::Lost { expected, found })
        } else {
            Err(SequenceError::OtherSource)
        }
    }
}
