//! The engine's own pipeline, which reads the scene through Framewright's descriptor set.

use anyhow::Result;
use framewright::scene::{PrimitiveId, ViewId};
use framewright_vulkan::ash::vk;
use framewright_vulkan::{Frame, Renderer, shaders};

use crate::device::Device;
use crate::target::{EXTENT, SAMPLES, Target};

pub struct Floor {
    primitive: PrimitiveId,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Floor {
    pub fn new(
        device: &Device,
        target: &Target,
        renderer: &Renderer,
        primitive: PrimitiveId,
    ) -> Result<Self> {
        let source = shaders::include::scene_wgsl(0) + include_str!("floor.wgsl");
        let compile = |stage, entry| -> Result<_> {
            let code = shaders::compile_wgsl(&source, entry)?;
            let info = vk::ShaderModuleCreateInfo::default().code(&code);
            // SAFETY: the compiler has validated the code.
            let module = unsafe { device.raw.create_shader_module(&info, None) }?;
            Ok(vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main"))
        };
        let stages = [
            compile(vk::ShaderStageFlags::VERTEX, "vertex")?,
            compile(vk::ShaderStageFlags::FRAGMENT, "fragment")?,
        ];
        let (width, height) = (EXTENT.width as f32, EXTENT.height as f32);
        let viewports = [vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }];
        let (scissors, no_vertices, sets) =
            ([EXTENT.into()], Default::default(), [renderer.set_layout()]);
        let area = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let strip = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
        let filled = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(SAMPLES);
        let reversed = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::GREATER);
        let opaque = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&no_vertices)
            .input_assembly_state(&strip)
            .viewport_state(&area)
            .rasterization_state(&filled)
            .multisample_state(&samples)
            .depth_stencil_state(&reversed)
            .color_blend_state(&blend)
            .render_pass(target.pass);

        // SAFETY: the shaders use only the renderer's set, and the states match the pass.
        unsafe {
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = device.raw.create_pipeline_layout(&layout, None)?;
            let made = device.raw.create_graphics_pipelines(
                Default::default(),
                &[info.layout(layout)],
                None,
            );
            stages.iter().for_each(|stage| device.raw.destroy_shader_module(stage.module, None));
            Ok(Self { primitive, layout, pipeline: made.map_err(|(_, result)| result)?[0] })
        }
    }

    /// # Safety
    ///
    /// The frame is inside the target's pass.
    pub unsafe fn draw(&self, frame: &Frame<'_>, renderer: &Renderer, view: ViewId) -> Result<()> {
        let sets = [renderer.descriptor_set(frame, view)?];
        let ((device, commands), graphics) = (frame.raw(), vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the caller is inside the pass that the pipeline was made for, and the set is this
        // frame's.
        unsafe {
            device.cmd_bind_pipeline(commands, graphics, self.pipeline);
            device.cmd_bind_descriptor_sets(commands, graphics, self.layout, 0, &sets, &[]);
            device.cmd_draw(commands, 4, 1, 0, self.primitive.index());
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The device is idle, and this is not used again.
    pub unsafe fn destroy(&self, device: &Device) {
        // SAFETY: the caller promises that the device is idle, and that these objects are not used
        // again.
        unsafe {
            device.raw.destroy_pipeline(self.pipeline, None);
            device.raw.destroy_pipeline_layout(self.layout, None);
        }
    }
}
