//! Changes the states of many FX at once, in parallel.

use super::entities::{Entities, Status};
use super::{Fx, FxError, FxId, FxState};
use crate::slots::Slot;
use framewright_jobs::{Scheduler, scatter};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The FX whose new states were refused. The error does not depend on the order of threads.
struct Rejected {
    /// The lowest of their unique ids.
    lowest: AtomicU64,
    count: AtomicUsize,
}

impl Rejected {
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
    /// quickest update, for a host that can find a unit by that id.
    pub fn update_all(
        &mut self,
        scheduler: &Scheduler,
        change: impl Fn(u64, &mut FxState) + Sync,
    ) -> Result<(), FxError> {
        profiling::scope!("update FX");
        let rejected = Rejected::new();
        let Entities { rows, headers, .. } = &mut self.entities;
        scheduler.for_each((rows, headers.as_slice()), |(row, Slot { value: header, .. })| {
            let is_attached = matches!(header.status, Status::Waiting | Status::Bound(_));
            if is_attached && !row.change(|state| change(header.unique_id, state)) {
                rejected.add(header.unique_id);
            }
        });
        rejected.outcome()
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
        let rows = scatter(&mut entities.rows, &entities.bulk_rows).expect("live ids name rows");
        let rejected = Rejected::new();
        scheduler.for_each((rows, 0..ids.len()), |(row, index)| {
            if !row.change(|state| change(index, state)) {
                rejected.add(entities.headers[ids[index].0.index].unique_id);
            }
        });
        rejected.outcome()
    }
}
