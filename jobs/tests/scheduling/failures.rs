//! Panics, cancellation and events that never fire.

use crate::harness::*;
use framewright_jobs::*;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::thread;

struct PanicsWhenDropped;

impl Drop for PanicsWhenDropped {
    fn drop(&mut self) {
        fail_quietly("dropped");
    }
}

#[test]
fn panic_reaches_the_caller_once_with_its_name_and_skips_only_dependents() {
    for scheduler in every_scheduler() {
        let log = Log::default();
        let result = scheduler.scope(|scope| {
            let broken = scope.worker("physics", |_| fail_quietly(String::from("tunnelled")));
            let dependent =
                scope.game(TaskDesc::new("dependent").after(&[broken]), |_| log.push("dependent"));
            assert_eq!(scope.wait(dependent), Err(WaitError::Failed));
            scope.worker(TaskDesc::new("late dependent").after(&[broken]), |_| {
                log.push("late dependent")
            });
            scope.worker("audio", |_| log.push("audio"));
        });
        let error = result.unwrap_err();
        assert_eq!(error.to_string(), "task `physics` panicked: tunnelled");
        let RunError::Panicked(panic) = error else { panic!() };
        assert_eq!(*panic.into_payload().downcast::<String>().unwrap(), "tunnelled");
        assert_eq!(log.take(), ["audio"]);
        assert_eq!(
            scheduler.scope(|scope| scope.wait(scope.worker("next", |_| {}))).unwrap(),
            Ok(())
        );
    }
}

#[test]
fn panic_or_cancellation_among_tasks_of_one_closure_takes_effect_at_that_task() {
    let (scheduler, mut recorder) = (Scheduler::new(0).unwrap(), Recorder::new());
    let (log, (stop, signal)) = (Log::default(), Event::new());
    let signal = Cell::new(Some(signal));
    let mut graph = recorder.record();
    for n in 0..6 {
        let log = &log;
        graph.worker(&format!("task {n}")[..], (), move |()| match n {
            2 => fail_quietly("broken"),
            _ => log.push(n),
        });
    }
    assert_eq!(graph.run(&scheduler).unwrap_err().to_string(), "task `task 2` panicked: broken");
    assert_eq!(log.take(), [0, 1, 3, 4, 5]);

    let mut graph = recorder.record();
    graph.cancel_on(&stop);
    for n in 0..6 {
        let (log, signal) = (&log, &signal);
        graph.game("task", (), move |()| match n {
            2 => signal.take().unwrap().fire(),
            _ => log.push(n),
        });
    }
    assert!(matches!(graph.run(&scheduler), Err(RunError::Cancelled)));
    assert_eq!(log.take(), [0, 1]);
}

#[test]
fn panics_in_the_drop_of_a_closure_or_a_payload_do_not_escape() {
    finishes(|| {
        for scheduler in pools() {
            let result = scheduler.scope(|scope| {
                let first = scope.worker("first", |_| fail_quietly(1));
                let bomb = PanicsWhenDropped;
                scope.worker(TaskDesc::new("skipped").after(&[first]), move |_| drop(bomb));
                scope.wait(first).unwrap_err();
                scope.worker("second", |_| fail_quietly(PanicsWhenDropped));
            });
            assert!(matches!(result, Err(RunError::Panicked(panic)) if panic.task() == "first"));
        }
    });
}

#[test]
fn panic_in_a_scopes_body_waits_for_running_tasks_and_skips_the_rest() {
    let scheduler = pool(1);
    let (started, ended, skipped) = (Flag::default(), Flag::default(), Flag::default());
    let (never, _signal) = Event::new();
    let body = || {
        scheduler.scope(|scope| {
            scope.worker("running", |scope| {
                started.raise();
                eventually(|| scope.is_cancelled());
                ended.raise();
            });
            scope.game("skipped", |_| skipped.raise());
            scope.event("never", &never);
            started.wait();
            fail_quietly(7)
        })
    };
    let payload = catch_unwind(AssertUnwindSafe(body)).unwrap_err();
    assert_eq!(
        (payload.downcast_ref(), ended.is_raised(), skipped.is_raised()),
        (Some(&7), true, false)
    );
}

