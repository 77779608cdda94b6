//! Runs the ticks of one batch: a group, or a round of newly spawned ticks.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{iter, mem};

use super::{Flow, Frame, Halt};
use crate::tick::body::{Panic, Work};
use crate::tick::flights::Flight;
use crate::tick::prefetch::{self, AHEAD};
use crate::tick::registry::Script;
use crate::tick::roster::Entry;
use crate::tick::schedule::{Key, Obstacle, Turn};
use crate::tick::workers::Job;
use crate::tick::{FrameError, Lender, OnServer, Role, Tick, TickId, Ticks, WorkerTick};

/// What the first phase of a tick has led to: nothing more, work for a worker, or a panic.
type Started = Result<Option<Arc<dyn Work>>, Panic>;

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
            flow?;
        }
        if self.ticks.flights.select_ending_by(self.phase.group) {
            self.land_selected()?;
        }
        Ok(())
    }

    fn run_entries(&mut self, entries: &[Entry]) -> Flow {
        let blocks = || entries.chunks(AHEAD);
        let ahead = |count| blocks().skip(count).chain(iter::repeat(&[][..]));
        for ((block, near), far) in blocks().zip(ahead(1)).zip(ahead(2)) {
            self.prefetch(near, far);
            self.run_block(block)?;
        }
        Ok(())
    }

    /// Asks for the records of the `far` ticks, and for the closures of the `near` ones, whose
    /// records have arrived. Ticks that lie in a row are left to the processor.
    #[inline]
    fn prefetch(&self, near: &[Entry], far: &[Entry]) {
        let scattered = |block: &[Entry]| match block {
            [first, .., last] => last.slot.wrapping_sub(first.slot) as usize >= 2 * AHEAD,
            _ => false,
        };
        if scattered(far) {
            for entry in far {
                self.ticks.schedule.prefetch(entry.slot);
                prefetch::start_of(&self.bodies[entry.slot as usize]);
            }
        }
        if scattered(near) {
            let bodies = near.iter().filter_map(|entry| self.bodies[entry.slot as usize].as_ref());
            bodies.for_each(|body| prefetch::start_of(&**body));
        }
    }

    /// The hot loop. Whatever needs more than a call leaves it for `run_entry` or `follow_up`.
    #[inline(never)]
    fn run_block(&mut self, entries: &[Entry]) -> Flow {
        for entry in entries {
            if let Some(turn) = self.ticks.schedule.simple_turn(entry.slot) {
                match self.start(turn) {
                    Ok(None) if self.ticks.schedule.is_calm() => continue,
                    started => self.follow_up(*entry, turn, started)?,
                }
            } else {
                self.run_entry(*entry)?;
            }
            while let Some(woken) = self.ticks.schedule.next_woken() {
                self.run_entry(woken)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn run_entry(&mut self, entry: Entry) -> Flow {
        match self.ticks.schedule.turn(entry) {
            Ok(turn) => match self.start(turn) {
                Ok(None) => self.check_ticks_are_ours().and_then(|()| self.complete(turn, Ok(()))),
                started => self.follow_up(entry, turn, started),
            },
            Err(Obstacle::NotNow) => Ok(()),
            Err(Obstacle::InFlight) => {
                self.ticks.flights.select(self.ticks.schedule.flights_before(entry.slot));
                self.land_selected()
            }
        }
    }

    #[inline(always)]
    fn start(&mut self, Turn { id, dt }: Turn) -> Started {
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
        self.check_ticks_are_ours()?;
        let Ok(Some(work)) = started else { return self.complete(turn, started.map(drop)) };
        let Ticks { schedule, flights, .. } = &mut *self.ticks;
        let key = Key(entry.key);
        let (number, name) =
            (flights.next_number(), schedule.name(turn.id).unwrap_or("removed tick"));
        self.workers
            .start(number, Job { name, work, dt: turn.dt, high_priority: key.is_high_priority() });
        let ends = schedule.take_off(turn.id, number, self.phase);
        let body = self.bodies[entry.slot as usize].take().expect("it has just been called");
        flights.add(Flight { turn, serial: key.serial(), ends, body });
        Ok(())
    }

    /// Joins the selected flights, and finalizes them in order of registration.
    pub(super) fn land_selected(&mut self) -> Flow {
        let joined = self.workers.join(self.ticks.flights.selected());
        let mut flow = Ok(());
        while let Some(Flight { turn, mut body, .. }) = self.ticks.flights.next_selected() {
            if !joined {
                body.run_here(&WorkerTick { dt: turn.dt, scheduler: self.scheduler });
            }
            self.ticks.schedule.touch_down(turn.id);
            let outcome = self.call(turn.id, turn.dt, |game, tick| body.finalize(game, tick))?;
            if let Ok(slot) = self.ticks.schedule.slot(turn.id) {
                self.bodies[slot as usize] = Some(body);
            }
            flow = flow.and(self.complete(turn, outcome));
        }
        if joined { flow } else { Err(Halt) }
    }

    /// Ends a tick's turn, with its script if all went well.
    #[inline(always)]
    fn complete(&mut self, Turn { id, dt }: Turn, outcome: Result<(), Panic>) -> Flow {
        match outcome {
            Ok(()) if self.ticks.schedule.has_script(id) => self.run_script(id, dt),
            Ok(()) => Ok(()),
            Err(panic) => Err(self.blame_tick(id, &panic)),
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
        let outcome = self.call(id, dt, &mut callback)?;
        // A script that was replaced meanwhile has left no gap to fill.
        if let Some(Script { callback: gap @ None, .. }) = self.ticks.scripts.get_mut(&id.0.index) {
            *gap = Some(callback);
        }
        outcome.map_err(|panic| self.blame_tick(id, &panic))
    }

    #[cold]
    fn blame_tick(&mut self, id: TickId, panic: &Panic) -> Halt {
        let name = self.ticks.name(id).map_or_else(|| format!("{id:?}"), str::to_owned);
        self.fail(FrameError::panicked(name, &**panic))
    }
}
