//! The instances of a primitive: many copies of its mesh, each for 32 bytes.

use bytemuck::{Pod, Zeroable};
use framewright_shaders::records::MeshInstanceRecord;
use glam::{Quat, Vec3};

use super::error::{SceneError, require};
use crate::math::Transform;

/// One copy of a primitive's mesh, in that primitive's space.
///
/// A scene keeps the position exactly, the rotation to 0.01° and the scale to one part in 8,000.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshInstance {
    /// Where it is.
    pub position: Vec3,
    /// How it is turned. It need not be of unit length.
    pub rotation: Quat,
    /// Its scale along each of its own axes. With zero on all three, it is not drawn.
    pub scale: Vec3,
    /// For the host's shaders.
    pub custom: u32,
}

impl MeshInstance {
    /// An instance that is neither turned nor scaled.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE, custom: 0 }
    }

    /// Sets [`rotation`](Self#structfield.rotation).
    #[must_use]
    pub fn rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`scale`](Self#structfield.scale).
    #[must_use]
    pub fn scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    /// Sets [`custom`](Self#structfield.custom).
    #[must_use]
    pub fn custom(self, custom: u32) -> Self {
        Self { custom, ..self }
    }

    /// From its own space to the primitive's.
    pub fn transform(&self) -> Transform {
        Transform::new(self.position.as_dvec3(), self.rotation.normalize(), self.scale)
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<(), SceneError> {
        let is_within = |it: Vec3| it.abs().cmple(Vec3::splat(1e11)).all();
        require(is_within(self.position), "an instance's position", "finite and at most 1e11")?;
        require(is_within(self.scale), "an instance's scale", "finite and at most 1e11")?;
        let turns = self.rotation.length_squared().is_normal();
        require(turns, "an instance's rotation", "finite and not zero")
    }

    #[inline]
    pub(crate) fn record(&self) -> MeshInstanceRecord {
        MeshInstanceRecord::new(self.position, self.rotation.normalize(), self.scale, self.custom)
    }
}

impl From<MeshInstanceRecord> for MeshInstance {
    fn from(record: MeshInstanceRecord) -> Self {
        let placed = Self::at(record.position()).rotation(record.rotation());
        placed.scale(record.scale()).custom(record.custom())
    }
}

/// Which of a scene's instance records are one primitive's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceRange {
    pub(crate) first: u32,
    pub(crate) count: u32,
}

impl InstanceRange {
    /// Their indices.
    pub fn records(&self) -> std::ops::Range<u32> {
        self.first..self.first.saturating_add(self.count)
    }
}
