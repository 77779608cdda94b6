//! A frame of effects: `begin_frame`, then `prepare`, the job and `finalize` for each tick group, and
//! then `end_frame`.
//!
//! Only the job runs on workers. [`Effects::step`] calls the phases one after another, and a
//! [`World`](crate::World) calls them from its ticks, so that other ticks overlap the job.

use super::Effects;
use crate::particles::data::{EffectError, InstanceId, Status, Ticking};
use crate::particles::emitter::ParticleEvent;
use crate::particles::manager::{JobKind, Panic, SimulationJob};
use crate::peak::Peak;
use crate::tick::TickGroup;
use framewright_jobs::Scheduler;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

type Handler = Box<dyn FnMut(&mut Effects, InstanceId)>;

/// A condition that holds for as long as a [`Hold`] on it exists.
///
/// A handler can move the whole `Effects` elsewhere through its `&mut`. A plain flag in them could
/// then never be cleared, and they would refuse to step for ever.
#[derive(Default)]
struct Condition(Rc<()>);

struct Hold(Rc<()>);

impl Condition {
    fn hold(&self) -> Hold {
        Hold(self.0.clone())
    }

    fn holds(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    fn is_held_by(&self, hold: &Hold) -> bool {
        Rc::ptr_eq(&self.0, &hold.0)
    }
}

/// The caller keeps this from `begin_frame` to `end_frame`.
pub(crate) struct RunningFrame {
    _running: Hold,
    /// Whether time passes for the host. If it does and a group gets none, the game is paused.
    takes_time: bool,
}

/// How far the frame has come, and what it has to tell the host.
#[derive(Default)]
pub(super) struct FrameState {
    running: Condition,
    in_handler: Condition,
    /// For each group, whether it has been given time in this frame.
    has_time: [bool; TickGroup::ALL.len()],
    /// For each group, whether it has been prepared and not yet finalized.
    in_flight: [bool; TickGroup::ALL.len()],
    /// What the host wants called for each finished instance. It is taken out for the call.
    handler: Option<Handler>,
    events: Vec<ParticleEvent>,
    /// An instance is listed once for each time that it has finished.
    finished: Vec<InstanceId>,
    /// The user data of the first of `finished`. That of the others is zero.
    finished_data: Vec<u64>,
    /// How many of `finished` the handler has been called for.
    reported: usize,
    /// That of the lists which grow with the instances and their events.
    peak: Peak,
}

impl FrameState {
    /// Whether a frame has begun and not yet ended.
    pub(super) fn is_running(&self) -> bool {
        self.running.holds()
    }
}

fn check_step(seconds: f32) -> Result<(), EffectError> {
    let is_sound = seconds >= 0.0 && seconds.is_finite();
    is_sound.then_some(()).ok_or(EffectError::OutOfRange("a step must be finite and not negative"))
}

impl Effects {
    /// Simulates one frame of `seconds`, group by group. A [`World`](crate::World) does this itself.
    pub fn step(&mut self, scheduler: &Scheduler, seconds: f32) -> Result<(), EffectError> {
        check_step(seconds)?;
        if self.frame.is_running() || self.frame.in_handler.holds() {
            return Err(EffectError::InFlight);
        }
        let frame = self.begin_frame(seconds > 0.0);
        let groups = panic::catch_unwind(AssertUnwindSafe(|| {
            for group in TickGroup::ALL {
                if self.prepare(group, seconds) {
                    self.jobs.get(JobKind::Group(group)).run(scheduler);
                    self.finalize(group);
                }
            }
        }));
        self.end_frame(frame);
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
        if self.frame.in_handler.holds() {
            return Err(EffectError::InFlight);
        }
        self.instances.migrate(&self.registry, &mut self.batches, id, self.frame.is_running())?;
        let job = JobKind::Manual(self.instances.get(id)?.batch());
        self.jobs.dispatch(job, seconds, &mut self.batches, (&self.channels, &self.surfaces));
        self.jobs.get(job).run(scheduler);
        self.complete(job);
        Ok(())
    }

    /// Sets what finalize calls, once, for each instance that has finished. It may restart or
    /// release any instance, spawn new ones, and even replace all the effects. Only `step` and
    /// `advance` are refused.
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

    /// The [user data](Self::set_user_data) of each of [`finished`](Self::finished), as it was when the
    /// completion was published, and so before any automatic release.
    pub fn finished_user_data(&self) -> impl ExactSizeIterator<Item = u64> {
        let data = &self.frame.finished_data;
        (0..self.frame.finished.len()).map(|index| data.get(index).copied().unwrap_or(0))
    }

    /// Does the work that needs every batch to be idle, before any has stepped.
    pub(crate) fn begin_frame(&mut self, takes_time: bool) -> RunningFrame {
        self.fixed_step = None;
        self.frame.events.clear();
        // Some are unreported only if the effects were moved away in the middle of a frame.
        let reported = std::mem::take(&mut self.frame.reported);
        self.frame.finished.drain(..reported);
        self.frame.finished_data.drain(..reported.min(self.frame.finished_data.len()));
        self.frame.has_time.fill(false);
        TickGroup::ALL.into_iter().for_each(|group| self.recall(group));
        self.registry.apply_reloads(&mut self.batches);
        self.instances.migrate_all(&self.registry, &mut self.batches);
        self.compaction.run(&self.registry, &mut self.instances, &mut self.batches);
        self.budgets.enforce(&self.registry, &self.instances, &mut self.batches);
        RunningFrame { _running: self.frame.running.hold(), takes_time }
    }

