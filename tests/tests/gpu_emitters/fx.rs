//! Mass FX, read back from the GPU.

use framewright::fx::{Fx, FxDesc, FxId, FxState, Parent, SubtypeDesc};
use framewright::glam::{DVec3, Quat};
use framewright::tick::FixedRate;

use crate::*;

const TABLES: &str = r#"arrays: {"units": Fx}, channels: {"shots": Bursts},"#;
const MARKS: &str = r#"spawn: [ForEach("units"), Burst(1), Lifetime(1000)], update: [Follow]"#;
const TRAIL: &str = r#"spawn: [ForEach("units"), Distance(0.25), Lifetime(9)]"#;

impl Twins {
    /// At 15 Hz over four frames, with one subtype.
    fn with_fx(effect: &Effect, settings: impl Fn(SubtypeDesc) -> SubtypeDesc) -> Self {
        let mut twins = Self::new();
        let effect = twins.add(effect);
        for World { ticks, fx, effects, .. } in [&mut twins.cpu, &mut twins.gpu] {
            ticks.set_fixed_rate(Some(FixedRate::hertz(15.0).sub_frames(4))).unwrap();
            fx.define(effects, 0, settings(SubtypeDesc::new(effect))).unwrap();
        }
        twins
    }

    fn fx<R>(&mut self, call: impl Fn(&mut Fx) -> R) -> R {
        call(&mut self.cpu.fx);
        call(&mut self.gpu.fx)
    }

    /// Where the GPU has the particles of an emitter, in the batch of this FX.
    fn shown(&mut self, id: FxId, emitter: usize) -> Vec<DVec3> {
        let instance = self.gpu.fx.binding(id).unwrap().instance;
        let records = self.read().records(instance, emitter).unwrap_or_default();
        records.iter().map(|record| record.position.as_dvec3()).collect()
    }
}

/// At 10 m/s on a circle of 10 m radius.
fn on_circle(time: f64) -> Parent {
    let rotation = Quat::from_rotation_y(time as f32);
    let position = DVec3::new(time.sin(), 0.0, time.cos()) * 10.0;
    Parent::at(position)
        .rotation(rotation)
        .velocity(rotation * Vec3::X * 10.0)
        .angular_velocity(Vec3::Y)
}

#[test]
fn a_unit_on_a_circle_at_15_hz_is_shown_at_60_hz_within_five_centimetres_and_never_jumps() {
    let (mut twins, arm) =
        (Twins::with_fx(&effect(TABLES, &[MARKS]), |it| it), Vec3::new(-2.0, 1.0, 0.0));
    let id = twins
        .fx(|fx| fx.activate(FxDesc::attached(1, 0, FxState::on(on_circle(0.0), arm))).unwrap());
    let mut errors = Vec::new();
    for frame in 1..=60 {
        let truth = on_circle(f64::from(frame) / 60.0);
        if frame % 4 == 0 {
            twins.fx(|fx| fx.update(id, |state| state.parent = Some(truth)).unwrap());
        }
        twins.simulate(DT);
        if frame > 4 {
            errors.push(twins.shown(id, 0)[0] - truth.position - (truth.rotation * arm).as_dvec3());
        }
    }
    let worst = errors.iter().map(|error| error.length()).fold(0.0, f64::max);
    assert!(worst < 0.05, "it strays by {worst} m");
    // It has strayed by 2.2 cm when the next truth arrives, all of which a snap would give back at once.
    let jump = errors.windows(2).map(|pair| pair[0].distance(pair[1])).fold(0.0, f64::max);
    assert!(jump < 0.011, "it jumps by {jump} m");
}

