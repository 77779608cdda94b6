//! Finds the nodes that a GPU must compute to the last bit.
//!
//! A driver may divide by a reciprocal, fuse a product with a sum, or reorder sums. That moves a
//! result by a few units in its last place, which nobody sees, unless the result then meets a
//! *threshold* such as `floor`: `41 / 41` becomes 0.99999994, and its floor 0. Exact arithmetic costs
//! more, so it is asked for only where a value can reach a threshold, in this step, in a later one or
//! in another emitter.

use crate::effect::compiled::definition::{Emitter, Table, TableKind};
use crate::effect::ir::{Input, Node, Program};

/// The attributes that meet a threshold outside the programs: a renderer takes the floor of the
/// frame, and the lifetime decides the step of a death.
const AT_THRESHOLDS: [&str; 2] = ["frame", "lifetime"];

/// Extends each program's `exact` from its thresholds to all that they are computed from. `order`
/// has each emitter after those that it reads.
pub(super) fn mark(emitters: &mut [Emitter], tables: &[Table], order: &[usize]) {
    let mut columns: Vec<Vec<bool>> = emitters.iter().map(|it| vec![false; it.columns]).collect();
    for &index in order.iter().rev() {
        let emitter = &mut emitters[index];
        let words = AT_THRESHOLDS.iter().flat_map(|name| emitter.words(name));
        words.filter_map(|word| word.column()).for_each(|column| columns[index][column] = true);
        // The update comes first, since it finds the columns that the birth must make exactly.
        for program in [&mut emitter.update, &mut emitter.birth] {
            spread(program, &mut columns[index]);
            for (node, _) in program.nodes.iter().zip(&program.exact).filter(|it| *it.1) {
                match (*node, emitter.schedule.spawn_from.source()) {
                    (Node::Input(Input::Source(column)), Some(emitter)) => {
                        columns[emitter][column] = true;
                    }
                    (Node::Load { table, word, .. }, _) => {
                        if let TableKind::Emitter(emitter) = tables[table].kind {
                            columns[emitter][word] = true;
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Marks the operands of every exact node, the columns that those read, and what is stored there.
fn spread(program: &mut Program, columns: &mut [bool]) {
    let mut stored = vec![None; columns.len()];
    program.stores.iter().for_each(|&(column, id)| stored[column] = Some(id.index()));
    let thresholds = (0..program.nodes.len()).filter(|&node| program.exact[node]);
    let stores = stored.iter().zip(&*columns).filter_map(|(&node, &exact)| node.filter(|_| exact));
    let mut open: Vec<usize> = thresholds.chain(stores).collect();
    program.exact.fill(false);
    while let Some(index) = open.pop() {
        if std::mem::replace(&mut program.exact[index], true) {
            continue;
        }
        open.extend(program.nodes[index].operands().iter().map(|id| id.index()));
        if let Node::Input(Input::Particle(column)) = program.nodes[index] {
            columns[column] = true;
            open.extend(stored[column]);
        }
    }
}
