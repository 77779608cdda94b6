//! Stored and recorded graphs: their order, their refusals and when they share work.

use crate::harness::*;
use framewright_jobs::*;
use parking_lot::Mutex;
use proptest::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// The finalize order by its definition: always the first declared that needs none of those left.
/// `None` if there is a cycle.
fn finalize_order(is_finalize: &[bool], edges: &[(usize, usize)]) -> Option<Vec<usize>> {
    let (mut left, mut order): (Vec<usize>, _) = ((0..is_finalize.len()).collect(), Vec::new());
    while !left.is_empty() {
        let is_free = |task: &usize| {
            !edges.iter().any(|(before, after)| after == task && left.contains(before))
        };
        let next =
            left.iter().copied().filter(is_free).min_by_key(|&task| (is_finalize[task], task))?;
        left.retain(|&task| task != next);
        order.extend(is_finalize[next].then_some(next));
    }
    Some(order)
}

#[test]
fn edges_in_any_direction_give_one_finalize_order_or_a_true_cycle() {
    let schedulers = every_scheduler();
    let graphs = (any::<[bool; 12]>(), prop::collection::vec((0..12usize, 0..12usize), 0..12));
    proptest!(config(200), |((is_finalize, edges) in graphs)| {
        let (mut graph, log) = (Graph::new(), Arc::new(Log::default()));
        let ids: Vec<TaskId> = (0..12).map(|task: usize| {
            let (name, log) = (task.to_string(), log.clone());
            match is_finalize[task] {
                true => graph.finalize(name.as_str(), (), move |()| log.push(task)),
                false => graph.worker(name.as_str(), (), move |()| log.push(task)),
            }
        }).collect();
        edges.iter().for_each(|&(before, after)| graph.add_prerequisite(ids[after], ids[before]).unwrap());
        for scheduler in &schedulers {
            let (result, mut ran) = (graph.run(scheduler, []), log.take());
            if let Err(RunError::Cycle { tasks, .. }) = result {
                let tasks: Vec<usize> = tasks.iter().map(|name| name.parse().unwrap()).collect();
                let is_edge = |at: usize| edges.contains(&(tasks[(at + 1) % tasks.len()], tasks[at]));
                prop_assert!(ran.is_empty() && !tasks.is_empty() && (0..tasks.len()).all(is_edge));
                continue;
            }
            let place = |task| ran.iter().position(|&other| other == task).unwrap();
            prop_assert!(ran.len() == 12 && edges.iter().all(|&(before, after)| place(before) < place(after)));
            ran.retain(|&task| is_finalize[task]);
            prop_assert_eq!(Some(ran), finalize_order(&is_finalize, &edges));
        }
    });
}

#[test]
fn readers_of_one_slot_run_at_the_same_time() {
    let (mut recorder, mut arrived) = (Recorder::new(), AtomicUsize::new(0));
    let mut graph = recorder.record();
    let arrived = graph.lend(&mut arrived);
    for _ in 0..2 {
        graph.worker("reader", arrived.read(), |arrived| {
            arrived.fetch_add(1, Relaxed);
            eventually(|| arrived.load(Relaxed) == 2);
        });
    }
    graph.run(&pool(1)).unwrap();
}

#[test]
fn wrong_bindings_are_refused_before_anything_runs() {
    let (scheduler, mut graph) = (pool(0), Graph::new());
    let mut count = graph.slot::<u32>("count");
    let foreign = Graph::new().slot::<u32>("foreign");
    graph.game("count", count.write(), |count| *count += 1);
    let (mut a, mut b) = (0, 0);
    let error = graph.run(&scheduler, []).unwrap_err();
    assert_eq!(
        error.to_string(),
        "slot `count` must be bound once for each run, and was bound 0 times"
    );
    let twice = graph.run(&scheduler, [count.bind(&mut a), count.bind(&mut b)]);
    assert!(matches!(twice, Err(RunError::Binding { times: 2, .. })));
    assert!(matches!(graph.run(&scheduler, [foreign.bind(&mut a)]), Err(RunError::Foreign { .. })));
    graph.run(&scheduler, [count.bind(&mut b)]).unwrap();
    assert!(graph.run(&scheduler, []).is_err(), "the last run's loan must not linger");
    assert_eq!((a, b), (0, 1));
}

