//! Prerequisites that something outside the run completes.

use super::Run;
use super::node::Link;
use crate::sync::Mutex;
use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;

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
#[derive(Clone)]
pub struct Event(Arc<Mutex<State>>);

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
    subscribers: Vec<Subscriber>,
}

struct Subscriber {
    run: NonNull<Run<'static>>,
    link: Option<NonNull<Link>>,
}

// SAFETY: a run is `Sync`, and the link is only handed back to it.
unsafe impl Send for Subscriber {}

impl Event {
    /// An event that has not fired, and the signal that fires it.
    pub fn new() -> (Self, Signal) {
        let state = State { fired: None, arming: 0, subscribers: Vec::with_capacity(2) };
        let event = Self(Arc::new(Mutex::new(state)));
        (event.clone(), Signal { event, arming: 0 })
    }

    /// Makes the event unfired again, without allocating. Earlier signals no longer affect it.
    pub fn rearm(&self) -> Signal {
        let mut state = self.0.lock();
        state.fired = None;
        state.arming += 1;
        Signal { event: self.clone(), arming: state.arming }
    }

    /// Whether the event has fired since it was made or rearmed.
    pub fn has_fired(&self) -> bool {
        self.0.lock().fired == Some(true)
    }

    /// Has `run.settle_event(link, _)` called, now or once the event is settled.
    ///
    /// # Safety
    ///
    /// `unsubscribe` must be called before `run` is moved or dropped.
    pub(crate) unsafe fn subscribe(&self, run: &Run<'_>, link: Option<NonNull<Link>>) {
        let mut state = self.0.lock();
        match state.fired {
            Some(fired) => run.settle_event(link, fired),
            None => state.subscribers.push(Subscriber { run: NonNull::from(run).cast(), link }),
        }
    }

    /// Settles `run`'s waiting event nodes as not fired, and leaves a subscription that cancels it.
    pub(crate) fn abandon(&self, run: &Run<'_>) {
        let waits =
            |subscriber: &mut Subscriber| subscriber.is_of(run) && subscriber.link.is_some();
        let mut state = self.0.lock();
        for link in state.subscribers.extract_if(.., waits).filter_map(|subscriber| subscriber.link)
        {
            run.release_event_node(link, false);
        }
    }

    /// After this, no thread is inside `run` on this event's behalf, or ever will be.
    pub(crate) fn unsubscribe(&self, run: &Run<'_>) {
        self.0.lock().subscribers.retain(|subscriber| !subscriber.is_of(run));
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
        let mut state = self.event.0.lock();
        if state.arming == self.arming && state.fired.is_none() {
            state.fired = Some(fired);
            for Subscriber { run, link } in state.subscribers.drain(..) {
                // SAFETY: a subscribed run cannot end without the lock that is held here.
                unsafe { run.as_ref() }.settle_event(link, fired);
            }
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
