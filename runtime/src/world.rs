//! Joins the ticks, the scene, the effects and the FX into one frame.

use std::fmt;
use std::hash::Hasher;
use std::panic::{self, AssertUnwindSafe};

use framewright_jobs::Scheduler;

use crate::StateHasher;
use crate::fx::{Fx, FxError, FxSchedule, FxStep};
use crate::packet::FramePacket;
use crate::particles::{Effects, GpuEmitters, SimulationJob};
use crate::scene::Scene;
use crate::tick::{
    FrameError, FrameKind, FrameReport, Lender, Prepared, Sealed, Tick, TickDesc, TickError,
    TickGroup, TickId, TickableDesc, TickableId, Ticks, When,
};

/// A scene, and the ticks that move it. The host's own state is a `G`, which it keeps and lends for
/// each frame.
pub struct World<G: 'static = ()> {
    /// What there is to draw.
    pub scene: Scene,
    /// The effects and their instances, which are simulated in their tick groups.
    pub effects: Effects,
    /// The effects of a crowd, which a handful of those instances play.
    pub fx: Fx,
    /// The ticks, timers and tickables, and the clock. Their callbacks get a [`WorldTick`].
    pub ticks: Ticks<G, InWorld>,
    /// A tick for each group's effects, once there are any.
    effect_ticks: Vec<TickId>,
    /// The tickable that runs the FX processor, and when.
    fx_processor: Option<(TickableId, FxSchedule)>,
}

/// What a callback in a [`World`] gets beside the game: the fields of a [`Tick`], the scene, the
/// effects and the FX.
#[non_exhaustive]
pub struct WorldTick<'a, G: 'static, Id = TickId> {
    /// The world's scene.
    pub scene: &'a mut Scene,
    /// The world's effects.
    pub effects: &'a mut Effects,
    /// The world's FX.
    pub fx: &'a mut Fx,
    /// The seconds that this call covers, dilated.
    pub dt: f32,
    /// The tick, timer or tickable that is being called.
    pub id: Id,
    /// The kind of this frame.
    pub kind: FrameKind,
    /// All ticks, timers and tickables. The callback may change any of them, itself included.
    pub ticks: &'a mut Ticks<G, InWorld>,
    /// The frame's scheduler, for parallel loops.
    pub scheduler: &'a Scheduler,
}

impl<G: 'static, Id> WorldTick<'_, G, Id> {
    /// Runs the FX processor now, for the fixed step that started last.
    pub fn process_fx(&mut self) -> Result<(), FxError> {
        self.fx.process(self.scheduler, self.effects, fx_step(self.ticks, self.fx))
    }
}

fn fx_step<G: 'static>(ticks: &Ticks<G, InWorld>, fx: &Fx) -> FxStep {
    let now = fx.effects_time.unwrap_or(ticks.time());
    let (seconds, end) = ticks.last_fixed_step().unwrap_or((1.0 / 60.0, now));
    // Bursts play in the next frame, also when this frame's effects have yet to run.
    let step = FxStep::new(ticks.fixed_step_count(), seconds);
    step.age((now - end) as f32).wait((ticks.time() - now) as f32)
}

/// Marks the [`Ticks`] of a [`World`].
#[derive(Debug)]
pub enum InWorld {}

/// The parts of a world that its callbacks can reach. The type cannot be named from outside.
pub struct Loan<'a> {
    scene: &'a mut Scene,
    effects: &'a mut Effects,
    fx: &'a mut Fx,
}

impl Sealed for InWorld {}

impl Lender for InWorld {
    type Tick<'a, G: 'static, Id> = WorldTick<'a, G, Id>;
    type Loan<'a> = Loan<'a>;

    #[inline]
    fn lend<'a, G: 'static, Id>(
        Loan { scene, effects, fx }: &'a mut Loan<'_>,
        Tick { dt, id, kind, ticks, scheduler }: Tick<'a, G, Id, Self>,
    ) -> WorldTick<'a, G, Id> {
        WorldTick { scene, effects, fx, dt, id, kind, ticks, scheduler }
    }
}

impl<G: 'static> Default for World<G> {
    fn default() -> Self {
        let mut effects = Effects::new();
        effects.set_gpu_emitters(GpuEmitters::OnGpu);
        Self {
            scene: Scene::default(),
            effects,
            fx: Fx::new(),
            ticks: Ticks::default(),
            effect_ticks: Vec::new(),
            fx_processor: None,
        }
    }
}

