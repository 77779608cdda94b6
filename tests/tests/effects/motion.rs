//! Motion against closed-form answers.

use crate::*;
use framewright::glam::{Quat, Vec4};
use std::f32::consts::FRAC_PI_2;

/// One particle that lives for long.
fn one(spawn: &str, update: &str) -> Rig {
    Rig::new(&format!("spawn: [Burst(1), Lifetime(100), {spawn}], update: [{update}]"))
}

#[test]
fn a_thrown_particle_follows_its_parabola_at_any_frame_rate() {
    for frames in [2, 20, 480] {
        let mut rig = one("Velocity((3, 10, 0))", "Gravity");
        rig.run(frames, 2.0 / frames as f32);
        assert_near(rig.positions()[0], [6.0, 20.0 - 9.81 * 2.0, 0.0], 1e-3);
    }
}

#[test]
fn drag_and_wind_close_on_their_speeds_exponentially() {
    let left = (-1.5f64).exp();
    let mut rig = one("Velocity((4, 0, 0))", "Drag(1.5)");
    assert_near(rig.run(60, DT).vectors("velocity")[0], [4.0 * left, 0.0, 0.0], 1e-4);
    assert_near(rig.positions()[0], [4.0 / 1.5 * (1.0 - left), 0.0, 0.0], 1e-3);
    let mut rig = one("", "Wind(air: (0, 0, 2), rate: 1.5)");
    assert_near(rig.run(60, DT).vectors("velocity")[0], [0.0, 0.0, 2.0 * (1.0 - left)], 1e-4);
}

#[test]
fn an_attractor_holds_a_circular_orbit_and_ends_at_its_radius() {
    // At 2 m/s on a circle of 2 m, the pull is 2 m/s² and the angle grows by a radian a second.
    let mut rig =
        one("Point((3, 0, 0)), Velocity((0, 0, 2))", "Attractor(strength: 2, center: (1, 0, 0))");
    assert_near(
        rig.run(1000, 0.001).positions()[0],
        [1.0 + 2.0 * 1f64.cos(), 0.0, 2.0 * 1f64.sin()],
        2e-3,
    );
    let mut rig = one("Point((3, 0, 0))", "Attractor(strength: 2, radius: 2.5)");
    assert_near(rig.run(10, DT).positions()[0], [3.0, 0.0, 0.0], 0.0);
}

#[test]
fn a_vortex_pushes_around_its_axis_and_pulls_toward_it() {
    let mut rig = one("Point((2, 5, 0))", "Vortex(strength: 3, pull: 1)");
    assert_near(rig.step(0.1).vectors("velocity")[0], [-0.1, 0.0, -0.3], 1e-6);
}

#[test]
fn curl_noise_stirs_without_sources_or_sinks() {
    let slope = |axis: &str, step: &str| {
        format!("(curl(position + {step}).{axis} - curl(position - {step}).{axis}) / 0.01")
    };
    let [x, y, z] =
        [slope("x", "(0.005, 0, 0)"), slope("y", "(0, 0.005, 0)"), slope("z", "(0, 0, 0.005)")];
    let mut rig = Rig::new(&format!(
        r#"attributes: {{"slopes": (0, 0, 0)}}, spawn: [Burst(500), Box(8), Set("slopes", "({x}, {y}, {z})")], update: [CurlNoise(2)]"#
    ));
    let slopes = rig.step(0.5).vectors("slopes");
    let (divergence, size): (f32, f32) = slopes
        .iter()
        .fold((0.0, 0.0), |sum, s| (sum.0 + s.element_sum().abs(), sum.1 + s.length()));
    assert!(size > 500.0 && divergence < size * 0.01, "{divergence} of {size}");
    assert!(rig.vectors("velocity").iter().map(|v| v.length()).sum::<f32>() > 250.0);
}

#[test]
fn a_bounce_returns_to_the_square_of_its_share_of_the_height() {
    let mut rig = one("Point((0, 4, 0))", "Gravity, CollidePlane(bounce: 0.5)");
    let heights: Vec<f64> = (0..1800).map(|_| rig.step(0.001).positions()[0].y).collect();
    assert!(heights.iter().all(|&height| height >= 0.0));
    let peak = heights[950..].iter().copied().fold(0.0, f64::max);
    assert!((peak - 1.0).abs() < 0.02, "{peak}");
}

#[test]
fn friction_stops_a_slide_in_the_same_distance_at_any_frame_rate() {
    for rate in [60, 480] {
        let mut rig = one(
            "Velocity((4, 0, 0))",
            "Gravity((0, -10, 0)), CollidePlane(bounce: 0, friction: 0.5)",
        );
        assert_near(rig.run(2 * rate, 1.0 / rate as f32).positions()[0], [1.6, 0.0, 0.0], 0.08);
    }
}

#[test]
fn a_sphere_reflects_along_its_normal() {
    let mut rig = one(
        "Point((-3, 0.7071, 0)), Velocity((5, 0, 0))",
        "CollideSphere(radius: 1, bounce: 1, friction: 0)",
    );
    assert_near(rig.run(2000, 0.0005).vectors("velocity")[0], [0.0, 5.0, 0.0], 0.05);
}

