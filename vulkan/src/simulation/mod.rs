//! Simulates GPU emitters in compute, for all the instances of an effect at once.
//!
//! A packet brings zero or more *steps* for each instance. They run in *substeps*: each instance's
//! first step, then each one's second, and so on. A substep takes every emitter through the same
//! phases. A large emitter has a dispatch for each, and a *small* one takes them all in one work
//! group. `schedule` says which dispatches share a barrier.
//!
//! An instance keeps one *instance slot* for as long as its particles last.
//! `particle_layout.wgsl` describes the buffers.

mod buffers;
mod depth;
mod effect;
mod loop_bound;
mod mirrors;
mod pipelines;
mod readback;
mod reports;
mod schedule;
mod sizing;
mod slots;
mod substeps;
mod surfaces;

use std::sync::Arc;

use framewright::packet::FramePacket;
use framewright::packet::gpu::GpuEffect;
use framewright::particles::EffectId;
use parking_lot::Mutex;

use crate::base::barrier::Use;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::particles::overflow::OverflowLog;
use crate::particles::source::ParticleSource;
use depth::DepthCopy;
use effect::EffectState;
pub use framewright::particles::GpuEmitterReport;
use pipelines::PipelineBuild;
pub(crate) use pipelines::{EffectPipelines, SharedPipelines};
pub use readback::GpuParticleReadback;
use schedule::Task;
use surfaces::Surfaces;

/// What simulating GPU emitters took in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimulationStats {
    /// The steps that were taken, over all instances.
    pub steps: u64,
    /// The steps that were saved by joining others, because more were waiting than the backlog or a
    /// storage buffer holds.
    pub joined_steps: u64,
    /// The effects whose pipelines are still being built. Their steps wait.
    pub waiting_effects: u32,
    /// The compute dispatches.
    pub dispatches: u64,
    /// What was uploaded for them.
    pub upload_bytes: u64,
    /// The size of the buffers that hold the particles, with their working memory and records.
    pub memory_bytes: u64,
}

/// A task of the staged frame, with its level and the index of its effect.
#[derive(Clone, Copy, Debug)]
struct Scheduled {
    level: u32,
    effect: usize,
    task: Task,
}

#[derive(Debug)]
pub(crate) struct Simulation {
    pub(crate) shared: Arc<SharedPipelines>,
    /// In the order of the last packet.
    effects: Vec<EffectState>,
    /// What the staged frame does for all of them, by level.
    tasks: Vec<Scheduled>,
    /// The builds of effects that have been removed or reloaded. Dropping a build waits for its
    /// task, so they stay here until their tasks end.
    abandoned: Vec<PipelineBuild>,
    /// Working memory: for each slot of an instance id, the instance slot that it may have. All
    /// effects share it, so an entry must be checked before it is believed.
    slot_hints: Vec<u32>,
    overflows: OverflowLog,
    surfaces: Surfaces,
    /// Only the thread that has the frame takes the lock.
    pub(crate) depth: Mutex<DepthCopy>,
    /// Whether a running effect collides with the depth buffer.
    pub(crate) wants_depth: bool,
}

impl Simulation {
    /// An emitter is small while it has at most `small_slots` particle slots and instance slots.
    pub(crate) fn new(device: &Arc<Device>, small_slots: usize) -> Result<Self, Error> {
        Ok(Self {
            shared: SharedPipelines::new(device, small_slots)?.into(),
            effects: Vec::new(),
            tasks: Vec::new(),
            abandoned: Vec::new(),
            slot_hints: Vec::new(),
            overflows: OverflowLog::default(),
            surfaces: Surfaces::default(),
            depth: Mutex::default(),
            wants_depth: false,
        })
    }

