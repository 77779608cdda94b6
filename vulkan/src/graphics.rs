//! Graphics pipelines for the host's attachments.

use std::mem::offset_of;
use std::sync::Arc;

use ash::vk;
use framewright::scene::{Vertex, VertexExtras};

use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::image::aspect_of;
use crate::base::pipeline::{Shader, single_pipeline};
use crate::base::retire::Owned;
use crate::base::setters;

/// The attachments of the host's pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetDesc {
    /// The colour attachments: none for a depth-only pass. The built-in shaders write to the first.
    pub color_formats: Vec<vk::Format>,
    /// The depth attachment, or `UNDEFINED` for none.
    pub depth_format: vk::Format,
    /// The sample count.
    pub samples: vk::SampleCountFlags,
    /// The host's render pass, or null for dynamic rendering.
    pub render_pass: vk::RenderPass,
    /// The subpass of `render_pass`.
    pub subpass: u32,
    /// With dynamic rendering, the stencil attachment, or `UNDEFINED` for none. It is left alone.
    pub stencil_format: vk::Format,
    /// Shaders encode sRGB themselves, for a `UNORM` target that is shown as it is.
    pub encode_srgb: bool,
}

impl TargetDesc {
    /// One sample, dynamic rendering and linear output. Either format may be `UNDEFINED`.
    pub fn new(color_format: vk::Format, depth_format: vk::Format) -> Self {
        Self {
            color_formats: [color_format]
                .into_iter()
                .filter(|&it| it != vk::Format::UNDEFINED)
                .collect(),
            depth_format,
            samples: vk::SampleCountFlags::TYPE_1,
            render_pass: vk::RenderPass::null(),
            subpass: 0,
            stencil_format: vk::Format::UNDEFINED,
            encode_srgb: false,
        }
    }

    setters! {
        color_formats: &[vk::Format],
        samples: vk::SampleCountFlags,
        render_pass: vk::RenderPass,
        subpass: u32,
        stencil_format: vk::Format,
        encode_srgb: bool,
    }
}

/// Source over destination, for colours that have not been multiplied by their alpha.
pub(crate) const ALPHA_BLEND: vk::PipelineColorBlendAttachmentState =
    vk::PipelineColorBlendAttachmentState {
        blend_enable: vk::TRUE,
        src_color_blend_factor: vk::BlendFactor::SRC_ALPHA,
        dst_color_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        color_blend_op: vk::BlendOp::ADD,
        src_alpha_blend_factor: vk::BlendFactor::ONE,
        dst_alpha_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        alpha_blend_op: vk::BlendOp::ADD,
        color_write_mask: vk::ColorComponentFlags::RGBA,
    };

/// The stages that read a draw's push constants.
pub(crate) const DRAW_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::from_raw(
    vk::ShaderStageFlags::VERTEX.as_raw() | vk::ShaderStageFlags::FRAGMENT.as_raw(),
);

/// A [`Vertex`] at binding 0.
pub(crate) fn vertex_attributes() -> impl Iterator<Item = vk::VertexInputAttributeDescription> {
    let fields = [
        (vk::Format::R32G32B32_SFLOAT, offset_of!(Vertex, position)),
        (vk::Format::R32G32B32_SFLOAT, offset_of!(Vertex, normal)),
        (vk::Format::R32G32_SFLOAT, offset_of!(Vertex, uv)),
        (vk::Format::R32G32B32A32_SFLOAT, offset_of!(Vertex, color)),
    ];
    (0..).zip(fields).map(|(location, (format, offset))| vk::VertexInputAttributeDescription {
        location,
        binding: 0,
        format,
        offset: offset as u32,
    })
}

/// A [`VertexExtras`] at binding 1, in the locations after those.
pub(crate) fn extra_attributes() -> impl Iterator<Item = vk::VertexInputAttributeDescription> {
    let fields = [
        (vk::Format::R32G32B32A32_SFLOAT, offset_of!(VertexExtras, tangent)),
        (vk::Format::R32G32_SFLOAT, offset_of!(VertexExtras, second_uv)),
        (vk::Format::R16G16B16A16_UINT, offset_of!(VertexExtras, joints)),
        (vk::Format::R32G32B32A32_SFLOAT, offset_of!(VertexExtras, weights)),
    ];
    (4..).zip(fields).map(|(location, (format, offset))| vk::VertexInputAttributeDescription {
        location,
        binding: 1,
        format,
        offset: offset as u32,
    })
}

/// Whether a colour format holds integers, which cannot be blended.
fn is_integer(format: vk::Format) -> bool {
    use vk::Format as F;
    // Vulkan puts each format of signed integers right after its unsigned twin.
    #[rustfmt::skip]
    let unsigned = [
        F::R8_UINT, F::R8G8_UINT, F::R8G8B8_UINT, F::B8G8R8_UINT, F::R8G8B8A8_UINT, F::B8G8R8A8_UINT,
        F::A8B8G8R8_UINT_PACK32, F::A2R10G10B10_UINT_PACK32, F::A2B10G10R10_UINT_PACK32,
        F::R16_UINT, F::R16G16_UINT, F::R16G16B16_UINT, F::R16G16B16A16_UINT,
        F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT,
        F::R64_UINT, F::R64G64_UINT, F::R64G64B64_UINT, F::R64G64B64A64_UINT,
    ];
    unsigned.iter().any(|it| (it.as_raw()..=it.as_raw() + 1).contains(&format.as_raw()))
}

