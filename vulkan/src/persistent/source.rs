//! Where an upload reads the records that changed.

use bytemuck::Pod;
use framewright_shaders::internal::Ranges;

use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::staging::Staged;

/// How many bytes a record's *tail* has. A source may have only that much of some records sent.
pub(super) const TAIL_BYTES: usize = 16;

/// Where in a source the changed records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordOrder {
    /// End to end, as in a delta.
    Packed,
    /// At their indices, as in a stream.
    InPlace,
}

/// All ranges and places are of the source's own records.
pub(crate) trait Source {
    fn order(&self) -> RecordOrder;
    /// Stages these records, end to end.
    fn stage(&self, frame: &mut Frame<'_>, ranges: &Ranges) -> Result<Staged, Error>;

    /// Whether there may be records of which only the tail has changed.
    fn has_tails(&self) -> bool {
        false
    }

    /// Says of each of these records whether it is one.
    fn find_tails(&self, _: &Ranges, _: &mut [bool]) {}

    /// Stages the tails of such records, end to end.
    fn stage_tails(&self, frame: &mut Frame<'_>, _: &Ranges) -> Result<Staged, Error> {
        frame.stage(&[])
    }
}

impl<T: Pod + Send + Sync> Source for (&[T], RecordOrder) {
    fn order(&self) -> RecordOrder {
        self.1
    }

    fn stage(&self, frame: &mut Frame<'_>, ranges: &Ranges) -> Result<Staged, Error> {
        frame.stage_ranges(self.0, ranges)
    }
}
