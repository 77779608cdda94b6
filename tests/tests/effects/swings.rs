//! `Distance` along the path of a point.

use crate::*;
use framewright::glam::Quat;

fn turned(x: f64, radians: f32) -> Transform {
    Transform::new(DVec3::X * x, Quat::from_rotation_z(radians), Vec3::ONE)
}

/// Checks that there are `count` points, each `spacing` from the next within 3%.
#[track_caller]
fn assert_spaced(points: &[DVec3], count: usize, spacing: f64) {
    assert!(points.len().abs_diff(count) <= 1, "{} points, not {count}", points.len());
    for gap in points.windows(2).map(|pair| pair[0].distance(pair[1])) {
        assert!((gap / spacing - 1.0).abs() < 0.03, "a gap of {gap}");
    }
}

#[test]
fn particles_lie_evenly_on_the_arc_of_a_swords_tip() {
    // Up to 86 degrees in a step, over which the pace of a blended quaternion varies by 15%.
    for turns in [&[0.1, 0.9, 1.5, 1.5][..], &[0.25; 16]] {
        let mut rig = Rig::new("spawn: [Distance(0.1, (2, 0, 0)), Lifetime(9)]");
        rig.place(turned(3.0, 0.0)).step(DT);
        for steps in 1..=turns.len() {
            rig.place(turned(3.0, turns[..steps].iter().sum())).step(DT);
        }
        let points = rig.positions();
        assert_spaced(&points, 80, 0.1);
        assert!(points.iter().all(|it| (it.distance(DVec3::X * 3.0) - 2.0).abs() < 1e-5));
    }
}

#[test]
fn a_formula_is_followed_alike_at_any_frame_rate() {
    let circle = r#""(cos(9 * system.age * system.age), sin(9 * system.age * system.age), 0)""#;
    for rate in [20, 240] {
        let mut rig = Rig::new(&format!("spawn: [Distance(0.1, {circle}), Lifetime(9)]"));
        assert_spaced(&rig.run(rate, 1.0 / rate as f32).positions(), 90, 0.1);
        for (n, age) in rig.floats("age").into_iter().enumerate() {
            let born = ((n + 1) as f32 * 0.1 / 9.0).sqrt();
            assert!((1.0 - born - age).abs() < 2e-3, "{n} is {age} s old at {rate} fps");
        }
    }
}

#[test]
fn particles_inherit_the_velocity_of_the_point() {
    let mut rig = Rig::new("spawn: [Distance(0.01, (2, 0, 0)), InheritVelocity], update: []");
    rig.step(DT).place(turned(0.05, 0.05)).step(DT);
    let velocities = rig.vectors("velocity");
    assert!(velocities.len() >= 10);
    velocities.iter().for_each(|it| assert_near(*it, [2.85, 6.0, 0.0], 0.16));
}

#[test]
fn a_burst_starts_at_the_point_at_its_own_moment() {
    let mut rig = Rig::new(
        r#"spawn: [Burst(1, 0.05), Distance(99, "(100 * system.age * system.age, 1, 0)")]"#,
    );
    assert_near(rig.step(0.1).positions()[0], [0.25, 1.0, 0.0], 1e-5);
}

#[test]
fn nothing_spawns_along_a_jump() {
    let mut rig =
        Rig::new(r#"spawn: [Distance(0.1, "(10 * (system.age % 0.37), 0, 0)"), Lifetime(9)]"#);
    assert!(rig.run(60, DT).count().abs_diff(100) <= 1, "{}", rig.count());
    let mut rig = Rig::new("spawn: [Distance(0.1, (2, 0, 0))]");
    rig.step(DT);
    rig.effects.teleport(rig.id, turned(9.0, 2.0)).unwrap();
    assert_eq!(rig.run(2, DT).count(), 0);
}

#[test]
fn a_point_that_cannot_be_followed_is_refused() {
    for (spawn, message) in [
        (r#"Distance(1, "a.position[0]")"#, "system attribute"),
        (r#"Distance(1, "position")"#, "unknown value"),
        (r#"ForEach("a"), Distance(1, 1)"#, "`ForEach`"),
        (r#"ForEach("emitters.p"), Distance(1, 1)"#, "`ForEach`"),
        ("Distance(1), Distance(1, 1)", "only one"),
        ("Distance(spacing: 1, space: World)", "needs `at`"),
    ] {
        let text = format!(
            r#"Effect(version: 1, arrays: {{"a": {{"position": Position}}}},
                emitters: [(name: "p", spawn: [Rate(1)]), (name: "e", spawn: [{spawn}])])"#
        );
        let error = Effect::from_ron(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
