//! What the job graph allocates.

use framewright_jobs::*;
use framewright_tests::allocations::Meter;
use std::hint::black_box;

fn watched_scheduler(meter: &'static Meter, workers: usize) -> Scheduler {
    Scheduler::builder()
        .workers(workers)
        .on_thread_start(|_| meter.watch_this_thread())
        .build()
        .unwrap()
}

/// Long enough that a frame of these is shared.
fn work() {
    (0..500).for_each(|n| _ = black_box(n));
}

fn assert_steady(mut frame: impl FnMut(&Scheduler)) {
    let meter = Meter::new();
    for workers in [0, 1, 4] {
        let scheduler = watched_scheduler(meter, workers);
        (0..3).for_each(|_| frame(&scheduler));
        let allocations = meter.allocations_in(|| (0..100).for_each(|_| frame(&scheduler)));
        assert_eq!(allocations, 0, "with {workers} workers");
    }
}

/// Declares the same mixed frame in a `Graph` or a `Recording`.
macro_rules! declare {
    ($graph:ident, $slot:ident) => {
        for _ in 0..10 {
            let stage = [$graph.game("stage", $slot.write(), |count| *count += 1)];
            for batch in 0..100 {
                let priority = [Priority::High, Priority::Normal, Priority::Background][batch % 3];
                let desc = TaskDesc::new("batch").after(&stage).priority(priority);
                let batch = $graph.worker(desc, $slot.read(), |_| work());
                $graph.finalize(TaskDesc::new("finalize").after(&[batch]), (), |()| {});
            }
        }
    };
}

#[test]
fn stored_graph_with_an_event_allocates_nothing_in_a_steady_frame() {
    let (mut graph, (fence, _)) = (Graph::new(), Event::new());
    let (mut slot, mut signal) =
        (graph.slot::<u32>("count"), graph.slot::<Option<Signal>>("signal"));
    declare!(graph, slot);
    graph.event("fence", &fence);
    graph.worker("fire", signal.write(), |signal| signal.take().unwrap().fire());
    assert_steady(|scheduler| {
        graph.run(scheduler, [slot.bind(&mut 0), signal.bind(&mut Some(fence.rearm()))]).unwrap();
    });
}

#[test]
fn recording_allocates_nothing_in_a_steady_frame() {
    let mut recorder = Recorder::new();
    assert_steady(|scheduler| {
        let mut count = 0;
        let mut graph = recorder.record();
        let mut slot = graph.lend(&mut count);
        declare!(graph, slot);
        graph.run(scheduler).unwrap();
    });
}

#[test]
fn live_spawns_waits_extensions_and_loops_allocate_nothing_in_a_steady_frame() {
    assert_steady(|scheduler| {
        let spawned = scheduler.scope(|scope| {
            let parents = [(); 100].map(|()| {
                scope.worker("parent", |scope| {
                    let child =
                        scope.worker("child", |scope| scope.scheduler().for_each(0..8, |_| work()));
                    scope.wait(child).unwrap();
                    scope
                        .extend_until(scope.game(TaskDesc::new("publish").after(&[child]), |_| {}));
                })
            });
            scope.wait_all(&parents).unwrap();
            scheduler.map_reduce(0..1000, || 0, |n| n, |a, b| a + b)
        });
        assert_eq!(spawned.unwrap(), 499_500);
    });
}

#[test]
fn recursive_fork_and_join_allocates_nothing_in_a_steady_frame() {
    fn fork(scope: &Scope<'_, '_>, depth: u32) {
        work();
        if depth > 0 {
            let halves =
                [(); 2].map(|()| scope.worker("half", move |scope| fork(scope, depth - 1)));
            scope.wait_all(&halves).unwrap();
        }
    }
    assert_steady(|scheduler| scheduler.scope(|scope| fork(scope, 6)).unwrap());
}

#[test]
fn ranked_recording_that_changes_allocates_nothing_in_a_steady_frame() {
    let (mut recorder, mut frame) = (Recorder::new(), 0);
    assert_steady(|scheduler| {
        let mut graph = recorder.record();
        frame += 1;
        for chain in 0..40 - frame % 3 {
            let first = [graph.worker("first", (), move |()| (0..chain).for_each(|_| work()))];
            graph.worker(TaskDesc::new("second").after(&first), (), |()| {
                (0..20).for_each(|_| work())
            });
        }
        graph.run(scheduler).unwrap();
    });
}

#[test]
fn named_threads_and_large_reductions_allocate_nothing_in_a_steady_frame() {
    let attached = NamedThread::attach("render");
    assert_steady(|scheduler| {
        let spawned = scheduler.scope(|scope| {
            let cull = [scope.worker("cull", |_| work())];
            scope.on_thread(attached.thread(), TaskDesc::new("submit").after(&cull), |_| work());
            scheduler.map_reduce(0..1000, || [0; 100], |n| [n; 100], |a, b| a.max(b))
        });
        assert_eq!(spawned.unwrap()[0], 999);
    });
}

#[test]
fn stored_task_takes_at_most_128_bytes() {
    const TASKS: isize = 10_000;
    let meter = Meter::new();
    let scheduler = Scheduler::new(1).unwrap();
    let before = meter.live_bytes();
    let mut graph = Graph::new();
    for task in 0..TASKS {
        graph.worker("a task", (), move |()| _ = black_box(task));
    }
    graph.run(&scheduler, []).unwrap();
    scheduler.release_memory();
    let each = (meter.live_bytes() - before) / TASKS;
    assert!((64..=128).contains(&each), "{each} bytes a task");
}
