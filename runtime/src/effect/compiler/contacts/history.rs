//! Lets a shape that follows a table move through the step.
//!
//! Arrays, channels, FX and other emitters have values only for the end of a step. So each particle
//! keeps, in hidden attributes, the values of the shape that it saw last, and a key for the rows
//! that they came from. While the key stays the same, those are the values at the start of the step.

use super::declare_hidden;
use crate::effect::compiled::definition::column;
use crate::effect::compiled::{Type, Value};
use crate::effect::expression::{Locals, Scope, Term, tables};
use crate::effect::ir::Id;

/// Corrects the `moving` values `before` the step, for the shape that is module number `module` of
/// its stack. The birth program decides which values are kept, and has no earlier ones yet.
pub(super) fn recall(
    scope: &mut Scope,
    module: usize,
    moving: &[&str],
    before: &mut Locals,
    now: &Locals,
    is_birth: bool,
) {
    let attribute = |name: &str| format!("contact.{name}_{module}");
    let (mut kept, mut rows) = (Vec::new(), Vec::new());
    for (number, &name) in moving.iter().enumerate() {
        if is_birth && !scope.graph.rows_read(before.get(name).parts()).is_empty() {
            // A position moves with the local origin.
            let ty = if number == 0 { Type::Position } else { now.get(name).ty };
            declare_hidden(scope, &attribute(name), Value::from_words(ty, |_| 0));
        }
        if scope.variable(&attribute(name)).is_some() {
            kept.push(name);
            rows.extend(scope.graph.rows_read(now.get(name).parts()));
        }
    }
    if kept.is_empty() {
        return;
    }
    if is_birth {
        declare_hidden(scope, &attribute("key"), Value::Int(0));
    }
    let key = key(scope, rows);
    let last_key = std::mem::replace(scope.built_in(&attribute("key")), Term::int(key)).id();
    let is_same = scope.graph.int_equal(last_key, key);
    for name in kept {
        let mut last = now.get(name);
        std::mem::swap(&mut scope.built_in(&attribute(name)).ids, &mut last.ids);
        if !is_birth {
            before.set(name, last.or_else(scope.graph, is_same, now.get(name)));
        }
    }
}

/// A word that changes when the instance jumps, or one of `rows` comes to stand for something else.
fn key(scope: &mut Scope, mut rows: Vec<(usize, Id)>) -> Id {
    rows.retain(|&(table, _)| scope.effect.tables[table].surface().is_none());
    rows.sort_unstable();
    rows.dedup();
    let jumps = scope.graph.instance(column::JUMPS);
    // A reload may give particles a key of zero, so words that are all zero must not hash to it.
    let first = scope.graph.hash(jumps, 1u32);
    let words: Vec<Id> =
        rows.into_iter().flat_map(|(table, row)| tables::row_identity(scope, table, row)).collect();
    words.into_iter().fold(first, |key, word| scope.graph.hash(key, word))
}
