//! A pass of the host's own, with two colour attachments and a stencil.

use framewright::scene::Alpha;
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{DrawDesc, Error, Frame, HostShaders, MeshPass, ParticlePass, TargetDesc};

use crate::particles::Set;
use crate::support::{BLACK, BLUE, GREEN, Host, Picture, RED, SIDE, WHITE, at, paint};

const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const EXTENT: vk::Extent2D = vk::Extent2D { width: SIDE, height: SIDE };
const PICTURE_BYTES: usize = 4 * (SIDE * SIDE) as usize;
const STENCIL: u8 = 7;

/// The attachments, and a buffer to read them through. It is drawn into once.
struct Canvas {
    device: ash::Device,
    images: [(vk::Image, vk::ImageView, vk::ImageAspectFlags); 3],
    buffer: vk::Buffer,
    /// The buffer's is the last.
    memory: Vec<vk::DeviceMemory>,
    /// Null for dynamic rendering. Its first subpass has the second colour alone, and draws nothing.
    render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl Canvas {
    fn new(host: &Host, types: &[vk::MemoryType], dynamic: bool) -> Self {
        use vk::{
            ImageAspectFlags as Aspect, ImageUsageFlags as Usage, MemoryPropertyFlags as Flags,
        };
        let (device, mut memory) = (host.raw().0.clone(), Vec::new());
        let kinds = [
            (COLOR, Usage::COLOR_ATTACHMENT, Aspect::COLOR),
            (COLOR, Usage::COLOR_ATTACHMENT, Aspect::COLOR),
            (DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT, Aspect::DEPTH | Aspect::STENCIL),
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
            Self { device, images, buffer, memory, render_pass, framebuffer }
        }
    }

    fn target(&self) -> TargetDesc {
        let target = TargetDesc::new(COLOR, DEPTH).color_formats(&[COLOR; 2]);
        match self.render_pass == vk::RenderPass::null() {
            true => target.stencil_format(DEPTH),
            false => target.render_pass(self.render_pass).subpass(1),
        }
    }

    /// Clears the colours to black and to white, lets `draw` record, and copies them and the stencil out.
    fn paint(&self, frame: &mut Frame<'_>, draw: impl FnOnce(&mut Frame<'_>)) {
        let (device, commands) = (&self.device, frame.raw().1);
        let color = |it| vk::ClearValue { color: vk::ClearColorValue { float32: [it; 4] } };
        let depth_stencil = vk::ClearDepthStencilValue { depth: 1.0, stencil: STENCIL.into() };
        let clears = [color(0.0), color(1.0), vk::ClearValue { depth_stencil }];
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
                let attachments = [0, 1, 2].map(|n| {
                    let info = vk::RenderingAttachmentInfo::default().image_view(self.images[n].1);
                    info.image_layout(GENERAL)
                        .load_op(vk::AttachmentLoadOp::CLEAR)
                        .clear_value(clears[n])
                });
                let info = vk::RenderingInfo::default().render_area(EXTENT.into()).layer_count(1);
                let info =
                    info.color_attachments(&attachments[..2]).depth_attachment(&attachments[2]);
                device.cmd_begin_rendering(commands, &info.stencil_attachment(&attachments[2]));
                draw(frame);
                device.cmd_end_rendering(commands);
            } else {
                let info = vk::RenderPassBeginInfo::default().render_pass(self.render_pass);
                let info = info.framebuffer(self.framebuffer).render_area(EXTENT.into());
                device.cmd_begin_render_pass(
                    commands,
                    &info.clear_values(&clears),
                    vk::SubpassContents::INLINE,
                );
                device.cmd_next_subpass(commands, vk::SubpassContents::INLINE);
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

    /// The two pictures, once the frame has finished. It checks that the stencil is as it was cleared.
    fn pictures(&self) -> [Picture; 2] {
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
            self.device.destroy_buffer(self.buffer, None);
            for (image, view, _) in self.images {
                self.device.destroy_image_view(view, None);
                self.device.destroy_image(image, None);
            }
            self.memory.iter().for_each(|&memory| self.device.free_memory(memory, None));
        }
    }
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

/// Red in front of blue at the left, and glass at the right, on a device with or without `independentBlend`.
fn set_up(independent_blend: bool, dynamic: bool) -> (Set, Canvas) {
    let features = vk::PhysicalDeviceFeatures::default().independent_blend(independent_blend);
    let desc = HeadlessDesc::default().validate(true).vulkan_1_3(true).features(features);
    let mut memory = vk::PhysicalDeviceMemoryProperties::default();
    // SAFETY: the description is only read.
    let headless = unsafe {
        Headless::with_gpu(desc, |it| {
            memory = it.instance.get_physical_device_memory_properties(it.physical_device)
        })
    };
    let mut set = Set::with(Host::around(headless.unwrap()), Default::default(), |it| it);
    set.wall(paint(RED), 2.0, at(-2.0, 0.0, 1.0));
    set.wall(paint(BLUE), 4.0, at(-2.0, 0.0, 0.0));
    set.wall(paint(BLUE).alpha(Alpha::Blended), 2.0, at(2.0, 0.0, 0.0));
    let canvas = Canvas::new(&set.studio.host, memory.memory_types_as_slice(), dynamic);
    (set, canvas)
}

fn shoot(
    set: &mut Set,
    canvas: &Canvas,
    meshes: &MeshPass,
    particles: Option<&ParticlePass>,
) -> [Picture; 2] {
    set.advance(1e-4);
    let (renderer, desc) = (&mut set.studio.renderer, DrawDesc::new(set.view, EXTENT));
    set.studio.host.finish(|frame| {
        renderer.prepare(frame, &set.packet)?;
        // SAFETY: the passes were made for this canvas, and the area is all of it.
        canvas.paint(frame, |frame| unsafe {
            renderer.draw(frame, meshes, &desc).unwrap();
            particles.map(|pass| renderer.draw_particles(frame, pass, &desc).unwrap());
        });
        Ok(())
    });
    canvas.pictures()
}

fn row(picture: &Picture) -> [[u8; 3]; 4] {
    [-3.5, -2.0, 0.5, 2.0].map(|x| picture.color(x, 0.0))
}

#[test]
fn built_in_passes_write_the_first_colour_alone_in_a_later_subpass_or_beside_a_stencil() {
    for dynamic in [false, true] {
        let (mut set, canvas) = set_up(true, dynamic);
        set.burst(
            [0.0, 0.0],
            1,
            "Size(2), Point((0, 0, 2)), Color((0, 1, 0))",
            r#"Sprite(texture: "white")"#,
        );
        let (renderer, target) = (&set.studio.renderer, &canvas.target());
        // SAFETY: the target is the canvas's.
        let (meshes, particles) =
            unsafe { (MeshPass::new(renderer, target), ParticlePass::new(renderer, target)) };
        let [first, second] = shoot(&mut set, &canvas, &meshes.unwrap(), Some(&particles.unwrap()));
        assert_eq!(row(&first), [BLUE, RED, GREEN, BLUE]);
        assert_eq!(second.count(WHITE), (SIDE * SIDE) as usize);
    }
}

const TWO_OUTPUTS: &str = "
    @vertex fn vertex(@builtin(instance_index) n: u32, @location(0) at: vec3f) -> @builtin(position) vec4f {
        return fw_clip_position(fw_position(fw_transform(fw_instance_id(n)), at));
    }
    struct Out { @location(0) color: vec4f, @location(1) turned: vec4f }
    @fragment fn fragment() -> Out { return Out(fw_base_color(vec2f()), fw_base_color(vec2f()).brga); }";

#[test]
fn without_independent_blend_only_shaders_that_write_every_colour_are_taken() {
    let (mut set, canvas) = set_up(false, false);
    let (renderer, target) = (&set.studio.renderer, &canvas.target());
    let source = include::mesh_pass_wgsl() + TWO_OUTPUTS;
    let [vertex, fragment] = ["vertex", "fragment"].map(|it| compile_wgsl(&source, it).unwrap());
    // SAFETY: the target is the canvas's, and naga has validated the shaders.
    let pass = unsafe {
        let refused = MeshPass::new(renderer, target).unwrap_err();
        assert!(matches!(refused, Error::Unsupported(why) if why.contains("independentBlend")));
        MeshPass::with_shaders(renderer, target, &HostShaders::new(&vertex, &fragment)).unwrap()
    };
    let [first, second] = shoot(&mut set, &canvas, &pass, None);
    assert_eq!([row(&first), row(&second)], [[BLUE, RED, BLACK, BLUE], [RED, GREEN, WHITE, RED]]);
}
