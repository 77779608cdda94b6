//! Draws a point of a mesh's surface, and keeps what is found there as `surface.normal`, `surface.uv` and
//! `surface.color`. Those are hidden attributes, which a particle stores only if `update` reads them.

use super::scope::{Locals, Scope, Variable};
use super::term::Term;
use crate::effect::compiled::definition::column;
use crate::effect::compiled::{Type, Value};
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::{Frequency, Graph, Id, Node};
use framewright_shaders::internal::mesh_column;
use glam::{Vec2, Vec3, Vec4};

const VALUES: [(&str, Value); 3] = [
    ("normal", Value::Vec3(Vec3::Y)),
    ("uv", Value::Vec2(Vec2::ZERO)),
    ("color", Value::Vec4(Vec4::ONE)),
];
/// Whether every mesh that the particle spawns on is there, and has an area.
const EXISTS: &str = "surface.exists";

/// Adds the attributes to the scope of an emitter that spawns on a mesh.
pub(crate) fn declare(scope: &mut Scope) {
    for (name, default) in VALUES.into_iter().chain([("exists", Value::Bool(true))]) {
        let default = Term::constant(scope.graph, default);
        scope.variables.push(Variable::on_demand(&format!("surface.{name}"), default));
    }
}

/// The value of `surface.name`.
pub(super) fn member(scope: &mut Scope, name: &str, at: usize) -> Result<Term> {
    let names = VALUES.map(|value| value.0);
    if !names.contains(&name) {
        return Err(Diagnostic::unknown(at, "surface value", name, names));
    }
    let message = "`surface` exists only for the particles of `MeshSurface`";
    scope.demand(&format!("surface.{name}")).ok_or_else(|| Diagnostic::invalid(at, message))
}

/// Draws a triangle of the mesh in `table`, by area. Each of its corners `a`, `b` and `c` then has a
/// position of that name, and `a_normal`, `a_uv` and `a_color`. `exists` is false if there is none.
pub(crate) fn draw_triangle(scope: &mut Scope, table: usize) -> Locals {
    let (pick, toss, graph) = (scope.random(false), scope.random(false), &mut *scope.graph);
    let (instance, first_row) = (graph.instance(column::ROW), graph.constant(0u32));
    // The GPU may run a step with a later mesh than the CPU saw, so no word of it is read on the CPU.
    let load = |graph: &mut Graph, word, row: Id| {
        graph.node(Node::Load { table, word, operands: [instance, row] }, Frequency::Particle)
    };
    let count = load(graph, mesh_column::TRIANGLES, first_row);
    let picked = graph.mul(pick, count);
    graph.mark_threshold(picked);
    let picked = graph.int_of(picked);
    let [keep, alias] = [mesh_column::KEEP, mesh_column::ALIAS].map(|it| load(graph, it, picked));
    let is_kept = graph.less(toss, keep);
    let triangle = graph.select(is_kept, picked, alias);

    let mut locals = Locals::of(&[("exists", Term::bool(graph.less(0.0, count)))]);
    for (number, corner) in ["a", "b", "c"].into_iter().enumerate() {
        let vertex = load(graph, mesh_column::CORNERS + number, triangle);
        for (suffix, ty, first) in [
            ("", Type::Vec3, mesh_column::POSITION),
            ("_normal", Type::Vec3, mesh_column::NORMAL),
            ("_uv", Type::Vec2, mesh_column::UV),
            ("_color", Type::Vec4, mesh_column::COLOR),
        ] {
            let value = Term::from_fn(ty, |part| load(graph, first + part, vertex));
            locals.set(&format!("{corner}{suffix}"), value);
        }
    }
    locals
}

/// Keeps what the code of `MeshSurface` has found.
pub(crate) fn keep(scope: &mut Scope, found: &Locals) {
    for (name, _) in VALUES {
        *scope.built_in(&format!("surface.{name}")) = found.get(name);
    }
    let so_far = scope.built_in(EXISTS).id();
    *scope.built_in(EXISTS) = Term::bool(scope.graph.and(so_far, found.get("exists").id()));
}

/// Discards a new particle whose mesh is missing. One whose position is not finite causes no events.
/// This ends the birth program, so that no module can give it another position.
pub(crate) fn discard_if_missing(scope: &mut Scope) {
    let Some(exists) = scope.variable(EXISTS).map(|it| it.value.id()) else { return };
    let [x, alive] = ["position", "alive"].map(|name| scope.built_in(name).id());
    scope.built_in("position").ids[0] = scope.graph.select(exists, x, f32::INFINITY);
    *scope.built_in("alive") = Term::bool(scope.graph.and(alive, exists));
}
