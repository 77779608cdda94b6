//! The host draws what has been culled with a pipeline of its own, and on several threads.

use framewright::glam::Vec3;
use framewright::scene::{Alpha, Mesh, MeshInstance, Vertex, View};
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::headless::HeadlessDesc;
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{DrawDesc, Error, MeshPass, ParticlePass, Phase, TargetDesc};

use super::{both_hosts, studio};
use crate::canvas::Canvas;
use crate::particles::Set;
use crate::support::{BLACK, BLUE, GREEN, RED, SIDE, Stage, at, paint};

/// It paints each primitive in the first three of its custom floats.
const SHADER: &str = "
    var<immediate> list: u32;
    struct Out { @builtin(position) clip: vec4f, @location(0) color: vec3f }
    @vertex fn vertex(@builtin(instance_index) n: u32, @location(0) at: vec3f) -> Out {
        let id = fw_drawn_id(list, n);
        return Out(fw_clip_position(fw_position(fw_transform(id), at)), fw_custom(id, 0u).rgb);
    }
    @fragment fn fragment(in: Out) -> @location(0) vec4f { return vec4f(in.color, 1.0); }";

/// # Safety
///
/// The layout suits the shader, and the target has one colour and a render pass.
unsafe fn pipeline(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    target: &TargetDesc,
) -> vk::Pipeline {
    let entries =
        [("vertex", vk::ShaderStageFlags::VERTEX), ("fragment", vk::ShaderStageFlags::FRAGMENT)];
    let stages = entries.map(|(entry, stage)| {
        let code = compile_wgsl(&(include::scene_wgsl(0) + SHADER), entry).unwrap();
        // SAFETY: naga has validated it.
        let module = unsafe {
            device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
        };
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(module.unwrap())
            .name(c"main")
    });
    let bindings =
        [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
    let attributes =
        [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32_SFLOAT)];
    let input =
        vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
    let input = input.vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let (viewports, scissors) =
        ([vk::Viewport::default().width(64.0).height(64.0)], [crate::canvas::EXTENT.into()]);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples);
    let writes = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let (blend, depth) =
        (vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes), Default::default());
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .layout(layout)
        .render_pass(target.render_pass);
    let info =
        info.vertex_input_state(&input).input_assembly_state(&assembly).viewport_state(&viewport);
    let info = info.rasterization_state(&raster).multisample_state(&samples);
    // SAFETY: the caller vouches for the layout and the target.
    unsafe {
        let info = [info.depth_stencil_state(&depth).color_blend_state(&blend)];
        let pipeline =
            device.create_graphics_pipelines(vk::PipelineCache::null(), &info, None).unwrap()[0];
        stages.iter().for_each(|stage| device.destroy_shader_module(stage.module, None));
        pipeline
    }
}

#[test]
fn own_pipeline_draws_the_indirect_commands_by_material_or_all_at_once() {
    for mut studio in both_hosts(HeadlessDesc::default()).map(studio) {
        let (mut stage, device) = (Stage::new(), studio.host.raw().0.clone());
        let view = stage.flat_view();
        let small = Mesh::new(&[Vec3::ZERO, Vec3::X, Vec3::Y], [0, 1, 2]).unwrap();
        let mesh = stage.add_mesh(Mesh::quad().with_lod(small, 0.2).unwrap()).unwrap();
        for (y, color, alpha) in
            [(-2.0, RED, Alpha::Opaque), (0.0, GREEN, Alpha::Opaque), (2.0, BLUE, Alpha::Blended)]
        {
            let mut square = stage.square_of(paint(color).alpha(alpha));
            square.custom[..4].copy_from_slice(paint(color).base_color.as_ref());
            stage.add(square, at(90.0, y, -1.0)).unwrap();
            square.mesh = Some(mesh);
            let row = stage.add(square, at(0.0, y, -1.0)).unwrap();
            let instances = [(-2.0, 1.0), (2.0, 0.5)]
                .map(|(x, it)| MeshInstance::at(Vec3::X * x).scale(Vec3::splat(it)));
            stage.set_instances(row, &instances).unwrap();
        }
        let expected = studio.shoot(&mut stage, view);
        assert!((65..80).contains(&expected.count(GREEN)));

        let (stages, sets) = (vk::ShaderStageFlags::VERTEX, [studio.renderer.draw_set_layout()]);
        let constants = [vk::PushConstantRange { stage_flags: stages, offset: 0, size: 4 }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&constants);
        // SAFETY: the layout and the pipeline suit the shader and the screen, and outlast the frames.
        unsafe {
            let layout = device.create_pipeline_layout(&info, None).unwrap();
            let (pipeline, point) = (
                pipeline(&device, layout, studio.screen.target()),
                vk::PipelineBindPoint::GRAPHICS,
            );
            let calls = [true, false].map(|by_material| {
                let picture = studio.shoot_with(&mut stage, |frame, screen, renderer| {
                    let (recorder, commands) = (renderer.recorder()?, frame.raw().1);
                    let levels = [0, 1, 2]
                        .map(|lod| recorder.mesh(mesh.index(), lod).map(|it| it.index_count));
                    assert_eq!(levels, [Some(6), Some(3), None]);
                    screen.in_pass(frame, |_| {
                        device.cmd_bind_pipeline(commands, point, pipeline);
                        device.cmd_bind_descriptor_sets(
                            commands,
                            point,
                            layout,
                            0,
                            &[recorder.draw_set(view)?],
                            &[],
                        );
                        let draws =
                            recorder.indirect_draws(view, Phase::All, by_material)?.map(|draws| {
                                device.cmd_push_constants(
                                    commands,
                                    layout,
                                    stages,
                                    0,
                                    &draws.list.to_ne_bytes(),
                                );
                                recorder.draw_indirect(commands, &draws);
                            });
                        Ok(draws.count() as u32)
                    })
                });
                assert!(picture == expected);
                studio.draw_calls
            });
            assert_eq!(
                calls,
                if studio.host.gpu().draw_features().multi_draw { [3, 2] } else { [8, 8] }
            );
            device.destroy_pipeline(pipeline, None);
            device.destroy_pipeline_layout(layout, None);
        }
    }
}

