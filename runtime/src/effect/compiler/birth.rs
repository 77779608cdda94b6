//! The state of a new particle before its `spawn` stack runs: its id, its seed, its position, and
//! the moment of the step at which it appears.
//!
//! Each `at_` function handles one thing to spawn from, and gives the particle's position and the
//! velocity that it can inherit.

use super::child::Parents;
use super::parent::ChildAttributes;
use super::traced_point::TracedPoint;
use crate::effect::compiled::definition::{
    ID_COLUMN, SpawnFrom, SpawnRule, SpawnSchedule, TableKind, column, event,
};
use crate::effect::compiled::{ParticleEventKind, Type};
use crate::effect::document::Result;
use crate::effect::expression::{Scope, Term, burst, names, spaces, tables};
use crate::effect::ir::{Graph, Id, Input, Vector};
use std::array::from_fn;

/// The seed of an emitter in this instance.
pub(super) fn emitter_seed(scope: &mut Scope, emitter: usize) -> Id {
    let instance = scope.graph.instance(column::SEED);
    scope.graph.hash(instance, emitter as u32 + 1)
}

/// Has periodic functions of `id` stay precise, if the emitter can go on spawning without end.
pub(super) fn mark_ids(graph: &mut Graph, schedule: &SpawnSchedule) {
    graph.forget_wide_particles();
    let only_bursts = schedule.rules.iter().all(|rule| matches!(rule, SpawnRule::Burst { .. }));
    if !(only_bursts && schedule.spawn_from == SpawnFrom::Instance && schedule.loops.is_finite()) {
        for input in [Input::BirthId, Input::Particle(ID_COLUMN)] {
            let id = graph.input(input);
            graph.mark_counter(id);
        }
    }
}

/// Sets what a particle has before `spawn` runs, and returns the velocity it could inherit.
pub(super) fn initialize(
    scope: &mut Scope,
    index: usize,
    own: ChildAttributes,
    rules: &[SpawnRule],
    point: Option<TracedPoint>,
) -> Result<Vector> {
    let id = scope.graph.input(Input::BirthId);
    *scope.built_in("id") = Term::int(id);
    let seed = emitter_seed(scope, index);
    scope.seed = scope.graph.hash(seed, id);
    scope.moment = scope.graph.input(Input::BirthMoment);
    let [ordinal, count] = [Input::BirthOrdinal, Input::BirthBurst].map(|input| {
        let number = scope.graph.input(input);
        scope.graph.float_of(number)
    });
    burst::assign(scope, ordinal, count);
    let (position, velocity) = match scope.spawn_from {
        SpawnFrom::Instance => match point {
            Some(point) => point.place_birth(scope, count)?,
            None => at_instance(scope)?,
        },
        SpawnFrom::Each { table } | SpawnFrom::Slots { table } | SpawnFrom::Channel { table } => {
            at_element(scope, table)?
        }
        SpawnFrom::Parents { .. } => Parents::of(scope)
            .expect("parents are compiled first")
            .place_birth(scope, own, rules)?,
        SpawnFrom::Event { emitter, event } => at_event(scope, emitter, event, seed)?,
    };
    *scope.built_in("position") = Term::new(Type::Position, &position);
    *scope.built_in("seed") = Term::int(scope.seed);
    scope.dt = time_left(scope);
    Ok(velocity)
}

/// Has the rest of the birth program heed [`Input::BirthPreview`].
pub(super) fn allow_preview(scope: &mut Scope) {
    let (lifetime, graph) = (scope.built_in("lifetime").id(), &mut *scope.graph);
    let (is_preview, half_life) = (graph.input(Input::BirthPreview), graph.mul(lifetime, 0.5));
    let shortened = graph.min(half_life, scope.dt);
    scope.dt = graph.select(is_preview, shortened, scope.dt);
}

/// The seconds from the scope's moment to the end of the step.
fn time_left(scope: &mut Scope) -> Id {
    let (fraction, step) = (scope.graph.sub(1.0, scope.moment), scope.graph.instance(column::STEP));
    scope.graph.mul(fraction, step)
}

