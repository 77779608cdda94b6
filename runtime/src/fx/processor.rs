//! The processor: it copies the FX from their rows into the effect instances that play them.

use super::batch::FxBatch;
use super::entities::{BatchSlot, Entities, Status};
use super::states::States;
use super::{Fx, FxError, FxStats, Subtype, origin, write};
use crate::effect::prediction::Clock;
use crate::math::Transform;
use crate::particles::{BurstRow, EffectError, Effects, InstanceDesc, Ticking};
use crate::prefetch;
use framewright_jobs::{Scheduler, with_default_float_mode};
use glam::DVec3;
use parking_lot::Mutex;

/// The fixed step that the FX's states belong to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct FxStep {
    number: u64,
    seconds: f32,
    age: f32,
    /// The seconds that the effects are still to simulate before they play the bursts.
    wait: f32,
}

impl FxStep {
    /// The step with this number, which is so many seconds long. A pass with another number than
    /// the last is a full pass.
    pub fn new(number: u64, seconds: f32) -> Self {
        Self { number, seconds, age: 0.0, wait: 0.0 }
    }

    /// How many seconds the effects have been simulated past the end of the step: 0 by default, and
    /// negative if the logic runs ahead of them.
    pub fn age(self, seconds: f32) -> Self {
        Self { age: seconds, ..self }
    }

    /// Sets how long the effects are still to simulate before they play the bursts.
    pub(crate) fn wait(self, seconds: f32) -> Self {
        Self { wait: seconds, ..self }
    }

    fn clock(self) -> Clock<f32> {
        Clock { elapsed: 0.0, age: self.age, period: self.seconds }
    }
}

impl Fx {
    /// Runs the processor. A [`World`](crate::World) does this itself, as [scheduled](Self::set_schedule).
    ///
    /// Every pass writes the FX that have a slot. Only a full pass registers new ones, delivers
    /// bursts and counts down. It is refused while the instances are in flight.
    pub fn process(
        &mut self,
        scheduler: &Scheduler,
        effects: &mut Effects,
        step: FxStep,
    ) -> Result<(), FxError> {
        profiling::scope!("process FX");
        if !(step.seconds >= 1e-9 && step.seconds.is_finite() && step.age.is_finite()) {
            return Err(FxError::OutOfRange(
                "a step must be finite and at least a nanosecond long",
            ));
        }
        if self.batches.iter().flatten().any(|batch| effects.is_in_flight(batch.instance)) {
            return Err(EffectError::InFlight.into());
        }
        with_default_float_mode(|| self.run(scheduler, effects, step));
        Ok(())
    }

    fn run(&mut self, scheduler: &Scheduler, effects: &mut Effects, step: FxStep) {
        self.last_pass = FxStats::default();
        let last = self.last_step.replace(step.number);
        if last != Some(step.number) {
            let steps = last.and_then(|last| step.number.checked_sub(last)).unwrap_or(1);
            let seconds = (steps as f32 * step.seconds).min(f32::MAX);
            let orphans = self.drop_lost_batches(effects);
            self.refresh_subtypes(effects);
            self.count_down_slots(scheduler, seconds);
            self.shrink_after_peak(seconds);
            self.adopt_bursts(effects, orphans);
            self.register(effects, step);
            self.release_idle_batches(effects, seconds);
            self.move_origins(effects);
        }
        self.write_slots(scheduler, effects, step);
        self.deliver_bursts(effects);
    }

    fn subtype(&self, subtype: u16) -> &Subtype {
        self.subtypes[usize::from(subtype)].as_ref().expect("a subtype stays defined")
    }

    /// Lists each subtype's batches, and looks up which kinds of FX its effect plays, since a reload
    /// can change that.
    fn refresh_subtypes(&mut self, effects: &Effects) {
        self.first_free = 0;
        for defined in self.subtypes.iter_mut().flatten() {
            defined.batches.clear();
            defined.cursors = [0; 2];
            defined.plays = effects.fx_tables(defined.desc.effect).unwrap_or(defined.plays);
        }
        for (batch, index) in self.batches.iter_mut().zip(0..) {
            if let Some(batch) = batch
                && let Some(defined) = &mut self.subtypes[usize::from(batch.subtype)]
            {
                defined.batches.push(index);
                batch.note_waiting_bursts(effects.waiting_bursts(batch.instance));
            }
        }
    }

