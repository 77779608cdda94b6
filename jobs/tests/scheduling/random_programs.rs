//! Random programs, on every kind of scheduler, against the model.

use crate::harness::{HostLoop, config, every_scheduler, fail_quietly, finishes, spin};
use crate::program::{Fate, Program, Tie, Uses, Way, mix, programs};
use framewright_jobs::*;
use parking_lot::Mutex;
use proptest::test_runner::TestRunner;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

#[derive(Clone, Debug, Default)]
struct Seen {
    runs: usize,
    start: usize,
    end: usize,
    thread: Option<ThreadId>,
    slots: [u64; 2],
}

/// What the closures share. The count of references to it shows that each is dropped once.
struct Stage {
    program: Program,
    scheduler: Scheduler,
    /// Bound tasks take turns between these.
    named: [(NamedThread, ThreadId); 2],
    clock: AtomicUsize,
    seen: Vec<Mutex<Seen>>,
    ids: Vec<Mutex<Option<TaskId>>>,
    events: Vec<Event>,
    cancel: (Event, Mutex<Option<Signal>>),
}

impl Stage {
    fn now(&self) -> usize {
        1 + self.clock.fetch_add(1, Relaxed)
    }

    fn id(&self, task: usize) -> TaskId {
        self.ids[task].lock().unwrap()
    }

    fn act<'s>(
        self: &Arc<Self>,
        task: usize,
        slots: [u64; 2],
        live: Option<(&Scope<'s, '_>, Option<Task<'s>>)>,
    ) {
        let step = &self.program.steps[task];
        let start = self.now();
        let sum = self.scheduler.map_reduce(0..step.loop_len, || 0, |n| n, |a, b| a + b);
        assert_eq!(sum, (0..step.loop_len).sum());
        spin(if step.is_heavy { 15 } else { 0 });
        if (start + task).is_multiple_of(5) {
            thread::yield_now();
        }
        if let Some((scope, earlier)) = live {
            let spawned = self.spawn_children(scope, Some(task), &mut |_| unreachable!());
            let children = spawned
                .iter()
                .map(|&(child, handle)| (handle, self.program.steps[child].parent.unwrap().1));
            let earlier = step.tie.map(|(other, tie)| {
                (earlier.unwrap_or_else(|| scope.graph_task(self.id(other))), Some(tie))
            });
            for (other, tie) in children.chain(earlier) {
                match tie {
                    Some(Tie::Wait) => assert!(matches!(
                        scope.wait(other),
                        Ok(()) | Err(WaitError::Failed | WaitError::Cancelled)
                    )),
                    Some(Tie::Extend) => scope.extend_until(other),
                    None => {}
                }
            }
        }
        let mut seen = self.seen[task].lock();
        *seen = Seen {
            runs: seen.runs + 1,
            start,
            end: self.now(),
            thread: Some(thread::current().id()),
            slots,
        };
        drop(seen);
        match step.fate {
            Fate::Return => {}
            Fate::Panic => fail_quietly(task),
            Fate::Cancel => self.cancel.1.lock().take().into_iter().for_each(Signal::fire),
        }
    }

    fn spawn_children<'s>(
        self: &Arc<Self>,
        scope: &Scope<'s, '_>,
        parent: Option<usize>,
        event: &mut dyn FnMut(usize) -> Task<'s>,
    ) -> Vec<(usize, Task<'s>)> {
        let mut spawned: Vec<(usize, Task<'s>)> = Vec::new();
        for task in self.program.children(parent) {
            let (step, stage, name) = (&self.program.steps[task], self.clone(), task.to_string());
            let handle = |task| spawned.iter().find(|(other, _)| *other == task).unwrap().1;
            let after: Vec<_> = step.after.iter().copied().map(handle).collect();
            let earlier = step.tie.map(|(other, _)| handle(other));
            let desc = TaskDesc::new(&name).after(&after).priority(step.priority);
            let handle = match step.kind {
                TaskKind::Worker => {
                    scope.worker(desc, move |scope| stage.act(task, [0; 2], Some((scope, earlier))))
                }
                TaskKind::Game => {
                    scope.game(desc, move |scope| stage.act(task, [0; 2], Some((scope, earlier))))
                }
                TaskKind::Finalize => scope
                    .finalize(desc, move |scope| stage.act(task, [0; 2], Some((scope, earlier)))),
                TaskKind::Bound => scope.on_thread(&self.named[task % 2].0, desc, move |scope| {
                    stage.act(task, [0; 2], Some((scope, earlier)))
                }),
                _ => event(task),
            };
            spawned.push((task, handle));
        }
        spawned
    }
}

