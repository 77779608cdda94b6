//! The real queues and ranks on a simulated clock, held against the lower bound of any schedule.

use super::ranks::LinkedGraph;
use super::tasks::Tasks;
use crate::executor::node;
use crate::executor::scheduler::Scheduler;
use crate::executor::workers::{Helper, HostThreads};
use crate::executor::{Run, RunGraph, Runner};
use crate::task::{TaskDesc, TaskId, TaskKind};
use fastrand::Rng;
use std::time::Duration;

struct NoThreads;

impl HostThreads for NoThreads {
    fn request(&self, _: Helper) {}
}

/// A graph, with each task's time and the earliest that it could end, in nanoseconds.
struct Frame {
    tasks: Tasks,
    times: Vec<u64>,
    ends: Vec<u64>,
    game_time: u64,
    rng: Rng,
}

impl Frame {
    fn new(seed: u64) -> Self {
        let (tasks, rng) = (Tasks::for_stored_graph(), Rng::with_seed(seed));
        Self { tasks, times: Vec::new(), ends: Vec::new(), game_time: 0, rng }
    }

    fn log_normal(&mut self, median: f64, sigma: f64) -> f64 {
        let normal = (0..12).map(|_| self.rng.f64()).sum::<f64>() - 6.0;
        (median * (sigma * normal).exp()).min(900.0)
    }

    fn add(&mut self, kind: TaskKind, after: &[TaskId], microseconds: f64) -> TaskId {
        let time = (microseconds * 1000.0) as u64;
        self.times.push(time);
        self.ends
            .push(time + after.iter().map(|id| self.ends[id.index as usize]).max().unwrap_or(0));
        self.game_time += if kind == TaskKind::Worker { 0 } else { time };
        self.tasks.add(TaskDesc::new("task").after(after), (kind, 0), (), (node::do_nothing, ()))
    }

    fn up_to_two_of(&mut self, earlier: &[TaskId]) -> Vec<TaskId> {
        (0..self.rng.usize(0..=2)).filter_map(|_| self.rng.choice(earlier).copied()).collect()
    }

    /// Systems of one to three stages, each a single task or a fan of them. With `on_game_thread`,
    /// each system starts with a short task there.
    fn of_systems(seed: u64, systems: usize, on_game_thread: bool) -> Self {
        let (mut frame, mut last_tasks) = (Self::new(seed), Vec::new());
        for _ in 0..systems {
            let mut after = frame.up_to_two_of(&last_tasks);
            if on_game_thread {
                let time = frame.log_normal(3.0, 0.5);
                after = vec![frame.add(TaskKind::Game, &after, time)];
            }
            for _ in 0..frame.rng.usize(1..=3) {
                let time = if frame.rng.bool() {
                    frame.log_normal(37.0, 1.2)
                } else {
                    let mean = frame.log_normal(13.0, 0.9);
                    let part = |_| {
                        let time = frame.log_normal(mean, 0.3);
                        frame.add(TaskKind::Worker, &after, time)
                    };
                    after = (0..4 + seed as usize * 7 % 30 + last_tasks.len() * 11 % 31)
                        .map(part)
                        .collect();
                    0.1
                };
                after = vec![frame.add(TaskKind::Worker, &after, time)];
            }
            last_tasks.extend(after);
        }
        frame
    }

    /// Tasks of very different lengths, each after up to two of all the earlier ones.
    fn unstructured(seed: u64, tasks: usize) -> Self {
        let (mut frame, mut ids) = (Self::new(seed), Vec::new());
        for _ in 0..tasks {
            let (after, time) = (frame.up_to_two_of(&ids), frame.log_normal(15.0, 1.3));
            ids.push(frame.add(TaskKind::Worker, &after, time));
        }
        frame
    }

    fn lower_bound(&self, threads: usize) -> u64 {
        let work = self.times.iter().sum::<u64>() / threads as u64;
        self.ends.iter().copied().fold(work.max(self.game_time), u64::max)
    }

