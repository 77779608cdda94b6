//! Bad input and panics: a clear error, nothing changed, and the world runs on.

use std::rc::Rc;

use framewright::jobs::Scheduler;
use framewright::tick::TickGroup::*;
use framewright::tick::*;

use crate::{DT, Log, Logging, inline, schedulers};

#[test]
fn stale_ids_give_errors_and_never_reach_the_slots_next_owner() {
    let mut ticks = Ticks::new();
    let stale = ticks.in_group("old", PrePhysics);
    ticks.remove_tick(stale).unwrap();
    let heir = ticks.in_group("heir", PrePhysics);
    for id in [stale, TickId::from_bits(0), TickId::from_bits(u64::MAX)] {
        let results = [
            ticks.remove_tick(id),
            ticks.set_enabled(id, false),
            ticks.set_interval(id, 9.0),
            ticks.add_prerequisite(heir, id),
            ticks.set_script(id, OnServer::Run, |_, _| panic!("ran")),
            ticks.add_tick(TickDesc::new("orphan").after(id), |_, _| panic!("ran")).map(drop),
        ];
        assert!(results.iter().all(|result| *result == Err(TickError::StaleTick(id))));
        assert_eq!((ticks.placement(id), ticks.is_enabled(id)), (None, None));
    }
    let timer = ticks.add_timer(TimerDesc::next_pass(), |_, _| {}).unwrap();
    let tickable = ticks.add_tickable(TickableDesc::new("t"), When::Never, |_, _| {});
    let level = ticks.add_level(0);
    ticks.remove_tickable(tickable).unwrap();
    ticks.remove_level(level).unwrap();
    assert_eq!(ticks.frame(), "heir");
    assert_eq!(ticks.reset_timer(timer), Err(TickError::StaleTimer(timer)));
    assert_eq!(ticks.remove_tickable(tickable), Err(TickError::StaleTickable(tickable)));
    assert_eq!(ticks.remove_level(level), Err(TickError::StaleLevel(level)));
}

#[test]
fn cycle_is_refused_with_the_names_on_it() {
    let mut ticks = Ticks::new();
    let a = ticks.in_group("a", PrePhysics);
    let b = ticks.plain("b", |desc| desc.after(a).enabled(false));
    ticks.plain("aside", |desc| desc.after(b));
    let c = ticks.plain("c", |desc| desc.after(b));
    let mut refusal = |tick, after| ticks.add_prerequisite(tick, after).unwrap_err().to_string();
    assert_eq!(refusal(a, c), "the prerequisite would close a cycle: a -> b -> c -> a");
    assert_eq!(refusal(b, b), "the prerequisite would close a cycle: b -> b");
    assert_eq!(ticks.frame(), "a aside c");
}

#[test]
fn bad_step_is_an_error_that_changes_nothing() {
    let mut ticks = Ticks::new();
    ticks.in_group("tick", PrePhysics);
    ticks.set_max_step(f64::INFINITY).unwrap();
    let mut log = Log::default();
    for dt in [-0.001, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300] {
        assert!(matches!(ticks.run_frame(inline(), &mut log, dt), Err(FrameError::BadStep(_))));
    }
    assert_eq!((log.0.len(), ticks.time(), ticks.frame_count()), (0, 0.0, 0));
    assert_eq!(ticks.step(0.0).0.steps(), [0.0]);
}

