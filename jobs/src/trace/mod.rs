//! What ran where and when.

mod check;
mod collector;
mod json;
mod writer;

pub use check::{OrderCheck, OrderError};
pub use collector::ZoneGuard;
pub(crate) use collector::{Collector, Tracer};
pub use writer::{TraceWriter, ZoneId};

use crate::task::TaskKind;
use std::collections::HashMap;
use std::time::Duration;

/// Everything that a scheduler ran between [`start_trace`](crate::Scheduler::start_trace) and
/// [`finish_trace`](crate::Scheduler::finish_trace). Times count from the start of the trace.
///
/// ```
/// # use framewright_jobs::{Scheduler, TaskDesc};
/// # let scheduler = Scheduler::new(1)?;
/// scheduler.start_trace();
/// scheduler.scope(|scope| {
///     let animate = scope.worker("animate", |_| {});
///     scope.worker(TaskDesc::new("skin").after(&[animate]), |_| {});
/// })?;
/// let trace = scheduler.finish_trace();
/// let path = trace.runs[0].critical_path();
/// assert_eq!([&path[0].name, &path[1].name], ["animate", "skin"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The names of threads and of other timelines. A `thread` elsewhere is an index into this.
    pub threads: Vec<String>,
    /// Runs of graphs and scopes, in the order in which they ended.
    pub runs: Vec<RunTrace>,
    /// Parallel loops, the items that threads stole from them, detached tasks and
    /// the host's own [zones](crate::Scheduler::zone).
    pub zones: Vec<Zone>,
    /// Pairs of indices into `zones`, of which the second had to wait for the first.
    pub arrows: Vec<(usize, usize)>,
    /// The values of all [counters](TraceWriter::counter).
    pub samples: Vec<Sample>,
}

/// A counter's new value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The counter's name.
    pub name: String,
    /// When it took the value.
    pub time: Duration,
    /// The value.
    pub value: f64,
}

/// One run of a graph or a scope.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunTrace {
    /// The thread that started the run.
    pub game_thread: usize,
    /// Every task, in the order of completion.
    pub tasks: Vec<TaskSpan>,
}

/// One task of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskSpan {
    /// The task's name.
    pub name: String,
    /// The task's kind.
    pub kind: TaskKind,
    /// What became of its closure.
    pub outcome: Outcome,
    /// Where the closure ran.
    pub thread: usize,
    /// When the closure started.
    pub start: Duration,
    /// When the closure returned.
    pub end: Duration,
    /// When its extensions were complete too.
    pub completed: Duration,
    /// The tasks that it started after, as indices into [`RunTrace::tasks`]. A finalize task's
    /// include the finalize task before it.
    pub prerequisites: Vec<usize>,
    /// The tasks that it waited for or was extended by, likewise.
    pub awaited: Vec<usize>,
    /// The task that spawned it, if one did, and when.
    pub spawned: Option<(usize, Duration)>,
    /// If the graph ran longest remaining path first: the task's place in that order, from zero.
    pub rank: Option<usize>,
    /// With a rank: how long the scheduler has learned to expect the task to take.
    pub expected: Option<Duration>,
    /// The name of the [named thread](crate::NamedThread) that it is bound to.
    pub bound_to: Option<String>,
}

/// What became of a task's closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran to its end.
    Ran,
    /// It panicked.
    Panicked,
    /// It did not run, because a prerequisite failed or the run was cancelled.
    Skipped,
}

/// A stretch of one thread's time that is not a task of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Zone {
    /// What the thread was doing.
    pub name: String,
    /// The thread.
    pub thread: usize,
    /// When it began.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
}

/// A task's start or completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Moment {
    task: usize,
    is_completion: bool,
}

impl Moment {
    fn start(task: usize) -> Self {
        Self { task, is_completion: false }
    }

    fn completion(task: usize) -> Self {
        Self { task, is_completion: true }
    }
}

impl RunTrace {
    /// The chain of tasks, each of which holds up the next, that takes the longest: what the run
    /// would cost on unlimited threads.
    pub fn critical_path(&self) -> Vec<&TaskSpan> {
        // For each moment, the longest chain that ends in it, and the moment before on that chain.
        let mut chains: HashMap<Moment, (Duration, Option<Moment>)> = HashMap::new();
        for moment in self.moments() {
            let chain = |(cause, delay)| Some((chains.get(&cause)?.0 + delay, Some(cause)));
            chains.insert(moment, self.causes(moment).filter_map(chain).max().unwrap_or_default());
        }
        let last = chains.iter().map(|(&moment, chain)| (chain.0, moment)).max().map(|last| last.1);
        let path: Vec<Moment> = std::iter::successors(last, |moment| chains[moment].1).collect();
        let starts = path.into_iter().rev().filter(|moment| !moment.is_completion);
        starts.map(|moment| &self.tasks[moment.task]).collect()
    }

    /// Every moment, each after its causes.
    fn moments(&self) -> impl Iterator<Item = Moment> {
        let both = |(task, span): (usize, &TaskSpan)| {
            [(span.start, Moment::start(task)), (span.completed, Moment::completion(task))]
        };
        let mut moments: Vec<_> = self.tasks.iter().enumerate().flat_map(both).collect();
        moments.sort_unstable();
        moments.into_iter().map(|(_, moment)| moment)
    }

    /// The moments that `moment` has to follow, each with the work that lies between.
    fn causes(&self, moment: Moment) -> impl Iterator<Item = (Moment, Duration)> {
        let span = &self.tasks[moment.task];
        let (needed, worked_until) = match moment.is_completion {
            true => (&span.awaited, Some((moment.task, span.end))),
            false => (&span.prerequisites, span.spawned),
        };
        let work = worked_until.and_then(|(task, time)| {
            Some((Moment::start(task), time.saturating_sub(self.tasks.get(task)?.start)))
        });
        needed.iter().map(|&task| (Moment::completion(task), Duration::ZERO)).chain(work)
    }
}