#[test]
fn four_threads_each_record_a_view_into_a_secondary_buffer() {
    let features = vk::PhysicalDeviceFeatures::default().independent_blend(true);
    for host in both_hosts(HeadlessDesc::default().features(features)) {
        let mut set = Set::with(host, Default::default(), |it| it);
        let lens = View::orthographic(2.0, 8.0, 0.0, 10.0);
        let views = [0.0, 10.0, 20.0, 30.0].map(|x| {
            set.world.scene.add_view(lens.placed([x, 0.0, 5.0].into(), Default::default())).unwrap()
        });
        set.wall(paint(RED), 2.0, at(0.0, 0.0, 0.0));
        set.wall(paint(BLUE).alpha(Alpha::Blended), 2.0, at(10.0, 0.0, 0.0));
        set.burst([30.0, 0.0], 1, "Size(2), Color((0, 1, 0))", r#"Sprite(texture: "white")"#);
        set.advance(1e-4);

        let (host, renderer) = (&mut set.studio.host, &mut set.studio.renderer);
        let (mut canvas, device) = (Canvas::new(host, false), host.raw().0.clone());
        canvas.contents = vk::SubpassContents::SECONDARY_COMMAND_BUFFERS;
        let (target, pool_info) = (
            canvas.target(),
            vk::CommandPoolCreateInfo::default().queue_family_index(host.physical_device().1),
        );
        assert_eq!(renderer.recorder().unwrap_err(), Error::NotPrepared);
        // SAFETY: the passes are made for the canvas. Each thread has a pool of its own, and its
        // buffer runs inside the canvas's pass, in the prepared frame.
        unsafe {
            let passes = (
                MeshPass::new(renderer, &target).unwrap(),
                ParticlePass::new(renderer, &target).unwrap(),
            );
            let pools = views.map(|_| device.create_command_pool(&pool_info, None).unwrap());
            host.finish(|frame| {
                renderer.prepare(frame, &set.packet)?;
                let recorder = renderer.recorder()?;
                let record = |n: usize| {
                    let info = vk::CommandBufferAllocateInfo::default()
                        .command_pool(pools[n])
                        .command_buffer_count(1);
                    let commands = device
                        .allocate_command_buffers(&info.level(vk::CommandBufferLevel::SECONDARY))
                        .unwrap()[0];
                    let inherited = vk::CommandBufferInheritanceInfo::default()
                        .render_pass(target.render_pass)
                        .subpass(1);
                    let begin = vk::CommandBufferBeginInfo::default()
                        .flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
                    device
                        .begin_command_buffer(commands, &begin.inheritance_info(&inherited))
                        .unwrap();
                    let (offset, extent) = (
                        vk::Offset2D { x: 16 * n as i32, y: 0 },
                        vk::Extent2D { width: 16, height: SIDE },
                    );
                    let desc = DrawDesc::new(views[n], vk::Rect2D { offset, extent });
                    recorder.draw(commands, Some(&passes.0), Some(&passes.1), &desc).unwrap();
                    device.end_command_buffer(commands).map(|()| commands).unwrap()
                };
                let buffers = std::thread::scope(|scope| {
                    [0, 1, 2, 3]
                        .map(|n| scope.spawn(move || record(n)))
                        .map(|it| it.join().unwrap())
                });
                canvas.paint(frame, |frame| device.cmd_execute_commands(frame.raw().1, &buffers));
                Ok(())
            });
            pools.into_iter().for_each(|pool| device.destroy_command_pool(pool, None));
        }
        let [picture, _] = canvas.pictures();
        assert_eq!(
            [-3.0, -1.0, 1.0, 3.0].map(|x| picture.color(x, 0.0)),
            [RED, BLUE, BLACK, GREEN]
        );
    }
}
