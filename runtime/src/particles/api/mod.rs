//! [`Effects`], the face of the particle system. It checks the host's arguments, and passes each call
//! on to the parts of the manager that it concerns.
//!
//! This file has the calls on effects and the settings. `control`, `drawing` and `bulk` have those on
//! instances, `frame` runs a frame, `inspect`, `diagnostics` and `debug` read, and `world` and `fx` serve
//! the rest of the crate.

mod bulk;
mod control;
mod debug;
mod diagnostics;
mod drawing;
mod frame;
mod fx;
mod inspect;
mod surfaces;
#[cfg(test)]
mod tests;
mod world;

pub use diagnostics::EmitterStats;
pub(crate) use frame::RunningFrame;
pub(crate) use fx::Progress;
pub use inspect::EffectStats;

use crate::effect::{Budget, Effect, Type};
use crate::math::Bounds;
use crate::packet::AssetNames;
use crate::packet::EffectShaders;
use crate::particles::data::{
    Channels, Column, DrawOverrides, EffectError, EffectId, Hit, InstanceId, Pose, Surfaces,
};
use crate::particles::gpu::{GpuEmitters, GpuSettings, GpuTicks};
use crate::particles::manager::{
    Attachments, Batches, Budgets, Compaction, GpuEmitterReport, GpuReports, Instances, Jobs,
    NewBursts, Prerequisites, Registry,
};
use crate::particles::plan::{KernelSet, Plan};
use crate::particles::vm::Kernels;
use crate::tick::FixedSteps;
use foldhash::fast::FixedState;
use frame::FrameState;
use glam::DVec3;
use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::sync::Arc;

/// The effects of one world, and their instances. It stays on the game thread.
#[derive(Default)]
pub struct Effects {
    registry: Registry,
    kernels: KernelSet,
    instances: Instances,
    batches: Batches,
    compaction: Compaction,
    budgets: Budgets,
    attachments: Attachments,
    prerequisites: Prerequisites,
    /// The boxes that the host has set for occlusion tests, each in its instance's space.
    occlusion: HashMap<InstanceId, Bounds>,
    draw_overrides: DrawOverrides,
    /// The user data of the instances for which it is not zero.
    user_data: HashMap<InstanceId, u64, FixedState>,
    /// Working memory for moving many instances.
    poses: Vec<Pose>,
    /// The scene's names for its assets, as the plans were last fitted to them.
    asset_names: Arc<AssetNames>,
    channels: Channels,
    surfaces: Surfaces,
    new_bursts: NewBursts,
    jobs: Jobs,
    gpu_settings: GpuSettings,
    gpu_reports: GpuReports,
    frame: FrameState,
    /// The fixed step that the host's present calls belong to, if they come from one.
    fixed_step: Option<FixedSteps>,
}

impl Effects {
    /// No effects and no instances.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes an effect available for spawning. Its channels must agree with those declared so far.
    pub fn add(&mut self, effect: &Effect) -> Result<EffectId, EffectError> {
        let plan = self.plan(effect)?;
        let id = self.registry.add(plan);
        self.batches.add_effect(id);
        self.budgets.add_effect(id);
        Ok(id)
    }

