//! What an instance's pauses, teleports, mirrors and scales do to its particles.

use crate::*;
use framewright::glam::Quat;
use framewright::tick::FrameKind;
use proptest::prelude::*;

const DUST: &str = "spawn: [Distance(0.1), Lifetime(9), InheritVelocity], renderers: [Ribbon]";
const PAUSES: [&str; 5] = ["paused", "time scale", "paused frames", "time only", "dilation"];

fn pause(game: &mut Game, way: &str, is_paused: bool) {
    let Game { world: World { effects, ticks, .. }, id, .. } = game;
    let kind = |kind| if is_paused { kind } else { FrameKind::Normal };
    match way {
        "paused" => effects.set_paused(*id, is_paused).unwrap(),
        "time scale" => effects.set_time_scale(*id, (!is_paused).into()).unwrap(),
        "paused frames" => ticks.set_frame_kind(kind(FrameKind::Paused)),
        "time only" => ticks.set_frame_kind(kind(FrameKind::TimeOnly)),
        _ => ticks.set_time_dilation((!is_paused).into()).unwrap(),
    }
}

/// The number of particles in each strip, oldest first.
fn strips(effects: &Effects) -> Vec<usize> {
    drawn(effects).chunk_by(|a, b| a.strip == b.strip).map(<[_]>::len).collect()
}

#[test]
fn a_move_during_any_kind_of_pause_is_no_dash() {
    for (way, frames_after) in PAUSES.into_iter().flat_map(|way| [(way, 0), (way, 3)]) {
        for settings in ["", "fixed_step: 0.01,"] {
            let mut game = Game::of(&effect_text(settings, DUST));
            pause(game.run(5, DT), way, true);
            game.run(1, DT).place(at(50.0)).run(frames_after, DT);
            pause(&mut game, way, false);
            assert_eq!(game.run(2, DT).speeds(), [], "{way}");
            assert_eq!(game.place(at(51.05)).run(3, DT).speeds().len(), 10, "{way}");
        }
    }
}

#[test]
fn a_move_in_a_frame_of_no_time_is_no_dash_and_one_after_it_is() {
    let mut rig = Rig::new(DUST);
    assert_eq!(rig.step(DT).place(at(9.0)).step(0.0).step(DT).count(), 0);
    assert_eq!(rig.step(0.0).place(at(10.0)).step(DT).count(), 10);
}

#[test]
fn a_trail_that_goes_on_after_a_pause_has_no_gap() {
    for way in PAUSES {
        let mut game = Game::of(&effect_text("", DUST));
        for frame in 0..=20 {
            game.place(at(0.3 * f64::from(frame))).run(1, DT);
            if frame == 9 {
                pause(&mut game, way, true);
                pause(game.run(7, DT), way, false);
            }
        }
        assert_eq!(strips(&game.world.effects), [60], "{way}");
        assert!(game.speeds().iter().all(|speed| (speed - 18.0).abs() < 0.01), "{way}");
    }
}

#[test]
fn rows_and_parameters_that_move_during_a_pause_do_not_dash() {
    let settings =
        r#"parameters: {"at": Position(0, 0, 0)}, arrays: {"a": {"position": Position}},"#;
    for way in PAUSES {
        let mut game = Game::of(&format!(
            r#"Effect(version: 1, {settings} emitters: [
                (name: "e", spawn: [ForEach("a"), Distance(0.1), Lifetime(9)]),
                (name: "f", spawn: [Rate(600), Point("user.at"), Lifetime(9)])])"#
        ));
        let (id, far) = (game.id, DVec3::X * 50.0);
        game.world.effects.set_array(id, "a", "position", &[DVec3::ZERO]).unwrap();
        pause(game.run(2, DT), way, true);
        game.world.effects.set_array(id, "a", "position", &[far]).unwrap();
        game.world.effects.set_parameter(id, "at", far).unwrap();
        pause(game.run(1, DT), way, false);
        assert_eq!(game.run(1, DT).speeds(), [], "{way}");
        let mut places = game.world.effects.particles(id, "f").unwrap().positions();
        assert!(places.all(|it| it == DVec3::ZERO || it == far), "{way}");
    }
}

#[test]
fn a_teleport_breaks_the_ribbons_that_it_leaves_behind() {
    let ribbon = "Rate(60), Lifetime(9)], renderers: [Ribbon]";
    for (head, fields, expected) in [
        ("World", "spawn: [", &[4, 3, 2][..]),
        ("World", "break_ribbons: false, spawn: [", &[9]),
        ("World", "space: Local, spawn: [", &[9]),
        ("World", r#"spawn: [ForEach("emitters.head"),"#, &[9]),
        ("Local", r#"spawn: [ForEach("emitters.head"),"#, &[4, 3, 2]),
    ] {
        let mut rig = Rig::of(&format!(
            r#"Effect(version: 1, emitters: [(name: "head", space: {head}, spawn: [Burst(1), Lifetime(9)]),
                (name: "e", {fields} {ribbon})])"#
        ));
        // The second goes nowhere, and the last moves the local origin.
        for (x, frames) in [(1.0, 2), (1.0, 2), (5.0, 3), (9000.0, 2)] {
            rig.effects.teleport(rig.id, at(x)).unwrap();
            rig.run(frames, DT);
        }
        assert_eq!(strips(&rig.effects), expected, "{head}, {fields}");
    }
}

