//! Sends an instance's arrays as what has changed in them.
//!
//! The GPU keeps an *image* of them: the columns that shaders read, end to end. A tick ends with the
//! [`Patches`] that bring it up to date. Small arrays go whole into each tick instead, since a copy
//! command costs more than their words.

use super::plan::SentTable;
use super::tick::{Draft, append_column};
use crate::effect::fx::slot::BLOCK;
use crate::packet::gpu::{IN_IMAGE, Patches};
use crate::particles::tables::Table;
use std::ops::Range;

/// An image, or a gap between two patches, of up to so many words is not worth leaving out.
const SMALL: usize = 256;

/// One instance's arrays, as far as its GPU emitters read them.
#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    pub(super) sent: &'a [SentTable],
    pub(super) tables: &'a [Vec<Table>],
    pub(super) row: usize,
}

impl<'a> Image<'a> {
    fn arrays(self) -> impl Iterator<Item = (&'a SentTable, &'a Table)> {
        let arrays = self.sent.iter().filter(|sent| sent.is_array);
        arrays.map(move |sent| (sent, &self.tables[sent.table][self.row]))
    }

    /// Its words, or 0 if the GPU is not to keep it.
    pub(super) fn size(self) -> usize {
        let size = self.arrays().map(|(sent, table)| sent.words.len() * table.rows()).sum();
        if size > SMALL { size } else { 0 }
    }

    /// Each column's table and word, and where it lies.
    fn columns(self) -> impl Iterator<Item = (&'a Table, usize, Range<usize>)> {
        let all = self.arrays().flat_map(|(sent, table)| {
            let rows = table.rows();
            sent.words.iter().map(move |&word| (table, word, rows))
        });
        all.scan(0, |end, (table, word, rows)| {
            Some((table, word, std::mem::replace(end, *end + rows)..*end))
        })
    }

    /// Ends a tick with its patches. `known` has the lengths of the arrays in the GPU's image.
    pub(super) fn write(self, entry: usize, known: &mut Vec<usize>, tick: &mut Draft) {
        let size = self.size();
        let lengths = || self.arrays().filter(|_| size > 0).map(|(_, table)| table.rows());
        let is_known = lengths().eq(known.iter().copied());
        known.clear();
        known.extend(lengths());
        let mut first = 0;
        for ((sent, _), &rows) in self.arrays().zip(&*known) {
            tick.point(sent.entry, [IN_IMAGE | first as u32, rows as u32]);
            first += sent.words.len() * rows;
        }
        tick.section(entry, |words| {
            words.push(size as u32);
            let list = words.len();
            match size {
                0 => {}
                _ if is_known => self.list_changes(words),
                _ => words.extend([0, size as u32]),
            }
            let count = (words.len() - list) / 2;
            self.append_words(words, list, count);
            count
        });
    }

    fn list_changes(self, words: &mut Vec<u32>) {
        let list = words.len();
        for (table, word, place) in self.columns() {
            let marks = table.changed.get(word).map_or(&[][..], Vec::as_slice);
            for (group, &bits) in marks.iter().enumerate().filter(|(_, bits)| **bits != 0) {
                let starts = (0..64).filter(|bit| bits >> bit & 1 == 1);
                let starts = starts.map(|bit| place.start + (group * 64 + bit) * BLOCK);
                for start in starts.take_while(|&start| start < place.end) {
                    let end = place.end.min(start + BLOCK) as u32;
                    match &mut words[list..] {
                        [.., last] if start <= *last as usize + SMALL => *last = end,
                        _ => words.extend([start as u32, end]),
                    }
                }
            }
        }
    }

    /// Appends the words of the `count` ranges that are listed from `list` on.
    fn append_words(self, words: &mut Vec<u32>, list: usize, count: usize) {
        let mut next = 0;
        for (table, word, place) in self.columns() {
            while next < count {
                let [start, end] = [0, 1].map(|n| words[list + 2 * next + n] as usize);
                let [from, to] =
                    [start, end].map(|it| it.clamp(place.start, place.end) - place.start);
                let column = table.word(word);
                append_column(
                    words,
                    &column[from.min(column.len())..to.min(column.len())],
                    to - from,
                );
                if end > place.end {
                    break;
                }
                next += 1;
            }
        }
    }
}

/// Appends the patches that do what both of these do, and returns their number.
pub(super) fn join([earlier, later]: [Patches; 2], words: &mut Vec<u32>) -> usize {
    let mut image = vec![None; later.size as usize];
    for patches in [earlier, later].iter().filter(|it| it.size == later.size) {
        let places = patches.ranges.iter().flat_map(|&[start, end]| start..end);
        places.zip(patches.words).for_each(|(place, &word)| image[place as usize] = Some(word));
    }
    words.push(later.size);
    let (mut start, mut count) = (0, 0);
    for run in image.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let end = start + run.len() as u32;
        if run[0].is_some() {
            words.extend([start, end]);
            count += 1;
        }
        start = end;
    }
    words.extend(image.into_iter().flatten());
    count
}
