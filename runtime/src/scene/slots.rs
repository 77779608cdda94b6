//! Slots that are handed out lowest first, which keeps the GPU's arrays short and dense.

use std::hash::Hasher;

use framewright_shaders::internal::{Marks, Ranges};

use super::SceneError;
use crate::StateHasher;
use crate::id::{Generation, RawId};

#[derive(Debug, Default)]
pub(super) struct Slots {
    generations: Vec<Generation>,
    free: Marks,
    /// No free slot lies below this.
    search_from: usize,
    end: usize,
    occupied: usize,
}

impl Slots {
    /// Half the indices are left for dynamic primitives.
    const MAX: usize = Ranges::MAX_END / 2;

    pub(super) fn occupied(&self) -> usize {
        self.occupied
    }

    /// One past the highest occupied slot.
    pub(super) fn end(&self) -> usize {
        self.end
    }

    #[inline]
    pub(super) fn find(&self, id: RawId) -> Option<usize> {
        self.generations.get(id.slot())?.admits(id).then_some(id.slot())
    }

    /// The id of a slot's occupant.
    pub(super) fn id(&self, slot: usize) -> Option<RawId> {
        let generation = self.generations.get(slot)?;
        generation.is_occupied().then(|| generation.id(slot as u32))
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = RawId> {
        (0..self.end).filter_map(|slot| self.id(slot))
    }

    pub(super) fn occupy(&mut self, kind: &'static str) -> Result<RawId, SceneError> {
        let lowest = self.free.iter_from(self.search_from).next();
        let slot = lowest.unwrap_or(self.generations.len());
        if slot == Self::MAX {
            return Err(SceneError::Full(kind));
        }
        if lowest.is_none() {
            self.generations.push(Generation::default());
        }
        self.free.remove(slot);
        self.search_from = slot;
        self.end = self.end.max(slot + 1);
        self.occupied += 1;
        Ok(self.generations[slot].occupy(slot as u32))
    }

    pub(super) fn vacate(&mut self, slot: usize) {
        if self.generations[slot].vacate() {
            self.free.insert(slot);
            self.search_from = self.search_from.min(slot);
        }
        self.occupied -= 1;
        while self.end > 0 && !self.generations[self.end - 1].is_occupied() {
            self.end -= 1;
        }
    }
}

/// Values in slots.
#[derive(Debug)]
pub(super) struct Pool<T> {
    /// What the values are called in errors.
    kind: &'static str,
    slots: Slots,
    values: Vec<Option<T>>,
}

impl<T> Pool<T> {
    pub(super) fn new(kind: &'static str) -> Self {
        Self { kind, slots: Slots::default(), values: Vec::new() }
    }

    pub(super) fn kind(&self) -> &'static str {
        self.kind
    }

    pub(super) fn insert(&mut self, value: T) -> Result<RawId, SceneError> {
        let id = self.slots.occupy(self.kind)?;
        if id.slot() == self.values.len() {
            self.values.push(None);
        }
        self.values[id.slot()] = Some(value);
        Ok(id)
    }

    pub(super) fn remove(&mut self, id: RawId) -> Result<T, SceneError> {
        let value = self.slots.find(id).and_then(|slot| self.values[slot].take());
        let value = value.ok_or(SceneError::Stale(self.kind))?;
        self.slots.vacate(id.slot());
        Ok(value)
    }

    pub(super) fn get(&self, id: RawId) -> Result<&T, SceneError> {
        self.slots.find(id).and_then(|slot| self.at(slot)).ok_or(SceneError::Stale(self.kind))
    }

    pub(super) fn get_mut(&mut self, id: RawId) -> Result<&mut T, SceneError> {
        let value = self.slots.find(id).and_then(|slot| self.values[slot].as_mut());
        value.ok_or(SceneError::Stale(self.kind))
    }

    pub(super) fn at(&self, slot: usize) -> Option<&T> {
        self.values.get(slot)?.as_ref()
    }

    pub(super) fn at_mut(&mut self, slot: usize) -> Option<&mut T> {
        self.values.get_mut(slot)?.as_mut()
    }

    pub(super) fn id(&self, slot: usize) -> Option<RawId> {
        self.slots.id(slot)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (RawId, &T)> {
        self.slots.ids().zip(self.values.iter().flatten())
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (RawId, &mut T)> {
        self.slots.ids().zip(self.values.iter_mut().flatten())
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher, hash: impl Fn(&T, &mut StateHasher)) {
        hasher.write_usize(self.slots.occupied());
        for (id, value) in self.iter() {
            hasher.write_pod(&[id.index, id.generation]);
            hash(value, hasher);
        }
    }
}
