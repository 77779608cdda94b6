//! Which job a thread is working for, and which job started which.
//!
//! A job (a run or a loop) blocks the task that started it. So whoever waits for that task also
//! depends on the job and may help with it, and a job's ancestors all outlive it.

use super::event_count::EventCount;
use crate::sync::{AtomicBool, Relaxed, thread_local};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicU32;

thread_local! {
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro has no const form")]
    static CURRENT: Cell<*const Context> = Cell::new(ptr::null());
}

/// What the jobs that a task starts need to know of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RunningTask {
    /// The task's index in its run.
    pub(crate) index: u32,
    /// Where it stands among the tasks of a ranked run. A lower number is more urgent.
    pub(crate) urgency: u32,
}

impl RunningTask {
    /// Stands for code outside every task, such as a scope's body. It has the highest urgency,
    /// because it holds up the game thread.
    pub(crate) const NONE: Self = Self { index: u32::MAX, urgency: 0 };
}

/// A job's link to the jobs that are waiting for it.
#[derive(Debug)]
pub(crate) struct Ancestry {
    /// Null for a job that no other job started.
    parent: *const Ancestry,
    /// The task of `parent` that started this job.
    parent_task: RunningTask,
    /// Background work started it, which makes all of it background work.
    pub(crate) background: bool,
    /// This stands for a detached task, which has no parent.
    is_detached: bool,
    pub(crate) cancelled: AtomicBool,
    /// How many active jobs descend from this one. It only saves looking for them, so it orders nothing.
    descendants: AtomicU32,
    /// Where the threads that wait inside this job sleep.
    pub(crate) sleepers: EventCount,
}

// SAFETY: `parent` is only read through, and every other field is `Sync`.
unsafe impl Sync for Ancestry {}
// SAFETY: `parent` points to a `Sync` value that outlives this one, on whichever thread this is.
unsafe impl Send for Ancestry {}

impl Ancestry {
    /// The ancestry of a job that the calling thread starts, and finishes before it returns.
    pub(crate) fn of_new_job() -> Self {
        with_current(|context| match context {
            Some(context) => Self {
                parent: context.job,
                parent_task: context.task.get(),
                background: context.is_background(),
                ..Self::root()
            },
            None => Self::root(),
        })
    }

    pub(crate) fn of_detached_task(background: bool) -> Self {
        Self { background, is_detached: true, ..Self::root() }
    }

    fn root() -> Self {
        Self {
            parent: ptr::null(),
            parent_task: RunningTask::NONE,
            background: false,
            is_detached: false,
            cancelled: AtomicBool::new(false),
            descendants: AtomicU32::new(0),
            sleepers: EventCount::default(),
        }
    }

    fn with_ancestors(&self) -> impl Iterator<Item = &Self> {
        // SAFETY: a job's parent is blocked on it, and so outlives it.
        std::iter::successors(Some(self), |job| unsafe { job.parent.as_ref() })
    }

    /// The task of `ancestor` that is blocked on this job, if it is an ancestor at all.
    pub(crate) fn blocked_task_of(&self, ancestor: &Self) -> Option<RunningTask> {
        self.with_ancestors().find(|job| ptr::eq(job.parent, ancestor)).map(|job| job.parent_task)
    }

    /// Whether this job works for a run or a detached task that was cancelled. A scheduler that
    /// `is_stopping` cancels its detached tasks.
    pub(crate) fn is_cancelled(&self, is_stopping: bool) -> bool {
        self.with_ancestors()
            .any(|job| job.cancelled.load(Relaxed) || (job.is_detached && is_stopping))
    }

    #[inline]
    pub(crate) fn has_descendants(&self) -> bool {
        self.descendants.load(Relaxed) > 0
    }

    /// Tells the ancestors that this job has become active (1) or has ended (-1).
    pub(super) fn count_as_descendant(&self, change: i32) {
        for job in self.with_ancestors().skip(1) {
            job.descendants.fetch_add(change.cast_unsigned(), Relaxed);
        }
    }

    /// Wakes every waiter that may help with this job. The caller has fenced.
    #[inline]
    pub(crate) fn notify_waiters(&self) {
        self.with_ancestors().for_each(|job| job.sleepers.notify_all());
    }
}

/// One thread's work for one job.
#[derive(Debug)]
pub(crate) struct Context {
    job: *const Ancestry,
    pub(crate) task: Cell<RunningTask>,
    /// The task is background work, whatever its job is.
    pub(crate) background: Cell<bool>,
    /// How many blocking calls are on this thread's stack.
    pub(crate) depth: Cell<u32>,
}

impl Context {
    /// A context for the calling thread. `job` is `None` around code that belongs to no job.
    pub(crate) fn new(job: Option<&Ancestry>) -> Self {
        Self {
            job: job.map_or(ptr::null(), ptr::from_ref),
            task: Cell::new(RunningTask::NONE),
            background: Cell::new(false),
            depth: Cell::new(depth() + 1),
        }
    }

    /// Makes this the thread's context while `work` runs. The context's job must outlast the call.
    #[inline]
    pub(crate) fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(*const Context);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.with(|current| current.set(self.0));
            }
        }
        let _restore = Restore(CURRENT.with(|current| current.replace(self)));
        work()
    }

    fn is_background(&self) -> bool {
        // SAFETY: a context is entered only while its job is alive.
        self.background.get() || unsafe { self.job.as_ref() }.is_some_and(|job| job.background)
    }

    pub(crate) fn is_innermost(&self) -> bool {
        CURRENT.with(|current| ptr::eq(current.get(), self))
    }
}

fn with_current<R>(read: impl FnOnce(Option<&Context>) -> R) -> R {
    // SAFETY: `enter` takes a context out of `CURRENT` before its borrow ends. The guard that does
    // so is a local of `enter`, so no caller can leak it.
    read(unsafe { CURRENT.with(Cell::get).as_ref() })
}

/// How many blocking calls are on this thread's stack: zero outside all jobs.
pub(crate) fn depth() -> u32 {
    with_current(|context| context.map_or(0, |context| context.depth.get()))
}
