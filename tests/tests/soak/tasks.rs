//! The host's own use of the job graph, by each way in, beside the world's.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use framewright::jobs::{Event, Graph, Recorder, RunError, Scheduler, Slot, TaskDesc};

use crate::churn::mix;

pub(crate) const ON_PURPOSE: &str = "failed on purpose";

/// Panics without a message on the terminal.
pub(crate) fn fail_quietly() {
    resume_unwind(Box::new(ON_PURPOSE));
}

/// Some take long enough to be shared.
fn work(seed: u64) -> u64 {
    (0..if seed.is_multiple_of(64) { 20_000 } else { 4 }).fold(seed, mix)
}

pub(crate) struct Tasks {
    graph: Graph,
    slots: [Slot<u64>; 2],
    recorder: Recorder,
}

impl Tasks {
    pub(crate) fn new() -> Self {
        let mut graph = Graph::new();
        let [mut a, mut b] = ["a", "b"].map(|name| graph.slot::<u64>(name));
        for _ in 0..4 {
            graph.worker("a", a.write(), |a| *a = work(*a));
            graph.worker("b", b.write(), |b| *b = work(*b));
            graph.finalize("join", (a.write(), b.read()), |(a, b)| *a = mix(*a, *b));
        }
        Self { graph, slots: [a, b], recorder: Recorder::new() }
    }

    /// The result depends on `random` alone.
    pub(crate) fn run(&mut self, scheduler: &Scheduler, random: &mut Rng) -> u64 {
        let [mut a, mut b] = [random.u64(..), random.u64(..)];
        let outcome = match random.u8(..8) {
            0 | 1 => {
                self.graph.run(scheduler, [self.slots[0].bind(&mut a), self.slots[1].bind(&mut b)])
            }
            2 | 3 => self.record(scheduler, random, [&mut a, &mut b]),
            4 | 5 => spawn(scheduler, random, &mut a),
            6 => return scheduler.detach("detached", move |_| work(a)).join().unwrap(),
            _ => Ok(()),
        };
        match outcome {
            Err(RunError::Panicked(panic)) => assert_eq!(panic.message(), ON_PURPOSE),
            outcome => outcome.unwrap(),
        }
        mix(a, b)
    }

    fn record(
        &mut self,
        scheduler: &Scheduler,
        random: &mut Rng,
        values: [&mut u64; 2],
    ) -> Result<(), RunError> {
        let mut graph = self.recorder.record();
        let [mut a, mut b] = values.map(|value| graph.lend(value));
        for _ in 0..random.u8(..24) {
            match random.u8(..100) {
                0 => graph.worker("fail", a.write(), |_| fail_quietly()),
                1..40 => graph.worker("a", a.write(), |a| *a = work(*a)),
                40..80 => graph.worker("b", b.write(), |b| *b = work(*b)),
                _ => graph.game("join", (b.write(), a.read()), |(b, a)| *b = mix(*b, *a)),
            };
        }
        graph.run(scheduler)
    }
}

/// Tasks that wait, extend themselves and fire an event.
fn spawn(scheduler: &Scheduler, random: &mut Rng, result: &mut u64) -> Result<(), RunError> {
    let (sum, (event, signal)) = (&AtomicU64::new(0), Event::new());
    let add = move |seed| _ = sum.fetch_add(work(seed), Relaxed);
    scheduler.scope(|scope| {
        let mut tasks = vec![scope.event("go", &event)];
        for _ in 0..random.u8(..12) {
            let (seed, after) = (random.u64(..), [tasks[random.usize(..tasks.len())]]);
            tasks.push(scope.worker(TaskDesc::new("parent").after(&after), move |scope| {
                let child = scope.worker("child", move |_| add(seed));
                match seed % 3 {
                    0 => scope.wait(child).unwrap(),
                    1 => scope.extend_until(child),
                    _ => _ = scope.game(TaskDesc::new("game").after(&[child]), move |_| add(!seed)),
                }
            }));
        }
        scope.worker("fire", |_| signal.fire());
    })?;
    *result = sum.load(Relaxed);
    Ok(())
}
