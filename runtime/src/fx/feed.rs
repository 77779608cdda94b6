//! Changes the states of many FX at once, in parallel.

use super::entities::{Entities, Stage};
use super::{Fx, FxError, FxId, FxState};
use crate::slots::Slot;
use framewright_jobs::{Scheduler, scatter};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The FX whose new states were refused. What it reports does not depend on their order.
struct Refusals {
    lowest: AtomicU64,
    count: AtomicUsize,
}

impl Refusals {
    fn new() -> Self {
        Self { lowest: u64::MAX.into(), count: 0.into() }
    }

    #[cold]
    fn add(&self, unique_id: u64) {
        self.lowest.fetch_min(unique_id, Relaxed);
        self.count.fetch_add(1, Relaxed);
    }

    fn outcome(self) -> Result<(), FxError> {
        match self.count.into_inner() {
            0 => Ok(()),
            count => Err(FxError::BadTransform { unique_id: self.lowest.into_inner(), count }),
        }
    }
}

impl Fx {
    /// Calls `change` with the unique id and the state of every attached FX, in parallel. It is the
    /// quickest feed, for a host that can find a unit by that id.
    pub fn update_all(
        &mut self,
        scheduler: &Scheduler,
        change: impl Fn(u64, &mut FxState) + Sync,
    ) -> Result<(), FxError> {
        profiling::scope!("feed FX");
        let refusals = Refusals::new();
        let Entities { rows, heads, .. } = &mut self.entities;
        scheduler.for_each((rows, heads.as_slice()), |(row, Slot { value: head, .. })| {
            let is_attached = matches!(head.stage, Stage::Waiting | Stage::Bound(_));
            if is_attached && !row.change(|state| change(head.unique_id, state)) {
                refusals.add(head.unique_id);
            }
        });
        refusals.outcome()
    }

    /// Calls `change` with each index into `ids` and the state of the FX there, in parallel. If an
    /// id is stale or repeated, none changes.
    pub fn update_many(
        &mut self,
        scheduler: &Scheduler,
        ids: &[FxId],
        change: impl Fn(usize, &mut FxState) + Sync,
    ) -> Result<(), FxError> {
        profiling::scope!("feed FX");
        let entities = &mut self.entities;
        entities.chosen.clear();
        for &id in ids {
            let unique_id = entities.head(id)?.unique_id;
            entities.chosen.push(id.0.index).map_err(|_| FxError::Duplicate(unique_id))?;
        }
        let rows = scatter(&mut entities.rows, &entities.chosen).expect("live ids name rows");
        let refusals = Refusals::new();
        scheduler.for_each((rows, 0..ids.len()), |(row, index)| {
            if !row.change(|state| change(index, state)) {
                refusals.add(entities.heads[ids[index].0.index].unique_id);
            }
        });
        refusals.outcome()
    }
}
