//! Moving primitives one at a time, and what every kind of move has in common.
//!
//! A transform is stamped with the number of the packet that will carry it. The GPU keeps the
//! record that a new one replaces. A shader takes that for the previous transform only if the new
//! record's stamp is that of the frame being drawn. So a primitive that comes to rest needs no
//! second upload.

use bytemuck::{Pod, Zeroable};
use framewright_shaders::internal::Stamp;
use glam::{DVec3, Mat3};

use super::{PrimitiveId, Scene, SceneError};
use crate::math::Transform;
use crate::packet::TransformRecord;
use crate::packet::error::require;
use crate::packet::view::{check_position, is_in_world};

/// A transform exactly as the host gave it, and the stamp of its last move, in one cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct StampedTransform {
    translation: DVec3,
    linear: Mat3,
    pub(super) stamp: Stamp,
}

impl StampedTransform {
    #[inline]
    pub(super) fn new(&Transform { translation, linear }: &Transform, stamp: Stamp) -> Self {
        Self { translation, linear, stamp }
    }

    #[inline]
    pub(super) fn transform(&self) -> Transform {
        Transform { translation: self.translation, linear: self.linear }
    }

    #[inline]
    pub(super) fn record(&self) -> TransformRecord {
        TransformRecord::new(&self.linear, self.translation, self.stamp)
    }

    /// Its bytes without the stamp, which depends on whether packets are written.
    pub(super) fn simulated_bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, stamp)]
    }

    /// Stamps a move of the whole transform. A primitive that has been added or teleported since the
    /// last packet keeps its stamp, since it has no previous transform to have moved from.
    #[inline]
    pub(super) fn stamp_whole(&mut self, now: Stamp) {
        self.stamp = if self.stamp == now.as_jump() { self.stamp } else { now };
    }
}

impl From<StampedTransform> for TransformRecord {
    #[inline]
    fn from(transform: StampedTransform) -> Self {
        transform.record()
    }
}

/// What a primitive can be moved to: a transform, or a position.
pub(super) trait Move: Copy + Sync {
    /// Whether it leaves the rotation and the scale alone.
    const IS_POSITION: bool;

    /// A quick test that nearly every move passes: it is valid and does not mirror.
    fn is_ordinary(&self) -> bool;
    fn check(&self) -> Result<(), SceneError>;
    /// The transform after the move.
    fn after(&self, before: Transform) -> Transform;
    fn write(&self, stored: &mut StampedTransform, now: Stamp);
}

impl Move for Transform {
    const IS_POSITION: bool = false;

    /// Any NaN or infinity among the axes shows in the determinant.
    #[inline]
    fn is_ordinary(&self) -> bool {
        (0.0..=f32::MAX).contains(&self.linear.determinant()) & is_in_world(self.translation)
    }

    fn check(&self) -> Result<(), SceneError> {
        check_position(self.translation)?;
        require(self.linear.is_finite(), "a transform's rotation and scale", "finite")
    }

    #[inline]
    fn after(&self, _: Transform) -> Transform {
        *self
    }

    #[inline]
    fn write(&self, stored: &mut StampedTransform, now: Stamp) {
        stored.stamp_whole(now);
        (stored.translation, stored.linear) = (self.translation, self.linear);
    }
}

impl Move for DVec3 {
    const IS_POSITION: bool = true;

    #[inline]
    fn is_ordinary(&self) -> bool {
        is_in_world(*self)
    }

    fn check(&self) -> Result<(), SceneError> {
        check_position(*self)
    }

    #[inline]
    fn after(&self, before: Transform) -> Transform {
        Transform { translation: *self, ..before }
    }

    #[inline]
    fn write(&self, stored: &mut StampedTransform, now: Stamp) {
        let is_whole = stored.stamp.as_jump() == now.as_jump() && !stored.stamp.is_offset();
        if !is_whole {
            let stays = TransformRecord::share_a_tile(stored.translation, *self);
            stored.stamp = if stays { now.as_offset() } else { now };
        }
        stored.translation = *self;
    }
}

#[inline]
pub(super) fn mirrors(transform: &Transform) -> bool {
    transform.linear.determinant() < 0.0
}

/// Transforms.
impl Scene {
    /// A primitive's transform, exactly as it was set, unless the primitive has been removed.
    pub fn transform(&self, id: PrimitiveId) -> Option<Transform> {
        Some(self.transforms[self.find(id)?].transform())
    }

    /// Moves a primitive. Its previous transform will be that of the last rendered frame.
    #[inline]
    pub fn set_transform(
        &mut self,
        id: PrimitiveId,
        transform: Transform,
    ) -> Result<(), SceneError> {
        self.move_one(id, &transform)
    }

    /// Moves a primitive, and leaves its rotation and scale alone. The renderer then uploads less.
    #[inline]
    pub fn set_position(&mut self, id: PrimitiveId, position: DVec3) -> Result<(), SceneError> {
        self.move_one(id, &position)
    }

    #[inline]
    fn move_one<M: Move>(&mut self, id: PrimitiveId, to: &M) -> Result<(), SceneError> {
        let slot = self.slot(id)?;
        if !to.is_ordinary() | self.observers().are_active() {
            to.check()?;
            let from = self.transforms[slot].transform();
            self.note_move(id, &from, &to.after(from));
        }
        let now = self.stamp();
        to.write(&mut self.transforms[slot], now);
        self.has_position_moves |= M::IS_POSITION;
        Ok(())
    }

    /// Puts a primitive somewhere without moving it there: its previous transform will be the new
    /// one, and it is not interpolated.
    pub fn teleport(&mut self, id: PrimitiveId, transform: Transform) -> Result<(), SceneError> {
        self.set_transform(id, transform)?;
        self.interpolation.cancel(id.0.slot());
        self.transforms[id.0.slot()].stamp = self.stamp().as_jump();
        self.teleported.iter_mut().for_each(|teleported| teleported.push(id));
        Ok(())
    }

    /// Calls `read` with the primitives that have been teleported since the last call, in order of
    /// id, if there are any.
    pub(crate) fn take_teleports(&mut self, read: impl FnOnce(&[PrimitiveId])) {
        let teleported = self.teleported.get_or_insert_default();
        if !teleported.is_empty() {
            teleported.sort_unstable();
            read(teleported);
            teleported.clear();
        }
    }

    /// Has the moves that fixed steps make of these primitives logged, and those of no others.
    pub(crate) fn watch_fixed_moves(&mut self, primitives: impl Iterator<Item = PrimitiveId>) {
        self.fixed_moves.watch(primitives, self.transforms.len());
    }

    /// Tells all that follow moves of one that is valid. It may come before or after the write.
    #[inline]
    pub(super) fn note_move(&mut self, id: PrimitiveId, from: &Transform, to: &Transform) {
        let slot = id.0.slot();
        if mirrors(to) {
            self.batches.allow_mirroring(self.states[slot].batch);
        }
        self.fixed_moves.note(id, from.translation, to.translation);
        if self.interpolation.note(slot, from, to) {
            // The GPU's record is then not the scene's, so a new offset is not enough.
            let now = self.stamp();
            self.transforms[slot].stamp_whole(now);
        }
    }

    /// The stamp of a move that the next packet will carry.
    #[inline]
    pub(super) fn stamp(&self) -> Stamp {
        Stamp::moved(self.states.next_sequence().last())
    }
}
