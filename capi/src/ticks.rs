//! Ticks and levels.

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use framewright::WorldTick;
use framewright::tick::{OnServer, Prepared, Role, TickDesc, TickError, TickGroup};

use crate::arguments::{Choice, Growing, array, growing, non_null, optional_text};
use crate::callback::{FwCallback, User};
use crate::ids::{FwLevelId, FwTickId, optional};
use crate::results::{FwText, write_text};
use crate::status::{FwStatus, Out, Result, call, returning_optional};
use crate::world::{FwWorld, Parts, add, change};
use crate::world_settings::ROLES;

/// A callback on the game thread, which may use the world. `dt` is the seconds that the call covers.
pub type FwTickFn = Option<unsafe extern "C" fn(world: *mut FwWorld, dt: f32, user: *mut c_void)>;

/// Calls an [`FwTickFn`] for the world that stores it.
pub(crate) struct GameCallback {
    world: NonNull<FwWorld>,
    function: FwTickFn,
    user: Arc<User>,
}

impl GameCallback {
    /// # Safety
    ///
    /// `function` takes `user`, and only `world`'s frames will call this.
    pub(crate) unsafe fn new(world: &FwWorld, function: FwTickFn, user: Arc<User>) -> Self {
        Self { world: world.into(), function, user }
    }

    #[inline]
    pub(crate) fn call<Id>(&self, tick: &mut WorldTick<'_, (), Id>) {
        let (Some(function), dt) = (self.function, tick.dt) else { return };
        // SAFETY: only this world's frames call this, and a world cannot be destroyed during its
        // frame. The host gave `function` with this pointer.
        unsafe {
            self.world.as_ref().lend(tick, || function(self.world.as_ptr(), dt, self.user.get()))
        };
    }
}

/// A stage of the frame. They run in this order, with timers and tickables after POST_PHYSICS.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwTickGroup {
    PrePhysics,
    StartPhysics,
    /// Its workers run on until END_PHYSICS ends.
    DuringPhysics,
    EndPhysics,
    PostPhysics,
    PostUpdateWork,
    LastDemotable,
}

pub(crate) fn group(value: Choice<FwTickGroup>) -> Result<TickGroup> {
    value.decode(&TickGroup::ALL)
}

/// The roles in a mask, or all of them for an empty one.
pub(crate) fn roles(mask: u32) -> Result<impl Iterator<Item = Role>> {
    if mask >> ROLES.len() != 0 {
        return Err(FwStatus::Invalid.because(format_args!("{mask:#x} has bits of no FwRole")));
    }
    let is_chosen = move |&(bit, _): &(u32, Role)| mask == 0 || mask >> bit & 1 == 1;
    Ok((0..).zip(ROLES).filter(is_chosen).map(|(_, role)| role))
}

/// A tick. By default it runs in every normal frame, in PRE_PHYSICS.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTickDesc {
    pub size: u32,
    /// What errors and traces call it, or null.
    pub name: *const c_char,
    /// The group to run in, unless a prerequisite demotes it to a later one.
    pub group: Choice<FwTickGroup>,
    /// The group until whose end `run` may go on, if that is later.
    pub end_group: Choice<FwTickGroup>,
    /// Its prerequisites.
    pub after: *const FwTickId,
    pub after_count: usize,
    /// Seconds between runs, or 0 for every frame.
    pub interval: f64,
    /// Seconds before the first run, for a tick with an interval.
    pub first_delay: f64,
    /// Its level, or zero for the main one.
    pub level: FwLevelId,
    /// `1 << role` for each FwRole that it runs in, or 0 for all.
    pub roles: u32,
    /// Whether it runs once in each fixed step, in `sub_frame`, and not once a frame.
    pub fixed_step: bool,
    pub sub_frame: u8,
    pub high_priority: bool,
    pub when_paused: bool,
    pub disabled: bool,
    /// Called on the game thread at the tick's turn. It may be null if `run` is set.
    pub tick: FwTickFn,
    /// If set, it follows `tick` on any thread, while other ticks run. It cannot use the world.
    pub run: Option<unsafe extern "C" fn(dt: f32, user: *mut c_void)>,
    /// If set, it follows `run` on the game thread, before the tick's dependents and the end of its end group.
    pub finalize: FwTickFn,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the tick is refused.
    pub release: FwCallback,
}
growing!(FwTickDesc, fw_init_tick_desc);

