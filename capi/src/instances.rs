//! Instances of effects.

use std::ffi::{c_char, c_void};

use framewright::particles::{EffectError, Effects, InstanceDesc, InstanceId, Status, Ticking};
use framewright::tick::TickError;

use crate::arguments::{Choice, Growing, growing, text};
use crate::effects::{FwType, with_values};
use crate::ids::{FwEffectId, FwInstanceId, FwPrimitiveId, FwTickId};
use crate::math::{FwBounds, FwPosition, FwTransform, FwVec3};
use crate::scene::primitives::{STALE_PRIMITIVE, read_transform};
use crate::status::{FwStatus, Out, call};
use crate::ticks::{FwTickGroup, group};
use crate::world::{FwWorld, Parts, add, change};

/// An instance. By default it starts at once, at the origin, and stays until you release it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwInstanceDesc {
    pub size: u32,
    /// The group that it is simulated in: POST_UPDATE_WORK by default.
    pub group: Choice<FwTickGroup>,
    /// Instances with the same seed draw the same random numbers. With 0 it gets one of its own.
    pub seed: u32,
    /// Whether it waits to be activated.
    pub inactive: bool,
    /// Whether it is released when it finishes.
    pub auto_release: bool,
    pub transform: FwTransform,
    /// It comes back with the instance's events and completions.
    pub user_data: u64,
}
growing!(FwInstanceDesc, fw_init_instance_desc);

impl Default for FwInstanceDesc {
    fn default() -> Self {
        let (group, transform) =
            (Choice::new(FwTickGroup::PostUpdateWork as u32), FwTransform::default());
        Self {
            size: 0,
            group,
            seed: 0,
            inactive: false,
            auto_release: false,
            transform,
            user_data: 0,
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_spawn(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    desc: *const FwInstanceDesc,
    instance: Out<FwInstanceId>,
) -> FwStatus {
    add(world, instance, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwInstanceDesc::read(desc) }?;
        let settings = InstanceDesc::at(desc.transform.into()).group(group(desc.group)?);
        let settings = settings.active(!desc.inactive).auto_release(desc.auto_release);
        let settings = settings.user_data(desc.user_data);
        Ok(it.effects.spawn(
            effect.into(),
            if desc.seed == 0 { settings } else { settings.seed(desc.seed) },
        )?)
    })
}

/// A step in an instance's life.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwInstanceCommand {
    /// Resumes an inactive instance, or starts a complete one afresh.
    Activate,
    /// Activates it, and turns its emitters' clocks back to zero. Particles live on.
    Retrigger,
    /// Removes its particles and starts it afresh.
    Restart,
    /// Stops it from spawning. It completes when its last particle has died.
    Deactivate,
    /// Deactivates it and removes its particles.
    Clear,
    /// Removes its particles and completes it at once.
    Kill,
    Pause,
    Resume,
    /// Leaves an attached instance where it is.
    Detach,
    /// Destroys it.
    Release,
}

type InstanceCommand = fn(&mut Effects, InstanceId) -> Result<(), EffectError>;

const COMMANDS: [InstanceCommand; 10] = [
    Effects::activate,
    Effects::retrigger,
    Effects::restart,
    Effects::deactivate,
    Effects::clear,
    Effects::kill,
    |effects, id| effects.set_paused(id, true),
    |effects, id| effects.set_paused(id, false),
    Effects::detach,
    Effects::release,
];

#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_command(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    command: Choice<FwInstanceCommand>,
) -> FwStatus {
    change(world, |it| Ok(command.decode(&COMMANDS)?(it.effects, instance.into())?))
}

/// Gives a command to every instance of an effect, as to stop them all.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_command(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    command: Choice<FwInstanceCommand>,
) -> FwStatus {
    change(world, |it| {
        let (command, all) = (command.decode(&COMMANDS)?, it.effects.instances_of(effect.into())?);
        Ok(all.into_iter().try_for_each(|instance| command(it.effects, instance))?)
    })
}

