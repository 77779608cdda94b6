//! Solves a group of colliders together, in rounds. Each round finds the first contact on what is
//! left of the path, and responds to it.

use super::SweptShape;
use super::path::{Path, Segment};
use super::response::{BOUNCE, KEEP_IN_FRONT, LOCATE, OF_FIRST, SCALES, SETTLE, STOP, TIME, TOUCH};
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term};
use crate::effect::ir::Id;
use crate::effect::modules::{self, ShapeKind};

/// The most contacts in a step. At one more the particle stops for the rest of the step, so it loses
/// some distance, but keeps its speed and never passes through.
const ROUNDS: usize = 3;

/// What one collider has done in the step.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// Whether it was hit hard enough for a collision.
    pub(super) counts: Id,
    /// When it first was, or 1.
    pub(super) time: Id,
    /// Whether the particle has come to lie on it.
    is_settled: Id,
}

/// Bends `path` at its contacts with `colliders`, and returns what each has done.
pub(super) fn solve(
    scope: &mut Scope,
    path: &mut Path,
    colliders: &[SweptShape],
) -> Result<Vec<Hit>> {
    let Some(first) = colliders.first() else { return Ok(Vec::new()) };
    let (no, one) = (scope.graph.constant(0.0), scope.graph.constant(1.0));
    let mut hits = vec![Hit { counts: no, time: one, is_settled: no }; colliders.len()];
    path.state = modules::run(scope, path.state.clone(), SCALES, first.at)?;
    let asks_host = colliders.iter().any(|collider| collider.shape.kind == ShapeKind::Host);
    path.state.set("asks_host", Term::constant(scope.graph, asks_host.into()));

    // One convex shape cannot be met again after a response.
    let is_simple = colliders.len() == 1 && first.shape.kind.is_convex();
    let mut contact = first_contact(scope, path, colliders, &hits, None)?;
    for _ in 0..ROUNDS {
        let has_hit = contact.get("hits").id();
        respond(scope, path, contact, &mut hits, first.at)?;
        if is_simple {
            return Ok(hits);
        }
        contact = first_contact(scope, path, colliders, &hits, Some(has_hit))?;
    }
    let is_stopped = contact.get("hits");
    modules::run(scope, contact, &[LOCATE, STOP].concat(), first.at)?;
    for is_last in [false, true] {
        for plane in colliders.iter().filter(|collider| collider.shape.kind == ShapeKind::Plane) {
            let mut locals = plane.values.clone();
            locals.set("hits", is_stopped);
            locals.set("is_last", Term::constant(scope.graph, is_last.into()));
            modules::run(scope, locals, KEEP_IN_FRONT, plane.at)?;
        }
    }
    Ok(hits)
}

/// The path's state, the values of the collider that the last segment meets first, and whether it
/// `hits` any. After the first round, only particles that `have_hit` in the one before go on.
fn first_contact(
    scope: &mut Scope,
    path: &Path,
    colliders: &[SweptShape],
    hits: &[Hit],
    have_hit: Option<Id>,
) -> Result<Locals> {
    let flag = |scope: &mut Scope, value: bool| Term::constant(scope.graph, value.into());
    let goes_on = have_hit.map_or(flag(scope, true), Term::bool);
    let mut state = path.state.clone();
    state.set("is_first_round", flag(scope, have_hit.is_none()));
    state.set("goes_on", goes_on);

    // Whether there is any contact comes first, so that a back end can skip the rest if none is.
    let (mut touched, mut touches_any) = (Vec::new(), flag(scope, false).id());
    for (number, (collider, hit)) in colliders.iter().zip(hits).enumerate() {
        let mut given = state.clone();
        given.extend(&Locals::of(&[
            ("number", Term::int(scope.graph.constant(number as u32))),
            ("is_settled", Term::bool(hit.is_settled)),
            ("is_host", flag(scope, collider.shape.kind == ShapeKind::Host)),
            ("clear", state.get("safe")),
            ("ridge", Term::real(&[scope.graph.constant(0.0); 3])),
        ]));
        let swept = collider.sweep(scope, &given)?;
        let code = [TOUCH, "let least_speed = min_speed * unit;"].concat();
        let found = modules::run(scope, swept, &code, collider.at)?;
        touches_any = scope.graph.or(touches_any, found.get("touches").id());
        touched.push((found, collider.at));
    }
    state.set("hits", Term::bool(scope.graph.and(goes_on.id(), touches_any)));

    for (number, (found, at)) in touched.into_iter().enumerate() {
        let found = modules::run(scope, found, TIME, at)?;
        let is_earlier = (number > 0).then(|| {
            let is_lower = scope.graph.less(found.get("rank").id(), state.get("rank").id());
            scope.graph.and(found.get("touches").id(), is_lower)
        });
        for name in OF_FIRST {
            let value = found.get(name);
            let earliest = |is_earlier| value.or_else(scope.graph, is_earlier, state.get(name));
            state.set(name, is_earlier.map_or(value, earliest));
        }
    }
    Ok(state)
}

/// Responds to a contact, and starts the path's last segment there.
fn respond(
    scope: &mut Scope,
    path: &mut Path,
    contact: Locals,
    hits: &mut [Hit],
    at: usize,
) -> Result<()> {
    let results = modules::run(scope, contact, &[LOCATE, BOUNCE, SETTLE].concat(), at)?;
    let [point, time, arrival, normal, departure] =
        ["point", "meeting_time", "arrival", "normal", "next_velocity"].map(|it| results.get(it));
    let [exists, counts, settles, number] =
        ["hits", "counts", "settles", "number"].map(|name| results.get(name).id());
    let ends = path.segment_to(point, time, arrival, results.get("bulge_so_far"));
    path.segments.push(Segment { exists, ends });
    path.note_contact(scope, counts, [time, point, normal, departure]);

    let graph = &mut *scope.graph;
    for (name, next) in [
        ("from", "point"),
        ("from_velocity", "next_velocity"),
        ("time", "meeting_time"),
        ("left", "next_left"),
        ("span", "next_span"),
        ("bulge", "next_bulge"),
        ("safe", "next_safe"),
    ] {
        path.state.set(name, results.get(next).or_else(graph, exists, path.state.get(name)));
    }
    for (name, next) in [
        ("held", "next_held"),
        ("held_before", "next_held_before"),
        ("earlier_normal", "normal"),
        ("earlier_rise", "rise"),
    ] {
        path.state.set(name, results.get(next));
    }
    for (hit, own) in hits.iter_mut().zip(0u32..) {
        let is_met = graph.int_equal(number, own);
        let (counts, settles) = (graph.and(counts, is_met), graph.and(settles, is_met));
        let time = graph.select(counts, time.id(), 1.0);
        hit.counts = graph.or(hit.counts, counts);
        hit.time = graph.min(hit.time, time);
        hit.is_settled = graph.or(hit.is_settled, settles);
    }
    Ok(())
}
