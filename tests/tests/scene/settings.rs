//! Each choice that a host's renderer makes for itself.

use std::sync::{Arc, Mutex};

use framewright::glam::Vec3;
use framewright::packet::ClipSpace;
use framewright::scene::{Alpha, Lighting, Material, Mesh, Primitive, Texture, ViewId};
use framewright_vulkan::ash::vk::{self, Format};
use framewright_vulkan::gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{
    DrawDesc, Error, GpuAllocator, ParticlePass, Phase, Renderer, RendererDesc, Requirements,
};

use crate::support::{
    BLACK, BLUE, GREEN, Host, Picture, RED, SIDE, Stage, Studio, WHITE, at, paint, srgb,
};

/// Red in front of blue in the upper left, a lit triangle with no normals in the upper right, and
/// grey glass below.
fn sample() -> (Stage, ViewId) {
    let mut stage = Stage::new();
    stage.set_lighting(Lighting::new(Vec3::Z, Vec3::ONE, Vec3::ZERO)).unwrap();
    stage.square(paint(RED), at(-2.0, 2.0, -2.0));
    stage.square(paint(BLUE), at(-1.0, 1.0, -4.0));
    stage.square(Material::new([0.2, 0.2, 0.2, 1.0]).alpha(Alpha::Blended), at(2.0, -2.0, -1.0));
    let triangle = stage
        .add_mesh(Mesh::new(&[Vec3::ZERO, Vec3::X * 2.0, Vec3::Y * 2.0], [0, 1, 2]).unwrap())
        .unwrap();
    let triangle = Primitive::new(triangle, stage.cube.material.unwrap());
    stage.add(triangle, at(1.0, 1.0, -1.0)).unwrap();
    let view = stage.flat_view();
    (stage, view)
}

/// `up` is -1 for a picture that has been turned over.
#[track_caller]
fn assert_is_sample(picture: &Picture, up: f32) {
    let points = [
        (-1.5, 1.5, RED),
        (-0.5, 0.5, BLUE),
        (1.5, 1.5, WHITE),
        (2.0, -2.0, srgb([0.2; 3])),
        (-2.0, -2.0, BLACK),
    ];
    points.into_iter().for_each(|(x, y, color)| picture.assert_near(x, y * up, color));
}

fn shoot(desc: RendererDesc, screen: impl FnOnce(OffscreenDesc) -> OffscreenDesc) -> Picture {
    let ((mut stage, view), host) =
        (sample(), Host::with(HeadlessDesc::default().vulkan_1_3(true)));
    Studio::with(host, desc, screen).shoot(&mut stage, view)
}

fn clip(reversed_depth: bool, y_up: bool) -> RendererDesc {
    RendererDesc::default()
        .clip_space(ClipSpace::default().reversed_depth(reversed_depth).y_up(y_up))
}

fn float(bytes: &[u8]) -> f32 {
    f32::from_ne_bytes(*bytes.first_chunk().unwrap())
}

#[test]
fn render_pass_and_dynamic_rendering_give_the_same_picture_at_any_sample_count() {
    for samples in [vk::SampleCountFlags::TYPE_1, vk::SampleCountFlags::TYPE_4] {
        let [classic, dynamic] = [false, true]
            .map(|on| shoot(clip(false, false), |it| it.samples(samples).dynamic_rendering(on)));
        assert_is_sample(&classic, 1.0);
        assert!(classic == dynamic);
        // The triangle's long edge runs through the middle of this pixel.
        let partly_covered = ![BLACK, WHITE].contains(&classic.color(2.0, 2.0));
        assert_eq!(partly_covered, samples == vk::SampleCountFlags::TYPE_4);
    }
}

#[test]
fn reversed_depth_gives_the_same_picture_and_the_opposite_depths() {
    assert_is_sample(&shoot(clip(true, false), |it| it), 1.0);
    for (reversed, expected) in [(false, [0.2, 0.4, 1.0, 1.0]), (true, [0.8, 0.6, 0.0, 0.0])] {
        let depths = shoot(clip(reversed, false), |it| {
            it.color_format(Format::UNDEFINED).dynamic_rendering(reversed)
        });
        let found = [(-1.5, 1.5), (-0.5, 0.5), (2.0, -2.0), (-2.0, -2.0)]
            .map(|(x, y)| float(depths.texel(x, y)));
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
    }
}