/// Moves an instance over its next step, spawning along the way.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_transform(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    transform: Option<&FwTransform>,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_transform(instance.into(), read_transform(transform)?)?))
}

/// Moves an instance at once, with nothing spawned on the way.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_teleport(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    transform: Option<&FwTransform>,
) -> FwStatus {
    change(world, |it| Ok(it.effects.teleport(instance.into(), read_transform(transform)?)?))
}

/// States the velocity that an instance's particles inherit. With null it is measured from the instance's moves.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_velocity(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    velocity: Option<&FwVec3>,
) -> FwStatus {
    change(world, |it| {
        Ok(it.effects.set_velocity(instance.into(), velocity.map(|&it| it.into()))?)
    })
}

/// Keeps an instance at `transform` relative to a primitive.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_attach(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    primitive: FwPrimitiveId,
    transform: Option<&FwTransform>,
) -> FwStatus {
    change(world, |it| {
        it.scene.transform(primitive.into()).ok_or(STALE_PRIMITIVE)?;
        Ok(it.effects.attach(instance.into(), primitive.into(), read_transform(transform)?)?)
    })
}

/// Moves an instance to another tick group, from the next frame on.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_group(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    group: Choice<FwTickGroup>,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_group(instance.into(), self::group(group)?)?))
}

/// How an instance is simulated. The results are the same in each way.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwTicking {
    /// In a batch with other instances of its effect, as by default.
    Batched,
    /// By itself, in its tick group.
    Solo,
    /// By itself, when you call fw_instance_advance.
    Manual,
}

/// Changes how an instance ticks, from the next frame on.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_ticking(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    ticking: Choice<FwTicking>,
) -> FwStatus {
    let ways = [Ticking::Batched, Ticking::Solo, Ticking::Manual];
    change(world, |it| Ok(it.effects.set_ticking(instance.into(), ticking.decode(&ways)?)?))
}

/// Simulates `seconds` of an instance whose ticking is manual. Its events join those of the current frame.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_advance(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    seconds: f32,
) -> FwStatus {
    change(world, |it| Ok(it.effects.advance(it.scheduler, instance.into(), seconds)?))
}

/// Sets what a renderer tests for occlusion in place of an instance's bounds: a box in the instance's frame, or null for
/// none.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_occlusion_bounds(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    bounds: Option<&FwBounds>,
) -> FwStatus {
    let bounds = bounds.map(|&it| it.into());
    change(world, |it| Ok(it.effects.set_occlusion_bounds(instance.into(), bounds)?))
}

/// Has an instance run after a tick, from the next frame on.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_follow(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    tick: FwTickId,
) -> FwStatus {
    change(world, |it| {
        it.ticks.name(tick.into()).ok_or(TickError::StaleTick(tick.into()))?;
        Ok(it.effects.follow(instance.into(), tick.into())?)
    })
}

/// Stops an instance from following a tick, which may have been removed.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_unfollow(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    tick: FwTickId,
) -> FwStatus {
    change(world, |it| Ok(it.effects.unfollow(instance.into(), tick.into())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_time_scale(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    scale: f32,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_time_scale(instance.into(), scale)?))
}

/// A budget keeps instances of higher priority first.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_set_priority(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    priority: f32,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_priority(instance.into(), priority)?))
}

/// Has the next frame take an instance to an age in seconds.
#[unsafe(no_mangle)]
pub extern "C" fn fw_instance_seek(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    age: f32,
) -> FwStatus {
    change(world, |it| Ok(it.effects.seek(instance.into(), age)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_set_emitter_enabled(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    emitter: *const c_char,
    enabled: bool,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `emitter` is null or a string that ends in a zero.
        Ok(it.effects.set_emitter_enabled(
            instance.into(),
            unsafe { text(emitter, "emitter") }?,
            enabled,
        )?)
    })
}

/// Changes a parameter over the instance's next step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_set_parameter(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    name: *const c_char,
    value_type: Choice<FwType>,
    value: *const c_void,
) -> FwStatus {
    // SAFETY: the host promises that `name` is a string, and that `value` is one of `value_type`.
    change(world, |it| unsafe {
        let (id, name) = (instance.into(), text(name, "name")?);
        Ok(with_values!(value_type, value, 1, |value| it
            .effects
            .set_parameter(id, name, value[0]))?)
    })
}

