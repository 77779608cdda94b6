//! Sweeps a kill volume along each segment of a particle's path.

use super::path::{Crossing, Path};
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
    let was_alive = scope.built_in("alive").id();
    let tolerance = if step.is_birth { "skin" } else { "0" };
    sweep_segment(scope, &mut path.crossings, volume, always, last.clone(), tolerance)?;
    for segment in &path.segments {
        let (exists, ends) = (segment.exists, segment.ends.clone());
        sweep_segment(scope, &mut path.crossings, volume, exists, ends, "skin")?;
    }
    // An older particle starts where the last step has tested it.
    if step.is_birth {
        let mut ends = path.segments.first().map_or(last, |first| first.ends.clone());
        ends.set("end", ends.get("start"));
        ends.set("bulge", Term::real(&[scope.graph.constant(0.0); 3]));
        ends.set("end_time", ends.get("start_time"));
        sweep_segment(scope, &mut path.crossings, volume, always, ends, "skin")?;
    }
    if scope.graph.bits(step.is_preview) == Some(0) {
        return Ok(());
    }
    // A preview shows the particle before the volume, unless it is born inside.
    let death_time = path.death_time(scope)?;
    let (alive, graph) = (scope.built_in("alive").id(), &mut *scope.graph);
    let has_lived = graph.less(step.start.moment, death_time);
    let is_shown = graph.and(was_alive, has_lived);
    let is_shown = graph.and(step.is_preview, is_shown);
    *scope.built_in("alive") = Term::bool(graph.or(alive, is_shown));
    Ok(())
}

/// Whether this is the preview of a particle that a volume kills, and its position and velocity halfway
/// there. `None` if it cannot be.
pub(super) fn preview(
    scope: &mut Scope,
    path: &mut Path,
    step: &Step,
) -> Result<Option<(Id, [Term; 2])>> {
    let has_volume = step.stack.iter().any(|it| it.shape.is_some() && !it.is_collider());
    if !has_volume || scope.graph.bits(step.is_preview) == Some(0) {
        return Ok(None);
    }
    let (death_time, graph) = (path.death_time(scope)?, &mut *scope.graph);
    // With the mask of the preview first, a back end can skip the rest in an ordinary birth.
    let dies = graph.less(death_time, 1.0);
    let (is_cut_short, half) = (graph.and(step.is_preview, dies), graph.constant(0.5));
    let time = graph.mix(step.start.moment, death_time, half);
    Ok(Some((is_cut_short, path.at(scope, time)?)))
}

/// A segment that ends at a contact, or just after a birth, has a `tolerance`, since that point may
/// well lie on the volume's surface, and rounding must not decide.
fn sweep_segment(
    scope: &mut Scope,
    crossings: &mut Vec<Crossing>,
    volume: &SweptShape,
    exists: Id,
    ends: Locals,
    tolerance: &str,
) -> Result<()> {
    let code = format!("let skin = 5e-7 * (1 + dot(abs(start), 1)); let tolerance = {tolerance};");
    let ends = modules::run(scope, ends, &code, volume.at)?;
    let swept = volume.sweep(scope, &ends)?;
    let spares = swept.get("spares").id();
    let alive = scope.built_in("alive").id();
    let graph = &mut *scope.graph;
    let enters = graph.not(spares);
    let kills = graph.and(exists, enters);
    let survives = if graph.bits(exists) == Some(u32::MAX) { spares } else { graph.not(kills) };
    crossings.push(Crossing { kills, shape: volume.shape, swept });
    *scope.built_in("alive") = Term::bool(scope.graph.and(alive, survives));
    Ok(())
}
