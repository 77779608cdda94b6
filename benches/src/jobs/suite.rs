//! The cases of the `jobs` suite.

use super::game;
use super::ours::{self, FRAME_BATCHES, WAYS};
use super::rayon_tuned::TunedGraph;
use super::taskflow::Taskflow;
use super::workload::{Body, Shape, TASKS};
use crate::report::{self, Report, Round};
use framewright_jobs::{Graph, Scheduler};
use rayon::prelude::*;
use std::cell::Cell;
use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

const ROUNDS: usize = 21;
const DISPLAY_FRAME: Duration = Duration::from_micros(16_667);

struct Sides<'a> {
    report: &'a Report,
    scheduler: Scheduler,
    rayon: rayon::ThreadPool,
    taskflow: Taskflow,
}

/// Runs the suite.
pub fn run(report: &Report) {
    let sides = Sides {
        report,
        scheduler: Scheduler::new(report.threads - 1).expect("threads can be started"),
        rayon: rayon::ThreadPoolBuilder::new()
            .num_threads(report.threads)
            .build()
            .expect("likewise"),
        taskflow: Taskflow::new(report.threads),
    };
    let shapes = Shape::all();
    for way in 0..WAYS.len() {
        shapes.iter().for_each(|shape| sides.empty_tasks(way, shape));
    }
    for (label, nanoseconds) in [("1us", 1000), ("200ns", 200)] {
        let body = Body::lasting(Duration::from_nanos(nanoseconds));
        for way in WAYS {
            shapes.iter().for_each(|shape| sides.working_tasks(way, shape, label, &body));
        }
    }
    sides.mixed_tasks(&shapes[3]);
    sides.game_frames();
    game::run(report);
    clustered_loop(report);
    sides.parallel_for();
    sides.idle_cpu();
}

/// Lets the threads of the side before fall asleep, so that they take no core from this one.
fn settle() {
    sleep(Duration::from_millis(2));
}

/// How long `frames` calls take, after one more to warm up.
pub(super) fn time_frames(frames: u32, mut frame: impl FnMut()) -> Duration {
    frame();
    report::time(|| (0..frames).for_each(|_| frame()))
}

/// Nanoseconds for each of `count` things, on a quiet machine.
pub(super) fn each(count: usize, measure: impl FnOnce() -> Duration) -> f64 {
    settle();
    measure().as_nanos() as f64 / count as f64
}

/// 56 neighbours that sleep for 2 ms, among 10,000 items that do nothing, on eight threads.
fn clustered_loop(report: &Report) {
    const SLOW: Range<usize> = 5000..5056;
    const SLEEP: Duration = Duration::from_millis(2);
    const THREADS: usize = 8;
    if !report.wants("loop/clustered") {
        return;
    }
    let scheduler = Scheduler::new(THREADS - 1).expect("threads can be started");
    let slept = AtomicUsize::new(0);
    let body = |item| {
        if SLOW.contains(&item) {
            sleep(SLEEP);
            slept.fetch_add(1, Relaxed);
        }
    };
    let mut ours = || {
        let time = each(1_000_000, || report::time(|| scheduler.for_each(0..10_000, body)));
        assert_eq!(slept.swap(0, Relaxed), SLOW.len());
        time
    };
    let mut ideal = || 1e3 * SLEEP.as_secs_f64() * SLOW.len() as f64 / THREADS as f64;
    report.compare("loop/clustered", "ms", ROUNDS, &mut ours, vec![("ideal", &mut ideal)]);
}

