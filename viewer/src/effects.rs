//! Plays effect files.

use std::path::Path;

use anyhow::Result;
use framewright::effect::{Effect, Target};
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::particles::{EffectId, Effects, GpuEmitters, InstanceDesc};

/// Where emitters simulate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    /// It overrides what the files say.
    pub(crate) target: Option<Target>,
    /// Without one, the CPU stands in for it.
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
pub(crate) fn start(effect: &Effect, effects: &mut Effects, placement: Placement) -> Result<()> {
    let effect = placement.add(effect, effects)?;
    effects.spawn(effect, InstanceDesc::default())?;
    Ok(())
}

/// Where the effect's particles get to in its first seconds, found by a rehearsal in long steps.
pub(crate) fn reach(effect: &Effect) -> Result<Option<WorldBounds>> {
    let (mut effects, scheduler) = (Effects::new(), Scheduler::new(0)?);
    start(effect, &mut effects, Placement::default())?;
    let mut seen = Vec::new();
    for _ in 0..24 {
        effects.step(&scheduler, 0.125)?;
        seen.extend(effects.instances().filter_map(|instance| effects.bounds(instance)));
    }
    Ok(seen.into_iter().reduce(|a, b| a.union(&b)))
}
