//! Which tick runs when. The schedule knows ticks by their slots, and nothing of their closures.
//!
//! Nothing here is ever rebuilt as a whole. A change queues the ticks that it touches, and they go
//! through these parts in order. Each part owns its state, and borrows the [`Graph`] of ticks.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Placer`] | Works out a tick's group and priority, which with its age make its [`Key`] |
//! | [`Index`] | Puts it under that key into the list or wheel of the passes that run it |
//! | [`Followers`] | Moves it behind its prerequisites in that list, if it is older than they are |
//! | [`Dispatcher`] | Hands it to the frame, or has it wait if it has been reached too early |

mod dispatch;
mod edges;
mod explain;
mod followers;
mod graph;
mod index;
mod levels;
mod pass;
mod placement;
mod record;
mod rounds;
#[cfg(test)]
mod tests;
mod waiting;

use std::ops::Range;

pub(super) use self::dispatch::Dispatch;
use self::dispatch::Dispatcher;
pub use self::explain::Placement;
use self::followers::Followers;
pub(super) use self::graph::Graph;
use self::index::Index;
use self::levels::Levels;
pub(super) use self::pass::Pass;
use self::placement::Placer;
use self::record::{Cold, Flags, Request};
pub(super) use self::record::{Key, Phase};
pub(super) use self::waiting::Blocked;
use crate::prefetch;
use crate::slots::NONE;
use crate::tick::queues::Entry;
use crate::tick::types::time::Flicks;
use crate::tick::types::{FrameStep, LevelId, Role, SubFrame, TickDesc, TickError, TickId, Times};

#[derive(Default)]
pub(super) struct Schedule {
    pub(super) graph: Graph,
    pub(super) levels: Levels,
    role: Role,
    placer: Placer,
    index: Index,
    followers: Followers,
    dispatcher: Dispatcher,
}

/// The host's changes, which may come at any time.
impl Schedule {
    pub(super) fn add(&mut self, desc: TickDesc, concurrent: bool) -> Result<TickId, TickError> {
        let graph = &mut self.graph;
        let (hot, timing) = record::describe(&desc, concurrent)?;
        let (level, collection) = self.levels.resolve(desc.level)?;
        for prerequisite in desc.prerequisites() {
            graph.check_collections(graph.slot(prerequisite)?, collection, &desc.name)?;
        }
        let slot = graph.insert(hot, timing, Cold::new(&desc, level, collection));
        for TickId(prerequisite) in desc.prerequisites() {
            if graph.edges.find(prerequisite.index, slot).is_none() {
                graph.edges.link(prerequisite.index, slot);
            }
        }
        graph.cold[slot].name = desc.name;
        self.levels.add_tick(graph, slot);
        self.placer.request(graph, slot);
        self.refresh_activity(slot);
        Ok(self.graph.id(slot))
    }

    pub(super) fn remove(&mut self, slot: u32) {
        self.withdraw(slot);
        self.placer.request_neighbours(&mut self.graph, slot);
        self.levels.remove_tick(&mut self.graph, slot);
        self.graph.remove(slot);
    }

    pub(super) fn set_enabled(&mut self, slot: u32, enabled: bool) {
        self.graph.cold[slot].enabled = enabled;
        self.refresh_activity(slot);
    }

    pub(super) fn set_level_enabled(
        &mut self,
        id: LevelId,
        enabled: bool,
    ) -> Result<(), TickError> {
        self.levels.set_enabled(id, enabled)?;
        let mut slot = self.levels.first_tick(id)?.unwrap_or(NONE);
        while slot != NONE {
            self.refresh_activity(slot);
            slot = self.graph.cold[slot].next_in_level;
        }
        Ok(())
    }

    pub(super) fn role(&self) -> Role {
        self.role
    }

    pub(super) fn set_role(&mut self, role: Role) {
        self.role = role;
        for slot in 0..self.graph.hot.slot_count() as u32 {
            if self.graph.hot.id(slot).is_some() {
                self.refresh_activity(slot);
            }
        }
    }

    fn should_be_active(&self, slot: u32) -> bool {
        let cold = &self.graph.cold[slot];
        cold.enabled && cold.roles.contains(self.role) && self.levels.is_enabled(cold.level)
    }

