//! The shapes of graph and the task bodies that every side runs.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The number of tasks in every shape.
pub const TASKS: usize = SIDE * SIDE;
const SIDE: usize = 100;

/// For each task, the earlier tasks that it needs.
#[derive(Clone, Debug)]
pub struct Shape {
    /// `independent`, `chain`, `wavefront` or `layered`.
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
        let mut shape = Self { name, starts: vec![0], prerequisites: Vec::new() };
        for task in 0..TASKS {
            shape.prerequisites.extend(needs(task).into_iter().map(|needed| needed as u32));
            shape.starts.push(shape.prerequisites.len() as u32);
        }
        shape
    }

    /// The prerequisites of `task`: three at most.
    #[inline]
    pub fn needs(&self, task: usize) -> &[u32] {
        &self.prerequisites[self.starts[task] as usize..self.starts[task + 1] as usize]
    }
}

/// What a task does. It is the same code on every side.
#[derive(Clone, Debug, Default)]
pub struct Body {
    steps: u32,
    audit: Option<Arc<Audit>>,
}

#[derive(Debug)]
struct Audit {
    shape: Shape,
    runs: Vec<AtomicU32>,
    early: AtomicU32,
}

thread_local! {
    /// Carried from task to task, so that a processor cannot overlap one body with the next.
    static STATE: Cell<u64> = const { Cell::new(1) };
}

impl Body {
    /// A chain of multiplications that takes about `time`.
    pub fn lasting(time: Duration) -> Self {
        const SAMPLE: u32 = 200_000;
        let sample = Self { steps: SAMPLE, audit: None };
        let fastest = (0..20).map(|_| crate::report::time(|| sample.run(0))).min().unwrap_or(time);
        Self { steps: (time.div_duration_f64(fastest) * f64::from(SAMPLE)) as u32, audit: None }
    }

    /// Has `side` run `shape` with a body that checks it. `side` returns how often it did.
    ///
    /// # Panics
    ///
    /// If a task ran before a prerequisite, or not as often as `side` says it ran the graph.
    pub fn audit(shape: &Shape, side: impl FnOnce(&Self) -> u32) {
        let runs = (0..TASKS).map(|_| AtomicU32::new(0)).collect();
        let audit = Arc::new(Audit { shape: shape.clone(), runs, early: AtomicU32::new(0) });
        let frames = side(&Self { steps: 0, audit: Some(audit.clone()) });
        assert_eq!(audit.early.load(Relaxed), 0, "tasks ran before their prerequisites");
        assert!(
            audit.runs.iter().all(|runs| runs.load(Relaxed) == frames),
            "a task was lost or repeated"
        );
    }

    /// Whether there is nothing to call.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.steps == 0 && self.audit.is_none()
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
        STATE.set(
            (0..self.steps).fold(STATE.get(), |state, _| state.wrapping_mul(state) ^ 0x2545_f491),
        );
        if let Some(Audit { shape, runs, early }) = self.audit.as_deref() {
            let frame = runs[task].load(Relaxed) + 1;
            let is_early =
                shape.needs(task).iter().any(|&need| runs[need as usize].load(Relaxed) != frame);
            early.fetch_add(is_early.into(), Relaxed);
            runs[task].fetch_add(1, Relaxed);
        }
    }

    /// How long `tasks` of these take in a plain loop.
    pub fn serial_time(&self, tasks: usize) -> Duration {
        let start = Instant::now();
        (0..tasks as u32).for_each(|task| black_box(self).run(task));
        start.elapsed()
    }
}
