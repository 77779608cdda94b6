//! Framewright's Vulkan backend. It records into the host's command buffers, on the host's device,
//! and never submits, waits or presents.
//!
//! - A [`Gpu`] wraps the host's device. Each [`Frame`] of it wraps a command buffer.
//! - A [`PersistentBuffer`] keeps an array of any record type on the GPU, and uploads what changed.
//! - A `Renderer` does that for a whole scene, culls it in compute, and draws it.
//! - [`headless`] is a ready-made host, for tools and tests.

// Parts of `base` serve only the renderer.
#![cfg_attr(not(feature = "renderer"), allow(dead_code))]

// Each module imports only from those to its right:
// headless, renderer, culling, simulation, particles, assets with graphics and pyramid, persistent, base.
#[cfg(feature = "renderer")]
mod assets;
mod base;
#[cfg(feature = "renderer")]
mod culling;
#[cfg(feature = "renderer")]
mod graphics;
pub mod headless;
#[cfg(feature = "renderer")]
mod particles;
mod persistent;
#[cfg(feature = "renderer")]
mod pyramid;
#[cfg(feature = "renderer")]
mod renderer;
#[cfg(feature = "renderer")]
mod simulation;

pub use ash;
#[cfg(feature = "renderer")]
pub use assets::Residency;
pub use base::buffer::BufferRef;
pub use base::error::Error;
pub use base::features::DrawFeatures;
pub use base::frame::Frame;
pub use base::gpu::{Gpu, GpuDesc, Requirements};
pub use base::memory::{Allocator, GpuAllocator, Memory, MemoryRequest, MemoryUse};
pub use base::readback::Readback;
pub use base::timing::PassTiming;
pub use bytemuck;
#[cfg(feature = "renderer")]
pub use culling::{CullPass, CullTest, IndirectDraws, Phase, Visible, VisibleReadback};
pub use framewright_shaders::{self as shaders, Delta, Stream};
pub use gpu_allocator;
#[cfg(feature = "renderer")]
pub use graphics::TargetDesc;
pub use persistent::{BufferDesc, PersistentBuffer, UploadMethod, UploadPolicy, UploadStats};
#[cfg(feature = "renderer")]
pub use pyramid::DepthBuffer;
#[cfg(feature = "renderer")]
pub use renderer::{
    BuiltEffect, DrawDesc, HostShaders, MeshPass, MeshRange, ParticleDraw, ParticlePass,
    ParticlePipeline, ParticleShading, ParticleShape, PassDesc, PipelineBuilder, Recorder,
    RenderStats, Renderer, RendererDesc, SceneBuffers,
};
#[cfg(feature = "renderer")]
pub use simulation::{GpuEmitterReport, GpuParticleReadback, SimulationStats};
