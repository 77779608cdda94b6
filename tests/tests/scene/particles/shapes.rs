//! Scales, pivots, orientations and the shapes of ribbons, on both targets.

use std::f32::consts::FRAC_PI_2;

use framewright::glam::{Quat, Vec3};
use framewright::scene::Material;

use super::sprites::quarters;
use super::{Set, emitter};
use crate::support::{BLACK, BLUE, GREEN, RED, WHITE, at};

/// The pixels in a square unit.
const UNIT: usize = 64;

#[test]
fn a_sprite_is_scaled_along_each_axis_about_its_pivot() {
    for mut set in Set::both() {
        let bars = r#"Sprite(texture: "white", scale: "(0.5, 1 + id)", pivot: (0, -0.5))"#;
        set.burst([-3.0, 0.0], 3, r#"Point("(id, 0, 0)")"#, bars);
        let hand = r#"Sprite(texture: "white", scale: (0.5, 2), pivot: (0, -0.5))"#;
        set.burst([3.0, -2.0], 1, "Rotation(90)", hand);
        let picture = set.shoot();
        for (x, height) in [(-3.0, 1.0), (-2.0, 2.0), (-1.0, 3.0)] {
            let column = [-0.1, 0.1, height - 0.1, height + 0.1].map(|y| picture.color(x, y));
            assert_eq!(column, [BLACK, WHITE, WHITE, BLACK]);
        }
        let row = [0.9, 1.1, 2.9, 3.1].map(|x| picture.color(x, -2.0));
        assert_eq!(row, [BLACK, WHITE, WHITE, BLACK]);
        assert_eq!(picture.count(WHITE), 4 * UNIT);
    }
}

#[test]
fn bounds_hold_what_a_scale_or_a_pivot_moves_into_view() {
    for mut set in Set::both() {
        set.name_shapes();
        let renderers = [
            r#"Sprite(texture: "white", scale: "(-14 - id, 1)")"#,
            r#"Sprite(texture: "white", scale: (14, 1))"#,
            r#"Sprite(texture: "white", pivot: (6.5, 0))"#,
            r#"Mesh(mesh: "quad", lit: false, scale: ("14 + id", 1, 1))"#,
            r#"Mesh(mesh: "quad", lit: false, pivot: (6.5, 0, 0))"#,
        ];
        let rows = [3.0, 1.5, 0.0, -1.5, -3.0];
        for (renderer, y) in renderers.into_iter().zip(rows) {
            set.play(&format!("emitters: [{}]", emitter("e", 1, "", renderer)), at(10.0, y, 0.0));
        }
        // The first step gives birth, and the second updates.
        for _ in 0..2 {
            let picture = set.shoot();
            assert_eq!(rows.map(|y| picture.color(3.5, y as f32)), [WHITE; 5]);
            assert_eq!(picture.count(WHITE), 5 * UNIT);
        }
    }
}

#[test]
fn an_orientation_or_a_spin_axis_turns_sprites_and_meshes_alike() {
    for mut set in Set::both() {
        set.name_shapes();
        let scene = &mut set.world.scene;
        let two_sided = scene.add_material(Material::default().double_sided(true)).unwrap();
        scene.name_material("two_sided", two_sided).unwrap();
        let mesh = r#"Mesh(mesh: "quad", material: "two_sided", lit: false, "#;
        // A quarter turn about Z, after half a turn about Y.
        let both = "compose(axis_angle((0, 0, 2), pi / 2), axis_angle((0, 1, 0), pi))";
        for (shape, y) in [("Sprite(", 2.0), (mesh, -2.0)] {
            let mut add = |x, spawn: &str, fields: &str| {
                let renderer = format!(r#"{shape} texture: "quarters", {fields})"#);
                set.burst([x, y], 1, &format!("Size(2), {spawn}"), &renderer);
            };
            add(-3.0, "", &format!(r#"orientation: "{both}""#));
            add(0.0, "Rotation(180)", "spin_axis: (1, 0, 0)");
            add(3.0, "Rotation(90)", "orientation: (0, 1, 0, 0), spin_axis: (0, 0, 1)");
        }
        let picture = set.shoot();
        for y in [2.0, -2.0] {
            assert_eq!(quarters(&picture, -3.0, y), [RED, BLUE, GREEN, WHITE]);
            assert_eq!(quarters(&picture, 0.0, y), [BLUE, WHITE, RED, GREEN]);
            assert_eq!(quarters(&picture, 3.0, y), [WHITE, GREEN, BLUE, RED]);
        }
    }
}

#[test]
fn a_facing_in_the_instances_frame_is_the_one_that_it_had_at_the_birth() {
    for mut set in Set::both() {
        let mut play = |space: &str, fields: &str, place| {
            let emitter = format!(
                r#"emitters: [Emitter(name: "e", space: {space}, spawn: [Burst(1), Lifetime(9), Size(2)],
                    renderers: [Sprite(texture: "quarters", {fields})])]"#
            );
            set.play(&emitter, place)
        };
        // The instance's Y points at the camera, and then it is rolled to the left.
        let on_wall = Quat::from_rotation_z(FRAC_PI_2) * Quat::from_rotation_x(FRAC_PI_2);
        let decal = "facing: Plane((0, 1, 0)), space: Local";
        let moved = play("World", decal, at(-3.0, 2.0, 0.0).rotated(on_wall));
        play("World", "facing: Plane((0, 1, 0))", at(0.0, 2.0, 0.0).rotated(on_wall));
        play("Local", "facing: Plane((0, 0, 1)), space: World", at(3.0, 2.0, 0.0).rotated(on_wall));
        let mirror = Vec3::new(-1.0, 1.0, 1.0);
        play("World", "facing: Axis((1, 0, 0)), space: Local", at(-3.0, -2.0, 0.0).scaled(mirror));
        let mirrored = at(0.0, -2.0, 0.0).scaled(mirror).rotated(on_wall);
        play("Local", "facing: Axis((1, 0, 0)), space: World", mirrored);
        set.shoot();
        set.world.effects.set_transform(moved, at(0.0, 0.0, 0.0)).unwrap();
        let picture = set.shoot();
        let (left, right) = ([GREEN, WHITE, RED, BLUE], [BLUE, RED, WHITE, GREEN]);
        assert_eq!(quarters(&picture, -3.0, 2.0), left);
        assert_eq!(quarters(&picture, 0.0, 2.0), [BLACK; 4]);
        assert_eq!(quarters(&picture, 3.0, 2.0), [RED, GREEN, BLUE, WHITE]);
        assert_eq!(quarters(&picture, -3.0, -2.0), left);
        assert_eq!(quarters(&picture, 0.0, -2.0), right);
    }
}

/// The corners of a square, four units across.
const SQUARE: &str =
    r#"Point("sqrt(8) * (cos((id + 0.5) * pi / 2), sin((id + 0.5) * pi / 2), 0)")"#;

#[test]
fn a_closed_ribbon_with_mitered_corners_is_a_frame_of_one_width() {
    for mut set in Set::both() {
        let ribbon = r#"Ribbon(texture: "white", blend: Additive, closed: true, miter: true)"#;
        set.burst([0.0, 0.0], 4, &format!("{SQUARE}, Color((0.2, 0.2, 0.2))"), ribbon);
        let picture = set.shoot();
        // No pixel is left out, and none is drawn twice.
        assert_eq!(picture.count([51; 3]), (5 * 5 - 3 * 3) * UNIT);
        assert_eq!(picture.count(BLACK), (8 * 8 - 16) * UNIT);
    }
}

#[test]
fn a_smoothed_ribbon_rounds_its_corners_and_reaches_its_ends() {
    for mut set in Set::both() {
        let ribbon = |fields| format!(r#"Ribbon(texture: "white", blend: Additive, {fields})"#);
        let spawn = format!("{SQUARE}, Size(0.5), Color((0.2, 0.2, 0.2))");
        set.burst([0.0, 0.0], 4, &spawn, &ribbon("closed: true, smoothing: 8"));
        let line = r#"Point("(2 * id - 3, 0, 0)"), Size(0.5), Color((1, 0, 0))"#;
        set.burst([0.0, 3.5], 4, line, &ribbon("smoothing: 16"));
        let picture = set.shoot();
        // The spline of a square is nearly a circle, whose radius is 1.86 here.
        for step in 0..24 {
            let (sin, cos) = (step as f32 * FRAC_PI_2 / 6.0).sin_cos();
            let along = [1.4, 1.86, 2.3].map(|it| picture.color(it * cos, it * sin));
            assert_eq!(along, [BLACK, [51; 3], BLACK], "at step {step}");
        }
        assert_eq!(picture.count(RED), 3 * UNIT);
        assert_eq!(picture.count(RED) + picture.count([51; 3]) + picture.count(BLACK), 64 * 64);
    }
}

#[test]
fn a_ribbons_width_can_follow_a_direction_of_each_particles_own() {
    for mut set in Set::both() {
        // A blade that turns a quarter round its hilt sweeps a fan, which these three sides approach.
        let blade = "(cos(id * pi / 6), sin(id * pi / 6), 0)";
        let ribbon =
            format!(r#"Ribbon(texture: "white", facing: Axis("{blade}"), pivot: -0.5, scale: 3)"#);
        set.burst([-1.0, -1.0], 4, "", &ribbon);
        let picture = set.shoot();
        let seen = [(2.8, 0.1), (2.0, 2.0), (0.1, 2.8), (2.4, 2.4), (-0.2, 1.0), (1.0, -0.2)];
        let seen = seen.map(|(x, y)| picture.color(x - 1.0, y - 1.0));
        assert_eq!(seen, [WHITE, WHITE, WHITE, BLACK, BLACK, BLACK]);
    }
}

#[test]
fn a_random_spin_axis_differs_between_particles_and_lasts() {
    let mut set = Set::new();
    set.burst([0.0, 0.0], 500, "", "Sprite(spin_axis: Random)");
    let mut axes = || {
        set.advance(0.01);
        let group = &set.packet.particles().groups()[0];
        let input = framewright::packet::DrawInput::SpinAxis;
        Vec::from_iter((0..500).map(|n| group.input(&group.renderers()[0], input, n).truncate()))
    };
    let first = axes();
    assert_eq!(first, axes());
    assert!(first.iter().all(|it| (it.length() - 1.0).abs() < 1e-3));
    assert!(first.iter().sum::<Vec3>().length() < 60.0);
}

#[test]
fn a_ribbon_can_have_a_strip_for_each_event_and_each_loop() {
    for mut set in Set::both() {
        let beam = r#"Lifetime(9), Size(0.5), Line((0, 0, 0), (2, 0, 0), Even)],
            renderers: [Ribbon(texture: "white", split: Burst)])"#;
        let emitters = format!(
            r#"emitters: [
                Emitter(name: "a", spawn: [Burst(2), Point("(-3, 2 * id, 0)")]),
                Emitter(name: "events", spawn: [OnBirth("a", 3), {beam},
                Emitter(name: "loops", spawn: [Timing(0.04, 3), Burst(3), Point("(1, emitter.loop, 0)"), {beam},
            ]"#
        );
        set.play(&emitters, at(0.0, 0.0, 0.0));
        set.shoot_after(0.06, set.view);
        assert_eq!(set.shoot_after(0.06, set.view).count(WHITE), 5 * UNIT);
    }
}
