//! Compiles an emitter's stacks into its two programs, and decides what a particle stores.
//!
//! The birth program is `spawn` followed by `update` over the part of the step that is left. It is
//! compiled first, and shows which words never vary and so need no column.

use super::ParticleEventKind;
use super::compile::{Row, declare_attributes};
use super::definition::*;
use super::error::{Fault, Result};
use super::fields::Fields;
use super::formulas::Vector;
use super::graph::Graph;
use super::ir::{Id, Input, Op, Program};
use super::modules::{follows_motion, name_of};
use super::scope::{Scope, Stage, Variable};
use super::syntax::Node;
use super::term::Term;
use super::value::{Type, Value};
use glam::{DVec3, Vec3, Vec4};
use std::array::from_fn;

/// Name, default, and whether modules can assign to it. The first two fix the first four columns.
const BUILT_IN: [(&str, Value, bool); 14] = [
    ("position", Value::Position(DVec3::ZERO), true),
    ("id", Value::Int(0), false),
    ("velocity", Value::Vec3(Vec3::ZERO), true),
    ("age", Value::Float(0.0), false),
    ("lifetime", Value::Float(1.0), true),
    ("color", Value::Vec4(Vec4::ONE), true),
    ("size", Value::Float(1.0), true),
    ("rotation", Value::Float(0.0), true),
    ("frame", Value::Float(0.0), true),
    ("index", Value::Int(0), false),
    ("identity", Value::Int(0), false),
    ("seed", Value::Int(0), false),
    ("alive", Value::Bool(true), true),
    ("collided", Value::Bool(false), true),
];

/// These last one step, and become a program's flags.
const FLAGS: [&str; 2] = ["alive", "collided"];

pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|attribute| attribute.0 == name)
}

pub(super) struct Particle {
    pub(super) attributes: Vec<Attribute>,
    pub(super) columns: usize,
    pub(super) birth: Program,
    pub(super) update: Program,
}

