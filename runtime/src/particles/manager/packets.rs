//! Gathers what a frame packet carries of the batches: the particles that the CPU has simulated, and
//! the steps that the GPU is to take. Batches in flight are left out.

use super::batches::Batches;
use super::registry::Registry;
use crate::packet::gpu::GpuEffect;
use crate::packet::{ParticleFrame, ParticleGroup};
use crate::particles::batch::PacketRequest;

impl Batches {
    /// Lists a group for each batch and each emitter that has a renderer, and packs them in parallel.
    pub(crate) fn write_particles(&self, request: PacketRequest, frame: &mut ParticleFrame) {
        frame.used = 0;
        for (index, slot) in self.iter().enumerate().filter(|(_, slot)| slot.occupied() > 0) {
            let Some(batch) = &slot.batch else { continue };
            let settings =
                batch.plan.definition.emitters.iter().map(|emitter| &emitter.render_settings);
            for (emitter, settings) in settings.enumerate().filter(|it| !it.1.renderers.is_empty())
            {
                if frame.used == frame.groups.len() {
                    frame.groups.push(ParticleGroup::default());
                }
                let group = &mut frame.groups[frame.used];
                (group.effect, group.emitter, group.batch_slot) =
                    (slot.effect.to_bits(), emitter, index);
                group.render_settings = Some(settings.clone());
                frame.used += 1;
            }
        }
        request.scheduler.for_each(&mut frame.groups[..frame.used], |group| {
            if let Some(batch) = &self[group.batch_slot].batch {
                batch.pack(group, request);
            }
        });
    }

    /// Moves the GPU steps since the last call into `effects`, whose memory is reused.
    pub(crate) fn write_gpu_steps(&mut self, registry: &Registry, effects: &mut Vec<GpuEffect>) {
        let mut used = 0;
        for (id, plan) in registry.iter() {
            let Some(program) = &plan.gpu.program else { continue };
            if used == effects.len() {
                effects.push(GpuEffect::new(id.to_bits(), program.clone()));
            }
            let effect = &mut effects[used];
            (effect.effect, effect.program, effect.joined) = (id.to_bits(), program.clone(), 0);
            effect.instances.clear();
            effect.words.clear();
            effect.live_bounds.clear();
            used += 1;
        }
        effects.truncate(used);
        for slot in self.iter_mut() {
            if let Some(batch) = slot.batch.as_mut().filter(|it| it.plan.gpu.program.is_some())
                && let Some(effect) =
                    effects.iter_mut().find(|it| it.effect == slot.effect.to_bits())
            {
                batch.move_gpu_steps(effect);
            }
        }
    }

    /// Has each instance's next GPU step bring its arrays whole.
    pub(crate) fn resend_arrays(&mut self) {
        let idle = self.iter_mut().filter_map(|slot| slot.batch.as_mut());
        idle.for_each(|batch| batch.gpu_states.forget_mirrors());
    }
}
