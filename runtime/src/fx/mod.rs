//! Mass FX: the trails and muzzle flashes of a crowd, played by a handful of effect instances.
//!
//! An FX is a pooled row that says where something is. Once in each fixed step, the processor gives
//! the new ones a slot in an instance's array, and writes the others in place. In between, the
//! effect predicts where they have got to.
//!
//! One run of the processor is a *pass*. The first pass in a fixed step is a *full pass*: it registers
//! new FX, delivers bursts and counts down. Any later pass in that step only writes.
//!
//! ```
//! use framewright::fx::{FxDesc, FxState, SubtypeDesc};
//! use framewright::{World, glam::DVec3, jobs::Scheduler};
//!
//! const EXHAUST: u16 = 0;
//! let (mut world, scheduler) = (World::new(), Scheduler::new(1)?);
//! let exhaust = world.effects.load("effects/exhaust.ron")?;
//! world.fx.define(&mut world.effects, EXHAUST, SubtypeDesc::new(exhaust))?;
//! for unit in 0..20_000 {
//!     let state = FxState::at(DVec3::new(unit as f64, 0.0, 0.0));
//!     world.fx.activate(FxDesc::attached(unit, EXHAUST, state))?;
//! }
//! world.fx.update_all(&scheduler, |unit, state| state.position.y = (unit % 7) as f64)?;
//! world.run_frame(&scheduler, &mut (), 1.0 / 60.0)?;
//! assert_eq!((world.fx.stats().slots, world.effects.instances().count()), (20_000, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod bulk;
mod entities;
mod error;
mod origin;
mod processor;
mod resync;
mod state;
mod states;
mod unique_ids;
#[cfg(any(test, feature = "validate"))]
mod validate;
mod write;

pub use error::FxError;
pub use processor::FxStep;
pub use state::{FxDesc, FxState, Parent};

use crate::id::define_id;
use crate::particles::{EffectId, Effects, InstanceId, MOST_ROWS};
use crate::peak::Peak;
use batch::FxBatch;
use entities::{Entities, Status};

define_id! {
    /// Names an FX, from its activation until it is released or, if a burst, has been delivered.
    FxId
}

/// Tells one holder of a slot from every other. Each identity that an [`Fx`] gives out is greater
/// than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RenderIdentity {
    /// How often the counter has wrapped.
    pub epoch: u32,
    /// What an effect reads as `identity`.
    pub counter: u32,
}

impl RenderIdentity {
    /// Returns this one, and moves on to the next.
    fn take(&mut self) -> Self {
        let (counter, wraps) = self.counter.overflowing_add(1);
        std::mem::replace(self, Self { epoch: self.epoch.wrapping_add(wraps.into()), counter })
    }
}

/// Where an attached FX is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FxBinding {
    /// The instance that plays its batch.
    pub instance: InstanceId,
    /// Its row in that instance's array, which its particles have as `index`.
    pub slot: u32,
    /// The identity that it got when it took the slot, or was last teleported.
    pub identity: RenderIdentity,
}

/// How the FX of one subtype are played.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct SubtypeDesc {
    effect: EffectId,
    slots: u32,
    cooldown: f32,
    linger: f32,
}

impl SubtypeDesc {
    /// FX that `effect` plays. It declares an array of `Fx`, a channel of `Bursts`, or both.
    pub fn new(effect: EffectId) -> Self {
        Self { effect, slots: 8192, cooldown: 1.0, linger: 4.0 }
    }

    /// The most attached FX in a batch, and the most bursts that it plays in one frame: 8,192 by
    /// default. The `capacity` of the effect's emitters has to serve that many.
    pub fn slots(self, slots: u32) -> Self {
        Self { slots, ..self }
    }

    /// For how many seconds a released slot stays occupied, so that its particles can fade: 1 by
    /// default.
    pub fn cooldown(self, seconds: f32) -> Self {
        Self { cooldown: seconds, ..self }
    }

    /// For how many seconds a batch with no occupied slot and no burst is kept: 4 by default. Its
    /// particles go with it.
    pub fn linger(self, seconds: f32) -> Self {
        Self { linger: seconds, ..self }
    }
}

/// A subtype that has been defined.
#[derive(Clone, Debug)]
struct Subtype {
    desc: SubtypeDesc,
    /// During a full pass, the indices of its batches: the old ones in order, and then the new.
    batches: Vec<u32>,
    // Both arrays are indexed by whether the FX is a burst.
    /// Whether its effect plays that kind of FX, as of the last full pass.
    plays: [bool; 2],
    /// During a full pass, none of `batches` before this one has room for that kind of FX.
    cursors: [usize; 2],
}

/// When a [`World`](crate::World) runs the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FxSchedule {
    /// At the end of this sub-frame of each fixed step. Any index beyond the last means the last.
    AfterSubFrame(u8),
    /// When the host calls [`process_fx`](crate::World::process_fx).
    Manual,
}

impl Default for FxSchedule {
    /// After the last sub-frame.
    fn default() -> Self {
        Self::AfterSubFrame(u8::MAX)
    }
}

