//! Reads back what a scene holds.

use framewright::scene::SceneError;

use super::materials::FwMaterialDesc;
use super::primitives::STALE_PRIMITIVE;
use super::views::FwLightDesc;
use crate::arguments::{Choice, Growing};
use crate::ids::{FwLightId, FwMaterialId, FwPrimitiveId};
use crate::math::FwWorldBounds;
use crate::results::list_values;
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, Parts};

/// Some of a world's primitives.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FwPrimitiveSet {
    All,
    /// Those that have been added or moved since the last packet.
    Moved,
    /// Those that have been added or otherwise changed since then.
    Edited,
}

/// Lists primitives, in order of index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_list(
    world: Option<&FwWorld>,
    set: Choice<FwPrimitiveSet>,
    primitives: *mut FwPrimitiveId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    use FwPrimitiveSet::{All, Edited, Moved};
    // SAFETY: the host promises room for `capacity` ids.
    let list = |it: &mut Parts<'_>| unsafe {
        match set.decode(&[All, Moved, Edited])? {
            All => list_values(it.scene.primitives(), primitives, capacity),
            Moved => list_values(it.scene.moved(), primitives, capacity),
            Edited => list_values(it.scene.edited(), primitives, capacity),
        }
    };
    returning(count, || FwWorld::parts(world, list))
}

/// The box around a primitive. This looks at each of its instances.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_get_bounds(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    bounds: Out<FwWorldBounds>,
) -> FwStatus {
    returning(bounds, || {
        FwWorld::parts(world, |it| {
            Ok(it.scene.world_bounds(primitive.into()).ok_or(STALE_PRIMITIVE)?.into())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_material_get(
    world: Option<&FwWorld>,
    material: FwMaterialId,
    desc: *mut FwMaterialDesc,
) -> FwStatus {
    let query = |it: &mut Parts<'_>| {
        Ok(it.scene.material(material.into()).ok_or(SceneError::Stale("material"))?.into())
    };
    // SAFETY: the host promises that `desc` is null or has the size that it states.
    call(|| unsafe { FwMaterialDesc::fill_required(desc, || FwWorld::parts(world, query)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_light_get(
    world: Option<&FwWorld>,
    light: FwLightId,
    desc: *mut FwLightDesc,
) -> FwStatus {
    let query = |it: &mut Parts<'_>| {
        Ok(it.scene.light(light.into()).ok_or(SceneError::Stale("light"))?.into())
    };
    // SAFETY: the host promises that `desc` is null or has the size that it states.
    call(|| unsafe { FwLightDesc::fill_required(desc, || FwWorld::parts(world, query)) })
}
