//! What ran where and when.

mod check;
mod tracer;

pub use check::{OrderCheck, OrderError};
pub use tracer::ZoneGuard;
pub(crate) use tracer::{RunLog, Tracer};

use crate::task::TaskKind;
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
    /// The threads' names. A `thread` elsewhere is an index into this.
    pub threads: Vec<String>,
    /// Runs of graphs and scopes, in the order in which they ended.
    pub runs: Vec<RunTrace>,
    /// Parallel loops, detached tasks and the host's own [zones](crate::Scheduler::zone).
    pub zones: Vec<Zone>,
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

impl RunTrace {
    /// The chain of tasks, each needed by the next, that takes the longest: what the run would cost
    /// on unlimited threads.
    pub fn critical_path(&self) -> Vec<&TaskSpan> {
        // For each task, the longest chain that ends in it, and the task before it on that chain.
        let mut chains: Vec<(Duration, Option<usize>)> = Vec::with_capacity(self.tasks.len());
        for task in &self.tasks {
            let longest = |tasks: &[usize]| {
                let known =
                    tasks.iter().filter_map(|&task| Some((chains.get(task)?.0, Some(task))));
                known.max().unwrap_or_default()
            };
            let (before, prerequisite) = longest(&task.prerequisites);
            // What it awaited overlaps its own time, and so counts only if that is longer.
            let own = (before + task.end.saturating_sub(task.start), prerequisite);
            chains.push(own.max(longest(&task.awaited)));
        }
        let last = (0..chains.len()).max_by_key(|&task| chains[task].0);
        let mut path: Vec<_> = std::iter::successors(last, |&task| chains[task].1)
            .map(|task| &self.tasks[task])
            .collect();
        path.reverse();
        path
    }
}
