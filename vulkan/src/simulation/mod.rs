//! Simulates GPU emitters in compute, for all the instances of an effect at once.
//!
//! The ticks that a packet brings are run in *rounds*: each instance's first tick, then each one's
//! second, and so on. The layout of the buffers is described in `particle_layout.wgsl`.

mod effect;
mod images;
mod pipelines;
mod reports;
mod rounds;
mod storage;

use std::sync::Arc;

use framewright::packet::FramePacket;
use framewright::packet::gpu::GpuEffect;

use crate::device::Device;
use crate::error::Error;
use crate::frame::Frame;
use crate::particles::source::Source;
use effect::Running;
pub use framewright::particles::GpuEmitterReport;
use pipelines::{Building, Common, KERNELS};
pub use reports::GpuParticleReadback;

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
    common: Arc<Common>,
    /// In the order of the last packet.
    effects: Vec<Running>,
    /// Pipelines that nobody wants any more. They stay until their tasks end, so that no frame waits.
    abandoned: Vec<Building>,
    /// Working memory: for each slot of an instance id, a seat that may be that instance's.
    seat_hints: Vec<u32>,
}

impl Simulation {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            common: Common::new(device)?.into(),
            effects: Vec::new(),
            abandoned: Vec::new(),
            seat_hints: Vec::new(),
        })
    }

    /// Stages a packet's ticks. They count as taken only once they are [recorded](Self::record), so
    /// the same ticks may be staged again.
    pub(crate) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        waits_for_pipelines: bool,
    ) -> Result<SimulationStats, Error> {
        let sent = packet.gpu_effects();
        self.follow(frame, sent);
        let mut stats = SimulationStats::default();
        for (effect, sent) in self.effects.iter_mut().zip(sent) {
            effect.pipelines.poll(waits_for_pipelines)?;
            effect.stage(frame, sent, &self.common, &mut self.seat_hints, &mut stats)?;
        }
        Ok(stats)
    }

    /// Starts the effects that are new, reloads those that have changed, and drops those that are gone.
    fn follow(&mut self, frame: &Frame<'_>, sent: &[GpuEffect]) {
        for (index, sent) in sent.iter().enumerate() {
            let build =
                || Building::start(&self.common, &sent.program, frame.gpu.scheduler.as_ref());
            let is_same =
                |it: &Running| it.id == sent.effect && it.program.shares_ids_with(&sent.program);
            let later = self.effects[index..].iter().position(is_same);
            let found = later.map(|later| index + later).unwrap_or_else(|| {
                self.effects.push(Running::new(sent, build()));
                self.effects.len() - 1
            });
            self.effects.swap(index, found);
            let effect = &mut self.effects[index];
            if !Arc::ptr_eq(&effect.program, &sent.program) {
                self.abandoned.push(effect.reload(sent, build()));
            }
        }
        self.abandoned.extend(self.effects.drain(sent.len()..).map(|effect| effect.pipelines));
        self.abandoned.retain(Building::is_busy);
    }

    /// Records what was staged. Effects go through each kernel together, and so share its barrier.
    pub(crate) fn record(&mut self, frame: &mut Frame<'_>) {
        let rounds = self.effects.iter().map(Running::rounds).max().unwrap_or(0);
        if rounds > 0 {
            frame.pass(c"simulate particles", |frame| {
                self.effects.iter().for_each(|effect| effect.record_uploads(frame));
                (0..rounds).for_each(|round| self.record_round(frame, round));
                self.effects.iter().for_each(|effect| effect.record_report(frame));
            });
        }
        self.effects.iter_mut().for_each(Running::commit);
    }

    fn record_round(&self, frame: &Frame<'_>, round: u32) {
        let busy = self.effects.iter().filter(|effect| round < effect.rounds());
        busy.clone().for_each(|effect| effect.images.record_patches(frame, round));
        let emitters = |effect: &Running| effect.program.emitters.len();
        for emitter in 0..busy.clone().map(emitters).max().unwrap_or(0) {
            let busy = busy.clone().filter(|effect| emitter < emitters(effect));
            for kernel in &KERNELS {
                frame.declare(busy.clone().flat_map(|effect| effect.uses(emitter, kernel)));
                for effect in busy.clone() {
                    effect.dispatch(frame, &self.common, kernel, emitter, round);
                }
            }
        }
    }

    /// What there is to draw, once the staged frame has been recorded.
    pub(crate) fn sources(&self) -> impl Iterator<Item = Source<'_>> + Clone {
        self.effects.iter().flat_map(Running::sources)
    }
}
