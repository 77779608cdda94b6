//! Integrates a particle's forces and drag over one step.
//!
//! The forces are evaluated once, in the middle of the step, and their sum `a` and the total drag
//! rate `k` are held for all of it. `dv/dt = a - k v` is then solved exactly. So the order of the
//! modules does not matter, and constant forces give the same path at any frame rate. With no drag
//! this is the leapfrog method, which keeps the energy of an orbit or a spring.
//!
//! Leapfrog swings a little too fast, and over many long steps that adds up. In a long step, forces
//! therefore see a position that is moved by `a dt² / 12`. That is Takahashi and Imada's correction,
//! which leaves an error of the fourth order in the period.

use crate::effect::document::Result;
use crate::effect::expression::{Locals, Scope, Term};
use crate::effect::ir::{Frequency, Graph, Id, Vector};
use crate::effect::modules::{self, Role, Usage};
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
    first_weight: Id,
}

impl Decay {
    /// All three come from the series `g` of `(exp(z) - 1 - z) / z²`, so nothing cancels near zero.
    /// Where the series is cut short, the terminal speed and the stopping distance are still exact.
    fn new(graph: &mut Graph, rate: Id, dt: Id) -> Self {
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
    /// The velocity that the inputs of built-in forces see.
    middle_velocity: Vector,
    /// Whether the step is long, and what the position that forces see is then moved by.
    correction: Option<(Id, Vector)>,
    /// Whether any module drags.
    has_drag: bool,
    /// The velocity that the step would end with if there were no drag, less `impulse`.
    free_velocity: Vector,
    /// What built-in modules add, kept apart because it is often the same for every particle.
    impulse: Vector,
    /// The sum of the drag rates.
    rate: Id,
    pub(super) decay: Decay,
}

impl Motion {
    pub(super) fn new(scope: &mut Scope, start: State, has_drag: bool) -> Self {
        let zero = scope.graph.constant(0.0);
        let motion = Self {
            start,
            middle_velocity: start.velocity,
            correction: None,
            has_drag,
            free_velocity: start.velocity,
            impulse: [zero; 3],
            rate: zero,
            decay: Decay::new(scope.graph, zero, scope.dt),
        };
        motion.drift(scope);
        motion
    }

    /// Lets the forces see the mean of the first velocity and an estimate of the last. Where
    /// `is_long` is set, that estimate corrects the position too.
    pub(super) fn expect(&mut self, scope: &mut Scope, last_velocity: Vector, is_long: Id) {
        let (graph, first) = (&mut *scope.graph, self.start.velocity);
        let (half, seconds) = (graph.constant(0.5), graph.mul(scope.dt, 1.0 / 12.0));
        self.middle_velocity = from_fn(|axis| graph.mix(first[axis], last_velocity[axis], half));
        let offset = from_fn(|axis| {
            let change = graph.sub(last_velocity[axis], first[axis]);
            graph.mul(change, seconds)
        });
        self.correction = Some((is_long, offset));
    }

    /// Compiles a module that stands before the move. With `feeds_a_force` it computes an input of a
    /// later force, and so sees the middle of the step too.
    pub(super) fn apply(
        &mut self,
        scope: &mut Scope,
        module: &Usage,
        feeds_a_force: bool,
    ) -> Result<()> {
        let outside = State::of(scope);
        let is_undragged = scope.graph.number(self.rate) == Some(0.0);
        let velocity = match module.role {
            Role::Force | Role::Drag => self.middle_velocity,
            Role::CustomForce if is_undragged => {
                self.take_velocity(scope.graph, outside.velocity);
                outside.velocity
            }
            Role::CustomForce => self.free_velocity,
            _ if feeds_a_force => outside.velocity,
            _ => {
                modules::apply(scope, module.node, &[])?;
                let assigned = scope.built_in("velocity").vector();
                if assigned != outside.velocity && is_undragged {
                    self.take_velocity(scope.graph, assigned);
                } else if assigned != outside.velocity {
                    self.keep_change(scope.graph, outside.velocity, assigned);
                }
                return Ok(());
            }
        };
        State { velocity, ..self.middle(scope) }.show(scope);
        let results = modules::apply(scope, module.node, &[])?;
        let assigned = scope.built_in("velocity").vector();
        outside.show(scope);
        match module.role {
            Role::Force => {
                let sum = if self.has_drag { &mut self.impulse } else { &mut self.free_velocity };
                *sum = scope.graph.add_vectors(*sum, results.get("impulse").vector());
            }
            Role::Drag => self.add_drag(scope, results.get("rate").id(), results.get("air")),
            Role::CustomForce => self.free_velocity = assigned,
            _ => return Ok(()),
        }
        self.update_velocity(scope);
        Ok(())
    }

