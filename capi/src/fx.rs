//! Mass FX.

use framewright::fx::{
    FxDesc, FxError, FxId, FxSchedule, FxState, Parent, RenderIdentity, SubtypeDesc,
};
use framewright::glam::{DVec3, Vec4};

use crate::arguments::{Growing, Strided, array, growing};
use crate::ids::{FwEffectId, FwFxId, FwInstanceId};
use crate::math::{FwPosition, FwVec3, FwVec4};
use crate::results::list_values;
use crate::status::{FwStatus, Out, call, returning};
use crate::world::{FwWorld, Parts, add, change};

/// How the FX of one subtype are played.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwFxSubtypeDesc {
    pub size: u32,
    /// It declares an array of `Fx`, a channel of `Bursts`, or both.
    pub effect: FwEffectId,
    /// The most attached FX in a batch, and the most bursts that it plays in a frame: 8,192 by default.
    pub max_slots: u32,
    /// Seconds for which a released slot stays occupied, so that its particles can fade: 1 by default.
    pub cooldown: f32,
    /// Seconds for which an idle batch is kept: 4 by default.
    pub linger: f32,
}
growing!(FwFxSubtypeDesc, fw_init_fx_subtype_desc);

impl Default for FwFxSubtypeDesc {
    fn default() -> Self {
        Self { size: 0, effect: FwEffectId::default(), max_slots: 8192, cooldown: 1.0, linger: 4.0 }
    }
}

/// Says how the FX of a subtype are played. If it had another effect, its FX move over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_define(
    world: Option<&FwWorld>,
    subtype: u16,
    desc: *const FwFxSubtypeDesc,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwFxSubtypeDesc::read(desc) }?;
        let settings = SubtypeDesc::new(desc.effect.into()).slots(desc.max_slots);
        Ok(it.fx.define(
            it.effects,
            subtype,
            settings.cooldown(desc.cooldown).linger(desc.linger),
        )?)
    })
}

/// All that can change about an FX. With a parent it is predicted between fixed steps; without one it glides.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwFxState {
    pub size: u32,
    /// 1 by default.
    pub scale: f32,
    /// The variant of its effect, which that reads as `element.style`.
    pub style: u16,
    /// It spawns nothing, and keeps its slot.
    pub hidden: bool,
    pub has_parent: bool,
    /// Relative to the parent, or with none in the world.
    pub position: FwPosition,
    pub rotation: FwVec4,
    /// What carries it, at the end of the fixed step, in the world's axes.
    pub parent_position: FwPosition,
    pub parent_rotation: FwVec4,
    pub parent_velocity: FwVec3,
    pub parent_angular_velocity: FwVec3,
}
growing!(FwFxState, fw_init_fx_state);

impl Default for FwFxState {
    fn default() -> Self {
        Self {
            size: 0,
            style: 0,
            hidden: false,
            has_parent: false,
            position: FwPosition::default(),
            rotation: Vec4::W.into(),
            parent_position: FwPosition::default(),
            parent_rotation: Vec4::W.into(),
            parent_velocity: FwVec3::default(),
            parent_angular_velocity: FwVec3::default(),
            scale: 1.0,
        }
    }
}

impl From<FwFxState> for FxState {
    #[inline]
    fn from(it: FwFxState) -> Self {
        let mut state = Self::at(it.position.into()).rotation(it.rotation.into());
        state.parent = it.has_parent.then(|| {
            Parent::at(it.parent_position.into())
                .rotation(it.parent_rotation.into())
                .velocity(it.parent_velocity.into())
                .angular_velocity(it.parent_angular_velocity.into())
        });
        state.scale(it.scale).style(it.style).hidden(it.hidden)
    }
}

impl From<FxState> for FwFxState {
    fn from(it: FxState) -> Self {
        let parent = it.parent.unwrap_or(Parent::at(DVec3::ZERO));
        Self {
            size: 0,
            scale: it.scale,
            style: it.style,
            hidden: it.hidden,
            has_parent: it.parent.is_some(),
            position: it.position.into(),
            rotation: Vec4::from(it.rotation).into(),
            parent_position: parent.position.into(),
            parent_rotation: Vec4::from(parent.rotation).into(),
            parent_velocity: parent.velocity.into(),
            parent_angular_velocity: parent.angular_velocity.into(),
        }
    }
}

