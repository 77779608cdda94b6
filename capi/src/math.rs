//! Vectors and transforms.

use std::mem::offset_of;

use framewright::effect::Value;
use framewright::glam::{DVec3, Mat3, Quat, Vec2, Vec3, Vec4};
use framewright::math::{Bounds, Transform, WorldBounds};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwVec2 {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A linear colour with alpha, or a quaternion.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwVec4 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// A point in the world, which is right-handed with Y up.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPosition {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

/// From an object's own space to the world.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwTransform {
    pub translation: FwPosition,
    /// The object's X, Y and Z axes, with any scale, mirror or shear.
    pub axes: [FwVec3; 3],
}

/// A box in an object's own space.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwBounds {
    pub center: FwVec3,
    pub half_extent: FwVec3,
}

impl From<FwBounds> for Bounds {
    fn from(it: FwBounds) -> Self {
        Self { center: it.center.into(), half_extent: it.half_extent.into() }
    }
}

/// A box along the world's axes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwWorldBounds {
    pub center: FwPosition,
    pub half_extent: FwPosition,
}

impl From<WorldBounds> for FwWorldBounds {
    fn from(it: WorldBounds) -> Self {
        Self { center: it.center.into(), half_extent: it.half_extent.into() }
    }
}

impl From<FwWorldBounds> for WorldBounds {
    fn from(it: FwWorldBounds) -> Self {
        Self { center: it.center.into(), half_extent: it.half_extent.into() }
    }
}

// Arrays of transforms are passed on as they are.
const _: () = assert!(
    size_of::<FwTransform>() == size_of::<Transform>()
        && offset_of!(FwTransform, axes) == offset_of!(Transform, linear)
        && size_of::<[FwVec3; 3]>() == size_of::<Mat3>()
);

macro_rules! same_as {
    ($($ours:ident: $theirs:ident { $($part:ident),* })*) => {$(
        impl From<$ours> for $theirs {
            fn from(it: $ours) -> Self {
                Self::new($(it.$part),*)
            }
        }

        impl From<$theirs> for $ours {
            fn from(it: $theirs) -> Self {
                Self { $($part: it.$part),* }
            }
        }

        impl From<$ours> for Value {
            fn from(it: $ours) -> Self {
                $theirs::from(it).into()
            }
        }
    )*};
}

same_as! {
    FwVec2: Vec2 { x, y }
    FwVec3: Vec3 { x, y, z }
    FwVec4: Vec4 { x, y, z, w }
    FwPosition: DVec3 { x, y, z }
}

impl From<FwVec4> for Quat {
    fn from(it: FwVec4) -> Self {
        Self::from_vec4(it.into())
    }
}

impl From<FwTransform> for Transform {
    fn from(it: FwTransform) -> Self {
        let [x, y, z] = it.axes.map(Vec3::from);
        Self { translation: it.translation.into(), linear: Mat3::from_cols(x, y, z) }
    }
}

impl From<Transform> for FwTransform {
    fn from(Transform { translation, linear }: Transform) -> Self {
        let axes = [linear.x_axis, linear.y_axis, linear.z_axis].map(FwVec3::from);
        Self { translation: translation.into(), axes }
    }
}

impl Default for FwTransform {
    fn default() -> Self {
        Transform::IDENTITY.into()
    }
}

/// A translation alone.
#[unsafe(no_mangle)]
pub extern "C" fn fw_translation(x: f64, y: f64, z: f64) -> FwTransform {
    Transform::from_xyz(x, y, z).into()
}

/// Scales, then rotates by a unit quaternion, then translates.
#[unsafe(no_mangle)]
pub extern "C" fn fw_transform(
    translation: FwPosition,
    rotation: FwVec4,
    scale: FwVec3,
) -> FwTransform {
    Transform::new(translation.into(), rotation.into(), scale.into()).into()
}
