//! The CPU time to record a frame of 100,000 visible primitives, each of which covers one pixel.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use framewright::math::Transform;
use framewright::scene::{Material, Mesh, Primitive, View};
use framewright_vulkan::ash::vk;
use framewright_vulkan::gpu_allocator::MemoryLocation;
use framewright_vulkan::headless::{Offscreen, OffscreenDesc};
use framewright_vulkan::shaders::compile_wgsl;
use framewright_vulkan::{Error, Frame};

use super::milliseconds;
use super::ours::Ours;
use super::plain::Record;
use super::raw::{Context, RawBuffer};
use crate::report::Report;

const WIDTH: u32 = 400;
const HEIGHT: u32 = 250;
const MATERIALS: usize = 20;

pub(super) fn compare(report: &Report, case: &str, context: &Rc<Context>) {
    let centred = |n: u32, of: u32| f64::from(n) - f64::from(of - 1) / 2.0;
    let place =
        |n| Transform::from_xyz(centred(n % WIDTH, WIDTH), centred(n / WIDTH, HEIGHT), -1.0);
    let places: Vec<_> = (0..WIDTH * HEIGHT).map(place).collect();

    let Ours { scene, packet, renderer, .. } = &mut Ours::new(context, 0);
    let quad = scene.add_mesh(Mesh::quad()).unwrap();
    let materials =
        [(); MATERIALS].map(|()| scene.add_material(Material::default().unlit(true)).unwrap());
    for (&place, &material) in places.iter().zip(materials.iter().cycle()) {
        scene.add(Primitive::new(quad, material), place).unwrap();
    }
    let view = scene.add_view(View::orthographic(WIDTH as f32, HEIGHT as f32, 0.0, 2.0)).unwrap();
    let screen =
        Offscreen::new(&context.host.borrow(), renderer, OffscreenDesc::new(WIDTH, HEIGHT))
            .unwrap();
    let mut classic = PerDrawUniforms::new(context, &screen, &places);

    let timed = |record: &mut dyn FnMut(&mut Frame<'_>) -> Result<(), Error>| -> Duration {
        // An untimed frame goes first in each of the host's two command pools, so that no side
        // pays for freeing the other's commands.
        (0..2).for_each(|_| context.frame(&mut *record));
        let (time, picture) = context.frame(|frame| {
            let start = Instant::now();
            record(frame)?;
            Ok((start.elapsed(), screen.read(frame)?))
        });
        assert!(picture.bytes().unwrap().iter().all(|&byte| byte == 255));
        time
    };
    let mut ours = || {
        milliseconds(timed(&mut |frame| {
            scene.write_packet(&context.scheduler, packet);
            renderer.prepare(frame, packet)?;
            screen.draw(frame, renderer, view).map(drop)
        }))
    };
    let mut theirs = || milliseconds(timed(&mut |frame| classic.record(frame, &screen)));
    report.compare(case, "ms", 5, &mut ours, vec![("per-draw-uniforms", &mut theirs)]);
}

/// A uniform range written and bound for each draw. It binds nothing else, and does not cull.
struct PerDrawUniforms {
    records: Vec<Record>,
    uniforms: RawBuffer,
    /// Bytes from one draw's uniforms to the next, rounded up to the device's alignment.
    stride: usize,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    context: Rc<Context>,
}

/// The record's first 12 floats are three axes and a translation.
const SHADER: &str = "
    @group(0) @binding(0) var<uniform> record: array<vec4f, 7>;
    @vertex fn vertex(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
        let corner = vec2f(f32(n & 1u), f32(n >> 1u)) - 0.5;
        let place = corner.x * record[0].xy + corner.y * vec2f(record[0].w, record[1].x) + record[2].yz;
        return vec4f(place * 2.0 / SIZE, 0.5, 1.0);
    }
    @fragment fn fragment() -> @location(0) vec4f { return vec4f(1.0); }";

