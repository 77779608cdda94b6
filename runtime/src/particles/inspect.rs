//! Reads instances and their particles, and hashes them.

use super::batch::Batch;
use super::instance::Status;
use super::summary::Summary;
use super::{EffectError, EffectId, Effects, InstanceId, ParticleEvent};
use crate::StateHasher;
use crate::effect::definition::{Attribute, Emitter, TableKind, column};
use crate::effect::{Target, Type, Value};
use crate::math::WorldBounds;
use crate::tick::TickGroup;
use glam::DVec3;
use std::hash::Hash;

/// The particles of one emitter in one instance, from [`Effects::particles`].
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
        let frame = self.batch.frame(self.row, self.emitter);
        self.batch.pools[self.emitter].segments(self.row).flat_map(move |(grid, segment)| {
            let center = |particle| [0, 1, 2].map(|axis| grid.float(axis, particle)).into();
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
        Ok(self.batch.pools[self.emitter].segments(self.row).flat_map(move |(grid, segment)| {
            segment
                .particles()
                .map(move |particle| read(attribute, |column| grid.get(column, particle)))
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

fn read(attribute: &Attribute, column: impl Fn(usize) -> u32) -> Value {
    let ty = if attribute.ty == Type::Position { Type::Vec3 } else { attribute.ty };
    Value::from_words(ty, |part| attribute.words[part].read(&column))
}

/// Totals over all instances, as last published.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EffectStats {
    /// Instances that are not complete.
    pub running: usize,
    /// Live particles.
    pub particles: usize,
    /// Batches that hold an instance. A solo instance has its own.
    pub batches: usize,
}

impl Effects {
    /// Every instance that has not been released.
    pub fn instances(&self) -> impl Iterator<Item = InstanceId> {
        let occupied = self.slots.iter().zip(0..).filter(|(slot, _)| slot.generation.is_occupied());
        occupied.map(|(slot, index)| InstanceId(slot.generation.id(index)))
    }

    /// The effect that an instance plays.
    pub fn effect_of(&self, id: InstanceId) -> Option<EffectId> {
        Some(self.shelves[self.slot(id).ok()?.shelf as usize].effect)
    }

    /// The tick group that an instance is in now.
    pub fn group(&self, id: InstanceId) -> Option<TickGroup> {
        Some(self.shelves[self.slot(id).ok()?.shelf as usize].group)
    }

    fn summary(&self, id: InstanceId) -> Option<&Summary> {
        let slot = self.slot(id).ok()?;
        Some(&self.shelves[slot.shelf as usize].summaries[slot.row as usize])
    }

    /// Where an instance is in its life. While it is in flight, this and its age, count and bounds
    /// are as they were when it left.
    pub fn status(&self, id: InstanceId) -> Option<Status> {
        Some(self.summary(id)?.status)
    }

    /// The seconds that an instance has simulated since it last started.
    pub fn age(&self, id: InstanceId) -> Option<f32> {
        Some(self.summary(id)?.age)
    }

    /// The live particles in all of an instance's emitters. Here, and in bounds and totals, those on
    /// the GPU count as far as they have been [reported](Self::set_gpu_reports).
    pub fn particle_count(&self, id: InstanceId) -> Option<usize> {
        let on_gpu = self.gpu_reports(Some(id)).map(|report| report.particles as usize);
        Some(self.summary(id)?.particles as usize + on_gpu.sum::<usize>())
    }

    /// An instance's bounds after its last step. There are none if it is released, complete, or
    /// has neither particles nor fixed bounds.
    pub fn bounds(&self, id: InstanceId) -> Option<WorldBounds> {
        let on_gpu = self.gpu_reports(Some(id)).filter_map(|report| report.bounds);
        self.summary(id)?.bounds().into_iter().chain(on_gpu).reduce(|a, b| a.union(&b))
    }

    /// Totals over all instances.
    pub fn stats(&self) -> EffectStats {
        let particles = self.gpu_reports(None).map(|report| report.particles as usize).sum();
        let mut stats = EffectStats { particles, ..EffectStats::default() };
        for shelf in &self.shelves {
            stats.batches += usize::from(shelf.occupied() > 0);
            stats.running +=
                shelf.summaries.iter().filter(|s| s.status != Status::Complete).count();
            stats.particles += shelf.summaries.iter().map(|s| s.particles as usize).sum::<usize>();
        }
        stats
    }

    /// The reported events since this frame began: by tick group, instance, step, emitter, kind
    /// and particle.
    pub fn events(&self) -> &[ParticleEvent] {
        &self.events
    }

    /// The instances that have finished since this frame began. Some may have been released.
    pub fn finished(&self) -> &[InstanceId] {
        &self.finished
    }

    pub(super) fn at_home(&self, id: InstanceId) -> Result<(&Batch, usize), EffectError> {
        let slot = self.slot(id)?;
        let batch = self.shelves[slot.shelf as usize].batch.as_deref();
        Ok((batch.ok_or(EffectError::InFlight)?, slot.row as usize))
    }

    /// The particles of one of an instance's emitters. It is refused while the instance is in flight.
    pub fn particles(&self, id: InstanceId, emitter: &str) -> Result<Particles<'_>, EffectError> {
        let (batch, row) = self.at_home(id)?;
        Ok(Particles { batch, row, emitter: self.emitter_index(id, emitter)? })
    }

    /// An attribute of an instance's system stage. It is refused while the instance is in flight.
    pub fn system_value(&self, id: InstanceId, attribute: &str) -> Result<Value, EffectError> {
        let (batch, row) = self.at_home(id)?;
        let attribute = find(&batch.plan.definition.system_attributes, attribute)?;
        Ok(read(attribute, |column| batch.rows.get(column, row)))
    }

    /// Adds the channels' rows, and every simulated bit of the instances that are not in flight,
    /// less their GPU emitters.
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        for (index, table) in self.channels.frames.iter().flatten().enumerate() {
            if table.rows() > 0 {
                index.hash(hasher);
                table.hash_into(hasher);
            }
        }
        for id in self.instances() {
            if let Ok((batch, row)) = self.at_home(id) {
                hasher.write_pod(&[id.to_bits()]);
                batch.hash_row(row, hasher);
            }
        }
    }
}

impl Batch {
    fn hash_row(&self, row: usize, hasher: &mut StateHasher) {
        let (effect, instance) = (&self.plan.definition, &self.instances[row]);
        (
            instance.status as u8,
            instance.paused,
            instance.culled.map(|cull| cull as u8),
            instance.ticks,
        )
            .hash(hasher);
        hasher.write_pod(&[instance.age, instance.clock, instance.owed, instance.catch_up]);
        hasher.write_pod(&[instance.anchor, instance.pose.translation]);
        hasher.write_pod(&[
            instance.pose.rotation,
            [instance.pose.scale, instance.time_scale, 0.0, 0.0],
        ]);
        let parameters = effect.parameters.iter().flat_map(|p| p.wanted().chain(p.now()));
        for column in parameters.chain(column::POSE..column::ANCHOR).chain([column::SEED]) {
            hasher.write_pod(&[self.rows.get(column, row)]);
        }
        for attribute in &effect.system_attributes {
            for word in &attribute.words {
                let bits = word.read(|column| self.rows.get(column, row));
                // Machines differ in which NaN they make.
                let is_nan = attribute.ty.is_real() && f32::from_bits(bits).is_nan();
                hasher.write_pod(&[if is_nan { u32::MAX } else { bits }]);
            }
        }
        for (tables, _) in
            self.tables.iter().zip(&effect.tables).filter(|it| it.1.kind == TableKind::Array)
        {
            tables[row].hash_into(hasher);
        }
        let on_cpu = |(_, emitter): &(_, &Emitter)| emitter.target == Target::Cpu;
        for (pool, emitter) in self.pools.iter().zip(&effect.emitters).filter(on_cpu) {
            let state = pool.spawner.states[row];
            (state.next_id, state.dropped, state.enabled, pool.len(row)).hash(hasher);
            hasher.write_pod(pool.spawner.carries(row));
            pool.spawner.earnings(row).iter().for_each(|earned| hasher.write_pod(earned));
            for track in pool.spawner.tracks.iter().flat_map(|tracks| &tracks[row]) {
                hasher.write_pod(&[track.position.extend(track.odometer)]);
            }
            for (grid, segment) in pool.segments(row) {
                (0..emitter.columns)
                    .for_each(|n| hasher.write_pod(&grid.column(n)[segment.particles()]));
            }
        }
    }
}
