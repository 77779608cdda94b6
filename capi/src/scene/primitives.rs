//! Primitives and their transforms.

use framewright::math::{Bounds, Transform};
use framewright::scene::{Primitive, PrimitiveId, SceneError};

use crate::arguments::{Growing, array, growing, non_null};
use crate::ids::{FwMaterialId, FwMeshId, FwPrimitiveId, FwViewId, optional};
use crate::math::{FwTransform, FwVec2, FwVec3};
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, Parts, add, change};

/// All of a primitive but its transform. One with no mesh is for geometry that you draw yourself.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwPrimitiveDesc {
    pub size: u32,
    pub mesh: FwMeshId,
    pub material: FwMaterialId,
    /// A view sees it if they share a bit: 1 by default.
    pub layers: u32,
    /// It is not drawn when it is further away than this: infinity by default.
    pub draw_distance: f32,
    pub hidden: bool,
    /// Whether its bounds, in its own space, are the two below and not the mesh's.
    pub has_bounds: bool,
    pub bounds_center: FwVec3,
    pub bounds_half_extent: FwVec3,
    /// The rest is for your shaders.
    pub flags: u8,
    pub lightmap_index: u16,
    pub lightmap_scale: FwVec2,
    pub lightmap_bias: FwVec2,
    pub custom: [f32; 8],
}
growing!(FwPrimitiveDesc, fw_init_primitive_desc);

impl Default for FwPrimitiveDesc {
    fn default() -> Self {
        Primitive::default().into()
    }
}

impl From<Primitive> for FwPrimitiveDesc {
    fn from(it: Primitive) -> Self {
        Self {
            size: 0,
            mesh: it.mesh.map(Into::into).unwrap_or_default(),
            material: it.material.map(Into::into).unwrap_or_default(),
            layers: it.layers,
            draw_distance: it.draw_distance,
            hidden: !it.visible,
            has_bounds: it.bounds.is_some(),
            bounds_center: it.bounds.unwrap_or_default().center.into(),
            bounds_half_extent: it.bounds.unwrap_or_default().half_extent.into(),
            flags: it.flags,
            lightmap_index: it.lightmap.index,
            lightmap_scale: it.lightmap.scale.into(),
            lightmap_bias: it.lightmap.bias.into(),
            custom: it.custom,
        }
    }
}

impl From<FwPrimitiveDesc> for Primitive {
    fn from(desc: FwPrimitiveDesc) -> Self {
        let mut it = Self::default().layers(desc.layers).draw_distance(desc.draw_distance);
        (it.mesh, it.material) = (optional(desc.mesh), optional(desc.material));
        let (center, half_extent) = (desc.bounds_center.into(), desc.bounds_half_extent.into());
        it.bounds = desc.has_bounds.then_some(Bounds { center, half_extent });
        it.lightmap.index = desc.lightmap_index;
        (it.lightmap.scale, it.lightmap.bias) =
            (desc.lightmap_scale.into(), desc.lightmap_bias.into());
        it.visible(!desc.hidden).flags(desc.flags).custom(desc.custom)
    }
}

#[inline]
pub(crate) fn read_transform(transform: Option<&FwTransform>) -> crate::status::Result<Transform> {
    Ok((*non_null(transform, "transform")?).into())
}

pub(crate) const STALE_PRIMITIVE: SceneError = SceneError::Stale("primitive");

/// Adds a primitive, in the lowest free slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_add(
    world: Option<&FwWorld>,
    desc: *const FwPrimitiveDesc,
    transform: Option<&FwTransform>,
    primitive: Out<FwPrimitiveId>,
) -> FwStatus {
    add(world, primitive, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        Ok(it
            .scene
            .add(unsafe { FwPrimitiveDesc::read(desc) }?.into(), read_transform(transform)?)?)
    })
}

/// Allocates room for so many primitives and instances in all.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_reserve(
    world: Option<&FwWorld>,
    primitives: usize,
    instances: usize,
) -> FwStatus {
    change(world, |it| Ok(it.scene.reserve(primitives, instances)?))
}

/// Gives one view a primitive that lasts for the next packet alone, such as a gizmo.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_add_dynamic(
    world: Option<&FwWorld>,
    view: FwViewId,
    desc: *const FwPrimitiveDesc,
    transform: Option<&FwTransform>,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let primitive = unsafe { FwPrimitiveDesc::read(desc) }?.into();
        Ok(it.scene.add_dynamic(view.into(), primitive, read_transform(transform)?)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_remove(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
) -> FwStatus {
    change(world, |it| Ok(it.scene.remove(primitive.into())?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_get(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    desc: *mut FwPrimitiveDesc,
) -> FwStatus {
    let query = |it: &mut Parts<'_>| {
        Ok(it.scene.primitive(primitive.into()).ok_or(STALE_PRIMITIVE)?.into())
    };
    // SAFETY: the host promises that `desc` is null or has the size that it states.
    call(|| unsafe { FwPrimitiveDesc::fill_required(desc, || FwWorld::parts(world, query)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_set(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    desc: *const FwPrimitiveDesc,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwPrimitiveDesc::read(desc) }?;
        Ok(it.scene.edit(primitive.into(), |primitive| *primitive = desc.into())?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_get_transform(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    transform: Out<FwTransform>,
) -> FwStatus {
    returning(transform, || {
        FwWorld::parts(world, |it| {
            Ok(it.scene.transform(primitive.into()).ok_or(STALE_PRIMITIVE)?.into())
        })
    })
}

/// Moves a primitive. Its previous transform will be that of the last rendered frame.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_set_transform(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    transform: Option<&FwTransform>,
) -> FwStatus {
    change(world, |it| Ok(it.scene.set_transform(primitive.into(), read_transform(transform)?)?))
}

/// Puts a primitive somewhere without motion: its previous transform will be the new one.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_teleport(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    transform: Option<&FwTransform>,
) -> FwStatus {
    change(world, |it| Ok(it.scene.teleport(primitive.into(), read_transform(transform)?)?))
}

/// Moves many primitives in parallel, straight from your arrays: all of them, or none. It is quickest with the ids in
/// order of index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_set_transforms(
    world: Option<&FwWorld>,
    primitives: *const FwPrimitiveId,
    transforms: *const FwTransform,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` of each. Both types have the runtime's layouts, and any
        // bits are valid.
        let (ids, transforms) = unsafe {
            let ids = array(primitives.cast::<PrimitiveId>(), count, "primitives")?;
            (ids, array(transforms.cast::<Transform>(), count, "transforms")?)
        };
        Ok(it.scene.set_transforms(it.scheduler, ids, transforms)?)
    })
}
