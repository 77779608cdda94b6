//! Keeps instances at an offset from primitives of the scene.
//!
//! An attachment *follows* its primitive while its instance runs. Once that is complete, it *rests*: no
//! frame looks at it until the instance starts again, and then it jumps to its primitive.

use super::batches::Batches;
use super::instances::Instances;
use crate::math::Transform;
use crate::particles::batch::{Command, LifeCall};
use crate::particles::data::{InstanceId, Pose, Ticking};
use crate::scene::{PrimitiveId, Scene};
use crate::tick::{FixedSteps, TickGroup};
use foldhash::fast::FixedState;
use framewright_jobs::with_default_float_mode;
use glam::DVec3;
use std::collections::{BTreeSet, HashMap};

struct Attachment {
    instance: InstanceId,
    primitive: PrimitiveId,
    offset: Transform,
    /// It is new, has rested, or its primitive has been teleported since the instance was last moved.
    teleports: bool,
    /// It has rested since the instance was last moved, so the primitive may be far away.
    is_stale: bool,
    /// It was detached while it was stale, and has yet to be brought to where its primitive is.
    is_leaving: bool,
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

    fn teleport(&self, parent: Transform, instances: &Instances, batches: &mut Batches) {
        if let Some(pose) = self.pose(parent) {
            let command = Command::Move { pose, teleports: true, steps: None };
            instances.send(batches, self.instance, command).ok();
        }
    }
}

#[derive(Default)]
pub(crate) struct Attachments {
    /// Those that follow, and then those that rest.
    list: Vec<Attachment>,
    following: usize,
    /// How many are leaving. They count as following.
    leaving: usize,
    /// Each instance's index in `list`.
    indices: HashMap<InstanceId, usize, FixedState>,
    by_primitive: BTreeSet<(PrimitiveId, InstanceId)>,
}

impl Attachments {
    pub(crate) fn insert(&mut self, id: InstanceId, primitive: PrimitiveId, offset: Transform) {
        self.remove(id);
        self.indices.insert(id, self.list.len());
        self.by_primitive.insert((primitive, id));
        self.list.push(Attachment {
            instance: id,
            primitive,
            offset,
            teleports: true,
            is_stale: false,
            is_leaving: false,
            seen_at: DVec3::ZERO,
            fixed_moves: None,
        });
        self.wake(id);
    }

    pub(crate) fn remove(&mut self, id: InstanceId) {
        let Some(&index) = self.indices.get(&id) else { return };
        let index = if index < self.following { self.rest(index) } else { index };
        self.swap(index, self.list.len() - 1);
        if let Some(attachment) = self.list.pop() {
            self.leaving -= usize::from(attachment.is_leaving);
            self.by_primitive.remove(&(attachment.primitive, id));
        }
        self.indices.remove(&id);
    }

    /// Removes an attachment. If it is stale, its instance is first brought to the primitive.
    pub(crate) fn detach(&mut self, id: InstanceId) {
        let Some(&index) = self.indices.get(&id) else { return };
        let attachment = &mut self.list[index];
        if !attachment.is_stale {
            self.remove(id);
        } else if !std::mem::replace(&mut attachment.is_leaving, true) {
            self.leaving += 1;
            self.wake(id);
        }
    }

    /// Notes that the host has put an instance somewhere, which an old attachment must not undo.
    #[inline]
    pub(crate) fn note_placing(&mut self, id: InstanceId) {
        if self.leaving > 0 && self.indices.get(&id).is_some_and(|&it| self.list[it].is_leaving) {
            self.remove(id);
        }
    }

    /// Has an instance follow its primitive again, if it has one.
    pub(crate) fn wake(&mut self, id: InstanceId) {
        if let Some(&index) = self.indices.get(&id).filter(|&&it| it >= self.following) {
            self.list[index].teleports = true;
            self.swap(index, self.following);
            self.following += 1;
        }
    }

