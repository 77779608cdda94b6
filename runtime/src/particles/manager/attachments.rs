//! Keeps instances at an offset from primitives of the scene.

use super::batches::Batches;
use super::instances::Instances;
use crate::math::Transform;
use crate::particles::batch::{Command, LifeCall};
use crate::particles::data::{InstanceId, Pose};
use crate::scene::{PrimitiveId, Scene};
use crate::tick::{FixedSteps, TickGroup};
use framewright_jobs::with_default_float_mode;
use glam::DVec3;
use std::collections::BTreeMap;

struct Attachment {
    primitive: PrimitiveId,
    offset: Transform,
    /// It is new, or its primitive has been teleported since the instance was last moved.
    teleports: bool,
    /// Where the primitive was when the instance was last moved.
    seen_at: DVec3,
    /// The fixed steps that have moved it on from there, and where they have taken it.
    fixed_moves: Option<(FixedSteps, DVec3)>,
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
        let (teleports, seen_at, fixed_moves) = (true, DVec3::ZERO, None);
        self.0.insert(id, Attachment { primitive, offset, teleports, seen_at, fixed_moves });
    }

    pub(crate) fn remove(&mut self, id: InstanceId) {
        self.0.remove(&id);
    }

    /// Takes the scene's teleports, and the moves of its fixed steps.
    fn note_moves(&mut self, scene: &mut Scene) {
        scene.fixed_moves.take(|moves| {
            for attachment in self.0.values_mut() {
                let primitive = attachment.primitive;
                let own = &moves[moves.partition_point(|it| it.primitive < primitive)..];
                for it in own.iter().take_while(|it| it.primitive == primitive) {
                    let (last, seconds) = it.step;
                    let first = match attachment.fixed_moves {
                        Some((steps, _)) => steps.first,
                        None if it.from == attachment.seen_at => last,
                        // Something else has moved it first.
                        None => continue,
                    };
                    attachment.fixed_moves = Some((FixedSteps { first, last, seconds }, it.to));
                }
            }
        });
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
        self.note_moves(scene);
        scene.watch_fixed_moves(self.0.values().map(|attachment| attachment.primitive));
        for (&id, attachment) in self.0.iter().filter(|(_, attachment)| attachment.teleports) {
            let parent = scene.transform(attachment.primitive);
            if let Some(pose) = parent.and_then(|parent| attachment.pose(parent)) {
                instances
                    .send(batches, id, Command::Move { pose, teleports: true, steps: None })
                    .ok();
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
        self.note_moves(scene);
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
            let fixed_moves = attachment.fixed_moves.take().filter(|it| it.1 == parent.translation);
            let steps = fixed_moves.map(|it| it.0);
            attachment.seen_at = parent.translation;
            if let Some(pose) = attachment.pose(parent) {
                let teleports = std::mem::take(&mut attachment.teleports);
                instances.send(batches, id, Command::Move { pose, teleports, steps }).ok();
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
