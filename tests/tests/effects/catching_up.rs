//! A warm-up or a seek costs what can still be seen.

use crate::*;
use framewright::particles::Status;
use proptest::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How often a particle asks for collisions in the first frame, which counts its updates, and how
/// many particles are left.
fn updates(settings: &str, spawn: &str, seek: Option<f32>) -> (usize, usize) {
    let fields = format!("spawn: [{spawn}, Velocity((1, 0, 0))], update: [CollideHost]");
    let (mut rig, calls) = (Rig::with(settings, &fields), Arc::new(AtomicUsize::new(0)));
    let counter = calls.clone();
    rig.effects.set_collision_query(move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        None
    });
    seek.into_iter().for_each(|age| rig.effects.seek(rig.id, age).unwrap());
    let count = rig.step(DT).count();
    (calls.load(Ordering::Relaxed), count)
}

#[test]
fn only_the_particles_that_can_outlive_it_are_simulated() {
    for (settings, spawn) in [
        ("", "Rate(100)"),
        ("fixed_step: 0.02,", "Rate(100)"),
        ("", r#"Rate("100 + sin(system.age * 9)")"#),
        (r#"parameters: {"k": 2},"#, r#"Rate(100), Lifetime("user.k * system.scale / 2")"#),
        ("", "Timing(0.1, Forever), Burst(10)"),
    ] {
        let warm = updates(&format!("warm_up: 600, {settings}"), spawn, None);
        for (calls, count) in [warm, updates(settings, spawn, Some(3600.0))] {
            assert!(count.abs_diff(100) <= 10 && calls < 6000, "{spawn}: {calls}, {count}");
        }
    }
    assert!(updates("warm_up: 10, exact_warm_up: true,", "Rate(100)", None).0 > 50_000);
}

#[test]
fn a_million_births_a_second_warm_up_for_ten_minutes() {
    let mut rig = Rig::with("warm_up: 600,", "capacity: 1000000, spawn: [Rate(1e6)]");
    assert!(rig.step(DT).count() > 980_000);
}

#[test]
fn particles_that_outlive_a_long_warm_up_take_longer_steps() {
    let mut rig = Rig::with(
        "warm_up: 600,",
        r#"capacity: 50000, attributes: {"steps": 0}, spawn: [Burst(50000), Lifetime(900), Velocity((1, 0, 0))],
        update: [Set("steps", "steps + 1")]"#,
    );
    assert_near(rig.step(DT).positions()[0], DVec3::X * (600.0 + f64::from(DT)), 0.05);
    let updates = rig.floats("steps")[0] * 50_000.0;
    assert!((1.2e8..1.5e8).contains(&updates), "{updates}");
}

#[test]
fn what_would_fly_apart_in_longer_steps_keeps_its_own_while_time_goes_on() {
    // Each goes round the unit circle.
    let circlings = [
        (r#"Velocity("cross((0, 3, 0), position)")"#, "Attractor(9)"),
        (r#"Velocity("cross((0, 10, 0), position)")"#, r#"Force("-100 * position")"#),
        ("", r#"Set("velocity", "cross((0, 0.02, 0), position)")"#),
        (
            r#"Set("w", "cross((0, 2, 0), position)")"#,
            r#"Set("w", "w - 4 * position * dt"), Set("position", "position + w * dt")"#,
        ),
    ];
    let emitter = |(name, (spawn, update)): (usize, &(&str, &str))| {
        format!(
            r#"(name: "{name}", capacity: 20000, attributes: {{"w": (0, 0, 0), "spent": 0}},
            spawn: [Burst(20000), Lifetime(900), Ring(1), {spawn}],
            update: [{update}, Set("spent", "spent + dt + system.fade * 0.001")]),"#
        )
    };
    let emitters: String = circlings.iter().enumerate().map(emitter).collect();
    let mut rig = Rig::of(&format!(
        r#"Effect(version: 1, warm_up: 600, emitters: [{emitters}],
        system: System(attributes: {{"fade": 1}}, update: [Set("fade", "fade - fade * 30 * dt")]))"#
    ));
    rig.step(DT);
    for (name, (_, update)) in ["0", "1", "2", "3"].into_iter().zip(circlings) {
        let radii: Vec<_> = rig.positions_of(name).iter().map(|it| it.length()).collect();
        assert_eq!(radii.len(), 20_000, "{update}");
        assert!(radii.iter().all(|radius| (radius - 1.0).abs() < 0.02), "{update}: {}", radii[0]);
        for clock in ["age", "spent"] {
            let Value::Float(seconds) = rig.values_of(name, clock)[0] else { panic!() };
            assert!((seconds - 600.0).abs() < 0.1, "{clock} is {seconds} with {update}");
        }
    }
}

#[test]
fn a_seek_past_the_end_completes_the_instance() {
    let mut rig = Rig::new("spawn: [Timing(3), Rate(9), Burst(5)]");
    rig.effects.seek(rig.id, 100.0).unwrap();
    rig.step(DT);
    assert_eq!(rig.effects.finished(), [rig.id]);
    assert_eq!(rig.effects.status(rig.id), Some(Status::Complete));
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn it_ends_with_the_particles_that_simulating_everything_gives(
        age in 0.1..40f32,
        lives in prop::array::uniform3(0.05..1.5f32),
        rule in prop::sample::select(&[
            "Rate(20)",
            r#"Rate("20 + 9 * sin(system.age)")"#,
            "Timing(0.02, Forever), Burst(1)",
            "Timing(0.7, Forever, 0.3), Burst(Range(1, 9), 0.1), Rate(3)",
        ][..]),
        step in prop::sample::select(&["", "fixed_step: 0.02,"][..]),
    ) {
        let [shell, star, tail] = lives;
        let [quick, exact] = [false, true].map(|is_exact| {
            let mut rig = Rig::of(&format!(
                r#"Effect(version: 1, {step} exact_warm_up: {is_exact}, emitters: [
                (name: "e", spawn: [{rule}, Lifetime(Range(0.04, {shell})), Cone(30, 9)], update: [Gravity]),
                (name: "f", spawn: [OnDeath("e", 2), Lifetime("{star} + source.lifetime"), Sphere(0.1, 2)]),
                (name: "g", capacity: 9999, spawn: [ForEach("emitters.f"), Rate(9), Lifetime({tail})])])"#
            ));
            rig.effects.seek(rig.id, age).unwrap();
            rig.step(DT);
            ["e", "f", "g"].map(|name| rig.positions_of(name))
        });
        for (quick, exact) in quick.into_iter().zip(exact) {
            prop_assert_eq!(quick.len(), exact.len());
            quick.into_iter().zip(exact).for_each(|(quick, exact)| assert_near(quick, exact, 1e-3));
        }
    }
}