/// Replaces a column of one of an instance's arrays with `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_set_array(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    array: *const c_char,
    column: *const c_char,
    value_type: Choice<FwType>,
    values: *const c_void,
    count: usize,
) -> FwStatus {
    // SAFETY: the host promises that the names are strings, and that there are `count` values of
    // `value_type`.
    change(world, |it| unsafe {
        let (id, array, column) = (instance.into(), text(array, "array")?, text(column, "column")?);
        Ok(with_values!(value_type, values, count, |values| it
            .effects
            .set_array(id, array, column, values))?)
    })
}

/// Overwrites such a column from row `first` on, and lengthens it if need be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_write_array(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    array: *const c_char,
    column: *const c_char,
    first: usize,
    value_type: Choice<FwType>,
    values: *const c_void,
    count: usize,
) -> FwStatus {
    // SAFETY: the host promises that the names are strings, and that there are `count` values of
    // `value_type`.
    change(world, |it| unsafe {
        let (id, array, column) = (instance.into(), text(array, "array")?, text(column, "column")?);
        Ok(with_values!(value_type, values, count, |values| it
            .effects
            .write_array(id, array, column, first, values))?)
    })
}

/// Where an instance is in its life.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub enum FwInstanceStatus {
    /// Started, and waiting for its first step.
    #[default]
    Pending,
    Active,
    /// It no longer spawns, and its particles live on.
    Inactive,
    /// Inactive, with no particles.
    Cleared,
    Complete,
}

/// An instance after its last step. Particles on the GPU count as far as they have been reported.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwInstanceInfo {
    pub size: u32,
    pub status: FwInstanceStatus,
    pub age: f32,
    pub has_bounds: bool,
    pub bounds_min: FwPosition,
    pub bounds_max: FwPosition,
    pub particles: usize,
    pub effect: FwEffectId,
    /// The group that it is in now.
    pub group: Choice<FwTickGroup>,
    /// Always zero.
    pub reserved: u32,
}
growing!(FwInstanceInfo, fw_init_instance_info);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_instance_info(
    world: Option<&FwWorld>,
    instance: FwInstanceId,
    info: *mut FwInstanceInfo,
) -> FwStatus {
    let query = |Parts { effects, .. }: &mut Parts<'_>| {
        let (id, bounds) = (instance.into(), effects.bounds(instance.into()));
        Ok(FwInstanceInfo {
            size: 0,
            status: match effects.status(id).ok_or(EffectError::StaleInstance)? {
                Status::Pending => FwInstanceStatus::Pending,
                Status::Active => FwInstanceStatus::Active,
                Status::Inactive => FwInstanceStatus::Inactive,
                Status::Cleared => FwInstanceStatus::Cleared,
                _ => FwInstanceStatus::Complete,
            },
            age: effects.age(id).unwrap_or_default(),
            has_bounds: bounds.is_some(),
            bounds_min: bounds.unwrap_or_default().min().into(),
            bounds_max: bounds.unwrap_or_default().max().into(),
            particles: effects.particle_count(id).unwrap_or_default(),
            effect: effects.effect_of(id).map(Into::into).unwrap_or_default(),
            group: Choice::new(effects.group(id).map_or(0, |group| group as u32)),
            reserved: 0,
        })
    };
    // SAFETY: the host promises that `info` is null or has the size that it states.
    call(|| unsafe { FwInstanceInfo::fill_required(info, || FwWorld::parts(world, query)) })
}
