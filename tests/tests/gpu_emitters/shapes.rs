//! Lines, arcs, eased curves and swinging points are the same on both targets.

use framewright::glam::{DVec3, Quat};

use crate::*;

#[test]
fn every_kind_of_birth_has_the_same_place_in_its_burst() {
    let effect = effect(
        "",
        &[
            "spawn: [Burst(3), Burst(4), Rate(40), Arc(radius: 2, along: Even, speed: 1)]",
            r#"spawn: [OnBirth("a", 3)], update: [Line(0, (1, 2, 3), Even)]"#,
            r#"spawn: [ForEach("emitters.a"), Burst(2), Burst(5), Rate(30), Line(0, 1, Even)]"#,
            r#"spawn: [ForEach("emitters.a", Instance), Burst(6, 0.02), Line(0, 1, Even),
                Size(Curve([(0, 0), (0.5, 1, EaseOut(2.5)), (0.7, 2), (1, 0)], "burst.share", Smooth))]"#,
        ],
    );
    let mut twins = Twins::for_programs();
    twins.play(&effect);
    twins.run(4);
    assert_eq!(twins.assert_agreement(&effect), [9, 27, 78, 48]);
}

#[test]
fn a_swinging_point_agrees() {
    let effect =
        effect("", &[r#"spawn: [Distance(0.05, "(1 + system.age, 0, 0)"), InheritVelocity(0.1)]"#]);
    let mut twins = Twins::for_programs();
    let instance = twins.play(&effect);
    for turn in [0.0, 0.3, 2.0, 3.0] {
        let pose = Transform::new(DVec3::ZERO, Quat::from_rotation_z(turn), Vec3::ONE);
        twins.both(|effects| effects.set_transform(instance, pose).unwrap());
        twins.run(1);
    }
    assert_eq!(twins.assert_agreement(&effect), [62]);
}
