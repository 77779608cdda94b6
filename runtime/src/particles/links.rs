//! Ties instances to the rest of a world: to primitives that carry them, and ticks that they follow.

use super::command::Command;
use super::instance::Pose;
use super::{EffectError, Effects, InstanceId};
use crate::math::Transform;
use crate::scene::{PrimitiveId, Scene};
use crate::tick::{Lender, TickGroup, TickId, Ticks};
use std::collections::BTreeMap;

pub(super) struct Attachment {
    primitive: PrimitiveId,
    offset: Transform,
    /// It is new, or its primitive has been teleported since its last step.
    jumps: bool,
}

impl Attachment {
    /// Should the product overflow, there is no pose, and the instance stays where it was.
    fn pose(&self, parent: Transform) -> Option<Pose> {
        Pose::new(&(parent * self.offset)).ok()
    }
}

#[derive(Default)]
pub(super) struct Links {
    pub(super) attachments: BTreeMap<InstanceId, Attachment>,
    /// Sorted.
    follows: Vec<(InstanceId, TickId)>,
    /// The ticks that each group's effects wait for now, and are to wait for. Both are sorted.
    edges: [Vec<(TickGroup, TickId)>; 2],
}

impl Effects {
    /// In a [`World`](crate::World), keeps an instance at `offset` from a primitive. It teleports
    /// when the primitive does, and is deactivated and detached when the primitive is removed.
    pub fn attach(
        &mut self,
        id: InstanceId,
        primitive: PrimitiveId,
        offset: Transform,
    ) -> Result<(), EffectError> {
        self.slot(id)?;
        Pose::new(&offset)?;
        self.links.attachments.insert(id, Attachment { primitive, offset, jumps: true });
        Ok(())
    }

    /// Leaves an attached instance where it is.
    pub fn detach(&mut self, id: InstanceId) -> Result<(), EffectError> {
        self.slot(id)?;
        self.links.attachments.remove(&id);
        Ok(())
    }

    /// In a [`World`](crate::World), has an instance run after a tick from the next frame on: in its
    /// own group, or in the tick's if that is later. A disabled or removed tick has no effect.
    pub fn follow(&mut self, id: InstanceId, tick: TickId) -> Result<(), EffectError> {
        self.slot(id)?;
        if let Err(place) = self.links.follows.binary_search(&(id, tick)) {
            self.links.follows.insert(place, (id, tick));
        }
        Ok(())
    }

    /// Stops an instance from following a tick, if it did.
    pub fn unfollow(&mut self, id: InstanceId, tick: TickId) -> Result<(), EffectError> {
        let requested = self.slot(id)?.requested;
        if let Ok(place) = self.links.follows.binary_search(&(id, tick)) {
            self.links.follows.remove(place);
        }
        self.set_group(id, requested)
    }

    /// Whether there is anything for a frame to do.
    pub(crate) fn is_in_use(&self) -> bool {
        !(self.entries.is_empty() && self.channels.frames.is_empty())
    }

    /// The ticks that waited for those that instances follow are gone.
    pub(crate) fn forget_prerequisites(&mut self) {
        self.links.edges[0].clear();
    }

    /// Sends each follower to the group that its ticks call for, and has that group's tick, which
    /// is one of `own`, wait for them.
    pub(crate) fn place_followers<G, W: Lender>(
        &mut self,
        ticks: &mut Ticks<G, W>,
        own: &[TickId],
    ) {
        let mut follows = std::mem::take(&mut self.links.follows);
        let [old, mut new] = std::mem::take(&mut self.links.edges);
        for of_instance in follows.chunk_by(|a, b| a.0 == b.0) {
            let id = of_instance[0].0;
            let Ok(slot) = self.slot(id) else { continue };
            let placed = of_instance.iter().filter_map(|&(_, tick)| ticks.placement(tick));
            let ends =
                placed.filter(|placement| placement.active).map(|placement| placement.end_group);
            let group = ends.fold(slot.requested, TickGroup::demoted_by);
            self.reassign(id, super::registry::Slot { group, ..slot });
            new.extend(of_instance.iter().map(|&(_, tick)| (group, tick)));
        }
        follows.retain(|&(id, tick)| self.slot(id).is_ok() && ticks.name(tick).is_some());
        new.sort_unstable();
        new.dedup();
        // A tick that is gone has taken its edges with it, and no tick of the host's waits for ours.
        for &(group, tick) in old.iter().filter(|edge| new.binary_search(edge).is_err()) {
            ticks.remove_prerequisite(own[group as usize], tick).ok();
        }
        for &(group, tick) in new.iter().filter(|edge| old.binary_search(edge).is_err()) {
            ticks.add_prerequisite(own[group as usize], tick).ok();
        }
        self.links.follows = follows;
        self.links.edges = [new, old];
        self.links.edges[1].clear();
    }

    fn note_teleports(&mut self, scene: &mut Scene) {
        scene.take_teleports(|teleported| {
            for attachment in self.links.attachments.values_mut() {
                attachment.jumps |= teleported.binary_search(&attachment.primitive).is_ok();
            }
        });
    }

    /// Moves the instances that are about to jump, so that no budget judges them by a place that
    /// they have left.
    pub(crate) fn place_attached(&mut self, scene: &mut Scene) {
        self.note_teleports(scene);
        let attachments = std::mem::take(&mut self.links.attachments);
        for (&id, attachment) in attachments.iter().filter(|(_, attachment)| attachment.jumps) {
            let parent = scene.transform(attachment.primitive);
            if let Some(pose) = parent.and_then(|parent| attachment.pose(parent)) {
                self.send(id, Command::Move { pose, jumps: true }).ok();
            }
        }
        self.links.attachments = attachments;
    }

    /// Moves a group's attached instances to their primitives.
    pub(crate) fn carry_attached(&mut self, scene: &mut Scene, group: TickGroup) {
        self.note_teleports(scene);
        let mut attachments = std::mem::take(&mut self.links.attachments);
        if self.populations[group as usize] > 0 {
            attachments.retain(|&id, attachment| {
                self.group(id) != Some(group) || self.carry(id, attachment, scene)
            });
        }
        self.links.attachments = attachments;
    }

    /// Says whether the primitive is still there.
    fn carry(&mut self, id: InstanceId, attachment: &mut Attachment, scene: &Scene) -> bool {
        let Some(parent) = scene.transform(attachment.primitive) else {
            self.deactivate(id).ok();
            return false;
        };
        if let Some(pose) = attachment.pose(parent) {
            self.send(id, Command::Move { pose, jumps: std::mem::take(&mut attachment.jumps) })
                .ok();
        }
        true
    }
}
