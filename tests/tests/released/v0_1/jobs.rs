use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use framewright_jobs::{
    BuildError, Detached, Event, Graph, Helper, HostThreads, Priority, Recorder, RunError,
    Scheduler, SendAccess, Signal, Source, TaskDesc, TaskId, Trace, WaitError, chunks, chunks_mut,
};

use super::{Outcome, is_error, is_send, is_send_and_sync};

#[test]
fn types_cross_threads() {
    is_send_and_sync::<(Scheduler, Event, Signal, Helper, TaskId, Trace)>();
    is_send::<Detached<u32>>();
    is_error::<BuildError>();
    is_error::<RunError>();
    is_error::<WaitError>();
}

#[test]
fn recorded_graph_orders_tasks_by_what_they_borrow() -> Outcome {
    let (scheduler, mut recorder) = (Scheduler::new(2)?, Recorder::new());
    let (mut health, mut damage, mut shown) = ([100u32; 64], 0, Vec::new());
    let label = Rc::new(1);
    for _ in 0..2 {
        let mut graph = recorder.record();
        let (mut units, mut hit) = (graph.lend(&mut health[..]), graph.lend(&mut damage));
        graph.worker("aim", hit.write(), |hit| *hit += 10);
        graph.worker("hurt", (units.write(), hit.read()), |(units, hit)| {
            scheduler.for_each(units, |unit| *unit -= *hit);
        });
        graph.finalize("show", units.read(), |units| shown.push(units[63] + *label));
        graph.run(&scheduler)?;
    }
    assert_eq!(shown, [91, 71]);
    Ok(())
}

#[test]
fn stored_graph_binds_data_waits_for_events_and_refuses_a_cycle() -> Outcome {
    fn for_worker<A: SendAccess>(access: A) -> A {
        access
    }
    let (scheduler, mut graph) = (Scheduler::builder().serial(3).build()?, Graph::new());
    let (mut sum, term) = (graph.slot::<u64>("sum"), graph.value::<u64>("term"));
    let (fence, signal) = Event::new();
    let passed = graph.event("fence", &fence);
    let desc = TaskDesc::new("add").priority(Priority::High);
    let access = for_worker((sum.write(), term.read()));
    let add = graph.worker(desc.after(&[passed]), access, |(sum, term)| *sum += term);
    let last = graph.game(TaskDesc::new("double").after(&[add]), sum.write(), |sum| *sum *= 2);

    signal.fire();
    let mut total = 1;
    graph.run(&scheduler, [sum.bind(&mut total), term.bind(&4)])?;
    assert!(total == 10 && fence.has_fired() && graph.dot().contains("double"));

    graph.add_prerequisite(add, last)?;
    assert!(matches!(graph.check(), Err(RunError::Cycle { .. })));
    Ok(())
}

#[test]
fn scope_spawns_extends_and_waits() -> Outcome {
    let (scheduler, done) = (Scheduler::new(1)?, &AtomicUsize::new(0));
    let seen = scheduler.scope(|scope| {
        let parent = scope.worker("parent", move |scope| {
            for _ in 0..5 {
                scope.extend_until(scope.worker("child", move |_| _ = done.fetch_add(1, SeqCst)));
            }
        });
        scope.wait(parent).map(|()| done.load(SeqCst))
    })??;
    assert_eq!(seen, 5);

    let failed = scheduler.scope(|scope| _ = scope.worker("faulty", |_| panic!("on purpose")));
    assert!(matches!(failed, Err(RunError::Panicked(_))));
    Ok(())
}

#[test]
fn loops_and_traces_run_on_the_hosts_threads() -> Outcome {
    struct Engine(Arc<Mutex<Vec<std::thread::JoinHandle<()>>>>);

    impl HostThreads for Engine {
        fn request(&self, helper: Helper) {
            self.0.lock().unwrap().push(std::thread::spawn(move || helper.run()));
        }
    }

    fn count(scheduler: &Scheduler, source: impl Source) -> usize {
        let count = AtomicUsize::new(0);
        scheduler.for_each(source, |_| _ = count.fetch_add(1, SeqCst));
        count.into_inner()
    }

    let threads = Arc::default();
    let engine = Engine(Arc::clone(&threads));
    let scheduler = Scheduler::builder().workers(2).host_threads(engine).build()?;
    assert_eq!(scheduler.workers(), 2);

    scheduler.start_trace();
    let mut bytes = [0u8; 1000];
    scheduler.scope(|scope| {
        scope.worker("fill", |_| scheduler.for_each(chunks_mut(&mut bytes, 64), |it| it.fill(7)));
    })?;
    let mut json = Vec::new();
    scheduler.finish_trace().write_json(&mut json)?;
    assert!(bytes == [7; 1000] && String::from_utf8(json)?.contains("\"fill\""));
    assert_eq!((count(&scheduler, chunks(&bytes, 64)), count(&scheduler, 0..9)), (16, 9));

    scheduler.shutdown();
    let threads = std::mem::take(&mut *threads.lock().unwrap());
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    Ok(())
}

#[test]
fn detached_task_gives_its_result() -> Outcome {
    let scheduler = Scheduler::builder().workers(1).thread_name("host").build()?;
    assert_eq!(scheduler.detach("load", |context| !context.should_stop()).join().ok(), Some(true));
    Ok(())
}
