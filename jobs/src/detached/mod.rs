//! Background tasks that belong to no run, and so can outlast frames.

mod join;
mod task;

use crate::error::RunError;
use crate::executor::event::Event;
use crate::executor::named_thread::NamedThread;
use crate::executor::scheduler::Scheduler;
use crate::task::TaskDesc;
use parking_lot::Mutex;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
pub use task::DetachedContext;
use task::DetachedTask;

/// A task that runs in the background for as long as it likes. Dropping this lets it run on.
///
/// It is also a [`Future`] of what [`join`](Self::join) returns, for any executor. Polling never runs
/// the task, so with no workers the host must [pump](Scheduler::pump).
pub struct Detached<T> {
    task: Arc<DetachedTask>,
    /// What the closure returned.
    value: Arc<Mutex<Option<T>>>,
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
        self.detach_with(name, work)
    }

    /// Like [`detach`](Self::detach), with a priority and prerequisites.
    ///
    /// The priority orders detached tasks among themselves. Whatever it is, workers do a run's high
    /// and normal tasks first. A task does not pass its priority on to those that it waits for.
    ///
    /// Prerequisites are events, and [`Detached::event`] gives one for another
    /// task. If one is dropped unfired, the task ends with [`RunError::PrerequisiteFailed`].
    ///
    /// ```
    /// # use framewright_jobs::{Event, Priority, Scheduler, TaskDesc};
    /// # let scheduler = Scheduler::new(1)?;
    /// let (read, read_signal) = Event::new();
    /// let decode = scheduler.detach_with(TaskDesc::new("decode").after(&[read]), |_| {});
    /// let after = [decode.event()];
    /// let upload = TaskDesc::new("upload").after(&after).priority(Priority::High);
    /// let upload = scheduler.detach_with(upload, |_| "resident");
    /// read_signal.fire();
    /// assert_eq!(upload.join()?, "resident");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn detach_with<'a, T: Send + 'static>(
        &self,
        desc: impl Into<TaskDesc<'a, Event>>,
        work: impl FnOnce(&DetachedContext<'_>) -> T + Send + 'static,
    ) -> Detached<T> {
        Detached::start(self, None, desc.into(), work)
    }

    /// Like [`detach_with`](Self::detach_with), for a task that only `thread` runs. This is how work
    /// goes to a render thread that is a frame behind. Ready tasks of one priority run in the order
    /// in which they were added.
    pub fn detach_on_thread<'a, T: Send + 'static>(
        &self,
        thread: &NamedThread,
        desc: impl Into<TaskDesc<'a, Event>>,
        work: impl FnOnce(&DetachedContext<'_>) -> T + Send + 'static,
    ) -> Detached<T> {
        Detached::start(self, Some(thread), desc.into(), work)
    }

    /// Runs detached tasks on this thread until `limit` has passed, and returns how many more are
    /// ready. It starts at least one, and cannot interrupt one.
    pub fn pump(&self, limit: Duration) -> usize {
        let queue = &self.shared().detached;
        let deadline = Instant::now().checked_add(limit);
        let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
        while queue.run_one(deadline) && in_time() {}
        queue.ready_count()
    }
}

impl<T: Send + 'static> Detached<T> {
    fn start(
        scheduler: &Scheduler,
        thread: Option<&NamedThread>,
        desc: TaskDesc<'_, Event>,
        work: impl FnOnce(&DetachedContext<'_>) -> T + Send + 'static,
    ) -> Self {
        let value = Arc::new(Mutex::new(None));
        let result = value.clone();
        let work = Box::new(move |context: &DetachedContext<'_>| {
            let value = work(context);
            *result.lock() = Some(value);
        });
        Self { task: DetachedTask::start(scheduler, thread, desc, work), value }
    }
}

impl<T: Send> Detached<T> {
    /// Whether [`join`](Self::join) would return at once.
    pub fn is_finished(&self) -> bool {
        self.task.is_finished()
    }

    /// Drops the task if it has not started, and otherwise asks it to stop.
    pub fn cancel(&self) {
        self.task.cancel();
    }

    /// An event that fires when the task returns, for other detached tasks or a run to wait for. Its
    /// signal is dropped if the task panics, is skipped or is cancelled before it returns.
    pub fn event(&self) -> Event {
        self.task.event()
    }

    /// Returns once the task is finished. If it has not started, it runs here, after the detached tasks
    /// that it needs. Otherwise this blocks.
    pub fn wait(&self) {
        join::finish(&self.task);
    }

    /// [Waits](Self::wait) for the task, and gives its result.
    pub fn join(self) -> Result<T, RunError> {
        self.wait();
        self.take_result()
    }
}

impl<T> Detached<T> {
    /// A result that a poll has taken already counts as cancelled.
    fn take_result(&self) -> Result<T, RunError> {
        self.task
            .take_error()
            .map_or_else(|| self.value.lock().take().ok_or(RunError::Cancelled), Err)
    }
}

impl<T> Future for Detached<T> {
    type Output = Result<T, RunError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.task.poll_finished(context.waker()).map(|()| self.take_result())
    }
}

impl<T> fmt::Debug for Detached<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Detached").field(&self.task.name).finish()
    }
}
