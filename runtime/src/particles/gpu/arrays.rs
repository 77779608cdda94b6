//! Sends an instance's arrays as what has changed in them.
//!
//! The GPU keeps a *mirror* of them: the columns that shaders read, end to end. A step ends with
//! the [`Patches`] that bring the mirror up to date. Small arrays go whole into each step instead,
//! since a copy command costs more than their words.

use super::plan::SentTable;
use super::writer::{StepWriter, append_column};
use crate::effect::fx::slot::BLOCK;
use crate::packet::gpu::Patches;
use crate::particles::data::Table;
use framewright_shaders::internal::{PatchRange, StepSection};
use std::ops::Range;

/// Arrays of up to so many words get no mirror, and a gap of up to so many does not split a patch.
const SMALL: usize = 256;

/// One instance's arrays, as far as its GPU emitters read them.
#[derive(Clone, Copy)]
pub(crate) struct ArrayMirror<'a> {
    pub(crate) sent: &'a [SentTable],
    pub(crate) tables: &'a [Vec<Table>],
    pub(crate) row: usize,
}

impl<'a> ArrayMirror<'a> {
    fn arrays(self) -> impl Iterator<Item = (&'a SentTable, &'a Table)> {
        let arrays = self.sent.iter().filter(|sent| sent.is_array);
        arrays.map(move |sent| (sent, &self.tables[sent.table][self.row]))
    }

    /// The words in the mirror, or 0 if the GPU is not to keep one.
    pub(crate) fn size(self) -> usize {
        let size = self.arrays().map(|(sent, table)| sent.words.len() * table.rows()).sum();
        if size > SMALL { size } else { 0 }
    }

    /// Each column's table and word, and where it lies in the mirror.
    fn columns(self) -> impl Iterator<Item = (&'a Table, usize, Range<usize>)> {
        let all = self.arrays().flat_map(|(sent, table)| {
            let rows = table.rows();
            sent.words.iter().map(move |&word| (table, word, rows))
        });
        all.scan(0, |end, (table, word, rows)| {
            Some((table, word, std::mem::replace(end, *end + rows)..*end))
        })
    }

    /// Ends a step with its patches, and updates `mirror_lengths`. If the lengths of the arrays
    /// have changed, the one patch is the whole mirror.
    pub(crate) fn write(
        self,
        entry: usize,
        mirror_lengths: &mut Vec<usize>,
        writer: &mut StepWriter,
    ) {
        let size = self.size();
        let lengths = || self.arrays().filter(|_| size > 0).map(|(_, table)| table.rows());
        let is_mirrored = lengths().eq(mirror_lengths.iter().copied());
        mirror_lengths.clear();
        mirror_lengths.extend(lengths());
        let mut first = 0;
        for ((sent, _), &rows) in self.arrays().zip(&*mirror_lengths) {
            let start = StepSection::IN_MIRROR | first as u32;
            writer.set_entry(sent.entry, StepSection { start, len: rows as u32 });
            first += sent.words.len() * rows;
        }
        writer.section(entry, |words| {
            words.push(size as u32);
            let list = words.len();
            match size {
                0 => {}
                _ if is_mirrored => self.list_changes(words),
                _ => words.extend(PatchRange { start: 0, end: size as u32 }.to_words()),
            }
            let count = (words.len() - list) / PatchRange::WORDS;
            self.append_words(words, list, count);
            count
        });
    }

    /// Appends the start and end in the mirror of each stretch that has changed.
    fn list_changes(self, words: &mut Vec<u32>) {
        let list = words.len();
        for (table, word, range) in self.columns() {
            let marks = table.changed.get(word).map_or(&[][..], Vec::as_slice);
            for (group, &bits) in marks.iter().enumerate().filter(|(_, bits)| **bits != 0) {
                let starts = (0..64).filter(|bit| bits >> bit & 1 == 1);
                let starts = starts.map(|bit| range.start + (group * 64 + bit) * BLOCK);
                for start in starts.take_while(|&start| start < range.end) {
                    let end = range.end.min(start + BLOCK) as u32;
                    match bytemuck::cast_slice_mut::<_, PatchRange>(&mut words[list..]) {
                        [.., last] if start <= last.end as usize + SMALL => last.end = end,
                        _ => words.extend(PatchRange { start: start as u32, end }.to_words()),
                    }
                }
            }
        }
    }

    /// Appends the words of the `count` ranges that are listed from `list` on.
    fn append_words(self, words: &mut Vec<u32>, list: usize, count: usize) {
        let mut next = 0;
        for (table, word, range) in self.columns() {
            while next < count {
                let patch = PatchRange::read(words, list + next * PatchRange::WORDS);
                let [start, end] = [patch.start, patch.end].map(|it| it as usize);
                let [from, to] =
                    [start, end].map(|it| it.clamp(range.start, range.end) - range.start);
                let column = table.word(word);
                append_column(
                    words,
                    &column[from.min(column.len())..to.min(column.len())],
                    to - from,
                );
                if end > range.end {
                    break;
                }
                next += 1;
            }
        }
    }
}

/// Appends the patches that do what both of these do, and returns their number.
pub(crate) fn join_patches([earlier, later]: [Patches; 2], words: &mut Vec<u32>) -> usize {
    let mut mirror = vec![None; later.size as usize];
    for patches in [earlier, later].iter().filter(|it| it.size == later.size) {
        let indices = patches.ranges.iter().flat_map(|range| range.start..range.end);
        indices.zip(patches.words).for_each(|(index, &word)| mirror[index as usize] = Some(word));
    }
    words.push(later.size);
    let (mut start, mut count) = (0, 0);
    for run in mirror.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let end = start + run.len() as u32;
        if run[0].is_some() {
            words.extend(PatchRange { start, end }.to_words());
            count += 1;
        }
        start = end;
    }
    words.extend(mirror.into_iter().flatten());
    count
}
