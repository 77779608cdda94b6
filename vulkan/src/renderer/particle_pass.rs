//! The pipelines that draw particles into one kind of target, and the recording of their draws.

use std::sync::Arc;

use ash::vk;
use framewright::scene::Vertex;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{DrawControl, PARTICLE_DRAW_WGSL, ParticleConstants};

use super::{DrawDesc, PipelineBuilder, Renderer};
use crate::assets::bind_geometry;
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::error::Error;
use crate::base::frame::Commands;
use crate::base::pipeline::{Shader, pipeline_layout};
use crate::base::retire::Owned;
use crate::graphics::{
    ALPHA_BLEND, Blending, DRAW_STAGES, GraphicsDesc, TargetDesc, check_takes_floats,
    vertex_attributes,
};
use crate::particles::{Draw, ParticleCall, Shape};

/// The shaders premultiply, so that this one state serves all three blends.
const PREMULTIPLIED: vk::PipelineColorBlendAttachmentState =
    vk::PipelineColorBlendAttachmentState {
        src_color_blend_factor: vk::BlendFactor::ONE,
        ..ALPHA_BLEND
    };

/// Places among the kinds of pipeline.
const MASKED: usize = 1;
const BLENDED: usize = 2;

/// The pipelines with which [`Renderer::draw_particles`] draws into one kind of target.
#[derive(Debug)]
pub struct ParticlePass {
    /// The opaque, the masked, the blended and the soft pipelines; a depth-only pass has only the
    /// first two kinds. Each kind has one for sprites, one for ribbons, and four for meshes, by
    /// sidedness and then winding. Only meshes can be masked.
    pipelines: Vec<Option<Owned<vk::Pipeline>>>,
    layout: Owned<vk::PipelineLayout>,
    depth_layout: Arc<SetLayout>,
    reversed_depth: bool,
}

impl ParticlePass {
    /// The built-in pass for sprites, ribbons and meshes.
    ///
    /// # Safety
    ///
    /// The device supports `target`. Its render pass is valid, or else dynamic rendering is enabled.
    pub unsafe fn new(renderer: &Renderer, target: &TargetDesc) -> Result<Self, Error> {
        // SAFETY: the caller promises the same.
        unsafe { renderer.pipeline_builder().particle_pass(target) }
    }
}

impl PipelineBuilder {
    /// Like [`ParticlePass::new`].
    ///
    /// # Safety
    ///
    /// As for that.
    pub unsafe fn particle_pass(&self, target: &TargetDesc) -> Result<ParticlePass, Error> {
        use vk::{CullModeFlags as Cull, FrontFace};
        check_takes_floats(target)?;
        let (device, image) = (self.device(), [vk::DescriptorType::SAMPLED_IMAGE]);
        let depth_layout =
            SetLayout::new(device, "scene depth", vk::ShaderStageFlags::FRAGMENT, &image)?;
        let sets = [
            *self.scene_layout.raw,
            *self.textures.single.raw,
            *self.particle_layout.raw,
            *depth_layout.raw,
        ];
        // SAFETY: every device allows four sets, and the requirements eight storage buffers.
        let layout = unsafe {
            pipeline_layout(device, "particles", &sets, DRAW_STAGES, size_of::<ParticleConstants>())
        }?;

        let (encode, scene) = (target.encode_srgb, scene_wgsl(0));
        let source = format!("const ENCODE_SRGB = {encode};\n{scene}{PARTICLE_DRAW_WGSL}");
        let shader = |entry| Shader::from_wgsl(device, &source, entry);
        let [sprite, ribbon, mesh] = [shader("sprite")?, shader("ribbon")?, shader("mesh")?];
        let hard = [shader("hard_flat")?, shader("hard_solid")?];
        let soft = [shader("soft_flat")?, shader("soft_solid")?];
        let has_color = !target.color_formats.is_empty();
        let masked = shader(if has_color { "masked_solid" } else { "masked_depth" })?;
        // Each kind's fragment shaders, for flat shapes and for meshes, and its blending.
        let kinds = [
            (hard.each_ref().map(|it| has_color.then_some(it)), None),
            ([None, Some(&masked)], None),
            (hard.each_ref().map(Some), Some(PREMULTIPLIED)),
            (soft.each_ref().map(Some), Some(PREMULTIPLIED)),
        ];

        let attributes: Vec<_> = vertex_attributes().collect();
        let binding =
            [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let no_vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let vertices = no_vertices.vertex_binding_descriptions(&binding);
        let inputs = [no_vertices, vertices.vertex_attribute_descriptions(&attributes)];
        let shapes = [
            (&sprite, 0, Cull::NONE, FrontFace::COUNTER_CLOCKWISE),
            (&ribbon, 0, Cull::NONE, FrontFace::COUNTER_CLOCKWISE),
            (&mesh, 1, Cull::BACK, FrontFace::COUNTER_CLOCKWISE),
            (&mesh, 1, Cull::BACK, FrontFace::CLOCKWISE),
            (&mesh, 1, Cull::NONE, FrontFace::COUNTER_CLOCKWISE),
            (&mesh, 1, Cull::NONE, FrontFace::CLOCKWISE),
        ];

        let (mut pipelines, reversed_depth) = (Vec::new(), self.reversed_depth);
        for (kind, (fragments, blend)) in
            kinds.into_iter().enumerate().take(if has_color { 4 } else { 2 })
        {
            for (vertex, solid, cull_mode, front_face) in shapes {
                if kind == MASKED && solid == 0 {
                    pipelines.push(None);
                    continue;
                }
                let desc = GraphicsDesc {
                    name: "particles",
                    target,
                    reversed_depth,
                    layout: *layout,
                    vertex,
                    fragment: fragments[solid],
                    vertex_input: &inputs[solid],
                    blending: Blending::First(blend),
                    writes_depth: blend.is_none(),
                    depth_bias: [0.0; 2],
                    cull_mode,
                    front_face,
                };
                // SAFETY: the caller promises that the device supports the target, and the shaders
                // are written for this layout.
                pipelines.push(Some(unsafe { desc.create(device) }?));
            }
        }
        Ok(ParticlePass { pipelines, layout, depth_layout, reversed_depth })
    }
}

impl ParticlePass {
    fn pipeline(&self, draw: &Draw, has_depth: bool, upside_down: bool) -> Option<vk::Pipeline> {
        let constants = &draw.state.constants;
        let kind = match draw.state.shape {
            _ if draw.state.is_blended() => {
                BLENDED + usize::from(has_depth && constants.soft > 0.0)
            }
            Shape::Mesh { is_masked: true, .. } => MASKED,
            _ => 0,
        };
        let shape = match draw.state.shape {
            Shape::Sprite => 0,
            Shape::Ribbon => 1,
            Shape::Light => return None,
            Shape::Mesh { double_sided, .. } => {
                2 + 2 * usize::from(double_sided) + usize::from(upside_down)
            }
        };
        self.pipelines.get(6 * kind + shape)?.as_deref().copied()
    }

