//! Effects, and what all their instances share: collisions, viewers and events.

use std::ffi::c_void;

use framewright::effect::{Budget, Cull, ParticleEventKind, Significance, Type};
use framewright::glam::DVec3;
use framewright::particles::Hit;

use crate::arguments::{Choice, Growing, array, growing};
use crate::callback::User;
use crate::ids::{FwEffectId, FwInstanceId};
use crate::math::{FwPosition, FwVec3};
use crate::results::list_values;
use crate::status::{FwStatus, Out, Result, returning};
use crate::world::{FwWorld, Parts, change};

/// The type of a parameter or a column, and so of the values that a `const void *` points at.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FwType {
    /// float
    Float,
    /// FwVec2
    Vec2,
    /// FwVec3, which also serves as a position
    Vec3,
    /// FwVec4
    Vec4,
    /// bool
    Bool,
    /// uint32_t
    Int,
    /// FwPosition
    Position,
}

/// In the order of [`FwType`].
pub(crate) const TYPES: [Type; 7] =
    [Type::Float, Type::Vec2, Type::Vec3, Type::Vec4, Type::Bool, Type::Int, Type::Position];

impl FwType {
    /// The type that the host gives for some values. For `Bool` it checks that each byte is 0 or 1,
    /// since C does not ensure that behind a `void *`, and any other is undefined behaviour in Rust.
    ///
    /// # Safety
    ///
    /// `first` is null, or points at `count` values of that type.
    pub(crate) unsafe fn of(
        stated: Choice<Self>,
        first: *const c_void,
        count: usize,
    ) -> Result<Self> {
        use FwType::{Bool, Float, Int, Position, Vec2, Vec3, Vec4};
        let stated = stated.decode(&[Float, Vec2, Vec3, Vec4, Bool, Int, Position])?;
        let flags = if matches!(stated, Bool) { count } else { 0 };
        // SAFETY: the caller vouches for `count` values, each of one byte if they are bools.
        match unsafe { array(first.cast::<u8>(), flags, "values") }?.iter().find(|&&it| it > 1) {
            Some(byte) => Err(FwStatus::Invalid.because(format_args!("{byte} is not a bool"))),
            None => Ok(stated),
        }
    }
}

/// Evaluates `$body` with `$values` as a slice of the [`FwType`] `$type`. It is unsafe, as [`array`] is.
macro_rules! with_values {
    ($type:expr, $first:expr, $count:expr, |$values:ident| $body:expr) => {
        with_values!(@ $type, $first, $count, $values, $body; Float: f32, Vec2: $crate::math::FwVec2,
            Vec3: $crate::math::FwVec3, Vec4: $crate::math::FwVec4, Bool: bool, Int: u32,
            Position: $crate::math::FwPosition)
    };
    (@ $type:expr, $first:expr, $count:expr, $values:ident, $body:expr; $($name:ident: $item:ty),*) => {
        match $crate::effects::FwType::of($type, $first, $count)? {$(
            $crate::effects::FwType::$name => {
                let $values = $crate::arguments::array($first.cast::<$item>(), $count, "values")?;
                $body
            }
        )*}
    };
}
pub(crate) use with_values;

/// Removes an effect and releases its instances.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_remove(world: Option<&FwWorld>, effect: FwEffectId) -> FwStatus {
    change(world, |it| Ok(it.effects.remove(effect.into())?))
}

/// Whether all of an effect runs through the kernels that were built into the library.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effect_uses_kernels(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    uses_kernels: Out<bool>,
) -> FwStatus {
    returning(uses_kernels, || {
        FwWorld::parts(world, |it| Ok(it.effects.uses_kernels(effect.into())?))
    })
}

/// What a budget does to the instances that it does not keep.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwCull {
    /// They stop spawning, and their particles live on.
    Deactivate,
    Kill,
    /// They stand still, and are still drawn.
    Pause,
}

/// Limits on the running instances of one effect. By default there are none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwBudget {
    pub size: u32,
    /// Instances further than this from every viewer are culled: infinity by default.
    pub distance: f32,
    /// At most this many run: UINT32_MAX by default.
    pub instances: u32,
    /// Among those of equal priority it keeps the newest, and not the nearest.
    pub keep_newest: bool,
    /// A culled instance runs again when it is back within the limits.
    pub resume: bool,
    pub cull: Choice<FwCull>,
}
growing!(FwBudget, fw_init_budget);

impl Default for FwBudget {
    fn default() -> Self {
        let (distance, instances, cull) = (f32::INFINITY, u32::MAX, Choice::default());
        Self { size: 0, distance, instances, keep_newest: false, resume: false, cull }
    }
}

