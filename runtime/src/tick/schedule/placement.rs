//! Works out each tick's actual group and priority, in time that follows what changed.
//!
//! Groups flow from prerequisites to dependents, and priority flows the other way. First, every
//! tick that a change may have lowered is reset to what the host asked for. After that, groups and
//! priorities only rise. A tick can rise only a few times, so any order of visits is linear.

use super::edges::Toward::{Dependents, Prerequisites};
use super::graph::Graph;
use super::index::Index;
use super::record::Flags;
use crate::tick::types::TickGroup;

#[derive(Default)]
pub(super) struct Placer {
    /// The slots whose group or priority may be out of date.
    to_place: Vec<u32>,
    /// Working memory: the ticks that have risen, and have yet to pass that on.
    raised: Vec<u32>,
}

impl Placer {
    /// Notes that the group or priority of `slot` may have changed.
    pub(super) fn request(&mut self, graph: &mut Graph, slot: u32) {
        graph.enqueue(slot, Flags::TO_PLACE, &mut self.to_place);
    }

    /// The same for each neighbour that may have got its group or priority from `slot`.
    pub(super) fn request_neighbours(&mut self, graph: &mut Graph, slot: u32) {
        let mut dependents = graph.edges.walk(slot, Dependents);
        while let Some(dependent) = dependents.next(&graph.edges) {
            let cold = &graph.cold[dependent];
            if cold.group != cold.requested.group {
                self.request(graph, dependent);
            }
        }
        if graph.cold[slot].high_priority {
            let mut prerequisites = graph.edges.walk(slot, Prerequisites);
            while let Some(prerequisite) = prerequisites.next(&graph.edges) {
                if !graph.cold[prerequisite].requested.high_priority {
                    self.request(graph, prerequisite);
                }
            }
        }
    }

    /// Brings every tick's group and priority up to date, and queues those that it has visited to
    /// be indexed.
    pub(super) fn update(&mut self, graph: &mut Graph, index: &mut Index) {
        let mut reset = 0;
        while let Some(&slot) = self.to_place.get(reset) {
            self.request_neighbours(graph, slot);
            let cold = &mut graph.cold[slot];
            (cold.group, cold.high_priority) = (cold.requested.group, cold.requested.high_priority);
            reset += 1;
        }
        for position in 0..reset {
            let slot = self.to_place[position];
            graph.hot[slot].flags -= Flags::TO_PLACE;
            let ((group, high_priority), cold) = (wanted(graph, slot), &mut graph.cold[slot]);
            cold.group = cold.group.max(group);
            cold.high_priority |= high_priority;
            let mut next = Some(slot);
            while let Some(slot) = next {
                index.request(graph, slot);
                self.raise_neighbours(graph, slot);
                next = self.raised.pop();
            }
        }
        self.to_place.clear();
        if graph.is_oversized(&self.to_place) {
            self.to_place = Vec::new();
        }
    }

    fn raise_neighbours(&mut self, graph: &mut Graph, slot: u32) {
        for dependent in graph.edges.of(slot, Dependents) {
            let group = demotion(graph, slot, dependent);
            if group > graph.cold[dependent].group {
                graph.cold[dependent].group = group;
                self.raised.push(dependent);
            }
        }
        if passes_on_priority(graph, slot) {
            for prerequisite in graph.edges.of(slot, Prerequisites) {
                if !std::mem::replace(&mut graph.cold[prerequisite].high_priority, true) {
                    self.raised.push(prerequisite);
                }
            }
        }
    }

    /// Checks that a tick which is out of place is queued, or next to one that is.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, graph: &Graph) {
        graph.validate_queue(Flags::TO_PLACE, &self.to_place);
        let is_queued = |slot: u32| graph.hot[slot].is(Flags::TO_PLACE);
        for slot in graph.slots().filter(|&slot| !is_queued(slot)) {
            let mut neighbours =
                graph.edges.of(slot, Prerequisites).chain(graph.edges.of(slot, Dependents));
            if !neighbours.any(is_queued) {
                let placed = (graph.cold[slot].group, graph.cold[slot].high_priority);
                assert_eq!(placed, wanted(graph, slot), "the group and priority of tick {slot}");
            }
        }
    }
}

/// The group and priority that follow from a tick's request, and from its neighbours as they are.
fn wanted(graph: &Graph, slot: u32) -> (TickGroup, bool) {
    let requested = graph.cold[slot].requested;
    let groups = graph.edges.of(slot, Prerequisites).map(|other| demotion(graph, other, slot));
    let inherits = graph.edges.of(slot, Dependents).any(|other| passes_on_priority(graph, other));
    (groups.fold(requested.group, TickGroup::max), requested.high_priority || inherits)
}

/// The group that `dependent` would run in if it had only this `prerequisite`.
pub(super) fn demotion(graph: &Graph, prerequisite: u32, dependent: u32) -> TickGroup {
    let (before, after) = (&graph.cold[prerequisite], &graph.cold[dependent]);
    let counts = graph.hot[prerequisite].is(Flags::ACTIVE) && before.collection == after.collection;
    let requested = after.requested.group;
    if counts { requested.demoted_by(before.end_group()) } else { requested }
}

/// Whether a tick gives its prerequisites high priority.
fn passes_on_priority(graph: &Graph, slot: u32) -> bool {
    graph.cold[slot].high_priority && graph.hot[slot].is(Flags::ACTIVE)
}
