//! Compiles the `update` stack: the modules before the move, the move, and the modules after it.

use super::contacts::{self, EventDetail, Step};
use super::denormals;
use super::motion::{self, Motion, State};
use super::order::Order;
use crate::effect::compiled::ParticleEventKind;
use crate::effect::document::{Diagnostic, Fields, Result};
use crate::effect::expression::{Scope, Stage, Term};
use crate::effect::modules::{Role, Usage, module_name, needs_host};

/// An emitter's `update` stack, and how it is to be run.
pub(super) struct UpdateStack<'t> {
    modules: Vec<Usage<'t>>,
    /// Whether the forces are integrated together, or each changes the velocity in its turn.
    joins_forces: bool,
    detail: EventDetail,
}

impl<'t> UpdateStack<'t> {
    /// `recorded` are the emitter's events that the host or another emitter hears.
    pub(super) fn read(emitter: &Fields<'t>, recorded: &[ParticleEventKind]) -> Result<Self> {
        let nodes = emitter.list("update")?;
        if let Some(second) = nodes.iter().filter(|node| needs_host(node)).nth(1) {
            let message = format!("an emitter can have only one `{}`", module_name(second)?);
            return Err(Diagnostic::invalid(second.at, message));
        }
        let joins_forces = emitter.choice("forces", &[("Together", true), ("InOrder", false)])?;
        let modules: Vec<_> = nodes.iter().map(Usage::of).collect();
        Ok(Self { detail: EventDetail::new(&modules, recorded), modules, joins_forces })
    }

    /// Adds the attributes that the stack's events need.
    pub(super) fn declare_attributes(&self, scope: &mut Scope) {
        self.detail.declare(scope);
    }

    /// How many of the modules are forces, colliders or kill volumes.
    pub(super) fn motion_modules(&self) -> usize {
        self.modules.iter().filter(|module| module.role != Role::Other).count()
    }

    /// Takes the scope's particle from the scope's moment to the end of the step, which is
    /// `scope.dt` later.
    pub(super) fn compile(&self, scope: &mut Scope, is_birth: bool) -> Result<()> {
        scope.begin(Stage::Update);
        let start = State::of(scope);
        scope.moment = scope.graph.constant(1.0);
        *scope.built_in("age") = Term::float(scope.graph.add(start.age, scope.dt));

        let order = Order::new(&self.modules, self.joins_forces);
        let has_drag = order.before_move.iter().any(|module| module.role == Role::Drag);
        let mut motion = Motion::new(scope, start, has_drag);
        if self.joins_forces {
            join_forces(scope, &order, &mut motion)?;
        } else {
            for module in &order.before_move {
                motion::apply_in_order(scope, module)?;
            }
        }
        denormals::flush_velocity(scope, &order.before_move);
        let departure = match order.before_move.iter().any(|module| module.jumps()) {
            true => *scope.built_in("position"),
            false => Term::real(&start.position),
        };
        motion.finish(scope);

        let (stack, decay, detail) = (&self.modules[..], motion.decay, self.detail);
        let step = Step { stack, start, departure, decay, is_birth, detail };
        contacts::compile(scope, &step, &order.after_move)?;
        denormals::flush_velocity(scope, &order.after_move);
        denormals::flush_attributes(scope, &self.modules);
        Ok(())
    }
}

/// Compiles the modules before the move. If a built-in force depends on the velocity, they are
/// compiled twice, and the first time only estimates the velocity in the middle of the step.
fn join_forces(scope: &mut Scope, order: &Order, motion: &mut Motion) -> Result<()> {
    let feeds = order.feeds_a_force();
    let apply_all = |scope: &mut Scope, motion: &mut Motion| {
        let mut modules = order.before_move.iter().zip(&feeds);
        modules.try_for_each(|(module, &feeds)| motion.apply(scope, module, feeds))
    };
    let is_built_in_force = |module: &Usage| matches!(module.role, Role::Force | Role::Drag);
    if order.before_move.iter().any(|it| is_built_in_force(it) && it.reads("velocity")) {
        let estimate = scope.aside(|scope| {
            apply_all(scope, &mut motion.clone()).map(|()| scope.built_in("velocity").vector())
        })?;
        motion.expect(scope.graph, estimate);
    }
    apply_all(scope, motion)
}
