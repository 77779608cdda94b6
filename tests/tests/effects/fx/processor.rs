//! When the processor runs, and what becomes of slots, batches and bursts.

use framewright::fx::{FxSchedule, RenderIdentity};
use framewright::tick::{FrameKind, TickDesc, TickableDesc, When};

use super::*;

#[test]
fn the_processor_runs_after_the_chosen_sub_frame_or_when_it_is_called() {
    let frames_until_bound = |schedule: Option<FxSchedule>| {
        let mut crowd = Crowd::new();
        schedule.into_iter().for_each(|schedule| crowd.world.fx.set_schedule(schedule));
        let id = crowd.attach(1, place(0.0));
        let frames = (1..9).find(|_| crowd.frames(1).world.fx.binding(id).is_some());
        crowd.world.process_fx(&crowd.scheduler).unwrap();
        assert!(crowd.world.fx.binding(id).is_some());
        frames
    };
    assert_eq!(frames_until_bound(None), Some(4));
    assert_eq!(frames_until_bound(Some(FxSchedule::AfterSubFrame(1))), Some(2));
    assert_eq!(frames_until_bound(Some(FxSchedule::Manual)), None);
}

#[test]
fn a_second_run_in_one_step_writes_but_registers_nothing() {
    let mut crowd = Crowd::new();
    let old = crowd.attach(1, place(1.0));
    crowd.steps(1).world.fx.set_schedule(FxSchedule::Manual);
    let new = crowd.attach(2, place(2.0));
    crowd.world.fx.activate(FxDesc::burst(3, 0, place(3.0))).unwrap();
    crowd.world.fx.update(old, |state| state.style = 7).unwrap();
    crowd.world.process_fx(&crowd.scheduler).unwrap();
    assert_eq!((crowd.world.fx.binding(new), crowd.world.fx.stats().bursts), (None, 0));
    assert_eq!(crowd.frames(1).values("marks", "style"), [Value::Int(7)]);
}

#[test]
fn a_released_slot_cools_for_its_time_and_is_then_the_first_to_be_taken() {
    let mut crowd = Crowd::with(|settings| settings.cooldown(3.0 * STEP));
    let first = crowd.attach(0, place(0.0));
    crowd.steps(1).world.fx.release(first).unwrap();
    let slots = [1, 2, 3, 4, 5].map(|unique_id| {
        let id = crowd.attach(unique_id, place(0.0));
        crowd.steps(1).slot(id)
    });
    assert_eq!(slots, [1, 2, 3, 0, 4]);
}

#[test]
fn an_idle_batch_lingers_and_then_goes_with_its_instance() {
    let mut crowd = Crowd::with(|settings| settings.slots(2).cooldown(0.0).linger(3.0 * STEP));
    let ids = [0, 1, 2].map(|unique_id| crowd.attach(unique_id, place(0.0)));
    crowd.steps(1).world.fx.release(ids[2]).unwrap();
    let instances = [0; 4].map(|_| crowd.steps(1).world.effects.instances().count());
    assert_eq!((instances, crowd.world.fx.stats().batches), ([2, 2, 2, 1], 1));
}

#[test]
fn a_hidden_fx_keeps_its_slot_and_identity_and_spawns_nothing() {
    let mut crowd = Crowd::new();
    let id = crowd.attach(1, place(0.0));
    let binding = crowd.steps(2).world.fx.binding(id);
    crowd.world.fx.update(id, |state| state.position.x = 50.0).unwrap();
    crowd.world.fx.update(id, |state| state.hidden = true).unwrap();
    assert_eq!(crowd.steps(3).marks(), []);
    crowd.world.fx.update(id, |state| state.hidden = false).unwrap();
    assert_eq!(crowd.steps(2).marks(), [50.0]);
    assert_eq!((crowd.positions("trail"), crowd.world.fx.binding(id)), (vec![], binding));
}

