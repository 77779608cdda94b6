//! Warm-up, fixed steps, time scale, pauses and seeking.

use crate::*;
use framewright::particles::{EffectError, Status, Ticking};

const JET: &str = "spawn: [Rate(50), Cone(20, 4)], update: [Drag(1), CurlNoise(3)]";

#[test]
fn warm_up_equals_running_for_that_long() {
    let (mut warm, mut cold) = (Rig::with("warm_up: 0.5,", JET), Rig::new(JET));
    let (warm, cold) = (warm.step(DT).positions(), cold.run(31, DT).positions());
    assert_eq!(warm.len(), 25);
    warm.into_iter().zip(cold).for_each(|(warm, cold)| assert_near(warm, cold, 1e-5));
}

#[test]
fn fixed_steps_give_the_same_bits_at_any_frame_rate() {
    let [slow, even, fast] = [4, 50, 300]
        .map(|rate| Rig::with("fixed_step: 0.02,", JET).run(rate, 1.0 / rate as f32).positions());
    assert!(slow.len() > 45 && slow == even && even == fast);
}

#[test]
fn fixed_steps_share_out_the_motion_and_parameters_of_a_frame() {
    let mut rig = Rig::with(
        r#"fixed_step: 0.25, parameters: {"k": 0},"#,
        r#"spawn: [Rate(8), Lifetime(9), Point((0, "user.k", 0))]"#,
    );
    rig.step(0.25);
    rig.effects.set_parameter(rig.id, "k", 16.0).unwrap();
    for (n, position) in rig.place(at(8.0)).step(1.0).positions().into_iter().enumerate().skip(2) {
        assert_near(position, DVec3::new(1.0, 2.0, 0.0) * (n - 1) as f64, 1e-5);
    }
}

#[test]
fn time_scale_changes_one_instance_of_a_batch() {
    let mut rig = Rig::new(JET);
    let other = rig.spawn(InstanceDesc::default());
    rig.effects.set_time_scale(rig.id, 0.5).unwrap();
    assert_eq!(rig.run(16, 1.0 / 32.0).positions(), Rig::new(JET).run(16, 1.0 / 64.0).positions());
    assert_eq!([rig.id, other].map(|id| rig.effects.age(id)), [Some(0.25), Some(0.5)]);
}

#[test]
fn a_zero_step_or_a_pause_runs_no_module() {
    let mut rig = Rig::with(
        r#"system: (attributes: {"n": 0}, spawn: [Set("n", 10)], update: [Set("n", "n + 1")]),"#,
        r#"spawn: [Burst(3), Lifetime(9)], update: [Set("size", "size + 1")]"#,
    );
    rig.spawn(InstanceDesc::default());
    assert_eq!((rig.step(0.0).count(), rig.effects.status(rig.id)), (0, Some(Status::Pending)));
    let before = hash(&rig.run(2, DT).effects);
    assert_eq!(hash(&rig.step(0.0).effects), before);
    rig.effects.set_paused(rig.id, true).unwrap();
    assert_eq!(rig.run(5, DT).floats("size"), [3.0; 3]);
    assert_eq!(rig.effects.system_value(rig.id, "n"), Ok(12.0.into()));
    rig.effects.set_paused(rig.id, false).unwrap();
    assert_eq!(rig.step(DT).floats("size"), [4.0; 3]);
}

#[test]
fn an_instance_that_is_carried_while_paused_spawns_nothing_on_the_way() {
    let mut rig = Rig::new("spawn: [Distance(1), Lifetime(9)]");
    rig.step(DT);
    rig.effects.set_paused(rig.id, true).unwrap();
    rig.place(at(100.0)).step(DT);
    rig.effects.set_paused(rig.id, false).unwrap();
    assert_eq!(rig.step(DT).count(), 0);
    assert_eq!(rig.place(at(103.0)).step(DT).count(), 3);
}

