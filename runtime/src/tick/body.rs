//! The host's closures, behind one interface for both kinds of tick.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Lender, TickId, WorkerTick};

/// What the `prepare` phase of a concurrent tick decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prepared {
    /// Go on to `run` and `finalize`.
    Run,
    /// Leave both out this time. The tick is done.
    Skip,
}

pub(super) type Panic = Box<dyn Any + Send>;
pub(super) type BoxedBody<G, W> = Box<dyn Body<G, W>>;

/// The phases of a tick that run on the game thread.
pub(super) trait Body<G: 'static, W: Lender> {
    /// Runs a plain tick.
    fn run(&mut self, _game: &mut G, _tick: &mut W::Tick<'_, G, TickId>) {}

    /// Runs a plain tick, or prepares a concurrent one and returns what a worker has to do.
    fn start(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) -> Option<Arc<dyn Work>> {
        self.run(game, tick);
        None
    }

    /// Does the work that `start` returned, unless a worker has, when the scheduler has given up.
    fn run_here(&mut self, _tick: &WorkerTick<'_>) {}

    /// Finalizes a concurrent tick whose work is over. If that panicked, so does this.
    fn finalize(&mut self, _game: &mut G, _tick: &mut W::Tick<'_, G, TickId>) {}
}

/// The phase of a concurrent tick that runs on any thread.
pub(super) trait Work: Send + Sync {
    fn run(&self, tick: &WorkerTick<'_>);
}

pub(super) struct Plain<F>(pub(super) F);

impl<G: 'static, W: Lender, F> Body<G, W> for Plain<F>
where
    F: FnMut(&mut G, &mut W::Tick<'_, G, TickId>),
{
    fn run(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) {
        (self.0)(game, tick);
    }
}

pub(super) struct Concurrent<S, P, R, F> {
    /// The phases take turns, so the lock is never contended. It is what lets the state pass to a
    /// worker while the schedule, which owns it, stays free to change.
    shared: Arc<Mutex<Shared<S, R>>>,
    prepare: P,
    finalize: F,
}

struct Shared<S, R> {
    state: S,
    run: R,
    is_pending: bool,
    /// Kept for `finalize`, so that a frame fails at the same point whatever the timing.
    panic: Option<Box<Panic>>,
}

impl<S, P, R, F> Concurrent<S, P, R, F> {
    pub(super) fn new(state: S, prepare: P, run: R, finalize: F) -> Self {
        Self {
            shared: Arc::new(Mutex::new(Shared { state, run, is_pending: false, panic: None })),
            prepare,
            finalize,
        }
    }
}

impl<G: 'static, W: Lender, S, P, R, F> Body<G, W> for Concurrent<S, P, R, F>
where
    S: Send + 'static,
    P: FnMut(&mut S, &mut G, &mut W::Tick<'_, G, TickId>) -> Prepared,
    R: FnMut(&mut S, &WorkerTick<'_>) + Send + 'static,
    F: FnMut(&mut S, &mut G, &mut W::Tick<'_, G, TickId>),
{
    fn start(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) -> Option<Arc<dyn Work>> {
        let mut shared = self.shared.lock();
        shared.is_pending = (self.prepare)(&mut shared.state, game, tick) == Prepared::Run;
        shared.is_pending.then(|| self.shared.clone() as Arc<dyn Work>)
    }

    fn run_here(&mut self, tick: &WorkerTick<'_>) {
        self.shared.run(tick);
    }

    fn finalize(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) {
        let mut shared = self.shared.lock();
        match shared.panic.take() {
            Some(panic) => panic::resume_unwind(*panic),
            None => (self.finalize)(&mut shared.state, game, tick),
        }
    }
}

impl<S: Send, R: FnMut(&mut S, &WorkerTick<'_>) + Send> Work for Mutex<Shared<S, R>> {
    fn run(&self, tick: &WorkerTick<'_>) {
        let Shared { state, run, is_pending, panic } = &mut *self.lock();
        if std::mem::take(is_pending) {
            *panic = panic::catch_unwind(AssertUnwindSafe(|| run(state, tick))).err().map(Box::new);
        }
    }
}
