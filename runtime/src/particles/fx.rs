//! What the FX processor does to the instances that play its batches.

use super::channels::BurstRow;
use super::instance::Status;
use super::tables::Table;
use super::{EffectError, EffectId, Effects, InstanceId};
use crate::effect::Cull;
use crate::effect::prediction::Clock;

/// How an instance has got on since its slots were last written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    pub(crate) clock: Clock<f32>,
    /// Whether its time passes. If not, what it shows is no place to blend from.
    pub(crate) is_running: bool,
}

impl Effects {
    /// Whether an effect has an array of `Fx`, and whether it has a channel of `Bursts`.
    pub(crate) fn fx_tables(&self, effect: EffectId) -> Result<[bool; 2], EffectError> {
        let tables = self.entry(effect)?.plan.definition.tables.iter().filter(|table| table.is_fx);
        Ok([true, false].map(|wanted| tables.clone().any(|table| table.holds_slots() == wanted)))
    }

    pub(crate) fn simd(&self) -> fearless_simd::Level {
        self.simd
    }

    pub(crate) fn declare_bursts(&mut self) -> Result<(), EffectError> {
        self.channels.declare_bursts()
    }

    /// Whether an instance is in flight. One that has been released is not.
    pub(crate) fn is_away(&self, id: InstanceId) -> bool {
        matches!(self.at_home(id), Err(EffectError::InFlight))
    }

    /// Exchanges an instance's array of FX with `slots`, and its clock with `clock`. It does
    /// nothing if the instance is not at home, or has no such array.
    pub(crate) fn swap_slots(
        &mut self,
        id: InstanceId,
        slots: &mut Table,
        clock: Clock<f32>,
    ) -> Option<Progress> {
        let slot = self.slot(id).ok()?;
        let (batch, row) = (self.shelves[slot.shelf as usize].batch.as_mut()?, slot.row as usize);
        let (table, first) = (batch.plan.definition.slots()?, batch.plan.definition.fx_clock()?);
        std::mem::swap(&mut batch.tables[table][row], slots);
        let [elapsed, age, period] = [0, 1, 2].map(|n| batch.rows.float(first + n, row));
        let words = [clock.elapsed, clock.age, clock.period].map(f32::to_bits);
        batch.rows.set_all(first..first + words.len(), row, &words);
        let instance = &batch.instances[row];
        let is_held =
            instance.paused || instance.time_scale == 0.0 || instance.culled == Some(Cull::Pause);
        let is_running = !is_held && instance.status != Status::Complete;
        Some(Progress { clock: Clock { elapsed, age, period }, is_running })
    }

    /// Whether an instance may have bursts still to play.
    pub(crate) fn has_bursts(&self, id: InstanceId) -> bool {
        self.channels.frames.iter().flatten().any(|rows| rows.shares.iter().any(|it| it.0 == id))
    }

    /// Has an instance play these bursts in the next frame, and says whether the channel had room.
    pub(crate) fn add_bursts(&mut self, id: InstanceId, bursts: &[BurstRow]) -> bool {
        // Between frames, no effect has read the last frame's rows yet.
        self.channels.add_bursts(usize::from(!self.is_in_frame), id, bursts)
    }
}
