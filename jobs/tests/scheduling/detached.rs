//! Background work: detached tasks with priorities and prerequisites, and futures.

use crate::harness::*;
use framewright_jobs::*;
use proptest::prelude::*;
use proptest::sample::Index;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

/// A task's priority, its prerequisites among the earlier tasks, and whether it panics.
type Load = (Priority, Vec<usize>, bool);

fn loads() -> impl Strategy<Value = Vec<Load>> {
    let priority = prop::sample::select(&[Priority::High, Priority::Normal, Priority::Background]);
    let load = (priority, prop::collection::vec(any::<Index>(), 0..3), prop::bool::weighted(0.1));
    prop::collection::vec(load, 1..30).prop_map(|loads| {
        let resolve = |(task, (priority, after, panics)): (usize, (_, Vec<Index>, _))| {
            let after = after.iter().filter(|_| task > 0).map(|index| index.index(task));
            (priority, after.collect(), panics)
        };
        loads.into_iter().enumerate().map(resolve).collect()
    })
}

/// The tasks that one thread runs, in order: always the oldest ready one of the highest priority.
fn model(loads: &[Load]) -> Vec<usize> {
    let mut ran = Vec::new();
    loop {
        let succeeded = |task: &usize| ran.contains(task) && !loads[*task].2;
        let ready = (0..loads.len())
            .filter(|task| !ran.contains(task) && loads[*task].1.iter().all(succeeded));
        match ready.min_by_key(|&task| loads[task].0 as usize) {
            Some(task) => ran.push(task),
            None => return ran,
        }
    }
}

fn start(scheduler: &Scheduler, loads: &[Load], log: &Arc<Log<usize>>) -> Vec<Detached<usize>> {
    let mut tasks: Vec<Detached<usize>> = Vec::new();
    for (task, &(priority, ref after, panics)) in loads.iter().enumerate() {
        let after: Vec<Event> = after.iter().map(|&other| tasks[other].event()).collect();
        let (log, desc) = (log.clone(), TaskDesc::new("load").after(&after).priority(priority));
        tasks.push(scheduler.detach_with(desc, move |_| {
            log.push(task);
            if panics { fail_quietly(task) } else { task }
        }));
    }
    tasks
}

#[test]
fn pumped_tasks_run_in_the_models_order() {
    let (scheduler, log) = (pool(0), Arc::new(Log::default()));
    proptest!(config(200), |(loads in loads())| {
        let tasks = start(&scheduler, &loads, &log);
        prop_assert_eq!(scheduler.pump(Duration::MAX), 0);
        prop_assert_eq!(log.take(), model(&loads));
        prop_assert!(tasks.iter().all(Detached::is_finished));
    });
}

#[test]
fn joined_tasks_follow_their_prerequisites_and_share_their_failures() {
    finishes(|| {
        let (schedulers, log) = (every_scheduler(), Arc::new(Log::default()));
        proptest!(config(60), |(loads in loads())| {
            let expected = model(&loads);
            for scheduler in &schedulers {
                for (task, handle) in start(scheduler, &loads, &log).into_iter().enumerate().rev() {
                    match handle.join() {
                        Ok(value) => prop_assert!(value == task && !loads[task].2),
                        Err(RunError::Panicked(_)) => prop_assert!(loads[task].2),
                        Err(RunError::PrerequisiteFailed { .. }) => prop_assert!(!expected.contains(&task)),
                        Err(error) => prop_assert!(false, "{error}"),
                    }
                }
                let ran = log.take();
                prop_assert_eq!(ran.len(), expected.len());
                for (place, task) in ran.iter().enumerate() {
                    prop_assert!(expected.contains(task));
                    prop_assert!(loads[*task].1.iter().all(|before| ran[..place].contains(before)));
                }
            }
        });
    });
}

#[test]
fn join_runs_nothing_that_its_task_does_not_need() {
    let scheduler = pool(0);
    let [needed, other] = ["needed", "other"].map(|name| scheduler.detach(name, |_| {}));
    scheduler.detach_with(TaskDesc::new("target").after(&[needed.event()]), |_| {}).join().unwrap();
    assert!(needed.is_finished() && !other.is_finished());
}