#[test]
fn depth_only_pass_keeps_the_holes_of_masked_materials() {
    let mut studio =
        Studio::with(Host::new(), clip(false, false), |it| it.color_format(Format::UNDEFINED));
    let mut stage = Stage::new();
    let texture = Texture::new(2, 1, [[0; 4], [255; 4]].concat()).unwrap();
    let (view, texture) = (stage.flat_view(), stage.add_texture(texture).unwrap());
    stage
        .square(Material::default().texture(texture).alpha(Alpha::Masked(0.5)), at(0.0, 0.0, -5.0));
    let depths = studio.shoot(&mut stage, view);
    assert_eq!([-0.5, 0.5].map(|x| float(depths.texel(x, 0.0))), [1.0, 0.5]);
}

#[test]
fn either_y_direction_is_upright_and_the_opposite_viewport_turns_it_over() {
    for y_up in [false, true] {
        let ((mut stage, view), mut studio) =
            (sample(), Studio::with(Host::new(), clip(false, y_up), |it| it));
        assert_is_sample(&studio.shoot(&mut stage, view), 1.0);

        let side = SIDE as f32;
        let (y, height) = if y_up { (0.0, side) } else { (side, -side) };
        let viewport =
            vk::Viewport { x: 0.0, y, width: side, height, min_depth: 0.0, max_depth: 1.0 };
        let picture = studio.shoot_with(&mut stage, |frame, screen, renderer| {
            let desc = DrawDesc::new(view, screen.extent()).viewport(viewport);
            // SAFETY: the pipelines are the screen's own, and the viewport covers it.
            unsafe {
                screen.in_pass(frame, |frame| renderer.draw(frame, screen.mesh_pass(), &desc))
            }
        });
        assert_is_sample(&picture, -1.0);
    }
}

#[test]
fn colour_is_linear_unless_the_target_or_the_shader_encodes_it() {
    let with = |format, encode| {
        shoot(clip(false, false), |it| it.color_format(format).encode_srgb(encode))
    };
    assert_is_sample(&with(Format::R8G8B8A8_UNORM, true), 1.0);
    with(Format::R8G8B8A8_UNORM, false).assert_near(2.0, -2.0, [51; 3]);
    assert_eq!(with(Format::B8G8R8A8_SRGB, false).color(-1.5, 1.5), BLUE);
    assert!((float(with(Format::R32G32B32A32_SFLOAT, false).texel(2.0, -2.0)) - 0.2).abs() < 1e-6);
}

#[test]
fn any_depth_format_or_none_will_do() {
    for format in [Format::D16_UNORM, Format::D32_SFLOAT_S8_UINT] {
        assert_is_sample(&shoot(clip(false, false), |it| it.depth_format(format)), 1.0);
    }
    // With no depth, what is drawn later wins.
    assert_eq!(
        shoot(clip(false, false), |it| it.depth_format(Format::UNDEFINED)).color(-1.5, 1.5),
        BLUE
    );
}

#[test]
fn target_that_the_device_cannot_make_is_an_error() {
    let host = Host::new();
    let (renderer, desc) = (host.renderer(), OffscreenDesc::new(8, 8));
    let unsupported = [
        OffscreenDesc::new(0, 8),
        desc.dynamic_rendering(true),
        desc.color_format(Format::D32_SFLOAT),
        desc.depth_format(Format::R8G8B8A8_UNORM),
        desc.samples(vk::SampleCountFlags::from_raw(3)),
    ];
    for desc in unsupported {
        assert!(
            matches!(Offscreen::new(&host, &renderer, desc), Err(Error::Unsupported(_))),
            "{desc:?}"
        );
    }
    let huge = Offscreen::new(&host, &renderer, OffscreenDesc::new(1 << 20, 1));
    assert!(matches!(huge, Err(Error::Limit { limit: "maxFramebufferWidth", .. })));
}

