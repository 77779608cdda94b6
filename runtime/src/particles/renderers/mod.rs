//! The renderers that run on the CPU. They read a frame's packed particles, and know nothing of the
//! simulation.

mod components;
mod lights;

pub use components::{ComponentHost, ComponentParticle, Components};
