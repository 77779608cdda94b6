//! Keeps effects stable through the joined steps of a warm-up or a seek.
//!
//! A module has *feedback* if it advances a value by what the stack itself changes, as a spring does.
//! In too long a step that overshoots and grows without bound. So in a step that stands for several,
//! such a module takes only one. Ages, clocks and all other modules take them all.

use crate::effect::compiled::definition::column;
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope};
use crate::effect::ir::Id;
use crate::effect::modules::{self, Role, Usage};

/// Sets `has_feedback` in the modules of an `update` stack. Forces are integrated together, so they
/// all get it if one of them has it, and that is the result.
pub(super) fn mark(stack: &mut [Usage]) -> bool {
    let mut changing: Vec<&str> = stack.iter().flat_map(|it| &it.assigns).copied().collect();
    changing.extend(["position", "world_position", "velocity"]);
    changing.sort_unstable();
    changing.dedup();
    let mut in_motion = false;
    for module in stack.iter_mut().filter(|module| module.role != Role::AfterMove) {
        let is_own_sum = |name| module.accumulates && module.assigns == [name];
        // Noise is bounded, and pulls toward no place that a particle could overshoot.
        let feeds_back = module.node.group_name() != Some("CurlNoise")
            && changing.iter().any(|&name| module.reads(name) && !is_own_sum(name));
        in_motion |= feeds_back && (module.role.is_force() || module.assigns == ["velocity"]);
        module.has_feedback = feeds_back && module.reads("dt");
    }
    for force in stack.iter_mut().filter(|module| module.role.is_force()) {
        force.has_feedback = in_motion;
    }
    in_motion
}

/// The seconds of the scope's step that something takes.
pub(super) fn seconds(scope: &mut Scope, has_feedback: bool) -> Id {
    if !has_feedback {
        return scope.dt;
    }
    let graph = &mut *scope.graph;
    let ordinary = graph.instance(column::ORDINARY_STEP);
    let is_joined = graph.less(0.0, ordinary);
    let most = graph.select(is_joined, ordinary, f32::MAX);
    graph.min(scope.dt, most)
}

/// Compiles a module of an `update` stack, for the seconds that it takes.
pub(super) fn apply(scope: &mut Scope, module: &Usage) -> Result<Locals> {
    let own = seconds(scope, module.has_feedback);
    let whole = std::mem::replace(&mut scope.dt, own);
    let results = modules::apply(scope, module.node, &[]);
    scope.dt = whole;
    results
}
