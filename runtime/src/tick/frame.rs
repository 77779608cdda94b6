//! Runs a frame: its passes, their groups, and the timers and tickables between those.
//!
//! Only this file and `round.rs` call the host's closures on the game thread. They catch every
//! panic, and whatever goes wrong, each concurrent tick that was prepared is finalized.

use std::panic::{self, AssertUnwindSafe};
use std::{fmt, mem};

use framewright_jobs::Scheduler;

use super::body::{BoxedBody, Panic};
use super::schedule::Phase;
use super::tickables::{RunPoint, Tickable};
use super::trace::{FrameLog, PathStep};
use super::types::{FrameStep, SubFrame};
use super::workers::Workers;
use super::{Culprit, FrameError, FrameKind, Lender, Tick, TickGroup, TickId, Ticks, When};

/// What a frame did, and which of its limits it met.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameReport {
    /// The step in seconds, after the cap and the dilation.
    pub dt: f32,
    /// Whether the host's step was cut down to the cap.
    pub step_was_capped: bool,
    /// How many ticks started.
    pub ticks: usize,
    /// How many calls timers made.
    pub timer_calls: usize,
    /// Calls that looping timers were owed beyond their limits for catching up.
    pub timer_calls_skipped: u64,
    /// How many sub-frames ran.
    pub sub_frames: u32,
    /// Sub-frames' worth of time beyond the limit for catching up.
    pub sub_frames_dropped: u64,
    /// How many rounds of newly spawned ticks ran.
    pub spawn_rounds: u32,
    /// Newly spawned ticks that wait for the next frame, because spawning ran past its limit.
    pub postponed: Vec<TickId>,
    /// While the scheduler is [tracing](Scheduler::start_trace), the longest chain of steps that
    /// had to follow one another: what the frame would cost if a worker were free for every run.
    pub critical_path: Vec<PathStep>,
}

/// Bounds on ticks that spawn ticks.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpawnLimit {
    pub(super) rounds: u32,
    pub(super) ticks: usize,
}

/// The frame cannot go on. Its `error` says why, unless the scheduler gave it up: then the
/// scheduler's scope returns the error.
pub(super) struct Halt;

pub(super) type Flow = Result<(), Halt>;

/// The state of one call of `run_frame`.
pub(super) struct Frame<'a, 'parts, G: 'static, W: Lender> {
    pub(super) ticks: &'a mut Ticks<G, W>,
    /// The ticks' closures, taken out of `ticks`.
    pub(super) bodies: &'a mut Vec<Option<BoxedBody<G, W>>>,
    pub(super) game: &'a mut G,
    pub(super) parts: &'a mut W::Parts<'parts>,
    pub(super) scheduler: &'a Scheduler,
    pub(super) workers: &'a mut dyn Workers,
    pub(super) step: FrameStep,
    /// The collection and group that are running.
    pub(super) phase: Phase,
    /// How many ticks the frame's rounds of spawned ticks have held.
    spawned: usize,
    pub(super) report: FrameReport,
    error: Option<FrameError>,
    /// `None` unless the scheduler is tracing.
    pub(super) log: Option<Box<FrameLog>>,
}

impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Runs a frame, and hands `parts` to its callbacks.
    pub(crate) fn run_frame_with(
        &mut self,
        scheduler: &Scheduler,
        game: &mut G,
        parts: &mut W::Parts<'_>,
        seconds: f64,
    ) -> Result<FrameReport, FrameError> {
        profiling::scope!("ticks");
        if self.bodies.is_in_frame() {
            return Err(FrameError::Reentered);
        }
        let step = self.clock.advance(seconds)?;
        W::set_time(parts, self.time());
        let report = FrameReport {
            dt: step.dt,
            step_was_capped: step.was_capped,
            sub_frames: step.sub_frames,
            sub_frames_dropped: step.sub_frames_dropped,
            ..FrameReport::default()
        };
        let (mut bodies, mut worker_memory) =
            (self.bodies.take(), mem::take(&mut self.worker_memory));
        let result = worker_memory.with_workers(scheduler, |workers| {
            let (ticks, bodies, phase) = (&mut *self, &mut bodies, Phase::default());
            let (spawned, error) = (0, None);
            Frame {
                ticks,
                bodies,
                game,
                parts,
                scheduler,
                workers,
                step,
                phase,
                spawned,
                report,
                error,
                log: FrameLog::if_tracing(scheduler),
            }
            .run()
        });
        // If a callback has put other ticks in the place of these, the new ones are left as they are.
        if self.bodies.is_in_frame() {
            self.worker_memory = worker_memory;
            self.bodies.restore(bodies);
            self.schedule.end_frame(self.clock.times, result.is_err());
            self.timers.abandon_pass();
        }
        result
    }
}

