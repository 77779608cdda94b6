//! Runs the ticks of one batch: a group, or a round of newly spawned ticks.

use std::mem;
use std::panic::{self, AssertUnwindSafe};

use super::{Flow, Frame, Halt};
use crate::prefetch::{self, AHEAD};
use crate::tick::body::{Panic, Work};
use crate::tick::in_flight::Flight;
use crate::tick::registry::Script;
use crate::tick::roster::Entry;
use crate::tick::schedule::{Key, Obstacle, Turn};
use crate::tick::workers::Job;
use crate::tick::{Culprit, Lender, OnServer, Role, Tick, TickId, Ticks};

/// What the first phase of a tick has led to: nothing more, work for a worker, or a panic.
type Started = Result<Option<Box<dyn Work>>, Panic>;

/// The length of a block of ticks that lie together, and of one of ticks that do not.
const ROW: usize = 128;
const SHORT_BLOCK: usize = 4;

/// Whether the first `ROW` ticks seem to lie together, as those of a freshly loaded level do. The
/// processor fetches such memory by itself.
#[inline]
fn lie_in_a_row(entries: &[Entry]) -> bool {
    entries
        .get(ROW)
        .is_some_and(|last| (last.slot.wrapping_sub(entries[0].slot) as usize) < 2 * ROW)
}

