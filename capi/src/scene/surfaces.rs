//! The meshes that particles spawn on, and the height fields that they collide with.

use std::ffi::c_char;

use framewright::particles::HeightField;

use super::meshes::{FwMeshDesc, mesh_of};
use crate::arguments::{Growing, array, growing, text};
use crate::math::{FwPosition, FwVec2};
use crate::status::FwStatus;
use crate::world::{FwWorld, change};

/// Has MeshSurface spawn on a copy of this mesh wherever it asks for `name`. With a null `desc`, it goes back to the
/// scene's mesh of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_surface_mesh(
    world: Option<&FwWorld>,
    name: *const c_char,
    desc: *const FwMeshDesc,
) -> FwStatus {
    // SAFETY: the host promises that `name` is a string, and that `desc` is null or valid with its arrays.
    change(world, |it| unsafe {
        let mesh = (!desc.is_null()).then(|| mesh_of(desc)).transpose()?;
        Ok(it.effects.set_surface_mesh(text(name, "name")?, mesh.as_ref())?)
    })
}

/// A grid of heights, under which all is solid. The sample `heights[z * columns + x]` lies at
/// `corner + (x * spacing.x, height, z * spacing.y)`. Each cell is split from its least X and Z to its greatest.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwHeightFieldDesc {
    pub size: u32,
    /// The samples in a row. There are at least two, and at least two rows.
    pub columns: u32,
    pub height_count: usize,
    pub heights: *const f32,
    pub spacing: FwVec2,
    pub corner: FwPosition,
}
growing!(FwHeightFieldDesc, fw_init_height_field_desc);

/// Has CollideHeightField collide with a copy of this field wherever it asks for `name`. A null `desc` removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_height_field(
    world: Option<&FwWorld>,
    name: *const c_char,
    desc: *const FwHeightFieldDesc,
) -> FwStatus {
    // SAFETY: the host promises that `name` is a string, and that `desc` is null or valid with its heights.
    change(world, |it| unsafe {
        let mut field = None;
        if !desc.is_null() {
            let desc = FwHeightFieldDesc::read(desc)?;
            let (heights, columns) =
                (array(desc.heights, desc.height_count, "heights")?, desc.columns);
            let (spacing, corner) = (desc.spacing.into(), desc.corner.into());
            field = Some(HeightField::new(heights, columns as usize, spacing, corner)?);
        }
        it.effects.set_height_field(text(name, "name")?, field.as_ref());
        Ok(())
    })
}
