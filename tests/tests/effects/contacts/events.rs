//! An event has the point, the normal and the moment of its contact.

use super::*;
use framewright::effect::ParticleEventKind::{Collision, Death};
use framewright::glam::Quat;

fn pair(parent: &str, child: &str) -> Rig {
    Rig::of(&format!(
        r#"Effect(version: 1, emitters: [(name: "parent", {parent}), (name: "e", {child})])"#
    ))
}

#[test]
fn a_splash_starts_where_and_when_its_drop_lands() {
    for (ground, event) in [
        (r#"CollidePlane, Kill("collided")"#, "OnCollision"),
        (r#"CollidePlane, Kill("collided")"#, "OnDeath"),
        (r#"CollideHost, Set("alive", "!collided")"#, "OnDeath"),
        ("CollideHost", "OnCollision"),
        ("CollideSphere(radius: 9, center: (0, -9, 0))", "OnCollision"),
        ("KillPlane", "OnDeath"),
        ("KillBox(size: (9, 0.01, 9), center: (0, -0.005, 0))", "OnDeath"),
        ("KillBox(size: 20, center: (0, 10, 0), outside: true)", "OnDeath"),
        ("KillSphere(radius: 0.05, center: (0, -0.05, 0))", "OnDeath"),
        ("KillSphere(radius: 9, center: (0, 9, 0), outside: true)", "OnDeath"),
    ] {
        // A splash that has the same kill volume is not born inside it.
        let own = if ground.starts_with("Kill") { ground } else { "" };
        for rate in RATES {
            let mut rig = pair(
                &format!("spawn: [Rate(17.3), Lifetime(9), Point((0, 5, 0)), Velocity((0, -20, 0))], update: [{ground}]"),
                &format!(r#"spawn: [{event}("parent"), Lifetime(9)], update: [{own}]"#),
            )
            .among(&[GROUND]);
            let mut ages = rig.run(rate, 1.0 / rate as f32).floats("age");
            assert_eq!(ages.len(), 12, "{ground} at {rate} fps");
            rig.positions().into_iter().for_each(|splash| assert_near(splash, [0.0; 3], 0.0011));
            ages.sort_by(|a, b| b.total_cmp(a));
            for (age, number) in ages.into_iter().zip(1u8..) {
                let expected = 0.75 - f32::from(number) / 17.3;
                assert!(
                    (age - expected).abs() < 1e-4,
                    "{ground} at {rate} fps: {age}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn the_host_and_other_emitters_get_the_point_and_the_normal_in_their_own_spaces() {
    let pose = at(1e6).rotated(Quat::from_rotation_z(1.0)).scaled(Vec3::splat(2.0));
    let (point, normal) = (Vec3::new(4.2, 0.6, 0.0), Vec3::new(-0.8, 0.6, 0.0));
    for space in ["World", "Local"] {
        let mut rig = pair(
            &format!(
                "space: {space}, report: [Collision, Death], spawn: [Burst(1), Point((0, 0.6, 0)), Velocity((90, 0, 0))],
                 update: [CollideSphere(radius: 1, center: (5, 0, 0), bounce: 1, friction: 0)]"
            ),
            r#"attributes: {"up": (0, 0, 0), "rebound": (0, 0, 0)},
            spawn: [OnCollision("parent"), Lifetime(9), Set("up", "source.normal"), Set("rebound", "source.velocity")]"#,
        );
        let events = rig.place(pose).listen(2, 20);
        let rebound = pose.linear * (Vec3::X * 90.0).reflect(normal);
        assert!(events.iter().map(|event| event.kind).eq([Collision, Death]));
        assert_eq!(events[1].normal, Vec3::ZERO);
        let of_child = (rig.positions()[0], rig.vectors("up")[0], rig.vectors("rebound")[0]);
        for found in [(events[0].position, events[0].normal, events[0].velocity), of_child] {
            assert_near(found.0, pose.transform_point(point), 1e-4);
            assert_near(found.1, pose.linear * normal / 2.0, 1e-4);
            assert_near(found.2, rebound, 0.02);
        }
    }
}

#[test]
fn a_declared_attribute_called_normal_keeps_its_name() {
    let mut rig = pair(
        r#"attributes: {"normal": 7}, spawn: [Burst(1), Velocity((0, -3, 0))], update: [CollidePlane]"#,
        r#"spawn: [OnCollision("parent"), Size("source.normal")]"#,
    );
    assert_eq!(rig.step(DT).floats("size"), [7.0]);
}

#[test]
fn a_particle_does_not_collide_after_its_death_and_dies_on_its_bent_path() {
    for (end, collisions, height) in [
        ("Lifetime(0.09)], update: [CollidePlane", 0, 0.1),
        ("Lifetime(0.14)], update: [CollidePlane", 1, 0.2),
        ("], update: [CollidePlane, KillBox(size: 0.1, center: (0, 0.5, 0))", 0, 0.55),
    ] {
        let mut rig = Rig::new(&format!(
            "report: [Collision, Death], spawn: [Burst(1), Point((0, 1, 0)), Velocity((0, -10, 0)), {end}]"
        ));
        let events = rig.listen(1, 4);
        assert_eq!(events.len(), collisions + 1, "{end}");
        assert_near(events[collisions].position, [0.0, height, 0.0], 1e-4);
    }
}

#[test]
fn a_collider_that_is_not_swept_reports_its_normal_too() {
    let events =
        one("Point((0, 1, 0)), Velocity((0, -6, 0))", "CollidePlane(swept: false)").listen(1, 4);
    assert_eq!((events.len(), events[0].position, events[0].normal), (1, DVec3::Y * 0.25, Vec3::Y));
}
