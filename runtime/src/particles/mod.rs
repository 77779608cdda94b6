//! Runs effects: instances, their life cycle, and the batched simulation of their particles.
//!
//! [`Effects`] works alone, given a scheduler and a step. A [`World`](crate::World) holds one, and
//! runs it within the frame's tick groups.
//!
//! ```
//! use framewright::particles::{Effects, InstanceDesc};
//! use framewright::{effect::Effect, jobs::Scheduler, math::Transform};
//!
//! let puff = Effect::from_ron(
//!     r#"Effect(version: 1, emitters: [
//!         Emitter(name: "puff", spawn: [Burst(20), Sphere(radius: 0.1, speed: 2)]),
//!     ])"#,
//! )?;
//! let (mut effects, scheduler) = (Effects::new(), Scheduler::new(2)?);
//! let puff = effects.add(&puff)?;
//! let instance = effects.spawn(puff, InstanceDesc::at(Transform::from_xyz(0.0, 1.0, 0.0)))?;
//! effects.step(&scheduler, 1.0 / 60.0)?;
//! assert_eq!(effects.particle_count(instance), Some(20));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adopt;
mod batch;
mod budget;
mod channels;
mod chunk;
mod command;
mod components;
mod control;
mod debug;
mod error;
mod events;
mod flight;
mod fusion;
mod fx;
mod gpu;
mod grid;
mod inspect;
mod instance;
mod lights;
mod links;
mod lookahead;
mod machine;
mod plan;
mod pool;
mod reach;
mod registry;
mod render;
mod shelf;
mod spawner;
mod summary;
mod tables;
mod tape;
#[cfg(test)]
mod tests;

pub use crate::packet::particles::{EffectId, InstanceId};
pub(crate) use channels::BurstRow;
pub use channels::{Column, ColumnValue};
pub use components::{ComponentHost, ComponentParticle, Components};
pub use error::EffectError;
pub use events::ParticleEvent;
pub(crate) use flight::Flight;
pub(crate) use fx::Progress;
pub use gpu::{GpuEmitterReport, GpuEmitters, GpuTicks};
pub use inspect::{EffectStats, Particles};
pub use instance::Status;
pub use tables::Hit;
pub(crate) use tables::{MOST_ROWS, Table};

use crate::effect::Type;
use crate::id::Generation;
use crate::math::{Bounds, Transform};
use crate::tick::TickGroup;
use fearless_simd::Level;
use glam::DVec3;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

/// How an instance is simulated. The results are the same in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ticking {
    /// In a batch with other instances of its effect in its tick group.
    #[default]
    Batched,
    /// By itself, in its tick group.
    Solo,
    /// By itself, when the host calls [`Effects::advance`].
    Manual,
}

/// How to make an instance. By default it starts at once, at the origin, batched, in
/// `PostUpdateWork`, with a seed of its own, and stays until the host releases it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct InstanceDesc {
    transform: Transform,
    seed: Option<u32>,
    group: TickGroup,
    ticking: Ticking,
    active: bool,
    auto_release: bool,
}

impl Default for InstanceDesc {
    fn default() -> Self {
        Self::at(Transform::IDENTITY)
    }
}

impl InstanceDesc {
    /// An instance at `transform`.
    pub fn at(transform: Transform) -> Self {
        let (group, ticking) = (TickGroup::PostUpdateWork, Ticking::Batched);
        Self { transform, seed: None, group, ticking, active: true, auto_release: false }
    }

    /// Instances with the same seed draw the same random numbers.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The tick group in which it is simulated.
    pub fn group(self, group: TickGroup) -> Self {
        Self { group, ..self }
    }

    /// Whether it is batched.
    pub fn ticking(self, ticking: Ticking) -> Self {
        Self { ticking, ..self }
    }

    /// If not active, it is made complete, and waits to be activated.
    pub fn active(self, active: bool) -> Self {
        Self { active, ..self }
    }

    /// Whether it is released when it finishes, unless the handler restarts it.
    pub fn auto_release(self, auto_release: bool) -> Self {
        Self { auto_release, ..self }
    }
}

type Handler = Box<dyn FnMut(&mut Effects, InstanceId)>;

/// The effects of one world, and their instances. It stays on the game thread.
pub struct Effects {
    entries: Vec<(Generation, Option<registry::Entry>)>,
    free_entries: Vec<usize>,
    slots: Vec<registry::Slot>,
    free_slots: Vec<u32>,
    shelves: Vec<shelf::Shelf>,
    free_shelves: Vec<usize>,
    /// Instances in each tick group.
    populations: [usize; TickGroup::ALL.len()],
    occlusion: HashMap<InstanceId, Bounds>,
    links: links::Links,
    channels: channels::Channels,
    viewers: Vec<DVec3>,
    query: Option<Arc<tables::Query>>,
    handler: Option<Handler>,
    batch_size: usize,
    simd: Level,
    gpu: gpu::Settings,
    gpu_reports: gpu::Reports,
    /// Counts of spawns and of life-cycle calls, for seeds and for ranking by newness.
    spawned: u32,
    calls: u32,

