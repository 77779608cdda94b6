//! The shapes of graph and the task bodies that every side runs.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The number of tasks in each of [`Shape::all`].
pub const TASKS: usize = SIDE * SIDE;
const SIDE: usize = 100;

/// For each task, the earlier tasks that it needs.
#[derive(Clone, Debug)]
pub struct Shape {
    /// What the cases call it.
    pub name: &'static str,
    /// Where each task's prerequisites start, and then where the last one's end.
    pub starts: Vec<u32>,
    /// All prerequisites, task by task.
    pub prerequisites: Vec<u32>,
}

impl Shape {
    /// The four shapes.
    pub fn all() -> [Self; 4] {
        let mut seed = 1u64;
        let mut random_column = move || {
            seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) as usize % SIDE
        };
        let layered = |task: usize| {
            let mut needs = Vec::new();
            while task >= SIDE && needs.len() < 3 {
                let above = (task / SIDE - 1) * SIDE + random_column();
                needs.extend((!needs.contains(&above)).then_some(above));
            }
            needs
        };
        let wavefront = |task: usize| {
            let left = (!task.is_multiple_of(SIDE)).then(|| task - 1);
            left.into_iter().chain(task.checked_sub(SIDE)).collect()
        };
        [
            Self::new("independent", |_| Vec::new()),
            Self::new("chain", |task| task.checked_sub(1).into_iter().collect()),
            Self::new("wavefront", wavefront),
            Self::new("layered", layered),
        ]
    }

    fn new(name: &'static str, mut needs: impl FnMut(usize) -> Vec<usize>) -> Self {
        let mut shape = Self::empty(name);
        (0..TASKS).for_each(|task| _ = shape.add(&needs(task)));
        shape
    }

    /// A shape with no tasks.
    pub fn empty(name: &'static str) -> Self {
        Self { name, starts: vec![0], prerequisites: Vec::new() }
    }

    /// Adds a task, and returns its number.
    pub fn add(&mut self, needs: &[usize]) -> usize {
        self.prerequisites.extend(needs.iter().map(|&needed| needed as u32));
        self.starts.push(self.prerequisites.len() as u32);
        self.tasks() - 1
    }

    /// How many tasks it has.
    #[inline]
    pub fn tasks(&self) -> usize {
        self.starts.len() - 1
    }

    /// The prerequisites of `task`.
    #[inline]
    pub fn needs(&self, task: usize) -> &[u32] {
        &self.prerequisites[self.starts[task] as usize..self.starts[task + 1] as usize]
    }
}

/// What a task does. It is the same code on every side.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The multiplications that every task does.
    steps: u32,
    by_task: Option<Arc<ByTask>>,
}

/// What a body does that differs from task to task.
#[derive(Debug)]
enum ByTask {
    Steps(Vec<u32>),
    Sleeps(Vec<Duration>),
    Audit(Audit),
}

#[derive(Debug)]
struct Audit {
    shape: Shape,
    /// How often each task has run.
    runs: Vec<AtomicU32>,
    /// How many tasks ran before a prerequisite.
    early: AtomicU32,
}

thread_local! {
    /// Carried from task to task, so that a processor cannot overlap one body with the next.
    static STATE: Cell<u64> = const { Cell::new(1) };
}

fn multiply(steps: u32) {
    STATE.set((0..steps).fold(STATE.get(), |state, _| state.wrapping_mul(state) ^ 0x2545_f491));
}

/// How many multiplications this machine does in a second.
fn steps_in_a_second() -> f64 {
    const SAMPLE: u32 = 200_000;
    let times = (0..20).map(|_| crate::report::time(|| multiply(black_box(SAMPLE))));
    f64::from(SAMPLE) / times.fold(Duration::MAX, Duration::min).as_secs_f64()
}

impl Body {
    /// A chain of multiplications that takes about `time`.
    pub fn lasting(time: Duration) -> Self {
        Self { steps: (time.as_secs_f64() * steps_in_a_second()) as u32, by_task: None }
    }

    /// Chains of multiplications that take about these times, task by task.
    pub fn spinning(times: &[Duration]) -> Self {
        let rate = steps_in_a_second();
        let steps = times.iter().map(|time| (time.as_secs_f64() * rate) as u32);
        Self::by_task(ByTask::Steps(steps.collect()))
    }

    /// Sleeps for these times, task by task, so that a few cores can play many.
    pub fn sleeping(times: &[Duration]) -> Self {
        Self::by_task(ByTask::Sleeps(times.to_vec()))
    }

    fn by_task(by_task: ByTask) -> Self {
        Self { steps: 0, by_task: Some(Arc::new(by_task)) }
    }

    /// Has `side` run `shape` with a body that checks it. `side` returns how often it did.
    ///
    /// # Panics
    ///
    /// If a task ran before a prerequisite, or not as often as `side` says it ran the graph.
    pub fn audit(shape: &Shape, side: impl FnOnce(&Self) -> u32) {
        let runs = (0..shape.tasks()).map(|_| AtomicU32::new(0)).collect();
        let body =
            Self::by_task(ByTask::Audit(Audit { shape: shape.clone(), runs, early: 0.into() }));
        let frames = side(&body);
        let Some(ByTask::Audit(audit)) = body.by_task.as_deref() else { unreachable!() };
        assert_eq!(audit.early.load(Relaxed), 0, "tasks ran before their prerequisites");
        assert!(
            audit.runs.iter().all(|runs| runs.load(Relaxed) == frames),
            "a task was lost or repeated"
        );
    }

    /// Whether there is nothing to call.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.steps == 0 && self.by_task.is_none()
    }

    /// Does the work of `task`.
    #[inline]
    pub fn run(&self, task: u32) {
        if !self.is_empty() {
            self.work(task as usize);
        }
    }

    #[inline(never)]
    fn work(&self, task: usize) {
        match self.by_task.as_deref() {
            None => multiply(self.steps),
            Some(ByTask::Steps(steps)) => multiply(steps[task]),
            Some(ByTask::Sleeps(times)) => std::thread::sleep(times[task]),
            Some(ByTask::Audit(Audit { shape, runs, early })) => {
                let frame = runs[task].load(Relaxed) + 1;
                let is_early = shape
                    .needs(task)
                    .iter()
                    .any(|&need| runs[need as usize].load(Relaxed) != frame);
                early.fetch_add(is_early.into(), Relaxed);
                runs[task].fetch_add(1, Relaxed);
            }
        }
    }

    /// How long `tasks` of these take in a plain loop.
    pub fn serial_time(&self, tasks: usize) -> Duration {
        let start = Instant::now();
        (0..tasks as u32).for_each(|task| black_box(self).run(task));
        start.elapsed()
    }
}
