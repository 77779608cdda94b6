//! Solves a step of forces that depend on the velocity.
//!
//! Such forces are brought into the form `dv/dt = a - k v + C v`: an acceleration, a drag rate, and a
//! matrix that couples the axes, as a magnetic force does. While those three are constant the solution
//! is an exponential, which is stable in a step of any length. If they depend on the velocity in their
//! turn, as the rate of quadratic drag does, they are taken at its mean, and a step in which they act
//! strongly is divided into parts.

use super::motion::Decay;
use crate::effect::ir::{Graph, Id, Matrix, Vector};
use std::array::from_fn;

/// For each part of a step but the last, how many square roots of the braking that is still to come it
/// takes on. Quadratic drag then leaves about the same share of the speed in each part.
const ROOTS: [usize; 3] = [2, 2, 1];
/// A part is not shortened below this strength.
const GENTLE: f32 = 0.25;
/// A law counts as no stronger than this. One that divides by the speed is without bound at rest.
const STRONGEST: f32 = 1000.0;
/// A stronger coupling is scaled down with all the forces, since its inverse would be lost in rounding.
const STRONGEST_COUPLING: f32 = 64.0;

/// The denominator of the (3, 4) Padé approximant of `exp(z)`, from the constant term up. That keeps
/// the phase of a turn by a radian to 1e-6, and falls to zero for strong drag.
const DENOMINATOR: [f32; 5] = [1.0, -4.0 / 7.0, 1.0 / 7.0, -2.0 / 105.0, 1.0 / 840.0];
/// The numerator that makes it `(exp(z) - 1 - z) / z²`.
const NUMERATOR: [f32; 4] = [0.5, -5.0 / 42.0, 1.0 / 56.0, -1.0 / 840.0];

/// The forces of a step. `impulse` and `coupling` have been multiplied by its length.
#[derive(Clone, Copy)]
pub(super) struct VelocityLaw {
    pub(super) impulse: Vector,
    pub(super) rate: Id,
    pub(super) coupling: Matrix,
    /// About the angle by which the coupling turns a velocity in the step.
    pub(super) turn: Id,
}

/// The velocity at the end of some time, and its mean over that time.
#[derive(Clone, Copy)]
pub(super) struct Solution {
    pub(super) last: Vector,
    pub(super) mean: Vector,
}

impl VelocityLaw {
    /// Follows `first` for `dt`. The law is a function of the velocity `unknowns`. A solution that
    /// `is_estimate` takes the step in one part.
    pub(super) fn solve(
        self,
        graph: &mut Graph,
        unknowns: Vector,
        first: Vector,
        dt: Id,
        is_estimate: bool,
    ) -> Solution {
        let (zero, whole) = (graph.constant(0.0), graph.constant(1.0));
        if !graph.depends_on(&self.words(), unknowns) {
            return self.hold(graph, first, dt, whole);
        }
        let mut so_far = Solution { last: first, mean: [zero; 3] };
        let (mut rest, mut goes_on) = (whole, graph.constant(u32::MAX));
        let roots = if is_estimate { &[][..] } else { &ROOTS };
        for roots in roots.iter().copied().map(Some).chain([None]) {
            let at_start = self.at(graph, unknowns, so_far.last, dt);
            let strength = at_start.strength(graph, dt);
            let strength = graph.min(strength, STRONGEST);
            let share = roots.map_or(rest, |roots| share_of(graph, strength, rest, roots));
            let expected = at_start.expected_mean(graph, so_far.last, dt, strength, share);
            let part = self.at(graph, unknowns, expected, dt).hold(graph, so_far.last, dt, share);

            // A back end can skip the parts that no particle of a run needs.
            for axis in 0..3 {
                let mean = graph.mul_add(part.mean[axis], share, so_far.mean[axis]);
                so_far.mean[axis] = graph.select(goes_on, mean, so_far.mean[axis]);
                so_far.last[axis] = graph.select(goes_on, part.last[axis], so_far.last[axis]);
            }
            let left = graph.sub(rest, share);
            rest = graph.select(goes_on, left, zero);
            goes_on = graph.less(zero, rest);
        }
        so_far
    }

    fn words(self) -> Vec<Id> {
        [&self.impulse[..], self.coupling.as_flattened(), &[self.rate]].concat()
    }

    fn at(mut self, graph: &mut Graph, unknowns: Vector, velocity: Vector, dt: Id) -> Self {
        let [x, y, z] = self.impulse;
        let mut words = [x, y, z, self.rate, self.turn];
        graph.substitute(&mut words, unknowns, velocity);
        let [x, y, z, rate, turn] = words;
        self = Self { impulse: [x, y, z], rate, turn, ..self };
        // A back end can skip only what is made after the mask that it waits on.
        self.is_coupled(graph, dt);
        graph.substitute(self.coupling.as_flattened_mut(), unknowns, velocity);
        self
    }

    /// The `turn`, plus the exponent by which drag shrinks a velocity in the step.
    fn strength(self, graph: &mut Graph, dt: Id) -> Id {
        let rate = graph.abs(self.rate);
        graph.mul_add(rate, dt, self.turn)
    }

    /// A force in the instance's frame has a coupling that is only rounding, until that frame turns.
    fn is_coupled(self, graph: &mut Graph, dt: Id) -> Id {
        if graph.number(self.turn) == Some(0.0) {
            return graph.constant(0u32);
        }
        let strength = self.strength(graph, dt);
        let rounding = graph.mul(strength, 1e-5);
        graph.less(rounding, self.turn)
    }

