//! Builds the intermediate form, folding constants and sharing equal nodes as it goes.
//!
//! One graph holds a whole effect, and [`Graph::extract`] copies each program out of it. The graph
//! knows how often each value changes, so that a value which is the same for all of an instance's
//! particles can be computed once, by the instance's program.

use super::op::Op;
use super::program::{Id, Input, Node, Program};
use super::wide::WideValues;
use foldhash::fast::RandomState;
use std::collections::{HashMap, HashSet};

/// How often a value must be computed: never, once for an instance, or once for each particle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Frequency {
    Constant,
    Instance,
    Particle,
}

struct Entry {
    node: Node,
    frequency: Frequency,
    /// An upper bound on the magnitude of the value, as a float. It is infinite if nothing is
    /// known.
    bound: f32,
    /// Whether an error in its last bit can make something jump.
    is_at_threshold: bool,
}

/// Every node that has been made for one effect. `formulas.rs` adds the library functions.
#[derive(Default)]
pub(crate) struct Graph {
    /// The nodes, indexed by [`Id`].
    entries: Vec<Entry>,
    /// The id of each node, so that an equal node is never added twice.
    ids: HashMap<Node, Id, RandomState>,
    /// How many nodes have been asked for, including those that were shared or folded. The limit on
    /// compile time applies to this count.
    pub(crate) work: usize,
    pub(super) wide: WideValues,
}

/// A value or a literal, so that formulas read as formulas.
pub(crate) trait Operand: Copy {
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
        graph.node(Node::Constant(self), Frequency::Constant)
    }
}

