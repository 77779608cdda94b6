//! Hands batches to the workers, and takes them back.
//!
//! `dispatch` moves batches out of their slots into a job, and `complete` moves them back. Between
//! the two they are *in flight*, and otherwise *idle*. Only one side has a batch at any time, so
//! particles need no locks.

use super::batches::Batches;
#[cfg(any(test, feature = "validate"))]
use super::registry::Registry;
use crate::particles::batch::{Batch, SharedInputs};
use crate::particles::data::{Channels, CollisionQuery, InstanceId, Surfaces, Ticking};
use crate::particles::emitter::ParticleEvent;
use crate::particles::plan::ScratchPool;
use crate::tick::TickGroup;
use fearless_simd::Level;
use framewright_jobs::{Scheduler, with_default_float_mode};
use glam::DVec3;
use parking_lot::Mutex;
use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

pub(crate) type Panic = Box<dyn Any + Send>;

struct JobData {
    shared: SharedInputs,
    seconds: f32,
    /// Each with the index of its slot.
    batches: Vec<(usize, Box<Batch>)>,
    /// A panic of the host's collision query waits here until the batches are back in their slots.
    panic: Option<Panic>,
}

/// A handle to the batches that are simulated together. Dispatching, running and completing follow
/// one another, so the lock is never contended.
#[derive(Clone)]
pub(crate) struct SimulationJob(Arc<Mutex<JobData>>);

impl SimulationJob {
    fn new(scratch_pool: Arc<ScratchPool>) -> Self {
        let shared = SharedInputs {
            scratch_pool,
            simd: Level::baseline(),
            channels: Vec::new(),
            surfaces: None,
            query: None,
            times_emitters: false,
            camera: DVec3::ZERO,
        };
        Self(Arc::new(Mutex::new(JobData {
            shared,
            seconds: 0.0,
            batches: Vec::new(),
            panic: None,
        })))
    }

    /// Simulates the batches in parallel. Any thread may call it.
    pub(crate) fn run(&self, scheduler: &Scheduler) {
        profiling::scope!("simulate effects");
        let JobData { shared, seconds, batches, panic } = &mut *self.0.lock();
        shared.scratch_pool.reserve_threads(scheduler.workers() + 1);
        let simulate = |(_, batch): &mut (usize, Box<Batch>)| {
            with_default_float_mode(|| batch.simulate(*seconds, shared, scheduler));
            batch.end_simulation();
        };
        *panic = panic::catch_unwind(AssertUnwindSafe(|| {
            scheduler.for_each(&mut batches[..], simulate)
        }))
        .err();
    }

    /// Returns the batches to their slots, and appends their events and finished instances in an
    /// order that does not depend on how instances are batched.
    pub(crate) fn complete(
        &self,
        batches: &mut Batches,
        events: &mut Vec<ParticleEvent>,
        finished: &mut Vec<InstanceId>,
    ) -> Option<Panic> {
        let data = &mut *self.0.lock();
        data.batches.iter_mut().for_each(|(_, batch)| batch.write_due_gpu_steps(&data.shared));
        data.shared.channels.clear();
        data.shared.surfaces = None;
        let (first_event, first_finished) = (events.len(), finished.len());
        for (index, mut batch) in data.batches.drain(..) {
            events.append(&mut batch.events);
            batch.take_finished(finished);
            batch.drop_played_bursts(data.seconds);
            batches.wake(index).complete(batch);
        }
        events[first_event..].sort_unstable_by_key(|event| (event.instance, event.sequence));
        finished[first_finished..].sort_unstable();
        data.panic.take()
    }
}

/// Says which job, and so which batches go into it.
#[derive(Clone, Copy)]
pub(crate) enum JobKind {
    /// All the batches of a tick group that tick with the frame.
    Group(TickGroup),
    /// The batch in this slot, whose one instance the host advances.
    Manual(usize),
}

