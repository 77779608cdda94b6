//! A copy of the GPU's particles for the CPU, which tools and tests ask for.

use std::collections::HashMap;
use std::sync::Arc;

use framewright::packet::ParticleRecord;
use framewright::packet::gpu::GpuProgram;
use framewright::particles::InstanceId;
use framewright_shaders::internal::{EmitterLayout, SOURCE_HEADER_WORDS, TAG_INSTANCE_MASK};

use super::Simulation;
use super::buffers::RecordPlace;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::readback::Readback;

/// A copy of every GPU emitter's particles, which can be looked at once its frame has finished.
#[derive(Debug)]
pub struct GpuParticleReadback(Vec<EffectCopy>);

#[derive(Debug)]
struct EffectCopy {
    program: Arc<GpuProgram>,
    /// Each instance's slot, by the bits of its id.
    instances: HashMap<u64, u32>,
    layouts: Vec<EmitterLayout>,
    /// The copy of the slot lists that has the living.
    list_copy: u32,
    /// One for each island.
    states: Vec<Readback>,
    records: Vec<Readback>,
    places: Vec<RecordPlace>,
}

/// One instance's share of an emitter's copy.
struct InstanceParticles<'a> {
    copy: &'a EffectCopy,
    emitter: usize,
    /// The emitter's words, from its tags on.
    columns: &'a [[u8; 4]],
    /// The slots of the instance's particles, oldest first.
    slots: &'a [[u8; 4]],
}

impl InstanceParticles<'_> {
    fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().map(|&slot| u32::from_ne_bytes(slot) as usize)
    }
}

impl GpuParticleReadback {
    fn find(&self, instance: InstanceId, emitter: usize) -> Option<InstanceParticles<'_>> {
        let (copy, &owner) = self
            .0
            .iter()
            .find_map(|copy| Some((copy, copy.instances.get(&instance.to_bits())?)))?;
        let emitter = copy.program.emitters.iter().position(|it| it.index == emitter)?;
        let state = &copy.states[copy.program.emitters[emitter].island];
        let (layout, state) = (copy.layouts[emitter], state.bytes()?.as_chunks().0);
        let words = &state[layout.header() as usize..];
        let (count, columns) =
            (u32::from_ne_bytes(words[0]), &words[SOURCE_HEADER_WORDS as usize..]);
        let living = &state[layout.list(copy.list_copy) as usize..][..count as usize];
        let tag = |slot| u32::from_ne_bytes(columns[u32::from_ne_bytes(slot) as usize]);
        let before = |owner| living.partition_point(|&slot| tag(slot) & TAG_INSTANCE_MASK < owner);
        Some(InstanceParticles {
            copy,
            emitter,
            columns,
            slots: &living[before(owner)..before(owner + 1)],
        })
    }

    /// The particles of the emitter at this place in an instance's effect, oldest first, as a packet
    /// would carry them. It is `None` while the frame is unfinished, if the instance was not
    /// running, and if the emitter is not on the GPU.
    pub fn records(&self, instance: InstanceId, emitter: usize) -> Option<Vec<ParticleRecord>> {
        let found = self.find(instance, emitter)?;
        let RecordPlace { buffer, first, .. } = found.copy.places[found.emitter];
        let records = found.copy.records[buffer].bytes()?;
        let records = records.as_chunks::<{ size_of::<ParticleRecord>() }>().0;
        Some(found.slots().map(|slot| bytemuck::cast(records[first as usize + slot])).collect())
    }

    /// For each of those records, one part of an attribute that a renderer uses or lists.
    pub fn attribute(
        &self,
        instance: InstanceId,
        emitter: usize,
        name: &str,
        part: usize,
    ) -> Option<Vec<u32>> {
        let found @ InstanceParticles { copy, emitter, columns, .. } =
            self.find(instance, emitter)?;
        let (_, exported) =
            copy.program.emitters[emitter].exports().iter().find(|it| it.0 == name)?;
        let first = (1 + exported.clone().nth(part)?) * copy.layouts[emitter].slots as usize;
        Some(found.slots().map(|slot| u32::from_ne_bytes(columns[first + slot])).collect())
    }
}

impl Simulation {
    /// Copies what the frame's substeps have left.
    pub(crate) fn read(&self, frame: &Frame<'_>) -> Result<GpuParticleReadback, Error> {
        let running = self.effects.iter().filter_map(|it| Some((it, it.buffers.as_ref()?)));
        let mut copies = Vec::new();
        for (effect, buffers) in running.clone() {
            let instances = effect.slots.instances.iter().zip(0..);
            let records = buffers.records.iter().map(|it| Readback::new(frame, it.size()));
            let states = buffers.islands.iter().map(|it| Readback::new(frame, it.state.size()));
            copies.push(EffectCopy {
                program: buffers.program.clone(),
                instances: instances
                    .filter_map(|(it, n)| Some((it.as_ref()?.epoch.instance, n)))
                    .collect(),
                layouts: buffers.layouts.clone(),
                list_copy: buffers.list_copy,
                states: states.collect::<Result<_, _>>()?,
                places: buffers.places.clone(),
                records: records.collect::<Result<_, _>>()?,
            });
        }
        for (copy, (_, buffers)) in copies.iter().zip(running) {
            for (copy, island) in copy.states.iter().zip(&buffers.islands) {
                copy.record_from(frame, &island.state);
            }
            for (copy, records) in copy.records.iter().zip(&buffers.records) {
                copy.record_from(frame, records);
            }
        }
        Ok(GpuParticleReadback(copies))
    }
}