    /// Drops each batch whose instance the host has released, or whose subtype has a new effect.
    /// Its FX are queued to be registered again. Returns the bursts that were still to play there,
    /// each with its subtype.
    fn drop_lost_batches(&mut self, effects: &mut Effects) -> Vec<(u16, BurstRow)> {
        let mut orphans = Vec::new();
        for index in 0..self.batches.len() {
            let Some(batch) = &self.batches[index] else { continue };
            let wanted = self.subtype(batch.subtype).desc.effect;
            if effects.effect_of(batch.instance) == Some(wanted) {
                continue;
            }
            orphans.extend(effects.bursts(batch.instance).map(|burst| (batch.subtype, burst)));
            effects.release(batch.instance).ok();
            for row in batch.holders() {
                self.entities.headers[row as u32].status = Status::Waiting;
                self.entities.queued.insert(row);
            }
            self.batches[index] = None;
        }
        orphans
    }

    /// Finds other batches for bursts whose own has been dropped.
    fn adopt_bursts(&mut self, effects: &mut Effects, orphans: Vec<(u16, BurstRow)>) {
        for (subtype, burst) in orphans {
            let take = |batch: &mut FxBatch, most| {
                batch.take_burst(burst, most).map(|()| batch.inherited_bursts += 1)
            };
            let found = self.find_room(effects, (subtype, true), |_| write::place_of(&burst), take);
            self.last_pass.unplayed += usize::from(found.is_none());
        }
    }

    /// Gives back the memory of a peak that has passed. A full pass stands for `seconds`.
    fn shrink_after_peak(&mut self, seconds: f32) {
        let cooling: usize = self.batches.iter().flatten().map(|batch| batch.cooling).sum();
        let bytes = (self.entities.len() + cooling) * States::BYTES;
        // However long a step is, a peak is not over after only a few.
        let frames = ((seconds * 60.0).round() as u32).clamp(1, 10);
        if self.peak.has_passed_after(frames, bytes) {
            self.entities.shrink_to_fit();
            self.batches.iter_mut().flatten().for_each(FxBatch::shrink_to_fit);
            self.queue = Vec::new();
        }
    }

    fn count_down_slots(&mut self, scheduler: &Scheduler, seconds: f32) {
        let subtypes = &self.subtypes;
        scheduler.for_each(&mut self.batches, |batch| {
            if let Some(batch) = batch
                && let Some(defined) = &subtypes[usize::from(batch.subtype)]
            {
                with_default_float_mode(|| batch.count_down(seconds, defined.desc.cooldown));
            }
        });
    }

    /// Finds each queued FX a batch. This is serial, since its order decides slots and identities.
    fn register(&mut self, effects: &mut Effects, step: FxStep) {
        let mut queue = std::mem::take(&mut self.queue);
        queue.extend(self.entities.queued.iter().map(|row| row as u32));
        self.entities.queued.clear();
        if self.is_deterministic {
            queue.sort_unstable_by_key(|&row| self.entities.headers[row].unique_id);
        }
        for (index, &row) in queue.iter().enumerate() {
            if let Some(&later) = queue.get(index + prefetch::AHEAD / 2)
                && self.entities.headers[later].status == Status::Burst
            {
                self.entities.states.prefetch(later);
            }
            let is_played = match self.entities.headers[row].status {
                Status::Burst => self.register_burst(effects, row, step),
                Status::Waiting => self.register_attached(effects, row),
                Status::Bound(place) => {
                    self.renew(place);
                    true
                }
                Status::Free => unreachable!("a row leaves the queue when it is released"),
            };
            self.last_pass.unplayed += usize::from(!is_played);
        }
        queue.clear();
        self.queue = queue;
    }

    /// Returns false if the FX cannot be played. It then stays queued.
    fn register_attached(&mut self, effects: &mut Effects, row: u32) -> bool {
        let kind = (self.entities.headers[row].subtype, false);
        let place = |states: &States| states.parents[row as usize].position;
        let found = self.find_room(effects, kind, place, |batch, slots| batch.acquire(row, slots));
        let Some((batch, slot)) = found else {
            self.entities.queued.insert(row as usize);
            return false;
        };
        self.entities.headers[row].status = Status::Bound(BatchSlot { batch, slot });
        self.renew(BatchSlot { batch, slot });
        true
    }

    /// Gives a slot the next identity.
    fn renew(&mut self, place: BatchSlot) {
        let identity = self.next_identity.take();
        self.batch_of(place).renew(place.slot, identity);
    }

    /// Returns false if the burst cannot be played. Its row is freed either way.
    fn register_burst(&mut self, effects: &mut Effects, row: u32, step: FxStep) -> bool {
        let (state, subtype) =
            (self.entities.states.get(row as usize), self.entities.headers[row].subtype);
        let burst = write::burst(&state, subtype, Clock { elapsed: step.wait, ..step.clock() });
        let take = |batch: &mut FxBatch, most| batch.take_burst(burst, most);
        self.entities.remove(row);
        state.hidden
            || self
                .find_room(effects, (subtype, true), |_| state.carrier().position, take)
                .is_some()
    }

