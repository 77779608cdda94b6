//! What names mean where a module or an expression stands.

use super::definition::*;
use super::error::{Fault, Result};
use super::graph::{Graph, Rate};
use super::ir::{self, Id, Input, Node};
use super::term::Term;
use super::value::Type;

/// All that an effect's code can refer to outside its own stack.
#[derive(Default)]
pub(super) struct Declarations {
    pub(super) parameters: Vec<Parameter>,
    /// `first` is a system attribute at the start of the step, and `value` at its end.
    pub(super) system: Vec<Variable>,
    pub(super) tables: Vec<Table>,
    /// Each emitter, once it is compiled.
    pub(super) emitters: Vec<Option<Emitter>>,
}

/// An attribute, as the modules so far have left it.
#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) value: Term,
    /// What `initial.name` reads.
    pub(super) first: Term,
    pub(super) writable: bool,
    pub(super) assigned: bool,
    pub(super) first_is_read: bool,
}

impl Variable {
    pub(super) fn new(name: &str, value: Term, writable: bool) -> Self {
        let name = name.into();
        Self { name, value, first: value, writable, assigned: false, first_is_read: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    SystemSpawn,
    SystemUpdate,
    /// The inputs that say when an emitter spawns.
    Schedule,
    Spawn,
    Update,
}

/// When an emitter's loops run.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub(super) delay: Id,
    pub(super) duration: Option<Id>,
    pub(super) loops: f32,
}

pub(super) struct Scope<'a> {
    pub(super) graph: &'a mut Graph,
    pub(super) effect: &'a Declarations,
    pub(super) stage: Stage,
    pub(super) space: Space,
    pub(super) origin: Origin,
    pub(super) timing: Option<Timing>,
    /// How far along the step the instance's pose, age and parameters are read.
    pub(super) moment: Id,
    pub(super) dt: Id,
    /// The seed of the particle or instance, and how many random numbers have been drawn from it.
    pub(super) seed: Id,
    pub(super) draws: u32,
    pub(super) variables: Vec<Variable>,
    /// The inputs and temporaries of the built-in module being compiled, and its frame.
    pub(super) locals: Vec<(String, Term)>,
    pub(super) frame: Option<Space>,
}

pub(super) const NAMESPACES: [&str; 8] =
    ["user", "system", "emitter", "initial", "source", "element", "emitters", "last"];
const SYSTEM_VALUES: [&str; 6] = ["age", "tick", "position", "velocity", "rotation", "scale"];
const EMITTER_VALUES: [&str; 3] = ["age", "progress", "loop"];

pub(super) fn is_reserved(name: &str) -> bool {
    NAMESPACES.contains(&name) || ["dt", "pi", "life", "world_position"].contains(&name)
}

pub(super) fn is_system_value(name: &str) -> bool {
    SYSTEM_VALUES.contains(&name)
}

impl<'a> Scope<'a> {
    pub(super) fn new(graph: &'a mut Graph, effect: &'a Declarations, stage: Stage) -> Self {
        Self {
            moment: graph.constant(1.0),
            dt: graph.instance(column::STEP),
            seed: graph.instance(column::SEED),
            graph,
            effect,
            stage,
            space: Space::World,
            origin: Origin::Instance,
            timing: None,
            draws: 0,
            variables: Vec::new(),
            locals: Vec::new(),
            frame: None,
        }
    }

    pub(super) fn has_particles(&self) -> bool {
        matches!(self.stage, Stage::Spawn | Stage::Update)
    }

    /// A number in 0..1 that is the same at every step, or new at each.
    pub(super) fn random(&mut self, each_step: bool) -> Id {
        self.draws += 1;
        let mut seed = self.seed;
        if each_step && self.stage != Stage::Spawn {
            let tick = self.graph.instance(column::TICK);
            seed = self.graph.hash(seed, tick);
        }
        let seed = self.graph.hash(seed, ir::hash(self.stage as u32, self.draws));
        self.graph.unit(seed)
    }

