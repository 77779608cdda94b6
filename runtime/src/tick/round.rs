//! Runs the ticks of one round: all that is due in a group, or the ticks that those have spawned.

use std::mem;
use std::panic::{self, AssertUnwindSafe};

use super::body::{Panic, Work};
use super::frame::{Flow, Frame, Halt};
use super::queues::Entry;
use super::registry::Script;
use super::schedule::{Blocked, Dispatch, Key, Schedule};
use super::workers::NewJob;
use super::{Culprit, Lender, OnServer, Role, Tick, TickId, Ticks};
use crate::prefetch::{self, AHEAD};

/// What the first phase of a tick has led to: nothing more, work for a worker, or a panic.
type Started = Result<Option<Box<dyn Work>>, Panic>;

/// The length of a block of ticks whose slots are contiguous, and of a block of scattered ticks.
const LONG_BLOCK: usize = 128;
const SHORT_BLOCK: usize = 4;

/// Whether the slots of the next long block seem to be contiguous, as those of a freshly loaded
/// level are. The processor prefetches such memory by itself.
#[inline]
fn are_contiguous(entries: &[Entry]) -> bool {
    entries
        .get(LONG_BLOCK)
        .is_some_and(|last| (last.slot.wrapping_sub(entries[0].slot) as usize) < 2 * LONG_BLOCK)
}

