//! A world, and the gate that lets the host's callbacks use the world that is calling them.
//!
//! While a frame runs, Rust has lent the world's parts to a callback. The callback
//! lends them on to the gate, and calls that the same thread makes on the world go to that loan.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use framewright::fx::{Fx, FxError};
use framewright::jobs::Scheduler;
use framewright::particles::{Effects, GpuEmitters};
use framewright::scene::Scene;
use framewright::tick::{FixedRate, FrameKind, Role, Ticks};
use framewright::{InWorld, World, WorldTick};

use crate::arguments::{Choice, Growing, growing, needed};
use crate::handle::{Handle, busy};
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Out, Result, call, give};

/// Ticks, a scene, effects and FX. Callbacks on the game thread may use it, but not to run a frame, write a packet, take
/// its hash or destroy it.
pub struct FwWorld {
    /// [`FREE`], [`BUSY`], or the [token](this_thread) of the thread that may use `loan`.
    gate: AtomicUsize,
    loan: Cell<*mut &'static mut dyn Loan>,
    /// The [`WORKER_DEPTH`] at which `loan` was made.
    loan_depth: Cell<u32>,
    world: UnsafeCell<ManuallyDrop<World>>,
    scheduler: Scheduler,
}

const FREE: usize = 0;
const BUSY: usize = 1;

thread_local! {
    /// How many calls of [`as_worker`] are on this thread's stack.
    static WORKER_DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// An address that no other living thread has.
#[inline]
fn this_thread() -> usize {
    WORKER_DEPTH.with(|depth| std::ptr::from_ref(depth).addr())
}

/// Runs work that any thread might have taken, without the worlds that are lent to this one.
/// Otherwise its calls on a world would succeed or fail by luck.
#[inline]
pub(crate) fn as_worker(work: impl FnOnce()) {
    WORKER_DEPTH.set(WORKER_DEPTH.get() + 1);
    // It is the host's callback, which does not unwind.
    work();
    WORKER_DEPTH.set(WORKER_DEPTH.get() - 1);
}

/// Puts the gate into a state when a call ends, even in a panic.
struct Leave<'a>(&'a AtomicUsize, usize);

impl Drop for Leave<'_> {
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
pub(crate) trait Loan {
    fn parts(&mut self) -> Parts<'_>;
    fn process_fx(&mut self) -> Result<(), FxError>;
}

impl Loan for (&mut World, &Scheduler) {
    fn parts(&mut self) -> Parts<'_> {
        let (World { scene, effects, fx, ticks, .. }, scheduler) = self;
        Parts { scene, effects, fx, ticks, scheduler }
    }

    fn process_fx(&mut self) -> Result<(), FxError> {
        self.0.process_fx(self.1)
    }
}

impl<Id> Loan for WorldTick<'_, (), Id> {
    fn parts(&mut self) -> Parts<'_> {
        let WorldTick { scene, effects, fx, ticks, scheduler, .. } = self;
        Parts { scene, effects, fx, ticks, scheduler }
    }

    fn process_fx(&mut self) -> Result<(), FxError> {
        WorldTick::process_fx(self)
    }
}

impl FwWorld {
    /// Uses the whole world, which no frame may be running on.
    #[inline]
    pub(crate) fn whole<R>(
        this: Option<&Self>,
        work: impl FnOnce(&mut World, &Scheduler) -> Result<R>,
    ) -> Result<R> {
        let this = needed(this, "world")?;
        this.gate.compare_exchange(FREE, BUSY, Acquire, Relaxed).map_err(|_| busy("world"))?;
        let _leave = Leave(&this.gate, FREE);
        // SAFETY: the gate was free, and stays shut until this returns.
        work(unsafe { &mut *this.world.get() }, &this.scheduler)
    }

