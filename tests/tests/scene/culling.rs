//! What each view sees, and how many draws that takes.

use std::cell::RefCell;

use framewright::World;
use framewright::glam::{DVec3, EulerRot, Quat, Vec3};
use framewright::math::{Transform, WorldBounds};
use framewright::packet::FramePacket;
use framewright::scene::{Alpha, Material, Primitive, Scene, View};
use framewright::tick::TickDesc;
use framewright_vulkan::ash::vk;
use framewright_vulkan::{DrawDesc, Error};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{BLACK, BLUE, GREEN, Host, RED, Stage, Studio, at, cases, paint};

/// The reference: a box is out of sight when all its corners are beyond one side of clip space.
pub(crate) fn sees(view: &View, primitive: &Primitive, bounds: WorldBounds, margin: f64) -> bool {
    let (min, max) = (bounds.min() - margin, bounds.max() + margin);
    let corners = (0..8).map(|n| {
        let corner = DVec3::from(
            [0, 1, 2].map(|axis| if n >> axis & 1 == 0 { min[axis] } else { max[axis] }),
        );
        view.projection
            * (view.rotation.as_dquat().inverse() * (corner - view.position)).extend(1.0)
    });
    let beyond =
        corners.map(|c| [c.x < -c.w, c.x > c.w, c.y < -c.w, c.y > c.w, c.z < 0.0, c.z > c.w]);
    let outside = (0..6).any(|side| beyond.clone().all(|corner| corner[side]));
    let distance = view.position.distance(view.position.max(min).min(max));
    let near_enough = distance <= f64::from(view.draw_distance.min(primitive.draw_distance));
    primitive.visible && primitive.layers & view.layers != 0 && near_enough && !outside
}

fn transform(reach: f64) -> impl Strategy<Value = Transform> {
    use prop::array::uniform3;
    (uniform3(-reach..reach), uniform3(-3.0f32..3.0), uniform3(-6.0f32..6.0)).prop_map(
        |(place, [a, b, c], scale)| {
            Transform::new(place.into(), Quat::from_euler(EulerRot::YXZ, a, b, c), scale.into())
        },
    )
}

