//! The particles of one emitter, for all the instances of one batch.
//!
//! In each substep the `pool` updates its particles, `chunk` by chunk. The `spawner` then lists the
//! births, and the pool makes them.

mod bounds;
mod chunk;
mod context;
mod copying;
mod deferred;
mod derived;
mod events;
mod fx_spawner;
mod packing;
mod parents;
mod pool;
mod rules;
mod scales;
mod short_bursts;
mod spawner;
mod tracks;
mod update;

pub(super) use context::EmitterContext;
pub use events::ParticleEvent;
pub(super) use events::{EventRecords, read_vec3};
pub(super) use packing::{Appearance, Packer};
pub(super) use parents::Parents;
pub(super) use pool::ParticlePool;
pub(super) use spawner::{Sources, Spawn};
pub(super) use tracks::Elements;
