//! A million interval ticks or timers, of which a different, scattered thousand are due each frame.

use framewright::jobs::Scheduler;
use framewright::tick::{TickDesc, Ticks, TimerDesc};

use super::{Boxed, DT, Sum, boxed, frame, time_frames};
use crate::report::Report;

const DUE: usize = 1000;
const PERIOD_IN_FRAMES: usize = 1000;
const PERIOD: f64 = PERIOD_IN_FRAMES as f64 * DT;

pub(super) fn run(report: &Report, scheduler: &Scheduler) {
    compare(report, scheduler, "sleeping/1M", |ticks, number, delay| {
        let desc = TickDesc::new("sleeper").interval(PERIOD).first_delay(delay);
        ticks.add_tick(desc, move |sum, _| *sum += number).unwrap();
    });
    compare(report, scheduler, "timers/1M", |ticks, number, delay| {
        let desc = TimerDesc::looping(PERIOD).first_delay(delay);
        ticks.add_timer(desc, move |sum, _| *sum += number).unwrap();
    });
}

fn compare(report: &Report, scheduler: &Scheduler, name: &str, add: fn(&mut Ticks<Sum>, u64, f64)) {
    if !report.wants(name) {
        return;
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut frames: Vec<usize> = (0..DUE * PERIOD_IN_FRAMES).map(|n| n / DUE).collect();
    random.shuffle(&mut frames);
    let mut ticks = Ticks::new();
    let mut due_lists = vec![Vec::new(); PERIOD_IN_FRAMES];
    for (number, &frame) in (0u32..).zip(&frames) {
        // Each expires somewhere inside its frame, so that timers have real sorting to do.
        add(&mut ticks, number.into(), (frame as f64 + 0.01 + 0.98 * random.f64()) * DT);
        due_lists[frame].push(number);
    }
    let mut closures: Vec<Boxed> = (0..frames.len() as u64).map(boxed).collect();
    let mut due_lists = due_lists.iter().cycle();

    let (mut our_sum, mut their_sum) = (0, 0);
    let mut theirs = || {
        for &number in due_lists.next().unwrap() {
            closures[number as usize](&mut their_sum, PERIOD as f32);
        }
    };
    report.compare(
        name,
        "ns/call",
        21,
        &mut || time_frames(330, DUE, || frame(&mut ticks, scheduler, &mut our_sum)),
        vec![("plain-loop", &mut || time_frames(330, DUE, &mut theirs))],
    );
    assert_eq!(our_sum, their_sum, "{name} made other calls than its baseline");
}
