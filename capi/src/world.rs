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
use framewright::particles::{Column, Effects};
use framewright::scene::Scene;
use framewright::tick::{FrameKind, PathStep, TickId, Ticks};
use framewright::{InWorld, World, WorldTick};
use parking_lot::{Mutex, MutexGuard};

use crate::arguments::{Choice, Growing, growing, non_null};
use crate::handle::{Handle, busy};
use crate::ids::FwTickId;
use crate::results::{FwText, list_values};
use crate::scheduler::FwScheduler;
use crate::spare::Spare;
use crate::status::{FwStatus, Out, Result, call, returning};
use crate::thread_state::{thread_id, worker_depth};
use crate::world_settings::{FwRole, FwWorldDesc, ROLES};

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
    pub(crate) settings: FwWorldDesc,
    /// The lists in the last frame's report.
    critical_path: Vec<PathStep>,
    postponed: Vec<TickId>,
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

const FRAME_KINDS: [FrameKind; 3] = [FrameKind::Normal, FrameKind::Paused, FrameKind::TimeOnly];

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
        let (mut world, scheduler) = (World::new(), FwScheduler::shared(scheduler)?.clone());
        desc.apply(&FwWorldDesc::default(), &mut (&mut world, &scheduler).parts())?;
        #[cfg(feature = "kernels")]
        world.effects.add_kernels(include!(concat!(env!("OUT_DIR"), "/kernels.rs")));
        Ok(Box::into_raw(Box::new(FwWorld {
            scheduler,
            lock: AtomicUsize::new(FREE),
            kept: Mutex::new(Kept { settings: desc, ..Kept::default() }),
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
    /// Calls that looping timers were owed beyond their limits for catching up.
    pub timer_calls_skipped: u64,
    /// How many rounds of newly added ticks ran.
    pub spawn_rounds: u64,
}
growing!(FwFrameReport, fw_init_frame_report);

/// Runs one frame of `dt` seconds, with this thread as the game thread. `report` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_run_frame(
    world: Option<&FwWorld>,
    dt: f64,
    report: *mut FwFrameReport,
) -> FwStatus {
    let run = |whole: &mut World, scheduler: &Scheduler| {
        let report = whole.run_frame(scheduler, &mut (), dt)?;
        let kept = &mut *non_null(world, "world")?.kept();
        (kept.critical_path, kept.postponed) = (report.critical_path, report.postponed);
        Ok(FwFrameReport {
            size: 0,
            dt: report.dt,
            ticks: report.ticks,
            timer_calls: report.timer_calls,
            sub_frames: report.sub_frames,
            step_was_capped: report.step_was_capped,
            sub_frames_dropped: report.sub_frames_dropped,
            ticks_postponed: kept.postponed.len(),
            timer_calls_skipped: report.timer_calls_skipped,
            spawn_rounds: report.spawn_rounds.into(),
        })
    };
    // SAFETY: the host promises that `report` is null or has the size that it states.
    call(|| unsafe { FwFrameReport::fill(report, || FwWorld::whole(world, run)) })
}

/// Lists the ticks that the last frame postponed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_postponed_ticks(
    world: Option<&FwWorld>,
    ticks: *mut FwTickId,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |_: &mut Parts<'_>| {
        let kept = non_null(world, "world")?.kept();
        // SAFETY: the host promises room for `capacity` ids.
        unsafe { list_values(kept.postponed.iter().copied(), ticks, capacity) }
    };
    returning(count, || FwWorld::parts(world, list))
}

/// A step on a frame's critical path.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPathStep {
    pub size: u32,
    /// A tick's or tickable's name, or `timers`. It lasts until the next frame ends.
    pub name: FwText,
    pub seconds: f64,
}
growing!(FwPathStep, fw_init_path_step);

/// If the last frame was traced, lists its longest chain of steps that had to follow one another. That is what it would
/// have cost with a worker free for every run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_critical_path(
    world: Option<&FwWorld>,
    steps: *mut FwPathStep,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    let list = |_: &mut Parts<'_>| {
        let kept = non_null(world, "world")?.kept();
        let items = kept.critical_path.iter().map(|step| FwPathStep {
            size: 0,
            name: step.name.as_str().into(),
            seconds: step.duration.as_secs_f64(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwPathStep::fill_array(steps, capacity, items) }
    };
    returning(count, || FwWorld::parts(world, list))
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
    /// The batches that hold an instance of an effect.
    pub batches: usize,
    pub ticks: usize,
    /// How many fixed steps have started.
    pub fixed_steps: u64,
    pub time_dilation: f64,
    pub frame_kind: Choice<FwFrameKind>,
    pub role: Choice<FwRole>,
    /// The FwTickGroup and the sub-frame that are running, or -1.
    pub group: i32,
    pub sub_frame: i32,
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
            batches: stats.batches,
            ticks: ticks.tick_count(),
            fixed_steps: ticks.fixed_step_count(),
            time_dilation: ticks.time_dilation(),
            frame_kind: Choice::encode(ticks.frame_kind(), &FRAME_KINDS),
            role: Choice::encode(ticks.role(), &ROLES),
            group: ticks.current_group().map_or(-1, |group| group as i32),
            sub_frame: ticks.current_sub_frame().map_or(-1, i32::from),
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
    change(world, |it| kind.decode(&FRAME_KINDS).map(|kind| it.ticks.set_frame_kind(kind)))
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
