//! The instances of primitives.

use framewright::glam::Vec4;
use framewright::scene::MeshInstance;

use super::primitives::STALE_PRIMITIVE;
use crate::arguments::array;
use crate::ids::FwPrimitiveId;
use crate::math::{FwVec3, FwVec4};
use crate::status::{FwStatus, Out, returning};
use crate::world::{FwWorld, change};

/// One copy of a primitive's mesh, in that primitive's space. Its layout will not change.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwMeshInstance {
    pub position: FwVec3,
    /// A quaternion.
    pub rotation: FwVec4,
    /// With zero on all three axes, it is not drawn.
    pub scale: FwVec3,
    /// For your shaders.
    pub custom: u32,
}

impl From<FwMeshInstance> for MeshInstance {
    #[inline]
    fn from(it: FwMeshInstance) -> Self {
        Self::at(it.position.into())
            .rotation(it.rotation.into())
            .scale(it.scale.into())
            .custom(it.custom)
    }
}

impl From<MeshInstance> for FwMeshInstance {
    fn from(MeshInstance { position, rotation, scale, custom, .. }: MeshInstance) -> Self {
        let rotation = Vec4::from(rotation).into();
        Self { position: position.into(), rotation, scale: scale.into(), custom }
    }
}

/// Has a primitive drawn once for each of these, in place of those that it had. Its bounds and its draw distance then
/// apply to each. They are culled 64 at a time first, so keep neighbours together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_set_instances(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    instances: *const FwMeshInstance,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` instances.
        Ok(it
            .scene
            .set_instances(primitive.into(), unsafe { array(instances, count, "instances") }?)?)
    })
}

/// Overwrites a primitive's instances from number `first` on, and adds those that go past the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_primitive_update_instances(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    first: usize,
    instances: *const FwMeshInstance,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` instances.
        let instances = unsafe { array(instances, count, "instances") }?;
        Ok(it.scene.update_instances(primitive.into(), first, instances)?)
    })
}

/// Drops all but the first `count` of a primitive's instances. With none left, nothing is drawn.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_truncate_instances(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    count: usize,
) -> FwStatus {
    change(world, |it| Ok(it.scene.truncate_instances(primitive.into(), count)?))
}

/// Has a primitive drawn once again, at its own transform.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_remove_instances(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_instances(primitive.into())?))
}

/// How many instances a primitive has: zero if it is drawn without any.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_instance_count(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        FwWorld::parts(world, |it| {
            it.scene.transform(primitive.into()).ok_or(STALE_PRIMITIVE)?;
            Ok(it.scene.instance_count(primitive.into()).unwrap_or(0))
        })
    })
}

/// One of a primitive's instances, with its rotation and scale rounded as they are kept.
#[unsafe(no_mangle)]
pub extern "C" fn fw_primitive_get_instance(
    world: Option<&FwWorld>,
    primitive: FwPrimitiveId,
    number: usize,
    instance: Out<FwMeshInstance>,
) -> FwStatus {
    returning(instance, || {
        FwWorld::parts(world, |it| {
            it.scene.transform(primitive.into()).ok_or(STALE_PRIMITIVE)?;
            let missing = || {
                FwStatus::Invalid.because(format_args!("the primitive has no instance {number}"))
            };
            Ok(it.scene.instance(primitive.into(), number).ok_or_else(missing)?.into())
        })
    })
}
