//! A world, and a game that changes it at random: between frames, and from inside its callbacks.

use std::hash::Hasher;

use fastrand::Rng;
use framewright::fx::Fx;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::particles::Effects;
use framewright::scene::Scene;
use framewright::tick::{FrameError, Ticks};
use framewright::{InWorld, World, WorldTick};

use crate::{effects, scene, tasks, ticks};

pub(crate) struct Game {
    pub(crate) random: Rng,
    /// Takes in every result that has to be the same on a replay.
    pub(crate) digest: u64,
    pub(crate) scene: scene::Population,
    pub(crate) ticks: ticks::Population,
    pub(crate) effects: effects::Population,
}

/// What the game can reach, in a callback or outside one.
pub(crate) struct Parts<'a> {
    pub(crate) scene: &'a mut Scene,
    pub(crate) effects: &'a mut Effects,
    pub(crate) fx: &'a mut Fx,
    pub(crate) ticks: &'a mut Ticks<Game, InWorld>,
    pub(crate) scheduler: &'a Scheduler,
}

impl Game {
    pub(crate) fn note(&mut self, value: u64) {
        self.digest = mix(self.digest, value);
    }

    fn meddle(&mut self, parts: &mut Parts<'_>) {
        match self.random.u8(..8) {
            0..3 => scene::meddle(self, parts),
            3..5 => ticks::meddle(self, parts),
            5..7 => effects::meddle(self, parts),
            _ => effects::meddle_with_fx(self, parts),
        }
    }

    /// The body of every tick, timer and tickable.
    pub(crate) fn called<Id>(&mut self, tick: &mut WorldTick<'_, Self, Id>) {
        self.note(tick.dt.to_bits().into());
        match self.random.u16(..2000) {
            0 => tasks::fail_quietly(),
            1..300 => {
                let WorldTick { scene, effects, fx, ticks, scheduler, .. } = tick;
                self.meddle(&mut Parts { scene, effects, fx, ticks, scheduler });
            }
            _ => {}
        }
    }
}

/// Depends on the order of what is mixed in.
pub(crate) fn mix(digest: u64, value: u64) -> u64 {
    (digest.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Somewhere that the views mostly see, and now and then far away.
pub(crate) fn place(random: &mut Rng) -> DVec3 {
    let reach = if random.u8(..32) == 0 { 1e6 } else { 20.0 };
    (DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5) * reach
}

/// Now and then it mirrors, or is not finite.
pub(crate) fn transform(random: &mut Rng) -> Transform {
    let scale = match random.u8(..64) {
        0 => f32::NAN,
        1 => -1.0,
        _ => 0.2 + random.f32(),
    };
    // A quaternion from a sine would differ between math libraries.
    let rotation = Quat::from_xyzw(random.f32() - 0.5, random.f32(), 0.1, 1.0).normalize();
    Transform::new(place(random), rotation, Vec3::new(scale, 0.5, 0.5))
}

pub(crate) struct Churn {
    pub(crate) world: World<Game>,
    game: Game,
    tasks: tasks::Tasks,
    most_particles: usize,
    most_fx: usize,
}

impl Churn {
    pub(crate) fn new(seed: u64) -> Self {
        let mut world = World::new();
        let game = Game {
            random: Rng::with_seed(seed),
            digest: 0,
            scene: scene::Population::new(&mut world.scene),
            ticks: ticks::Population::new(),
            effects: effects::Population::new(),
        };
        let mut churn =
            Self { world, game, tasks: tasks::Tasks::new(), most_particles: 0, most_fx: 0 };
        churn.refill();
        churn
    }

    pub(crate) fn frame(&mut self, scheduler: &Scheduler) {
        let Self { world, game, .. } = self;
        for _ in 0..game.random.u8(..24) {
            let World { scene, effects, fx, ticks, .. } = world;
            game.meddle(&mut Parts { scene, effects, fx, ticks, scheduler });
        }
        world.validate();
        let result = self.tasks.run(scheduler, &mut game.random);
        game.note(result);

        let dt = match game.random.u8(..100) {
            0 => 0.0,
            1 => 0.5,
            2 => f64::NAN,
            _ => game.random.f64() / 30.0,
        };
        match world.run_frame(scheduler, game, dt) {
            Ok(report) => {
                assert!(!dt.is_nan());
                game.note((report.ticks + report.timer_calls) as u64);
            }
            Err(error @ FrameError::Panicked { .. }) => {
                assert!(error.to_string().contains(tasks::ON_PURPOSE), "{error}");
            }
            Err(error) => assert!(dt.is_nan(), "{error}"),
        }
        world.validate();
        game.note((world.effects.events().len() + world.effects.finished().len()) as u64);
        self.most_particles = self.most_particles.max(world.effects.stats().particles);
        self.most_fx = self.most_fx.max(world.fx.stats().slots);
    }

    pub(crate) fn hash(&self) -> u64 {
        self.world.state_hash_with(|hasher| hasher.write_u64(self.game.digest))
    }

    /// Removes all that the game has added, and lets what lingers go.
    pub(crate) fn empty(&mut self, scheduler: &Scheduler) {
        let Self { world, game, .. } = self;
        game.ticks.empty(&mut world.ticks);
        game.effects.empty(&mut world.effects, &mut world.fx);
        game.scene.empty(&mut world.scene);
        (0..50).for_each(|_| _ = world.run_frame(scheduler, game, 0.1).unwrap());
        let left = [world.scene.len(), world.effects.instances().count(), world.fx.stats().batches];
        assert_eq!(left, [0; 3], "primitives, instances and batches of FX");
        scheduler.release_memory();
    }

    pub(crate) fn refill(&mut self) {
        self.game.effects.refill(&mut self.world.effects, &mut self.world.fx);
    }

    /// Most calls are allowed to be refused, so a soak in which all were would prove nothing.
    pub(crate) fn assert_every_system_worked(&self) {
        let Game { scene, ticks, effects, .. } = &self.game;
        let counts = [
            scene.primitives.joined,
            ticks.ticks.joined,
            ticks.timers.joined,
            effects.instances.joined,
            effects.reloads,
            self.most_particles as u64,
            self.most_fx as u64,
        ];
        assert!(counts.iter().all(|&count| count > 1), "{counts:?}");
    }
}
