//! What is played: a world, its camera and its background.

use std::path::PathBuf;

use anyhow::{Context, Result};
use framewright::World;
use framewright::glam::{DVec3, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::scene::{View, ViewId};
use framewright::tick::FrameReport;

use crate::battle::Battle;
use crate::effects::EffectFile;
use crate::{camera, effect_assets, effects, gltf};

/// The viewer's game state: what ticks share, and a way to stop the run.
#[derive(Debug, Default)]
pub(crate) struct Game {
    /// The demo's units. It is empty when files are played.
    pub(crate) battle: Battle,
    /// The first error that a tick has reported in this frame.
    failure: Option<anyhow::Error>,
}

impl Game {
    /// Ends the run after this frame if a tick's work has failed.
    pub(crate) fn report(&mut self, outcome: Result<(), impl Into<anyhow::Error>>) {
        self.failure = self.failure.take().or(outcome.err().map(Into::into));
    }
}

/// A world that is ready to play, with what the renderer needs to show it.
pub(crate) struct Stage {
    pub(crate) world: World<Game>,
    pub(crate) game: Game,
    pub(crate) view: ViewId,
    /// A linear colour.
    pub(crate) background: Vec3,
    /// The most point lights in the view, if that is to be fewer than the renderer's default.
    pub(crate) max_lights: Option<usize>,
    /// The middle of what there is to see.
    pub(crate) focus: DVec3,
    effect_files: Vec<EffectFile>,
}

impl Stage {
    pub(crate) fn new(mut world: World<Game>, view: ViewId, background: Vec3) -> Result<Self> {
        // The step is not capped, so that any `--dt` is used as it is given.
        world.ticks.set_max_step(f64::from(f32::MAX))?;
        Ok(Self {
            world,
            game: Game::default(),
            view,
            background,
            max_lights: None,
            focus: DVec3::ZERO,
            effect_files: Vec::new(),
        })
    }

    /// Loads files into one world. The view is the first camera among them, or else frames everything.
    pub(crate) fn from_files(
        files: &[PathBuf],
        aspect: f32,
        placement: effects::Placement,
    ) -> Result<Self> {
        let mut world = World::new();
        let view = world.scene.add_view(View::perspective(1.0, aspect, 1.0, 2.0))?;
        let (mut bounds, mut has_camera) = (None::<WorldBounds>, false);
        let mut effect_files = Vec::new();
        for file in files {
            if effects::is_effect(file) {
                let (playing, effect) = EffectFile::play(file, &mut world.effects, placement)?;
                effect_files.push(playing);
                bounds = bounds
                    .into_iter()
                    .chain(effects::measure_bounds(&effect)?)
                    .reduce(|a, b| a.union(&b));
                continue;
            }
            let mut load = || {
                let mut model = gltf::load(file, &mut world.scene, aspect)?;
                model.warnings.iter().for_each(|it| eprintln!("warning: {}: {it}", file.display()));
                bounds = bounds
                    .into_iter()
                    .chain(model.hierarchy.animated_bounds())
                    .reduce(|a, b| a.union(&b));
                has_camera = has_camera || model.hierarchy.drive_view(view, &mut world.scene)?;
                model.hierarchy.play(&mut world, file, Game::report)
            };
            load().with_context(|| file.display().to_string())?;
        }
        if !has_camera {
            let framed =
                world.scene.set_view(view, camera::framing(bounds.unwrap_or_default(), aspect));
            let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
            framed.with_context(|| format!("{}: no camera can frame it", names.join(", ")))?;
        }
        let mut background = Vec3::new(0.10, 0.12, 0.16);
        if !effect_files.is_empty() {
            effect_assets::name_assets(&mut world.scene)?;
            // What glows shows best at night.
            background = Vec3::new(0.006, 0.008, 0.016);
        }
        let focus = bounds.unwrap_or_default().center;
        Ok(Self { focus, effect_files, ..Self::new(world, view, background)? })
    }

    pub(crate) fn run_frame(&mut self, scheduler: &Scheduler, dt: f64) -> Result<FrameReport> {
        let report = self.world.run_frame(scheduler, &mut self.game, dt)?;
        self.game.failure.take().map_or(Ok(report), Err)
    }

    pub(crate) fn camera(&self) -> View {
        *self.world.scene.view(self.view).expect("the view is never removed")
    }

    pub(crate) fn set_camera(&mut self, view: View) -> Result<()> {
        Ok(self.world.scene.set_view(self.view, view)?)
    }

    /// A file that is broken leaves its old effect running.
    pub(crate) fn reload_effects(&mut self) {
        self.effect_files.iter_mut().for_each(|file| file.reload_if_saved(&mut self.world.effects));
    }

    pub(crate) fn restart_effects(&mut self) -> Result<()> {
        self.effect_files.iter().try_for_each(|file| file.restart(&mut self.world.effects))
    }

    pub(crate) fn effect_faults(&self) -> impl Iterator<Item = &str> {
        self.effect_files.iter().filter_map(|file| file.fault.as_deref())
    }

    /// A few words on what it holds.
    pub(crate) fn contents(&self) -> String {
        let count = self.world.scene.len();
        format!("{count} primitive{}", if count == 1 { "" } else { "s" })
    }
}
