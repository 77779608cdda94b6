//! Compiles the `update` stack: the modules before the move, the move, and the modules after it.

use super::contacts::{self, Bend, EventDetail, Step};
use super::forces::Forces;
use super::motion::{self, Motion, State};
use super::order::Order;
use super::{denormals, feedback, old_age};
use crate::effect::compiled::ParticleEventKind;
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
    motion_has_feedback: bool,
    detail: EventDetail,
    /// Whether its particles are meant to stay. That is known once `spawn` has been compiled.
    pub(super) is_for_hours: bool,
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
        let mut modules: Vec<_> =
            nodes.iter().map(|node| Usage::of(node, !is_simplified)).collect();
        let motion_has_feedback = feedback::mark(&mut modules);
        let detail = EventDetail::new(&modules, recorded);
        Ok(Self { modules, joins_forces, motion_has_feedback, detail, is_for_hours: false })
    }

    /// Adds the attributes that the stack's events need.
    pub(super) fn declare_attributes(&self, scope: &mut Scope) {
        self.detail.declare(scope);
    }

    pub(super) fn depends_on(&self, name: &str) -> bool {
        self.modules.iter().any(|module| module.depends_on(name))
    }

    /// Whether a module puts the particle somewhere with no way there.
    pub(super) fn jumps(&self) -> bool {
        self.modules.iter().any(Usage::jumps)
    }

    pub(super) fn has_colliders(&self) -> bool {
        self.modules.iter().any(Usage::is_collider)
    }

    /// How many of the modules are forces, colliders or kill volumes.
    pub(super) fn motion_modules(&self) -> usize {
        self.modules.iter().filter(|module| module.role != Role::Other).count()
    }

    /// Whether long steps may take more code than short ones.
    pub(super) fn corrects_long_steps(&self) -> bool {
        self.joins_forces && Forces::new(&Order::new(&self.modules, true)).corrects_long_steps()
    }

    /// Takes the scope's particle from the scope's moment to the end of the step, which is
    /// `scope.dt` later. Returns where a collider may have bent its path.
    pub(super) fn compile(
        &self,
        scope: &mut Scope,
        pass: Pass,
        is_preview: Id,
    ) -> Result<Option<Bend>> {
        scope.begin(Stage::Update);
        let start = State::of(scope);
        scope.moment = scope.graph.constant(1.0);
        *scope.built_in("age") = Term::float(scope.graph.add(start.age, scope.dt));

        let order = Order::new(&self.modules, self.joins_forces);
        let has_drag = order.before_move.iter().any(|module| module.role == Role::Drag);
        let dt = feedback::seconds(scope, self.motion_has_feedback);
        let mut motion = Motion::new(scope, start, dt, has_drag);
        if self.joins_forces && pass == Pass::Birth {
            Forces::new(&order).compile_birth(scope, &mut motion)?;
        } else if self.joins_forces {
            Forces::new(&order).compile_update(scope, &mut motion, pass == Pass::Update)?;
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
        let bulge = motion.bulge(scope).filter(|_| self.joins_forces);
        motion.finish(scope);

        let (stack, decay, detail) = (&self.modules[..], motion.decay, self.detail);
        let step = Step {
            stack,
            start,
            departure,
            dt,
            decay,
            bulge,
            is_birth: pass == Pass::Birth,
            is_preview,
            detail,
        };
        let bend = contacts::compile(scope, &step, &order.after_move)?;
        denormals::flush_velocity(scope, &order.after_move);
        old_age::wrap_rotation(scope, &self.modules, self.is_for_hours);
        denormals::flush_attributes(scope, &self.modules);
        Ok(bend)
    }
}