#[test]
fn host_can_draw_one_phase_or_some_materials() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let materials = [paint(RED), paint(GREEN), paint(BLUE).alpha(Alpha::Blended)];
    let ids = [0, 1, 2].map(|n| stage.square(materials[n], at(2.0 * n as f64 - 2.0, 0.0, -1.0)));
    let green = stage.primitive(ids[1]).unwrap().material.unwrap().index();
    let not_green = |material| material != green;
    let all = DrawDesc::new(view, studio.screen.extent());
    for (desc, expected) in [
        (all.phase(Phase::Opaque), [RED, GREEN, BLACK]),
        (all.phase(Phase::Blended), [BLACK, BLACK, BLUE]),
        (all.materials(&not_green), [RED, BLACK, BLUE]),
    ] {
        let picture = studio.shoot_with(&mut stage, |frame, screen, renderer| {
            // SAFETY: the pipelines and the area are the screen's own.
            unsafe {
                screen.in_pass(frame, |frame| renderer.draw(frame, screen.mesh_pass(), &desc))
            }
        });
        assert_eq!([-2.0, 0.0, 2.0].map(|x| picture.color(x, 0.0)), expected);
    }
}

#[test]
fn view_can_be_drawn_only_in_the_frame_that_prepared_it() {
    let ((mut stage, view), mut studio) = (sample(), Studio::new());
    studio.shoot(&mut stage, view);
    assert_eq!(
        studio.host.frame(|frame| studio.screen.draw(frame, &studio.renderer, view)),
        Err(Error::NotPrepared)
    );
}

#[test]
fn host_lends_its_allocator_and_its_pipeline_cache() {
    let (mut shared, mut cache) = (None, vk::PipelineCache::null());
    // SAFETY: both are made on the description's device, and given up below before it is destroyed.
    let headless = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true), |gpu| {
            let allocator = Allocator::new(&AllocatorCreateDesc {
                instance: gpu.instance.clone(),
                device: gpu.device.clone(),
                physical_device: gpu.physical_device,
                debug_settings: Default::default(),
                buffer_device_address: false,
                allocation_sizes: Default::default(),
            });
            let allocator = shared.insert(Arc::new(Mutex::new(allocator.unwrap())));
            gpu.allocator = Some(Box::new(GpuAllocator::shared(allocator.clone())));
            cache = gpu.device.create_pipeline_cache(&Default::default(), None).unwrap();
            gpu.pipeline_cache = cache;
        })
    };
    let ((mut stage, view), host) = (sample(), Host::around(headless.unwrap()));
    let mut studio = Studio::with(host, RendererDesc::default(), |it| it);
    let picture = studio.shoot(&mut stage, view);
    let report = shared.take().unwrap().lock().unwrap().generate_report();
    // SAFETY: no pipeline is being made.
    unsafe { studio.host.raw().0.destroy_pipeline_cache(cache, None) };

    assert_is_sample(&picture, 1.0);
    assert!(report.allocations.iter().any(|it| it.name == "primitive transforms"));
}

#[test]
fn passes_are_timed_under_their_labels() {
    let ((mut stage, view), host) =
        (sample(), Host::with(HeadlessDesc::default().timestamps(true)));
    let mut studio = Studio::with(host, RendererDesc::default(), |it| it);
    for frame in 1..=3 {
        studio.shoot(&mut stage, view);
        let timings = studio.host.gpu().timings();
        assert!(
            timings.iter().map(|it| (it.name, it.frame)).eq([
                "upload scene",
                "cull",
                "draw meshes"
            ]
            .map(|name| (name, frame)))
        );
        assert!(timings[1].duration.as_nanos() > 0 && timings[2].start > timings[1].start);
    }
}

