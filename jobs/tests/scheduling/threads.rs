//! Workers, the host's threads, sleep and detached tasks.

use crate::harness::*;
use framewright_jobs::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

#[test]
fn workers_are_named_and_hooked_before_the_scheduler_is_built() {
    let log = Arc::new(Log::default());
    let seen = log.clone();
    let hook = move |index| seen.push(format!("{index} {}", thread::current().name().unwrap()));
    let _scheduler =
        Scheduler::builder().workers(2).thread_name("jobs").on_thread_start(hook).build().unwrap();
    let mut names = log.take();
    names.sort();
    assert_eq!(names, ["0 jobs-0", "1 jobs-1"]);
}

#[test]
fn impossible_settings_are_errors() {
    let broken_hook = Scheduler::builder().workers(2).on_thread_start(|index| {
        if index == 1 {
            fail_quietly(())
        }
    });
    assert!(matches!(broken_hook.build(), Err(BuildError::StartHookPanicked)));
    assert!(matches!(Scheduler::new(1025), Err(BuildError::TooManyWorkers { limit: 1024, .. })));
    assert!(matches!(
        Scheduler::builder().workers(1).stack_size(1 << 60).build(),
        Err(BuildError::Thread(_))
    ));
}

#[test]
fn game_thread_always_wakes_for_a_game_task() {
    let (scheduler, woken, game_thread) = (pool(1), &AtomicUsize::new(0), thread::current().id());
    for round in 0..1000 {
        let started = Flag::default();
        let spawned = scheduler.scope(|scope| {
            scope.worker("worker", |scope| {
                assert_ne!(thread::current().id(), game_thread);
                started.raise();
                for step in 0..1000 {
                    // Some outlast the game thread's spin by a little more or less.
                    let pause =
                        Duration::from_micros(if step % 50 == 0 { 55 + round % 15 } else { 0 });
                    let start = Instant::now();
                    while start.elapsed() < pause {}
                    let task = scope.game("wake", |_| _ = woken.fetch_add(1, Relaxed));
                    eventually(|| task.is_complete());
                }
            });
            started.wait();
        });
        spawned.unwrap();
    }
    assert_eq!(woken.load(Relaxed), 1_000_000);
}