    /// Loads an effect file and [adds](Self::add) it.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<EffectId, EffectError> {
        self.add(&Effect::load(path)?)
    }

    /// Replaces an effect under its live instances. Emitters, attributes, parameters and arrays
    /// keep their state where name and type are unchanged. If any instance is in flight, this
    /// happens at the start of the next frame.
    pub fn reload(&mut self, id: EffectId, effect: &Effect) -> Result<(), EffectError> {
        self.registry.plan(id)?;
        let plan = self.plan(effect)?;
        self.registry.queue_reload(id, plan);
        self.registry.apply_reloads(&mut self.batches);
        Ok(())
    }

    /// Loads an effect file and [reloads](Self::reload) from it. A broken file changes nothing.
    pub fn reload_file(&mut self, id: EffectId, path: impl AsRef<Path>) -> Result<(), EffectError> {
        self.reload(id, &Effect::load(path)?)
    }

    /// Releases an effect's instances and frees its memory. It is refused while any is in flight.
    pub fn remove(&mut self, id: EffectId) -> Result<(), EffectError> {
        self.registry.plan(id)?;
        if self.batches.is_in_flight(id) {
            return Err(EffectError::InFlight);
        }
        self.instances_of(id)?.into_iter().try_for_each(|instance| self.release(instance))?;
        self.batches.remove_effect(id);
        self.registry.remove(id);
        self.surfaces.note_change_of_users();
        Ok(())
    }

    /// Declares an effect's channels, and works out its plan.
    fn plan(&mut self, effect: &Effect) -> Result<Arc<Plan>, EffectError> {
        let (channels, gpu) = (self.channels.bind(&effect.definition)?, self.gpu_settings.clone());
        let mut plan = Plan::new(effect, channels, gpu, &self.kernels, &self.jobs.scratch_pool);
        plan.surfaces = self.surfaces.bind(&effect.definition);
        plan.fit_to_assets(&self.asset_names);
        Ok(Arc::new(plan))
    }

    /// Has the effects that are added or reloaded from now on run through these generated kernels,
    /// wherever their programs match. That changes no result.
    pub fn add_kernels(&mut self, kernels: Kernels) {
        self.kernels.add(kernels);
    }

    /// What a renderer needs to build an effect's pipelines ahead of time, on any thread.
    pub fn shaders(&self, effect: EffectId) -> Result<EffectShaders, EffectError> {
        Ok(EffectShaders(self.registry.plan(effect)?.gpu.program.clone()))
    }

    /// Whether all of an effect runs through generated kernels. It does not if it has been edited since
    /// they were generated, or on an x86 processor without AVX2.
    pub fn uses_kernels(&self, effect: EffectId) -> Result<bool, EffectError> {
        Ok(!self.registry.plan(effect)?.bytecodes().any(|it| it.is_interpreted(self.jobs.simd)))
    }

    /// Replaces the budget that an effect's file gave it.
    pub fn set_budget(&mut self, effect: EffectId, budget: Budget) -> Result<(), EffectError> {
        self.budgets.set(&self.registry, effect, budget)
    }

    /// Says where budgets measure distances from. With no viewers, nothing is too far away.
    pub fn set_viewers(&mut self, viewers: &[DVec3]) -> Result<(), EffectError> {
        self.budgets.set_viewers(viewers)
    }

    /// Sets the point of the world that effects read as `camera.position`, from their next step on. With
    /// `None` it is the position of a [`World`](crate::World)'s first view, or else the origin.
    pub fn set_camera(&mut self, position: Option<DVec3>) -> Result<(), EffectError> {
        EffectError::check("camera", position.unwrap_or_default().into(), Type::Position)?;
        self.jobs.camera = position;
        Ok(())
    }

    /// How many instances go into a batch from now on: 64 by default, and never over 4,096. A batch
    /// is the unit of work for a thread, and its size changes no result.
    pub fn set_batch_size(&mut self, instances: NonZeroUsize) {
        self.batches.batch_size = Some(instances.get().min(4096));
    }

    /// Simulates with vector registers of at most so many bits, and returns the width in use. With 0 it uses
    /// only what every machine of the build's target has. The width changes no result.
    pub fn limit_simd(&mut self, bits: u32) -> u32 {
        self.jobs.limit_simd(bits)
    }

    /// Sets what `CollideHost` asks: where the segment between two points first hits the world.
    /// Any thread may call it, in any order, and for segments that no live particle travels.
    pub fn set_collision_query(
        &mut self,
        query: impl Fn(DVec3, DVec3) -> Option<Hit> + Send + Sync + 'static,
    ) {
        self.jobs.query = Some(Arc::new(query));
    }

    /// Declares a data channel, or more of its columns, so that the host can write to it whether or
    /// not an effect that declares it has been added.
    pub fn declare_channel(
        &mut self,
        name: &str,
        columns: &[(&str, Type)],
    ) -> Result<(), EffectError> {
        self.channels.declare(name, columns).map(drop)
    }

    /// Appends rows to a channel, given as columns of one length. A column that is left out reads as
    /// zeros in these rows, and a `Position` column takes `Vec3` and `DVec3` alike. The rows are this
    /// frame's until the frame ends, and then the last frame's.
    pub fn write_channel(&mut self, name: &str, columns: &[Column]) -> Result<(), EffectError> {
        framewright_jobs::with_default_float_mode(|| self.channels.append(name, columns))
    }

    /// Sets what becomes of GPU emitters, in the effects that are added or reloaded from now on. In
    /// a [`World`](crate::World) they run on the GPU by default, and outside one on the CPU.
    pub fn set_gpu_emitters(&mut self, emitters: GpuEmitters) {
        self.gpu_settings.emitters = emitters;
    }

    /// Sets where the steps of GPU emitters are written, in the effects that are added or reloaded
    /// from now on. They are written a batch at a time, or singly for instances whose
    /// [`Ticking`](crate::particles::Ticking) is not batched.
    pub fn set_gpu_ticks(&mut self, ticks: GpuTicks) {
        self.gpu_settings.written = ticks;
    }

    /// Sets how many steps of an instance may wait for the GPU, in the effects that are added or
    /// reloaded from now on: 256 by default. Past that, neighbouring steps are joined.
    pub fn set_gpu_backlog(&mut self, steps: NonZeroU32) {
        self.gpu_settings.backlog = steps.get();
    }

    /// Replaces what is known of the particles on the GPU with a renderer's reports. Counts, bounds,
    /// statistics and dumps then include them. They are some frames old and differ between machines,
    /// so nothing that is simulated reads them, and a deterministic game must not either.
    pub fn set_gpu_reports(&mut self, reports: impl IntoIterator<Item = GpuEmitterReport>) {
        self.gpu_reports.replace(reports);
    }

    /// Panics if an invariant of the effects, their instances or their particles is broken. It may be
    /// called at any time, and leaves out the insides of batches that are in flight.
    #[cfg(any(test, feature = "validate"))]
    pub fn validate(&self) {
        self.registry.validate();
        self.instances.validate(&self.registry, &self.batches);
        self.jobs.validate(&self.registry, &self.batches);
        self.budgets.validate(&self.batches);
        self.attachments.validate(&self.instances);
        self.prerequisites.validate(&self.instances);
        self.channels.validate();
        let ids = self.occlusion.keys().chain(self.user_data.keys()).copied();
        for id in ids.chain(self.draw_overrides.instances()) {
            assert!(self.instances.contains(id), "the released {id:?} still has a setting");
        }
    }
}

impl std::fmt::Debug for Effects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Effects").field(&self.stats()).finish()
    }
}