    /// Activates or deactivates a tick if its settings call for that. Only its first activation has
    /// a delay, and its first step leaves out the time for which it was inactive.
    fn refresh_activity(&mut self, slot: u32) {
        let active = self.should_be_active(slot);
        let (hot, timing) = (&mut self.graph.hot[slot], &mut self.graph.timing[slot]);
        if active == hot.is(Flags::ACTIVE) {
            return;
        }
        hot.flags.set(Flags::ACTIVE, active);
        if active {
            timing.since = timing.since.max(self.dispatcher.pass.began[hot.clock()]);
        } else {
            timing.delay = 0;
        }
        self.withdraw_and_queue(slot);
    }

    pub(super) fn change_request(&mut self, slot: u32, change: impl FnOnce(&mut Request)) {
        let requested = &mut self.graph.cold[slot].requested;
        let before = *requested;
        change(requested);
        if *requested != before {
            self.withdraw_and_queue(slot);
        }
    }

    pub(super) fn set_interval(&mut self, slot: u32, interval: Flicks) -> Result<(), TickError> {
        if interval == self.graph.timing[slot].interval {
            return Ok(());
        }
        if self.graph.hot[slot].is(Flags::SUB_FRAME) {
            return Err(record::SUB_FRAME_WITH_INTERVAL);
        }
        self.withdraw_and_queue(slot);
        let (hot, timing) = (&mut self.graph.hot[slot], &mut self.graph.timing[slot]);
        if !hot.is(Flags::INTERVAL) {
            // Ticks with no interval do not keep the time of their last run.
            let pass = &self.dispatcher.pass;
            timing.since = if hot.done == pass.stamp { pass.now } else { pass.began }[hot.clock()];
        }
        if hot.is(Flags::ACTIVE) {
            timing.delay = interval;
        }
        timing.interval = interval;
        hot.flags.set(Flags::INTERVAL, interval > 0);
        Ok(())
    }

    pub(super) fn set_has_script(&mut self, slot: u32, has_script: bool) {
        self.graph.hot[slot].flags.set(Flags::SCRIPT, has_script);
        // A tick on the fast path may have given itself the script, which has to run after it.
        self.dispatcher.waiting.allows_fast_path = false;
    }

    pub(super) fn link(&mut self, prerequisite: u32, dependent: u32) -> Result<(), TickError> {
        let Self { graph, placer, followers, dispatcher, .. } = self;
        if graph.link(prerequisite, dependent)? {
            followers.detach(graph, dispatcher, dependent);
            followers.request(graph, dependent);
            placer.request(graph, dependent);
        }
        Ok(())
    }

    pub(super) fn unlink(&mut self, prerequisite: u32, dependent: u32) {
        let Self { graph, placer, followers, dispatcher, .. } = self;
        let Some(edge) = graph.edges.find(prerequisite, dependent) else { return };
        graph.edges.unlink(edge);
        followers.detach(graph, dispatcher, dependent);
        dispatcher.waiting.wake(graph, dependent);
        placer.request(graph, dependent);
        if graph.cold[dependent].high_priority {
            placer.request(graph, prerequisite);
        }
    }

    /// Takes a tick out of the index, and out of the round that is running.
    fn withdraw(&mut self, slot: u32) {
        let Self { graph, index, followers, dispatcher, .. } = self;
        index.remove(graph, slot);
        followers.stop_following(graph, slot);
        followers.detach_dependents(graph, dispatcher, slot);
        dispatcher.waiting.cancel(graph, slot);
        dispatcher.waiting.release_dependents(graph, slot);
        graph.make_dependents_check(slot);
    }

    /// The same for a tick that is to be placed and indexed anew before the next round.
    fn withdraw_and_queue(&mut self, slot: u32) {
        self.withdraw(slot);
        self.placer.request(&mut self.graph, slot);
    }

    pub(super) fn placement(&mut self, slot: u32) -> Placement {
        self.placer.update(&mut self.graph, &mut self.index);
        explain::placement(&self.graph, slot)
    }

    pub(super) fn explain(&mut self) -> String {
        self.placer.update(&mut self.graph, &mut self.index);
        let mut text = String::new();
        explain::all(&self.graph, &self.levels, self.role, &mut text)
            .expect("strings take any text");
        text
    }
}

/// The frame's calls.
impl Schedule {
    #[inline]
    pub(super) fn pass(&self) -> &Pass {
        &self.dispatcher.pass
    }