/// The position, at the scope's moment, of something that ends the step at `position`.
fn rewind(scope: &mut Scope, position: Vector, velocity: Vector) -> Vector {
    let left = time_left(scope);
    let back = scope.graph.negate(left);
    from_fn(|axis| scope.graph.mul_add(velocity[axis], back, position[axis]))
}

fn at_instance(scope: &mut Scope) -> Result<(Vector, Vector)> {
    let [position, velocity] =
        ["position", "velocity"].map(|name| names::member(scope, "system", name, 0));
    Ok((position?.vector(), velocity?.vector()))
}

fn at_element(scope: &mut Scope, table: usize) -> Result<(Vector, Vector)> {
    let element = scope.graph.input(Input::BirthElement);
    *scope.built_in("index") = Term::int(element);
    let declared = &scope.effect.tables[table];
    let is_emitter = matches!(declared.kind, TableKind::Emitter(_));
    let has_all = is_emitter || declared.holds_slots();
    let has = |name, ty| has_all || declared.column(name, ty).is_some();
    *scope.built_in("identity") = match has("identity", Type::Int) {
        true => tables::cell(scope, table, if is_emitter { "id" } else { "identity" }, element, 0)?,
        false => Term::int(element),
    };
    if !has("position", Type::Position) {
        return at_instance(scope);
    }
    let position = tables::cell(scope, table, "position", element, 0)?.vector();
    if declared.is_fx {
        return Ok((position, tables::cell(scope, table, "velocity", element, 0)?.vector()));
    }
    if is_emitter {
        let velocity = tables::cell(scope, table, "velocity", element, 0)?.vector();
        return Ok((rewind(scope, position, velocity), velocity));
    }
    let [along_path, inherited] = [0, 3].map(|first| {
        let travel = from_fn(|axis| scope.graph.input(Input::BirthTravel(first + axis)));
        spaces::velocity_of(scope, travel)
    });
    Ok((rewind(scope, position, along_path), inherited))
}

fn at_event(
    scope: &mut Scope,
    emitter: usize,
    event: ParticleEventKind,
    seed: Id,
) -> Result<(Vector, Vector)> {
    scope.moment = scope.graph.constant(1.0);
    let mut source = |name| names::member(scope, "source", name, 0);
    let (position, velocity) = (source("position")?.vector(), source("velocity")?.vector());
    let (age, lifetime) = (source("age")?.id(), source("lifetime")?.id());
    // A source that knows the moment of its event has its position at that moment.
    let known_ago = match event {
        ParticleEventKind::Birth => None,
        ParticleEventKind::Death => source(event::DEATH_AGO).ok(),
        ParticleEventKind::Collision => source(event::CONTACT_AGO).ok(),
    };

    // The seed comes from the source particle and not from the new particle's id. A source may die
    // a step later on another target, and that must not change any other particle.
    let parent = match source("seed") {
        Ok(stored) => stored.id(),
        Err(_) => {
            let (id, seed) = (source("id")?.id(), emitter_seed(scope, emitter));
            scope.graph.hash(seed, id)
        }
    };
    let graph = &mut *scope.graph;
    let mut counters = vec![parent, graph.input(Input::BirthOrdinal)];
    let ago = match event {
        ParticleEventKind::Birth => age,
        ParticleEventKind::Death => graph.sub(age, lifetime),
        ParticleEventKind::Collision => {
            counters.push(graph.instance(column::STEP_INDEX));
            graph.constant(0.0)
        }
    };
    scope.seed = counters.into_iter().fold(seed, |seed, counter| graph.hash(seed, counter));
    let step = graph.instance(column::STEP);
    let fraction = graph.div(known_ago.map_or(ago, |ago| ago.id()), step);
    scope.moment = graph.ramp(fraction, -1.0, 1.0);
    if known_ago.is_some() {
        let mut source = |name| names::member(scope, "source", name, 0);
        return Ok((source("position")?.vector(), source("velocity")?.vector()));
    }
    Ok((rewind(scope, position, velocity), velocity))
}
