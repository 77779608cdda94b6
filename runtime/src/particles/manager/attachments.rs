//! Keeps instances at an offset from primitives of the scene.

use super::batches::Batches;
use super::instances::Instances;
use crate::math::Transform;
use crate::particles::batch::{Command, LifeCall};
use crate::particles::data::{InstanceId, Pose};
use crate::scene::{PrimitiveId, Scene};
use crate::tick::TickGroup;
use framewright_jobs::with_default_float_mode;
use std::collections::BTreeMap;

struct Attachment {
    primitive: PrimitiveId,
    offset: Transform,
    /// It is new, or its primitive has been teleported since the instance was last moved.
    teleports: bool,
}

impl Attachment {
    /// If the product overflows there is no pose, and the instance stays where it was.
    fn pose(&self, parent: Transform) -> Option<Pose> {
        with_default_float_mode(|| Pose::new(&(parent * self.offset))).ok()
    }
}

/// It is sorted by id, so that the calls which it makes come in the same order in every run.
#[derive(Default)]
pub(crate) struct Attachments(BTreeMap<InstanceId, Attachment>);

impl Attachments {
    pub(crate) fn insert(&mut self, id: InstanceId, primitive: PrimitiveId, offset: Transform) {
        self.0.insert(id, Attachment { primitive, offset, teleports: true });
    }

    pub(crate) fn remove(&mut self, id: InstanceId) {
        self.0.remove(&id);
    }

    fn note_teleports(&mut self, scene: &mut Scene) {
        scene.take_teleports(|teleported| {
            for attachment in self.0.values_mut() {
                attachment.teleports |= teleported.binary_search(&attachment.primitive).is_ok();
            }
        });
    }

    /// Moves the instances that are about to teleport, so that no budget ranks them by a place that
    /// they have left.
    pub(crate) fn place_teleported(
        &mut self,
        scene: &mut Scene,
        instances: &Instances,
        batches: &mut Batches,
    ) {
        self.note_teleports(scene);
        for (&id, attachment) in self.0.iter().filter(|(_, attachment)| attachment.teleports) {
            let parent = scene.transform(attachment.primitive);
            if let Some(pose) = parent.and_then(|parent| attachment.pose(parent)) {
                instances.send(batches, id, Command::Move { pose, teleports: true }).ok();
            }
        }
    }

    /// Moves a group's attached instances to their primitives. An instance whose primitive is gone
    /// is deactivated and detached.
    pub(crate) fn move_group(
        &mut self,
        scene: &mut Scene,
        instances: &mut Instances,
        batches: &mut Batches,
        group: TickGroup,
    ) {
        self.note_teleports(scene);
        if batches.population(group) == 0 {
            return;
        }
        self.0.retain(|&id, attachment| {
            if !instances.get(id).is_ok_and(|slot| batches[slot.batch()].group == group) {
                return true;
            }
            let Some(parent) = scene.transform(attachment.primitive) else {
                instances.call(batches, id, LifeCall::Deactivate).ok();
                return false;
            };
            if let Some(pose) = attachment.pose(parent) {
                let teleports = std::mem::take(&mut attachment.teleports);
                instances.send(batches, id, Command::Move { pose, teleports }).ok();
            }
            true
        });
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, instances: &Instances) {
        for &id in self.0.keys() {
            assert!(instances.contains(id), "the released {id:?} is attached");
        }
    }
}