#[test]
fn the_epoch_rises_when_the_counter_wraps_and_the_effect_sees_both() {
    let mut crowd = Crowd::new();
    crowd.world.fx.resume_identities(RenderIdentity { epoch: 6, counter: u32::MAX });
    crowd.world.fx.resume_identities(RenderIdentity { epoch: 5, counter: 9 });
    let ids = [0, 1].map(|unique_id| crowd.attach(unique_id, place(0.0)));
    crowd.steps(2);
    let identities = ids.map(|id| crowd.world.fx.binding(id).unwrap().identity);
    assert_eq!(identities.map(|it| (it.epoch, it.counter)), [(6, u32::MAX), (7, 0)]);
    assert_eq!(crowd.values("marks", "epoch"), [6, 7].map(Value::Int));
    assert_eq!(crowd.values("marks", "counter"), [u32::MAX, 0].map(Value::Int));
}

#[test]
fn a_burst_brings_its_transform_subtype_and_style_and_its_effect_is_told_how_many_there_are() {
    let text = PROBE.replace("Velocity(0)", "Velocity((3, 0, 0))");
    let mut crowd = Crowd::of(&text, 0, |settings| settings);
    let state = place(5.0).rotation(Quat::from_rotation_z(90f32.to_radians()));
    crowd.world.fx.activate(FxDesc::burst(1, 1, state.scale(2.0).style(9))).unwrap();
    crowd.frames(5);
    assert_near(crowd.positions("shots")[0], DVec3::new(5.0, 6.0 / 60.0, 0.0), 1e-5);
    let values = ["size", "subtype", "style"].map(|name| crowd.values("shots", name)[0]);
    assert_eq!(values, [Value::Float(2.0), Value::Int(1), Value::Int(9)]);
    let instance = crowd.world.effects.instances().next().unwrap();
    let told = |crowd: &Crowd| crowd.world.effects.system_value(instance, "told").unwrap();
    assert_eq!([told(&crowd), told(crowd.frames(1))], [1.0, 0.0].map(Value::Float));
}

