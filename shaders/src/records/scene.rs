//! Primitives, views and lights as the GPU holds them. Hosts' shaders read these through the includes.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Mat3, Mat4, Vec3};

/// The edge of the cubes into which space is cut. A position is a tile and an offset from its
/// centre, which keeps it to within four millionths of a unit anywhere.
pub(super) const TILE: f64 = 256.0;

/// No coordinate may be larger than this, so that the difference of two tiles fits 32 bits.
pub const MAX_COORDINATE: f64 = 1e11;

/// The most point lights that shade one view.
pub const MAX_LIGHTS: usize = 256;

/// A position's nearest tile, and its offset from there.
#[inline]
pub(super) fn split(position: DVec3) -> ([i32; 3], [f32; 3]) {
    // Adding this rounds to a whole number and leaves it in the low bits, with no call to `round`,
    // which baseline x86-64 lacks an instruction for.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let shifted = position * (1.0 / TILE) + ROUNDER;
    let offset = position - (shifted - ROUNDER) * TILE;
    (shifted.to_array().map(|tile| tile.to_bits() as i32), offset.as_vec3().to_array())
}

/// When a transform last changed: the number of the packet, above two flags. The lower says that
/// the primitive jumped there, and so has no motion. The other says that only its offset within its
/// tile changed, so that a renderer may send, and keep as the previous transform, that part alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Stamp(u32);

impl Stamp {
    /// A move that goes out with packet number `packet`.
    #[inline]
    pub fn moved(packet: u64) -> Self {
        Self((packet as u32) << 2)
    }

    /// The same time, as a jump.
    #[inline]
    pub fn as_jump(self) -> Self {
        Self(self.as_whole().0 | 1)
    }

    /// The same time, as a change of the offset alone.
    #[inline]
    pub fn as_offset(self) -> Self {
        Self(self.0 | 2)
    }

    /// The same time, as a change of more than the offset.
    #[inline]
    pub fn as_whole(self) -> Self {
        Self(self.0 & !2)
    }

    /// Whether only the offset changed.
    #[inline]
    pub fn is_offset(self) -> bool {
        self.0 & 2 != 0
    }

    /// Whether the primitive jumped.
    pub fn is_jump(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The stamps of the packets that make up one rendered frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StampWindow {
    first: u32,
    count: u32,
}

impl StampWindow {
    /// The window of a packet, which may have been merged from several. A complete packet has an
    /// empty window, since its receiver has no earlier transforms.
    pub fn of(sequence: crate::Sequence) -> Self {
        let packets =
            if sequence.is_complete() { 0 } else { sequence.last() + 1 - sequence.first() };
        Self { first: Stamp::moved(sequence.first()).0, count: Stamp::moved(packets).0 }
    }

    /// Whether the change belongs to one of the window's packets.
    #[inline]
    pub fn contains(self, stamp: Stamp) -> bool {
        stamp.0.wrapping_sub(self.first) < self.count
    }
}

/// Where a primitive is.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TransformRecord {
    pub(crate) x_axis: [f32; 3],
    pub(crate) tile_x: i32,
    pub(crate) y_axis: [f32; 3],
    pub(crate) tile_y: i32,
    pub(crate) z_axis: [f32; 3],
    pub(crate) tile_z: i32,
    pub(crate) offset: [f32; 3],
    pub(crate) stamp: Stamp,
}

/// For Framewright's own crates.
#[doc(hidden)]
impl TransformRecord {
    /// Whether two positions have the same tile.
    #[inline]
    pub fn share_a_tile(a: DVec3, b: DVec3) -> bool {
        split(a).0 == split(b).0
    }

    /// The record's last words, which are all that a change of the offset touches.
    #[inline]
    pub fn tail(&self) -> [u32; 4] {
        let [x, y, z] = self.offset.map(f32::to_bits);
        [x, y, z, self.stamp.0]
    }

    #[inline]
    pub fn new(linear: &Mat3, translation: DVec3, stamp: Stamp) -> Self {
        let ([tile_x, tile_y, tile_z], offset) = split(translation);
        let [x_axis, y_axis, z_axis] = linear.to_cols_array_2d();
        Self { x_axis, tile_x, y_axis, tile_y, z_axis, tile_z, offset, stamp }
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    #[inline]
    pub fn with_stamp(self, stamp: Stamp) -> Self {
        Self { stamp, ..self }
    }
}

impl TransformRecord {
    /// The rotation, scale and shear.
    pub fn linear(&self) -> Mat3 {
        Mat3::from_cols_array_2d(&[self.x_axis, self.y_axis, self.z_axis])
    }

    /// The position in the world.
    pub fn translation(&self) -> DVec3 {
        let tile = DVec3::from([self.tile_x, self.tile_y, self.tile_z].map(f64::from));
        tile * TILE + Vec3::from(self.offset).as_dvec3()
    }