impl<G: 'static, W: Lender> Frame<'_, '_, G, W> {
    fn run(mut self) -> Result<FrameReport, FrameError> {
        _ = self.catch_drop_panic(Self::run_passes);
        // Whatever has gone wrong, each tick that was prepared is finalized.
        while self
            .ticks
            .in_flight
            .select_ending_by(TickGroup::LastDemotable, &self.ticks.schedule.graph)
        {
            _ = self.catch_drop_panic(Self::finalize_selected);
        }
        while !self.ticks.bodies.is_up_to_date() {
            _ = self.catch_drop_panic(|frame| {
                frame.ticks.bodies.update(frame.bodies);
                Ok(())
            });
        }
        if let Some(log) = self.log {
            self.report.critical_path = log.finish();
        }
        self.error.map_or(Ok(self.report), Err)
    }

    /// Calls `note` if the scheduler is tracing.
    #[inline(always)]
    pub(super) fn trace(&mut self, note: impl FnOnce(&mut FrameLog, &Ticks<G, W>)) {
        if let Some(log) = &mut self.log {
            std::hint::cold_path();
            note(log, self.ticks);
        }
    }

    /// Catches the panic of a closure that is being dropped. `call` catches those of callbacks.
    pub(super) fn catch_drop_panic(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        panic::catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|panic| {
            Err(self.fail(FrameError::panicked(None, "a closure being dropped", &*panic)))
        })
    }

    /// Each sub-frame that has to be caught up on gets a pass of its own. The last one shares the
    /// frame's main pass.
    fn run_passes(&mut self) -> Flow {
        for _ in 1..self.step.sub_frames {
            let sub_frame = self.ticks.clock.begin_sub_frame(&self.step);
            self.run_pass(false, Some(sub_frame))?;
        }
        let has_sub_frame = self.step.sub_frames > 0;
        let sub_frame = has_sub_frame.then(|| self.ticks.clock.begin_sub_frame(&self.step));
        self.run_pass(true, sub_frame)
    }

    fn run_pass(&mut self, is_main: bool, sub_frame: Option<SubFrame>) -> Flow {
        self.ticks.schedule.begin_pass(&self.step, is_main, sub_frame);
        let mut next = Some(0);
        while let Some(collection) = next {
            for group in TickGroup::ALL {
                self.phase = Phase { collection, group };
                self.run_group()?;
                if is_main && collection == 0 && group == TickGroup::PostPhysics {
                    self.run_timers()?;
                    self.run_tickables(RunPoint::AfterTimers)?;
                }
            }
            next = self.ticks.schedule.levels.collection_after(collection);
        }
        if sub_frame.is_some() {
            self.run_tickables(RunPoint::AfterSubFrame)?;
        }
        Ok(())
    }

    fn run_group(&mut self) -> Flow {
        let group = self.phase.group;
        self.trace(|log, _| log.begin_group());
        self.ticks.schedule.begin_round(self.phase);
        self.run_round()?;
        self.run_spawned_rounds()?;
        self.trace(|log, _| log.end_group(group));
        Ok(())
    }

    /// Runs rounds of newly spawned ticks until there are none, or the spawn limit is reached.
    fn run_spawned_rounds(&mut self) -> Flow {
        let mut rounds = 0;
        while let size @ 1.. = self.ticks.schedule.begin_round(self.phase) {
            let limit = self.ticks.spawn_limit;
            if rounds >= limit.rounds || self.spawned >= limit.ticks {
                log::warn!(
                    "{size} ticks spawned in {:?} wait for the next frame",
                    self.phase.group
                );
                self.ticks.schedule.postpone_round(&mut self.report.postponed);
                break;
            }
            rounds += 1;
            self.spawned += size;
            self.report.spawn_rounds += 1;
            self.run_round()?;
        }
        Ok(())
    }

    fn run_timers(&mut self) -> Flow {
        if self.step.kind != FrameKind::Normal {
            return Ok(());
        }
        self.trace(|log, _| log.begin_step());
        self.ticks.timers.begin_pass(self.step.now[0]);
        while let Some((id, dt, mut callback)) = self.ticks.timers.next() {
            self.report.timer_calls += 1;
            let outcome = self.call(id, dt, &mut callback)?;
            self.ticks.timers.give_back(id, callback);
            outcome.map_err(|panic| self.fail_with_panic(Culprit::Timer(id), &panic))?;
        }
        if self.report.timer_calls > 0 {
            self.trace(|log, _| _ = log.end_step("timers".into()));
        }
        self.report.timer_calls_skipped = self.ticks.timers.skipped_calls;
        self.run_spawned_rounds()
    }

    fn run_tickables(&mut self, point: RunPoint) -> Flow {
        for index in 0..self.ticks.tickables.begin(point) {
            let is_fixed = matches!(point, RunPoint::AfterSubFrame);
            self.in_fixed_step_if(is_fixed, |frame| frame.run_tickable((point, index)))?;
        }
        self.run_spawned_rounds()
    }

    fn run_tickable(&mut self, place: (RunPoint, usize)) -> Flow {
        let Ticks { tickables, schedule, .. } = &mut *self.ticks;
        let Some((id, dt, tickable)) = tickables.get(place, schedule.pass(), schedule.role())
        else {
            return Ok(());
        };
        let is_wanted = match &tickable.when {
            When::Always => Ok(true),
            When::If(condition) => panic::catch_unwind(AssertUnwindSafe(|| condition(self.game))),
            When::Never => Ok(false),
        };
        let outcome = match tickable.callback.take_if(|_| matches!(is_wanted, Ok(true))) {
            None => is_wanted.map(drop),
            Some(mut callback) => {
                self.trace(|log, _| log.begin_step());
                let outcome = self.call(id, dt, &mut callback)?;
                self.trace(|log, ticks| {
                    let name = ticks.tickables.pool.value(id.0).map(Tickable::name);
                    log.end_step(name.unwrap_or("removed tickable").into());
                });
                if let Some(tickable) = self.ticks.tickables.pool.value_mut(id.0) {
                    tickable.callback = Some(callback);
                }
                outcome
            }
        };
        outcome.map_err(|panic| self.fail_with_panic(Culprit::Tickable(id), &panic))
    }

    /// Runs `work`. If it is a part of the present fixed step, the owner of the ticks is told so for
    /// that long.
    #[inline(always)]
    pub(super) fn in_fixed_step_if<R>(
        &mut self,
        is_fixed: bool,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        if is_fixed {
            W::set_fixed_step(self.parts, self.ticks.clock.fixed_step());
        }
        let result = work(self);
        if is_fixed {
            W::set_fixed_step(self.parts, None);
        }
        result
    }

    /// Calls one of the host's closures. The inner result holds its panic.
    #[inline(always)]
    pub(super) fn call<Id, R>(
        &mut self,
        id: Id,
        dt: f32,
        callback: impl FnOnce(&mut G, &mut W::Tick<'_, G, Id>) -> R,
    ) -> Result<Result<R, Panic>, Halt> {
        let (kind, scheduler) = (self.step.kind, self.scheduler);
        let outcome = {
            let mut tick =
                W::with_parts(self.parts, Tick { dt, id, kind, ticks: self.ticks, scheduler });
            panic::catch_unwind(AssertUnwindSafe(|| callback(self.game, &mut tick)))
        };
        self.check_ticks_are_ours().map(|()| outcome)
    }

    /// Fails if a callback has replaced the running `Ticks`, as it can through `&mut`.
    #[inline(always)]
    pub(super) fn check_ticks_are_ours(&mut self) -> Flow {
        if self.ticks.bodies.is_in_frame() { Ok(()) } else { Err(self.fail(FrameError::Reentered)) }
    }

    #[cold]
    pub(super) fn fail_with_panic(&mut self, culprit: Culprit, panic: &Panic) -> Halt {
        let (name, id): (_, &dyn fmt::Debug) = match &culprit {
            Culprit::Tick(id) => (self.ticks.name(*id), id),
            Culprit::Timer(id) => (None, id),
            Culprit::Tickable(id) => {
                (self.ticks.tickables.pool.value(id.0).map(Tickable::name), id)
            }
        };
        let name = name.map_or_else(|| format!("{id:?}"), str::to_owned);
        self.fail(FrameError::panicked(Some(culprit), name, &**panic))
    }

    /// Ends the frame. Only its first error is reported.
    #[cold]
    fn fail(&mut self, error: FrameError) -> Halt {
        self.error.get_or_insert(error);
        Halt
    }
}
