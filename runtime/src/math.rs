//! Transforms and bounds. The world is right-handed with Y up, and positions in it are `f64`.

use std::ops::Mul;

use glam::{Affine3A, DAffine3, DVec3, Mat3, Quat, Vec3};

/// From an object's own space to the world: any mix of scale, mirror, shear and rotation, and then
/// a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Transform {
    /// Where the object's origin is.
    pub translation: DVec3,
    /// The object's axes, as columns.
    pub linear: Mat3,
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::from_translation(DVec3::ZERO);

    /// Scales, then rotates, then translates.
    #[inline]
    pub fn new(translation: DVec3, rotation: Quat, scale: Vec3) -> Self {
        Self { translation, linear: Mat3::from_quat(rotation) * Mat3::from_diagonal(scale) }
    }

    /// A translation alone.
    pub const fn from_translation(translation: DVec3) -> Self {
        Self { translation, linear: Mat3::IDENTITY }
    }

    /// A translation alone.
    pub const fn from_xyz(x: f64, y: f64, z: f64) -> Self {
        Self::from_translation(DVec3::new(x, y, z))
    }

    /// Turns the object about its origin, by a rotation in the world's axes.
    #[must_use]
    pub fn rotated(self, rotation: Quat) -> Self {
        Self { linear: Mat3::from_quat(rotation) * self.linear, ..self }
    }

    /// Scales the object along its own axes.
    #[must_use]
    pub fn scaled(self, scale: Vec3) -> Self {
        Self { linear: self.linear * Mat3::from_diagonal(scale), ..self }
    }

    /// Where a point of the object is in the world.
    pub fn transform_point(&self, point: Vec3) -> DVec3 {
        self.translation + (self.linear * point).as_dvec3()
    }

    /// Whether it holds no infinity and no NaN.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.linear.is_finite()
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Mul for Transform {
    type Output = Self;

    /// `parent * child` places the child in the world.
    fn mul(self, child: Self) -> Self {
        Self {
            translation: self.translation + self.linear.as_dmat3() * child.translation,
            linear: self.linear * child.linear,
        }
    }
}

impl From<DAffine3> for Transform {
    fn from(affine: DAffine3) -> Self {
        Self { translation: affine.translation, linear: affine.matrix3.as_mat3() }
    }
}

impl From<Affine3A> for Transform {
    fn from(affine: Affine3A) -> Self {
        Self { translation: affine.translation.as_dvec3(), linear: affine.matrix3.into() }
    }
}

/// A box along an object's own axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Its middle.
    pub center: Vec3,
    /// From the middle to the faces.
    pub half_extent: Vec3,
}

impl Bounds {
    /// The box between two corners.
    pub fn from_min_max(min: Vec3, max: Vec3) -> Self {
        let (min, max) = (min * 0.5, max * 0.5);
        Self { center: max + min, half_extent: max - min }
    }

    /// The least box along the world's axes that holds this one.
    pub fn transformed(&self, transform: &Transform) -> WorldBounds {
        WorldBounds {
            center: transform.transform_point(self.center),
            half_extent: (transform.linear.abs() * self.half_extent).as_dvec3(),
        }
    }
}

/// A box along the world's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorldBounds {
    /// Its middle.
    pub center: DVec3,
    /// From the middle to the faces.
    pub half_extent: DVec3,
}

impl WorldBounds {
    /// The box between two corners.
    pub fn from_min_max(min: DVec3, max: DVec3) -> Self {
        Self { center: (max + min) * 0.5, half_extent: (max - min) * 0.5 }
    }

    /// The corner with the least coordinates.
    pub fn min(&self) -> DVec3 {
        self.center - self.half_extent
    }

    /// The corner with the greatest.
    pub fn max(&self) -> DVec3 {
        self.center + self.half_extent
    }

    /// The least box that holds both.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::from_min_max(self.min().min(other.min()), self.max().max(other.max()))
    }

    /// How far `point` is from the box, which is zero inside it.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        ((self.center - point).abs() - self.half_extent).max(DVec3::ZERO).length()
    }
}
