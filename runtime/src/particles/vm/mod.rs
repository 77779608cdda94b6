//! Runs an effect's programs on the CPU.
//!
//! `bytecode` lowers a program to instructions, after `fusion` has chosen which operations share
//! one, and `guards` which can be skipped. `interpreter` runs them over columns with SIMD, and gives the same bits at every vector
//! width.

mod bytecode;
mod fusion;
mod guards;
mod inputs;
mod interpreter;
mod prefetcher;

pub(super) use bytecode::Bytecode;
pub(super) use inputs::SimulationInputs;
pub(super) use interpreter::{Interpreter, RUN, real};
pub(super) use prefetcher::Prefetcher;
