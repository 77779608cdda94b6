//! Resolves the names in an expression: `velocity`, `user.wind`, `system.age` and the like.

use super::scope::{Scope, Stage, Timing};
use super::term::Term;
use super::{burst, fx, mesh, spaces, tables};
use crate::effect::compiled::definition::{
    ELEMENT_PREFIX, PARENT_CLOCK, Space, SpawnFrom, column, event,
};
use crate::effect::compiled::{ParticleEventKind, Type};
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::{Graph, Id};

/// The names that are followed by a dot and a member.
pub(crate) const NAMESPACES: [&str; 8] =
    ["user", "system", "emitter", "initial", "source", "element", "emitters", "last"];

/// More such names. They are not reserved, and an attribute or a table of the same name hides one.
const UNRESERVED_NAMESPACES: [&str; 3] = ["burst", "camera", "surface"];

const SYSTEM_VALUES: [&str; 6] = ["age", "tick", "position", "velocity", "rotation", "scale"];

const EMITTER_VALUES: [&str; 3] = ["age", "progress", "loop"];

/// Whether the language uses this name, so that an effect cannot declare it.
pub(crate) fn is_reserved(name: &str) -> bool {
    NAMESPACES.contains(&name) || ["dt", "pi", "life", "world_position"].contains(&name)
}

/// Whether a name that is no table's is followed by a dot and a member.
pub(super) fn is_namespace(scope: &mut Scope, name: &str) -> bool {
    let is_unreserved = UNRESERVED_NAMESPACES.contains(&name) && scope.module.is_none();
    NAMESPACES.contains(&name) || (is_unreserved && scope.variable(name).is_none())
}

pub(crate) fn is_system_value(name: &str) -> bool {
    SYSTEM_VALUES.contains(&name)
}

/// The value of a name that stands alone.
pub(crate) fn value(scope: &mut Scope, name: &str, at: usize) -> Result<Term> {
    if let Some(term) = scope.module.as_ref().and_then(|module| module.locals.find(name)) {
        return Ok(term);
    }
    if let Some(variable) = scope.variable(name) {
        return Ok(variable.value);
    }
    Ok(match name {
        "dt" => Term::float(scope.dt),
        "pi" => Term::float(scope.graph.constant(std::f32::consts::PI)),
        "true" | "false" => Term::constant(scope.graph, (name == "true").into()),
        "life" if scope.has_particles() => {
            let (age, lifetime) = (scope.built_in("age").id(), scope.built_in("lifetime").id());
            Term::float(scope.graph.div(age, lifetime))
        }
        "world_position" if scope.has_particles() => {
            let position = scope.built_in("position").vector();
            let offset = spaces::transform_point(scope, position, scope.space, Space::World);
            let world = scope.graph.instance_vector(column::LOCAL_ORIGIN);
            Term::from_fn(Type::Vec3, |axis| scope.graph.add(offset[axis], world[axis]))
        }
        _ if scope.effect.parameters.iter().any(|parameter| parameter.name == name) => {
            return Err(Diagnostic::unknown(at, "value", name, [format!("user.{name}").as_str()]));
        }
        _ => {
            let variables = scope.variables.iter().map(|variable| variable.name.as_str());
            let tables = scope.effect.tables.iter().filter(|table| table.surface().is_none());
            let tables = tables.map(|table| table.name.as_str());
            let life = scope.has_particles().then_some("life");
            let known = variables.chain(life).chain(["dt", "pi"]).chain(NAMESPACES);
            let known = known.chain(UNRESERVED_NAMESPACES);
            return Err(Diagnostic::unknown(at, "value", name, known.chain(tables)));
        }
    })
}

