//! One run of tasks, from a graph, a scope or both.
//!
//! Each thread that works on a run holds one of its thread states, with queues, memory and counts
//! of its own. So starting and finishing a task touches only that state and the task's dependents.
//!
//! Every task is visited exactly once, even after a failure: a skipped task still drops its closure
//! and releases its dependents. A run is therefore over exactly when as many tasks have completed
//! as were added, and that is the only way for it to end.

use super::GraphRanks;
use super::event::Event;
use super::links::{Link, LinkStack};
use super::named_thread::NamedThread;
use super::node::NodeRef;
use super::producers::Producers;
use super::run_log::RunLog;
use super::scheduler::{Scheduler, Shared};
use super::storage::Storage;
use super::{Runner, SlotPointer};
use crate::error::{self, RunError};
use crate::ranking::Costs;
use crate::sync::{
    Acquire, AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Mutex, Relaxed, SeqCst, fence,
};
use crate::task::TaskId;
use crate::threads::active_jobs::{Help, Job, PriorityFilter, Registration, ShouldLeave};
use crate::threads::context::{self, Ancestry};
use crate::trace::Collector;
use crossbeam_utils::CachePadded;
use std::ptr::NonNull;
use std::sync::Arc;

/// The graph that a run starts from. A scope's is empty.
#[derive(Clone, Default)]
pub(crate) struct RunGraph<'a> {
    pub(crate) id: u64,
    pub(crate) nodes: &'a [NodeRef],
    /// The data of each slot.
    pub(crate) pointers: &'a [SlotPointer],
    /// The closures stay for the next run, so a skipped task does not drop its own.
    pub(crate) keeps_closures: bool,
    /// No task can spawn, wait or extend. Then nobody claims a task out of turn or asks whether it
    /// is complete, and each task is spared the two atomic operations that would allow it.
    pub(crate) sealed: bool,
    /// The named threads that the nodes' `thread` fields stand for.
    pub(crate) named_threads: &'a [NamedThread],
    /// With these, ready tasks are taken by rank, and not in the order in which they became ready.
    pub(crate) ranks: Option<GraphRanks<'a>>,
    /// With these, the run times its tasks.
    pub(crate) samples: Option<&'a Costs>,
    /// With this, the run is traced, and the nodes must have their lists of prerequisites.
    pub(crate) trace: Option<Arc<Collector>>,
}

impl RunGraph<'_> {
    pub(crate) fn node(&self, id: TaskId) -> Option<NodeRef> {
        id.index_in(self.id, self.nodes.len()).map(|index| self.nodes[index as usize])
    }
}

/// Flags for what a run uses beside each thread's queue of normal priority. While none is set, a
/// thread has only one place to look for its next task.
pub(super) mod uses {
    pub(in crate::executor) const PRIORITIES: u8 = 1;
    pub(in crate::executor) const RANKS: u8 = 2;
    pub(in crate::executor) const NAMED_THREADS: u8 = 4;
}

pub(crate) struct Run<'a> {
    pub(crate) scheduler: &'a Scheduler,
    pub(crate) graph: RunGraph<'a>,
    pub(super) shared: &'a Shared,
    pub(super) storage: &'a Storage,
    pub(super) ancestry: Ancestry,
    pub(super) log: Option<Box<RunLog>>,
    /// Other threads can find the run, so new work is worth a wake-up.
    is_registered: AtomicBool,
    /// A set of [`uses`] flags. Each is set before the first task that needs it is published.
    uses: AtomicU8,
    /// The run has failed, and somebody should give up on its unfired events.
    abandon_events: AtomicBool,
    /// Ready game-thread tasks from other threads.
    pub(super) game_inbox: CachePadded<LinkStack>,
    /// Event nodes that have been settled, by threads that may hold no thread state.
    pub(super) settled_events: LinkStack,
    pub(super) producers: Producers,
    pub(super) counters: CachePadded<Counters>,
}

/// What is written rarely, and so kept off the cache lines that every task reads.
pub(super) struct Counters {
    /// Completed tasks. A thread adds its own only when it runs out of work.
    pub(super) completed: AtomicUsize,
    /// The first task index that no thread state has reserved.
    pub(super) next_index: AtomicU32,
    /// Threads that have run a task.
    pub(super) helpers: AtomicUsize,
    error: Mutex<Option<RunError>>,
}

