//! Timers.

use framewright::tick::*;

use crate::{Log, Logging};

fn timer(ticks: &mut Ticks<Log>, name: &'static str, desc: TimerDesc) -> TimerId {
    ticks.add_timer(desc, move |log, tick| log.push(name, tick.dt)).unwrap()
}

fn tenths<const N: usize>(ticks: &mut Ticks<Log>) -> [String; N] {
    std::array::from_fn(|_| ticks.step(0.1).0.order())
}

#[test]
fn timers_fire_once_looping_after_a_first_delay_or_on_the_next_pass() {
    let mut ticks = Ticks::new();
    let once = timer(&mut ticks, "once", TimerDesc::once(0.3));
    timer(&mut ticks, "loop", TimerDesc::looping(0.2));
    timer(&mut ticks, "late", TimerDesc::looping(0.1).first_delay(0.45));
    timer(&mut ticks, "next", TimerDesc::next_pass());
    assert_eq!(tenths(&mut ticks), ["next", "loop", "once", "loop", "late", "late loop"]);
    assert_eq!(ticks.time_left(once), None);
}

#[test]
fn timers_fire_in_order_of_expiry_and_then_of_creation() {
    let mut ticks = Ticks::new();
    let recycled = timer(&mut ticks, "gone", TimerDesc::next_pass());
    timer(&mut ticks, "old", TimerDesc::once(0.06));
    ticks.clear_timer(recycled).unwrap();
    timer(&mut ticks, "young", TimerDesc::once(0.06));
    timer(&mut ticks, "loop", TimerDesc::looping(0.04));
    assert_eq!(tenths(&mut ticks), ["loop old young loop"]);
}

#[test]
fn timer_pauses_resumes_resets_and_clears() {
    let mut ticks = Ticks::new();
    let id = timer(&mut ticks, "ring", TimerDesc::looping(0.3));
    assert_eq!(tenths(&mut ticks), [""]);
    ticks.pause_timer(id).unwrap();
    assert_eq!(tenths(&mut ticks), [""; 5]);
    assert_eq!((ticks.time_left(id), ticks.is_timer_paused(id)), (Some(0.2), Some(true)));
    ticks.resume_timer(id).unwrap();
    assert_eq!(tenths(&mut ticks), ["", "ring", ""]);
    ticks.reset_timer(id).unwrap();
    assert_eq!(tenths(&mut ticks), ["", "", "ring"]);
    ticks.clear_timer(id).unwrap();
    assert_eq!(tenths(&mut ticks), [""; 5]);
}

#[test]
fn looping_timer_catches_up_to_its_limit_and_keeps_its_phase() {
    let every = TimerDesc::looping(0.03);
    for (desc, calls, skipped) in
        [(every, 8, 0), (every.max_catch_up(3), 3, 5), (every.once_a_frame(), 1, 0)]
    {
        let mut ticks = Ticks::new();
        let id = timer(&mut ticks, "loop", desc);
        let (log, report) = ticks.step(0.25);
        assert_eq!((log.steps(), report.timer_calls_skipped), (vec![0.03; calls], skipped));
        assert_eq!(ticks.time_left(id), Some(0.02));
    }
}

#[test]
fn timer_set_in_a_callback_waits_for_the_next_pass() {
    fn again(log: &mut Log, tick: &mut Tick<'_, Log, TimerId>) {
        log.push("again", tick.dt);
        tick.ticks.add_timer(TimerDesc::next_pass(), again).unwrap();
    }
    let mut ticks = Ticks::new();
    ticks.add_timer(TimerDesc::next_pass(), again).unwrap();
    assert_eq!(tenths(&mut ticks), ["again"; 3]);
}

#[test]
fn timer_that_clears_itself_stops_catching_up() {
    let mut ticks = Ticks::<Log>::new();
    let added = ticks.add_timer(TimerDesc::looping(0.01), |log, tick| {
        log.push("call", tick.dt);
        if log.0.len() == 2 {
            tick.ticks.clear_timer(tick.id).unwrap();
        }
    });
    added.unwrap();
    assert_eq!(tenths(&mut ticks), ["call call", ""]);
}

#[test]
fn timer_set_for_hours_fires_on_its_frame() {
    let mut ticks = Ticks::new();
    timer(&mut ticks, "alarm", TimerDesc::once(7200.0));
    let frames: Vec<u32> = (1..30_000).filter(|_| ticks.step(0.25).1.timer_calls > 0).collect();
    assert_eq!(frames, [28_800]);
}
