//! Integrates a particle's forces and drag over one step.
//!
//! The forces are evaluated once, in the middle of the step, and their sum `a` and the total drag
//! rate `k` are held for all of it. `dv/dt = a - k v` is then solved exactly. So the order of the
//! modules does not matter, and constant forces give the same path at any frame rate. With no drag
//! this is the leapfrog method, which keeps the energy of an orbit or a spring.
//!
//! Leapfrog swings a little too fast, and over many steps that adds up. Forces can therefore see a
//! position that is moved by `a dt² / 12`. That is Takahashi and Imada's correction, which leaves an
//! error of the fourth order in the period. `forces.rs` decides which forces get it.
//!
//! If forces depend on the velocity, they are compiled with that as an unknown, and
//! `velocity_law.rs` solves for it.

use super::denormals::LEAST_MOTION;
use super::feedback;
use super::velocity_law::{Solution, VelocityLaw};
use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term};
use crate::effect::ir::{Frequency, Graph, Id, Linear, Matrix, Vector};
use crate::effect::modules::{Role, Usage};
use std::array::from_fn;

/// A particle's position and velocity, and the scope's time, at one moment of the step.
#[derive(Clone, Copy)]
pub(super) struct State {
    pub(super) moment: Id,
    pub(super) age: Id,
    pub(super) position: Vector,
    pub(super) velocity: Vector,
}

impl State {
    pub(super) fn of(scope: &mut Scope) -> Self {
        let [position, velocity] = ["position", "velocity"].map(|it| scope.built_in(it).vector());
        Self { moment: scope.moment, age: scope.built_in("age").id(), position, velocity }
    }

    /// Makes this what expressions see.
    pub(super) fn show(self, scope: &mut Scope) {
        scope.moment = self.moment;
        *scope.built_in("age") = Term::float(self.age);
        set_vector(scope, "position", self.position);
        set_vector(scope, "velocity", self.velocity);
    }
}

fn set_vector(scope: &mut Scope, attribute: &str, vector: Vector) {
    scope.built_in(attribute).ids[..3].copy_from_slice(&vector);
}

/// What a step's drag does, as functions of `z`, the rate times the step.
#[derive(Clone, Copy)]
pub(super) struct Decay {
    /// `exp(-z)`: the share of the first velocity that is left at the end.
    pub(super) left: Id,
    /// `(1 - exp(-z)) / z`: the mean of that share over the step. It is also what is left of an
    /// impulse that is spread over the step.
    pub(super) mean: Id,
    /// The weight of the first velocity in the mean velocity. The last velocity has the rest.
    pub(super) first_weight: Id,
}

impl Decay {
    /// All three come from the series `g` of `(exp(z) - 1 - z) / z²`, so nothing cancels near zero.
    /// Where the series is cut short, the terminal speed and the stopping distance are still exact.
    pub(super) fn new(graph: &mut Graph, rate: Id, dt: Id) -> Self {
        let mut series = [0.5; 10];
        for n in 1..series.len() {
            series[n] = series[n - 1] / (n + 2) as f32;
        }
        // A rate of each particle's own is paid for by each, and gets a shorter series.
        let terms = if graph.frequency(rate) == Frequency::Particle { 5 } else { series.len() };
        let z = graph.mul(rate, dt);
        let z = graph.max(-3.0, z);
        let bounded = graph.min(z, 24.0);
        let g = graph.polynomial(bounded, &series[..terms]);
        let growth = graph.mul_add(z, g, 1.0);
        let inverse = graph.div(1.0, growth);
        let divisor = graph.add(inverse, z);
        let mean = graph.div(1.0, divisor);
        Self { left: graph.mul(inverse, mean), mean, first_weight: graph.mul(g, inverse) }
    }
}

/// The forces of one step, as far as they have been compiled. The scope's `velocity` is always the
/// one that they would end the step with.
#[derive(Clone)]
pub(super) struct Motion {
    start: State,
    /// The seconds for which the particle moves.
    pub(super) dt: Id,
    /// What stands for the velocity in the inputs of built-in forces, until it is solved for.
    unknowns: Option<Vector>,
    solution: Option<Solution>,
    /// What a corrected position is moved by.
    correction: Option<Vector>,
    /// Whether any module drags.
    has_drag: bool,
    /// The velocity that the step would end with if there were no drag, less `impulse`.
    free_velocity: Vector,
    /// What built-in modules add, kept apart because it is often the same for every particle.
    impulse: Vector,
    /// The sum of the drag rates.
    rate: Id,
    /// What the impulse gains for each unit of the unknowns, other than by drag.
    coupling: Matrix,
    /// See [`VelocityLaw::turn`].
    turn: Id,
    /// All that forces add, the effect's own among them.
    pushed: Vector,
    pub(super) decay: Decay,
}