macro_rules! operations {
    ($($name:ident = $op:ident($($operand:ident),*);)*) => {
        $(pub(crate) fn $name(&mut self, $($operand: impl Operand),*) -> Id {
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
        flush = Flush(a, least);
    }

    /// How many nodes there are.
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn constant(&mut self, value: impl Operand) -> Id {
        value.id(self)
    }

    pub(crate) fn input(&mut self, input: Input) -> Id {
        let frequency = if matches!(input, Input::Instance(_)) {
            Frequency::Instance
        } else {
            Frequency::Particle
        };
        self.node(Node::Input(input), frequency)
    }

    /// A column of the instance's row.
    pub(crate) fn instance(&mut self, column: usize) -> Id {
        self.input(Input::Instance(column))
    }

    /// Three consecutive columns of the instance's row.
    pub(crate) fn instance_vector(&mut self, column: usize) -> [Id; 3] {
        std::array::from_fn(|axis| self.instance(column + axis))
    }

    pub(crate) fn frequency(&self, id: Id) -> Frequency {
        self.entries[id.index()].frequency
    }

    /// Notes that a value is rounded or compared in a way that the effect's author can see.
    pub(crate) fn mark_threshold(&mut self, id: Id) {
        self.entries[id.index()].is_at_threshold = true;
    }

    pub(super) fn is_at_threshold(&self, id: Id) -> bool {
        self.entries[id.index()].is_at_threshold
    }

    pub(super) fn node_at(&self, id: Id) -> Node {
        self.entries[id.index()].node
    }

    /// An upper bound on the magnitude of a float, if one is known.
    pub(crate) fn most(&self, id: Id) -> Option<f32> {
        Some(self.entries[id.index()].bound).filter(|bound| bound.is_finite())
    }

    /// Whether `sum` is `factor * x + y`.
    pub(crate) fn is_factor(&self, factor: Id, sum: Id) -> bool {
        matches!(self.entries[sum.index()].node, Node::Op(Op::MulAdd, [a, ..]) if a == factor)
    }

    /// The tables and rows that `values` are computed from. The search ends after so many nodes, since
    /// a file can ask for it often.
    pub(crate) fn rows_read(&self, values: &[Id]) -> Vec<(usize, Id)> {
        const MOST_NODES: usize = 4096;
        let (mut open, mut seen, mut rows) = (values.to_vec(), HashSet::new(), Vec::new());
        while let Some(id) = open.pop().filter(|_| seen.len() < MOST_NODES) {
            match self.entries[id.index()].node {
                _ if !seen.insert(id) => {}
                Node::Load { table, operands: [_, row], .. } => rows.push((table, row)),
                node => open.extend(node.operands()),
            }
        }
        rows
    }

    /// The word of a constant, or `None` for any other node.
    pub(crate) fn bits(&self, id: Id) -> Option<u32> {
        match self.entries[id.index()].node {
            Node::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a constant, as a float.
    pub(crate) fn number(&self, id: Id) -> Option<f32> {
        self.bits(id).map(f32::from_bits)
    }

    /// Adds a node, or finds the equal one. Its frequency is the highest of `frequency` and those
    /// of its operands.
    pub(crate) fn node(&mut self, node: Node, frequency: Frequency) -> Id {
        self.work += 1;
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let frequency =
            node.operands().iter().map(|&id| self.frequency(id)).fold(frequency, Frequency::max);
        let id = Id(self.entries.len() as u32);
        self.entries.push(Entry {
            node,
            frequency,
            bound: self.bound(node),
            is_at_threshold: false,
        });
        self.ids.insert(node, id);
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
            Node::Op(Op::Flush, [a, ..]) => of(a),
            Node::Op(Op::Select, [_, a, b]) => of(a).max(of(b)),
            _ => f32::INFINITY,
        };
        if bound.is_nan() { f32::INFINITY } else { bound }
    }

    /// Adds an operation, and follows the parts of its result if that is wide.
    pub(crate) fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        let result = self.fold(op, operands);
        self.follow_wide(op, [operands[0], operands[operands.len() - 1]], result);
        result
    }

    /// Adds an operation, after folding constants and applying identities.
    pub(super) fn fold(&mut self, op: Op, operands: &[Id]) -> Id {
        self.work += 1;
        debug_assert!((1..=op.arity()).contains(&operands.len()));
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
        simpler.unwrap_or_else(|| self.node(Node::Op(op, operands), Frequency::Constant))
    }

    /// The operand that an identity such as `a + 0` reduces to, if one applies. Multiplying by a
    /// constant zero gives zero even if the other factor is NaN, so a module's unused inputs cost
    /// nothing.
    fn simplify(&self, op: Op, [a, b, c]: [Id; 3]) -> Option<Id> {
        const ONE: u32 = 1f32.to_bits();
        match (op, self.bits(a), self.bits(b)) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor, _, Some(0)) => Some(a),
            (Op::Mul | Op::Div, _, Some(ONE)) | (Op::And, _, Some(u32::MAX)) => Some(a),
            (Op::Mul | Op::And, _, Some(0)) | (Op::Or, _, Some(u32::MAX)) => Some(b),
            (Op::Select, Some(condition), _) => Some(if condition == 0 { c } else { b }),
            (Op::Select, ..) if b == c => Some(b),
            (Op::Flush, ..) => match self.entries[a.index()].node {
                Node::Op(Op::Flush, [_, least, _]) if least == b => Some(a),
                // Nothing has changed a value that is read as it was stored.
                Node::Input(_) => Some(a),
                _ => None,
            },
            _ => None,
        }
    }

    /// Makes `a + b` one multiply-add if either is a product. A product that can be computed less
    /// often than the sum is left alone.
    fn fuse(&mut self, a: Id, b: Id) -> Option<Id> {
        let node = [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            match self.entries[product.index()].node {
                Node::Op(Op::Mul, [x, y, _])
                    if self.frequency(product) >= self.frequency(addend) =>
                {
                    Some(Node::Op(Op::MulAdd, [x, y, addend]))
                }
                _ => None,
            }
        })?;
        Some(self.node(node, Frequency::Constant))
    }

    /// The program that computes `stores` and `flags`, and nothing else. `replace` may turn a node
    /// into an input, which also drops whatever only that node needed.
    pub(crate) fn extract(
        &self,
        stores: &[(usize, Id)],
        flags: &[Id],
        mut replace: impl FnMut(Id, Node, Frequency) -> Option<Input>,
    ) -> Program {
        let mut needed = std::collections::BTreeMap::new();
        let mut open: Vec<Id> = stores.iter().map(|store| store.1).chain(flags.to_vec()).collect();
        while let Some(id) = open.pop() {
            needed.entry(id).or_insert_with(|| {
                let Entry { node, frequency, .. } = self.entries[id.index()];
                let node = replace(id, node, frequency).map_or(node, Node::Input);
                open.extend(node.operands());
                node
            });
        }
        let order: Vec<Id> = needed.keys().copied().collect();
        let new = |id: Id| Id(order.partition_point(|&other| other < id) as u32);
        let program = Program {
            nodes: needed.values().map(|node| node.map_operands(new)).collect(),
            stores: stores.iter().map(|&(column, id)| (column, new(id))).collect(),
            flags: flags.iter().map(|&id| new(id)).collect(),
            outputs: Vec::new(),
            exact: order.iter().map(|id| self.entries[id.index()].is_at_threshold).collect(),
        };
        debug_assert!(program.is_in_order());
        program
    }
}
