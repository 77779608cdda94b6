//! What the shaders that draw primitives are told.

use bytemuck::{Pod, Zeroable};

/// A material in the table that shaders with indexed materials read.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialRecord {
    /// Its colour.
    pub base_color: [f32; 4],
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// The alpha below which a fragment is discarded.
    pub alpha_cutoff: f32,
    /// The constants of [`MeshConstants`].
    pub flags: u32,
    /// The place of its base colour's texture in its table. Its other textures follow.
    pub image: u32,
    /// How many places its textures take.
    pub images: u32,
    /// Unused.
    pub padding: u32,
    /// The host's own.
    pub constants: [[f32; 4]; 4],
}

impl MaterialRecord {
    /// How many textures one table has.
    pub const TABLE_SIZE: u32 = 4096;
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
    /// Where the id of the draw's first instance is in the instance list, in a scene with no
    /// instances and no levels of detail. Only shaders that were compiled with the includes of
    /// version 0.1 read this field and the next.
    pub first: u32,
    /// How far each further instance's id is from the one before, in words.
    pub stride: i32,
    /// The constants of this type.
    pub flags: u32,
    /// The word of the instance list that says where the draw's entries begin, or that place itself
    /// with [`DIRECT`](Self::DIRECT) set.
    pub list: u32,
    /// The material's constants for the host's shaders.
    pub constants: [[f32; 4]; 4],
}

impl MeshConstants {
    /// See `list`.
    pub const DIRECT: u32 = 1 << 31;
    /// The material ignores the lights.
    pub const UNLIT: u32 = 1;
    /// The material has a texture.
    pub const TEXTURED: u32 = 2;
    /// The viewport turns the picture over.
    pub const UPSIDE_DOWN: u32 = 4;
}