impl<G: 'static, W: Lender> Frame<'_, '_, G, W> {
    /// Runs the round, and then joins the concurrent ticks that end with it.
    pub(super) fn run_round(&mut self) -> Flow {
        self.ticks.bodies.update(self.bodies);
        let (list, range) = self.ticks.schedule.round_entries();
        if !range.is_empty() {
            let entries = mem::take(list);
            let flow = self.catch_drop_panic(|frame| frame.run_entries(&entries[range]));
            self.check_ticks_are_ours()?;
            *self.ticks.schedule.round_entries().0 = entries;
            self.workers.end_group();
            flow?;
        }
        if self.ticks.in_flight.select_ending_by(self.phase.group, &self.ticks.schedule.graph) {
            self.finalize_selected()?;
        }
        Ok(())
    }

    /// Runs the entries a block at a time. Scattered ticks go in short blocks, so that prefetching
    /// later ones overlaps with running the present ones.
    #[inline(never)]
    fn run_entries(&mut self, mut entries: &[Entry]) -> Flow {
        while !entries.is_empty() {
            let length = if are_contiguous(entries) { LONG_BLOCK } else { self.prefetch(entries) };
            let (block, rest) = entries.split_at(length.min(entries.len()));
            self.run_block(block)?;
            entries = rest;
        }
        self.run_woken(None)
    }

    /// Runs the woken ticks that go before `next`, or all of them if there is no `next`.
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
                let count = self.run_fast_path(entries, &mut started);
                self.report.ticks += count + usize::from(started.is_some());
                entries = &entries[count..];
            }
            let [entry, rest @ ..] = entries else { break };
            match started {
                Some((dispatch, started)) => self.follow_up(*entry, dispatch, started)?,
                None => self.run_entry(*entry)?,
            }
            entries = rest;
        }
        Ok(())
    }

    /// The hot loop: runs ticks for as long as they need nothing but a call, and returns how many.
    /// A tick that panics, wakes another or sets a script ends the loop. It has been called but is
    /// not counted, and is left in `unfinished`.
    #[inline(never)]
    fn run_fast_path(
        &mut self,
        entries: &[Entry],
        unfinished: &mut Option<(Dispatch, Started)>,
    ) -> usize {
        let (ticks, bodies, game) = (&mut *self.ticks, &mut self.bodies[..], &mut *self.game);
        let (kind, scheduler) = (self.step.kind, self.scheduler);
        let stop = entries.iter().position(|&entry| {
            let Some(Some(body)) = bodies.get_mut(entry.slot as usize) else { return true };
            let Some(dispatch @ Dispatch { id, dt }) = ticks.schedule.dispatch_fast(entry) else {
                return true;
            };
            let outcome = {
                let mut tick = W::with_parts(self.parts, Tick { dt, id, kind, ticks, scheduler });
                panic::catch_unwind(AssertUnwindSafe(|| body.run(game, &mut tick)))
            };
            if branches::likely(outcome.is_ok() && ticks.schedule.allows_fast_path()) {
                return false;
            }
            *unfinished = Some((dispatch, outcome.map(|()| None)));
            true
        });
        stop.unwrap_or(entries.len())
    }

    /// Runs any tick that the fast path cannot take, if it is due and free to run.
    #[inline(never)]
    fn run_entry(&mut self, entry: Entry) -> Flow {
        match self.ticks.schedule.dispatch(entry) {
            Ok(dispatch) => match self.start(dispatch) {
                Ok(None) => self.complete_at_once(dispatch, Ok(())),
                started => self.follow_up(entry, dispatch, started),
            },
            Err(Blocked::NotNow) => Ok(()),
            Err(Blocked::InFlight) => {
                self.ticks.in_flight.select_before(entry.slot, &self.ticks.schedule.graph);
                self.finalize_selected()
            }
        }
    }

    #[inline(always)]
    fn start(&mut self, dispatch: Dispatch) -> Started {
        self.trace(|log, _| log.begin_step());
        let is_fixed = self.ticks.schedule.graph.has_sub_frame(dispatch.id);
        let mut work = self.in_fixed_step_if(is_fixed, |frame| frame.call_body(dispatch))?;
        self.trace(|log, ticks| log.started(dispatch.id, &ticks.schedule.graph, &mut work));
        Ok(work)
    }

    #[inline(always)]
    fn call_body(&mut self, Dispatch { id, dt }: Dispatch) -> Started {
        let Some(Some(body)) = self.bodies.get_mut(id.0.slot()) else { return Ok(None) };
        self.report.ticks += 1;
        let tick =
            Tick { dt, id, kind: self.step.kind, ticks: self.ticks, scheduler: self.scheduler };
        let mut tick = W::with_parts(self.parts, tick);
        panic::catch_unwind(AssertUnwindSafe(|| body.start(self.game, &mut tick)))
    }

    /// Completes a tick whose first phase has run, or starts its job if it has one.
    #[inline(never)]
    fn follow_up(&mut self, entry: Entry, dispatch: Dispatch, started: Started) -> Flow {
        let Ok(Some(work)) = started else {
            return self.complete_at_once(dispatch, started.map(drop));
        };
        self.check_ticks_are_ours()?;
        let Ticks { schedule: Schedule { graph, .. }, in_flight, .. } = &mut *self.ticks;
        let (Dispatch { id, dt }, number) = (dispatch, in_flight.next_number());
        let name = graph.name(id).unwrap_or("removed tick");
        let high_priority = Key(entry.key).is_high_priority();
        self.workers.start(number, NewJob { work, dt, slot: entry.slot, name, high_priority });
        in_flight.add(id, graph.start_job(id, number, self.phase));
        Ok(())
    }

    /// Completes a tick that has no job to start.
    #[inline(always)]
    fn complete_at_once(&mut self, dispatch: Dispatch, outcome: Result<(), Panic>) -> Flow {
        self.check_ticks_are_ours()?;
        self.end_job(dispatch.id);
        self.complete(dispatch, outcome)
    }

    /// Ends a tick's time in flight. If it was removed meanwhile, this drops its closures.
    #[inline(always)]
    fn end_job(&mut self, TickId(id): TickId) {
        if self.ticks.schedule.graph.end_job(id.index) {
            self.ticks.bodies.set(id.index, None);
        }
    }

    /// Joins the selected jobs, and finalizes their ticks in order of registration.
    pub(super) fn finalize_selected(&mut self) -> Flow {
        let joined = self.workers.join(self.ticks.in_flight.selected());
        let mut flow = Ok(());
        while let Some((number, id)) = self.ticks.in_flight.pop_selected() {
            let (work, dt) = self.workers.take_back(number, id.0.index);
            let mut body =
                self.bodies[id.0.slot()].take().expect("a tick in flight keeps its closures");
            let is_fixed = self.ticks.schedule.graph.has_sub_frame(id);
            self.end_job(id);
            self.trace(|log, _| log.begin_step());
            let outcome = self.in_fixed_step_if(is_fixed, |frame| {
                frame.call(id, dt, |game, tick| body.finalize(work, game, tick))
            })?;
            self.trace(|log, ticks| log.continued(id, &ticks.schedule.graph, "finalize"));
            self.bodies[id.0.slot()] = Some(body);
            flow = flow.and(self.complete(Dispatch { id, dt }, outcome));
        }
        if joined { flow } else { Err(Halt) }
    }

    /// Ends a tick's part in this pass: runs its script, or reports its panic.
    #[inline(always)]
    fn complete(&mut self, Dispatch { id, dt }: Dispatch, outcome: Result<(), Panic>) -> Flow {
        match outcome {
            Ok(()) if self.ticks.schedule.graph.has_script(id) => self.run_script(id, dt),
            Ok(()) => Ok(()),
            Err(panic) => Err(self.fail_with_panic(Culprit::Tick(id), &panic)),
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
        let is_fixed = self.ticks.schedule.graph.has_sub_frame(id);
        let outcome = self.in_fixed_step_if(is_fixed, |frame| frame.call(id, dt, &mut callback))?;
        self.trace(|log, ticks| log.continued(id, &ticks.schedule.graph, "script"));
        // If the script has been replaced or cleared meanwhile, this callback is dropped.
        if let Some(Script { callback: gap @ None, .. }) = self.ticks.scripts.get_mut(&id.0.index) {
            *gap = Some(callback);
        }
        outcome.map_err(|panic| self.fail_with_panic(Culprit::Tick(id), &panic))
    }
}
