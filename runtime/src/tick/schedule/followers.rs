//! Moves a tick that was added before its prerequisite behind it in the run order, once, so that
//! it need not wait and be woken in every frame. In the benchmark `plain-reversed/100k`, waiting
//! costs ten times as much.
//!
//! This concerns *regular* ticks, which run on the game thread in every normal frame and no other.
//! Take a regular tick and all that it waits for through regular ticks: the one with the greatest
//! key is its *leader*. A tick that is not its own leader is a *follower*. The index's normal list
//! has the followers just behind their leader, in the order that waiting and waking would give.
//!
//! Followers are listed only between passes. A change during a pass *detaches* the followers that
//! it may let run sooner. For the rest of that pass, they wait and are woken like any other tick.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dispatch::Dispatcher;
use super::edges::Toward::{Dependents, Prerequisites};
use super::graph::Graph;
use super::record::{Flags, Key};
use crate::slots::BySlot;
use crate::tick::queues::{Entry, SortedList};

#[derive(Default)]
pub(super) struct Followers {
    /// The slot of each follower's leader. It reaches only as far as the highest follower so far.
    leaders: BySlot<u32>,
    /// The ticks whose leaders may have changed.
    to_order: Vec<u32>,
    /// The leaders whose followers have changed.
    to_list: Vec<Entry>,

    // Working memory, which is empty or zero between calls.
    /// Leaders, each with a tick that waits for it and may have to follow it.
    candidates: BinaryHeap<(Entry, u32)>,
    /// For each follower that is being listed, its prerequisites that have yet to be listed.
    unlisted_prerequisites: BySlot<u32>,
    /// The followers whose prerequisites are all listed.
    ready: BinaryHeap<Reverse<Entry>>,
    /// The detached ticks whose dependents have yet to be detached.
    detaching: Vec<u32>,
}

impl Followers {
    /// A regular tick's leader. Other ticks have none.
    fn leader(&self, graph: &Graph, slot: u32) -> Option<Entry> {
        let tick = &graph.hot[slot];
        let leader = if tick.is(Flags::FOLLOWS) { self.leaders[slot] } else { slot };
        tick.is_regular().then(|| graph.entry(leader))
    }

    /// Notes that `slot`, or a tick that waits for it, may need another leader.
    pub(super) fn request(&mut self, graph: &mut Graph, slot: u32) {
        if graph.has_backward_edges {
            graph.enqueue(slot, Flags::TO_ORDER, &mut self.to_order);
        }
    }

    /// Takes `slot` from its leader, if it is a follower.
    pub(super) fn stop_following(&mut self, graph: &mut Graph, slot: u32) {
        if graph.hot[slot].is(Flags::FOLLOWS) {
            self.to_list.push(graph.entry(self.leaders[slot]));
            graph.hot[slot].flags -= Flags::FOLLOWS;
        }
    }

    /// Detaches `slot` if it is a follower, and with it the followers that wait for it.
    pub(super) fn detach(&mut self, graph: &mut Graph, dispatcher: &mut Dispatcher, slot: u32) {
        if self.detach_one(graph, dispatcher, slot) {
            self.detach_dependents(graph, dispatcher, slot);
        }
    }

    pub(super) fn detach_dependents(
        &mut self,
        graph: &mut Graph,
        dispatcher: &mut Dispatcher,
        slot: u32,
    ) {
        let mut next = Some(slot).filter(|_| graph.has_backward_edges);
        while let Some(slot) = next {
            let mut dependents = graph.edges.walk(slot, Dependents);
            while let Some(dependent) = dependents.next(&graph.edges) {
                if self.detach_one(graph, dispatcher, dependent) {
                    self.detaching.push(dependent);
                }
            }
            next = self.detaching.pop();
        }
    }

    /// Returns false if `slot` was not a follower.
    fn detach_one(&mut self, graph: &mut Graph, dispatcher: &mut Dispatcher, slot: u32) -> bool {
        let follows = graph.hot[slot].is(Flags::FOLLOWS);
        if follows {
            self.stop_following(graph, slot);
            self.request(graph, slot);
            graph.hot[slot].flags |= Flags::MUST_CHECK;
            dispatcher.requeue(graph, slot);
        }
        follows
    }

    /// Brings the followers in the `normal` list up to date. With no changes, it costs nothing.
    pub(super) fn update(&mut self, graph: &mut Graph, normal: &mut SortedList) {
        if self.to_order.is_empty() && self.to_list.is_empty() {
            return;
        }
        self.find_candidates(graph);
        self.assign_leaders(graph);
        while let Some(slot) = self.to_order.pop() {
            update_own_entry(graph, normal, slot);
        }
        let mut leaders = std::mem::take(&mut self.to_list);
        leaders.sort_unstable();
        leaders.dedup_by_key(|leader| leader.key);
        for leader in &leaders {
            normal.remove_all(Key(leader.key).of_followers());
        }
        normal.apply_changes();
        leaders.drain(..).for_each(|leader| self.list_followers(graph, normal, leader));
        if graph.is_oversized(&self.to_order) {
            (self.to_order, self.candidates, self.unlisted_prerequisites) = Default::default();
        } else {
            self.to_list = leaders;
        }
    }

