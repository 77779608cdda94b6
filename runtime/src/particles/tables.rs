//! The data that effects read from outside: arrays, channels and the host's collision query.

use super::InstanceId;
use super::channels::Binding;
use super::error::EffectError;
use super::instance::Instance;
use crate::StateHasher;
use crate::effect::Value;
use crate::effect::definition::TableColumn;
use crate::effect::fx::slot::BLOCK;
use fearless_simd::Level;
use glam::{DVec3, Vec3};
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

/// Rows of words, stored by column. A column that is shorter than the others reads as zeros.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub(crate) words: Vec<Vec<u32>>,
    /// In an array: for each column, a bit for each block of rows that the GPU has yet to be sent.
    pub(crate) changed: Vec<Vec<u64>>,
    /// In the channel of bursts: the rows that each instance is to play.
    pub(super) shares: Vec<(InstanceId, Range<usize>)>,
}

impl Table {
    pub(super) fn rows(&self) -> usize {
        self.words.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub(super) fn word(&self, word: usize) -> &[u32] {
        self.words.get(word).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn columns_mut(&mut self, words: Range<usize>) -> &mut [Vec<u32>] {
        if self.words.len() < words.end {
            self.words.resize_with(words.end, Vec::new);
        }
        &mut self.words[words]
    }

    pub(super) fn clear(&mut self) {
        self.words.iter_mut().for_each(Vec::clear);
        self.changed.iter_mut().for_each(Vec::clear);
        self.shares.clear();
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher) {
        for (word, column) in self.words.iter().enumerate().filter(|it| !it.1.is_empty()) {
            (word, column.len()).hash(hasher);
            hasher.write_pod(column);
        }
        self.shares.iter().for_each(|share| share.hash(hasher));
    }

    /// Makes room to mark so many rows of some columns.
    pub(crate) fn reserve_marks(&mut self, words: Range<usize>, rows: usize) {
        self.changed.resize_with(self.changed.len().max(words.end), Vec::new);
        for marks in &mut self.changed[words] {
            marks.resize(marks.len().max(rows.div_ceil(BLOCK * 64)), 0);
        }
    }

    /// Writes a column of an array from row `first` on, and marks the blocks that change. With
    /// `is_whole`, the column then ends with these values.
    pub(super) fn write(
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

    /// The rows of the channel of bursts that an instance is to play.
    fn share(&self, instance: Option<&Instance>) -> Range<usize> {
        let is_own = |share: &&(InstanceId, _)| instance.is_some_and(|it| it.id == share.0);
        self.shares.iter().find(is_own).map_or(0..0, |share| share.1.clone())
    }
}

/// The most rows in an array or a channel. An index up to here is exact as a float.
pub(crate) const MOST_ROWS: usize = 1 << 24;

/// Finds the column called `name`, and checks that `values` can go into it from row `first` on.
pub(super) fn check_column<'a>(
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

/// Where a segment first meets the host's world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// How far along the segment, from 0 to 1.
    pub fraction: f32,
    /// The surface's normal, pointing out of it.
    pub normal: Vec3,
}

impl Hit {
    /// A hit at `fraction` of the segment, on a surface with this normal.
    pub fn new(fraction: f32, normal: Vec3) -> Self {
        Self { fraction, normal }
    }
}

pub(super) type Query = dyn Fn(DVec3, DVec3) -> Option<Hit> + Send + Sync;

/// All that a batch's tapes can see beyond their own columns.
pub(super) struct Surroundings<'a> {
    pub(super) simd: Level,
    pub(super) instances: &'a [Instance],
    /// For each of the effect's tables that is no channel, each instance's own.
    pub(super) tables: &'a [Vec<Table>],
    pub(super) bindings: &'a [Option<Binding>],
    pub(super) channels: &'a [[Arc<Table>; 2]],
    pub(super) query: Option<&'a Query>,
}

impl Surroundings<'_> {
    pub(super) fn words(&self, table: usize, word: usize, instance: usize) -> &[u32] {
        match &self.bindings[table] {
            Some(binding) => {
                let channel = &self.channels[binding.channel][binding.frame];
                let words = channel.word(binding.words[word]);
                if binding.is_shared_out {
                    &words[channel.share(self.instances.get(instance))]
                } else {
                    words
                }
            }
            None => self.tables[table].get(instance).map_or(&[], |table| table.word(word)),
        }
    }

    pub(super) fn rows(&self, table: usize, instance: usize) -> usize {
        match &self.bindings[table] {
            Some(binding) if binding.is_shared_out => self.words(table, 0, instance).len(),
            Some(binding) => self.channels[binding.channel][binding.frame].rows(),
            None => self.tables[table].get(instance).map_or(0, Table::rows),
        }
    }

    /// The normal and fraction of a hit between two offsets from an instance's anchor.
    pub(super) fn trace(&self, instance: usize, from: Vec3, to: Vec3) -> [f32; 4] {
        const MISS: [f32; 4] = [0.0, 0.0, 0.0, 2.0];
        let (Some(query), Some(instance)) = (self.query, self.instances.get(instance)) else {
            return MISS;
        };
        if !from.is_finite() || !to.is_finite() || from == to {
            return MISS;
        }
        let hit = query(instance.anchor + from.as_dvec3(), instance.anchor + to.as_dvec3());
        let hit = hit.filter(|hit| hit.normal.is_finite() && (0.0..=1.0).contains(&hit.fraction));
        hit.map_or(MISS, |hit| hit.normal.extend(hit.fraction).into())
    }
}
