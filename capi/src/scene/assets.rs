//! Meshes, textures and materials.

use std::ffi::c_char;

use framewright::scene::{Alpha, Filter, Material, Mesh, Texture, Wrap};

use crate::arguments::{Choice, Growing, Strided, array, growing, text};
use crate::ids::{FwMaterialId, FwMeshId, FwTextureId, optional};
use crate::math::{FwVec2, FwVec3, FwVec4};
use crate::status::{FwStatus, Out, Result};
use crate::world::{FwWorld, add, change};

/// Indexed triangles, whose fronts wind counter-clockwise.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwMeshDesc {
    pub size: u32,
    pub vertex_count: usize,
    pub positions: *const FwVec3,
    /// Null to shade it flat.
    pub normals: *const FwVec3,
    /// Null for none.
    pub uvs: *const FwVec2,
    /// Null for white.
    pub colors: *const FwVec4,
    pub index_count: usize,
    pub indices: *const u32,
}
growing!(FwMeshDesc, fw_init_mesh_desc);

impl FwMeshDesc {
    /// # Safety
    ///
    /// `first` is null, or has a value for each vertex.
    unsafe fn column<T: Copy + Into<U>, U>(&self, first: *const T, what: &str) -> Result<Vec<U>> {
        // SAFETY: the caller vouches for `vertex_count` values.
        Ok(unsafe { array(first, self.vertex_count, what) }?.iter().map(|&it| it.into()).collect())
    }
}

