//! Textures.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use framewright::scene::{Filter, Texture, TextureFormat, Wrap};
use parking_lot::RwLock;

use crate::arguments::{Choice, Growing, array, growing, optional_text, text};
use crate::handle::{Handle, handle};
use crate::ids::FwTextureId;
use crate::results::list_values;
use crate::status::{FwStatus, Out, Result, returning};
use crate::world::{FwWorld, add, change};

/// How a texture is read between its texels.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwFilter {
    Linear,
    Nearest,
}

/// How a texture is read beyond its edges.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwWrap {
    Repeat,
    Mirror,
    Clamp,
}

/// How texels are stored. Values are linear unless the name says sRGB. The compressed formats each need a feature.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwTextureFormat {
    Rgba8Srgb,
    Rgba8,
    R8,
    Rg8,
    R16Float,
    Rg16Float,
    Rgba16Float,
    Bc1,
    Bc1Srgb,
    Bc2,
    Bc2Srgb,
    Bc3,
    Bc3Srgb,
    Bc4,
    Bc5,
    Bc6h,
    Bc7,
    Bc7Srgb,
    Etc2Rgb,
    Etc2RgbSrgb,
    Etc2RgbA1,
    Etc2RgbA1Srgb,
    Etc2Rgba,
    Etc2RgbaSrgb,
    EacR,
    EacRg,
    Astc,
    AstcSrgb,
}

pub(crate) const FILTERS: [Filter; 2] = [Filter::Linear, Filter::Nearest];
pub(crate) const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];

/// In the order of [`FwTextureFormat`], given the size of an ASTC block.
pub(crate) fn formats([width, height]: [u8; 2]) -> [TextureFormat; 28] {
    use TextureFormat::*;
    #[rustfmt::skip]
    let all = [
        Rgba8Srgb, Rgba8, R8, Rg8, R16Float, Rg16Float, Rgba16Float, Bc1, Bc1Srgb, Bc2, Bc2Srgb, Bc3,
        Bc3Srgb, Bc4, Bc5, Bc6h, Bc7, Bc7Srgb, Etc2Rgb, Etc2RgbSrgb, Etc2RgbA1, Etc2RgbA1Srgb,
        Etc2Rgba, Etc2RgbaSrgb, EacR, EacRg, Astc(width, height), AstcSrgb(width, height),
    ];
    all
}

/// One level of a texture: its rows of blocks from the top down, with no padding.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwTextureLevel {
    pub bytes: *const c_void,
    pub byte_count: usize,
}

/// A picture. Give either `rgba`, which has sRGB colour and gets its mipmaps from the renderer, or `levels`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTextureDesc {
    pub size: u32,
    pub width: u32,
    pub height: u32,
    pub filter: Choice<FwFilter>,
    /// Across, and down.
    pub wrap: [Choice<FwWrap>; 2],
    /// Four bytes to a texel, in rows from the top down with no padding.
    pub rgba: *const u8,
    /// From the largest on, each half as wide and high as the one before. The chain may end early.
    pub levels: *const FwTextureLevel,
    pub level_count: usize,
    /// Of the levels.
    pub format: Choice<FwTextureFormat>,
    /// The width and height of an ASTC block.
    pub block: [u8; 2],
    /// Completes the chain of levels by averaging. The format must have a byte to a channel.
    pub add_mipmaps: bool,
    /// Leave it zero.
    pub reserved: u8,
    /// What errors and debuggers call it, or null.
    pub name: *const c_char,
}
growing!(FwTextureDesc, fw_init_texture_desc);

