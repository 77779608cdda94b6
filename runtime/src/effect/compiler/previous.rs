//! Has the particles of an effect with a fixed step keep how they looked before their last step, so
//! that frames between two steps can blend the two.

use crate::effect::compiled::definition::{BLENDED, PREVIOUS_PREFIX, column};
use crate::effect::expression::{Scope, Term, Variable};
use crate::effect::ir::{Graph, Id};
use std::f32::consts::TAU;

/// How often the instance had jumped at the particle's last step. Only a particle that `update` puts in
/// its place has this, since only that one can jump along.
const JUMPS_SEEN: &str = "blend.jumps";

/// The values of the [`BLENDED`] attributes at the start of a step.
pub(super) struct Previous([Term; BLENDED.len()]);

fn name_of(attribute: &str) -> String {
    format!("{PREVIOUS_PREFIX}{attribute}")
}

impl Previous {
    pub(super) fn declare(scope: &mut Scope, is_placed: bool) {
        if is_placed {
            let none = Term::int(scope.graph.constant(0u32));
            scope.variables.push(Variable::new(JUMPS_SEEN, none, false));
        }
        for attribute in BLENDED {
            let default = *scope.built_in(attribute);
            scope.variables.push(Variable::on_demand(&name_of(attribute), default));
        }
    }

    pub(super) fn of(scope: &mut Scope) -> Self {
        Self(BLENDED.map(|attribute| *scope.built_in(attribute)))
    }

    /// Stores those that the step which has just been compiled can change. What `spawn` leaves is
    /// not yet how a particle looks, so a newborn blends only its position, and that if it `travels`.
    pub(super) fn keep(self, scope: &mut Scope, is_birth: bool, travels: bool) {
        let is_continuous = has_not_jumped(scope);
        for (attribute, before) in BLENDED.into_iter().zip(self.0) {
            let now = scope.variable(attribute).expect("the attribute is built in").clone();
            let (graph, [from, to]) = (&mut *scope.graph, [before.id(), now.value.id()]);
            let value = match attribute {
                "position" if travels => before.or_else(graph, is_continuous, now.value),
                _ if is_birth => now.value,
                "rotation" => Term::float(nearest_angle(graph, from, to)),
                "frame" => Term::float(adjacent_frame(graph, from, to)),
                _ => before,
            };
            let changes = now.assigned || attribute == "position";
            let variable = scope.variable(&name_of(attribute)).expect("it has been declared");
            (variable.value, variable.assigned, variable.is_stored) = (value, true, changes);
        }
    }
}

/// Whether the particle cannot have followed a jump of its instance in this step.
fn has_not_jumped(scope: &mut Scope) -> Id {
    let jumps = scope.graph.instance(column::JUMPS);
    let Some(seen) = scope.variable(JUMPS_SEEN) else { return scope.graph.constant(u32::MAX) };
    seen.assigned = true;
    let seen = std::mem::replace(&mut seen.value, Term::int(jumps)).id();
    scope.graph.int_equal(seen, jumps)
}

/// The angle that points as `from` does, and is within half a turn of `to`.
fn nearest_angle(graph: &mut Graph, from: Id, to: Id) -> Id {
    let turned = graph.sub(to, from);
    let turns = graph.mul(turned, 1.0 / TAU);
    let turns = graph.round(turns);
    graph.mul_add(turns, TAU, from)
}

/// `from`, unless other frames of the flipbook lie between it and `to`, as they do when it loops.
fn adjacent_frame(graph: &mut Graph, from: Id, to: Id) -> Id {
    let difference = graph.sub(to, from);
    let distance = graph.abs(difference);
    let is_adjacent = graph.less_equal(distance, 1.0);
    graph.select(is_adjacent, from, to)
}