/// How fragments are written into the colour attachments.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Blending<'a> {
    /// The built-in shaders write floats to the first attachment, with this blend or none.
    First(Option<vk::PipelineColorBlendAttachmentState>),
    /// The host's shaders write to all, with this blend except where they hold integers.
    All(Option<vk::PipelineColorBlendAttachmentState>),
    /// The host has given a state for each.
    Each(&'a [vk::PipelineColorBlendAttachmentState]),
}

/// Refuses a target that the built-in shaders cannot write to.
pub(crate) fn check_takes_floats(target: &TargetDesc) -> Result<(), Error> {
    match target.color_formats.first().filter(|&&it| is_integer(it)) {
        Some(format) => Err(Error::Unsupported(format!(
            "the built-in shaders, with {format:?} as the first attachment"
        ))),
        None => Ok(()),
    }
}

/// A pipeline that draws triangles, with a dynamic viewport and scissor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GraphicsDesc<'a> {
    pub(crate) name: &'a str,
    pub(crate) target: &'a TargetDesc,
    pub(crate) reversed_depth: bool,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) vertex: &'a Shader,
    pub(crate) fragment: Option<&'a Shader>,
    pub(crate) vertex_input: &'a vk::PipelineVertexInputStateCreateInfo<'a>,
    pub(crate) blending: Blending<'a>,
    pub(crate) writes_depth: bool,
    /// The constant and the slope factor, away from the camera.
    pub(crate) depth_bias: [f32; 2],
    pub(crate) cull_mode: vk::CullModeFlags,
    pub(crate) front_face: vk::FrontFace,
}

impl GraphicsDesc<'_> {
    /// # Safety
    ///
    /// The device supports the target, and the shaders suit the layout and the vertex input.
    pub(crate) unsafe fn create(&self, device: &Arc<Device>) -> Result<Owned<vk::Pipeline>, Error> {
        let target = self.target;
        let fragment = self.fragment.map(|shader| shader.stage(vk::ShaderStageFlags::FRAGMENT));
        let stages: Vec<_> =
            [self.vertex.stage(vk::ShaderStageFlags::VERTEX)].into_iter().chain(fragment).collect();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let [constant, slope] =
            self.depth_bias.map(|it| if self.reversed_depth { -it } else { it });
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .depth_bias_enable(self.depth_bias != [0.0; 2])
            .depth_bias_constant_factor(constant)
            .depth_bias_slope_factor(slope)
            .cull_mode(self.cull_mode)
            .front_face(self.front_face)
            .line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples);

        // Equal depths pass, so that a pass may follow a depth-only one of the same primitives.
        let nearer = if self.reversed_depth {
            vk::CompareOp::GREATER_OR_EQUAL
        } else {
            vk::CompareOp::LESS_OR_EQUAL
        };
        let has_depth = aspect_of(target.depth_format).contains(vk::ImageAspectFlags::DEPTH);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(has_depth)
            .depth_write_enable(has_depth && self.writes_depth)
            .depth_compare_op(nearer);

        let attachments = self.attachments(device.features.independent_blend == vk::TRUE)?;
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&target.color_formats)
            .depth_attachment_format(target.depth_format)
            .stencil_attachment_format(target.stencil_format);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(self.vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(self.layout)
            .render_pass(target.render_pass)
            .subpass(target.subpass);
        if target.render_pass == vk::RenderPass::null() {
            info = info.push_next(&mut rendering);
        }
        // SAFETY: the caller promises that the device supports the target, and that the shaders
        // suit the layout and the vertex input. All that `info` points to lives until the call
        // returns.
        let created =
            unsafe { device.raw.create_graphics_pipelines(device.pipeline_cache, &[info], None) };
        single_pipeline(device, self.name, created)
    }

    fn attachments(
        &self,
        independent: bool,
    ) -> Result<Vec<vk::PipelineColorBlendAttachmentState>, Error> {
        let refuse = |cause: &str| Err(Error::Unsupported(cause.into()));
        let formats = &self.target.color_formats;
        let replace =
            vk::PipelineColorBlendAttachmentState { blend_enable: vk::FALSE, ..ALPHA_BLEND };
        let state = |(n, &format): (usize, &vk::Format)| match self.blending {
            Blending::First(blend) => {
                if n == 0 {
                    blend.unwrap_or(replace)
                } else {
                    Default::default()
                }
            }
            Blending::All(blend) => blend.filter(|_| !is_integer(format)).unwrap_or(replace),
            Blending::Each(states) => states[n],
        };
        if matches!(self.blending, Blending::Each(states) if states.len() != formats.len()) {
            return refuse("blending without one state for each colour attachment");
        }
        let attachments = Vec::from_iter(formats.iter().enumerate().map(state));
        if attachments
            .iter()
            .zip(formats)
            .any(|(it, &format)| it.blend_enable != 0 && is_integer(format))
        {
            return refuse("blending into an integer attachment");
        }
        let key = |it: &vk::PipelineColorBlendAttachmentState| {
            let factors = [
                it.src_color_blend_factor,
                it.dst_color_blend_factor,
                it.src_alpha_blend_factor,
                it.dst_alpha_blend_factor,
            ];
            (it.blend_enable, factors, it.color_blend_op, it.alpha_blend_op, it.color_write_mask)
        };
        if !independent && attachments.iter().any(|it| key(it) != key(&attachments[0])) {
            return refuse(match self.blending {
                Blending::First(_) => {
                    "to leave some colour attachments alone, the host must enable independentBlend"
                }
                _ => {
                    "to blend colour attachments in different ways, the host must enable independentBlend; an opaque pass needs no blending"
                }
            });
        }
        Ok(attachments)
    }
}
