//! Joins the ticks, the scene, the effects and the FX into one frame.

mod own_ticks;

use std::fmt;
use std::hash::Hasher;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use framewright_jobs::Scheduler;

use self::own_ticks::OwnTicks;
use crate::fx::{Fx, FxError, FxStep};
use crate::hash::StateHasher;
use crate::packet::FramePacket;
use crate::packet::view::Frustum;
use crate::particles::{Effects, GpuEmitters, RunningFrame};
use crate::scene::{LentPacket, Scene};
use crate::tick::{
    FixedSteps, FrameError, FrameKind, FrameReport, Lender, Sealed, Tick, TickDesc, TickError,
    TickId, Ticks,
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
    /// The identity of the effects' ticks that ran in the last frame, once there have been any.
    effect_ticks: Option<Rc<()>>,
    /// Working memory, if packets leave out the particles that no view sees.
    frusta: Option<Vec<Frustum>>,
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

/// The fixed step that started last, and how far the effects have been simulated past its end.
fn fx_step<G: 'static>(ticks: &Ticks<G, InWorld>, fx: &Fx) -> FxStep {
    let now = fx.effects_time.unwrap_or(ticks.time());
    let (seconds, end) = ticks.last_fixed_step().unwrap_or((1.0 / 60.0, now));
    // Bursts play in the next frame. If this frame's effects have yet to run, they wait that long.
    let step = FxStep::new(ticks.fixed_step_count(), seconds);
    step.age((now - end) as f32).wait((ticks.time() - now) as f32)
}

/// Marks the [`Ticks`] of a [`World`].
#[derive(Debug)]
pub enum InWorld {}

/// The parts of a world that its callbacks can reach. The type cannot be named from outside.
pub struct Parts<'a> {
    scene: &'a mut Scene,
    effects: &'a mut Effects,
    fx: &'a mut Fx,
}

impl Sealed for InWorld {
    type Parts<'a> = Parts<'a>;
    type OwnTicks = OwnTicks;

    #[inline]
    fn set_fixed_step(
        Parts { scene, effects, .. }: &mut Parts<'_>,
        step: Option<(FixedSteps, f64)>,
    ) {
        scene.fixed_moves.set_step(step.map(|(step, _)| (step.last, step.seconds)));
        effects.set_fixed_step(step.map(|(step, _)| step));
        if scene.interpolation.follows_world {
            let span = step.map(|(step, due)| due..due + f64::from(step.seconds));
            scene.interpolation.open(span.filter(|it| !it.is_empty()));
        }
    }

    #[inline]
    fn set_time(Parts { scene, .. }: &mut Parts<'_>, time: f64) {
        if scene.interpolation.follows_world {
            scene.interpolation.display_time = time;
        }
    }

    #[inline]
    fn with_parts<'a, G: 'static, Id>(
        Parts { scene, effects, fx }: &'a mut Parts<'_>,
        Tick { dt, id, kind, ticks, scheduler }: Tick<'a, G, Id, Self>,
    ) -> WorldTick<'a, G, Id> {
        WorldTick { scene, effects, fx, dt, id, kind, ticks, scheduler }
    }
}

impl Lender for InWorld {
    type Tick<'a, G: 'static, Id> = WorldTick<'a, G, Id>;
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
            effect_ticks: None,
            frusta: None,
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
        // The ticks refuse a bad step, and then nothing else may have changed either.
        let is_valid = dt >= 0.0 && dt.is_finite();
        let mut effects_frame = None;
        if is_valid {
            self.scene.begin_frame();
            effects_frame = self.begin_effects_frame(dt);
        }
        let parts =
            &mut Parts { scene: &mut self.scene, effects: &mut self.effects, fx: &mut self.fx };
        let frame = || self.ticks.run_frame_with(scheduler, game, parts, dt);
        let outcome = panic::catch_unwind(AssertUnwindSafe(frame));
        effects_frame.into_iter().for_each(|frame| self.effects.end_frame(frame));
        self.fx.effects_time = None;
        if is_valid {
            self.scene.end_frame();
        }
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// Readies the effects and the FX for a frame. A world that has never had any pays nothing.
    fn begin_effects_frame(&mut self, dt: f64) -> Option<RunningFrame> {
        let has_had_effects = self.effect_ticks.is_some() || !self.ticks.own.effects.is_empty();
        if !(has_had_effects || self.effects.is_in_use()) {
            return None;
        }
        if own_ticks::ensure_effect_ticks(&mut self.ticks, &mut self.effect_ticks, &self.effects) {
            self.effects.forget_prerequisites();
        }
        own_ticks::ensure_fx_processor(&mut self.ticks, &self.fx);
        self.fx.effects_time = Some(self.ticks.time());
        let own = std::mem::take(&mut self.ticks.own.effects);
        self.effects.apply_prerequisites(&mut self.ticks, &own);
        self.ticks.own.effects = own;
        self.effects.fit_to_assets(&self.scene);
        self.effects.place_attached(&mut self.scene);
        Some(self.effects.begin_frame(dt > 0.0))
    }

