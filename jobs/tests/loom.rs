//! loom explores the interleavings of the real scheduler, through its public API. A lost wake-up
//! shows as a deadlock, and a missing ordering as a race on a `Data`.
//!
//! `RUSTFLAGS="--cfg loom" cargo test -p framewright-jobs --test loom`
#![cfg(loom)]

use framewright_jobs::{
    Event, Graph, Helper, HostThreads, NamedThread, RunError, Scheduler, TaskDesc,
};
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
    with_a_worker(2, |scheduler| {
        let data = [Data::default(), Data::default()];
        scheduler.for_each(&data[..], |data| _ = data.bump());
        assert_eq!(data.each_ref().map(Data::bump), [1, 1]);
    });
}

#[test]
fn loop_items_run_once_while_threads_steal_from_each_other() {
    with_a_worker(1, |scheduler| {
        let data = [(); 4].map(|()| Data::default());
        scheduler.for_each(&data[..], |data| _ = data.bump());
        assert_eq!(data.each_ref().map(Data::bump), [1; 4]);
    });
}

/// The first item blocks outside the scheduler, so only a thread that steals the last can end the loop.
#[test]
fn items_behind_a_blocked_thread_are_always_stolen() {
    with_a_worker(2, |scheduler| {
        let (done, is_done) = channel();
        let (done, is_done) =
            (std::sync::Mutex::new(Some(done)), std::sync::Mutex::new(Some(is_done)));
        scheduler.for_each(0..3, |item| match item {
            0 => { is_done.lock().unwrap().take() }.unwrap().recv().unwrap(),
            2 => { done.lock().unwrap().take() }.unwrap().send(()).unwrap(),
            _ => {}
        });
    });
}

/// Under loom, a graph is ranked if it has four tasks.
#[test]
fn ranked_tasks_are_taken_once_and_after_their_prerequisites() {
    with_a_worker(1, |scheduler| {
        let (mut graph, data) = (Graph::new(), [(); 2].map(|()| Data::default()));
        let slot = graph.value::<[Data; 2]>("data");
        let first =
            [0, 1].map(|n| graph.worker("first", slot.read(), move |data| _ = data[n].bump()));
        for n in [0, 1] {
            let second = TaskDesc::new("second").after(&first);
            graph.worker(second, slot.read(), move |data| assert_eq!(data[n].bump(), 1));
        }
        graph.run(scheduler, [slot.bind(&data)]).unwrap();
        assert_eq!(data.each_ref().map(Data::bump), [2; 2]);
    });
}

/// The game thread blocks outside the scheduler, and adds each task while the worker may be marking
/// the last one's word as empty.
#[test]
fn ranked_task_is_never_hidden_from_a_worker() {
    with_a_worker(2, |scheduler| {
        let (done, is_done) = channel();
        let spawned = scheduler.scope(|scope| {
            for rank in [Some(1), Some(0)] {
                let done = done.clone();
                scope.ranked_worker("work", Default::default(), rank, move |_| {
                    done.send(()).unwrap()
                });
                is_done.recv().unwrap();
            }
        });
        spawned.unwrap();
    });
}

/// Starts a thread that attaches itself and then calls `host`.
fn named_thread(
    host: impl FnOnce(&mut framewright_jobs::AttachedThread) + Send + 'static,
) -> NamedThread {
    let (send, receive) = channel();
    loom::thread::spawn(move || {
        let mut attached = NamedThread::attach("render");
        send.send(attached.thread().clone()).unwrap();
        host(&mut attached);
    });
    receive.recv().unwrap()
}

#[test]
fn named_thread_and_game_thread_never_sleep_through_work() {
    explore(2, || {
        let ((quit, signal), data) = (Event::new(), Data::default());
        let render = named_thread(move |attached| attached.run_until(&quit).unwrap());
        let spawned = Scheduler::new(0).unwrap().scope(|scope| {
            data.bump();
            let submit = [scope.on_thread(&render, "submit", |_| assert_eq!(data.bump(), 1))];
            scope.game(TaskDesc::new("end").after(&submit), |_| assert_eq!(data.bump(), 2));
        });
        assert!(spawned.is_ok() && data.bump() == 3);
        signal.fire();
    });
}

#[test]
fn task_of_a_thread_that_detaches_runs_or_fails_and_never_hangs() {
    explore(2, || {
        let (render, data) = (named_thread(|attached| _ = attached.run_ready()), Data::default());
        let result = Scheduler::new(0).unwrap().scope(|scope| {
            scope.on_thread(&render, "submit", |_| _ = data.bump());
        });
        assert!(matches!(
            (result, data.bump()),
            (Ok(()), 1) | (Err(RunError::ThreadDetached { .. }), 0)
        ));
    });
}

#[test]
fn detached_task_runs_once_whether_a_worker_or_its_joiner_gets_to_it() {
    with_a_worker(2, |scheduler| {
        let data = std::sync::Arc::new(Data::default());
        let (written, read) = (data.clone(), data.clone());
        let first = [scheduler.detach("first", move |_| written.bump()).event()];
        let second =
            scheduler.detach_with(TaskDesc::new("second").after(&first), move |_| read.bump());
        assert_eq!((second.join().unwrap(), data.bump()), (1, 2));
    });
}

#[test]
fn worker_never_sleeps_through_a_raised_background_limit() {
    explore(2, || {
        let scheduler = Scheduler::builder().workers(1).background_workers(0).build().unwrap();
        let (done, is_done) = channel();
        scheduler.detach("load", move |_| done.send(()).unwrap());
        scheduler.set_background_workers(1);
        is_done.recv().unwrap();
    });
}

#[test]
fn run_never_sleeps_through_a_detached_task_that_only_it_can_run() {
    explore(2, || {
        let (scheduler, (read, signal)) = (Scheduler::new(0).unwrap(), Event::new());
        let load = scheduler.detach_with(TaskDesc::new("load").after(&[read]), |_| {});
        let reader = loom::thread::spawn(move || signal.fire());
        scheduler.scope(|scope| _ = scope.event("loaded", &load.event())).unwrap();
        assert!(load.is_finished());
        reader.join().unwrap();
    });
}

#[test]
fn threads_that_wait_for_each_others_tasks_never_both_sleep() {
    explore(1, || {
        let ((quit, signal), data) = (Event::new(), &Data::default());
        let render = named_thread(move |attached| attached.run_until(&quit).unwrap());
        let waited = Scheduler::new(0).unwrap().scope(|scope| {
            let ask = scope.game("ask", |_| _ = data.bump());
            scope.on_thread(&render, "draw", move |scope| scope.wait(ask).unwrap());
            scope.wait(scope.on_thread(&render, "present", |_| _ = data.bump()))
        });
        assert_eq!((waited.unwrap(), data.bump()), (Ok(()), 2));
        signal.fire();
    });
}
