//! Forces give the same motion at any frame rate: that of a closed form, or of a fine integration.

use crate::*;
use proptest::prelude::*;
use proptest::sample::select;

const RATES: [usize; 4] = [20, 30, 60, 240];

fn one(spawn: &str, update: &str) -> Rig {
    Rig::new(&format!("spawn: [Burst(1), Lifetime(100), {spawn}], update: [{update}]"))
}

fn tuple(vector: DVec3) -> String {
    format!("({}, {}, {})", vector.x, vector.y, vector.z)
}

fn vector(most: f64) -> impl Strategy<Value = DVec3> {
    [-most..most, -most..most, -most..most].prop_map(DVec3::from)
}

#[test]
fn snow_falls_as_fast_in_any_order_of_modules_and_at_any_frame_rate() {
    for forces in [
        "Gravity, Drag(10)",
        "Drag(10), Gravity",
        "Drag(4), Gravity, SizeOverLife(2), Wind(air: 0, rate: 6)",
        "Drag(Range(10, 10.0001)), Force((0, -9.81, 0))",
        "Gravity, KillSphere(radius: 99, outside: true), Drag(10)",
        "CollidePlane(point: (0, -99, 0)), Drag(10), Gravity",
        r#"Drag(10), Set("velocity.y", "velocity.y - 9.81 * dt")"#,
        r#"Set("velocity", "velocity + (0, -9.81, 0) * dt"), Drag(10)"#,
        r#"Gravity, Set("velocity", "max(velocity, -50)"), Drag(10)"#,
        r#"Drag(10), Set("velocity.x", 0), Gravity"#,
    ] {
        for rate in RATES {
            let mut rig = one("", forces);
            let fallen = -rig.run(5 * rate, 1.0 / rate as f32).positions()[0].y;
            let speed = -rig.vectors("velocity")[0].y;
            assert!((fallen - 4.8069).abs() < 1e-3, "{forces} at {rate} fps: {fallen} m");
            assert!((speed - 0.981).abs() < 1e-4, "{forces} at {rate} fps: {speed} m/s");
        }
    }
}

