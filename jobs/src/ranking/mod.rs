//! Longest remaining path first: the parts that know tasks only as numbers.
//!
//! A task's *cost* is how long it is expected to take, as learned from earlier runs. Its *remaining
//! path* is its own cost plus the longest chain of costs that has to follow it. Sorting a graph by
//! remaining path, longest first, gives each task its *rank*, and threads take the ready task with
//! the lowest rank. That starts first what the end of the frame waits for.

mod costs;
mod fork_join;
mod ready_set;
mod sampling;

pub(crate) use costs::{CostHistory, Costs, Match};
pub use fork_join::ForkJoinRanks;
pub(crate) use ready_set::{RankBlock, ReadySet};
pub(crate) use sampling::Sampling;

/// How many ranks a scope has.
pub(crate) const SCOPE_RANKS: usize = if cfg!(loom) { 128 } else { 2048 };