    /// Places and indexes the queued ticks. Keys change only here, and so only between rounds.
    fn apply_changes(&mut self) {
        self.placer.update(&mut self.graph, &mut self.index);
        for position in 0..self.index.to_index.len() {
            let slot = self.index.to_index[position];
            let (key, tick) = (self.graph.wanted_key(slot), &mut self.graph.hot[slot]);
            tick.flags -= Flags::TO_INDEX;
            let is_in_place = tick.is(Flags::INDEXED) && self.graph.timing[slot].key == key;
            if tick.is(Flags::ACTIVE) && !is_in_place {
                self.withdraw(slot);
                self.index.insert(&mut self.graph, slot, key);
                self.dispatcher.add_arrival(&self.graph, slot);
                self.followers.request(&mut self.graph, slot);
            }
        }
        self.index.finish_changes(&self.graph);
    }

    /// Gathers the ticks that are due. `is_main` is false for a pass that only catches up.
    pub(super) fn begin_pass(&mut self, step: &FrameStep, is_main: bool, sub: Option<SubFrame>) {
        // With no tick due, the changes queue no arrivals for the pass that has ended.
        (self.dispatcher.pass.kind, self.dispatcher.pass.sub_frame) = (None, None);
        self.apply_changes();
        self.followers.update(&mut self.graph, &mut self.index.normal);
        self.dispatcher.begin_pass(&mut self.graph, &mut self.index, step, is_main, sub);
    }

    /// Starts a round of all that is due up to the end of `phase`, and returns its length. A group's
    /// first round may count stale entries. A later one does not, so zero ends the group.
    pub(super) fn begin_round(&mut self, phase: Phase) -> usize {
        self.dispatcher.pass.group = Some(phase.group);
        self.dispatcher.end_round(&mut self.graph);
        self.apply_changes();
        let Dispatcher { rounds, pass, .. } = &mut self.dispatcher;
        rounds.begin(&self.graph, &self.index, pass, phase)
    }

    /// The list that holds the round, and the round's part of it. The frame takes the list while it
    /// runs the round, and puts it back before the next.
    pub(super) fn round_entries(&mut self) -> (&mut Vec<Entry>, Range<usize>) {
        self.dispatcher.rounds.entries(&mut self.index)
    }

    pub(super) fn postpone_round(&mut self, postponed: &mut Vec<TickId>) {
        self.dispatcher.postpone_round(&mut self.graph, &mut self.index, postponed);
    }

    /// Asks for the records that dispatching this entry will read.
    #[inline(always)]
    pub(super) fn prefetch(&self, Entry { key, slot }: Entry) {
        prefetch::record(self.graph.hot.as_slice(), slot);
        if Key(key).is_special() {
            prefetch::record(&self.graph.timing, slot);
        }
    }

    #[inline(always)]
    pub(super) fn dispatch_fast(&mut self, entry: Entry) -> Option<Dispatch> {
        self.dispatcher.dispatch_fast(&mut self.graph, entry)
    }

    /// Whether the frame can go straight on to the next entry after a tick on the fast path.
    #[inline(always)]
    pub(super) fn allows_fast_path(&self) -> bool {
        self.dispatcher.waiting.allows_fast_path
    }

    #[inline(always)]
    pub(super) fn dispatch(&mut self, entry: Entry) -> Result<Dispatch, Blocked> {
        self.dispatcher.dispatch(&mut self.graph, &mut self.index, entry)
    }

    #[inline(always)]
    pub(super) fn woken_before(&mut self, next: Option<Entry>) -> Option<Entry> {
        self.dispatcher.woken_before(&self.graph, next)
    }

    /// Ends the frame. If it was cut short, the ticks with intervals that it did not get to go back
    /// into their wheels, and are due in the next frame.
    pub(super) fn end_frame(&mut self, now: Times, was_cut_short: bool) {
        let pass = &mut self.dispatcher.pass;
        *pass = Pass { kind: None, sub_frame: None, group: None, began: now, now, ..*pass };
        if was_cut_short {
            self.dispatcher.end_round(&mut self.graph);
            self.index.refill_wheels(&self.graph);
        }
    }
}

#[cfg(any(test, feature = "validate"))]
impl Schedule {
    pub(super) fn validate(&self, is_in_frame: bool) {
        let graph = &self.graph;
        graph.validate();
        self.levels.validate(graph);
        for slot in graph.slots() {
            let is_active = graph.hot[slot].is(Flags::ACTIVE);
            assert_eq!(is_active, self.should_be_active(slot), "whether tick {slot} is active");
        }
        self.placer.validate(graph);
        self.index.validate_keys(graph);
        if !is_in_frame {
            self.index.validate_entries(graph);
        }
        self.followers.validate(graph, (!is_in_frame).then_some(&self.index.normal));
        self.dispatcher.waiting.validate(graph, is_in_frame);
    }
}