/// The value of `namespace.name`.
pub(crate) fn member(scope: &mut Scope, namespace: &str, name: &str, at: usize) -> Result<Term> {
    let only =
        |place: &str| Err(Diagnostic::invalid(at, format!("`{namespace}` exists only {place}")));
    match (namespace, scope.spawn_from) {
        ("user", _) => parameter(scope, name, at),
        ("system", _) => system_value(scope, name, at),
        ("burst", _) => burst::member(scope, name, at),
        ("surface", _) => mesh::member(scope, name, at),
        ("emitter", _) => match scope.timing {
            Some(timing) => emitter_value(scope, timing, name, at),
            None => only("in an emitter, outside `Timing`"),
        },
        ("initial", _) if scope.stage == Stage::Update => match scope.variable(name) {
            Some(variable) => {
                variable.initial_is_read = true;
                Ok(variable.initial)
            }
            None => Err(scope.unknown_attribute(name, at)),
        },
        ("initial", _) => only("in an emitter's `update`"),
        ("source", SpawnFrom::Event { emitter, event }) if scope.stage == Stage::Spawn => {
            let name = source_attribute(scope, emitter, event, name);
            tables::source_cell(scope, emitter, name, at)
        }
        ("source", _) => only("in the `spawn` of an emitter that spawns from events"),
        _ => match scope.spawn_from.table() {
            Some(table) if scope.has_particles() => {
                if let Some(copy) = scope.demand(&format!("{ELEMENT_PREFIX}{name}")) {
                    return Ok(copy);
                }
                let index = scope.built_in("index").id();
                tables::cell(scope, table, name, index, at)
            }
            _ => only("for the particles of `ForEach` and `FromChannel`"),
        },
    }
}

/// The attribute that `source.name` reads. That of a collision is at the contact, except that a
/// declared attribute called `normal` keeps its name.
fn source_attribute<'n>(
    scope: &Scope,
    emitter: usize,
    event: ParticleEventKind,
    name: &'n str,
) -> &'n str {
    let has = |name| scope.effect.emitters[emitter].as_ref().is_some_and(|it| it.has(name));
    match name {
        _ if event != ParticleEventKind::Collision || !has(event::CONTACT_POSITION) => name,
        "position" => event::CONTACT_POSITION,
        "velocity" => event::CONTACT_VELOCITY,
        "normal" if !has("normal") => event::CONTACT_NORMAL,
        _ => name,
    }
}

/// The value of a parameter at the scope's moment.
pub(crate) fn parameter(scope: &mut Scope, name: &str, at: usize) -> Result<Term> {
    let parameters = &scope.effect.parameters;
    let parameter =
        parameters.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            Diagnostic::unknown(at, "parameter", name, parameters.iter().map(|p| p.name.as_str()))
        })?;
    let [before, now] = [parameter.before(), parameter.now()].map(|columns| {
        let words: Vec<Id> = columns.map(|column| scope.graph.instance(column)).collect();
        tables::host_value(scope, parameter.default.ty(), &words)
    });
    Ok(interpolate(scope, before, now))
}

/// A value at the scope's moment, from its values at the start and end of the step. Bools and
/// integers take the value at the end.
fn interpolate(scope: &mut Scope, before: Term, now: Term) -> Term {
    if !now.ty.is_real() {
        return now;
    }
    Term::from_fn(now.ty, |n| match (before.ids[n], now.ids[n]) {
        (before, now) if before == now => now,
        (before, now) => scope.graph.mix(before, now, scope.moment),
    })
}

/// A time at the scope's moment, as a wide value. The columns hold it at the end of the step.
fn time(scope: &mut Scope, [near, base]: [usize; 2]) -> Id {
    let [end, base, step] = [near, base, column::STEP].map(|column| scope.graph.instance(column));
    let before_end = scope.graph.sub(scope.moment, 1.0);
    let near = scope.graph.mul_add(before_end, step, end);
    scope.graph.wide(near, &[base])
}

fn system_value(scope: &mut Scope, name: &str, at: usize) -> Result<Term> {
    Ok(match name {
        "age" => Term::float(time(scope, [column::AGE, column::AGE_BASE])),
        "tick" => {
            let steps = scope.graph.instance(column::STEP_INDEX);
            scope.graph.mark_counter(steps);
            Term::int(steps)
        }
        "position" => {
            let zero = [scope.graph.constant(0.0); 3];
            Term::new(
                Type::Position,
                &spaces::transform_point(scope, zero, Space::Local, scope.space),
            )
        }
        "velocity" if fx::pose(scope).is_some() => member(scope, "element", name, at)?,
        "velocity" => Term::real(&spaces::instance_velocity(scope)),
        "rotation" => Term::real(&spaces::rotation(scope)),
        "scale" => Term::float(spaces::size(scope)),
        _ => {
            let in_system = matches!(scope.stage, Stage::SystemSpawn | Stage::SystemUpdate);
            let all = if in_system { &scope.variables } else { &scope.effect.system };
            let found = all.iter().find(|variable| variable.name == name).ok_or_else(|| {
                let known = all.iter().map(|variable| variable.name.as_str());
                Diagnostic::unknown(at, "system value", name, known.chain(SYSTEM_VALUES))
            })?;
            interpolate(scope, found.initial, found.value)
        }
    })
}

