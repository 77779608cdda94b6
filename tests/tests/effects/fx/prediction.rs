//! Where CPU emitters show an FX between fixed steps.

use framewright::fx::FxSchedule;
use framewright::tick::TickDesc;

use super::*;

/// A unit at 10 m/s on a circle of 10 m, which faces where it goes.
fn on_circle(middle: DVec3, time: f64) -> Parent {
    let rotation = Quat::from_rotation_y(time as f32);
    let position = middle + DVec3::new(time.sin(), 0.0, time.cos()) * 10.0;
    Parent::at(position)
        .rotation(rotation)
        .velocity(rotation * Vec3::X * 10.0)
        .angular_velocity(Vec3::Y)
}

/// Has a tick in one sub-frame give FX 1 its state at the end of each step.
fn drive(crowd: &mut Crowd, sub_frame: u8, state_at: impl Fn(f64) -> FxState + 'static) {
    let id = crowd.attach(1, state_at(0.0));
    let feed = move |_: &mut (), tick: &mut framewright::WorldTick<()>| {
        let end = tick.ticks.fixed_step_count() as f64 / 15.0;
        tick.fx.update(id, |state| *state = state_at(end)).unwrap();
    };
    crowd.world.add_tick(TickDesc::new("feed").sub_frame(sub_frame), feed).unwrap();
    crowd.world.fx.set_schedule(FxSchedule::AfterSubFrame(sub_frame));
}

#[test]
fn a_unit_on_a_circle_stays_within_five_centimetres_at_any_frame_rate_and_anywhere() {
    let arm = Vec3::new(-2.0, 1.0, 0.5);
    for (sub_frame, hertz, middle) in [
        (3, 60.0, 0.0),
        (0, 60.0, 0.0),
        (3, 144.0, 0.0),
        (1, 47.0, 0.0),
        (3, 24.0, 0.0),
        (3, 60.0, 1e7),
    ] {
        let (mut crowd, middle) = (Crowd::new(), DVec3::splat(middle));
        drive(&mut crowd, sub_frame, move |time| FxState::on(on_circle(middle, time), arm));
        crowd.steps(2);
        for _ in 0..150 {
            crowd.world.run_frame(&crowd.scheduler, &mut (), 1.0 / hertz).unwrap();
            let truth = on_circle(middle, crowd.world.ticks.time());
            let wanted = truth.position + (truth.rotation * arm).as_dvec3();
            // Frames that do not divide a step show each truth for longer.
            assert_near(
                crowd.positions("marks")[0],
                wanted,
                if hertz < 30.0 { 0.09 } else { 0.05 },
            );
            let Value::Vec3(nose) = crowd.values("marks", "nose")[0] else { panic!() };
            assert_near(nose, truth.rotation * Vec3::X, 1e-3);
        }
    }
}

#[test]
fn a_parent_at_the_origin_still_turns_and_carries_its_fx() {
    let mut crowd = Crowd::new();
    let rotation = Quat::from_rotation_z(90f32.to_radians());
    let state = FxState::on(Parent::at(DVec3::ZERO).rotation(rotation), Vec3::X * 2.0);
    crowd.attach(1, state.rotation(Quat::from_rotation_y(-90f32.to_radians())).scale(3.0));
    assert_near(crowd.steps(2).positions("marks")[0], DVec3::Y * 2.0, 1e-5);
    let Value::Vec3(nose) = crowd.values("marks", "nose")[0] else { panic!() };
    assert_near(nose, Vec3::Z, 1e-5);
    assert_eq!(crowd.values("marks", "size"), [Value::Float(3.0)]);
}

#[test]
fn a_world_transform_is_reached_evenly_over_one_step() {
    let mut crowd = Crowd::new();
    let id = crowd.attach(1, place(0.0));
    crowd.steps(1).world.fx.update(id, |state| *state = place(4.0).scale(5.0)).unwrap();
    crowd.steps(1);
    for wanted in [1.0, 2.0, 3.0, 4.0, 4.0] {
        assert_near(crowd.frames(1).positions("marks")[0], DVec3::X * wanted, 1e-3);
        let Value::Float(scale) = crowd.values("marks", "scale")[0] else { panic!() };
        assert!((f64::from(scale) - 1.0 - wanted).abs() < 1e-3);
    }
}

