//! The pool of FX entities, and the host's calls on one of them.

use super::{Fx, FxDesc, FxError, FxId, FxState};
use crate::slots::Slots;
use foldhash::fast::FixedState;
use framewright_jobs::DistinctIndices;
use framewright_shaders::internal::Marks;
use hashbrown::HashTable;
use std::hash::BuildHasher;

/// An FX's state, in exactly two cache lines. The processor reads rows in the order of their slots.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Row(pub(super) FxState);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) batch: u32,
    pub(super) slot: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    Dormant,
    Burst,
    /// It is attached, and has no slot.
    Waiting,
    Bound(Place),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub(super) unique_id: u64,
    pub(super) subtype: u16,
    pub(super) stage: Stage,
}

#[derive(Default)]
pub(super) struct Entities {
    pub(super) rows: Vec<Row>,
    pub(super) heads: Slots<Head>,
    /// The rows for the next simulation tick to register. One that is bound is to be renewed.
    pub(super) queued: Marks,
    /// The active rows. Their heads hold the keys, so it takes a third of a map's memory.
    by_unique_id: HashTable<u32>,
    /// Working memory: the rows of a bulk update.
    pub(super) chosen: DistinctIndices,
}

fn hash(unique_id: u64) -> u64 {
    FixedState::default().hash_one(unique_id)
}

impl Entities {
    fn find(&self, unique_id: u64) -> Option<u32> {
        let is_it = |&row: &u32| self.heads[row].unique_id == unique_id;
        self.by_unique_id.find(hash(unique_id), is_it).copied()
    }

    pub(super) fn len(&self) -> usize {
        self.by_unique_id.len()
    }

    #[inline]
    pub(super) fn head(&self, id: FxId) -> Result<&Head, FxError> {
        self.heads.get(id.0).ok_or(FxError::Stale)
    }

    /// Gives a dormant row, or a new one, to an FX whose unique id is free.
    pub(super) fn insert(&mut self, desc: &FxDesc) -> FxId {
        let FxDesc { unique_id, subtype, is_burst, state } = *desc;
        let stage = if is_burst { Stage::Burst } else { Stage::Waiting };
        let id = self.heads.insert(Head { unique_id, subtype, stage });
        if let Some(row) = self.rows.get_mut(id.slot()) {
            *row = Row(state);
        } else {
            // Doubling would leave up to half of the pool's memory unused.
            if self.rows.len() == self.rows.capacity() {
                self.rows.reserve_exact(self.rows.len() / 8 + 64);
            }
            self.rows.push(Row(state));
        }
        let rehash = |&row: &u32| hash(self.heads[row].unique_id);
        self.by_unique_id.insert_unique(hash(unique_id), id.index, rehash);
        self.queued.insert(id.slot());
        FxId(id)
    }

    /// Frees a row. If the FX holds a slot in a batch, the caller releases that.
    pub(super) fn remove(&mut self, row: u32) {
        let head = &mut self.heads[row];
        head.stage = Stage::Dormant;
        let entry = self.by_unique_id.find_entry(hash(head.unique_id), |&it| it == row);
        entry.expect("every active row is listed").remove();
        self.queued.remove(row as usize);
        self.heads.vacate(row);
    }
}

impl Fx {
    /// Takes an FX from the pool, which grows if it has to. It is registered at the next simulation
    /// tick, in the state that it has by then.
    pub fn activate(&mut self, desc: FxDesc) -> Result<FxId, FxError> {
        self.check(&desc)?;
        if self.entities.find(desc.unique_id).is_some() {
            return Err(FxError::Duplicate(desc.unique_id));
        }
        Ok(self.entities.insert(&desc))
    }

    pub(super) fn check(&self, desc: &FxDesc) -> Result<(), FxError> {
        let FxDesc { unique_id, subtype, is_burst, ref state } = *desc;
        let Some(Some(defined)) = self.subtypes.get(usize::from(subtype)) else {
            return Err(FxError::UnknownSubtype(subtype));
        };
        if !defined.plays[usize::from(is_burst)] {
            let table = if is_burst { "channel of `Bursts`" } else { "array of `Fx`" };
            return Err(FxError::Undeclared { subtype, table });
        }
        if state.is_sound() { Ok(()) } else { Err(FxError::BadTransform { unique_id, count: 1 }) }
    }

    /// Returns an FX to the pool. Its id is stale at once, and its slot starts to cool at the next
    /// simulation tick. A burst that is released never plays.
    pub fn release(&mut self, id: FxId) -> Result<(), FxError> {
        if let Stage::Bound(place) = self.entities.head(id)?.stage {
            self.batch_of(place).release(place.slot);
        }
        self.entities.remove(id.0.index);
        Ok(())
    }

    /// The active FX with this unique id.
    pub fn find(&self, unique_id: u64) -> Option<FxId> {
        let row = self.entities.find(unique_id)?;
        self.entities.heads.id(row).map(FxId)
    }

    /// The state that the host last gave an FX.
    pub fn state(&self, id: FxId) -> Option<FxState> {
        self.entities.head(id).ok().map(|_| self.entities.rows[id.0.slot()].0)
    }

    /// Changes an FX's state. Its effect blends to it, from the processor's next run on.
    pub fn update(&mut self, id: FxId, change: impl FnOnce(&mut FxState)) -> Result<(), FxError> {
        let unique_id = self.entities.head(id)?.unique_id;
        let is_sound = self.entities.rows[id.0.slot()].change(change);
        if is_sound { Ok(()) } else { Err(FxError::BadTransform { unique_id, count: 1 }) }
    }

    /// Changes an FX's state with no blend and no trail in between. It keeps its slot, and gets a
    /// new identity at the next simulation tick.
    pub fn teleport(&mut self, id: FxId, change: impl FnOnce(&mut FxState)) -> Result<(), FxError> {
        self.update(id, change)?;
        if let Stage::Bound(place) = self.entities.head(id)?.stage {
            self.batch_of(place).stop(place.slot);
            self.entities.queued.insert(id.0.slot());
        }
        Ok(())
    }

    pub(super) fn batch_of(&mut self, place: Place) -> &mut super::Batch {
        self.batches[place.batch as usize].as_mut().expect("a batch unbinds its FX when it goes")
    }
}

impl Row {
    /// Keeps the change only if it leaves the state sound, and says whether it did.
    #[inline(always)]
    pub(super) fn change(&mut self, change: impl FnOnce(&mut FxState)) -> bool {
        let mut state = self.0;
        change(&mut state);
        let is_sound = state.is_sound();
        if is_sound {
            self.0 = state;
        }
        is_sound
    }
}