/// # Safety
///
/// `desc` is null or valid, and each of its arrays is null or as long as it says.
unsafe fn texture_of(desc: *const FwTextureDesc) -> Result<Texture> {
    // SAFETY: the caller vouches for `desc` and its arrays.
    unsafe {
        let desc @ FwTextureDesc { width, height, .. } = FwTextureDesc::read(desc)?;
        let levels = array(desc.levels, desc.level_count, "levels")?.iter();
        let levels = levels.map(|it| array(it.bytes.cast::<u8>(), it.byte_count, "bytes"));
        let (levels, format) =
            (levels.collect::<Result<Vec<_>>>()?, desc.format.decode(&formats(desc.block))?);
        let texture = match (levels.is_empty(), desc.rgba.is_null()) {
            (true, _) if format == TextureFormat::Rgba8Srgb => Texture::new(
                width,
                height,
                array(desc.rgba, format.level_bytes([width, height]), "rgba")?,
            )?,
            (_, true) => Texture::from_levels(format, width, height, levels)?,
            _ => {
                return Err(FwStatus::Invalid
                    .because("`rgba` cannot go with levels or with another format"));
            }
        };
        let texture = if desc.add_mipmaps { texture.with_mipmaps()? } else { texture };
        let [u, v] = desc.wrap.map(|it| it.decode(&WRAPS));
        Ok(texture
            .with_name(optional_text(desc.name, "name")?.unwrap_or_default())
            .with_filter(desc.filter.decode(&FILTERS)?)
            .with_wrap(u?, v?))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_texture_add(
    world: Option<&FwWorld>,
    desc: *const FwTextureDesc,
    texture: Out<FwTextureId>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` and its arrays are valid.
    add(world, texture, |it| Ok(it.scene.add_texture(unsafe { texture_of(desc) }?)?))
}

/// A texture that has been copied and checked. Any thread can make one, and a world then takes it at no cost.
pub struct FwTextureData(RwLock<Arc<Texture>>);
handle!(FwTextureData, Arc<Texture>, "texture data");

/// If it is `streamed`, a world drops its share of the data once a packet has carried that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_texture_data_create(
    desc: *const FwTextureDesc,
    streamed: bool,
    data: Out<*mut FwTextureData>,
) -> FwStatus {
    returning(data, || {
        // SAFETY: the host promises that `desc` and its arrays are valid.
        let texture = unsafe { texture_of(desc) }?;
        Ok(FwTextureData::create(if streamed { texture.into_streamed() } else { texture.into() }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_texture_data_destroy(data: *mut FwTextureData) -> FwStatus {
    // SAFETY: the host promises that `data` is null or live, and does not use it once it is destroyed.
    unsafe { FwTextureData::destroy(data) }
}

/// Adds a texture that shares `data`, which you may then destroy.
#[unsafe(no_mangle)]
pub extern "C" fn fw_texture_add_data(
    world: Option<&FwWorld>,
    data: Option<&FwTextureData>,
    texture: Out<FwTextureId>,
) -> FwStatus {
    add(world, texture, |it| Ok(it.scene.add_texture(FwTextureData::shared(data)?.clone())?))
}

/// Replaces a texture's contents, for all that use it. Its size and format may change.
#[unsafe(no_mangle)]
pub extern "C" fn fw_texture_set_data(
    world: Option<&FwWorld>,
    texture: FwTextureId,
    data: Option<&FwTextureData>,
) -> FwStatus {
    change(world, |it| {
        Ok(it.scene.set_texture(texture.into(), FwTextureData::shared(data)?.clone())?)
    })
}

/// Like fw_mesh_list_missing, for textures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_texture_list_missing(
    world: Option<&FwWorld>,
    ids: *mut FwTextureId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        // SAFETY: the host promises room for `capacity` ids.
        FwWorld::parts(world, |it| unsafe {
            list_values(it.scene.missing_textures(), ids, capacity)
        })
    })
}

/// Removes a texture that no material uses.
#[unsafe(no_mangle)]
pub extern "C" fn fw_texture_remove(world: Option<&FwWorld>, texture: FwTextureId) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_texture(texture.into())?))
}

/// Gives a texture the name by which effects ask for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_texture_set_name(
    world: Option<&FwWorld>,
    texture: FwTextureId,
    name: *const c_char,
) -> FwStatus {
    // SAFETY: the host promises that `name` is null or a string that ends in a zero.
    change(world, |it| Ok(it.scene.name_texture(unsafe { text(name, "name") }?, texture.into())?))
}
