//! The two tables that the FX processor fills, and what an effect's code sees of them.

use super::definition::{Origin, Space, Table, TableColumn, TableKind, column};
use super::error::{Fault, Result};
use super::formulas::Vector;
use super::graph::{Graph, Operand, Rate};
use super::ir::{Id, Node};
use super::prediction::{Clock, Triple, Truth};
use super::scope::{Scope, Stage, Variable};
use super::spaces::Pose;
use super::term::Term;
use super::value::{Type, Value};
use glam::Vec3;
use std::array::from_fn;
use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

/// The words of a slot, in an array of `Fx`.
pub(crate) mod slot {
    /// Slots come in blocks of this many.
    pub(crate) const BLOCK: usize = 32;

    /// The parent's position: high, then low.
    pub(crate) const POSITION: usize = 0;
    pub(crate) const TRUTH: usize = 6;
    /// The speed of what is shown.
    pub(crate) const PACE: usize = TRUTH + super::Truth::<f32>::WORDS;
    pub(crate) const STYLE: usize = PACE + 1;
    pub(crate) const VISIBLE: usize = STYLE + 1;
    pub(crate) const IDENTITY: usize = VISIBLE + 1;
    pub(crate) const EPOCH: usize = IDENTITY + 1;
    /// From here on a column has a word for each block, with a bit for each slot: first for those
    /// that are visible, and then for those that the instance has not yet seen so.
    pub(crate) const SHOWN: usize = EPOCH + 1;
    pub(crate) const FRESH: usize = SHOWN + 1;
    pub(crate) const WORDS: usize = FRESH + 1;
}

/// The system attribute that holds a [`Clock`]. No expression can spell it.
pub(crate) const CLOCK: &str = "fx.clock";
/// The channel of all bursts.
pub(crate) const BURSTS: &str = "fx_bursts";
pub(crate) const BURST_COLUMNS: [(&str, Type); 6] = [
    ("position", Type::Position),
    ("rotation", Type::Vec4),
    ("scale", Type::Float),
    ("velocity", Type::Vec3),
    ("subtype", Type::Int),
    ("style", Type::Int),
];

/// What code can read of a slot.
const PREDICTED: [&str; 4] = ["position", "rotation", "scale", "velocity"];
const STORED: [(&str, Type, usize); 4] = [
    ("style", Type::Int, slot::STYLE),
    ("visible", Type::Bool, slot::VISIBLE),
    ("identity", Type::Int, slot::IDENTITY),
    ("epoch", Type::Int, slot::EPOCH),
];

impl Table {
    /// An array of `Fx`. Its words have names so that a reload carries them over.
    pub(super) fn of_slots(name: &str) -> Self {
        let column = |word| TableColumn { name: format!("fx.{word}"), ty: Type::Int, word };
        let columns = (0..slot::WORDS).map(column).collect();
        Self { name: name.into(), kind: TableKind::Array, columns, is_fx: true }
    }

    /// A channel of `Bursts`. They are read a frame after they are written, which is the one way
    /// to see each exactly once, wherever in a frame the processor runs.
    pub(super) fn of_bursts(name: &str) -> Self {
        let kind = TableKind::Channel { last_frame: true };
        let mut table = Self { name: name.into(), kind, columns: Vec::new(), is_fx: true };
        BURST_COLUMNS.iter().for_each(|&(name, ty)| table.add_column(name, ty));
        table
    }
}

/// A node, with the operators of a number.
#[derive(Clone, Copy)]
struct Symbol<'a, 'g>(&'a RefCell<&'g mut Graph>, Id);

impl Operand for Symbol<'_, '_> {
    fn id(self, _: &mut Graph) -> Id {
        self.1
    }
}

