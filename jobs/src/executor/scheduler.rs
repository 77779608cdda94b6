//! The scheduler's handle, and what its threads share.

use super::SchedulerBuilder;
use super::detached_queue::DetachedQueue;
use super::storage::StoragePool;
use super::workers::Workers;
use crate::arena::Arena;
use crate::error::BuildError;
use crate::pool::Pool;
use crate::sharing::LoopTimes;
use crate::shuffle::Shuffle;
use crate::sync::{Mutex, thread::JoinHandle};
use crate::threads::active_jobs::ActiveJobs;
use crate::threads::context;
use crate::trace::{Trace, TraceWriter, Tracer, ZoneGuard};
use std::fmt;
use std::sync::Arc;

/// The threads that run tasks, and the memory that runs reuse.
///
/// Clones are cheap and share it all. Any thread can start a run, also from inside a task, and can
/// always finish it alone. Dropping the last clone [shuts it down](Self::shutdown).
#[derive(Clone)]
pub struct Scheduler {
    pub(super) shared: Arc<Shared>,
    /// None in the handle that a detached task is lent.
    pub(super) owner: Option<Arc<Owner>>,
}

/// Apart from `Shared`, so that the workers' references do not keep the workers alive.
pub(super) struct Owner {
    pub(super) shared: Arc<Shared>,
    pub(super) threads: Mutex<Vec<JoinHandle<()>>>,
}

pub(crate) struct Shared {
    pub(crate) active_jobs: ActiveJobs,
    pub(crate) workers: Workers,
    pub(crate) detached: DetachedQueue,
    pub(crate) storage: StoragePool,
    /// For reductions whose partial results are too large for the stack.
    pub(crate) reduction_memory: Pool<Arena>,
    pub(crate) loop_times: LoopTimes,
    pub(crate) tracer: Tracer,
    /// The random choices of the serial debugging mode, if it is on.
    pub(crate) shuffle: Option<Shuffle>,
    pub(crate) max_wait_depth: u32,
}

impl Scheduler {
    /// A scheduler with `workers` threads beside the calling one. With none, all work runs inline.
    pub fn new(workers: usize) -> Result<Self, BuildError> {
        Self::builder().workers(workers).build()
    }

    /// Settings for a scheduler, starting from a worker for each core but one.
    pub fn builder() -> SchedulerBuilder {
        SchedulerBuilder::default()
    }

    /// How many threads can help the calling one.
    pub fn workers(&self) -> usize {
        self.shared().workers.count()
    }

    /// How many workers background work may hold at once.
    pub fn background_workers(&self) -> usize {
        self.shared.workers.background_limit()
    }

    /// Changes [how many workers background work may hold](SchedulerBuilder::background_workers), for
    /// example to all of them behind a loading screen. Tasks that have started run to their end.
    pub fn set_background_workers(&self, workers: usize) {
        self.shared.workers.set_background_limit(workers);
        self.shared.offer_background_work();
    }

    /// Frees the memory that is kept for later runs, after a frame that needed far more than usual.
    pub fn release_memory(&self) {
        self.shared.storage.release_memory();
        self.shared.reduction_memory.clear();
    }

    /// Asks running detached tasks to stop, drops those that have not started, and joins the
    /// built-in workers. Runs still work afterwards, on the calling thread alone.
    ///
    /// From inside a task it joins nothing, since a worker may be waiting for that task.
    pub fn shutdown(&self) {
        match &self.owner {
            Some(owner) => owner.shutdown(),
            None => self.shared.stop(),
        }
    }

    /// Starts a new trace of every run that begins from now on. Tracing allocates and takes locks,
    /// so it slows very small tasks.
    pub fn start_trace(&self) {
        self.shared.tracer.start();
    }

    /// Ends the trace, and returns the runs and zones that have ended since it started.
    pub fn finish_trace(&self) -> Trace {
        self.shared.tracer.finish()
    }

    /// Puts the time until the guard is dropped into the trace, if one has been started.
    pub fn zone<'a>(&self, name: &'a str) -> ZoneGuard<'a> {
        self.shared().tracer.zone(name)
    }

    /// A way to add to the trace, if one has been started.
    #[inline]
    pub fn trace_writer(&self) -> Option<TraceWriter> {
        self.shared().tracer.writer()
    }

    /// A handle that does not keep the workers running.
    pub(crate) fn lent(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), owner: None }
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.shared
    }
}

impl Shared {
    fn stop(&self) {
        self.workers.stop();
        self.detached.close();
    }
}

impl Owner {
    fn shutdown(&self) {
        self.shared.stop();
        if context::depth() == 0 {
            for thread in std::mem::take(&mut *self.threads.lock()) {
                // A worker ends in a panic only through its start hook, which has been reported.
                drop(thread.join());
            }
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.shutdown();
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scheduler").field("workers", &self.workers()).finish()
    }
}
