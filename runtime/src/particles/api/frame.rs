//! A frame of effects: `begin_frame`, then `prepare`, the job and `finalize` for each tick group, and
//! then `end_frame`.
//!
//! Only the job runs on workers. [`Effects::step`] calls the phases one after another, and a
//! [`World`](crate::World) calls them from its ticks, so that other ticks overlap the job.

use super::Effects;
use crate::particles::data::{EffectError, InstanceId, Status, Ticking};
use crate::particles::emitter::ParticleEvent;
use crate::particles::manager::{JobKind, Panic, SimulationJob};
use crate::tick::TickGroup;
use framewright_jobs::Scheduler;
use std::panic::{self, AssertUnwindSafe};

type Handler = Box<dyn FnMut(&mut Effects, InstanceId)>;

/// How far the frame has come, and what it has to tell the host.
#[derive(Default)]
pub(super) struct FrameState {
    /// Whether a frame has begun and not yet ended.
    pub(super) is_running: bool,
    /// Whether any group has been given time, so that the channels' rows have been used.
    has_time: bool,
    /// What the host wants called for each finished instance. It is taken out for the call.
    handler: Option<Handler>,
    is_in_handler: bool,
    events: Vec<ParticleEvent>,
    /// An instance is listed once for each time that it has finished.
    finished: Vec<InstanceId>,
}

fn check_step(seconds: f32) -> Result<(), EffectError> {
    let is_sound = seconds >= 0.0 && seconds.is_finite();
    is_sound.then_some(()).ok_or(EffectError::OutOfRange("a step must be finite and not negative"))
}

impl Effects {
    /// Simulates one frame of `seconds`, group by group. A [`World`](crate::World) does this itself.
    pub fn step(&mut self, scheduler: &Scheduler, seconds: f32) -> Result<(), EffectError> {
        check_step(seconds)?;
        if self.frame.is_running || self.frame.is_in_handler {
            return Err(EffectError::InFlight);
        }
        self.begin_frame();
        let groups = panic::catch_unwind(AssertUnwindSafe(|| {
            for group in TickGroup::ALL {
                if self.prepare(group, seconds) {
                    self.jobs.get(JobKind::Group(group)).run(scheduler);
                    self.finalize(group);
                }
            }
        }));
        self.end_frame();
        groups.map_or_else(|panic| panic::resume_unwind(panic), Ok)
    }

    /// Simulates `seconds` of an instance whose ticking is [`Ticking::Manual`], and finalizes it.
    /// This is no frame: its events join the current frame's, and channels keep their rows.
    pub fn advance(
        &mut self,
        scheduler: &Scheduler,
        id: InstanceId,
        seconds: f32,
    ) -> Result<(), EffectError> {
        check_step(seconds)?;
        if self.instances.get(id)?.ticking != Ticking::Manual {
            return Err(EffectError::NotManual);
        }
        if self.frame.is_in_handler {
            return Err(EffectError::InFlight);
        }
        self.instances.migrate(&self.registry, &mut self.batches, id, self.frame.is_running)?;
        let job = JobKind::Manual(self.instances.get(id)?.batch());
        self.jobs.dispatch(job, seconds, &mut self.batches, &self.channels);
        self.jobs.get(job).run(scheduler);
        self.complete(job);
        Ok(())
    }

    /// Sets what finalize calls, once, for each instance that has finished. It may restart or
    /// release any instance, and spawn new ones.
    pub fn on_finished(&mut self, handler: impl FnMut(&mut Self, InstanceId) + 'static) {
        self.frame.handler = Some(Box::new(handler));
    }

    /// The reported events since this frame began: by tick group, instance, step, emitter, kind
    /// and particle.
    pub fn events(&self) -> &[ParticleEvent] {
        &self.frame.events
    }

    /// The instances that have finished since this frame began. Some may have been released.
    pub fn finished(&self) -> &[InstanceId] {
        &self.frame.finished
    }

    /// Does the work that needs every batch to be idle, before any has stepped.
    pub(crate) fn begin_frame(&mut self) {
        self.frame.events.clear();
        self.frame.finished.clear();
        self.registry.apply_reloads(&mut self.batches);
        self.instances.migrate_all(&self.registry, &mut self.batches);
        self.budgets.enforce(&self.registry, &self.instances, &mut self.batches);
        self.frame.is_running = true;
    }

    /// Moves the group's batches into its job. Until `finalize`, calls on their instances are queued.
    /// Returns false if the group has no instances.
    pub(crate) fn prepare(&mut self, group: TickGroup, seconds: f32) -> bool {
        self.frame.has_time |= seconds > 0.0;
        if self.batches.population(group) == 0 {
            return false;
        }
        self.budgets.enforce_on_starts(&self.registry, &self.instances, &mut self.batches, group);
        self.jobs.dispatch(JobKind::Group(group), seconds, &mut self.batches, &self.channels);
        true
    }

    /// The job to run between a group's `prepare` and its `finalize`.
    pub(crate) fn job(&self, group: TickGroup) -> SimulationJob {
        self.jobs.get(JobKind::Group(group)).clone()
    }

    /// Takes the group's batches back, and tells the host what has happened in them.
    pub(crate) fn finalize(&mut self, group: TickGroup) {
        self.complete(JobKind::Group(group));
    }

    pub(crate) fn end_frame(&mut self) {
        self.batches.end_frame();
        if std::mem::take(&mut self.frame.has_time) {
            self.channels.end_frame();
        }
        self.frame.is_running = false;
    }

    /// A panic of the host's, in the job or in the handler, is resumed only when all is in order.
    fn complete(&mut self, job: JobKind) {
        let FrameState { events, finished, .. } = &mut self.frame;
        let first = finished.len();
        let in_job = self.jobs.get(job).complete(&mut self.batches, events, finished);
        let in_handler = self.report_finished(first);
        if let Some(panic) = in_job.or(in_handler) {
            panic::resume_unwind(panic);
        }
    }

    /// Calls the handler for the finished instances from `first` on, and releases those that release
    /// themselves. If the handler panics it goes on with the others, and returns the first panic.
    fn report_finished(&mut self, first: usize) -> Option<Panic> {
        let mut panic = None;
        for index in first..self.frame.finished.len() {
            // The handler may have put new effects in the place of these.
            let Some(&id) = self.frame.finished.get(index) else { break };
            if self.instances.contains(id) {
                panic = panic.or(self.call_handler(id).err());
            }
            // It may have been restarted or released since, by the handler or by a queued command.
            let is_last = self.frame.finished.get(index + 1) != Some(&id);
            if is_last
                && self.instances.get(id).is_ok_and(|slot| slot.auto_release)
                && self.status(id) == Some(Status::Complete)
            {
                self.release(id).ok();
            }
        }
        panic
    }

    fn call_handler(&mut self, id: InstanceId) -> std::thread::Result<()> {
        let Some(mut handler) = self.frame.handler.take() else { return Ok(()) };
        self.frame.is_in_handler = true;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| handler(self, id)));
        self.frame.is_in_handler = false;
        // If the handler has set another, that one stays.
        self.frame.handler.get_or_insert(handler);
        outcome
    }
}