impl Motion {
    pub(super) fn new(scope: &mut Scope, start: State, dt: Id, has_drag: bool) -> Self {
        let zero = scope.graph.constant(0.0);
        let motion = Self {
            start,
            dt,
            unknowns: None,
            solution: None,
            correction: None,
            has_drag,
            free_velocity: start.velocity,
            impulse: [zero; 3],
            rate: zero,
            coupling: [[zero; 3]; 3],
            turn: zero,
            pushed: [zero; 3],
            decay: Decay::new(scope.graph, zero, dt),
        };
        motion.drift(scope);
        motion
    }

    /// Makes the correction of the position from an estimate of the last velocity.
    pub(super) fn expect(&mut self, graph: &mut Graph, last_velocity: Vector) {
        let seconds = graph.mul(self.dt, 1.0 / 12.0);
        self.correction = Some(from_fn(|axis| {
            let change = graph.sub(last_velocity[axis], self.start.velocity[axis]);
            graph.mul(change, seconds)
        }));
    }

    /// Has the forces from here on be functions of the velocity, until [`solve`](Self::solve).
    pub(super) fn leave_velocity_unknown(&mut self, graph: &mut Graph) {
        (self.unknowns, self.has_drag) = (Some(graph.unknowns()), true);
    }

    /// Compiles a module before the move that has no part in a force.
    pub(super) fn apply_other(&mut self, scope: &mut Scope, module: &Usage) -> Result<()> {
        let before = scope.built_in("velocity").vector();
        feedback::apply(scope, module)?;
        let assigned = scope.built_in("velocity").vector();
        if assigned != before && scope.graph.number(self.rate) == Some(0.0) {
            self.take_velocity(scope.graph, assigned);
        } else if assigned != before {
            self.keep_change(scope.graph, before, assigned);
        }
        Ok(())
    }

    /// Compiles a force, or a module that computes an input of one. It sees the middle of the step, and
    /// the corrected position where the mask `corrects` is set.
    pub(super) fn apply_force(
        &mut self,
        scope: &mut Scope,
        module: &Usage,
        sees_mean_velocity: bool,
        corrects: Id,
    ) -> Result<()> {
        let outside = State::of(scope);
        let velocity = match module.role {
            _ if sees_mean_velocity => self.unknowns.unwrap_or(self.start.velocity),
            Role::CustomForce if scope.graph.number(self.rate) == Some(0.0) => {
                self.take_velocity(scope.graph, outside.velocity);
                outside.velocity
            }
            Role::CustomForce => self.free_velocity,
            _ => outside.velocity,
        };
        let middle = self.middle(scope, velocity, corrects);
        let is_spring = module.role == Role::Force && scope.graph.bits(corrects) == Some(u32::MAX);
        let position = if is_spring { scope.graph.unknowns() } else { middle.position };
        State { position, ..middle }.show(scope);
        let results = feedback::apply(scope, module)?;
        let assigned = scope.built_in("velocity").vector();
        outside.show(scope);
        match module.role {
            Role::Force if is_spring => {
                let impulse = results.get("impulse").vector();
                let impulse = spring_at(scope.graph, impulse, position, middle.position);
                self.add_impulse(scope.graph, impulse);
            }
            Role::Force => self.add_impulse(scope.graph, results.get("impulse").vector()),
            Role::Drag => {
                // Drag toward the air is drag toward zero, and an acceleration of `rate * air`.
                let (rate, graph) = (results.get("rate").id(), &mut *scope.graph);
                let share = graph.mul(rate, self.dt);
                let impulse = results.get("air").vector().map(|part| graph.mul(part, share));
                self.add_impulse(graph, impulse);
                self.add_rate(graph, rate);
            }
            Role::CustomForce => {
                self.free_velocity = assigned;
                let change = from_fn(|axis| scope.graph.sub(assigned[axis], velocity[axis]));
                self.pushed = scope.graph.add_vectors(self.pushed, change);
            }
            _ => return Ok(()),
        }
        self.update_velocity(scope);
        Ok(())
    }