    /// Stages a packet's steps. They count as taken only once they are [recorded](Self::record), so
    /// the same steps may be staged again.
    pub(crate) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        waits_for_pipelines: bool,
    ) -> Result<SimulationStats, Error> {
        let sent = packet.gpu_effects();
        self.match_effects(frame, sent);
        let mut stats = SimulationStats::default();
        self.wants_depth = sent.iter().any(|it| it.program.reads_depth && !it.instances.is_empty());
        let depth = self.depth.get_mut().fresh().map(|(_, words)| words);
        stats.upload_bytes = self.surfaces.stage(frame, sent, depth, &mut self.overflows)?;
        let surfaces = self.surfaces.buffer();
        stats.memory_bytes = surfaces.map_or(0, |buffer| buffer.size());
        for (effect, sent) in self.effects.iter_mut().zip(sent) {
            effect.surface_starts.clear();
            effect.surface_starts.extend(self.surfaces.starts(sent).rev());
            effect.surfaces = surfaces.map(|buffer| buffer.whole()).unwrap_or_default();
            effect.pipelines.poll(waits_for_pipelines)?;
            let emitters = || {
                let names = sent.program.emitters.iter().map(|it| format!("`{}`", it.name));
                names.collect::<Vec<_>>().join(", ")
            };
            let (inputs, before) = ((sent, packet.names()), stats);
            match effect.stage(frame, inputs, &self.shared, &mut self.slot_hints, &mut stats) {
                Ok(()) => effect.warn_of_shortage(frame.device(), &mut self.overflows),
                // Another try would meet the same limit, and no frame would ever be drawn.
                Err(error @ Error::Limit { .. }) => {
                    effect.leave_out();
                    stats = before;
                    let what =
                        format_args!("the GPU emitters {} are left out: {error}", emitters());
                    self.overflows.warn(frame.device(), sent.effect, None, what);
                }
                Err(Error::Allocation { name, bytes, result }) => {
                    let name = format!(
                        "{name} of {:?} ({})",
                        EffectId::from_bits(sent.effect),
                        emitters()
                    );
                    return Err(Error::Allocation { name, bytes, result });
                }
                Err(error) => return Err(error),
            }
        }
        self.tasks.clear();
        for (effect, state) in self.effects.iter().enumerate() {
            state.schedule(|level, task| self.tasks.push(Scheduled { level, effect, task }));
        }
        self.tasks.sort_unstable_by_key(|it| (it.level, it.effect));
        stats.dispatches = self.tasks.iter().filter(|it| it.task.is_dispatch()).count() as u64;
        Ok(stats)
    }

    /// Starts the effects that are new, reloads those that have changed, and drops those that are gone.
    fn match_effects(&mut self, frame: &Frame<'_>, sent: &[GpuEffect]) {
        for (index, sent) in sent.iter().enumerate() {
            let build =
                || PipelineBuild::start(&self.shared, &sent.program, frame.gpu.scheduler.as_ref());
            let is_same = |it: &EffectState| {
                it.id == sent.effect && it.program.shares_ids_with(&sent.program)
            };
            let later = self.effects[index..].iter().position(is_same);
            let found = later.map(|later| index + later).unwrap_or_else(|| {
                self.effects.push(EffectState::new(sent, build()));
                self.effects.len() - 1
            });
            self.effects.swap(index, found);
            let effect = &mut self.effects[index];
            if !Arc::ptr_eq(&effect.program, &sent.program) {
                self.abandoned.push(effect.reload(sent, build()));
            }
        }
        self.abandoned.extend(self.effects.drain(sent.len()..).map(|effect| effect.pipelines));
        self.abandoned.retain(PipelineBuild::is_busy);
    }

    /// Records what was staged. All effects take each part together, and so share its barrier.
    pub(crate) fn record(&mut self, frame: &mut Frame<'_>) {
        let depth = self.depth.get_mut();
        self.surfaces.record(frame, depth.fresh().map(|(buffer, _)| buffer));
        depth.expire(self.wants_depth);
        if !self.tasks.is_empty() {
            frame.pass(c"simulate particles", |frame| {
                let effects = || self.effects.iter();
                frame.declare(effects().flat_map(EffectState::upload_uses));
                effects().for_each(|effect| effect.record_uploads(frame));
                frame.declare(effects().flat_map(EffectState::takeover_uses));
                effects().for_each(|effect| effect.record_takeover(frame));

                for level in self.tasks.chunk_by(|a, b| a.level == b.level) {
                    let tasks = || level.iter().map(|it| (&self.effects[it.effect], it.task));
                    frame.declare(tasks().flat_map(|(effect, task)| effect.uses(task)));
                    tasks().for_each(|(effect, task)| effect.record(frame, &self.shared, task));
                }

                frame.declare(effects().flat_map(EffectState::report_uses));
                effects().for_each(|effect| effect.record_report(frame));
                let reports = effects().filter_map(EffectState::report_buffer);
                frame.declare(reports.map(|buffer| (buffer, Use::HOST_READ)));
            });
        }
        self.effects.iter_mut().for_each(EffectState::commit);
    }

    /// What there is to draw, once the staged frame has been recorded.
    pub(crate) fn sources(&self) -> impl Iterator<Item = ParticleSource<'_>> + Clone {
        self.effects.iter().flat_map(EffectState::sources)
    }
}
