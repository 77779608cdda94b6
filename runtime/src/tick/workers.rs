//! The frame's use of the job graph: one scope for the frame, and a task for each concurrent run.

use std::sync::Arc;

use framewright_jobs::{GameScope, Priority, Scheduler, Task, TaskDesc};

use super::body::Work;
use super::pool::push_lean;
use super::{FrameError, WorkerTick};

/// The run of a concurrent tick.
pub(super) struct Job<'a> {
    pub(super) name: &'a str,
    pub(super) work: Arc<dyn Work>,
    pub(super) dt: f32,
    pub(super) high_priority: bool,
}

/// Hides the lifetimes of the scope from the frame.
pub(super) trait Workers {
    /// Starts the job of flight `number`. Numbers count up, and may start over when all have landed.
    fn start(&mut self, number: u32, job: Job<'_>);

    /// Waits for these flights' jobs, and helps with them. Returns false if the scheduler refused.
    fn join(&mut self, numbers: &[u32]) -> bool;
}

/// Keeps the memory of the lists of tasks between frames, when they are empty.
#[derive(Default)]
pub(super) struct TaskLists([Vec<Task<'static>>; 2]);

struct Crew<'a, 's, 'env> {
    scope: &'a GameScope<'s, 'env>,
    tasks: Vec<Task<'s>>,
    joining: Vec<Task<'s>>,
}

impl Workers for Crew<'_, '_, '_> {
    fn start(&mut self, number: u32, Job { name, work, dt, high_priority }: Job<'_>) {
        let priority = if high_priority { Priority::High } else { Priority::Normal };
        let task = self.scope.worker(TaskDesc::new(name).priority(priority), move |scope| {
            work.run(&WorkerTick { dt, scheduler: scope.scheduler() });
        });
        self.tasks.truncate(number as usize);
        push_lean(&mut self.tasks, task);
    }

    fn join(&mut self, numbers: &[u32]) -> bool {
        self.joining.clear();
        self.joining.reserve_exact(self.tasks.capacity());
        self.joining.extend(numbers.iter().map(|&number| self.tasks[number as usize]));
        self.scope.wait_all(&self.joining).is_ok()
    }
}

impl TaskLists {
    /// Runs `frame` on this thread, with the scheduler's workers at its service.
    pub(super) fn with_workers<R>(
        &mut self,
        scheduler: &Scheduler,
        frame: impl FnOnce(&mut dyn Workers) -> Result<R, FrameError>,
    ) -> Result<R, FrameError> {
        let run = scheduler.scope(|scope| {
            let [tasks, joining] = std::mem::take(&mut self.0).map(recycle);
            let mut crew = Crew { scope, tasks, joining };
            let result = frame(&mut crew);
            self.0 = [crew.tasks, crew.joining].map(recycle);
            result
        });
        run.unwrap_or_else(|error| Err(FrameError::Scheduler(error.to_string())))
    }
}

/// Empties a list and gives its memory another lifetime, as `collect` reuses an allocation that fits.
fn recycle<'to>(mut tasks: Vec<Task<'_>>) -> Vec<Task<'to>> {
    tasks.clear();
    tasks.into_iter().map(|_| unreachable!("the list is empty")).collect()
}
