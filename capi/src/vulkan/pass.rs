//! Pipelines for the host's attachments.

use framewright_vulkan::{
    HostShaders, MeshPass, ParticlePass, ParticleShading, PassDesc, PipelineBuilder, TargetDesc,
};
use parking_lot::RwLock;

use super::draw::{FwPhase, phase_of};
use super::gpu::{SharedGpu, destroy_on_gpu};
use super::names::{
    VkBool32, VkDescriptorSetLayout, VkFormat, VkPipelineColorBlendAttachmentState,
    VkPipelineLayout, VkRenderPass, VkSampleCountFlagBits,
};
use super::renderer::FwRenderer;
use crate::arguments::{Choice, Growing, array, growing};
use crate::handle::{Handle, handle};
use crate::status::{FwStatus, Out, Result, returning};

/// The pipelines that draw into one kind of target. It may be destroyed while frames that use it are in flight.
pub struct FwPass(RwLock<Pipelines>);
handle!(FwPass, Pipelines, "pass");

pub(crate) struct Pipelines {
    pub(super) meshes: MeshPass,
    pub(super) particles: Option<ParticlePass>,
    /// Whether the host's shaders have descriptor sets of their own.
    pub(super) has_own_sets: bool,
    gpu: SharedGpu,
}

/// Whether a pass writes the depth of primitives.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwDepthWrite {
    /// It does, except for blended materials in a pass with colour.
    ByMaterial,
    Always,
    Never,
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
    /// Those shaders' own descriptor sets, numbered from 2. Give the sets in each FwDrawDesc.
    pub set_layouts: *const VkDescriptorSetLayout,
    pub set_layout_count: usize,
    /// Those shaders were compiled with FRAMEWRIGHT_INDEXED_MATERIALS, which the GPU's FwDrawFeatures must have.
    pub indexed_materials: VkBool32,
    /// They call fw_material_texture.
    pub material_textures: VkBool32,
    /// If set, how all primitives are blended, with one state for each colour attachment. By default blended materials
    /// go over what is there, except in integer attachments.
    pub blend: *const VkPipelineColorBlendAttachmentState,
    /// The materials that it has pipelines for. With no colour, FW_PHASE_ALL leaves out the blended ones.
    pub phase: Choice<FwPhase>,
    pub depth_write: Choice<FwDepthWrite>,
    /// The constant and the slope factor. Positive ones push primitives away from the camera, with reversed depth too.
    pub depth_bias: [f32; 2],
    /// If set, the SPIR-V of the particles' fragment shader, made with FRAMEWRIGHT_PARTICLE_SHADING.
    pub particle_shader: *const u32,
    pub particle_shader_words: usize,
    /// Your descriptor sets for that shader, or for your own pipelines for particles, numbered from 3.
    pub particle_set_layouts: *const VkDescriptorSetLayout,
    pub particle_set_layout_count: usize,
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
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        let _locked = gpu.try_lock()?;
        create_pass(&renderer.pipeline_builder(), gpu, desc)
    })
}

/// # Safety
///
/// `desc` is null or valid, with its arrays. It describes the host's pass, and any SPIR-V suits the device.
pub(super) unsafe fn create_pass(
    builder: &PipelineBuilder,
    gpu: &SharedGpu,
    desc: *const FwPassDesc,
) -> Result<*mut FwPass> {
    // SAFETY: the caller vouches for all that `desc` holds.
    unsafe {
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

        if vertex.is_empty() != fragment.is_empty() {
            return Err(FwStatus::Invalid.because("give both shaders, or neither"));
        }
        let shaders = HostShaders::new(vertex, fragment)
            .set_layouts(sets)
            .indexed_materials(desc.indexed_materials != 0)
            .material_textures(desc.material_textures != 0);
        let mut settings =
            PassDesc::default().phase(phase_of(desc.phase)?).depth_bias(desc.depth_bias);
        settings.shaders = (!vertex.is_empty()).then_some(shaders);
        settings.blend = (!desc.blend.is_null())
            .then(|| array(desc.blend, desc.color_count, "blend"))
            .transpose()?;
        settings.depth_write = desc.depth_write.decode(&[None, Some(true), Some(false)])?;
        let shader = array(desc.particle_shader, desc.particle_shader_words, "particle_shader")?;
        let (layouts, count) = (desc.particle_set_layouts, desc.particle_set_layout_count);
        let mut shading =
            ParticleShading::default().set_layouts(array(layouts, count, "particle_set_layouts")?);
        shading.fragment = Some(shader).filter(|it| !it.is_empty());
        let meshes = builder.mesh_pass(&target, &settings)?;
        let particles =
            (!desc.no_particles).then(|| builder.particle_pass(&target, &shading)).transpose()?;
        Ok(FwPass::create(Pipelines {
            meshes,
            particles,
            has_own_sets: !sets.is_empty(),
            gpu: gpu.clone(),
        }))
    }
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
