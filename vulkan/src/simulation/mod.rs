//! Simulates GPU emitters in compute, for all the instances of an effect at once.
//!
//! A packet brings zero or more *steps* for each instance. They run in *substeps*: each instance's
//! first step, then each one's second, and so on. A substep takes every emitter through the same
//! [`KERNELS`]. An instance keeps one *instance slot* for as long as its particles last.
//! `particle_layout.wgsl` describes the buffers.

mod buffers;
mod effect;
mod mirrors;
mod pipelines;
mod readback;
mod reports;
mod sizing;
mod slots;
mod substeps;

use std::sync::Arc;

use framewright::packet::FramePacket;
use framewright::packet::gpu::GpuEffect;
use framewright::particles::EffectId;

use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::particles::overflow::OverflowLog;
use crate::particles::source::ParticleSource;
use effect::EffectState;
pub use framewright::particles::GpuEmitterReport;
use pipelines::{KERNELS, PipelineBuild, SharedPipelines};
pub use readback::GpuParticleReadback;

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

#[derive(Debug)]
pub(crate) struct Simulation {
    shared: Arc<SharedPipelines>,
    /// In the order of the last packet.
    effects: Vec<EffectState>,
    /// The builds of effects that have been removed or reloaded. Dropping a build waits for its
    /// task, so they stay here until their tasks end.
    abandoned: Vec<PipelineBuild>,
    /// Working memory: for each slot of an instance id, the instance slot that it may have. All
    /// effects share it, so an entry must be checked before it is believed.
    slot_hints: Vec<u32>,
    overflows: OverflowLog,
}

impl Simulation {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            shared: SharedPipelines::new(device)?.into(),
            effects: Vec::new(),
            abandoned: Vec::new(),
            slot_hints: Vec::new(),
            overflows: OverflowLog::default(),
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
        for (effect, sent) in self.effects.iter_mut().zip(sent) {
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

    /// Records what was staged. Effects go through each kernel together, and so share its barrier.
    pub(crate) fn record(&mut self, frame: &mut Frame<'_>) {
        let substeps = self.effects.iter().map(EffectState::substeps).max().unwrap_or(0);
        if substeps > 0 {
            frame.pass(c"simulate particles", |frame| {
                self.effects.iter().for_each(|effect| effect.record_uploads(frame));
                (0..substeps).for_each(|substep| self.record_substep(frame, substep));
                self.effects.iter().for_each(|effect| effect.record_report(frame));
            });
        }
        self.effects.iter_mut().for_each(EffectState::commit);
    }

    fn record_substep(&self, frame: &Frame<'_>, substep: u32) {
        let busy = self.effects.iter().filter(|effect| substep < effect.substeps());
        busy.clone().for_each(|effect| effect.mirrors.record_patches(frame, substep));
        let emitters = |effect: &EffectState| effect.program.emitters.len();
        for emitter in 0..busy.clone().map(emitters).max().unwrap_or(0) {
            let busy = busy.clone().filter(|effect| emitter < emitters(effect));
            for kernel in &KERNELS {
                let busy = busy.clone().filter(|it| kernel.serves(&it.program.emitters[emitter]));
                frame.declare(busy.clone().flat_map(|effect| effect.uses(emitter, kernel)));
                for effect in busy.clone() {
                    effect.dispatch(frame, &self.shared, kernel, emitter, substep);
                }
            }
        }
    }

    /// What there is to draw, once the staged frame has been recorded.
    pub(crate) fn sources(&self) -> impl Iterator<Item = ParticleSource<'_>> + Clone {
        self.effects.iter().flat_map(EffectState::sources)
    }
}
