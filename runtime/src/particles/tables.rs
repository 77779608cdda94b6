//! The data that effects read from outside: arrays, channels and the host's collision query.

use super::error::EffectError;
use super::instance::Instance;
use crate::effect::definition::{Definition, TableColumn, TableKind};
use crate::effect::{Type, Value};
use fearless_simd::Level;
use glam::{DVec3, Vec3};
use std::ops::Range;
use std::sync::Arc;

/// Rows of words, stored by column. A column that is shorter than the others reads as zeros.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    pub(super) words: Vec<Vec<u32>>,
}

impl Table {
    pub(super) fn rows(&self) -> usize {
        self.words.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub(super) fn word(&self, word: usize) -> &[u32] {
        self.words.get(word).map_or(&[], Vec::as_slice)
    }

    pub(super) fn columns_mut(&mut self, words: Range<usize>) -> &mut [Vec<u32>] {
        if self.words.len() < words.end {
            self.words.resize_with(words.end, Vec::new);
        }
        &mut self.words[words]
    }

    /// Writes `values` from row `first` on. With `is_whole`, the column then ends with them.
    pub(super) fn write<T: Copy + Into<Value>>(
        &mut self,
        words: Range<usize>,
        first: usize,
        values: &[T],
        is_whole: bool,
    ) {
        let end = first + values.len();
        for (part, column) in self.columns_mut(words).iter_mut().enumerate() {
            column.resize(if is_whole { end } else { end.max(column.len()) }, 0);
            for (word, &value) in column[first..].iter_mut().zip(values) {
                *word = value.into().words()[part];
            }
        }
    }
}

/// The most rows in an array or a channel. An index up to here is exact as a float.
const MOST_ROWS: usize = 1 << 24;

/// Finds the column called `name`, and checks that `values` can go into it from row `first` on.
pub(super) fn check_column<'a, T: Copy + Into<Value>>(
    columns: &'a [TableColumn],
    name: &str,
    first: impl FnOnce(&TableColumn) -> usize,
    values: &[T],
) -> Result<&'a TableColumn, EffectError> {
    let column = &columns[EffectError::find("column", name, columns.iter().map(|c| &*c.name))?];
    if first(column).saturating_add(values.len()) > MOST_ROWS {
        return Err(EffectError::OutOfRange("a table holds at most 16,777,216 rows"));
    }
    values.iter().try_for_each(|&value| EffectError::check(name, value.into(), column.ty))?;
    Ok(column)
}

/// Where one of an effect's tables finds a channel's data.
pub(super) struct Binding {
    channel: usize,
    frame: usize,
    /// The channel's word for each of the table's.
    words: Vec<usize>,
}

/// The channels of a world. Their columns are only ever added to, so bindings stay true.
#[derive(Default)]
pub(super) struct Channels {
    declared: Vec<(String, Vec<TableColumn>)>,
    /// This frame's rows and the last's. A simulation in flight keeps them as they were at its start.
    pub(super) frames: Vec<[Arc<Table>; 2]>,
}

impl Channels {
    fn check(&self, name: &str, columns: &[(&str, Type)]) -> Result<(), EffectError> {
        let known = self.declared.iter().filter(|channel| channel.0 == name).flat_map(|c| &c.1);
        let all = known.map(|column| (&*column.name, column.ty)).chain(columns.iter().copied());
        for &(column, found) in columns {
            if let Some((_, expected)) =
                all.clone().find(|other| other.0 == column && other.1 != found)
            {
                return Err(EffectError::WrongType {
                    name: format!("{name}.{column}"),
                    expected,
                    found,
                });
            }
        }
        Ok(())
    }

    /// Adds a channel or those of its columns that are new, and returns its index and their words.
    pub(super) fn declare(
        &mut self,
        name: &str,
        columns: &[(&str, Type)],
    ) -> Result<(usize, Vec<usize>), EffectError> {
        self.check(name, columns)?;
        let channel =
            self.declared.iter().position(|channel| channel.0 == name).unwrap_or_else(|| {
                self.declared.push((name.into(), Vec::new()));
                self.frames.push(Default::default());
                self.declared.len() - 1
            });
        let (known, mut words) = (&mut self.declared[channel].1, Vec::new());
        for &(name, ty) in columns {
            let index = known.iter().position(|column| column.name == name).unwrap_or_else(|| {
                let word = known.last().map_or(0, |last| last.words().end);
                known.push(TableColumn { name: name.into(), ty, word });
                known.len() - 1
            });
            words.extend(known[index].words());
        }
        Ok((channel, words))
    }

    /// Declares all of an effect's channels, or none.
    pub(super) fn bind(
        &mut self,
        effect: &Definition,
    ) -> Result<Vec<Option<Binding>>, EffectError> {
        let wanted = effect.tables.iter().map(|table| {
            let TableKind::Channel { last_frame } = table.kind else { return None };
            let columns: Vec<_> = table.columns.iter().map(|c| (&*c.name, c.ty)).collect();
            Some((table.name.trim_start_matches("last."), columns, usize::from(last_frame)))
        });
        wanted.clone().flatten().try_for_each(|(name, columns, _)| self.check(name, &columns))?;
        let mut bind = |(name, columns, frame): (_, Vec<_>, _)| {
            self.declare(name, &columns).map(|(channel, words)| Binding { channel, frame, words })
        };
        wanted.map(|wanted| wanted.map(&mut bind).transpose()).collect()
    }

    pub(super) fn append<T: Copy + Into<Value>>(
        &mut self,
        name: &str,
        column: &str,
        values: &[T],
    ) -> Result<(), EffectError> {
        let channel = EffectError::find("channel", name, self.declared.iter().map(|c| &*c.0))?;
        let table = &mut self.frames[channel][0];
        let end = |column: &TableColumn| table.word(column.word).len();
        let column = check_column(&self.declared[channel].1, column, end, values)?;
        let first = end(column);
        Arc::make_mut(table).write(column.words(), first, values, true);
        Ok(())
    }

    pub(super) fn end_frame(&mut self) {
        for frames in &mut self.frames {
            frames.swap(0, 1);
            Arc::make_mut(&mut frames[0]).words.iter_mut().for_each(Vec::clear);
        }
    }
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
                self.channels[binding.channel][binding.frame].word(binding.words[word])
            }
            None => self.tables[table].get(instance).map_or(&[], |table| table.word(word)),
        }
    }

    pub(super) fn rows(&self, table: usize, instance: usize) -> usize {
        match &self.bindings[table] {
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
