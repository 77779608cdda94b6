//! What a batch holds, for the manager to tell which batches need frames and when a peak is over.

use super::{Batch, Summary};
use crate::particles::data::Status;

/// About what a particle or an event takes, with its records.
const PARTICLE_BYTES: usize = 96;

/// How much of a batch is in use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// The instances that are not complete.
    pub(crate) running: usize,
    /// About how much memory its particles, events and tables need.
    pub(crate) bytes: usize,
}

impl Batch {
    /// The usage, given that these are the summaries of its rows.
    pub(crate) fn usage(&self, summaries: &[Summary]) -> Usage {
        let (mut running, mut particles) = (0, self.events.len());
        for summary in summaries {
            running += usize::from(summary.status != Status::Complete);
            particles += summary.particles as usize;
        }
        let tables = self.tables.iter().flat_map(|tables| tables.iter().zip(&self.instances));
        let words: usize = tables.filter(|it| !it.1.is_vacant()).map(|it| it.0.size()).sum();
        Usage { running, bytes: particles * PARTICLE_BYTES + words * size_of::<u32>() }
    }

    /// Ends a frame's simulation, and measures the batch if anything has stepped.
    pub(crate) fn end_simulation(&mut self) {
        // A complete instance takes no substep that would see its move, which could then never end.
        for (paces, instance) in self.paces.iter_mut().zip(&self.instances) {
            if instance.status == Status::Complete {
                paces.all_mut().for_each(|pace| pace.is_new = false);
            }
        }
        self.measured = (!self.summaries.is_empty()).then(|| self.usage(&self.summaries));
    }

    /// Whether frames would change nothing, so that the batch can be left out of them.
    pub(crate) fn is_at_rest(&self) -> bool {
        let mut paces = self.paces.iter().flat_map(|it| it.arrays.iter().chain([&it.own]));
        !self.has_finishes
            && self.waiting_bursts.is_empty()
            && self.instances.iter().all(|it| it.is_at_rest())
            && paces.all(|pace| pace.steps.is_none())
    }
}