/// Declares the program's tasks in a `Graph` or a `Recording`.
macro_rules! declare {
    ($graph:ident, $stage:ident, $a:ident, $b:ident) => {
        $graph.cancel_on(&$stage.cancel.0);
        for task in $stage.program.children(None) {
            let (step, stage, name) =
                (&$stage.program.steps[task], $stage.clone(), task.to_string());
            let after: Vec<_> = step.after.iter().map(|&other| $stage.id(other)).collect();
            let desc = TaskDesc::new(&name).after(&after).priority(step.priority);
            macro_rules! with_kind {
                ($access:expr, $closure:expr) => {
                    match step.kind {
                        TaskKind::Worker => $graph.worker(desc, $access, $closure),
                        TaskKind::Game => $graph.game(desc, $access, $closure),
                        TaskKind::Finalize => $graph.finalize(desc, $access, $closure),
                        TaskKind::Bound => {
                            $graph.on_thread(&$stage.named[task % 2].0, desc, $access, $closure)
                        }
                        _ => $graph.event(&name, &$stage.events[task]),
                    }
                };
            }
            macro_rules! add {
                ($access:expr, |$views:pat_param| $slots:expr) => {
                    if $stage.program.live {
                        with_kind!((live(), $access), move |(scope, $views)| stage.act(
                            task,
                            $slots,
                            Some((&scope, None))
                        ))
                    } else {
                        with_kind!($access, move |$views| stage.act(task, $slots, None))
                    }
                };
            }
            let write = move |slot: &mut u64, read| std::mem::replace(slot, mix(*slot, task, read));
            let id = match step.uses {
                Uses::Nothing => add!((), |()| [0; 2]),
                Uses::ReadA => add!($a.read(), |a| [*a, 0]),
                Uses::WriteA => add!($a.write(), |a| [write(a, 0), 0]),
                Uses::ReadAWriteB => add!(($a.read(), $b.write()), |(a, b)| [*a, write(b, *a)]),
                Uses::WriteAReadB => add!(($a.write(), $b.read()), |(a, b)| [write(a, *b), *b]),
            };
            *$stage.ids[task].lock() = Some(id);
        }
    };
}

/// Arms the events, has another thread settle them, runs one frame and checks it.
fn frame(stage: &Arc<Stage>, run: impl FnOnce(&mut u64, &mut u64) -> Result<(), RunError>) {
    let steps = &stage.program.steps;
    *stage.cancel.1.lock() = Some(stage.cancel.0.rearm());
    let events = (0..steps.len()).filter(|&task| steps[task].kind == TaskKind::Event);
    let signals: Vec<_> = events.map(|task| (task, stage.events[task].rearm())).collect();
    let (mut a, mut b) = (0, 0);
    let result = thread::scope(|threads| {
        if !signals.is_empty() {
            threads.spawn(|| {
                for (task, signal) in
                    signals.into_iter().filter(|(task, _)| steps[*task].fate == Fate::Return)
                {
                    stage.seen[task].lock().end = stage.now();
                    signal.fire();
                }
            });
        }
        run(&mut a, &mut b)
    });
    let seen: Vec<Seen> = stage.seen.iter().map(|seen| std::mem::take(&mut *seen.lock())).collect();
    check_outcome(&stage.program, &seen, result);
    check_order(&stage.program, &seen);
    check_threads(stage, &seen);
    check_data(&stage.program, &seen, [a, b]);
}

fn check_outcome(program: &Program, seen: &[Seen], result: Result<(), RunError>) {
    let tasks = 0..seen.len();
    let ran_with = |fate| {
        tasks.clone().filter(move |&task| seen[task].runs > 0 && program.steps[task].fate == fate)
    };
    let dropped =
        program.steps.iter().any(|step| step.kind == TaskKind::Event && step.fate == Fate::Panic);
    let cancelled = ran_with(Fate::Cancel).count() > 0;
    let (at_most, at_least) = (program.started(true), program.started(result.is_ok()));
    for task in tasks.clone() {
        assert!(seen[task].runs <= usize::from(at_most[task]), "task {task} ran too often");
        assert!(
            cancelled || seen[task].runs >= usize::from(at_least[task]),
            "task {task} never ran"
        );
    }
    match result {
        Err(RunError::Panicked(panic)) => {
            let name = panic.task().to_owned();
            let task = *panic.into_payload().downcast::<usize>().expect("only planned panics");
            assert!(
                name == task.to_string() && ran_with(Fate::Panic).any(|panicked| panicked == task)
            );
        }
        _ if ran_with(Fate::Panic).count() > 0 => panic!("a panic was lost: {result:?}"),
        Err(RunError::Cancelled) => assert!(cancelled),
        Err(RunError::EventDropped { .. }) => assert!(dropped),
        Err(error) => panic!("{error}"),
        Ok(()) => assert!(!cancelled && !dropped),
    }
}

fn check_order(program: &Program, seen: &[Seen]) {
    fn completed(program: &Program, seen: &[Seen], task: usize) -> usize {
        let extensions =
            if seen[task].runs > 0 { program.tied(task, Tie::Extend) } else { Vec::new() };
        extensions
            .into_iter()
            .map(|other| completed(program, seen, other))
            .fold(seen[task].end, usize::max)
    }
    let cancels = program.steps.iter().any(|step| step.fate == Fate::Cancel);
    let mut last_finalize = 0;
    for (task, step) in program.steps.iter().enumerate().filter(|(task, _)| seen[*task].runs > 0) {
        for prerequisite in program.prerequisites(task) {
            let completed = completed(program, seen, prerequisite);
            assert!(
                completed > 0 && completed < seen[task].start,
                "{task} started before {prerequisite}"
            );
        }
        for awaited in program.tied(task, Tie::Wait).into_iter().filter(|_| !cancels) {
            let is_event = program.steps[awaited].kind == TaskKind::Event;
            assert!(
                is_event || seen[awaited].end < seen[task].end,
                "{task} did not wait for {awaited}"
            );
        }
        if step.kind == TaskKind::Finalize && step.parent.is_none() && program.way != Way::Scope {
            assert!(
                std::mem::replace(&mut last_finalize, seen[task].end) < seen[task].start,
                "{task} overtook"
            );
        }
    }
}