#[test]
fn kill_volumes_take_exactly_the_particles_on_their_side() {
    type Survives = fn(DVec3) -> bool;
    let volumes: [(&str, Survives); 5] = [
        ("KillBox(size: (2, 1, 4), center: (1, 0, 0))", |p| p.x <= 0.0 || p.y.abs() >= 0.5),
        ("KillBox(size: 2, outside: true)", |p| p.abs().max_element() < 1.0),
        ("KillSphere(1.5)", |p| p.length() >= 1.5),
        ("KillPlane(point: (0, 0, 1), normal: (0, 0, -2))", |p| p.z <= 1.0),
        (r#"Kill("position.x > position.y")"#, |p| p.x <= p.y),
    ];
    let cloud = |update| {
        Rig::new(&format!("spawn: [Burst(1000), Box(4)], update: [{update}]")).step(DT).positions()
    };
    for (volume, survives) in volumes {
        assert_eq!(
            cloud(volume),
            cloud("").into_iter().filter(|&p| survives(p)).collect::<Vec<_>>(),
            "{volume}"
        );
    }
}

#[test]
fn modules_over_life_follow_their_curves() {
    let mut rig = Rig::new(
        "spawn: [Burst(1), Lifetime(2), Size(3), Color((1, 0.5, 1)), Rotation(90)],
         update: [
            SizeOverLife(Curve([(0, 1), (0.5, 3), (0.5, 5), (1, 0)])),
            ColorOverLife(Gradient([(0.5, (1, 1, 0)), (1, (0, 0, 1, 0))])),
            RotationOverLife(Curve([(0, 0), (1, 360)])),
            Flipbook(frames: 8, start: 4),
         ]",
    );
    assert_eq!(rig.step(0.5).floats("size"), [6.0]);
    assert_eq!(rig.values("color"), [Vec4::new(1.0, 0.5, 0.0, 1.0).into()]);
    assert_eq!(rig.step(1.0).floats("size"), [7.5]);
    assert_eq!(rig.values("color"), [Vec4::new(0.5, 0.25, 0.5, 0.5).into()]);
    assert!((rig.floats("rotation")[0].to_degrees() - 360.0).abs() < 1e-3);
    assert_eq!(rig.floats("frame"), [2.0]);

    let mut rig = one("", "Spin(90), Flipbook(frames: 8, fps: 10)");
    assert!((rig.run(4, 0.25).floats("rotation")[0] - FRAC_PI_2).abs() < 1e-6);
    assert_eq!(rig.floats("frame"), [2.0]);
}

#[test]
fn local_particles_follow_the_instance_and_world_particles_stay() {
    let turned = at(10.0).rotated(Quat::from_rotation_z(FRAC_PI_2)).scaled(Vec3::splat(2.0));
    for (space, expected) in [("World", [1.0, 0.0, 0.0]), ("Local", [10.0, 2.0, 0.0])] {
        let mut rig = Rig::new(&format!("space: {space}, spawn: [Burst(1), Point((1, 0, 0))]"));
        assert_near(rig.step(DT).place(turned).step(DT).positions()[0], expected, 1e-5);
    }
}

#[test]
fn a_module_keeps_its_frame_in_either_space() {
    let turned = at(10.0).rotated(Quat::from_rotation_z(FRAC_PI_2)).scaled(Vec3::splat(2.0));
    for space in ["World", "Local"] {
        let mut rig = Rig::new(&format!(
            "space: {space}, spawn: [Burst(1), Lifetime(9), Velocity((0, 1, 0))],
             update: [Gravity((0, -2, 0)), Force((0, 0, 1)), KillPlane(point: (7, 0, 0), normal: (1, 0, 0), space: World)]"
        ));
        assert_near(rig.place(turned).run(4, 0.25).positions()[0], [8.0, -1.0, 1.0], 1e-5);
        assert_eq!(rig.run(3, 0.25).count(), 0);
    }
}

#[test]
fn an_effect_is_the_same_ten_thousand_kilometres_away() {
    for (_, text) in shipped() {
        let [near, far] = [0.0, 1e7].map(|x| {
            let mut rig = Rig::of(&text);
            rig.place(at(x)).step(DT).place(at(x + 0.25)).run(20, DT);
            rig.effects
                .bounds(rig.id)
                .map(|bounds| (bounds.center - DVec3::X * x, bounds.half_extent))
        });
        let (near, far) = (near.unwrap_or_default(), far.unwrap_or_default());
        assert_near(near.0, far.0, 1e-6);
        assert_eq!(near.1, far.1);
    }
}

#[test]
fn a_trail_stays_precise_however_far_its_instance_travels() {
    let mut rig = Rig::new("spawn: [Rate(60), Lifetime(0.2), Point((0.001, 0, 0))]");
    rig.step(DT);
    for frame in 1..=2000 {
        rig.place(at(f64::from(frame) * 500.0)).step(1.0 / 64.0);
        let positions = rig.positions();
        assert!(
            positions[1..]
                .windows(2)
                .all(|pair| (pair[1].x - pair[0].x - 32000.0 / 60.0).abs() < 0.005),
            "{positions:?}"
        );
    }
}

#[test]
fn a_particle_that_turns_non_finite_dies_and_spares_the_bounds() {
    for attribute in ["position", "velocity", "size", "color", "custom"] {
        for poison in ["1 / (id % 2)", "sqrt(id % 2 - 0.5)"] {
            let mut rig = Rig::new(&format!(
                r#"attributes: {{"custom": 0}}, spawn: [Burst(40), Box(2)], update: [Set("{attribute}", "if(age > 0.15, {poison}, 0)")]"#
            ));
            assert_eq!(rig.step(0.1).count(), 40);
            assert_eq!(rig.step(0.1).count(), 20, "{attribute} = {poison}");
            assert!(rig.effects.bounds(rig.id).unwrap().half_extent.cmplt(DVec3::splat(3.0)).all());
        }
    }
    assert_eq!(Rig::new(r#"spawn: [Burst(4), Size("1 / id")]"#).step(DT).count(), 3);
}
