//! Records a view's particles with a particle pass.

use ash::vk;
use framewright::packet::Blend;
use framewright::particles::EffectId;
use framewright_shaders::internal::{DrawControl, ParticleConstants};

use super::{DrawDesc, ParticlePass, Renderer};
use crate::assets::bind_geometry;
use crate::base::descriptors::{Binding, DescriptorSet};
use crate::base::error::Error;
use crate::base::frame::Commands;
use crate::culling::Phase;
use crate::graphics::DRAW_STAGES;
use crate::particles::{Draw, ParticleCall, Shape};

/// What a particle renderer draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParticleShape {
    /// A quad for each particle. Its vertex shader has no inputs, and calls `fw_quad_particle`.
    Sprite,
    /// The same for each segment.
    Ribbon,
    /// An instance for each particle. Its vertex shader has a [`Vertex`](framewright::scene::Vertex) at
    /// binding 0, and calls `fw_mesh_particle`.
    Mesh,
}

/// One draw call of particles, for the host to choose a pipeline for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParticleDraw {
    /// Whose particles they are.
    pub effect: EffectId,
    /// The emitter's place in that effect.
    pub emitter: usize,
    /// The renderer's `shading` number.
    pub shading: u32,
    /// What it draws.
    pub shape: ParticleShape,
    /// How the effect asks for it to be blended.
    pub blend: Blend,
}

/// What a call of particles is drawn with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParticlePipeline {
    /// The particle pass's pipeline.
    OfPass,
    /// A pipeline of the host's, with the pass's [layout](ParticlePass::layout). It draws a list of
    /// triangles, and its viewport and scissor are dynamic.
    Own(vk::Pipeline),
    /// It is left out.
    Skip,
}

fn describe(draw: &Draw) -> ParticleDraw {
    ParticleDraw {
        effect: EffectId::from_bits(draw.effect),
        emitter: draw.rank.1,
        shading: draw.state.shading,
        shape: match draw.state.shape {
            Shape::Ribbon => ParticleShape::Ribbon,
            Shape::Mesh { .. } => ParticleShape::Mesh,
            Shape::Sprite | Shape::Light => ParticleShape::Sprite,
        },
        blend: draw.state.blend,
    }
}

/// The calls of one view and phase, with all that could fail done.
pub(super) struct ParticleDraws<'a> {
    renderer: &'a Renderer,
    commands: Commands<'a>,
    pass: &'a ParticlePass,
    desc: &'a DrawDesc<'a>,
    view: usize,
    /// Binds the scene's depth and colour. It is present if any call may read it.
    images: Option<DescriptorSet>,
}

impl<'a> ParticleDraws<'a> {
    pub(super) fn new(
        (renderer, commands): (&'a Renderer, Commands<'a>),
        pass: &'a ParticlePass,
        desc: &'a DrawDesc<'a>,
        view: usize,
    ) -> Result<Self, Error> {
        renderer.check_suits(&pass.plain.layout.device, pass.reversed_depth)?;
        let (given, wanted) = (desc.particle_sets.len(), pass.host_sets);
        if given != wanted {
            let cause = format!("{given} descriptor sets for a particle pass that has {wanted}");
            return Err(Error::Unsupported(cause));
        }
        if desc.phase == Phase::Distortion && desc.scene_color.is_none() {
            return Err(Error::Unsupported("drawing distortions without a `scene_color`".into()));
        }
        let mut draws = Self { renderer, commands, pass, desc, view, images: None };
        let mut needs_images = false;
        for ParticleCall { draw, .. } in draws.calls() {
            let is_styled = pass.is_styled(&draw.state) || desc.particle_pipelines.is_some();
            if is_styled {
                renderer.particles.styled_set(draw, &renderer.assets)?;
            }
            needs_images |= is_styled || desc.scene_depth.is_some();
        }
        draws.images = needs_images.then(|| draws.images_set()).transpose()?;
        Ok(draws)
    }

    fn images_set(&self) -> Result<DescriptorSet, Error> {
        let binding = |image: Option<(vk::ImageView, vk::ImageLayout)>| {
            let given = image.map(|(view, layout)| {
                vk::DescriptorImageInfo::default().image_view(view).image_layout(layout)
            });
            Binding::Image(given.unwrap_or(self.renderer.assets.white()))
        };
        let set = self.pass.images_layout.allocate()?;
        // SAFETY: the set is new, and the caller of `draw_particles` promises that its images can be
        // sampled in these layouts.
        unsafe { set.write(&[self.desc.scene_depth, self.desc.scene_color].map(binding)) };
        Ok(set)
    }

    /// The calls of the description's phase.
    pub(super) fn calls(&self) -> impl Iterator<Item = ParticleCall<'a>> + use<'a> {
        let (phase, all) = (self.desc.phase, self.renderer.particles.calls_of(self.view));
        all.filter(move |it| match &it.draw.state {
            state if state.distorts => phase == Phase::Distortion,
            state if state.is_blended() => phase.has_blended(),
            _ => phase.has_late(),
        })
    }

    /// Records one of the calls, unless the pass does not draw its kind or the host skips it.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that the `ParticlePass` was made for, with a
    /// valid viewport. The description's sets and pipelines suit the pass's layout.
    pub(super) unsafe fn record(&self, call: ParticleCall<'_>) -> Option<()> {
        let Self { renderer: Renderer { assets, particles, culling, .. }, pass, desc, .. } = self;
        let (draw, upside_down) = (call.draw, desc.is_upside_down(self.renderer.clip_space()));
        let has_depth = desc.scene_depth.is_some();
        let (pipeline, is_styled) = match desc.particle_pipelines.map(|it| it(&describe(draw))) {
            Some(ParticlePipeline::Skip) => return None,
            Some(ParticlePipeline::Own(pipeline)) => (pipeline, true),
            Some(ParticlePipeline::OfPass) | None => {
                (pass.pipeline(&draw.state, has_depth, upside_down)?, pass.is_styled(&draw.state))
            }
        };
        let view = culling.views[self.view].scene_set.raw;
        let images = self.images.as_ref().map(|it| it.raw);
        let (layout, sets, more) = if is_styled {
            let own = particles.styled_set(draw, assets).ok()?;
            (*pass.styled.layout, [view, images?, own], desc.particle_sets)
        } else {
            let texture = assets.variant(draw.state.texture)?.0;
            (*pass.plain.layout, [view, texture, draw.set.raw], images.as_slice())
        };
        let mut constants = draw.state.constants;
        constants.set_if(ParticleConstants::UPSIDE_DOWN, upside_down);
        constants.set_if(ParticleConstants::ENCODES_SRGB, pass.encodes_srgb);
        constants.set_if(ParticleConstants::HAS_DEPTH, has_depth);
        constants.sort.list = call.command();
        let offset = draw.control + DrawControl::draw_offset(call.command());

        let ((device, commands), point) = (self.commands, vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the caller promises a pass that suits the pipeline. The sets and the command were
        // written in this frame, and a mesh is where its page says.
        unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            if !more.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, layout, 3, more, &[]);
            }
            let constants = bytemuck::bytes_of(&constants);
            device.cmd_push_constants(commands, layout, DRAW_STAGES, 0, constants);
            if let Shape::Mesh { index, .. } = draw.state.shape {
                let mesh = assets.mesh(index)?;
                let first_vertex = mesh.levels[0].vertex_offset as u32;
                bind_geometry(self.commands, assets.page(mesh.page), first_vertex);
            } else {
                particles.bind_quads(self.commands);
            }
            device.cmd_draw_indexed_indirect(commands, particles.controls(), offset, 1, 0);
        }
        Some(())
    }
}