impl PerDrawUniforms {
    fn new(context: &Rc<Context>, screen: &Offscreen, places: &[Transform]) -> Self {
        let mut records = vec![Record::zeroed(); places.len()];
        records.iter_mut().zip(places).for_each(|(record, place)| record.move_to(place));
        let stride = size_of::<Record>().next_multiple_of(context.uniform_alignment as usize);
        let uniforms = RawBuffer::new(
            context,
            stride * places.len(),
            vk::BufferUsageFlags::UNIFORM_BUFFER,
            MemoryLocation::CpuToGpu,
        );

        let (device, ty) = (&context.device, vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC);
        let binding = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(ty)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::VERTEX)];
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
        let range = [vk::DescriptorBufferInfo {
            buffer: uniforms.raw,
            offset: 0,
            range: size_of::<Record>() as u64,
        }];
        // SAFETY: the layout, the pool and the set all have the shader's one binding.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&binding);
            let set_layouts = [device.create_descriptor_set_layout(&info, None).unwrap()];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = device.create_descriptor_pool(&info, None).unwrap();
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&set_layouts);
            let set = device.allocate_descriptor_sets(&info).unwrap()[0];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(ty)
                .buffer_info(&range);
            device.update_descriptor_sets(&[write], &[]);
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = device.create_pipeline_layout(&info, None).unwrap();
            let (pipeline, [set_layout]) = (pipeline(context, screen, layout), set_layouts);
            Self {
                records,
                uniforms,
                stride,
                set_layout,
                pool,
                set,
                layout,
                pipeline,
                context: context.clone(),
            }
        }
    }

    fn record(&mut self, frame: &mut Frame<'_>, screen: &Offscreen) -> Result<(), Error> {
        let (point, memory) = (vk::PipelineBindPoint::GRAPHICS, self.uniforms.bytes());
        // SAFETY: only draws are recorded, the offsets are aligned and in range, and the frame
        // before has finished with the uniforms.
        unsafe {
            screen.in_pass(frame, |frame| {
                let (device, commands) = frame.raw();
                device.cmd_bind_pipeline(commands, point, self.pipeline);
                for (record, offset) in self.records.iter().zip((0..).step_by(self.stride)) {
                    memory[offset..][..size_of::<Record>()]
                        .copy_from_slice(bytemuck::bytes_of(record));
                    device.cmd_bind_descriptor_sets(
                        commands,
                        point,
                        self.layout,
                        0,
                        &[self.set],
                        &[offset as u32],
                    );
                    device.cmd_draw(commands, 4, 1, 0, 0);
                }
                Ok(())
            })
        }
    }
}

/// # Safety
///
/// `layout` has the shader's binding.
unsafe fn pipeline(
    context: &Context,
    screen: &Offscreen,
    layout: vk::PipelineLayout,
) -> vk::Pipeline {
    let source = format!("const SIZE = vec2f({WIDTH}, {HEIGHT});{SHADER}");
    let stages =
        [("vertex", vk::ShaderStageFlags::VERTEX), ("fragment", vk::ShaderStageFlags::FRAGMENT)]
            .map(|(entry, stage)| {
                let code = compile_wgsl(&source, entry).unwrap();
                // SAFETY: naga has validated it.
                let module = unsafe {
                    context.device.create_shader_module(
                        &vk::ShaderModuleCreateInfo::default().code(&code),
                        None,
                    )
                };
                vk::PipelineShaderStageCreateInfo::default()
                    .stage(stage)
                    .module(module.unwrap())
                    .name(c"main")
            });
    let viewports =
        [vk::Viewport::default().width(WIDTH as f32).height(HEIGHT as f32).max_depth(1.0)];
    let scissors = [screen.extent().into()];
    let attachments = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let (input, depth) = Default::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(screen.target().samples);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(screen.target().render_pass);
    // SAFETY: the caller vouches for `layout`, and the render pass is the screen's.
    unsafe {
        let pipeline = context
            .device
            .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
            .unwrap()[0];
        stages.iter().for_each(|stage| context.device.destroy_shader_module(stage.module, None));
        pipeline
    }
}

impl Drop for PerDrawUniforms {
    fn drop(&mut self) {
        // SAFETY: every frame is waited for, so the GPU has finished with these.
        unsafe {
            self.context.device.destroy_pipeline(self.pipeline, None);
            self.context.device.destroy_pipeline_layout(self.layout, None);
            self.context.device.destroy_descriptor_pool(self.pool, None);
            self.context.device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
