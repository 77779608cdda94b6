//! Orders a game's frame: tick groups, prerequisites, timers and tickables.
//!
//! [`Ticks`] works alone, over any game state. A [`World`](crate::World) holds one, and lends its
//! scene to the callbacks.

// The files here hold the host's closures and call them. They import from `schedule/`, which decides
// the order. That imports from `queues/`, and all of them import from `types/`.
mod body;
mod body_list;
mod clock;
mod context;
mod frame;
mod in_flight;
mod queues;
mod registry;
mod round;
mod schedule;
mod tickables;
mod timers;
mod trace;
mod types;
mod workers;

use std::collections::HashMap;
use std::fmt;

use framewright_jobs::Scheduler;

pub use self::body::Prepared;
pub use self::clock::FixedRate;
pub(crate) use self::context::sealed::Sealed;
pub use self::context::{Lender, Tick, WorkerTick};
pub use self::frame::FrameReport;
pub use self::registry::OnServer;
pub use self::schedule::Placement;
pub use self::tickables::{TickableDesc, When};
pub use self::timers::TimerDesc;
pub use self::trace::PathStep;
pub use self::types::{
    Culprit, FrameError, FrameKind, LevelId, Role, TickDesc, TickError, TickGroup, TickId,
    TickableId, TimerId,
};
use crate::hash::StateHasher;
pub(crate) use types::FixedSteps;

/// The ticks, timers and tickables of one game, whose state is a `G`, and the clock that they share.
///
/// It stays on the game thread, so closures for that thread need not be `Send`.
pub struct Ticks<G: 'static, W: Lender = ()> {
    schedule: schedule::Schedule,
    bodies: body_list::Bodies<body::BoxedBody<G, W>>,
    /// By the slot of their tick. Few ticks have one.
    scripts: HashMap<u32, registry::Script<G, W>>,
    in_flight: in_flight::InFlight,
    worker_memory: workers::WorkerMemory,
    timers: timers::Timers<context::Callback<G, W, TimerId>>,
    tickables: tickables::Tickables<G, W>,
    clock: clock::Clock,
    spawn_limit: frame::SpawnLimit,
    /// The ids of the ticks that a world has added for itself. They are kept here, since they mean
    /// nothing in any other `Ticks` that the host may put in this one's place.
    pub(crate) own: W::OwnTicks,
}

impl<G: 'static, W: Lender> Default for Ticks<G, W> {
    fn default() -> Self {
        Self {
            schedule: Default::default(),
            bodies: Default::default(),
            scripts: Default::default(),
            in_flight: Default::default(),
            worker_memory: Default::default(),
            timers: Default::default(),
            tickables: Default::default(),
            clock: Default::default(),
            spawn_limit: frame::SpawnLimit { rounds: 100, ticks: 1_000_000 },
            own: Default::default(),
        }
    }
}

impl<G: 'static> Ticks<G> {
    /// No ticks, at time zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs one frame of `dt` seconds (an `f32` or an `f64`), with the calling thread as the game
    /// thread. When it returns, no worker is still busy with the frame.
    pub fn run_frame(
        &mut self,
        scheduler: &Scheduler,
        game: &mut G,
        dt: impl Into<f64>,
    ) -> Result<FrameReport, FrameError> {
        self.run_frame_with(scheduler, game, &mut (), dt.into())
    }
}

impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Bounds runaway spawning. No further round of newly spawned ticks starts after so many
    /// `rounds` in a row (100 by default), or once the frame's rounds have held so many `ticks` (a
    /// million). The rest wait for the next frame, and [`FrameReport::postponed`] lists them.
    pub fn set_spawn_limit(&mut self, rounds: u32, ticks: usize) {
        self.spawn_limit = frame::SpawnLimit { rounds, ticks };
    }

    /// The group that is running, during a frame. Newly spawned ticks, timers and tickables count
    /// as part of the group that they follow.
    pub fn current_group(&self) -> Option<TickGroup> {
        self.schedule.pass().group
    }

    /// The sub-frame that is running, if one is.
    pub fn current_sub_frame(&self) -> Option<u8> {
        self.schedule.pass().sub_frame.map(|sub_frame| sub_frame.index)
    }

    /// Adds game time and the phase of the fixed step to a state hash.
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_pod(&self.clock.state());
    }

    /// Checks the invariants of the schedule, the timers and the tickables, in time that follows
    /// their number. From a callback, it leaves out what the running frame holds.
    ///
    /// # Panics
    ///
    /// If one is broken, which is a fault in this library.
    #[cfg(any(test, feature = "validate"))]
    pub fn validate(&self) {
        let (graph, is_in_frame) = (&self.schedule.graph, self.bodies.is_in_frame());
        self.schedule.validate(is_in_frame);
        self.timers.validate(is_in_frame);
        self.tickables.validate();
        let ids: Vec<TickId> = graph.ids().collect();
        let scripted = ids.iter().filter(|&&id| graph.has_script(id));
        assert!(scripted.clone().all(|id| self.scripts.contains_key(&id.0.index)), "a lost script");
        assert_eq!(self.scripts.len(), scripted.count(), "the count of scripts");
        if !is_in_frame {
            let is_idle = !ids.iter().any(|id| graph.is_in_flight(id.0.index));
            assert!(is_idle && self.in_flight.next_number() == 0, "a job outlives its frame");
            let slots = ids.iter().map(|id| id.0.index);
            assert!(self.bodies.slots().eq(slots), "the slots with closures are not the ticks'");
        }
    }
}

impl<G: 'static, W: Lender> fmt::Debug for Ticks<G, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Ticks");
        fields
            .field("ticks", &self.tick_count())
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/ticks.md")]
struct Manual;
