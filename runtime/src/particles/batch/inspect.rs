//! Reads the particles and the system attributes of an instance, and hashes them.

use super::Batch;
use crate::StateHasher;
use crate::effect::definition::{Attribute, TableKind, column};
use crate::effect::{Target, Type, Value};
use crate::particles::data::{EffectError, LANES, Paces};
use glam::DVec3;
use std::hash::Hash;

/// The particles of one emitter in one instance, from [`Effects::particles`](crate::particles::Effects::particles).
#[derive(Clone, Copy)]
pub struct Particles<'a> {
    batch: &'a Batch,
    row: usize,
    emitter: usize,
}

impl<'a> Particles<'a> {
    /// How many are alive.
    pub fn len(&self) -> usize {
        self.batch.pools[self.emitter].len(self.row)
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many were refused for want of capacity, since the instance last started.
    pub fn dropped(&self) -> u64 {
        self.batch.pools[self.emitter].spawner.states[self.row].dropped
    }

    /// Their positions in the world.
    pub fn positions(&self) -> impl Iterator<Item = DVec3> + use<'a> {
        let frame = self.batch.emitter_to_world(self.row, self.emitter);
        self.batch.pools[self.emitter].segments(self.row).flat_map(move |(chunk, segment)| {
            let center =
                |particle| [0, 1, 2].map(|axis| chunk.columns.float(axis, particle)).into();
            segment.particles().map(move |particle| frame.transform_point(center(particle)))
        })
    }

    /// An attribute's values, in the order of [`positions`](Self::positions), which changes from
    /// step to step. Positions and vectors are in the emitter's space.
    pub fn values(
        &self,
        attribute: &str,
    ) -> Result<impl Iterator<Item = Value> + use<'a>, EffectError> {
        let attribute =
            find(&self.batch.plan.definition.emitters[self.emitter].attributes, attribute)?;
        let plan = &self.batch.plan.emitters[self.emitter];
        let vectors =
            self.batch.pools[self.emitter].segments(self.row).flat_map(|(chunk, segment)| {
                let end = segment.particles().end;
                segment
                    .particles()
                    .step_by(LANES)
                    .map(move |first| (chunk, first..end.min(first + LANES)))
            });
        Ok(vectors.flat_map(move |(chunk, particles)| {
            let mut parts = [[0; LANES]; 4];
            parts
                .iter_mut()
                .zip(&attribute.words)
                .for_each(|(part, word)| part.fill(word.read(|_| 0)));
            let mut varying =
                parts.iter_mut().zip(&attribute.words).filter(|it| it.1.column().is_some());
            let columns = attribute.words.iter().filter_map(|word| word.column());
            chunk.read(plan, columns, particles.clone(), |words| {
                varying.next().expect("a vector is one piece").0[..words.len()]
                    .copy_from_slice(words);
            });
            (0..particles.len()).map(move |lane| read(attribute, |part| parts[part][lane]))
        }))
    }
}

impl std::fmt::Debug for Particles<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Particles").field("len", &self.len()).finish_non_exhaustive()
    }
}

fn find<'a>(attributes: &'a [Attribute], name: &str) -> Result<&'a Attribute, EffectError> {
    Ok(&attributes[EffectError::find("attribute", name, attributes.iter().map(|a| &*a.name))?])
}

fn read(attribute: &Attribute, part: impl Fn(usize) -> u32) -> Value {
    let ty = if attribute.ty == Type::Position { Type::Vec3 } else { attribute.ty };
    Value::from_words(ty, part)
}

impl Batch {
    pub(crate) fn particles(&self, row: usize, emitter: usize) -> Particles<'_> {
        Particles { batch: self, row, emitter }
    }

    pub(crate) fn system_value(&self, row: usize, attribute: &str) -> Result<Value, EffectError> {
        let attribute = find(&self.plan.definition.system_attributes, attribute)?;
        Ok(read(attribute, |part| attribute.words[part].read(|column| self.rows.get(column, row))))
    }

    /// Adds every simulated bit of an instance, less its GPU emitters and what depends on the camera.
    pub(crate) fn hash_row(&self, row: usize, hasher: &mut StateHasher) {
        let (effect, instance) = (&self.plan.definition, &self.instances[row]);
        let times = self.clocks.get(row);
        (
            instance.status as u8,
            instance.paused,
            instance.culled.map(|cull| cull as u8),
            times.steps,
        )
            .hash(hasher);
        hasher.write_pod(&[times.age, times.clock, times.pending_time, instance.catch_up]);
        hasher.write_pod(&[instance.local_origin, instance.pose.translation]);
        hasher.write_pod(&[
            instance.pose.rotation,
            [instance.pose.scale, instance.time_scale, 0.0, 0.0],
        ]);
        if let Some(velocity) = self.paces.get(row).and_then(Paces::velocity) {
            hasher.write_pod(&[velocity]);
        }
        let parameters = effect.parameters.iter().flat_map(|p| p.wanted().chain(p.now()));
        for column in parameters.chain(column::POSE..column::LOCAL_ORIGIN).chain([column::SEED]) {
            hasher.write_pod(&[self.rows.get(column, row)]);
        }
        for attribute in &effect.system_attributes {
            for word in attribute.simulated_words() {
                let bits = word.read(|column| self.rows.get(column, row));
                // Machines differ in which NaN they make.
                let is_nan = attribute.ty.is_real() && f32::from_bits(bits).is_nan();
                hasher.write_pod(&[if is_nan { u32::MAX } else { bits }]);
            }
        }
        for (tables, _) in self
            .tables
            .iter()
            .zip(&effect.tables)
            .filter(|it| it.1.kind == TableKind::Array || it.1.is_fx)
        {
            tables[row].hash_into(hasher);
        }
        for (index, emitter) in
            effect.emitters.iter().enumerate().filter(|it| it.1.target == Target::Cpu)
        {
            let (pool, plan) = (&self.pools[index], &self.plan.emitters[index]);
            let state = pool.spawner.states[row];
            (state.next_id, state.dropped, pool.spawner.is_enabled(row), pool.len(row))
                .hash(hasher);
            pool.spawner.carries(row).for_each(|carry| hasher.write_pod(&[carry]));
            for scale in pool.birth_scales(row).iter().flat_map(|earlier| earlier.scales()) {
                hasher.write_pod(&[scale]);
            }
            pool.spawner.slot_carries(row).iter().for_each(|carries| hasher.write_pod(carries));
            for track in pool.spawner.tracks.iter().flat_map(|tracks| &tracks[row]) {
                hasher.write_pod(&[track.position.extend(track.odometer)]);
            }
            for (chunk, segment) in pool.segments(row) {
                let words = emitter.attributes.iter().flat_map(Attribute::simulated_words);
                let columns = words.filter_map(|word| word.column());
                chunk.read(plan, columns, segment.particles(), |words| hasher.write_pod(words));
            }
        }
    }
}
