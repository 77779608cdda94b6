//! Intervals, frame kinds, dilation and fixed steps.

use framewright::tick::TickGroup::*;
use framewright::tick::*;

use crate::{DT, Log, Logging};

#[test]
fn interval_that_is_a_whole_number_of_frames_never_slips() {
    for (hertz, frames) in [(30.0, 3), (60.0, 6), (90.0, 9), (240.0, 24)] {
        let mut ticks = Ticks::new();
        ticks.plain("tenth", |desc| desc.interval(0.1).first_delay(0.1));
        for frame in 1..=6000 {
            let expected: &[f32] = if frame % frames == 0 { &[0.1] } else { &[] };
            assert_eq!(ticks.step(1.0f32 / hertz).0.steps(), expected, "{hertz} Hz, frame {frame}");
        }
    }
}

#[test]
fn interval_tick_gets_the_time_since_its_last_run_and_does_not_drift() {
    let mut ticks = Ticks::new();
    ticks.plain("tenth", |desc| desc.interval(0.1));
    let steps: Vec<f32> = (0..10_000).flat_map(|_| ticks.step(0.03).0.steps()).collect();
    assert_eq!(steps[..5], [0.03, 0.09, 0.09, 0.09, 0.12]);
    assert_eq!(steps.len(), 3001);
}

#[test]
fn interval_tick_runs_once_in_a_long_frame_and_keeps_its_phase() {
    let mut ticks = Ticks::new();
    ticks.plain("fast", |desc| desc.interval(0.05));
    let steps = [0.23, 0.01, 0.01].map(|dt| ticks.step(dt).0.steps());
    assert_eq!(steps, [vec![0.23], vec![], vec![0.02]]);
}

#[test]
fn new_interval_counts_from_the_last_run() {
    let mut ticks = Ticks::new();
    let id = ticks.plain("tick", |desc| desc.interval(60.0));
    ticks.step(0.1);
    ticks.step(0.1);
    ticks.set_interval(id, 0.3).unwrap();
    assert_eq!([0.1, 0.1].map(|dt| ticks.step(dt).0.steps()), [vec![], vec![0.3]]);
}

/// A tick, a timer and a tickable that logs the kind of frame, with and without opting in.
fn one_of_each() -> Ticks<Log> {
    let mut ticks = Ticks::new();
    let cursor = ticks.plain("cursor", |desc| desc.when_paused(true));
    let menu = ticks.plain("menu", |desc| desc.when_paused(true));
    ticks.add_prerequisite(cursor, menu).unwrap();
    ticks.in_group("pawn", PrePhysics);
    ticks.add_timer(TimerDesc::next_pass(), |log, _| log.push("timer", 0.0)).unwrap();
    for (name, opts_in) in [("sound", true), ("weather", false)] {
        let desc = TickableDesc::new(name).when_paused(opts_in);
        ticks.add_tickable(desc, When::Always, move |log, tick| {
            log.push(&format!("{name}:{:?}", tick.kind), tick.dt);
        });
    }
    ticks
}

#[test]
fn paused_frame_runs_only_what_opts_in_and_stops_game_time() {
    let mut ticks = one_of_each();
    ticks.set_frame_kind(FrameKind::Paused);
    let (log, _) = ticks.step(0.1);
    assert_eq!((log.order().as_str(), log.steps()), ("menu cursor sound:Paused", vec![0.1; 3]));
    assert_eq!(ticks.time(), 0.0);
    ticks.set_frame_kind(FrameKind::Normal);
    assert_eq!(ticks.frame(), "menu cursor pawn timer sound:Normal weather:Normal");
}

#[test]
fn time_only_frame_moves_the_clock_with_no_ticks_or_timers() {
    let mut ticks = one_of_each();
    ticks.set_frame_kind(FrameKind::TimeOnly);
    assert_eq!(ticks.step(0.1).0.order(), "sound:TimeOnly weather:TimeOnly");
    assert_eq!(ticks.time(), 0.1);
}

#[test]
fn interval_counts_paused_time_only_for_a_tick_that_runs_in_it() {
    let mut ticks = Ticks::new();
    ticks.plain("game", |desc| desc.interval(0.2).first_delay(0.2));
    ticks.plain("blink", |desc| desc.interval(0.2).first_delay(0.2).when_paused(true));
    ticks.set_frame_kind(FrameKind::Paused);
    assert_eq!([0.1; 3].map(|dt| ticks.step(dt).0.order()), ["", "blink", ""]);
    ticks.set_frame_kind(FrameKind::Normal);
    assert_eq!([0.1; 2].map(|dt| ticks.step(dt).0.order()), ["blink", "game"]);
}

