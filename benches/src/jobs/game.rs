//! The `game` cases: frames of 40 systems that wait for each other, with tasks of very different lengths.

use super::ours::{self, WAYS};
use super::suite::{each, time_frames};
use super::taskflow::Taskflow;
use super::workload::{Body, Shape};
use crate::report::Report;
use fastrand::Rng;
use framewright_jobs::Scheduler;
use std::time::Duration;

const SYSTEMS: usize = 40;
const SEEDS: u64 = 6;
/// How much longer than asked a sleep takes.
const OVERSHOOT: Duration = Duration::from_micros(60);

/// A graph, and how long each of its tasks takes.
struct Frame {
    shape: Shape,
    times: Vec<Duration>,
}

fn log_normal(rng: &mut Rng, median: f64, sigma: f64) -> f64 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    median * (sigma * normal).exp()
}

impl Frame {
    /// A system waits for up to two earlier ones, and has one to three stages. Half the stages are a
    /// single task. The others are 4 to 64 parallel tasks, and an empty one that joins them.
    fn new(seed: u64, scale: f64) -> Self {
        let (rng, mut shape, mut times) =
            (&mut Rng::with_seed(seed), Shape::empty("game"), Vec::new());
        let mut add = |after: &[usize], microseconds: f64| {
            times.push(Duration::from_secs_f64(microseconds * scale * 1e-6));
            shape.add(after)
        };
        let mut last_tasks: Vec<usize> = Vec::new();
        for _ in 0..SYSTEMS {
            let earlier = rng.usize(0..=2);
            let mut after = rng.choose_multiple(last_tasks.iter().copied(), earlier);
            for _ in 0..rng.usize(1..=3) {
                let last = if rng.bool() {
                    add(&after, log_normal(rng, 37.0, 1.2).min(900.0))
                } else {
                    let (mean, parts) = (log_normal(rng, 13.0, 0.9), 4 << rng.usize(0..=4));
                    let parts: Vec<_> =
                        (0..parts).map(|_| add(&after, mean * (0.5 + rng.f64()))).collect();
                    add(&parts, 0.0)
                };
                after = vec![last];
            }
            last_tasks.extend(after);
        }
        Self { shape, times }
    }

    /// The larger of the longest path and the work over the threads, if a task takes `actual` of its time.
    fn ideal(&self, threads: usize, actual: impl Fn(Duration) -> Duration) -> Duration {
        let (mut ends, mut work) = (Vec::<Duration>::new(), Duration::ZERO);
        for (task, &time) in self.times.iter().enumerate() {
            let start = self.shape.needs(task).iter().map(|&need| ends[need as usize]).max();
            ends.push(start.unwrap_or_default() + actual(time));
            work += actual(time);
        }
        ends.into_iter().fold(work / threads as u32, Duration::max)
    }
}

struct Case {
    name: String,
    /// Indexes `WAYS`.
    way: usize,
    threads: usize,
    /// Bodies sleep, so the case measures the order of the tasks and not contention.
    sleeps: bool,
}

/// Runs the cases.
pub(super) fn run(report: &Report) {
    let threads = report.threads;
    let spinning = if threads == 16 { "-spinning" } else { "" };
    let cases = [
        Case { name: format!("game{spinning}/{threads}"), way: 0, threads, sleeps: false },
        Case { name: "game/16".to_owned(), way: 0, threads: 16, sleeps: true },
        Case { name: "game-recorded/16".to_owned(), way: 1, threads: 16, sleeps: true },
    ];
    cases.iter().filter(|case| report.wants(&case.name)).for_each(|case| case.compare(report));
}

impl Case {
    /// Reports the mean time of a frame, over the seeds.
    fn compare(&self, report: &Report) {
        let Self { way, threads, sleeps, .. } = *self;
        let (scale, repeats, rounds) = if sleeps { (40.0, 1, 5) } else { (1.0 / 20.0, 20, 21) };
        let scheduler = Scheduler::new(threads - 1).expect("threads can be started");
        let peer = Taskflow::new(threads);
        let frames: Vec<_> = (0..SEEDS).map(|seed| Frame::new(seed, scale)).collect();
        for Frame { shape, .. } in &frames {
            Body::audit(shape, |body| {
                time_frames(9, ours::frame(WAYS[way], &scheduler, shape, body));
                peer.time(way, shape, body, 9);
                20
            });
        }

        let body = if sleeps { Body::sleeping } else { Body::spinning };
        let frames: Vec<_> = frames.iter().map(|frame| (frame, body(&frame.times))).collect();
        let mut our_frames: Vec<_> = frames
            .iter()
            .map(|(frame, body)| ours::frame(WAYS[way], &scheduler, &frame.shape, body))
            .collect();
        let count = 1000 * SEEDS as usize * repeats as usize;
        let mut ours =
            || each(count, || our_frames.iter_mut().map(|frame| time_frames(repeats, frame)).sum());
        let mut taskflow = || {
            each(count, || {
                frames.iter().map(|(frame, body)| peer.time(way, &frame.shape, body, repeats)).sum()
            })
        };
        let ideal_of = |(frame, body): &(&Frame, Body)| {
            if sleeps {
                return frame.ideal(threads, |time| time + OVERSHOOT * u32::from(!time.is_zero()));
            }
            let serial: Duration = (0..repeats).map(|_| body.serial_time(frame.times.len())).sum();
            let slowdown = serial.div_duration_f64(frame.times.iter().sum());
            frame.ideal(threads, |time| time.mul_f64(slowdown))
        };
        let mut ideal = || each(count, || frames.iter().map(ideal_of).sum());
        report.compare(
            &self.name,
            "us",
            rounds,
            &mut ours,
            vec![("ideal", &mut ideal), ("taskflow", &mut taskflow)],
        );
    }
}
