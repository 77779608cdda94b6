//! Blended primitives and particles are drawn back to front together.

use framewright::effect::Target;
use framewright::glam::{DVec3, Vec3};
use framewright::scene::{Alpha, MeshInstance};
use framewright_vulkan::headless::{Headless, HeadlessDesc};

use super::studio;
use crate::particles::Set;
use crate::support::{BLUE, GREEN, Host, RED, Stage, Studio, at, paint};

/// Squares that are blended, but have an alpha of 1, so that the last to be drawn shows.
fn dots(count: u32, point: &str, blend: &str) -> String {
    format!(
        r#"emitters: [Emitter(name: "a", spawn: [Burst({count}), Lifetime(9), Size(1), Color((0, 1, 0)), Point("{point}")],
            renderers: [Sprite(texture: "white", blend: {blend})])]"#
    )
}

#[test]
fn glass_lies_between_instances_and_between_the_particles_of_one_in_each_view() {
    for (target, blend) in
        [(Target::Cpu, "Alpha"), (Target::Gpu, "Alpha"), (Target::Cpu, "Additive")]
    {
        let mut set = Set { target, ..Set::new() };
        let front = *set.world.scene.view(set.view).unwrap();
        let back =
            set.world.scene.add_view(front.looking(DVec3::NEG_Z * 5.0, DVec3::ZERO)).unwrap();
        // The two panes overlap in the middle, at depths of -1 and 1.
        set.wall(paint(RED).alpha(Alpha::Blended).double_sided(true), 8.0, at(0.0, 3.0, -1.0));
        set.wall(paint(BLUE).alpha(Alpha::Blended).double_sided(true), 8.0, at(0.0, -3.0, 1.0));
        // Columns at x = -2, 0 and 2 are at those depths too. One instance has the upper two rows.
        set.play(
            &dots(6, "(id % 3 * 2 - 2, floor(id / 3) * 2, id % 3 * 2 - 2)", blend),
            at(0.0, 0.0, 0.0),
        );
        let single = set.add(&dots(1, "(0, 0, 0)", blend));
        _ = [-2.0, 0.0, 2.0].map(|x| set.spawn(single, at(x, -2.0, x)));

        let over =
            |under: [u8; 3]| if blend == "Additive" { [under[0], 255, under[2]] } else { GREEN };
        let rows = |set: &mut Set, view, mirror: f32| {
            let picture = set.shoot_after(1e-4, view);
            [2.0, 0.0, -2.0].map(|y| [-2.0, 0.0, 2.0].map(|x| picture.color(x * mirror, y)))
        };
        let (view, lower) = (set.view, [BLUE, BLUE, over(BLUE)]);
        // The CPU learns where a GPU emitter's particles are once a frame has finished.
        if target == Target::Gpu {
            set.shoot();
        }
        for _ in 0..2 {
            assert_eq!(
                rows(&mut set, view, 1.0),
                [[RED, over(RED), over(RED)], lower, lower],
                "{target:?}"
            );
            let upper = [over(RED), RED, RED];
            assert_eq!(
                rows(&mut set, back, -1.0),
                [upper, upper, [over(BLUE), over(BLUE), BLUE]],
                "{target:?}"
            );
        }
    }
}

#[test]
fn stack_of_panes_and_effects_is_drawn_in_turn() {
    let mut set = Set::new();
    let panes = set.wall(paint(RED).alpha(Alpha::Blended), 1.0, at(0.0, 0.0, 0.0));
    let effect = set.add(&dots(1, "(0, 0, 0)", "Alpha"));
    // Each is half a unit further right than the one behind it, and so covers half of that.
    let place = |n: u32| Vec3::new(n as f32 * 0.5 - 3.0, 0.0, n as f32 * 0.7 - 4.5);
    let instances = Vec::from_iter((0..12).step_by(2).rev().map(|n| MeshInstance::at(place(n))));
    set.world.scene.set_instances(panes, &instances).unwrap();
    for point in (1..12).step_by(2).map(|n| place(n).as_dvec3()) {
        set.spawn(effect, at(point.x, point.y, point.z));
    }
    let picture = set.shoot();
    assert!((0..12).all(|n| picture.color(place(n).x - 0.25, 0.0) == [RED, GREEN][n as usize % 2]));
}

#[test]
fn blended_instances_stay_when_a_forest_before_them_is_unloaded() {
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    let forest = stage.square(paint(RED), at(0.0, 100.0, -1.0));
    stage.set_instances(forest, &vec![MeshInstance::at(Vec3::Y * 50.0); 70_000]).unwrap();
    let glass = stage.square(paint(BLUE).alpha(Alpha::Blended), at(0.0, 0.0, -1.0));
    stage.set_instances(glass, &[Vec3::X, Vec3::NEG_X].map(MeshInstance::at)).unwrap();
    let before = studio.shoot(&mut stage, view).count(BLUE);
    stage.remove(forest).unwrap();
    let after = [(); 2].map(|()| studio.shoot(&mut stage, view).count(BLUE));
    let listed = studio.shoot_and_list(&mut stage, view).1;
    assert_eq!([before; 2], after, "{listed:?}");
}

#[test]
fn blended_primitives_are_drawn_after_a_counted_draw_of_any_length() {
    let mut all = Vec::new();
    for (count, indexing) in [(false, false), (false, true), (true, false), (true, true)] {
        // SAFETY: the `Gpu` is told of fewer features than the device has.
        let headless = unsafe {
            Headless::with_gpu(HeadlessDesc::default().validate(true), |it| {
                it.draw_indirect_count &= count;
                it.descriptor_indexing &= indexing;
            })
        };
        let (mut studio, mut stage) = (studio(Host::around(headless.unwrap())), Stage::new());
        let view = stage.flat_view();
        let wall = stage.square(paint(RED), at(100.0, 0.0, -1.0));
        for x in [-2.0, 2.0] {
            stage.square(paint(BLUE).alpha(Alpha::Blended), at(x, 0.0, -1.0));
        }
        let none = studio.shoot(&mut stage, view).count(BLUE);
        stage.set_transform(wall, at(0.0, 3.0, -1.0)).unwrap();
        let one = studio.shoot(&mut stage, view).count(BLUE);
        all.push([none, one]);
    }
    assert_eq!(all, [[512; 2]; 4]);
}
