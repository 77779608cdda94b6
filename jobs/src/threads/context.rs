//! Which job a thread is working for, and which job started which.
//!
//! A job (a run or a loop) blocks the task that started it. So whoever waits for that task also
//! depends on the job and may help with it, and a job's ancestors all outlive it.

use crate::sync::thread_local;
use crate::threads::event_count::EventCount;
use std::cell::Cell;
use std::ptr;

/// Stands for "not inside any task" where a task's index is expected.
pub(crate) const NO_TASK: u32 = u32::MAX;

thread_local! {
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro has no const form")]
    static CURRENT: Cell<*const Context> = Cell::new(ptr::null());
}

/// A job's place among the jobs that are waiting for it.
#[derive(Debug)]
pub(crate) struct Ancestry {
    parent: *const Ancestry,
    /// The task of `parent` that started this job.
    parent_task: u32,
    /// Started by background work, which makes all of it background work.
    pub(crate) background: bool,
    /// Where the threads that wait inside this job sleep.
    pub(crate) sleepers: EventCount,
}

// SAFETY: `parent` is only read through, and `EventCount` is `Sync`.
unsafe impl Sync for Ancestry {}

impl Ancestry {
    /// The ancestry of a job that the calling thread starts, and finishes before it returns.
    pub(crate) fn of_new_job() -> Self {
        let (parent, parent_task, background) = with_current(|context| match context {
            Some(context) => (context.job, context.task.get(), context.is_background()),
            None => (ptr::null(), NO_TASK, false),
        });
        Self { parent, parent_task, background, sleepers: EventCount::default() }
    }

    fn with_ancestors(&self) -> impl Iterator<Item = &Self> {
        // SAFETY: a job's parent is blocked on it, and so outlives it.
        std::iter::successors(Some(self), |job| unsafe { job.parent.as_ref() })
    }

    /// The task of `ancestor` that is blocked on this job, if it is an ancestor at all.
    pub(crate) fn blocked_task_of(&self, ancestor: &Self) -> Option<u32> {
        self.with_ancestors().find(|job| ptr::eq(job.parent, ancestor)).map(|job| job.parent_task)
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
    pub(crate) task: Cell<u32>,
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
            task: Cell::new(NO_TASK),
            background: Cell::new(false),
            depth: Cell::new(depth() + 1),
        }
    }

    /// Makes this the thread's context while `work` runs.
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
    // SAFETY: `enter` takes a context out of `CURRENT` before its borrow ends.
    read(unsafe { CURRENT.with(Cell::get).as_ref() })
}

/// How many blocking calls are on this thread's stack: zero outside all jobs.
pub(crate) fn depth() -> u32 {
    with_current(|context| context.map_or(0, |context| context.depth.get()))
}
