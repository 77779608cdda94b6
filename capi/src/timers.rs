//! Timers and tickables, which run after `PostPhysics`.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use framewright::tick::{TickError, TickableDesc, TimerDesc, When};

use crate::arguments::{Growing, growing, non_null, optional_text};
use crate::callback::{FwCallback, User};
use crate::ids::{FwTickableId, FwTimerId};
use crate::status::{FwStatus, Out, Result, returning, returning_optional};
use crate::ticks::{FwTickFn, GameCallback, roles};
use crate::world::{FwWorld, change};

/// A timer. By default it fires once, the next time that timers run.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwTimerDesc {
    pub size: u32,
    /// The most calls in one frame when several periods have passed: 16 by default.
    pub max_catch_up: u32,
    /// Seconds of game time to the first call. The default, -1, means one period.
    pub delay: f64,
    /// Seconds between calls, or 0 to fire once.
    pub period: f64,
    pub fire: FwTickFn,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the timer is refused.
    pub release: FwCallback,
}
growing!(FwTimerDesc, fw_init_timer_desc);

impl Default for FwTimerDesc {
    fn default() -> Self {
        let user = std::ptr::null_mut();
        Self {
            size: 0,
            max_catch_up: 16,
            delay: -1.0,
            period: 0.0,
            fire: None,
            user,
            release: None,
        }
    }
}

/// # Safety
///
/// The callbacks take `user`, and the result goes into `world`.
unsafe fn callback(
    world: Option<&FwWorld>,
    (function, name): (FwTickFn, &str),
    user: *mut c_void,
    release: FwCallback,
) -> Result<GameCallback> {
    // SAFETY: the caller vouches that both callbacks take `user`, and that the result goes into
    // `world`.
    unsafe {
        let user = Arc::new(User::owned(user, release));
        non_null(function, name)?;
        Ok(GameCallback::new(non_null(world, "world")?, function, user))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_timer_add(
    world: Option<&FwWorld>,
    desc: *const FwTimerDesc,
    timer: Out<FwTimerId>,
) -> FwStatus {
    returning_optional(timer, || {
        // SAFETY: the host promises that `desc` and its pointers are valid, and the callback goes
        // into this world's timers.
        let (desc, fire) = unsafe {
            let desc = FwTimerDesc::read(desc)?;
            (desc, callback(world, (desc.fire, "fire"), desc.user, desc.release)?)
        };
        let settings = match desc.period == 0.0 {
            true => TimerDesc::next_pass(),
            false => TimerDesc::looping(desc.period).max_catch_up(desc.max_catch_up),
        };
        let settings = if desc.delay == -1.0 { settings } else { settings.first_delay(desc.delay) };
        FwWorld::parts(world, |it| {
            Ok(it.ticks.add_timer(settings, move |_, tick| fire.call(tick))?.into())
        })
    })
}

/// Removes a timer. It is not called again, even to catch up.
#[unsafe(no_mangle)]
pub extern "C" fn fw_timer_clear(world: Option<&FwWorld>, timer: FwTimerId) -> FwStatus {
    change(world, |it| Ok(it.ticks.clear_timer(timer.into())?))
}

/// Starts a timer over from its delay, even if it is paused.
#[unsafe(no_mangle)]
pub extern "C" fn fw_timer_reset(world: Option<&FwWorld>, timer: FwTimerId) -> FwStatus {
    change(world, |it| Ok(it.ticks.reset_timer(timer.into())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_timer_set_paused(
    world: Option<&FwWorld>,
    timer: FwTimerId,
    paused: bool,
) -> FwStatus {
    change(world, |it| match paused {
        true => Ok(it.ticks.pause_timer(timer.into())?),
        false => Ok(it.ticks.resume_timer(timer.into())?),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_timer_is_paused(
    world: Option<&FwWorld>,
    timer: FwTimerId,
    is_paused: Out<bool>,
) -> FwStatus {
    let stale = TickError::StaleTimer(timer.into());
    returning(is_paused, || {
        FwWorld::parts(world, |it| Ok(it.ticks.is_timer_paused(timer.into()).ok_or(stale)?))
    })
}

/// The seconds to a timer's next call.
#[unsafe(no_mangle)]
pub extern "C" fn fw_timer_time_left(
    world: Option<&FwWorld>,
    timer: FwTimerId,
    seconds: Out<f64>,
) -> FwStatus {
    let stale = TickError::StaleTimer(timer.into());
    returning(seconds, || {
        FwWorld::parts(world, |it| Ok(it.ticks.time_left(timer.into()).ok_or(stale)?))
    })
}

/// Something with no group and no prerequisites, which runs after the timers.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwTickableDesc {
    pub size: u32,
    /// `1 << role` for each FwRole that it runs in, or 0 for all.
    pub roles: u32,
    /// What errors call it, or null.
    pub name: *const c_char,
    pub when_paused: bool,
    /// Whether it runs once in each fixed step, after all ticks of `sub_frame`, and not once a frame.
    pub fixed_step: bool,
    pub sub_frame: u8,
    pub tick: FwTickFn,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the tickable is refused.
    pub release: FwCallback,
}
growing!(FwTickableDesc, fw_init_tickable_desc);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_tickable_add(
    world: Option<&FwWorld>,
    desc: *const FwTickableDesc,
    tickable: Out<FwTickableId>,
) -> FwStatus {
    returning_optional(tickable, || {
        // SAFETY: the host promises that `desc` and its pointers are valid, and the callback goes
        // into this world's tickables.
        let (desc, body, name) = unsafe {
            let desc = FwTickableDesc::read(desc)?;
            let body = callback(world, (desc.tick, "tick"), desc.user, desc.release)?;
            (desc, body, optional_text(desc.name, "name")?.unwrap_or("tickable").to_owned())
        };
        let settings =
            TickableDesc::new(name).when_paused(desc.when_paused).roles(roles(desc.roles)?);
        let settings =
            if desc.fixed_step { settings.after_sub_frame(desc.sub_frame) } else { settings };
        FwWorld::parts(world, |it| {
            Ok(it.ticks.add_tickable(settings, When::Always, move |_, tick| body.call(tick)).into())
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_tickable_set_enabled(
    world: Option<&FwWorld>,
    tickable: FwTickableId,
    enabled: bool,
) -> FwStatus {
    let when = if enabled { When::Always } else { When::Never };
    change(world, |it| Ok(it.ticks.set_tickable(tickable.into(), when)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_tickable_remove(world: Option<&FwWorld>, tickable: FwTickableId) -> FwStatus {
    change(world, |it| Ok(it.ticks.remove_tickable(tickable.into())?))
}