    /// The state in the middle of the step.
    fn middle(&self, scope: &mut Scope, velocity: Vector, corrects: Id) -> State {
        let position = scope.built_in("position").vector();
        let graph = &mut *scope.graph;
        let half = graph.mul(self.dt, 0.5);
        let mut position =
            from_fn(|axis| graph.mul_add(self.start.velocity[axis], half, position[axis]));
        if let Some(offset) = self.correction {
            let corrected = graph.add_vectors(position, offset);
            position = from_fn(|axis| graph.select(corrects, corrected[axis], position[axis]));
        }
        State {
            moment: graph.mul_add(self.start.moment, 0.5, 0.5),
            age: graph.add(self.start.age, half),
            position,
            velocity,
        }
    }

    /// Goes on from `velocity`, which holds all the forces so far. There has been no drag yet.
    fn take_velocity(&mut self, graph: &mut Graph, velocity: Vector) {
        (self.free_velocity, self.impulse) = (velocity, [graph.constant(0.0); 3]);
    }

    /// Keeps a change that a module has made to the dragged velocity, for the forces after it.
    fn keep_change(&mut self, graph: &mut Graph, from: Vector, to: Vector) {
        for axis in (0..3).filter(|&axis| from[axis] != to[axis]) {
            let change = graph.sub(to[axis], from[axis]);
            let change = graph.div(change, self.decay.mean);
            self.impulse[axis] = graph.add(self.impulse[axis], change);
        }
    }

    fn add_impulse(&mut self, graph: &mut Graph, mut impulse: Vector) {
        if let Some(unknowns) = self.unknowns {
            let linear = graph.linear(impulse, unknowns);
            impulse = linear.constant;
            self.add_slopes(graph, linear);
        }
        self.pushed = graph.add_vectors(self.pushed, impulse);
        let sum = if self.has_drag { &mut self.impulse } else { &mut self.free_velocity };
        *sum = graph.add_vectors(*sum, impulse);
    }

    /// Takes in the part of an impulse that follows the velocity. What it does to all axes alike is drag.
    fn add_slopes(&mut self, graph: &mut Graph, Linear { mut slopes, factor, .. }: Linear) {
        let [x, y, z] = [0, 1, 2].map(|axis| slopes[axis][axis]);
        let sum = graph.add(x, y);
        let sum = graph.add(sum, z);
        let common = if x == y && y == z { x } else { graph.mul(sum, 1.0 / 3.0) };
        let mut magnitudes = graph.constant(0.0);
        for (axis, row) in slopes.iter_mut().enumerate() {
            let own = row[axis];
            row[axis] = if own == common { graph.constant(0.0) } else { graph.sub(own, common) };
            for (sum, &slope) in self.coupling[axis].iter_mut().zip(&*row) {
                *sum = graph.mul_add(slope, factor, *sum);
                let magnitude = graph.abs(slope);
                magnitudes = graph.mul_add(magnitude, 0.5, magnitudes);
            }
        }
        let (size, seconds) = (graph.abs(factor), graph.max(self.dt, 1e-20));
        self.turn = graph.mul_add(size, magnitudes, self.turn);
        let loss = graph.negate(common);
        let rate = graph.div(loss, seconds);
        let rate = graph.mul(rate, factor);
        self.add_rate(graph, rate);
    }

    fn add_rate(&mut self, graph: &mut Graph, rate: Id) {
        self.rate = graph.add(self.rate, rate);
        self.decay = Decay::new(graph, self.rate, self.dt);
    }

    /// All that the forces add along an axis, before drag.
    fn whole_impulse(&self, graph: &mut Graph, axis: usize) -> Id {
        let (first, free) = (self.start.velocity[axis], self.free_velocity[axis]);
        if free == first {
            return self.impulse[axis];
        }
        let change = graph.sub(free, first);
        graph.add(self.impulse[axis], change)
    }

    /// Finds the velocity that the forces have left unknown. What has been computed from it gets its
    /// mean.
    pub(super) fn solve(&mut self, scope: &mut Scope, is_estimate: bool) {
        let (unknowns, graph) = (self.unknowns.take().expect("it is unknown"), &mut *scope.graph);
        let impulse = from_fn(|axis| self.whole_impulse(graph, axis));
        let law =
            VelocityLaw { impulse, rate: self.rate, coupling: self.coupling, turn: self.turn };
        let mut solution = law.solve(graph, unknowns, self.start.velocity, self.dt, is_estimate);
        solution.last = solution.last.map(|part| graph.flush(part, LEAST_MOTION));

        let mut words: Vec<Id> = scope.variables.iter().flat_map(|it| it.value.ids).collect();
        words.push(self.rate);
        graph.substitute(&mut words, unknowns, solution.mean);
        for (variable, &ids) in scope.variables.iter_mut().zip(words.as_chunks().0) {
            variable.value.ids = ids;
        }
        self.decay = Decay::new(graph, words[words.len() - 1], self.dt);
        self.solution = Some(solution);
        assign_velocity(scope, solution.last);
    }

