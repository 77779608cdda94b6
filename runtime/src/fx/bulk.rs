//! Changes the states of many FX at once, in parallel.

use super::entities::{Entities, ROWS_IN_WORD};
use super::states::{Changed, StateMut, States};
use super::{Fx, FxError, FxId, FxState};
use crate::prefetch;
use framewright_jobs::{Scheduler, chunks_mut, scatter};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// What the changes have done. It does not depend on the order of threads.
struct Outcome {
    has_own_changes: AtomicBool,
    /// The lowest unique id among the FX whose new states were refused, and their number.
    lowest: AtomicU64,
    refused: AtomicUsize,
}

impl Outcome {
    /// Until `finish`, any own part counts as changed, since the host's closure may panic.
    fn begin(states: &mut States) -> Self {
        let has_own_changes = std::mem::replace(&mut states.has_own_changes, true).into();
        Self { has_own_changes, lowest: u64::MAX.into(), refused: 0.into() }
    }

    #[inline(always)]
    fn note(&self, changed: Changed, unique_id: impl FnOnce() -> u64) {
        match changed {
            Changed::Refused => self.refuse(unique_id()),
            // Only the first writes, so that the threads can share the cache line.
            Changed::Own if !self.has_own_changes.load(Relaxed) => {
                self.has_own_changes.store(true, Relaxed);
            }
            Changed::Own | Changed::ParentOnly => {}
        }
    }

    #[cold]
    fn refuse(&self, unique_id: u64) {
        self.lowest.fetch_min(unique_id, Relaxed);
        self.refused.fetch_add(1, Relaxed);
    }

    fn finish(self, states: &mut States) -> Result<(), FxError> {
        states.has_own_changes = self.has_own_changes.into_inner();
        match self.refused.into_inner() {
            0 => Ok(()),
            count => Err(FxError::BadTransform { unique_id: self.lowest.into_inner(), count }),
        }
    }
}

impl Fx {
    /// Calls `change` with the unique id and the state of every attached FX, in parallel. It is the
    /// quickest update, for a host that can find a unit by that id.
    pub fn update_all(
        &mut self,
        scheduler: &Scheduler,
        change: impl Fn(u64, &mut FxState) + Sync,
    ) -> Result<(), FxError> {
        profiling::scope!("update FX");
        let Entities { states, attached, headers, .. } = &mut self.entities;
        let (outcome, pass) = (Outcome::begin(states), states.pass);
        let parents = chunks_mut(&mut states.parents, ROWS_IN_WORD);
        let own = chunks_mut(&mut states.own, ROWS_IN_WORD);
        let flags = chunks_mut(&mut states.flags, ROWS_IN_WORD);
        let source = (parents, own, flags, 0..attached.len());
        scheduler.for_each(source, |(parents, own, flags, word)| {
            let (mut left, headers) = (attached[word], &headers.as_slice()[word * ROWS_IN_WORD..]);
            while left != 0 {
                let row = left.trailing_zeros() as usize;
                left &= left - 1;
                // The processor's own prefetcher starts afresh on each page.
                prefetch::line(headers.as_ptr().wrapping_add(row + ROWS_IN_WORD));
                prefetch::line(parents.as_ptr().wrapping_add(row + ROWS_IN_WORD / 2));
                let unique_id = headers[row].value.unique_id;
                let state = StateMut(&mut parents[row], &mut own[row], &mut flags[row]);
                outcome.note(state.change(pass, |state| change(unique_id, state)), || unique_id);
            }
        });
        outcome.finish(states)
    }

    /// Calls `change` with each index into `ids` and the state of the FX there, in parallel. If an
    /// id is stale or repeated, none changes.
    pub fn update_many(
        &mut self,
        scheduler: &Scheduler,
        ids: &[FxId],
        change: impl Fn(usize, &mut FxState) + Sync,
    ) -> Result<(), FxError> {
        profiling::scope!("update FX");
        let entities = &mut self.entities;
        entities.bulk_rows.clear();
        for &id in ids {
            let unique_id = entities.header(id)?.unique_id;
            entities.bulk_rows.push(id.0.index).map_err(|_| FxError::Duplicate(unique_id))?;
        }
        let Entities { states, headers, bulk_rows: rows, .. } = entities;
        let (outcome, pass) = (Outcome::begin(states), states.pass);
        let parents = scatter(&mut states.parents, rows).expect("live ids name rows");
        let own = scatter(&mut states.own, rows).expect("live ids name rows");
        let flags = scatter(&mut states.flags, rows).expect("live ids name rows");
        scheduler.for_each((parents, own, flags, 0..ids.len()), |(parent, own, flags, index)| {
            let changed = StateMut(parent, own, flags).change(pass, |state| change(index, state));
            outcome.note(changed, || headers[ids[index].0.index].unique_id);
        });
        outcome.finish(states)
    }
}
