//! Materials.

use std::ffi::c_char;

use framewright::scene::{Alpha, Material};

use crate::arguments::{Choice, Growing, growing, text};
use crate::ids::{FwMaterialId, FwTextureId, optional};
use crate::math::{FwVec3, FwVec4};
use crate::status::{FwStatus, Out, Result};
use crate::world::{FwWorld, add, change};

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
    /// More textures and some numbers, which only your shaders read.
    pub textures: [FwTextureId; 7],
    pub constants: [f32; 16],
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
            textures: Default::default(),
            constants: [0.0; 16],
        }
    }
}

impl From<&Material> for FwMaterialDesc {
    fn from(it: &Material) -> Self {
        let (alpha, alpha_cutoff) = match it.alpha {
            Alpha::Masked(cutoff) => (FwAlpha::Masked, cutoff),
            Alpha::Blended => (FwAlpha::Blended, Self::default().alpha_cutoff),
            _ => (FwAlpha::Opaque, Self::default().alpha_cutoff),
        };
        let [texture, textures @ ..] =
            it.all_textures().map(|id| id.map(Into::into).unwrap_or_default());
        Self {
            size: 0,
            base_color: it.base_color.into(),
            texture,
            emissive: it.emissive.into(),
            alpha: Choice::new(alpha as u32),
            double_sided: it.double_sided,
            unlit: it.unlit,
            alpha_cutoff,
            textures,
            constants: it.constants,
        }
    }
}

impl FwMaterialDesc {
    fn material(self) -> Result<Material> {
        let modes = [Alpha::Opaque, Alpha::Masked(self.alpha_cutoff), Alpha::Blended];
        Ok(Material::new(self.base_color)
            .texture(optional(self.texture))
            .textures(self.textures.map(optional))
            .constants(self.constants)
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
