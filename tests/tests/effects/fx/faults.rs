//! Bad input is reported, and harms no other FX.

use framewright::fx::FxStep;
use framewright::particles::EffectError;
use framewright::tick::{TickDesc, TickGroup};

use super::*;

fn unsound_states() -> Vec<FxState> {
    let on = |change: fn(&mut Parent)| {
        let mut parent = Parent::at(DVec3::ZERO);
        change(&mut parent);
        FxState::on(parent, Vec3::ZERO)
    };
    vec![
        place(f64::NAN),
        place(1e300),
        place(0.0).scale(f32::INFINITY),
        place(0.0).rotation(Quat::NAN),
        place(0.0).rotation(Quat::from_array([0.0; 4])),
        on(|parent| parent.position.z = f64::NEG_INFINITY),
        on(|parent| parent.rotation = Quat::NAN),
        on(|parent| parent.velocity.y = f32::NAN),
        on(|parent| parent.angular_velocity.x = f32::INFINITY),
    ]
}

#[test]
fn an_unknown_subtype_a_duplicate_id_or_a_bad_transform_is_refused_and_changes_nothing() {
    let mut crowd = Crowd::new();
    let id = crowd.attach(1, place(1.0));
    let before = crowd.steps(1).world.state_hash();
    let fx = &mut crowd.world.fx;
    assert_eq!(fx.activate(FxDesc::attached(2, 7, place(0.0))), Err(FxError::UnknownSubtype(7)));
    assert_eq!(fx.activate(FxDesc::burst(1, 1, place(0.0))), Err(FxError::Duplicate(1)));
    assert_eq!(fx.rebuild(&[FxDesc::attached(5, 0, place(0.0)); 2]), Err(FxError::Duplicate(5)));
    for bad in unsound_states() {
        let refusals = [
            fx.activate(FxDesc::burst(1, 0, bad)).map(drop),
            fx.update(id, |state| *state = bad),
            fx.teleport(id, |state| *state = bad),
            fx.rebuild(&[FxDesc::attached(1, 0, bad)]).map(drop),
        ];
        let is_right =
            |it: &Result<_, _>| matches!(it, Err(FxError::BadTransform { unique_id: 1, .. }));
        assert!(refusals.iter().all(is_right), "{bad:?}: {refusals:?}");
    }
    assert_eq!(crowd.world.state_hash(), before);
}

#[test]
fn a_bulk_feed_keeps_the_old_states_of_the_unsound_and_changes_all_the_others() {
    let mut crowd = Crowd::of(PROBE, 2, |settings| settings);
    let ids: Vec<_> = (0..1000).map(|n| crowd.attach(n, place(-1.0))).collect();
    let Crowd { world, scheduler, .. } = &mut crowd;
    let x = |unit: u64| if unit % 400 == 7 { f64::NAN } else { unit as f64 };
    let refusals = [
        world.fx.update_all(scheduler, |unit, state| state.position.x = x(unit)),
        world.fx.update_many(scheduler, &ids, |n, state| state.position.x = x(n as u64)),
    ];
    for refusal in refusals {
        assert!(matches!(refusal, Err(FxError::BadTransform { unique_id: 7, count: 3, .. })));
    }
    let wanted = [-1.0; 3].into_iter().chain((0..1000).map(x).filter(|x| x.is_finite()));
    assert!(crowd.frames(5).marks().into_iter().eq(wanted));
}

#[test]
fn a_list_with_a_stale_or_repeated_id_changes_none() {
    let mut crowd = Crowd::new();
    let [kept, gone] = [1, 2].map(|unique_id| crowd.attach(unique_id, place(0.0)));
    crowd.world.fx.release(gone).unwrap();
    let heir = crowd.attach(3, place(0.0));
    let Crowd { world, scheduler, .. } = &mut crowd;
    let mut feed = |ids: &[FxId]| world.fx.update_many(scheduler, ids, |_, state| state.style = 1);
    assert_eq!(feed(&[kept, gone]), Err(FxError::Stale));
    assert_eq!(feed(&[kept, heir, kept]), Err(FxError::Duplicate(1)));
    assert_eq!([kept, heir].map(|id| world.fx.state(id)), [Some(place(0.0)); 2]);
}

