//! Orders a game's frame: tick groups, prerequisites, timers and tickables.
//!
//! [`Ticks`] works alone, over any game state. A [`World`](crate::World) holds one, and lends its
//! scene to the callbacks.

mod body;
mod body_list;
mod clock;
mod context;
mod desc;
mod error;
mod frame;
mod group;
mod in_flight;
mod registry;
mod roster;
mod schedule;
mod sorter;
mod tickables;
mod time;
mod timers;
mod wheel;
mod workers;

use std::collections::HashMap;
use std::fmt;

use framewright_jobs::Scheduler;

pub use self::body::Prepared;
pub use self::clock::{FixedRate, FrameKind};
pub(crate) use self::context::sealed::Sealed;
pub use self::context::{Lender, Tick, WorkerTick};
pub use self::desc::TickDesc;
pub use self::error::{Culprit, FrameError, TickError};
pub use self::frame::{FrameReport, PathStep};
pub use self::group::{Role, TickGroup};
pub use self::registry::OnServer;
pub use self::schedule::Placement;
pub use self::tickables::{TickableDesc, When};
pub use self::timers::TimerDesc;
use crate::StateHasher;
use crate::id::define_id;

define_id! {
    /// Names a tick.
    TickId
}
define_id! {
    /// Names a timer.
    TimerId
}
define_id! {
    /// Names a tickable.
    TickableId
}
define_id! {
    /// Names a level.
    LevelId
}

/// The ticks, timers and tickables of one game, whose state is a `G`, and the clock that they share.
///
/// It stays on the game thread, so closures for that thread need not be `Send`.
pub struct Ticks<G: 'static, W: Lender = ()> {
    schedule: schedule::Schedule,
    bodies: body_list::Bodies<body::BoxedBody<G, W>>,
    scripts: HashMap<u32, registry::Script<G, W>>,
    flights: in_flight::Flights,
    worker_memory: workers::WorkerMemory,
    timers: timers::Timers<context::Callback<G, W, TimerId>>,
    tickables: tickables::Tickables<G, W>,
    clock: clock::Clock,
    spawn_limit: frame::SpawnLimit,
}

impl<G: 'static, W: Lender> Default for Ticks<G, W> {
    fn default() -> Self {
        Self {
            schedule: Default::default(),
            bodies: Default::default(),
            scripts: Default::default(),
            flights: Default::default(),
            worker_memory: Default::default(),
            timers: Default::default(),
            tickables: Default::default(),
            clock: Default::default(),
            spawn_limit: frame::SpawnLimit { rounds: 100, ticks: 1_000_000 },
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
        self.schedule.pass.group
    }

    /// The sub-frame that is running, if one is.
    pub fn current_sub_frame(&self) -> Option<u8> {
        self.schedule.pass.sub_frame.map(|sub_frame| sub_frame.index)
    }

    /// Adds game time and the phase of the fixed step to a state hash.
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_pod(&self.clock.state());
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
