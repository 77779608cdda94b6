//! The detached tasks that a run's events wait for.
//!
//! There may be no worker, or none that background work is allowed to take. So a thread that has
//! nothing left to do but wait for such an event runs the task itself, after the tasks that it needs.
//!
//! A task that becomes ready tells the run's [`Waker`], which wakes the run's waiters. The waker has
//! the run's address only under its lock, and the run takes the address back before it ends.

use super::Run;
use super::detached_queue::{QueuedTask, unstarted_tasks};
use super::event::{Event, Listener};
use crate::error;
use crate::sync::Mutex;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock, Weak};

/// It is empty, and costs nothing, in a run that waits for no detached task.
#[derive(Default)]
pub(super) struct Producers(OnceLock<Box<Needed>>);

struct Needed {
    waker: Arc<Waker>,
    /// Each task with the index of the event's node, and after the tasks that it needs itself.
    tasks: Mutex<Vec<(u32, Weak<dyn QueuedTask>)>>,
}

struct Waker(Mutex<Option<NonNull<Run<'static>>>>);

// SAFETY: a run is `Sync`, and the pointer is followed only under the lock.
unsafe impl Send for Waker {}
// SAFETY: as above.
unsafe impl Sync for Waker {}

impl Listener for Waker {
    fn settled(&self, _: bool) {
        if let Some(run) = *self.0.lock() {
            // SAFETY: the run cannot end without the lock that is held here.
            unsafe { run.as_ref() }.notify_own_waiters();
        }
    }
}

impl Run<'_> {
    /// Notes that the node with this index waits for `event`. `forget_producers` must follow.
    pub(super) fn add_producers(&self, event: &Event, node: u32) {
        if event.producer().is_none() || event.has_fired() {
            return;
        }
        let needed = self.producers.0.get_or_init(|| {
            let waker = Arc::new(Waker(Mutex::new(Some(NonNull::from(self).cast()))));
            Box::new(Needed { waker, tasks: Mutex::default() })
        });
        let tasks = unstarted_tasks(vec![event.clone()], &needed.waker);
        needed.tasks.lock().extend(tasks.into_iter().map(|task| (node, task)));
        self.notify_own_waiters();
    }

    /// After this, no detached task has the run's address.
    pub(super) fn forget_producers(&self) {
        if let Some(needed) = self.producers.0.get() {
            needed.waker.0.lock().take();
        }
    }

    /// The tasks for the event nodes that `wanted` names. A run that has failed waits for none.
    fn producers(&self, wanted: impl Fn(u32) -> bool) -> Vec<Weak<dyn QueuedTask>> {
        let Some(needed) = self.producers.0.get().filter(|_| !self.has_failed()) else {
            return Vec::new();
        };
        let mut tasks = needed.tasks.lock();
        tasks.retain(|(_, task)| task.strong_count() > 0);
        tasks.iter().filter(|(node, _)| wanted(*node)).map(|(_, task)| task.clone()).collect()
    }

    /// Whether [`run_producers`](Self::run_producers) would find a task.
    pub(super) fn has_ready_producers(&self, wanted: impl Fn(u32) -> bool) -> bool {
        self.producers(wanted).iter().any(|task| with_task(task, |task| task.can_start_here()))
    }

    /// Runs the ready tasks, and those that they make ready. Says whether there were any.
    pub(super) fn run_producers(&self, wanted: impl Fn(u32) -> bool) -> bool {
        let run = |task: &dyn QueuedTask| task.can_start_here() && task.run_if_ready();
        let tasks = self.producers(wanted);
        tasks.iter().filter(|task| !self.has_failed() && with_task(task, run)).count() > 0
    }
}

fn with_task(task: &Weak<dyn QueuedTask>, work: impl Fn(&dyn QueuedTask) -> bool) -> bool {
    task.upgrade().is_some_and(|task| {
        let result = work(&*task);
        // This may be the last reference to the task, with a panic's payload in it.
        error::discard(task);
        result
    })
}