#[test]
fn finite_numbers_that_overflow_harm_no_neighbour_and_are_recovered_from() {
    let mut crowd = Crowd::new();
    let [wild, _] = [0, 1].map(|n| crowd.attach(n, place(n as f64)));
    let fast = Vec3::splat(3e38);
    let parent = Parent::at(DVec3::splat(3e38)).velocity(fast).angular_velocity(fast);
    crowd.steps(2).world.fx.update(wild, |state| *state = FxState::on(parent, fast)).unwrap();
    assert!(crowd.steps(3).marks().contains(&1.0));
    crowd.world.fx.teleport(wild, |state| *state = place(5.0)).unwrap();
    assert_eq!(crowd.steps(2).marks(), [1.0, 5.0]);
}

#[test]
fn a_subtype_needs_sound_settings_and_an_effect_that_can_play_it() {
    let Crowd { world: World { mut fx, mut effects, .. }, effect, scheduler } = Crowd::new();
    let good = SubtypeDesc::new(effect);
    for bad in [good.slots(0), good.slots(u32::MAX), good.cooldown(-1.0), good.linger(f32::NAN)] {
        assert!(matches!(fx.define(&mut effects, 2, bad), Err(FxError::OutOfRange(_))));
    }
    for step in [FxStep::new(1, 0.0), FxStep::new(1, f32::NAN), FxStep::new(1, STEP).age(f32::NAN)]
    {
        assert!(matches!(fx.process(&scheduler, &mut effects, step), Err(FxError::OutOfRange(_))));
    }
    let mut add =
        |settings| effects.add(&compile(&effect_text(settings, "spawn: [Rate(1)]"))).unwrap();
    let (plain, only_bursts) = (add(""), add(r#"channels: {"shots": Bursts},"#));
    let refusal = fx.define(&mut effects, 2, SubtypeDesc::new(plain)).unwrap_err();
    assert!(matches!(refusal, FxError::Undeclared { subtype: 2, .. }));
    fx.define(&mut effects, 2, SubtypeDesc::new(only_bursts)).unwrap();
    let refusal = fx.activate(FxDesc::attached(1, 2, place(0.0))).unwrap_err();
    assert_eq!(refusal.to_string(), "the effect of FX subtype 2 declares no array of `Fx`");
}

#[test]
fn fx_whose_effect_is_removed_are_counted_and_wait_for_another() {
    let mut crowd = Crowd::new();
    crowd.attach(1, place(1.0));
    let effect = crowd.effect;
    crowd.steps(2).world.effects.remove(effect).unwrap();
    crowd.world.fx.activate(FxDesc::burst(2, 0, place(2.0))).unwrap();
    assert_eq!([0; 2].map(|_| crowd.steps(1).world.fx.stats().unplayed), [2, 1]);
    let World { fx, effects, .. } = &mut crowd.world;
    let effect = effects.add(&compile(PROBE)).unwrap();
    fx.define(effects, 0, SubtypeDesc::new(effect)).unwrap();
    assert_eq!(crowd.steps(2).marks(), [1.0]);
}

#[test]
fn the_processor_is_refused_while_its_instances_are_in_flight() {
    let mut crowd = Crowd::new();
    crowd.attach(1, place(1.0));
    let (sender, outcomes) = std::sync::mpsc::channel();
    let desc = TickDesc::new("meddler").group(TickGroup::PostUpdateWork);
    let meddle = move |_: &mut (), tick: &mut framewright::WorldTick<()>| {
        sender.send(tick.process_fx()).unwrap()
    };
    crowd.steps(1).world.add_tick(desc, meddle).unwrap();
    assert_eq!(crowd.frames(1).marks(), [1.0]);
    assert_eq!(outcomes.try_recv().unwrap(), Err(FxError::Effect(EffectError::InFlight)));
}

#[test]
fn an_effect_that_misuses_its_fx_is_refused_with_the_reason() {
    let tables = r#"arrays: {"units": Fx}, channels: {"shots": Bursts},"#;
    for (fields, reason) in [
        ("spawn: [Rate(1)], update: [Follow]", "`Follow` needs `ForEach`"),
        (r#"spawn: [ForEach("shots"), Rate(1)]"#, "use `FromChannel`"),
        (r#"space: Local, spawn: [ForEach("units"), Rate(1)]"#, "are in `World` space"),
        (r#"spawn: [ForEach("units"), Rate(1), Timing(1)]"#, "no clocks of their own"),
        (r#"spawn: [ForEach("units"), Burst(1, 2)]"#, "with no delay"),
        (r#"spawn: [ForEach("units"), Rate(1), Size("element.scal")]"#, "did you mean `scale`"),
        (r#"spawn: [FromChannel("shots")], update: [Force((1, 0, 0))]"#, "add `space: World`"),
    ] {
        let refusal = Effect::from_ron(&effect_text(tables, fields)).unwrap_err().to_string();
        assert!(refusal.contains(reason), "{refusal}");
    }
}