/// Activates an FX that lasts until it is released. No two active FX may share a `unique_id`, and machines that are to
/// agree must use the same ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_attach(
    world: Option<&FwWorld>,
    unique_id: u64,
    subtype: u16,
    state: *const FwFxState,
    fx: Out<FwFxId>,
) -> FwStatus {
    add(world, fx, |it| {
        // SAFETY: the host promises that `state` is null or has the size that it states.
        let state = unsafe { FwFxState::read(state) }?.into();
        Ok(it.fx.activate(FxDesc::attached(unique_id, subtype, state))?)
    })
}

/// Activates an FX that plays once, in the next full pass, and then goes back to the pool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_burst(
    world: Option<&FwWorld>,
    unique_id: u64,
    subtype: u16,
    state: *const FwFxState,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `state` is null or has the size that it states.
        let state = unsafe { FwFxState::read(state) }?.into();
        Ok(it.fx.activate(FxDesc::burst(unique_id, subtype, state)).map(drop)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_fx_release(world: Option<&FwWorld>, fx: FwFxId) -> FwStatus {
    change(world, |it| Ok(it.fx.release(fx.into())?))
}

/// The active FX with this unique id. If there is none, it gives FW_STATUS_STALE.
#[unsafe(no_mangle)]
pub extern "C" fn fw_fx_find(world: Option<&FwWorld>, unique_id: u64, fx: Out<FwFxId>) -> FwStatus {
    returning(fx, || {
        FwWorld::parts(world, |it| Ok(it.fx.find(unique_id).ok_or(FxError::Stale)?.into()))
    })
}

/// Gives any number of FX new states, in parallel, and their effects blend to those. If an id is stale or repeated,
/// none changes. If a state is not finite, that FX alone keeps its old one, and the call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_update(
    world: Option<&FwWorld>,
    fx: *const FwFxId,
    states: *const FwFxState,
    count: usize,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises `count` of each. The ids have the runtime's layout, and any
        // bits are valid.
        let (ids, states) =
            unsafe { (array(fx.cast::<FxId>(), count, "fx")?, Strided::new(states, count)?) };
        Ok(match *ids {
            [id] => it.fx.update(id, |state| *state = states.get(0).into()),
            _ => it.fx.update_many(it.scheduler, ids, |n, state| *state = states.get(n).into()),
        }?)
    })
}

/// Gives an FX a new state, with no blend and no trail in between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_teleport(
    world: Option<&FwWorld>,
    fx: FwFxId,
    state: *const FwFxState,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `state` is null or has the size that it states.
        let new = unsafe { FwFxState::read(state) }?;
        Ok(it.fx.teleport(fx.into(), |state| *state = new.into())?)
    })
}

/// The state that you last gave an FX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_get(
    world: Option<&FwWorld>,
    fx: FwFxId,
    state: *mut FwFxState,
) -> FwStatus {
    let query = |it: &mut Parts<'_>| Ok(it.fx.state(fx.into()).ok_or(FxError::Stale)?.into());
    // SAFETY: the host promises that `state` is null or has the size that it states.
    call(|| unsafe { FwFxState::fill_required(state, || FwWorld::parts(world, query)) })
}

/// One FX of a snapshot.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwFxEntry {
    pub size: u32,
    pub subtype: u16,
    pub is_burst: bool,
    pub unique_id: u64,
}
growing!(FwFxEntry, fw_init_fx_entry);

/// Replaces all FX with these, as after loading a snapshot, and writes their new ids to `fx` unless that is null. Every
/// old id is then stale. An attached FX whose unique id and subtype were active keeps its slot and its identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_rebuild(
    world: Option<&FwWorld>,
    entries: *const FwFxEntry,
    states: *const FwFxState,
    count: usize,
    fx: *mut FwFxId,
) -> FwStatus {
    // SAFETY: the host promises `count` entries and states, and room for as many ids if it wants them.
    change(world, |it| unsafe {
        let (entries, states) = (Strided::new(entries, count)?, Strided::new(states, count)?);
        let all = Vec::from_iter((0..count).map(|n| {
            let (entry, state) = (entries.get(n), states.get(n).into());
            let describe = if entry.is_burst { FxDesc::burst } else { FxDesc::attached };
            describe(entry.unique_id, entry.subtype, state)
        }));
        list_values(it.fx.rebuild(&all)?.into_iter(), fx, if fx.is_null() { 0 } else { count })
            .map(drop)
    })
}

