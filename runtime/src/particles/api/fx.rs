//! What the FX processor does to the instances that play its batches.

use super::Effects;
use crate::effect::prediction::Clock;
use crate::particles::data::{BurstRow, EffectError, EffectId, InstanceId, Status, Table};

/// How far an instance has run since its FX slots were last written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    pub(crate) clock: Clock<f32>,
    /// Whether its time passes. If not, what it shows is too old to blend from.
    pub(crate) is_running: bool,
}

impl Effects {
    /// Whether an effect has an array of `Fx`, and whether it has a channel of `Bursts`.
    pub(crate) fn fx_tables(&self, effect: EffectId) -> Result<[bool; 2], EffectError> {
        let tables = self.registry.definition(effect)?.tables.iter().filter(|table| table.is_fx);
        Ok([true, false].map(|wanted| tables.clone().any(|table| table.holds_slots() == wanted)))
    }

    pub(crate) fn simd(&self) -> fearless_simd::Level {
        self.jobs.simd
    }

    pub(crate) fn declare_bursts(&mut self) -> Result<(), EffectError> {
        self.channels.declare_bursts()
    }

    /// Whether an instance is in flight. One that has been released is not.
    pub(crate) fn is_in_flight(&self, id: InstanceId) -> bool {
        matches!(self.idle_batch(id), Err(EffectError::InFlight))
    }

    /// Exchanges an instance's array of FX with `slots`, and its clock with `clock`. It does
    /// nothing if the instance is in flight, or has no such array.
    pub(crate) fn swap_slots(
        &mut self,
        id: InstanceId,
        slots: &mut Table,
        clock: Clock<f32>,
    ) -> Option<Progress> {
        let slot = self.instances.get(id).ok()?;
        let batch = self.batches.wake(slot.batch()).batch.as_mut()?;
        let clock = batch.swap_fx_slots(slot.row(), slots, clock)?;
        let instance = &batch.instances[slot.row()];
        Some(Progress {
            clock,
            is_running: !instance.is_held() && instance.status != Status::Complete,
        })
    }

    /// How many bursts an instance has yet to play.
    pub(crate) fn waiting_bursts(&self, id: InstanceId) -> usize {
        let given = self.idle_batch(id).map_or(0, |(batch, row)| batch.bursts(row).len());
        given + self.new_bursts.count(id)
    }

    /// Those bursts, in order.
    pub(crate) fn bursts(&self, id: InstanceId) -> impl Iterator<Item = BurstRow> {
        let given = self.idle_batch(id).into_iter().flat_map(|(batch, row)| batch.bursts(row));
        given.chain(self.new_bursts.of(id))
    }

    /// Adds bursts to the channel that any effect can read in the next frame. Returns false if it is full.
    pub(crate) fn announce_bursts(&mut self, bursts: &[BurstRow]) -> bool {
        // Between frames, no effect has read the last frame's rows yet.
        self.channels.add_bursts(usize::from(!self.frame.is_running()), bursts)
    }

    /// Has an instance that is not in flight play these bursts, from the next frame on.
    pub(crate) fn add_bursts(&mut self, id: InstanceId, bursts: &[BurstRow]) {
        if self.frame.is_running() {
            self.new_bursts.add(id, bursts);
        } else if let Ok(slot) = self.instances.get(id) {
            self.batches.wake(slot.batch()).add_bursts(slot.row(), bursts);
        }
    }
}
