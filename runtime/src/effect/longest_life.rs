//! Bounds the `lifetime` that an emitter gives its particles, by interval arithmetic on its birth
//! program. That is how the CPU knows when particles that it never sees are gone.

use super::definition::{Emitter, Word};
use super::ir::{Id, Input, Node, Op};

/// What is known of a value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Known {
    Exactly(u32),
    /// As a float.
    Between(f32, f32),
}

use Known::{Between, Exactly};

const ANYTHING: Known = Between(f32::NEG_INFINITY, f32::INFINITY);
const SIGN: u32 = 1 << 31;

impl Known {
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
        (Op::Select, Exactly(0), ..) => c,
        (Op::Select, Exactly(u32::MAX), ..) => b,
        (Op::Select, ..) => Between(other_low.min(c.ends().0), other_high.max(c.ends().1)),
        (Op::And, _, Exactly(mask), _) if mask == !SIGN => Between(0.0, high.max(-low)),
        (Op::Xor, _, Exactly(SIGN), _) => Between(-high, -low),
        _ => ANYTHING,
    }
}

/// The part of a birth program that computes `lifetime`, which is its last node.
#[derive(Debug)]
pub(crate) struct LongestLife(Vec<Node>);

impl LongestLife {
    /// There is none if the update changes `lifetime`, or nothing limits what it is made from.
    pub(crate) fn of(emitter: &Emitter) -> Option<Self> {
        let column = match emitter.words("lifetime")[0] {
            Word::Constant(bits) => return Some(Self(vec![Node::Constant(bits)])),
            Word::Column(column) => column,
        };
        if emitter.update.stores.iter().any(|store| store.0 == column) {
            return None;
        }
        let (nodes, stores) = (&emitter.birth.nodes, &emitter.birth.stores);
        let last = stores.iter().find(|store| store.0 == column)?.1.index();
        let mut is_needed = vec![false; last + 1];
        is_needed[last] = true;
        for index in (0..=last).rev() {
            if is_needed[index] {
                nodes[index].operands().iter().for_each(|id| is_needed[id.index()] = true);
            }
        }
        let kept: Vec<usize> = (0..=last).filter(|&index| is_needed[index]).collect();
        let new = |id: Id| Id(kept.partition_point(|&index| index < id.index()) as u32);
        let life = Self(kept.iter().map(|&index| nodes[index].map_operands(new)).collect());
        life.seconds(|_| 1f32.to_bits(), &mut Vec::new()).is_finite().then_some(life)
    }

    /// The bound for an instance with this row. `values` is working memory.
    pub(crate) fn seconds(&self, row: impl Fn(usize) -> u32, values: &mut Vec<Known>) -> f32 {
        values.clear();
        for node in &self.0 {
            values.push(match *node {
                Node::Constant(bits) => Exactly(bits),
                Node::Input(Input::Instance(column)) => Exactly(row(column)),
                Node::Input(Input::BirthMoment) => Between(0.0, 1.0),
                Node::Op(op, operands) => apply(op, operands.map(|id| values[id.index()])),
                _ => ANYTHING,
            });
        }
        values.last().map_or(0.0, |life| life.ends().1.max(0.0))
    }
}
