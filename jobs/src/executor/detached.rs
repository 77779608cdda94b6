//! Background tasks that belong to no run, and so can outlast frames.

use super::scheduler::{Scheduler, Shared};
use crate::error::{self, RunError, TaskPanic};
use crate::threads::context::Context;
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A task that runs in the background for as long as it likes. Dropping this lets it run on.
pub struct Detached<T> {
    task: Arc<Task<T>>,
    shared: Arc<Shared>,
}

/// What a detached task can ask while it runs.
pub struct DetachedContext<'a> {
    scheduler: Scheduler,
    cancelled: &'a AtomicBool,
    deadline: Option<Instant>,
}

impl DetachedContext<'_> {
    /// Whether the task was cancelled or the scheduler is shutting down.
    pub fn should_stop(&self) -> bool {
        self.cancelled.load(Relaxed) || self.scheduler.shared().workers.is_stopping()
    }

    /// The scheduler, for loops and runs inside the task. Prefer it to a captured clone, which
    /// would keep the scheduler from shutting down when its owner drops it.
    pub fn scheduler(&self) -> &Scheduler {
        &self.scheduler
    }

    /// Whether the task is being [pumped](Scheduler::pump) and the time is up. A long task can then
    /// detach the rest of its work and return.
    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Scheduler {
    /// Starts a background task that can outlive any run. With no workers, it runs when it is
    /// [pumped](Self::pump) or [joined](Detached::join).
    ///
    /// ```
    /// # let scheduler = framewright_jobs::Scheduler::new(1)?;
    /// let baking = scheduler.detach("bake navigation", |task| {
    ///     (0..1000).take_while(|_| !task.should_stop()).count()
    /// });
    /// assert_eq!(baking.join()?, 1000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn detach<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&DetachedContext<'_>) -> T + Send + 'static,
    ) -> Detached<T> {
        let task = Arc::new(Task {
            name: name.to_owned(),
            cancelled: AtomicBool::new(false),
            work: Mutex::new(Some(Box::new(work))),
            result: Mutex::new(None),
            finished: Condvar::new(),
        });
        let shared = self.shared().clone();
        shared.detached.push(task.clone());
        crate::sync::fence(crate::sync::SeqCst);
        shared.workers.wake(1);
        Detached { task, shared }
    }

    /// Runs detached tasks on this thread until `limit` has passed, and returns how many are still
    /// queued. It starts at least one, and cannot interrupt one.
    pub fn pump(&self, limit: Duration) -> usize {
        let shared = self.shared();
        let deadline = Instant::now().checked_add(limit);
        let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
        while shared.detached.run_one(shared, deadline) && in_time() {}
        shared.detached.len.load(Relaxed)
    }
}

impl<T: Send> Detached<T> {
    /// Whether [`join`](Self::join) would return at once.
    pub fn is_finished(&self) -> bool {
        self.task.result.lock().is_some()
    }

    /// Drops the task if it has not started, and otherwise asks it to stop.
    pub fn cancel(&self) {
        self.task.cancel();
        self.shared.detached.forget(Arc::as_ptr(&self.task).cast());
    }

    /// The task's result. If it has not started, it runs here; otherwise this blocks.
    pub fn join(self) -> Result<T, RunError> {
        self.task.run(&self.shared, None);
        self.shared.detached.forget(Arc::as_ptr(&self.task).cast());
        let mut result = self.task.result.lock();
        loop {
            match result.take() {
                Some(result) => return result,
                None => self.task.finished.wait(&mut result),
            }
        }
    }
}

type Work<T> = Box<dyn FnOnce(&DetachedContext<'_>) -> T + Send>;

struct Task<T> {
    name: String,
    cancelled: AtomicBool,
    /// Whoever takes this runs or drops it, and sets the result.
    work: Mutex<Option<Work<T>>>,
    result: Mutex<Option<Result<T, RunError>>>,
    finished: Condvar,
}

trait AnyTask: Send + Sync {
    fn run(&self, shared: &Arc<Shared>, deadline: Option<Instant>);
    fn cancel(&self);
}

impl<T> Task<T> {
    fn finish(&self, result: Result<T, RunError>) {
        *self.result.lock() = Some(result);
        self.finished.notify_all();
    }
}

impl<T: Send> AnyTask for Task<T> {
    fn run(&self, shared: &Arc<Shared>, deadline: Option<Instant>) {
        let Some(work) = self.work.lock().take() else { return };
        let task = DetachedContext {
            scheduler: Scheduler::lent(shared),
            cancelled: &self.cancelled,
            deadline,
        };
        let context = Context::new(None);
        context.background.set(true);
        let result = context.enter(|| {
            let _zone = shared.tracer.zone(&self.name);
            error::catch(|| {
                profiling::scope!("task", &self.name);
                work(&task)
            })
        });
        self.finish(
            result.map_err(|payload| RunError::Panicked(TaskPanic::new(&self.name, payload))),
        );
    }

    fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
        let Some(work) = self.work.lock().take() else { return };
        error::discard(work);
        self.finish(Err(RunError::Cancelled));
    }
}

/// The detached tasks that have not started, oldest first.
#[derive(Default)]
pub(crate) struct DetachedQueue {
    queue: Mutex<Queue>,
    /// Lets idle workers look without the lock.
    len: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Arc<dyn AnyTask>>,
    closed: bool,
}

impl DetachedQueue {
    pub(crate) fn is_empty(&self) -> bool {
        self.len.load(Relaxed) == 0
    }

    /// `change` must not drop a task, whose closure could come back here.
    fn change<R>(&self, change: impl FnOnce(&mut Queue) -> R) -> R {
        let mut queue = self.queue.lock();
        let result = change(&mut queue);
        self.len.store(queue.tasks.len(), Relaxed);
        result
    }

    fn push(&self, task: Arc<dyn AnyTask>) {
        let accepted = self.change(|queue| {
            queue.tasks.extend((!queue.closed).then(|| task.clone()));
            !queue.closed
        });
        if !accepted {
            task.cancel();
        }
    }

    /// Unlists a task that was joined or cancelled, which with no workers nothing else might ever do.
    fn forget(&self, task: *const ()) {
        let is_it = |listed: &Arc<dyn AnyTask>| Arc::as_ptr(listed).cast() == task;
        self.change(|queue| {
            queue.tasks.iter().position(is_it).and_then(|at| queue.tasks.remove(at))
        });
    }

    /// Runs the oldest task, and says whether there was one.
    pub(crate) fn run_one(&self, shared: &Arc<Shared>, deadline: Option<Instant>) -> bool {
        let Some(task) = self.change(|queue| queue.tasks.pop_front()) else { return false };
        task.run(shared, deadline);
        // An unwanted result is dropped here. It may hold the last `Scheduler`, which must not then
        // try to join this very thread.
        Context::new(None).enter(|| error::discard(task));
        true
    }

    pub(crate) fn close(&self) {
        let closed = Queue { tasks: VecDeque::new(), closed: true };
        let queue = self.change(|queue| std::mem::replace(queue, closed));
        queue.tasks.iter().for_each(|task| task.cancel());
    }
}

impl<T> fmt::Debug for Detached<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Detached").field(&self.task.name).finish()
    }
}

impl fmt::Debug for DetachedContext<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DetachedContext").field("should_stop", &self.should_stop()).finish()
    }
}
