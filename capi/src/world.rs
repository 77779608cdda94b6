//! A world, and the lock that lets the host's callbacks use the world that is calling them.
//!
//! A frame borrows the whole world, and gives each tick a borrow of its parts. While the host's
//! callback runs, that borrow is stored in the [`FwWorld`], and calls from the same thread go through
//! it. At most one call uses the world at a time, and any other gets `Busy`.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use framewright::fx::{Fx, FxError};
use framewright::glam::Vec4;
use framewright::jobs::Scheduler;
use framewright::particles::{Column, Effects, GpuEmitters};
use framewright::scene::Scene;
use framewright::tick::{FixedRate, FrameKind, Role, Ticks};
use framewright::{InWorld, World, WorldTick};
use parking_lot::{Mutex, MutexGuard};

use crate::arguments::{Choice, Growing, growing, non_null};
use crate::handle::{Handle, busy};
use crate::scheduler::FwScheduler;
use crate::spare::Spare;
use crate::status::{FwStatus, Out, Result, call, returning};
use crate::thread_state::{thread_id, worker_depth};

/// Ticks, a scene, effects and FX. Callbacks on the game thread may use it, but not to run a frame, write a packet, take
/// its hash or destroy it.
pub struct FwWorld {
    /// [`FREE`], [`BUSY`], or the [id](thread_id) of the thread that may use `tick`.
    lock: AtomicUsize,
    /// The running tick's borrow of the world. It is valid only while `lock` holds a thread's id.
    tick: Cell<*mut &'static mut dyn WorldAccess>,
    /// The [`worker_depth`] of that tick. A worker's callback on the same thread is deeper.
    tick_depth: Cell<u32>,
    /// It is dropped before the rest, so that `release` callbacks still find the lock.
    world: UnsafeCell<ManuallyDrop<World>>,
    scheduler: Scheduler,
    /// Only the call that is using the world takes this lock.
    kept: Mutex<Kept>,
}

/// What the C interface keeps for a world between calls.
#[derive(Default)]
pub(crate) struct Kept {
    /// The working memory of `fw_effects_write_channel`.
    pub(crate) channel: (Vec<Vec4>, Spare<Column<'static>>),
}

const FREE: usize = 0;
const BUSY: usize = 1;

/// Stores a value in the lock when a call ends, even in a panic.
struct Unlock<'a>(&'a AtomicUsize, usize);

impl Drop for Unlock<'_> {
    fn drop(&mut self) {
        self.0.store(self.1, Release);
    }
}

/// What can be used both between frames and in callbacks.
pub(crate) struct Parts<'a> {
    pub(crate) scene: &'a mut Scene,
    pub(crate) effects: &'a mut Effects,
    pub(crate) fx: &'a mut Fx,
    pub(crate) ticks: &'a mut Ticks<(), InWorld>,
    pub(crate) scheduler: &'a Scheduler,
}

/// The whole world between frames, or what a callback has of it.
pub(crate) trait WorldAccess {
    fn parts(&mut self) -> Parts<'_>;
    fn process_fx(&mut self) -> Result<(), FxError>;
}

impl WorldAccess for (&mut World, &Scheduler) {
    fn parts(&mut self) -> Parts<'_> {
        let (World { scene, effects, fx, ticks, .. }, scheduler) = self;
        Parts { scene, effects, fx, ticks, scheduler }
    }

    fn process_fx(&mut self) -> Result<(), FxError> {
        self.0.process_fx(self.1)
    }
}

impl<Id> WorldAccess for WorldTick<'_, (), Id> {
    fn parts(&mut self) -> Parts<'_> {
        let WorldTick { scene, effects, fx, ticks, scheduler, .. } = self;
        Parts { scene, effects, fx, ticks, scheduler }
    }

    fn process_fx(&mut self) -> Result<(), FxError> {
        WorldTick::process_fx(self)
    }
}

