//! An effect that has run for a long time behaves like a new one.

use crate::*;
use std::f64::consts::TAU;

/// Each is a whole number of all the periods here, and exact as an `f32`.
const AGES: [f32; 3] = [60.0, 100.0 * 3600.0, 1000.0 * 3600.0];
const STEP: f32 = 1.0 / 64.0;

#[test]
fn a_looping_rate_gives_as_many_particles_after_any_time() {
    for age in AGES {
        let mut rig = Rig::new(
            "capacity: 9999, spawn: [Timing(duration: 0.5, loops: Forever), Rate(Curve([(0, 0), (1, 2000)])), Lifetime(2)]",
        );
        assert!(rig.step(age).run(180, DT).count().abs_diff(2000) < 20, "{age}: {}", rig.count());
    }
}

/// Follows an expression through a little over 16 s, in which the clock's base changes, as the
/// system stage, a birth and an update see it.
fn follow(expression: &str, timing: &str, age: f32) -> Vec<[f32; 3]> {
    let in_system = if expression.contains("emitter.") { "0" } else { expression };
    let mut rig = Rig::with(
        &format!(
            r#"parameters: {{"k": 3}}, system: (attributes: {{"x": 0}}, update: [Set("x", "{in_system}")]),"#
        ),
        &format!(
            r#"attributes: {{"born": 0, "now": 0}}, spawn: [{timing} Rate(128), Lifetime(0.02),
            Set("born", "{expression}")], update: [Set("now", "{expression}")]"#
        ),
    );
    if age > 0.0 {
        rig.step(age);
    }
    let sample = |_| {
        rig.step(STEP);
        let Ok(Value::Float(x)) = rig.effects.system_value(rig.id, "x") else { panic!() };
        [x, *rig.floats("born").last().unwrap(), *rig.floats("now").last().unwrap()]
    };
    (0..1100).map(sample).collect()
}

#[test]
fn periodic_functions_of_the_clocks_repeat_after_any_time() {
    let looping = "Timing(duration: 0.75, loops: Forever, delay: 0.007),";
    for (expression, timing) in [
        ("sin(system.age * 2 * pi)", ""),
        ("cos(1 - 2 * pi * system.age / user.k)", ""),
        ("fract(0.01 + system.age * 2.5)", ""),
        ("(system.age + 0.01) % 3", ""),
        ("floor(system.age * 8 + 0.01) % user.k", ""),
        ("ceil(system.age / 5 + 0.001) % 2", ""),
        ("sin(emitter.age * pi)", ""),
        ("emitter.progress + 2 * emitter.age", looping),
        ("emitter.loop % 4", looping),
    ] {
        let young = follow(expression, timing, 0.0);
        for age in AGES {
            for (n, (young, old)) in young.iter().zip(follow(expression, timing, age)).enumerate() {
                let is_same = young.iter().zip(old).all(|(young, old)| (young - old).abs() < 2e-3);
                assert!(is_same, "{expression}, step {n} after {age} s: {old:?}, not {young:?}");
            }
        }
    }
}

#[test]
fn a_phase_keeps_to_its_closed_form_whatever_its_rate() {
    for age in AGES {
        for (n, found) in follow("sin(system.age * 3.7)", "", age).into_iter().enumerate() {
            let time = f64::from(age) + (n + 1) as f64 * f64::from(STEP);
            // A turn is `2 * pi` as the language has it.
            let turns = time * f64::from(3.7f32) / f64::from(TAU as f32);
            let error = found.map(|it| (f64::from(it) - (turns.fract() * TAU).sin()).abs());
            assert!(error.iter().all(|&it| it < 1e-3), "{error:?} at {time}");
        }
    }
}

