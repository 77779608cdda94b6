//! The velocity that particles inherit from a host that moves things in fixed steps.

use crate::*;
use framewright::scene::{Material, Mesh, Primitive};
use framewright::tick::{FixedRate, FrameKind, TickDesc, TickGroup};
use proptest::prelude::*;
use std::cell::Cell;
use std::rc::Rc;

/// What the host moves.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mover {
    Instance,
    Primitive,
    PrimitivesInBulk,
    Row,
}

/// An exhaust, which a tick moves at the speed in the cell.
fn ship(settings: &str, mover: Mover, desc: TickDesc) -> (Game, Rc<Cell<f64>>) {
    let each = if mover == Mover::Row { r#"ForEach("a"),"# } else { "" };
    let mut game = Game::of(&effect_text(
        &format!(r#"{settings} arrays: {{"a": {{"position": Position}}}},"#),
        &format!("spawn: [{each} Rate(600), Lifetime(0.5), InheritVelocity]"),
    ));
    let (World { scene, effects, .. }, id) = (&mut game.world, game.id);
    let cube = Primitive::new(
        scene.add_mesh(Mesh::cube()).unwrap(),
        scene.add_material(Material::default()).unwrap(),
    );
    let hull = scene.add(cube, at(0.0)).unwrap();
    if matches!(mover, Mover::Primitive | Mover::PrimitivesInBulk) {
        effects.attach(id, hull, Transform::IDENTITY).unwrap();
    }
    let (speed, mut x) = (Rc::new(Cell::new(10.0)), 0.0);
    let throttle = speed.clone();
    let added = game.world.add_tick(desc, move |(), tick| {
        x += throttle.get() * f64::from(tick.dt);
        match mover {
            _ if throttle.get() == 0.0 => {}
            Mover::Instance => tick.effects.set_transform(id, at(x)).unwrap(),
            Mover::Primitive => tick.scene.set_transform(hull, at(x)).unwrap(),
            Mover::PrimitivesInBulk => {
                tick.scene.set_transforms(tick.scheduler, &[hull], &[at(x)]).unwrap()
            }
            Mover::Row => tick.effects.set_array(id, "a", "position", &[DVec3::X * x]).unwrap(),
        }
    });
    added.unwrap();
    (game, speed)
}

const MOVERS: [Mover; 4] = [Mover::Instance, Mover::Primitive, Mover::PrimitivesInBulk, Mover::Row];

#[track_caller]
fn assert_speeds(game: &Game, expected: f32) {
    let speeds = game.speeds();
    assert!(
        speeds.len() > 250 && speeds.iter().all(|it| (it - expected).abs() < 0.05),
        "{speeds:?}"
    );
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn exhaust_inherits_the_speed_of_a_fixed_step_at_any_frame_rate(
        mover in prop::sample::select(&MOVERS[..]),
        hertz in prop_oneof![Just(60.0), Just(15.0), 12.0..200.0],
        frames in prop_oneof![Just(vec![60.0]), Just(vec![144.0]), prop::collection::vec(20.0..240f32, 1..6)],
        (sub_frames, bound) in (1..5u8, 0..4u8),
        // The second comes after the effects, which then see each move a frame late.
        group in prop::sample::select(&[TickGroup::PrePhysics, TickGroup::LastDemotable][..]),
        settings in prop::sample::select(&["", "", "fixed_step: 0.01,", "fixed_step: 0.04,"][..]),
    ) {
        let (mut game, speed) = ship(settings, mover, TickDesc::new("ship").sub_frame(bound).group(group));
        game.world.ticks.set_fixed_rate(Some(FixedRate::hertz(hertz).sub_frames(sub_frames).max_catch_up(99))).unwrap();
        let mut lengths = frames.iter().cycle().map(|fps| 1.0 / fps);
        for expected in [10.0, -3.0, 0.0] {
            speed.set(expected.into());
            let end = game.world.ticks.time() + 0.9;
            while game.world.ticks.time() < end {
                game.run(1, lengths.next().unwrap());
            }
            assert_speeds(&game, expected);
        }
    }
}

#[test]
fn what_moves_in_every_frame_is_measured_by_the_frame_whatever_the_fixed_rate() {
    for (mover, hertz) in MOVERS.into_iter().flat_map(|it| [(it, 15.0), (it, 60.0)]) {
        let (mut game, _) = ship("", mover, TickDesc::new("ship"));
        game.world.ticks.set_fixed_rate(Some(FixedRate::hertz(hertz))).unwrap();
        assert_speeds(game.run(50, 0.02), 10.0);
    }
}

#[test]
fn a_ship_that_stops_leaves_nothing_to_inherit_from_its_next_step_on() {
    for mover in MOVERS {
        let (mut game, speed) = ship("", mover, TickDesc::new("ship").sub_frame(0));
        game.world.ticks.set_fixed_rate(Some(FixedRate::hertz(16.0))).unwrap();
        game.run(64, 1.0 / 64.0);
        speed.set(0.0);
        assert_speeds(game.run(3, 1.0 / 64.0), 10.0);
        let still = game.run(1, 1.0 / 64.0).speeds().into_iter().filter(|&it| it == 0.0).count();
        assert!((9..=10).contains(&still), "{mover:?}: {still}");
    }
}

#[test]
fn a_pause_between_any_two_frames_keeps_the_speed() {
    for mover in MOVERS {
        let (mut game, _) = ship("", mover, TickDesc::new("ship").sub_frame(0));
        game.world.ticks.set_fixed_rate(Some(FixedRate::hertz(15.0))).unwrap();
        game.run(60, DT);
        for _ in 0..9 {
            game.world.ticks.set_frame_kind(FrameKind::Paused);
            game.run(9, DT).world.ticks.set_frame_kind(FrameKind::Normal);
            assert_speeds(game.run(1, DT), 10.0);
        }
    }
}

#[test]
fn a_stated_velocity_holds_until_it_is_withdrawn() {
    let mut rig = Rig::new("spawn: [Rate(4), Lifetime(9), InheritVelocity]");
    rig.effects.set_velocity(rig.id, Some(Vec3::Y * 7.0)).unwrap();
    assert!(rig.effects.set_velocity(rig.id, Some(Vec3::NAN)).is_err());
    rig.step(0.25).place(at(1.0)).step(0.25);
    // In slow motion, the particles need twice the speed to keep up.
    rig.effects.set_time_scale(rig.id, 0.5).unwrap();
    rig.step(0.5);
    rig.effects.set_velocity(rig.id, None).unwrap();
    let velocities = rig.place(at(2.0)).step(0.5).vectors("velocity");
    assert_eq!(velocities, [Vec3::Y * 7.0, Vec3::Y * 7.0, Vec3::Y * 14.0, Vec3::X * 4.0]);
}
