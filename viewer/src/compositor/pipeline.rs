//! A pipeline that draws flat triangles with one image.

use anyhow::Result;
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::headless::Offscreen;
use framewright_vulkan::shaders::compile_wgsl;

use super::Vertex;

const SOURCE: &str = include_str!("compose.wgsl");

/// The device must outlive it, and no unfinished frame may use it when it is dropped.
pub(super) struct Pipeline {
    device: ash::Device,
    sampler: vk::Sampler,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    shaders: [vk::ShaderModule; 2],
    raw: vk::Pipeline,
}

impl Pipeline {
    /// `fragment` names an entry point, whose premultiplied colour is blended over the target.
    ///
    /// # Safety
    ///
    /// The target is of this device, and has a render pass with one colour attachment of one sample.
    pub(super) unsafe fn new(
        device: &ash::Device,
        target: &Offscreen,
        fragment: &str,
    ) -> Result<Self> {
        let (sampler, set_layout, pool, set, layout, shaders, raw) = Default::default();
        let mut it =
            Self { device: device.clone(), sampler, set_layout, pool, set, layout, shaders, raw };
        let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let sampler = vk::SamplerCreateInfo::default().address_mode_u(clamp).address_mode_v(clamp);
        let sampler = sampler.mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
        let types = [vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::SAMPLER];
        let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: each object is made from ones of this device that were made before it, and the
        // bindings are the shader's.
        unsafe {
            it.sampler = device.create_sampler(&sampler, None)?;
            let samplers = [it.sampler];
            let binding = |n: u32| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(n);
                let binding = binding.descriptor_type(types[n as usize]).descriptor_count(1);
                binding.stage_flags(vk::ShaderStageFlags::FRAGMENT)
            };
            let bindings = [binding(0), binding(1).immutable_samplers(&samplers)];
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            it.set_layout = device.create_descriptor_set_layout(&info, None)?;
            it.pool = device.create_descriptor_pool(&pool, None)?;
            let layouts = [it.set_layout];
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(it.pool);
            it.set = device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
            it.layout = device.create_pipeline_layout(&info, None)?;
            for (module, entry) in it.shaders.iter_mut().zip(["corner", fragment]) {
                let code = compile_wgsl(SOURCE, entry)?;
                let info = vk::ShaderModuleCreateInfo::default().code(&code);
                *module = device.create_shader_module(&info, None)?;
            }
            it.raw = it.build(target)?;
        }
        Ok(it)
    }

    /// # Safety
    ///
    /// As for [`new`](Self::new). The layout and the shaders have been made.
    unsafe fn build(&self, target: &Offscreen) -> Result<vk::Pipeline> {
        let stage = |stage, module| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
        };
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, self.shaders[0]),
            stage(vk::ShaderStageFlags::FRAGMENT, self.shaders[1]),
        ];
        let bindings =
            [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let attributes = [
            (0, vk::Format::R32G32_SFLOAT, std::mem::offset_of!(Vertex, position)),
            (1, vk::Format::R32G32_SFLOAT, std::mem::offset_of!(Vertex, uv)),
            (2, vk::Format::R8G8B8A8_UNORM, std::mem::offset_of!(Vertex, color)),
        ]
        .map(|(location, format, offset)| {
            let attribute = vk::VertexInputAttributeDescription::default().location(location);
            attribute.format(format).offset(offset as u32)
        });
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let vk::Extent2D { width, height } = target.extent();
        let viewports = [vk::Viewport::default().width(width as f32).height(height as f32)];
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let over = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE)
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&over);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::SCISSOR]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(target.target().render_pass);
        // SAFETY: the caller vouches for the render pass, and the attributes are the shader's.
        let made =
            unsafe { self.device.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(made.map_err(|(_, error)| error)?[0])
    }

    /// # Safety
    ///
    /// No unfinished frame uses the pipeline, and the view lasts as long as it is drawn with.
    pub(super) unsafe fn set_image(&self, view: vk::ImageView) {
        let image = vk::DescriptorImageInfo::default().image_view(view);
        let image = [image.image_layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL)];
        let write = vk::WriteDescriptorSet::default().dst_set(self.set).image_info(&image);
        let write = write.descriptor_type(vk::DescriptorType::SAMPLED_IMAGE);
        // SAFETY: the caller promises that the set is not in use.
        unsafe { self.device.update_descriptor_sets(&[write], &[]) }
    }

    /// # Safety
    ///
    /// The commands are being recorded, and the pipeline has an image.
    pub(super) unsafe fn bind(&self, commands: vk::CommandBuffer) {
        let point = vk::PipelineBindPoint::GRAPHICS;
        // SAFETY: the set has the layout's one set layout, and the caller vouches for the rest.
        unsafe {
            self.device.cmd_bind_pipeline(commands, point, self.raw);
            self.device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for the frames that use it. Null handles are allowed.
        unsafe {
            self.device.destroy_pipeline(self.raw, None);
            self.shaders.iter().for_each(|&it| self.device.destroy_shader_module(it, None));
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_pool(self.pool, None);
            self.device.destroy_descriptor_set_layout(self.set_layout, None);
            self.device.destroy_sampler(self.sampler, None);
        }
    }
}
