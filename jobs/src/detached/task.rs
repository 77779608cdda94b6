//! One detached task, from its start to its result.

use crate::error::{self, RunError, TaskPanic};
use crate::executor::detached_queue::{DetachedQueue, QueuedTask, Ticket};
use crate::executor::event::{Event, Listener, Producer, Signal};
use crate::executor::named_thread::NamedThread;
use crate::executor::scheduler::Scheduler;
use crate::sync::{Mutex, Relaxed, SeqCst, fence};
use crate::task::TaskDesc;
use crate::threads::context::{Ancestry, Context};
use std::fmt;
use std::sync::{Arc, OnceLock, Weak};
use std::task::{Poll, Waker};
use std::time::Instant;

/// What a detached task can ask while it runs.
pub struct DetachedContext<'a> {
    task: &'a DetachedTask,
    deadline: Option<Instant>,
}

impl DetachedContext<'_> {
    /// Whether the task was cancelled or the scheduler is shutting down.
    pub fn should_stop(&self) -> bool {
        self.task.should_stop()
    }

    /// The scheduler, for loops and runs inside the task. Prefer it to a captured clone, which
    /// would keep the scheduler from shutting down when its owner drops it.
    pub fn scheduler(&self) -> &Scheduler {
        &self.task.scheduler
    }

    /// Whether the task is being [pumped](Scheduler::pump) and the time is up. A long task can then
    /// detach the rest of its work and return.
    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl fmt::Debug for DetachedContext<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DetachedContext").field("should_stop", &self.should_stop()).finish()
    }
}