macro_rules! operators {
    ($($operator:ident::$name:ident),*) => {
        $(impl<T: Operand> $operator<T> for Symbol<'_, '_> {
            type Output = Self;

            fn $name(self, other: T) -> Self {
                Self(self.0, Graph::$name(&mut self.0.borrow_mut(), self.1, other))
            }
        })*
    };
}
operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl Scope<'_> {
    /// Gives the system stage the clock of the instance's FX, if it has any.
    pub(super) fn declare_fx_clock(&mut self) {
        if self.effect.tables.iter().any(Table::holds_slots) {
            let start = Term::constant(self.graph, Value::Vec3(Vec3::Z));
            self.variables.push(Variable::new(CLOCK, start, false));
        }
    }

    pub(super) fn advance_fx_clock(&mut self) {
        if let Some(clock) = self.variables.iter_mut().find(|it| it.name == CLOCK) {
            clock.value.ids[0] = self.graph.add(clock.value.ids[0], self.dt);
        }
    }

    /// The table of FX that this emitter's particles are born from.
    pub(super) fn fx_origin(&self) -> Option<usize> {
        self.origin.table().filter(|&table| self.effect.tables[table].is_fx)
    }

    /// Whether particles come from bursts that are gone by now.
    pub(super) fn has_outlived_fx(&self) -> bool {
        let is_burst = |table: usize| !self.effect.tables[table].holds_slots();
        self.stage == Stage::Update && self.fx_origin().is_some_and(is_burst)
    }

    /// The pose of a particle's FX, which stands in for its instance's.
    pub(super) fn fx_pose(&mut self) -> Option<Pose> {
        let table = self.fx_origin().filter(|_| self.has_particles() && !self.has_outlived_fx())?;
        let row = self.built_in("index").id();
        let [position, rotation, scale] = ["position", "rotation", "scale"]
            .map(|name| self.cell(table, name, row, 0).expect("both tables have these columns"));
        Some(Pose { position: position.vector(), rotation: rotation.ids, scale: scale.id() })
    }

    /// Lets `work` see the instance's own pose.
    pub(super) fn without_fx<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let origin = std::mem::replace(&mut self.origin, Origin::Instance);
        let result = work(self);
        self.origin = origin;
        result
    }

    /// A column of an array of `Fx`, at this moment of the step.
    pub(super) fn slot_cell(
        &mut self,
        table: usize,
        name: &str,
        row: Id,
        at: usize,
    ) -> Result<Term> {
        let operands = [self.graph.instance(column::ROW), row];
        let words: [Id; slot::SHOWN] =
            from_fn(|word| self.graph.node(Node::Load { table, word, operands }, Rate::Instance));
        if let Some(&(_, ty, word)) = STORED.iter().find(|stored| stored.0 == name) {
            return Ok(Term::new(ty, &words[word..]));
        }
        if !PREDICTED.contains(&name) {
            let known = PREDICTED.into_iter().chain(STORED.map(|stored| stored.0));
            return Err(Fault::unknown(at, "column", name, known));
        }
        let clock = self.member("system", CLOCK, at)?.vector();
        let (pose, velocity) = predict(self.graph, from_fn(|n| words[slot::TRUTH + n]), clock);
        Ok(match name {
            "position" => {
                let high = from_fn(|axis| words[slot::POSITION + axis]);
                let low =
                    |axis| self.graph.add(words[slot::POSITION + 3 + axis], pose.position[axis]);
                let low = from_fn(low);
                Term::new(Type::Position, &self.world_point(high, low))
            }
            "rotation" => {
                let factor = self.graph.normalizer(&pose.rotation);
                Term::real(&pose.rotation.map(|part| self.graph.mul(part, factor)))
            }
            "scale" => Term::float(pose.scale),
            _ => Term::real(&self.move_vector(velocity, Space::World, self.space)),
        })
    }
}

/// The pose that is shown, from the parent's last position, and its velocity.
fn predict(graph: &mut Graph, truth: [Id; 22], clock: Vector) -> (Pose, Vector) {
    let graph = &RefCell::new(graph);
    let symbol = |id| Symbol(graph, id);
    let [elapsed, age, period] = clock.map(symbol);
    let moment = Clock { elapsed, age, period }
        .moment(|a, b| symbol(Graph::min(&mut graph.borrow_mut(), a, b)));
    let fading = {
        let graph = &mut **graph.borrow_mut();
        let (is_fading, rate) = (graph.less_equal(elapsed, period), graph.div(1.0, period));
        graph.select(is_fading, rate, 0.0)
    };
    let truth = Truth::from_words(truth.map(symbol));
    let [x, y, z, rotation @ .., scale] = truth.show(moment).words().map(|it| it.1);
    let Triple(u, v, w) = truth.velocity_at(moment.ahead, symbol(fading));
    (Pose { position: [x, y, z], rotation, scale }, [u.1, v.1, w.1])
}