    /// Uses the world's parts, between frames or from a callback.
    #[inline]
    pub(crate) fn parts<R>(
        this: Option<&Self>,
        work: impl FnOnce(&mut Parts<'_>) -> Result<R>,
    ) -> Result<R> {
        Self::borrow(this, |loan| work(&mut loan.parts()))
    }

    #[inline]
    pub(crate) fn borrow<R>(
        this: Option<&Self>,
        work: impl FnOnce(&mut dyn Loan) -> Result<R>,
    ) -> Result<R> {
        let thread = this_thread();
        let is_lent = |this: &&Self| {
            this.gate.load(Relaxed) == thread && this.loan_depth.get() == WORKER_DEPTH.get()
        };
        let Some(this) = this.filter(is_lent) else {
            return Self::whole(this, |world, scheduler| work(&mut (world, scheduler)));
        };
        this.gate.store(BUSY, Relaxed);
        let _leave = Leave(&this.gate, thread);
        // SAFETY: only `lend` on this thread writes its token, so the loan is live further up this
        // stack. The gate keeps it from being taken twice.
        work(unsafe { &mut **this.loan.get() })
    }

    /// Lets the host's `callback` use what the frame has lent to `tick`, which is one of this world's.
    #[inline]
    pub(crate) fn lend<Id>(&self, tick: &mut WorldTick<'_, (), Id>, callback: impl FnOnce()) {
        let mut loan: &mut dyn Loan = tick;
        self.loan.set(std::ptr::from_mut(&mut loan).cast());
        self.loan_depth.set(WORKER_DEPTH.get());
        self.gate.store(this_thread(), Relaxed);
        let _leave = Leave(&self.gate, BUSY);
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
    give(world, || {
        // SAFETY: the header's contract.
        let desc = unsafe { FwWorldDesc::read(desc) }?;
        let mut world = World::new();
        let rate = FixedRate::hertz(desc.fixed_hertz).sub_frames(desc.sub_frames);
        world.ticks.set_fixed_rate((desc.fixed_hertz != 0.0).then_some(rate))?;
        world.ticks.set_max_step(desc.max_step)?;
        world.ticks.set_role(desc.role.among(&ROLES)?);
        let modes = [GpuEmitters::OnGpu, GpuEmitters::OnCpu, GpuEmitters::Skipped];
        world.effects.set_gpu_emitters(desc.gpu_emitters.among(&modes)?);
        Ok(Box::into_raw(Box::new(FwWorld {
            scheduler: FwScheduler::shared(scheduler)?.clone(),
            gate: AtomicUsize::new(FREE),
            loan: Cell::default(),
            loan_depth: Cell::default(),
            world: UnsafeCell::new(ManuallyDrop::new(world)),
        })))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_world_destroy(world: *mut FwWorld) -> FwStatus {
    call(|| {
        // SAFETY: the header's contract.
        let Some(this) = (unsafe { world.as_ref() }) else { return Ok(()) };
        this.gate.compare_exchange(FREE, BUSY, Acquire, Relaxed).map_err(|_| busy("world"))?;
        // SAFETY: the gate is shut for good. It outlasts the `release` callbacks, which may knock.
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
    // SAFETY: the header's contract.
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
    let look = |Parts { scene, effects, ticks, .. }: &mut Parts<'_>| {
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
    // SAFETY: the header's contract.
    call(|| unsafe { FwWorldInfo::answer(info, || FwWorld::parts(world, look)) })
}

/// A hash of every simulated bit. The same inputs give the same hash with any number of workers.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_state_hash(world: Option<&FwWorld>, hash: Out<u64>) -> FwStatus {
    give(hash, || FwWorld::whole(world, |world, _| Ok(world.state_hash())))
}

/// Sets the kind of the frames to come.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_frame_kind(
    world: Option<&FwWorld>,
    kind: Choice<FwFrameKind>,
) -> FwStatus {
    let kinds = [FrameKind::Normal, FrameKind::Paused, FrameKind::TimeOnly];
    change(world, |it| kind.among(&kinds).map(|kind| it.ticks.set_frame_kind(kind)))
}

/// Scales every later step.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_time_dilation(world: Option<&FwWorld>, factor: f64) -> FwStatus {
    change(world, |it| Ok(it.ticks.set_time_dilation(factor)?))
}

/// The whole of an exported function that changes a world's parts.
#[inline]
pub(crate) fn change(
    world: Option<&FwWorld>,
    work: impl FnOnce(&mut Parts<'_>) -> Result,
) -> FwStatus {
    call(|| FwWorld::parts(world, work))
}

/// The whole of an exported function that adds something to a world, and offers its id.
#[inline]
pub(crate) fn add<Id: Into<Ours>, Ours>(
    world: Option<&FwWorld>,
    id: Out<Ours>,
    work: impl FnOnce(&mut Parts<'_>) -> Result<Id>,
) -> FwStatus {
    crate::status::offer(id, || FwWorld::parts(world, work).map(Into::into))
}
