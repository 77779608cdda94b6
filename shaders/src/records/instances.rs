//! The instances of primitives, as the GPU holds them.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3, Vec4};

/// One instance of a primitive, in that primitive's space.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MeshInstanceRecord {
    pub(crate) position: Vec3,
    pub(crate) custom: u32,
    /// A quaternion, in 32,767ths.
    pub(crate) rotation: [i16; 4],
    /// Three floats, each rounded to its upper 21 bits. X and Y have the upper bits of a word each,
    /// and Z has the lower bits of both.
    pub(crate) scale: [u32; 2],
}

/// The bits of a float that a scale does without.
const LOW_BITS: u32 = 0x7ff;

impl MeshInstanceRecord {
    /// For Framewright's own crates. `rotation` is of unit length, and `scale` is far from infinite.
    #[doc(hidden)]
    #[inline]
    pub fn new(position: Vec3, rotation: Quat, scale: Vec3, custom: u32) -> Self {
        let rotation = rotation.to_array().map(|it| (it * 32767.0 + 0.5f32.copysign(it)) as i16);
        let [x, y, z] = scale.to_array().map(|it| (it.to_bits() + 0x400) & !LOW_BITS);
        Self { position, custom, rotation, scale: [x | z >> 21, y | (z >> 10 & LOW_BITS)] }
    }

    /// Where it is.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// How it is turned.
    pub fn rotation(&self) -> Quat {
        Quat::from_vec4(Vec4::from(self.rotation.map(f32::from)).normalize_or(Vec4::W))
    }

    /// Its scale along each of its own axes.
    #[inline]
    pub fn scale(&self) -> Vec3 {
        let [a, b] = self.scale;
        [a & !LOW_BITS, b & !LOW_BITS, a << 21 | (b & LOW_BITS) << 10].map(f32::from_bits).into()
    }

    /// The host's data.
    pub fn custom(&self) -> u32 {
        self.custom
    }
}

/// Up to [`SIZE`](Self::SIZE) consecutive instances of one primitive, which are first culled together.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceGroup {
    /// The centre of the box around the instances' positions, in the primitive's space.
    pub center: Vec3,
    /// The index of the primitive.
    pub primitive: u32,
    /// Half the size of that box.
    pub half_extent: Vec3,
    /// The largest scale that any of them has along any axis.
    pub max_scale: f32,
    /// The index of the first instance's record.
    pub first: u32,
    /// How many instances it has.
    pub count: u32,
    /// How many of the primitive's instances come before them.
    pub before: u32,
    /// Unused.
    pub padding: u32,
}

impl InstanceGroup {
    /// How many instances a full group has.
    pub const SIZE: u32 = 64;
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn record_keeps_a_rotation_and_a_scale_to_the_stated_precision(
            turn in [-4.0..4.0f32, -4.0..4.0, -4.0..4.0],
            scale in [-1e3..1e3f32, -1.0..1.0f32, -1e-3..1e-3f32],
        ) {
            let (rotation, scale) = (Quat::from_scaled_axis(turn.into()), Vec3::from(scale));
            let record = MeshInstanceRecord::new(Vec3::X, rotation, scale, 7);
            assert!((record.scale() - scale).abs().cmple(scale.abs() / 8192.0).all());
            assert!((record.rotation() * Vec3::ONE).distance(rotation * Vec3::ONE) < 2e-4);
        }
    }
}
