//! The state of the compiler within one emitter, or within the system stage.

use super::camera::CameraUse;
use super::term::Term;
use crate::effect::compiled::definition::{Emitter, Parameter, Space, SpawnFrom, Table, column};
use crate::effect::document::{Diagnostic, Result, limits};
use crate::effect::ir::{Graph, Id, hash};

/// All that an effect's code can refer to outside its own stack.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) parameters: Vec<Parameter>,
    /// The system attributes.
    pub(crate) system: Vec<Variable>,
    pub(crate) tables: Vec<Table>,
    /// Each emitter, once it is compiled.
    pub(crate) emitters: Vec<Option<Emitter>>,
    /// Whether the effect is too large for the corrections that repeat or add code. See
    /// `compiler/effect.rs`.
    pub(crate) is_simplified: bool,
    pub(crate) camera: CameraUse,
}

/// An attribute during compilation.
#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// Its value after the modules that have been compiled so far.
    pub(crate) value: Term,
    /// For a particle, its value at the end of `spawn`, which `initial.name` reads. For a system
    /// attribute, its value at the start of the step.
    pub(crate) initial: Term,
    pub(crate) writable: bool,
    /// Whether a module has assigned to it. If `update` does, it needs columns.
    pub(crate) assigned: bool,
    /// Whether code reads `initial.name`, so that the particle must keep that value too.
    pub(crate) initial_is_read: bool,
    /// Whether the particle keeps it from step to step.
    pub(crate) is_stored: bool,
}

impl Variable {
    pub(crate) fn new(name: &str, value: Term, writable: bool) -> Self {
        let name = name.into();
        Self {
            name,
            value,
            initial: value,
            writable,
            assigned: false,
            initial_is_read: false,
            is_stored: true,
        }
    }

    /// A hidden attribute that is not stored until something needs it, as [`Scope::demand`] does.
    pub(crate) fn on_demand(name: &str, value: Term) -> Self {
        Self { is_stored: false, ..Self::new(name, value, false) }
    }
}

/// Which stack is being compiled. A stage's number goes into its random numbers, so reordering the
/// stages changes existing effects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    SystemSpawn,
    SystemUpdate,
    /// The inputs that say when an emitter spawns.
    SpawnInputs,
    Spawn,
    Update,
}

/// An emitter's `Timing` module.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) delay: Id,
    /// The length of a loop, or `None` if the emitter runs without end.
    pub(crate) duration: Option<Id>,
    /// How many loops run. It may be infinite.
    pub(crate) loops: f32,
}

/// What only the code of a built-in module can see.
pub(crate) struct ModuleScope {
    /// The space that the module's points and vectors are given in.
    pub(crate) space: Space,
    pub(crate) locals: Locals,
}

/// A module's inputs and its `let` values.
#[derive(Clone, Default)]
pub(crate) struct Locals(Vec<(String, Term)>);

impl Locals {
    pub(crate) fn of(values: &[(&str, Term)]) -> Self {
        Self(values.iter().map(|&(name, term)| (name.into(), term)).collect())
    }

    pub(crate) fn set(&mut self, name: &str, term: Term) {
        match self.0.iter_mut().find(|local| local.0 == name) {
            Some(local) => local.1 = term,
            None => self.0.push((name.into(), term)),
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, term)| self.set(name, *term));
    }

    pub(crate) fn find(&self, name: &str) -> Option<Term> {
        self.0.iter().find(|local| local.0 == name).map(|local| local.1)
    }

    /// A value that the module's code is known to give.
    pub(crate) fn get(&self, name: &str) -> Term {
        self.find(name).unwrap_or_else(|| panic!("the module's code gives no `{name}`"))
    }
}

