//! Hands out the ticks of one batch (a group, or a round of newly spawned ticks) one at a time.
//!
//! The next is always the one with the least key among those with no prerequisite still to run. A
//! cursor walks the batch as it is filed. A tick that it reaches too early waits. Once its
//! prerequisites have run it is woken, and goes before the next tick at the cursor with a greater key.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Schedule;
use super::edges::Toward::{Dependents, Prerequisites};
use super::record::{Flags, Hot, Key, Phase};
use crate::slots::push_lean;
use crate::tick::roster::{Entry, count_below};
use crate::tick::sorter::merge_back;
use crate::tick::{FrameKind, TickGroup, TickId};
use crate::{prefetch, tick::time};

/// Where the entries of a batch lie. One with a single source is walked in place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Source {
    #[default]
    Steady,
    Agenda,
    Merged,
}

#[derive(Debug, Default)]
pub(super) struct Batch {
    source: Source,
    range: Range<usize>,
    merged: Vec<Entry>,
    /// The ticks of later batches have this key or a greater one.
    end_key: u64,
    /// How much of the steady roster and of the agenda earlier batches of this pass took.
    steady_taken: usize,
    agenda_taken: usize,
    /// Ticks that the cursor will not bring up, and that may be free to run.
    woken: BinaryHeap<Reverse<Entry>>,
    /// Every tick that has waited in this batch, and how many still do.
    waited: Vec<u32>,
    waiting: usize,
    /// No tick is woken, and none was given a script since the frame last looked for woken ones.
    pub(super) is_calm: bool,
}

impl Batch {
    pub(super) fn rewind(&mut self) {
        (self.steady_taken, self.agenda_taken) = (0, 0);
    }
}

/// A tick to run now.
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Turn {
    pub(in crate::tick) id: TickId,
    pub(in crate::tick) dt: f32,
}

impl Turn {
    #[inline(always)]
    fn take(tick: &mut Hot, slot: u32, stamp: u32, dt: f32) -> Self {
        tick.done = stamp;
        Self { id: TickId(tick.generation.id(slot)), dt: dt * tick.dilation }
    }
}

/// Why a tick does not get its turn.
pub(in crate::tick) enum Obstacle {
    /// It is not due, or it waits for a prerequisite to run.
    NotNow,
    /// It has prerequisites in flight. It comes up again as a woken tick.
    InFlight,
}

impl Schedule {
    /// Starts a batch of all that is due up to the end of `phase`. Returns at least its size, and
    /// zero if it is a round with nothing to run.
    pub(in crate::tick) fn begin_batch(&mut self, phase: Phase) -> usize {
        self.pass.group = Some(phase.group);
        self.carry_over_waiting();
        self.batch.end_key = 0;
        self.file_changes();
        self.batch.end_key = phase.end_key();
        let (files, batch, end) = (&mut self.files, &mut self.batch, phase.end_key());
        let take = |entries: &[Entry], taken: &mut usize| {
            let first = *taken;
            *taken += count_below(&entries[first..], end);
            first..*taken
        };
        let agenda = take(&files.agenda, &mut batch.agenda_taken);
        let steady = match self.pass.kind {
            Some(FrameKind::Normal) => take(files.steady.entries(), &mut batch.steady_taken),
            _ => 0..0,
        };
        batch.merged.clear();
        while let Some(&Reverse(entry)) = files.arrivals.peek().filter(|next| next.0.key < end) {
            files.arrivals.pop();
            let (tick, timing) =
                (&self.hot[entry.slot as usize], &self.timing[entry.slot as usize]);
            let is_current = timing.key == entry.key && self.pass.owes(tick, timing);
            if is_current && batch.merged.last() != Some(&entry) {
                batch.merged.push(entry);
            }
        }
        (batch.source, batch.range) = match (steady.len(), agenda.len(), batch.merged.len()) {
            (_, 0, 0) => (Source::Steady, steady),
            (0, _, 0) => (Source::Agenda, agenda),
            _ => {
                for more in [&files.agenda[agenda], &files.steady.entries()[steady]] {
                    batch.merged.extend_from_slice(more);
                    merge_back(&mut batch.merged, more, |entry| entry.key);
                }
                (Source::Merged, 0..batch.merged.len())
            }
        };
        batch.range.len()
    }

    /// The list that holds the batch, and the batch's part of it. The frame takes the list while it
    /// runs the batch, and puts it back before the next.
    pub(in crate::tick) fn batch_entries(&mut self) -> (&mut Vec<Entry>, Range<usize>) {
        let list = match self.batch.source {
            Source::Steady => self.files.steady.storage(),
            Source::Agenda => &mut self.files.agenda,
            Source::Merged => &mut self.batch.merged,
        };
        (list, self.batch.range.clone())
    }

    #[inline(always)]
    pub(in crate::tick) fn prefetch(&self, Entry { key, slot }: Entry) {
        prefetch::record(&self.hot, slot);
        if Key(key).is_special() {
            prefetch::record(&self.timing, slot);
        }
    }

