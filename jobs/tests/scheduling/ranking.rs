//! Longest remaining path first, as a user sees it: with no annotations, from the times of earlier runs.

use crate::harness::*;
use framewright_jobs::*;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// A scheduler that plans for three threads and gets one, so the order of tasks is the order of taking.
fn unhelped() -> Scheduler {
    hosted(Host::Never(Mutex::default()))
}

/// Runs frames until one has the expected order. Any sample may be spoiled by a busy machine.
fn settles_on<T: PartialEq + std::fmt::Debug>(expected: &[T], mut frame: impl FnMut() -> Vec<T>) {
    let orders: Vec<_> = (0..400).map(|_| frame()).take_while(|order| order != expected).collect();
    assert!(orders.len() < 400, "the last order was {:?}", orders.last());
}

/// Declares tasks of these lengths, and then a very short one that a very long one follows.
macro_rules! declare {
    ($graph:ident, $log:ident, $tasks:expr) => {
        let task = |name: &'static str, microseconds: u64| {
            let log = $log.clone();
            move |()| {
                log.push(name);
                spin(microseconds);
            }
        };
        for (name, priority, microseconds) in $tasks {
            $graph.worker(TaskDesc::new(name).priority(priority), (), task(name, microseconds));
        }
        let gate = [$graph.worker("gate", (), task("gate", 0))];
        $graph.worker(TaskDesc::new("behind").after(&gate), (), task("behind", 800));
    };
}

const PLAIN: [(&str, Priority, u64); 3] = [
    ("short", Priority::Normal, 30),
    ("long", Priority::Normal, 400),
    ("medium", Priority::Normal, 150),
];

#[test]
fn stored_graph_starts_first_what_its_end_waits_for() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    declare!(graph, log, PLAIN);
    settles_on(&["gate", "behind", "long", "medium", "short"], || {
        graph.run(&scheduler, []).unwrap();
        log.take()
    });
}

#[test]
fn recording_that_changes_each_frame_keeps_what_it_has_learned() {
    let (scheduler, mut recorder, log) = (unhelped(), Recorder::new(), Arc::new(Log::default()));
    let mut tasks = PLAIN;
    let mut frame = |extra: usize| {
        let mut graph = recorder.record();
        (0..extra % 5).for_each(|_| _ = graph.worker("extra", (), |()| {}));
        tasks.rotate_left(1);
        declare!(graph, log, tasks);
        graph.run(&scheduler).unwrap();
        log.take()
    };
    // Three frames in a row, since chance could order one.
    let expected = ["gate", "behind", "long", "medium", "short"].repeat(3);
    settles_on(&expected, || [frame(1), frame(4), frame(2)].concat());
}

#[test]
fn priorities_come_before_ranks() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    let others = [
        ("background", Priority::Background, 2000),
        ("high and short", Priority::High, 0),
        ("high and long", Priority::High, 200),
    ];
    declare!(graph, log, PLAIN.into_iter().chain(others));
    let expected = [
        "high and long",
        "high and short",
        "gate",
        "behind",
        "long",
        "medium",
        "short",
        "background",
    ];
    settles_on(&expected, || {
        graph.run(&scheduler, []).unwrap();
        let order = log.take();
        assert!(order[..2].iter().all(|name| name.starts_with("high")) && order[7] == "background");
        order
    });
}

#[test]
fn order_follows_costs_that_change() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    let lengths = graph.value::<[u64; 3]>("lengths");
    for task in 0..3 {
        let log = log.clone();
        graph.worker("same name", lengths.read(), move |lengths| {
            log.push(task);
            spin(lengths[task]);
        });
    }
    for (now, expected) in [([30, 150, 600], [2, 1, 0]), ([150, 600, 30], [1, 0, 2])] {
        settles_on(&expected, || {
            graph.run(&scheduler, [lengths.bind(&now)]).unwrap();
            log.take()
        });
    }
}

#[test]
fn cost_of_a_task_includes_what_it_spawns() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    declare!(graph, log, PLAIN);
    let logged = log.clone();
    graph.worker("spawner", live(), move |scope| {
        logged.push("spawner");
        (0..4).for_each(|_| _ = scope.worker("part", |_| spin(400)));
    });
    settles_on(&["spawner", "gate", "behind", "long", "medium", "short"], || {
        graph.run(&scheduler, []).unwrap();
        log.take()
    });
}