#[test]
fn long_chain_is_joined_failed_or_dropped_on_a_small_stack() {
    finishes(|| {
        for ending in 0..3 {
            let (scheduler, (first, signal)) = (pool(0), Event::new());
            let link =
                |after: Event| scheduler.detach_with(TaskDesc::new("link").after(&[after]), |_| {});
            let last = (0..20_000).fold(link(first), |before, _| link(before.event()));
            match ending {
                0 => signal.fire(),
                1 => drop(signal),
                _ => scheduler.shutdown(),
            }
            assert_eq!(last.join().is_ok(), ending == 0);
        }
    });
}

#[test]
fn cancelled_task_is_dropped_at_once_and_fails_its_dependents() {
    let (scheduler, (never, _signal), held) = (pool(0), Event::new(), Arc::new(()));
    let copy = held.clone();
    let first = scheduler.detach_with(TaskDesc::new("first").after(&[never]), move |_| drop(copy));
    let second = scheduler.detach_with(TaskDesc::new("second").after(&[first.event()]), |_| {});
    first.cancel();
    assert_eq!(Arc::strong_count(&held), 1);
    assert!(matches!(first.join(), Err(RunError::Cancelled)));
    assert!(
        matches!(second.join(), Err(RunError::PrerequisiteFailed { task, .. }) if task == "second")
    );
}

/// A search of the queue for each would take minutes.
#[test]
fn many_tasks_are_cancelled_in_any_order() {
    finishes(|| {
        let scheduler = pool(0);
        let mut tasks: Vec<_> = (0..300_000).map(|_| scheduler.detach("load", |_| {})).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut tasks);
        tasks.iter().for_each(Detached::cancel);
        assert!(scheduler.pump(Duration::ZERO) == 0 && tasks.iter().all(Detached::is_finished));
    });
}

/// Runs a scope that needs two detached tasks, of which the first waits for another thread.
fn use_what_is_loaded(scheduler: &Scheduler, blocks: bool) {
    let (loaded, (read, signal)) = (Arc::new(Flag::default()), Event::new());
    let flag = loaded.clone();
    let decode = scheduler.detach_with(TaskDesc::new("decode").after(&[read]), |_| {});
    let after = [decode.event()];
    let load = scheduler.detach_with(TaskDesc::new("load").after(&after), move |_| flag.raise());
    let run = scheduler.scope(|scope| {
        let after = [scope.event("loaded", &load.event())];
        scope.game(TaskDesc::new("use").after(&after), |_| assert!(loaded.is_raised()));
        std::thread::spawn(move || {
            spin(500);
            signal.fire();
        });
        if blocks {
            scope.wait(after[0]).unwrap();
        }
    });
    run.unwrap();
}

#[test]
fn run_can_wait_for_a_detached_task_that_no_worker_may_take() {
    finishes(|| {
        for (scheduler, blocks) in every_scheduler().iter().flat_map(|it| [(it, false), (it, true)])
        {
            scheduler.set_background_workers(1);
            use_what_is_loaded(scheduler, blocks);
            let outer =
                scheduler.detach("outer", move |it| use_what_is_loaded(it.scheduler(), blocks));
            outer.join().unwrap();
            scheduler.set_background_workers(0);
            use_what_is_loaded(scheduler, blocks);
        }
    });
}

#[test]
fn run_starts_no_detached_task_that_it_does_not_wait_for() {
    let scheduler = pool(0);
    let [needed, later, other] =
        ["needed", "later", "other"].map(|name| scheduler.detach(name, |_| {}));
    let run = scheduler.scope(|scope| {
        scope.event("later", &later.event());
        scope.wait(scope.event("needed", &needed.event())).unwrap();
        later.is_finished()
    });
    assert_eq!([run.unwrap(), later.is_finished(), other.is_finished()], [false, true, false]);
}