    /// The turn of a tick that needs nothing but a call. Any other goes through `turn`.
    ///
    /// The entry's key needs no check. Only the wheels keep stale entries from one pass to the next,
    /// and theirs are special; a tick that is filed during a pass is cautious until it has run.
    #[inline(always)]
    pub(in crate::tick) fn simple_turn(&mut self, Entry { key, slot }: Entry) -> Option<Turn> {
        const TELLING: Flags =
            Flags::FILED.union(Flags::CAUTIOUS).union(Flags::AWAITED).union(Flags::SCRIPT);
        if Key(key).is_special() {
            return None;
        }
        let tick = self.hot.get_mut(slot as usize)?;
        let is_simple = tick.flags & TELLING == Flags::FILED && tick.done != self.pass.stamp;
        is_simple.then(|| Turn::take(tick, slot, self.pass.stamp, self.pass.dt))
    }

    /// Whether the cursor can go straight on after a simple turn.
    #[inline(always)]
    pub(in crate::tick) fn is_calm(&self) -> bool {
        self.batch.is_calm
    }

    #[inline(always)]
    pub(in crate::tick) fn turn(&mut self, entry: Entry) -> Result<Turn, Obstacle> {
        let (slot, tick) = (entry.slot, &self.hot[entry.slot as usize]);
        if !self.is_current(entry) || !tick.is(Flags::FILED) || !self.is_owed(slot) {
            return Err(Obstacle::NotNow);
        }
        if tick.is(Flags::CAUTIOUS) {
            self.look_at_prerequisites(slot)?;
        }
        if self.hot[slot as usize].is(Flags::AWAITED) {
            self.release_dependents(slot);
        }
        let dt = self.take_step(slot);
        let tick = &mut self.hot[slot as usize];
        tick.flags.set(Flags::IN_FLIGHT, tick.is(Flags::CONCURRENT));
        Ok(Turn::take(tick, slot, self.pass.stamp, dt))
    }

    /// Whether the entry still stands for the tick in its slot. A follower's does until it is
    /// detached, since ticks only start to follow between passes.
    #[inline(always)]
    fn is_current(&self, Entry { key, slot }: Entry) -> bool {
        self.key(slot) == key || self.hot[slot as usize].is(Flags::FOLLOWS)
    }

    #[inline(always)]
    fn is_owed(&self, slot: u32) -> bool {
        self.pass.owes(&self.hot[slot as usize], &self.timing[slot as usize])
    }

    /// The next woken tick, if it goes before the cursor's `next` entry.
    #[inline(always)]
    pub(in crate::tick) fn woken_before(&mut self, next: Option<Entry>) -> Option<Entry> {
        self.batch.is_calm = self.batch.woken.is_empty();
        let &Reverse(woken) = self.batch.woken.peek()?;
        if next.is_some_and(|next| !self.is_current(next) || self.key(next.slot) < woken.key) {
            return None;
        }
        self.batch.woken.pop();
        Some(woken)
    }

    /// Gives a tick that has lost its entry the turn that this pass may still owe it.
    pub(super) fn bring_up_by_own_key(&mut self, slot: u32) {
        let entry = Entry { key: self.key(slot), slot };
        if !self.is_owed(slot) || self.hot[slot as usize].is(Flags::WAITING) {
            return;
        }
        if entry.key < self.batch.end_key {
            self.batch.is_calm = false;
            self.batch.woken.push(Reverse(entry));
        } else {
            self.files.arrivals.push(Reverse(entry));
        }
    }

    /// The tick's step before its own dilation. One with an interval goes back to sleep.
    #[inline(always)]
    fn take_step(&mut self, slot: u32) -> f32 {
        let tick = &self.hot[slot as usize];
        if tick.is(Flags::INTERVAL) {
            let (timing, now) = (&mut self.timing[slot as usize], self.pass.now[tick.clock()]);
            timing.due = time::next_beat(timing.due, timing.interval, now);
            self.files.sleeping[tick.clock()].push(timing.due, Entry { key: timing.key, slot });
            return time::to_seconds(now - std::mem::replace(&mut timing.covered, now)) as f32;
        }
        let sub_frame = self.pass.sub_frame.filter(|_| tick.is(Flags::SUB_FRAME));
        sub_frame.map_or(self.pass.dt, |sub_frame| sub_frame.dt)
    }

