//! Writes one substep of one instance as a GPU step.

use crate::effect::definition::Definition;

use crate::particles::data::Columns;
use crate::particles::emitter::{ParticlePool, Sources, Spawn};
use crate::particles::gpu::{
    ArrayMirror, GpuEmitterPlan, GpuPlan, SpawnPayload, StepWriter, append_column, patches_entry,
};
use crate::particles::vm::SimulationInputs;
use framewright_shaders::internal::GpuSpawn;
use glam::Vec3;

/// An instance, just after its CPU emitters have taken a substep and its spawners have listed the
/// births.
pub(crate) struct StepSource<'a> {
    pub(crate) effect: &'a Definition,
    pub(crate) plan: &'a GpuPlan,
    pub(crate) rows: &'a Columns,
    pub(crate) pools: &'a [ParticlePool],
    pub(crate) row: usize,
}

/// The particles on the CPU that cause this substep's births in an emitter.
pub(super) fn sources_of<'a>(
    effect: &Definition,
    pools: &'a [ParticlePool],
    emitter: usize,
) -> Sources<'a> {
    let (origin, spawner) = (effect.emitters[emitter].schedule.spawn_from, &pools[emitter].spawner);
    Sources::new(effect, origin, &spawner.parent_words, |source| &pools[source].records)
}

impl StepSource<'_> {
    /// Appends the step to `to`. `shift` is what to add to positions because the local origin has
    /// moved, and `mirror_lengths` has the lengths of the arrays in the GPU's mirror.
    pub(crate) fn write(
        &self,
        inputs: &SimulationInputs,
        shift: Vec3,
        mirror_lengths: &mut Vec<usize>,
        to: &mut Vec<u32>,
    ) {
        let Self { effect, plan, rows, row, .. } = *self;
        let columns = (0..effect.columns).map(|column| rows.get(column, row));
        let mut writer = StepWriter::new(to, shift, columns, plan.emitters.len(), &plan.tables);
        for (gpu_index, emitter) in plan.emitters.iter().enumerate() {
            self.write_births(emitter, GpuPlan::entry(effect, gpu_index), &mut writer);
        }
        let mirror = ArrayMirror { sent: &plan.tables, tables: inputs.tables, row };
        let is_mirrored = mirror.size() > 0;
        for sent in plan.tables.iter().filter(|sent| !(sent.is_array && is_mirrored)) {
            let length = inputs.rows(sent.table, row);
            writer.section(sent.entry, |words| {
                for &word in &sent.words {
                    append_column(words, inputs.words(sent.table, word, row), length);
                }
                length
            });
        }
        if let Some(entry) = patches_entry(&plan.tables) {
            mirror.write(entry, mirror_lengths, &mut writer);
        }
        writer.finish();
    }

    fn write_births(&self, emitter: &GpuEmitterPlan, entry: usize, writer: &mut StepWriter) {
        let (spawner, row) = (&self.pools[emitter.index].spawner, self.row);
        if emitter.spawn_source.is_counted_on_gpu() {
            let count = self.effect.emitters[emitter.index].schedule.count;
            let each = f32::from_bits(count.read(|column| self.rows.get(column, row))).round();
            let spawn = (each as u32, GpuSpawn { elements: 1, ..GpuSpawn::default() });
            return writer.spawns(entry, spawner.is_enabled(row).then_some(spawn).into_iter());
        }
        let spawns = spawner.spawns_of(row);
        let has_particles = matches!(emitter.payload, SpawnPayload::Particles(_));
        let listed = spawns.iter().scan(0, |copies, spawn| {
            let Spawn { count, first_id, moment, spacing, elements, .. } = *spawn;
            let element = if has_particles { *copies } else { spawn.element as u32 };
            *copies = elements.wrapping_add(*copies);
            Some((count, GpuSpawn { end: 0, first_id, moment, spacing, element, elements }))
        });
        writer.spawns(entry, listed);
        writer.payload(entry, |words| match emitter.payload {
            SpawnPayload::Nothing => {}
            SpawnPayload::Travels => {
                let tracks = spawner.tracks.iter().flat_map(|tracks| &tracks[row]);
                words.extend(tracks.flat_map(|it| it.words()));
            }
            SpawnPayload::Particles(_) => {
                let sources = sources_of(self.effect, self.pools, emitter.index);
                words.extend(spawns.iter().flat_map(|it| sources.of(it)));
            }
        });
    }
}
