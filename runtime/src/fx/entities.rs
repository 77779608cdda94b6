//! The pool of FX, and the host's calls on one of them.
//!
//! An FX has a *row* in the pool, which its id names. An attached FX also gets a *slot* in a batch.

use super::states::States;
use super::unique_ids::UniqueIds;
use super::{Fx, FxDesc, FxError, FxId, FxState};
use crate::id::RawId;
use crate::slots::Slots;
use framewright_jobs::DistinctIndices;
use framewright_shaders::internal::Marks;

/// Where an attached FX is played: the index of a batch, and a slot in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct BatchSlot {
    pub(super) batch: u32,
    pub(super) slot: u32,
}

/// What a row holds. The order of the variants is a part of the state hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Status {
    /// No FX.
    Free,
    /// A burst that has yet to be delivered.
    Burst,
    /// An attached FX that has no slot yet.
    Waiting,
    /// An attached FX with a slot.
    Bound(BatchSlot),
}

/// All of an FX but its state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) unique_id: u64,
    pub(super) subtype: u16,
    pub(super) status: Status,
}

/// The rows in one word of [`Entities::attached`].
pub(super) const ROWS_IN_WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub(super) struct Entities {
    /// The states, by the same index as `headers`.
    pub(super) states: States,
    /// A bit for each row of `states` that has an attached FX.
    pub(super) attached: Vec<u64>,
    pub(super) headers: Slots<Header>,
    /// The rows for the next full pass to register. A row that is bound already has been teleported,
    /// and gets a new identity.
    pub(super) queued: Marks,
    pub(super) unique_ids: UniqueIds,
    /// Working memory: the rows of a bulk update.
    pub(super) bulk_rows: DistinctIndices,
}

/// Gives the unique id of a live FX.
fn key(headers: &Slots<Header>) -> impl Fn(RawId) -> Option<u64> {
    |id| Some(headers.get(id)?.unique_id)
}

impl Entities {
    pub(super) fn find(&self, unique_id: u64) -> Option<u32> {
        Some(self.unique_ids.find(unique_id, key(&self.headers))?.index)
    }

    pub(super) fn len(&self) -> usize {
        self.headers.len()
    }

    #[inline]
    pub(super) fn header(&self, id: FxId) -> Result<&Header, FxError> {
        self.headers.get(id.0).ok_or(FxError::Stale)
    }

    /// Gives a row to an FX whose unique id is not in use, and queues it to be registered.
    pub(super) fn insert(&mut self, desc: &FxDesc) -> FxId {
        let FxDesc { unique_id, subtype, is_burst, state } = *desc;
        let status = if is_burst { Status::Burst } else { Status::Waiting };
        debug_assert!(self.find(unique_id).is_none());
        let id = self.headers.insert(Header { unique_id, subtype, status });
        self.states.set(id.slot(), &state);
        self.attached.resize(self.states.parents.len().div_ceil(ROWS_IN_WORD), 0);
        self.attached[id.slot() / ROWS_IN_WORD] |=
            u64::from(!is_burst) << (id.slot() % ROWS_IN_WORD);
        self.unique_ids.insert(unique_id, id, key(&self.headers));
        self.queued.insert(id.slot());
        FxId(id)
    }

    /// Frees a row. If the FX holds a slot in a batch, the caller releases that.
    pub(super) fn remove(&mut self, row: u32) {
        let id = self.headers.id(row).expect("the row is in use");
        self.unique_ids.remove(self.headers[row].unique_id, id);
        self.headers[row].status = Status::Free;
        self.queued.remove(row as usize);
        self.attached[row as usize / ROWS_IN_WORD] &= !(1 << (row as usize % ROWS_IN_WORD));
        self.headers.vacate(row);
    }

    /// Gives back the memory above the last row in use, and has the lowest rows used first. The headers
    /// stay, since their generations keep old ids stale.
    pub(super) fn shrink_to_fit(&mut self) {
        let rows = self.headers.ids().last().map_or(0, |id| id.slot() + 1);
        self.states.shrink_to(rows);
        self.attached.truncate(rows.div_ceil(ROWS_IN_WORD));
        self.headers.sort_free_list();
        self.unique_ids.shrink_to_fit(key(&self.headers));
        self.bulk_rows = DistinctIndices::new();
    }
}

impl Fx {
    /// Takes an FX from the pool, which grows if it has to. It is registered at the next full
    /// pass, in the state that it has by then.
    pub fn activate(&mut self, desc: FxDesc) -> Result<FxId, FxError> {
        self.check(&desc)?;
        if self.entities.find(desc.unique_id).is_some() {
            return Err(FxError::Duplicate(desc.unique_id));
        }
        Ok(self.entities.insert(&desc))
    }

    /// Checks that an FX can be played, and that its state is valid.
    pub(super) fn check(&self, desc: &FxDesc) -> Result<(), FxError> {
        let FxDesc { unique_id, subtype, is_burst, ref state } = *desc;
        let Some(Some(defined)) = self.subtypes.get(usize::from(subtype)) else {
            return Err(FxError::UnknownSubtype(subtype));
        };
        if !defined.plays[usize::from(is_burst)] {
            let table = if is_burst { "channel of `Bursts`" } else { "array of `Fx`" };
            return Err(FxError::Undeclared { subtype, table });
        }
        if state.is_valid() { Ok(()) } else { Err(FxError::BadTransform { unique_id, count: 1 }) }
    }

    /// Returns an FX to the pool. Its id is stale at once, and its slot starts to cool at the next
    /// full pass. A burst that is released never plays.
    pub fn release(&mut self, id: FxId) -> Result<(), FxError> {
        if let Status::Bound(place) = self.entities.header(id)?.status {
            self.batch_of(place).release(place.slot);
        }
        // The next FX will take this row.
        self.entities.states.prefetch(id.0.index);
        self.entities.remove(id.0.index);
        Ok(())
    }

    /// The active FX with this unique id.
    pub fn find(&self, unique_id: u64) -> Option<FxId> {
        let row = self.entities.find(unique_id)?;
        self.entities.headers.id(row).map(FxId)
    }

    /// The state that the host last gave an FX.
    pub fn state(&self, id: FxId) -> Option<FxState> {
        self.entities.header(id).ok().map(|_| self.entities.states.get(id.0.slot()))
    }

    /// Changes an FX's state. Its effect blends to it, from the processor's next pass on.
    pub fn update(&mut self, id: FxId, change: impl FnOnce(&mut FxState)) -> Result<(), FxError> {
        let unique_id = self.entities.header(id)?.unique_id;
        let is_valid = self.entities.states.change(id.0.slot(), change);
        if is_valid { Ok(()) } else { Err(FxError::BadTransform { unique_id, count: 1 }) }
    }

    /// Changes an FX's state with no blend and no trail in between. It keeps its slot, and gets a
    /// new identity at the next full pass.
    pub fn teleport(&mut self, id: FxId, change: impl FnOnce(&mut FxState)) -> Result<(), FxError> {
        self.update(id, change)?;
        if let Status::Bound(place) = self.entities.header(id)?.status {
            self.batch_of(place).stop(place.slot);
            self.entities.queued.insert(id.0.slot());
        }
        Ok(())
    }

    pub(super) fn batch_of(&mut self, place: BatchSlot) -> &mut super::FxBatch {
        self.batches[place.batch as usize].as_mut().expect("a batch unbinds its FX when it goes")
    }
}
