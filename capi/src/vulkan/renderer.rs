//! The GPU's copy of a scene.

use framewright::packet::ClipSpace;
use framewright_vulkan::{RenderStats, Renderer, RendererDesc};
use parking_lot::RwLock;

use super::gpu::{FwGpu, SharedGpu, destroy_on_gpu};
use super::names::{
    VkCommandBuffer, VkDescriptorBufferInfo, VkDescriptorSet, VkDescriptorSetLayout,
};
use crate::arguments::{Growing, growing};
use crate::handle::{Handle, handle};
use crate::ids::FwViewId;
use crate::packet::FwPacket;
use crate::status::{FwStatus, Out, call, returning};

/// The GPU's copy of one world. It may be destroyed while frames that use it are in flight.
pub struct FwRenderer(RwLock<(Renderer, SharedGpu)>);
handle!(FwRenderer, (Renderer, SharedGpu), "renderer");

/// Your conventions. By default depth runs from 0 (near) to 1, and Y points down.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwRendererDesc {
    pub size: u32,
    pub reversed_depth: bool,
    /// Clip space has +Y at the top, under a viewport of negative height.
    pub y_up: bool,
    /// A frame waits for the pipelines of new GPU emitters, as an offline render should.
    pub wait_for_pipelines: bool,
    /// How many of the nearest point lights shade a view: 32 by default, and at most 256.
    pub max_lights: u32,
    /// A GPU emitter with room for at most this many particles takes one dispatch: 4,096 by default.
    pub small_emitter_particles: u32,
    /// Into how many draws a particle renderer may be split, from 1 to 16, so that its instances lie both before and
    /// behind other blended ones.
    pub max_particle_bands: u32,
}
growing!(FwRendererDesc, fw_init_renderer_desc);

impl Default for FwRendererDesc {
    fn default() -> Self {
        let RendererDesc { max_lights, small_emitter_particles, max_particle_bands, .. } =
            RendererDesc::default();
        Self {
            size: 0,
            reversed_depth: false,
            y_up: false,
            wait_for_pipelines: false,
            max_lights: max_lights as u32,
            small_emitter_particles: small_emitter_particles as u32,
            max_particle_bands: max_particle_bands as u32,
        }
    }
}

