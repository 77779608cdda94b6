//! Hands the ticks of a round to the frame, one at a time.
//!
//! The next tick is always the one with the least key among those with no prerequisite still to
//! run. Most ticks take the *fast path*, which reads only the hot record.

use std::cmp::Reverse;

use super::graph::Graph;
use super::index::Index;
use super::pass::Pass;
use super::record::{Flags, Hot, Key};
use super::rounds::Rounds;
use super::waiting::{Blocked, Waiting};
use crate::slots::Slot;
use crate::tick::queues::Entry;
use crate::tick::types::{FrameStep, SubFrame, TickId, time};

/// A tick to run now, and its step in seconds.
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Dispatch {
    pub(in crate::tick) id: TickId,
    pub(in crate::tick) dt: f32,
}

impl Dispatch {
    /// Marks the tick as done in the pass with this `stamp`.
    #[inline(always)]
    fn new(tick: &mut Slot<Hot>, slot: u32, stamp: u32, dt: f32) -> Self {
        tick.value.done = stamp;
        Self { id: TickId(tick.id(slot)), dt: dt * tick.value.dilation }
    }
}

/// The state of the pass that is running.
#[derive(Default)]
pub(super) struct Dispatcher {
    pub(super) pass: Pass,
    pub(super) rounds: Rounds,
    pub(super) waiting: Waiting,
}

impl Dispatcher {
    pub(super) fn begin_pass(
        &mut self,
        graph: &mut Graph,
        index: &mut Index,
        step: &FrameStep,
        is_main: bool,
        sub_frame: Option<SubFrame>,
    ) {
        let stamp = self.pass.stamp.checked_add(1).unwrap_or_else(|| {
            graph.hot.as_mut_slice().iter_mut().for_each(|tick| tick.value.done = 0);
            1
        });
        let FrameStep { kind, began, now, dt, .. } = *step;
        self.pass =
            Pass { stamp, kind: is_main.then_some(kind), sub_frame, group: None, began, now, dt };
        self.rounds.begin_pass(index, &self.pass);
    }

    /// Moves what is left of the last round to a later one.
    pub(super) fn end_round(&mut self, graph: &mut Graph) {
        self.waiting.carry_over(graph, &mut self.rounds.arrivals);
        self.rounds.end_key = 0;
    }

    /// Dispatches a tick that needs nothing but a call. Any other has to go through `dispatch`.
    ///
    /// The entry's key needs no check. From one pass to the next, only the wheels keep stale
    /// entries, and those are special. A tick that is indexed during a pass has `MUST_CHECK`.
    #[inline(always)]
    pub(super) fn dispatch_fast(&self, graph: &mut Graph, entry: Entry) -> Option<Dispatch> {
        const TESTED: Flags =
            Flags::INDEXED.union(Flags::MUST_CHECK).union(Flags::AWAITED).union(Flags::SCRIPT);
        let (Entry { key, slot }, Pass { stamp, dt, .. }) = (entry, &self.pass);
        if Key(key).is_special() {
            return None;
        }
        let tick = graph.hot.as_mut_slice().get_mut(slot as usize)?;
        let is_simple = tick.value.flags & TESTED == Flags::INDEXED && tick.value.done != *stamp;
        is_simple.then(|| Dispatch::new(tick, slot, *stamp, *dt))
    }

    #[inline(always)]
    pub(super) fn dispatch(
        &mut self,
        graph: &mut Graph,
        index: &mut Index,
        entry: Entry,
    ) -> Result<Dispatch, Blocked> {
        let (slot, tick) = (entry.slot, &graph.hot[entry.slot]);
        if !is_current(graph, entry) || !tick.is(Flags::INDEXED) || !self.has_to_run(graph, slot) {
            return Err(Blocked::NotNow);
        }
        if tick.is(Flags::MUST_CHECK) {
            self.waiting.check_prerequisites(graph, &self.pass, slot)?;
        }
        if graph.hot[slot].is(Flags::AWAITED) {
            self.waiting.release_dependents(graph, slot);
        }
        let dt = self.take_step(graph, index, slot);
        let tick = &mut graph.hot.as_mut_slice()[slot as usize];
        tick.value.flags.set(Flags::IN_FLIGHT, tick.value.is(Flags::CONCURRENT));
        Ok(Dispatch::new(tick, slot, self.pass.stamp, dt))
    }

    #[inline(always)]
    fn has_to_run(&self, graph: &Graph, slot: u32) -> bool {
        self.pass.has_to_run(&graph.hot[slot], &graph.timing[slot])
    }

    /// Returns the tick's step before its own dilation. One with an interval goes back to sleep.
    #[inline(always)]
    fn take_step(&self, graph: &mut Graph, index: &mut Index, slot: u32) -> f32 {
        let tick = &graph.hot[slot];
        if tick.is(Flags::INTERVAL) {
            let (timing, now) = (&mut graph.timing[slot], self.pass.now[tick.clock()]);
            timing.delay = time::next_due(timing.due(), timing.interval, now) - now;
            let step = now - std::mem::replace(&mut timing.since, now);
            index.sleep(tick, timing, slot);
            return time::to_seconds(step) as f32;
        }
        let sub_frame = self.pass.sub_frame.filter(|_| tick.is(Flags::SUB_FRAME));
        sub_frame.map_or(self.pass.dt, |sub_frame| sub_frame.dt)
    }

    /// The next woken tick, if it goes before the round's `next` entry.
    #[inline(always)]
    pub(super) fn woken_before(&mut self, graph: &Graph, next: Option<Entry>) -> Option<Entry> {
        self.waiting.pop_woken(|woken| {
            next.is_none_or(|next| {
                is_current(graph, next) && graph.timing[next.slot].key >= woken.key
            })
        })
    }

    /// Queues a tick that has just been indexed for a round to come, if this pass has to run it.
    pub(super) fn add_arrival(&mut self, graph: &Graph, slot: u32) {
        if self.has_to_run(graph, slot) {
            self.rounds.arrivals.push(Reverse(graph.entry(slot)));
        }
    }

    /// The same for a follower that has been detached, and so has lost its entry. It may still
    /// belong in the current round.
    pub(super) fn requeue(&mut self, graph: &Graph, slot: u32) {
        let entry = graph.entry(slot);
        if !self.has_to_run(graph, slot) || graph.hot[slot].is(Flags::WAITING) {
            return;
        }
        if entry.key < self.rounds.end_key {
            self.waiting.push_woken(entry);
        } else {
            self.rounds.arrivals.push(Reverse(entry));
        }
    }

    /// Gives up a round of spawned ticks that has just begun. Its ticks are added to `postponed`,
    /// and run in their next pass.
    pub(super) fn postpone_round(
        &self,
        graph: &mut Graph,
        index: &mut Index,
        postponed: &mut Vec<TickId>,
    ) {
        for &Entry { slot, .. } in self.rounds.spawned() {
            let tick = &mut graph.hot[slot];
            tick.done = self.pass.stamp;
            if tick.is(Flags::INTERVAL) {
                index.sleep(tick, &graph.timing[slot], slot);
            }
            postponed.push(graph.id(slot));
        }
    }
}

/// Whether an entry still stands for the tick in its slot. A follower's entry has its leader's key.
/// It is current until the follower is detached, since ticks start to follow only between passes.
#[inline(always)]
fn is_current(graph: &Graph, Entry { key, slot }: Entry) -> bool {
    graph.timing[slot].key == key || graph.hot[slot].is(Flags::FOLLOWS)
}
