//! Tasks that are bound to the host's own threads. The random programs cover their order and failures.

use crate::harness::*;
use framewright_jobs::*;
use std::sync::Arc;
use std::thread;

#[test]
fn chain_that_crosses_threads_runs_each_task_on_its_own() {
    finishes(|| {
        let [render, audio] = ["render", "audio"].map(HostLoop::start);
        for scheduler in every_scheduler() {
            let mut graph = Graph::new();
            let mut ids = graph.slot::<Vec<thread::ThreadId>>("ids");
            let note = |ids: &mut Vec<_>| ids.push(thread::current().id());
            for _ in 0..2 {
                graph.on_thread(&render.named, "submit", ids.write(), note);
                graph.worker("cull", ids.write(), |_| {});
                graph.on_thread(&audio.named, "mix", ids.write(), note);
                graph.game("poll", ids.write(), note);
            }
            for _ in 0..20 {
                let mut seen = Vec::new();
                graph.run(&scheduler, [ids.bind(&mut seen)]).unwrap();
                assert_eq!(seen, [render.id, audio.id, thread::current().id()].repeat(2));
            }
        }
    });
}

#[test]
fn thread_that_polls_runs_its_tasks_by_priority_and_no_others() {
    let (mut attached, log, spawned) =
        (NamedThread::attach("render"), &Log::default(), Flag::default());
    let (render, scheduler) = (attached.thread().clone(), pool(0));
    assert_eq!(attached.run_ready(), 0);
    thread::scope(|threads| {
        let game = threads.spawn(|| {
            let run = scheduler.scope(|scope| {
                scope.worker("worker", |_| log.push("worker"));
                for (name, priority) in [
                    ("first", Priority::Normal),
                    ("second", Priority::Normal),
                    ("high", Priority::High),
                ] {
                    let desc = TaskDesc::new(name).priority(priority);
                    scope.on_thread(&render, desc, move |_| log.push(name));
                }
                spawned.raise();
                eventually(|| !render.is_attached());
            });
            run.unwrap();
        });
        spawned.wait();
        assert_eq!(attached.run_ready(), 3);
        assert_eq!(log.take(), ["high", "first", "second"]);
        drop(attached);
        // The thread sanitizer sees a join, but not the wait at the end of the scope.
        game.join().unwrap();
    });
}

#[test]
fn game_thread_can_be_a_named_thread_too() {
    finishes(|| {
        let attached = NamedThread::attach("render on the game thread");
        for scheduler in every_scheduler() {
            let (render, mut ran_on) = (attached.thread(), None);
            let run = scheduler.scope(|scope| {
                let ran_on = &mut ran_on;
                scope.worker("cull", move |scope| {
                    let submit = scope
                        .on_thread(render, "submit", |_| *ran_on = Some(thread::current().id()));
                    scope.wait(submit).unwrap();
                });
            });
            assert_eq!((run.is_ok(), ran_on), (true, Some(thread::current().id())));
        }
    });
}

#[test]
fn threads_that_wait_for_each_others_tasks_both_go_on() {
    finishes(|| {
        let render = HostLoop::start("render");
        for scheduler in pools() {
            let (is_blocked, log) = (Flag::default(), Log::default());
            let run = scheduler.scope(|scope| {
                scope.on_thread(&render.named, "draw", |scope| {
                    is_blocked.raise();
                    scope.wait(scope.game("ask the game", |_| log.push("game"))).unwrap();
                });
                is_blocked.wait();
                scope.wait(scope.on_thread(&render.named, "read back", |_| log.push("render")))
            });
            assert_eq!((run.unwrap(), log.take().len()), (Ok(()), 2));
        }
    });
}

#[test]
fn scopes_body_gives_way_before_a_task_does() {
    finishes(|| {
        let render = HostLoop::start("render");
        for (scheduler, delays) in pools().iter().flat_map(|it| [(it, [0, 3000]), (it, [3000, 0])])
        {
            let started = &Flag::default();
            let run = scheduler.scope(|scope| {
                let ask = scope.game("ask the game", |_| {});
                let draw = scope.on_thread(&render.named, "draw", move |scope| {
                    started.raise();
                    spin(delays[0]);
                    scope.wait(ask).unwrap();
                });
                started.wait();
                let present = scope
                    .on_thread(&render.named, "present", move |scope| scope.wait(draw).unwrap());
                spin(delays[1]);
                scope.wait(present)
            });
            assert_eq!(run.unwrap(), Ok(()));
        }
    });
}