#[test]
fn objects_carry_their_names_into_the_layers_messages() {
    let mut host = Host::new();
    let renderer = host.renderer();
    host.finish(|frame| {
        let ((device, commands), buffer) = (frame.raw(), renderer.buffers().states.raw());
        // SAFETY: the buffer is not in use. The second fill lacks a barrier, for the layer to report.
        (0..2).for_each(|_| unsafe { device.cmd_fill_buffer(commands, buffer, 0, 4, 0) });
        Ok(())
    });
    let messages = host.validation().take().concat();
    assert!(
        messages.contains("WRITE-AFTER-WRITE") && messages.contains("framewright primitive states"),
        "{messages}"
    );
}

#[test]
fn requirements_say_what_a_device_lacks() {
    let mut device =
        vk::PhysicalDeviceProperties { api_version: vk::API_VERSION_1_0, ..Default::default() };
    let lack = |device: &_| Requirements::default().check(device).unwrap_err().to_string();
    assert!(lack(&device).contains("Vulkan 1.1"));
    device.api_version = vk::API_VERSION_1_1;
    assert!(lack(&device).contains("maxPerStageDescriptorStorageBuffers"));
}

#[test]
fn pass_that_was_made_for_the_other_direction_of_depth_is_refused() {
    let ((mut stage, view), mut studio) = (sample(), Studio::new());
    let mut reversed = Renderer::new(studio.host.gpu(), clip(true, false)).unwrap();
    let (screen, desc) = (&studio.screen, DrawDesc::new(view, studio.screen.extent()));
    let outcomes = studio.host.finish(|frame| {
        reversed.prepare(frame, &stage.packet())?;
        // SAFETY: the pipelines and the area are the screen's own.
        unsafe {
            let particles = ParticlePass::new(&studio.renderer, screen.target())?;
            Ok([
                screen.draw(frame, &reversed, view),
                screen.in_pass(frame, |frame| reversed.draw(frame, screen.mesh_pass(), &desc)),
                screen.in_pass(frame, |frame| reversed.draw_particles(frame, &particles, &desc)),
            ])
        }
    });
    for outcome in outcomes {
        assert!(outcome.unwrap_err().to_string().contains("reversed_depth"));
    }
}

#[test]
fn background_is_linear_whoever_encodes_the_picture() {
    for (format, encode) in [(Format::R8G8B8A8_SRGB, false), (Format::R8G8B8A8_UNORM, true)] {
        let picture = shoot(clip(false, false), |it| {
            it.color_format(format).encode_srgb(encode).background([0.002, 0.2, 0.6, 0.2])
        });
        picture.assert_near(-2.0, -2.0, srgb([0.002, 0.2, 0.6]));
        assert_eq!(picture.texel(-2.0, -2.0)[3], 51);
    }
}

/// Upright stripes, 4 texels and 4 pixels wide, on a square that is squeezed to an eighth of its height.
#[test]
fn anisotropy_keeps_the_stripes_of_a_squeezed_texture() {
    let [blurred, sharp] = [false, true].map(|on| {
        let features = vk::PhysicalDeviceFeatures::default().sampler_anisotropy(on);
        let host = Host::with(HeadlessDesc::default().features(features));
        let mut studio =
            Studio::with(host, Default::default(), |it| it.color_format(Format::R8G8B8A8_UNORM));
        let mut stage = Stage::new();
        let texels = (0..64 * 64).flat_map(|n| [if n % 8 < 4 { 255 } else { 0 }; 4]);
        let texture =
            stage.add_texture(Texture::new(64, 64, Vec::from_iter(texels)).unwrap()).unwrap();
        let (view, square) = (stage.flat_view(), stage.square_of(paint(WHITE).texture(texture)));
        stage.add(square, at(0.0, 0.0, -1.0).scaled(Vec3::new(8.0, 1.0, 1.0))).unwrap();
        let picture = studio.shoot(&mut stage, view);
        [0.125, 0.625].map(|x| picture.color(x, 0.0)[0])
    });
    assert!(blurred.iter().all(|it| it.abs_diff(128) < 8), "{blurred:?}");
    assert!(sharp[0] > 200 && sharp[1] < 55, "{sharp:?}");
}
