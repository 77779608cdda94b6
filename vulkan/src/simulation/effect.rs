//! One effect on the GPU. It sizes the buffers for its particles, and decides what a frame does.
//!
//! Staging may fail and be repeated, so it must not forget where the particles are. Each part keeps
//! what the recorded commands leave apart from what the staged frame will leave, until
//! [`commit`](EffectState::commit).

use std::borrow::Cow;
use std::sync::Arc;

use framewright::packet::AssetNames;
use framewright::packet::gpu::{DrawnRadius, GpuEffect, GpuProgram, SpawnSource};

use super::SimulationStats;
use super::buffers::{Demand, EffectBuffers};
use super::loop_bound::LoopBound;
use super::mirrors::Mirrors;
use super::pipelines::{PipelineBuild, SharedPipelines};
use super::reports::Reports;
use super::slots::InstanceSlots;
use super::substeps::Substeps;
use crate::base::buffer::Buffer;
use crate::base::descriptors::DescriptorSet;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::particles::overflow::OverflowLog;
use crate::particles::source::{InstanceSpan, MeasuredBounds, ParticleSource};

/// For how many frames an effect with no instance keeps its buffers.
const FRAMES_BEFORE_RELEASE: u32 = 256;

#[derive(Debug)]
pub(super) struct EffectState {
    /// The bits of the effect's id.
    pub(super) id: u64,
    /// The latest version of the effect. Until its pipelines are ready, `buffers` stay those of the
    /// version before.
    pub(super) program: Arc<GpuProgram>,
    pub(super) pipelines: PipelineBuild,
    /// The steps that came before the pipelines were ready.
    waiting: Option<GpuEffect>,
    pub(super) slots: InstanceSlots,
    pub(super) buffers: Option<EffectBuffers>,
    /// Set while no recorded frame has used `buffers`. It has the buffers that they replace and
    /// copy their particles from, if there were any.
    pub(super) replaced: Option<Option<EffectBuffers>>,
    /// What a frame uploads: `tables`, and then the steps.
    pub(super) upload: Option<Buffer>,
    pub(super) mirrors: Mirrors,
    /// The buffer of all surfaces, and where the effect's own start in it, last to first.
    pub(super) surfaces: ash::vk::DescriptorBufferInfo,
    pub(super) surface_starts: Vec<u32>,
    /// One for each emitter, in the staged frame. If the effect has surfaces, one for each emitter's own
    /// programs follows, which has those in place of the sizes of dispatches.
    pub(super) sets: Vec<DescriptorSet>,
    pub(super) reports: Reports,
    /// For each emitter, a span for each instance slot.
    spans: Vec<InstanceSpan>,
    /// For each emitter of `buffers`, what its bounds must allow for.
    pub(super) radii: Vec<DrawnRadius>,
    /// For how many frames in a row the effect has had no instance.
    idle_frames: u32,
    /// What is uploaded before the steps: each emitter's constants, the starts of the surfaces, the
    /// instances' scales, the starts of their mirrors, their lags, and a step table for each substep.
    pub(super) tables: Vec<u32>,
    /// What each emitter needs in the staged frame.
    pub(super) demands: Vec<Demand>,
    /// For each emitter, present if it is small in the staged frame.
    pub(super) loop_bounds: Vec<Option<LoopBound>>,
    pub(super) staged: Option<Work>,
}

/// What the staged frame does for an effect.
#[derive(Debug)]
pub(super) enum Work {
    /// The pipelines are not ready, so these steps wait.
    Wait(GpuEffect),
    /// The pipelines are ready, and there is nothing for them to do.
    Idle,
    Simulate(Substeps),
}

fn substeps_of(sent: &GpuEffect) -> u32 {
    sent.instances.iter().map(|instance| instance.steps).max().unwrap_or(0)
}

impl EffectState {
    pub(super) fn new(sent: &GpuEffect, pipelines: PipelineBuild) -> Self {
        Self {
            id: sent.effect,
            program: sent.program.clone(),
            pipelines,
            waiting: None,
            slots: InstanceSlots::default(),
            buffers: None,
            replaced: None,
            upload: None,
            mirrors: Mirrors::default(),
            surfaces: Default::default(),
            surface_starts: Vec::new(),
            sets: Vec::new(),
            reports: Reports::default(),
            spans: Vec::new(),
            radii: Vec::new(),
            idle_frames: 0,
            tables: Vec::new(),
            demands: Vec::new(),
            loop_bounds: Vec::new(),
            staged: None,
        }
    }