#[test]
fn gpu_culls_as_the_reference_does() {
    let host = RefCell::new(Host::new());
    let renderer = RefCell::new(host.borrow().renderer());
    let primitives = prop::collection::vec((transform(60.0), 0..40u32, 20.0f32..150.0), 1500);
    let scenes = (primitives, [transform(20.0), transform(20.0), transform(20.0)], -1e7..1e7);
    let outcome = TestRunner::new(cases(6)).run(&scenes, |(primitives, cameras, origin)| {
        let (mut stage, origin) = (Stage::new(), at(origin, 0.0, -origin));
        let kinds = [
            stage.cube,
            stage.square_of(Material::default()),
            stage.square_of(Material::default().alpha(Alpha::Blended)),
        ];
        let mut ids = Vec::new();
        for (transform, dice, reach) in primitives {
            let primitive = kinds[dice as usize % 3]
                .visible(dice != 7)
                .layers(1 + dice % 4)
                .draw_distance(reach);
            ids.push(stage.add(primitive, origin * transform).unwrap());
        }
        ids.iter().step_by(11).for_each(|&id| stage.remove(id).unwrap());
        let lenses = [
            View::perspective(1.2, 1.7, 5.0, 50.0),
            View::perspective(2.0, 0.8, 0.1, f32::INFINITY).layers(2),
            View::orthographic(60.0, 40.0, -10.0, 90.0).draw_distance(45.0),
        ];
        let views = [0, 1, 2].map(|n| {
            let view = lenses[n].looking((origin * cameras[n]).translation, origin.translation);
            (stage.add_view(view).unwrap(), view)
        });

        let renderer = &mut *renderer.borrow_mut();
        let results = host.borrow_mut().finish(|frame| {
            renderer.prepare(frame, &stage.packet())?;
            Ok(views.map(|(id, _)| renderer.read_visible(frame, id).unwrap()))
        });
        for ((_, view), result) in views.iter().zip(results) {
            // Within a millimetre of the edge, rounding decides.
            let [surely, possibly] = [-1e-3, 1e-3].map(|margin| {
                let seen = |&id: &_| {
                    sees(
                        view,
                        &stage.primitive(id).unwrap(),
                        stage.world_bounds(id).unwrap(),
                        margin,
                    )
                };
                stage.primitives().filter(seen).map(|id| id.index()).collect::<Vec<_>>()
            });
            let found = result.indices().unwrap();
            assert!(surely.len() > 20 && possibly.len() < 1000 && found.is_sorted_by(|a, b| a < b));
            assert!(
                surely.iter().all(|it| found.contains(it))
                    && found.iter().all(|it| possibly.contains(it))
            );
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn draw_calls_follow_meshes_and_materials_and_not_primitives() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let kinds = [
        stage.cube,
        stage.square_of(paint(RED)),
        stage.square_of(paint(BLUE).alpha(Alpha::Blended)),
    ];
    for count in [3, 600] {
        (0..count)
            .for_each(|n| _ = stage.add(kinds[n % 3], at((n % 3) as f64, 0.0, -2.0)).unwrap());
        let picture = studio.shoot(&mut stage, view);
        assert_eq!(
            (studio.draw_calls, picture.color(1.0, 0.0), picture.color(2.0, 0.0)),
            (3, RED, BLUE)
        );
    }
}

#[test]
fn dynamic_primitives_last_one_frame_and_go_only_to_the_views_that_see_them() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let views = [stage.flat_view(), stage.flat_view()];
    stage.square(paint(BLUE), at(0.0, -2.0, -1.0));
    let (red, green) =
        (stage.square_of(paint(RED)), stage.square_of(paint(GREEN).alpha(Alpha::Blended)));
    let large = |y| at(0.0, y, -1.0).scaled(Vec3::splat(2.0));
    let mut side_by_side = |stage: &mut Stage| {
        let mut seen = Vec::new();
        let picture =
            studio.shoot_with(stage, |frame, screen, renderer| {
                seen.extend(views.map(|view| renderer.read_visible(frame, view).unwrap()));
                let extent = vk::Extent2D { width: 32, height: 64 };
                let half = |n: usize| {
                    DrawDesc::new(
                        views[n],
                        vk::Rect2D { offset: vk::Offset2D { x: 32 * n as i32, y: 0 }, extent },
                    )
                };
                // SAFETY: the pipelines are the screen's own, and each area is within it.
                unsafe {
                    screen.in_pass(frame, |frame| {
                        (0..2)
                            .map(|n| renderer.draw(frame, screen.mesh_pass(), &half(n)))
                            .sum::<Result<_, Error>>()
                    })
                }
            });
        let colors = [-2.0, 2.0].map(|x| [picture.color(x, 2.0), picture.color(x, -2.0)]);
        (
            colors,
            seen.iter().map(|it| it.indices().unwrap()).collect::<Vec<_>>(),
            studio.renderer.buffers().transforms.bytes() / 64,
        )
    };

    stage.add_dynamic(views[1], green, large(2.0)).unwrap();
    stage.add_dynamic(views[0], red, large(100.0)).unwrap();
    stage.add_dynamic(views[0], red, large(2.0)).unwrap();
    assert_eq!(
        side_by_side(&mut stage),
        ([[RED, BLUE], [GREEN, BLUE]], vec![vec![0, 1], vec![0, 2]], 3)
    );

    // A persistent slot that comes to lie where a dynamic primitive was shows nothing of it.
    let [hole, _] = [(); 2].map(|()| stage.add(red, large(100.0)).unwrap());
    stage.remove(hole).unwrap();
    assert_eq!(side_by_side(&mut stage), ([[BLACK, BLUE]; 2], vec![vec![0]; 2], 3));
}

#[test]
fn world_that_writes_no_packet_keeps_dynamic_primitives_for_one_frame_only() {
    let (mut world, stage) = (World::<()>::new(), &mut Stage::new());
    let view = stage.flat_view();
    let gizmo = stage.square_of(paint(RED));
    std::mem::swap(&mut world.scene, stage);
    let add = move |scene: &mut Scene| {
        scene.add_dynamic(view, gizmo, at(0.0, 0.0, -1.0)).unwrap();
    };
    world.add_tick(TickDesc::new("gizmo"), move |_, tick| add(tick.scene)).unwrap();
    for _ in 0..5 {
        add(&mut world.scene);
        world.run_frame(&stage.scheduler, &mut (), 0.1).unwrap();
    }
    assert!(world.run_frame(&stage.scheduler, &mut (), -1.0).is_err());
    let mut packet = FramePacket::default();
    world.write_packet(&stage.scheduler, &mut packet);
    assert_eq!(packet.dynamic_primitives().0.len(), 2);
    world.scene.remove_material(gizmo.material.unwrap()).unwrap();
}
