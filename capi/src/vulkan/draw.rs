//! Draws inside the host's pass.

use std::ffi::c_void;

use framewright_vulkan::ash::vk::Handle as _;
use framewright_vulkan::{DrawDesc, Error, MeshPass, ParticleDraw, ParticlePass, Phase};

use super::names::{
    VkCommandBuffer, VkDescriptorSet, VkImageLayout, VkImageView, VkRect2D, VkViewport,
};
use super::particle_draws::{FwParticlePipelineFn, choose_pipeline};
use super::pass::{FwPass, Pipelines};
use super::renderer::FwRenderer;
use crate::arguments::{Choice, Growing, array, growing, non_null};
use crate::handle::Handle;
use crate::ids::FwViewId;
use crate::status::{FwStatus, Out, Result, returning_optional};

/// Which primitives and particles to draw, if you do something of your own in between.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwPhase {
    All,
    Opaque,
    Blended,
    /// The first part of the opaque ones, which is drawn before occlusion is tested.
    Early,
    /// The rest of the opaque ones.
    Late,
    /// The particles that distort the picture behind them, which are in no other phase. It needs `scene_color`.
    Distortion,
}

pub(super) fn phase_of(choice: Choice<FwPhase>) -> Result<Phase> {
    use Phase::*;
    choice.decode(&[All, Opaque, Blended, Early, Late, Distortion])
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
    /// Your shaders' own descriptor sets, from number 2 on. If they have some and you bind them yourself, with
    /// fw_pass_pipeline_layout, all blended particles are drawn after all blended primitives.
    pub sets: *const VkDescriptorSet,
    pub set_count: usize,
    /// For FW_PHASE_DISTORTION, a copy of the picture so far. It has one sample, and fragment shaders can read it.
    pub scene_color: VkImageView,
    pub scene_color_layout: VkImageLayout,
    /// The sets of FwPassDesc::particle_set_layouts.
    pub particle_sets: *const VkDescriptorSet,
    pub particle_set_count: usize,
    /// If set, it is asked about each of the particles' draw calls.
    pub particle_pipeline: FwParticlePipelineFn,
    pub user: *mut c_void,
    /// If set, it picks the primitives' materials by index, for a host that has a pass for each kind.
    pub materials: Option<unsafe extern "C" fn(material: u32, user: *mut c_void) -> bool>,
}
growing!(FwDrawDesc, fw_init_draw_desc);

/// # Safety
///
/// `desc` is null or valid, as are the pointers in it, which last for `'a`.
pub(super) unsafe fn draw_desc_of<'a>(desc: *const FwDrawDesc) -> Result<DrawDesc<'a>> {
    // SAFETY: the caller vouches for `desc` and the pointers in it.
    let (desc, viewport, sets) = unsafe {
        let desc = FwDrawDesc::read(desc)?;
        (desc, desc.viewport.as_ref().copied(), array(desc.sets, desc.set_count, "sets")?)
    };
    if desc.area.extent.width == 0 || desc.area.extent.height == 0 {
        return Err(FwStatus::Invalid.because("the area to draw into is empty"));
    }
    let mut settings =
        DrawDesc::new(desc.view.into(), desc.area).phase(phase_of(desc.phase)?).sets(sets);
    settings.viewport = viewport;
    settings.scene_depth =
        (!desc.scene_depth.is_null()).then_some((desc.scene_depth, desc.scene_depth_layout));
    settings.scene_color =
        (!desc.scene_color.is_null()).then_some((desc.scene_color, desc.scene_color_layout));
    // SAFETY: the caller vouches for the pointers in `desc`.
    settings.particle_sets =
        unsafe { array(desc.particle_sets, desc.particle_set_count, "particle_sets") }?;
    Ok(settings)
}

type Passes<'a> = (Option<&'a MeshPass>, Option<&'a ParticlePass>);

/// Has `draw` record a pass's primitives and particles, and returns the number of calls.
///
/// # Safety
///
/// As for [`draw_desc_of`].
unsafe fn draw_all(
    pass: &Pipelines,
    desc: *const FwDrawDesc,
    mut draw: impl FnMut(Passes<'_>, &DrawDesc<'_>) -> std::result::Result<u32, Error>,
) -> Result<u32> {
    // SAFETY: the caller promises the same.
    let (given, mut desc) = unsafe { (FwDrawDesc::read(desc)?, draw_desc_of(desc)?) };
    // SAFETY: the callback and its pointer are part of the description.
    let choose = |draw: &ParticleDraw| unsafe {
        choose_pipeline((given.particle_pipeline, given.user), draw)
    };
    desc.particle_pipelines = given.particle_pipeline.map(|_| &choose as _);
    // SAFETY: the callback and its pointer are part of the description.
    let picks = given.materials.map(|picks| move |material| unsafe { picks(material, given.user) });
    desc.materials = picks.as_ref().map(|picks| picks as _);
    let (meshes, particles) = (Some(&pass.meshes), pass.particles.as_ref());
    if particles.is_none() || !pass.has_own_sets || !desc.sets.is_empty() {
        return Ok(draw((meshes, particles), &desc)?);
    }
    // Particles would unbind the sets that the host has bound, so they come last in each phase.
    let phases =
        if desc.phase == Phase::All { &[Phase::Opaque, Phase::Blended][..] } else { &[desc.phase] };
    let mut calls = 0;
    for desc in phases.iter().map(|&phase| desc.phase(phase)) {
        calls += draw((meshes, None), &desc)? + draw((None, particles), &desc)?;
    }
    Ok(calls)
}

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
        let ((renderer, gpu), pass) = (&*FwRenderer::shared(renderer)?, FwPass::shared(pass)?);
        let mut frames = gpu.try_lock()?;
        let frame = &mut frames.current(commands)?;
        draw_all(&pass, desc, |passes, desc| match passes {
            (Some(meshes), Some(particles)) => {
                renderer.draw_with_particles(frame, meshes, particles, desc)
            }
            (Some(meshes), None) => renderer.draw(frame, meshes, desc),
            (None, Some(particles)) => renderer.draw_particles(frame, particles, desc),
            (None, None) => Ok(0),
        })
    })
}

/// Like fw_renderer_draw, but several threads can call it at once, each with a command buffer of its own that runs as
/// a part of the open frame. What it records has no label and no timestamps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_record(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    pass: Option<&FwPass>,
    desc: *const FwDrawDesc,
    draws: Out<u32>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` is valid, and that `commands` is its thread's alone and
    // inside a pass of the kind that `pass` was made for.
    returning_optional(draws, || unsafe {
        let ((renderer, _), pass) = (&*FwRenderer::shared(renderer)?, FwPass::shared(pass)?);
        non_null((!commands.is_null()).then_some(()), "commands")?;
        let recorder = renderer.recorder()?;
        draw_all(&pass, desc, |(meshes, particles), desc| {
            recorder.draw(commands, meshes, particles, desc)
        })
    })
}
