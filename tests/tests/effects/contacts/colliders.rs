//! Nothing tunnels, bounces follow their closed form, and moving colliders hit.

use super::*;
use framewright::glam::Quat;
use proptest::prelude::*;

#[test]
fn fast_sparks_do_not_pass_through_a_ball_of_any_size() {
    for (speed, radius) in [(60, 0.5), (1000, 0.02), (12, 0.001)] {
        for rate in RATES {
            let mut rig = Rig::new(&format!(
                "spawn: [Timing(1), Rate(97), Lifetime(9), Velocity(({speed}, 0, 0))],
                 update: [CollideSphere(radius: {radius}, center: (10, 0, 0))]"
            ));
            let found = rig.run(2 * rate, 1.0 / rate as f32).positions();
            assert!(
                found.len() > 90 && found.iter().all(|it| it.x < 10.0),
                "{speed} m/s at {rate} fps"
            );
        }
    }
}

#[test]
fn the_first_collider_on_the_path_is_hit_whatever_the_order_of_the_stack() {
    let wall = "CollidePlane(point: (3, 0, 0), normal: (-1, 0, 0), bounce: 0)";
    let ball = "CollideSphere(radius: 0.25, center: (2, 0, 0), bounce: 1)";
    let pit = "KillPlane(point: (2.5, 0, 0), normal: (-1, 0, 0))";
    for update in [
        [wall, ball, pit],
        [ball, wall, pit],
        [pit, wall, ball],
        [wall, r#"Kill("collided")"#, ball],
    ] {
        let mut rig = one("Velocity((100, 0, 0))", &update.join(", "));
        assert_near(rig.step(0.05).positions()[0], [-1.5, 0.0, 0.0], 1e-4);
    }
}

#[test]
fn an_elastic_ball_keeps_its_height_and_its_beat() {
    for (rate, by_host) in RATES.into_iter().flat_map(|rate| [(rate, false), (rate, true)]) {
        let floor = colliders(&[GROUND], by_host, "bounce: 1, friction: 0");
        let mut rig = one("Point((0, 2, 0)), Velocity((1, 0, 0))", &format!("Gravity, {floor}"))
            .among(&[GROUND]);
        let height = if by_host { 1.999 } else { 2.0 };
        let fall = f64::sqrt(2.0 * height / 9.81);
        let events = rig.listen(20, rate);
        assert_eq!(events.len(), 16, "at {rate} fps");
        for (event, number) in events.iter().zip(0..) {
            assert_near(
                event.position,
                [fall * f64::from(2 * number + 1), 2.0 - height, 0.0],
                0.01,
            );
            assert_near(event.velocity, [1.0, 9.81 * fall, 0.0], 0.005);
        }
    }
}

#[test]
fn drag_acts_on_a_bounce_as_on_the_flight_before_it() {
    for (drag, rate) in
        [2.0, 15.0, 60.0].into_iter().flat_map(|drag| RATES.map(|rate| (drag, rate)))
    {
        // It would stop after 3 m. Half of the 2 m that are left at the wall comes back.
        let mut rig = one(
            &format!("Velocity(({}, 0, 0))", 3.0 * drag),
            &format!("Drag({drag}), CollidePlane(point: (1, 0, 0), normal: (-1, 0, 0))"),
        );
        assert_eq!(rig.listen(6, rate).len(), 1);
        assert_near(rig.positions()[0], [0.0; 3], 1e-3);
    }
}

#[test]
fn a_collider_that_moves_in_any_way_knocks_still_particles_on() {
    type Move = fn(&mut Rig, f64);
    let by_parameter: Move =
        |rig, x| rig.effects.set_parameter(rig.id, "at", DVec3::X * x).unwrap();
    let by_array: Move =
        |rig, x| rig.effects.set_array(rig.id, "balls", "at", &[DVec3::X * x]).unwrap();
    let by_pose: Move = |rig, x| _ = rig.place(at(x));
    let by_itself: Move = |_, _| {};
    let ways = [
        (r#"CollideSphere(radius: 0.1, center: "user.at")"#, by_parameter),
        (r#"CollideSphere(radius: 0.1, center: "balls.at[0]")"#, by_array),
        ("CollideSphere(0.1)", by_pose),
        (r#"CollideBox(size: 0.2, center: "balls.at[0]")"#, by_array),
        ("CollideCapsule(0.1, (0, -1, 0), (0, 2, 0))", by_pose),
        ("CollidePlane(normal: (1, 0, 0))", by_pose),
        (r#"CollideSphere(radius: 0.1, center: "(10 * system.age, 0, 0)")"#, by_itself),
        (r#"CollideSphere("10 * age")"#, by_itself),
    ];
    for ((collider, move_to), rate) in ways.iter().flat_map(|way| RATES.map(|rate| (way, rate))) {
        let mut rig = Rig::with(
            r#"parameters: {"at": Position(0, 0, 0)}, arrays: {"balls": {"at": Position}},"#,
            &format!(
                "report: [Collision], spawn: [Burst(1), Lifetime(9), Point((3.33, 0, 0))], update: [{collider}]"
            ),
        );
        let mut collisions = 0;
        for frame in 1..=rate {
            move_to(&mut rig, if frame == 1 { 0.0 } else { 10.0 * frame as f64 / rate as f64 });
            collisions += rig.step(1.0 / rate as f32).effects.events().len();
        }
        assert_eq!(collisions, 1, "{collider} at {rate} fps");
        assert_near(rig.vectors("velocity")[0], [15.0, 0.0, 0.0], 0.01);
        assert_near(rig.positions()[0], [13.41, 0.0, 0.0], 0.1);
    }
}

#[test]
fn a_turning_plane_bats_a_particle() {
    let mut rig = one("Point((2, 1, 0))", "CollidePlane(bounce: 1, friction: 0)");
    for frame in 0..20 {
        rig.place(Transform::IDENTITY.rotated(Quat::from_rotation_z(frame as f32 / 30.0))).step(DT);
    }
    // At two radians a second, the plane arrives there with twice the distance for its speed.
    assert_near(rig.vectors("velocity")[0], [-4.0, 8.0, 0.0], 0.27);
}

#[test]
fn a_collider_that_is_teleported_or_not_swept_only_pushes_particles_out() {
    for (swept, teleports) in [(true, true), (false, false)] {
        let mut rig =
            one("Point((3.5, 0, 0))", &format!("CollideSphere(radius: 1, swept: {swept})"));
        rig.step(DT).place(at(3.0));
        if teleports {
            rig.effects.teleport(rig.id, at(3.0)).unwrap();
        }
        assert!(rig.listen(1, 60).is_empty());
        assert_near(rig.positions()[0], [4.0, 0.0, 0.0], 1e-5);
    }
    let ball = "CollideSphere(0.1, (2, 0, 0), 0.5, 0.2, 0.5, World, false)";
    assert_near(
        one("Velocity((100, 0, 0))", ball).step(0.05).positions()[0],
        [5.0, 0.0, 0.0],
        1e-5,
    );
}

#[test]
fn a_shape_whose_formula_jumps_sweeps_only_where_it_travels() {
    for center in [
        "(floor(system.age * 2.1) * 10 - 5, 0, 0)",
        "(system.age % 0.47 * 20 - 4.7, 5 * sin(system.age % 0.47 / 0.47 * pi), 0)",
        "if(age < 0.31, (-5, 0, 0), (5, 0, 0))",
    ] {
        for (shape, rate) in
            ["CollideSphere", "KillSphere"].iter().flat_map(|it| RATES.map(|rate| (it, rate)))
        {
            let mut rig = one("", &format!(r#"{shape}(0.5, "{center}")"#));
            assert!(rig.listen(1, rate).is_empty(), "{center} at {rate} fps");
            assert_eq!(rig.positions(), [DVec3::ZERO], "{shape} at {center} at {rate} fps");
        }
    }
    for rate in RATES {
        let mut rig = one("", r#"KillSphere(0.1, "(system.age % 0.47 * 90 - 21, 0, 0)")"#);
        assert_eq!(rig.run(rate / 3, 1.0 / rate as f32).count(), 0, "at {rate} fps");
    }
}

#[test]
fn nothing_presses_a_particle_through_a_floor() {
    let ball = r#"CollideSphere(1, "(0, 3 - system.age * 4, 0)")"#;
    let press = r#"CollidePlane("(0, 2 - system.age * 4, 0)", (0, -1, 0))"#;
    for update in [ball, press]
        .map(|it| [format!("CollidePlane, {it}"), format!("Gravity, {it}, CollidePlane")])
        .concat()
    {
        for rate in RATES {
            let spawn = r#"Burst(60), Lifetime(9), Point("(id * id / 4000, id % 2 * 0.5, 0)")"#;
            let mut rig = Rig::new(&format!("spawn: [{spawn}], update: [{update}]"));
            for _ in 0..2 * rate {
                let heights = rig.step(1.0 / rate as f32).positions().into_iter().map(|it| it.y);
                let lowest = heights.fold(0.0, f64::min);
                assert!(lowest > -1e-4 && rig.count() == 60, "{update} at {rate} fps: {lowest}");
            }
        }
    }
}

#[test]
fn a_ball_that_rolls_over_the_ground_scatters_what_lies_there() {
    for rate in RATES {
        let mut rig = Rig::new(
            r#"spawn: [Burst(50), Lifetime(9), Box((1, 0, 0.4), (4, 0, 0))], update: [Gravity, CollidePlane,
            CollideSphere(radius: 0.5, center: "(5 * system.age, 0.3, 0)")]"#,
        );
        for frame in 1..=2 * rate {
            let center = DVec3::new(5.0 * frame as f64 / rate as f64, 0.3, 0.0);
            for position in rig.step(1.0 / rate as f32).positions() {
                assert!(
                    position.y > -1e-3 && position.distance(center) > 0.49,
                    "{position} at {rate} fps"
                );
            }
        }
        assert!(rig.positions().iter().all(|it| it.distance(DVec3::X * 4.0) > 1.0));
    }
}

/// A closed room around the origin: a leaning tetrahedron, or a box.
fn room() -> impl Strategy<Value = Vec<Wall>> {
    let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let tetrahedron = corners.map(|corner| DVec3::from(corner).normalize()).to_vec();
    let cube = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect();
    (prop_oneof![Just(tetrahedron), Just(cube)], 0.0..3.0f32, 1.0..4.0f64).prop_map(
        |(normals, angle, size)| {
            let turn =
                Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), angle).as_dquat().normalize();
            normals.into_iter().map(|normal| (turn * normal, -size)).collect()
        },
    )
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn no_particle_leaves_a_room_or_enters_a_ball_or_gains_energy(
        walls in room(),
        by_host in any::<bool>(),
        (bounce, friction) in prop_oneof![Just((1.0, 0.0)), (0.0..1.0f64, 0.0..1.0f64)],
        speed in prop_oneof![1.0..10.0f64, 10.0..200.0f64],
        rate in 20..=120usize,
    ) {
        let material = format!("bounce: {bounce}, friction: {friction}");
        let mut rig = Rig::new(&format!(
            "spawn: [Burst(48), Lifetime(9), Sphere(radius: 0.6, speed: {speed}, surface: true)],
             update: [Gravity, CollideSphere(radius: 0.5, {material}), {}]",
            colliders(&walls, by_host, &material),
        ))
        .among(&walls);
        let most = speed * speed / 2.0 + 9.81 * 0.6;
        for _ in 0..3 * rate {
            let positions = rig.step(1.0 / rate as f32).positions();
            prop_assert_eq!(positions.len(), 48);
            for (position, velocity) in positions.into_iter().zip(rig.vectors("velocity")) {
                let clearance = walls.iter().map(|&(normal, level)| position.dot(normal) - level);
                prop_assert!(clearance.fold(position.length() - 0.5, f64::min) > -0.004, "{position}");
                let energy = f64::from(velocity.length_squared()) / 2.0 + 9.81 * position.y;
                prop_assert!(energy < most * 1.01 + 0.3, "{energy} of {most}");
            }
        }
    }

    #[test]
    fn bounces_off_a_slope_and_a_ball_agree_at_two_rates(
        (bounce, friction, drag) in (0.0..0.9f64, 0.0..0.8f64, 0.0..1.0f64),
        slope in -0.3..0.3f64,
        slow in 20..40usize,
    ) {
        let material = format!("bounce: {bounce}, friction: {friction}");
        let [coarse, fine] = [slow, 240].map(|rate| {
            let mut rig = Rig::new(&format!(
                "spawn: [Burst(40), Lifetime(9), Point((0, 2, 0)), Cone(angle: 20, speed: 6, axis: (1, 0, 0))],
                 update: [Gravity, Drag({drag}), CollidePlane(normal: ({slope}, 1, 0), {material}),
                    CollideSphere(radius: 20, center: (24, 0, 0), {material})]"
            ));
            rig.run(3 * rate, 1.0 / rate as f32).positions()
        });
        let extent = fine.iter().map(|position| position.length()).fold(4.0, f64::max);
        coarse.iter().zip(&fine).for_each(|(&a, &b)| assert_near(a, b, 0.03 * extent));
    }
}
