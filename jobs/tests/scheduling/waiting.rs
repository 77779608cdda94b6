//! Waits, extensions and the cycles that they can close.

use crate::harness::*;
use framewright_jobs::*;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;

fn cycle_in(result: Result<(), RunError>) -> Vec<String> {
    let Err(RunError::Cycle { mut tasks, .. }) = result else { panic!("no cycle in {result:?}") };
    tasks.sort();
    tasks
}

#[test]
fn siblings_that_loop_while_holding_one_lock_all_finish() {
    finishes(|| {
        for scheduler in every_scheduler() {
            let total = Mutex::new(0);
            let sibling = |scope: &Scope<'_, '_>| {
                let mut total = total.lock();
                let slow_one = |_| {
                    thread::yield_now();
                    1
                };
                *total += scope.scheduler().map_reduce(0..20, || 0, slow_one, |a, b| a + b);
                scope.wait(scope.worker("child", |_| thread::yield_now())).unwrap();
            };
            scheduler
                .scope(|scope| {
                    (0..50).for_each(|_| _ = scope.worker("sibling", |scope| sibling(scope)))
                })
                .unwrap();
            assert_eq!(total.into_inner(), 1000);
        }
    });
}

#[test]
fn tasks_that_each_wait_for_the_one_before_are_never_buried() {
    finishes(|| {
        for scheduler in every_scheduler() {
            for _ in 0..100 {
                let log = &Log::default();
                let spawned = scheduler.scope(|scope| {
                    (0..4).fold(None, |before, number| {
                        Some(scope.worker("link", move |scope| {
                            before.inspect(|&before| scope.wait(before).unwrap());
                            log.push(number);
                        }))
                    });
                });
                spawned.unwrap();
                assert_eq!(log.take(), [0, 1, 2, 3]);
            }
        }
    });
}

#[test]
fn task_that_waits_for_its_child_finishes_with_one_worker_or_none() {
    finishes(|| {
        for scheduler in [pool(0), pool(1)] {
            let log = Log::default();
            let spawned = scheduler.scope(|scope| {
                scope.worker("parent", |scope| {
                    scope.wait(scope.worker("child", |_| log.push("child"))).unwrap();
                    scope.wait(scope.game("game child", |_| log.push("game child"))).unwrap();
                    log.push("parent");
                });
            });
            spawned.unwrap();
            assert_eq!(log.take(), ["child", "game child", "parent"]);
        }
    });
}

#[test]
fn waiter_takes_nothing_that_it_does_not_need() {
    let scheduler = hosted(Host::Never(Mutex::default()));
    let (log, detached) = (Log::default(), scheduler.detach("detached", |_| {}));
    let spawned = scheduler.scope(|scope| {
        scope.worker(TaskDesc::new("long").priority(Priority::Background), |_| log.push("long"));
        scope.worker("unrelated", |_| log.push("unrelated"));
        let first = scope
            .worker(TaskDesc::new("first").priority(Priority::Background), |_| log.push("first"));
        scope.worker(TaskDesc::new("dependent").after(&[first]), |_| log.push("dependent"));
        let second = scope.game(TaskDesc::new("second").after(&[first]), |_| log.push("second"));
        scope.wait_all(&[first, second]).unwrap();
        assert_eq!(log.take(), ["first", "second"]);
    });
    spawned.unwrap();
    assert_eq!(log.take(), ["unrelated", "dependent", "long"]);
    assert!(!detached.is_finished());
}

#[test]
fn waiter_helps_with_a_loop_inside_the_task_that_it_needs() {
    finishes(|| {
        let scheduler = pool(1);
        for explicitly in [true, false] {
            let (started, arrived) = (Flag::default(), AtomicUsize::new(0));
            let meet = |_| {
                arrived.fetch_add(1, Relaxed);
                eventually(|| arrived.load(Relaxed) == 2);
            };
            let spawned = scheduler.scope(|scope| {
                let task = scope.worker("looping", |scope| {
                    started.raise();
                    scope.scheduler().for_each(0..2, meet);
                });
                started.wait();
                assert!(!explicitly || scope.wait(task).is_ok());
            });
            spawned.unwrap();
        }
    });
}

