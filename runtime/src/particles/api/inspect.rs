//! The calls that read instances and their particles.
//!
//! What an instance's summary holds can be read at any time. The rest lies in its batch, and is
//! refused while that is in flight.

use super::Effects;
use crate::StateHasher;
use crate::effect::Value;
use crate::effect::definition::Definition;
use crate::math::WorldBounds;
use crate::particles::batch::{Batch, Particles, Summary};
use crate::particles::data::{EffectError, EffectId, InstanceId, Status};
use crate::particles::manager::{BatchSlot, GpuEmitterReport};
use crate::tick::TickGroup;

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
        self.instances.ids()
    }

    /// The effect that an instance plays.
    pub fn effect_of(&self, id: InstanceId) -> Option<EffectId> {
        Some(self.batch_slot(id).ok()?.0.effect)
    }

    /// An instance's [user data](Self::set_user_data).
    pub fn user_data(&self, id: InstanceId) -> Option<u64> {
        self.instances.contains(id).then(|| self.user_data.get(&id).copied().unwrap_or(0))
    }

    /// The tick group that an instance is in now.
    pub fn group(&self, id: InstanceId) -> Option<TickGroup> {
        Some(self.batch_slot(id).ok()?.0.group)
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
        let mut stats = EffectStats { particles, batches: self.batches.occupied(), running: 0 };
        for (_, slot) in self.batches.awake() {
            stats.running += slot.summaries.iter().filter(|s| s.status != Status::Complete).count();
            stats.particles += slot.summaries.iter().map(|s| s.particles as usize).sum::<usize>();
        }
        stats
    }

    /// The particles of one of an instance's emitters. It is refused while the instance is in flight.
    pub fn particles(&self, id: InstanceId, emitter: &str) -> Result<Particles<'_>, EffectError> {
        let (batch, row) = self.idle_batch(id)?;
        Ok(batch.particles(row, self.emitter_index(id, emitter)?))
    }

    /// An attribute of an instance's system stage. It is refused while the instance is in flight.
    pub fn system_value(&self, id: InstanceId, attribute: &str) -> Result<Value, EffectError> {
        let (batch, row) = self.idle_batch(id)?;
        batch.system_value(row, attribute)
    }

    /// Adds the channels' rows, the surfaces, and every simulated bit of the instances that are not in
    /// flight, less their GPU emitters and what depends on the camera.
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        self.channels.hash_into(hasher);
        self.surfaces.hash_into(hasher);
        for id in self.instances() {
            if let Ok((batch, row)) = self.idle_batch(id) {
                hasher.write_pod(&[id.to_bits()]);
                batch.hash_row(row, hasher);
            }
        }
    }

    /// The slot of an instance's batch, and its row.
    fn batch_slot(&self, id: InstanceId) -> Result<(&BatchSlot, usize), EffectError> {
        let slot = self.instances.get(id)?;
        Ok((&self.batches[slot.batch()], slot.row()))
    }

    fn summary(&self, id: InstanceId) -> Option<&Summary> {
        let (slot, row) = self.batch_slot(id).ok()?;
        Some(&slot.summaries[row])
    }

    /// An instance's batch and its row, unless it is in flight.
    pub(super) fn idle_batch(&self, id: InstanceId) -> Result<(&Batch, usize), EffectError> {
        let (slot, row) = self.batch_slot(id)?;
        Ok((slot.batch.as_deref().ok_or(EffectError::InFlight)?, row))
    }

    pub(super) fn definition(&self, id: InstanceId) -> Result<&Definition, EffectError> {
        self.registry.definition(self.batch_slot(id)?.0.effect)
    }

    pub(super) fn emitter_index(&self, id: InstanceId, name: &str) -> Result<usize, EffectError> {
        EffectError::find("emitter", name, self.definition(id)?.emitters.iter().map(|e| &*e.name))
    }

    /// The reports of one instance, or of all, less those of instances that have been emptied since.
    pub(super) fn gpu_reports(
        &self,
        only: Option<InstanceId>,
    ) -> impl Iterator<Item = &GpuEmitterReport> {
        let reports = self.gpu_reports.iter(only);
        reports.filter(|it| {
            matches!(self.status(it.instance), Some(Status::Active | Status::Inactive))
        })
    }
}
