//! Data channels: rows that the host appends in one frame, for any effect to read.
//!
//! Rows are only ever added whole, so a channel's columns stay in line.

use super::error::EffectError;
use super::tables::{MOST_ROWS, Table, check_column};
use crate::StateHasher;
use crate::effect::definition::{Definition, TableColumn, TableKind};
use crate::effect::fx::{BURST_COLUMNS, BURSTS};
use crate::effect::{Type, Value};
use crate::peak::Peak;
use glam::{DVec3, Vec2, Vec3, Vec4};
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// One column of the rows that go into [`Effects::write_channel`](crate::particles::Effects::write_channel).
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    name: &'a str,
    values: Values<'a>,
}

impl<'a> Column<'a> {
    /// The values of the column called `name`, one for each row.
    pub fn new<T: ColumnValue>(name: &'a str, values: &'a [T]) -> Self {
        Self { name, values: T::erase(values) }
    }
}

/// What a [`Column`] can hold: a [`Value`], or any type that converts into one.
pub trait ColumnValue: Sized {
    #[doc(hidden)]
    fn erase(values: &[Self]) -> Values<'_>;
}

macro_rules! values {
    ($($variant:ident($ty:ty)),*) => {
        /// The values of a column, of any type. It cannot be named from outside, which seals
        /// [`ColumnValue`].
        #[derive(Clone, Copy, Debug)]
        pub enum Values<'a> {
            $($variant(&'a [$ty])),*
        }

        $(impl ColumnValue for $ty {
            fn erase(values: &[Self]) -> Values<'_> {
                Values::$variant(values)
            }
        })*

        impl Column<'_> {
            fn len(&self) -> usize {
                match self.values {
                    $(Values::$variant(values) => values.len()),*
                }
            }

            fn check(&self, known: &[TableColumn], first: usize) -> Result<(), EffectError> {
                match self.values {
                    $(Values::$variant(values) => {
                        check_column(known, self.name, first, values.iter().map(|&it| it.into())).map(drop)
                    })*
                }
            }

            fn append_word(&self, part: usize, to: &mut Vec<u32>) {
                match self.values {
                    $(Values::$variant(values) => {
                        to.extend(values.iter().map(|&it| Value::from(it).words()[part]))
                    })*
                }
            }
        }
    };
}
values!(
    Float(f32),
    Vec2(Vec2),
    Vec3(Vec3),
    Vec4(Vec4),
    Bool(bool),
    Int(u32),
    Position(DVec3),
    Any(Value)
);

/// A burst, as the words of [`BURST_COLUMNS`].
pub(crate) type BurstRow = [u32; 16];

/// Where one of an effect's tables finds a channel's data.
pub(crate) struct ChannelBinding {
    /// The channel's index in [`Channels`].
    pub(crate) channel: usize,
    /// 0 for this frame's rows, and 1 for the last frame's.
    pub(crate) frame: usize,
    /// For each word of the effect's table, the channel's word that holds it.
    pub(crate) words: Vec<usize>,
}

/// The channels of a world. Channels and columns are never removed, so bindings stay valid.
#[derive(Default)]
pub(crate) struct Channels {
    /// Each channel's name and columns.
    declared: Vec<(String, Vec<TableColumn>)>,
    /// Each channel's index, by its name.
    indices: HashMap<String, usize>,
    /// For each channel, this frame's rows and the last frame's. A job holds on to the tables that
    /// it was dispatched with, so a write while it runs goes into a copy.
    pub(crate) frames: Vec<[Arc<Table>; 2]>,
    /// For each channel, the tables that such copies have replaced. Each is reused once no job
    /// holds it.
    spares: Vec<Vec<Arc<Table>>>,
    peaks: Vec<Peak>,
    /// The index of the channel of bursts, and the channel's word for each word of a [`BurstRow`].
    bursts: Option<(usize, Vec<usize>)>,
}

/// Makes `table` writable. If a job is reading it, it is first replaced with a copy.
fn unshare<'t>(table: &'t mut Arc<Table>, spares: &mut Vec<Arc<Table>>) -> &'t mut Table {
    if Arc::get_mut(table).is_none() {
        let free = spares.iter().position(|spare| Arc::strong_count(spare) == 1);
        let mut spare = free.map_or_else(Arc::default, |free| spares.swap_remove(free));
        Arc::make_mut(&mut spare).words.clone_from(&table.words);
        spares.push(std::mem::replace(table, spare));
    }
    Arc::make_mut(table)
}

