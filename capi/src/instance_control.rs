//! How instances are drawn, their user data, and calls on many of them.

use std::ffi::c_char;

use framewright::math::Transform;
use framewright::particles::{EffectError, InstanceId};

use crate::arguments::{Growing, array, growing, text};
use crate::ids::{FwEffectId, FwInstanceId};
use crate::math::{FwTransform, FwVec4};
use crate::results::list_values;
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, Parts, change};

/// Hides or shows all that an instance's renderers make, from the next packet on. A hidden instance is still simulated.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_visible(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    visible: bool,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_visible(instance.into(), visible)?))
}

/// The same for one of its emitters, which goes on feeding the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_set_emitter_visible(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    emitter: *const c_char,
    visible: bool,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `emitter` is null or a string that ends in a zero.
        let emitter = unsafe { text(emitter, "emitter") }?;
        Ok(it.effects.set_emitter_visible(instance.into(), emitter, visible)?)
    })
}

/// Multiplies the colour and the alpha of an instance's particles where they are drawn. Each part is from 0 to 65,504.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_tint(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    tint: FwVec4,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_tint(instance.into(), tint.into())?))
}

/// A view shows one of the instance's renderers if some layer is in the masks of all three.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_layers(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    layers: u32,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_layers(instance.into(), layers)?))
}

/// Gives an instance 64 bits of yours, which come back with its events and completions. They are not hashed.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_user_data(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    user_data: u64,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_user_data(instance.into(), user_data)?))
}

/// What you have set for an instance that is not simulated.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwInstanceSettings {
    pub size: u32,
    pub visible: bool,
    pub layers: u32,
    pub tint: FwVec4,
    pub user_data: u64,
}
growing!(FwInstanceSettings, fw_init_instance_settings);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_settings(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    settings: *mut FwInstanceSettings,
) -> FwStatus {
    let query = |Parts { effects, .. }: &mut Parts<'_>| {
        let id = instance.into();
        Ok(FwInstanceSettings {
            size: 0,
            visible: effects.is_visible(id).ok_or(EffectError::StaleInstance)?,
            layers: effects.layers(id).unwrap_or_default(),
            tint: effects.tint(id).unwrap_or_default().into(),
            user_data: effects.user_data(id).unwrap_or_default(),
        })
    };
    // SAFETY: the host promises that `settings` is null or has the size that it states.
    call(|| unsafe { FwInstanceSettings::fill_required(settings, || FwWorld::parts(world, query)) })
}

/// Moves many instances over their next step, straight from your arrays: all of them, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_set_transforms(
    world: Option<&FwWorld>,
    instances: *const FwInstanceId,
    transforms: *const FwTransform,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` of each. Both types have the runtime's layouts, and any
        // bits are valid.
        let (ids, transforms) = unsafe {
            let ids = array(instances.cast::<InstanceId>(), count, "instances")?;
            (ids, array(transforms.cast::<Transform>(), count, "transforms")?)
        };
        Ok(it.effects.set_transforms(ids, transforms)?)
    })
}

/// Lists the instances of an effect, in order of id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_instances(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    instances: *mut FwInstanceId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |it: &mut Parts<'_>| {
        let all = it.effects.instances_of(effect.into())?;
        // SAFETY: the host promises room for `capacity` ids.
        unsafe { list_values(all.into_iter(), instances, capacity) }
    };
    returning(count, || FwWorld::parts(world, list))
}