/// The populations as they are now, and what the processor's last pass did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FxStats {
    /// The FX that are active, whether or not they have been registered.
    pub active: usize,
    /// The slots that attached FX hold.
    pub slots: usize,
    /// The slots that have been released, and are not yet free.
    pub cooling: usize,
    /// The batches, each with an effect instance.
    pub batches: usize,
    /// The bursts that the last pass delivered.
    pub bursts: usize,
    /// The FX that the last pass could not register: their effect has been removed or no longer declares their
    /// kind, or the channel is full. Such a burst is dropped, and an attached FX waits.
    pub unplayed: usize,
    /// The bytes that the last pass changed in the instances' arrays, counted in whole blocks.
    pub changed_bytes: usize,
}

/// The FX of one world. It stays on the game thread.
pub struct Fx {
    entities: Entities,
    /// By the number of the subtype.
    subtypes: Vec<Option<Subtype>>,
    /// An FX names its batch by its index here, so a batch never moves.
    batches: Vec<Option<FxBatch>>,
    /// During a full pass, no index before this one is free in `batches`.
    first_free: usize,
    peak: Peak,
    next_identity: RenderIdentity,
    /// The number of the fixed step of the last full pass.
    last_step: Option<u64>,
    is_deterministic: bool,
    schedule: FxSchedule,
    /// The counts of the last pass. Its populations are left at zero.
    last_pass: FxStats,
    /// Working memory: the rows to register.
    queue: Vec<u32>,
    /// The game time that the effects have been simulated to, while that is behind the clock: from
    /// the start of a world's frame until its effects run.
    pub(crate) effects_time: Option<f64>,
}

impl Default for Fx {
    fn default() -> Self {
        Self::new()
    }
}

impl Fx {
    /// No subtypes and no FX.
    pub fn new() -> Self {
        Self {
            entities: Entities::default(),
            subtypes: Vec::new(),
            batches: Vec::new(),
            first_free: 0,
            peak: Peak::default(),
            next_identity: RenderIdentity { epoch: 0, counter: 1 },
            last_step: None,
            is_deterministic: true,
            schedule: FxSchedule::default(),
            last_pass: FxStats::default(),
            queue: Vec::new(),
            effects_time: None,
        }
    }

    /// Says how the FX of a subtype are played. If it had another effect, its FX move to new
    /// batches at the next full pass.
    pub fn define(
        &mut self,
        effects: &mut Effects,
        subtype: u16,
        desc: SubtypeDesc,
    ) -> Result<(), FxError> {
        if !(1..=MOST_ROWS).contains(&(desc.slots as usize)) {
            return Err(FxError::OutOfRange("a batch has from 1 to 16,777,216 slots"));
        }
        if ![desc.cooldown, desc.linger].iter().all(|it| *it >= 0.0 && it.is_finite()) {
            return Err(FxError::OutOfRange(
                "a cooldown or linger must be finite and not negative",
            ));
        }
        let plays = effects.fx_tables(desc.effect)?;
        if plays == [false; 2] {
            return Err(FxError::Undeclared {
                subtype,
                table: "array of `Fx` or channel of `Bursts`",
            });
        }
        effects.declare_bursts()?;
        let index = usize::from(subtype);
        self.subtypes.resize(self.subtypes.len().max(index + 1), None);
        self.subtypes[index] = Some(Subtype { desc, batches: Vec::new(), plays, cursors: [0; 2] });
        Ok(())
    }

    /// Whether new FX are registered in order of unique id, as by default. If not, they go in the
    /// order of their rows, which saves a sort, and two worlds may give them different slots.
    pub fn set_deterministic(&mut self, is_deterministic: bool) {
        self.is_deterministic = is_deterministic;
    }

    /// When a [`World`](crate::World) runs the processor.
    pub fn schedule(&self) -> FxSchedule {
        self.schedule
    }

    /// Sets when a [`World`](crate::World) runs the processor, from the next frame on.
    pub fn set_schedule(&mut self, schedule: FxSchedule) {
        self.schedule = schedule;
    }

    /// The identity that the next slot will get.
    pub fn next_identity(&self) -> RenderIdentity {
        self.next_identity
    }

    /// Goes on from the [next identity](Self::next_identity) of a saved game or of another machine.
    /// An identity below the present one is ignored.
    pub fn resume_identities(&mut self, next: RenderIdentity) {
        self.next_identity = self.next_identity.max(next);
    }

    /// Where an attached FX is played. It has no binding until the next full pass.
    pub fn binding(&self, id: FxId) -> Option<FxBinding> {
        let Status::Bound(place) = self.entities.header(id).ok()?.status else { return None };
        let batch = self.batches[place.batch as usize].as_ref()?;
        let identity = batch.identity(place.slot);
        Some(FxBinding { instance: batch.instance, slot: place.slot, identity })
    }

    /// The populations, and what the processor's last pass did.
    pub fn stats(&self) -> FxStats {
        let mut stats = FxStats { active: self.entities.len(), ..self.last_pass };
        for batch in self.batches.iter().flatten() {
            stats.batches += 1;
            stats.slots += batch.held;
            stats.cooling += batch.cooling;
        }
        stats
    }

    /// Whether any subtype has been defined. Until then, a frame has nothing to do.
    pub(crate) fn is_in_use(&self) -> bool {
        !self.subtypes.is_empty()
    }
}

impl std::fmt::Debug for Fx {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Fx").field(&self.stats()).finish()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/fx.md")]
struct Manual;
