//! The pipelines that draw particles into one kind of target, and the recording of their draws.

use std::sync::Arc;

use ash::vk;
use framewright::scene::Vertex;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{DrawControl, PARTICLE_DRAW_WGSL, ParticleConstants};

use super::{DrawDesc, Phase, Renderer};
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{Shader, pipeline_layout};
use crate::base::retire::Owned;
use crate::graphics::{ALPHA_BLEND, DRAW_STAGES, GraphicsDesc, TargetDesc, vertex_attributes};
use crate::particles::{Draw, Shape};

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
        use vk::{CullModeFlags as Cull, FrontFace};
        let (device, image) = (renderer.device(), [vk::DescriptorType::SAMPLED_IMAGE]);
        let depth_layout =
            SetLayout::new(device, "scene depth", vk::ShaderStageFlags::FRAGMENT, &image)?;
        let sets = [
            renderer.set_layout(),
            renderer.assets.texture_layout(),
            renderer.particles.set_layout(),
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

        let (mut pipelines, reversed_depth) = (Vec::new(), renderer.clip_space().reversed_depth);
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
                    outputs: 1,
                    blend,
                    cull_mode,
                    front_face,
                };
                // SAFETY: the caller promises that the device supports the target, and the shaders
                // are written for this layout.
                pipelines.push(Some(unsafe { desc.create(device) }?));
            }
        }
        Ok(Self { pipelines, layout, depth_layout, reversed_depth })
    }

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

impl Renderer {
    /// Records the particles of a view that was prepared in this frame, and returns the number of
    /// draws. Call it after [`draw`](Self::draw), for the same phase or for all.
    ///
    /// # Safety
    ///
    /// The command buffer is inside a pass of the kind that `pass` was made for, and the area and
    /// viewport are valid for it. Any [`scene_depth`](DrawDesc#structfield.scene_depth) is as that
    /// field says, and lasts until the frame has finished.
    pub unsafe fn draw_particles(
        &self,
        frame: &mut Frame<'_>,
        pass: &ParticlePass,
        desc: &DrawDesc<'_>,
    ) -> Result<u32, Error> {
        self.check_suits(&pass.layout.device, pass.reversed_depth)?;
        let view_set = self.descriptor_set(frame, desc.view)?;
        let draws = self.particles.draws_of(desc.view).filter(|(draw, _)| {
            desc.phase != if draw.state.is_blended() { Phase::Opaque } else { Phase::Blended }
        });
        if draws.clone().next().is_none() {
            return Ok(0);
        }
        let depth = desc.scene_depth.map(|depth| pass.depth_set(depth)).transpose()?;

        Ok(frame.pass(c"draw particles", |frame| {
            let upside_down = desc.set_area(frame, self.clip_space().y_up);
            let ((device, commands), point) = (frame.raw(), vk::PipelineBindPoint::GRAPHICS);
            let (layout, controls) = (*pass.layout, self.particles.controls());
            let record = |(draw, band): (&Draw, u32)| {
                let pipeline = pass.pipeline(draw, depth.is_some(), upside_down)?;
                let sets = [view_set, self.assets.variant_set(draw.state.texture)?, draw.set.raw];
                let mut constants = draw.state.constants;
                constants.set_if(ParticleConstants::UPSIDE_DOWN, upside_down);
                constants.sort.list = band;
                let offset = draw.control + DrawControl::draw_offset(band);
                let bytes = bytemuck::bytes_of(&constants);
                // SAFETY: the caller promises that the frame is inside a pass that suits the
                // pipeline. `prepare` wrote the sets and the command in this frame.
                unsafe {
                    device.cmd_bind_pipeline(commands, point, pipeline);
                    device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
                    if let Some(set) = &depth {
                        device.cmd_bind_descriptor_sets(
                            commands,
                            point,
                            layout,
                            3,
                            &[set.raw],
                            &[],
                        );
                    }
                    device.cmd_push_constants(commands, layout, DRAW_STAGES, 0, bytes);
                    if let Shape::Mesh { index, .. } = draw.state.shape {
                        self.assets.mesh(index)?.bind(frame);
                    } else {
                        self.particles.bind_quads(frame);
                    }
                    device.cmd_draw_indexed_indirect(commands, controls, offset, 1, 0);
                }
                Some(())
            };
            draws.filter_map(record).count() as u32
        }))
    }
}
