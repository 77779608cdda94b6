//! Builds the intermediate form, folding constants and sharing equal nodes as it goes.
//!
//! One graph holds a whole effect. Whatever in a particle's code is the same for a whole instance
//! is cut out of it, and computed once by the instance's program.

use super::ir::{Id, Input, Node, Op, Program};
use std::collections::HashMap;

/// How often a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rate {
    Constant,
    Instance,
    Particle,
}

struct Entry {
    node: Node,
    rate: Rate,
    /// No value of the node, as a float, is larger in magnitude. Infinite if nothing is known.
    bound: f32,
}

#[derive(Default)]
pub(super) struct Graph {
    entries: Vec<Entry>,
    known: HashMap<Node, Id>,
    /// Nodes asked for, shared and folded ones too, by which compile time is limited.
    pub(super) work: usize,
}

/// A value or a literal, so that formulas read as formulas.
pub(super) trait Operand: Copy {
    fn id(self, graph: &mut Graph) -> Id;
}

impl Operand for Id {
    fn id(self, _: &mut Graph) -> Id {
        self
    }
}

impl Operand for f32 {
    fn id(self, graph: &mut Graph) -> Id {
        self.to_bits().id(graph)
    }
}

impl Operand for u32 {
    fn id(self, graph: &mut Graph) -> Id {
        graph.node(Node::Constant(self), Rate::Constant)
    }
}

macro_rules! operations {
    ($($name:ident = $op:ident($($operand:ident),*);)*) => {
        $(pub(super) fn $name(&mut self, $($operand: impl Operand),*) -> Id {
            let operands = [$($operand.id(self)),*];
            self.op(Op::$op, &operands)
        })*
    };
}

impl Graph {
    operations! {
        add = Add(a, b);
        sub = Sub(a, b);
        mul = Mul(a, b);
        div = Div(a, b);
        min = Min(a, b);
        max = Max(a, b);
        ramp = Ramp(a, b, c);
        sqrt = Sqrt(a);
        floor = Floor(a);
        round = Round(a);
        sine = Sine(radians, turns);
        less = Less(a, b);
        less_equal = LessEqual(a, b);
        equal = Equal(a, b);
        int_equal = IntEqual(a, b);
        and = And(a, b);
        or = Or(a, b);
        xor = Xor(a, b);
        select = Select(condition, yes, no);
        float_of = ToFloat(a);
        int_of = ToInt(a);
        hash = Hash(seed, counter);
        unit = Unit(seed);
    }

    pub(super) fn constant(&mut self, value: impl Operand) -> Id {
        value.id(self)
    }

    pub(super) fn input(&mut self, input: Input) -> Id {
        let rate =
            if matches!(input, Input::Instance(_)) { Rate::Instance } else { Rate::Particle };
        self.node(Node::Input(input), rate)
    }

    pub(super) fn instance(&mut self, column: usize) -> Id {
        self.input(Input::Instance(column))
    }

    pub(super) fn rate(&self, id: Id) -> Rate {
        self.entries[id.index()].rate
    }

    pub(super) fn is_surely_finite(&self, id: Id) -> bool {
        self.entries[id.index()].bound.is_finite()
    }

    /// Whether `sum` is `factor * x + y`.
    pub(super) fn is_factor(&self, factor: Id, sum: Id) -> bool {
        matches!(self.entries[sum.index()].node, Node::Op(Op::MulAdd, [a, ..]) if a == factor)
    }

