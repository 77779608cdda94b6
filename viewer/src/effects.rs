//! Plays effect files.

use std::path::Path;

use anyhow::Result;
use framewright::effect::Effect;
use framewright::jobs::Scheduler;
use framewright::math::WorldBounds;
use framewright::particles::{Effects, InstanceDesc};

pub(crate) fn is_effect(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

/// Compiles a file without playing it, and says in a few words what it holds.
pub(crate) fn check(file: &Path) -> Result<String> {
    let count = Effect::load(file)?.emitters().count();
    Ok(format!("{count} emitter{}", if count == 1 { "" } else { "s" }))
}

/// Starts an instance at the origin.
pub(crate) fn start(effect: &Effect, effects: &mut Effects) -> Result<()> {
    let effect = effects.add(effect)?;
    effects.spawn(effect, InstanceDesc::default())?;
    Ok(())
}

/// Where the effect's particles get to in its first seconds, found by a rehearsal in long steps.
pub(crate) fn reach(effect: &Effect) -> Result<Option<WorldBounds>> {
    let (mut effects, scheduler) = (Effects::new(), Scheduler::new(0)?);
    start(effect, &mut effects)?;
    let mut seen = Vec::new();
    for _ in 0..24 {
        effects.step(&scheduler, 0.125)?;
        seen.extend(effects.instances().filter_map(|instance| effects.bounds(instance)));
    }
    Ok(seen.into_iter().reduce(|a, b| a.union(&b)))
}
