//! The scheduler's settings, and the start of its threads.

use super::detached_queue::DetachedQueue;
use super::scheduler::{Owner, Scheduler, Shared};
use super::storage::StoragePool;
use super::workers::{HostThreads, Workers};
use crate::error::BuildError;
use crate::pool::Pool;
use crate::sharing::LoopTimes;
use crate::shuffle::Shuffle;
use crate::sync::{self, Mutex};
use crate::threads::active_jobs::ActiveJobs;
use crate::trace::Tracer;
use std::fmt;
use std::sync::Arc;

const MAX_WORKERS: usize = 1024;

/// The settings of a [`Scheduler`].
///
/// ```
/// let scheduler = framewright_jobs::Scheduler::builder()
///     .workers(3)
///     .thread_name("game-jobs")
///     .on_thread_start(|index| println!("pin worker {index} here"))
///     .build()?;
/// # Ok::<(), framewright_jobs::BuildError>(())
/// ```
#[must_use]
pub struct SchedulerBuilder {
    workers: Option<usize>,
    background_workers: Option<usize>,
    thread_name: String,
    stack_size: Option<usize>,
    on_thread_start: Option<Arc<dyn Fn(usize) + Send + Sync>>,
    host: Option<Box<dyn HostThreads>>,
    serial_seed: Option<u64>,
    max_wait_depth: u32,
}

impl Default for SchedulerBuilder {
    fn default() -> Self {
        Self {
            workers: None,
            background_workers: None,
            thread_name: "framewright".to_owned(),
            stack_size: None,
            on_thread_start: None,
            host: None,
            serial_seed: None,
            max_wait_depth: 64,
        }
    }
}

impl SchedulerBuilder {
    /// How many threads help the calling one, from 0 to 1,024.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// How many workers may do background work at once: detached tasks, tasks of background priority,
    /// and what those start. The default is all but one, or the only one. More than there are means all.
    ///
    /// With zero, a run's background tasks run on its game thread, and detached tasks only when they
    /// are pumped or joined.
    pub fn background_workers(self, workers: usize) -> Self {
        Self { background_workers: Some(workers), ..self }
    }

    /// Built-in workers are called `{name}-0`, `{name}-1` and so on.
    pub fn thread_name(self, name: &str) -> Self {
        Self { thread_name: name.replace('\0', ""), ..self }
    }

    /// The stack size of each built-in worker, in bytes.
    pub fn stack_size(self, bytes: usize) -> Self {
        Self { stack_size: Some(bytes), ..self }
    }

    /// Called on each built-in worker with its index, before [`build`](Self::build) returns. This
    /// is the place to set affinity.
    pub fn on_thread_start(self, hook: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self { on_thread_start: Some(Arc::new(hook)), ..self }
    }

    /// Starts no threads, and borrows up to [`workers`](Self::workers) of the host's at a time.
    pub fn host_threads(self, host: impl HostThreads) -> Self {
        Self { host: Some(Box::new(host)), ..self }
    }

    /// For debugging: runs everything on the calling thread, in a random order that the
    /// prerequisites allow. A missing one then shows as a wrong result that `seed` reproduces.
    pub fn serial(self, seed: u64) -> Self {
        Self { serial_seed: Some(seed), ..self }
    }

    /// How many runs, loops and waits may nest on one thread's stack before a run or a wait is
    /// refused, and a loop is no longer shared. The default is 64, and the least is 2.
    pub fn max_wait_depth(self, depth: u32) -> Self {
        Self { max_wait_depth: depth.max(2), ..self }
    }

    /// Makes the scheduler and starts its threads.
    pub fn build(mut self) -> Result<Scheduler, BuildError> {
        let spare_cores =
            || std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        let workers = match self.serial_seed {
            Some(_) => 0,
            None => self.workers.unwrap_or_else(|| spare_cores().min(MAX_WORKERS)),
        };
        if workers > MAX_WORKERS {
            return Err(BuildError::TooManyWorkers { asked: workers, limit: MAX_WORKERS });
        }
        let own_threads = if self.host.is_some() { 0 } else { workers };
        // A few runs or reductions for each thread, and one thread's nested as deeply as is usual.
        let most_at_once = 64 + 4 * workers;
        let shared = Arc::new_cyclic(|shared| Shared {
            active_jobs: ActiveJobs::new(workers + 1),
            workers: Workers::new(workers, self.host.take(), shared),
            detached: DetachedQueue::default(),
            storage: StoragePool::new(workers, most_at_once),
            reduction_memory: Pool::new(most_at_once),
            loop_times: LoopTimes::default(),
            tracer: Tracer::default(),
            shuffle: self.serial_seed.map(Shuffle::new),
            max_wait_depth: self.max_wait_depth,
        });
        if let Some(limit) = self.background_workers {
            shared.workers.set_background_limit(limit);
        }
        // If a thread fails to start, dropping the owner stops those that did.
        let owner = Owner { shared, threads: Mutex::default() };
        self.start_threads(&owner, own_threads)?;
        sync::prepare_thread_for_blocking();
        Ok(Scheduler { shared: owner.shared.clone(), owner: Some(Arc::new(owner)) })
    }

    fn start_threads(&self, owner: &Owner, count: usize) -> Result<(), BuildError> {
        let (starting, all_started) = std::sync::mpsc::channel::<()>();
        for index in 0..count {
            let mut thread =
                sync::thread::Builder::new().name(format!("{}-{index}", self.thread_name));
            if let Some(bytes) = self.stack_size {
                thread = thread.stack_size(bytes);
            }
            let (shared, hook) = (owner.shared.clone(), self.on_thread_start.clone());
            let starting = starting.clone();
            let thread = thread.spawn(move || {
                profiling::register_thread!();
                sync::prepare_thread_for_blocking();
                if let Some(hook) = hook {
                    hook(index);
                }
                _ = starting.send(());
                drop(starting);
                shared.serve_until_stopped();
            });
            owner.threads.lock().push(thread.map_err(BuildError::Thread)?);
        }
        drop(starting);
        if !cfg!(loom) && all_started.iter().count() < count {
            return Err(BuildError::StartHookPanicked);
        }
        Ok(())
    }
}

impl fmt::Debug for SchedulerBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SchedulerBuilder")
            .field("workers", &self.workers)
            .finish_non_exhaustive()
    }
}