impl FwWorld {
    /// The caller is using the world, and runs none of the host's callbacks while it holds this.
    pub(crate) fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock()
    }

    /// Uses the whole world, which no frame may be running on.
    #[inline]
    pub(crate) fn whole<R>(
        this: Option<&Self>,
        work: impl FnOnce(&mut World, &Scheduler) -> Result<R>,
    ) -> Result<R> {
        let this = non_null(this, "world")?;
        this.lock.compare_exchange(FREE, BUSY, Acquire, Relaxed).map_err(|_| busy("world"))?;
        let _unlock = Unlock(&this.lock, FREE);
        // SAFETY: this call has taken the lock, and holds it until it returns.
        work(unsafe { &mut *this.world.get() }, &this.scheduler)
    }

    /// Uses the world's parts, between frames or from a callback.
    #[inline]
    pub(crate) fn parts<R>(
        this: Option<&Self>,
        work: impl FnOnce(&mut Parts<'_>) -> Result<R>,
    ) -> Result<R> {
        Self::borrow(this, |access| work(&mut access.parts()))
    }

    /// Uses the running tick's borrow if the call is from its callback, and else the whole world.
    #[inline]
    pub(crate) fn borrow<R>(
        this: Option<&Self>,
        work: impl FnOnce(&mut dyn WorldAccess) -> Result<R>,
    ) -> Result<R> {
        let thread = thread_id();
        let is_from_tick = |this: &&Self| {
            this.lock.load(Relaxed) == thread && this.tick_depth.get() == worker_depth()
        };
        let Some(this) = this.filter(is_from_tick) else {
            return Self::whole(this, |world, scheduler| work(&mut (world, scheduler)));
        };
        this.lock.store(BUSY, Relaxed);
        let _unlock = Unlock(&this.lock, thread);
        // SAFETY: only `lend` on this thread stores this thread's id, so the borrow is live further
        // up the stack. The lock is `BUSY` meanwhile, so a nested call cannot take it again.
        work(unsafe { &mut **this.tick.get() })
    }

    /// Runs the host's `callback`, and lets it use the world through `tick`, which is one of this world's.
    #[inline]
    pub(crate) fn lend<Id>(&self, tick: &mut WorldTick<'_, (), Id>, callback: impl FnOnce()) {
        let mut access: &mut dyn WorldAccess = tick;
        self.tick.set(std::ptr::from_mut(&mut access).cast());
        self.tick_depth.set(worker_depth());
        self.lock.store(thread_id(), Relaxed);
        let _unlock = Unlock(&self.lock, BUSY);
        callback();
    }
}

/// The part that a world plays in a networked game.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwRole {
    Standalone,
    Client,
    DedicatedServer,
}

pub(crate) const ROLES: [Role; 3] = [Role::Standalone, Role::Client, Role::DedicatedServer];

/// What becomes of emitters whose target is the GPU. The state hash is the same in each case.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwGpuEmitters {
    OnGpu,
    OnCpu,
    /// They have no particles, as suits a server.
    Skipped,
}

/// What a frame does.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwFrameKind {
    Normal,
    /// Game time stands still. Only the ticks and tickables that opt in run.
    Paused,
    /// Game time moves, and only tickables run.
    TimeOnly,
}

/// A world's settings.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwWorldDesc {
    pub size: u32,
    pub role: Choice<FwRole>,
    pub gpu_emitters: Choice<FwGpuEmitters>,
    /// How many sub-frames a fixed step is spread over: 1 by default.
    pub sub_frames: u8,
    /// Fixed steps in a second. With 0, the default, each frame is one step.
    pub fixed_hertz: f64,
    /// The cap on a frame's step: 0.25 seconds by default.
    pub max_step: f64,
}
growing!(FwWorldDesc, fw_init_world_desc);

impl Default for FwWorldDesc {
    fn default() -> Self {
        Self {
            size: 0,
            role: Choice::default(),
            gpu_emitters: Choice::default(),
            sub_frames: 1,
            fixed_hertz: 0.0,
            max_step: 0.25,
        }
    }
}

/// Makes an empty world at time zero, whose work runs on `scheduler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_create(
    scheduler: Option<&FwScheduler>,
    desc: *const FwWorldDesc,
    world: Out<*mut FwWorld>,
) -> FwStatus {
    returning(world, || {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwWorldDesc::read(desc) }?;
        let mut world = World::new();
        let rate = FixedRate::hertz(desc.fixed_hertz).sub_frames(desc.sub_frames);
        world.ticks.set_fixed_rate((desc.fixed_hertz != 0.0).then_some(rate))?;
        world.ticks.set_max_step(desc.max_step)?;
        world.ticks.set_role(desc.role.decode(&ROLES)?);
        let modes = [GpuEmitters::OnGpu, GpuEmitters::OnCpu, GpuEmitters::Skipped];
        world.effects.set_gpu_emitters(desc.gpu_emitters.decode(&modes)?);
        #[cfg(feature = "kernels")]
        world.effects.add_kernels(include!(concat!(env!("OUT_DIR"), "/kernels.rs")));
        Ok(Box::into_raw(Box::new(FwWorld {
            scheduler: FwScheduler::shared(scheduler)?.clone(),
            lock: AtomicUsize::new(FREE),
            kept: Mutex::default(),
            tick: Cell::default(),
            tick_depth: Cell::default(),
            world: UnsafeCell::new(ManuallyDrop::new(world)),
        })))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_destroy(world: *mut FwWorld) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `world` is null or live, and does not use it once it is
        // destroyed.
        let Some(this) = (unsafe { world.as_ref() }) else { return Ok(()) };
        this.lock.compare_exchange(FREE, BUSY, Acquire, Relaxed).map_err(|_| busy("world"))?;
        // SAFETY: this call holds the lock for good, and the pointer is from `Box::into_raw`. The
        // box outlasts the `release` callbacks, so any call that they make gets `Busy`.
        unsafe {
            ManuallyDrop::drop(&mut *this.world.get());
            drop(Box::from_raw(world));
        }
        Ok(())
    })
}

