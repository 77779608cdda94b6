//! The detached tasks that have not started: a scheduler's for its workers, or a named thread's.

use super::event::{Event, Listener};
use crate::error;
use crate::sync::{AtomicUsize, Mutex, Relaxed};
use crate::task::Priority;
use crate::threads::context::Context;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Instant;

/// A detached task, as its queue and the tasks that need it see it. Whichever of `run` and `abandon`
/// comes first takes the closure, and later calls do nothing.
pub(crate) trait QueuedTask: Send + Sync {
    /// Runs the task, whose prerequisites are settled.
    fn run(&self, deadline: Option<Instant>);
    /// Drops the task unstarted, because its queue has closed.
    fn abandon(&self);
    /// Runs the task out of turn, if it is ready and may run on the calling thread. Returns false if
    /// it has prerequisites outstanding.
    fn run_if_ready(&self) -> bool;
    /// Whether `run_if_ready` would start it.
    fn can_start_here(&self) -> bool;
    /// Has `joiner` told when the task becomes ready. Returns its prerequisites, unless it has started.
    fn add_joiner(&self, joiner: Weak<dyn Listener>) -> Vec<Event>;
}

/// The detached tasks that are to fire these events, and all that they need, each after its own
/// prerequisites. `joiner` is told when any of them becomes ready.
pub(crate) fn unstarted_tasks<L: Listener>(
    mut events: Vec<Event>,
    joiner: &Arc<L>,
) -> Vec<Weak<dyn QueuedTask>> {
    let (mut needed, mut seen) = (Vec::new(), HashSet::new());
    while let Some(event) = events.pop() {
        let Some(producer) = event.producer() else { continue };
        let Some(task) = producer.task.upgrade() else { continue };
        if seen.insert(Arc::as_ptr(&task).addr()) {
            events.extend(task.add_joiner(Arc::<L>::downgrade(joiner)));
            needed.push((producer.depth, producer.task.clone()));
        }
        error::discard(task);
    }
    needed.sort_by_key(|&(depth, _)| depth);
    needed.into_iter().map(|(_, task)| task).collect()
}

/// A task's place in its queue: by priority, and then by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(Priority, u64);

#[derive(Default)]
pub(crate) struct DetachedQueue {
    tasks: Mutex<Tasks>,
    /// The length of `Tasks::ready`, so that idle threads can look without the lock.
    ready: AtomicUsize,
}

#[derive(Default)]
struct Tasks {
    /// Those with prerequisites outstanding.
    waiting: BTreeMap<Ticket, Arc<dyn QueuedTask>>,
    ready: BTreeMap<Ticket, Arc<dyn QueuedTask>>,
    /// Those that have a failed prerequisite, and whether some thread is working through them.
    failed: Vec<Arc<dyn QueuedTask>>,
    is_failing: bool,
    tickets: u64,
    is_closed: bool,
}

impl DetachedQueue {
    pub(crate) fn ready_count(&self) -> usize {
        self.ready.load(Relaxed)
    }

    pub(crate) fn has_ready(&self) -> bool {
        self.ready_count() > 0
    }

    /// `change` must not drop a task, whose closure could come back here.
    fn change<R>(&self, change: impl FnOnce(&mut Tasks) -> R) -> R {
        let mut tasks = self.tasks.lock();
        let result = change(&mut tasks);
        self.ready.store(tasks.ready.len(), Relaxed);
        result
    }

    /// Adds the task that `make` makes, as a waiting one. A closed queue abandons it.
    pub(crate) fn add<T: QueuedTask + 'static>(
        &self,
        priority: Priority,
        make: impl FnOnce(Ticket) -> T,
    ) -> Arc<T> {
        let (task, is_closed) = self.change(|tasks| {
            tasks.tickets += 1;
            let ticket = Ticket(priority, tasks.tickets);
            let task = Arc::new(make(ticket));
            if !tasks.is_closed {
                tasks.waiting.insert(ticket, task.clone());
            }
            (task, tasks.is_closed)
        });
        if is_closed {
            task.abandon();
        }
        task
    }

    /// Lets a waiting task start. The caller then fences and wakes a thread.
    pub(crate) fn make_ready(&self, ticket: Ticket) {
        self.change(|tasks| tasks.ready.extend(tasks.waiting.remove_entry(&ticket)));
    }

    /// Ends a waiting task whose prerequisite has failed, with no need for a worker. That fails its
    /// dependents in turn, which only join the list, so a chain of any length needs constant stack.
    pub(crate) fn fail(&self, ticket: Ticket) {
        let is_first = self.change(|tasks| {
            tasks.failed.extend(tasks.waiting.remove(&ticket));
            !std::mem::replace(&mut tasks.is_failing, true)
        });
        let next = |tasks: &mut Tasks| {
            tasks.is_failing = !tasks.failed.is_empty();
            tasks.failed.pop()
        };
        while is_first && let Some(task) = self.change(next) {
            run(task, None);
        }
    }

    /// Unlists a task that was joined or cancelled, which with no workers nothing else might ever do.
    pub(crate) fn remove(&self, ticket: Ticket) {
        self.change(|tasks| tasks.ready.remove(&ticket).or_else(|| tasks.waiting.remove(&ticket)));
    }

    /// Runs the first ready task, and says whether there was one.
    pub(crate) fn run_one(&self, deadline: Option<Instant>) -> bool {
        let Some((_, task)) = self.change(|tasks| tasks.ready.pop_first()) else { return false };
        run(task, deadline);
        true
    }

    /// Abandons every task, and those that are added later.
    pub(crate) fn close(&self) {
        let closed = Tasks { is_closed: true, ..Tasks::default() };
        let Tasks { waiting, ready, failed, .. } =
            self.change(|tasks| std::mem::replace(tasks, closed));
        ready
            .into_values()
            .chain(waiting.into_values())
            .chain(failed)
            .for_each(|task| task.abandon());
    }
}

fn run(task: Arc<dyn QueuedTask>, deadline: Option<Instant>) {
    task.run(deadline);
    // An unwanted panic payload is dropped here. It may hold the last `Scheduler`, which must not then
    // try to join this very thread.
    Context::new(None).enter(|| error::discard(task));
}
