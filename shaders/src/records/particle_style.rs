//! What the shaders of a styled particle renderer read beside its push constants.

use bytemuck::{Pod, Zeroable};

/// The most pieces that a ribbon's segment can be cut into.
pub const MAX_SMOOTHING: u32 = 16;

/// The inputs and settings of one renderer, in a uniform buffer. An input's number is its place in the
/// runtime's `DrawInput`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ParticleStyle {
    /// Each input's value, in the parts that no column holds.
    pub values: [[f32; 4]; ParticleStyle::INPUTS],
    /// For each input, how many of its parts are in columns, in three bits. Above those is the number of
    /// the first column.
    pub columns: [u32; ParticleStyle::INPUTS.next_multiple_of(4)],
    /// A bit for each input that the effect gives.
    pub given: u32,
    /// The constants of this type.
    pub flags: u32,
    /// The renderer's number for the host's shaders.
    pub shading: u32,
    /// Unused.
    pub padding: u32,
}

impl ParticleStyle {
    /// How many inputs there are.
    pub const INPUTS: usize = 19;

    /// A ribbon's ends are joined.
    pub const CLOSED: u32 = 1;
    /// A ribbon keeps its width round corners.
    pub const MITERED: u32 = 2;
    /// A ribbon is a spline.
    pub const SMOOTHED: u32 = 4;
    /// There is a mask.
    pub const MASKED: u32 = 8;
    /// Sampling decodes the texture from sRGB, which a distortion undoes.
    pub const TEXTURE_IS_SRGB: u32 = 16;
    /// The same for the mask.
    pub const MASK_IS_SRGB: u32 = 32;
    /// The texture repeats across. The next bit says that it repeats downward.
    pub const TEXTURE_WRAPS: u32 = 64;
    /// The same for the mask.
    pub const MASK_WRAPS: u32 = 256;
}