    fn find_candidates(&mut self, graph: &Graph) {
        for position in 0..self.to_order.len() {
            let slot = self.to_order[position];
            let Some(own) = self.leader(graph, slot) else { continue };
            let prerequisites = graph.edges.of(slot, Prerequisites);
            let leaders = prerequisites.filter_map(|other| self.leader(graph, other));
            if let Some(leader) = leaders.max().filter(|&leader| leader > own) {
                self.candidates.push((leader, slot));
            }
            self.offer_to_dependents(graph, slot, own);
        }
    }

    /// Makes `leader` a candidate for each dependent of `slot` whose own leader has a lesser key.
    fn offer_to_dependents(&mut self, graph: &Graph, slot: u32, leader: Entry) {
        for dependent in graph.edges.of(slot, Dependents) {
            if self.leader(graph, dependent).is_some_and(|own| own < leader) {
                self.candidates.push((leader, dependent));
            }
        }
    }

    /// Works through the candidates from the greatest key down, so no tick changes leader twice.
    fn assign_leaders(&mut self, graph: &mut Graph) {
        while let Some((leader, slot)) = self.candidates.pop() {
            if self.leader(graph, slot) >= Some(leader) {
                continue;
            }
            self.stop_following(graph, slot);
            self.request(graph, slot);
            *self.leaders.get_or_grow(slot) = leader.slot;
            self.to_list.push(leader);
            graph.hot[slot].flags |= Flags::FOLLOWS;
            graph.make_dependents_check(slot);
            self.offer_to_dependents(graph, slot, leader);
        }
    }

    /// Lists a leader's followers. The next is always the one with the least key among those whose
    /// prerequisites are all listed.
    fn list_followers(&mut self, graph: &Graph, normal: &mut SortedList, leader: Entry) {
        let key = Key(leader.key).of_followers();
        let mut next = Some(leader.slot).filter(|&slot| self.leader(graph, slot) == Some(leader));
        while let Some(slot) = next {
            for dependent in graph.edges.of(slot, Dependents) {
                if self.leader(graph, dependent) == Some(leader)
                    && self.count_listed_prerequisite(graph, dependent, leader)
                {
                    self.ready.push(Reverse(graph.entry(dependent)));
                }
            }
            next = self.ready.pop().map(|Reverse(follower)| follower.slot);
            if let Some(slot) = next {
                normal.add(Entry { key, slot });
            }
        }
    }

    /// Notes that one more prerequisite of a follower is listed. Returns true if it was the last.
    fn count_listed_prerequisite(&mut self, graph: &Graph, slot: u32, leader: Entry) -> bool {
        if *self.unlisted_prerequisites.get_or_grow(slot) == 0 {
            let prerequisites = graph.edges.of(slot, Prerequisites);
            let same = prerequisites.filter(|&other| self.leader(graph, other) == Some(leader));
            self.unlisted_prerequisites[slot] = same.count() as u32;
        }
        self.unlisted_prerequisites[slot] -= 1;
        self.unlisted_prerequisites[slot] == 0
    }

    /// Once no change is pending, checks each tick's leader, and that the `normal` list has every
    /// regular tick once and behind its regular prerequisites. During a frame there is no list.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, graph: &Graph, normal: Option<&SortedList>) {
        graph.validate_queue(Flags::TO_ORDER, &self.to_order);
        let is_queued = |slot: u32| graph.hot[slot].flags.intersects(Flags::QUEUED);
        let is_settled = self.to_list.is_empty() && !graph.slots().any(is_queued);
        let Some(normal) = normal.filter(|_| is_settled) else { return };
        let mut is_listed = vec![false; graph.hot.slot_count()];
        for Entry { key, slot } in normal.validate() {
            let (own, follows) = (graph.entry(slot), graph.hot[slot].is(Flags::FOLLOWS));
            assert!(!is_listed[slot as usize], "tick {slot} is listed twice");
            is_listed[slot as usize] = true;
            let Some(leader) = self.leader(graph, slot) else {
                assert_eq!(key, { own.key }, "the key of the irregular tick {slot}");
                continue;
            };
            let mut greatest = own;
            for other in graph.edges.of(slot, Prerequisites) {
                let Some(its_leader) = self.leader(graph, other) else { continue };
                assert!(is_listed[other as usize], "tick {slot} is listed before a prerequisite");
                greatest = greatest.max(its_leader);
            }
            assert_eq!(leader, greatest, "the leader of tick {slot}");
            let wanted = if follows { Key(leader.key).of_followers() } else { own.key };
            assert_eq!(key, wanted, "the key that tick {slot} is listed under");
        }
        for slot in graph.slots().filter(|&slot| graph.hot[slot].is_regular()) {
            assert!(is_listed[slot as usize], "the regular tick {slot} is not listed");
        }
    }
}

/// Leaves a regular tick in the list under its own key exactly if it is not a follower.
fn update_own_entry(graph: &mut Graph, normal: &mut SortedList, slot: u32) {
    let (entry, tick) = (graph.entry(slot), &mut graph.hot[slot]);
    tick.flags -= Flags::TO_ORDER;
    match (tick.is(Flags::FOLLOWS), tick.is(Flags::UNLISTED)) {
        (true, false) => normal.remove(entry.key),
        (false, true) => normal.add(entry),
        _ => return,
    }
    tick.flags.toggle(Flags::UNLISTED);
}
