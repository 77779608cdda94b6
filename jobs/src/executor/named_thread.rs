//! The host's own threads, such as a render or an audio thread, to which tasks can be bound.
//!
//! # The protocol
//!
//! A run gives its address to each named thread that it uses, and takes it back before it ends. The
//! thread reads such an address only with `runs` locked, or after storing it in `serving` under that
//! lock. So once a run has removed itself under the lock and seen that it is not being served, the
//! thread will never touch it again.
//!
//! The thread sleeps on an event count of its own. Whoever queues a task for it fences and notifies.
//! When it detaches it clears `is_attached`, fences, and wakes the threads that wait in its runs,
//! which then skip its tasks. A task that is queued later is seen by the same threads.

use super::Run;
use super::detached_queue::DetachedQueue;
use super::event::{Event, Listener};
use crate::error::{RunError, SignalDropped};
use crate::sync::{self, Acquire, AtomicBool, AtomicPtr, Mutex, Relaxed, Release, SeqCst, fence};
use crate::threads::event_count::EventCount;
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// A thread of the host's that tasks can be bound to, as game tasks are to the game thread. Clones
/// stand for the same thread, and work with any scheduler.
///
/// ```
/// use framewright_jobs::{Event, Graph, NamedThread, Scheduler, TaskDesc};
///
/// let (quit, quit_signal) = Event::new();
/// let (send, receive) = std::sync::mpsc::channel();
/// std::thread::spawn(move || {
///     let mut attached = NamedThread::attach("render");
///     send.send(attached.thread().clone()).unwrap();
///     attached.run_until(&quit)
/// });
/// let render = receive.recv()?;
///
/// let mut graph = Graph::new();
/// let cull = graph.worker("cull", (), |()| {});
/// let submit = graph.on_thread(&render, TaskDesc::new("submit").after(&[cull]), (), |()| {});
/// graph.game(TaskDesc::new("end frame").after(&[submit]), (), |()| {});
/// graph.run(&Scheduler::new(1)?, [])?;
/// quit_signal.fire();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct NamedThread(Arc<State>);

/// A thread's own end of a [`NamedThread`], through which it runs its tasks.
///
/// Dropping it detaches the thread. Tasks that are bound to it then fail with
/// [`RunError::ThreadDetached`], so a thread that exits or panics leaves no run hanging.
#[must_use = "dropping this detaches the thread"]
pub struct AttachedThread {
    thread: NamedThread,
    stays_on_its_thread: PhantomData<*const ()>,
}

struct State {
    name: String,
    id: sync::thread::ThreadId,
    is_attached: AtomicBool,
    /// The runs that have bound tasks to this thread. The one that was served last is at the back.
    runs: Mutex<VecDeque<Subscription>>,
    /// The run whose tasks the thread is running, or null.
    serving: AtomicPtr<Run<'static>>,
    /// Where a run that is over waits for the thread to leave it.
    left: EventCount,
    /// Where the thread sleeps.
    idle: EventCount,
    detached: DetachedQueue,
    /// Whether the event of the present `run_until` was fired, once it has been fired or dropped.
    outcome: Mutex<Option<bool>>,
}

#[derive(Clone, Copy)]
struct Subscription {
    run: NonNull<Run<'static>>,
    /// The number that the run knows this thread by.
    number: usize,
}

// SAFETY: a run is `Sync`, and the protocol above keeps it alive while the pointer is followed.
unsafe impl Send for Subscription {}

impl NamedThread {
    /// Attaches the calling thread. Errors and traces show `name`.
    pub fn attach(name: &str) -> AttachedThread {
        sync::prepare_thread_for_blocking();
        let state = State {
            name: name.to_owned(),
            id: sync::thread::current().id(),
            is_attached: AtomicBool::new(true),
            runs: Mutex::new(VecDeque::with_capacity(8)),
            serving: AtomicPtr::default(),
            left: EventCount::default(),
            idle: EventCount::default(),
            detached: DetachedQueue::default(),
            outcome: Mutex::new(None),
        };
        AttachedThread { thread: Self(Arc::new(state)), stays_on_its_thread: PhantomData }
    }

    /// The name that it was attached with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether its [`AttachedThread`] still exists.
    pub fn is_attached(&self) -> bool {
        self.0.is_attached.load(Acquire)
    }

    pub(crate) fn is_current(&self) -> bool {
        self.0.id == sync::thread::current().id()
    }