    fn depth_set(&self, depth: (vk::ImageView, vk::ImageLayout)) -> Result<DescriptorSet, Error> {
        let info = vk::DescriptorImageInfo::default().image_view(depth.0).image_layout(depth.1);
        let set = self.depth_layout.allocate()?;
        // SAFETY: the set is new, and the caller of `draw_particles` promises that the image can be
        // sampled in this layout.
        unsafe { set.write(&[Binding::Image(info)]) };
        Ok(set)
    }
}

/// Records a view's calls with a particle pass.
pub(super) struct ParticleDraws<'a> {
    renderer: &'a Renderer,
    commands: Commands<'a>,
    pass: &'a ParticlePass,
    desc: &'a DrawDesc<'a>,
    view: usize,
    /// Present if there are calls, and a depth for them to fade against.
    depth: Option<DescriptorSet>,
}

impl<'a> ParticleDraws<'a> {
    pub(super) fn new(
        (renderer, commands): (&'a Renderer, Commands<'a>),
        pass: &'a ParticlePass,
        desc: &'a DrawDesc<'a>,
        view: usize,
    ) -> Result<Self, Error> {
        renderer.check_suits(&pass.layout.device, pass.reversed_depth)?;
        let mut draws = Self { renderer, commands, pass, desc, view, depth: None };
        let depth = desc.scene_depth.filter(|_| draws.calls().next().is_some());
        draws.depth = depth.map(|depth| pass.depth_set(depth)).transpose()?;
        Ok(draws)
    }

    /// The calls of the description's phase.
    pub(super) fn calls(&self) -> impl Iterator<Item = ParticleCall<'a>> + use<'a> {
        let (phase, all) = (self.desc.phase, self.renderer.particles.calls_of(self.view));
        all.filter(
            move |it| {
                if it.draw.state.is_blended() { phase.has_blended() } else { phase.has_late() }
            },
        )
    }

    /// Records one of the calls, unless the pass does not draw its kind.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that the `ParticlePass` was made for, with a
    /// valid viewport.
    pub(super) unsafe fn record(&self, call: ParticleCall<'_>) -> Option<()> {
        let Renderer { assets, particles, culling, .. } = self.renderer;
        let (draw, upside_down) = (call.draw, self.desc.is_upside_down(self.renderer.clip_space()));
        let pipeline = self.pass.pipeline(draw, self.depth.is_some(), upside_down)?;
        let depth = self.depth.as_ref().map(|it| it.raw);
        let view = culling.views[self.view].scene_set.raw;
        let sets = [
            view,
            assets.variant_set(draw.state.texture)?,
            draw.set.raw,
            depth.unwrap_or_default(),
        ];
        let sets = &sets[..3 + usize::from(depth.is_some())];
        let mut constants = draw.state.constants;
        constants.set_if(ParticleConstants::UPSIDE_DOWN, upside_down);
        constants.sort.list = call.command();
        let offset = draw.control + DrawControl::draw_offset(call.command());

        let ((device, commands), layout) = (self.commands, *self.pass.layout);
        let point = vk::PipelineBindPoint::GRAPHICS;
        // SAFETY: the caller promises a pass that suits the pipeline. The sets and the command were
        // written in this frame, and a mesh is where its page says.
        unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, sets, &[]);
            device.cmd_push_constants(
                commands,
                layout,
                DRAW_STAGES,
                0,
                bytemuck::bytes_of(&constants),
            );
            if let Shape::Mesh { index, .. } = draw.state.shape {
                let mesh = assets.mesh(index)?;
                bind_geometry(
                    self.commands,
                    assets.page(mesh.page),
                    mesh.levels[0].vertex_offset as u32,
                );
            } else {
                particles.bind_quads(self.commands);
            }
            device.cmd_draw_indexed_indirect(commands, particles.controls(), offset, 1, 0);
        }
        Some(())
    }
}