    /// Runs the FX processor now, for the fixed step that started last.
    pub fn process_fx(&mut self, scheduler: &Scheduler) -> Result<(), FxError> {
        let step = fx_step(&self.ticks, &self.fx);
        self.fx.process(scheduler, &mut self.effects, step)
    }

    /// Writes all that a renderer needs to catch up with the world since the last packet.
    pub fn write_packet(&mut self, scheduler: &Scheduler, packet: &mut FramePacket) {
        let _zone = scheduler.zone("write packet");
        self.write_all_but_transforms(scheduler, packet);
        drop(LentPacket::new(&mut self.scene, scheduler, packet));
    }

    /// Like [`write_packet`](Self::write_packet), for a renderer on the same thread.
    pub fn lend_packet<'a>(
        &'a mut self,
        scheduler: &'a Scheduler,
        packet: &'a mut FramePacket,
    ) -> LentPacket<'a> {
        let _zone = scheduler.zone("write packet");
        self.write_all_but_transforms(scheduler, packet);
        LentPacket::new(&mut self.scene, scheduler, packet)
    }

    fn write_all_but_transforms(&mut self, scheduler: &Scheduler, packet: &mut FramePacket) {
        self.scene.write_all_but_transforms(scheduler, packet);
        if packet.sequence().is_complete() {
            self.effects.resend_arrays();
        }
        self.effects.fit_to_assets(&self.scene);
        self.effects.write_gpu_steps(&mut packet.gpu_effects);
        let particles = &mut packet.snapshot.particles;
        if let Some(frusta) = &mut self.frusta {
            frusta.clear();
            frusta.extend(self.scene.views().map(|(_, view)| view.frustum()));
            self.effects.write_visible_particles(scheduler, frusta, particles);
        } else {
            self.effects.write_particles(scheduler, particles);
        }
        packet.snapshot.lights.extend(packet.snapshot.particles.lights());
    }

    /// Sets whether the moves that fixed steps make are [shown gradually](Scene::interpolate_moves),
    /// each over the length of a step. The scene's display time is then the game time.
    pub fn set_move_interpolation(&mut self, interpolates: bool) {
        if std::mem::replace(&mut self.scene.interpolation.follows_world, interpolates)
            != interpolates
        {
            // The moves that are under way go by another clock, so they end.
            self.scene.interpolation.display_time = f64::MAX;
            self.scene.finish_interpolations();
            self.scene.interpolation.display_time = self.ticks.time();
        }
    }

    /// Sets whether packets leave out the CPU particles that none of the scene's views sees, which are
    /// then not packed either. It is off by default, for renderers that have cameras of their own.
    pub fn set_particle_culling(&mut self, culls: bool) {
        self.frusta = culls.then(Vec::new);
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

    /// Checks the invariants of the ticks, the scene, the effects and the FX.
    ///
    /// # Panics
    ///
    /// If one is broken, which is a fault in this library.
    #[cfg(any(test, feature = "validate"))]
    pub fn validate(&self) {
        self.ticks.validate();
        self.scene.validate();
        self.effects.validate();
        self.fx.validate();
    }
}

impl<G: 'static> fmt::Debug for World<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("ticks", &self.ticks).finish_non_exhaustive()
    }
}
