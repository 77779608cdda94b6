//! Runs an effect's programs on the CPU, with the same bits at every vector width.
//!
//! `bytecode` lowers a program to instructions, after `fusion` has chosen which operations share
//! one, and `guards` which can be skipped. A `run` of some columns then goes through the `interpreter`,
//! or through a `kernel` that `rust` has written for that bytecode. Both are made of `operations`. An
//! interpreted update may have a `fast_path` too.

mod bytecode;
mod fast_path;
mod fusion;
mod guards;
mod inputs;
mod interpreter;
mod kernel;
mod noise;
mod operations;
mod prefetcher;
mod run;
mod rust;

pub(super) use bytecode::{Bytecode, Place};
pub(super) use fast_path::{FastPath, GROUP};
pub(super) use inputs::SimulationInputs;
pub(super) use kernel::KernelFn;
pub use kernel::Kernels;
pub(super) use operations::{Native, Vector, add, and, max, min, mul, or};
pub(super) use prefetcher::Prefetcher;
pub(super) use run::{Owners, RUN, Run};
pub(super) use rust::{kernel_hash, kernels};

/// What generated kernels are made of. It may change in any release, as they are generated anew.
#[doc(hidden)]
pub mod generated {
    pub use super::kernel::{Body, Cursor, Kernel};
    pub use super::noise::{curl, noise};
    pub use super::operations::*;
    pub use fearless_simd::Simd;
}
