//! Has instances run after ticks of the host's.
//!
//! A world simulates each group's effects in one tick of its own. That tick gets, as prerequisites,
//! the ticks that the group's instances follow.

use super::instances::{InstanceSlot, Instances};
use crate::particles::data::InstanceId;
use crate::tick::{Lender, TickGroup, TickId, Ticks};

#[derive(Default)]
pub(crate) struct Prerequisites {
    /// Sorted. Pairs whose instance or tick is gone stay until the next frame begins.
    follows: Vec<(InstanceId, TickId)>,
    /// The prerequisites that each group's tick has been given. Sorted.
    edges: Vec<(TickGroup, TickId)>,
    /// Working memory for the next `edges`, which is empty between calls.
    wanted: Vec<(TickGroup, TickId)>,
}

impl Prerequisites {
    pub(crate) fn insert(&mut self, id: InstanceId, tick: TickId) {
        if let Err(index) = self.follows.binary_search(&(id, tick)) {
            self.follows.insert(index, (id, tick));
        }
    }

    pub(crate) fn remove(&mut self, id: InstanceId, tick: TickId) {
        if let Ok(index) = self.follows.binary_search(&(id, tick)) {
            self.follows.remove(index);
        }
    }

    /// Notes that the groups' ticks have been replaced with ones that have no prerequisites.
    pub(crate) fn forget_prerequisites(&mut self) {
        self.edges.clear();
    }

    /// Assigns each follower to the group that its ticks call for, and has that group's tick wait
    /// for them. `own` has the tick of each group.
    pub(crate) fn place<G, W: Lender>(
        &mut self,
        instances: &mut Instances,
        ticks: &mut Ticks<G, W>,
        own: &[TickId],
    ) {
        let Self { follows, edges, wanted } = self;
        for of_instance in follows.chunk_by(|a, b| a.0 == b.0) {
            let placed = of_instance.iter().filter_map(|&(_, tick)| ticks.placement(tick));
            let ends =
                placed.filter(|placement| placement.active).map(|placement| placement.end_group);
            let assign = |slot: &mut InstanceSlot| {
                slot.group = ends.fold(slot.requested, TickGroup::demoted_by);
                wanted.extend(of_instance.iter().map(|&(_, tick)| (slot.group, tick)));
            };
            // The instance may have been released since.
            instances.reassign(of_instance[0].0, assign).ok();
        }
        follows.retain(|&(id, tick)| instances.contains(id) && ticks.name(tick).is_some());
        wanted.sort_unstable();
        wanted.dedup();
        // These fail only for a tick that is gone, and so has no edges. There can be no cycle,
        // because no tick of the host's waits for one of `own`.
        for &(group, tick) in edges.iter().filter(|edge| wanted.binary_search(edge).is_err()) {
            ticks.remove_prerequisite(own[group as usize], tick).ok();
        }
        for &(group, tick) in wanted.iter().filter(|edge| edges.binary_search(edge).is_err()) {
            ticks.add_prerequisite(own[group as usize], tick).ok();
        }
        std::mem::swap(edges, wanted);
        wanted.clear();
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self) {
        assert!(self.follows.is_sorted_by(|a, b| a < b), "the followers are out of order");
        assert!(self.edges.is_sorted_by(|a, b| a < b), "the prerequisites are out of order");
    }
}
