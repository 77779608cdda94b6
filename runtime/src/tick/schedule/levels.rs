//! Levels: sets of ticks that are enabled and removed as one.
//!
//! A level's ticks form a linked list through their records. The main level has no record or list.

use std::collections::BTreeMap;

use super::graph::Graph;
use super::record::Cold;
use crate::slots::{NONE, Pool};
use crate::tick::types::{LevelId, TickError};

struct Level {
    collection: u8,
    enabled: bool,
    /// The slot at the head of its list of ticks, or `NONE`.
    first_tick: u32,
}

#[derive(Default)]
pub(in crate::tick) struct Levels {
    pool: Pool<Level>,
    /// The number of levels in each collection that has any.
    collections: BTreeMap<u8, u32>,
}

impl Levels {
    pub(in crate::tick) fn add(&mut self, collection: u8) -> LevelId {
        *self.collections.entry(collection).or_default() += 1;
        LevelId(self.pool.add(Level { collection, enabled: true, first_tick: NONE }))
    }

    /// Removes a level that has no ticks left.
    pub(in crate::tick) fn remove_empty(&mut self, id: LevelId) {
        let Some(Level { collection, first_tick, .. }) = self.pool.remove(id.0) else { return };
        debug_assert_eq!(first_tick, NONE);
        self.collections.retain(|&other, levels| {
            *levels -= u32::from(other == collection);
            *levels > 0
        });
    }

    fn get(&self, id: LevelId) -> Result<&Level, TickError> {
        self.pool.value(id.0).ok_or(TickError::StaleLevel(id))
    }

    /// The slot and the collection of a level, or of the main one.
    pub(super) fn resolve(&self, id: Option<LevelId>) -> Result<(u32, u8), TickError> {
        id.map_or(Ok((NONE, 0)), |id| Ok((id.0.index, self.get(id)?.collection)))
    }

    /// The slot of the level's newest tick, if it has any.
    pub(in crate::tick) fn first_tick(&self, id: LevelId) -> Result<Option<u32>, TickError> {
        Ok(Some(self.get(id)?.first_tick).filter(|&slot| slot != NONE))
    }

    /// Whether the level in this slot is enabled. The main level always is.
    pub(super) fn is_enabled(&self, level: u32) -> bool {
        self.pool.at(level).is_none_or(|level| level.enabled)
    }

    pub(super) fn set_enabled(&mut self, id: LevelId, enabled: bool) -> Result<(), TickError> {
        self.pool.value_mut(id.0).ok_or(TickError::StaleLevel(id))?.enabled = enabled;
        Ok(())
    }

    /// The next collection that has any levels.
    pub(in crate::tick) fn collection_after(&self, collection: u8) -> Option<u8> {
        self.collections.range(collection.checked_add(1)?..).next().map(|(&next, _)| next)
    }

    /// Puts a new tick on the list of the level that its record names.
    pub(super) fn add_tick(&mut self, graph: &mut Graph, slot: u32) {
        let Some((_, level)) = self.pool.at_mut(graph.cold[slot].level) else { return };
        let next = std::mem::replace(&mut level.first_tick, slot);
        graph.cold[slot].next_in_level = next;
        if next != NONE {
            graph.cold[next].previous_in_level = slot;
        }
    }

    pub(super) fn remove_tick(&mut self, graph: &mut Graph, slot: u32) {
        let Cold { level, previous_in_level: previous, next_in_level: next, .. } = graph.cold[slot];
        let Some((_, level)) = self.pool.at_mut(level) else { return };
        match previous {
            NONE => level.first_tick = next,
            _ => graph.cold[previous].next_in_level = next,
        }
        if next != NONE {
            graph.cold[next].previous_in_level = previous;
        }
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, graph: &Graph) {
        self.pool.validate(|_| false);
        let (mut collections, mut listed) = (BTreeMap::new(), 0);
        for (id, level) in self.pool.values() {
            *collections.entry(level.collection).or_default() += 1;
            let (mut previous, mut slot) = (NONE, level.first_tick);
            while slot != NONE {
                assert!(graph.hot.id(slot).is_some(), "a level lists the free slot {slot}");
                let cold = &graph.cold[slot];
                assert_eq!(
                    (cold.level, cold.collection, cold.previous_in_level),
                    (id.index, level.collection, previous),
                    "the level, collection and predecessor of tick {slot}"
                );
                (previous, slot, listed) = (slot, cold.next_in_level, listed + 1);
            }
        }
        assert_eq!(self.collections, collections, "the count of levels in each collection");
        let in_levels = graph.slots().filter(|&slot| graph.cold[slot].level != NONE);
        assert_eq!(listed, in_levels.count(), "the ticks on the lists of levels");
    }
}