    /// Runs the frame, with samples that are up to a fifth off. Returns its share of the lower bound.
    fn run(&mut self, threads: usize) -> f64 {
        let scheduler =
            Scheduler::builder().workers(threads - 1).host_threads(NoThreads).build().unwrap();
        let Tasks { nodes, edges, plan, ranks, .. } = &mut self.tasks;
        let mut graph =
            RunGraph { nodes, keeps_closures: true, sealed: true, ..RunGraph::default() };
        plan.link(nodes, edges, false);
        ranks.prepare(LinkedGraph { nodes, sorted: nodes, sealed: true, threads }, &mut graph);
        if let Some(samples) = graph.samples.take() {
            for (task, &time) in (0..).zip(&self.times) {
                samples.add_sample(task, Duration::from_nanos(time * self.rng.u64(80..=120) / 100));
            }
        }
        let start = |runner: &Runner<'_>| {
            runner.start_graph(&plan.plain_roots, &plan.other_roots);
            runner.simulate(|task| self.times[task])
        };
        let time = Run::execute(&scheduler, graph, start, |_| {}).unwrap();
        ranks.after_run(Duration::from_nanos(time), threads);
        self.lower_bound(threads) as f64 / time as f64
    }
}

/// For 4, 16 and 64 threads, asserts the mean and the worst share over seeds, once costs are learned.
fn assert_near_the_bound(frame: impl Fn(u64, usize) -> Frame, mean: f64, worst: f64) {
    for threads in [4, 16, 64] {
        let shares = (0..12).map(|seed| {
            let mut frame = frame(seed, threads);
            [(); 3].map(|()| frame.run(threads))
        });
        let (first, learned): (Vec<f64>, Vec<f64>) =
            shares.map(|[first, _, last]| (first, last)).unzip();
        let mean_of = |shares: &[f64]| shares.iter().sum::<f64>() / shares.len() as f64;
        let report =
            format!("{threads} threads: {learned:.2?}, and unranked {:.3}", mean_of(&first));
        assert!(mean_of(&learned) > mean && mean_of(&learned) > mean_of(&first), "{report}");
        assert!(learned.iter().all(|&share| share > worst && share <= 1.0), "{report}");
    }
}

#[test]
fn frames_of_systems_end_near_the_lower_bound() {
    assert_near_the_bound(
        |seed, threads| Frame::of_systems(seed, 20 + 2 * threads, false),
        0.985,
        0.92,
    );
}

#[test]
fn frames_that_keep_returning_to_the_game_thread_end_near_the_lower_bound() {
    assert_near_the_bound(
        |seed, threads| Frame::of_systems(seed, 20 + 2 * threads, true),
        0.95,
        0.85,
    );
}

#[test]
fn long_task_does_not_hold_up_the_game_threads_own() {
    for (threads, kind) in
        [2, 4, 8].into_iter().flat_map(|n| [(n, TaskKind::Game), (n, TaskKind::Finalize)])
    {
        for is_started_by_game_thread in [false, true] {
            let mut frame = Frame::new(1);
            for _ in 0..8 {
                let before = frame.add(TaskKind::Worker, &[], 200.0);
                frame.add(kind, &[before], 200.0);
            }
            let start = is_started_by_game_thread.then(|| frame.add(TaskKind::Game, &[], 1.0));
            frame.add(TaskKind::Worker, start.as_slice(), 4000.0);
            let [.., share] = [(); 3].map(|()| frame.run(threads));
            assert!(share > 0.94, "{share:.2} with {threads} threads and {kind:?} tasks");
        }
    }
}

#[test]
fn game_thread_takes_its_share_of_long_tasks_that_its_own_wait_for() {
    let mut frame = Frame::new(1);
    let long: Vec<_> = (0..12).map(|_| frame.add(TaskKind::Worker, &[], 800.0)).collect();
    frame.add(TaskKind::Game, &long, 10.0);
    let [.., share] = [(); 3].map(|()| frame.run(4));
    assert!(share > 0.99, "{share:.2}");
}

#[test]
fn unstructured_graphs_end_near_the_lower_bound() {
    assert_near_the_bound(|seed, threads| Frame::unstructured(seed, 50 * threads), 0.99, 0.98);
}

#[test]
fn order_follows_costs_that_change() {
    let mut frame = Frame::new(1);
    // Sixteen chains of four, of which first the first is long, and then the last.
    for _ in 0..16 {
        (0..4).fold(Vec::new(), |after, _| vec![frame.add(TaskKind::Worker, &after, 20.0)]);
    }
    for long in [0..4, 60..64] {
        frame.times.fill(20_000);
        frame.times[long].fill(100_000);
        frame.ends[0] = 400_000;
        let shares = [(); 40].map(|()| frame.run(4));
        assert!(shares[20..].iter().all(|&share| share > 0.94), "{shares:.2?}");
    }
}