    fn look_at_prerequisites(&mut self, slot: u32) -> Result<(), Obstacle> {
        let (key, is_regular) = (self.key(slot), self.hot[slot as usize].is_regular());
        let (mut to_go, mut in_flight, mut stays_cautious) = (0, false, false);
        for prerequisite in self.edges.of(slot, Prerequisites) {
            let timing = &self.timing[prerequisite as usize];
            let prerequisite = &mut self.hot[prerequisite as usize];
            if self.pass.owes(prerequisite, timing) {
                prerequisite.flags |= Flags::AWAITED;
                to_go += 1;
            }
            in_flight |= prerequisite.is(Flags::ACTIVE | Flags::IN_FLIGHT);
            // Regular ticks are in order among themselves by the time that the next pass begins.
            let may_come_late = timing.key > key
                || prerequisite.flags.intersects(Flags::CONCURRENT | Flags::FOLLOWS);
            stays_cautious |= may_come_late && !(is_regular && prerequisite.is_regular());
        }
        let flags = &mut self.hot[slot as usize].flags;
        if to_go > 0 {
            if !flags.contains(Flags::WAITING) {
                *flags |= Flags::WAITING;
                self.batch.waiting += 1;
                push_lean(&mut self.batch.waited, slot);
            }
            self.cold[slot as usize].progress = to_go;
            self.caution_dependents(slot);
            Err(Obstacle::NotNow)
        } else if in_flight {
            self.batch.woken.push(Reverse(Entry { key, slot }));
            self.caution_dependents(slot);
            Err(Obstacle::InFlight)
        } else {
            flags.set(Flags::CAUTIOUS, stays_cautious);
            Ok(())
        }
    }

    /// Tells those who wait for `slot` that it is out of their way. A count that runs out early
    /// does no harm, because a woken tick looks at its prerequisites again.
    pub(super) fn release_dependents(&mut self, slot: u32) {
        let flags = &mut self.hot[slot as usize].flags;
        if !flags.contains(Flags::AWAITED) {
            return;
        }
        *flags -= Flags::AWAITED;
        let mut dependents = self.edges.walk(slot, Dependents);
        while let Some(dependent) = dependents.next(&self.edges) {
            if self.hot[dependent as usize].is(Flags::WAITING) {
                let to_go = &mut self.cold[dependent as usize].progress;
                *to_go -= 1;
                if *to_go == 0 {
                    self.wake(dependent);
                }
            }
        }
    }

    pub(super) fn wake(&mut self, slot: u32) {
        if self.stop_waiting(slot) {
            self.batch.is_calm = false;
            self.batch.woken.push(Reverse(Entry { key: self.key(slot), slot }));
        }
    }

    /// Says whether the tick was waiting.
    pub(super) fn stop_waiting(&mut self, slot: u32) -> bool {
        let flags = &mut self.hot[slot as usize].flags;
        let was_waiting = flags.contains(Flags::WAITING);
        *flags -= Flags::WAITING;
        self.batch.waiting -= usize::from(was_waiting);
        was_waiting
    }

    /// Ticks that wait for one outside their batch, such as a newly spawned one, join a later batch.
    pub(super) fn carry_over_waiting(&mut self) {
        while self.batch.waiting > 0
            && let Some(slot) = self.batch.waited.pop()
        {
            if self.stop_waiting(slot) {
                self.files.arrivals.push(Reverse(Entry { key: self.key(slot), slot }));
            }
        }
        self.batch.waited.clear();
        // A finalize at the close of the batch may have freed some of them.
        self.files.arrivals.extend(self.batch.woken.drain());
    }

    /// Gives up the round that was just begun, and leaves its ticks for their next pass.
    pub(in crate::tick) fn postpone_round(&mut self) -> impl Iterator<Item = TickId> {
        std::iter::from_fn(|| {
            let entry @ Entry { slot, .. } = self.batch.merged[self.batch.range.next()?];
            let tick = &mut self.hot[slot as usize];
            tick.done = self.pass.stamp;
            if tick.is(Flags::INTERVAL) {
                self.files.sleeping[tick.clock()].push(self.timing[slot as usize].due, entry);
            }
            Some(self.id(slot))
        })
    }

    #[inline(always)]
    pub(in crate::tick) fn has_script(&self, id: TickId) -> bool {
        self.slot(id).is_ok_and(|slot| self.hot[slot as usize].is(Flags::SCRIPT))
    }

    /// Notes that a concurrent tick's run starts during `phase`, as flight `number`, and returns the
    /// group at whose close it must be joined.
    pub(in crate::tick) fn take_off(&mut self, id: TickId, number: u32, phase: Phase) -> TickGroup {
        let mut end = phase.group;
        if let Ok(slot) = self.slot(id) {
            let cold = &mut self.cold[slot as usize];
            cold.progress = number;
            if cold.collection == phase.collection {
                end = end.max(cold.requested.end_group);
            }
        }
        end.joined_in()
    }

    /// Ends the flight in `slot`, if there is one. Returns true if the tick was removed meanwhile,
    /// and its slot is now free.
    #[inline(always)]
    pub(in crate::tick) fn touch_down(&mut self, slot: u32) -> bool {
        let tick = &mut self.hot[slot as usize];
        let was_removed = tick.is(Flags::IN_FLIGHT) && !tick.generation.is_occupied();
        tick.flags -= Flags::IN_FLIGHT;
        if was_removed {
            self.free.push(slot);
        }
        was_removed
    }

    /// The numbers of the flights that `slot` waits for.
    pub(in crate::tick) fn flights_before(&self, slot: u32) -> impl Iterator<Item = u32> {
        self.edges
            .of(slot, Prerequisites)
            .filter(|&slot| self.hot[slot as usize].is(Flags::ACTIVE | Flags::IN_FLIGHT))
            .map(|slot| self.cold[slot as usize].progress)
    }
}
