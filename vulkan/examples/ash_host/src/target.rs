//! The engine's render pass: four samples, reversed depth, and a resolved picture that is read back.

use anyhow::{Context, Result};
use framewright_vulkan::ash::vk::{self, AccessFlags as Access, ImageLayout as Layout};
use framewright_vulkan::ash::vk::{ImageUsageFlags as Usage, PipelineStageFlags as Stage};
use framewright_vulkan::gpu_allocator::{MemoryLocation, vulkan::Allocation};
use image::RgbaImage;

use crate::device::Device;

pub const EXTENT: vk::Extent2D = vk::Extent2D { width: 640, height: 360 };
pub const COLOR: vk::Format = vk::Format::R8G8B8A8_SRGB;
pub const DEPTH: vk::Format = vk::Format::D32_SFLOAT;
pub const SAMPLES: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;
pub const ONE_SAMPLE: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_1;
const BYTES: u32 = 4 * EXTENT.width * EXTENT.height;

pub struct Target {
    pub pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    /// Colour, depth, and the resolved colour.
    images: [(vk::Image, vk::ImageView); 3],
    readback: vk::Buffer,
    pixels: Allocation,
}

impl Target {
    pub fn new(device: &Device) -> Result<Self> {
        let images = [
            create_image(device, (COLOR, EXTENT), SAMPLES, Usage::COLOR_ATTACHMENT)?,
            create_image(device, (DEPTH, EXTENT), SAMPLES, Usage::DEPTH_STENCIL_ATTACHMENT)?,
            create_image(
                device,
                (COLOR, EXTENT),
                ONE_SAMPLE,
                Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC,
            )?,
        ];
        let (pass, views) = (create_pass(device)?, images.map(|(_, view)| view));
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let info = info.width(EXTENT.width).height(EXTENT.height).layers(1);
        let buffer = vk::BufferCreateInfo::default().size(BYTES.into());
        // SAFETY: the views match the pass, and the memory is made for the buffer.
        unsafe {
            let framebuffer = device.raw.create_framebuffer(&info, None)?;
            let readback = device
                .raw
                .create_buffer(&buffer.usage(vk::BufferUsageFlags::TRANSFER_DST), None)?;
            let needs = device.raw.get_buffer_memory_requirements(readback);
            let pixels = device.allocate(needs, MemoryLocation::GpuToCpu)?;
            device.raw.bind_buffer_memory(readback, pixels.memory(), pixels.offset())?;
            Ok(Self { pass, framebuffer, images, readback, pixels })
        }
    }

    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass.
    pub unsafe fn begin(&self, device: &Device, commands: vk::CommandBuffer) {
        let sky = vk::ClearColorValue { float32: [0.02, 0.02, 0.04, 1.0] };
        let far = vk::ClearDepthStencilValue { depth: 0.0, stencil: 0 };
        let clear = [vk::ClearValue { color: sky }, vk::ClearValue { depth_stencil: far }];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass)
            .framebuffer(self.framebuffer)
            .render_area(EXTENT.into())
            .clear_values(&clear);
        // SAFETY: the caller is recording outside a pass, and the framebuffer was made for this
        // one.
        unsafe { device.raw.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
    }

    /// Ends the pass, and copies the picture out.
    ///
    /// # Safety
    ///
    /// `commands` is inside the pass.
    pub unsafe fn end(&self, device: &Device, commands: vk::CommandBuffer) {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let all = vk::BufferImageCopy::default().image_subresource(layers.layer_count(1));
        let (all, image) = ([all.image_extent(EXTENT.into())], self.images[2].0);
        let copied = [vk::MemoryBarrier::default()
            .src_access_mask(Access::TRANSFER_WRITE)
            .dst_access_mask(Access::TRANSFER_WRITE | Access::HOST_READ)];
        let (raw, later) = (&device.raw, Stage::TRANSFER | Stage::HOST);
        // SAFETY: the caller is inside the pass, which leaves the picture in this layout.
        unsafe {
            raw.cmd_end_render_pass(commands);
            raw.cmd_copy_image_to_buffer(
                commands,
                image,
                Layout::TRANSFER_SRC_OPTIMAL,
                self.readback,
                &all,
            );
            raw.cmd_pipeline_barrier(
                commands,
                Stage::TRANSFER,
                later,
                Default::default(),
                &copied,
                &[],
                &[],
            );
        }
    }

