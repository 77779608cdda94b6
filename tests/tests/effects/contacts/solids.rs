//! Boxes and capsules.

use super::*;
use framewright::glam::{DQuat, EulerRot, Quat};
use proptest::prelude::*;

/// A solid as a module's first fields, and as the distance of a point from it, which is negative inside.
struct Solid(String, Box<dyn Fn(DVec3) -> f64>);

fn turned_box(size: DVec3, center: DVec3, degrees: DVec3) -> Solid {
    let [x, y, z] = degrees.to_array().map(f64::to_radians);
    let back = DQuat::from_euler(EulerRot::YXZ, y, x, z).inverse();
    let fields = [size, center, degrees].map(tuple).join(", ");
    let distance = move |point: DVec3| ((back * (point - center)).abs() - size / 2.0).max_element();
    Solid(format!("CollideBox({fields}"), Box::new(distance))
}

fn capsule(radius: f64, from: DVec3, to: DVec3) -> Solid {
    let distance = move |point: DVec3| {
        let along = (point - from).dot(to - from) / from.distance_squared(to).max(1e-30);
        point.distance(from.lerp(to, along.clamp(0.0, 1.0))) - radius
    };
    Solid(format!("CollideCapsule({radius}, {}, {}", tuple(from), tuple(to)), Box::new(distance))
}

fn vector(range: std::ops::Range<f64>) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(range).prop_map(DVec3::from)
}

proptest! {
    #![proptest_config(cases(8))]

    /// The model walks each particle's line in small steps.
    #[test]
    fn a_straight_shot_hits_where_it_first_touches(
        (size, center, degrees) in (vector(0.05..2.0), vector(-0.3..0.3), vector(-180.0..180.0)),
    ) {
        for Solid(module, distance) in [turned_box(size, center, degrees), capsule(size.x / 3.0, center - size, center + size)] {
            let mut rig = Rig::new(&format!(
                r#"report: [Collision], spawn: [Burst(60), Sphere(radius: 5, surface: true),
                    Velocity("(0 - position) * 40"), Point(Range(-1, (1, 1, 1))), Set("color", "(position, 1)"), Set("aim", "velocity")],
                attributes: {{"aim": (0, 0, 0)}}, update: [{module}, 1, 0)]"#
            ));
            let (events, ends) = (rig.step(0.05).effects.events().to_vec(), rig.positions());
            for (id, (start, aim)) in rig.values("color").into_iter().zip(rig.vectors("aim")).enumerate() {
                let Value::Vec4(start) = start else { panic!() };
                let line = (0..2000).map(|n| (start.truncate() + aim * (n as f32 * 0.05 / 2000.0)).as_dvec3());
                let first = line.clone().find(|&point| distance(point) < -1e-3);
                let event = events.iter().find(|event| event.particle == id as u32);
                prop_assert!(first.is_none() || event.is_some(), "{module} is missed");
                prop_assert!(distance(ends[id]) > -1e-4);
                let Some(event) = event else { continue };
                let (point, normal) = (event.position, event.normal.as_dvec3());
                prop_assert!(distance(point).abs() < 1e-3, "{module} is hit at {point}");
                prop_assert!((distance(point + normal * 0.01) - 0.01).abs() < 1e-3);
                prop_assert!(first.is_none_or(|first| (first - point).dot(aim.as_dvec3()) > -0.2));
                assert_near(event.velocity, aim.reflect(event.normal), 0.05);
            }
        }
    }
}

#[test]
fn particles_rest_on_boxes_and_capsules() {
    for (rate, solids) in [
        (
            240,
            "CollideBox(size: (400, 2, 400), center: (0, -1, 0), rotation: (10, 30, -5), MATERIAL)",
        ),
        (20, "CollideBox(size: (9, 0, 9), MATERIAL)"),
        (20, "CollideCapsule(radius: 3, from: (-9, -3, 0), to: (9, -4, 0), MATERIAL)"),
        (
            60,
            "CollideCapsule(radius: 2, from: (-9, -2, 1.5), to: (9, -2, 1.5), MATERIAL),
             CollideBox(size: (9, 9, 2), center: (0, 0, -1.3), MATERIAL)",
        ),
    ] {
        let update = solids.replace("MATERIAL", "bounce: 0.2, friction: 0.8, min_speed: 0");
        resting::assert_comes_to_rest(|rig| rig, &update, rate);
    }
}

