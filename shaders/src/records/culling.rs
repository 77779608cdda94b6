//! What the shaders that cull primitives and list their draws read and write.

use bytemuck::{Pod, Zeroable};

use super::commands::DispatchCommand;

/// The most levels of detail that a mesh has, itself included.
pub const MAX_LODS: usize = 8;

/// One batch's places in each view's visibility bits and instance list.
///
/// The batch has a *bin* for each level of detail, and if it may mirror, after those another for
/// each level's mirrored instances. Each bin has a bit for each rank.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BatchRecord {
    /// The first bit of the first bin.
    pub first_bit: u32,
    /// How many bits each bin has.
    pub ranks: u32,
    /// The start of its range of the instance list, which ordinary instances fill from the front.
    pub first_entry: u32,
    /// The end of that range, from which mirrored instances fill it.
    pub end_entry: u32,
    /// How many levels its mesh has. It is zero if the batch is unused or blended.
    pub lods: u32,
    /// One if it has bins for mirrored instances, and otherwise zero.
    pub may_mirror: u32,
    /// The size on screen below which each further level is drawn.
    pub lod_sizes: [f32; MAX_LODS - 1],
}

/// A level of a mesh, in its buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct IndexRange {
    /// How many indices it has.
    pub index_count: u32,
    /// Where the first is, counted in indices.
    pub first_index: u32,
    /// Where its first vertex is, counted in vertices.
    pub vertex_offset: i32,
}

/// What one draw command of opaque primitives draws. An unused slot is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawSlot {
    /// The geometry.
    pub indices: IndexRange,
    /// The index of the batch.
    pub batch: u32,
    /// Which of its bins.
    pub bin: u32,
}

/// What one draw command of blended primitives draws: neighbours in a view's order of blending.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BlendedRun {
    /// The geometry.
    pub indices: IndexRange,
    /// The place of the first in the view's order.
    pub first: u32,
    /// How many there are.
    pub count: u32,
}

/// A primitive or an instance that lies in a view's frustum.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// The index of the primitive.
    pub primitive: u32,
    /// The index of the instance's record, or all ones for a primitive without instances.
    pub instance: u32,
    /// Its visibility bit in the early phase, or all ones if the host's test has rejected it.
    pub bit: u32,
}

/// A group of instances that reaches into a view's frustum.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct VisibleGroup {
    pub(crate) primitive: u32,
    /// The index of the first instance's record.
    pub(crate) first: u32,
    pub(crate) count: u32,
    /// The first instance's rank in its batch.
    pub(crate) rank: u32,
}

/// What comes before a list that shaders append to.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ListHeader {
    /// The size of a dispatch that goes over the list.
    pub dispatch: DispatchCommand,
    /// The length of the list.
    pub count: u32,
}

/// The push constants of every shader that culls a view's primitives or lists their draws.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CullConstants {
    /// From where levels of detail are chosen, relative to the camera.
    pub lod_origin: [f32; 3],
    /// The size on screen of a sphere of radius 1, at a distance of 1.
    pub lod_scale: f32,
    /// How many threads of a direct dispatch have work.
    pub items: u32,
    /// The constants of this type.
    pub flags: u32,
    /// Zero in the early phase, and one in the late.
    pub phase: u32,
    /// Two if the view culls by occlusion, and otherwise one.
    pub phases: u32,
    /// How many words of visibility bits each phase has: a multiple of `SCAN_BLOCK`.
    pub phase_words: u32,
    /// How many bits come before those of the batches. They are for the blended primitives.
    pub blended_bits: u32,
    /// Where the blended primitives begin in the instance list.
    pub blended_entry: u32,
    /// How many draw slots there are.
    pub slots: u32,
    /// How many commands a phase has: one for each slot, and then one for each blended run.
    pub commands: u32,
    /// The index of the view's first blended run.
    pub first_run: u32,
    /// How many words of the instance list come before its entries.
    pub list_start: u32,
    /// How many draws with a count there are. It is zero if the device cannot make those.
    pub counted_draws: u32,
}

impl CullConstants {
    /// Size on screen shrinks with distance.
    pub const PERSPECTIVE: u32 = 1;
    /// A command may say where its instances begin.
    pub const FIRST_INSTANCE: u32 = 2;
    /// How many words of bits one thread counts.
    pub const SCAN_BLOCK: u32 = 32;
}

/// What comes before the cells of a depth pyramid.
///
/// A *key* is a depth that grows with distance: the depth itself, or its negative if it is
/// reversed. A cell of level `n` has the greatest key of a square of `2 << n` pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PyramidHeader {
    /// From positions relative to the camera to pixels from `corner`, and keys.
    pub screen_from_relative: [[f32; 4]; 4],
    /// The first pixel of the depth buffer that the pyramid covers.
    pub corner: [u32; 2],
    /// How many it covers, across and down.
    pub size: [u32; 2],
    /// What a depth is multiplied by to give its key.
    pub sign: f32,
    /// How much rounding may change any key.
    pub margin: f32,
    /// How much more, as a share of the key.
    pub relative_margin: f32,
    /// How many samples a pixel has.
    pub samples: u32,
    /// How many levels there are. The number is even.
    pub levels: u32,
    /// The index of each level's first cell.
    pub starts: [u32; 15],
}