    fn update_velocity(&self, scope: &mut Scope) {
        // `finish` finds these nodes again. Making them first lets a back end overwrite the
        // velocity in place.
        self.drift(scope);
        let graph = &mut *scope.graph;
        let velocity = from_fn(|axis| {
            if graph.number(self.rate) == Some(0.0) {
                return graph.add(self.free_velocity[axis], self.impulse[axis]);
            }
            let impulse = self.whole_impulse(graph, axis);
            let gained = graph.mul(impulse, self.decay.mean);
            graph.mul_add(self.start.velocity[axis], self.decay.left, gained)
        });
        assign_velocity(scope, velocity);
    }

    /// The position after the first velocity's part of the move, and the seconds that are left for
    /// the last velocity.
    fn drift(&self, scope: &mut Scope) -> (Vector, Id) {
        let position = scope.built_in("position").vector();
        let graph = &mut *scope.graph;
        let first = graph.mul(self.dt, self.decay.first_weight);
        let last = match graph.number(self.decay.first_weight) {
            Some(0.5) => first,
            _ => graph.sub(self.dt, first),
        };
        (from_fn(|axis| graph.mul_add(self.start.velocity[axis], first, position[axis])), last)
    }

    /// How the path bends: from the middle of its chord to the control point of its Bézier curve. Under
    /// constant forces that is the same for all particles. `None` if only the path itself can tell.
    pub(super) fn bulge(&self, scope: &mut Scope) -> Option<Vector> {
        let ((_, seconds), graph) = (self.drift(scope), &mut *scope.graph);
        let seconds = graph.mul(seconds, self.decay.mean);
        let factor = graph.mul(seconds, -0.5);
        self.solution.is_none().then(|| self.pushed.map(|part| graph.mul(part, factor)))
    }

    /// Moves the particle to the end of the step.
    pub(super) fn finish(&self, scope: &mut Scope) {
        let ((position, seconds), velocity) = (self.drift(scope), scope.built_in("velocity").ids);
        let (from, graph) = (scope.built_in("position").vector(), &mut *scope.graph);
        let position = from_fn(|axis| {
            let Some(Solution { last, mean }) = self.solution else {
                return graph.mul_add(velocity[axis], seconds, position[axis]);
            };
            let moved = graph.mul_add(mean[axis], self.dt, from[axis]);
            if velocity[axis] == last[axis] {
                return moved;
            }
            // A module has set the velocity after the forces.
            let change = graph.sub(velocity[axis], last[axis]);
            graph.mul_add(change, seconds, moved)
        });
        set_vector(scope, "position", position);
    }
}

/// A spring's `impulse`, which is a function of `unknowns`, at a position. If its stiffness is the same
/// for all particles, that and the instance's rotation make one matrix.
fn spring_at(graph: &mut Graph, mut impulse: Vector, unknowns: Vector, position: Vector) -> Vector {
    let linear @ Linear { constant, factor, slopes } = graph.linear(impulse, unknowns);
    let is_shared = |&id: &Id| graph.frequency(id) < Frequency::Particle;
    if graph.number(factor) == Some(1.0)
        && slopes.as_flattened().iter().all(is_shared)
        && !graph.depends_on(&linear.words(), unknowns)
    {
        return graph.transform(slopes, position, constant);
    }
    graph.substitute(&mut impulse, unknowns, position);
    impulse
}

/// Compiles a module so that a force changes the velocity at once, by itself.
pub(super) fn apply_in_order(scope: &mut Scope, module: &Usage) -> Result<Locals> {
    let results = feedback::apply(scope, module)?;
    let velocity = scope.built_in("velocity").vector();
    let (dt, graph) = (feedback::seconds(scope, module.has_feedback), &mut *scope.graph);
    let velocity = match module.role {
        Role::Force => graph.add_vectors(velocity, results.get("impulse").vector()),
        Role::Drag => {
            let rate = graph.negate(results.get("rate").id());
            let exponent = graph.mul(rate, dt);
            let left = graph.exp(exponent);
            from_fn(|axis| graph.mix(results.get("air").ids[axis], velocity[axis], left))
        }
        _ => return Ok(results),
    };
    assign_velocity(scope, velocity);
    Ok(results)
}

fn assign_velocity(scope: &mut Scope, velocity: Vector) {
    set_vector(scope, "velocity", velocity);
    scope.variable("velocity").expect("it is built in").assigned = true;
}