/// Makes a renderer, whose first packet is a world's first or follows fw_world_resend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_create(
    gpu: Option<&FwGpu>,
    desc: *const FwRendererDesc,
    renderer: Out<*mut FwRenderer>,
) -> FwStatus {
    returning(renderer, || {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwRendererDesc::read(desc) }?;
        let settings = RendererDesc::default()
            .clip_space(ClipSpace::default().reversed_depth(desc.reversed_depth).y_up(desc.y_up))
            .max_lights(desc.max_lights as usize)
            .small_emitter_particles(desc.small_emitter_particles as usize)
            .max_particle_bands(desc.max_particle_bands as usize)
            .wait_for_pipelines(desc.wait_for_pipelines);
        let gpu = FwGpu::shared(gpu)?.clone();
        let renderer = Renderer::new(&gpu.try_lock()?.gpu, settings)?;
        Ok(FwRenderer::create((renderer, gpu)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_destroy(renderer: *mut FwRenderer) -> FwStatus {
    // SAFETY: the host promises that `renderer` is null or live, and does not use it once it is
    // destroyed.
    unsafe { destroy_on_gpu(renderer, |(_, gpu)| gpu) }
}

/// The bytes that a frame uploaded, and what its GPU emitters took.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwRenderStats {
    pub size: u32,
    /// Primitives, instances, meshes and textures.
    pub scene_bytes: u64,
    /// The views' constants, lights and orders of blending.
    pub view_bytes: u64,
    pub particle_bytes: u64,
    /// The part of `scene_bytes` that is meshes and textures, and so counts against the budget.
    pub asset_bytes: u64,
    /// The steps that GPU emitters took, over all instances, and those that were saved by joining others.
    pub gpu_steps: u64,
    pub joined_steps: u64,
    /// The effects whose steps wait, because their pipelines are still being built.
    pub waiting_effects: u64,
    /// The dispatches for those steps, and what was uploaded for them.
    pub dispatches: u64,
    pub step_bytes: u64,
    /// The size of the buffers that hold the GPU's particles.
    pub particle_memory_bytes: u64,
    /// The transforms, states and instances that were sent. Runs of them went by `copy_regions`, and the rest were
    /// scattered by a shader. FwUploadPolicy chooses between the two.
    pub uploaded_records: u64,
    pub copy_regions: u64,
    pub scattered_records: u64,
    /// How many of those three buffers were sent whole, and how many were replaced by a larger or a smaller one.
    pub whole_buffers: u32,
    pub reallocated_buffers: u32,
}
growing!(FwRenderStats, fw_init_render_stats);

impl From<RenderStats> for FwRenderStats {
    fn from(stats: RenderStats) -> Self {
        let RenderStats {
            scene_bytes, view_bytes, particle_bytes, asset_bytes, simulation, ..
        } = stats;
        let uploads = [stats.transforms, stats.states, stats.instances];
        Self {
            size: 0,
            scene_bytes,
            view_bytes,
            particle_bytes,
            asset_bytes,
            gpu_steps: simulation.steps,
            joined_steps: simulation.joined_steps,
            waiting_effects: simulation.waiting_effects.into(),
            dispatches: simulation.dispatches,
            step_bytes: simulation.upload_bytes,
            particle_memory_bytes: simulation.memory_bytes,
            uploaded_records: uploads.iter().map(|it| it.records as u64).sum(),
            copy_regions: uploads.iter().map(|it| it.regions as u64).sum(),
            scattered_records: uploads.iter().map(|it| it.scattered as u64).sum(),
            whole_buffers: uploads.iter().map(|it| u32::from(it.whole)).sum(),
            reallocated_buffers: uploads.iter().map(|it| u32::from(it.reallocated)).sum(),
        }
    }
}

/// Records a packet's uploads, simulation and culling into the open frame, outside a pass. `stats` may be null.
/// After a failure, prepare the same packet again or merge the next one into it, and no change is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_prepare(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    packet: Option<&FwPacket>,
    stats: *mut FwRenderStats,
) -> FwStatus {
    // SAFETY: the host promises that it is recording `commands`, as part of the open frame, and that
    // `stats` is null or has the size that it states.
    call(|| unsafe {
        FwRenderStats::fill(stats, || {
            let (renderer, gpu) = &mut *FwRenderer::exclusive(renderer)?;
            let mut frames = gpu.try_lock()?;
            let frame = &mut frames.current(commands)?;
            Ok(renderer.prepare(frame, &*FwPacket::shared(packet)?)?.into())
        })
    })
}

/// The primitives' buffers, for descriptor sets of your own. These are the includes' bindings 1, 2, 3 and 6.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwSceneBuffers {
    pub size: u32,
    pub transforms: VkDescriptorBufferInfo,
    /// A record means something only if its primitive moved in this frame.
    pub previous_transforms: VkDescriptorBufferInfo,
    pub states: VkDescriptorBufferInfo,
    pub instances: VkDescriptorBufferInfo,
}
growing!(FwSceneBuffers, fw_init_scene_buffers);

/// The buffers as the last packet left them. The next may replace them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_buffers(
    renderer: Option<&FwRenderer>,
    buffers: *mut FwSceneBuffers,
) -> FwStatus {
    let query = || {
        let renderer = FwRenderer::shared(renderer)?;
        let it = renderer.0.buffers();
        Ok(FwSceneBuffers {
            size: 0,
            transforms: it.transforms.descriptor(),
            previous_transforms: it.previous_transforms.descriptor(),
            states: it.states.descriptor(),
            instances: it.instances.descriptor(),
        })
    };
    // SAFETY: the host promises that `buffers` is null or has the size that it states.
    call(|| unsafe { FwSceneBuffers::fill_required(buffers, query) })
}

/// The layout of the set that framewright.glsl and framewright.hlsl read, for your own pipelines.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_descriptor_set_layout(
    renderer: Option<&FwRenderer>,
    layout: Out<VkDescriptorSetLayout>,
) -> FwStatus {
    returning(layout, || Ok(FwRenderer::shared(renderer)?.0.set_layout()))
}

/// A view's set of that layout, for the frame that was just prepared alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_descriptor_set(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    view: FwViewId,
    set: Out<VkDescriptorSet>,
) -> FwStatus {
    returning(set, || {
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        let mut frames = gpu.try_lock()?;
        // SAFETY: the host promises that it is recording `commands`, as part of the open frame.
        Ok(renderer.descriptor_set(&unsafe { frames.current(commands) }?, view.into())?)
    })
}
