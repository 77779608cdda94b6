//! Keeps `age` and `rotation` precise in particles that are meant to stay.
//!
//! In `f32` an age of hours drifts, and one of days stops. So such a particle keeps what rounding
//! has lost in a hidden attribute, and its `update` sees the age as a wide value. For its first
//! seconds nothing is lost, and every result has the bits that it would have without.

use crate::effect::expression::{Scope, Term, Variable};
use crate::effect::ir::Id;
use crate::effect::modules::Usage;
use std::f32::consts::TAU;

/// What is to be added to the stored age, to give the true one.
const LOST: &str = "age.lost";
/// A particle is meant to stay if `spawn` is known to give it a lifetime of up to so many seconds, or more.
const LEAST_LIFETIME: f32 = 3600.0;
/// The base of the age is a multiple of this many seconds.
const BASE_PERIOD: f32 = 16.0;

/// Up to this age, a rotation that adds up counts its turns.
const COUNTS_TURNS: f32 = 60.0;

/// Whether that holds for the particle that `spawn` has just made.
pub(super) fn is_meant_to_stay(scope: &mut Scope) -> bool {
    let lifetime = scope.built_in("lifetime").id();
    scope.graph.most(lifetime).is_some_and(|seconds| seconds >= LEAST_LIFETIME)
}

/// Takes whole turns out of the rotation that `stack` has set, where it would grow until it lost its
/// precision. A rotation that the stack reads is left as it is.
pub(super) fn wrap_rotation(scope: &mut Scope, stack: &[Usage], is_meant_to_stay: bool) {
    let turns_it = |module: &Usage| module.assigns == ["rotation"];
    let adds_up = |module: &Usage| turns_it(module) && module.accumulates;
    if !stack.iter().any(turns_it) || stack.iter().any(|it| it.reads("rotation") && !adds_up(it)) {
        return;
    }
    let [angle, age] = ["rotation", "age"].map(|name| scope.built_in(name).id());
    let graph = &mut *scope.graph;
    let mut angle = graph.reduce(angle, TAU);
    if is_meant_to_stay && stack.iter().any(adds_up) {
        let (turns, is_old) = (graph.mul(angle, 1.0 / TAU), graph.less(COUNTS_TURNS, age));
        let turns = graph.round(turns);
        let turns = graph.and(is_old, turns);
        angle = graph.mul_add(turns, -TAU, angle);
    }
    *scope.built_in("rotation") = Term::float(angle);
}

/// An age at the start of a step, in its two parts.
pub(super) struct OldAge {
    base: Id,
    near: Id,
}

impl OldAge {
    /// Adds the attribute to a particle that `spawn` has just made.
    pub(super) fn declare(scope: &mut Scope) {
        let zero = Term::float(scope.graph.constant(0.0));
        scope.variables.push(Variable { assigned: true, ..Variable::new(LOST, zero, false) });
    }

    /// Makes the scope's age a wide value, if the particle has the attribute.
    pub(super) fn begin_step(scope: &mut Scope) -> Option<Self> {
        let (lost, age) = (scope.variable(LOST)?.value.id(), scope.built_in("age").id());
        let graph = &mut *scope.graph;
        let periods = graph.mul(age, 1.0 / BASE_PERIOD);
        let periods = graph.floor(periods);
        let base = graph.mul(periods, BASE_PERIOD);
        let near = graph.sub(age, base);
        let near = graph.add(near, lost);
        *scope.built_in("age") = Term::float(scope.graph.wide(near, &[base]));
        Some(Self { base, near })
    }

    pub(super) fn end_step(self, scope: &mut Scope) {
        let graph = &mut *scope.graph;
        let near = graph.add(self.near, scope.dt);
        let age = graph.add(self.base, near);
        let kept = graph.sub(age, self.base);
        let lost = graph.sub(near, kept);
        // A driver that reorders sums would find this to be zero.
        graph.mark_threshold(lost);
        *scope.built_in("age") = Term::float(age);
        *scope.built_in(LOST) = Term::float(lost);
    }
}
