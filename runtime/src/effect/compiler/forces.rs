//! Decides how much care the modules before the move need, and compiles them with it.
//!
//! Most forces are compiled once. Those that follow the velocity are solved for it. Those that follow
//! the position see a corrected one, which takes an estimate of the step first: a *spring*, whose force
//! is linear in the position, in every step, and any other only in long steps.

use super::motion::{Motion, State};
use super::order::Order;
use crate::effect::compiled::definition::LONG_STEP;
use crate::effect::document::{Diagnostic, Result};
use crate::effect::expression::Scope;
use crate::effect::ir::Id;
use crate::effect::modules::{self, Role, Usage};

const POSITIONS: [&str; 2] = ["position", "world_position"];

/// The modules before the move.
pub(super) struct Forces<'o, 'u, 't> {
    order: &'o Order<'u, 't>,
    /// For each, whether it computes an input of a later force.
    feeds: Vec<bool>,
    /// For each, whether it is a built-in force or feeds one.
    sees_mean_velocity: Vec<bool>,
}

impl<'o, 'u, 't> Forces<'o, 'u, 't> {
    pub(super) fn new(order: &'o Order<'u, 't>) -> Self {
        let each = |test: fn(&Usage) -> bool| -> Vec<bool> {
            order.before_move.iter().map(|module| test(module)).collect()
        };
        let built_in = each(|module| matches!(module.role, Role::Force | Role::Drag));
        let (forces, feeds_built_in) = (each(|it| it.role.is_force()), order.feeds(&built_in));
        let sees_mean_velocity = built_in.iter().zip(feeds_built_in).map(|(a, b)| a | b).collect();
        Self { order, feeds: order.feeds(&forces), sees_mean_velocity }
    }

    /// The forces and what feeds them, with their numbers.
    fn involved(&self) -> impl Iterator<Item = (usize, &Usage<'t>)> {
        let modules = self.order.before_move.iter().copied().enumerate();
        modules.filter(|&(index, module)| self.feeds[index] || module.role.is_force())
    }

    fn any_uses(&self, names: [&str; 2]) -> bool {
        self.involved().any(|(_, module)| names.iter().any(|name| module.depends_on(name)))
    }

    /// Noise costs too much to compute again.
    pub(super) fn corrects_long_steps(&self) -> bool {
        self.any_uses(POSITIONS) && !self.any_uses(["noise", "curl"])
    }

    fn follows_velocity(&self) -> bool {
        self.involved().any(|(index, it)| self.sees_mean_velocity[index] && it.reads("velocity"))
    }

    /// Compiles a newborn's first step. The error of a period comes from many steps, so this one needs
    /// no correction.
    pub(super) fn compile_birth(&self, scope: &mut Scope, motion: &mut Motion) -> Result<()> {
        let never = scope.graph.constant(0u32);
        self.apply(scope, motion, &vec![never; self.feeds.len()], false)
    }

    /// Compiles any later step.
    pub(super) fn compile_update(
        &self,
        scope: &mut Scope,
        motion: &mut Motion,
        may_be_long: bool,
    ) -> Result<()> {
        let [never, always] = [0, u32::MAX].map(|mask| scope.graph.constant(mask));
        let is_long = match may_be_long && self.corrects_long_steps() {
            true => scope.graph.less(LONG_STEP, motion.dt),
            false => never,
        };
        let springs = self.springs(scope)?.into_iter();
        let corrects: Vec<Id> = springs.map(|it| if it { always } else { is_long }).collect();
        if corrects.iter().any(|&it| it != never) {
            let estimate = scope.aside(|scope| {
                self.apply(scope, &mut motion.clone(), &corrects, true)?;
                Ok::<_, Diagnostic>(scope.built_in("velocity").vector())
            })?;
            motion.expect(scope.graph, estimate);
        }
        self.apply(scope, motion, &corrects, false)
    }

    /// `corrects` says for each module in which steps it sees the corrected position.
    fn apply(
        &self,
        scope: &mut Scope,
        motion: &mut Motion,
        corrects: &[Id],
        is_estimate: bool,
    ) -> Result<()> {
        let last_force = self.involved().last().map(|force| force.0);
        let is_solved = self.follows_velocity();
        if is_solved {
            motion.leave_velocity_unknown(scope.graph);
        }
        for (index, module) in self.order.before_move.iter().enumerate() {
            if self.feeds[index] || module.role.is_force() {
                motion.apply_force(
                    scope,
                    module,
                    self.sees_mean_velocity[index],
                    corrects[index],
                )?;
            } else {
                motion.apply_other(scope, module)?;
            }
            if is_solved && Some(index) == last_force {
                motion.solve(scope, is_estimate);
            }
        }
        Ok(())
    }

    /// For each module, whether it is a spring or feeds one.
    fn springs(&self, scope: &mut Scope) -> Result<Vec<bool>> {
        let mut springs = vec![false; self.feeds.len()];
        if !self.any_uses(POSITIONS) {
            return Ok(springs);
        }
        scope.aside(|scope| {
            let position = scope.graph.unknowns();
            let state = State { position, ..State::of(scope) };
            for (index, module) in self.involved() {
                state.show(scope);
                let results = modules::apply(scope, module.node, &[])?;
                let force = match module.role {
                    Role::Force => results.get("impulse").vector(),
                    Role::Drag => {
                        let rate = results.get("rate").id();
                        results.get("air").vector().map(|part| scope.graph.mul(part, rate))
                    }
                    Role::CustomForce => scope.built_in("velocity").vector(),
                    _ => continue,
                };
                let terms = scope.graph.linear(force, position).words();
                springs[index] = scope.graph.depends_on(&force, position)
                    && !scope.graph.depends_on(&terms, position);
            }
            Ok::<_, Diagnostic>(())
        })?;
        Ok(self.order.feeds(&springs).into_iter().zip(springs).map(|(a, b)| a | b).collect())
    }
}
