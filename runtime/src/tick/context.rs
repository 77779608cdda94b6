//! What a callback is handed.

use framewright_jobs::Scheduler;

use super::{FrameKind, TickId, Ticks};

/// What a callback on the game thread gets beside the game. For a timer or a tickable, `Id` is its
/// kind of id.
#[non_exhaustive]
pub struct Tick<'a, G: 'static, Id = TickId, W: Lender = ()> {
    /// The seconds that this call covers, dilated.
    pub dt: f32,
    /// The tick, timer or tickable that is being called.
    pub id: Id,
    /// The kind of this frame.
    pub kind: FrameKind,
    /// All ticks, timers and tickables. The callback may change any of them, itself included.
    pub ticks: &'a mut Ticks<G, W>,
    /// The frame's scheduler, for parallel loops.
    pub scheduler: &'a Scheduler,
}

/// What the `run` phase of a concurrent tick gets beside its own state.
#[non_exhaustive]
pub struct WorkerTick<'a> {
    /// The same step that `prepare` and `finalize` get.
    pub dt: f32,
    /// The frame's scheduler, for parallel loops.
    pub scheduler: &'a Scheduler,
}

/// Picks what callbacks are handed: `()` gives them a [`Tick`], and a world adds its own parts.
///
/// The parts are real fields of the callback's argument, not reached through `Deref`, so that a
/// callback can borrow several at once. The trait is sealed: a host's own data goes into the game
/// state.
pub trait Lender: sealed::Sealed + Sized + 'static {
    /// The second argument of every callback on the game thread.
    type Tick<'a, G: 'static, Id>;
}

pub(crate) mod sealed {
    use super::{Lender, Tick};
    use crate::tick::FixedSteps;

    /// The part of [`Lender`] that only this crate implements and calls.
    pub trait Sealed: Sized + 'static {
        /// What a frame borrows for its callbacks, beside the game and the ticks.
        type Parts<'a>;

        /// What the owner of the ticks keeps in them about those that it has added for itself.
        type OwnTicks: Default + Unpin;

        /// Says which fixed step the next callbacks belong to, or that they belong to the frame.
        /// With the step comes the game time at which their sub-frame fell due.
        #[inline]
        fn set_fixed_step(_: &mut Self::Parts<'_>, _: Option<(FixedSteps, f64)>) {}

        /// Says what the game time is, before a frame's first callback.
        #[inline]
        fn set_time(_: &mut Self::Parts<'_>, _: f64) {}

        /// Makes a callback's argument.
        fn with_parts<'a, G: 'static, Id>(
            parts: &'a mut Self::Parts<'_>,
            tick: Tick<'a, G, Id, Self>,
        ) -> <Self as Lender>::Tick<'a, G, Id>
        where
            Self: Lender;
    }
}

impl sealed::Sealed for () {
    type Parts<'a> = ();
    type OwnTicks = ();

    #[inline]
    fn with_parts<'a, G: 'static, Id>((): &'a mut (), tick: Tick<'a, G, Id>) -> Tick<'a, G, Id> {
        tick
    }
}

impl Lender for () {
    type Tick<'a, G: 'static, Id> = Tick<'a, G, Id>;
}

/// A stored callback for the game thread.
pub(super) type Callback<G, W, Id> = Box<dyn FnMut(&mut G, &mut <W as Lender>::Tick<'_, G, Id>)>;