    pub(super) fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        self.variables.iter_mut().find(|variable| variable.name == name)
    }

    /// The value of an attribute that every particle in this stage has.
    pub(super) fn built_in(&mut self, name: &str) -> &mut Term {
        &mut self.variable(name).expect("the attribute is built in").value
    }

    pub(super) fn unknown_attribute(&self, name: &str, at: usize) -> Fault {
        Fault::unknown(at, "attribute", name, self.variables.iter().map(|v| v.name.as_str()))
    }

    /// The value of a name that stands alone.
    pub(super) fn plain(&mut self, name: &str, at: usize) -> Result<Term> {
        if let Some((_, term)) = self.locals.iter().rfind(|local| local.0 == name) {
            return Ok(*term);
        }
        if let Some(variable) = self.variable(name) {
            return Ok(variable.value);
        }
        Ok(match name {
            "dt" => Term::float(self.dt),
            "pi" => Term::float(self.graph.constant(std::f32::consts::PI)),
            "true" | "false" => Term::constant(self.graph, (name == "true").into()),
            "life" if self.has_particles() => {
                let (age, lifetime) = (self.built_in("age").id(), self.built_in("lifetime").id());
                Term::float(self.graph.div(age, lifetime))
            }
            "world_position" if self.has_particles() => {
                let position = self.built_in("position").vector();
                let offset = self.move_point(position, self.space, Space::World);
                let world = self.graph.instance_vector(column::ANCHOR);
                Term::from_fn(Type::Vec3, |axis| self.graph.add(offset[axis], world[axis]))
            }
            _ if self.effect.parameters.iter().any(|parameter| parameter.name == name) => {
                return Err(Fault::unknown(at, "value", name, [format!("user.{name}").as_str()]));
            }
            _ => {
                let variables = self.variables.iter().map(|variable| variable.name.as_str());
                let tables = self.effect.tables.iter().map(|table| table.name.as_str());
                let life = self.has_particles().then_some("life");
                let known = variables.chain(life).chain(["dt", "pi"]).chain(NAMESPACES);
                return Err(Fault::unknown(at, "value", name, known.chain(tables)));
            }
        })
    }

    /// The value of `namespace.name`.
    pub(super) fn member(&mut self, namespace: &str, name: &str, at: usize) -> Result<Term> {
        let only =
            |place: &str| Err(Fault::invalid(at, format!("`{namespace}` exists only {place}")));
        match (namespace, self.origin) {
            ("user", _) => self.parameter(name, at),
            ("system", _) => self.system_value(name, at),
            ("emitter", _) => match self.timing {
                Some(timing) => self.emitter_value(timing, name, at),
                None => only("in an emitter, outside `Timing`"),
            },
            ("initial", _) if self.stage == Stage::Update => match self.variable(name) {
                Some(variable) => {
                    variable.first_is_read = true;
                    Ok(variable.first)
                }
                None => Err(self.unknown_attribute(name, at)),
            },
            ("initial", _) => only("in an emitter's `update`"),
            ("source", Origin::Event { emitter, .. }) if self.stage == Stage::Spawn => {
                self.particle_of(emitter, name, at, |graph, word| graph.input(Input::Source(word)))
            }
            ("source", _) => only("in the `spawn` of an emitter that spawns from events"),
            _ => match self.origin.table() {
                Some(table) if self.has_particles() => {
                    let index = self.built_in("index").id();
                    self.cell(table, name, index, at)
                }
                _ => only("for the particles of `ForEach` and `FromChannel`"),
            },
        }
    }

    pub(super) fn parameter(&mut self, name: &str, at: usize) -> Result<Term> {
        let parameters = &self.effect.parameters;
        let parameter =
            parameters.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
                Fault::unknown(at, "parameter", name, parameters.iter().map(|p| p.name.as_str()))
            })?;
        let [before, now] = [parameter.before(), parameter.now()].map(|columns| {
            let words: Vec<Id> = columns.map(|column| self.graph.instance(column)).collect();
            self.host_value(parameter.default.ty(), &words)
        });
        Ok(self.between(before, now))
    }

    fn between(&mut self, before: Term, now: Term) -> Term {
        if !now.ty.is_real() {
            return now;
        }
        Term::from_fn(now.ty, |n| match (before.ids[n], now.ids[n]) {
            (before, now) if before == now => now,
            (before, now) => self.graph.mix(before, now, self.moment),
        })
    }

    /// A time at this moment, from its value at the end of the step.
    fn time(&mut self, column: usize) -> Id {
        let (end, step) = (self.graph.instance(column), self.graph.instance(column::STEP));
        let short = self.graph.sub(self.moment, 1.0);
        self.graph.mul_add(short, step, end)
    }

    fn system_value(&mut self, name: &str, at: usize) -> Result<Term> {
        Ok(match name {
            "age" => Term::float(self.time(column::AGE)),
            "tick" => Term::int(self.graph.instance(column::TICK)),
            "position" => {
                let zero = [self.graph.constant(0.0); 3];
                Term::new(Type::Position, &self.move_point(zero, Space::Local, self.space))
            }
            "velocity" if self.fx_pose().is_some() => self.member("element", name, at)?,
            "velocity" => {
                let travel = self.instance_travel();
                Term::real(&self.velocity_of(travel))
            }
            "rotation" => Term::real(&self.pose().rotation),
            "scale" => Term::float(self.pose().scale),
            _ => {
                let in_system = matches!(self.stage, Stage::SystemSpawn | Stage::SystemUpdate);
                let all = if in_system { &self.variables } else { &self.effect.system };
                let found = all.iter().find(|variable| variable.name == name).ok_or_else(|| {
                    let known = all.iter().map(|variable| variable.name.as_str());
                    Fault::unknown(at, "system value", name, known.chain(SYSTEM_VALUES))
                })?;
                self.between(found.first, found.value)
            }
        })
    }

    pub(super) fn emitter_value(&mut self, timing: Timing, name: &str, at: usize) -> Result<Term> {
        let clock = self.time(column::CLOCK);
        let graph = &mut *self.graph;
        let elapsed = graph.sub(clock, timing.delay);
        let elapsed = graph.max(elapsed, 0.0);
        let mut values = [elapsed, graph.constant(0.0), graph.constant(0.0)];
        if let Some(duration) = timing.duration {
            let loops = graph.div(elapsed, duration);
            // A birth at the very start of a loop must not be rounded into the end of the last.
            let end = graph.instance(column::CLOCK);
            let generous = graph.mul_add(end, 1e-6, elapsed);
            let done = graph.div(generous, duration);
            let done = graph.floor(done);
            let current = graph.min(done, timing.loops - 1.0);
            let progress = graph.sub(loops, current);
            let progress = graph.saturate(progress);
            values = [graph.mul(progress, duration), progress, current];
        }
        let index = EMITTER_VALUES.iter().position(|known| *known == name);
        let index =
            index.ok_or_else(|| Fault::unknown(at, "emitter value", name, EMITTER_VALUES))?;
        Ok(Term::float(values[index]))
    }

    /// An attribute of a particle of another emitter, in this one's space.
    pub(super) fn particle_of(
        &mut self,
        emitter: usize,
        name: &str,
        at: usize,
        mut column: impl FnMut(&mut Graph, usize) -> Id,
    ) -> Result<Term> {
        let emitter = self.compiled(emitter, at)?;
        let attribute = find_attribute(&emitter.attributes, name).ok_or_else(|| {
            Fault::unknown(at, "attribute", name, emitter.attributes.iter().map(|a| &*a.name))
        })?;
        let term = Term::from_fn(attribute.ty, |index| match attribute.words[index] {
            Word::Column(word) => column(self.graph, word),
            Word::Constant(bits) => self.graph.constant(bits),
        });
        let (from, to) = (emitter.space, self.space);
        Ok(self.without_fx(|scope| match name {
            "position" => Term::new(term.ty, &scope.move_point(term.vector(), from, to)),
            "velocity" => Term::real(&scope.move_vector(term.vector(), from, to)),
            _ => term,
        }))
    }

    fn compiled(&self, emitter: usize, at: usize) -> Result<&'a Emitter> {
        let compiled = self.effect.emitters[emitter].as_ref().filter(|_| self.has_particles());
        let message = "only the code of a particle can read another emitter, as `emitters.name`";
        compiled
            .filter(|other| other.is_read || self.spawns_from(emitter))
            .ok_or_else(|| Fault::invalid(at, message))
    }

    fn spawns_from(&self, other: usize) -> bool {
        matches!(self.origin, Origin::Event { emitter, .. } if emitter == other)
    }

    pub(super) fn table(&self, name: &str, at: usize) -> Result<usize> {
        let names = || self.effect.tables.iter().map(|table| table.name.as_str());
        let table = names().position(|other| other == name);
        table.ok_or_else(|| Fault::unknown(at, "array, channel or emitter", name, names()))
    }

    pub(super) fn rows(&mut self, table: usize, at: usize) -> Result<Term> {
        let mut rate = Rate::Instance;
        if let TableKind::Emitter(emitter) = self.effect.tables[table].kind {
            self.compiled(emitter, at)?;
            rate = Rate::Particle;
        }
        let operands = [self.graph.instance(column::ROW)];
        Ok(Term::int(self.graph.node(Node::Rows { table, operands }, rate)))
    }

    /// Column `name` of a table at `row`.
    pub(super) fn cell(&mut self, table: usize, name: &str, row: Id, at: usize) -> Result<Term> {
        if self.effect.tables[table].holds_slots() {
            return self.slot_cell(table, name, row, at);
        }
        let operands = [self.graph.instance(column::ROW), row];
        let load =
            |graph: &mut Graph, word, rate| graph.node(Node::Load { table, word, operands }, rate);
        let Table { kind, columns, .. } = &self.effect.tables[table];
        if let TableKind::Emitter(emitter) = *kind {
            return self
                .particle_of(emitter, name, at, |graph, word| load(graph, word, Rate::Particle));
        }
        let column = columns.iter().find(|column| column.name == name).ok_or_else(|| {
            Fault::unknown(at, "column", name, columns.iter().map(|column| column.name.as_str()))
        })?;
        let words: Vec<Id> =
            column.words().map(|word| load(self.graph, word, Rate::Instance)).collect();
        Ok(self.host_value(column.ty, &words))
    }

    /// A value from the words in which the host stores it.
    fn host_value(&mut self, ty: Type, words: &[Id]) -> Term {
        match words.as_chunks() {
            (&[high, low], _) => Term::new(ty, &self.world_point(high, low)),
            _ => Term::new(ty, words),
        }
    }
}
