//! What is worked out once for each version of an effect: its bytecode, its GPU shaders, and where
//! its channels are. All the effect's batches share a plan. Only the radii of its meshes ever change.

mod scratch;

pub(super) use scratch::{Scratch, ScratchPool};

use crate::effect::definition::{Definition, Emitter, LONG_STEP, Word};
use crate::effect::ir::{Input, Program};
use crate::effect::longest_life::LongestLife;
use crate::effect::{Effect, ParticleEventKind};
use crate::packet::{AssetNames, DrawnRadius};
use crate::particles::data::{
    BlendLayout, ChannelBinding, MeasuredWords, RecordLayout, record_layout,
};
use crate::particles::gpu::{GpuPlan, GpuSettings};
use crate::particles::vm::Bytecode;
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
}

pub(crate) struct EmitterPlan {
    pub(crate) birth: Bytecode,
    pub(crate) update: Bytecode,
    pub(crate) short_update: Option<Bytecode>,
    pub(crate) measured: MeasuredWords,
    pub(crate) record: RecordLayout,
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
        let [per_size, per_speed] =
            self.radius.each_ref().map(|it| f32::from_bits(it.load(Relaxed)));
        DrawnRadius { per_size, per_speed }
    }

    /// The cheapest update program for instances whose steps have these bits.
    #[inline]
    pub(crate) fn update_for(&self, steps: &[u32]) -> &Bytecode {
        let is_short = |&step: &u32| f32::from_bits(step) <= LONG_STEP;
        self.short_update.as_ref().filter(|_| steps.iter().all(is_short)).unwrap_or(&self.update)
    }
}

impl Plan {
    pub(crate) fn new(
        effect: &Effect,
        channels: Vec<Option<ChannelBinding>>,
        gpu: GpuSettings,
    ) -> Self {
        let definition = effect.definition.clone();
        let of_instance =
            |input| if let Input::Instance(column) = input { Some(column) } else { None };
        let of_particle =
            |input| if let Input::Particle(column) = input { Some(column) } else { None };
        let bytecode = |emitter: &Emitter, program: &Program| {
            let mut bytecode = Bytecode::new(program, of_particle);
            // The second flag serves only collision events.
            bytecode.flags.truncate(
                1 + usize::from(emitter.recorded.contains(&ParticleEventKind::Collision)),
            );
            bytecode
        };
        let emitter = |emitter: &Emitter| EmitterPlan {
            birth: bytecode(emitter, &emitter.birth),
            update: bytecode(emitter, &emitter.update),
            short_update: emitter.short_update.as_ref().map(|program| bytecode(emitter, program)),
            measured: MeasuredWords::of(emitter),
            radius: Default::default(),
            record: record_layout(emitter),
            age_and_lifetime: ["age", "lifetime"].map(|name| emitter.words(name)[0]),
            blend: BlendLayout::of(emitter),
            life: LongestLife::of(emitter),
        };
        Self {
            instance: Bytecode::new(&definition.instance, of_instance),
            emitters: definition.emitters.iter().map(emitter).collect(),
            gpu: GpuPlan::new(&definition, gpu),
            channels,
            definition,
        }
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