impl Scope<'_> {
    /// The seed of an emitter in this instance.
    pub(super) fn emitter_seed(&mut self, emitter: usize) -> Id {
        let instance = self.graph.instance(column::SEED);
        self.graph.hash(instance, emitter as u32 + 1)
    }

    pub(super) fn particle(
        &mut self,
        index: usize,
        fields: &Fields,
        row: &mut Row,
    ) -> Result<Particle> {
        let built_in = |&(name, value, writable)| {
            Variable::new(name, Term::constant(self.graph, value), writable)
        };
        self.variables = BUILT_IN.iter().map(built_in).collect();
        declare_attributes(self, fields)?;
        let defaults = self.variables.clone();
        let stack = fields.list("update")?;

        (self.stage, self.draws) = (Stage::Spawn, 0);
        let inherited = self.be_born(index)?;
        for module in fields.list("spawn")? {
            self.apply(module, &[("inherited", Term::real(&inherited))])?;
        }
        if let Some(fx) = self.fx_pose() {
            let size = self.built_in("size").id();
            *self.built_in("size") = Term::float(self.graph.mul(size, fx.scale));
        }
        for variable in &mut self.variables {
            (variable.first, variable.assigned) = (variable.value, false);
        }
        self.update(stack)?;
        let (attributes, columns) = self.lay_out(&defaults);
        let birth = self.program(&attributes, row);

        self.variables = defaults;
        self.load(index, &attributes);
        self.update(stack)?;
        let update = self.program(&attributes, row);
        Ok(Particle { attributes, columns, birth, update })
    }

    /// Sets what a particle has before `spawn` runs, and returns the velocity it could inherit.
    fn be_born(&mut self, index: usize) -> Result<Vector> {
        let id = self.graph.input(Input::BirthId);
        *self.built_in("id") = Term::int(id);
        let seed = self.emitter_seed(index);
        self.seed = self.graph.hash(seed, id);
        self.moment = self.graph.input(Input::BirthMoment);
        let (position, velocity) = match self.origin {
            Origin::Instance => self.at_instance()?,
            Origin::Each { table } | Origin::Slots { table } | Origin::Channel { table } => {
                self.at_element(table)?
            }
            Origin::Event { emitter, event } => self.at_event(emitter, event, seed)?,
        };
        *self.built_in("position") = Term::new(Type::Position, &position);
        *self.built_in("seed") = Term::int(self.seed);
        self.dt = self.time_left();
        Ok(velocity)
    }

    fn time_left(&mut self) -> Id {
        let (share, step) = (self.graph.sub(1.0, self.moment), self.graph.instance(column::STEP));
        self.graph.mul(share, step)
    }

    /// Where something that ends the step at `position` was at this moment.
    fn rewind(&mut self, position: Vector, velocity: Vector) -> Vector {
        let left = self.time_left();
        let back = self.graph.negate(left);
        from_fn(|axis| self.graph.mul_add(velocity[axis], back, position[axis]))
    }

    fn at_instance(&mut self) -> Result<(Vector, Vector)> {
        let [position, velocity] =
            ["position", "velocity"].map(|name| self.member("system", name, 0));
        Ok((position?.vector(), velocity?.vector()))
    }

    fn at_element(&mut self, table: usize) -> Result<(Vector, Vector)> {
        let element = self.graph.input(Input::BirthElement);
        *self.built_in("index") = Term::int(element);
        let declared = &self.effect.tables[table];
        let is_emitter = matches!(declared.kind, TableKind::Emitter(_));
        let has_all = is_emitter || declared.holds_slots();
        let has = |name, ty| has_all || declared.column(name, ty).is_some();
        *self.built_in("identity") = match has("identity", Type::Int) {
            true => self.cell(table, if is_emitter { "id" } else { "identity" }, element, 0)?,
            false => Term::int(element),
        };
        if !has("position", Type::Position) {
            return self.at_instance();
        }
        let position = self.cell(table, "position", element, 0)?.vector();
        if declared.is_fx {
            return Ok((position, self.cell(table, "velocity", element, 0)?.vector()));
        }
        let velocity = if is_emitter {
            self.cell(table, "velocity", element, 0)?.vector()
        } else {
            let travel = from_fn(|axis| self.graph.input(Input::BirthTravel(axis)));
            self.velocity_of(travel)
        };
        Ok((self.rewind(position, velocity), velocity))
    }

    fn at_event(
        &mut self,
        emitter: usize,
        event: ParticleEventKind,
        seed: Id,
    ) -> Result<(Vector, Vector)> {
        self.moment = self.graph.constant(1.0);
        let mut source = |name| self.member("source", name, 0);
        let (position, velocity) = (source("position")?.vector(), source("velocity")?.vector());
        let (age, lifetime) = (source("age")?.id(), source("lifetime")?.id());

        // The seed comes from the source and not from the id, so that a source that dies a step
        // later on another target changes no other particle.
        let parent = match source("seed") {
            Ok(stored) => stored.id(),
            Err(_) => {
                let (id, seed) = (source("id")?.id(), self.emitter_seed(emitter));
                self.graph.hash(seed, id)
            }
        };
        let graph = &mut *self.graph;
        let mut counters = vec![parent, graph.input(Input::BirthOrdinal)];
        let ago = match event {
            ParticleEventKind::Birth => age,
            ParticleEventKind::Death => graph.sub(age, lifetime),
            ParticleEventKind::Collision => {
                counters.push(graph.instance(column::TICK));
                graph.constant(0.0)
            }
        };
        self.seed = counters.into_iter().fold(seed, |seed, counter| graph.hash(seed, counter));
        let step = graph.instance(column::STEP);
        let share = graph.div(ago, step);
        self.moment = graph.ramp(share, -1.0, 1.0);
        Ok((self.rewind(position, velocity), velocity))
    }

    /// Takes a particle through `self.dt`. It moves by the mean of its velocities before and after
    /// the forces, which is exact under constant acceleration.
    fn update(&mut self, stack: &[Node]) -> Result<()> {
        (self.stage, self.draws) = (Stage::Update, 0);
        self.moment = self.graph.constant(1.0);
        let age = self.built_in("age").id();
        *self.built_in("age") = Term::float(self.graph.add(age, self.dt));
        let known = [("departure", *self.built_in("position"))];
        let departing = self.built_in("velocity").vector();
        // Emitted now, this half of the move lets a back end overwrite the velocity in place.
        self.drift(known[0].1, departing);

        let mut traces =
            stack.iter().filter(|node| name_of(node).is_ok_and(|n| n == "CollideHost"));
        if let Some(second) = traces.nth(1) {
            return Err(Fault::invalid(second.at, "an emitter can have only one `CollideHost`"));
        }
        let (before, after) =
            stack.split_at(stack.iter().position(follows_motion).unwrap_or(stack.len()));
        before.iter().try_for_each(|module| self.apply(module, &known))?;
        for velocity in [departing, self.built_in("velocity").vector()] {
            let position = *self.built_in("position");
            *self.built_in("position") = self.drift(position, velocity);
        }
        after.iter().try_for_each(|module| self.apply(module, &known))
    }

    fn drift(&mut self, position: Term, velocity: Vector) -> Term {
        let half = self.graph.mul(self.dt, 0.5);
        Term::from_fn(position.ty, |axis| {
            self.graph.mul_add(velocity[axis], half, position.ids[axis])
        })
    }

    fn lay_out(&self, defaults: &[Variable]) -> (Vec<Attribute>, usize) {
        let (mut attributes, mut columns) = (Vec::new(), 0);
        let mut add = |name: String, first: Term, varies: bool, default: Term| {
            let word = |&id| match self.graph.bits(id) {
                Some(bits) if !varies => Word::Constant(bits),
                _ => {
                    columns += 1;
                    Word::Column(columns - 1)
                }
            };
            let default = default.bits(self.graph);
            let words = first.parts().iter().map(word).collect();
            attributes.push(Attribute { name, ty: first.ty, words, default });
        };
        for (variable, default) in self.variables.iter().zip(defaults) {
            let name = variable.name.as_str();
            let derived = name == "seed" && !matches!(self.origin, Origin::Event { .. });
            if !derived && !FLAGS.contains(&name) {
                let varies = variable.assigned || matches!(name, "position" | "age");
                add(name.into(), variable.first, varies, default.value);
            }
        }
        for (variable, default) in self.variables.iter().zip(defaults) {
            if variable.first_is_read {
                add(format!("initial.{}", variable.name), variable.first, false, default.value);
            }
        }
        (attributes, columns)
    }

    /// The term that an attribute of the layout stands for.
    fn slot(&mut self, attribute: &Attribute) -> &mut Term {
        let initial = attribute.name.strip_prefix("initial.");
        let variable = self.variable(initial.unwrap_or(&attribute.name));
        let variable = variable.expect("the layout was made from these variables");
        if initial.is_some() { &mut variable.first } else { &mut variable.value }
    }

    fn load(&mut self, index: usize, attributes: &[Attribute]) {
        self.dt = self.graph.instance(column::STEP);
        let (seed, id) = (self.emitter_seed(index), self.graph.input(Input::Particle(ID_COLUMN)));
        *self.built_in("seed") = Term::int(self.graph.hash(seed, id));
        for attribute in attributes {
            let term = Term::from_fn(attribute.ty, |part| match attribute.words[part] {
                Word::Column(column) => self.graph.input(Input::Particle(column)),
                Word::Constant(bits) => self.graph.constant(bits),
            });
            *self.slot(attribute) = term;
        }
        self.seed = self.built_in("seed").id();
    }

    /// The program that stores what has changed, and kills a particle that is old or not finite.
    fn program(&mut self, attributes: &[Attribute], row: &mut Row) -> Program {
        let (mut stores, mut doubtful) = (Vec::new(), Vec::new());
        let implied = self.velocity_check_is_implied();
        for attribute in attributes {
            let term = *self.slot(attribute);
            for (&word, &id) in attribute.words.iter().zip(term.parts()) {
                if matches!(word, Word::Column(column) if self.graph.input(Input::Particle(column)) == id)
                {
                    continue;
                }
                if let Word::Column(column) = word {
                    stores.push((column, id));
                }
                let exempt = attribute.name == "age" || (attribute.name == "velocity" && implied);
                if term.ty.is_real() && !exempt && !self.graph.is_surely_finite(id) {
                    doubtful.push(id);
                }
            }
        }
        let [alive, collided, age, lifetime] =
            ["alive", "collided", "age", "lifetime"].map(|name| self.built_in(name).id());
        let young = self.graph.less(age, lifetime);
        let alive = self.graph.and(alive, young);
        let alive = all_finite(self.graph, &doubtful, alive);
        row.program(self.graph, &stores, &[alive, collided])
    }

    /// Whether the position is made from the velocity, and so is finite only if that is.
    fn velocity_check_is_implied(&mut self) -> bool {
        let [position, velocity] =
            ["position", "velocity"].map(|name| self.built_in(name).vector());
        (0..3).all(|axis| self.graph.is_factor(velocity[axis], position[axis]))
    }
}

fn all_finite(graph: &mut Graph, values: &[Id], alive: Id) -> Id {
    values.chunks(3).fold(alive, |alive, three| {
        let finite = graph.op(Op::Finite, three);
        graph.and(alive, finite)
    })
}
