//! Makes the *fast path* of an update: the program that is left if none of its guards is set.
//!
//! A guard skips work only if it is empty for a whole run, but in a run of hundreds a few particles
//! nearly always collide or die. So the interpreter runs the fast path over all of them, and the whole
//! program over only those for which a guard is set, gathered into a few vectors. Both give the same
//! bits wherever the fast path holds.

use super::bytecode::{Bytecode, Place};
use super::fusion::forms;
use super::guards::Guards;
use super::run::RUN;
use crate::effect::ir::{Id, Input, Node, Op, Program};

/// A fast path that saves fewer instructions than this does not pay for the gathering.
const LEAST_SAVED: usize = 24;

/// The most vectors whose remaining particles are gathered together.
pub(crate) const GROUP: usize = 8 * RUN;

#[derive(Debug)]
pub(crate) struct FastPath {
    /// It stores nothing. Its outputs are a new value for each of `columns`, and then the update's own.
    pub(crate) bytecode: Bytecode,
    pub(crate) columns: Vec<usize>,
    /// The register that is not zero for the particles that it does not hold for.
    pub(crate) guards_set: usize,
}

impl FastPath {
    /// That of `program`, whose bytecode is `whole`, if it is worth having.
    pub(crate) fn new(program: &Program, whole: &Bytecode) -> Option<Self> {
        // The host's collision query must not be asked twice.
        if program.nodes.iter().any(|node| matches!(node, Node::Trace(..))) {
            return None;
        }
        let mut fast = without_guards(program);
        let is_changed = |&(column, id): &(usize, Id)| {
            fast.nodes[id.index()] != Node::Input(Input::Particle(column))
        };
        let (columns, values): (Vec<_>, Vec<_>) =
            fast.stores.iter().copied().filter(is_changed).unzip();
        fast.stores.clear();
        fast.outputs.splice(..0, values);
        let mut bytecode = Bytecode::of_particles(&fast.pruned()).for_update();
        let Some(Place::Register(guards_set)) = bytecode.outputs.pop() else { return None };
        let cost = bytecode.instructions.len() + columns.len() + LEAST_SAVED;
        (cost <= whole.instructions.len()).then_some(Self {
            bytecode,
            columns,
            guards_set: guards_set as usize,
        })
    }
}

/// The program with zero for each guard, and one more output that says where any of them is set.
fn without_guards(program: &Program) -> Program {
    let guards = Guards::new(program, &forms(program)).own;
    let (mut nodes, mut new) = (vec![Node::Constant(0)], Vec::<Id>::new());
    let (zero, mut any_set, mut varies) = (Id(0), Id(0), Vec::<bool>::new());
    for (node, guard) in program.nodes.iter().zip(guards) {
        // Operands past an operation's arity may name any node.
        let id =
            add(&mut nodes, node.map_operands(|id| new.get(id.index()).copied().unwrap_or(zero)));
        // A guard of the whole instance is better tested for each run.
        varies.push(
            matches!(node, Node::Input(Input::Particle(_)))
                || node.operands().iter().any(|id| varies[id.index()]),
        );
        let is_guard =
            guard != 0 && varies[new.len()] && !matches!(nodes[id.index()], Node::Constant(_));
        if is_guard {
            any_set = add(&mut nodes, Node::Op(Op::Or, [any_set, id, zero]));
        }
        new.push(if is_guard { zero } else { id });
    }
    let new = |id: &Id| new[id.index()];
    Program {
        stores: program.stores.iter().map(|(column, id)| (*column, new(id))).collect(),
        flags: program.flags.iter().map(new).collect(),
        outputs: program.outputs.iter().map(new).chain([any_set]).collect(),
        exact: vec![false; nodes.len()],
        nodes,
    }
}

/// Appends a node, or finds something simpler that has the very same bits.
fn add(nodes: &mut Vec<Node>, mut node: Node) -> Id {
    if let Node::Op(op, [a, b, c]) = node {
        let bits =
            |id: Id| if let Node::Constant(bits) = nodes[id.index()] { Some(bits) } else { None };
        match (op, bits(a), bits(b)) {
            (Op::Select, Some(0), _) => return c,
            (Op::Select, Some(u32::MAX), _) => return b,
            (Op::Select, ..) if b == c => return b,
            (Op::And, Some(0), _) | (Op::And, _, Some(u32::MAX)) => return a,
            (Op::And, _, Some(0)) | (Op::And, Some(u32::MAX), _) => return b,
            (Op::Or | Op::Xor, Some(0), _) => return b,
            (Op::Or | Op::Xor, _, Some(0)) => return a,
            _ if node.operands().iter().all(|&id| bits(id).is_some()) => {
                node = Node::Constant(op.apply([a, b, c].map(|id| bits(id).unwrap_or(0))));
            }
            _ => {}
        }
    }
    nodes.push(node);
    Id(nodes.len() as u32 - 1)
}