#[test]
fn drag_of_any_strength_stops_a_particle_in_its_own_distance() {
    for drag in [-0.5, 1e-9, 1e-4, 0.3, 8.0, 70.0, 900.0, 1e6, 1e20] {
        for rate in [1, 20, 240] {
            let mut rig = one("Velocity((5, 0, 0))", &format!("Drag({drag:e})"));
            let expected = 5.0 * -f64::exp_m1(-drag) / drag;
            let found = rig.run(rate, 1.0 / rate as f32).positions()[0].x;
            assert!((found / expected - 1.0).abs() < 1e-4, "Drag({drag}) at {rate} fps: {found}");

            let own = format!(r#"Drag("{drag:e} * (1 + id)")"#);
            let found =
                one("Velocity((5, 0, 0))", &own).run(rate, 1.0 / rate as f32).positions()[0].x;
            assert!((found / expected - 1.0).abs() < 3e-3, "{own} at {rate} fps: {found}");
        }
    }
}

#[test]
fn orbits_and_springs_keep_their_energy_for_a_minute() {
    type Potential = fn(f64) -> f64;
    let spring: Potential = |distance| 4.5 * distance * distance;
    let fields: [(&str, Potential); 5] = [
        ("Attractor(6)", |distance| 6.0 * distance),
        (r#"Force("position * -9")"#, spring),
        (r#"Set("velocity", "velocity - position * 9 * dt")"#, spring),
        (r#"Set("pull", "position * -9"), Force("pull")"#, spring),
        (r#"Force("position * -20 / pow(length(position), 3)")"#, |distance| -20.0 / distance),
    ];
    for ((force, potential), rate) in fields.iter().flat_map(|it| RATES.map(|rate| (it, rate))) {
        let mut rig = Rig::new(&format!(
            r#"attributes: {{"pull": (0, 0, 0)}}, update: [{force}],
            spawn: [Burst(1), Lifetime(100), Point((2, 0, 0)), Velocity((0, 0, 3))]"#
        ));
        for _ in 0..60 {
            let distance = rig.run(rate, 1.0 / rate as f32).positions()[0].length();
            let kinetic = f64::from(rig.vectors("velocity")[0].length_squared()) / 2.0;
            let share = (kinetic + potential(distance)) / (4.5 + potential(2.0));
            assert!((share - 1.0).abs() < 0.01, "{force} at {rate} fps has {share} of its energy");
        }
    }
}

#[test]
fn quick_springs_and_tight_orbits_keep_their_beat() {
    // Each goes round a circle of half a metre at six radians a second.
    for force in [
        "Attractor(18)",
        "Vortex(strength: 0, pull: 18)",
        r#"Force("position * -36")"#,
        r#"Set("velocity", "velocity - position * 36 * dt")"#,
    ] {
        for rate in [20, 24, 30, 45, 50, 60, 144, 240] {
            let mut rig = one("Point((0.5, 0, 0)), Velocity((0, 0, 3))", force);
            for frame in 1..=5 * rate {
                let (sin, cos) = (6.0 * f64::from(frame) / f64::from(rate)).sin_cos();
                let found = rig.step(1.0 / rate as f32).positions()[0];
                let error = (found * 2.0).distance(DVec3::new(cos, 0.0, sin));
                assert!(error < 0.03, "{force} is {error} off in frame {frame} at {rate} fps");
            }
        }
    }
}

#[test]
fn forces_that_follow_the_velocity_brake_and_turn_as_their_closed_forms_say() {
    for rate in [20, 24, 30, 50, 60, 240] {
        let play = |force, seconds: usize| {
            let mut rig = one("Velocity((10, 0, 0))", force);
            let position = rig.run(seconds * rate, 1.0 / rate as f32).positions()[0];
            (position.x, f64::from(rig.vectors("velocity")[0].length()))
        };
        for (found, expected) in [
            (play(r#"Force("velocity * -10")"#, 2).0, 1.0),
            (play(r#"Drag("2 * length(velocity)")"#, 2).0, 41f64.ln() / 2.0),
            (play(r#"Force("cross(velocity, (0, 5, 0))")"#, 20).1, 10.0),
        ] {
            assert!(
                (found / expected - 1.0).abs() < 0.02,
                "{found}, not {expected}, at {rate} fps"
            );
        }
    }
}

/// The largest distance of a particle from `path`, a function of time, in frames at each of several rates.
fn worst_error(spawn: &str, update: &str, seconds: usize, path: impl Fn(f64) -> DVec3) -> f64 {
    let errors = [20, 24, 30, 50, 60, 144, 240].map(|rate| {
        let mut rig = Rig::new(&format!(
            r#"attributes: {{"k": 0, "w": (0, 0, 0)}},
            spawn: [Burst(1), Lifetime(100), {spawn}], update: [{update}]"#
        ));
        let error = |frame: usize| {
            rig.step(1.0 / rate as f32).positions()[0].distance(path(frame as f64 / rate as f64))
        };
        (1..=seconds * rate).map(error).fold(0.0, f64::max)
    });
    errors.into_iter().fold(0.0, f64::max)
}

#[test]
fn quadratic_drag_of_any_spelling_brakes_a_bullet_as_its_closed_form_says() {
    for update in [
        r#"Drag("2 * length(velocity)")"#,
        r#"Force("-2 * length(velocity) * velocity")"#,
        r#"Force("normalize(velocity) * dot(velocity, velocity) * -2", World)"#,
        r#"Force("-2 * abs(velocity) * velocity")"#,
        r#"Set("k", "2 * length(velocity)"), Drag("k")"#,
        r#"Set("w", "velocity"), Set("w", "w * length(w)"), Gravity("w * -2")"#,
    ] {
        for speed in [3.0, 30.0, 300.0] {
            let path = |time: f64| DVec3::X * (2.0 * speed * time).ln_1p() / 2.0;
            let error = worst_error(&format!("Velocity(({speed}, 0, 0))"), update, 1, path);
            assert!(error < 0.03 * path(1.0).x, "{update} from {speed} m/s is {error} m off");
        }
    }
}

#[test]
fn a_force_that_is_linear_in_the_velocity_keeps_to_its_closed_form_however_strong() {
    for rate in [3.0, 45.0, 600.0] {
        let fall = |time: f64| {
            let braked = -(-rate * time).exp_m1() / rate;
            DVec3::new(10.0 * braked, -9.81 / rate * (time - braked), 0.0)
        };
        for drag in [
            r#"Force("-K * velocity")"#,
            r#"Force("-K * velocity * (1, 1, 0)")"#,
            r#"Set("w", "velocity / -2"), Force("if(velocity.z > 1, 0, w * K)"), Drag("K / 2")"#,
            r#"Wind("(0, 0, velocity.z)", K)"#,
        ] {
            let update = format!("{}, Gravity", drag.replace('K', &rate.to_string()));
            let error = worst_error("Velocity((10, 0, 0))", &update, 1, fall);
            assert!(error < 3e-3 * fall(1.0).length(), "{update} is {error} m off");
        }
    }
    let helix = |t: f64| DVec3::new((20.0 * t).sin() / 2.0, t, (1.0 - (20.0 * t).cos()) / 2.0);
    let magnet = r#"Force("cross(velocity, (0, 20, 0))")"#;
    assert!(worst_error("Velocity((10, 1, 0))", magnet, 10, helix) < 2e-3);
}

#[test]
fn a_force_in_the_frame_of_a_turned_instance_is_turned_with_it() {
    // A quarter turn about Y makes each of these the force that follows it.
    for (turned, plain) in [
        ("velocity * -9", "(velocity.z, velocity.y, -velocity.x) * -9"),
        (
            "velocity * -length(velocity)",
            "(velocity.z, velocity.y, -velocity.x) * -length(velocity)",
        ),
        ("position * -9", "(position.z, position.y, -position.x) * -9"),
        ("position * (id - 9)", "(position.z, position.y, -position.x) * -9"),
    ] {
        let ends = [(turned, "Local", 20), (plain, "World", 1000)].map(|(force, space, rate)| {
            let spawn = r#"Set("velocity", (3, 2, 1))"#;
            let mut rig = one(spawn, &format!(r#"Force("{force}", {space})"#));
            let turn = framewright::glam::Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
            rig.place(at(0.0).rotated(turn)).run(rate, 1.0 / rate as f32).positions()[0]
        });
        assert_near(ends[0], ends[1], 0.01 * ends[1].length());
    }
}

#[test]
fn a_force_that_divides_by_the_speed_neither_holds_nor_throws_a_particle_at_rest() {
    for (force, acceleration) in [(-4.0, 5.81), (4.0, 13.81), (-20.0, 0.0)] {
        let update = format!(r#"Gravity, Force("normalize(velocity) * {force}")"#);
        let error = worst_error("", &update, 2, |t| DVec3::NEG_Y * acceleration * t * t / 2.0);
        assert!(error < 0.1 + 0.1 * acceleration, "{update} is {error} m off");
    }
}

#[test]
fn a_spring_keeps_its_beat_at_every_rate_and_beside_any_other_force() {
    for spring in [
        r#"Force("-100 * position")"#,
        r#"Force("-100 * world_position"), CurlNoise(0.0001)"#,
        r#"Attractor(0.0001), Set("w", "position * 100"), Force("-w")"#,
        r#"Set("velocity", "velocity - 100 * position * dt")"#,
        r#"Force("-100 * position"), Drag("0.00001 * length(velocity)")"#,
    ] {
        let error = worst_error("Point((1, 0, 0))", spring, 5, |t| DVec3::X * (10.0 * t).cos());
        assert!(error < 0.02, "{spring} is {error} m off");
    }
}

#[test]
fn short_steps_give_the_same_bits_beside_an_instance_that_takes_long_ones() {
    let [alone, together] = [1.0, 3.0].map(|time_scale| {
        let mut rig =
            one("Sphere(1, 3)", r#"Attractor(9), Drag(Range(1, 2)), Force("velocity - position")"#);
        let other = rig.spawn(InstanceDesc::default());
        rig.effects.set_time_scale(other, time_scale).unwrap();
        rig.run(60, DT).positions()
    });
    assert_eq!(alone, together);
}

#[test]
fn a_force_after_a_collider_waits_for_it_if_it_reads_the_collision() {
    let update = r#"CollidePlane(bounce: 1), Drag("if(collided, 100, 0)")"#;
    let mut rig = one("Point((0, 1, 0)), Velocity((0, -3, 0))", update);
    assert_near(rig.step(0.25).vectors("velocity")[0], [0.0, -3.0, 0.0], 0.0);
    assert_near(rig.step(0.25).vectors("velocity")[0], [0.0; 3], 1e-6);
    assert_near(rig.positions()[0], [0.0, 0.5, 0.0], 1e-6);
}

#[test]
fn forces_in_order_each_change_the_velocity_in_turn() {
    let left = (-1.0f64).exp();
    for (forces, speed) in [("Gravity, Drag(10)", 0.981 * left), ("Drag(10), Gravity", 0.981)] {
        let mut rig = Rig::new(&format!("forces: InOrder, spawn: [Burst(1)], update: [{forces}]"));
        assert_near(rig.step(0.1).vectors("velocity")[0], [0.0, -speed, 0.0], 1e-6);
        assert_near(rig.positions()[0], [0.0, -speed * 0.05, 0.0], 1e-6);
    }
}

/// A module, and the acceleration that it gives at a time, a position and a velocity.
#[derive(Clone, Debug)]
enum Force {
    Gravity(DVec3),
    Wind(DVec3, f64),
    Spring(f64),
    Gusts(DVec3, f64),
    FadingDrag(f64),
    QuadraticDrag(f64),
    Magnet(DVec3),
    Attractor(f64),
    Vortex(f64, f64),
}

/// The middle of attractors and vortices, where they are not smooth. No particle gets there.
const CENTER: DVec3 = DVec3::new(60.0, 0.0, 0.0);

impl Force {
    fn text(&self) -> String {
        let center = tuple(CENTER);
        match *self {
            Self::Gravity(pull) => format!("Gravity({})", tuple(pull)),
            Self::Wind(DVec3::ZERO, rate) => format!("Drag({rate})"),
            Self::Wind(air, rate) => format!("Wind({}, {rate})", tuple(air)),
            Self::Spring(k) => format!(r#"Set("velocity", "velocity - position * {k} * dt")"#),
            Self::Gusts(push, pace) => format!(r#"Force("{} * sin(age * {pace})")"#, tuple(push)),
            Self::FadingDrag(rate) => format!("Drag(Curve([(0, {rate}), (0.02, 0)]))"),
            Self::QuadraticDrag(k) => format!(r#"Drag("{k} * length(velocity)")"#),
            Self::Magnet(field) => format!(r#"Force("cross(velocity, {})")"#, tuple(field)),
            Self::Attractor(strength) => format!("Attractor({strength}, {center})"),
            Self::Vortex(push, pull) => format!("Vortex({push}, {pull}, (0, 1, 0), {center})"),
        }
    }

    fn acceleration(&self, time: f64, position: DVec3, velocity: DVec3) -> DVec3 {
        match *self {
            Self::Gravity(pull) => pull,
            Self::Wind(air, rate) => (air - velocity) * rate,
            Self::Spring(k) => -position * k,
            Self::Gusts(push, pace) => push * (time * pace).sin(),
            Self::FadingDrag(rate) => -velocity * rate * (1.0 - time / 2.0),
            Self::QuadraticDrag(k) => -velocity * velocity.length() * k,
            Self::Magnet(field) => velocity.cross(field),
            Self::Attractor(strength) => (CENTER - position).normalize() * strength,
            Self::Vortex(push, pull) => {
                let along = DVec3::Y.cross(position - CENTER).normalize();
                along * push + DVec3::Y.cross(along) * pull
            }
        }
    }
}

fn constant_force() -> impl Strategy<Value = Force> {
    prop_oneof![
        vector(20.0).prop_map(Force::Gravity),
        (0.01..40.0).prop_map(|rate| Force::Wind(DVec3::ZERO, rate)),
        (vector(5.0), 0.01..10.0).prop_map(|(air, rate)| Force::Wind(air, rate)),
    ]
}

fn smooth_force() -> impl Strategy<Value = Force> {
    prop_oneof![
        vector(6.0).prop_map(Force::Gravity),
        (vector(5.0), 0.01..10.0).prop_map(|(air, rate)| Force::Wind(air, rate)),
        (1.0..40.0).prop_map(Force::Spring),
        (vector(10.0), 1.0..8.0).prop_map(|(push, pace)| Force::Gusts(push, pace)),
        (0.1..8.0).prop_map(Force::FadingDrag),
        (0.01..4.0).prop_map(Force::QuadraticDrag),
        vector(8.0).prop_map(Force::Magnet),
        (-5.0..5.0).prop_map(Force::Attractor),
        (-5.0..5.0, 0.0..3.0).prop_map(|(push, pull)| Force::Vortex(push, pull)),
    ]
}

fn thrown(velocity: DVec3, forces: &[Force]) -> Rig {
    let update: Vec<_> = forces.iter().map(Force::text).collect();
    one(&format!("Velocity({})", tuple(velocity)), &update.join(", "))
}

/// The position after two seconds by the midpoint rule in tiny steps, and the farthest on the way.
fn integrate(mut velocity: DVec3, forces: &[Force]) -> (DVec3, f64) {
    const STEP: f64 = 2e-4;
    let (mut position, mut extent) = (DVec3::ZERO, 0.0f64);
    let pull = |t, x, v| forces.iter().map(|force| force.acceleration(t, x, v)).sum::<DVec3>();
    for time in (0..10_000).map(|step| f64::from(step) * STEP) {
        let middle = velocity + pull(time, position, velocity) * STEP / 2.0;
        velocity += pull(time + STEP / 2.0, position + velocity * STEP / 2.0, middle) * STEP;
        position += middle * STEP;
        extent = extent.max(position.length());
    }
    (position, extent)
}

fn random_effect() -> impl Strategy<Value = String> {
    let timing = select(vec!["Burst(30)", "Rate(17.3)", "Burst(count: 20, at: 0.33)"]);
    let shape = select(vec![
        "Sphere(radius: 0.5, speed: Range(1, 3))",
        "Cone(angle: 40, speed: 6), InheritVelocity(0.5)",
        "Ring(radius: 1, width: 0.3), Velocity((0, Range(1, 2), 0))",
    ]);
    let module = select(vec![
        "Gravity",
        "Force((1, 0, 2))",
        "Drag(Range(0.5, 12))",
        "Drag(Curve([(0, 0), (0.3, 5)]))",
        r#"Wind(air: "(user.gust, 0, sin(system.age * 3))", rate: 3)"#,
        r#"Force("(0, 8 * cos(emitter.age * 4), 0)")"#,
        "Vortex(strength: 2, pull: 1, center: (9, 0, 0))",
        "CurlNoise(strength: 1.5, frequency: 0.4, drift: (0, 1, 0))",
        "Attractor(strength: 4, center: (0, 9, 0), radius: 30)",
        "KillSphere(radius: 500, outside: true)",
        r#"SizeOverLife("1 - life")"#,
    ]);
    let parts =
        (timing, shape, prop::collection::vec(module, 1..5), select(vec!["World", "Local"]));
    parts.prop_map(|(timing, shape, update, space)| {
        let update = update.join(", ");
        let fields =
            format!("space: {space}, spawn: [{timing}, Lifetime(5), {shape}], update: [{update}]");
        effect_text(r#"parameters: {"gust": 0},"#, &fields)
    })
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn constant_forces_follow_their_closed_form_through_uneven_steps(
        velocity in vector(20.0),
        forces in prop::collection::vec(constant_force(), 1..5),
        steps in prop::collection::vec(0.004..0.05f32, 1..60),
    ) {
        let at = |velocity| forces.iter().map(|it| it.acceleration(0.0, DVec3::ZERO, velocity)).sum();
        let (pull, rate): (DVec3, f64) = (at(DVec3::ZERO), (at(DVec3::ZERO) - at(DVec3::X)).x);
        let time: f64 = steps.iter().map(|&step| f64::from(step)).sum();
        let expected = if rate > 1e-6 {
            pull / rate * time - (velocity - pull / rate) * (-rate * time).exp_m1() / rate
        } else {
            velocity * time + pull * time * time / 2.0
        };
        let mut rig = thrown(velocity, &forces);
        steps.iter().for_each(|&step| _ = rig.step(step));
        assert_near(rig.positions()[0], expected, 1e-4 * (1.0 + expected.length()));
    }

    #[test]
    fn smooth_forces_stay_within_three_percent_of_a_fine_integration(
        velocity in vector(8.0),
        forces in prop::collection::vec(smooth_force(), 1..4),
        rate in prop_oneof![Just(20), 20..=240usize],
    ) {
        let (expected, extent) = integrate(velocity, &forces);
        let found = thrown(velocity, &forces).run(2 * rate, 1.0 / rate as f32).positions()[0];
        assert_near(found, expected, 0.03 * extent);
    }

    #[test]
    fn random_effects_on_the_move_agree_at_two_rates(text in random_effect(), slow in 20..40usize) {
        let [coarse, fine] = [slow, 240].map(|rate| {
            // The first step starts where the instance is put, so both rates share a tiny one.
            let mut rig = Rig::of(&text);
            rig.step(1e-4);
            for time in (1..=2 * rate).map(|frame| frame as f32 / rate as f32) {
                let turn = framewright::glam::Quat::from_rotation_z(time / 2.0);
                rig.effects.set_parameter(rig.id, "gust", 3.0 * time).unwrap();
                rig.place(at(time.into()).rotated(turn)).step(1.0 / rate as f32);
            }
            rig.positions()
        });
        let extent = fine.iter().map(|position| position.length()).fold(0.0, f64::max);
        prop_assert!(coarse.len() == fine.len() && fine.len() >= 20);
        coarse.iter().zip(&fine).for_each(|(&a, &b)| assert_near(a, b, 0.03 * extent));
    }
}
