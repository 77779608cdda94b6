//! Events, which tasks wait for and any thread fires.

use std::ffi::c_void;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use framewright::jobs::{Event, EventFuture, Signal};
use parking_lot::{Mutex, RwLock};

use crate::arguments::non_null;
use crate::callback::User;
use crate::handle::{Handle, handle};
use crate::status::{FwStatus, Out, Result, call, returning};
use crate::thread_state::as_worker;

/// Something that tasks wait for, such as a fence or a finished read. Any thread may fire it.
pub struct FwEvent(RwLock<EventState>);
handle!(FwEvent, EventState, "event");

pub(crate) struct EventState {
    event: Event,
    /// What fires the event, until it has been fired.
    signal: Mutex<Option<Signal>>,
}

impl FwEvent {
    /// An event that something else fires.
    pub(crate) fn without_signal(event: Event) -> *mut Self {
        Self::create(EventState { event, signal: Mutex::new(None) })
    }

    /// The event itself, which can be waited for without keeping the host from destroying this.
    pub(crate) fn get(this: Option<&Self>) -> Result<Event> {
        Ok(Self::shared(this)?.event.clone())
    }
}

/// Makes an event that has not fired.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_create(event: Out<*mut FwEvent>) -> FwStatus {
    returning(event, || {
        let (event, signal) = Event::new();
        Ok(FwEvent::create(EventState { event, signal: Mutex::new(Some(signal)) }))
    })
}

/// If it has not fired, the runs that wait for it end with FW_STATUS_CANCELLED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_event_destroy(event: *mut FwEvent) -> FwStatus {
    // SAFETY: the host promises that `event` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwEvent::destroy(event) }
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_event_fire(event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        // The event's lock is released before it fires, since a thread that wakes may destroy it.
        let signal = FwEvent::shared(event)?.signal.lock().take();
        signal.into_iter().for_each(Signal::fire);
        Ok(())
    })
}

/// Makes it unfired again, for the next run.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_rearm(event: Option<&FwEvent>) -> FwStatus {
    call(|| {
        let state = FwEvent::shared(event)?;
        let mut signal = state.signal.lock();
        *signal = Some(state.event.rearm());
        Ok(())
    })
}

/// Whether it has fired since it was made or rearmed.
#[unsafe(no_mangle)]
pub extern "C" fn fw_event_has_fired(event: Option<&FwEvent>, has_fired: Out<bool>) -> FwStatus {
    returning(has_fired, || Ok(FwEvent::get(event)?.has_fired()))
}

/// A task of an executor that has no thread: each wake polls the future on the spot. While the
/// future is pending it keeps this alive, through its waker.
struct Notification {
    future: Mutex<Option<EventFuture>>,
    callback: unsafe extern "C" fn(bool, *mut c_void),
    user: User,
}

impl Wake for Notification {
    fn wake(self: Arc<Self>) {
        let (waker, mut future) = (Waker::from(self.clone()), self.future.lock());
        let poll =
            |future: &mut EventFuture| Pin::new(future).poll(&mut Context::from_waker(&waker));
        let Some(Poll::Ready(result)) = future.as_mut().map(poll) else { return };
        *future = None;
        drop(future);
        // SAFETY: the host gave `callback` with this pointer, and allows it to be called on any thread.
        as_worker(|| unsafe { (self.callback)(result.is_ok(), self.user.get()) });
    }
}

/// Calls `callback` once, when the event has fired or can no longer fire. That is at once if it is so already, and
/// otherwise on the thread that makes it so. This is how a coroutine awaits an event or a detached task.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_event_notify(
    event: Option<&FwEvent>,
    callback: Option<unsafe extern "C" fn(fired: bool, user: *mut c_void)>,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let (callback, user) = (non_null(callback, "callback")?, User::borrowed(user));
        let future = Mutex::new(Some(FwEvent::get(event)?.into_future()));
        Arc::new(Notification { future, callback, user }).wake();
        Ok(())
    })
}