#[test]
fn bad_numbers_and_settings_are_refused() {
    let mut ticks = Ticks::new();
    let id = ticks.plain("tick", |desc| desc.sub_frame(0));
    let desc = || TickDesc::new("bad");
    let rate = FixedRate::hertz;
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let results = [
            ticks.add_tick(desc().interval(bad), |_, _| {}).map(drop),
            ticks.add_tick(desc().interval(1.0).first_delay(bad), |_, _| {}).map(drop),
            ticks.add_tick(desc().dilation(bad as f32), |_, _| {}).map(drop),
            ticks.add_timer(TimerDesc::once(bad), |_, _| {}).map(drop),
            ticks.add_timer(TimerDesc::looping(0.0), |_, _| {}).map(drop),
            ticks.add_timer(TimerDesc::looping(1.0).max_catch_up(0), |_, _| {}).map(drop),
            ticks.set_dilation(id, bad as f32),
            ticks.set_time_dilation(bad),
            ticks.set_max_step(-bad.abs()),
            ticks.set_fixed_rate(Some(rate(bad))),
            ticks.set_fixed_rate(Some(rate(0.0))),
            ticks.set_fixed_rate(Some(rate(1.0).sub_frames(0))),
            ticks.set_fixed_rate(Some(rate(1.0).max_catch_up(0))),
        ];
        assert!(
            results.iter().all(|r| matches!(r, Err(TickError::BadValue { .. }))),
            "{results:?}"
        );
    }
    let bound = || desc().sub_frame(0);
    for desc in [bound().interval(1.0), bound().when_paused(true), desc().first_delay(1.0)] {
        assert!(matches!(ticks.add_tick(desc, |_, _| {}), Err(TickError::Conflict(_))));
    }
    assert!(matches!(ticks.set_interval(id, 1.0), Err(TickError::Conflict(_))));
    assert_eq!((ticks.tick_count(), ticks.step(DT).0.steps()), (1, vec![DT]));
}

fn fail_once(failed: &mut bool) {
    assert!(std::mem::replace(failed, true), "first frame");
}

#[test]
fn panic_names_its_tick_finalizes_the_others_and_lets_the_next_frame_run() {
    for on_worker in [false, true] {
        for (_, scheduler) in schedulers() {
            let mut ticks = Ticks::new();
            ticks.concurrent("long", |desc| desc.end_group(LastDemotable));
            let (desc, mut failed) = (TickDesc::new("faulty"), false);
            let added = if on_worker {
                let prepare = |_: &mut _, _: &mut _, _: &mut Tick<'_, _>| Prepared::Run;
                ticks.add_concurrent_tick(desc, failed, prepare, |f, _| fail_once(f), |_, _, _| {})
            } else {
                ticks.add_tick(desc, move |_, _| fail_once(&mut failed))
            };
            added.unwrap();
            ticks.plain("sleeper", |desc| desc.group(PostPhysics).interval(60.0));
            let mut log = Log::default();
            let error = ticks.run_frame(scheduler, &mut log, DT).unwrap_err();
            assert_eq!(error.to_string(), "`faulty` panicked: first frame");
            ticks.run_frame(scheduler, &mut log, DT).unwrap();
            assert_eq!(log.order(), "long( )long long( sleeper )long");
        }
    }
}

