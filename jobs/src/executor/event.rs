//! Prerequisites that something outside the run completes.

use super::Run;
use super::detached_queue::QueuedTask;
use super::links::Link;
use crate::sync::Mutex;
use crate::trace::{TraceWriter, ZoneId};
use std::fmt;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock, Weak};

/// Something that tasks can wait for, such as a GPU fence or a finished read. Any thread fires it
/// through its [`Signal`].
///
/// ```
/// # use framewright_jobs::{Event, Scheduler, TaskDesc};
/// let (loaded, signal) = Event::new();
/// std::thread::spawn(move || signal.fire());
/// Scheduler::new(1)?.scope(|scope| {
///     let loaded = scope.event("level loaded", &loaded);
///     scope.worker(TaskDesc::new("decode").after(&[loaded]), |_| {});
/// })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A run lasts until all its events have fired. If a signal is dropped unfired, the event's
/// dependents are skipped and the run fails. A run that has failed, for any reason, stops waiting
/// for its events and skips their dependents.
///
/// The scheduler cannot know who will fire an event. If a task of the same run does, make the event
/// a prerequisite: a task that blocks on it may be holding the only thread that could fire it.
///
/// An event can also be [awaited](crate::EventFuture).
#[derive(Clone)]
pub struct Event(Arc<Inner>);

struct Inner {
    state: Mutex<State>,
    /// The detached task that will fire it, if that is known.
    producer: Option<Arc<Producer>>,
}

/// Fires an [`Event`]. Dropping it unfired cancels what depends on the event.
#[must_use = "dropping a signal cancels its event"]
pub struct Signal {
    event: Event,
    arming: u64,
}

struct State {
    /// Whether the signal was fired, once it has been fired or dropped.
    fired: Option<bool>,
    /// Counts `rearm`s, so that an earlier signal has no effect.
    arming: u64,
    /// The runs that wait for it. They are told under the lock, which is what keeps them alive.
    subscribers: Vec<Subscriber>,
    /// Whatever else waits for it. These are told outside the lock, since they may call the host.
    listeners: Vec<Weak<dyn Listener>>,
}

/// Something outside a run that waits for an event.
pub(crate) trait Listener: Send + Sync + 'static {
    /// Called once for each [`Event::listen`], when the signal is fired or dropped. Never unwinds.
    fn settled(&self, fired: bool);
}

/// What a detached task's events know of it.
pub(crate) struct Producer {
    pub(crate) task: Weak<dyn QueuedTask>,
    /// More than the depth of any detached task that it needs, so sorting by it gives a legal order.
    pub(crate) depth: usize,
    /// Where the task is in a trace, once it has run in one.
    pub(crate) zone: OnceLock<(TraceWriter, ZoneId)>,
}

impl Producer {
    pub(crate) fn new(task: Weak<dyn QueuedTask>, depth: usize) -> Self {
        Self { task, depth, zone: OnceLock::new() }
    }
}

struct Subscriber {
    run: NonNull<Run<'static>>,
    /// A link to the node that the event completes. With none, the event cancels the run.
    link: Option<NonNull<Link>>,
}

// SAFETY: a run is `Sync`, and the link is only handed back to it.
unsafe impl Send for Subscriber {}

impl Event {
    /// An event that has not fired, and the signal that fires it.
    pub fn new() -> (Self, Signal) {
        Self::produced_by(None)
    }

    pub(crate) fn produced_by(producer: Option<Arc<Producer>>) -> (Self, Signal) {
        let (subscribers, listeners) = (Vec::with_capacity(2), Vec::with_capacity(1));
        let state = Mutex::new(State { fired: None, arming: 0, subscribers, listeners });
        let event = Self(Arc::new(Inner { state, producer }));
        (event.clone(), Signal { event, arming: 0 })
    }

    /// Makes the event unfired again, without allocating. Earlier signals no longer affect it.
    pub fn rearm(&self) -> Signal {
        let mut state = self.0.state.lock();
        state.fired = None;
        state.arming += 1;
        Signal { event: self.clone(), arming: state.arming }
    }

    /// Whether the event has fired since it was made or rearmed.
    pub fn has_fired(&self) -> bool {
        self.0.state.lock().fired == Some(true)
    }

    pub(crate) fn producer(&self) -> Option<&Producer> {
        self.0.producer.as_deref()
    }

    /// Tells `listener` when the event is settled, or now if it is. Dropping the listener withdraws it.
    pub(crate) fn listen<L: Listener>(&self, listener: &Arc<L>) {
        let mut state = self.0.state.lock();
        if let Some(fired) = state.fired {
            drop(state);
            return listener.settled(fired);
        }
        let listeners = &mut state.listeners;
        if listeners.len() == listeners.capacity() {
            listeners.retain(|listener| listener.strong_count() > 0);
            // As much room again, so that the next sweep is paid for by as many calls.
            listeners.reserve(listeners.len());
        }
        listeners.push(Arc::<L>::downgrade(listener));
    }

    /// Has `run.settle_event(link, _)` called, now or once the event is settled.
    ///
    /// # Safety
    ///
    /// `unsubscribe` must be called before `run` is moved or dropped.
    pub(crate) unsafe fn subscribe(&self, run: &Run<'_>, link: Option<NonNull<Link>>) {
        let mut state = self.0.state.lock();
        match state.fired {
            Some(fired) => run.settle_event(link, fired),
            None => state.subscribers.push(Subscriber { run: NonNull::from(run).cast(), link }),
        }
    }

    /// Settles `run`'s waiting event nodes as not fired, and leaves a subscription that cancels it.
    pub(crate) fn abandon(&self, run: &Run<'_>) {
        let waits =
            |subscriber: &mut Subscriber| subscriber.is_of(run) && subscriber.link.is_some();
        let mut state = self.0.state.lock();
        for link in state.subscribers.extract_if(.., waits).filter_map(|subscriber| subscriber.link)
        {
            run.release_event_node(link, false);
        }
    }

    /// After this, no thread is inside `run` on this event's behalf, or ever will be.
    pub(crate) fn unsubscribe(&self, run: &Run<'_>) {
        self.0.state.lock().subscribers.retain(|subscriber| !subscriber.is_of(run));
    }
}

impl Subscriber {
    fn is_of(&self, run: &Run<'_>) -> bool {
        self.run == NonNull::from(run).cast()
    }
}

impl Signal {
    /// Fires the event. Tasks that depend on it see this thread's earlier writes.
    pub fn fire(self) {
        self.settle(true);
    }

    fn settle(&self, fired: bool) {
        let mut state = self.event.0.state.lock();
        if state.arming != self.arming || state.fired.is_some() {
            return;
        }
        state.fired = Some(fired);
        for Subscriber { run, link } in state.subscribers.drain(..) {
            // SAFETY: a subscribed run cannot end without the lock that is held here.
            unsafe { run.as_ref() }.settle_event(link, fired);
        }
        // A listener may rearm the event and listen again at once, so the list keeps its memory.
        let only = (state.listeners.len() == 1).then(|| state.listeners.pop()).flatten();
        let several = state.listeners.drain(..).collect::<Vec<_>>();
        drop(state);
        let listeners = only.into_iter().chain(several).filter_map(|listener| listener.upgrade());
        for listener in listeners {
            listener.settled(fired);
            // This may be the last reference to a task, with a panic's payload in it.
            crate::error::discard(listener);
        }
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        self.settle(false);
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Event").field("has_fired", &self.has_fired()).finish()
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Signal").field(&self.event).finish()
    }
}