    // What waits for the start or the end of a frame.
    migrants: Vec<InstanceId>,
    reloads: Vec<(EffectId, Arc<plan::Plan>)>,
    unlisted: Vec<usize>,

    // The frame that is running, and its working memory.
    is_in_frame: bool,
    /// Whether the frame takes any time, and so uses up the channels' rows.
    has_time: bool,
    is_in_handler: bool,
    /// The tick groups in which an instance may have started since the budgets last looked.
    has_starts: [bool; TickGroup::ALL.len()],
    flights: [flight::Flight; flight::FLIGHTS],
    scratches: Arc<plan::Scratches>,
    due: Vec<usize>,
    candidates: Vec<budget::Candidate>,
    events: Vec<ParticleEvent>,
    finished: Vec<InstanceId>,
}

impl Default for Effects {
    fn default() -> Self {
        Self::new()
    }
}

impl Effects {
    /// No effects and no instances.
    pub fn new() -> Self {
        let scratches = Arc::<plan::Scratches>::default();
        Self {
            entries: Vec::new(),
            free_entries: Vec::new(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            shelves: Vec::new(),
            free_shelves: Vec::new(),
            populations: Default::default(),
            occlusion: HashMap::new(),
            links: Default::default(),
            channels: Default::default(),
            viewers: Vec::new(),
            query: None,
            handler: None,
            batch_size: 64,
            simd: Level::new(),
            gpu: gpu::Settings::default(),
            gpu_reports: gpu::Reports::default(),
            spawned: 0,
            calls: 0,
            migrants: Vec::new(),
            reloads: Vec::new(),
            unlisted: Vec::new(),
            is_in_frame: false,
            has_time: false,
            is_in_handler: false,
            has_starts: Default::default(),
            flights: std::array::from_fn(|_| flight::Flight::new(scratches.clone())),
            scratches,
            due: Vec::new(),
            candidates: Vec::new(),
            events: Vec::new(),
            finished: Vec::new(),
        }
    }

    /// How many instances go into a batch from now on: 64 by default, and never over 4,096. A batch
    /// is the unit of work for a thread, and its size changes no result.
    pub fn set_batch_size(&mut self, instances: NonZeroUsize) {
        self.batch_size = instances.get().min(4096);
    }

    /// Uses vector registers of at most so many bits, and returns the width in use. With 0 it uses
    /// only what every machine of the build's target has. The width changes no result.
    pub fn limit_simd(&mut self, bits: u32) -> u32 {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let wide = [
            (512, best.as_avx512().map(Level::Avx512)),
            (256, best.as_avx2().map(Level::Avx2)),
            (128, best.as_sse4_2().map(Level::Sse4_2)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let wide = [(128, Some(best))];
        let fits = wide
            .into_iter()
            .find_map(|(width, level)| Some((width, level.filter(|_| width <= bits)?)));
        let (width, level) = fits.unwrap_or((0, Level::baseline()));
        self.simd = level;
        width
    }

    /// Sets what finalize calls, once, for each instance that has finished. It may restart or
    /// release any instance, and spawn new ones.
    pub fn on_finished(&mut self, handler: impl FnMut(&mut Self, InstanceId) + 'static) {
        self.handler = Some(Box::new(handler));
    }

    /// Sets what `CollideHost` asks: where the segment between two points first hits the world.
    /// Any thread may call it, in any order, and for segments that no live particle travels.
    pub fn set_collision_query(
        &mut self,
        query: impl Fn(DVec3, DVec3) -> Option<Hit> + Send + Sync + 'static,
    ) {
        self.query = Some(Arc::new(query));
    }

    /// Declares a data channel, or more of its columns, so that the host can write to it whether or
    /// not an effect that declares it has been added.
    pub fn declare_channel(
        &mut self,
        name: &str,
        columns: &[(&str, Type)],
    ) -> Result<(), EffectError> {
        self.channels.declare(name, columns).map(drop)
    }

    /// Appends rows to a channel, given as columns of one length. A column that is left out reads as
    /// zeros in these rows, and a `Position` column takes `Vec3` and `DVec3` alike. The rows are this
    /// frame's until the frame ends, and then the last frame's.
    pub fn write_channel(&mut self, name: &str, columns: &[Column]) -> Result<(), EffectError> {
        self.channels.append(name, columns)
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/effects.md")]
struct Manual;

impl std::fmt::Debug for Effects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Effects").field(&self.stats()).finish()
    }
}
