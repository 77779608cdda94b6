//! What can go wrong.

use parking_lot::Mutex;
use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Payload = Box<dyn Any + Send>;

/// Why a scheduler could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// More workers were asked for than a scheduler supports.
    #[error("{asked} workers were asked for, and the limit is {limit}")]
    #[non_exhaustive]
    TooManyWorkers {
        /// The number asked for.
        asked: usize,
        /// The most there can be.
        limit: usize,
    },
    /// The operating system refused to start a thread.
    #[error("could not start a worker thread: {0}")]
    Thread(#[source] std::io::Error),
    /// The start hook panicked on a worker.
    #[error("the start hook of a worker thread panicked")]
    StartHookPanicked,
}

/// Why a run did not complete all its tasks. The scheduler stays usable, and so does a graph
/// unless it was declared with a cycle or a foreign id.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A task panicked. Its dependents were skipped, as were those of events that had not fired.
    #[error(transparent)]
    Panicked(TaskPanic),
    /// Tasks need each other. A declared cycle is refused before anything runs; one closed by a
    /// wait or an extension cancels the run.
    #[error("tasks wait for each other in a cycle: {}", .tasks.join(" -> "))]
    #[non_exhaustive]
    Cycle {
        /// The names on the cycle. Each needs the next, and the last needs the first.
        tasks: Vec<String>,
    },
    /// The run was cancelled.
    #[error("the run was cancelled")]
    Cancelled,
    /// An event's signal was dropped unfired. Its dependents were skipped.
    #[error("the signal of event `{event}` was dropped without being fired")]
    #[non_exhaustive]
    EventDropped {
        /// The name that the run gave the event.
        event: String,
    },
    /// Waits, runs and loops were nested too deeply on one thread.
    #[error("blocking calls are nested more than {limit} deep; raise `max_wait_depth`")]
    #[non_exhaustive]
    TooDeep {
        /// The scheduler's limit.
        limit: u32,
    },
    /// A task id or a slot of another graph was used. Nothing ran, unless a running task used it.
    #[error("`{user}` uses a task or slot of another graph")]
    #[non_exhaustive]
    Foreign {
        /// The name of the task that used it, or of the call.
        user: String,
    },
    /// An event was given a prerequisite. Only its signal completes an event.
    #[error("event `{event}` cannot have a prerequisite; give it to the event's dependents")]
    #[non_exhaustive]
    EventWithPrerequisite {
        /// The event's name.
        event: String,
    },
    /// A slot was given no value, or more than one. Nothing ran.
    #[error("slot `{slot}` must be bound once for each run, and was bound {times} times")]
    #[non_exhaustive]
    Binding {
        /// The slot's name.
        slot: String,
        /// How often it was bound.
        times: usize,
    },
    /// A task was bound to a thread that had detached. It and its dependents were skipped.
    #[error("task `{task}` is bound to thread `{thread}`, which is no longer attached")]
    #[non_exhaustive]
    ThreadDetached {
        /// The task's name.
        task: String,
        /// The thread's name.
        thread: String,
    },
    /// A run's tasks were bound to too many named threads. A graph was not run; a scope was cancelled.
    #[error("task `{task}` is bound to one named thread more than the {limit} that a run can use")]
    #[non_exhaustive]
    TooManyThreads {
        /// The first task that did not fit.
        task: String,
        /// The most named threads in one run.
        limit: usize,
    },
    /// A detached task was skipped, because the signal of one of its prerequisites was dropped. That
    /// is also what happens when a detached task that it needs fails.
    #[error("task `{task}` was skipped because one of its prerequisites failed")]
    #[non_exhaustive]
    PrerequisiteFailed {
        /// The name of the task that was skipped.
        task: String,
    },
}

/// Why a wait ended without its task having run to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WaitError {
    /// The task panicked, or was skipped because something it needs failed.
    #[error("the awaited task panicked or was skipped")]
    Failed,
    /// The run was cancelled. The task may still be running.
    #[error("the run was cancelled")]
    Cancelled,
    /// The task needs the one that waits for it. The run ends with [`RunError::Cycle`].
    #[error("the awaited task needs the task that waits for it")]
    Cycle,
    /// Too many waits are nested. The run ends with [`RunError::TooDeep`].
    #[error("blocking calls are nested too deeply")]
    TooDeep,
    /// The wait was made from inside another task, run or loop, which it could deadlock.
    #[error("a scope cannot be waited on from inside a run that is nested in it")]
    FromNestedRun,
}

/// An awaited [`Event`](crate::Event) will never fire, because its signal was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the event's signal was dropped without being fired")]
#[non_exhaustive]
pub struct SignalDropped;

/// A panic that was caught in a task.
#[derive(thiserror::Error)]
#[error("task `{task}` panicked: {message}")]
pub struct TaskPanic {
    task: String,
    message: String,
    /// Behind a lock only to make the error `Sync`.
    payload: Mutex<Payload>,
}

impl TaskPanic {
    pub(crate) fn new(task: &str, payload: Payload) -> Self {
        let message = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("(the payload is not text)");
        Self { task: task.to_owned(), message: message.to_owned(), payload: Mutex::new(payload) }
    }

    /// The name of the task.
    pub fn task(&self) -> &str {
        &self.task
    }

    /// The panic's message.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What the task panicked with, for [`std::panic::resume_unwind`].
    pub fn into_payload(self) -> Box<dyn Any + Send> {
        self.payload.into_inner()
    }
}

impl fmt::Debug for TaskPanic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { task, message, .. } = self;
        formatter.debug_struct("TaskPanic").field("task", task).field("message", message).finish()
    }
}

/// Runs a user's code and catches its panic. The user hears of the panic, so they can judge for
/// themselves what state it left their data in.
#[inline(always)]
pub(crate) fn catch<R>(code: impl FnOnce() -> R) -> Result<R, Payload> {
    catch_unwind(AssertUnwindSafe(code))
}

/// Drops a user's value where nothing may unwind, even if dropping it panics.
pub(crate) fn discard<T>(value: T) {
    if let Err(payload) = catch(|| drop(value)) {
        // Dropping this one could panic too.
        std::mem::forget(payload);
    }
}
