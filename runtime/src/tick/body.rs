//! The host's closures, behind one interface for both kinds of tick.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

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
    fn start(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) -> Option<Box<dyn Work>> {
        self.run(game, tick);
        None
    }

    /// Finalizes a concurrent tick, given back the work that `start` returned. If the work
    /// panicked, this resumes that panic.
    fn finalize(&mut self, _: Box<dyn Work>, _game: &mut G, _tick: &mut W::Tick<'_, G, TickId>) {}
}

/// The phase of a concurrent tick that runs on any thread, with the state that it owns meanwhile.
pub(super) trait Work: Send {
    fn run(&mut self, _tick: &WorkerTick<'_>) {}

    /// The work as `start` returned it, without any wrappers, and its panic if it had one.
    fn unpack(self: Box<Self>) -> (Box<dyn Any>, Option<Panic>);
}

/// Runs `work`. A panic is kept for `finalize`, so that a frame fails at the same point whatever
/// the timing.
pub(super) fn run_caught(mut work: Box<dyn Work>, tick: &WorkerTick<'_>) -> Box<dyn Work> {
    match panic::catch_unwind(AssertUnwindSafe(|| work.run(tick))) {
        Ok(()) => work,
        Err(panic) => Box::new(Failed { work, panic }),
    }
}

/// Work that has panicked.
struct Failed {
    work: Box<dyn Work>,
    panic: Panic,
}

impl Work for Failed {
    fn unpack(self: Box<Self>) -> (Box<dyn Any>, Option<Panic>) {
        (self.work.unpack().0, Some(self.panic))
    }
}

/// A tick that is one closure on the game thread.
pub(super) struct Plain<F>(pub(super) F);

impl<G: 'static, W: Lender, F> Body<G, W> for Plain<F>
where
    F: FnMut(&mut G, &mut W::Tick<'_, G, TickId>),
{
    fn run(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) {
        (self.0)(game, tick);
    }
}

/// A tick with three phases.
pub(super) struct Concurrent<S, P, R, F> {
    /// `None` while the tick is in flight, when its job owns this.
    run: Option<Box<Run<S, R>>>,
    prepare: P,
    finalize: F,
}

struct Run<S, R> {
    state: S,
    run: R,
}

impl<S, P, R, F> Concurrent<S, P, R, F> {
    pub(super) fn new(state: S, prepare: P, run: R, finalize: F) -> Self {
        Self { run: Some(Box::new(Run { state, run })), prepare, finalize }
    }
}

impl<G: 'static, W: Lender, S, P, R, F> Body<G, W> for Concurrent<S, P, R, F>
where
    S: Send + 'static,
    P: FnMut(&mut S, &mut G, &mut W::Tick<'_, G, TickId>) -> Prepared,
    R: FnMut(&mut S, &WorkerTick<'_>) + Send + 'static,
    F: FnMut(&mut S, &mut G, &mut W::Tick<'_, G, TickId>),
{
    fn start(&mut self, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) -> Option<Box<dyn Work>> {
        let run =
            self.run.take_if(|run| (self.prepare)(&mut run.state, game, tick) == Prepared::Run);
        Some(run?)
    }

    fn finalize(&mut self, work: Box<dyn Work>, game: &mut G, tick: &mut W::Tick<'_, G, TickId>) {
        let (run, panic) = work.unpack();
        let run = self.run.insert(run.downcast().expect("a tick gets its own work back"));
        match panic {
            Some(panic) => panic::resume_unwind(panic),
            None => (self.finalize)(&mut run.state, game, tick),
        }
    }
}

impl<S: Send + 'static, R: FnMut(&mut S, &WorkerTick<'_>) + Send + 'static> Work for Run<S, R> {
    fn run(&mut self, tick: &WorkerTick<'_>) {
        (self.run)(&mut self.state, tick);
    }

    fn unpack(self: Box<Self>) -> (Box<dyn Any>, Option<Panic>) {
        (self, None)
    }
}
