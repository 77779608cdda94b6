//! A move that is shown over several frames. `interpolate.wgsl` has the same arithmetic.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Mat3, Quat, Vec3};

use super::scene::{TILE, split};

/// A primitive on its way from one transform to another.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct InterpolationRecord {
    pub(crate) from_x: [f32; 3],
    pub(crate) tile_x: i32,
    pub(crate) from_y: [f32; 3],
    pub(crate) tile_y: i32,
    pub(crate) from_z: [f32; 3],
    pub(crate) tile_z: i32,
    pub(crate) to_x: [f32; 3],
    pub(crate) primitive: u32,
    pub(crate) to_y: [f32; 3],
    pub(crate) span: u32,
    pub(crate) to_z: [f32; 3],
    pub(crate) padding: u32,
    /// Where it starts, and where it ends, from the centre of the tile.
    pub(crate) from_offset: [f32; 4],
    pub(crate) to_offset: [f32; 4],
}

/// The rotation in a matrix: it keeps the first axis, and the plane of the first two.
fn rotation_of(linear: &Mat3) -> Option<Mat3> {
    let unit = |it: Vec3| (it.length_squared() > 1e-30).then(|| it / it.length());
    let x = unit(linear.x_axis)?;
    let z = unit(x.cross(linear.y_axis))?;
    Some(Mat3::from_cols(x, z.cross(x), z))
}

/// Turns the short way, and mixes what is left of the matrices. A flattened one takes the other's
/// rotation.
fn mix_linear(from: &Mat3, to: &Mat3, fraction: f32) -> Mat3 {
    let Some((start, end)) = rotation_of(from).zip(rotation_of(to)) else {
        return *from * (1.0 - fraction) + *to * fraction;
    };
    let turn = end * start.transpose();
    let partial = Quat::IDENTITY.lerp(Quat::from_mat3(&turn), fraction);
    Mat3::from_quat(partial) * (*from * (1.0 - fraction) + turn.transpose() * *to * fraction)
}

/// For Framewright's own crates.
#[doc(hidden)]
impl InterpolationRecord {
    #[inline]
    pub fn new(primitive: u32, span: u32, from: (Mat3, DVec3), to: (Mat3, DVec3)) -> Self {
        let ([tile_x, tile_y, tile_z], [x, y, z]) = split(from.1);
        let [from_x, from_y, from_z] = from.0.to_cols_array_2d();
        let start = Self { from_x, tile_x, from_y, tile_y, from_z, tile_z, ..Self::zeroed() };
        Self { primitive, span, from_offset: [x, y, z, 0.0], ..start }.with_end(to)
    }

    #[inline]
    pub fn with_end(self, (linear, translation): (Mat3, DVec3)) -> Self {
        let [to_x, to_y, to_z] = linear.to_cols_array_2d();
        let to_offset = (translation - self.centre()).as_vec3().extend(0.0).to_array();
        Self { to_x, to_y, to_z, to_offset, ..self }
    }

    /// The rotation and scale that it starts from.
    pub fn start(&self) -> Mat3 {
        Mat3::from_cols_array_2d(&[self.from_x, self.from_y, self.from_z])
    }

    #[inline]
    fn centre(&self) -> DVec3 {
        DVec3::from([self.tile_x, self.tile_y, self.tile_z].map(f64::from)) * TILE
    }
}

impl InterpolationRecord {
    /// The index of the primitive.
    #[inline]
    pub fn primitive(&self) -> u32 {
        self.primitive
    }

    /// The index of its fraction, among those of the packet.
    #[inline]
    pub fn span(&self) -> usize {
        self.span as usize
    }

    /// Its rotation and scale, and its position, when this fraction of the move has been made.
    pub fn at(&self, fraction: f32) -> (Mat3, DVec3) {
        let from = self.start();
        let to = Mat3::from_cols_array_2d(&[self.to_x, self.to_y, self.to_z]);
        let [start, end] = [self.from_offset, self.to_offset].map(|it| Vec3::from_slice(&it));
        let offset = start + (end - start) * fraction;
        let linear = if from == to { to } else { mix_linear(&from, &to, fraction) };
        (linear, self.centre() + offset.as_dvec3())
    }
}

/// The push constants of `interpolate.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InterpolationConstants {
    /// The stamps of this frame's uploads, which have kept the records that they replaced.
    pub uploaded: super::scene::StampWindow,
    /// The records below this index were uploaded too, whatever their stamps.
    pub uploaded_below: u32,
    /// The stamp of a move in this frame.
    pub now: super::scene::Stamp,
    /// How many primitives are on their way.
    pub count: u32,
    /// Unused.
    pub padding: u32,
}