#[test]
fn skipped_game_closures_are_dropped_on_the_game_thread() {
    struct DroppedOn(thread::ThreadId, #[expect(dead_code)] Rc<()>);
    impl Drop for DroppedOn {
        fn drop(&mut self) {
            assert_eq!(thread::current().id(), self.0);
        }
    }
    let (alive, started) = (Rc::new(()), Flag::default());
    let result = pool(1).scope(|scope| {
        let cancel = scope.worker("cancel", |scope| {
            scope.cancel();
            started.raise();
        });
        let local = DroppedOn(thread::current().id(), alive.clone());
        scope.game(TaskDesc::new("skipped").after(&[cancel]), move |_| std::mem::forget(local));
        started.wait();
    });
    assert!(matches!(result, Err(RunError::Cancelled)));
    assert_eq!(Rc::strong_count(&alive), 1);
}

#[test]
fn dropped_signal_skips_its_dependents_and_names_the_event() {
    finishes(|| {
        for scheduler in every_scheduler() {
            let (fence, signal) = Event::new();
            let result = scheduler.scope(|scope| {
                let fence = scope.event("GPU fence", &fence);
                scope.worker(TaskDesc::new("read back").after(&[fence]), |_| panic!("skipped"));
                thread::spawn(|| drop(signal));
            });
            assert!(
                matches!(result, Err(RunError::EventDropped { event, .. }) if event == "GPU fence")
            );
        }
    });
}

#[test]
fn failed_run_does_not_wait_for_an_event_that_a_skipped_task_would_have_fired() {
    finishes(|| {
        for scheduler in every_scheduler() {
            let (event, signal) = Event::new();
            let mut signal = Some(signal);
            let result = scheduler.scope(|scope| {
                let broken = scope.worker("broken", |_| fail_quietly(()));
                scope.worker(TaskDesc::new("fire").after(&[broken]), |_| {
                    signal.take().unwrap().fire()
                });
                scope.event("event", &event);
            });
            assert!(matches!(result, Err(RunError::Panicked(_))));
        }
    });
}

#[test]
fn another_thread_cancels_a_run_that_is_asleep_on_an_event() {
    finishes(|| {
        let ((never, _signal), (stop, stop_signal)) = (Event::new(), Event::new());
        let mut graph = Graph::new();
        graph.event("never", &never);
        graph.cancel_on(&stop);
        thread::spawn(|| {
            thread::sleep(std::time::Duration::from_millis(5));
            stop_signal.fire();
        });
        assert!(matches!(graph.run(&pool(0), []), Err(RunError::Cancelled)));
    });
}

#[test]
fn rearmed_event_ignores_its_earlier_signal() {
    let (event, old) = Event::new();
    let new = event.rearm();
    old.fire();
    assert!(!event.has_fired());
    new.fire();
    assert!(event.has_fired());
}

#[test]
fn only_its_signal_completes_a_graphs_event() {
    finishes(|| {
        let (scheduler, mut graph, (event, signal)) = (pool(0), Graph::new(), Event::new());
        let (submit, fence) = (graph.worker("submit", (), |()| {}), graph.event("fence", &event));
        assert!(matches!(
            graph.add_prerequisite(fence, submit),
            Err(RunError::EventWithPrerequisite { .. })
        ));
        signal.fire();
        graph.run(&scheduler, []).unwrap();

        let (signal, waited_for) = (event.rearm(), event.clone());
        graph.game("waiter", live(), move |scope| {
            assert!(scope.wait(scope.graph_task(fence)).is_ok() && waited_for.has_fired());
        });
        thread::spawn(|| {
            thread::sleep(std::time::Duration::from_millis(20));
            signal.fire();
        });
        graph.run(&scheduler, []).unwrap();
    });
}

/// `SendWrapper` is a safe way around `!Send`, for a value that comes back to the thread it left.
#[test]
fn scope_that_outlives_its_closure_panics_when_it_is_used() {
    use send_wrapper::SendWrapper;
    let (scheduler, mut recorder) = (pool(0), Recorder::new());
    let mut graph = recorder.record();
    graph.worker("parent", live(), |scope| {
        let (give, take) = std::sync::mpsc::channel::<SendWrapper<Scope<'_, '_>>>();
        scope.worker("child", move |_| _ = take.recv().unwrap().worker("grandchild", |_| {}));
        give.send(SendWrapper::new(scope)).unwrap();
    });
    let Err(RunError::Panicked(panic)) = graph.run(&scheduler) else {
        panic!("it was let through")
    };
    assert_eq!(panic.task(), "child");
    assert!(panic.message().contains("after its closure had returned"));
}
