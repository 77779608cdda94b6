//! Plays a stage's effects unseen, on the CPU, to learn where they go and how long they last.

use anyhow::Result;
use framewright::World;
use framewright::effect::Warning;
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::particles::EffectId;

use crate::stage::Stage;

/// A trial that waits for the effects to end gives up after this many seconds,
const LONGEST_TIME: f64 = 10.0;
/// or after this many updates of a particle.
const MOST_UPDATES: usize = 2_000_000;

pub(crate) struct Trial {
    world: World,
    effects: Vec<EffectId>,
    scheduler: Scheduler,
    time: f64,
    updates: usize,
}

impl Trial {
    /// With a `start`, its first step seeks to that time.
    pub(crate) fn new(stage: &Stage, start: Option<f32>) -> Result<Self> {
        let mut world = World::new();
        world.ticks.set_max_step(f64::from(f32::MAX))?;
        // Particles show meshes, and are born on them.
        crate::art::generated::name_meshes(&mut world.scene)?;
        for (name, id) in stage.art.meshes() {
            let mesh = stage.world.scene.mesh(id).expect("art keeps its meshes in the scene");
            let copy = world.scene.add_mesh(mesh.clone())?;
            world.scene.name_mesh(name, copy)?;
        }
        stage.game.colliders.install(&mut world.effects);
        stage.give_ground(&mut world.effects);
        let copies =
            stage.effect_files.iter().map(|file| file.start_copy(&mut world.effects, start));
        let effects = copies.collect::<Result<_>>()?;
        Ok(Self { world, effects, scheduler: Scheduler::new(0)?, time: 0.0, updates: 0 })
    }

    fn step(&mut self, dt: f64) -> Result<()> {
        self.world.run_frame(&self.scheduler, &mut (), dt)?;
        self.time += dt;
        self.updates += self.world.effects.stats().particles;
        Ok(())
    }

    fn can_go_on(&self) -> bool {
        self.time < LONGEST_TIME && self.updates < MOST_UPDATES
    }

    /// The bounds of the particles over some steps.
    pub(crate) fn bounds(
        mut self,
        steps: impl IntoIterator<Item = f64>,
    ) -> Result<Option<WorldBounds>> {
        let mut seen = Vec::new();
        for dt in steps {
            self.step(dt)?;
            let effects = &self.world.effects;
            seen.extend(effects.instances().filter_map(|instance| effects.bounds(instance)));
        }
        Ok(seen.into_iter().reduce(|a, b| a.union(&b)))
    }

    /// The last time at which there is a particle, if the effects end by themselves. The steps grow
    /// with the time, so it is as precise for a flash as for a firework: to about 4%.
    pub(crate) fn life(mut self) -> Result<Option<f64>> {
        let mut last_seen = None;
        while self.can_go_on() {
            self.step((self.time / 25.0).max(1.0 / 240.0))?;
            match self.world.effects.stats() {
                stats if stats.running == 0 => return Ok(last_seen),
                stats if stats.particles > 0 => last_seen = Some(self.time),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The first effect's warnings after playing at 60 frames a second. An effect so large that a
    /// single step could be too much work is not played.
    pub(crate) fn warnings(mut self) -> Result<Vec<Warning>> {
        let emitters = self.world.effects.emitter_stats(self.effects[0])?;
        let room: u64 = emitters.iter().map(|it| u64::from(it.capacity)).sum();
        while room <= MOST_UPDATES as u64 && self.can_go_on() {
            self.step(1.0 / 60.0)?;
        }
        Ok(self.world.effects.warnings(self.effects[0])?)
    }
}