impl<'a> Run<'a> {
    /// Calls `start` on the calling thread, which becomes the game thread, and then works until
    /// every task is complete. `finished` sees the run after that.
    ///
    /// If `start` panics, the run is cancelled and drained before the panic goes on.
    pub(crate) fn execute<R>(
        scheduler: &Scheduler,
        graph: RunGraph<'_>,
        start: impl FnOnce(&Runner<'_>) -> R,
        finished: impl FnOnce(&Runner<'_>),
    ) -> Result<R, RunError> {
        let shared = scheduler.shared();
        if context::depth() >= shared.max_wait_depth {
            return Err(RunError::TooDeep { limit: shared.max_wait_depth });
        }
        let storage = shared.storage.take(graph.nodes.len(), graph.named_threads.len());
        let run = Run::new(scheduler, &storage, graph);
        let started = {
            let _subscriptions = Subscriptions(&run);
            let runner = Runner::for_game_thread(&run);
            run.graph.named_threads.iter().for_each(|thread| _ = run.bind(thread));
            runner.enter(|| {
                let started = error::catch(|| start(&runner));
                if started.is_err() {
                    run.cancel(RunError::Cancelled);
                }
                runner.finish_run();
                finished(&runner);
                started
            })
            // Dropping the runner unregisters the run, and waits for its helpers to leave.
        };
        let error = run.end();
        shared.storage.give_back(storage);
        let value = started.unwrap_or_else(|payload| std::panic::resume_unwind(payload));
        error.map_or(Ok(value), Err)
    }

    fn new(scheduler: &'a Scheduler, storage: &'a Storage, graph: RunGraph<'a>) -> Self {
        let shared = scheduler.shared();
        Self {
            scheduler,
            shared,
            storage,
            ancestry: Ancestry::of_new_job(),
            log: graph.trace.clone().map(RunLog::new),
            is_registered: AtomicBool::new(false),
            uses: AtomicU8::new(if graph.ranks.is_some() { uses::RANKS } else { 0 }),
            abandon_events: AtomicBool::new(false),
            game_inbox: CachePadded::default(),
            settled_events: LinkStack::default(),
            producers: Producers::default(),
            counters: CachePadded::new(Counters {
                completed: AtomicUsize::new(0),
                next_index: AtomicU32::new(graph.nodes.len() as u32),
                helpers: AtomicUsize::new(0),
                error: Mutex::new(None),
            }),
            graph,
        }
    }

    fn end(self) -> Option<RunError> {
        if let Some(log) = self.log {
            log.finish();
        }
        self.counters.into_inner().error.into_inner()
    }

    /// Lets workers find the run.
    ///
    /// # Safety
    ///
    /// The registration must be dropped, and not leaked.
    pub(super) unsafe fn register(&self) -> Option<Registration<'_>> {
        // SAFETY: the registration borrows the run, so the caller drops it first.
        let registration = unsafe { self.shared.active_jobs.register(self) };
        self.is_registered.store(registration.is_some(), Relaxed);
        registration
    }

    /// Wakes whoever could take the `tasks` that were just published.
    #[inline]
    pub(super) fn announce(&self, tasks: usize) {
        fence(SeqCst);
        if tasks > 0 && self.is_registered.load(Relaxed) {
            self.shared.workers.wake(tasks);
        }
        self.ancestry.notify_waiters();
    }

    /// Wakes the threads that wait in this run, to look again.
    pub(super) fn notify_own_waiters(&self) {
        fence(SeqCst);
        self.ancestry.sleepers.notify_all();
    }

    /// A thread state counts a task as added before anything can complete it, and only an incomplete task
    /// or the game thread can add one. So if the completions, read first, match the additions, read
    /// after, there is nothing left that could add another.
    pub(super) fn is_over(&self) -> bool {
        let completed = self.counters.completed.load(Acquire);
        let spawned = self.storage.threads().iter().map(|state| state.spawned.load(Relaxed));
        completed >= self.graph.nodes.len() && completed - self.graph.nodes.len() == spawned.sum()
    }

    /// How many threads have run a task, the game thread included.
    pub(crate) fn threads_used(&self) -> usize {
        1 + self.counters.helpers.load(Relaxed)
    }

    #[inline]
    pub(crate) fn note_mixed_priorities(&self) {
        self.note_use(uses::PRIORITIES);
    }

    #[inline]
    pub(super) fn note_use(&self, flag: u8) {
        if !self.uses(flag) {
            self.uses.fetch_or(flag, Relaxed);
        }
    }

    /// Whether any of these [`uses`] flags is set.
    #[inline(always)]
    pub(super) fn uses(&self, flags: u8) -> bool {
        self.uses.load(Relaxed) & flags != 0
    }

    #[inline(always)]
    pub(crate) fn is_cancelled(&self) -> bool {
        self.ancestry.cancelled.load(Relaxed)
    }

    /// Fails the run, and skips every task that has not started.
    #[cold]
    pub(crate) fn cancel(&self, error: RunError) {
        self.record(error);
        self.ancestry.cancelled.store(true, Relaxed);
        self.give_up_on_events();
    }

    /// Fails the run, and lets its other tasks go on.
    #[cold]
    pub(super) fn fail(&self, error: RunError) {
        self.record(error);
        self.give_up_on_events();
    }

    /// Keeps the first error, except that a cause replaces what may be only its consequence: an
    /// unwinding task drops its signals before its panic is caught.
    fn record(&self, error: RunError) {
        let is_cause =
            |error: &_| !matches!(error, RunError::Cancelled | RunError::EventDropped { .. });
        let mut kept = self.counters.error.lock();
        let unwanted = match &*kept {
            Some(first) if is_cause(first) || !is_cause(&error) => Some(error),
            _ => kept.replace(error),
        };
        drop(kept);
        error::discard(unwanted);
    }

    /// The task that would have fired an event may be among those that a failure skips, so a failed
    /// run waits for none. The caller may hold an event's lock, so a waiter does the work.
    fn give_up_on_events(&self) {
        self.abandon_events.store(true, crate::sync::Release);
        self.notify_own_waiters();
    }

    pub(super) fn has_events_to_abandon(&self) -> bool {
        self.abandon_events.load(Relaxed)
    }

    pub(super) fn abandon_events_if_asked(&self) {
        if self.has_events_to_abandon() && self.abandon_events.swap(false, Acquire) {
            self.storage.events.lock().iter().for_each(|event| event.abandon(self));
        }
    }

    /// Has `event` complete the node of `link`, or with none cancel the run.
    pub(super) fn subscribe(&self, event: &Event, link: Option<NonNull<Link>>) {
        let mut events = self.storage.events.lock();
        events.push(event.clone());
        // SAFETY: `Subscriptions` unsubscribes from everything in `events` before the run is dropped.
        unsafe { event.subscribe(self, link) };
        drop(events);
        if self.has_failed() {
            self.give_up_on_events();
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.counters.error.lock().is_some()
    }

    /// Called once for each subscription, from any thread, when the signal is fired or dropped.
    pub(crate) fn settle_event(&self, link: Option<NonNull<Link>>, fired: bool) {
        let Some(link) = link else {
            return if fired {
                self.cancel(RunError::Cancelled)
            };
        };
        // SAFETY: links last as long as the run.
        if let (false, Some(node)) = (fired, unsafe { link.as_ref() }.node) {
            self.fail(RunError::EventDropped { event: node.name().to_owned() });
        }
        self.release_event_node(link, fired);
    }

    pub(crate) fn release_event_node(&self, link: NonNull<Link>, fired: bool) {
        // SAFETY: links last as long as the run.
        if let Some(node) = unsafe { link.as_ref() }.node {
            node.failed.store(!fired, Relaxed);
            // A sealed run claims nothing, so nothing would take the mark off again.
            if !self.graph.sealed {
                node.mark_ready();
            }
        }
        // SAFETY: the link was made for this subscription, which ends here.
        unsafe { self.settled_events.push(link) };
        self.announce(1);
    }
}

/// Takes the run's address back from the events, named threads and detached tasks that were given it.
struct Subscriptions<'a>(&'a Run<'a>);

impl Drop for Subscriptions<'_> {
    fn drop(&mut self) {
        let Self(run) = *self;
        run.storage.events.lock().drain(..).for_each(|event| event.unsubscribe(run));
        run.storage.bound.threads().for_each(|bound| bound.thread().unsubscribe(run));
        run.forget_producers();
    }
}

impl Job for Run<'_> {
    fn ancestry(&self) -> &Ancestry {
        &self.ancestry
    }

    fn has_work(&self, filter: PriorityFilter) -> bool {
        let is_free = |index| !self.storage.thread(index).held.load(Relaxed);
        (self.has_worker_tasks(filter) || self.has_tasks_bound_here())
            && self.states_for_helper().any(is_free)
    }

    fn help(&self, filter: PriorityFilter, should_leave: ShouldLeave<'_>) -> Help {
        let Some(runner) = Runner::for_helper(self) else { return Help::NothingToDo };
        runner.enter(|| runner.work(filter, should_leave));
        runner.help.get()
    }
}
