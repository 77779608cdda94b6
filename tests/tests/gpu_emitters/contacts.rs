//! Forces and contacts give the same motion on both targets.

use crate::*;

#[test]
fn swept_colliders_and_volumes_agree_with_their_events() {
    let effect = effect(
        r#"parameters: {"ball": Position(0, 0, 0)},"#,
        &[
            r#"spawn: [Burst(200), Lifetime(9), Point((0, 2, 0)), Cone(angle: 25, speed: Range(5, 60), axis: (1, -0.5, 0))],
            update: [Gravity, CollidePlane(bounce: 0.3), CollideSphere(radius: 0.5, center: "user.ball"), Drag(2),
                CollidePlane(point: (6, 0, 0), normal: (-1, 0, 0)), KillBox(size: (9, 9, 0.01), center: (3, 0, 1))]"#,
            r#"capacity: 4000, spawn: [OnCollision("a"), Lifetime(9), Velocity("source.normal")]"#,
            r#"spawn: [OnDeath("a"), Lifetime(9), Velocity((0, 1, 0))]"#,
        ],
    );
    let mut twins = Twins::for_programs();
    let instance = twins.play(&effect);
    for frame in 0..30 {
        let ball = framewright::glam::DVec3::new(3.0, 0.4, f64::from(frame) / 20.0 - 0.5);
        twins.both(|effects| effects.set_parameter(instance, "ball", ball).unwrap());
        twins.run(1);
    }
    let counts = twins.assert_agreement(&effect);
    assert!(counts[0] > 50 && counts[1] > 200 && counts[2] > 20, "{counts:?}");
}

#[test]
fn a_collider_that_follows_a_particle_agrees() {
    let effect = effect(
        "",
        &[
            r#"spawn: [Burst(2), Lifetime("0.3 + id"), Point("(-2, 0.3 * id, 0)"), Velocity("(9 - 5 * id, 0, 0)")]"#,
            r#"spawn: [Burst(40), Lifetime(9), Box((2, 0.2, 0.2))],
            update: [CollideSphere(radius: 0.3, center: "emitters.a.position[0]")]"#,
        ],
    );
    let mut twins = Twins::for_programs();
    let instance = twins.play(&effect);
    twins.run(30);
    assert_eq!(twins.assert_agreement(&effect), [1, 40]);
    let speeds = twins.read().attribute(instance, 1, "velocity", 0).unwrap();
    assert!(speeds.iter().filter(|&&speed| f32::from_bits(speed) > 5.0).count() > 20);
}

#[test]
fn stiff_and_uneven_forces_agree_and_dust_comes_to_a_stop() {
    let effect = effect(
        "",
        &[
            r#"spawn: [Burst(50), Lifetime(9), Sphere(1, 9)], update: [Drag(Range(30, 90))]"#,
            r#"spawn: [Rate(50), Lifetime(9), Sphere(1, 9)],
            update: [Drag("0.3 * length(velocity)"), Gravity, Force("position * -4 * sin(age)")]"#,
        ],
    );
    let mut twins = Twins::for_programs();
    let instance = twins.play(&effect);
    twins.run(90);
    assert_eq!(twins.assert_agreement(&effect), [50, 75]);
    assert_eq!(twins.read().attribute(instance, 0, "velocity", 0).unwrap(), [0; 50]);
}

#[test]
fn forces_that_follow_the_velocity_agree() {
    let effect = effect(
        "",
        &[
            r#"spawn: [Burst(50), Lifetime(9), Sphere(1, 300)], update: [Drag("2 * length(velocity)")]"#,
            r#"spawn: [Burst(50), Lifetime(9), Sphere(1, 9)],
            update: [Force("cross(velocity, (0, 20, 0)) - 30 * position - abs(velocity) * velocity")]"#,
        ],
    );
    let mut twins = Twins::new();
    twins.play(&effect);
    twins.run(30);
    assert_eq!(twins.assert_agreement(&effect), [50, 50]);
}

#[test]
fn orbits_agree_in_long_steps() {
    let effect = effect(
        "",
        &[
            "spawn: [Burst(50), Lifetime(9), Point((0.5, 0, 0)), Velocity((0, 0, Range(2, 4)))], update: [Attractor(18)]",
        ],
    );
    let mut twins = Twins::for_programs();
    twins.play(&effect);
    (0..20).for_each(|_| twins.simulate(0.05));
    assert_eq!(twins.assert_agreement(&effect), [50]);
}