    /// Switches to another version of the effect, and returns the old version's pipelines. Waiting
    /// steps are dropped, since they have the old version's layout.
    pub(super) fn reload(&mut self, sent: &GpuEffect, pipelines: PipelineBuild) -> PipelineBuild {
        (self.program, self.waiting) = (sent.program.clone(), None);
        if let Some(old) = self.replaced.take() {
            // A failed frame made buffers that hold nothing yet. The particles are still in the old
            // ones.
            self.buffers = old;
            self.slots.instances.clear();
            self.spans.clear();
        }
        std::mem::replace(&mut self.pipelines, pipelines)
    }

    /// Decides what the frame does for this effect, and stages it. A failure loses no step and no
    /// particle.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        (sent, names): (&GpuEffect, &AssetNames),
        shared: &SharedPipelines,
        slot_hints: &mut Vec<u32>,
        stats: &mut SimulationStats,
    ) -> Result<(), Error> {
        let backlog = self.waiting.as_ref().map(|waiting| {
            let mut all = sent.clone();
            all.prepend(waiting);
            all
        });
        if self.pipelines.built.is_none() {
            stats.waiting_effects += 1;
            stats.memory_bytes += self.buffers.as_ref().map_or(0, EffectBuffers::bytes);
            self.staged = Some(Work::Wait(backlog.unwrap_or_else(|| sent.clone())));
            return Ok(());
        }
        let mut sent = backlog.map_or(Cow::Borrowed(sent), Cow::Owned);
        self.reports.retire();
        self.spans.clear();
        let must_empty = self.slots.assign(&sent, slot_hints);
        // Steps that exceed a storage buffer are joined. To return an error would not help, since
        // more steps would be waiting in the next frame.
        let limit = frame.device().limits.max_storage_buffer_range.into();
        while substeps_of(&sent) > 1 && self.upload_bytes(&sent, substeps_of(&sent)) > limit {
            sent = Cow::Owned(sent.halved());
            // The instance slots hold the ranges of their steps, which have just changed.
            self.slots.assign(&sent, slot_hints);
        }
        let sent = &*sent;
        stats.joined_steps += sent.joined;
        self.staged = Some(Work::Idle);
        if self.slots.instances.is_empty() {
            self.idle_frames = self.idle_frames.saturating_add(1);
            if self.idle_frames >= FRAMES_BEFORE_RELEASE {
                (self.buffers, self.replaced, self.upload) = (None, None, None);
                self.mirrors = Mirrors::default();
            }
        } else {
            self.idle_frames = 0;
            let count = self.measure(sent, stats);
            self.reserve(frame, shared.small_slots)?;
            // Emptying a slot, starting new buffers and blending anew each take a substep, even with
            // no step to run.
            let must_blend = self.program.blends && self.slots.has_new_lag();
            let count = count.max((must_empty || must_blend || self.replaced.is_some()).into());
            if count > 0 {
                let substeps = self.stage_substeps(frame, sent, shared, count)?;
                stats.upload_bytes += substeps.staged.range + substeps.patch_bytes;
                self.staged = Some(Work::Simulate(substeps));
            }
        }
        stats.memory_bytes += self.buffers.as_ref().map_or(0, EffectBuffers::bytes);
        self.radii.clear();
        self.radii
            .extend(self.program.emitters.iter().map(|it| DrawnRadius::of(it.renderers(), names)));
        let mut spans = std::mem::take(&mut self.spans);
        self.write_spans(&mut spans);
        self.spans = spans;
        Ok(())
    }

    /// Drops the particles and this frame's steps, after staging has found that they cannot fit.
    pub(super) fn leave_out(&mut self) {
        (self.buffers, self.replaced, self.upload, self.waiting) = (None, None, None, None);
        (self.slots, self.mirrors, self.reports) = Default::default();
        self.spans.clear();
        self.staged = None;
    }

    /// Warns of each emitter that has fewer slots than the staged frame may need.
    pub(super) fn warn_of_shortage(&self, device: &Device, log: &mut OverflowLog) {
        let Some(buffers) = self.buffers.as_ref().filter(|_| self.substeps() > 0) else { return };
        for (n, emitter) in self.program.emitters.iter().enumerate() {
            let (needed, slots) = (buffers.needed(n, &self.demands), buffers.layouts[n].slots);
            if needed > slots.into() {
                let what = format_args!(
                    "the GPU emitter `{}` may need room for {needed} particles, but the device's {} allows only {slots}; births beyond those are dropped",
                    emitter.name,
                    device.storage_limit()
                );
                log.warn(device, self.id, Some(emitter.index), what);
            }
        }
    }

    /// Works out what each emitter needs, and returns the number of substeps.
    fn measure(&mut self, sent: &GpuEffect, stats: &mut SimulationStats) -> u32 {
        stats.steps += sent.instances.iter().map(|it| u64::from(it.steps)).sum::<u64>();
        let substeps = substeps_of(sent);
        self.demands.clear();
        for (index, emitter) in self.program.emitters.iter().enumerate() {
            let particles = sent.live_bounds_of(index).map(u64::from).sum();
            let most = |instance| {
                let births = sent.steps_of(instance).map(|step| emitter.births(&sent.words[step]));
                u64::from(births.max().unwrap_or(0).min(emitter.capacity))
            };
            let births = match emitter.spawn_source {
                SpawnSource::Step => sent.instances.iter().map(most).sum(),
                _ => particles,
            };
            self.demands.push(Demand { particles, births, substeps });
        }
        substeps
    }

    /// Replaces the buffers if they are too small and can grow, or are laid out for another version
    /// of the effect.
    fn reserve(&mut self, frame: &Frame<'_>, small_slots: u64) -> Result<(), Error> {
        let (old, instances) = (self.buffers.as_ref(), self.slots.instances.len());
        if !old
            .is_some_and(|old| old.suits(frame.device(), &self.program, instances, &self.demands))
        {
            let new = EffectBuffers::new(
                frame.device(),
                &self.program,
                (instances, &self.demands),
                small_slots,
                old,
            )?;
            if old.is_some_and(|old| !Arc::ptr_eq(&old.program, &self.program)) {
                self.reports = Reports::default();
            }
            let old = self.buffers.replace(new);
            self.replaced.get_or_insert(old);
        }
        Ok(())
    }

    /// The copy of the lists that has the living, once the staged frame has been recorded.
    pub(super) fn list_copy(&self) -> u32 {
        self.buffers.as_ref().map_or(0, |buffers| (buffers.list_copy + self.substeps()) % 2)
    }

    /// Makes the staged state the recorded one.
    pub(super) fn commit(&mut self) {
        let substeps = match self.staged.take() {
            Some(Work::Wait(steps)) => return self.waiting = Some(steps),
            Some(Work::Simulate(substeps)) => Some(substeps),
            Some(Work::Idle) => None,
            None => return,
        };
        self.waiting = None;
        self.slots.commit();
        if let Some((substeps, buffers)) = substeps.zip(self.buffers.as_mut()) {
            self.replaced = None;
            self.mirrors.commit();
            buffers.advance(substeps.count, &self.demands, self.slots.instances.len());
            self.reports.push(substeps.report, &self.slots.instances);
        }
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = ParticleSource<'_>> + Clone {
        let all = self.buffers.iter().flat_map(move |buffers| {
            let spans = self.spans.chunks(self.slots.instances.len().max(1));
            spans.zip(&buffers.program.emitters).enumerate().map(move |(n, (spans, emitter))| {
                let (layout, island) = (buffers.layouts[n], &buffers.islands[emitter.island]);
                let count = if self.substeps() > 0 { spans.len() } else { buffers.reported } as u32;
                let has_fixed_bounds = self
                    .slots
                    .instances
                    .iter()
                    .flatten()
                    .next()
                    .is_some_and(|it| it.bounds.is_some());
                let measured = MeasuredBounds {
                    buffer: &island.report,
                    first: buffers.position_in_island(n) * count,
                    count,
                    radius: self.radii[n],
                };
                ParticleSource {
                    emitter: (self.id, emitter.index),
                    name: &emitter.name,
                    measured: (!has_fixed_bounds).then_some(measured),
                    renderers: emitter.renderers(),
                    exports: emitter.exports(),
                    spans,
                    capacity: layout.slots,
                    living: layout.list(self.list_copy()) - layout.header(),
                    records: buffers.records_of(n),
                    first_record: buffers.places[n].first,
                    words: &island.state,
                    offset: 4 * u64::from(layout.header()),
                }
            })
        });
        all.filter(|source| !source.renderers.is_empty())
    }
}
