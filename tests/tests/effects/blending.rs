//! An effect with a fixed step is drawn between its last two steps.

use crate::*;
use proptest::prelude::*;
use std::f32::consts::TAU;

const STEADY: &str = r#"spawn: [Burst(1), Lifetime(9), Velocity((6, 0, 0))],
    update: [Size("1 + age"), Color((1, 1, 1, "age / 4")), Set("rotation", "(9 * age) % (2 * pi)"), Set("frame", "2 * age")],
    renderers: [Sprite]"#;

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn what_is_drawn_is_one_step_behind_the_frame(
        step in 0.01..0.2f32,
        frames in prop::collection::vec(0.001..0.1f32, 30),
        space in prop::sample::select(vec!["World", "Local"]),
    ) {
        let mut rig = Rig::with(&format!("fixed_step: {step},"), &format!("space: {space}, {STEADY}"));
        let mut time = step;
        rig.step(step).step(step);
        for seconds in frames {
            time += seconds;
            let [Drawn { position, record, .. }] = drawn(&rig.step(seconds).effects)[..] else { panic!() };
            assert_near(position, [6.0 * f64::from(time), 0.0, 0.0], 2e-3);
            prop_assert!((record.size - 1.0 - time).abs() < 1e-3);
            prop_assert!((record.unpack_color().w - time / 4.0).abs() < 1e-3);
            prop_assert!((f32::from(record.frame) / 64.0 - 2.0 * time).abs() < 0.02);
            let turns = f32::from(record.rotation) / 65536.0 - 9.0 * time / TAU;
            prop_assert!((turns - turns.round()).abs() < 1e-3);
        }
    }
}

#[test]
fn a_newborn_waits_at_its_place_of_birth_and_looks_as_its_update_has_it() {
    let fields =
        "spawn: [Rate(40), Velocity((1, 0, 0))], update: [SizeOverLife(0.1)], renderers: [Sprite]";
    let mut rig = Rig::with("fixed_step: 0.1,", fields);
    let found = drawn(&rig.step(0.16).effects);
    assert_eq!(found.len(), 4);
    for (particle, x) in found.iter().zip([0.035, 0.01, 0.0, 0.0]) {
        assert_near(particle.position, [x, 0.0, 0.0], 1e-5);
        assert_eq!(particle.record.size, 0.1);
    }
}

#[test]
fn a_looping_flipbook_does_not_run_back_through_its_frames() {
    let fields = r#"spawn: [Burst(1), Lifetime(9)], update: [Set("frame", "(age * 10) % 8")], renderers: [Sprite]"#;
    let mut rig = Rig::with("fixed_step: 0.0625,", fields);
    let frames: Vec<u16> = (0..200)
        .flat_map(|_| drawn(&rig.step(0.01).effects))
        .map(|it| it.record.frame / 64)
        .collect();
    assert!(frames.windows(2).all(|it| it[1] == it[0] || it[1] == (it[0] + 1) % 8), "{frames:?}");
}

#[test]
fn blending_can_be_switched_off_and_on_by_a_reload_and_changes_no_particle() {
    let text = |blends| effect_text(&format!("fixed_step: 0.25, blend_steps: {blends},"), STEADY);
    let (mut rig, mut blended) = (Rig::of(&text(false)), Rig::of(&text(true)));
    assert_near(drawn(&rig.step(0.6).effects)[0].position, [3.0, 0.0, 0.0], 1e-6);
    assert_eq!(rig.positions(), blended.step(0.6).positions());
    rig.effects.reload(rig.effect, &compile(&text(true))).unwrap();
    assert_near(drawn(&rig.step(0.1).effects)[0].position, [3.0, 0.0, 0.0], 1e-6);
    assert_near(drawn(&rig.step(0.1).effects)[0].position, [3.3, 0.0, 0.0], 1e-5);
}

#[test]
fn a_particle_that_follows_its_instance_slides_with_a_move_and_jumps_with_a_teleport() {
    let fields = r#"spawn: [Burst(1), Lifetime(9)], update: [Set("position", "system.position")], renderers: [Sprite]"#;
    let mut rig = Rig::with("fixed_step: 0.0625,", fields);
    let film = |rig: &mut Rig| -> Vec<f64> {
        (0..12).map(|_| drawn(&rig.step(0.015625).effects)[0].position.x).collect()
    };
    rig.step(0.125);
    rig.effects.teleport(rig.id, at(6.0)).unwrap();
    let jump = film(&mut rig);
    assert!(jump.iter().all(|&x| x == 0.0 || x == 6.0) && jump[11] == 6.0, "{jump:?}");
    assert!(film(rig.place(at(10.0))).contains(&8.0));
}
