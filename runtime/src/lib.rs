//! The middle of a game engine.

#![forbid(unsafe_code)]

mod hash;
mod id;
pub mod math;
pub mod packet;
pub mod scene;
pub mod tick;

pub use framewright_jobs as jobs;
pub use glam;
pub use hash::StateHasher;
