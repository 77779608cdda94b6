//! Pipelines for the host's attachments, and draws inside its pass.

use framewright_vulkan::ash::vk::Handle as _;
use framewright_vulkan::{DrawDesc, HostShaders, MeshPass, ParticlePass, Phase, TargetDesc};
use parking_lot::RwLock;

use super::gpu::{SharedGpu, destroy_on_gpu};
use super::names::{
    VkCommandBuffer, VkDescriptorSetLayout, VkFormat, VkImageLayout, VkImageView, VkPipelineLayout,
    VkRect2D, VkRenderPass, VkSampleCountFlagBits, VkViewport,
};
use super::renderer::FwRenderer;
use crate::arguments::{Choice, Growing, array, growing};
use crate::handle::{Handle, handle};
use crate::ids::FwViewId;
use crate::status::{FwStatus, Out, returning, returning_optional};

/// The pipelines that draw into one kind of target. It may be destroyed while frames that use it are in flight.
pub struct FwPass(RwLock<Pipelines>);
handle!(FwPass, Pipelines, "pass");

pub(crate) struct Pipelines {
    meshes: MeshPass,
    particles: Option<ParticlePass>,
    gpu: SharedGpu,
}

/// The attachments of your pass.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPassDesc {
    pub size: u32,
    /// Zero means one.
    pub samples: VkSampleCountFlagBits,
    /// None for a depth-only pass. The built-in shaders write to the first.
    pub color_formats: *const VkFormat,
    pub color_count: usize,
    pub depth_format: VkFormat,
    /// Only for dynamic rendering.
    pub stencil_format: VkFormat,
    /// Null for dynamic rendering, which you enable.
    pub render_pass: VkRenderPass,
    pub subpass: u32,
    /// Shaders encode sRGB themselves, for a UNORM target that is shown as it is.
    pub encode_srgb: bool,
    /// The pass draws primitives alone.
    pub no_particles: bool,
    /// If set, primitives are drawn with your SPIR-V, whose entry points are `main`. Sizes are in words.
    pub vertex_shader: *const u32,
    pub vertex_words: usize,
    pub fragment_shader: *const u32,
    pub fragment_words: usize,
    /// Those shaders' own descriptor sets, numbered from 2. You bind them with fw_pass_pipeline_layout.
    pub set_layouts: *const VkDescriptorSetLayout,
    pub set_layout_count: usize,
}
growing!(FwPassDesc, fw_init_pass_desc);

/// Makes pipelines with a renderer's conventions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_pass_create(
    renderer: Option<&FwRenderer>,
    desc: *const FwPassDesc,
    pass: Out<*mut FwPass>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` and its arrays are valid, that they describe its pass,
    // and that any SPIR-V is valid for its device.
    returning(pass, || unsafe {
        let desc = FwPassDesc::read(desc)?;
        let target = TargetDesc::new(VkFormat::UNDEFINED, desc.depth_format)
            .color_formats(array(desc.color_formats, desc.color_count, "color_formats")?)
            .samples(desc.samples.max(VkSampleCountFlagBits::TYPE_1))
            .render_pass(desc.render_pass)
            .subpass(desc.subpass)
            .stencil_format(desc.stencil_format)
            .encode_srgb(desc.encode_srgb);
        let vertex = array(desc.vertex_shader, desc.vertex_words, "vertex_shader")?;
        let fragment = array(desc.fragment_shader, desc.fragment_words, "fragment_shader")?;
        let sets = array(desc.set_layouts, desc.set_layout_count, "set_layouts")?;

        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        let _locked = gpu.try_lock()?;
        let meshes = match (vertex, fragment) {
            ([], []) => MeshPass::new(renderer, &target)?,
            ([], _) | (_, []) => {
                return Err(FwStatus::Invalid.because("give both shaders, or neither"));
            }
            _ => MeshPass::with_shaders(
                renderer,
                &target,
                &HostShaders::new(vertex, fragment).set_layouts(sets),
            )?,
        };
        let particles =
            (!desc.no_particles).then(|| ParticlePass::new(renderer, &target)).transpose()?;
        Ok(FwPass::create(Pipelines { meshes, particles, gpu: gpu.clone() }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_pass_destroy(pass: *mut FwPass) -> FwStatus {
    // SAFETY: the host promises that `pass` is null or live, and does not use it once it is
    // destroyed.
    unsafe { destroy_on_gpu(pass, |pass| &pass.gpu) }
}

/// The pipeline layout with which primitives are drawn.
#[unsafe(no_mangle)]
pub extern "C" fn fw_pass_pipeline_layout(
    pass: Option<&FwPass>,
    layout: Out<VkPipelineLayout>,
) -> FwStatus {
    returning(layout, || Ok(FwPass::shared(pass)?.meshes.layout()))
}

/// Which primitives and particles to draw, if you draw something of your own in between.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwPhase {
    All,
    Opaque,
    Blended,
}

/// What to draw, and where.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwDrawDesc {
    pub size: u32,
    pub view: FwViewId,
    /// The part of the target to fill, which is also the scissor.
    pub area: VkRect2D,
    pub phase: Choice<FwPhase>,
    /// The layout of `scene_depth`.
    pub scene_depth_layout: VkImageLayout,
    /// If set, particles with soft edges fade against it. It has one sample, and fragment shaders can read it.
    pub scene_depth: VkImageView,
    /// Null for one that fills the area with an upright picture.
    pub viewport: *const VkViewport,
}
growing!(FwDrawDesc, fw_init_draw_desc);

/// Records the draws of a view that was prepared in this frame, inside your pass, and gives their number unless
/// `draws` is null. It does not restore the pipeline, descriptor sets, viewport or scissor that you had bound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_draw(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    pass: Option<&FwPass>,
    desc: *const FwDrawDesc,
    draws: Out<u32>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` is valid, and that `commands` is inside a pass of the
    // kind that `pass` was made for.
    returning_optional(draws, || unsafe {
        let desc = FwDrawDesc::read(desc)?;
        if desc.area.extent.width == 0 || desc.area.extent.height == 0 {
            return Err(FwStatus::Invalid.because("the area to draw into is empty"));
        }
        let phases = [&[Phase::Opaque, Phase::Blended][..], &[Phase::Opaque], &[Phase::Blended]];
        let phases = desc.phase.decode(&phases)?;
        let mut settings = DrawDesc::new(desc.view.into(), desc.area);
        settings.viewport = desc.viewport.as_ref().copied();
        settings.scene_depth =
            (!desc.scene_depth.is_null()).then_some((desc.scene_depth, desc.scene_depth_layout));

        let ((renderer, gpu), pass) = (&*FwRenderer::shared(renderer)?, FwPass::shared(pass)?);
        let mut frames = gpu.try_lock()?;
        let (frame, mut draws) = (&mut frames.current(commands)?, 0);
        for &phase in phases {
            settings.phase = phase;
            draws += renderer.draw(frame, &pass.meshes, &settings)?;
            if let Some(particles) = &pass.particles {
                draws += renderer.draw_particles(frame, particles, &settings)?;
            }
        }
        Ok(draws)
    })
}
