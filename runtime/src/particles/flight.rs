//! A frame of effects, in three phases: prepare on the game thread, run on workers, and finalize.
//!
//! Prepare moves batches into a flight and finalize moves them back, so workers share nothing with
//! the game thread and need no locks around particles.

use super::batch::Batch;
use super::instance::{Instance, Status};
use super::plan::{Plan, Scratches};
use super::tables::{Query, Surroundings, Table};
use super::{EffectError, Effects, InstanceId, Ticking};
use crate::tick::TickGroup;
use fearless_simd::Level;
use framewright_jobs::Scheduler;
use parking_lot::Mutex;
use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

/// What all the batches of a flight read.
pub(super) struct Shared {
    pub(super) scratches: Arc<Scratches>,
    simd: Level,
    channels: Vec<[Arc<Table>; 2]>,
    query: Option<Arc<Query>>,
}

impl Shared {
    pub(super) fn surroundings<'a>(
        &'a self,
        plan: &'a Plan,
        instances: &'a [Instance],
        tables: &'a [Vec<Table>],
    ) -> Surroundings<'a> {
        let (channels, query) = (&self.channels, self.query.as_deref());
        Surroundings {
            simd: self.simd,
            instances,
            tables,
            bindings: &plan.channels,
            channels,
            query,
        }
    }
}

struct Cargo {
    shared: Shared,
    seconds: f32,
    /// Each with the index of its shelf.
    batches: Vec<(usize, Box<Batch>)>,
    /// A panic of the host's collision query waits here until the batches are home.
    panic: Option<Box<dyn Any + Send>>,
}

/// The batches of one tick group, between prepare and finalize. The phases take turns, so the lock
/// is never contended.
#[derive(Clone)]
pub(crate) struct Flight(Arc<Mutex<Cargo>>);

impl Flight {
    pub(super) fn new(scratches: Arc<Scratches>) -> Self {
        let shared =
            Shared { scratches, simd: Level::baseline(), channels: Vec::new(), query: None };
        Self(Arc::new(Mutex::new(Cargo { shared, seconds: 0.0, batches: Vec::new(), panic: None })))
    }

    pub(crate) fn run(&self, scheduler: &Scheduler) {
        profiling::scope!("simulate effects");
        let Cargo { shared, seconds, batches, panic } = &mut *self.0.lock();
        shared.scratches.provide(scheduler.workers() + 1);
        let simulate =
            |(_, batch): &mut (usize, Box<Batch>)| batch.simulate(*seconds, shared, scheduler);
        *panic = panic::catch_unwind(AssertUnwindSafe(|| {
            scheduler.for_each(&mut batches[..], simulate)
        }))
        .err();
    }
}

/// The flight of the instances that the host advances, after one for each tick group.
const MANUAL: usize = TickGroup::ALL.len();
pub(super) const FLIGHTS: usize = MANUAL + 1;

fn check_step(seconds: f32) -> Result<(), EffectError> {
    let is_sound = seconds >= 0.0 && seconds.is_finite();
    is_sound.then_some(()).ok_or(EffectError::OutOfRange("a step must be finite and not negative"))
}

impl Effects {
    /// Simulates one frame of `seconds`, group by group. A [`World`](crate::World) does this itself.
    pub fn step(&mut self, scheduler: &Scheduler, seconds: f32) -> Result<(), EffectError> {
        check_step(seconds)?;
        if self.is_in_frame || self.is_in_handler {
            return Err(EffectError::InFlight);
        }
        self.begin_frame();
        let groups = panic::catch_unwind(AssertUnwindSafe(|| {
            for group in TickGroup::ALL {
                if self.prepare(group, seconds) {
                    self.flights[group as usize].run(scheduler);
                    self.finalize(group);
                }
            }
        }));
        self.end_frame();
        groups.map_or_else(|panic| panic::resume_unwind(panic), Ok)
    }

    /// Simulates `seconds` of an instance whose ticking is [`Ticking::Manual`], and finalizes it.
    /// This is no frame: its events join the current frame's, and channels keep their rows.
    pub fn advance(
        &mut self,
        scheduler: &Scheduler,
        id: InstanceId,
        seconds: f32,
    ) -> Result<(), EffectError> {
        check_step(seconds)?;
        if self.slot(id)?.ticking != Ticking::Manual {
            return Err(EffectError::NotManual);
        }
        if self.is_in_handler {
            return Err(EffectError::InFlight);
        }
        self.migrate(id)?;
        let shelf = self.slot(id)?.shelf as usize;
        self.depart(MANUAL, seconds, [shelf]);
        self.flights[MANUAL].run(scheduler);
        self.land(MANUAL);
        Ok(())
    }