    pub(super) fn bits(&self, id: Id) -> Option<u32> {
        match self.entries[id.index()].node {
            Node::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub(super) fn number(&self, id: Id) -> Option<f32> {
        self.bits(id).map(f32::from_bits)
    }

    /// Adds a node that changes at least at `rate`, and as often as its operands do.
    pub(super) fn node(&mut self, node: Node, rate: Rate) -> Id {
        self.work += 1;
        if let Some(&id) = self.known.get(&node) {
            return id;
        }
        let rate = node.operands().iter().map(|&id| self.rate(id)).fold(rate, Rate::max);
        let id = Id(self.entries.len() as u32);
        self.entries.push(Entry { node, rate, bound: self.bound(node) });
        self.known.insert(node, id);
        id
    }

    fn bound(&self, node: Node) -> f32 {
        let of = |id: Id| self.entries[id.index()].bound;
        let bound = match node {
            Node::Constant(bits) => f32::from_bits(bits).abs(),
            Node::Op(Op::Ramp | Op::Unit, _) => 1.0,
            Node::Op(Op::Add | Op::Sub, [a, b, _]) => of(a) + of(b),
            Node::Op(Op::Mul, [a, b, _]) => of(a) * of(b),
            Node::Op(Op::MulAdd, [a, b, c]) => of(a) * of(b) + of(c),
            Node::Op(Op::Select, [_, a, b]) => of(a).max(of(b)),
            _ => f32::INFINITY,
        };
        if bound.is_nan() { f32::INFINITY } else { bound }
    }

    pub(super) fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        self.work += 1;
        let operands = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
        if let [Some(a), Some(b), Some(c)] = operands.map(|id| self.bits(id)) {
            return self.constant(op.apply([a, b, c]));
        }
        let [a, b, _] = operands;
        let simpler = self.simplify(op, operands).or_else(|| match op {
            Op::Add => self.simplify(op, [b, a, a]).or_else(|| self.fuse(a, b)),
            Op::Mul | Op::And | Op::Or => self.simplify(op, [b, a, a]),
            _ => None,
        });
        simpler.unwrap_or_else(|| self.node(Node::Op(op, operands), Rate::Constant))
    }

    /// Multiplying by a constant zero gives zero, whatever the other factor. That is what makes a
    /// module's unused inputs free.
    fn simplify(&self, op: Op, [a, b, c]: [Id; 3]) -> Option<Id> {
        const ONE: u32 = 1f32.to_bits();
        match (op, self.bits(a), self.bits(b)) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor, _, Some(0)) => Some(a),
            (Op::Mul | Op::Div, _, Some(ONE)) | (Op::And, _, Some(u32::MAX)) => Some(a),
            (Op::Mul | Op::And, _, Some(0)) | (Op::Or, _, Some(u32::MAX)) => Some(b),
            (Op::Select, Some(condition), _) => Some(if condition == 0 { c } else { b }),
            (Op::Select, ..) if b == c => Some(b),
            _ => None,
        }
    }

    /// Joins a sum with a product in it, unless the product can be computed less often.
    fn fuse(&mut self, a: Id, b: Id) -> Option<Id> {
        let node = [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            match self.entries[product.index()].node {
                Node::Op(Op::Mul, [x, y, _]) if self.rate(product) >= self.rate(addend) => {
                    Some(Node::Op(Op::MulAdd, [x, y, addend]))
                }
                _ => None,
            }
        })?;
        Some(self.node(node, Rate::Constant))
    }

    /// The program that computes `stores` and `flags`, and nothing else. `cut` may replace a value
    /// with an input.
    pub(super) fn extract(
        &self,
        stores: &[(usize, Id)],
        flags: &[Id],
        mut cut: impl FnMut(Id, Node, Rate) -> Option<Input>,
    ) -> Program {
        let mut needed = std::collections::BTreeMap::new();
        let mut open: Vec<Id> = stores.iter().map(|store| store.1).chain(flags.to_vec()).collect();
        while let Some(id) = open.pop() {
            needed.entry(id).or_insert_with(|| {
                let Entry { node, rate, .. } = self.entries[id.index()];
                let node = cut(id, node, rate).map_or(node, Node::Input);
                open.extend(node.operands());
                node
            });
        }
        let order: Vec<Id> = needed.keys().copied().collect();
        let new = |id: Id| Id(order.partition_point(|&other| other < id) as u32);
        Program {
            nodes: needed.values().map(|node| node.map_operands(new)).collect(),
            stores: stores.iter().map(|&(column, id)| (column, new(id))).collect(),
            flags: flags.iter().map(|&id| new(id)).collect(),
        }
    }
}