impl Channels {
    /// Refuses a column whose type differs from that of another with its name.
    fn check(&self, name: &str, columns: &[(&str, Type)]) -> Result<(), EffectError> {
        let known = self.indices.get(name).into_iter().flat_map(|&it| &self.declared[it].1);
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
    pub(crate) fn declare(
        &mut self,
        name: &str,
        columns: &[(&str, Type)],
    ) -> Result<(usize, Vec<usize>), EffectError> {
        self.check(name, columns)?;
        let channel = self.indices.get(name).copied().unwrap_or_else(|| {
            self.indices.insert(name.into(), self.declared.len());
            self.peaks.push(Peak::default());
            self.declared.push((name.into(), Vec::new()));
            self.frames.push(Default::default());
            self.spares.push(Vec::new());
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

    /// Declares all of an effect's channels, or none if one is refused. Returns an entry for each
    /// of the effect's tables. That of `Bursts` has none, since each instance is given its own rows.
    pub(crate) fn bind(
        &mut self,
        effect: &Definition,
    ) -> Result<Vec<Option<ChannelBinding>>, EffectError> {
        let wanted = effect.tables.iter().map(|table| {
            let TableKind::Channel { last_frame } = table.kind else { return None };
            let columns: Vec<_> = table.columns.iter().map(|c| (&*c.name, c.ty)).collect();
            let name = if table.is_fx { BURSTS } else { table.name.trim_start_matches("last.") };
            Some((name, columns, (usize::from(last_frame), table.is_fx)))
        });
        wanted.clone().flatten().try_for_each(|(name, columns, _)| self.check(name, &columns))?;
        let mut bind = |(name, columns, (frame, is_fx)): (_, Vec<_>, (_, bool))| {
            let (channel, words) = self.declare(name, &columns)?;
            Ok((!is_fx).then_some(ChannelBinding { channel, frame, words }))
        };
        wanted.map(|wanted| wanted.map_or(Ok(None), &mut bind)).collect()
    }

    pub(crate) fn append(&mut self, name: &str, columns: &[Column]) -> Result<(), EffectError> {
        let channel = match self.indices.get(name) {
            Some(&channel) => channel,
            None => EffectError::find("channel", name, self.declared.iter().map(|c| &*c.0))?,
        };
        let (known, table) = (&self.declared[channel].1, &mut self.frames[channel][0]);
        let first = table.rows();
        for (index, column) in columns.iter().enumerate() {
            if column.len() != columns[0].len() {
                let (name, expected, found) = (column.name.into(), columns[0].len(), column.len());
                return Err(EffectError::WrongLength { name, expected, found });
            }
            if columns[..index].iter().any(|earlier| earlier.name == column.name) {
                return Err(EffectError::RepeatedColumn(column.name.into()));
            }
            column.check(known, first)?;
        }
        let table = unshare(table, &mut self.spares[channel]);
        for declared in known {
            let Some(column) = columns.iter().find(|it| it.name == declared.name) else { continue };
            for (part, words) in table.columns_mut(declared.words()).iter_mut().enumerate() {
                words.resize(first, 0);
                column.append_word(part, words);
            }
        }
        Ok(())
    }

    pub(crate) fn declare_bursts(&mut self) -> Result<(), EffectError> {
        self.bursts = Some(self.declare(BURSTS, &BURST_COLUMNS)?);
        Ok(())
    }

    /// Appends to one frame's rows of the channel of all bursts. Returns false if that is full.
    pub(crate) fn add_bursts(&mut self, frame: usize, rows: &[BurstRow]) -> bool {
        let Some((channel, words)) = &self.bursts else { return false };
        let table = unshare(&mut self.frames[*channel][frame], &mut self.spares[*channel]);
        let length = table.rows();
        if length + rows.len() > MOST_ROWS {
            return false;
        }
        for (part, &word) in words.iter().enumerate() {
            let column = &mut table.columns_mut(word..word + 1)[0];
            column.resize(length, 0);
            column.extend(rows.iter().map(|row| row[part]));
        }
        true
    }

    /// Makes this frame's rows the last frame's, and drops those.
    pub(crate) fn end_frame(&mut self) {
        for ((frames, spares), peak) in
            self.frames.iter_mut().zip(&mut self.spares).zip(&mut self.peaks)
        {
            let words = frames[0].size().max(frames[1].size());
            frames.swap(0, 1);
            unshare(&mut frames[0], spares).clear();
            // Both frames' tables, and the copies, grow to the largest frame.
            if peak.has_passed(2 * words * size_of::<u32>()) {
                frames.iter_mut().for_each(|table| unshare(table, spares).shrink_to_fit());
                spares.clear();
            }
        }
    }

    pub(crate) fn hash_into(&self, hasher: &mut StateHasher) {
        for (index, table) in self.frames.iter().flatten().enumerate() {
            if table.rows() > 0 {
                index.hash(hasher);
                table.hash_into(hasher);
            }
        }
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self) {
        assert_eq!(
            [self.indices.len(), self.frames.len(), self.spares.len(), self.peaks.len()],
            [self.declared.len(); 4],
            "the channels' tables"
        );
        for table in self.frames.iter().flatten() {
            assert!(table.rows() <= MOST_ROWS, "a channel has too many rows");
        }
    }
}