#[test]
fn noise_drifts_and_hashes_change_as_smoothly_and_as_often_after_any_time() {
    for age in AGES {
        let noise = follow("noise((0.3, 0.6, 0.1) - (1, 0.7, 0) * system.age)", "", age);
        let changes: Vec<_> =
            noise.windows(2).map(|pair| (pair[1][2] - pair[0][2]).abs()).collect();
        assert!(changes.iter().all(|&it| it < 0.1), "{age}");
        assert!(changes.iter().filter(|&&it| it == 0.0).count() < 5, "{age}");
        let flicker = follow("hash(system.age * 16 + 0.1)", "", age);
        assert_eq!(flicker.chunk_by(|a, b| a[2] == b[2]).count(), 276, "{age}");
    }
}

#[test]
fn each_loop_bursts_at_its_start_with_a_count_of_its_own_after_any_time() {
    for age in AGES {
        let mut rig = Rig::new(
            r#"spawn: [Timing(0.1, Forever), Burst(Range(1, 300)), Lifetime(0.09), Size("emitter.progress")]"#,
        );
        rig.step(age).step(0.1);
        let mut counts = Vec::new();
        for _ in 0..400 {
            assert!(rig.step(0.05).floats("size").iter().all(|&progress| progress < 0.01), "{age}");
            counts.push(rig.count());
        }
        counts.retain(|&count| count > 0);
        counts.dedup();
        assert!(counts.len() > 190, "{age}: {counts:?}");
    }
}

#[test]
fn patterns_of_ids_hold_after_billions_of_births() {
    for age in AGES {
        let mut rig = Rig::new(
            r#"attributes: {"again": 0}, spawn: [Rate(1000), Lifetime(0.1), Size("id % 3")],
            update: [Set("again", "id % 3")]"#,
        );
        let sizes = rig.step(age).run(9, DT).floats("size");
        assert!(sizes.len() > 90 && sizes == rig.floats("again"));
        assert!(sizes.windows(2).all(|pair| pair[1] == (pair[0] + 1.0) % 3.0), "{age}: {sizes:?}");
    }
}

#[test]
fn a_particle_that_stays_keeps_time_after_any_time() {
    let fields = r#"spawn: [Burst(1), Lifetime(1e9)], update: [Set("position", "(sin(2 * age), age % 3, 0)")]"#;
    for hours in [0.0, 1.0, 1000.0] {
        let (mut rig, mut age) = (Rig::new(fields), f64::from(hours) * 3600.0);
        rig.step(hours * 3600.0);
        for _ in 0..2000 {
            age += f64::from(0.0173f32);
            let (found, phase) = (rig.step(0.0173).positions()[0], age % 3.0);
            let phase = phase + ((found.y - phase) / 3.0).round() * 3.0;
            assert_near(
                found,
                [(2.0 * age % f64::from(std::f32::consts::TAU)).sin(), phase, 0.0],
                5e-3,
            );
        }
    }
}

#[test]
fn a_particle_that_stays_turns_and_flips_its_frames_as_evenly_after_any_time() {
    use std::f32::consts::TAU;
    for (life, turn) in [
        ("1e9", "Spin(10)"),
        ("Range(1e8, 1e9)", r#"Set("rotation", "rotation + radians(10) * dt")"#),
        ("1e9", r#"RotationOverLife("10 * age")"#),
        ("1e9", r#"Rotation("10 * system.age")"#),
    ] {
        let fields = format!(
            r#"spawn: [Burst(1), Lifetime({life})], update: [{turn}, Flipbook(16, "user.fps")]"#
        );
        let mut rig = Rig::with(r#"parameters: {"fps": 30},"#, &fields);
        rig.step(3.6e6).step(DT);
        for _ in 0..200 {
            let [frame, angle] = ["frame", "rotation"].map(|name| rig.floats(name)[0]);
            let flipped = (rig.step(0.005).floats("frame")[0] - frame).rem_euclid(16.0);
            let turned = (rig.floats("rotation")[0] - angle).rem_euclid(TAU).to_degrees();
            assert!((flipped - 0.15).abs() < 1e-3, "{flipped} frames with {life}");
            assert!((turned - 0.05).abs() < 3e-3, "{turn} has turned by {turned}");
        }
    }
}