    /// Offers an FX to the batches of its subtype, from the cursor on, and then to a new batch near
    /// `place`. Returns the batch that takes it, or `None` if the effect has been removed or does not
    /// play that kind of FX.
    fn find_room<T>(
        &mut self,
        effects: &mut Effects,
        (subtype, is_burst): (u16, bool),
        place: impl Fn(&States) -> DVec3,
        mut offer: impl FnMut(&mut FxBatch, u32) -> Option<T>,
    ) -> Option<(u32, T)> {
        let kind = usize::from(is_burst);
        let Subtype { desc, batches, cursors, .. } =
            self.subtypes[usize::from(subtype)].as_mut().filter(|it| it.plays[kind])?;
        loop {
            if let Some(&index) = batches.get(cursors[kind]) {
                let batch =
                    self.batches[index as usize].as_mut().expect("it was listed in this pass");
                if let Some(taken) = offer(batch, desc.slots) {
                    batch.idle = 0.0;
                    return Some((index, taken));
                }
                cursors[kind] += 1;
                continue;
            }
            // An instance of its own lets each batch spawn on another thread.
            let origin = origin::snap(place(&self.entities.states));
            let there = InstanceDesc::at(Transform::from_translation(origin));
            let instance = effects.spawn(desc.effect, there.ticking(Ticking::Solo)).ok()?;
            self.first_free +=
                self.batches[self.first_free..].iter().take_while(|it| it.is_some()).count();
            self.batches.resize_with(self.batches.len().max(self.first_free + 1), || None);
            self.batches[self.first_free] = Some(FxBatch::new(subtype, instance, origin));
            batches.push(self.first_free as u32);
        }
    }

    fn release_idle_batches(&mut self, effects: &mut Effects, seconds: f32) {
        for index in 0..self.batches.len() {
            let Some(batch) = &self.batches[index] else { continue };
            let linger = self.subtype(batch.subtype).desc.linger;
            if batch.has_expired(linger, seconds) {
                effects.release(batch.instance).ok();
                self.batches[index] = None;
            }
        }
        while self.batches.pop_if(|batch| batch.is_none()).is_some() {}
    }

    /// Moves each instance towards its visible FX, once most of them are far from it.
    fn move_origins(&mut self, effects: &mut Effects) {
        for batch in self.batches.iter_mut().flatten() {
            let states = &self.entities.states;
            let visible = batch.holders().filter(|&row| !states.own[row].hidden);
            let attached = visible.map(|row| states.parents[row].position);
            let places = attached.chain(batch.bursts.iter().map(write::place_of));
            if let Some(origin) = origin::closer_to_most(batch.origin, places) {
                batch.origin = origin;
                effects.teleport(batch.instance, Transform::from_translation(origin)).ok();
            }
        }
    }

    /// Borrows each instance's array, and writes the FX straight into it.
    fn write_slots(&mut self, scheduler: &Scheduler, effects: &mut Effects, step: FxStep) {
        let (clock, simd) = (step.clock(), effects.simd());
        for batch in self.batches.iter_mut().flatten() {
            batch.progress = effects.swap_slots(batch.instance, &mut batch.array, clock);
        }
        let Entities { states, unique_ids, .. } = &mut self.entities;
        let (unique_ids, indices) = (Mutex::new(unique_ids), 0..self.batches.len());
        scheduler.for_each((&mut self.batches, indices), |(batch, index)| {
            // The other threads write batches meanwhile.
            if index == 0 {
                unique_ids.lock().purge();
            }
            if let Some(batch) = batch {
                with_default_float_mode(|| batch.write(simd, states, clock));
            }
        });
        for batch in self.batches.iter_mut().flatten() {
            effects.swap_slots(batch.instance, &mut batch.array, clock);
            self.last_pass.changed_bytes += std::mem::take(&mut batch.changed_bytes);
        }
        self.entities.states.end_pass();
    }

    fn deliver_bursts(&mut self, effects: &mut Effects) {
        for batch in self.batches.iter_mut().flatten().filter(|batch| !batch.bursts.is_empty()) {
            let FxStats { bursts, unplayed, .. } = &mut self.last_pass;
            let inherited = std::mem::take(&mut batch.inherited_bursts);
            let new = &batch.bursts[inherited..];
            let has_room = effects.announce_bursts(new);
            *(if has_room { bursts } else { unplayed }) += new.len();
            batch.bursts.truncate(if has_room { usize::MAX } else { inherited });
            effects.add_bursts(batch.instance, &batch.bursts);
            batch.will_play = true;
            batch.bursts.clear();
        }
    }
}