#[test]
fn step_is_capped_and_then_dilated_globally_and_for_each_tick() {
    let mut ticks = Ticks::new();
    ticks.in_group("plain", PrePhysics);
    ticks.plain("slow", |desc| desc.dilation(0.25));
    ticks.set_time_dilation(2.0).unwrap();
    let (log, report) = ticks.step(30.0);
    assert_eq!((log.steps(), report.step_was_capped, ticks.time()), (vec![0.5, 0.125], true, 0.5));
    ticks.set_max_step(f64::INFINITY).unwrap();
    let (log, report) = ticks.step(30.0);
    assert_eq!((log.steps(), report.step_was_capped), (vec![60.0, 15.0], false));
}

#[test]
fn clock_is_as_exact_after_a_year_as_at_the_start() {
    const YEAR: f64 = 365.0 * 86_400.0;
    let mut ticks = Ticks::new();
    ticks.set_max_step(YEAR).unwrap();
    ticks.step(YEAR);
    ticks.plain("tenth", |desc| desc.interval(0.1).first_delay(0.1));
    let steps: Vec<f32> = (0..6000).flat_map(|_| ticks.step(DT).0.steps()).collect();
    assert_eq!((steps, ticks.time()), (vec![0.1; 1000], YEAR + 100.0));
}

/// 15 Hz in four sub-frames. The groups run against the order of the sub-frames.
fn fifteen_hertz() -> Ticks<Log> {
    let mut ticks = Ticks::new();
    ticks.set_fixed_rate(Some(FixedRate::hertz(15.0).sub_frames(4).max_catch_up(2))).unwrap();
    ticks.plain("sense", |desc| desc.sub_frame(0).group(LastDemotable));
    ticks.plain("think", |desc| desc.sub_frame(1).group(PostPhysics));
    ticks.concurrent("move", |desc| desc.sub_frame(3).end_group(LastDemotable));
    ticks.in_group("draw", PostUpdateWork);
    let desc = TickableDesc::new("fx").after_sub_frame(u8::MAX);
    ticks.add_tickable(desc, When::Always, |log, tick| log.push("fx", tick.dt));
    ticks
}

#[test]
fn fixed_step_is_spread_over_display_frames_with_a_fraction_on_offer() {
    let mut ticks = fifteen_hertz();
    let cycle =
        [("draw sense", 0.25), ("think draw", 0.5), ("draw", 0.75), ("move( draw )move fx", 0.0)];
    for (order, fraction) in cycle.into_iter().cycle().take(4000) {
        let (log, _) = ticks.step(DT);
        assert_eq!((log.order().as_str(), ticks.interpolation()), (order, fraction));
        assert!(log.0.iter().all(|(name, dt)| *dt == if name == "draw" { DT } else { 1.0 / 15.0 }));
    }
    assert_eq!(ticks.fixed_step_count(), 1000);
}

#[test]
fn fixed_logic_runs_in_the_same_order_at_any_frame_rate() {
    for hertz in [10, 24, 60, 144] {
        let mut ticks = fifteen_hertz();
        let calls = (0..hertz).flat_map(|_| ticks.step(1.0 / f64::from(hertz)).0.0);
        let logic = Log(calls.filter(|(name, _)| name != "draw").collect());
        assert_eq!(logic.order(), ["sense think move( )move fx"; 15].join(" "), "at {hertz} Hz");
    }
}

#[test]
fn fixed_steps_catch_up_only_to_their_cap() {
    let mut ticks = fifteen_hertz();
    let (log, report) = ticks.step(0.25);
    assert_eq!((report.sub_frames, report.sub_frames_dropped), (8, 7));
    assert_eq!(log.order(), "sense think move( )move fx sense think move( draw )move fx");
    assert_eq!(ticks.frame(), "draw sense");
}

#[test]
fn sleeper_that_was_removed_does_not_wake_the_next_owner_of_its_slot() {
    let mut ticks = Ticks::new();
    let sleeper = ticks.plain("sleeper", |desc| desc.interval(0.3).first_delay(0.3));
    ticks.in_group("older", PrePhysics);
    ticks.step(0.1);
    ticks.remove_tick(sleeper).unwrap();
    ticks.in_group("heir", PrePhysics);
    assert_eq!([0.1; 3].map(|dt| ticks.step(dt).0.order()), ["older heir"; 3]);
}
