//! What is worked out once for each version of an effect: its bytecode, its GPU shaders, and where
//! its channels are. All the effect's batches share a plan. Only the radii of its meshes ever change.

mod bytecodes;
mod scratch;

pub use bytecodes::generate_kernels;
pub(super) use bytecodes::{KernelSet, UpdateCode};
pub(super) use scratch::{Scratch, ScratchPool};

use crate::effect::Effect;
use crate::effect::definition::{Definition, Emitter, Word};
use crate::effect::longest_life::LongestLife;
use crate::packet::{AssetNames, DrawnRadius};
use crate::particles::data::{
    BlendLayout, ChannelBinding, LANES, Lanes, MeasuredWords, RecordLayout, SurfaceBinding,
    record_layout,
};
use crate::particles::gpu::{GpuPlan, GpuSettings};
use crate::particles::vm::Bytecode;
use bytecodes::EmitterCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) struct Plan {
    pub(crate) definition: Arc<Definition>,
    /// The program that runs once for each instance in a substep: the system stage, and all else
    /// that does not vary by particle.
    pub(crate) instance: Bytecode,
    pub(crate) emitters: Vec<EmitterPlan>,
    pub(crate) gpu: GpuPlan,
    /// For each of the effect's tables that is a channel, where its data is.
    pub(crate) channels: Vec<Option<ChannelBinding>>,
    /// The same for those that are surfaces.
    pub(crate) surfaces: Vec<SurfaceBinding>,
}

pub(crate) struct EmitterPlan {
    pub(crate) code: EmitterCode,
    pub(crate) has_derived_columns: bool,
    /// The same for every emitter of a world.
    pub(crate) scratch_pool: Arc<ScratchPool>,
    pub(crate) measured: MeasuredWords,
    pub(crate) record: RecordLayout,
    /// Those words of `record`, and of `blend`, that are constants, each as a whole vector.
    pub(crate) record_constants: [Lanes; 11],
    pub(crate) previous_constants: Vec<Lanes>,
    pub(crate) age_and_lifetime: [Word; 2],
    pub(crate) blend: Option<BlendLayout>,
    /// Bounds the lifetime of its births.
    pub(crate) life: LongestLife,
    /// The bits of the two floats of its [`DrawnRadius`]. Jobs only read them.
    radius: [AtomicU32; 2],
}

impl EmitterPlan {
    #[inline]
    pub(crate) fn radius(&self) -> DrawnRadius {
        let read = |index: usize| f32::from_bits(self.radius[index].load(Relaxed));
        let (per_size, per_speed) = (read(0), read(1));
        DrawnRadius { per_size, per_speed }
    }
}

impl Plan {
    pub(crate) fn new(
        effect: &Effect,
        channels: Vec<Option<ChannelBinding>>,
        gpu: GpuSettings,
        kernels: &KernelSet,
        scratch_pool: &Arc<ScratchPool>,
    ) -> Self {
        let definition = effect.definition.clone();
        let splat = |word: Word| Lanes([word.read(|_| 0); LANES]);
        let emitter = |emitter: &Emitter| EmitterPlan {
            code: EmitterCode::new(emitter),
            has_derived_columns: emitter.stored_columns() < emitter.columns,
            scratch_pool: scratch_pool.clone(),
            measured: MeasuredWords::of(emitter),
            radius: Default::default(),
            record: record_layout(emitter),
            record_constants: record_layout(emitter).map(splat),
            previous_constants: BlendLayout::of(emitter)
                .iter()
                .flat_map(|it| it.previous.map(splat))
                .collect(),
            age_and_lifetime: ["age", "lifetime"].map(|name| emitter.words(name)[0]),
            blend: BlendLayout::of(emitter),
            life: LongestLife::of(emitter),
        };
        let mut plan = Self {
            instance: bytecodes::instance_bytecode(&definition),
            emitters: definition.emitters.iter().map(emitter).collect(),
            gpu: GpuPlan::new(&definition, gpu),
            channels,
            surfaces: Vec::new(),
            definition,
        };
        let bytecodes = plan.emitters.iter_mut().flat_map(|emitter| emitter.code.all_mut());
        bytecodes.chain([&mut plan.instance]).for_each(|bytecode| kernels.bind(bytecode));
        scratch_pool.reserve_for(&plan);
        plan
    }

    pub(crate) fn bytecodes(&self) -> impl Iterator<Item = &Bytecode> {
        self.emitters.iter().flat_map(|emitter| emitter.code.all()).chain([&self.instance])
    }

    /// Has bounds allow for the meshes that now have these names. Returns whether that changes any.
    pub(crate) fn fit_to_assets(&self, names: &AssetNames) -> bool {
        let mut has_changed = false;
        for (plan, emitter) in self.emitters.iter().zip(&self.definition.emitters) {
            let radius = DrawnRadius::of(&emitter.render_settings.renderers, names);
            has_changed |= radius != plan.radius();
            plan.radius[0].store(radius.per_size.to_bits(), Relaxed);
            plan.radius[1].store(radius.per_speed.to_bits(), Relaxed);
        }
        has_changed
    }
}