#[test]
fn slots_and_ids_of_an_earlier_recording_are_refused() {
    let (scheduler, mut recorder) = (pool(0), Recorder::new());
    let (mut text, mut number, alive) = (String::new(), 0u8, Rc::new(()));
    let mut graph = recorder.record();
    let (mut stale_slot, stale_id) = (graph.lend(&mut text), graph.worker("old", (), |()| {}));
    drop(graph);

    let mut graph = recorder.record();
    graph.lend(&mut number);
    let kept = alive.clone();
    graph.game("writer", stale_slot.write(), move |_| std::mem::forget(kept));
    assert!(
        matches!(graph.run(&scheduler), Err(RunError::Foreign { user, .. }) if user == "writer")
    );
    assert_eq!(Rc::strong_count(&alive), 1);

    let mut graph = recorder.record();
    let new = graph.worker("new", (), |()| {});
    assert!(graph.add_prerequisite(new, stale_id).is_err());
    graph.worker("asks", live(), |scope| _ = scope.graph_task(stale_id));
    assert!(matches!(graph.run(&scheduler), Err(RunError::Foreign { user, .. }) if user == "asks"));
}

#[test]
fn leaked_recording_is_neither_run_nor_dropped_by_the_next() {
    let (mut recorder, alive) = (Recorder::new(), Rc::new(()));
    let (mut graph, kept) = (recorder.record(), alive.clone());
    graph.game("leaked", (), move |()| drop(kept));
    std::mem::forget(graph);
    recorder.record().run(&pool(0)).unwrap();
    assert_eq!(Rc::strong_count(&alive), 2);
}

#[test]
fn graph_grows_between_runs_and_holds_closures_of_any_layout() {
    #[derive(Clone, Copy)]
    #[repr(align(4096))]
    struct Page([u8; 20_000]);
    let (scheduler, mut graph, log) = (pool(1), Graph::new(), Rc::new(RefCell::new(Vec::new())));
    for number in 0..3 {
        let (page, log) = (Page([number; 20_000]), log.clone());
        graph.finalize("page", (), move |()| {
            assert!((&raw const page).is_aligned());
            log.borrow_mut().push(page.0[19_999]);
        });
        graph.run(&scheduler, []).unwrap();
    }
    assert_eq!(*log.borrow(), [0, 0, 1, 0, 1, 2]);
}

#[test]
fn ready_tasks_are_taken_by_priority() {
    let (mut graph, log) = (Graph::new(), Arc::new(Log::default()));
    let gate = graph.worker("gate", (), |()| {});
    for priority in [Priority::Background, Priority::Normal, Priority::High] {
        let log = log.clone();
        graph.worker(TaskDesc::new("task").after(&[gate]).priority(priority), (), move |()| {
            log.push(Some(priority))
        });
    }
    for _ in 0..3 {
        graph.run(&pool(0), []).unwrap();
        assert_eq!(log.take(), [Priority::High, Priority::Normal, Priority::Background].map(Some));
    }
}

/// A host that declines every request, and notes how many tasks had run when it came.
struct Requests(Arc<(AtomicUsize, Mutex<Vec<usize>>)>);

impl HostThreads for Requests {
    fn request(&self, _: Helper) {
        self.0.1.lock().push(self.0.0.load(Relaxed));
    }
}

/// Runs a graph of `tasks` that are slow from `slow_from` on, and returns how many had run when
/// help was first asked for.
fn first_request(tasks: usize, hinted: bool) -> impl FnMut(usize) -> Option<usize> {
    let counts = Arc::new((AtomicUsize::new(0), Mutex::default()));
    let scheduler =
        Scheduler::builder().workers(1).host_threads(Requests(counts.clone())).build().unwrap();
    let mut graph = Graph::new();
    let slot = graph.value::<usize>("slow from");
    for _ in 0..tasks {
        let counts = counts.clone();
        graph.worker("task", slot.read(), move |&slow_from| {
            if counts.0.fetch_add(1, Relaxed) >= slow_from {
                std::thread::sleep(Duration::from_micros(100));
            }
        });
    }
    if hinted {
        graph.hint_trivial();
    }
    move |slow_from| {
        graph.run(&scheduler, [slot.bind(&slow_from)]).unwrap();
        assert_eq!(counts.0.swap(0, Relaxed), tasks);
        std::mem::take(&mut *counts.1.lock()).first().copied()
    }
}

#[test]
fn unknown_work_is_shared_at_once_and_trivial_work_soon_wakes_nobody() {
    let mut run = first_request(4, false);
    assert_eq!(run(4), Some(0));
    // A busy machine can make any one run look slow.
    assert!((0..1000).filter(|_| run(4).is_none()).count() > 500);
    assert!((0..100).any(|_| first_request(4, true)(4).is_none()));
}

#[test]
fn trivial_work_that_turns_long_is_shared_within_64_tasks_and_at_once_next_time() {
    let mut run = first_request(400, true);
    assert!(run(200).is_some_and(|done| done > 0 && done <= 264));
    assert_eq!(run(0), Some(0));
    assert_eq!(first_request(4, true)(0), Some(1));
}
