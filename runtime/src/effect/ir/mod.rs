//! The intermediate form: straight-line code over 32-bit words, for one particle or one instance.
//!
//! It has no branches, vectors or library functions. `formulas.rs` spells those out in a few
//! operations whose rounding IEEE 754 defines. So every SIMD width gives the same bits, and a shader
//! needs one line for each [`Op`]. A bool is a word of all ones or all zeros.

mod formulas;
mod functions;
mod graph;
mod op;
mod program;
mod unknowns;
pub(crate) mod wgsl;
mod wide;

pub(super) use formulas::{Matrix, Vector};
pub(crate) use functions::{Function, NOISE_SEED};
pub(super) use graph::{Frequency, Graph, Operand};
pub(crate) use op::{HASH_FACTORS, MAGNITUDE, Op, SINE_SERIES, hash, mask};
pub(crate) use program::{Id, Input, Node, Program, TRAVEL_WORDS, Tracer};
pub(super) use unknowns::Linear;
