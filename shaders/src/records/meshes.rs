//! What the shaders that cull and draw primitives are told.

use bytemuck::{Pod, Zeroable};

/// One batch's range of a view's instance list, which culling fills with the ids that are visible.
/// Ordinary primitives fill it from the front, and mirrored ones from the back.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BatchRange {
    /// Where the range starts in the list.
    pub first: u32,
    /// How many primitives the batch has. It is zero if the batch is unused or blended.
    pub capacity: u32,
    /// How many indices the batch's mesh has.
    pub index_count: u32,
    /// Not zero if one of the primitives may have a mirroring transform.
    pub may_mirror: u32,
}

/// The push constants of a draw in the mesh pass. It is `FwDraw` in the includes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct MeshConstants {
    /// The material's colour.
    pub base_color: [f32; 4],
    /// The light that the material gives off.
    pub emissive: [f32; 3],
    /// The alpha below which a fragment is discarded.
    pub alpha_cutoff: f32,
    /// Where the id of the draw's first instance is in the instance list.
    pub first: u32,
    /// How far each further instance's id is from the one before, in words.
    pub stride: i32,
    /// The constants of this type.
    pub flags: u32,
    /// Unused.
    pub padding: u32,
}

impl MeshConstants {
    /// The material ignores the lights.
    pub const UNLIT: u32 = 1;
    /// The material has a texture.
    pub const TEXTURED: u32 = 2;
    /// The viewport turns the picture over.
    pub const UPSIDE_DOWN: u32 = 4;
}
