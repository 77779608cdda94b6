//! Keeps each active tick where the passes that need it will find it, and the others will not.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Schedule;
use super::record::{Flags, Hot, Timing};
use crate::slots::push_lean;
use crate::tick::clock::{Step, SubFrame, Times};
use crate::tick::roster::{Entry, Roster};
use crate::tick::sorter::RunSorter;
use crate::tick::wheel::Wheel;
use crate::tick::{FrameKind, TickGroup};

/// One walk through the groups. A frame makes one, after one more for each sub-frame that it has
/// to catch up on. Between frames no tick is due.
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Pass {
    /// Never zero, which stands for no pass.
    pub(super) stamp: u32,
    /// The frame's kind in its main pass, which alone runs the ticks with no sub-frame.
    pub(in crate::tick) kind: Option<FrameKind>,
    pub(in crate::tick) sub_frame: Option<SubFrame>,
    pub(in crate::tick) group: Option<TickGroup>,
    pub(super) began: Times,
    pub(super) now: Times,
    pub(in crate::tick) dt: f32,
}

impl Default for Pass {
    fn default() -> Self {
        Self {
            stamp: 1,
            kind: None,
            sub_frame: None,
            group: None,
            began: [0; 2],
            now: [0; 2],
            dt: 0.0,
        }
    }
}

impl Pass {
    /// Whether the tick has still to run in this pass.
    #[inline(always)]
    pub(super) fn owes(&self, tick: &Hot, timing: &Timing) -> bool {
        if !tick.is(Flags::ACTIVE) || tick.done == self.stamp {
            return false;
        }
        if tick.is(Flags::SUB_FRAME) {
            return self.sub_frame.is_some_and(|sub_frame| sub_frame.hosts(tick.sub_frame));
        }
        let takes_part = match self.kind {
            Some(FrameKind::Normal) => true,
            Some(FrameKind::Paused) => tick.is(Flags::WHEN_PAUSED),
            _ => false,
        };
        takes_part && (!tick.is(Flags::INTERVAL) || timing.due <= self.now[tick.clock()])
    }
}

#[derive(Default)]
pub(super) struct Files {
    /// The ticks of every normal frame, which a pass walks in place.
    pub(super) steady: Roster,
    /// The ticks of every frame, paused ones included.
    tireless: Roster,
    by_sub_frame: Vec<Roster>,
    /// The ticks with intervals, by the time that they count in.
    pub(super) sleeping: [Wheel<Entry>; 2],
    /// What this pass runs beside the steady ticks, sorted.
    pub(super) agenda: Vec<Entry>,
    sorter: RunSorter<Entry>,
    /// Ticks that were filed during this pass and are due in it.
    pub(super) arrivals: BinaryHeap<Reverse<Entry>>,
}

impl Files {
    fn roster_of(&mut self, tick: &Hot) -> Option<&mut Roster> {
        if tick.is(Flags::INTERVAL) {
            None
        } else if tick.is(Flags::SUB_FRAME) {
            let index = usize::from(tick.sub_frame);
            if self.by_sub_frame.len() <= index {
                self.by_sub_frame.resize_with(index + 1, Roster::default);
            }
            Some(&mut self.by_sub_frame[index])
        } else if tick.is(Flags::WHEN_PAUSED) {
            Some(&mut self.tireless)
        } else {
            Some(&mut self.steady)
        }
    }
}

impl Schedule {
    pub(super) fn request_filing(&mut self, slot: u32) {
        let flags = &mut self.hot[slot as usize].flags;
        if !flags.contains(Flags::TO_FILE) {
            *flags |= Flags::TO_FILE;
            push_lean(&mut self.to_file, slot);
        }
    }

    /// Withdraws a tick from wherever it is filed, and from the batch that is running.
    pub(super) fn unfile(&mut self, slot: u32) {
        let tick = &mut self.hot[slot as usize];
        if tick.is(Flags::FILED)
            && !tick.is(Flags::UNLISTED)
            && let Some(roster) = self.files.roster_of(tick)
        {
            roster.remove(self.timing[slot as usize].key);
        }
        tick.flags -= Flags::FILED | Flags::UNLISTED;
        self.stop_following(slot);
        self.detach_dependents(slot);
        self.stop_waiting(slot);
        self.release_dependents(slot);
        self.caution_dependents(slot);
    }

    /// Applies all changes. Keys change only here, and so only between batches.
    pub(super) fn file_changes(&mut self) {
        self.place_marked();
        for index in 0..self.to_file.len() {
            self.file(self.to_file[index]);
        }
        self.to_file.clear();
        // Loading a level makes these lists as long as the level, and nothing after it does.
        if self.to_file.capacity() > (self.hot.len() / 2).max(4096) {
            (self.to_file, self.to_place) = (Vec::new(), Vec::new());
        }
        if self.files.sleeping.iter().any(|wheel| wheel.is_cluttered(self.hot.len())) {
            self.refill_wheels();
        }
    }

