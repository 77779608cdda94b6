//! Holds back the ticks that a round reaches before their prerequisites have run.
//!
//! Such a tick *waits*. When its last prerequisite is dispatched it is *woken*, and it then goes
//! before the round's next entry with a greater key. No tick waits beyond the end of its round.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::edges::Toward::{Dependents, Prerequisites};
use super::graph::Graph;
use super::pass::Pass;
use super::record::Flags;
use crate::slots::{BySlot, push_lean};
use crate::tick::queues::Entry;

/// Why a tick is not dispatched.
pub(in crate::tick) enum Blocked {
    /// It is not due, or it waits for a prerequisite to run.
    NotNow,
    /// It has prerequisites in flight, which the frame must finalize. It is among the woken ticks.
    InFlight,
}

#[derive(Default)]
pub(super) struct Waiting {
    /// The ticks that the round's list will not bring up again, and that may be free to run.
    woken: BinaryHeap<Reverse<Entry>>,
    /// Every tick that has waited in this round, and how many still do.
    waited: Vec<u32>,
    count: usize,
    /// For each waiting tick, a lower bound on its prerequisites that have yet to run. It reaches
    /// only as far as the highest slot that has ever waited.
    prerequisites_left: BySlot<u32>,
    /// No tick has been woken or given a script since the frame last found no woken tick.
    pub(super) allows_fast_path: bool,
}

impl Waiting {
    /// Has the tick in `slot` wait unless all its prerequisites are done. If they are, and will come
    /// first in later passes too, the tick is spared this check from now on.
    pub(super) fn check_prerequisites(
        &mut self,
        graph: &mut Graph,
        pass: &Pass,
        slot: u32,
    ) -> Result<(), Blocked> {
        let (entry, is_regular) = (graph.entry(slot), graph.hot[slot].is_regular());
        let (mut left, mut in_flight, mut must_check) = (0, false, false);
        for prerequisite in graph.edges.of(slot, Prerequisites) {
            let (timing, prerequisite) =
                (&graph.timing[prerequisite], &mut graph.hot[prerequisite]);
            if pass.has_to_run(prerequisite, timing) {
                prerequisite.flags |= Flags::AWAITED;
                left += 1;
            }
            in_flight |= prerequisite.is(Flags::ACTIVE | Flags::IN_FLIGHT);
            let may_come_late = timing.key > entry.key
                || prerequisite.flags.intersects(Flags::CONCURRENT | Flags::FOLLOWS);
            // Before the next pass begins, `Followers` puts regular ticks in order among themselves.
            must_check |= may_come_late && !(is_regular && prerequisite.is_regular());
        }
        let flags = &mut graph.hot[slot].flags;
        if left > 0 {
            if !flags.contains(Flags::WAITING) {
                *flags |= Flags::WAITING;
                self.count += 1;
                push_lean(&mut self.waited, slot);
            }
            *self.prerequisites_left.get_or_grow(slot) = left;
            graph.make_dependents_check(slot);
            Err(Blocked::NotNow)
        } else if in_flight {
            self.woken.push(Reverse(entry));
            graph.make_dependents_check(slot);
            Err(Blocked::InFlight)
        } else {
            flags.set(Flags::MUST_CHECK, must_check);
            Ok(())
        }
    }

    /// Counts `slot` as done for the ticks that wait for it. A count that runs out early does no
    /// harm, because a woken tick checks its prerequisites again.
    pub(super) fn release_dependents(&mut self, graph: &mut Graph, slot: u32) {
        let flags = &mut graph.hot[slot].flags;
        if !flags.contains(Flags::AWAITED) {
            return;
        }
        *flags -= Flags::AWAITED;
        let mut dependents = graph.edges.walk(slot, Dependents);
        while let Some(dependent) = dependents.next(&graph.edges) {
            if graph.hot[dependent].is(Flags::WAITING) {
                self.prerequisites_left[dependent] -= 1;
                if self.prerequisites_left[dependent] == 0 {
                    self.wake(graph, dependent);
                }
            }
        }
    }

    /// Wakes a tick, if it is waiting.
    pub(super) fn wake(&mut self, graph: &mut Graph, slot: u32) {
        if self.cancel(graph, slot) {
            self.push_woken(graph.entry(slot));
        }
    }

    pub(super) fn push_woken(&mut self, entry: Entry) {
        self.allows_fast_path = false;
        self.woken.push(Reverse(entry));
    }

    /// Takes the woken tick with the least key, if `goes_first` agrees.
    #[inline(always)]
    pub(super) fn pop_woken(&mut self, goes_first: impl FnOnce(Entry) -> bool) -> Option<Entry> {
        self.allows_fast_path = self.woken.is_empty();
        let &Reverse(woken) = self.woken.peek().filter(|woken| goes_first(woken.0))?;
        self.woken.pop();
        Some(woken)
    }

    /// Ends a tick's wait without waking it. Returns false if it was not waiting.
    pub(super) fn cancel(&mut self, graph: &mut Graph, slot: u32) -> bool {
        let flags = &mut graph.hot[slot].flags;
        let was_waiting = flags.contains(Flags::WAITING);
        *flags -= Flags::WAITING;
        self.count -= usize::from(was_waiting);
        was_waiting
    }

    /// Ends a round. The ticks that still wait do so for one outside it, such as a newly spawned
    /// tick, so they go to the `arrivals` for a later round.
    pub(super) fn carry_over(
        &mut self,
        graph: &mut Graph,
        arrivals: &mut BinaryHeap<Reverse<Entry>>,
    ) {
        while self.count > 0
            && let Some(slot) = self.waited.pop()
        {
            if self.cancel(graph, slot) {
                arrivals.push(Reverse(graph.entry(slot)));
            }
        }
        debug_assert_eq!(self.count, 0);
        self.waited.clear();
        // A `finalize` at the close of the round may have woken some.
        arrivals.extend(self.woken.drain());
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, graph: &Graph, is_in_frame: bool) {
        let waiting = || graph.slots().filter(|&slot| graph.hot[slot].is(Flags::WAITING));
        assert_eq!(self.count, waiting().count(), "the count of waiting ticks");
        assert!(is_in_frame || self.count == 0, "a tick waits between frames");
        assert!(is_in_frame || self.woken.is_empty(), "a tick is woken between frames");
        for slot in waiting() {
            assert!(self.waited.contains(&slot), "tick {slot} waits, and is not listed");
            let awaited = |&other: &u32| graph.hot[other].is(Flags::AWAITED);
            let awaited = graph.edges.of(slot, Prerequisites).filter(awaited).count() as u32;
            let left = self.prerequisites_left[slot];
            assert!((1..=awaited).contains(&left), "nothing will wake tick {slot}");
        }
    }
}