    /// Whether it moved, without a jump, in the packet that has this sequence. Only then does its
    /// previous transform differ from this one.
    pub fn moved_in(&self, packet: crate::Sequence) -> bool {
        !self.stamp.is_jump() && StampWindow::of(packet).contains(self.stamp)
    }
}

/// All of a primitive but its transform. A free slot's is zero.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct StateRecord {
    #[doc(hidden)]
    pub center: Vec3,
    #[doc(hidden)]
    pub draw_distance: f32,
    #[doc(hidden)]
    pub half_extent: Vec3,
    #[doc(hidden)]
    pub layers: u32,
    #[doc(hidden)]
    pub batch: u32,
    #[doc(hidden)]
    pub flags: u16,
    #[doc(hidden)]
    pub lightmap_index: u16,
    #[doc(hidden)]
    pub mesh: u32,
    #[doc(hidden)]
    pub material: u32,
    #[doc(hidden)]
    pub lightmap_scale_bias: [f32; 4],
    #[doc(hidden)]
    pub custom: [f32; 8],
}

#[doc(hidden)]
impl StateRecord {
    /// In `batch`, `mesh` or `material`.
    pub const NONE: u32 = u32::MAX;
    pub const LIVE: u16 = 1;
    pub const VISIBLE: u16 = 2;
    pub const OWN_BOUNDS: u16 = 4;
    pub const INSTANCED: u16 = 8;
    /// The host's eight flags lie above Framewright's.
    pub const HOST_FLAGS_SHIFT: u32 = 8;
}

impl StateRecord {
    /// Whether the slot holds a primitive.
    pub fn is_live(&self) -> bool {
        self.flags & Self::LIVE != 0
    }

    /// Whether it holds one that is not hidden.
    pub fn is_visible(&self) -> bool {
        self.flags & Self::VISIBLE != 0
    }

    /// Whether it is drawn once for each of its instances, of which there may be none.
    pub fn has_instances(&self) -> bool {
        self.flags & Self::INSTANCED != 0
    }

    /// The index of its mesh.
    pub fn mesh(&self) -> Option<u32> {
        (self.is_live() && self.mesh != Self::NONE).then_some(self.mesh)
    }

    /// The index of its material.
    pub fn material(&self) -> Option<u32> {
        (self.is_live() && self.material != Self::NONE).then_some(self.material)
    }

    /// The layers that it is in.
    pub fn layers(&self) -> u32 {
        self.layers
    }

    /// The centre and half extent of its bounds, in its own space or in that of each instance.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        (self.center, self.half_extent)
    }

    /// The host's flags.
    pub fn flags(&self) -> u8 {
        (self.flags >> Self::HOST_FLAGS_SHIFT) as u8
    }

    /// The host's data.
    pub fn custom(&self) -> &[f32] {
        &self.custom
    }
}

/// The constants of one view. Its matrices take positions relative to the camera.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ViewRecord {
    fields: ViewFields,
}

/// What a [`ViewRecord`] holds. `bytemuck::cast` turns one into the other.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ViewFields {
    /// From positions relative to the camera, in the world's axes, to clip space.
    pub clip_from_relative: Mat4,
    /// From those positions to the camera's own axes.
    pub view_from_relative: Mat4,
    /// The frustum's planes, relative to the camera, with normals that point inwards.
    pub planes: [[f32; 4]; 6],
    /// The tile that the camera is in.
    pub(crate) tile: [i32; 3],
    /// The layers that the view sees.
    pub layers: u32,
    /// The camera's offset from the centre of its tile.
    pub(crate) offset: [f32; 3],
    /// How far the view sees. It is finite.
    pub draw_distance: f32,
    /// The unit vector toward the sun.
    pub to_sun: Vec3,
    /// How many point lights shade the view.
    pub light_count: u32,
    /// The sun's light on a surface that faces it.
    pub sun_color: Vec3,
    /// How many slots of persistent primitives there are.
    pub persistent_count: u32,
    /// The light on every surface.
    pub ambient: Vec3,
    pub(crate) padding: u32,
    /// A primitive moved in this frame if its stamp is in this window.
    pub motion: StampWindow,
    /// The id of the view's first dynamic primitive.
    pub first_dynamic: u32,
    /// How many dynamic primitives the view has.
    pub dynamic_count: u32,
}

impl ViewFields {
    /// Fields that are zero but for the camera's position.
    pub fn at(camera: DVec3) -> Self {
        let (tile, offset) = split(camera);
        Self { tile, offset, ..Self::zeroed() }
    }
}

/// A point light, relative to a view's camera.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct LightRecord {
    fields: LightFields,
}

/// What a [`LightRecord`] holds. `bytemuck::cast` turns one into the other.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct LightFields {
    /// Where the light is, relative to the camera.
    pub position: Vec3,
    /// How far it reaches.
    pub range: f32,
    /// Its colour on a surface that faces it from a distance of 1.
    pub color: Vec3,
    /// Unused.
    pub padding: u32,
}

/// A view's buffer of constants. Draws bind its two parts as uniforms, and the shader that adds the
/// lights of GPU particles binds all of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ViewConstants {
    pub(crate) view: ViewRecord,
    /// Takes the lights to a multiple of 256 bytes, which every device allows as a binding's offset.
    pub(crate) padding: [u32; 48],
    pub(crate) lights: [LightRecord; MAX_LIGHTS],
}

impl ViewConstants {
    /// Where the lights begin, in bytes.
    pub const LIGHTS_OFFSET: usize = std::mem::offset_of!(Self, lights);
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn far_position_keeps_its_precision(x in -MAX_COORDINATE..MAX_COORDINATE, y in -1e3..1e3) {
            let position = DVec3::new(x, y, -x / 1e4);
            let record = TransformRecord::new(&Mat3::IDENTITY, position, Stamp::default());
            assert!((record.translation() - position).abs().max_element() <= 4e-6);
        }
    }
}