    /// The last picture, once the device has finished it.
    pub fn picture(&self) -> Result<RgbaImage> {
        let bytes = self.pixels.mapped_slice().context("the picture is not mapped")?;
        let picture =
            RgbaImage::from_raw(EXTENT.width, EXTENT.height, bytes[..BYTES as usize].into());
        picture.context("the picture is too short")
    }

    /// # Safety
    ///
    /// The device is idle, and this is not used again.
    pub unsafe fn destroy(&self, Device { raw, .. }: &Device) {
        // SAFETY: the caller promises that the device is idle, and that these objects are not used
        // again.
        unsafe {
            raw.destroy_framebuffer(self.framebuffer, None);
            raw.destroy_render_pass(self.pass, None);
            raw.destroy_buffer(self.readback, None);
            for (image, view) in self.images {
                raw.destroy_image_view(view, None);
                raw.destroy_image(image, None);
            }
        }
    }
}

pub fn create_image(
    device: &Device,
    (format, extent): (vk::Format, vk::Extent2D),
    samples: vk::SampleCountFlags,
    usage: Usage,
) -> Result<(vk::Image, vk::ImageView)> {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format);
    let info =
        info.extent(extent.into()).mip_levels(1).array_layers(1).samples(samples).usage(usage);
    let aspect =
        if format == DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
    let all =
        vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1);
    let view =
        vk::ImageViewCreateInfo::default().view_type(vk::ImageViewType::TYPE_2D).format(format);
    // SAFETY: the memory is made for the image, and the view has its format.
    unsafe {
        let image = device.raw.create_image(&info, None)?;
        let needs = device.raw.get_image_memory_requirements(image);
        let memory = device.allocate(needs, MemoryLocation::GpuOnly)?;
        device.raw.bind_image_memory(image, memory.memory(), memory.offset())?;
        Ok((image, device.raw.create_image_view(&view.image(image).subresource_range(all), None)?))
    }
}

fn create_pass(device: &Device) -> Result<vk::RenderPass> {
    let (color, depth) =
        (Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    let cleared = vk::AttachmentDescription::default()
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE);
    let transient = cleared.samples(SAMPLES).store_op(vk::AttachmentStoreOp::DONT_CARE);
    let resolved = cleared.samples(ONE_SAMPLE).load_op(vk::AttachmentLoadOp::DONT_CARE);
    let attachments = [
        transient.format(COLOR).final_layout(color),
        transient.format(DEPTH).final_layout(depth),
        resolved.format(COLOR).final_layout(Layout::TRANSFER_SRC_OPTIMAL),
    ];
    let [color, depth, resolved] = [(0, color), (1, depth), (2, color)]
        .map(|(attachment, layout)| [vk::AttachmentReference { attachment, layout }]);
    let subpass = [vk::SubpassDescription::default()
        .color_attachments(&color)
        .depth_stencil_attachment(&depth[0])
        .resolve_attachments(&resolved)];

    // Frames in flight share the images, so each pass waits for the last one and its copy.
    let (drawing, copying) = (Stage::ALL_GRAPHICS, Stage::TRANSFER);
    let writes = Access::COLOR_ATTACHMENT_WRITE | Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let reads = Access::COLOR_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_READ;
    let written = vk::SubpassDependency::default().src_access_mask(writes);
    let before = written.src_subpass(vk::SUBPASS_EXTERNAL).src_stage_mask(drawing | copying);
    let after = written.dst_subpass(vk::SUBPASS_EXTERNAL).src_stage_mask(drawing);
    let dependencies = [
        before.dst_stage_mask(drawing).dst_access_mask(reads | writes),
        after.dst_stage_mask(copying).dst_access_mask(Access::TRANSFER_READ),
    ];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpass);
    // SAFETY: the subpass refers only to these attachments.
    Ok(unsafe { device.raw.create_render_pass(&info.dependencies(&dependencies), None) }?)
}
