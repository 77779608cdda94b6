//! A burst that is born and dies within one frame is drawn in that frame.

use crate::*;
use framewright::particles::Status;
use proptest::prelude::*;

const FLASH: &str =
    r#"update: [SizeOverLife("1 - life")], renderers: [Sprite(attributes: ["index"])]"#;

/// What is drawn in each of so many frames.
fn film(rig: &mut Rig, frames: usize, seconds: f32) -> Vec<Vec<Drawn>> {
    (0..frames).map(|_| drawn(&rig.step(seconds).effects)).collect()
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn every_particle_of_a_burst_is_drawn_and_one_shorter_than_a_frame_once(
        fps in 10..200usize,
        life in prop_oneof![0.0005..0.06f32, Just(0.025), Just(0.05)],
        at in 0.0..0.2f32,
        settings in prop::sample::select(vec!["", "fixed_step: 0.005,", "fixed_step: 0.0125,"]),
        source in 0..3usize,
    ) {
        let own = format!("Burst(20, {at})");
        let source = [&own, r#"OnDeath("p", 20)"#, r#"ForEach("emitters.p"), Burst(20)"#][source];
        let mut rig = Rig::of(&format!(
            r#"Effect(version: 1, {settings} emitters: [(name: "e", spawn: [{source}, Lifetime({life}), Sphere(9)], {FLASH}),
                (name: "p", spawn: [Burst(1, {at}), Lifetime(0.04)])])"#
        ));
        rig.effects.release(rig.id).unwrap();
        rig.spawn(InstanceDesc::default().auto_release(true));
        let mut shown = film(&mut rig, fps / 2, 1.0 / fps as f32);
        shown.retain(|frame| !frame.is_empty());
        let most = (life * fps as f32) as usize + if settings.is_empty() { 1 } else { 4 };
        prop_assert!((1..=most).contains(&shown.len()), "{} frames", shown.len());
        for frame in shown {
            prop_assert!(frame.iter().map(|it| it.record.id).eq(0..20));
            prop_assert!(frame.iter().all(|it| it.record.size > 0.0));
        }
        prop_assert_eq!(rig.effects.instances().count(), 0);
    }
}

#[test]
fn it_is_drawn_as_in_the_middle_of_its_life_and_dies_when_it_should() {
    let fields = format!(
        "report: [Death], spawn: [Burst(1), Lifetime(0.02), Velocity((50, 0, 0))], {FLASH}"
    );
    let mut rig = Rig::new(&fields);
    let [Drawn { position, record, .. }] = drawn(&rig.step(0.1).effects)[..] else { panic!() };
    assert_near(position, [0.5, 0.0, 0.0], 1e-6);
    assert_eq!((record.size, rig.count(), rig.effects.events().len()), (0.5, 0, 1));
    assert!(rig.effects.bounds(rig.id).is_some());
    assert!(drawn(&rig.step(0.1).effects).is_empty() && rig.effects.events().is_empty());
    assert_eq!(rig.effects.status(rig.id), Some(Status::Complete));
}

#[test]
fn one_that_a_volume_kills_is_drawn_halfway_there() {
    for (volume, drawn_at) in [
        ("KillPlane((1.5, 0, 0), (-1, 0, 0))", Some(0.75)),
        ("KillSphere(radius: 1, outside: true)", Some(0.5)),
        ("KillBox(1, (3.5, 0, 0))", Some(2.0)),
        ("KillSphere(1)", None),
    ] {
        for report in ["", "Death"] {
            let mut rig = Rig::new(&format!(
                "spawn: [Burst(1), Lifetime(0.04), Velocity((100, 0, 0))], update: [{volume}],
                report: [{report}], renderers: [Sprite]"
            ));
            let seen = film(&mut rig, 3, 0.05).concat();
            assert_eq!(seen.len(), drawn_at.iter().len(), "{volume}");
            drawn_at.into_iter().for_each(|x| assert_near(seen[0].position, [x, 0.0, 0.0], 1e-3));
        }
    }
}

#[test]
fn streams_the_killed_warm_ups_and_emitters_that_opt_out_are_not_drawn() {
    for (settings, fields) in [
        ("", "spawn: [Burst(0), Timing(0.05), Rate(100), Lifetime(0.001)]"),
        ("", r#"spawn: [Burst(5), Lifetime(0.01), Kill("true")]"#),
        ("", "spawn: [Burst(5), Lifetime(0)]"),
        ("", r#"spawn: [Burst(5), Lifetime(0.01), Velocity("sqrt(-1 - id)")]"#),
        ("warm_up: 0.5,", "spawn: [Burst(5), Lifetime(0.01)]"),
        ("", "show_short_bursts: false, spawn: [Burst(5), Lifetime(0.01)]"),
    ] {
        let mut rig = Rig::with(settings, &format!("{fields}, {FLASH}"));
        assert!(drawn(&rig.step(0.1).effects).is_empty(), "{fields}");
        assert_eq!(rig.effects.status(rig.id), Some(Status::Complete), "{fields}");
    }
}

#[test]
fn each_instance_shows_its_own_beside_the_living_until_it_is_cleared() {
    let mut rig =
        Rig::new(&format!(r#"spawn: [Burst(700), Lifetime("if(id % 7 == 0, 0.01, 9)")], {FLASH}"#));
    rig.spawn(InstanceDesc::at(at(50.0)));
    let found = drawn(&rig.step(0.1).effects);
    assert_eq!((found.len(), found.iter().filter(|it| it.position.x == 50.0).count()), (1400, 700));
    rig.effects.clear(rig.id).unwrap();
    assert_eq!(drawn(&rig.effects).len(), 700);
    assert_eq!(drawn(&rig.step(0.1).effects).len(), 600);
}