const SWIRL: &str = "spawn: [Rate(200), Lifetime(9), Point((1, 0.5, 0)), Cone(30, 4, 0.2, (1, 2, 3)), Box((1, 2, 3))],
    update: [Force((1, 0, 2)), Vortex(strength: 3, pull: 1, axis: (0, 1, 1)), Attractor(2, (0, 1, -1), 9),
        CollideSphere(1, (1, 2, 2)), KillPlane((0, 0, 3), (0, 0, -1))]";

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn a_mirrored_transform_mirrors_the_effect(
        turn in prop::array::uniform3(-3.0..3f32),
        signs in prop::array::uniform3(any::<bool>()),
        scale in 0.5..2f32,
        space in prop::sample::select(&["World", "Local"][..]),
    ) {
        let scale = Vec3::from(signs.map(|it| if it { -scale } else { scale }));
        let place = at(3.0).rotated(Quat::from_scaled_axis(turn.into())).scaled(scale);
        let [plain, placed] = [Transform::IDENTITY, place]
            .map(|it| Rig::new(&format!("space: {space}, {SWIRL}")).place(it).run(20, DT).positions());
        prop_assert!(plain.len() == placed.len() && plain.len() > 50);
        for (plain, placed) in plain.into_iter().zip(placed) {
            assert_near(placed, place.transform_point(plain.as_vec3()), 1e-3);
        }
    }

    #[test]
    fn a_world_space_particle_keeps_the_scale_of_its_birth(
        scales in prop::collection::vec(prop_oneof![Just(1.0), Just(0.0), Just(-2.0), 0.1..9f32], 1..40),
    ) {
        let mut rig = Rig::new("spawn: [Rate(120), Lifetime(Range(0.05, 0.3)), Size(2)], renderers: [Sprite]");
        for (frame, &scale) in scales.iter().enumerate() {
            // Another batch takes the scales along.
            rig.effects.set_group(rig.id, framewright::tick::TickGroup::ALL[frame / 7 % 2]).unwrap();
            for it in drawn(&rig.place(at(0.0).scaled(Vec3::splat(scale))).step(DT).effects) {
                let expected = 2.0 * scales[it.record.id as usize / 2].abs();
                prop_assert!((it.record.size - expected).abs() < 1e-3, "{it:?}, not {expected}");
            }
        }
    }
}

#[test]
fn turning_over_to_a_mirror_passes_through_no_other_pose() {
    let mut rig = Rig::new(
        r#"attributes: {"up": (0, 0, 0)}, spawn: [Rate(600), Velocity((1, 0, -10)), Size("system.scale"),
        Set("up", "rotate(system.rotation, (0, 1, 0))")]"#,
    );
    rig.step(DT).place(at(0.0).scaled(Vec3::new(-1.0, 1.0, 1.0))).step(DT);
    for (n, velocity) in rig.vectors("velocity").into_iter().enumerate() {
        assert_near(velocity, [if n < 10 { 1.0 } else { -1.0 }, 0.0, -10.0], 1e-5);
    }
    assert_eq!(rig.floats("size"), [1.0; 20]);
    rig.vectors("up").into_iter().for_each(|up| assert_near(up, DVec3::Y, 1e-6));
}

#[test]
fn an_effect_can_opt_out_of_mirroring_and_of_keeping_its_scale() {
    let mut rig = Rig::with(
        "mirror: false,",
        "keep_scale: false, spawn: [Burst(1), Lifetime(9), Velocity((1, 2, -10))], renderers: [Sprite]",
    );
    rig.place(at(0.0).scaled(Vec3::new(-1.0, 1.0, 1.0))).step(DT);
    assert_near(rig.vectors("velocity")[0], [-1.0, 2.0, 10.0], 1e-5);
    assert_eq!(
        drawn(&rig.place(at(0.0).scaled(Vec3::splat(3.0))).step(DT).effects)[0].record.size,
        3.0
    );
}

#[test]
fn bounds_forget_a_scale_when_its_last_particle_dies() {
    let mut rig = Rig::new("spawn: [Rate(60), Lifetime(0.1)]");
    rig.place(at(0.0).scaled(Vec3::splat(9.0))).step(DT).place(at(0.0));
    let width = |rig: &mut Rig| rig.effects.bounds(rig.id).unwrap().half_extent.x;
    assert!(width(rig.run(3, DT)) > 4.5 && width(rig.run(6, DT)) < 1.0);
}
