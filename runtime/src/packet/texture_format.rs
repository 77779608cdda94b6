//! How a texture's texels are stored.

/// How a texture's texels are stored. Values are linear unless the name says sRGB, and alpha always is.
/// The compressed formats each need a feature of the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureFormat {
    /// A byte of red.
    R8,
    /// A byte each of red and green.
    Rg8,
    /// A byte for each channel.
    Rgba8,
    /// The same, with sRGB colour.
    Rgba8Srgb,
    /// A half-float of red.
    R16Float,
    /// A half-float each of red and green.
    Rg16Float,
    /// A half-float for each channel.
    Rgba16Float,
    /// BC1: colour, and one bit of alpha.
    Bc1,
    /// The same, with sRGB colour.
    Bc1Srgb,
    /// BC2: colour, and four bits of alpha.
    Bc2,
    /// The same, with sRGB colour.
    Bc2Srgb,
    /// BC3: colour and alpha.
    Bc3,
    /// The same, with sRGB colour.
    Bc3Srgb,
    /// BC4: red.
    Bc4,
    /// BC5: red and green.
    Bc5,
    /// BC6H: colour, as unsigned half-floats.
    Bc6h,
    /// BC7: colour and alpha.
    Bc7,
    /// The same, with sRGB colour.
    Bc7Srgb,
    /// ETC2: colour.
    Etc2Rgb,
    /// The same, with sRGB colour.
    Etc2RgbSrgb,
    /// ETC2: colour, and one bit of alpha.
    Etc2RgbA1,
    /// The same, with sRGB colour.
    Etc2RgbA1Srgb,
    /// ETC2: colour and alpha.
    Etc2Rgba,
    /// The same, with sRGB colour.
    Etc2RgbaSrgb,
    /// EAC, which comes with ETC2: red.
    EacR,
    /// EAC: red and green.
    EacRg,
    /// ASTC with low dynamic range. Its blocks have this width and height, which is one of
    /// [`ASTC_BLOCKS`](Self::ASTC_BLOCKS).
    Astc(u8, u8),
    /// The same, with sRGB colour.
    AstcSrgb(u8, u8),
}

impl TextureFormat {
    /// The sizes that ASTC's blocks can have, in the order of its standard.
    #[rustfmt::skip]
    pub const ASTC_BLOCKS: [(u8, u8); 14] = [
        (4, 4), (5, 4), (5, 5), (6, 5), (6, 6), (8, 5), (8, 6), (8, 8),
        (10, 5), (10, 6), (10, 8), (10, 10), (12, 10), (12, 12),
    ];

    /// The width and height of a block in texels, and its size in bytes. Without compression, a
    /// block is one texel.
    pub fn block(self) -> ([u32; 2], usize) {
        use TextureFormat::*;
        match self {
            R8 => ([1, 1], 1),
            Rg8 | R16Float => ([1, 1], 2),
            Rgba8 | Rgba8Srgb | Rg16Float => ([1, 1], 4),
            Rgba16Float => ([1, 1], 8),
            Bc1 | Bc1Srgb | Bc4 | Etc2Rgb | Etc2RgbSrgb | Etc2RgbA1 | Etc2RgbA1Srgb | EacR => {
                ([4, 4], 8)
            }
            Bc2 | Bc2Srgb | Bc3 | Bc3Srgb | Bc5 | Bc6h | Bc7 | Bc7Srgb => ([4, 4], 16),
            Etc2Rgba | Etc2RgbaSrgb | EacRg => ([4, 4], 16),
            Astc(width, height) | AstcSrgb(width, height) => {
                ([width, height].map(|it| it.max(1).into()), 16)
            }
        }
    }

    /// The size in bytes of a level with this width and height.
    pub fn level_bytes(self, [width, height]: [u32; 2]) -> usize {
        let ([across, down], bytes) = self.block();
        let row = (width.div_ceil(across) as usize).saturating_mul(bytes);
        row.saturating_mul(height.div_ceil(down) as usize)
    }

    pub(super) fn exists(self) -> bool {
        let (Self::Astc(width, height) | Self::AstcSrgb(width, height)) = self else { return true };
        Self::ASTC_BLOCKS.contains(&(width, height))
    }
}