#[test]
fn chains_of_a_million_tasks_fit_a_small_stack() {
    const LENGTH: usize = 1_000_000;
    finishes(|| {
        let scheduler = Scheduler::builder().workers(1).stack_size(128 << 10).build().unwrap();
        let mut graph = Graph::new();
        let mut slot = graph.slot::<usize>("count");
        for _ in 0..LENGTH {
            graph.worker("link", slot.write(), |count| *count += 1);
        }
        let mut count = 0;
        graph.run(&scheduler, [slot.bind(&mut count)]).unwrap();
        assert_eq!(count, LENGTH);

        fn extend<'s>(scope: &Scope<'s, '_>, count: &'s AtomicUsize) {
            if count.fetch_add(1, Relaxed) + 1 < 2 * LENGTH {
                scope.extend_until(scope.worker("extension", move |scope| extend(scope, count)));
            }
        }
        for scheduler in [pool(0), scheduler] {
            let count = &AtomicUsize::new(0);
            let waited =
                scheduler.scope(|scope| {
                    let link = |last, _| {
                        scope.worker(TaskDesc::new("link").after(&[last]), |_| {
                            _ = count.fetch_add(1, Relaxed)
                        })
                    };
                    let last = (0..LENGTH).fold(scope.game("first", |_| {}), link);
                    scope
                        .wait(scope.worker(TaskDesc::new("root").after(&[last]), |scope| {
                            extend(scope, count)
                        }))
                        .unwrap();
                    count.load(Relaxed)
                });
            assert_eq!(waited.unwrap(), 2 * LENGTH);
        }
    });
}

#[test]
fn wait_or_extension_that_closes_a_cycle_ends_the_run_with_its_names() {
    finishes(|| {
        for scheduler in every_scheduler() {
            for waits in [[true, true], [true, false], [false, false]].repeat(20) {
                let result = scheduler.scope(|scope| {
                    let later = Arc::new(OnceLock::new());
                    let gate = scope.game("gate", |_| {});
                    let known = later.clone();
                    let a =
                        scope.worker(TaskDesc::new("a").after(&[gate]), move |scope| {
                            match waits[0] {
                                true => _ = scope.wait(*known.get().unwrap()),
                                false => scope.extend_until(*known.get().unwrap()),
                            }
                        });
                    let b = scope.worker(TaskDesc::new("b").after(&[a]), |_| {});
                    let c =
                        scope.worker(TaskDesc::new("c").after(&[gate]), move |scope| {
                            match waits[1] {
                                true => _ = scope.wait(b),
                                false => scope.extend_until(b),
                            }
                        });
                    later.set(c).unwrap();
                });
                assert_eq!(cycle_in(result), ["a", "b", "c"]);
            }
        }
    });
}

#[test]
fn finalize_task_that_waits_for_a_later_one_is_a_cycle() {
    finishes(|| {
        for scheduler in pools() {
            let (mut recorder, later) = (Recorder::new(), OnceLock::new());
            let mut graph = recorder.record();
            graph.finalize("first", live(), |scope| {
                assert!(scope.wait(scope.graph_task(*later.get().unwrap())).is_err());
            });
            later.set(graph.finalize("second", (), |()| panic!("skipped"))).unwrap();
            assert_eq!(cycle_in(graph.run(&scheduler)), ["first", "graph_task", "second"]);
        }
    });
}

#[test]
fn waits_and_runs_nest_to_the_set_depth_and_then_give_an_error() {
    fn waits(scope: &Scope<'_, '_>, left: u32) {
        if left > 0 {
            _ = scope.wait(scope.worker("deeper", move |scope| waits(scope, left - 1)));
        }
    }
    fn runs(scheduler: &Scheduler) -> (u32, RunError) {
        scheduler
            .scope(|_| runs(scheduler))
            .map_or_else(|error| (0, error), |(depth, error)| (depth + 1, error))
    }
    let scheduler = Scheduler::builder().workers(0).max_wait_depth(10).build().unwrap();
    scheduler.scope(|scope| waits(scope, 9)).unwrap();
    assert!(matches!(
        scheduler.scope(|scope| waits(scope, 10)),
        Err(RunError::TooDeep { limit: 10, .. })
    ));
    assert!(matches!(runs(&scheduler), (10, RunError::TooDeep { .. })));
}

#[test]
fn outer_scope_cannot_be_waited_on_from_a_nested_one() {
    let scheduler = pool(0);
    let waited = scheduler.scope(|outer| {
        let task = outer.worker("outer", |_| {});
        scheduler.scope(|_| outer.wait(task)).unwrap()
    });
    assert_eq!(waited.unwrap(), Err(WaitError::FromNestedRun));
}