impl<G: 'static> World<G> {
    /// An empty world at time zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Short for [`Ticks::add_tick`] on [`ticks`](Self::ticks).
    pub fn add_tick(
        &mut self,
        desc: TickDesc,
        tick: impl FnMut(&mut G, &mut WorldTick<'_, G>) + 'static,
    ) -> Result<TickId, TickError> {
        self.ticks.add_tick(desc, tick)
    }

    /// Runs one frame of `dt` seconds (an `f32` or an `f64`), with the calling thread as the game
    /// thread. When it returns, no worker is still busy with the frame.
    pub fn run_frame(
        &mut self,
        scheduler: &Scheduler,
        game: &mut G,
        dt: impl Into<f64>,
    ) -> Result<FrameReport, FrameError> {
        let dt = dt.into();
        // The ticks refuse a bad step, and then nothing may have changed.
        let has_effects = self.effects.is_in_use() || !self.effect_ticks.is_empty();
        let is_sound = dt >= 0.0 && dt.is_finite();
        if is_sound {
            self.scene.begin_frame();
        }
        if has_effects && is_sound {
            self.add_effect_ticks();
            self.schedule_fx();
            self.fx.effects_time = Some(self.ticks.time());
            self.effects.place_followers(&mut self.ticks, &self.effect_ticks);
            self.effects.place_attached(&mut self.scene);
            self.effects.begin_frame();
        }
        let loan =
            &mut Loan { scene: &mut self.scene, effects: &mut self.effects, fx: &mut self.fx };
        let frame = || self.ticks.run_frame_with(scheduler, game, loan, dt);
        let outcome = panic::catch_unwind(AssertUnwindSafe(frame));
        self.effects.end_frame();
        self.fx.effects_time = None;
        if is_sound {
            self.scene.end_frame();
        }
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// Runs the FX processor now, for the fixed step that started last.
    pub fn process_fx(&mut self, scheduler: &Scheduler) -> Result<(), FxError> {
        let step = fx_step(&self.ticks, &self.fx);
        self.fx.process(scheduler, &mut self.effects, step)
    }

    /// The host can remove that tickable, or replace all ticks.
    fn schedule_fx(&mut self) {
        const NAME: &str = "FX processor";
        let schedule = if self.fx.is_in_use() { self.fx.schedule() } else { FxSchedule::Manual };
        if let Some((id, old)) = self.fx_processor
            && self.ticks.tickable_name(id) == Some(NAME)
        {
            if old == schedule {
                return;
            }
            self.ticks.remove_tickable(id).ok();
        }
        self.fx_processor = None;
        let FxSchedule::AfterSubFrame(index) = schedule else { return };
        let desc = TickableDesc::new(NAME).after_sub_frame(index);
        let id = self.ticks.add_tickable(desc, When::Always, |_, tick| {
            // At the end of a sub-frame no effect is in flight, and the clock's steps are sound.
            tick.process_fx().ok();
        });
        self.fx_processor = Some((id, schedule));
    }

    /// The host can remove one of these ticks, as the culprit of a panic, or replace all ticks.
    fn add_effect_ticks(&mut self) {
        const NAME: &str = "effects";
        if !self.effect_ticks.iter().all(|&id| self.ticks.name(id) == Some(NAME)) {
            for id in self.effect_ticks.drain(..) {
                if self.ticks.name(id) == Some(NAME) {
                    self.ticks.remove_tick(id).ok();
                }
            }
            self.effects.forget_prerequisites();
        }
        for &group in &TickGroup::ALL[self.effect_ticks.len()..] {
            let added = self.ticks.add_concurrent_tick(
                TickDesc::new(NAME).group(group),
                self.effects.job(group),
                move |job, _, tick| {
                    // The host may have put other effects in the place of the first.
                    *job = tick.effects.job(group);
                    tick.effects.carry_attached(tick.scene, group);
                    if group == TickGroup::PostUpdateWork {
                        tick.fx.effects_time = None;
                    }
                    if tick.effects.prepare(group, tick.dt) {
                        Prepared::Run
                    } else {
                        Prepared::Skip
                    }
                },
                |job: &mut SimulationJob, tick| job.run(tick.scheduler),
                move |_, _, tick| tick.effects.finalize(group),
            );
            self.effect_ticks.push(added.expect("a tick with default settings is always accepted"));
        }
    }

    /// Writes all that a renderer needs to catch up with the world since the last packet.
    pub fn write_packet(&mut self, scheduler: &Scheduler, packet: &mut FramePacket) {
        let _zone = scheduler.zone("write packet");
        self.scene.write_packet(scheduler, packet);
        if packet.sequence().is_complete() {
            self.effects.resend_arrays();
        }
        self.effects.write_gpu_steps(&mut packet.gpu_effects);
        self.effects.write_particles(scheduler, &mut packet.snapshot.particles);
        packet.snapshot.lights.extend(packet.snapshot.particles.lights());
    }

    /// A hash of every simulated bit of the world. The same inputs give the same hash with any
    /// number of workers.
    pub fn state_hash(&self) -> u64 {
        self.state_hash_with(|_| {})
    }

    /// The [`state_hash`](Self::state_hash), over whatever `add` writes of the host's state too.
    pub fn state_hash_with(&self, add: impl FnOnce(&mut StateHasher)) -> u64 {
        let mut hasher = StateHasher::new();
        self.ticks.hash_into(&mut hasher);
        self.scene.hash_into(&mut hasher);
        self.effects.hash_into(&mut hasher);
        self.fx.hash_into(&mut hasher);
        add(&mut hasher);
        hasher.finish()
    }
}

impl<G: 'static> fmt::Debug for World<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("ticks", &self.ticks).finish_non_exhaustive()
    }
}