impl<G: 'static, W: Lender> Frame<'_, '_, G, W> {
    /// Runs the batch, and then joins the concurrent ticks that end with it.
    pub(super) fn run_batch(&mut self) -> Flow {
        self.ticks.bodies.update(self.bodies);
        let (list, range) = self.ticks.schedule.batch_entries();
        if !range.is_empty() {
            let entries = mem::take(list);
            let flow = self.contain(|frame| frame.run_entries(&entries[range]));
            self.check_ticks_are_ours()?;
            *self.ticks.schedule.batch_entries().0 = entries;
            self.workers.end_group();
            flow?;
        }
        if self.ticks.flights.select_ending_by(self.phase.group, &self.ticks.schedule) {
            self.land_selected()?;
        }
        Ok(())
    }

    /// Runs a block at a time. Scattered ticks go in short blocks, so that fetching those to come
    /// overlaps with running those that have arrived.
    #[inline(never)]
    fn run_entries(&mut self, mut entries: &[Entry]) -> Flow {
        while !entries.is_empty() {
            let length = if lie_in_a_row(entries) { ROW } else { self.prefetch(entries) };
            let (block, rest) = entries.split_at(length.min(entries.len()));
            self.run_block(block)?;
            entries = rest;
        }
        self.run_woken(None)
    }

    /// Runs the woken ticks that go before `next`, or with none all of them.
    #[inline(always)]
    fn run_woken(&mut self, next: Option<Entry>) -> Flow {
        while let Some(woken) = self.ticks.schedule.woken_before(next) {
            self.run_entry(woken)?;
        }
        Ok(())
    }

    /// Asks for the records of a block far ahead, and for the closures of a nearer one, whose
    /// records have arrived. Returns the length of a block.
    #[inline(always)]
    fn prefetch(&self, entries: &[Entry]) -> usize {
        let block = |start| entries.get(start..start + SHORT_BLOCK).unwrap_or_default();
        for &entry in block(AHEAD) {
            self.ticks.schedule.prefetch(entry);
            prefetch::record(self.bodies, entry.slot);
        }
        let near = block(AHEAD / 2).iter();
        let bodies = near.filter_map(|entry| self.bodies[entry.slot as usize].as_ref());
        bodies.for_each(|body| prefetch::line(&**body));
        SHORT_BLOCK
    }

    #[inline(always)]
    fn run_block(&mut self, mut entries: &[Entry]) -> Flow {
        while let [first, ..] = entries {
            self.run_woken(Some(*first))?;
            let mut started = None;
            if !Key(first.key).is_special() && self.log.is_none() {
                let count = self.run_simple_ticks(entries, &mut started);
                self.report.ticks += count + usize::from(started.is_some());
                entries = &entries[count..];
            }
            let [entry, rest @ ..] = entries else { break };
            match started {
                Some((turn, started)) => self.follow_up(*entry, turn, started)?,
                None => self.run_entry(*entry)?,
            }
            entries = rest;
        }
        Ok(())
    }

    /// The hot loop: runs ticks for as long as they need nothing but a call, and returns how many.
    /// If the next showed itself to need more only once it was called, it is left in `unfinished`.
    #[inline(never)]
    fn run_simple_ticks(
        &mut self,
        entries: &[Entry],
        unfinished: &mut Option<(Turn, Started)>,
    ) -> usize {
        let (ticks, bodies, game) = (&mut *self.ticks, &mut self.bodies[..], &mut *self.game);
        let (kind, scheduler) = (self.step.kind, self.scheduler);
        let stop = entries.iter().position(|&entry| {
            let Some(Some(body)) = bodies.get_mut(entry.slot as usize) else { return true };
            let Some(turn @ Turn { id, dt }) = ticks.schedule.simple_turn(entry) else {
                return true;
            };
            let outcome = {
                let mut tick = W::lend(self.loan, Tick { dt, id, kind, ticks, scheduler });
                panic::catch_unwind(AssertUnwindSafe(|| body.run(game, &mut tick)))
            };
            if branches::likely(outcome.is_ok() && ticks.schedule.is_calm()) {
                return false;
            }
            *unfinished = Some((turn, outcome.map(|()| None)));
            true
        });
        stop.unwrap_or(entries.len())
    }

    #[inline(never)]
    fn run_entry(&mut self, entry: Entry) -> Flow {
        match self.ticks.schedule.turn(entry) {
            Ok(turn) => match self.start(turn) {
                Ok(None) => self.end_turn(turn, Ok(())),
                started => self.follow_up(entry, turn, started),
            },
            Err(Obstacle::NotNow) => Ok(()),
            Err(Obstacle::InFlight) => {
                self.ticks.flights.select_before(entry.slot, &self.ticks.schedule);
                self.land_selected()
            }
        }
    }

    #[inline(always)]
    fn start(&mut self, turn: Turn) -> Started {
        self.trace(|log, _| log.begin_step());
        let mut work = self.call_body(turn)?;
        self.trace(|log, ticks| log.started(turn.id, &ticks.schedule, &mut work));
        Ok(work)
    }

    #[inline(always)]
    fn call_body(&mut self, Turn { id, dt }: Turn) -> Started {
        let Some(Some(body)) = self.bodies.get_mut(id.0.slot()) else { return Ok(None) };
        self.report.ticks += 1;
        let tick =
            Tick { dt, id, kind: self.step.kind, ticks: self.ticks, scheduler: self.scheduler };
        let mut tick = W::lend(self.loan, tick);
        panic::catch_unwind(AssertUnwindSafe(|| body.start(self.game, &mut tick)))
    }

    /// Completes a tick that has started, or sends its work off.
    #[inline(never)]
    fn follow_up(&mut self, entry: Entry, turn: Turn, started: Started) -> Flow {
        let Ok(Some(work)) = started else { return self.end_turn(turn, started.map(drop)) };
        self.check_ticks_are_ours()?;
        let Ticks { schedule, flights, .. } = &mut *self.ticks;
        let (Turn { id, dt }, number) = (turn, flights.next_number());
        let name = schedule.name(id).unwrap_or("removed tick");
        self.workers.start(number, Job::new(work, dt), name, Key(entry.key).is_high_priority());
        flights.add(Flight { id, ends: schedule.take_off(id, number, self.phase) });
        Ok(())
    }

    /// Completes a tick that has no work to send off.
    #[inline(always)]
    fn end_turn(&mut self, turn: Turn, outcome: Result<(), Panic>) -> Flow {
        self.check_ticks_are_ours()?;
        self.touch_down(turn.id);
        self.complete(turn, outcome)
    }

    #[inline(always)]
    fn touch_down(&mut self, TickId(id): TickId) {
        if self.ticks.schedule.touch_down(id.index) {
            self.ticks.bodies.set(id.index, None);
        }
    }

    /// Joins the selected flights, and finalizes them in order of registration.
    pub(super) fn land_selected(&mut self) -> Flow {
        let joined = self.workers.join(self.ticks.flights.selected());
        let mut flow = Ok(());
        while let Some((number, id)) = self.ticks.flights.next_selected() {
            let (work, dt) = self.workers.take_back(number);
            let mut body = self.bodies[id.0.slot()].take().expect("a flight keeps its closures");
            self.touch_down(id);
            self.trace(|log, _| log.begin_step());
            let outcome = self.call(id, dt, |game, tick| body.finalize(work, game, tick))?;
            self.trace(|log, ticks| log.continued(id, &ticks.schedule, "finalize"));
            self.bodies[id.0.slot()] = Some(body);
            flow = flow.and(self.complete(Turn { id, dt }, outcome));
        }
        if joined { flow } else { Err(Halt) }
    }

    /// Ends a tick's turn, with its script if all went well.
    #[inline(always)]
    fn complete(&mut self, Turn { id, dt }: Turn, outcome: Result<(), Panic>) -> Flow {
        match outcome {
            Ok(()) if self.ticks.schedule.has_script(id) => self.run_script(id, dt),
            Ok(()) => Ok(()),
            Err(panic) => Err(self.blame(Culprit::Tick(id), &panic)),
        }
    }

    #[inline(never)]
    fn run_script(&mut self, id: TickId, dt: f32) -> Flow {
        let is_server = self.ticks.role() == Role::DedicatedServer;
        let script = self.ticks.scripts.get_mut(&id.0.index);
        let script = script.filter(|script| !is_server || script.on_server == OnServer::Run);
        let Some(mut callback) = script.and_then(|script| script.callback.take()) else {
            return Ok(());
        };
        self.trace(|log, _| log.begin_step());
        let outcome = self.call(id, dt, &mut callback)?;
        self.trace(|log, ticks| log.continued(id, &ticks.schedule, "script"));
        // A script that was replaced meanwhile has left no gap to fill.
        if let Some(Script { callback: gap @ None, .. }) = self.ticks.scripts.get_mut(&id.0.index) {
            *gap = Some(callback);
        }
        outcome.map_err(|panic| self.blame(Culprit::Tick(id), &panic))
    }
}
