//! Workloads and baselines, shared by the `compare` binary and the criterion benchmarks.

pub mod draw;
pub mod fx;
pub mod gpu_particles;
pub mod jobs;
pub mod particles;
pub mod report;
pub mod ticks;
pub mod upload;
