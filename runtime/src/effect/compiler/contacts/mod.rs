//! Compiles the modules after the move: colliders, kill volumes, and whatever stands among them.
//!
//! All of them work on the particle's [`Path`] through the step. Colliders are solved together, so
//! that the first one on the path is hit whatever the order of the stack. Each contact bends the
//! path, and kill volumes are then swept along all of its segments.

mod colliders;
mod events;
mod history;
mod jumps;
mod path;
mod response;
mod volumes;

pub(super) use events::{EventDetail, is_hidden};

use super::motion::{self, Decay, State};
use super::order::can_pass;
use crate::effect::compiled::Value;
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term, Variable};
use crate::effect::ir::{Id, Vector};
use crate::effect::modules::{self, Role, Shape, ShapeKind, Usage};
use colliders::Hit;
use path::Path;

/// Adds an attribute that only the compiler's code can reach.
fn declare_hidden(scope: &mut Scope, name: &str, default: Value) {
    let variable = Variable::new(name, Term::constant(scope.graph, default), false);
    scope.variables.push(Variable { assigned: true, ..variable });
}

/// The step that the modules after the move look back on.
pub(super) struct Step<'u, 't> {
    /// The whole `update` stack.
    pub(super) stack: &'u [Usage<'t>],
    /// The particle as the step found it.
    pub(super) start: State,
    /// Where it moved from, after any jump that a module has made it take.
    pub(super) departure: Term,
    /// The seconds for which it moved.
    pub(super) dt: Id,
    pub(super) decay: Decay,
    /// See [`Motion::bulge`](super::motion::Motion::bulge).
    pub(super) bulge: Option<Vector>,
    pub(super) is_birth: bool,
    /// Whether the step is the preview of a short burst, which is only drawn.
    pub(super) is_preview: Id,
    pub(super) detail: EventDetail,
}

/// The first contact of a step.
#[derive(Clone, Copy)]
pub(super) struct Bend {
    /// Whether the particle has had one.
    pub(super) exists: Id,
    pub(super) moment: Id,
    pub(super) position: Vector,
}

/// Compiles `after_move`, and then what the particle's events need.
pub(super) fn compile(
    scope: &mut Scope,
    step: &Step,
    after_move: &[&Usage],
) -> Result<Option<Bend>> {
    if after_move.is_empty() {
        return Ok(None);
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
    let shown = volumes::preview(scope, &mut path, step)?;
    step.detail.record(scope, &mut path)?;
    if let Some((is_cut_short, motion)) = shown {
        for (name, value) in ["position", "velocity"].into_iter().zip(motion) {
            let otherwise = *scope.built_in(name);
            scope.built_in(name).ids = value.or_else(scope.graph, is_cut_short, otherwise).ids;
        }
    }
    Ok(path.segments.first().map(|first| Bend {
        exists: first.exists,
        moment: first.ends.get("end_time").id(),
        position: first.ends.get("end").vector(),
    }))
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
        let mut before = scope.aside(|scope| {
            // A new particle sees the whole step too. Its own part may be too short to tell a
            // shape's speed from rounding.
            State { moment: scope.graph.constant(0.0), ..step.start }.show(scope);
            modules::set_up_shape(scope, module.node)
        })?;
        let middle = module.may_be_discontinuous().then(|| jumps::middle(scope, step, module));
        let mut values = modules::set_up_shape(scope, module.node)?;
        if let Some(middle) = middle.transpose()? {
            jumps::leave_out(scope, shape.moving, &mut before, &middle, &values)?;
        }
        let number = step.stack.iter().take_while(|other| !std::ptr::eq(*other, module)).count();
        history::recall(scope, number, shape.moving, &mut before, &values, step.is_birth);
        for name in shape.moving {
            values.set(&format!("{name}_before"), before.get(name));
        }
        Ok(Self { shape, values, at: module.node.at })
    }

    /// Runs the sweep, with `locals` beside the shape's own values. They hide any input of the same name.
    fn sweep(&self, scope: &mut Scope, locals: &Locals) -> Result<Locals> {
        let mut all = self.values.clone();
        all.extend(locals);
        modules::run(scope, all, &self.shape.sweep.concat(), self.at)
    }
}
