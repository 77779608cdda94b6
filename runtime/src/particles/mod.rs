//! Runs effects: instances, their life cycle, and the batched simulation of their particles.
//!
//! [`Effects`] works alone, given a scheduler and a step. A [`World`](crate::World) holds one, and
//! runs it within the frame's tick groups.
//!
//! ```
//! use framewright::particles::{Effects, InstanceDesc};
//! use framewright::{effect::Effect, jobs::Scheduler, math::Transform};
//!
//! let puff = Effect::from_ron(
//!     r#"Effect(version: 1, emitters: [
//!         Emitter(name: "puff", spawn: [Burst(20), Sphere(radius: 0.1, speed: 2)]),
//!     ])"#,
//! )?;
//! let (mut effects, scheduler) = (Effects::new(), Scheduler::new(2)?);
//! let puff = effects.add(&puff)?;
//! let instance = effects.spawn(puff, InstanceDesc::at(Transform::from_xyz(0.0, 1.0, 0.0)))?;
//! effects.step(&scheduler, 1.0 / 60.0)?;
//! assert_eq!(effects.particle_count(instance), Some(20));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The folders, from the top. Each imports only from those that follow it.
//
// | Folder | What it holds |
// |---|---|
// | `api` | `Effects`: the public calls, and the phases of a frame |
// | `manager` | The game thread's bookkeeping: ids, batch slots, budgets, attachments and jobs |
// | `batch` | Instances of one effect that are simulated together |
// | `emitter` | The particles of one emitter in one batch, and their births |
// | `plan` | What is worked out once for each version of an effect |
// | `gpu` | The shaders of GPU emitters, and the steps that are written for them |
// | `vm` | The bytecode of an effect's programs, its SIMD interpreter, and generated kernels |
// | `renderers` | The renderers that run on the CPU, and read only a packet |
// | `data` | Columns, tables, channels, an instance's clocks, descriptors and errors |

mod api;
mod batch;
mod data;
mod emitter;
mod gpu;
mod manager;
mod plan;
mod renderers;
mod vm;

pub use api::{EffectStats, Effects, EmitterStats};
pub use batch::Particles;
pub use data::HeightField;
pub use data::{
    Column, ColumnValue, EffectError, EffectId, Hit, InstanceDesc, InstanceId, Status, Ticking,
};
pub use emitter::ParticleEvent;
pub use gpu::{GpuEmitters, GpuTicks};
pub use manager::GpuEmitterReport;
pub use plan::generate_kernels;
pub use renderers::{ComponentHost, ComponentParticle, Components};
pub use vm::Kernels;
#[doc(hidden)]
pub use vm::generated;

pub(crate) use api::{Progress, RunningFrame};
pub(crate) use data::{BurstRow, MOST_ROWS, Table};
pub(crate) use manager::SimulationJob;

/// The manual's pages on effects, whose examples run as doc tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/effects.md")]
    struct Playing;

    #[doc = include_str!("../../../docs/effect-data.md")]
    struct Data;

    #[doc = include_str!("../../../docs/effect-loading.md")]
    struct Loading;

    #[doc = include_str!("../../../docs/gpu-emitters.md")]
    struct GpuEmitters;

    #[doc = include_str!("../../../docs/particle-drawing.md")]
    struct Drawing;

    #[doc = include_str!("../../../docs/particle-geometry.md")]
    struct Geometry;
}