#[test]
fn seeking_forward_or_back_equals_playing_to_that_age() {
    let mut rig = Rig::with("fixed_step: 0.03125,", JET);
    rig.effects.set_paused(rig.id, true).unwrap();
    for (age, frame) in [(2.0, DT), (0.5, 0.0), (0.75, 1.0)] {
        rig.effects.seek(rig.id, age).unwrap();
        assert_eq!(
            rig.step(frame).positions(),
            Rig::new(JET).run((age * 32.0) as usize, 0.03125).positions()
        );
        assert_eq!(rig.effects.age(rig.id), Some(age));
    }
    let mut rig = Rig::new(JET);
    rig.effects.seek(rig.id, 0.31).unwrap();
    rig.step(DT);
    assert!((rig.effects.age(rig.id).unwrap() - 0.31).abs() < 1e-6);
}

#[test]
fn a_manual_instance_moves_only_when_the_host_says() {
    let mut rig = Rig::new(JET);
    assert_eq!(rig.effects.advance(&rig.scheduler, rig.id, DT), Err(EffectError::NotManual));
    rig.effects.set_ticking(rig.id, Ticking::Manual).unwrap();
    assert_eq!(rig.run(5, DT).count(), 0);
    (0..20).for_each(|_| rig.effects.advance(&rig.scheduler, rig.id, DT).unwrap());
    assert_eq!(rig.positions(), Rig::new(JET).run(20, DT).positions());
}

#[test]
fn bad_times_and_values_are_refused_and_change_nothing() {
    let mut rig = Rig::with(r#"parameters: {"strength": 1},"#, JET);
    let (before, id) = (hash(&rig.run(3, DT).effects), rig.id);
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let outcomes = [
            rig.effects.step(&rig.scheduler, bad),
            rig.effects.seek(id, bad),
            rig.effects.set_time_scale(id, bad),
        ];
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(EffectError::OutOfRange(_)))));
    }
    let refusals = [
        (rig.effects.set_transform(id, at(f64::NAN)), "`transform` must be finite"),
        (rig.effects.set_parameter(id, "strength", f32::NAN), "`strength` must be finite"),
        (
            rig.effects.set_parameter(id, "strength", Vec3::ONE),
            "`strength` has the type Float, not Vec3",
        ),
        (
            rig.effects.set_parameter(id, "strenght", 1.0),
            "unknown parameter `strenght`; did you mean `strength`?",
        ),
        (
            rig.effects.kill(InstanceId::from_bits(id.to_bits() + (2 << 32))),
            "no such effect instance",
        ),
    ];
    refusals
        .into_iter()
        .for_each(|(outcome, message)| assert_eq!(outcome.unwrap_err().to_string(), message));
    assert_eq!(hash(&rig.effects), before);
}

#[test]
fn an_instance_that_is_carried_at_a_time_scale_of_zero_spawns_nothing_on_the_way() {
    let mut rig = Rig::new("spawn: [Distance(1), Lifetime(9)]");
    rig.step(DT);
    rig.effects.set_time_scale(rig.id, 0.0).unwrap();
    rig.place(at(100.0)).step(DT);
    rig.effects.set_time_scale(rig.id, 1.0).unwrap();
    assert_eq!(rig.step(DT).count(), 0);
}

#[test]
fn a_warm_up_or_a_seek_of_too_many_fixed_steps_is_refused() {
    let warming = |seconds| {
        Effect::from_ron(&effect_text(&format!("fixed_step: 0.001, warm_up: {seconds},"), JET))
    };
    assert!(warming(36).is_ok());
    assert_eq!(warming(37).unwrap_err().message, "more than 36000 fixed steps in a warm-up");
    let mut rig = Rig::with("fixed_step: 0.001,", JET);
    assert_eq!(rig.effects.seek(rig.id, 216.0), Ok(()));
    assert!(matches!(rig.effects.seek(rig.id, 217.0), Err(EffectError::OutOfRange(_))));
}
