//! Compiles the modules after the move: colliders, kill volumes, and whatever stands among them.
//!
//! All of them work on the particle's [`Path`] through the step. Colliders are solved together, so
//! that the first one on the path is hit whatever the order of the stack. Each contact bends the
//! path, and kill volumes are then swept along all of its segments.

mod colliders;
mod events;
mod path;
mod response;
mod volumes;

pub(super) use events::{EventDetail, is_hidden};

use super::motion::{self, Decay, State};
use super::order::can_pass;
use crate::effect::compiled::Value;
use crate::effect::compiled::definition::{Table, TableKind};
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term, Variable};
use crate::effect::modules::{self, Role, Shape, ShapeKind, Usage};
use colliders::Hit;
use glam::DVec3;
use path::Path;

/// Declares the hidden attributes that the modules of `stack` need.
pub(super) fn declare(scope: &mut Scope, stack: &[Usage], detail: EventDetail) {
    detail.declare(scope);
    for module in stack {
        if let Some([place, is_known]) = remembered_place(scope, module, stack) {
            declare_hidden(scope, &place, Value::Position(DVec3::ZERO));
            declare_hidden(scope, &is_known, Value::Bool(false));
        }
    }
}

fn declare_hidden(scope: &mut Scope, name: &str, default: Value) {
    scope.variables.push(Variable::new(name, Term::constant(scope.graph, default), false));
}

/// An array has no value for the start of the step. So if one places a shape, each particle keeps
/// the last place that it saw in the first of these attributes, and in the second that it has one.
fn remembered_place(scope: &Scope, module: &Usage, stack: &[Usage]) -> Option<[String; 2]> {
    let place = module.reading_only(module.shape?.moving.first()?)?;
    let is_read = |(index, table): (usize, &Table)| {
        let is_element = place.reads("element") && scope.spawn_from.table() == Some(index);
        table.kind == TableKind::Array && !table.is_fx && (is_element || place.reads(&table.name))
    };
    let number = stack.iter().position(|other| std::ptr::eq(other, module))?;
    let names = || ["place", "is_placed"].map(|name| format!("contact.{name}_{number}"));
    scope.effect.tables.iter().enumerate().any(is_read).then(names)
}

/// The step that the modules after the move look back on.
pub(super) struct Step<'u, 't> {
    /// The whole `update` stack.
    pub(super) stack: &'u [Usage<'t>],
    /// The particle as the step found it.
    pub(super) start: State,
    /// Where it moved from, after any jump that a module has made it take.
    pub(super) departure: Term,
    pub(super) decay: Decay,
    pub(super) is_birth: bool,
    pub(super) detail: EventDetail,
}

/// Compiles `after_move`, and then what the particle's events need.
pub(super) fn compile(scope: &mut Scope, step: &Step, after_move: &[&Usage]) -> Result<()> {
    if after_move.is_empty() {
        return Ok(());
    }
    let mut path = Path::new(scope, step);
    let mut hits: Vec<Option<Hit>> = vec![None; after_move.len()];
    // The first contact that counts, with any of the colliders so far.
    let mut collision_time = scope.graph.constant(1.0);
    for (index, module) in after_move.iter().enumerate() {
        let Some(shape) = module.shape else {
            let was_alive = scope.built_in("alive").id();
            let results = motion::apply_in_order(scope, module)?;
            if module.role == Role::AfterMove && module.assigns.contains(&"collided") {
                path.note_unswept_contact(scope, &results);
            } else if module.jumps() {
                path.restart(scope);
            }
            path.note_kill(scope, was_alive, collision_time);
            continue;
        };
        let is_ready = |&later: &usize| {
            after_move[later].is_collider()
                && hits[later].is_none()
                && can_pass(after_move[later], &after_move[index..later])
        };
        let group: Vec<usize> = (index..after_move.len()).filter(is_ready).collect();
        let shapes = group.iter().map(|&member| SweptShape::new(scope, step, after_move[member]));
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        for (member, hit) in group.into_iter().zip(colliders::solve(scope, &mut path, &shapes)?) {
            hits[member] = Some(hit);
        }
        if shape.kind == ShapeKind::Volume {
            let volume = SweptShape::new(scope, step, module)?;
            volumes::sweep(scope, &mut path, &volume, step)?;
        } else if let Some(hit) = hits[index] {
            let collided = scope.built_in("collided").id();
            *scope.built_in("collided") = Term::bool(scope.graph.or(collided, hit.counts));
            collision_time = scope.graph.min(collision_time, hit.time);
        }
    }
    scope.unmetered(|scope| step.detail.record(scope, &path))
}

/// One use of a shape.
struct SweptShape {
    shape: &'static Shape,
    /// Its inputs at the end of the step, and its moving values at the start too.
    values: Locals,
    /// Where the file uses it.
    at: usize,
}

impl SweptShape {
    fn new(scope: &mut Scope, step: &Step, module: &Usage) -> Result<Self> {
        let shape = module.shape.expect("only modules with a shape are swept");
        let before = scope.aside(|scope| {
            // A new particle sees the whole step too. Its own part may be too short to tell a
            // shape's speed from rounding.
            State { moment: scope.graph.constant(0.0), ..step.start }.show(scope);
            modules::set_up_shape(scope, module.node)
        })?;
        let mut values = modules::set_up_shape(scope, module.node)?;
        for name in shape.moving {
            values.set(&format!("{name}_before"), before.get(name));
        }
        if let Some([place, is_known]) = remembered_place(scope, module, step.stack) {
            let (name, yes) = (shape.moving[0], Term::constant(scope.graph, true.into()));
            let now = values.get(name);
            let last = std::mem::replace(&mut scope.built_in(&place).ids, now.ids);
            let is_known = std::mem::replace(scope.built_in(&is_known), yes).id();
            let part = |axis| scope.graph.select(is_known, last[axis], now.ids[axis]);
            values.set(&format!("{name}_before"), Term::from_fn(now.ty, part));
        }
        Ok(Self { shape, values, at: module.node.at })
    }

    /// Runs the sweep, with `locals` beside the shape's own values.
    fn sweep(&self, scope: &mut Scope, locals: &Locals) -> Result<Locals> {
        let mut locals = locals.clone();
        locals.extend(&self.values);
        modules::run(scope, locals, &self.shape.sweep.concat(), self.at)
    }
}
