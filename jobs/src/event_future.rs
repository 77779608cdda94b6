//! Awaiting an [`Event`], on any executor.

use crate::error::{self, SignalDropped};
use crate::executor::event::{Event, Listener};
use parking_lot::Mutex;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// What `event.await` waits on. It is ready once the event has fired or its signal is dropped, and
/// stays so if the event is then rearmed.
///
/// ```
/// # use framewright_jobs::{Event, Scheduler};
/// # let scheduler = Scheduler::new(1)?;
/// let (fence, signal) = Event::new();
/// let decode = scheduler.detach("decode", |_| vec![0u8; 64]);
/// let load = async {
///     let pixels = decode.await?;
///     signal.fire();
///     fence.await?;
///     Ok::<_, Box<dyn std::error::Error>>(pixels.len())
/// };
/// assert_eq!(pollster::block_on(load)?, 64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "a future does nothing unless it is polled"]
pub struct EventFuture(Arc<Outcome>);

/// Whether the event was fired, once it is settled, and whom to wake then.
#[derive(Debug, Default)]
struct Outcome(Mutex<(Option<bool>, Option<Waker>)>);

impl Listener for Outcome {
    fn settled(&self, fired: bool) {
        let (_, waker) = std::mem::replace(&mut *self.0.lock(), (Some(fired), None));
        error::discard(error::catch(|| waker.map(Waker::wake)));
    }
}

impl IntoFuture for &Event {
    type Output = Result<(), SignalDropped>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        let outcome = Arc::default();
        self.listen::<Outcome>(&outcome);
        EventFuture(outcome)
    }
}

impl IntoFuture for Event {
    type Output = Result<(), SignalDropped>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        (&self).into_future()
    }
}

impl Future for EventFuture {
    type Output = Result<(), SignalDropped>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let waker = context.waker().clone();
        // A waker is the host's code, so the old one is dropped outside the lock.
        let (fired, _old) = {
            let (fired, kept) = &mut *self.0.0.lock();
            (*fired, kept.replace(waker))
        };
        fired.map_or(Poll::Pending, |fired| Poll::Ready(fired.then_some(()).ok_or(SignalDropped)))
    }
}
