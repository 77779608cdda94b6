//! The host's calls on many instances at once.

use super::Effects;
use crate::math::Transform;
use crate::particles::batch::Command;
use crate::particles::data::{EffectError, EffectId, InstanceId, Pose};

impl Effects {
    /// Gives each instance its [transform](Self::set_transform). If any is refused, none moves.
    pub fn set_transforms(
        &mut self,
        ids: &[InstanceId],
        transforms: &[Transform],
    ) -> Result<(), EffectError> {
        if ids.len() != transforms.len() {
            return Err(EffectError::OutOfRange("there must be one transform for each instance"));
        }
        self.poses.clear();
        for (position, (&id, transform)) in ids.iter().zip(transforms).enumerate() {
            let pose = self.instances.get(id).and_then(|_| Pose::new(transform));
            self.poses.push(pose.map_err(|it| EffectError::InBulk { position, cause: it.into() })?);
        }
        for (&id, pose) in ids.iter().zip(self.poses.drain(..)) {
            self.attachments.note_placing(id);
            let command = Command::Move { pose, teleports: false, steps: self.fixed_step };
            self.instances.send(&mut self.batches, id, command)?;
        }
        Ok(())
    }

    /// The instances of an effect that have not been released, in order of id.
    pub fn instances_of(&self, effect: EffectId) -> Result<Vec<InstanceId>, EffectError> {
        self.registry.plan(effect)?;
        // The ids of a batch in flight are with its job.
        let mut instances = if self.batches.is_in_flight(effect) {
            Vec::from_iter(self.instances().filter(|&id| self.effect_of(id) == Some(effect)))
        } else {
            let slots = self.batches.of_effect(effect).iter().map(|&index| &self.batches[index]);
            slots
                .flat_map(|it| (0..it.summaries.len()).filter_map(|row| it.instance(row)))
                .collect()
        };
        // The order of calls on them decides later ids, so it must not depend on the batches.
        instances.sort_unstable();
        Ok(instances)
    }

    /// [Deactivates](Self::deactivate) every instance of an effect, so that its particles die out.
    pub fn deactivate_all(&mut self, effect: EffectId) -> Result<(), EffectError> {
        self.instances_of(effect)?.into_iter().try_for_each(|id| self.deactivate(id))
    }

    /// [Kills](Self::kill) every instance of an effect, so that its particles vanish.
    pub fn kill_all(&mut self, effect: EffectId) -> Result<(), EffectError> {
        self.instances_of(effect)?.into_iter().try_for_each(|id| self.kill(id))
    }
}