#[test]
fn another_effect_can_read_the_bursts_of_all_batches_in_one_channel() {
    let mut crowd = Crowd::with(|settings| settings.slots(2));
    let channel = r#"channels: {"fx_bursts": {"position": Position}},"#;
    let echo = compile(&effect_text(channel, r#"spawn: [FromChannel("last.fx_bursts")]"#));
    let echo = crowd.world.effects.add(&echo).unwrap();
    let echo = crowd.world.effects.spawn(echo, InstanceDesc::default()).unwrap();
    for n in 0..6 {
        crowd.world.fx.activate(FxDesc::burst(n, (n / 3) as u16, place(n as f64))).unwrap();
    }
    assert_eq!(crowd.steps(3).world.fx.stats().batches, 4);
    let heard = crowd.world.effects.particles(echo, "e").unwrap().positions();
    assert!(heard.map(|place| place.x).eq((0..6).map(f64::from)));
}

#[test]
fn each_burst_plays_once_through_long_short_and_paused_frames() {
    let mut crowd = Crowd::with(|settings| settings.slots(2).linger(0.0));
    let fire = move |_: &mut (), tick: &mut framewright::WorldTick<()>| {
        let step = tick.ticks.fixed_step_count();
        for n in 3 * step..3 * step + 3 {
            tick.fx.activate(FxDesc::burst(n, (n % 2) as u16, place(n as f64))).unwrap();
        }
    };
    crowd.world.add_tick(TickDesc::new("fire").sub_frame(3), fire).unwrap();
    let mut played = Vec::new();
    for (frame, dt) in [0.2, 0.001, 0.0, 0.07, 0.016, 0.13, 0.05].repeat(6).into_iter().enumerate()
    {
        let kind = if frame % 5 == 3 { FrameKind::Paused } else { FrameKind::Normal };
        crowd.world.ticks.set_frame_kind(kind);
        crowd.world.run_frame(&crowd.scheduler, &mut (), dt).unwrap();
        played.extend(crowd.world.effects.events().iter().map(|event| event.position.x as usize));
    }
    played.sort_unstable();
    assert!(played.len() > 80);
    assert_eq!(played, Vec::from_iter(3..3 + played.len()));
}

#[test]
fn only_the_blocks_that_change_are_pushed() {
    let mut crowd = Crowd::new();
    let ids: Vec<_> = (0..3200).map(|n| crowd.attach(n, place(n as f64))).collect();
    assert!(crowd.steps(1).world.fx.stats().changed_bytes > 3200 * 12);
    assert_eq!(crowd.steps(1).world.fx.stats().changed_bytes, 0);
    crowd.world.fx.update(ids[1000], |state| state.style = 1).unwrap();
    assert_eq!(crowd.steps(1).world.fx.stats().changed_bytes, 128);
}

#[test]
fn the_bulk_feeds_reach_every_attached_fx_and_no_other() {
    let mut crowd = Crowd::of(PROBE, 3, |settings| settings.slots(500));
    let ids: Vec<_> = (0..3000).map(|n| crowd.attach(n, place(0.0))).collect();
    let Crowd { world, scheduler, .. } = &mut crowd;
    let burst = world.fx.activate(FxDesc::burst(9999, 0, place(-1.0))).unwrap();
    world.fx.release(ids[0]).unwrap();
    world.fx.update_all(scheduler, |unit, state| state.position.x = unit as f64).unwrap();
    let odd: Vec<_> = ids.iter().rev().step_by(2).copied().collect();
    world.fx.update_many(scheduler, &odd, |n, state| state.position.y = n as f64).unwrap();
    assert_eq!(world.fx.state(burst), Some(place(-1.0)));
    let height = |n: u32| if n % 2 == 1 { (2999 - n) / 2 } else { 0 };
    let wanted = (1..3000).map(|n| DVec3::new(n.into(), height(n).into(), 0.0));
    assert!(crowd.frames(5).positions("marks").into_iter().eq(wanted));
}

#[test]
fn a_rate_spawns_for_each_visible_fx_and_is_spread_over_the_frames() {
    let mut crowd = Crowd::of(&PROBE.replace("Distance(0.25)", "Rate(3)"), 0, |settings| settings);
    for n in 0..2000 {
        let id = crowd.attach(n, place(n as f64));
        crowd.world.fx.update(id, |state| state.hidden = n % 2 == 1).unwrap();
    }
    let counts = [0; 64].map(|_| crowd.frames(1).positions("trail").len());
    assert!(counts.windows(2).all(|pair| pair[1] - pair[0] < 100), "{counts:?}");
    let wanted = (0..1000).flat_map(|n| [DVec3::X * f64::from(2 * n); 3]);
    assert!(crowd.positions("trail").into_iter().eq(wanted));
}

#[test]
fn fx_go_on_through_a_reload_and_move_to_their_subtypes_new_effect() {
    let mut crowd = Crowd::new();
    let id = crowd.attach(1, place(4.0));
    let binding = crowd.steps(2).world.fx.binding(id).unwrap();
    let shifted = compile(&PROBE.replace("Follow,", "Follow((1, 0, 0)),"));
    crowd.world.effects.reload(crowd.effect, &shifted).unwrap();
    assert_eq!(crowd.steps(2).marks(), [5.0]);
    assert_eq!(crowd.world.fx.binding(id), Some(binding));

    let World { fx, effects, .. } = &mut crowd.world;
    let plain = effects.add(&compile(PROBE)).unwrap();
    fx.define(effects, 0, SubtypeDesc::new(plain)).unwrap();
    assert_eq!(crowd.steps(2).marks(), [4.0]);
    assert!(crowd.world.fx.binding(id).unwrap().identity > binding.identity);
}

#[test]
fn a_reload_can_give_a_subtype_bursts_and_take_them_away() {
    let plain = effect_text(r#"arrays: {"units": Fx},"#, r#"spawn: [ForEach("units"), Rate(1)]"#);
    let mut crowd = Crowd::of(&plain, 0, |desc| desc);
    let shot = FxDesc::burst(1, 0, place(0.0));
    let mut outcome_after_reload = |text: &str| {
        crowd.world.effects.reload(crowd.effect, &compile(text)).unwrap();
        [0; 2].map(|_| {
            let is_taken = crowd.world.fx.activate(shot).is_ok();
            let stats = crowd.steps(1).world.fx.stats();
            (is_taken, stats.bursts, stats.unplayed)
        })
    };
    assert_eq!(outcome_after_reload(PROBE), [(false, 0, 0), (true, 1, 0)]);
    assert_eq!(outcome_after_reload(&plain), [(true, 0, 1), (false, 0, 0)]);
}

#[test]
fn hosts_tickable_is_never_taken_for_the_processor() {
    for schedule in [FxSchedule::default(), FxSchedule::AfterSubFrame(0)] {
        let mut crowd = Crowd::new();
        crowd.steps(2).world.ticks = Default::default();
        let desc = TickableDesc::new("FX processor");
        let hosts = crowd.world.ticks.add_tickable(desc, When::Always, |(), _| {});
        crowd.world.fx.set_schedule(schedule);
        let id = crowd.attach(1, place(1.0));
        assert_eq!(crowd.frames(1).slot(id), 0);
        assert_eq!(crowd.world.ticks.remove_tickable(hosts), Ok(()));
    }
}

#[test]
fn the_processor_goes_on_when_the_host_sets_its_ticks_aside_for_others() {
    let mut crowd = Crowd::new();
    let _set_aside = std::mem::take(&mut crowd.steps(1).world.ticks);
    crowd.attach(1, place(1.0));
    assert_eq!(crowd.frames(3).marks(), [1.0]);
}

#[test]
fn a_restart_gives_their_burst_to_the_fx_that_came_while_their_batch_was_inactive() {
    let mut crowd = Crowd::new();
    let first = crowd.attach(1, place(1.0));
    let instance = crowd.steps(2).world.fx.binding(first).unwrap().instance;
    crowd.world.effects.deactivate(instance).unwrap();
    crowd.attach(2, place(2.0));
    assert_eq!(crowd.steps(2).marks(), [1.0]);
    crowd.world.effects.restart(instance).unwrap();
    assert_eq!(crowd.steps(1).marks(), [1.0, 2.0]);
}

#[test]
fn every_way_to_change_a_part_of_a_state_reaches_the_effect_and_is_read_back_exactly() {
    let parent = Parent::at(DVec3::new(0.1, 1e-9, 0.0)).velocity(Vec3::Y * 1e-9);
    let states = [
        (place(1.0), 1.0),
        (FxState::on(parent, Vec3::X), 1.1),
        (FxState::on(parent, Vec3::X * 2.0).style(3), 2.1),
        (FxState::on(parent.position(DVec3::X), Vec3::X * 2.0).style(3), 3.0),
        (place(5.0).style(3).scale(2.0), 5.0),
    ];
    let mut crowd = Crowd::new();
    let mut id = crowd.attach(1, place(0.0));
    for (way, (state, x)) in (0..4).flat_map(|way| states.map(|state| (way, state))) {
        let Crowd { world: World { fx, .. }, scheduler, .. } = crowd.steps(1);
        match way {
            0 => fx.update(id, |it| *it = state).unwrap(),
            1 => fx.update_all(scheduler, |_, it| *it = state).unwrap(),
            2 => fx.update_many(scheduler, &[id], |_, it| *it = state).unwrap(),
            _ => id = fx.rebuild(&[FxDesc::attached(1, 0, state)]).unwrap()[0],
        }
        assert_eq!(fx.state(id), Some(state));
        assert_near(crowd.steps(3).positions("marks")[0], DVec3::X * x, 1e-5);
        let shown = ["style", "scale"].map(|name| crowd.values("marks", name)[0]);
        assert_eq!(shown, [Value::Int(state.style.into()), Value::Float(state.scale)]);
    }
}