#[test]
fn panic_gives_the_id_of_its_culprit_so_that_the_host_can_remove_it() {
    let mut ticks = Ticks::<Log>::new();
    ticks.in_group("twin", LastDemotable);
    ticks.add_tick(TickDesc::new("twin"), |_, _| panic!("always")).unwrap();
    ticks.add_timer(TimerDesc::looping(0.001), |_, _| panic!("always")).unwrap();
    ticks.add_tickable(TickableDesc::new("twin"), When::Always, |_, _| panic!("always"));
    for _ in 0..3 {
        let error = ticks.run_frame(inline(), &mut Log::default(), DT).unwrap_err();
        let FrameError::Panicked { culprit, .. } = error else { panic!("{error}") };
        match culprit {
            Some(Culprit::Tick(id)) => ticks.remove_tick(id).unwrap(),
            Some(Culprit::Timer(id)) => ticks.clear_timer(id).unwrap(),
            Some(Culprit::Tickable(id)) => ticks.remove_tickable(id).unwrap(),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(ticks.frame(), "twin");
}

#[test]
fn shortest_and_longest_times_are_accepted_and_keep_their_meaning() {
    let mut ticks = Ticks::<Log>::new();
    for (name, seconds) in [("short", f64::MIN_POSITIVE), ("long", f64::MAX)] {
        ticks.plain(name, |desc| desc.interval(seconds).first_delay(seconds));
        let timer = TimerDesc::looping(seconds).max_catch_up(2);
        ticks.add_timer(timer, move |log, _| log.push(name, 0.0)).unwrap();
    }
    ticks.plain("fixed", |desc| desc.sub_frame(0));
    ticks.set_fixed_rate(Some(FixedRate::hertz(f64::MIN_POSITIVE))).unwrap();
    assert_eq!([ticks.frame(), ticks.frame()], ["short short short"; 2]);
    assert!(ticks.set_fixed_rate(Some(FixedRate::hertz(1.2e9))).is_err());
}

#[test]
fn every_closure_is_dropped_once_when_ticks_are_dropped_after_a_panic() {
    let token = Rc::new(());
    let [a, b, c] = [(); 3].map(|()| token.clone());
    let mut ticks = Ticks::<()>::new();
    let added = ticks.add_concurrent_tick(
        TickDesc::new("work"),
        (),
        |(), (), _| Prepared::Run,
        |(), _| {},
        move |(), (), _| drop(a.clone()),
    );
    added.unwrap();
    ticks.add_tick(TickDesc::new("faulty"), move |(), _| panic!("{b:?}")).unwrap();
    ticks.add_timer(TimerDesc::next_pass(), move |(), _| drop(c.clone())).unwrap();
    assert!(ticks.run_frame(inline(), &mut (), DT).is_err());
    assert_eq!(Rc::strong_count(&token), 4);
    drop(ticks);
    assert_eq!(Rc::strong_count(&token), 1);
}

#[test]
fn panic_in_dropping_a_closure_is_an_error_like_any_other() {
    struct Brittle;
    impl Drop for Brittle {
        fn drop(&mut self) {
            panic!("shattered");
        }
    }
    let (mut ticks, brittle) = (Ticks::new(), Brittle);
    ticks.concurrent("work", |desc| desc);
    let added = ticks.add_tick(TickDesc::new("brittle"), move |_, tick| {
        let _held = &brittle;
        tick.ticks.remove_tick(tick.id).unwrap();
    });
    added.unwrap();
    let mut log = Log::default();
    assert!(ticks.run_frame(inline(), &mut log, DT).unwrap_err().to_string().contains("shattered"));
    assert_eq!([log.order(), ticks.frame()], ["work( )work"; 2]);
}

#[test]
fn frame_inside_a_frame_is_refused() {
    let mut ticks = Ticks::<Log>::new();
    let added = ticks.add_tick(TickDesc::new("nested"), |log, tick| {
        assert_eq!(tick.ticks.run_frame(tick.scheduler, log, DT), Err(FrameError::Reentered));
    });
    added.unwrap();
    ticks.in_group("next", PrePhysics);
    assert_eq!((ticks.frame().as_str(), ticks.frame_count()), ("next", 1));
}

#[test]
fn replacing_the_ticks_from_inside_ends_the_frame_and_the_new_ones_run() {
    let mut ticks = Ticks::<Log>::new();
    ticks.concurrent("work", |desc| desc);
    let added = ticks.add_tick(TickDesc::new("restart"), |_, tick| {
        *tick.ticks = Ticks::new();
        tick.ticks.in_group("fresh", PrePhysics);
    });
    added.unwrap();
    assert_eq!(ticks.run_frame(inline(), &mut Log::default(), DT), Err(FrameError::Reentered));
    assert_eq!(ticks.frame(), "fresh");
}

#[test]
fn scheduler_that_refuses_to_wait_gives_an_error_and_no_phase_is_lost() {
    let scheduler = Scheduler::builder().workers(0).max_wait_depth(2).build().unwrap();
    let mut ticks = Ticks::<u32>::new();
    let added = ticks.add_concurrent_tick(
        TickDesc::new("work"),
        0,
        |_, _, _| Prepared::Run,
        |runs, _| *runs += 1,
        |runs, published, _| *published = *runs,
    );
    added.unwrap();
    let mut published = 0;
    let nested = scheduler.scope(|_| ticks.run_frame(&scheduler, &mut published, DT));
    let error = nested.unwrap().unwrap_err();
    assert!(error.to_string().contains("max_wait_depth"), "{error}");
    assert_eq!(published, 1);
    ticks.run_frame(inline(), &mut published, DT).unwrap();
    assert_eq!(published, 2);
}
