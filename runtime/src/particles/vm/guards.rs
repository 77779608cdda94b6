//! Finds the work that a whole run can skip, because a mask that selects its result is empty.
//!
//! Programs have no branches: the response to a collision is computed, and then selected for the
//! particles that collided. In most runs some of those masks are set for none. A *guard* is such a
//! mask. What a skipped instruction leaves in its register is never selected, so no bit changes.

use super::fusion::Form;
use crate::effect::ir::{Id, Input, Node, Op, Program};

/// A set of a program's guards, with a bit for each.
pub(super) type GuardSet = u64;

/// A mask that selects between fewer words than this rarely saves the cost of testing it.
const LEAST_SELECTS: usize = 3;
/// The same for the instructions that it lets a run skip.
const LEAST_SKIPPED: usize = 8;

/// The guards of a program. Each list has an entry for each node.
pub(super) struct Guards {
    /// The guard that the node is, or the empty set.
    pub(super) own: Vec<GuardSet>,
    /// The guards that must all have a lane set for the node's value to matter.
    pub(super) needed: Vec<GuardSet>,
}

impl Guards {
    pub(super) fn new(program: &Program, forms: &[Form]) -> Self {
        let nodes = &program.nodes;
        let mut own = candidates(nodes);
        // `a & b` has no lane set unless `a` has.
        let mut implied = own.clone();
        for (index, node) in nodes.iter().enumerate() {
            if let Node::Op(Op::And, [a, ..]) = node {
                implied[index] |= implied[a.index()];
            }
        }

        let mut needed = vec![GuardSet::MAX; nodes.len()];
        program.results().for_each(|id| needed[id.index()] = 0);
        for (index, node) in nodes.iter().enumerate().rev() {
            for (position, id) in forms[index].operands(node).iter().enumerate() {
                let mask = match (node, position) {
                    (Node::Op(Op::Select | Op::And, [mask, ..]), 1) => implied[mask.index()],
                    _ => 0,
                };
                needed[id.index()] &= needed[index] | mask;
            }
        }

        // A guard is known only after its own node.
        let (mut known, mut skipped) = (0, [0; GuardSet::BITS as usize]);
        for (index, node) in nodes.iter().enumerate() {
            let is_computed =
                !node.operands().is_empty() && !matches!(forms[index], Form::Absorbed);
            needed[index] &= if is_computed { known } else { 0 };
            known |= own[index];
            for (bit, count) in skipped.iter_mut().enumerate().filter(|_| needed[index] != 0) {
                *count += (needed[index] >> bit & 1) as usize;
            }
        }
        let worthwhile = skipped.iter().enumerate().filter(|(_, count)| **count >= LEAST_SKIPPED);
        let worthwhile = worthwhile.fold(0, |set: GuardSet, (bit, _)| set | 1 << bit);
        own.iter_mut().for_each(|guard| *guard &= worthwhile);
        Self { own, needed }
    }
}

/// Gives a bit to the masks that select most often, and to those that they are narrowed from.
fn candidates(nodes: &[Node]) -> Vec<GuardSet> {
    let mut selects = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        match *node {
            Node::Op(Op::Select, [Id(mask), ..]) => selects[mask as usize] += 1,
            // A mask that is the same for a whole instance is often empty, whatever it selects.
            Node::Op(Op::And, [Id(wider), ..])
                if matches!(nodes[wider as usize], Node::Input(Input::Instance(_))) =>
            {
                selects[wider as usize] += selects[index].max(LEAST_SELECTS)
            }
            Node::Op(Op::And, [Id(wider), ..]) => selects[wider as usize] += selects[index],
            _ => {}
        }
    }
    let mut masks: Vec<usize> = (0..nodes.len()).filter(|&n| selects[n] >= LEAST_SELECTS).collect();
    masks.sort_by_key(|&mask| std::cmp::Reverse(selects[mask]));
    let mut own = vec![0; nodes.len()];
    masks.iter().zip(0..GuardSet::BITS).for_each(|(&mask, bit)| own[mask] = 1 << bit);
    own
}
