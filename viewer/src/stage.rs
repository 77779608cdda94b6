//! What is played: a world, its camera and its background.

use std::path::PathBuf;

use anyhow::{Context, Result};
use framewright::World;
use framewright::effect::Effect;
use framewright::glam::Vec3;
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::scene::{View, ViewId};

use crate::{camera, effects, gltf, looks};

/// The viewer's game state. Each tick owns what it needs, so this is only a way to stop the run.
#[derive(Debug, Default)]
pub(crate) struct Game {
    failure: Option<anyhow::Error>,
}

impl Game {
    /// Ends the run after this frame if a tick's work has failed.
    pub(crate) fn report(&mut self, outcome: Result<(), impl Into<anyhow::Error>>) {
        self.failure = self.failure.take().or(outcome.err().map(Into::into));
    }
}

pub(crate) struct Stage {
    pub(crate) world: World<Game>,
    pub(crate) view: ViewId,
    /// A linear colour.
    pub(crate) background: Vec3,
}

impl Stage {
    pub(crate) fn new(mut world: World<Game>, view: ViewId, background: Vec3) -> Result<Self> {
        // `--dt` is meant as it is given, however long.
        world.ticks.set_max_step(f64::from(f32::MAX))?;
        Ok(Self { world, view, background })
    }

    /// Loads files into one world. The first camera among them looks at it, or else one that frames it all.
    pub(crate) fn from_files(
        files: &[PathBuf],
        aspect: f32,
        placement: effects::Placement,
    ) -> Result<Self> {
        let mut world = World::new();
        let view = world.scene.add_view(View::perspective(1.0, aspect, 1.0, 2.0))?;
        let (mut bounds, mut has_camera) = (None::<WorldBounds>, false);
        for file in files {
            if effects::is_effect(file) {
                let effect = Effect::load(file)?;
                effects::start(&effect, &mut world.effects, placement)
                    .with_context(|| file.display().to_string())?;
                bounds =
                    bounds.into_iter().chain(effects::reach(&effect)?).reduce(|a, b| a.union(&b));
                continue;
            }
            let mut load = || {
                let mut model = gltf::load(file, &mut world.scene, aspect)?;
                model.warnings.iter().for_each(|it| eprintln!("warning: {}: {it}", file.display()));
                bounds = bounds
                    .into_iter()
                    .chain(model.rig.reach(&world.scene))
                    .reduce(|a, b| a.union(&b));
                has_camera = has_camera || model.rig.take_over(view, &mut world.scene)?;
                model.rig.play(&mut world, file)
            };
            load().with_context(|| file.display().to_string())?;
        }
        if !has_camera {
            let framed =
                world.scene.set_view(view, camera::framing(bounds.unwrap_or_default(), aspect));
            let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
            framed.with_context(|| format!("{}: no camera can frame it", names.join(", ")))?;
        }
        if world.effects.instances().next().is_none() {
            return Self::new(world, view, Vec3::new(0.10, 0.12, 0.16));
        }
        looks::name_assets(&mut world.scene)?;
        // What glows shows best at night.
        Self::new(world, view, Vec3::new(0.006, 0.008, 0.016))
    }

    pub(crate) fn run_frame(&mut self, scheduler: &Scheduler, dt: f64) -> Result<()> {
        let mut game = Game::default();
        self.world.run_frame(scheduler, &mut game, dt)?;
        game.failure.map_or(Ok(()), Err)
    }

    /// A few words on what it holds.
    pub(crate) fn contents(&self) -> String {
        let count = self.world.scene.len();
        format!("{count} primitive{}", if count == 1 { "" } else { "s" })
    }
}