pub(super) type Work = Box<dyn FnOnce(&DetachedContext<'_>) + Send>;

pub(super) struct DetachedTask {
    pub(super) name: String,
    /// A handle that does not keep the workers running.
    scheduler: Scheduler,
    /// The only thread that may run it. Such a task is in that thread's queue.
    thread: Option<NamedThread>,
    ticket: Ticket,
    /// The root of the loops and runs that it starts, with its flag of cancellation.
    ancestry: Ancestry,
    /// What the task's events know of it.
    producer: OnceLock<Arc<Producer>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Whoever takes this runs or drops it, and then finishes the task.
    work: Option<Work>,
    prerequisites: Vec<Event>,
    /// Prerequisites that are not settled, plus one until all have been subscribed to.
    pending: usize,
    has_failed_prerequisite: bool,
    /// Once it is finished: whether it ran to its end without being asked to stop.
    succeeded: Option<bool>,
    error: Option<RunError>,
    /// Those of the events that were asked for before it finished.
    signals: Vec<Signal>,
    /// Threads that are blocked on this task or one that needs it, and would run it once it is ready.
    joiners: Vec<Weak<dyn Listener>>,
    /// Wakes whoever awaits its result.
    waker: Option<Waker>,
}

impl State {
    fn is_ready(&self) -> bool {
        self.pending == 0 || self.has_failed_prerequisite
    }
}

impl DetachedTask {
    pub(super) fn start(
        scheduler: &Scheduler,
        thread: Option<&NamedThread>,
        TaskDesc { name, after, priority }: TaskDesc<'_, Event>,
        work: Work,
    ) -> Arc<Self> {
        let (prerequisites, pending) = (after.to_vec(), after.len() + 1);
        let state = State { work: Some(work), prerequisites, pending, ..State::default() };
        let task = queue(scheduler, thread).add(priority.unwrap_or_default(), |ticket| Self {
            name: name.to_owned(),
            scheduler: Scheduler::lent(scheduler.shared()),
            thread: thread.cloned(),
            ticket,
            // A named thread's work is part of a frame, so the loops that it starts are too.
            ancestry: Ancestry::of_detached_task(thread.is_none()),
            producer: OnceLock::new(),
            state: Mutex::new(state),
        });
        let depth = after.iter().filter_map(Event::producer).map(|before| before.depth + 1).max();
        let weak: Weak<Self> = Arc::downgrade(&task);
        task.producer.get_or_init(|| Arc::new(Producer::new(weak, depth.unwrap_or(0))));
        after.iter().for_each(|event| event.listen(&task));
        task.settled(true);
        task
    }

    fn queue(&self) -> &DetachedQueue {
        queue(&self.scheduler, self.thread.as_ref())
    }

    fn should_stop(&self) -> bool {
        self.ancestry.is_cancelled(self.scheduler.shared().workers.is_stopping())
    }

    pub(super) fn is_finished(&self) -> bool {
        self.state.lock().succeeded.is_some()
    }

    pub(super) fn poll_finished(&self, waker: &Waker) -> Poll<()> {
        let waker = Some(waker.clone());
        let mut state = self.state.lock();
        let is_finished = state.succeeded.is_some();
        // A waker is the host's code, so the old one is dropped outside the lock.
        let _old = std::mem::replace(&mut state.waker, waker);
        drop(state);
        if is_finished { Poll::Ready(()) } else { Poll::Pending }
    }

    pub(super) fn take_error(&self) -> Option<RunError> {
        self.state.lock().error.take()
    }

    pub(super) fn event(&self) -> Event {
        let (event, signal) = Event::produced_by(self.producer.get().cloned());
        let mut state = self.state.lock();
        match state.succeeded {
            None => state.signals.push(signal),
            Some(true) => signal.fire(),
            Some(false) => drop(signal),
        }
        event
    }

    pub(super) fn cancel(&self) {
        self.ancestry.cancelled.store(true, Relaxed);
        self.queue().remove(self.ticket);
        self.skip(RunError::Cancelled);
    }

    /// Ends the task with `error`, unless it has started.
    fn skip(&self, error: RunError) {
        if let Some((work, _)) = self.take_work() {
            error::discard(work);
            self.finish(Some(error));
        }
    }

    /// The closure and the prerequisites, for the first caller only.
    fn take_work(&self) -> Option<(Work, Vec<Event>)> {
        let state = &mut *self.state.lock();
        Some((state.work.take()?, std::mem::take(&mut state.prerequisites)))
    }

    fn finish(&self, error: Option<RunError>) {
        // A task that was asked to stop may have done only part of its work.
        let succeeded = error.is_none() && !self.should_stop();
        let (signals, waker) = {
            let state = &mut *self.state.lock();
            (state.succeeded, state.error) = (Some(succeeded), error);
            (std::mem::take(&mut state.signals), state.waker.take())
        };
        signals.into_iter().filter(|_| succeeded).for_each(Signal::fire);
        error::discard(error::catch(|| waker.map(Waker::wake)));
    }

    /// Adds the task to the trace, with arrows from the detached tasks that it waited for.
    fn trace(&self, start: Instant, prerequisites: &[Event]) {
        let Some(writer) = self.scheduler.trace_writer() else { return };
        let zone = writer.zone(&self.name, start..Instant::now());
        let traced = prerequisites.iter().filter_map(|event| event.producer()?.zone.get());
        for (_, before) in traced.filter(|(theirs, _)| theirs.is_of_same_trace(&writer)) {
            writer.arrow(*before, zone);
        }
        self.producer.get().map(|producer| producer.zone.set((writer, zone)));
    }
}

fn queue<'a>(scheduler: &'a Scheduler, thread: Option<&'a NamedThread>) -> &'a DetachedQueue {
    thread.map_or(&scheduler.shared().detached, NamedThread::detached_queue)
}

impl Listener for DetachedTask {
    fn settled(&self, fired: bool) {
        let joiners = {
            let state = &mut *self.state.lock();
            state.pending -= 1;
            state.has_failed_prerequisite |= !fired;
            if !state.is_ready() {
                return;
            }
            std::mem::take(&mut state.joiners)
        };
        if !fired {
            return self.queue().fail(self.ticket);
        }
        self.queue().make_ready(self.ticket);
        joiners.iter().filter_map(Weak::upgrade).for_each(|joiner| joiner.settled(true));
        fence(SeqCst);
        match &self.thread {
            Some(thread) => thread.notify(),
            None => self.scheduler.shared().workers.wake(1),
        }
    }
}

impl QueuedTask for DetachedTask {
    fn run(&self, deadline: Option<Instant>) {
        // Skipping drops the closure, which may hold the last `Scheduler`, so it needs the context too.
        Context::new(Some(&self.ancestry)).enter(|| {
            if self.should_stop() {
                return self.skip(RunError::Cancelled);
            }
            if self.state.lock().has_failed_prerequisite {
                return self.skip(RunError::PrerequisiteFailed { task: self.name.clone() });
            }
            let Some((work, prerequisites)) = self.take_work() else { return };
            let start = Instant::now();
            let result = error::catch(|| {
                profiling::scope!("task", &self.name);
                work(&DetachedContext { task: self, deadline });
            });
            self.trace(start, &prerequisites);
            let panic = result.err().map(|payload| TaskPanic::new(&self.name, payload));
            self.finish(panic.map(RunError::Panicked));
        });
    }

    fn abandon(&self) {
        let detached = |thread: &NamedThread| thread.detached_error(&self.name);
        self.skip(self.thread.as_ref().map_or(RunError::Cancelled, detached));
    }

    fn run_if_ready(&self) -> bool {
        let is_ready = self.state.lock().is_ready();
        if is_ready && self.thread.as_ref().is_none_or(NamedThread::is_current) {
            self.queue().remove(self.ticket);
            self.run(None);
        }
        is_ready
    }

    fn can_start_here(&self) -> bool {
        let state = self.state.lock();
        let is_here = self.thread.as_ref().is_none_or(NamedThread::is_current);
        state.is_ready() && state.work.is_some() && is_here
    }

    fn add_joiner(&self, joiner: Weak<dyn Listener>) -> Vec<Event> {
        let state = &mut *self.state.lock();
        state.joiners.retain(|joiner| joiner.strong_count() > 0);
        state.joiners.push(joiner);
        state.prerequisites.clone()
    }
}
