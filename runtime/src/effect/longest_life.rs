//! Bounds the `lifetime` that an emitter gives its particles, by interval arithmetic on its birth
//! program. That is how the CPU knows when particles that it never sees are gone.

use super::definition::{Emitter, Word};
use super::ir::{Id, Input, Node, Op, Program};

/// What is known of a value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Known {
    Exactly(u32),
    /// As a float.
    Between(f32, f32),
}

use Known::{Between, Exactly};

pub(crate) const ANYTHING: Known = Between(f32::NEG_INFINITY, f32::INFINITY);
const SIGN: u32 = 1 << 31;

impl Known {
    /// The range of some floats, and of zero.
    pub(crate) fn among(words: impl Iterator<Item = u32>) -> Self {
        let widen = |(low, high): (f32, f32), it: f32| (low.min(it), high.max(it));
        let (low, high) = words.map(f32::from_bits).fold((0.0, 0.0), widen);
        Between(low, high)
    }

    fn ends(self) -> (f32, f32) {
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

fn apply(op: Op, [a, b, c]: [Known; 3]) -> Known {
    let float =
        |op: Op| move |x: f32, y: f32| f32::from_bits(op.apply([x, y, y].map(f32::to_bits)));
    let ((low, high), (other_low, other_high)) = (a.ends(), b.ends());
    match (op, a, b, c) {
        (_, Exactly(a), Exactly(b), Exactly(c)) => Exactly(op.apply([a, b, c])),
        (Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max, ..) => a.corners(b, float(op)),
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

/// The nodes that the value which a program stores in a column is made from. It is the last.
fn nodes_of(program: &Program, column: usize) -> Option<Vec<Node>> {
    let nodes = &program.nodes;
    let last = program.stores.iter().find(|store| store.0 == column)?.1.index();
    let mut is_needed = vec![false; last + 1];
    is_needed[last] = true;
    for index in (0..=last).rev() {
        if is_needed[index] {
            nodes[index].operands().iter().for_each(|id| is_needed[id.index()] = true);
        }
    }
    let kept: Vec<usize> = (0..=last).filter(|&index| is_needed[index]).collect();
    let new = |id: Id| Id(kept.partition_point(|&index| index < id.index()) as u32);
    Some(kept.iter().map(|&index| nodes[index].map_operands(new)).collect())
}

/// The most that the last node can be, and at least zero.
fn most(nodes: &[Node], given: impl Fn(Node) -> Known, values: &mut Vec<Known>) -> f32 {
    values.clear();
    for &node in nodes {
        values.push(match node {
            Node::Constant(bits) => Exactly(bits),
            Node::Input(Input::BirthMoment) => Between(0.0, 1.0),
            Node::Op(op, operands) => apply(op, operands.map(|id| values[id.index()])),
            _ => given(node),
        });
    }
    values.last().map_or(0.0, |life| life.ends().1.max(0.0))
}

/// What an emitter's `lifetime` is made from.
#[derive(Debug)]
pub(crate) struct LongestLife {
    birth: Vec<Node>,
    /// The most that the update can set it to, whatever it is given.
    later: f32,
}

impl LongestLife {
    pub(crate) fn of(emitter: &Emitter) -> Self {
        let [birth, update] = match emitter.words("lifetime")[0] {
            Word::Constant(bits) => [vec![Node::Constant(bits)], Vec::new()],
            Word::Column(column) => [&emitter.birth, &emitter.update]
                .map(|program| nodes_of(program, column).unwrap_or_default()),
        };
        Self { birth, later: most(&update, |_| ANYTHING, &mut Vec::new()) }
    }

    /// Whether there is a bound when the instance, tables and source have one.
    pub(crate) fn may_be_finite(&self) -> bool {
        let given = |node| match node {
            Node::Input(Input::Instance(_) | Input::Source(_)) | Node::Load { .. } => {
                Exactly(1f32.to_bits())
            }
            _ => ANYTHING,
        };
        self.seconds(given, &mut Vec::new()).is_finite()
    }

    /// The most that a reload can make the lifetime of particles that were born before it.
    pub(crate) fn of_survivors(&self) -> f32 {
        match self.birth[..] {
            [Node::Constant(bits)] => f32::from_bits(bits).max(self.later),
            _ => self.later,
        }
    }

    /// The bound, from what is known of the birth program's inputs. `values` is working memory.
    pub(crate) fn seconds(&self, given: impl Fn(Node) -> Known, values: &mut Vec<Known>) -> f32 {
        most(&self.birth, given, values).max(self.later)
    }
}