    /// The mean velocity in the next `share` of the step, from the force at its start. Under quadratic
    /// drag it is `first / sqrt(1 + strength * share)`, which is right to a few percent at any strength.
    fn expected_mean(
        self,
        graph: &mut Graph,
        first: Vector,
        dt: Id,
        strength: Id,
        share: Id,
    ) -> Vector {
        let square = graph.mul_add(strength, share, 1.0);
        let root = graph.sqrt(square);
        let divisor = graph.add(square, root);
        let weight = graph.div(share, divisor);
        let exponent = graph.mul(self.rate, dt);
        let is_coupled = self.is_coupled(graph, dt);
        let coupled = graph.transform(self.coupling, first, self.impulse);
        from_fn(|axis| {
            let dragged = graph.mul(first[axis], exponent);
            let impulse = graph.select(is_coupled, coupled[axis], self.impulse[axis]);
            let change = graph.sub(impulse, dragged);
            graph.mul_add(change, weight, first[axis])
        })
    }

    /// The solution over a `share` of the step, for a law that stays as it is.
    fn hold(self, graph: &mut Graph, first: Vector, dt: Id, share: Id) -> Solution {
        let seconds = graph.mul(dt, share);
        let decay = Decay::new(graph, self.rate, seconds);
        let weight = graph.mul(decay.mean, share);
        let last: Vector = from_fn(|axis| {
            let gained = graph.mul(self.impulse[axis], weight);
            graph.mul_add(first[axis], decay.left, gained)
        });
        let mean = from_fn(|axis| graph.mix(last[axis], first[axis], decay.first_weight));

        let is_coupled = self.is_coupled(graph, dt);
        if graph.bits(is_coupled) == Some(0) {
            return Solution { last, mean };
        }
        let strength = self.strength(graph, dt);
        let most = graph.div(STRONGEST_COUPLING, strength);
        let share = graph.min(most, share);
        let coupled = self.hold_coupled(graph, first, dt, share);
        Solution {
            last: from_fn(|axis| graph.select(is_coupled, coupled.last[axis], last[axis])),
            mean: from_fn(|axis| graph.select(is_coupled, coupled.mean[axis], mean[axis])),
        }
    }

    /// The same with matrices. Those of a linear force are computed once for an instance. It takes two
    /// halves, since the approximant alone leaves up to 5% of a velocity that should be gone.
    fn hold_coupled(self, graph: &mut Graph, first: Vector, dt: Id, share: Id) -> Solution {
        let (drag, share) = (graph.mul(self.rate, dt), graph.mul(share, 0.5));
        let exponent: Matrix = from_fn(|row| {
            from_fn(|column| {
                let entry = self.coupling[row][column];
                let entry = if row == column { graph.sub(entry, drag) } else { entry };
                graph.mul(entry, share)
            })
        });
        let identity = from_fn(|row| from_fn(|at| graph.constant(f32::from(row == at))));
        let mut powers = [identity; DENOMINATOR.len()];
        for n in 1..powers.len() {
            powers[n] = product(graph, powers[n - 1], exponent);
        }
        let [numerator, denominator] =
            [&NUMERATOR[..], &DENOMINATOR].map(|it| weighted_sum(graph, &powers, it));
        let reciprocal = inverse(graph, denominator);
        let response = product(graph, reciprocal, numerator);

        let impulse = self.impulse.map(|part| graph.mul(part, share));
        let half = |graph: &mut Graph, first: Vector| {
            let first_change = graph.transform(exponent, first, impulse);
            let mean = graph.transform(response, first_change, first);
            let change = graph.transform(exponent, mean, impulse);
            Solution { last: graph.add_vectors(first, change), mean }
        };
        let early = half(graph, first);
        let late = half(graph, early.last);
        let sum = graph.add_vectors(early.mean, late.mean);
        Solution { last: late.last, mean: sum.map(|part| graph.mul(part, 0.5)) }
    }
}

/// How much of the step the next part takes, if the share `rest` is left.
fn share_of(graph: &mut Graph, strength: Id, rest: Id, roots: usize) -> Id {
    let braking = graph.mul_add(strength, rest, 1.0);
    let own = (0..roots).fold(braking, |braking, _| graph.sqrt(braking));
    let own = graph.sub(own, 1.0);
    let (own, strength) = (graph.max(own, GENTLE), graph.max(strength, 1e-9));
    let share = graph.div(own, strength);
    graph.min(share, rest)
}

fn product(graph: &mut Graph, a: Matrix, b: Matrix) -> Matrix {
    a.map(|row| from_fn(|column| graph.dot(&row, &b.map(|it| it[column]))))
}

fn weighted_sum(graph: &mut Graph, matrices: &[Matrix], weights: &[f32]) -> Matrix {
    let zero = graph.constant(0.0);
    from_fn(|row| {
        from_fn(|column| {
            let terms = matrices.iter().zip(weights);
            terms.fold(zero, |sum, (it, &weight)| graph.mul_add(it[row][column], weight, sum))
        })
    })
}

fn inverse(graph: &mut Graph, rows: Matrix) -> Matrix {
    let columns: Matrix = from_fn(|n| graph.cross(rows[(n + 1) % 3], rows[(n + 2) % 3]));
    let determinant = graph.dot(&rows[0], &columns[0]);
    let factor = graph.div(1.0, determinant);
    from_fn(|row| from_fn(|column| graph.mul(columns[column][row], factor)))
}