/// Goes on from the next render identity of a saved game or of another machine, as FwFxStats gave it there. One below the
/// present one is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn fw_fx_resume_identities(
    world: Option<&FwWorld>,
    epoch: u32,
    counter: u32,
) -> FwStatus {
    change(world, |it| {
        it.fx.resume_identities(RenderIdentity { epoch, counter });
        Ok(())
    })
}

/// Has the processor run at the end of this sub-frame of each fixed step, or with -1 only when you call it. Any number
/// beyond the last sub-frame means the last, which is the default.
#[unsafe(no_mangle)]
pub extern "C" fn fw_fx_set_sub_frame(world: Option<&FwWorld>, sub_frame: i32) -> FwStatus {
    change(world, |it| {
        it.fx.set_schedule(match sub_frame {
            0.. => FxSchedule::AfterSubFrame(u8::try_from(sub_frame).unwrap_or(u8::MAX)),
            -1 => FxSchedule::Manual,
            _ => return Err(FwStatus::Invalid.because("a sub-frame is -1 or more")),
        });
        Ok(())
    })
}

/// Runs the processor now, for the fixed step that started last.
#[unsafe(no_mangle)]
pub extern "C" fn fw_fx_process(world: Option<&FwWorld>) -> FwStatus {
    call(|| FwWorld::borrow(world, |access| Ok(access.process_fx()?)))
}

/// Where an attached FX is played. It is all zero until the full pass after its activation.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwFxBinding {
    pub size: u32,
    pub instance: FwInstanceId,
    pub slot: u32,
    /// Its render identity, which no other holder of a slot ever has.
    pub epoch: u32,
    pub counter: u32,
}
growing!(FwFxBinding, fw_init_fx_binding);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_binding(
    world: Option<&FwWorld>,
    fx: FwFxId,
    binding: *mut FwFxBinding,
) -> FwStatus {
    let query = |it: &mut Parts<'_>| {
        it.fx.state(fx.into()).ok_or(FxError::Stale)?;
        Ok(it.fx.binding(fx.into()).map_or_else(FwFxBinding::default, |it| FwFxBinding {
            size: 0,
            instance: it.instance.into(),
            slot: it.slot,
            epoch: it.identity.epoch,
            counter: it.identity.counter,
        }))
    };
    // SAFETY: the host promises that `binding` is null or has the size that it states.
    call(|| unsafe { FwFxBinding::fill_required(binding, || FwWorld::parts(world, query)) })
}

/// The populations, and what the processor's last run did.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwFxStats {
    pub size: u32,
    pub active: usize,
    /// The slots that attached FX hold, and those that are released but not yet free.
    pub held_slots: usize,
    pub cooling_slots: usize,
    pub batches: usize,
    /// The bursts that it delivered, and the FX that it could not play.
    pub bursts: usize,
    pub unplayed: usize,
    /// The bytes that it changed in the instances' arrays.
    pub changed_bytes: usize,
    /// The render identity that the next slot will get.
    pub next_epoch: u32,
    pub next_counter: u32,
}
growing!(FwFxStats, fw_init_fx_stats);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_fx_stats(world: Option<&FwWorld>, stats: *mut FwFxStats) -> FwStatus {
    let query = |it: &mut Parts<'_>| {
        let framewright::fx::FxStats {
            active,
            slots,
            cooling,
            batches,
            bursts,
            unplayed,
            changed_bytes,
            ..
        } = it.fx.stats();
        Ok(FwFxStats {
            size: 0,
            active,
            held_slots: slots,
            cooling_slots: cooling,
            batches,
            bursts,
            unplayed,
            changed_bytes,
            next_epoch: it.fx.next_identity().epoch,
            next_counter: it.fx.next_identity().counter,
        })
    };
    // SAFETY: the host promises that `stats` is null or has the size that it states.
    call(|| unsafe { FwFxStats::fill_required(stats, || FwWorld::parts(world, query)) })
}
