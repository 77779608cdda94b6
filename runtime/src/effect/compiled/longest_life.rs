//! Bounds the `lifetime` that an emitter gives its particles, by interval arithmetic on its birth
//! program. That is how the CPU knows when particles that it never sees are gone.

use super::definition::{Emitter, Word};
use crate::effect::ir::{Input, Node, Op, Program};

/// The values that a node can have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Interval {
    /// This word.
    Exactly(u32),
    /// Any float from the first to the second.
    Between(f32, f32),
}

use Interval::{Between, Exactly};

pub(crate) const ANYTHING: Interval = Between(f32::NEG_INFINITY, f32::INFINITY);
const SIGN: u32 = 1 << 31;

impl Interval {
    /// The smallest interval that holds these floats and zero.
    pub(crate) fn among(words: impl Iterator<Item = u32>) -> Self {
        let widen = |(low, high): (f32, f32), it: f32| (low.min(it), high.max(it));
        let (low, high) = words.map(f32::from_bits).fold((0.0, 0.0), widen);
        Between(low, high)
    }

    /// The least and the greatest value.
    pub(crate) fn ends(self) -> (f32, f32) {
        match self {
            Exactly(bits) => (f32::from_bits(bits), f32::from_bits(bits)),
            Between(low, high) => (low, high),
        }
    }

    /// The range of a function that is monotonic in each argument.
    fn corners(self, other: Self, function: impl Fn(f32, f32) -> f32) -> Self {
        let ((a, b), (c, d)) = (self.ends(), other.ends());
        let all = [function(a, c), function(a, d), function(b, c), function(b, d)];
        if all.iter().any(|corner| corner.is_nan()) {
            return ANYTHING;
        }
        Between(all.into_iter().fold(all[0], f32::min), all.into_iter().fold(all[0], f32::max))
    }
}

fn apply(op: Op, [a, b, c]: [Interval; 3]) -> Interval {
    let float =
        |op: Op| move |x: f32, y: f32| f32::from_bits(op.apply([x, y, y].map(f32::to_bits)));
    let ((low, high), (other_low, other_high)) = (a.ends(), b.ends());
    match (op, a, b, c) {
        (_, Exactly(a), Exactly(b), Exactly(c)) => Exactly(op.apply([a, b, c])),
        (Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max | Op::Flush, ..) => {
            a.corners(b, float(op))
        }
        (Op::Div, ..) if other_low > 0.0 || other_high < 0.0 => a.corners(b, float(op)),
        (Op::MulAdd, ..) => a.corners(b, float(Op::Mul)).corners(c, float(Op::Add)),
        (Op::Floor | Op::Round, ..) => a.corners(a, float(op)),
        (Op::Sqrt, ..) => Between(low.max(0.0).sqrt(), high.max(0.0).sqrt()),
        (Op::Ramp | Op::Unit, ..) => Between(0.0, 1.0),
        (Op::Sine, ..) => Between(-1.001, 1.001),
        (Op::Select, Exactly(0), ..) => c,
        (Op::Select, Exactly(u32::MAX), ..) => b,
        (Op::Select, ..) => Between(other_low.min(c.ends().0), other_high.max(c.ends().1)),
        (Op::And, _, Exactly(mask), _) if mask == !SIGN => Between(0.0, high.max(-low)),
        (Op::Xor, _, Exactly(SIGN), _) => Between(-high, -low),
        _ => ANYTHING,
    }
}

/// The nodes from which `program` computes the value that it stores in `column`. That value is the
/// last node.
fn nodes_of(program: &Program, column: usize) -> Option<Vec<Node>> {
    let stores = vec![*program.stores.iter().find(|store| store.0 == column)?];
    Some(Program { stores, flags: Vec::new(), ..program.clone() }.pruned().nodes)
}

/// Fills `values` with a bound on each node. `given` bounds the inputs.
fn bound_nodes(nodes: &[Node], given: impl Fn(Node) -> Interval, values: &mut Vec<Interval>) {
    values.clear();
    for &node in nodes {
        values.push(match node {
            Node::Constant(bits) => Exactly(bits),
            Node::Input(Input::BirthMoment) => Between(0.0, 1.0),
            Node::Op(op, operands) => apply(op, operands.map(|id| values[id.index()])),
            Node::Call(function, _) => Between(-function.bound(), function.bound()),
            Node::Result { operands: [call], .. } => values[call.index()],
            _ => given(node),
        });
    }
}

/// An upper bound on the last node, never below zero.
fn upper_bound(
    nodes: &[Node],
    given: impl Fn(Node) -> Interval,
    values: &mut Vec<Interval>,
) -> f32 {
    bound_nodes(nodes, given, values);
    values.last().map_or(0.0, |life| life.ends().1.max(0.0))
}

/// Bounds the `columns` that an instance's program stores, from the bounds on the others. `cells`
/// bounds a word of a table, and `values` is working memory.
pub(crate) fn bound_columns(
    program: &Program,
    columns: &mut [Interval],
    cells: impl Fn(usize, usize) -> Interval,
    values: &mut Vec<Interval>,
) {
    let given = |node| match node {
        Node::Input(Input::Instance(column)) => columns[column],
        Node::Load { table, word, .. } => cells(table, word),
        _ => ANYTHING,
    };
    bound_nodes(&program.nodes, given, values);
    program.stores.iter().for_each(|&(column, id)| columns[column] = values[id.index()]);
}

/// The code that computes an emitter's `lifetime`, kept to find an upper bound on it.
#[derive(Debug)]
pub(crate) struct LongestLife {
    /// The part of the birth program that computes the lifetime.
    birth: Vec<Node>,
    /// An upper bound on any lifetime that the update program sets, whatever its inputs.
    update_bound: f32,
}

impl LongestLife {
    pub(crate) fn of(emitter: &Emitter) -> Self {
        let [birth, update] = match emitter.words("lifetime")[0] {
            Word::Constant(bits) => [vec![Node::Constant(bits)], Vec::new()],
            Word::Column(column) => [&emitter.birth, &emitter.update]
                .map(|program| nodes_of(program, column).unwrap_or_default()),
        };
        Self { birth, update_bound: upper_bound(&update, |_| ANYTHING, &mut Vec::new()) }
    }

    /// Whether the lifetime is bounded when the instance's row, its tables and the source particle
    /// are.
    pub(crate) fn may_be_finite(&self) -> bool {
        let given = |node| match node {
            Node::Input(Input::Instance(_) | Input::Source(_)) | Node::Load { .. } => {
                Exactly(1f32.to_bits())
            }
            _ => ANYTHING,
        };
        self.seconds(given, &mut Vec::new()).is_finite()
    }

    /// An upper bound on the lifetime that this emitter can give to particles which it takes over
    /// in a reload.
    pub(crate) fn of_survivors(&self) -> f32 {
        match self.birth[..] {
            [Node::Constant(bits)] => f32::from_bits(bits).max(self.update_bound),
            _ => self.update_bound,
        }
    }

    /// The bounds on the lifetime at a birth, from what is known of the birth program's inputs.
    pub(crate) fn at_birth(&self, given: impl Fn(Node) -> Interval) -> Interval {
        let mut values = Vec::new();
        bound_nodes(&self.birth, given, &mut values);
        values.last().copied().unwrap_or(ANYTHING)
    }

    /// The bound, from what is known of the birth program's inputs. `values` is working memory.
    pub(crate) fn seconds(
        &self,
        given: impl Fn(Node) -> Interval,
        values: &mut Vec<Interval>,
    ) -> f32 {
        upper_bound(&self.birth, given, values).max(self.update_bound)
    }
}
