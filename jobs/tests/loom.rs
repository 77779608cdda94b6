//! loom explores the interleavings of the real scheduler, through its public API. A lost wake-up
//! shows as a deadlock, and a missing ordering as a race on a `Data`.
//!
//! `RUSTFLAGS="--cfg loom" cargo test -p framewright-jobs --test loom`
#![cfg(loom)]

use framewright_jobs::{Event, Graph, Helper, HostThreads, Scheduler, TaskDesc};
use loom::cell::UnsafeCell;
use loom::sync::mpsc::channel;

/// Unsynchronised memory, on which loom reports any access that the scheduler fails to order.
#[derive(Default)]
struct Data(UnsafeCell<u32>);

// SAFETY: loom checks every access.
unsafe impl Sync for Data {}

impl Data {
    fn bump(&self) -> u32 {
        // SAFETY: loom checks every access.
        self.0.with_mut(|value| unsafe { std::ptr::replace(value, *value + 1) })
    }
}

fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut explorer = loom::model::Builder::new();
    explorer.preemption_bound.get_or_insert(preemptions);
    explorer.max_branches = 10_000;
    explorer.check(model);
}

fn with_a_worker(preemptions: usize, model: impl Fn(&Scheduler) + Send + Sync + 'static) {
    explore(preemptions, move || model(&Scheduler::new(1).unwrap()));
}

/// The game thread blocks outside the scheduler, so only the worker can run the task. Then the game
/// thread may sleep, and only the worker can wake it.
fn hand_over_and_back(scheduler: &Scheduler) {
    let ((started, has_started), data) = (channel(), &Data::default());
    let spawned = scheduler.scope(|scope| {
        let work = scope.worker("work", move |_| {
            started.send(()).unwrap();
            data.bump();
        });
        scope.game(TaskDesc::new("game").after(&[work]), |_| assert_eq!(data.bump(), 1));
        has_started.recv().unwrap();
    });
    assert!(spawned.is_ok() && data.bump() == 2);
}

#[test]
fn worker_and_game_thread_never_sleep_through_work() {
    with_a_worker(2, hand_over_and_back);
}

#[test]
fn host_thread_never_leaves_with_work_unseen() {
    struct Host;
    impl HostThreads for Host {
        fn request(&self, helper: Helper) {
            loom::thread::spawn(|| helper.run());
        }
    }
    explore(2, || {
        let scheduler = Scheduler::builder().workers(1).host_threads(Host).build().unwrap();
        let (done, is_done) = channel();
        for _ in 0..2 {
            let done = done.clone();
            let spawned = scheduler.scope(|scope| {
                scope.worker("work", move |_| done.send(()).unwrap());
                is_done.recv().unwrap();
            });
            spawned.unwrap();
        }
    });
}

#[test]
fn dependent_added_as_its_prerequisite_completes_runs_once_and_after_it() {
    with_a_worker(2, |scheduler| {
        let (a, b) = (Data::default(), Data::default());
        let spawned = scheduler.scope(|scope| {
            let first = [&a, &b].map(|data| scope.worker("first", move |_| _ = data.bump()));
            scope.worker(TaskDesc::new("late").after(&first), |_| {
                assert_eq!(a.bump() + b.bump(), 2)
            });
        });
        assert!(spawned.is_ok() && a.bump() == 2);
    });
}

#[test]
fn scope_ends_only_after_tasks_that_its_tasks_spawn() {
    with_a_worker(2, |scheduler| {
        let data = Data::default();
        let spawned = scheduler.scope(|scope| {
            scope.worker("parent", |scope| _ = scope.worker("child", |_| _ = data.bump()));
        });
        assert!(spawned.is_ok() && data.bump() == 1);
    });
}

#[test]
fn waiter_follows_an_extension_to_a_task_that_only_it_can_run() {
    with_a_worker(2, |scheduler| {
        let data = Data::default();
        let waited = scheduler.scope(|scope| {
            let game = scope.game("game", |_| _ = data.bump());
            scope.wait(scope.worker("parent", move |scope| scope.extend_until(game))).unwrap();
            data.bump()
        });
        assert_eq!(waited.unwrap(), 1);
    });
}

#[test]
fn event_wakes_a_run_that_may_end_while_it_is_being_fired() {
    explore(3, || {
        let ((event, signal), data) = (Event::new(), std::sync::Arc::new(Data::default()));
        let written = data.clone();
        loom::thread::spawn(move || {
            written.bump();
            signal.fire();
        });
        let spawned = Scheduler::new(0).unwrap().scope(|scope| {
            let fired = scope.event("event", &event);
            scope.game(TaskDesc::new("read").after(&[fired]), |_| assert_eq!(data.bump(), 1));
        });
        spawned.unwrap();
    });
}

#[test]
fn graph_tasks_are_taken_once_while_their_queue_grows_and_is_stolen_from() {
    with_a_worker(1, |scheduler| {
        let (mut graph, data) = (Graph::new(), [(); 3].map(|()| Data::default()));
        let slot = graph.value::<[Data; 3]>("data");
        let root = [graph.worker("root", (), |()| {})];
        let middle = TaskDesc::new("middle").after(&root);
        let middle =
            [0, 1, 2].map(|n| graph.worker(middle, slot.read(), move |data| _ = data[n].bump()));
        let check = |data: &[Data; 3]| assert_eq!(data.each_ref().map(Data::bump), [1; 3]);
        graph.worker(TaskDesc::new("join").after(&middle), slot.read(), check);
        graph.worker("spare", (), |()| {});
        graph.run(scheduler, [slot.bind(&data)]).unwrap();
        assert_eq!(data[0].bump(), 2);
    });
}

#[test]
fn finalize_task_runs_once_whether_it_is_still_held_or_was_let_go() {
    with_a_worker(2, |scheduler| {
        let (mut graph, data) = (Graph::new(), Data::default());
        let slot = graph.value::<Data>("data");
        let work = [graph.worker("work", slot.read(), |data| _ = data.bump())];
        graph.finalize("first", (), |()| {});
        let second = TaskDesc::new("second").after(&work);
        graph.finalize(second, slot.read(), |data| assert_eq!(data.bump(), 1));
        graph.run(scheduler, [slot.bind(&data)]).unwrap();
        assert_eq!(data.bump(), 2);
    });
}

#[test]
fn loop_returns_only_after_its_helper_is_done() {
    with_a_worker(3, |scheduler| {
        let data = [Data::default(), Data::default()];
        scheduler.for_each(&data[..], |data| _ = data.bump());
        assert_eq!(data.each_ref().map(Data::bump), [1, 1]);
    });
}