impl Sides<'_> {
    fn audit_ours(&self, way: &str, shape: &Shape) {
        Body::audit(shape, |body| {
            time_frames(9, ours::frame(way, &self.scheduler, shape, body));
            10
        });
    }

    fn empty_tasks(&self, way: usize, shape: &Shape) {
        const FRAMES: u32 = 20;
        let case = format!("{}/{}/empty", WAYS[way], shape.name);
        if !self.report.wants(&case) {
            return;
        }
        let tuned = TunedGraph::new(shape);
        let pool = &self.rayon;
        let on_rayon = |body: &Body| pool.install(|| time_frames(FRAMES, || tuned.run(body)));
        let on_taskflow = |body: &Body| self.taskflow.time(way, shape, body, FRAMES);
        self.audit_ours(WAYS[way], shape);
        for peer in [&on_rayon as &dyn Fn(&Body) -> Duration, &on_taskflow] {
            Body::audit(shape, |body| {
                peer(body);
                FRAMES + 1
            });
        }

        let (body, count) = (Body::default(), TASKS * FRAMES as usize);
        let mut frame = ours::frame(WAYS[way], &self.scheduler, shape, &body);
        let mut ours = || each(count, || time_frames(FRAMES, &mut frame));
        let mut taskflow = || each(count, || on_taskflow(&body));
        let mut rayon = || each(count, || on_rayon(&body));
        let mut baselines: Vec<(&str, Round<'_>)> = vec![("taskflow", &mut taskflow)];
        if WAYS[way] == "rerun" {
            baselines.push(("rayon-tuned", &mut rayon));
        }
        self.report.compare(&case, "ns/task", ROUNDS, &mut ours, baselines);
    }

    /// Taskflow keeps its one type of closure, which can only help it.
    fn mixed_tasks(&self, shape: &Shape) {
        const FRAMES: u32 = 20;
        let case = format!("rerun/{}/mixed", shape.name);
        if !self.report.wants(&case) {
            return;
        }
        Body::audit(shape, |body| {
            time_frames(9, ours::mixed_frame(&self.scheduler, shape, body));
            10
        });
        let (body, count) = (Body::default(), TASKS * FRAMES as usize);
        let mut frame = ours::mixed_frame(&self.scheduler, shape, &body);
        let mut ours = || each(count, || time_frames(FRAMES, &mut frame));
        let mut taskflow = || each(count, || self.taskflow.time(0, shape, &body, FRAMES));
        self.report.compare(&case, "ns/task", ROUNDS, &mut ours, vec![("taskflow", &mut taskflow)]);
    }

    fn working_tasks(&self, way: &str, shape: &Shape, label: &str, body: &Body) {
        let case = format!("{way}/{}/{label}", shape.name);
        if !self.report.wants(&case) {
            return;
        }
        self.audit_ours(way, shape);
        let threads = if shape.name == "chain" { 1 } else { self.report.threads };
        let mut frame = ours::frame(way, &self.scheduler, shape, body);
        let mut ours = || each(TASKS, || time_frames(1, &mut frame));
        let mut ideal = || each(TASKS * threads, || body.serial_time(TASKS));
        self.report.compare(&case, "ns/task", ROUNDS, &mut ours, vec![("ideal", &mut ideal)]);
    }

    fn game_frames(&self) {
        thread_local!(static FINALIZED: Cell<u32> = const { Cell::new(0) });
        let body = Body::lasting(Duration::from_micros(2));
        let mut graph =
            ours::game_frame(&body, |task| assert_eq!(FINALIZED.replace(task + 1), task));
        let mut frame = || {
            graph.run(&self.scheduler, []).expect("finalize tasks run in order");
            assert_eq!(FINALIZED.take() as usize, FRAME_BATCHES);
        };
        let threads = self.report.threads;
        if self.report.wants("frame") {
            let mut ours = || each(10_000, || time_frames(10, &mut frame));
            let mut ideal = || each(10_000 * threads, || body.serial_time(10 * FRAME_BATCHES));
            self.report.compare("frame", "us", ROUNDS, &mut ours, vec![("ideal", &mut ideal)]);
        }
        if self.report.wants("frame@60Hz") {
            let after_a_pause = |count, measure: &mut dyn FnMut() -> Duration| {
                sleep(DISPLAY_FRAME);
                measure().as_nanos() as f64 / count as f64
            };
            let mut ours = || after_a_pause(1000, &mut || report::time(&mut frame));
            let mut ideal =
                || after_a_pause(1000 * threads, &mut || body.serial_time(FRAME_BATCHES));
            self.report.compare(
                "frame@60Hz",
                "us",
                3 * ROUNDS,
                &mut ours,
                vec![("ideal", &mut ideal)],
            );
        }
    }

    fn parallel_for(&self) {
        const FLOATS: usize = 1 << 20;
        const FRAMES: u32 = 20;
        if !self.report.wants("parallel-for") {
            return;
        }
        let map = |(output, input): (&mut f32, &f32)| *output = (input * 1.5 + 2.0).sqrt();
        let input: Vec<f32> = (0..FLOATS).map(|n| n as f32).collect();
        let (mut by_us, mut by_rayon) = (vec![0.0; FLOATS], vec![0.0; FLOATS]);
        let count = FLOATS * FRAMES as usize;
        let mut our_frame = || self.scheduler.for_each((&mut by_us, &input), map);
        let mut rayon_frame =
            || by_rayon.par_iter_mut().zip(&input).with_min_len(4096).for_each(map);
        let mut ours = || each(count, || time_frames(FRAMES, &mut our_frame));
        let mut rayon =
            || each(count, || self.rayon.install(|| time_frames(FRAMES, &mut rayon_frame)));
        self.report.compare(
            "parallel-for",
            "ns/item",
            ROUNDS,
            &mut ours,
            vec![("rayon", &mut rayon)],
        );
        assert!(by_us == by_rayon && by_us[FLOATS - 1] > 0.0);
    }

    fn idle_cpu(&self) {
        const FRAMES: usize = 15;
        if !self.report.wants("idle-cpu") {
            return;
        }
        let at_60_hz = |frame: &mut dyn FnMut()| {
            each(1000 * FRAMES, || {
                let start = cpu_time::ProcessTime::now();
                for _ in 0..FRAMES {
                    frame();
                    sleep(DISPLAY_FRAME);
                }
                start.elapsed()
            })
        };
        let mut graph = Graph::new();
        for _ in 0..4 {
            graph.worker("task", (), black_box);
        }
        let mut ours = || at_60_hz(&mut || graph.run(&self.scheduler, []).expect("no task fails"));
        let four_tasks =
            |scope: &rayon::Scope<'_>| (0..4).for_each(|_| scope.spawn(|_| black_box(())));
        let mut rayon = || at_60_hz(&mut || self.rayon.scope(four_tasks));
        self.report.compare("idle-cpu", "us/frame", 7, &mut ours, vec![("rayon", &mut rayon)]);
    }
}