/// Replaces the budget that an effect's file gave it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effect_set_budget(
    world: Option<&FwWorld>,
    effect: FwEffectId,
    budget: *const FwBudget,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `budget` is null or has the size that it states.
        let given = unsafe { FwBudget::read(budget) }?;
        let cull = given.cull.decode(&[Cull::Deactivate, Cull::Kill, Cull::Pause])?;
        let mut budget = Budget::default().cull(cull, given.resume);
        budget.distance = Some(given.distance).filter(|&it| it != f32::INFINITY);
        budget.instances = Some(given.instances).filter(|&it| it != u32::MAX);
        budget.keep = if given.keep_newest { Significance::Newest } else { Significance::Nearest };
        Ok(it.effects.set_budget(effect.into(), budget)?)
    })
}

/// Says where budgets measure distances from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_viewers(
    world: Option<&FwWorld>,
    viewers: *const FwPosition,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` viewers, and both types are three `f64` in the layout
        // of C.
        Ok(it.effects.set_viewers(unsafe { array(viewers.cast::<DVec3>(), count, "viewers") }?)?)
    })
}

/// Sets the point that effects read as camera.position. With null it is the position of the world's first view.
#[unsafe(no_mangle)]
pub extern "C" fn fw_effects_set_camera(
    world: Option<&FwWorld>,
    position: Option<&FwPosition>,
) -> FwStatus {
    change(world, |it| Ok(it.effects.set_camera(position.map(|&it| it.into()))?))
}

/// Where a segment first meets your world.
#[derive(Default)]
#[repr(C)]
pub struct FwHit {
    /// How far along the segment, from 0 to 1.
    pub fraction: f32,
    pub normal: FwVec3,
}

/// Sets what the CollideHost module asks. Any thread may call it. If the segment hits, it fills `hit` and gives true.
/// With null, nothing is hit. A group that is being simulated goes on with the old query until that group ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_set_collision_query(
    world: Option<&FwWorld>,
    query: Option<
        unsafe extern "C" fn(
            from: FwPosition,
            to: FwPosition,
            hit: *mut FwHit,
            user: *mut c_void,
        ) -> bool,
    >,
    user: *mut c_void,
) -> FwStatus {
    change(world, |it| {
        let user = User::borrowed(user);
        it.effects.set_collision_query(move |from, to| {
            let (query, mut hit) = (query?, FwHit::default());
            // SAFETY: the host gave `query` with this pointer, and allows it to be called on any
            // thread.
            let hits = unsafe { query(from.into(), to.into(), &mut hit, user.get()) };
            hits.then(|| Hit::new(hit.fraction, hit.normal.into()))
        });
        Ok(())
    })
}

/// What can happen to a particle.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub enum FwParticleEventKind {
    #[default]
    Birth,
    Collision,
    Death,
}

/// Something that happened to a particle of an emitter that reports it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwParticleEvent {
    pub size: u32,
    pub instance: FwInstanceId,
    /// The emitter's place in its effect.
    pub emitter: u32,
    pub kind: FwParticleEventKind,
    /// The particle's id.
    pub particle: u32,
    /// For a collision, the velocity after the bounce.
    pub velocity: FwVec3,
    /// For a collision, the point of contact.
    pub position: FwPosition,
    /// The unit normal of the surface that it collided with, or zero for any other event.
    pub normal: FwVec3,
    /// The instance's user data.
    pub user_data: u64,
}
growing!(FwParticleEvent, fw_init_particle_event);

/// Copies up to `capacity` of the events since the last frame began, in a fixed order, and says how many there are.
/// Only the first of `events` needs its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_events(
    world: Option<&FwWorld>,
    events: *mut FwParticleEvent,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let copy = |it: &mut Parts<'_>| {
        let items = it.effects.events().iter().map(|event| FwParticleEvent {
            size: 0,
            instance: event.instance.into(),
            emitter: event.emitter as u32,
            kind: match event.kind {
                ParticleEventKind::Birth => FwParticleEventKind::Birth,
                ParticleEventKind::Collision => FwParticleEventKind::Collision,
                _ => FwParticleEventKind::Death,
            },
            position: event.position.into(),
            velocity: event.velocity.into(),
            normal: event.normal.into(),
            particle: event.particle,
            user_data: event.user_data,
        });
        // SAFETY: the host promises room for `capacity` events, each of the size that the first
        // states.
        unsafe { FwParticleEvent::fill_array(events, capacity, items) }
    };
    returning(count, || FwWorld::parts(world, copy))
}

/// The same for the instances that have finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_finished(
    world: Option<&FwWorld>,
    instances: *mut FwInstanceId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let copy = |it: &mut Parts<'_>| {
        // SAFETY: the host promises room for `capacity` ids.
        unsafe { list_values(it.effects.finished().iter().copied(), instances, capacity) }
    };
    returning(count, || FwWorld::parts(world, copy))
}

/// The same for the user data of those instances, in the same order. It outlasts an automatic release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_effects_finished_user_data(
    world: Option<&FwWorld>,
    user_data: *mut u64,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let copy = |it: &mut Parts<'_>| {
        // SAFETY: the host promises room for `capacity` values.
        unsafe { list_values(it.effects.finished_user_data(), user_data, capacity) }
    };
    returning(count, || FwWorld::parts(world, copy))
}
