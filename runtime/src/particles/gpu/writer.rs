//! Writes a GPU step: first its header and the instance's values, then a table of entries, and then
//! the sections that the entries point to.

use super::plan::{SentTable, patches_entry};
use framewright_shaders::internal::{GpuSpawn, StepEmitter, StepHeader, StepSection};
use glam::Vec3;

/// A step at the end of a list of words, while it is being written.
pub(crate) struct StepWriter<'a> {
    words: &'a mut Vec<u32>,
    /// Where the step starts. Its entries count from here.
    first: usize,
}

impl<'a> StepWriter<'a> {
    /// Writes all that comes before the entries, and leaves room for them.
    pub(crate) fn new(
        words: &'a mut Vec<u32>,
        shift: Vec3,
        row: impl Iterator<Item = u32>,
        emitters: usize,
        tables: &[SentTable],
    ) -> Self {
        let first = words.len();
        words.extend(StepHeader { words: 0, origin_shift: shift.to_array() }.to_words());
        words.extend(row);
        let sections = tables.len() + usize::from(patches_entry(tables).is_some());
        words
            .resize(words.len() + emitters * StepEmitter::WORDS + sections * StepSection::WORDS, 0);
        Self { words, first }
    }

    /// Has `write` append a section and return its size, and points the entry at `entry` to it.
    #[inline]
    pub(crate) fn section(&mut self, entry: usize, write: impl FnOnce(&mut Vec<u32>) -> usize) {
        let start = (self.words.len() - self.first) as u32;
        let len = write(self.words) as u32;
        self.set_entry(entry, StepSection { start, len });
    }

    #[inline]
    pub(super) fn set_entry(&mut self, entry: usize, section: StepSection) {
        *StepSection::at_mut(self.words, self.first + entry) = section;
    }

    /// Appends the spawns of the emitter whose entry is at `entry`. Each comes with its number of
    /// births, from which its `end` is worked out.
    #[inline]
    pub(crate) fn spawns(&mut self, entry: usize, all: impl Iterator<Item = (u32, GpuSpawn)>) {
        self.section(entry + StepEmitter::SPAWNS, |words| {
            let (mut end, mut count) = (0u32, 0);
            for (births, spawn) in all {
                (end, count) = (end.saturating_add(births), count + 1);
                words.extend(GpuSpawn { end, ..spawn }.to_words());
            }
            count
        });
    }

    /// Has `write` append the payload of the emitter whose entry is at `entry`.
    #[inline]
    pub(crate) fn payload(&mut self, entry: usize, write: impl FnOnce(&mut Vec<u32>)) {
        self.section(entry + StepEmitter::PAYLOAD, |words| {
            let first = words.len();
            write(words);
            words.len() - first
        });
    }

    /// Writes the step's length into its header.
    pub(crate) fn finish(self) {
        StepHeader::at_mut(self.words, self.first).words = (self.words.len() - self.first) as u32;
    }
}

/// Appends a column of `rows` words, which reads as zeros past its end.
pub(crate) fn append_column(words: &mut Vec<u32>, column: &[u32], rows: usize) {
    let end = words.len() + rows;
    words.extend_from_slice(column);
    words.resize(end, 0);
}
