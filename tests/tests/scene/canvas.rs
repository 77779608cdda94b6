//! Attachments and a pass of the host's own: two colours, and a depth with a stencil.

use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::{DepthBuffer, Frame, TargetDesc};

use crate::support::{Host, Picture, SIDE};

const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub(crate) const EXTENT: vk::Extent2D = vk::Extent2D { width: SIDE, height: SIDE };
const PICTURE_BYTES: usize = 4 * (SIDE * SIDE) as usize;
const STENCIL: u8 = 7;

/// The attachments, and a buffer to read them through. It is drawn into once.
pub(crate) struct Canvas {
    device: ash::Device,
    images: [(vk::Image, vk::ImageView, vk::ImageAspectFlags); 3],
    /// The depth without the stencil.
    depth_view: vk::ImageView,
    buffer: vk::Buffer,
    /// How the render pass's second subpass is recorded.
    pub(crate) contents: vk::SubpassContents,
    /// The buffer's is the last.
    memory: Vec<vk::DeviceMemory>,
    /// Null for dynamic rendering. Its first subpass has the second colour alone, and draws nothing.
    render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl Canvas {
    pub(crate) fn new(host: &Host, dynamic: bool) -> Self {
        use vk::{
            ImageAspectFlags as Aspect, ImageUsageFlags as Usage, MemoryPropertyFlags as Flags,
        };
        let (device, mut memory) = (host.raw().0.clone(), Vec::new());
        // SAFETY: the physical device is the instance's.
        let properties = unsafe {
            host.instance().1.get_physical_device_memory_properties(host.physical_device().0)
        };
        let types = properties.memory_types_as_slice();
        let kinds = [
            (COLOR, Usage::COLOR_ATTACHMENT, Aspect::COLOR),
            (COLOR, Usage::COLOR_ATTACHMENT, Aspect::COLOR),
            (
                DEPTH,
                Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED,
                Aspect::DEPTH | Aspect::STENCIL,
            ),
        ];
        // SAFETY: each object is made of those before it, and bound to memory of its own.
        unsafe {
            let mut allocate = |needs: vk::MemoryRequirements, flags| {
                let suits = |&n: &usize| {
                    needs.memory_type_bits >> n & 1 == 1 && types[n].property_flags.contains(flags)
                };
                let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
                let info = info.memory_type_index((0..types.len()).find(suits).unwrap() as u32);
                *memory.push_mut(device.allocate_memory(&info, None).unwrap())
            };
            let images = kinds.map(|(format, usage, aspect)| {
                let info = vk::ImageCreateInfo::default()
                    .image_type(vk::ImageType::TYPE_2D)
                    .format(format);
                let info = info
                    .extent(EXTENT.into())
                    .mip_levels(1)
                    .array_layers(1)
                    .samples(vk::SampleCountFlags::TYPE_1);
                let image =
                    device.create_image(&info.usage(usage | Usage::TRANSFER_SRC), None).unwrap();
                let memory = allocate(device.get_image_memory_requirements(image), Flags::empty());
                device.bind_image_memory(image, memory, 0).unwrap();
                let info = vk::ImageViewCreateInfo::default().image(image).format(format);
                let info =
                    info.view_type(vk::ImageViewType::TYPE_2D).subresource_range(whole(aspect));
                (image, device.create_image_view(&info, None).unwrap(), aspect)
            });
            let info = vk::BufferCreateInfo::default().size(3 * PICTURE_BYTES as u64);
            let buffer = device
                .create_buffer(&info.usage(vk::BufferUsageFlags::TRANSFER_DST), None)
                .unwrap();
            let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
            let block = allocate(device.get_buffer_memory_requirements(buffer), mapped);
            device.bind_buffer_memory(buffer, block, 0).unwrap();

            let (mut render_pass, mut framebuffer) = Default::default();
            if !dynamic {
                render_pass = two_subpasses(&device);
                let views = images.map(|image| image.1);
                let info = vk::FramebufferCreateInfo::default()
                    .render_pass(render_pass)
                    .attachments(&views);
                framebuffer = device
                    .create_framebuffer(&info.width(SIDE).height(SIDE).layers(1), None)
                    .unwrap();
            }
            let info = vk::ImageViewCreateInfo::default().image(images[2].0).format(DEPTH);
            let info =
                info.view_type(vk::ImageViewType::TYPE_2D).subresource_range(whole(Aspect::DEPTH));
            let (depth_view, contents) =
                (device.create_image_view(&info, None).unwrap(), vk::SubpassContents::INLINE);
            Self { device, images, depth_view, buffer, contents, memory, render_pass, framebuffer }
        }
    }

    pub(crate) fn target(&self) -> TargetDesc {
        let target = TargetDesc::new(COLOR, DEPTH).color_formats(&[COLOR; 2]);
        match self.render_pass == vk::RenderPass::null() {
            true => target.stencil_format(DEPTH),
            false => target.render_pass(self.render_pass).subpass(1),
        }
    }

    /// Clears the colours to black and to white, lets `draw` record, and copies them and the stencil out.
    pub(crate) fn paint(&self, frame: &mut Frame<'_>, draw: impl FnOnce(&mut Frame<'_>)) {
        let (device, commands) = (&self.device, frame.raw().1);
        let (all, any) = (
            vk::PipelineStageFlags::ALL_COMMANDS,
            vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
        );
        // SAFETY: the frame is being recorded, and everything waits for all that is before it.
        unsafe {
            let wait = |stages, images: &[_]| {
                let memory =
                    [vk::MemoryBarrier::default().src_access_mask(any).dst_access_mask(any)];
                device.cmd_pipeline_barrier(
                    commands,
                    all,
                    stages,
                    Default::default(),
                    &memory,
                    &[],
                    images,
                );
            };
            wait(
                all,
                &self.images.map(|(image, _, aspect)| {
                    let barrier = vk::ImageMemoryBarrier::default()
                        .image(image)
                        .subresource_range(whole(aspect));
                    barrier.new_layout(GENERAL).dst_access_mask(any)
                }),
            );
            if self.render_pass == vk::RenderPass::null() {
                self.begin_rendering(commands, vk::AttachmentLoadOp::CLEAR);
                draw(frame);
                device.cmd_end_rendering(commands);
            } else {
                let info = vk::RenderPassBeginInfo::default().render_pass(self.render_pass);
                let info = info.framebuffer(self.framebuffer).render_area(EXTENT.into());
                device.cmd_begin_render_pass(
                    commands,
                    &info.clear_values(&clears()),
                    vk::SubpassContents::INLINE,
                );
                device.cmd_next_subpass(commands, self.contents);
                draw(frame);
                device.cmd_end_render_pass(commands);
            }
            wait(all, &[]);
            for (n, (image, _, aspect)) in self.images.into_iter().enumerate() {
                let part = vk::ImageSubresourceLayers::default()
                    .aspect_mask(aspect & !vk::ImageAspectFlags::DEPTH);
                let copy = vk::BufferImageCopy::default().buffer_offset((n * PICTURE_BYTES) as u64);
                let copy =
                    [copy.image_subresource(part.layer_count(1)).image_extent(EXTENT.into())];
                device.cmd_copy_image_to_buffer(commands, image, GENERAL, self.buffer, &copy);
            }
            wait(vk::PipelineStageFlags::HOST, &[]);
        }
    }