impl FwTickDesc {
    /// # Safety
    ///
    /// Its pointers are as the header says.
    unsafe fn settings(&self) -> Result<TickDesc> {
        // SAFETY: the caller vouches that `name` is a string and `after` has `after_count` ids.
        let (name, after) = unsafe {
            (optional_text(self.name, "name")?, array(self.after, self.after_count, "after")?)
        };
        let mut desc = TickDesc::new(name.unwrap_or("tick").to_owned())
            .group(group(self.group)?)
            .end_group(group(self.end_group)?)
            .interval(self.interval)
            .first_delay(self.first_delay)
            .roles(roles(self.roles)?)
            .high_priority(self.high_priority)
            .when_paused(self.when_paused)
            .enabled(!self.disabled);
        if let Some(level) = optional(self.level) {
            desc = desc.level(level);
        }
        if self.fixed_step {
            desc = desc.sub_frame(self.sub_frame);
        }
        Ok(after.iter().fold(desc, |desc, &id| desc.after(id.into())))
    }
}

/// Adds a tick. One that is added during a frame runs in that frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_tick_add(
    world: Option<&FwWorld>,
    desc: *const FwTickDesc,
    tick: Out<FwTickId>,
) -> FwStatus {
    returning_optional(tick, || {
        // SAFETY: the host promises that `desc` and its pointers are valid, and the callbacks go
        // into this world's ticks.
        let (desc, settings, [first, last], user) = unsafe {
            let desc = FwTickDesc::read(desc)?;
            let user = Arc::new(User::owned(desc.user, desc.release));
            let world = non_null(world, "world")?;
            let callbacks =
                [desc.tick, desc.finalize].map(|it| GameCallback::new(world, it, user.clone()));
            (desc, desc.settings()?, callbacks, user)
        };
        let added = FwWorld::parts(world, |it| match desc.run {
            None if desc.finalize.is_some() => {
                Err(FwStatus::Null.because("`finalize` needs `run`"))
            }
            None => {
                non_null(desc.tick, "tick")?;
                Ok(it.ticks.add_tick(settings, move |_, tick| first.call(tick))?)
            }
            Some(run) => Ok(it.ticks.add_concurrent_tick(
                settings,
                user,
                move |_, _, tick| {
                    first.call(tick);
                    Prepared::Run
                },
                // SAFETY: the host gave `run` with this pointer, and allows it to be called on any
                // thread.
                move |user, tick| unsafe { run(tick.dt, user.get()) },
                move |_, _, tick| last.call(tick),
            )?),
        });
        added.map(Into::into)
    })
}

/// Removes a tick, which may be the one that is running.
#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_remove(world: Option<&FwWorld>, tick: FwTickId) -> FwStatus {
    change(world, |it| Ok(it.ticks.remove_tick(tick.into())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_set_enabled(
    world: Option<&FwWorld>,
    tick: FwTickId,
    enabled: bool,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_enabled(tick.into(), enabled)?))
}

/// Moves a tick to another group.
#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_set_group(
    world: Option<&FwWorld>,
    tick: FwTickId,
    group: Choice<FwTickGroup>,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_group(tick.into(), self::group(group)?)?))
}

/// Changes the group until whose end a tick's `run` may go on.
#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_set_end_group(
    world: Option<&FwWorld>,
    tick: FwTickId,
    group: Choice<FwTickGroup>,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_end_group(tick.into(), self::group(group)?)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_set_high_priority(
    world: Option<&FwWorld>,
    tick: FwTickId,
    high_priority: bool,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_high_priority(tick.into(), high_priority)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_set_interval(
    world: Option<&FwWorld>,
    tick: FwTickId,
    seconds: f64,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_interval(tick.into(), seconds)?))
}

/// Scales the step that one tick gets.
#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_set_dilation(
    world: Option<&FwWorld>,
    tick: FwTickId,
    factor: f32,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_dilation(tick.into(), factor)?))
}

/// Makes `tick` wait for `prerequisite`, and demotes it if that ends in a later group.
#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_add_prerequisite(
    world: Option<&FwWorld>,
    tick: FwTickId,
    prerequisite: FwTickId,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.add_prerequisite(tick.into(), prerequisite.into())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_tick_remove_prerequisite(
    world: Option<&FwWorld>,
    tick: FwTickId,
    prerequisite: FwTickId,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.remove_prerequisite(tick.into(), prerequisite.into())?))
}

