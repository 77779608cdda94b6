//! Occlusion leaves out what is hidden, and changes no picture.

use framewright::effect::Target;
use framewright::glam::{DVec3, Quat, Vec3};
use framewright::packet::ClipSpace;
use framewright::scene::{Alpha, MeshInstance, Texture, View};
use framewright_vulkan::ash::vk::{self, Format, SampleCountFlags};
use framewright_vulkan::headless::{HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{DrawDesc, Error, MeshPass, Phase, Renderer, RendererDesc};

use super::model::Random;
use super::{both_hosts, studio};
use crate::canvas::Canvas;
use crate::particles::Set;
use crate::particles::targets::add_every_renderer;
use crate::support::{BLUE, GREEN, Host, Picture, RED, Stage, Studio, at, paint};

#[test]
fn random_scenes_look_the_same_with_it_through_moves_and_cuts_on_every_kind_of_depth() {
    let (one, four) = (SampleCountFlags::TYPE_1, SampleCountFlags::TYPE_4);
    let kinds = [
        (Format::D32_SFLOAT, one, false, [128, 96]),
        (Format::D32_SFLOAT, four, true, [67, 131]),
        (Format::D16_UNORM, one, true, [250, 3]),
        (Format::D32_SFLOAT_S8_UINT, four, false, [90, 90]),
    ];
    let mut hosts = both_hosts(HeadlessDesc::default());
    for (seed, (format, samples, reversed, [width, height])) in kinds.into_iter().enumerate() {
        let (host, mut it) = (&mut hosts[seed % 2], Random::new(seed as u64));
        let clip = ClipSpace::default().reversed_depth(reversed).y_up(seed > 1);
        let mut renderer =
            Renderer::new(host.gpu(), RendererDesc::default().clip_space(clip)).unwrap();
        let desc = OffscreenDesc::new(width, height).depth_format(format).samples(samples);
        let screen = Offscreen::new(host, &renderer, desc).unwrap();
        let (mut camera, wall) = (it.view(), it.stage.cube.layers(3));
        let views = [false, true].map(|on| it.stage.add_view(camera.occlusion(on)).unwrap());
        let wall = it.stage.add(wall, at(0.0, 0.0, 0.0)).unwrap();

        let mut counts = [0, 0];
        for frame in 0..16 {
            if frame % 5 == 4 {
                camera = it.view();
                (0..10).for_each(|_| it.change());
            }
            camera = camera.placed(
                camera.position + DVec3::splat(0.3),
                camera.rotation * Quat::from_rotation_y(0.05),
            );
            for (view, on) in views.into_iter().zip([false, true]) {
                it.stage.set_view(view, camera.occlusion(on)).unwrap();
            }
            let ahead = camera.position
                + (camera.rotation * Vec3::new(12.0 - 2.0 * frame as f32, 0.0, -12.0)).as_dvec3();
            let place = at(ahead.x, ahead.y, ahead.z).scaled(Vec3::new(25.0, 60.0, 1.0));
            it.stage.set_transform(wall, place.rotated(camera.rotation)).unwrap();

            let results = host.finish(|frame| {
                renderer.prepare(frame, &it.stage.packet())?;
                Ok(views.map(|view| {
                    screen.draw(frame, &renderer, view).unwrap();
                    (screen.read(frame).unwrap(), renderer.read_visible(frame, view).unwrap())
                }))
            });
            let [all, culled] =
                results.map(|it| (it.0.to_vec::<u32>().unwrap(), it.1.drawn().unwrap()));
            // Where two surfaces cross at one depth, the later one wins.
            let differ = all.0.iter().zip(&culled.0).filter(|(a, b)| a != b).count();
            assert!(differ <= 2, "{differ} pixels in frame {frame} with {format:?}");
            assert!(culled.1.iter().all(|it| all.1.contains(it)));
            counts = [counts[0] + all.1.len(), counts[1] + culled.1.len()];
        }
        assert!(counts[1] < counts[0] * 9 / 10, "{counts:?} with {format:?}");
    }
}

#[test]
fn hidden_things_go_after_one_frame_and_are_back_in_the_frame_in_which_the_wall_moves() {
    for mut studio in both_hosts(HeadlessDesc::default()).map(studio) {
        let mut stage = Stage::new();
        let view = stage.add_view(View::orthographic(8.0, 8.0, 0.0, 10.0).occlusion(true)).unwrap();
        let wall = stage.square_of(paint(BLUE));
        let wall = stage.add(wall, at(0.0, 0.0, -1.0).scaled(Vec3::splat(9.0))).unwrap();
        // It lies on the wall, and so is hidden by nothing.
        stage.square(paint(GREEN), at(2.0, -2.0, -1.0));
        stage.square(paint(RED), at(-2.0, 2.0, -5.0));
        stage.square(paint(RED).alpha(Alpha::Blended), at(2.0, 2.0, -5.0));
        let row = stage.square(paint(RED), at(-2.0, -2.0, -5.0));
        stage.set_instances(row, &[Vec3::ZERO, Vec3::Y * 0.5].map(MeshInstance::at)).unwrap();
        let mut shoot = |stage: &mut Stage| {
            let (picture, drawn) = studio.shoot_and_list(stage, view);
            (picture.count(RED), picture.count(GREEN), drawn.len())
        };

        assert_eq!([(); 3].map(|()| shoot(&mut stage)), [(0, 256, 5), (0, 256, 2), (0, 256, 2)]);
        // More primitives take a larger history, which remembers as much.
        (0..3000).for_each(|_| _ = stage.add(Default::default(), at(0.0, 0.0, 0.0)).unwrap());
        assert_eq!(shoot(&mut stage), (0, 256, 2));
        stage.set_transform(wall, at(0.0, 0.0, -9.0).scaled(Vec3::splat(9.0))).unwrap();
        assert_eq!([(); 2].map(|()| shoot(&mut stage)), [(256 + 256 + 384, 256, 6); 2]);
    }
}

#[test]
fn hole_of_one_pixel_or_of_one_sample_shows_what_is_behind_it() {
    for samples in [SampleCountFlags::TYPE_1, SampleCountFlags::TYPE_4] {
        let mut studio = Studio::with(Host::new(), Default::default(), |it| it.samples(samples));
        let mut stage = Stage::new();
        let view = stage.add_view(View::orthographic(8.0, 8.0, 0.0, 10.0).occlusion(true)).unwrap();
        let behind = stage.square_of(paint(RED));
        stage.add(behind, at(0.0, 0.0, -5.0).scaled(Vec3::splat(8.0))).unwrap();
        if samples == SampleCountFlags::TYPE_1 {
            let texels =
                (0..64 * 64).flat_map(|n| [255, 255, 255, if n == 64 * 64 - 1 { 0 } else { 255 }]);
            let texture =
                stage.add_texture(Texture::new(64, 64, Vec::from_iter(texels)).unwrap()).unwrap();
            let sieve = stage.square_of(paint(BLUE).texture(texture).alpha(Alpha::Masked(0.5)));
            stage.add(sieve, at(0.0, 0.0, -1.0).scaled(Vec3::splat(8.0))).unwrap();
        } else {
            // It leaves the last quarter of the last column, which has a sample that is not the first.
            let wall = stage.square_of(paint(BLUE));
            stage.add(wall, at(-1.0 / 32.0, 0.0, -1.0).scaled(Vec3::splat(8.0))).unwrap();
        }
        let pictures = [(); 3].map(|()| studio.shoot(&mut stage, view));
        assert!(pictures[0].color(3.9, -3.9)[0] > 100 && pictures[0] == pictures[2]);
    }
}

#[test]
fn particles_of_both_targets_look_the_same_and_those_inside_a_hidden_box_are_left_out() {
    for target in [Target::Cpu, Target::Gpu] {
        let [mut plain, mut set] = [false, true].map(|occlusion| {
            let mut set = Set::new();
            set.target = target;
            let view = set.world.scene.view(set.view).unwrap().occlusion(occlusion);
            set.world.scene.set_view(set.view, view).unwrap();
            add_every_renderer(&mut set, 0.0);
            set
        });
        let walls = [&mut plain, &mut set].map(|it| it.wall(paint(BLUE), 9.0, at(0.0, 0.0, 4.9)));
        for x in [0.0, 0.0, 4.0, 9.0] {
            let pictures = [&mut plain, &mut set].map(|it| {
                it.world
                    .scene
                    .set_transform(walls[0], at(x, 0.0, 4.9).scaled(Vec3::splat(9.0)))
                    .unwrap();
                it.shoot()
            });
            assert!(
                pictures[0] == pictures[1] && (pictures[0].count(BLUE) == 64 * 64) == (x == 0.0)
            );
        }

        // A particle that is culled does not come back when the depth is cleared under it.
        let mut set = Set { target, ..Set::new() };
        let view = set.world.scene.view(set.view).unwrap().occlusion(true);
        set.world.scene.set_view(set.view, view).unwrap();
        set.wall(paint(BLUE), 9.0, at(-4.0, 0.0, 4.0));
        let effect = set.add(r#"emitters: [Emitter(name: "a", spawn: [Burst(1), Lifetime(9), Size(1), Color((0, 1, 0))],
            renderers: [Sprite(texture: "white")])]"#);
        _ = [-2.0, 2.0].map(|x| set.spawn(effect, at(x, 0.0, 0.0)));
        set.advance(1e-4);
        let Studio { screen, renderer, host, .. } = &mut set.studio;
        let picture = host.finish(|frame| {
            renderer.prepare(frame, &set.packet)?;
            screen.draw(frame, renderer, set.view)?;
            // SAFETY: the pass is made for the screen's target, and the area is the screen's.
            unsafe {
                let pass = framewright_vulkan::ParticlePass::new(renderer, screen.target())?;
                let desc = DrawDesc::new(set.view, screen.extent());
                screen.in_pass(frame, |frame| renderer.draw_particles(frame, &pass, &desc))?;
            }
            screen.read(frame)
        });
        let picture = Picture(picture.bytes().unwrap().into());
        assert_eq!((picture.count(GREEN), picture.color(2.0, 0.0)), (64, GREEN));
    }
}

