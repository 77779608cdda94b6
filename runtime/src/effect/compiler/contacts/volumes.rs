//! Sweeps a kill volume along each segment of a particle's path.

use super::path::Path;
use super::{Step, SweptShape};
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term};
use crate::effect::ir::Id;
use crate::effect::modules;

/// Kills the particle if its path enters `volume`, and notes when it first does.
pub(super) fn sweep(
    scope: &mut Scope,
    path: &mut Path,
    volume: &SweptShape,
    step: &Step,
) -> Result<()> {
    let (always, last) = (scope.graph.constant(u32::MAX), path.last_segment(scope));
    let tolerance = if step.is_birth { "skin" } else { "0" };
    sweep_segment(scope, &mut path.death_time, volume, always, last.clone(), tolerance)?;
    for segment in &path.segments {
        let (exists, ends) = (segment.exists, segment.ends.clone());
        sweep_segment(scope, &mut path.death_time, volume, exists, ends, "skin")?;
    }
    // An older particle starts where the last step has tested it.
    if step.is_birth {
        let mut ends = path.segments.first().map_or(last, |first| first.ends.clone());
        ends.set("end", ends.get("start"));
        ends.set("end_time", ends.get("start_time"));
        sweep_segment(scope, &mut path.death_time, volume, always, ends, "skin")?;
    }
    Ok(())
}

/// A segment that ends at a contact, or just after a birth, has a `tolerance`, since that point may
/// well lie on the volume's surface, and rounding must not decide.
fn sweep_segment(
    scope: &mut Scope,
    death_time: &mut Id,
    volume: &SweptShape,
    exists: Id,
    ends: Locals,
    tolerance: &str,
) -> Result<()> {
    let code = format!("let skin = 5e-7 * (1 + dot(abs(start), 1)); let tolerance = {tolerance};");
    let ends = modules::run(scope, ends, &code, volume.at)?;
    let found = volume.sweep(scope, &ends)?;
    let [spares, share, start, end] =
        ["spares", "share", "start_time", "end_time"].map(|name| found.get(name).id());
    let alive = scope.built_in("alive").id();
    let graph = &mut *scope.graph;
    let enters = graph.not(spares);
    let kills = graph.and(exists, enters);
    let survives = if graph.bits(exists) == Some(u32::MAX) { spares } else { graph.not(kills) };
    let time = graph.mix(start, end, share);
    let time = graph.select(kills, time, 1.0);
    *death_time = graph.min(*death_time, time);
    *scope.built_in("alive") = Term::bool(scope.graph.and(alive, survives));
    Ok(())
}
