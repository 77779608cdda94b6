//! Workloads and baselines, shared by the `compare` binary and the criterion benchmarks.

pub mod report;
pub mod ticks;
