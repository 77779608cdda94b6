//! The engine's shadow map, and the descriptor sets through which its shaders read that and their matrices.

use anyhow::Result;
use framewright_vulkan::Frame;
use framewright_vulkan::ash::vk::{self, AccessFlags as Access, ImageLayout as Layout};
use framewright_vulkan::ash::vk::{
    DescriptorType as Kind, ImageUsageFlags as Usage, PipelineStageFlags as Stage,
};

use crate::device::Device;
use crate::frames::FRAMES_IN_FLIGHT;
use crate::target::{DEPTH, ONE_SAMPLE, create_image};

pub const SHADOW_EXTENT: vk::Extent2D = vk::Extent2D { width: 512, height: 512 };
const KINDS: [Kind; 2] = [Kind::STORAGE_BUFFER, Kind::SAMPLED_IMAGE];

pub struct ShadowMap {
    pub pass: vk::RenderPass,
    pub set_layout: vk::DescriptorSetLayout,
    image: (vk::Image, vk::ImageView),
    framebuffer: vk::Framebuffer,
    pool: vk::DescriptorPool,
    /// One for each frame in flight.
    sets: Vec<vk::DescriptorSet>,
}

impl ShadowMap {
    pub fn new(device: &Device) -> Result<Self> {
        let usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED;
        let (image, pass) = (
            create_image(device, (DEPTH, SHADOW_EXTENT), ONE_SAMPLE, usage)?,
            create_pass(device)?,
        );
        let views = [image.1];
        let framebuffer =
            vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let framebuffer =
            framebuffer.width(SHADOW_EXTENT.width).height(SHADOW_EXTENT.height).layers(1);
        let bindings = [0, 1].map(|n| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(n).descriptor_count(1);
            binding
                .descriptor_type(KINDS[n as usize])
                .stage_flags(vk::ShaderStageFlags::ALL_GRAPHICS)
        });
        let sizes =
            KINDS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: FRAMES_IN_FLIGHT });
        // SAFETY: the view matches the pass, and the pool is sized for the sets.
        unsafe {
            let framebuffer = device.raw.create_framebuffer(&framebuffer, None)?;
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = device.raw.create_descriptor_set_layout(&info, None)?;
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(FRAMES_IN_FLIGHT)
                .pool_sizes(&sizes);
            let (pool, layouts) = (
                device.raw.create_descriptor_pool(&info, None)?,
                [set_layout; FRAMES_IN_FLIGHT as usize],
            );
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts);
            Ok(Self {
                pass,
                set_layout,
                image,
                framebuffer,
                pool,
                sets: device.raw.allocate_descriptor_sets(&info)?,
            })
        }
    }

    /// This frame's set, with these matrices and the shadow map.
    ///
    /// # Safety
    ///
    /// It is called once in a frame, and `matrices` is a storage buffer that lasts for that frame.
    pub unsafe fn set(
        &self,
        frame: &Frame<'_>,
        matrices: vk::DescriptorBufferInfo,
    ) -> vk::DescriptorSet {
        let (set, buffers) = (self.sets[frame.number() as usize % self.sets.len()], [matrices]);
        let images = [vk::DescriptorImageInfo::default()
            .image_view(self.image.1)
            .image_layout(Layout::SHADER_READ_ONLY_OPTIMAL)];
        let [first, second] = [0, 1].map(|n| {
            vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(n)
                .descriptor_type(KINDS[n as usize])
        });
        // SAFETY: the frame that last used this set has finished, or this one could not have begun.
        unsafe {
            frame.raw().0.update_descriptor_sets(
                &[first.buffer_info(&buffers), second.image_info(&images)],
                &[],
            )
        };
        set
    }

    /// Clears the shadow map, and lets `draw` record inside its pass.
    ///
    /// # Safety
    ///
    /// The frame is outside a pass, and `draw` records only draws.
    pub unsafe fn paint<R>(
        &self,
        frame: &mut Frame<'_>,
        draw: impl FnOnce(&mut Frame<'_>) -> R,
    ) -> R {
        let far = [vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue::default() }];
        let info =
            vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer);
        let (info, commands) =
            (info.render_area(SHADOW_EXTENT.into()).clear_values(&far), frame.raw().1);
        // SAFETY: the caller is outside a pass, and the framebuffer was made for this one.
        unsafe {
            frame.raw().0.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
            let result = draw(frame);
            frame.raw().0.cmd_end_render_pass(commands);
            result
        }
    }

    /// # Safety
    ///
    /// The device is idle, and this is not used again.
    pub unsafe fn destroy(&self, Device { raw, .. }: &Device) {
        // SAFETY: the caller promises that nothing uses these objects any more.
        unsafe {
            raw.destroy_descriptor_pool(self.pool, None);
            raw.destroy_descriptor_set_layout(self.set_layout, None);
            raw.destroy_framebuffer(self.framebuffer, None);
            raw.destroy_render_pass(self.pass, None);
            raw.destroy_image_view(self.image.1, None);
            raw.destroy_image(self.image.0, None);
        }
    }
}

fn create_pass(device: &Device) -> Result<vk::RenderPass> {
    let attachment = [vk::AttachmentDescription::default()
        .format(DEPTH)
        .samples(ONE_SAMPLE)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
        .final_layout(Layout::SHADER_READ_ONLY_OPTIMAL)];
    let depth =
        vk::AttachmentReference { attachment: 0, layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let subpass = [vk::SubpassDescription::default().depth_stencil_attachment(&depth)];

    // It waits for the last frame's reading of the map, and this frame's reading waits for it.
    let (tests, write) = (
        Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
        Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
    );
    let before = vk::SubpassDependency::default()
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Stage::FRAGMENT_SHADER);
    let after = vk::SubpassDependency::default()
        .dst_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(tests)
        .src_access_mask(write);
    let dependencies = [
        before.dst_stage_mask(tests).dst_access_mask(write | Access::DEPTH_STENCIL_ATTACHMENT_READ),
        after.dst_stage_mask(Stage::FRAGMENT_SHADER).dst_access_mask(Access::SHADER_READ),
    ];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachment).subpasses(&subpass);
    // SAFETY: the subpass refers only to this attachment.
    Ok(unsafe { device.raw.create_render_pass(&info.dependencies(&dependencies), None) }?)
}