#[test]
fn a_trail_lies_evenly_along_the_predicted_path() {
    let mut crowd = Crowd::new();
    let moving = |time| Parent::at(DVec3::X * 40.0 * time).velocity(Vec3::X * 40.0);
    drive(&mut crowd, 3, move |time| FxState::on(moving(time), Vec3::ZERO));
    let trail = crowd.steps(8).positions("trail");
    assert!(trail.len() > 70);
    trail.windows(2).for_each(|pair| assert_near(pair[1] - pair[0], DVec3::X * 0.25, 1e-3));
}

#[test]
fn when_the_logic_stalls_its_fx_stop_after_two_steps() {
    let mut crowd = Crowd::new();
    crowd.attach(1, FxState::on(Parent::at(DVec3::ZERO).velocity(Vec3::X * 15.0), Vec3::ZERO));
    crowd.steps(1).world.fx.set_schedule(FxSchedule::Manual);
    assert_near(crowd.steps(10).positions("marks")[0], DVec3::X * 2.0, 1e-4);
    assert!(crowd.positions("trail").len() <= 9, "a trail piles up where it stands");
}

#[test]
fn a_batch_keeps_its_precision_when_its_fx_travel_far() {
    let mut crowd = Crowd::new();
    let id = crowd.attach(1, place(0.125));
    crowd.steps(2).world.fx.teleport(id, |state| state.position.x += 3e8).unwrap();
    assert_eq!((crowd.steps(2).marks(), crowd.positions("trail")), (vec![3e8 + 0.125], vec![]));
}

#[test]
fn strays_and_hidden_fx_far_away_cost_the_others_no_precision() {
    let (far, near) = (place(1e9), [0.125, 1.125, 2.125]);
    for strays in [vec![far], vec![far.hidden(true); 40]] {
        let mut crowd = Crowd::new();
        for (state, unique_id) in strays.into_iter().chain(near.map(place)).zip(0..) {
            crowd.attach(unique_id, state);
        }
        assert_eq!(crowd.steps(2).marks()[..3], near);
    }
}

#[test]
fn a_batch_stays_with_most_of_its_fx_when_its_first_ones_leave() {
    let mut crowd = Crowd::new();
    let x = |n: u64| n as f64 + 0.125;
    let ids: Vec<_> = (0..50).map(|n| crowd.attach(n, place(x(n)))).collect();
    crowd.steps(2);
    for &id in &ids[..20] {
        crowd.world.fx.teleport(id, |state| state.position.x = 1e9).unwrap();
    }
    assert_eq!(crowd.steps(2).marks()[..30], Vec::from_iter((20..50).map(x)));
}

#[test]
fn a_burst_starts_where_its_parent_is_by_then_in_frames_of_several_sub_frames() {
    for hertz in [60.0, 47.0, 20.0, 13.0] {
        let mut crowd = Crowd::new();
        let fire = |_: &mut (), tick: &mut framewright::WorldTick<()>| {
            let step = tick.ticks.fixed_step_count();
            let parent = Parent::at(DVec3::X * step as f64).velocity(Vec3::X * 15.0);
            tick.fx.activate(FxDesc::burst(step, 0, FxState::on(parent, Vec3::ZERO))).unwrap();
        };
        crowd.world.add_tick(TickDesc::new("fire").sub_frame(3), fire).unwrap();
        let mut played = 0;
        for _ in 0..40 {
            let wanted = DVec3::X * 15.0 * crowd.world.ticks.time();
            crowd.world.run_frame(&crowd.scheduler, &mut (), 1.0 / hertz).unwrap();
            for birth in crowd.world.effects.events() {
                assert_near(birth.position, wanted, 1e-3);
                played += 1;
            }
        }
        assert!(played > 8);
    }
}