    fn file(&mut self, slot: u32) {
        let cold = &self.cold[slot as usize];
        let key = cold.phase().key(cold.high_priority, self.serial(slot));
        let tick = &mut self.hot[slot as usize];
        let is_special =
            tick.flags.intersects(Flags::INTERVAL | Flags::SUB_FRAME | Flags::CONCURRENT);
        let key = key | u64::from(is_special);
        tick.flags -= Flags::TO_FILE;
        if !tick.is(Flags::ACTIVE) || tick.is(Flags::FILED) && self.timing[slot as usize].key == key
        {
            return;
        }
        self.unfile(slot);
        let (tick, timing) = (&mut self.hot[slot as usize], &mut self.timing[slot as usize]);
        timing.key = key;
        tick.flags |= Flags::FILED | Flags::CAUTIOUS;
        match self.files.roster_of(tick) {
            Some(roster) => roster.add(Entry { key, slot }),
            None => self.files.sleeping[tick.clock()].push(timing.due, Entry { key, slot }),
        }
        if self.pass.owes(tick, timing) {
            self.files.arrivals.push(Reverse(Entry { key, slot }));
        }
        self.request_ordering(slot);
    }

    fn refill_wheels(&mut self) {
        for (clock, wheel) in self.files.sleeping.iter_mut().enumerate() {
            let sleepers = self.hot.iter().zip(0..).filter(|(tick, _)| {
                tick.is(Flags::FILED | Flags::INTERVAL) && tick.clock() == clock
            });
            wheel.refill(sleepers.map(|(_, slot)| {
                let Timing { due, key, .. } = self.timing[slot as usize];
                (due, Entry { key, slot })
            }));
        }
    }

    /// Gathers the ticks that are due. `is_main` is false for a pass that only catches up.
    pub(in crate::tick) fn begin_pass(
        &mut self,
        step: &Step,
        is_main: bool,
        sub_frame: Option<SubFrame>,
    ) {
        (self.pass.kind, self.pass.sub_frame) = (None, None);
        self.file_changes();
        self.file_followers();
        let stamp = self.pass.stamp.checked_add(1).unwrap_or_else(|| {
            self.hot.iter_mut().for_each(|tick| tick.done = 0);
            1
        });
        let Step { kind, began, now, dt, .. } = *step;
        self.pass =
            Pass { stamp, kind: is_main.then_some(kind), sub_frame, group: None, began, now, dt };
        self.batch.rewind();

        let Files { steady, tireless, by_sub_frame, sleeping, agenda, arrivals, sorter } =
            &mut self.files;
        arrivals.clear();
        agenda.clear();
        by_sub_frame.iter_mut().chain([steady, &mut *tireless]).for_each(Roster::tidy);
        if let Some(sub_frame) = sub_frame {
            let hosted = by_sub_frame.iter().zip(0..=u8::MAX).filter(|(_, n)| sub_frame.hosts(*n));
            hosted.for_each(|(roster, _)| agenda.extend_from_slice(roster.entries()));
        }
        if is_main && kind != FrameKind::TimeOnly {
            agenda.extend_from_slice(tireless.entries());
            // Stale entries are left for `turn` to skip, which has to fetch each record anyway.
            for clock in usize::from(kind == FrameKind::Paused)..2 {
                sleeping[clock].drain(now[clock], |_, entry| _ = push_lean(agenda, entry));
            }
        }
        sorter.sort(agenda, |entry| entry.key);
        agenda.dedup();
    }

    /// Leaves the frame. After one that was cut short, the ticks that it woke go back to sleep, to
    /// wake again in the next.
    pub(in crate::tick) fn end_frame(&mut self, now: Times, was_cut_short: bool) {
        self.pass = Pass { kind: None, sub_frame: None, group: None, began: now, now, ..self.pass };
        if was_cut_short {
            self.carry_over_waiting();
            self.refill_wheels();
        }
    }
}

#[cfg(test)]
mod tests {
    use framewright_jobs::Scheduler;

    use crate::tick::{TickDesc, Ticks};

    #[test]
    fn tick_that_last_ran_a_whole_turn_of_stamps_ago_is_not_taken_for_done() {
        let (scheduler, mut ticks, mut runs) = (Scheduler::new(0).unwrap(), Ticks::new(), 0);
        let id = ticks.add_tick(TickDesc::new("rare"), |runs, _| *runs += 1).unwrap();
        ticks.run_frame(&scheduler, &mut runs, 0.1).unwrap();
        ticks.set_enabled(id, false).unwrap();
        ticks.schedule.pass.stamp = u32::MAX;
        ticks.run_frame(&scheduler, &mut runs, 0.1).unwrap();
        ticks.set_enabled(id, true).unwrap();
        ticks.run_frame(&scheduler, &mut runs, 0.1).unwrap();
        assert_eq!((runs, ticks.schedule.pass.stamp), (2, 2));
    }
}