/// Everything that gives an expression its meaning.
pub(crate) struct Scope<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) effect: &'a Declarations,
    pub(crate) stage: Stage,
    /// The emitter's space, which its particles' positions and velocities are in.
    pub(crate) space: Space,
    /// What the emitter spawns from, which decides what `source` and `element` mean.
    pub(crate) spawn_from: SpawnFrom,
    /// The emitter's timing, once it has been read.
    pub(crate) timing: Option<Timing>,
    /// When in the step the instance's pose, age and parameters are read: 0 is its start and 1 its
    /// end.
    pub(crate) moment: Id,
    /// The seconds to simulate: the whole step, or what is left of it after a particle's birth.
    pub(crate) dt: Id,
    /// The seed of the particle, the emitter or the instance.
    pub(crate) seed: Id,
    /// How many random numbers this stack has drawn from the seed.
    random_count: u32,
    /// The attributes of the particle, or of the system.
    pub(crate) variables: Vec<Variable>,
    /// Set while the code of a built-in module is compiled.
    pub(super) module: Option<ModuleScope>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(graph: &'a mut Graph, effect: &'a Declarations, stage: Stage) -> Self {
        Self {
            moment: graph.constant(1.0),
            dt: graph.instance(column::STEP),
            seed: graph.instance(column::SEED),
            graph,
            effect,
            stage,
            space: Space::World,
            spawn_from: SpawnFrom::Instance,
            timing: None,
            random_count: 0,
            variables: Vec::new(),
            module: None,
        }
    }

    /// Starts to compile a particle's stack. Its random numbers are counted from the start again,
    /// so the update draws the same ones in the birth program as in the update program.
    pub(crate) fn begin(&mut self, stage: Stage) {
        (self.stage, self.random_count) = (stage, 0);
    }

    /// Goes on from the update to the renderers' inputs. Their random numbers do not depend on how
    /// many the stack has drawn.
    pub(crate) fn begin_renderers(&mut self) {
        self.random_count = 1 << 31;
    }

    /// Compiles code for its result alone, and leaves the attributes and the moment as they were.
    /// The same code then draws the same random numbers again.
    pub(crate) fn aside<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let values: Vec<Term> = self.variables.iter().map(|variable| variable.value).collect();
        let before = (self.moment, self.random_count);
        let result = compile(self);
        (self.moment, self.random_count) = before;
        self.variables.iter_mut().zip(values).for_each(|(variable, value)| variable.value = value);
        result
    }

    /// Whether the code being compiled runs for each particle.
    pub(super) fn has_particles(&self) -> bool {
        matches!(self.stage, Stage::Spawn | Stage::Update)
    }

    /// The next random number in 0..1. With `each_step` it is new at every step, and otherwise it
    /// stays the same for life.
    pub(super) fn random(&mut self, each_step: bool) -> Id {
        self.random_count += 1;
        let mut seed = self.seed;
        if each_step && self.stage != Stage::Spawn {
            let step_index = self.graph.instance(column::STEP_INDEX);
            seed = self.graph.hash(seed, step_index);
        }
        let seed = self.graph.hash(seed, hash(self.stage as u32, self.random_count));
        self.graph.unit(seed)
    }

    pub(crate) fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        self.variables.iter_mut().find(|variable| variable.name == name)
    }

    /// Reads an attribute that is stored on demand, if there is one of this name.
    pub(crate) fn demand(&mut self, name: &str) -> Option<Term> {
        let is_update = self.stage == Stage::Update;
        let variable = self.variable(name)?;
        variable.is_stored |= is_update;
        Some(variable.value)
    }

    /// The value of an attribute that every particle in this stage has.
    pub(crate) fn built_in(&mut self, name: &str) -> &mut Term {
        &mut self.variable(name).expect("the attribute is built in").value
    }

    pub(super) fn unknown_attribute(&self, name: &str, at: usize) -> Diagnostic {
        Diagnostic::unknown(at, "attribute", name, self.variables.iter().map(|v| v.name.as_str()))
    }

    /// The table that this emitter spawns from, if the FX processor fills it.
    pub(crate) fn fx_table(&self) -> Option<usize> {
        self.spawn_from.table().filter(|&table| self.effect.tables[table].is_fx)
    }

    /// Whether this is the `update` of particles that spawn from bursts. A burst can be read only
    /// in the step of their birth.
    pub(crate) fn burst_is_gone(&self) -> bool {
        let is_burst = |table: usize| !self.effect.tables[table].holds_slots();
        self.stage == Stage::Update && self.fx_table().is_some_and(is_burst)
    }

    /// Refuses an effect that has taken too long to compile.
    pub(super) fn check_work(&self, at: usize) -> Result<()> {
        let most = if self.effect.is_simplified { limits::SIMPLIFIED_WORK } else { limits::WORK };
        if self.graph.work > most {
            return Err(Diagnostic::limit(at, most, "operations in one effect"));
        }
        if self.graph.len() > limits::WORK {
            return Err(Diagnostic::limit(at, limits::WORK, "different operations in one effect"));
        }
        Ok(())
    }
}