/// The value of `emitter.age`, `emitter.progress` or `emitter.loop`.
pub(crate) fn emitter_value(
    scope: &mut Scope,
    timing: Timing,
    name: &str,
    at: usize,
) -> Result<Term> {
    let values = if let Some(Term { ids: [at_birth, earlier, ..], .. }) = scope.demand(PARENT_CLOCK)
    {
        let age = scope.variable("age").map(|age| age.value.id());
        let seconds = age.map_or(at_birth, |age| scope.graph.add(at_birth, age));
        parent_loop_values(scope.graph, seconds, earlier, timing)
    } else {
        let clock = time(scope, [column::CLOCK, column::CLOCK_BASE]);
        let step_end = scope.graph.instance(column::CLOCK);
        loop_values(scope.graph, clock, step_end, timing)
    };
    let index = EMITTER_VALUES.iter().position(|known| *known == name);
    let index =
        index.ok_or_else(|| Diagnostic::unknown(at, "emitter value", name, EMITTER_VALUES))?;
    Ok(Term::float(values[index]))
}

/// The seconds into the loop, the same from 0 to 1, and the loop's number. The rounding error of
/// `clock` is about that of the number `magnitude`.
fn loop_values(graph: &mut Graph, clock: Id, magnitude: Id, timing: Timing) -> [Id; 3] {
    let (elapsed, zero) = (graph.sub(clock, timing.delay), graph.constant(0.0));
    let Some(duration) = timing.duration else { return [graph.at_least_zero(elapsed), zero, zero] };
    // From here on, times and loops are counted from the start of the loop number `earlier`.
    let (rest, wholes) = graph.split_periods(elapsed, duration);
    let earlier = graph.wide(zero, &wholes);
    let first = graph.negate(earlier);
    let start = graph.mul(first, duration);
    let elapsed = graph.max(rest, start);
    let loops = graph.div(elapsed, duration);
    // Without this nudge, rounding could put a birth at the very start of a loop into the end of the
    // loop before.
    let far = graph.far_part(clock);
    let far = graph.min(far, duration);
    let nudge = graph.mul(magnitude, 1e-6);
    let nudge = graph.mul_add(far, 4e-6, nudge);
    let nudged = graph.add(nudge, elapsed);
    let done = graph.div(nudged, duration);
    let done = graph.floor(done);
    graph.mark_threshold(done);
    let last = graph.add(first, timing.loops - 1.0);
    let current = graph.min(done, last);
    let progress = graph.sub(loops, current);
    let progress = graph.saturate(progress);
    let mut number = graph.wide(done, &wholes);
    if timing.loops.is_finite() {
        number = graph.min(number, timing.loops - 1.0);
    }
    [graph.mul(progress, duration), progress, number]
}

/// The same on a parent's clock, whose `seconds` count from the start of the loop number `earlier`.
/// Without loops, they count from so many seconds.
fn parent_loop_values(graph: &mut Graph, seconds: Id, earlier: Id, timing: Timing) -> [Id; 3] {
    let (elapsed, zero) = (graph.sub(seconds, timing.delay), graph.constant(0.0));
    let Some(duration) = timing.duration else {
        let elapsed = graph.add_base(elapsed, earlier);
        return [graph.at_least_zero(elapsed), zero, zero];
    };
    let loops = graph.div(elapsed, duration);
    let nudged = graph.add(loops, 1e-4);
    graph.mark_threshold(nudged);
    let (done, first) = (graph.floor(nudged), graph.negate(earlier));
    let (done, last) = (graph.max(done, first), graph.add(first, timing.loops - 1.0));
    let current = graph.min(done, last);
    let progress = graph.sub(loops, current);
    let progress = graph.saturate(progress);
    [graph.mul(progress, duration), progress, graph.add(earlier, current)]
}