#[test]
fn thread_that_detaches_fails_its_tasks_and_leaves_no_run_waiting() {
    finishes(|| {
        for (scheduler, is_early) in pools().iter().flat_map(|pool| [(pool, true), (pool, false)]) {
            let ((send, receive), started) =
                (std::sync::mpsc::channel(), Arc::new(Flag::default()));
            let has_started = started.clone();
            let host = thread::spawn(move || {
                let attached = NamedThread::attach("audio");
                send.send(attached.thread().clone()).unwrap();
                has_started.wait();
            });
            let (audio, log) = (receive.recv().unwrap(), Log::default());
            if is_early {
                started.raise();
                eventually(|| !audio.is_attached());
            }
            let result = scheduler.scope(|scope| {
                let mix = [scope.on_thread(&audio, "mix", |_| log.push("mix"))];
                scope.worker(TaskDesc::new("dependent").after(&mix), |_| log.push("dependent"));
                scope.worker("other", |_| log.push("other"));
                started.raise();
            });
            let Err(RunError::ThreadDetached { task, thread, .. }) = result else {
                panic!("{result:?}")
            };
            assert_eq!((&*task, &*thread, log.take()), ("mix", "audio", vec!["other"]));
            let late = scheduler.detach_on_thread(&audio, "late", |_| {}).join();
            assert!(matches!(late, Err(RunError::ThreadDetached { .. })));
            host.join().unwrap();
        }
    });
}

#[test]
fn cancelled_run_does_not_wait_for_a_thread_that_never_comes() {
    let attached = NamedThread::attach("busy elsewhere");
    let busy = attached.thread().clone();
    finishes(move || {
        for scheduler in pools() {
            let result = scheduler.scope(|scope| {
                scope.on_thread(&busy, "never", |_| unreachable!());
                scope.worker("cancel", |scope| scope.cancel());
            });
            assert!(matches!(result, Err(RunError::Cancelled)));
        }
    });
}

#[test]
fn one_thread_serves_the_runs_of_several_game_threads() {
    finishes(|| {
        let (render, scheduler) = (HostLoop::start("render"), pool(2));
        let frames = || {
            let mut count = 0;
            for _ in 0..300 {
                scheduler
                    .scope(|scope| _ = scope.on_thread(&render.named, "count", |_| count += 1))
                    .unwrap();
            }
            assert_eq!(count, 300);
        };
        thread::scope(|threads| (0..3).for_each(|_| _ = threads.spawn(frames)));
    });
}

#[test]
fn ninth_named_thread_of_a_run_is_refused() {
    let attached: Vec<_> = (0..9).map(|_| NamedThread::attach("one of many")).collect();
    let (scheduler, mut graph, ran) = (pool(1), Graph::new(), Arc::new(Log::default()));
    for (number, attached) in attached.iter().enumerate() {
        assert!(graph.run(&scheduler, []).is_ok() && ran.take().len() == number);
        let ran = ran.clone();
        graph.on_thread(attached.thread(), number.to_string().as_str(), (), move |()| ran.push(()));
    }
    let in_scope = scheduler.scope(|scope| {
        for (number, attached) in attached.iter().enumerate() {
            scope.on_thread(attached.thread(), number.to_string().as_str(), |_| {});
        }
    });
    for result in [graph.run(&scheduler, []), in_scope] {
        assert!(
            matches!(result, Err(RunError::TooManyThreads { task, limit: 8, .. }) if task == "8")
        );
    }
    assert!(ran.take().is_empty());
}

#[test]
fn detached_tasks_reach_a_named_thread_in_order_and_after_their_prerequisites() {
    finishes(|| {
        let (render, scheduler, log) =
            (HostLoop::start("render"), pool(1), Arc::new(Log::default()));
        let (fence, signal) = Event::new();
        let submit = |frame: u32, after: &[Event]| {
            let (log, desc) = (log.clone(), TaskDesc::new("frame").after(after));
            scheduler.detach_on_thread(&render.named, desc, move |_| {
                log.push(frame);
                thread::current().id()
            })
        };
        let late = submit(0, &[fence]);
        let frames: Vec<_> = (1..50).map(|frame| submit(frame, &[])).collect();
        assert!(frames.into_iter().all(|frame| frame.join().unwrap() == render.id));
        signal.fire();
        assert_eq!(late.join().unwrap(), render.id);
        assert_eq!(log.take(), (1..50).chain([0]).collect::<Vec<_>>());
    });
}

#[test]
fn trace_names_the_thread_that_a_task_is_bound_to() {
    let (render, scheduler) = (HostLoop::start("render"), pool(0));
    scheduler.start_trace();
    scheduler.scope(|scope| _ = scope.on_thread(&render.named, "submit", |_| {})).unwrap();
    let run = scheduler.finish_trace().runs.remove(0);
    let task = &run.tasks[0];
    assert_eq!((task.kind, task.bound_to.as_deref()), (TaskKind::Bound, Some("render")));
    assert_ne!(task.thread, run.game_thread);
}