    /// Moves the group's batches into its job. Until `finalize`, calls on their instances are queued.
    /// Returns false if the group has no instances to simulate.
    pub(crate) fn prepare(&mut self, group: TickGroup, seconds: f32) -> bool {
        self.frame.has_time[group as usize] |= seconds > 0.0;
        self.recall(group);
        if self.batches.population(group) == 0 {
            return false;
        }
        self.budgets.enforce_on_starts(&self.registry, &self.instances, &mut self.batches, group);
        let has_work = self.jobs.dispatch(
            JobKind::Group(group),
            seconds,
            &mut self.batches,
            (&self.channels, &self.surfaces),
        );
        self.frame.in_flight[group as usize] = has_work;
        has_work
    }

    /// The job to run between a group's `prepare` and its `finalize`.
    pub(crate) fn job(&self, group: TickGroup) -> SimulationJob {
        self.jobs.get(JobKind::Group(group)).clone()
    }

    /// Takes the group's batches back, and tells the host what has happened in them.
    pub(crate) fn finalize(&mut self, group: TickGroup) {
        self.frame.in_flight[group as usize] = false;
        self.complete(JobKind::Group(group));
    }

    pub(crate) fn end_frame(&mut self, frame: RunningFrame) {
        TickGroup::ALL.into_iter().for_each(|group| self.recall(group));
        if frame.takes_time && self.frame.has_time.contains(&false) {
            self.batches.note_pause(|group| !self.frame.has_time[group as usize]);
        }
        self.new_bursts.end_frame(&self.instances, &mut self.batches);
        self.batches.end_frame();
        if self.frame.has_time.contains(&true) {
            self.channels.end_frame();
        }
        self.shrink_after_peak();
    }

    /// Shrinks the lists that belong to no one effect.
    fn shrink_after_peak(&mut self) {
        /// About what an instance takes in them, if it is in all.
        const INSTANCE_BYTES: usize = 256;
        let FrameState { events, finished, finished_data, peak, .. } = &mut self.frame;
        if peak.has_passed(self.instances.len() * INSTANCE_BYTES + size_of_val(&events[..])) {
            events.shrink_to_fit();
            finished.shrink_to_fit();
            finished_data.shrink_to_fit();
            self.occlusion.shrink_to_fit();
            self.draw_overrides.shrink_to_fit();
            self.user_data.shrink_to_fit();
            self.poses.shrink_to_fit();
            self.instances.shrink_to_fit();
            self.attachments.shrink_to_fit();
            self.compaction.shrink_to_fit();
            self.budgets.shrink_to_fit();
            self.jobs.shrink_to_fit();
        }
    }

    /// Takes back the batches of a group that was never finalized, because the host moved the
    /// effects out of their world while it was in flight.
    fn recall(&mut self, group: TickGroup) {
        if std::mem::take(&mut self.frame.in_flight[group as usize]) {
            self.take_back(JobKind::Group(group));
        }
    }

    /// Returns a job's batches to their slots, and publishes its events and completions.
    fn take_back(&mut self, job: JobKind) -> Option<Panic> {
        let FrameState { events, finished, finished_data, .. } = &mut self.frame;
        let (first_event, first_finished) = (events.len(), finished.len());
        let panic = self.jobs.get(job).complete(&mut self.batches, events, finished);
        if !self.user_data.is_empty() {
            let data_of = |id: &InstanceId| self.user_data.get(id).copied().unwrap_or(0);
            events[first_event..].iter_mut().for_each(|it| it.user_data = data_of(&it.instance));
            finished_data.resize(first_finished, 0);
            finished_data.extend(finished[first_finished..].iter().map(data_of));
        }
        panic
    }

    /// A panic of the host's, in the job or in the handler, is resumed only when all is in order.
    fn complete(&mut self, job: JobKind) {
        let in_job = self.take_back(job);
        let in_handler = self.report_finished();
        if let Some(panic) = in_job.or(in_handler) {
            panic::resume_unwind(panic);
        }
    }

    /// Calls the handler for the instances that have newly finished, and releases those that release
    /// themselves. If the handler panics it goes on with the others, and returns the first panic.
    fn report_finished(&mut self) -> Option<Panic> {
        let (in_handler, mut panic) = (self.frame.in_handler.hold(), None);
        while let Some(&id) = self.frame.finished.get(self.frame.reported) {
            self.frame.reported += 1;
            if self.instances.contains(id) {
                panic = panic.or(self.call_handler(id).err());
            }
            // If the handler has put other effects in the place of these, the ids mean nothing there.
            if !self.frame.in_handler.is_held_by(&in_handler) {
                break;
            }
            // It may have been restarted or released since, by the handler or by a queued command.
            let is_last = self.frame.finished.get(self.frame.reported) != Some(&id);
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
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| handler(self, id)));
        // If the handler has set another, that one stays.
        self.frame.handler.get_or_insert(handler);
        outcome
    }
}