/// The last thing that a tick does: it follows `tick`, or `finalize`, with the same step.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwScriptDesc {
    pub size: u32,
    /// Whether it runs on a dedicated server too.
    pub on_server: bool,
    /// Null for no script.
    pub run: FwTickFn,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the script is refused.
    pub release: FwCallback,
}
growing!(FwScriptDesc, fw_init_script_desc);

/// Gives a tick a script, or replaces or takes away the one that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_tick_set_script(
    world: Option<&FwWorld>,
    tick: FwTickId,
    desc: *const FwScriptDesc,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `desc` and its pointers are valid, and the callback goes
        // into this world's ticks.
        let (desc, script) = unsafe {
            let desc = FwScriptDesc::read(desc)?;
            let user = Arc::new(User::owned(desc.user, desc.release));
            (desc, GameCallback::new(non_null(world, "world")?, desc.run, user))
        };
        let on_server = if desc.on_server { OnServer::Run } else { OnServer::Skip };
        FwWorld::parts(world, |it| {
            Ok(match desc.run {
                Some(_) => {
                    it.ticks.set_script(tick.into(), on_server, move |_, tick| script.call(tick))
                }
                None => it.ticks.clear_script(tick.into()),
            }?)
        })
    })
}

/// Where a tick runs, and why.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTickInfo {
    pub size: u32,
    pub requested_group: Choice<FwTickGroup>,
    /// The group that it runs in, and the earliest that its dependents can run in.
    pub group: Choice<FwTickGroup>,
    pub end_group: Choice<FwTickGroup>,
    /// The prerequisite that demoted it from the requested group, or zero.
    pub demoted_by: FwTickId,
    pub enabled: bool,
    /// Whether it runs at all: it and its level are enabled, and the world's role is one of its own.
    pub active: bool,
    /// Its own, or a dependent's.
    pub high_priority: bool,
    /// It lasts until the world is next changed.
    pub name: FwText,
}
growing!(FwTickInfo, fw_init_tick_info);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_tick_info(
    world: Option<&FwWorld>,
    tick: FwTickId,
    info: *mut FwTickInfo,
) -> FwStatus {
    let query = |Parts { ticks, .. }: &mut Parts<'_>| {
        let (id, encode) = (tick.into(), |group| Choice::encode(group, &TickGroup::ALL));
        let placement = ticks.placement(id).ok_or(TickError::StaleTick(id))?;
        Ok(FwTickInfo {
            size: 0,
            requested_group: encode(placement.requested_group),
            group: encode(placement.group),
            end_group: encode(placement.end_group),
            demoted_by: placement.demoted_by.map(Into::into).unwrap_or_default(),
            enabled: ticks.is_enabled(id).unwrap_or_default(),
            active: placement.active,
            high_priority: placement.high_priority,
            name: ticks.name(id).unwrap_or_default().into(),
        })
    };
    // SAFETY: the host promises that `info` is null or has the size that it states.
    call(|| unsafe { FwTickInfo::fill_required(info, || FwWorld::parts(world, query)) })
}

/// Writes text for people that lists each tick under its group, with what demoted it. As with snprintf, at most
/// `capacity` bytes are written, the last a zero, and `length`, unless it is null, gets that of the whole text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_ticks_explain(
    world: Option<&FwWorld>,
    buffer: *mut c_char,
    capacity: usize,
    length: Out<usize>,
) -> FwStatus {
    // SAFETY: the host promises room for `capacity` bytes.
    add(world, length, |it| unsafe { write_text(&it.ticks.explain(), buffer, capacity) })
}

/// Adds a level, whose ticks are enabled and removed together. Collections run all their groups one after another.
#[unsafe(no_mangle)]
pub extern "C" fn fw_level_add(
    world: Option<&FwWorld>,
    collection: u8,
    level: Out<FwLevelId>,
) -> FwStatus {
    add(world, level, |it| Ok(it.ticks.add_level(collection)))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_level_set_enabled(
    world: Option<&FwWorld>,
    level: FwLevelId,
    enabled: bool,
) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_level_enabled(level.into(), enabled)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_level_remove(world: Option<&FwWorld>, level: FwLevelId) -> FwStatus {
    change(world, |it| Ok(it.ticks.remove_level(level.into())?))
}
