//! What an expression sees of an FX: the columns of its slot, and its predicted pose.

use super::scope::Scope;
use super::spaces::Pose;
use super::term::Term;
use super::{names, spaces, tables};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{Space, SpawnFrom, column};
use crate::effect::compiled::fx::{CLOCK, slot};
use crate::effect::compiled::prediction::{Clock, FxSample, Triple};
use crate::effect::document::{Diagnostic, Result};
use crate::effect::ir::{Frequency, Graph, Id, Node, Operand, Vector};
use std::array::from_fn;
use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

/// The columns of a slot that are computed from its sample.
const PREDICTED: [&str; 4] = ["position", "rotation", "scale", "velocity"];
/// The columns of a slot that are read as they are, each with its type and its word.
const STORED: [(&str, Type, usize); 4] = [
    ("style", Type::Int, slot::STYLE),
    ("visible", Type::Bool, slot::VISIBLE),
    ("identity", Type::Int, slot::IDENTITY),
    ("epoch", Type::Int, slot::EPOCH),
];

/// A node with the operators of a number, so that the prediction formula can run on nodes.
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

/// The pose of the particle's FX, if it has one. It takes the place of the instance's pose.
pub(crate) fn pose(scope: &mut Scope) -> Option<Pose> {
    let table = scope.fx_table().filter(|_| scope.has_particles() && !scope.burst_is_gone())?;
    let row = scope.built_in("index").id();
    let [position, rotation, scale] = ["position", "rotation", "scale"].map(|name| {
        tables::cell(scope, table, name, row, 0).expect("both tables have these columns")
    });
    Some(Pose { position: position.vector(), rotation: rotation.ids, scale: scale.id() })
}

/// Runs `work` with the instance's pose, even if the particle has an FX.
pub(crate) fn with_instance_pose<T>(scope: &mut Scope, work: impl FnOnce(&mut Scope) -> T) -> T {
    let origin = std::mem::replace(&mut scope.spawn_from, SpawnFrom::Instance);
    let result = work(scope);
    scope.spawn_from = origin;
    result
}

/// A column of an array of `Fx`, at this moment of the step.
pub(super) fn slot_cell(
    scope: &mut Scope,
    table: usize,
    name: &str,
    row: Id,
    at: usize,
) -> Result<Term> {
    let operands = [scope.graph.instance(column::ROW), row];
    let words: [Id; slot::VISIBLE_BITS] =
        from_fn(|word| scope.graph.node(Node::Load { table, word, operands }, Frequency::Instance));
    if let Some(&(_, ty, word)) = STORED.iter().find(|stored| stored.0 == name) {
        return Ok(Term::new(ty, &words[word..]));
    }
    if !PREDICTED.contains(&name) {
        let known = PREDICTED.into_iter().chain(STORED.map(|stored| stored.0));
        return Err(Diagnostic::unknown(at, "column", name, known));
    }
    let clock = names::member(scope, "system", CLOCK, at)?.vector();
    let (pose, velocity) = predict(scope.graph, from_fn(|n| words[slot::SAMPLE + n]), clock);
    Ok(match name {
        "position" => {
            let high = from_fn(|axis| words[slot::POSITION + axis]);
            let low = |axis| scope.graph.add(words[slot::POSITION + 3 + axis], pose.position[axis]);
            let low = from_fn(low);
            Term::new(Type::Position, &spaces::world_point(scope, high, low))
        }
        "rotation" => {
            let factor = scope.graph.inverse_length(&pose.rotation);
            Term::real(&pose.rotation.map(|part| scope.graph.mul(part, factor)))
        }
        "scale" => Term::float(pose.scale),
        _ => Term::real(&spaces::transform_vector(scope, velocity, Space::World, scope.space)),
    })
}

/// The pose to show, measured from the parent's position in the sample, and its velocity.
fn predict(graph: &mut Graph, sample: [Id; 22], clock: Vector) -> (Pose, Vector) {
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
    let sample = FxSample::from_words(sample.map(symbol));
    let [x, y, z, rotation @ .., scale] = sample.show(moment).words().map(|it| it.1);
    let Triple(u, v, w) = sample.velocity_at(moment.ahead, symbol(fading));
    (Pose { position: [x, y, z], rotation, scale }, [u.1, v.1, w.1])
}
