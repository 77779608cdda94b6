//! The `jobs` suite: what a task costs, and how close a frame comes to perfect use of the threads.

#[cfg(feature = "jobs-peers")]
mod game;
pub mod ours;
#[cfg(feature = "jobs-peers")]
mod rayon_tuned;
#[cfg(feature = "jobs-peers")]
mod suite;
#[cfg(feature = "jobs-peers")]
mod taskflow;
pub mod workload;

#[cfg(feature = "jobs-peers")]
pub use suite::run;