#[test]
fn host_draws_two_views_into_halves_of_its_own_depth_buffer_and_cannot_skip_the_test() {
    let features = vk::PhysicalDeviceFeatures::default().independent_blend(true);
    let mut host = Host::with(HeadlessDesc::default().vulkan_1_3(true).features(features));
    let (mut renderer, mut stage) = (host.renderer(), Stage::new());
    let lens = View::orthographic(4.0, 8.0, 0.0, 10.0).occlusion(true);
    let views = [1, 3].map(|layers| stage.add_view(lens.layers(layers)).unwrap());
    let wall = stage.square_of(paint(BLUE)).layers(2);
    stage.add(wall, at(0.0, 4.0, -1.0).scaled(Vec3::splat(8.0))).unwrap();
    let [upper, lower] = [2.5, -2.5].map(|y| stage.square(paint(RED), at(0.0, y, -5.0)).index());

    // The second half is upside down, and has only a part of the range of depths.
    let half = |x| vk::Rect2D {
        offset: vk::Offset2D { x, y: 0 },
        extent: vk::Extent2D { width: 32, height: 64 },
    };
    let turned = vk::Viewport {
        x: 32.0,
        y: 64.0,
        width: 32.0,
        height: -64.0,
        min_depth: 0.5,
        max_depth: 0.75,
    };
    let descs =
        [DrawDesc::new(views[0], half(0)), DrawDesc::new(views[1], half(32)).viewport(turned)];
    for second in [vec![0, upper, lower], vec![0, lower]] {
        let canvas = Canvas::new(&host, true);
        // SAFETY: the pass is made for the canvas, the areas are within it, and its depth is read
        // outside the pass.
        let visible = host.finish(|frame| unsafe {
            renderer.prepare(frame, &stage.packet())?;
            let pass = MeshPass::new(&renderer, &canvas.target())?;
            canvas.paint(frame, |frame| {
                for desc in descs {
                    assert_eq!(renderer.draw(frame, &pass, &desc), Err(Error::OcclusionNotTested));
                    renderer.draw(frame, &pass, &desc.phase(Phase::Early)).unwrap();
                    canvas.read_depth(frame, |frame, depth| {
                        renderer.cull_occluded(frame, &desc, depth).unwrap()
                    });
                    renderer.draw(frame, &pass, &desc.phase(Phase::Late)).unwrap();
                }
            });
            Ok(views.map(|view| renderer.read_visible(frame, view).unwrap()))
        });
        assert_eq!(visible.map(|it| it.indices().unwrap()), [vec![upper, lower], second]);
        let [picture, _] = canvas.pictures();
        assert_eq!(
            [2.5, -2.5].map(|y| [picture.color(-2.0, y), picture.color(2.0, y)]),
            [[RED, RED], [RED, BLUE]]
        );
    }
}
