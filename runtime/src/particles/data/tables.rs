//! Tables: the rows that an effect reads from outside its own particles.
//!
//! An instance's array, one frame of a data channel, and the snapshot of an emitter that another
//! emitter reads are each a [`Table`].

use super::error::EffectError;
use crate::StateHasher;
use crate::effect::Value;
use crate::effect::definition::TableColumn;
use crate::effect::fx::slot::BLOCK;
use std::hash::Hash;
use std::ops::Range;

/// Rows of words, stored by column. A column that is shorter than the others reads as zeros.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// A column for each word of a row. An attribute such as a `Vec3` takes several.
    pub(crate) words: Vec<Vec<u32>>,
    /// In an array: for each column, a bit for each block of rows that has changed since it was
    /// last sent to the GPU.
    pub(crate) changed: Vec<Vec<u64>>,
}

impl Table {
    pub(crate) fn rows(&self) -> usize {
        self.words.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The words in all its columns.
    pub(crate) fn size(&self) -> usize {
        self.words.iter().map(Vec::len).sum()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.words.iter_mut().for_each(Vec::shrink_to_fit);
    }

    pub(crate) fn word(&self, word: usize) -> &[u32] {
        self.words.get(word).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn columns_mut(&mut self, words: Range<usize>) -> &mut [Vec<u32>] {
        if self.words.len() < words.end {
            self.words.resize_with(words.end, Vec::new);
        }
        &mut self.words[words]
    }

    pub(crate) fn clear(&mut self) {
        self.words.iter_mut().for_each(Vec::clear);
        self.changed.iter_mut().for_each(Vec::clear);
    }

    pub(crate) fn hash_into(&self, hasher: &mut StateHasher) {
        for (word, column) in self.words.iter().enumerate().filter(|it| !it.1.is_empty()) {
            (word, column.len()).hash(hasher);
            hasher.write_pod(column);
        }
    }

    /// Makes [`changed`](Self::changed) long enough for so many rows of some columns.
    pub(crate) fn reserve_marks(&mut self, words: Range<usize>, rows: usize) {
        self.changed.resize_with(self.changed.len().max(words.end), Vec::new);
        for marks in &mut self.changed[words] {
            marks.resize(marks.len().max(rows.div_ceil(BLOCK * 64)), 0);
        }
    }

    /// Writes a column of an array from row `first` on, and marks the blocks that change. With
    /// `is_whole`, the column then ends with these values.
    pub(crate) fn write(
        &mut self,
        word: usize,
        first: usize,
        mut values: impl ExactSizeIterator<Item = u32>,
        is_whole: bool,
    ) {
        let end = first + values.len();
        let length = end.max(self.columns_mut(word..word + 1)[0].len());
        self.reserve_marks(word..word + 1, length);
        let (column, marks) = (&mut self.words[word], &mut self.changed[word]);
        column.resize(length, 0);
        let last = if is_whole { length } else { end };
        for block in first / BLOCK..last.div_ceil(BLOCK) {
            let mut difference = 0;
            for old in &mut column[first.max(block * BLOCK)..last.min((block + 1) * BLOCK)] {
                let new = values.next().unwrap_or(0);
                difference |= std::mem::replace(old, new) ^ new;
            }
            marks[block / 64] |= u64::from(difference != 0) << (block % 64);
        }
        column.truncate(if is_whole { end } else { length });
    }
}

/// The most rows in an array or a channel. An index up to here is exact as a float.
pub(crate) const MOST_ROWS: usize = 1 << 24;

/// Finds the column called `name`, and checks that `values` can go into it from row `first` on.
pub(crate) fn check_column<'a>(
    columns: &'a [TableColumn],
    name: &str,
    first: usize,
    mut values: impl ExactSizeIterator<Item = Value>,
) -> Result<&'a TableColumn, EffectError> {
    let column = &columns[EffectError::find("column", name, columns.iter().map(|c| &*c.name))?];
    if first.saturating_add(values.len()) > MOST_ROWS {
        return Err(EffectError::OutOfRange("a table holds at most 16,777,216 rows"));
    }
    values.try_for_each(|value| EffectError::check(name, value, column.ty))?;
    Ok(column)
}
