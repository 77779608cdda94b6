//! Plays effect files.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use framewright::effect::{Effect, Target};
use framewright::glam::DVec3;
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::particles::{EffectId, Effects, GpuEmitters, InstanceDesc, InstanceId, Status};

/// Where emitters simulate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    /// If set, every emitter gets this target, whatever its file says.
    pub(crate) target: Option<Target>,
    /// Without a GPU, the CPU simulates the emitters that target it.
    pub(crate) has_gpu: bool,
}

impl Placement {
    pub(crate) fn add(self, effect: &Effect, effects: &mut Effects) -> Result<EffectId> {
        effects.set_gpu_emitters(if self.has_gpu {
            GpuEmitters::OnGpu
        } else {
            GpuEmitters::OnCpu
        });
        let moved = self.target.map(|target| effect.with_target(target)).transpose()?;
        Ok(effects.add(moved.as_ref().unwrap_or(effect))?)
    }
}

pub(crate) fn is_effect(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

/// Compiles a file without playing it, and says in a few words what it holds.
pub(crate) fn check(file: &Path) -> Result<String> {
    let count = Effect::load(file)?.emitters().count();
    Ok(format!("{count} emitter{}", if count == 1 { "" } else { "s" }))
}

/// Starts an instance at the origin.
fn start(
    effect: &Effect,
    effects: &mut Effects,
    placement: Placement,
) -> Result<(EffectId, InstanceId)> {
    let effect = placement.add(effect, effects)?;
    Ok((effect, effects.spawn(effect, InstanceDesc::default())?))
}

/// A file that is being played.
pub(crate) struct EffectFile {
    path: PathBuf,
    /// The file's modification time and length. They are taken before it is read, so that no later
    /// change is missed.
    stamp: Option<(SystemTime, u64)>,
    target: Option<Target>,
    effect: EffectId,
    instance: InstanceId,
    /// What is wrong with the file as it was last saved.
    pub(crate) fault: Option<String>,
}

impl EffectFile {
    pub(crate) fn play(
        path: &Path,
        effects: &mut Effects,
        placement: Placement,
    ) -> Result<(Self, Effect)> {
        let (stamp, loaded) = (stamp_of(path), Effect::load(path)?);
        let (effect, instance) =
            start(&loaded, effects, placement).with_context(|| path.display().to_string())?;
        Ok((
            Self {
                path: path.into(),
                stamp,
                target: placement.target,
                effect,
                instance,
                fault: None,
            },
            loaded,
        ))
    }

    /// It goes by the path, so it also sees an editor that saves by renaming.
    pub(crate) fn reload_if_saved(&mut self, effects: &mut Effects) {
        let stamp = stamp_of(&self.path);
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.fault = self.reload(effects).err().map(|error| format!("error: {error:#}"));
            eprintln!(
                "{}",
                self.fault.as_ref().unwrap_or(&format!("reloaded {}", self.path.display()))
            );
        }
    }

    fn reload(&self, effects: &mut Effects) -> Result<()> {
        let effect = Effect::load(&self.path)?;
        let mut replace = || {
            let moved = self.target.map(|target| effect.with_target(target)).transpose()?;
            effects.reload(self.effect, moved.as_ref().unwrap_or(&effect))?;
            if effects.status(self.instance) == Some(Status::Complete) {
                effects.restart(self.instance)?;
            }
            anyhow::Ok(())
        };
        replace().with_context(|| self.path.display().to_string())
    }

    pub(crate) fn restart(&self, effects: &mut Effects) -> Result<()> {
        Ok(effects.restart(self.instance)?)
    }
}

fn stamp_of(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The bounds of the effect's particles over its first seconds, from a trial run in long steps.
pub(crate) fn measure_bounds(effect: &Effect) -> Result<Option<WorldBounds>> {
    let (mut effects, scheduler) = (Effects::new(), Scheduler::new(0)?);
    start(effect, &mut effects, Placement::default())?;
    let mut seen = Vec::new();
    for _ in 0..24 {
        effects.step(&scheduler, 0.125)?;
        seen.extend(effects.instances().filter_map(|instance| effects.bounds(instance)));
    }
    // A cloud of particles is roughly round, so the camera need not make room for the box's corners.
    let rounded = |all: WorldBounds| WorldBounds {
        half_extent: all.half_extent * DVec3::new(0.6, 1.0, 0.6),
        ..all
    };
    Ok(seen.into_iter().reduce(|a, b| a.union(&b)).map(rounded))
}
