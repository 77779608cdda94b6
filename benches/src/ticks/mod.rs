//! The `ticks` suite: what ordering a frame costs, against loops that order nothing.

mod concurrent;
mod plain;
mod sleeping;

use framewright::jobs::Scheduler;
use framewright::tick::Ticks;

use crate::report::{Report, time};

const DT: f64 = 1.0 / 60.0;

/// Runs every wanted case.
pub fn run(report: &Report) {
    let scheduler = Scheduler::new(report.threads - 1).expect("worker threads start");
    plain::run(report, &scheduler);
    concurrent::run(report, &scheduler);
    sleeping::run(report, &scheduler);
}

/// A tick's work is next to nothing, so that only the cost of calling it shows. The sum tells
/// whether both sides called the same ones.
type Sum = u64;

/// The baselines' tick.
type Boxed = Box<dyn FnMut(&mut Sum, f32)>;

fn boxed(number: u64) -> Boxed {
    Box::new(move |sum, _| *sum += number)
}

fn frame<G>(ticks: &mut Ticks<G>, scheduler: &Scheduler, game: &mut G) {
    ticks.run_frame(scheduler, game, DT).expect("the frame runs");
}

/// Nanoseconds for each of `items` in each of `frames`.
fn time_frames(frames: usize, items: usize, mut frame: impl FnMut()) -> f64 {
    time(|| (0..frames).for_each(|_| frame())).as_secs_f64() * 1e9 / (frames * items) as f64
}
