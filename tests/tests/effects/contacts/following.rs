//! A shape that follows a table moves through the step, and jumps when its row changes hands.

use super::*;
use framewright::World;
use framewright::fx::{FxDesc, FxState, Parent, SubtypeDesc};

const TABLES: &str = r#"channels: {"crowd": {"at": Position}},
    arrays: {"balls": {"at": Position, "size": Float}, "named": {"at": Position, "identity": Int}},"#;

const MOTE: &str = "report: [Collision], spawn: [Burst(1), Lifetime(9), Point((3.33, 0, 0))]";

/// A mote, and an emitter called `ball` with these `spawn` modules.
fn mote_and_ball(ball: &str, shape: &str) -> Rig {
    Rig::of(&format!(
        r#"Effect(version: 1, {TABLES} emitters: [(name: "e", {MOTE}, update: [{shape}]), (name: "ball", spawn: [{ball}])])"#
    ))
}

#[test]
fn a_collider_or_a_volume_that_follows_any_table_meets_still_particles() {
    for rate in RATES {
        for (collider, volume) in [
            r#"radius: 0.1, center: "crowd.at[0]""#,
            r#"radius: 0.1, center: "named.at[0]""#,
            r#"radius: 0.1, center: "emitters.ball.position[0]""#,
            r#"radius: "0.1 + balls.size[0]""#,
        ]
        .map(|ball| (format!("CollideSphere({ball})"), format!("KillSphere({ball})")))
        {
            let [hit, killed] = [&collider, &volume].map(|shape| {
                let mut rig = mote_and_ball("Burst(1), Lifetime(9), Velocity((10, 0, 0))", shape);
                for x in (1..=rate).map(|frame| 10.0 * frame as f64 / rate as f64) {
                    let at = [DVec3::X * x];
                    rig.effects.write_channel("crowd", &[Column::new("at", &at)]).unwrap();
                    rig.effects.set_array(rig.id, "named", "at", &at).unwrap();
                    rig.effects.set_array(rig.id, "balls", "size", &[x as f32]).unwrap();
                    rig.step(1.0 / rate as f32);
                }
                rig.vectors("velocity")
            });
            assert!(hit[0].distance(Vec3::X * 15.0) < 0.02, "{collider} at {rate} fps: {hit:?}");
            assert!(killed.is_empty(), "{volume} at {rate} fps");
        }
    }
}

#[test]
fn nothing_is_swept_between_the_places_of_two_different_things() {
    let play = |center: &str, ball: &str, change: &dyn Fn(&mut Rig, DVec3)| {
        let mut rig = mote_and_ball(ball, &format!(r#"CollideSphere(0.5, "{center}")"#));
        for frame in 0..20 {
            change(&mut rig, DVec3::X * if frame < 10 { 0.0 } else { 8.0 });
            rig.step(DT);
        }
        assert_eq!(rig.vectors("velocity"), [Vec3::ZERO], "{center} with {ball}");
    };
    let row = "emitters.ball.position[0]";
    play(row, r#"Burst(2), Lifetime("0.1 + id"), Point("(8 * id, 0, 0)")"#, &|_, _| {});
    play(row, "Burst(count: 1, at: 0.1), Lifetime(0.1), Point((8, 0, 0))", &|_, _| {});
    play("named.at[0]", "Burst(1)", &|rig, at| {
        rig.effects.set_array(rig.id, "named", "at", &[at]).unwrap();
        rig.effects.set_array(rig.id, "named", "identity", &[at.x as u32]).unwrap();
    });
    play("balls.at[0]", "Burst(1)", &|rig, at| {
        let rows = usize::from(at.x > 0.0);
        rig.effects.set_array(rig.id, "balls", "at", &[at][..rows]).unwrap();
    });
    play("balls.at[if(age < 0.1, 0, 1)]", "Burst(1)", &|rig, _| {
        rig.effects.set_array(rig.id, "balls", "at", &[DVec3::ZERO, DVec3::X * 8.0]).unwrap();
    });
}

#[test]
fn a_collider_that_is_moved_during_a_pause_or_a_teleport_sweeps_nothing() {
    for (center, pauses) in
        ["user.at", "balls.at[0]"].into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        let settings = format!(r#"parameters: {{"at": Position(0, 0, 0)}}, {TABLES}"#);
        let mut rig =
            Rig::with(&settings, &format!(r#"{MOTE}, update: [CollideSphere(1, "{center}")]"#));
        rig.effects.set_array(rig.id, "balls", "at", &[DVec3::ZERO]).unwrap();
        rig.run(3, DT);
        if pauses {
            rig.effects.set_paused(rig.id, true).unwrap();
            rig.step(DT);
            rig.effects.set_paused(rig.id, false).unwrap();
        } else {
            rig.effects.teleport(rig.id, at(8.0)).unwrap();
        }
        rig.effects.set_array(rig.id, "balls", "at", &[DVec3::X * 8.0]).unwrap();
        rig.effects.set_parameter(rig.id, "at", DVec3::X * 8.0).unwrap();
        assert_eq!(rig.run(2, DT).vectors("velocity"), [Vec3::ZERO], "{center}, {pauses}");
    }
}

#[test]
fn a_shape_that_follows_an_array_stays_put_when_the_local_origin_moves() {
    let mut rig = mote_and_ball(
        "Burst(1)",
        r#"CollideSphere(radius: 1, center: "balls.at[0]", space: World)"#,
    );
    rig.effects.set_array(rig.id, "balls", "at", &[DVec3::ZERO]).unwrap();
    rig.run(2, DT).place(at(3000.0)).run(2, DT);
    assert_near(rig.positions()[0], [3.33, 0.0, 0.0], 1e-3);
}

#[test]
fn a_collider_on_an_fx_knocks_particles_on() {
    for center in [r#""units.position[0]""#, "0"] {
        let (mut world, scheduler) = (World::new(), Scheduler::new(0).unwrap());
        let text = effect_text(
            r#"arrays: {"units": Fx},"#,
            &format!(
                r#"spawn: [ForEach("units"), Burst(1), Lifetime(9), Point((3.33, 0, 0))], update: [CollideSphere(0.01, {center})]"#
            ),
        );
        let effect = world.effects.add(&compile(&text)).unwrap();
        world.fx.define(&mut world.effects, 0, SubtypeDesc::new(effect)).unwrap();
        let state = |x| FxState::on(Parent::at(DVec3::X * x).velocity(Vec3::X * 10.0), Vec3::ZERO);
        let unit = world.fx.activate(FxDesc::attached(0, 0, state(0.0))).unwrap();
        for frame in 0..60 {
            world.fx.update(unit, |it| *it = state(f64::from(frame) / 6.0)).unwrap();
            world.run_frame(&scheduler, &mut (), DT).unwrap();
        }
        let instance = world.effects.instances().next().unwrap();
        let mut speeds =
            world.effects.particles(instance, "e").unwrap().values("velocity").unwrap();
        let Some(Value::Vec3(velocity)) = speeds.next() else { panic!("the mote is gone") };
        assert_near(velocity, [15.0, 0.0, 0.0], 0.1);
    }
}
