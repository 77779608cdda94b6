//! The workloads on Framewright, through its public API and with default settings.

use super::workload::{Body, Shape};
use framewright_jobs::{Graph, Recorder, Scheduler, TaskDesc, TaskId};

/// The three ways in.
pub const WAYS: [&str; 3] = ["rerun", "record", "spawn"];

/// A closure that runs `shape` once, by the way that is named.
pub fn frame<'a>(
    way: &str,
    scheduler: &'a Scheduler,
    shape: &'a Shape,
    body: &Body,
) -> Box<dyn FnMut() + 'a> {
    // A stored graph's closures are `'static`. This gives every way the same 16-byte closure.
    let body: &'static Body = Box::leak(Box::new(body.clone()));
    let mut ids = Vec::with_capacity(shape.tasks());
    match way {
        "rerun" => {
            let mut graph = Graph::new();
            add_all(shape, &mut ids, |desc, task| graph.worker(desc, (), move |()| body.run(task)));
            Box::new(move || graph.run(scheduler, []).expect("no task fails"))
        }
        "record" => {
            let mut recorder = Recorder::new();
            Box::new(move || {
                let mut graph = recorder.record();
                add_all(shape, &mut ids, |desc, task| {
                    graph.worker(desc, (), move |()| body.run(task))
                });
                graph.run(scheduler).expect("no task fails");
            })
        }
        _ => Box::new(move || {
            let spawned = scheduler.scope(|scope| {
                let mut tasks = Vec::with_capacity(shape.tasks());
                add_all(shape, &mut tasks, |desc, task| {
                    scope.worker(desc, move |_| body.run(task))
                });
            });
            spawned.expect("no task fails");
        }),
    }
}

/// Like [`frame`] for a stored graph, with eight types of closure in random order.
pub fn mixed_frame<'a>(
    scheduler: &'a Scheduler,
    shape: &Shape,
    body: &Body,
) -> impl FnMut() + use<'a> {
    /// Each type has code of its own, so that the compiler cannot merge them.
    fn add<const TYPE: u32>(
        graph: &mut Graph,
        desc: TaskDesc<'_, TaskId>,
        body: &'static Body,
        task: u32,
    ) -> TaskId {
        let encoded = task ^ TYPE;
        graph.worker(desc, (), move |()| body.run(encoded ^ TYPE))
    }
    let types = [add::<1>, add::<2>, add::<3>, add::<4>, add::<5>, add::<6>, add::<7>, add::<8>];
    let body: &'static Body = Box::leak(Box::new(body.clone()));
    let (mut graph, mut rng) = (Graph::new(), fastrand::Rng::with_seed(1));
    add_all(shape, &mut Vec::new(), |desc, task| {
        types[rng.usize(..8)](&mut graph, desc, body, task)
    });
    move || graph.run(scheduler, []).expect("no task fails")
}

#[inline]
fn add_all<Id: Copy>(
    shape: &Shape,
    ids: &mut Vec<Id>,
    mut add: impl FnMut(TaskDesc<'_, Id>, u32) -> Id,
) {
    ids.clear();
    let mut many = Vec::new();
    for task in 0..shape.tasks() {
        let id = |need: u32| ids[need as usize];
        let after: &[Id] = match *shape.needs(task) {
            [] => &[],
            [a] => &[id(a)],
            [a, b] => &[id(a), id(b)],
            [a, b, c] => &[id(a), id(b), id(c)],
            ref needs => {
                many.clear();
                many.extend(needs.iter().copied().map(id));
                &many
            }
        };
        ids.push(add(TaskDesc::new("task").after(after), task as u32));
    }
}

/// The worker tasks of [`game_frame`].
pub const FRAME_BATCHES: usize = 16 * 64;

/// Sixteen times: a game task, a worker task, 64 worker tasks with `body`, and a finalize task for
/// each. `finalized` is called by each of those with its number.
pub fn game_frame(body: &Body, finalized: impl Fn(u32) + Copy + 'static) -> Graph {
    let body: &'static Body = Box::leak(Box::new(body.clone()));
    let mut graph = Graph::new();
    for system in 0..16 {
        let prepare = graph.game("prepare", (), |()| {});
        let stage = graph.worker(TaskDesc::new("stage").after(&[prepare]), (), |()| {});
        let numbers = system * 64..(system + 1) * 64;
        let batch = |task| {
            graph.worker(TaskDesc::new("batch").after(&[stage]), (), move |()| body.run(task))
        };
        let batches: Vec<TaskId> = numbers.clone().map(batch).collect();
        for (task, batch) in numbers.zip(batches) {
            graph
                .finalize(TaskDesc::new("finalize").after(&[batch]), (), move |()| finalized(task));
        }
    }
    graph
}