    /// # Safety
    ///
    /// `commands` is recording outside a pass.
    unsafe fn begin_rendering(&self, commands: vk::CommandBuffer, load: vk::AttachmentLoadOp) {
        let attachments = [0, 1, 2].map(|n| {
            let info = vk::RenderingAttachmentInfo::default().image_view(self.images[n].1);
            info.image_layout(GENERAL).load_op(load).clear_value(clears()[n])
        });
        let info = vk::RenderingInfo::default().render_area(EXTENT.into()).layer_count(1);
        let info = info.color_attachments(&attachments[..2]).depth_attachment(&attachments[2]);
        // SAFETY: the caller promises that no pass is open, and the images are in this layout.
        unsafe {
            self.device.cmd_begin_rendering(commands, &info.stencil_attachment(&attachments[2]))
        };
    }

    /// Within [`paint`](Self::paint), with dynamic rendering: leaves the pass while `read` uses the depth.
    pub(crate) fn read_depth(
        &self,
        frame: &mut Frame<'_>,
        read: impl FnOnce(&mut Frame<'_>, &DepthBuffer),
    ) {
        let (commands, all) = (frame.raw().1, vk::PipelineStageFlags::ALL_COMMANDS);
        let any = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let memory = [vk::MemoryBarrier::default().src_access_mask(any).dst_access_mask(any)];
        // SAFETY: the pass is open, and everything waits for all that is before it.
        unsafe {
            let wait = || {
                self.device.cmd_pipeline_barrier(
                    commands,
                    all,
                    all,
                    Default::default(),
                    &memory,
                    &[],
                    &[],
                )
            };
            self.device.cmd_end_rendering(commands);
            wait();
            read(frame, &DepthBuffer::new(self.depth_view, GENERAL, DEPTH));
            wait();
            self.begin_rendering(commands, vk::AttachmentLoadOp::LOAD);
        }
    }

    /// The two pictures, once the frame has finished. It checks that the stencil is as it was cleared.
    pub(crate) fn pictures(&self) -> [Picture; 2] {
        // SAFETY: the memory is coherent and this long, and the GPU has finished with it.
        let bytes = unsafe {
            let first =
                self.device.map_memory(self.memory[3], 0, vk::WHOLE_SIZE, Default::default());
            std::slice::from_raw_parts(first.unwrap().cast::<u8>(), PICTURE_BYTES * 9 / 4)
        };
        assert!(bytes[2 * PICTURE_BYTES..].iter().all(|&it| it == STENCIL));
        [0, 1].map(|n| Picture(bytes[n * PICTURE_BYTES..][..PICTURE_BYTES].into()))
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        // SAFETY: its frame has finished, and the host is still alive.
        unsafe {
            self.device.destroy_framebuffer(self.framebuffer, None);
            self.device.destroy_render_pass(self.render_pass, None);
            self.device.destroy_image_view(self.depth_view, None);
            self.device.destroy_buffer(self.buffer, None);
            for (image, view, _) in self.images {
                self.device.destroy_image_view(view, None);
                self.device.destroy_image(image, None);
            }
            self.memory.iter().for_each(|&memory| self.device.free_memory(memory, None));
        }
    }
}

fn clears() -> [vk::ClearValue; 3] {
    let color = |it| vk::ClearValue { color: vk::ClearColorValue { float32: [it; 4] } };
    let depth_stencil = vk::ClearDepthStencilValue { depth: 1.0, stencil: STENCIL.into() };
    [color(0.0), color(1.0), vk::ClearValue { depth_stencil }]
}

fn whole(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)
}

fn two_subpasses(device: &ash::Device) -> vk::RenderPass {
    let attachments = [COLOR, COLOR, DEPTH].map(|format| {
        let it = vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1);
        let it =
            it.load_op(vk::AttachmentLoadOp::CLEAR).stencil_load_op(vk::AttachmentLoadOp::CLEAR);
        it.initial_layout(GENERAL).final_layout(GENERAL)
    });
    let used = [0, 1, 2].map(|attachment| vk::AttachmentReference { attachment, layout: GENERAL });
    let subpasses = [
        vk::SubpassDescription::default().color_attachments(&used[1..2]),
        vk::SubpassDescription::default()
            .color_attachments(&used[..2])
            .depth_stencil_attachment(&used[2]),
    ];
    let (stage, write) =
        (vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT, vk::AccessFlags::COLOR_ATTACHMENT_WRITE);
    let order =
        vk::SubpassDependency::default().dst_subpass(1).src_stage_mask(stage).dst_stage_mask(stage);
    let order = [order
        .src_access_mask(write)
        .dst_access_mask(write | vk::AccessFlags::COLOR_ATTACHMENT_READ)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: every reference is to one of the attachments.
    unsafe { device.create_render_pass(&info.dependencies(&order), None) }.unwrap()
}
