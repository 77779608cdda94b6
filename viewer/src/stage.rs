//! What is played: a world, its camera and its background.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use framewright::World;
use framewright::glam::{DVec3, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::particles::{Effects, HeightField};
use framewright::scene::{PrimitiveId, View, ViewId};
use framewright::tick::{FrameReport, TickDesc, TickGroup};

use crate::arguments::{CameraOptions, LATEST_SEEK};
use crate::art::{self, Art};
use crate::battle::Battle;
use crate::collision::Colliders;
use crate::diagnostics::{self, Errors};
use crate::effects::{self, EffectFile, Placement};
use crate::parameters::Setting;
use crate::watch::Watch;
use crate::{camera, floor, gltf, ground};

/// The viewer's game state: what ticks share, and a way to stop the run.
#[derive(Default)]
pub(crate) struct Game {
    /// The demo's units. It is empty when files are played.
    pub(crate) battle: Battle,
    /// The seconds from the start to the end of this frame. Animations follow it.
    pub(crate) time: f64,
    pub(crate) colliders: Colliders,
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
    /// The box that the glTF files stay in.
    model_bounds: Option<WorldBounds>,
    /// That, and where the particles go.
    bounds: Option<WorldBounds>,
    /// The point that the camera was aimed at.
    pub(crate) focus: DVec3,
    /// The files that it was made from. The demo has none.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) effect_files: Vec<EffectFile>,
    pub(crate) art: Art,
    /// Whether a file's camera drives the view.
    has_camera: bool,
    /// It is made when it is first shown.
    floor: Option<PrimitiveId>,
    /// The models and the floor as a height field. It is made once an effect asks for one.
    ground: Option<HeightField>,
    /// Whether the next frame goes to `Game::time`, in place of advancing it.
    is_seeking: bool,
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
            model_bounds: None,
            bounds: None,
            focus: DVec3::ZERO,
            files: Vec::new(),
            effect_files: Vec::new(),
            art: Art::default(),
            has_camera: false,
            floor: None,
            ground: None,
            is_seeking: false,
        })
    }

    /// Loads files into one world, and fails with the errors of them all. With an `aspect`, the
    /// first camera among them takes that shape and drives the view.
    pub(crate) fn from_files(
        files: &[PathBuf],
        assets: &[PathBuf],
        settings: &[Setting],
        aspect: Option<f32>,
        placement: Placement,
    ) -> Result<Self> {
        let mut world = World::new();
        let view = world.scene.add_view(View::perspective(1.0, 1.0, 1.0, 2.0))?;
        let mut stage = Self::new(world, view, Vec3::new(0.10, 0.12, 0.16))?;
        (stage.files, stage.art) = (files.into(), Art::new(assets)?);
        let (mut animated, mut errors) = (Vec::new(), Errors::default());
        for file in files {
            let loaded = if effects::is_effect(file) {
                EffectFile::play(file, settings, &mut stage.world.effects, placement)
                    .map(|playing| stage.effect_files.push(playing))
            } else {
                let model = stage.add_model(file, aspect);
                model.map(|it| animated.extend(it)).with_context(|| file.display().to_string())
            };
            errors.0.extend(loaded.err().into_iter().flat_map(|error| Errors::from(error).0));
        }
        anyhow::ensure!(errors.0.is_empty(), errors);
        for setting in settings {
            setting.check_is_used(stage.effect_files.iter().map(|file| &file.effect))?;
        }
        if !stage.effect_files.is_empty() {
            stage.add_colliders(animated)?;
            art::generated::name_assets(&mut stage.world.scene)?;
            stage.review_effects();
            // What glows shows best at night.
            stage.background = Vec3::new(0.006, 0.008, 0.016);
        }
        Ok(stage)
    }

    /// Returns the primitives that the file's animations move.
    fn add_model(&mut self, file: &Path, aspect: Option<f32>) -> Result<Vec<PrimitiveId>> {
        let scene = &mut self.world.scene;
        let gltf::Model { hierarchy: mut model, warnings } =
            gltf::load(file, scene, aspect.unwrap_or(1.0), &Watch::default())?;
        diagnostics::warn_left_out(file, warnings);
        self.model_bounds = union(self.model_bounds, model.animated_bounds());
        if aspect.is_some() && !self.has_camera {
            self.has_camera = model.drive_view(self.view, scene)?;
        }
        let animated = model.animated_primitives().collect();
        model.play(&mut self.world, file, |game| game.time, Game::report)?;
        Ok(animated)
    }

    fn add_colliders(&mut self, animated: Vec<PrimitiveId>) -> Result<()> {
        self.game.colliders = Colliders::new(&self.world.scene, animated);
        self.game.colliders.install(&mut self.world.effects);
        if self.game.colliders.is_animated() {
            // This group comes after the animations, and before the effects.
            let desc = TickDesc::new("move colliders").group(TickGroup::PostPhysics);
            self.world.add_tick(desc, |game, tick| {
                game.colliders.follow(tick.scene);
                game.colliders.install(tick.effects);
            })?;
        }
        Ok(())
    }

    /// Aims the camera at the models and at `particles`, unless a file's camera drives it.
    pub(crate) fn frame_camera(
        &mut self,
        particles: Option<WorldBounds>,
        options: &CameraOptions,
        aspect: f32,
    ) -> Result<()> {
        let above_floor = |all: WorldBounds| {
            let floor = self.game.colliders.floor.filter(|&height| height < all.max().y);
            let lowest = floor.map_or(all.min().y, |height| height.max(all.min().y));
            WorldBounds::from_min_max(all.min().with_y(lowest), all.max())
        };
        self.bounds = union(self.model_bounds, particles.map(above_floor));
        let bounds = self.bounds.unwrap_or_default();
        self.focus = options.look_at.unwrap_or(bounds.center);
        if !self.has_camera {
            let view = camera::framing(bounds, self.focus, options.camera, aspect);
            let framed = self.set_camera(view);
            let names: Vec<_> = self.files.iter().map(|file| file.to_string_lossy()).collect();
            framed.with_context(|| format!("{}: no camera can frame it", names.join(", ")))?;
        }
        Ok(())
    }

    /// Puts a floor at a height, for particles to hit, or takes it away.
    pub(crate) fn set_floor(&mut self, height: Option<f64>) -> Result<()> {
        (self.game.colliders.floor, self.ground) = (height, None);
        self.game.colliders.install(&mut self.world.effects);
        self.update_ground()
    }

    /// Draws the floor where it has been set. It is made large enough for what the camera has framed.
    pub(crate) fn show_floor(&mut self) -> Result<()> {
        let height = self.game.colliders.floor;
        let (scene, bounds) = (&mut self.world.scene, self.bounds.unwrap_or_default());
        if height.is_some() && self.floor.is_none() {
            self.floor = Some(floor::add(scene, bounds, self.background)?);
        }
        Ok(self.floor.map_or(Ok(()), |id| floor::place(scene, id, bounds, height))?)
    }

    fn update_ground(&mut self) -> Result<()> {
        let names = Vec::from_iter(self.effect_files.iter().flat_map(EffectFile::height_fields));
        if self.ground.is_none() && !names.is_empty() {
            self.ground = ground::survey(&self.game.colliders, self.model_bounds)?;
        }
        names
            .iter()
            .for_each(|name| self.world.effects.set_height_field(name, self.ground.as_ref()));
        Ok(())
    }

    /// Gives other effects the height fields that the stage's own have.
    pub(crate) fn give_ground(&self, effects: &mut Effects) {
        let names = self.effect_files.iter().flat_map(EffectFile::height_fields);
        names.for_each(|name| effects.set_height_field(name, self.ground.as_ref()));
    }

    pub(crate) fn run_frame(&mut self, scheduler: &Scheduler, dt: f64) -> Result<FrameReport> {
        let dt = if std::mem::take(&mut self.is_seeking) { 0.0 } else { dt };
        // Ticks get their step as an `f32`.
        self.game.time += f64::from(dt as f32);
        let report = self.world.run_frame(scheduler, &mut self.game, dt)?;
        self.game.failure.take().map_or(Ok(report), Err)
    }

    /// Has the next frame show this time, played afresh from the start, whatever that frame's length.
    pub(crate) fn seek(&mut self, time: f32) -> Result<()> {
        self.restart()?;
        for file in &self.effect_files {
            file.seek(&mut self.world.effects, file.instance, time)?;
        }
        (self.game.time, self.is_seeking) = (time.into(), true);
        Ok(())
    }

    pub(crate) fn is_seeking(&self) -> bool {
        self.is_seeking
    }

    /// Starts the effects and the animations again.
    pub(crate) fn restart(&mut self) -> Result<()> {
        (self.game.time, self.is_seeking) = (0.0, false);
        Ok(self.effect_files.iter().try_for_each(|it| self.world.effects.restart(it.instance))?)
    }

    pub(crate) fn effects_are_complete(&self) -> bool {
        self.effect_files.iter().all(|file| file.is_complete(&self.world.effects))
    }

    pub(crate) fn camera(&self) -> View {
        *self.world.scene.view(self.view).expect("the view is never removed")
    }

    pub(crate) fn set_camera(&mut self, view: View) -> Result<()> {
        Ok(self.world.scene.set_view(self.view, view)?)
    }

    /// Reloads the effect files and the art that have been saved, and returns whether there were any.
    /// An effect that had finished starts again. Any other is played up to the present, so that a change
    /// to `spawn` shows in particles that never die.
    pub(crate) fn reload_saved(&mut self) -> Result<bool> {
        let (were_complete, mut any) = (self.effects_are_complete(), false);
        for file in &mut self.effect_files {
            if file.reload_if_saved(&mut self.world.effects) {
                let was_running = !file.is_complete(&self.world.effects);
                self.world.effects.restart(file.instance)?;
                if was_running {
                    let time = (self.game.time as f32).min(LATEST_SEEK);
                    file.seek(&mut self.world.effects, file.instance, time)?;
                }
                any = true;
            }
        }
        if any && were_complete {
            self.restart()?;
        }
        any |= self.art.reload_saved(&mut self.world.scene);
        if any {
            self.review_effects();
            self.update_ground()?;
        }
        Ok(any)
    }

    /// Loads the art that the effects ask for, and prints the warnings that are new.
    pub(crate) fn review_effects(&mut self) {
        for file in &mut self.effect_files {
            file.review(&mut self.art, &mut self.world.scene, &self.world.effects);
        }
    }

    /// Call this after each frame, since an effect forgets its dropped births when it restarts.
    pub(crate) fn note_dropped_births(&mut self) {
        for file in &mut self.effect_files {
            file.note_dropped_births(&self.world.effects.warnings(file.id).unwrap_or_default());
        }
    }

    /// Their counts grow as a run goes on, so they are printed at its end.
    pub(crate) fn warn_of_dropped_births(&self) {
        let warnings = self.effect_files.iter().flat_map(EffectFile::dropped_births);
        warnings.cloned().for_each(diagnostics::warn);
    }
}

pub(crate) fn union(a: Option<WorldBounds>, b: Option<WorldBounds>) -> Option<WorldBounds> {
    a.into_iter().chain(b).reduce(|a, b| a.union(&b))
}
