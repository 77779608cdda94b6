//! Takes values that decay to zero before they reach the denormals.
//!
//! A denormal times 0.9 rounds back to itself, so a decaying value would stay there for good, and
//! many processors take 20 times as long over it. The flush is part of the program and not a mode
//! of the processor, so it gives the same bits everywhere.

use crate::effect::expression::{Scope, Stage};
use crate::effect::modules::{Role, Usage};

/// A position or a velocity ends here, while its square is still a normal number.
pub(super) const LEAST_MOTION: f32 = 1e-15;

/// Flushes the velocity if one of `modules` can make it decay.
pub(super) fn flush_velocity(scope: &mut Scope, modules: &[&Usage]) {
    let decays = |module: &&Usage| match module.role {
        Role::Drag => true,
        Role::Force => module.reads("velocity"),
        Role::AfterMove => false,
        _ => module.assigns.contains(&"velocity"),
    };
    if modules.iter().any(decays) {
        flush(scope, "velocity");
    }
}

/// Flushes each attribute that one of `modules` computes from an exponential, or from an attribute
/// that one of them assigns to. Any other cannot go on shrinking.
pub(super) fn flush_attributes(scope: &mut Scope, modules: &[Usage]) {
    let mut assigned: Vec<&str> = modules.iter().flat_map(|it| &it.assigns).copied().collect();
    assigned.sort_unstable();
    assigned.dedup();
    assigned.extend(["exp", "pow"]);
    // The system stage can also read its own attributes as `system.name`.
    assigned.extend((scope.stage == Stage::SystemUpdate).then_some("system"));
    for module in modules.iter().filter(|module| assigned.iter().any(|name| module.reads(name))) {
        module.assigns.iter().for_each(|name| flush(scope, name));
    }
}

fn flush(scope: &mut Scope, attribute: &str) {
    let is_motion = ["position", "velocity"].contains(&attribute);
    let least = if is_motion { LEAST_MOTION } else { f32::MIN_POSITIVE };
    let variable = scope.variables.iter_mut().find(|variable| variable.name == attribute);
    if let Some(variable) = variable.filter(|variable| variable.value.ty.is_real()) {
        variable.value = variable.value.map(|part| scope.graph.flush(part, least));
    }
}