    pub(crate) fn detached_queue(&self) -> &DetachedQueue {
        &self.0.detached
    }

    pub(crate) fn detached_error(&self, task: &str) -> RunError {
        RunError::ThreadDetached { task: task.to_owned(), thread: self.name().to_owned() }
    }

    /// Wakes the thread for a task that was just queued. The caller has fenced.
    pub(crate) fn notify(&self) {
        self.0.idle.notify_all();
    }

    /// # Safety
    ///
    /// `unsubscribe` must be called before `run` is moved or dropped.
    pub(super) unsafe fn subscribe(&self, run: &Run<'_>, number: usize) {
        self.0.runs.lock().push_back(Subscription { run: NonNull::from(run).cast(), number });
        // Another thread may have queued a task already, before this one could be found.
        fence(SeqCst);
        self.notify();
    }

    /// After this, the thread is not inside `run`, and never will be.
    pub(super) fn unsubscribe(&self, run: &Run<'_>) {
        let (State { runs, serving, left, .. }, run) = (&*self.0, NonNull::from(run).cast());
        runs.lock().retain(|subscription| subscription.run != run);
        let has_left = || serving.load(Acquire) != run.as_ptr();
        while !has_left() {
            left.idle(has_left);
        }
    }
}

impl AttachedThread {
    /// The handle that tasks are bound to. Clone it for the threads that add them.
    pub fn thread(&self) -> &NamedThread {
        &self.thread
    }

    /// Runs this thread's tasks until none is ready, and returns how many that was. It never sleeps.
    pub fn run_ready(&mut self) -> usize {
        std::iter::from_fn(|| self.thread.0.run_some()).sum()
    }

    /// Runs this thread's tasks as they become ready, and sleeps in between, until `event` has fired
    /// or its signal is dropped.
    pub fn run_until(&mut self, event: &Event) -> Result<(), SignalDropped> {
        let state = &self.thread.0;
        event.listen(state);
        loop {
            if let Some(fired) = state.outcome.lock().take() {
                return fired.then_some(()).ok_or(SignalDropped);
            }
            if state.run_some().is_none() {
                state.idle.idle(|| {
                    state.outcome.lock().is_some()
                        || state.detached.has_ready()
                        || state.runs.lock().iter().any(Subscription::has_tasks)
                });
            }
        }
    }
}

impl Subscription {
    /// Only for a subscription that is in `runs`, while that is locked.
    fn has_tasks(&self) -> bool {
        // SAFETY: a subscribed run cannot end without the lock that the caller holds.
        unsafe { self.run.as_ref() }.has_tasks_to_serve(self.number)
    }
}

impl State {
    /// Runs the ready tasks of one run, or else one detached task. Returns how many, or `None` if
    /// there was nothing to run.
    fn run_some(&self) -> Option<usize> {
        let mut runs = self.runs.lock();
        let next = runs.iter().position(Subscription::has_tasks).and_then(|at| runs.remove(at));
        let Some(Subscription { run, number }) = next else {
            drop(runs);
            return self.detached.run_one(None).then_some(1);
        };
        runs.extend(next);
        self.serving.store(run.as_ptr(), Relaxed);
        drop(runs);
        // SAFETY: the run cannot end while it is in `serving`. Only a call through the one
        // `&mut AttachedThread` changes that, so the tasks that run here cannot.
        let tasks = unsafe { run.as_ref() }.serve(number);
        self.serving.store(ptr::null_mut(), Release);
        fence(SeqCst);
        self.left.notify_all();
        Some(tasks)
    }
}

impl Listener for State {
    fn settled(&self, fired: bool) {
        *self.outcome.lock() = Some(fired);
        fence(SeqCst);
        self.idle.notify_all();
    }
}

impl Drop for AttachedThread {
    fn drop(&mut self) {
        let state = &self.thread.0;
        state.is_attached.store(false, Release);
        for Subscription { run, .. } in state.runs.lock().iter() {
            // SAFETY: a subscribed run cannot end without the lock that is held here.
            unsafe { run.as_ref() }.announce(0);
        }
        state.detached.close();
    }
}

impl PartialEq for NamedThread {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for NamedThread {}

impl fmt::Debug for NamedThread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("NamedThread").field(&self.name()).finish()
    }
}

impl fmt::Debug for AttachedThread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("AttachedThread").field(&self.thread.name()).finish()
    }
}
