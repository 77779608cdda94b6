//! One effect gives the same particles on both targets.

use framewright::glam::{DVec3, Quat};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};

use crate::*;

/// Carries an instance along a curve for 120 steps, turning it and changing its size.
fn journey(twins: &mut Twins, effect: &Effect) -> Vec<usize> {
    let instance = twins.play(effect);
    for step in 0..120 {
        let time = step as f32 * DT;
        let place = DVec3::new(time.sin().into(), 0.0, time.into());
        let pose =
            Transform::new(place, Quat::from_rotation_y(time), Vec3::splat(1.0 + time / 8.0));
        twins.both(|effects| effects.set_transform(instance, pose).unwrap());
        twins.run(1);
    }
    twins.assert_agreement(effect)
}

#[test]
fn shipped_effects_agree_after_120_steps() {
    for name in
        ["fountain", "fire", "smoke", "sparks", "fireworks", "trail", "explosion", "sword_trail"]
    {
        let (mut twins, effect) = (Twins::new(), shipped(name));
        let counts = journey(&mut twins, &effect);
        assert!(counts.iter().sum::<usize>() > 50, "{name} has only {counts:?}");
    }
}

#[test]
fn every_kind_of_operation_agrees() {
    let effect = effect(
        "",
        &[r#"attributes: {"x": 0}, spawn: [Burst(500), Lifetime(9), Set("x", "random() * 8 - 4")],
        update: [
            Set("position", "(sin(x) + floor(x) + round(x * 2), exp(x) + log(abs(x) + 1), atan2(x, 1) + sqrt(abs(x)))"),
            Color("(hash(id), if(x <= 1 && id != 7, 1, 0), if(floor(x) == 2 || x > 3.5, 1, 0), clamp(x, 0.2, 0.8))"),
            Size("1 + noise(position)"),
            Set("frame", "x + 4"),
            Set("rotation", "x * 3"),
        ]"#],
    );
    let mut twins = Twins::new();
    twins.play(&effect);
    twins.run(2);
    assert_eq!(twins.assert_agreement(&effect), [500]);
}

#[test]
fn particles_that_are_not_finite_die_and_cause_no_event() {
    let effect = effect(
        "",
        &[
            r#"spawn: [Burst(20), Lifetime(0.1), Velocity(("1 / floor(id / 10)", 0, 0))]"#,
            r#"spawn: [OnDeath("a"), Lifetime(9)]"#,
        ],
    );
    let mut twins = Twins::new();
    twins.play(&effect);
    twins.run(10);
    assert_eq!(twins.assert_agreement(&effect), [0, 10]);
}

#[test]
fn arrays_channels_and_parameters_reach_the_gpu() {
    let effect = effect(
        r#"parameters: {"lift": 1}, arrays: {"guns": {"position": Position, "heat": Float}},
        channels: {"hits": {"position": Position, "power": Float}},"#,
        &[
            r#"spawn: [ForEach("guns"), Rate(40), Distance(0.2), InheritVelocity(0.5), Size("element.heat")]"#,
            r#"spawn: [FromChannel(channel: "hits", count: 3), Velocity((0, "element.power * user.lift", 0))]"#,
        ],
    );
    let mut twins = Twins::new();
    let id = twins.add(&effect);
    let instances = [twins.spawn(id, 0.0), twins.spawn(id, 5.0)];
    for step in 0..30 {
        let x = f64::from(step) * 0.3;
        twins.both(|effects| {
            for (guns, instance) in (2..).zip(instances) {
                let places = [DVec3::X * x, DVec3::Y * x, DVec3::Z];
                effects.set_array(instance, "guns", "position", &places[..guns]).unwrap();
                effects.set_array(instance, "guns", "heat", &[0.5, x as f32]).unwrap();
                effects.set_parameter(instance, "lift", x as f32).unwrap();
            }
            let places = [DVec3::X * x, DVec3::NEG_Z];
            let hits = [Column::new("position", &places), Column::new("power", &[1.0, 2.0])];
            effects.write_channel("hits", &hits).unwrap();
        });
        twins.run(1);
    }
    let counts = twins.assert_agreement(&effect);
    assert!(counts[0] > 200 && counts[1] == 360, "{counts:?}");
}

#[test]
fn cpu_emitters_feed_gpu_emitters() {
    let effect = effect(
        "",
        &[
            "spawn: [Rate(30), Lifetime(0.3), Sphere(radius: 1, speed: 3)], report: [Death]",
            r#"spawn: [OnDeath(emitter: "a", count: 4), InheritVelocity(1), Sphere(radius: 0.2)]"#,
            r#"spawn: [ForEach("emitters.a"), Rate(20), InheritVelocity(1)]"#,
        ],
    );
    assert!(effect.emitters().map(|it| it.1).eq([Target::Cpu, Target::Gpu, Target::Gpu]));
    let counts = journey(&mut Twins::new(), &effect);
    assert!(counts[1] > 100 && counts[2] > 100, "{counts:?}");
}

fn random_effect() -> impl Strategy<Value = String> {
    let timing = select(vec![
        "Rate(200)",
        "Burst(150), Timing(duration: 0.4, loops: Forever)",
        "Distance(0.01), Burst(40)",
    ]);
    let origin = select(vec![
        r#"OnDeath(emitter: "a", count: 2)"#,
        r#"OnBirth(emitter: "a", count: 3)"#,
        r#"OnCollision("a")"#,
        r#"ForEach("emitters.a"), Rate(7)"#,
    ]);
    let shape = select(vec![
        "Sphere(radius: 0.5, speed: Range(1, 3))",
        "Cone(angle: 40, speed: 4)",
        "Box((1, 2, 3)), InheritVelocity(0.5)",
        "Ring(radius: 1, width: 0.3), Velocity((0, Range(1, 2), 0))",
    ]);
    let modules = vec![
        "Gravity",
        "Drag(0.7)",
        "Vortex(strength: 0.8, pull: 0.6)",
        "CurlNoise(strength: 1, frequency: 1)",
        "Attractor(strength: 1.5, center: (0, 3, 0))",
        "Spin(Range(-90, 90))",
        "CollidePlane(bounce: 0.5, friction: 0.1)",
        "KillSphere(radius: 3, outside: true)",
        r#"Kill("random() < 0.01")"#,
        r#"SizeOverLife("1 - life")"#,
    ];
    let rest = (shape, subsequence(modules, 0..=6), 0.2..1.5f32, 30..400, any::<bool>());
    let rest = rest.prop_map(|(shape, update, life, capacity, is_local)| {
        let (update, space) = (update.join(", "), if is_local { "Local" } else { "World" });
        format!(
            "Lifetime(Range(0.1, {life})), {shape}], update: [{update}], capacity: {capacity}, space: {space}"
        )
    });
    (timing, rest.clone(), origin, rest).prop_map(|(timing, first, origin, second)| {
        text_of(
            "",
            &[&format!("spawn: [{timing}, {first}"), &format!("spawn: [{origin}, {second}")],
        )
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 10,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn random_effects_agree_after_120_steps(text in random_effect()) {
        journey(&mut Twins::for_programs(), &compile(&text));
    }
}