#[test]
fn a_reused_slot_and_a_teleported_fx_snap_with_no_streak() {
    let mut twins = Twins::with_fx(&effect(TABLES, &[MARKS, TRAIL]), |it| it.cooldown(0.0));
    let mut id = None;
    for (unique_id, start) in [(1, 0.0), (2, 1000.0), (2, 2000.0)] {
        let state = |step: u32| {
            let position = DVec3::X * (start + f64::from(step));
            FxState::on(Parent::at(position).velocity(Vec3::X * 15.0), Vec3::ZERO)
        };
        let old = id;
        let new = *id.insert(twins.fx(|fx| match fx.find(unique_id) {
            Some(same) => fx.teleport(same, |it| *it = state(0)).map(|()| same).unwrap(),
            None => {
                old.into_iter().for_each(|old| fx.release(old).unwrap());
                fx.activate(FxDesc::attached(unique_id, 0, state(0))).unwrap()
            }
        }));
        twins.run(4);
        assert_eq!(twins.gpu.fx.binding(new).unwrap().slot, 0);
        for step in 1..4 {
            twins.fx(|fx| fx.update(new, |it| *it = state(step)).unwrap());
            twins.run(1);
            let [mark] = twins.shown(new, 0)[..] else { panic!("there is not one mark") };
            assert!((mark.x - (start + f64::from(step) - 0.75)).abs() < 1e-3, "{mark}");
            twins.run(3);
        }
    }
    let trail = twins.shown(id.unwrap(), 1);
    let near = |start| trail.iter().filter(|it| (start..start + 4.01).contains(&it.x)).count();
    let counts = [0.0, 1000.0, 2000.0].map(near);
    assert!(counts.iter().all(|count| (11..=16).contains(count)), "{counts:?}");
    assert_eq!(counts.iter().sum::<usize>(), trail.len());
}

#[test]
fn a_crowd_with_churn_and_bursts_is_the_same_on_both_targets() {
    let exhaust = shipped("exhaust");
    let mut twins = Twins::with_fx(&exhaust, |settings| settings.slots(200).cooldown(0.1));
    for step in 0..12u64 {
        let state = |unit: u64| {
            let state = FxState::on(
                on_circle(unit as f64 + step as f64 / 15.0),
                Vec3::Y * (unit % 9) as f32,
            );
            state.style((unit % 2) as u16).scale(1.0 + (unit % 3) as f32)
        };
        let living = (0..500).filter(|unit| !(unit + step).is_multiple_of(13));
        let living = living.map(|unit| FxDesc::attached(unit, 0, state(unit)));
        let shots = (0..250).map(|unit| FxDesc::burst(!unit, 0, state(unit)));
        let all: Vec<_> = living.chain(shots).collect();
        twins.fx(|fx| fx.rebuild(&all).unwrap());
        // Some packets carry a whole step, and some a frame.
        if step % 3 == 0 {
            (0..4).for_each(|_| twins.simulate(DT));
        } else {
            twins.run(4);
        }
    }
    let counts = twins.assert_agreement(&exhaust);
    assert!(counts[0] > 450 && counts[1] > 2000 && counts[2] > 5000, "{counts:?}");
}

#[test]
fn slots_are_uploaded_once_in_a_step_and_not_at_all_while_they_rest() {
    let marks = format!("capacity: 5000, {MARKS}");
    let mut twins = Twins::with_fx(&effect(TABLES, &[&marks]), |it| it);
    for unit in 0..5000 {
        twins.fx(|fx| fx.activate(FxDesc::attached(unit, 0, FxState::at(DVec3::ZERO))).unwrap());
    }
    twins.run(8);
    let mut bytes = || [0; 4].map(|_| twins.run(1).upload_bytes);
    assert!(bytes().iter().all(|&bytes| bytes < 1000));
    twins.gpu.fx.update_all(&twins.scheduler, |_, state| state.position.x = 1.0).unwrap();
    twins.run(4);
    // A position and its error have changed, along one axis.
    let [first, rest @ ..] = [0; 4].map(|_| twins.run(1).upload_bytes);
    assert!(
        (40_000..42_000).contains(&first) && rest.iter().all(|&it| it < 1000),
        "{first}, {rest:?}"
    );
}
