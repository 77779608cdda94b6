//! Compiles the `update` stack: the modules before the move, the move, and the modules after it.

use super::contacts::{self, EventDetail, Step};
use super::denormals;
use super::motion::{self, Motion, State};
use super::order::Order;
use crate::effect::compiled::ParticleEventKind;
use crate::effect::compiled::definition::LONG_STEP;
use crate::effect::document::{Diagnostic, Fields, Result};
use crate::effect::expression::{Scope, Stage, Term};
use crate::effect::ir::Id;
use crate::effect::modules::{Role, Usage, module_name, needs_host};

/// Which of an emitter's programs is being compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Birth,
    Update,
    /// The update, for steps that are known not to be long.
    ShortUpdate,
}

/// An emitter's `update` stack, and how it is to be run.
pub(super) struct UpdateStack<'t> {
    modules: Vec<Usage<'t>>,
    /// Whether the forces are integrated together, or each changes the velocity in its turn.
    joins_forces: bool,
    detail: EventDetail,
}

impl<'t> UpdateStack<'t> {
    /// `recorded` are the emitter's events that the host or another emitter hears.
    pub(super) fn read(
        emitter: &Fields<'t>,
        recorded: &[ParticleEventKind],
        is_simplified: bool,
    ) -> Result<Self> {
        let nodes = emitter.list("update")?;
        if let Some(second) = nodes.iter().filter(|node| needs_host(node)).nth(1) {
            let message = format!("an emitter can have only one `{}`", module_name(second)?);
            return Err(Diagnostic::invalid(second.at, message));
        }
        let joins_forces =
            emitter.choice("forces", &[("Together", true), ("InOrder", false)])? && !is_simplified;
        let modules: Vec<_> = nodes.iter().map(|node| Usage::of(node, !is_simplified)).collect();
        Ok(Self { detail: EventDetail::new(&modules, recorded), modules, joins_forces })
    }

    /// Adds the attributes that the stack's events need.
    pub(super) fn declare_attributes(&self, scope: &mut Scope) {
        self.detail.declare(scope);
    }

    /// Whether the file's own code in it uses a name.
    pub(super) fn reads(&self, name: &str) -> bool {
        self.modules.iter().any(|module| module.reads(name))
    }

    /// Whether a module puts the particle somewhere with no way there.
    pub(super) fn jumps(&self) -> bool {
        self.modules.iter().any(Usage::jumps)
    }

    /// How many of the modules are forces, colliders or kill volumes.
    pub(super) fn motion_modules(&self) -> usize {
        self.modules.iter().filter(|module| module.role != Role::Other).count()
    }

    /// Whether long steps are corrected. That serves forces that follow the position or the velocity.
    /// Noise costs too much to compute again.
    pub(super) fn corrects_long_steps(&self) -> bool {
        let order = Order::new(&self.modules, self.joins_forces);
        let modules = order.before_move.iter().zip(order.feeds_a_force());
        let forces: Vec<_> =
            modules.filter_map(|(it, feeds)| (feeds || it.role.is_force()).then_some(it)).collect();
        let any_uses = |names: [&str; 2]| {
            forces.iter().any(|force| names.iter().any(|name| force.depends_on(name)))
        };
        self.joins_forces
            && (any_uses(["position", "world_position"]) || follows_velocity(&order))
            && !any_uses(["noise", "curl"])
    }

    /// Takes the scope's particle from the scope's moment to the end of the step, which is
    /// `scope.dt` later.
    pub(super) fn compile(&self, scope: &mut Scope, pass: Pass) -> Result<()> {
        scope.begin(Stage::Update);
        let start = State::of(scope);
        scope.moment = scope.graph.constant(1.0);
        *scope.built_in("age") = Term::float(scope.graph.add(start.age, scope.dt));

        let order = Order::new(&self.modules, self.joins_forces);
        let has_drag = order.before_move.iter().any(|module| module.role == Role::Drag);
        let mut motion = Motion::new(scope, start, has_drag);
        if self.joins_forces {
            let mut is_long = scope.graph.constant(0u32);
            // The period's error comes from many steps, but that of braking mostly from the first.
            let needs_it =
                pass == Pass::Update || (pass == Pass::Birth && follows_velocity(&order));
            if needs_it && self.corrects_long_steps() {
                is_long = scope.graph.less(LONG_STEP, scope.dt);
            }
            join_forces(scope, &order, &mut motion, is_long)?;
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
        let step = Step { stack, start, departure, decay, is_birth: pass == Pass::Birth, detail };
        contacts::compile(scope, &step, &order.after_move)?;
        denormals::flush_velocity(scope, &order.after_move);
        denormals::flush_attributes(scope, &self.modules);
        Ok(())
    }
}

/// Whether the input of a built-in force depends on the velocity.
fn follows_velocity(order: &Order) -> bool {
    let is_built_in_force = |module: &Usage| matches!(module.role, Role::Force | Role::Drag);
    order.before_move.iter().any(|it| is_built_in_force(it) && it.reads("velocity"))
}

/// Compiles the modules before the move. If a force follows the velocity, or `is_long` can be set,
/// they are first compiled to estimate the last velocity.
fn join_forces(scope: &mut Scope, order: &Order, motion: &mut Motion, is_long: Id) -> Result<()> {
    let feeds = order.feeds_a_force();
    let apply_all = |scope: &mut Scope, motion: &mut Motion| {
        let mut modules = order.before_move.iter().zip(&feeds);
        modules.try_for_each(|(module, &feeds)| motion.apply(scope, module, feeds))
    };
    let estimates = match (follows_velocity(order), scope.graph.bits(is_long).is_none()) {
        (false, false) => 0,
        // Each comes closer to the implicit midpoint rule, under which a force that only turns a
        // particle keeps its speed.
        (true, true) => 3,
        _ => 1,
    };
    let mut estimate: Option<Term> = None;
    for _ in 0..estimates {
        scope.aside(|scope| {
            apply_all(scope, &mut motion.clone())?;
            let next = *scope.built_in("velocity");
            let next = estimate.map_or(next, |last| next.or_else(scope.graph, is_long, last));
            motion.expect(scope, next.vector(), is_long);
            estimate = Some(next);
            Ok::<_, Diagnostic>(())
        })?;
    }
    apply_all(scope, motion)
}