#[test]
fn sleeping_threads_wake_for_each_other() {
    finishes(|| {
        for scheduler in [pool(1), hosted(Host::AtOnce), hosted(Host::Late)] {
            for pause in (0..150).map(Duration::from_micros) {
                let (started, finalized) = (Flag::default(), Flag::default());
                let spawned = scheduler.scope(|scope| {
                    scope.worker("on a worker", |scope| {
                        started.raise();
                        thread::sleep(pause);
                        scope.finalize("finalize", |_| finalized.raise());
                        finalized.wait();
                    });
                    started.wait();
                });
                spawned.unwrap();
                thread::sleep(pause);
            }
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn idle_workers_sleep() {
    let stat = Arc::new(std::sync::OnceLock::new());
    let found = stat.clone();
    let hook =
        move |_| found.set(std::fs::canonicalize("/proc/thread-self/stat").unwrap()).unwrap();
    let scheduler = Scheduler::builder().workers(1).on_thread_start(hook).build().unwrap();
    scheduler.for_each(0..1000, |_| thread::yield_now());
    eventually(|| std::fs::read_to_string(stat.get().unwrap()).unwrap().contains(") S "));
}

#[test]
fn host_that_panics_has_only_declined() {
    struct Broken;
    impl HostThreads for Broken {
        fn request(&self, _: Helper) {
            fail_quietly(());
        }
    }
    let scheduler = Scheduler::builder().workers(2).host_threads(Broken).build().unwrap();
    assert_eq!(scheduler.map_reduce(0..1000, || 0, |_| 1, |a, b| a + b), 1000);
}

#[test]
fn several_game_threads_share_one_scheduler() {
    finishes(|| {
        let scheduler = pool(2);
        let game = || {
            for _ in 0..300 {
                let (home, ran) = (thread::current().id(), &AtomicUsize::new(0));
                let spawned = scheduler.scope(|scope| {
                    for _ in 0..10 {
                        let work = scope.worker("work", |_| _ = ran.fetch_add(1, Relaxed));
                        scope.game(TaskDesc::new("home").after(&[work]), move |_| {
                            assert_eq!(thread::current().id(), home)
                        });
                    }
                });
                assert!(spawned.is_ok() && ran.load(Relaxed) == 10);
            }
        };
        thread::scope(|threads| (0..4).for_each(|_| _ = threads.spawn(game)));
    });
}

#[test]
fn background_work_and_its_loops_leave_one_worker_free() {
    finishes(|| {
        let scheduler = pool(3);
        let state = Arc::new((AtomicUsize::new(0), Flag::default()));
        let hog = || {
            let (state, inner) = (state.clone(), scheduler.clone());
            scheduler.detach("hog", move |_| {
                inner.for_each(0..4, |_| {
                    state.0.fetch_add(1, Relaxed);
                    state.1.wait();
                });
            })
        };
        let hogs = [hog(), hog(), hog(), hog()];
        eventually(|| state.0.load(Relaxed) == 2);
        let (on_worker, late) = (Flag::default(), Flag::default());
        let spawned = scheduler.scope(|scope| {
            scope.worker(TaskDesc::new("background").priority(Priority::Background), |_| {
                late.raise()
            });
            scope.worker("normal", |_| on_worker.raise());
            on_worker.wait();
            thread::sleep(Duration::from_millis(20));
            assert_eq!((state.0.load(Relaxed), late.is_raised()), (2, false));
        });
        spawned.unwrap();
        state.1.raise();
        eventually(|| hogs.iter().all(Detached::is_finished));
    });
}

#[test]
fn shutdown_reaches_a_looping_task_and_drops_those_that_are_queued() {
    finishes(|| {
        let (scheduler, started) = (pool(1), Arc::new(Flag::default()));
        let running = started.clone();
        let looping = scheduler.detach("looping", move |task| {
            running.raise();
            eventually(|| task.should_stop());
            "stopped"
        });
        let queued = scheduler.detach("queued", |_| ());
        started.wait();
        scheduler.shutdown();
        assert!(looping.is_finished());
        assert_eq!(looping.join().unwrap(), "stopped");
        assert!(matches!(queued.join(), Err(RunError::Cancelled)));
        assert!(matches!(scheduler.detach("late", |_| ()).join(), Err(RunError::Cancelled)));
        assert_eq!(scheduler.map_reduce(0..10, || 0, |n| n, |a, b| a + b), 45);
    });
}

#[test]
fn detached_task_can_drop_the_last_scheduler() {
    finishes(|| {
        let (scheduler, flags) = (pool(1), Arc::new([Flag::default(), Flag::default()]));
        let (last, seen) = (scheduler.clone(), flags.clone());
        let task = scheduler.detach("last", move |_| {
            seen[0].raise();
            seen[1].wait();
            drop(last);
        });
        flags[0].wait();
        drop(scheduler);
        flags[1].raise();
        task.join().unwrap();
    });
}

#[test]
fn with_no_workers_detached_tasks_run_when_pumped_or_joined() {
    let scheduler = pool(0);
    let tasks = [0, 1, 2]
        .map(|number| scheduler.detach("task", move |task| (number, task.is_out_of_time())));
    let (cancelled, broken) =
        (scheduler.detach("cancelled", |_| ()), scheduler.detach("broken", |_| fail_quietly("no")));
    cancelled.cancel();
    assert_eq!(scheduler.pump(Duration::ZERO), 3);
    assert_eq!(tasks.each_ref().map(Detached::is_finished), [true, false, false]);
    let [first, second, third] = tasks;
    assert_eq!(third.join().unwrap(), (2, false));
    assert_eq!(scheduler.pump(Duration::MAX), 0);
    assert_eq!([first, second].map(|task| task.join().unwrap()), [(0, true), (1, false)]);
    assert!(matches!(cancelled.join(), Err(RunError::Cancelled)));
    assert!(
        matches!(broken.join(), Err::<(), _>(RunError::Panicked(panic)) if panic.task() == "broken")
    );
}

#[test]
fn frame_with_far_more_tasks_than_any_before_grows_the_storage() {
    finishes(|| {
        let scheduler = pool(2);
        for fan_out in [3, 500, 3] {
            let ran = &AtomicUsize::new(0);
            let spawned = scheduler.scope(|scope| {
                for _ in 0..fan_out {
                    scope.worker("parent", move |scope| {
                        (0..fan_out).for_each(|_| {
                            _ = scope.worker("child", |_| _ = ran.fetch_add(1, Relaxed))
                        });
                    });
                }
            });
            assert!(spawned.is_ok() && ran.load(Relaxed) == fan_out * fan_out);
        }
    });
}

#[test]
fn dropping_the_scheduler_stops_a_detached_task_that_runs_loops() {
    finishes(|| {
        let (scheduler, started) = (pool(1), Arc::new(Flag::default()));
        let running = started.clone();
        let looping = scheduler.detach("looping", move |task| {
            task.scheduler().for_each(0..2, |_| running.raise());
            eventually(|| task.should_stop());
        });
        started.wait();
        drop(scheduler);
        assert!(looping.is_finished() && looping.join().is_ok());
    });
}

#[test]
fn spawned_task_inherits_its_spawners_priority() {
    let log = Log::default();
    let spawned = pool(0).scope(|scope| {
        scope.worker(TaskDesc::new("parent").priority(Priority::Background), |scope| {
            scope.worker("inherited", |_| log.push("inherited"));
            scope
                .worker(TaskDesc::new("normal").priority(Priority::Normal), |_| log.push("normal"));
        });
    });
    assert!(spawned.is_ok() && log.take() == ["normal", "inherited"]);
}

#[test]
fn sleeping_workers_wake_for_every_ready_task() {
    let scheduler = pool(8);
    thread::sleep(Duration::from_millis(20));
    let (mut recorder, arrived) = (Recorder::new(), AtomicUsize::new(0));
    let mut graph = recorder.record();
    for priority in [Priority::High, Priority::Normal].repeat(2) {
        graph.worker(TaskDesc::new("long").priority(priority), (), |()| {
            arrived.fetch_add(1, Relaxed);
            eventually(|| arrived.load(Relaxed) == 4);
        });
    }
    graph.run(&scheduler).unwrap();
}