/// The jobs, and the settings that each takes with it when it is dispatched.
pub(crate) struct Jobs {
    groups: [SimulationJob; TickGroup::ALL.len()],
    manual: SimulationJob,
    pub(crate) scratch_pool: Arc<ScratchPool>,
    pub(crate) simd: Level,
    pub(crate) query: Option<Arc<CollisionQuery>>,
    pub(crate) times_emitters: bool,
    /// The camera that the host has set, and the position of its world's first view.
    pub(crate) camera: Option<DVec3>,
    pub(crate) first_view: DVec3,
}

impl Default for Jobs {
    fn default() -> Self {
        let scratch_pool = Arc::<ScratchPool>::default();
        let job = || SimulationJob::new(scratch_pool.clone());
        let (groups, manual) = (std::array::from_fn(|_| job()), job());
        Self {
            groups,
            manual,
            scratch_pool,
            simd: Level::new(),
            query: None,
            times_emitters: false,
            camera: None,
            first_view: DVec3::ZERO,
        }
    }
}

impl Jobs {
    pub(crate) fn get(&self, kind: JobKind) -> &SimulationJob {
        match kind {
            JobKind::Group(group) => &self.groups[group as usize],
            JobKind::Manual(_) => &self.manual,
        }
    }

    /// Moves batches into their job, with the channels' rows as they are now. Until the job is
    /// completed, commands for their instances are queued. Returns whether there are any batches.
    pub(crate) fn dispatch(
        &self,
        kind: JobKind,
        seconds: f32,
        batches: &mut Batches,
        (channels, surfaces): (&Channels, &Surfaces),
    ) -> bool {
        let data = &mut *self.get(kind).0.lock();
        debug_assert!(data.batches.is_empty(), "a job is dispatched before it is complete");
        let mut take = |index, batch: Option<_>| data.batches.extend(batch.map(|it| (index, it)));
        match kind {
            JobKind::Group(group) => batches.for_each_awake(|index, slot| {
                if slot.group == group && slot.ticking != Ticking::Manual && slot.occupied() > 0 {
                    take(index, slot.batch.take());
                }
            }),
            JobKind::Manual(index) => take(index, batches.wake(index).batch.take()),
        }
        if data.batches.is_empty() {
            return false;
        }
        data.seconds = seconds;
        data.shared.simd = self.simd;
        data.shared.camera = self.camera.unwrap_or(self.first_view);
        data.shared.times_emitters = self.times_emitters;
        data.shared.channels.extend_from_slice(&channels.frames);
        data.shared.surfaces.clone_from(&surfaces.list);
        data.shared.query.clone_from(&self.query);
        true
    }

    /// No job may be running.
    pub(crate) fn shrink_to_fit(&self) {
        self.groups.iter().for_each(|job| job.0.lock().batches.shrink_to_fit());
    }

    /// Uses the widest instruction set whose registers have at most so many bits, and returns
    /// their width.
    pub(crate) fn limit_simd(&mut self, bits: u32) -> u32 {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let wide = [
            (512, best.as_avx512().map(Level::Avx512)),
            (256, best.as_avx2().map(Level::Avx2)),
            (128, best.as_sse4_2().map(Level::Sse4_2)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let wide = [(128, Some(best))];
        let fits = wide
            .into_iter()
            .find_map(|(width, level)| Some((width, level.filter(|_| width <= bits)?)));
        let (width, level) = fits.unwrap_or((0, Level::baseline()));
        self.simd = level;
        width
    }

    /// Checks that a slot lacks its batch exactly if its group's job has it.
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, registry: &Registry, batches: &Batches) {
        assert!(self.manual.0.lock().batches.is_empty(), "a manual instance is left in flight");
        for (job, group) in self.groups.iter().zip(TickGroup::ALL) {
            // A job that is running holds its lock, and may be waiting for this very thread.
            let Some(data) = job.0.try_lock() else { continue };
            let in_flight = batches.iter().enumerate().filter(|(_, slot)| {
                slot.group == group && slot.batch.is_none() && registry.plan(slot.effect).is_ok()
            });
            let in_flight: Vec<_> = in_flight.map(|(index, _)| index).collect();
            let held: Vec<_> = data.batches.iter().map(|(index, _)| *index).collect();
            assert_eq!(held, in_flight, "the batches in the job of {group:?}, and those in flight");
        }
    }
}
