//! The host's own pipelines for particles.

use std::ffi::c_void;

use framewright_vulkan::ash::vk::Handle as _;
use framewright_vulkan::{ParticleDraw, ParticlePipeline, ParticleShape};

use super::names::{VkPipeline, VkPipelineLayout};
use super::pass::FwPass;
use super::renderer::FwRenderer;
use crate::arguments::Choice;
use crate::blend::FwBlend;
use crate::handle::Handle;
use crate::ids::{FwEffectId, FwViewId};
use crate::status::{FwStatus, Out, returning};

/// What a particle renderer draws.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwParticleShape {
    /// A quad for each particle. Its vertex shader has no inputs, and calls fw_quad_particle.
    Sprite,
    /// The same for each segment.
    Ribbon,
    /// An instance for each particle. Its vertex shader has the mesh's vertices at binding 0, and calls fw_mesh_particle.
    Mesh,
}

/// One draw call of particles. Later releases may add fields at its end.
#[repr(C)]
pub struct FwParticleDraw {
    /// The library sets it.
    pub size: u32,
    pub effect: FwEffectId,
    /// The emitter's place in its effect.
    pub emitter: u32,
    /// The renderer's `shading` number.
    pub shading: u32,
    pub shape: Choice<FwParticleShape>,
    pub blend: Choice<FwBlend>,
}

/// Returns whether to draw the call. To draw it with a pipeline of yours, which has fw_pass_particle_layout and a dynamic
/// viewport and scissor, write that to `pipeline`. It must not call into Framewright.
pub type FwParticlePipelineFn = Option<
    unsafe extern "C" fn(
        draw: *const FwParticleDraw,
        pipeline: *mut VkPipeline,
        user: *mut c_void,
    ) -> bool,
>;

/// # Safety
///
/// `choose` may be called with `user`.
pub(super) unsafe fn choose_pipeline(
    (choose, user): (FwParticlePipelineFn, *mut c_void),
    draw: &ParticleDraw,
) -> ParticlePipeline {
    use ParticleShape::{Mesh, Ribbon, Sprite};
    let draw = FwParticleDraw {
        size: size_of::<FwParticleDraw>() as u32,
        effect: draw.effect.into(),
        emitter: draw.emitter as u32,
        shading: draw.shading,
        shape: Choice::encode(draw.shape, &[Sprite, Ribbon, Mesh]),
        blend: draw.blend.into(),
    };
    let mut pipeline = VkPipeline::null();
    // SAFETY: the caller vouches for the callback, and both pointers outlive the call.
    match choose.is_none_or(|choose| unsafe { choose(&draw, &mut pipeline, user) }) {
        false => ParticlePipeline::Skip,
        true if pipeline.is_null() => ParticlePipeline::OfPass,
        true => ParticlePipeline::Own(pipeline),
    }
}

/// The layout for your own pipelines that draw particles.
#[unsafe(no_mangle)]
pub extern "C" fn fw_pass_particle_layout(
    pass: Option<&FwPass>,
    layout: Out<VkPipelineLayout>,
) -> FwStatus {
    returning(layout, || match &FwPass::shared(pass)?.particles {
        Some(particles) => Ok(particles.layout()),
        None => Err(FwStatus::Invalid.because("the pass was made with `no_particles`")),
    })
}

/// Whether a view that was prepared in this frame has anything to draw in FW_PHASE_DISTORTION. If not, there is no need
/// to copy the picture.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_has_distortion(
    renderer: Option<&FwRenderer>,
    view: FwViewId,
    has_distortion: Out<bool>,
) -> FwStatus {
    returning(has_distortion, || Ok(FwRenderer::shared(renderer)?.0.has_distortion(view.into())?))
}