/// # Safety
///
/// `desc` is null or valid, and each of its arrays is null or as long as it says.
unsafe fn mesh_of(desc: *const FwMeshDesc) -> Result<Mesh> {
    // SAFETY: the caller vouches for `desc` and its arrays.
    unsafe {
        let desc = FwMeshDesc::read(desc)?;
        let indices = array(desc.indices, desc.index_count, "indices")?;
        let mut mesh = Mesh::new(&desc.column(desc.positions, "positions")?, indices)?;
        if !desc.normals.is_null() {
            mesh = mesh.with_normals(&desc.column(desc.normals, "normals")?)?;
        }
        if !desc.uvs.is_null() {
            mesh = mesh.with_uvs(&desc.column(desc.uvs, "uvs")?)?;
        }
        if !desc.colors.is_null() {
            mesh = mesh.with_colors(&desc.column(desc.colors, "colors")?)?;
        }
        Ok(mesh)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_add(
    world: Option<&FwWorld>,
    desc: *const FwMeshDesc,
    mesh: Out<FwMeshId>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` and its arrays are valid.
    add(world, mesh, |it| Ok(it.scene.add_mesh(unsafe { mesh_of(desc) }?)?))
}

/// A coarser level of detail.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwLod {
    pub size: u32,
    /// It is drawn when the mesh takes up less than this share of a view's height.
    pub screen_size: f32,
    pub mesh: *const FwMeshDesc,
}
growing!(FwLod, fw_init_lod);

/// Adds a mesh with up to seven coarser levels of detail, each for a smaller size on screen than the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_add_with_lods(
    world: Option<&FwWorld>,
    desc: *const FwMeshDesc,
    lods: *const FwLod,
    lod_count: usize,
    mesh: Out<FwMeshId>,
) -> FwStatus {
    // SAFETY: the host promises `lod_count` levels, and that every description and its arrays are valid.
    add(world, mesh, |it| unsafe {
        let (mut mesh, lods) = (mesh_of(desc)?, Strided::new(lods, lod_count)?);
        for lod in (0..lod_count).map(|n| lods.get(n)) {
            mesh = mesh.with_lod(mesh_of(lod.mesh)?, lod.screen_size)?;
        }
        Ok(it.scene.add_mesh(mesh)?)
    })
}

/// Adds a cube of side 1 about the origin.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_add_cube(world: Option<&FwWorld>, mesh: Out<FwMeshId>) -> FwStatus {
    add(world, mesh, |it| Ok(it.scene.add_mesh(Mesh::cube())?))
}

/// Removes a mesh that no primitive uses.
#[unsafe(no_mangle)]
pub extern "C" fn fw_mesh_remove(world: Option<&FwWorld>, mesh: FwMeshId) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_mesh(mesh.into())?))
}

/// Gives a mesh the name by which effects ask for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_mesh_set_name(
    world: Option<&FwWorld>,
    mesh: FwMeshId,
    name: *const c_char,
) -> FwStatus {
    // SAFETY: the host promises that `name` is null or a string that ends in a zero.
    change(world, |it| Ok(it.scene.name_mesh(unsafe { text(name, "name") }?, mesh.into())?))
}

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

/// A picture with sRGB colour and linear alpha. The renderer makes its mipmaps.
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
}
growing!(FwTextureDesc, fw_init_texture_desc);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_texture_add(
    world: Option<&FwWorld>,
    desc: *const FwTextureDesc,
    texture: Out<FwTextureId>,
) -> FwStatus {
    add(world, texture, |it| {
        // SAFETY: the host promises that `desc` is valid, and that `rgba` has four bytes for each
        // texel.
        let (desc, rgba) = unsafe {
            let desc = FwTextureDesc::read(desc)?;
            let texels = (desc.width as usize).saturating_mul(desc.height as usize);
            (desc, array(desc.rgba, texels.saturating_mul(4), "rgba")?)
        };
        let [u, v] = desc.wrap.map(|it| it.decode(&[Wrap::Repeat, Wrap::Mirror, Wrap::Clamp]));
        let filter = desc.filter.decode(&[Filter::Linear, Filter::Nearest])?;
        let texture = Texture::new(desc.width, desc.height, rgba)?;
        Ok(it.scene.add_texture(texture.with_filter(filter).with_wrap(u?, v?))?)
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

/// What a material's alpha means.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwAlpha {
    Opaque,
    Masked,
    Blended,
}

/// How a surface looks. By default it is white, opaque, lit and one-sided.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwMaterialDesc {
    pub size: u32,
    pub base_color: FwVec4,
    /// Zero for none.
    pub texture: FwTextureId,
    pub emissive: FwVec3,
    pub alpha: Choice<FwAlpha>,
    pub double_sided: bool,
    pub unlit: bool,
    /// A masked surface has holes where alpha is below this: 0.5 by default.
    pub alpha_cutoff: f32,
}
growing!(FwMaterialDesc, fw_init_material_desc);

impl Default for FwMaterialDesc {
    fn default() -> Self {
        Self {
            size: 0,
            base_color: Material::default().base_color.into(),
            texture: FwTextureId::default(),
            emissive: FwVec3::default(),
            alpha: Choice::default(),
            double_sided: false,
            unlit: false,
            alpha_cutoff: 0.5,
        }
    }
}

impl FwMaterialDesc {
    fn material(self) -> Result<Material> {
        let modes = [Alpha::Opaque, Alpha::Masked(self.alpha_cutoff), Alpha::Blended];
        Ok(Material::new(self.base_color)
            .texture(optional(self.texture))
            .emissive(self.emissive)
            .alpha(self.alpha.decode(&modes)?)
            .double_sided(self.double_sided)
            .unlit(self.unlit))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_material_add(
    world: Option<&FwWorld>,
    desc: *const FwMaterialDesc,
    material: Out<FwMaterialId>,
) -> FwStatus {
    add(world, material, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        Ok(it.scene.add_material(unsafe { FwMaterialDesc::read(desc) }?.material()?)?)
    })
}

/// Changes a material, for all the primitives that use it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_material_set(
    world: Option<&FwWorld>,
    material: FwMaterialId,
    desc: *const FwMaterialDesc,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        Ok(it
            .scene
            .set_material(material.into(), unsafe { FwMaterialDesc::read(desc) }?.material()?)?)
    })
}

/// Removes a material that no primitive uses.
#[unsafe(no_mangle)]
pub extern "C" fn fw_material_remove(world: Option<&FwWorld>, material: FwMaterialId) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_material(material.into())?))
}

/// Gives a material the name by which effects ask for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_material_set_name(
    world: Option<&FwWorld>,
    material: FwMaterialId,
    name: *const c_char,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `name` is null or a string that ends in a zero.
        Ok(it.scene.name_material(unsafe { text(name, "name") }?, material.into())?)
    })
}