fn check_threads(stage: &Stage, seen: &[Seen]) {
    for (task, step) in stage.program.steps.iter().enumerate() {
        let expected = match step.kind {
            TaskKind::Worker => continue,
            TaskKind::Bound => stage.named[task % 2].1,
            _ => thread::current().id(),
        };
        assert!(
            seen[task].thread.is_none_or(|thread| thread == expected),
            "{task} left its thread"
        );
    }
}

fn check_data(program: &Program, seen: &[Seen], found: [u64; 2]) {
    let mut slots = [0; 2];
    for (task, step) in program.steps.iter().enumerate().filter(|(task, _)| seen[*task].runs > 0) {
        let modes = step.uses.modes();
        let given = [0, 1].map(|slot| modes[slot].map_or(0, |_| slots[slot]));
        assert_eq!(seen[task].slots, given, "task {task} saw other data than in declaration order");
        for slot in (0..2).filter(|&slot| modes[slot] == Some(true)) {
            slots[slot] = mix(given[slot], task, given[1 - slot]);
        }
    }
    assert_eq!(found, slots);
}

/// Returns whether the program's last run was traced and ranked.
fn play(
    program: &Program,
    scheduler: &Scheduler,
    hosts: &[HostLoop; 2],
    recorder: &mut Recorder,
) -> bool {
    let tasks = || 0..program.steps.len();
    let stage = Arc::new(Stage {
        program: program.clone(),
        scheduler: scheduler.clone(),
        named: hosts.each_ref().map(|host| (host.named.clone(), host.id)),
        clock: AtomicUsize::new(0),
        seen: tasks().map(|_| Mutex::default()).collect(),
        ids: tasks().map(|_| Mutex::default()).collect(),
        events: tasks().map(|_| Event::new().0).collect(),
        cancel: (Event::new().0, Mutex::default()),
    });
    match program.way {
        Way::Stored => {
            let mut graph = Graph::new();
            let (mut a, mut b) = (graph.slot::<u64>("a"), graph.slot::<u64>("b"));
            declare!(graph, stage, a, b);
            for run in 0..5 {
                if run == 1 && program.steps.len().is_multiple_of(2) {
                    graph.hint_trivial();
                } else if run == 4 {
                    scheduler.start_trace();
                }
                frame(&stage, |x, y| graph.run(scheduler, [a.bind(x), b.bind(y)]));
            }
        }
        Way::Recorded => (0..3).for_each(|run| {
            if run == 2 && program.steps.len().is_multiple_of(2) {
                scheduler.start_trace();
            }
            frame(&stage, |a, b| {
                let mut graph = recorder.record();
                let (mut a, mut b) = (graph.lend(a), graph.lend(b));
                declare!(graph, stage, a, b);
                graph.run(scheduler)
            })
        }),
        Way::Scope => frame(&stage, |_, _| {
            scheduler.scope(|scope| {
                if program.steps.len().is_multiple_of(4) {
                    scope.hint_trivial();
                }
                scope.cancel_on(&stage.cancel.0);
                let event = &mut |task| scope.event("event", &stage.events[task]);
                let spawned = stage.spawn_children(scope, None, event);
                if let Some(&(_, middle)) = spawned.get(spawned.len() / 2) {
                    assert!(
                        scope.wait(middle) == Err(WaitError::Cancelled) || middle.is_complete()
                    );
                }
            })
        }),
    }
    assert_eq!(Arc::strong_count(&stage), 1, "each closure is dropped exactly once");
    let trace = scheduler.finish_trace();
    OrderCheck::new().check(&trace).unwrap();
    trace.runs.iter().flat_map(|run| &run.tasks).any(|task| task.rank.is_some())
}

#[test]
fn random_programs_do_what_the_sequential_model_says_on_every_scheduler() {
    finishes(|| {
        let (schedulers, recorder) = (every_scheduler(), Mutex::new(Recorder::new()));
        let (hosts, ranked) = (["render", "audio"].map(HostLoop::start), Mutex::new([0; 3]));
        let test = |program: Program| {
            for scheduler in &schedulers {
                let was_ranked = play(&program, scheduler, &hosts, &mut recorder.lock());
                ranked.lock()[program.way as usize] += usize::from(was_ranked);
            }
            Ok(())
        };
        TestRunner::new(config(400)).run(&programs(), test).unwrap();
        let [stored, recorded, _] = ranked.into_inner();
        assert!(stored > 0 && recorded > 0, "ranked runs were not covered");
    });
}
