//! Levels: sets of ticks that are enabled and removed as one.

use std::collections::BTreeMap;

use super::Schedule;
use super::record::Cold;
use crate::slots::{NONE, Pool};
use crate::tick::{LevelId, TickError};

struct Level {
    collection: u8,
    enabled: bool,
    first_tick: u32,
}

#[derive(Default)]
pub(super) struct Levels {
    pool: Pool<Level>,
    /// The number of levels in each collection that has any.
    collections: BTreeMap<u8, u32>,
}

impl Levels {
    /// The slot and the collection of a level, or of the main one.
    pub(super) fn resolve(&self, id: Option<LevelId>) -> Result<(u32, u8), TickError> {
        let Some(id) = id else { return Ok((NONE, 0)) };
        Ok((id.0.index, self.pool.value(id.0).ok_or(TickError::StaleLevel(id))?.collection))
    }

    pub(super) fn is_enabled(&mut self, slot: u32) -> bool {
        self.pool.at_mut(slot).is_none_or(|(_, level)| level.enabled)
    }
}

impl Schedule {
    pub(in crate::tick) fn add_level(&mut self, collection: u8) -> LevelId {
        *self.levels.collections.entry(collection).or_default() += 1;
        LevelId(self.levels.pool.add(Level { collection, enabled: true, first_tick: NONE }))
    }

    pub(in crate::tick) fn set_level_enabled(
        &mut self,
        id: LevelId,
        enabled: bool,
    ) -> Result<(), TickError> {
        let level = self.levels.pool.value_mut(id.0).ok_or(TickError::StaleLevel(id))?;
        level.enabled = enabled;
        let mut slot = level.first_tick;
        while slot != NONE {
            self.refresh_activity(slot);
            slot = self.cold[slot as usize].next_in_level;
        }
        Ok(())
    }

    /// The slot of one of the level's ticks. If it has none left, the level is removed.
    pub(in crate::tick) fn dismantle_level(
        &mut self,
        id: LevelId,
    ) -> Result<Option<u32>, TickError> {
        let Levels { pool, collections } = &mut self.levels;
        let &Level { first_tick, collection, .. } =
            pool.value(id.0).ok_or(TickError::StaleLevel(id))?;
        if first_tick != NONE {
            return Ok(Some(first_tick));
        }
        pool.remove(id.0);
        collections.retain(|&other, levels| {
            *levels -= u32::from(other == collection);
            *levels > 0
        });
        Ok(None)
    }

    pub(in crate::tick) fn collection_after(&self, collection: u8) -> Option<u8> {
        self.levels.collections.range(collection.checked_add(1)?..).next().map(|(&next, _)| next)
    }

    pub(super) fn join_level(&mut self, slot: u32) {
        let Some((_, level)) = self.levels.pool.at_mut(self.cold[slot as usize].level) else {
            return;
        };
        let next = std::mem::replace(&mut level.first_tick, slot);
        self.cold[slot as usize].next_in_level = next;
        if let Some(next) = self.cold.get_mut(next as usize) {
            next.previous_in_level = slot;
        }
    }

    pub(super) fn leave_level(&mut self, slot: u32) {
        let Cold { level, previous_in_level, next_in_level, .. } = self.cold[slot as usize];
        let Some((_, level)) = self.levels.pool.at_mut(level) else { return };
        match self.cold.get_mut(previous_in_level as usize) {
            Some(previous) => previous.next_in_level = next_in_level,
            None => level.first_tick = next_in_level,
        }
        if let Some(next) = self.cold.get_mut(next_in_level as usize) {
            next.previous_in_level = previous_in_level;
        }
    }
}
