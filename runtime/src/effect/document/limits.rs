//! The limits that keep the time and memory of compiling small, whatever the file.
//! `docs/effect-reference.md` lists them for authors.

use super::error::{Diagnostic, Result};

pub(crate) const FILE_BYTES: usize = 4 << 20;
/// Levels of brackets, in a file and in an expression. It bounds the depth of recursion.
pub(crate) const NESTING: usize = 64;
pub(crate) const EMITTERS: usize = 64;
pub(crate) const EXPRESSION_NODES: usize = 4096;
/// Nodes in the syntax tree.
pub(crate) const VALUES: usize = 1 << 18;
/// Elements of one list or map.
pub(crate) const ENTRIES: usize = 256;
/// Bytes in a declared name.
pub(crate) const NAME: usize = 256;
/// Requests for nodes of the intermediate form, in one effect.
pub(crate) const WORK: usize = 1 << 22;
/// The same for an effect that is simplified. Files have been accepted by [`WORK`] in that form, so
/// this leaves room for the names and modules that have come to take a few requests more.
pub(crate) const SIMPLIFIED_WORK: usize = 4 * WORK;
/// Words in an instance's row.
pub(crate) const ROW_WORDS: usize = 1 << 14;
/// How many more a force or a collider may take, for its inputs at other moments of the step.
pub(crate) const ROW_WORDS_FOR_MOTION: usize = 64;
/// Particles of one emitter.
pub(crate) const CAPACITY: i64 = 1 << 24;
/// The memory of one instance whose emitters are all full.
pub(crate) const INSTANCE_GIB: usize = 2;
/// Seconds.
pub(crate) const WARM_UP: f32 = 600.0;
pub(crate) const WARM_UP_STEPS: usize = 36_000;

/// Refuses a bracket that opens inside `depth` others, if that is too deep.
pub(crate) fn check_nesting(depth: usize, at: usize) -> Result<()> {
    if depth >= NESTING {
        return Err(Diagnostic::limit(at, NESTING, "levels of nesting"));
    }
    Ok(())
}

/// Refuses the value at `at` if it takes the file's `count` of values over the limit.
pub(super) fn check_value_count(count: usize, at: usize) -> Result<()> {
    if count > VALUES {
        return Err(Diagnostic::limit(at, VALUES, "values in one file"));
    }
    Ok(())
}