    /// Has an attachment that follows rest. Returns its new index.
    fn rest(&mut self, index: usize) -> usize {
        self.following -= 1;
        self.swap(index, self.following);
        self.following
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.list.swap(a, b);
        for index in [a, b] {
            *self.indices.get_mut(&self.list[index].instance).expect("it is listed") = index;
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.indices.shrink_to_fit();
    }

    /// Takes the scene's teleports, and the moves of its fixed steps.
    fn note_moves(&mut self, scene: &mut Scene) {
        let following = &mut self.list[..self.following];
        scene.fixed_moves.take(|moves| {
            for attachment in &mut *following {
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
            for attachment in following {
                attachment.teleports |= teleported.binary_search(&attachment.primitive).is_ok();
            }
        });
    }

    /// Ends the attachments that rest on a removed primitive, and those that are leaving. Each
    /// instance stays where its primitive last was.
    fn end_resting(&mut self, scene: &mut Scene, instances: &Instances, batches: &mut Batches) {
        scene.removals.take(|primitive, last| {
            let mut after = InstanceId::from_bits(0);
            let next = |all: &BTreeSet<(PrimitiveId, InstanceId)>, after| {
                let mut later = all.range((primitive, after)..).copied();
                later.find(|it| it.1 != after).filter(|it| it.0 == primitive)
            };
            while let Some((_, id)) = next(&self.by_primitive, after) {
                let index = self.indices[&id];
                if self.list[index].is_stale {
                    self.list[index].teleport(last, instances, batches);
                }
                // One that has started again is left for `move_group` to deactivate.
                if index >= self.following || self.list[index].is_leaving {
                    self.remove(id);
                }
                after = id;
            }
        });
        let mut index = self.following;
        while self.leaving > 0 {
            index -= 1;
            let attachment = &self.list[index];
            if attachment.is_leaving {
                if let Some(parent) = scene.shown_transform(attachment.primitive) {
                    attachment.teleport(parent, instances, batches);
                }
                self.remove(attachment.instance);
            }
        }
    }

    /// Moves the instances that are about to teleport, so that no budget ranks them by a place that
    /// they have left.
    pub(crate) fn place_teleported(
        &mut self,
        scene: &mut Scene,
        instances: &Instances,
        batches: &mut Batches,
    ) {
        self.end_resting(scene, instances, batches);
        self.note_moves(scene);
        let following = &self.list[..self.following];
        scene.watch_fixed_moves(following.iter().map(|attachment| attachment.primitive));
        for attachment in following.iter().filter(|attachment| attachment.teleports) {
            if let Some(parent) = scene.shown_transform(attachment.primitive) {
                attachment.teleport(parent, instances, batches);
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
        self.end_resting(scene, instances, batches);
        self.note_moves(scene);
        if batches.population(group) == 0 {
            return;
        }
        // Backward, so that one which rests or goes is replaced with one that has been seen.
        for index in (0..self.following).rev() {
            let attachment = &mut self.list[index];
            let id = attachment.instance;
            let slot = instances.get(id).ok().filter(|it| batches[it.batch()].group == group);
            let Some(slot) = slot else { continue };
            let Some(parent) = scene.shown_transform(attachment.primitive) else {
                instances.call(batches, id, LifeCall::Deactivate).ok();
                self.remove(id);
                continue;
            };
            let fixed_moves = attachment.fixed_moves.take().filter(|it| it.1 == parent.translation);
            let steps = fixed_moves.map(|it| it.0);
            (attachment.seen_at, attachment.is_stale) = (parent.translation, false);
            if let Some(pose) = attachment.pose(parent) {
                let teleports = std::mem::take(&mut attachment.teleports);
                instances.send(batches, id, Command::Move { pose, teleports, steps }).ok();
            }
            // The host may start and advance a manual instance with no frame in between.
            let batch = batches[slot.batch()].batch.as_ref();
            if slot.ticking != Ticking::Manual
                && batch.is_some_and(|batch| batch.instances[slot.row()].is_at_rest())
            {
                scene.removals.watch(attachment.primitive);
                attachment.is_stale = true;
                self.rest(index);
            }
        }
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, instances: &Instances) {
        let lengths = [self.indices.len(), self.by_primitive.len()];
        assert_eq!(lengths, [self.list.len(); 2], "the indices of attachments");
        for (index, Attachment { instance: id, primitive, .. }) in self.list.iter().enumerate() {
            assert!(instances.contains(*id), "the released {id:?} is attached");
            assert_eq!(self.indices.get(id), Some(&index), "the index of {id:?}");
            assert!(self.by_primitive.contains(&(*primitive, *id)), "{id:?} has no primitive");
        }
        let leaving = self.list[..self.following].iter().filter(|it| it.is_leaving);
        assert_eq!(self.leaving, leaving.count(), "the attachments that are leaving");
    }
}