/// What a frame did, and which of its limits it met.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwFrameReport {
    pub size: u32,
    /// The step in seconds, after the cap and the dilation.
    pub dt: f32,
    pub ticks: usize,
    pub timer_calls: usize,
    pub sub_frames: u32,
    pub step_was_capped: bool,
    /// Sub-frames' worth of time beyond the limit for catching up.
    pub sub_frames_dropped: u64,
    /// Newly added ticks that wait for the next frame, because ticks kept adding ticks.
    pub ticks_postponed: usize,
}
growing!(FwFrameReport, fw_init_frame_report);

/// Runs one frame of `dt` seconds, with this thread as the game thread. `report` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_run_frame(
    world: Option<&FwWorld>,
    dt: f64,
    report: *mut FwFrameReport,
) -> FwStatus {
    let run = |world: &mut World, scheduler: &Scheduler| {
        let report = world.run_frame(scheduler, &mut (), dt)?;
        Ok(FwFrameReport {
            size: 0,
            dt: report.dt,
            ticks: report.ticks,
            timer_calls: report.timer_calls,
            sub_frames: report.sub_frames,
            step_was_capped: report.step_was_capped,
            sub_frames_dropped: report.sub_frames_dropped,
            ticks_postponed: report.postponed.len(),
        })
    };
    // SAFETY: the host promises that `report` is null or has the size that it states.
    call(|| unsafe { FwFrameReport::fill(report, || FwWorld::whole(world, run)) })
}

/// A world's clock and populations.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwWorldInfo {
    pub size: u32,
    /// How far time has gone through the fixed step, from 0 up to 1.
    pub interpolation: f32,
    /// Game time in seconds.
    pub time: f64,
    pub frames: u64,
    pub primitives: usize,
    pub running_instances: usize,
    /// Those on the CPU.
    pub particles: usize,
}
growing!(FwWorldInfo, fw_init_world_info);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_info(
    world: Option<&FwWorld>,
    info: *mut FwWorldInfo,
) -> FwStatus {
    let query = |Parts { scene, effects, ticks, .. }: &mut Parts<'_>| {
        let stats = effects.stats();
        Ok(FwWorldInfo {
            size: 0,
            interpolation: ticks.interpolation(),
            time: ticks.time(),
            frames: ticks.frame_count(),
            primitives: scene.len(),
            running_instances: stats.running,
            particles: stats.particles,
        })
    };
    // SAFETY: the host promises that `info` is null or has the size that it states.
    call(|| unsafe { FwWorldInfo::fill_required(info, || FwWorld::parts(world, query)) })
}

/// A hash of every simulated bit. The same inputs give the same hash with any number of workers.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_state_hash(world: Option<&FwWorld>, hash: Out<u64>) -> FwStatus {
    returning(hash, || FwWorld::whole(world, |world, _| Ok(world.state_hash())))
}

/// Sets the kind of the frames to come.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_frame_kind(
    world: Option<&FwWorld>,
    kind: Choice<FwFrameKind>,
) -> FwStatus {
    let kinds = [FrameKind::Normal, FrameKind::Paused, FrameKind::TimeOnly];
    change(world, |it| kind.decode(&kinds).map(|kind| it.ticks.set_frame_kind(kind)))
}

/// Scales every later step.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_time_dilation(world: Option<&FwWorld>, factor: f64) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_time_dilation(factor)?))
}

/// The body of an exported function that changes a world's parts.
#[inline]
pub(crate) fn change(
    world: Option<&FwWorld>,
    work: impl FnOnce(&mut Parts<'_>) -> Result,
) -> FwStatus {
    call(|| FwWorld::parts(world, work))
}

/// The body of an exported function that adds something to a world. `id` may be null.
#[inline]
pub(crate) fn add<Id: Into<Ours>, Ours>(
    world: Option<&FwWorld>,
    id: Out<Ours>,
    work: impl FnOnce(&mut Parts<'_>) -> Result<Id>,
) -> FwStatus {
    crate::status::returning_optional(id, || FwWorld::parts(world, work).map(Into::into))
}
