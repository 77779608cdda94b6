//! The job graph through its public API.
#![cfg(not(loom))]

mod debugging;
mod detached;
mod failures;
mod graphs;
mod harness;
mod loops;
mod named_threads;
mod program;
mod random_programs;
mod ranking;
mod threads;
mod waiting;
