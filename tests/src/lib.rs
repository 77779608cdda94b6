//! What the tests across Framewright's crates share.

pub mod allocations;