#[test]
fn game_tasks_are_ranked_and_finalize_tasks_keep_their_order() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    let note = |name: &'static str| {
        let log = log.clone();
        move |()| log.push(name)
    };
    for (name, microseconds) in [("before short", 100), ("before long", 900)] {
        let game = [graph.game(name, (), note(name))];
        let work =
            [graph.worker(TaskDesc::new("work").after(&game), (), move |()| spin(microseconds))];
        graph.finalize(TaskDesc::new("finalize").after(&work), (), note(&name[7..]));
    }
    settles_on(&["before long", "before short", "short", "long"], || {
        graph.run(&scheduler, []).unwrap();
        let order = log.take();
        assert_eq!(order[2..], ["short", "long"]);
        order
    });
}

#[test]
fn bound_tasks_are_ranked() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    let attached = NamedThread::attach("render");
    for (name, microseconds) in [("draw", 200), ("read back", 900)] {
        let log = log.clone();
        let first = [graph.on_thread(attached.thread(), name, (), move |()| log.push(name))];
        graph.worker(TaskDesc::new("work").after(&first), (), move |()| spin(microseconds));
    }
    settles_on(&["read back", "draw"], || {
        graph.run(&scheduler, []).unwrap();
        log.take()
    });
}

#[test]
fn game_thread_does_its_own_tasks_before_a_long_one_that_no_worker_takes() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    let task = |name: &'static str, microseconds| {
        let log = log.clone();
        move |()| {
            log.push(name);
            spin(microseconds);
        }
    };
    graph.worker("long", (), task("long", 2000));
    let before = [graph.worker("short", (), task("short", 100))];
    graph.game(TaskDesc::new("game").after(&before), (), task("game", 400));
    let mut frame = || {
        graph.run(&scheduler, []).unwrap();
        log.take()
    };
    assert_eq!(frame(), ["long", "short", "game"]);
    settles_on(&["short", "game", "long"], frame);
}

#[test]
fn rank_in_a_scope_is_free_again_once_its_task_has_started() {
    let log = &Log::default();
    let run = unhelped().scope(|scope| {
        for _ in 0..2 {
            let spawn = |rank| {
                scope.ranked_worker("job", Priority::Normal, Some(rank), move |_| log.push(rank))
            };
            scope.wait_all(&[1, 0, 2].map(spawn)).unwrap();
        }
    });
    assert_eq!((run.unwrap(), log.take()), ((), [0, 1, 2].repeat(2)));
}

#[test]
fn trace_shows_ranks_and_expected_times() {
    let (scheduler, mut graph, log) = (unhelped(), Graph::new(), Arc::new(Log::default()));
    declare!(graph, log, PLAIN);
    settles_on(&["long".to_owned()], || {
        scheduler.start_trace();
        graph.run(&scheduler, []).unwrap();
        let tasks = scheduler.finish_trace().runs.remove(0).tasks;
        let is_expected = |task: &TaskSpan| task.expected >= Some(Duration::from_micros(390));
        let third = tasks.into_iter().filter(|task| task.rank == Some(2) && is_expected(task));
        third.map(|task| task.name).collect()
    });
}

/// Logic at 15 Hz in a game at 60. A frame that was kept on one thread would block in its first slow task.
#[test]
fn graph_that_is_heavy_every_few_frames_is_shared_from_the_start() {
    for period in [2, 4, 12] {
        let (scheduler, mut graph) = (pool(3), Graph::new());
        let due = graph.value::<(bool, AtomicUsize)>("whether logic is due, and its threads");
        (0..1000).for_each(|_| _ = graph.worker("cheap", (), |()| {}));
        for _ in 0..56 {
            graph.worker("logic", due.read(), |(is_due, arrived)| {
                if *is_due {
                    meet(arrived, 4);
                    spin(100);
                }
            });
        }
        for frame in 0..6 * period {
            // The first heavy frame may come as a surprise.
            let arrived = AtomicUsize::new(if frame < period { 4 } else { 0 });
            let state = (frame % period == period - 1, arrived);
            graph.run(&scheduler, [due.bind(&state)]).unwrap();
            assert_eq!(state.1.load(Relaxed) >= 56, state.0);
        }
    }
}