#[test]
fn a_particle_slides_quietly_over_flush_boxes_and_along_a_rail_and_off_their_ends() {
    // Each box is higher than the last by a rounding error.
    let top = |n| -1.0 + f64::from(n) * 1e-7;
    let boxes = (0..3).map(|n| format!("CollideBox(2, ({}, {}, 0), 0, 0.5, 0),", 2 * n, top(n)));
    let rail = "CollideCapsule(0.05, (-1, -0.05, 0), (5, -0.05, 0), 0.5, 0)";
    for update in [boxes.collect(), rail.to_string()] {
        for rate in RATES {
            let mut rig = one("Velocity((4.7, 0, 0))", &format!("Gravity, {update}"));
            assert!(rig.listen(1, rate).is_empty(), "{update} at {rate} fps");
            assert_near(rig.positions()[0], [4.7, 0.0, 0.0], 1e-3);
            assert!(rig.listen(1, rate).is_empty() && rig.positions()[0].y < -3.0);
        }
    }
}

#[test]
fn a_box_or_a_capsule_that_swings_bats_a_particle() {
    for module in [
        "CollideBox(size: (6, 0.02, 1), bounce: 1, friction: 0)",
        "CollideCapsule(radius: 0.01, from: 0, to: (3, 0, 0), bounce: 1, friction: 0)",
    ] {
        for rate in RATES {
            let (mut rig, mut hits) = (one("Point((2, 1, 0))", module), 0);
            for frame in 0..rate / 5 {
                let turn = Quat::from_rotation_z(5.0 * frame as f32 / rate as f32);
                rig.place(Transform::IDENTITY.rotated(turn)).step(1.0 / rate as f32);
                hits += rig.effects.events().len();
            }
            assert_eq!(hits, 1, "{module} at {rate} fps");
            assert_near(rig.vectors("velocity")[0], [-10.0, 20.0, 0.0], 1.5 + 40.0 / rate as f64);
        }
    }
}

#[test]
fn a_box_carries_what_lies_on_it_as_it_moves_and_turns() {
    let mut rig = one(
        "Point((1, 0, 0))",
        r#"Gravity, CollideBox(size: (4, 1, 4), center: "(0.2, 0.1, 0) * system.age - (0, 0.5, 0)",
            rotation: "(0, sin(system.age / 8), 0, cos(system.age / 8))", friction: 9)"#,
    );
    assert!(rig.listen(4, 60).is_empty());
    assert_near(rig.positions()[0], [0.8 + 1f64.cos(), 0.4, -1f64.sin()], 0.02);
}

#[test]
fn a_particle_inside_is_put_on_the_nearest_surface_swept_or_not() {
    for swept in [true, false] {
        for (fields, wanted) in [
            ("CollideBox(size: (4, 9, 2), rotation: (0, 90, 0)", [1.0, 0.0, 0.0]),
            ("CollideCapsule(radius: 2, from: (0, -5, 0), to: (0, 1, 0)", [2.0, 0.0, 0.0]),
            ("CollideCapsule(radius: 2, from: (1, 0, 0), to: (1, 0, 0)", [-1.0, 0.0, 0.0]),
            ("CollideBox(size: 0, center: (0.5, 0, 0)", [0.5, 0.0, 0.0]),
        ] {
            let mut rig = one("Point((0.5, 0, 0))", &format!("{fields}, swept: {swept})"));
            assert!(rig.run(3, DT).effects.events().is_empty());
            assert_near(rig.positions()[0], wanted, 1e-5);
        }
    }
}
