//! Programs of the intermediate form. A node's operands always come before it.

use super::functions::Function;
use super::op::Op;

/// A value: the index of the node that computes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub(crate) u32);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A word that a program is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// A column of the instance's row. See [`column`](crate::effect::compiled::definition::column).
    Instance(usize),
    /// A column of the particle, as the last step left it.
    Particle(usize),
    /// A column of the particle that causes this birth, by an event or as its parent.
    Source(usize),
    /// The new particle's number among all that its emitter was asked to spawn.
    BirthId,
    /// When the new particle appears: 0 at the start of the step, 1 at its end.
    BirthMoment,
    /// The new particle's number among those that one event or one parent spawns in this step.
    BirthOrdinal,
    /// Whether the program is to stop in the middle of the particle's life, if that comes before the
    /// end of the step. The result is only drawn.
    BirthPreview,
    /// The row of the array or channel that the new particle spawns from.
    BirthElement,
    /// How far that row's position moved along a world axis in this step. The next three words say
    /// how far its velocity would have taken it.
    BirthTravel(usize),
    /// How many particles the new one's burst has at its element, or 0 if it is one of a stream. A
    /// child finds that in its parent instead.
    BirthBurst,
}

/// How many words [`Input::BirthTravel`] has.
pub(crate) const TRAVEL_WORDS: usize = 6;

/// What a [`Node::Trace`] tests a segment against. Its three further results are always a normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tracer {
    /// The host's collision query. It gives the fraction of the segment that is free, or 2 for no hit.
    Host,
    /// The depth buffer on the GPU, and the host's query on the CPU. It gives the same.
    Depth,
    /// The height field of a table. It gives the plane of the first triangle that the segment goes
    /// under, as the dot product of its points with the normal. For no hit the normal is zero. With
    /// `is_local`, the segment is in the field's own coordinates.
    HeightField { table: u16, is_local: bool },
}

/// One instruction, which gives one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(u32),
    Input(Input),
    /// Operands past the operation's arity mean nothing.
    Op(Op, [Id; 3]),
    /// The first result of a function.
    Call(Function, [Id; Function::ARGUMENTS]),
    /// A word of a table's row, or 0 past its end. The operands are the instance and the row.
    Load {
        table: usize,
        word: usize,
        operands: [Id; 2],
    },
    /// How many rows a table has. The operand is the instance.
    Rows {
        table: usize,
        operands: [Id; 1],
    },
    /// How many particles in an emitter's table are older than one that has some id. The operands
    /// are the instance and that id.
    Find {
        table: usize,
        operands: [Id; 2],
    },
    /// Tests a segment against something. The operands are the instance and the segment's ends, as
    /// offsets from the instance's local origin.
    Trace(Tracer, [Id; 7]),
    /// A further result of a call, or a component of the normal that a trace found. The numbers start
    /// at 1. The operand is the call or the trace, and no other comes between.
    Result {
        number: usize,
        operands: [Id; 1],
    },
}

impl Node {
    pub(crate) fn operands(&self) -> &[Id] {
        match self {
            Self::Constant(_) | Self::Input(_) => &[],
            Self::Op(op, operands) => &operands[..op.arity()],
            Self::Load { operands, .. } | Self::Find { operands, .. } => operands,
            Self::Rows { operands, .. } | Self::Result { operands, .. } => operands,
            Self::Call(_, operands) => operands,
            Self::Trace(_, operands) => operands,
        }
    }

    pub(crate) fn map_operands(self, new: impl Fn(Id) -> Id) -> Self {
        match self {
            Self::Constant(_) | Self::Input(_) => self,
            Self::Op(op, operands) => Self::Op(op, operands.map(new)),
            Self::Load { table, word, operands } => {
                Self::Load { table, word, operands: operands.map(new) }
            }
            Self::Find { table, operands } => Self::Find { table, operands: operands.map(new) },
            Self::Rows { table, operands } => Self::Rows { table, operands: operands.map(new) },
            Self::Result { number, operands } => {
                Self::Result { number, operands: operands.map(new) }
            }
            Self::Call(function, operands) => Self::Call(function, operands.map(new)),
            Self::Trace(tracer, operands) => Self::Trace(tracer, operands.map(new)),
        }
    }
}

/// Nodes in an order of evaluation. Every read of a column sees it as it was before any store.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub(crate) nodes: Vec<Node>,
    /// The columns to write, of the particle or of the instance's row.
    pub(crate) stores: Vec<(usize, Id)>,
    /// For a particle: whether it lives on, and whether it collided.
    pub(crate) flags: Vec<Id>,
    /// Values that the caller reads, and that are stored nowhere.
    pub(crate) outputs: Vec<Id>,
    /// For each node, whether a GPU must compute it to the last bit. See `compiler/exactness.rs`.
    pub(crate) exact: Vec<bool>,
}

impl Program {
    /// The values that it stores or returns.
    pub(crate) fn results(&self) -> impl Iterator<Item = Id> {
        let stored = self.stores.iter().map(|store| &store.1);
        stored.chain(&self.flags).chain(&self.outputs).copied()
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = Input> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Input(input) = node { Some(*input) } else { None })
    }

    /// The same program, less the nodes that no result needs.
    pub(crate) fn pruned(&self) -> Self {
        let mut is_needed = vec![false; self.nodes.len()];
        self.results().for_each(|id| is_needed[id.index()] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[index] {
                node.operands().iter().for_each(|id| is_needed[id.index()] = true);
            }
        }
        let kept: Vec<usize> = (0..self.nodes.len()).filter(|&index| is_needed[index]).collect();
        let new = |id: Id| Id(kept.partition_point(|&index| index < id.index()) as u32);
        Self {
            nodes: kept.iter().map(|&index| self.nodes[index].map_operands(new)).collect(),
            stores: self.stores.iter().map(|&(column, id)| (column, new(id))).collect(),
            flags: self.flags.iter().copied().map(new).collect(),
            outputs: self.outputs.iter().copied().map(new).collect(),
            exact: kept.iter().map(|&index| self.exact[index]).collect(),
        }
    }

    /// Whether every node comes after its operands, and every result is one of the nodes.
    pub(super) fn is_in_order(&self) -> bool {
        let is_ready =
            |(index, node): (usize, &Node)| node.operands().iter().all(|id| id.index() < index);
        self.nodes.iter().enumerate().all(is_ready)
            && self.results().all(|id| id.index() < self.nodes.len())
    }
}