    /// The state in the middle of the step.
    fn middle(&self, scope: &mut Scope) -> State {
        let position = scope.built_in("position").vector();
        let graph = &mut *scope.graph;
        let half = graph.mul(scope.dt, 0.5);
        let mut position =
            from_fn(|axis| graph.mul_add(self.start.velocity[axis], half, position[axis]));
        if let Some((is_long, offset)) = self.correction {
            let corrected = graph.add_vectors(position, offset);
            position = from_fn(|axis| graph.select(is_long, corrected[axis], position[axis]));
        }
        State {
            moment: graph.mul_add(self.start.moment, 0.5, 0.5),
            age: graph.add(self.start.age, half),
            position,
            velocity: self.middle_velocity,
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

    /// Drag toward `air` is drag toward zero, and an acceleration of `rate * air`.
    fn add_drag(&mut self, scope: &mut Scope, rate: Id, air: Term) {
        let share = scope.graph.mul(rate, scope.dt);
        self.impulse =
            from_fn(|axis| scope.graph.mul_add(air.ids[axis], share, self.impulse[axis]));
        self.rate = scope.graph.add(self.rate, rate);
        self.decay = Decay::new(scope.graph, self.rate, scope.dt);
    }

    fn update_velocity(&self, scope: &mut Scope) {
        // `finish` finds these nodes again. Making them first lets a back end overwrite the
        // velocity in place.
        self.drift(scope);
        let graph = &mut *scope.graph;
        let velocity = from_fn(|axis| {
            let (first, free) = (self.start.velocity[axis], self.free_velocity[axis]);
            let mut impulse = self.impulse[axis];
            if graph.number(self.rate) == Some(0.0) {
                return graph.add(free, impulse);
            }
            if free != first {
                let change = graph.sub(free, first);
                impulse = graph.add(impulse, change);
            }
            let gained = graph.mul(impulse, self.decay.mean);
            graph.mul_add(first, self.decay.left, gained)
        });
        assign_velocity(scope, velocity);
    }

    /// The position after the first velocity's part of the move, and the seconds that are left for
    /// the last velocity.
    fn drift(&self, scope: &mut Scope) -> (Vector, Id) {
        let position = scope.built_in("position").vector();
        let graph = &mut *scope.graph;
        let first = graph.mul(scope.dt, self.decay.first_weight);
        let last = match graph.number(self.decay.first_weight) {
            Some(0.5) => first,
            _ => graph.sub(scope.dt, first),
        };
        (from_fn(|axis| graph.mul_add(self.start.velocity[axis], first, position[axis])), last)
    }

    /// Moves the particle to the end of the step.
    pub(super) fn finish(&self, scope: &mut Scope) {
        let ((position, seconds), velocity) = (self.drift(scope), scope.built_in("velocity").ids);
        let position = from_fn(|axis| scope.graph.mul_add(velocity[axis], seconds, position[axis]));
        set_vector(scope, "position", position);
    }
}

/// Compiles a module so that a force changes the velocity at once, by itself.
pub(super) fn apply_in_order(scope: &mut Scope, module: &Usage) -> Result<Locals> {
    let results = modules::apply(scope, module.node, &[])?;
    let velocity = scope.built_in("velocity").vector();
    let graph = &mut *scope.graph;
    let velocity = match module.role {
        Role::Force => graph.add_vectors(velocity, results.get("impulse").vector()),
        Role::Drag => {
            let rate = graph.negate(results.get("rate").id());
            let exponent = graph.mul(rate, scope.dt);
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