    /// Does what needs every batch at home, and before any has ticked.
    pub(crate) fn begin_frame(&mut self) {
        self.events.clear();
        self.finished.clear();
        self.apply_reloads();
        while let Some(id) = self.migrants.pop() {
            // One that has been released since has nowhere to go.
            self.migrate(id).ok();
        }
        self.enforce_budgets();
        self.is_in_frame = true;
    }

    pub(crate) fn end_frame(&mut self) {
        while let Some(shelf) = self.unlisted.pop() {
            self.list(shelf).ok();
        }
        if std::mem::take(&mut self.has_time) {
            self.channels.end_frame();
        }
        self.is_in_frame = false;
    }

    /// Sends a group's batches on their way, and says whether there are any.
    pub(crate) fn prepare(&mut self, group: TickGroup, seconds: f32) -> bool {
        self.has_time |= seconds > 0.0;
        if self.populations[group as usize] == 0 {
            return false;
        }
        self.admit_starts(group);
        let mut due = std::mem::take(&mut self.due);
        let shelves = self.shelves.iter().enumerate().filter(|(_, shelf)| {
            shelf.group == group && shelf.ticking != Ticking::Manual && shelf.occupied() > 0
        });
        due.extend(shelves.map(|(index, _)| index));
        self.depart(group as usize, seconds, due.drain(..));
        self.due = due;
        true
    }

    pub(crate) fn flight(&self, group: TickGroup) -> Flight {
        self.flights[group as usize].clone()
    }

    pub(crate) fn finalize(&mut self, group: TickGroup) {
        self.land(group as usize);
    }

    fn depart(&mut self, flight: usize, seconds: f32, shelves: impl IntoIterator<Item = usize>) {
        let cargo = &mut *self.flights[flight].0.lock();
        cargo.seconds = seconds;
        cargo.shared.simd = self.simd;
        cargo.shared.channels.extend_from_slice(&self.channels.frames);
        cargo.shared.query.clone_from(&self.query);
        let batches = shelves
            .into_iter()
            .filter_map(|index| Some((index, self.shelves[index].batch.take()?)));
        cargo.batches.extend(batches);
    }

    /// Returns a flight's batches to their shelves, and publishes their events in an order that
    /// does not depend on how instances are batched.
    fn bring_home(&mut self, flight: usize) -> Option<Box<dyn Any + Send>> {
        let cargo = &mut *self.flights[flight].0.lock();
        cargo.batches.iter_mut().for_each(|(_, batch)| batch.write_due_ticks(&cargo.shared));
        cargo.shared.channels.clear();
        let (events, finished) = (self.events.len(), self.finished.len());
        for (shelf, mut batch) in cargo.batches.drain(..) {
            self.events.append(&mut batch.events);
            if std::mem::take(&mut batch.has_finishes) {
                for instance in &mut batch.instances {
                    let count = std::mem::take(&mut instance.finishes) as usize;
                    self.finished.extend(std::iter::repeat_n(instance.id, count));
                }
            }
            self.shelves[shelf].land(batch);
        }
        self.events[events..].sort_unstable_by_key(|event| (event.instance, event.sequence));
        self.finished[finished..].sort_unstable();
        cargo.panic.take()
    }

    fn land(&mut self, flight: usize) {
        let first = self.finished.len();
        let mut panic = self.bring_home(flight);
        for index in first..self.finished.len() {
            let id = self.finished[index];
            if self.slot(id).is_ok() {
                // The others are still to be told of, and released.
                panic = panic.or(self.call_handler(id).err());
            }
            // It may have been restarted or released since, by a handler or by a waiting command.
            let is_last = self.finished.get(index + 1) != Some(&id);
            if is_last
                && self.slot(id).is_ok_and(|slot| slot.auto_release)
                && self.status(id) == Some(Status::Complete)
            {
                self.release(id).ok();
            }
        }
        if let Some(panic) = panic {
            panic::resume_unwind(panic);
        }
    }

    fn call_handler(&mut self, id: InstanceId) -> std::thread::Result<()> {
        let Some(mut handler) = self.handler.take() else { return Ok(()) };
        self.is_in_handler = true;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| handler(self, id)));
        self.is_in_handler = false;
        self.handler.get_or_insert(handler);
        outcome
    }
}
