//! Gathers what a frame packet carries of the batches: the particles that the CPU has simulated, and
//! the steps that the GPU is to take. Batches in flight are left out.

use super::batch_slot::BatchSlot;
use super::batches::Batches;
use super::registry::Registry;
use crate::effect::definition::Emitter;
use crate::packet::gpu::GpuEffect;
use crate::packet::{ParticleFrame, ParticleGroup};
use crate::particles::batch::PacketRequest;
use crate::particles::data::DrawOverrides;
use crate::particles::data::{Surfaces, find_surface};

/// The emitters of a slot that has instances, unless it is in flight.
fn emitters(slot: &BatchSlot) -> &[Emitter] {
    let batch = slot.batch.as_ref().filter(|_| slot.occupied() > 0);
    batch.map_or(&[], |batch| &batch.plan.definition.emitters)
}

fn is_drawn(emitter: &Emitter) -> bool {
    !emitter.render_settings.renderers.is_empty()
}

impl Batches {
    /// Lists a group for each batch that is awake and each emitter that has a renderer, and packs them in parallel.
    pub(crate) fn write_particles(&self, request: PacketRequest, frame: &mut ParticleFrame) {
        self.list_groups(frame);
        request.scheduler.for_each(&mut frame.groups[..frame.used], |group| {
            if let Some(batch) = &self[group.batch_slot].batch {
                batch.pack(group, request);
            }
        });
        frame.shrink_after_peak();
    }

    /// A group stays with its batch and emitter while they have one, since its memory fits them.
    fn list_groups(&self, frame: &mut ParticleFrame) {
        let (ParticleFrame { groups, used, .. }, mut kept) = (frame, 0);
        let key = |group: &ParticleGroup| (group.batch_slot, group.emitter);
        for number in 0..*used {
            let (index, emitter) = key(&groups[number]);
            let emitters = self.get_awake(index).map_or(&[][..], emitters);
            if emitters.get(emitter).is_some_and(is_drawn) {
                if kept < number {
                    groups.swap(kept, number);
                }
                kept += 1;
            }
        }
        let (mut old, mut new) = (0..kept, kept..);
        for (index, slot) in self.awake() {
            for (number, emitter) in emitters(slot).iter().enumerate().filter(|it| is_drawn(it.1)) {
                let is_old = !old.is_empty() && key(&groups[old.start]) == (index, number);
                let place = if is_old { old.next() } else { new.next() }.expect("it has one more");
                groups.resize_with(groups.len().max(place + 1), ParticleGroup::default);
                let group = &mut groups[place];
                (group.effect, group.emitter, group.batch_slot) =
                    (slot.effect.to_bits(), number, index);
                group.render_settings = Some(emitter.render_settings.clone());
            }
        }
        *used = new.start;
        if kept < *used {
            groups[..*used].sort_unstable_by_key(key);
        }
    }

    /// Moves the GPU steps since the last call into `effects`, whose memory is reused.
    pub(crate) fn write_gpu_steps(
        &mut self,
        registry: &Registry,
        overrides: &DrawOverrides,
        surfaces: &Surfaces,
        effects: &mut Vec<GpuEffect>,
    ) {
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
            let find =
                |&table: &usize| find_surface(&plan.surfaces, surfaces.list.as_deref(), table);
            effect.surfaces.clear();
            effect.surfaces.extend(plan.gpu.surfaces.iter().map(|table| find(table).cloned()));
            used += 1;
        }
        effects.truncate(used);
        self.for_each_awake(|_, slot| {
            // The effects are in order of index, which is the low half of an id's bits.
            if let Some(batch) = slot.batch.as_mut().filter(|it| it.plan.gpu.program.is_some())
                && let Ok(found) =
                    effects.binary_search_by_key(&slot.effect.0.index, |it| it.effect as u32)
            {
                batch.move_gpu_steps(overrides, &mut effects[found]);
            }
        });
        effects.iter_mut().for_each(GpuEffect::shrink_after_peak);
    }

    /// Has each instance's next GPU step bring its arrays whole.
    pub(crate) fn resend_arrays(&mut self) {
        self.for_each_awake(|_, slot| {
            slot.batch.iter_mut().for_each(|batch| batch.gpu_states.forget_mirrors());
        });
    }
}
