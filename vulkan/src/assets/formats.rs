//! The Vulkan format of each kind of texture, and the feature that it needs.

use ash::vk::{self, Format};
use framewright::scene::TextureFormat;

use crate::base::gpu::Gpu;

/// A texture's format, or the name of the feature that the host would have to enable for it.
pub(super) fn vulkan_format(
    format: TextureFormat,
    features: &vk::PhysicalDeviceFeatures,
) -> Result<Format, &'static str> {
    use TextureFormat::*;
    let plain = (vk::TRUE, "");
    let bc = (features.texture_compression_bc, "textureCompressionBC");
    let etc2 = (features.texture_compression_etc2, "textureCompressionETC2");
    let astc = |block, is_srgb: bool| {
        // Vulkan has a linear and an sRGB format for each block, in the order of the standard.
        let nth = TextureFormat::ASTC_BLOCKS.iter().position(|&it| it == block);
        let raw =
            Format::ASTC_4X4_UNORM_BLOCK.as_raw() + 2 * nth.ok_or("another size of block")? as i32;
        let feature = (features.texture_compression_astc_ldr, "textureCompressionASTC_LDR");
        Ok::<_, &str>((Format::from_raw(raw + i32::from(is_srgb)), feature))
    };
    let (found, (is_enabled, feature)) = match format {
        R8 => (Format::R8_UNORM, plain),
        Rg8 => (Format::R8G8_UNORM, plain),
        Rgba8 => (Format::R8G8B8A8_UNORM, plain),
        Rgba8Srgb => (Format::R8G8B8A8_SRGB, plain),
        R16Float => (Format::R16_SFLOAT, plain),
        Rg16Float => (Format::R16G16_SFLOAT, plain),
        Rgba16Float => (Format::R16G16B16A16_SFLOAT, plain),
        Bc1 => (Format::BC1_RGBA_UNORM_BLOCK, bc),
        Bc1Srgb => (Format::BC1_RGBA_SRGB_BLOCK, bc),
        Bc2 => (Format::BC2_UNORM_BLOCK, bc),
        Bc2Srgb => (Format::BC2_SRGB_BLOCK, bc),
        Bc3 => (Format::BC3_UNORM_BLOCK, bc),
        Bc3Srgb => (Format::BC3_SRGB_BLOCK, bc),
        Bc4 => (Format::BC4_UNORM_BLOCK, bc),
        Bc5 => (Format::BC5_UNORM_BLOCK, bc),
        Bc6h => (Format::BC6H_UFLOAT_BLOCK, bc),
        Bc7 => (Format::BC7_UNORM_BLOCK, bc),
        Bc7Srgb => (Format::BC7_SRGB_BLOCK, bc),
        Etc2Rgb => (Format::ETC2_R8G8B8_UNORM_BLOCK, etc2),
        Etc2RgbSrgb => (Format::ETC2_R8G8B8_SRGB_BLOCK, etc2),
        Etc2RgbA1 => (Format::ETC2_R8G8B8A1_UNORM_BLOCK, etc2),
        Etc2RgbA1Srgb => (Format::ETC2_R8G8B8A1_SRGB_BLOCK, etc2),
        Etc2Rgba => (Format::ETC2_R8G8B8A8_UNORM_BLOCK, etc2),
        Etc2RgbaSrgb => (Format::ETC2_R8G8B8A8_SRGB_BLOCK, etc2),
        EacR => (Format::EAC_R11_UNORM_BLOCK, etc2),
        EacRg => (Format::EAC_R11G11_UNORM_BLOCK, etc2),
        Astc(width, height) => astc((width, height), false)?,
        AstcSrgb(width, height) => astc((width, height), true)?,
        _ => return Err("a later backend"),
    };
    if is_enabled == vk::TRUE { Ok(found) } else { Err(feature) }
}

impl Gpu {
    /// Whether a renderer can take textures of this format, given the features that the host enabled.
    pub fn supports(&self, format: TextureFormat) -> bool {
        vulkan_format(format, &self.device.features).is_ok()
    }
}

pub(super) fn is_srgb(format: TextureFormat) -> bool {
    use TextureFormat::*;
    matches!(
        format,
        Rgba8Srgb
            | Bc1Srgb
            | Bc2Srgb
            | Bc3Srgb
            | Bc7Srgb
            | Etc2RgbSrgb
            | Etc2RgbA1Srgb
            | Etc2RgbaSrgb
            | AstcSrgb(..)
    )
}
