//! Holds the FX bursts of the running frame until it ends. They then start in the next frame, whether
//! or not their instances have stepped in this one.

use super::batches::Batches;
use super::instances::Instances;
use crate::particles::data::{BurstRow, InstanceId};
use crate::peak::Peak;
use foldhash::fast::FixedState;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct NewBursts {
    rows: Vec<BurstRow>,
    /// Each delivery's instance, and its part of `rows`.
    deliveries: Vec<(InstanceId, Range<usize>)>,
    /// How many rows each instance has.
    counts: HashMap<InstanceId, usize, FixedState>,
    peak: Peak,
}

impl NewBursts {
    pub(crate) fn add(&mut self, id: InstanceId, bursts: &[BurstRow]) {
        self.deliveries.push((id, self.rows.len()..self.rows.len() + bursts.len()));
        self.rows.extend_from_slice(bursts);
        *self.counts.entry(id).or_default() += bursts.len();
    }

    pub(crate) fn count(&self, id: InstanceId) -> usize {
        self.counts.get(&id).copied().unwrap_or(0)
    }

    /// An instance's bursts, in order.
    pub(crate) fn of(&self, id: InstanceId) -> impl Iterator<Item = BurstRow> {
        let deliveries = if self.count(id) == 0 { &[][..] } else { &self.deliveries };
        let own = deliveries.iter().filter(move |it| it.0 == id);
        own.flat_map(|(_, range)| self.rows[range.clone()].iter().copied())
    }

    /// Gives the bursts to those of their instances that are left. None may be in flight.
    pub(crate) fn end_frame(&mut self, instances: &Instances, batches: &mut Batches) {
        for (id, range) in self.deliveries.drain(..) {
            if let Ok(slot) = instances.get(id) {
                batches.wake(slot.batch()).add_bursts(slot.row(), &self.rows[range]);
            }
        }
        if self.peak.has_passed(size_of_val(&self.rows[..])) {
            *self = Self::default();
        }
        self.rows.clear();
        self.counts.clear();
    }
}
