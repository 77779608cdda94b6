//! The job graph through its public API.
#![cfg(not(loom))]

mod debugging;
mod failures;
mod graphs;
mod harness;
mod loops;
mod program;
mod random_programs;
mod threads;
mod waiting;
