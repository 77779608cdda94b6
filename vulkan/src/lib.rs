//! Framewright's Vulkan backend. It records into the host's command buffers, on the host's device,
//! and never submits, waits or presents.
//!
//! - A [`Gpu`] wraps the host's device. Each [`Frame`] of it wraps a command buffer.
//! - A [`PersistentBuffer`] keeps an array of any record type on the GPU, and uploads what changed.
//! - A `Renderer` does that for a whole scene, culls it in compute, and draws it.
//! - [`headless`] is a ready-made host, for tools and tests.

// Parts of the toolkit serve only the renderer.
#![cfg_attr(not(feature = "renderer"), allow(dead_code))]

mod barrier;
mod buffer;
mod descriptors;
mod device;
mod error;
mod frame;
mod gpu;
pub mod headless;
#[cfg(feature = "renderer")]
mod image;
mod memory;
#[cfg(feature = "renderer")]
mod particles;
mod persistent;
mod pipeline;
mod readback;
#[cfg(feature = "renderer")]
mod renderer;
mod retire;
#[cfg(feature = "renderer")]
mod simulation;
mod staging;
mod timing;

pub use ash;
pub use buffer::BufferRef;
pub use bytemuck;
pub use error::Error;
pub use frame::Frame;
pub use framewright_shaders::{self as shaders, Delta, Stream};
pub use gpu::{Gpu, GpuDesc, Requirements};
pub use gpu_allocator;
pub use memory::{Allocator, GpuAllocator, Memory, MemoryRequest, MemoryUse};
#[cfg(feature = "renderer")]
pub use particles::ParticlePass;
pub use persistent::{BufferDesc, PersistentBuffer, UploadMethod, UploadPolicy, UploadStats};
pub use readback::Readback;
#[cfg(feature = "renderer")]
pub use renderer::{
    DrawDesc, HostShaders, MeshPass, Phase, RenderStats, Renderer, RendererDesc, SceneBuffers,
    TargetDesc, VisibleReadback,
};
#[cfg(feature = "renderer")]
pub use simulation::{GpuEmitterReport, GpuParticleReadback, SimulationStats};
pub use timing::PassTiming;

/// Gives a descriptor a builder method for each of the named fields.
macro_rules! setters {
    ($($field:ident: $type:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}
pub(crate) use setters;
