//! Concurrent ticks of 5 µs each, against perfect sharing of the same work.

use std::hint::black_box;

use framewright::jobs::Scheduler;
use framewright::tick::{Prepared, TickDesc, Ticks};

use super::{Sum, frame, time_frames};
use crate::report::Report;

const CASE: &str = "concurrent/10k";
const TICKS: usize = 10_000;

/// A chain of dependent steps, which takes the same time on any thread.
#[inline(never)]
fn work(seed: u64, steps: u64) -> u64 {
    (0..steps).fold(seed, |x, _| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn steps_in_five_microseconds() -> u64 {
    let step = || time_frames(1, 100_000, || _ = black_box(work(black_box(1), 100_000)));
    (5000.0 / (0..20).map(|_| step()).fold(f64::MAX, f64::min)) as u64
}

pub(super) fn run(report: &Report, scheduler: &Scheduler) {
    if !report.wants(CASE) {
        return;
    }
    let steps = steps_in_five_microseconds();
    let mut states: Vec<u64> = (1..=TICKS as u64).collect();
    let mut ticks = Ticks::<Sum>::new();
    for &state in &states {
        let added = ticks.add_concurrent_tick(
            TickDesc::new("work"),
            state,
            |_, _, _| Prepared::Run,
            move |state, _| *state = work(*state, steps),
            |state, sum, _| *sum = sum.rotate_left(1) ^ *state,
        );
        added.unwrap();
    }
    let (mut our_sum, mut their_sum): (Sum, Sum) = (0, 0);
    let mut serial = || {
        for state in &mut states {
            *state = work(*state, steps);
            their_sum = their_sum.rotate_left(1) ^ *state;
        }
    };
    report.compare(
        CASE,
        "ns/tick",
        31,
        &mut || time_frames(2, TICKS, || frame(&mut ticks, scheduler, &mut our_sum)),
        vec![("ideal", &mut || time_frames(2, TICKS, &mut serial) / report.threads as f64)],
    );
    assert_eq!(our_sum, their_sum, "{CASE} finalized other results, or in another order");
}