#[test]
fn task_that_is_cancelled_half_way_fails_its_dependents_with_no_worker() {
    let (scheduler, started) = (pool(1), Arc::new(Flag::default()));
    let flag = started.clone();
    let decode = scheduler.detach("decode", move |task| {
        flag.raise();
        eventually(|| task.should_stop());
        "half"
    });
    let upload = scheduler.detach_with(TaskDesc::new("upload").after(&[decode.event()]), |_| {});
    started.wait();
    scheduler.set_background_workers(0);
    decode.cancel();
    eventually(|| upload.is_finished());
    assert!(matches!(upload.join(), Err(RunError::PrerequisiteFailed { .. })));
    assert_eq!(decode.join().unwrap(), "half");
}

#[test]
fn background_work_holds_as_many_workers_as_the_host_allows() {
    let scheduler = Scheduler::builder().workers(4).background_workers(0).build().unwrap();
    assert_eq!((scheduler.background_workers(), pool(4).background_workers()), (0, 3));
    let (started, release) = (Arc::new(AtomicUsize::new(0)), Arc::new(Flag::default()));
    let load = |_| {
        let (started, release) = (started.clone(), release.clone());
        scheduler.detach("load", move |_| {
            started.fetch_add(1, SeqCst);
            release.wait();
        })
    };
    let loads: Vec<_> = (0..6).map(load).collect();
    for allowed in [0, 1, 2, 4] {
        scheduler.set_background_workers(allowed);
        eventually(|| started.load(SeqCst) >= allowed);
        // Every other worker is free for a frame, and stays out of the background afterwards.
        let (threads, arrived) = (5 - allowed, AtomicUsize::new(0));
        scheduler.for_each(0..threads, |_| meet(&arrived, threads));
        assert_eq!(started.load(SeqCst), allowed);
    }
    release.raise();
    loads.into_iter().for_each(|load| load.join().unwrap());
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

/// Polls with one waker and then another, and checks that `settle` wakes only the second.
fn output_after<F: IntoFuture>(future: F, settle: impl FnOnce()) -> F::Output {
    let (mut future, wakes) =
        (pin!(future.into_future()), [(); 2].map(|()| Arc::<Wakes>::default()));
    let mut poll = |wakes: &Arc<Wakes>| {
        future.as_mut().poll(&mut Context::from_waker(&Waker::from(wakes.clone())))
    };
    assert!(wakes.iter().all(|wakes| poll(wakes).is_pending()));
    settle();
    assert_eq!(wakes.each_ref().map(|wakes| wakes.0.load(SeqCst)), [0, 1]);
    let Poll::Ready(output) = poll(&wakes[0]) else { panic!("still pending") };
    output
}

#[test]
fn futures_wake_their_latest_waker_however_they_end() {
    let scheduler = pool(0);
    let pump = || _ = scheduler.pump(Duration::MAX);
    assert_eq!(output_after(scheduler.detach("value", |_| 7), pump).unwrap(), 7);
    let panics = scheduler.detach::<()>("panic", |_| fail_quietly(()));
    assert!(matches!(output_after(panics, pump), Err(RunError::Panicked(_))));
    let dropped = output_after(scheduler.detach("late", |_| {}), || scheduler.shutdown());
    assert!(matches!(dropped, Err(RunError::Cancelled)));

    let (event, signal) = Event::new();
    assert_eq!(output_after(&event, || signal.fire()), Ok(()));
    assert_eq!(pollster::block_on(event.clone()), Ok(()));
    let signal = event.rearm();
    assert!(output_after(&event, || drop(signal)).is_err());
}

#[test]
fn executor_that_sleeps_is_woken_from_a_worker() {
    finishes(|| {
        let scheduler = pool(2);
        let sum = pollster::block_on(async {
            let mut sum = 0;
            for number in 0..1000 {
                sum += scheduler.detach("add", move |_| number).await.unwrap();
            }
            sum
        });
        assert_eq!(sum, 499_500);
    });
}
