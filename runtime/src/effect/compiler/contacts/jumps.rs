//! Keeps a shape from sweeping the way that it has jumped, as one does that follows a clock which wraps.
//!
//! Only the shape's inputs can tell. In the middle of a step, a shape that travels is about halfway,
//! and one that jumps is at one of the ends.

use super::Step;
use crate::effect::compiler::motion::State;
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope};
use crate::effect::modules::{self, Usage};
use std::array::from_fn;

const START: &str = "
    let has_jumped = distance(middle, (before + now) / 2) > 0.4 * distance(before, now);
    let start = if(has_jumped, now, before);";

/// The values of the module's shape in the middle of the step.
pub(super) fn middle(scope: &mut Scope, step: &Step, module: &Usage) -> Result<Locals> {
    scope.aside(|scope| {
        let (start, end, graph) = (step.start, State::of(scope), &mut *scope.graph);
        let half = graph.constant(0.5);
        let middle = State {
            moment: half,
            age: graph.mix(start.age, end.age, half),
            position: from_fn(|axis| graph.mix(start.position[axis], end.position[axis], half)),
            velocity: from_fn(|axis| graph.mix(start.velocity[axis], end.velocity[axis], half)),
        };
        middle.show(scope);
        modules::set_up_shape(scope, module.node)
    })
}

/// Has each of the `moving` values that jumps start the step where it ends it.
pub(super) fn leave_out(
    scope: &mut Scope,
    moving: &[&str],
    before: &mut Locals,
    middle: &Locals,
    now: &Locals,
) -> Result<()> {
    for name in moving {
        let values = [("before", &*before), ("middle", middle), ("now", now)];
        let values = Locals::of(&values.map(|(when, values)| (when, values.get(name))));
        before.set(name, modules::run(scope, values, START, 0)?.get("start"));
    }
    Ok(())
}
