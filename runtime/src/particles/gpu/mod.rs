//! What the CPU works out for GPU emitters, apart from any batch.
//!
//! `plan` decides which emitters leave the CPU, `islands` groups those that depend on each other, and
//! `columns` and `shader` write their WGSL.
//! The CPU still decides what they spawn, and sends that as a *GPU step*: one substep of one instance,
//! in words that a shader reads. `writer` and `arrays` write a step, and `join` makes one of two.
//! Nothing is read back, so `live_count` bounds how many particles there can be.

mod arrays;
mod columns;
mod islands;
mod join;
mod live_count;
mod plan;
mod settings;
mod shader;
mod writer;

pub(super) use arrays::ArrayMirror;
pub(super) use live_count::LiveCountBound;
#[cfg(test)]
pub(super) use plan::SentTable;
pub(super) use plan::{GpuEmitterPlan, GpuPlan, SpawnPayload, patches_entry};
pub(super) use settings::GpuSettings;
pub use settings::{GpuEmitters, GpuTicks};
pub(super) use writer::{StepWriter, append_column};
