//! Leads from an instance's id to its row in a batch, and moves instances between batches.
//!
//! The host may ask for another group or way of ticking at any time. The instance moves when the
//! next frame begins, so that it takes exactly one step in each frame.

use super::batch_slot::BatchSlot;
use super::batches::Batches;
use super::registry::Registry;
use crate::effect::ir;
use crate::particles::batch::{Command, LifeCall, Summary};
use crate::particles::data::{
    EffectError, EffectId, InstanceDesc, InstanceId, Pose, Status, Ticking,
};
use crate::slots::Slots;
use crate::tick::TickGroup;

/// Where an instance is, and where it is to be from the next frame on.
#[derive(Clone, Copy)]
pub(crate) struct InstanceSlot {
    batch: u32,
    row: u32,
    /// The group that the host set.
    pub(crate) requested: TickGroup,
    /// The group that it is to be in: `requested`, or the later one of a tick that it follows.
    pub(crate) group: TickGroup,
    /// How it is to tick. Its batch's slot says how it ticks now, and in which group.
    pub(crate) ticking: Ticking,
    pub(crate) auto_release: bool,
}

impl InstanceSlot {
    /// The index of its batch's slot.
    #[inline]
    pub(crate) fn batch(&self) -> usize {
        self.batch as usize
    }

    #[inline]
    pub(crate) fn row(&self) -> usize {
        self.row as usize
    }
}

#[derive(Default)]
pub(crate) struct Instances {
    slots: Slots<InstanceSlot>,
    /// The instances that are to move. One may be listed twice, or have been released since.
    migrations: Vec<InstanceId>,
    /// How many have been spawned. It seeds an instance to which the host gives no seed.
    spawned: u32,
    /// How many life-cycle calls have been made. Budgets tell the newest instances by it.
    calls: u32,
}

impl Instances {
    #[inline]
    pub(crate) fn get(&self, id: InstanceId) -> Result<InstanceSlot, EffectError> {
        match self.slots.get(id.0) {
            Some(slot) => Ok(*slot),
            None => Err(EffectError::StaleInstance),
        }
    }

    pub(crate) fn contains(&self, id: InstanceId) -> bool {
        self.slots.contains(id.0)
    }

    /// Every live instance, in order of index.
    pub(crate) fn ids(&self) -> impl Iterator<Item = InstanceId> {
        self.slots.ids().map(InstanceId)
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    /// The live instance whose id has this index.
    pub(super) fn id_at(&self, index: usize) -> Option<InstanceId> {
        self.slots.id(index as u32).map(InstanceId)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.migrations.shrink_to_fit();
    }

    /// The number of the latest life-cycle call. It wraps.
    pub(super) fn calls(&self) -> u32 {
        self.calls
    }

    /// Makes an instance, which does nothing until it is activated.
    pub(crate) fn spawn(
        &mut self,
        registry: &Registry,
        batches: &mut Batches,
        effect: EffectId,
        desc: InstanceDesc,
    ) -> Result<InstanceId, EffectError> {
        let InstanceDesc { group, ticking, auto_release, .. } = desc;
        let pose = Pose::new(&desc.transform)?;
        let (batch, row) = batches.claim(effect, registry.plan(effect)?, group, ticking);
        let id = InstanceId(self.slots.insert(InstanceSlot {
            batch: batch as u32,
            row: row as u32,
            requested: group,
            group,
            ticking,
            auto_release,
        }));
        self.spawned = self.spawned.wrapping_add(1);
        let seed = ir::hash(0x6c8e_9cf5, desc.seed.unwrap_or(self.spawned));
        // If the batch is in flight, this is what the host sees until it is back.
        let status = if desc.active { Status::Pending } else { Status::Complete };
        let slot = batches.wake(batch);
        slot.summaries[row] = Summary::idle(status);
        slot.send(row, Command::Occupy { id, pose, seed });
        Ok(id)
    }

    pub(crate) fn release(
        &mut self,
        batches: &mut Batches,
        id: InstanceId,
    ) -> Result<(), EffectError> {
        let slot = self.get(id)?;
        self.slots.vacate(id.0.index);
        batches.unclaim(slot.batch(), slot.row());
        Ok(())
    }

    /// Carries out a command on an instance, or queues it if the instance is in flight.
    #[inline]
    pub(crate) fn send(
        &self,
        batches: &mut Batches,
        id: InstanceId,
        command: Command,
    ) -> Result<(), EffectError> {
        let slot = self.get(id)?;
        batches.wake(slot.batch()).send(slot.row(), command);
        Ok(())
    }

    /// Numbers a life-cycle call and sends it. Returns the group that the instance is in.
    pub(crate) fn call(
        &mut self,
        batches: &mut Batches,
        id: InstanceId,
        call: LifeCall,
    ) -> Result<TickGroup, EffectError> {
        let slot = self.get(id)?;
        self.calls = self.calls.wrapping_add(1);
        let batch = batches.wake(slot.batch());
        batch.send(slot.row(), Command::Life(call, self.calls));
        Ok(batch.group)
    }

    /// Changes where an instance is to be, and has it moved if that calls for another batch.
    pub(crate) fn reassign(
        &mut self,
        id: InstanceId,
        change: impl FnOnce(&mut InstanceSlot),
    ) -> Result<(), EffectError> {
        let slot = self.slots.get_mut(id.0).ok_or(EffectError::StaleInstance)?;
        let before = (slot.group, slot.ticking);
        change(slot);
        if (slot.group, slot.ticking) != before {
            self.migrations.push(id);
        }
        Ok(())
    }

    /// Moves every instance that has been reassigned. No batch may be in flight.
    pub(crate) fn migrate_all(&mut self, registry: &Registry, batches: &mut Batches) {
        while let Some(id) = self.migrations.pop() {
            // The instance may have been released since.
            self.migrate(registry, batches, id, false).ok();
        }
    }

    /// Moves an instance into a batch of the group and the way of ticking that it is to have.
    pub(crate) fn migrate(
        &mut self,
        registry: &Registry,
        batches: &mut Batches,
        id: InstanceId,
        is_in_frame: bool,
    ) -> Result<(), EffectError> {
        let slot = self.get(id)?;
        let BatchSlot { group, ticking, ref batch, .. } = batches[slot.batch()];
        if (group, ticking) == (slot.group, slot.ticking) {
            return Ok(());
        }
        // Within a frame, an instance that ticks with it may have stepped already, or be about to.
        if batch.is_none() || (ticking != Ticking::Manual && is_in_frame) {
            return Err(EffectError::InFlight);
        }
        self.move_to_open_batch(registry, batches, id)
    }

    /// Moves an instance out of its batch, which is idle and not open to it.
    pub(super) fn move_to_open_batch(
        &mut self,
        registry: &Registry,
        batches: &mut Batches,
        id: InstanceId,
    ) -> Result<(), EffectError> {
        let slot = self.get(id)?;
        let effect = batches[slot.batch()].effect;
        let (to, row) = batches.claim(effect, registry.plan(effect)?, slot.group, slot.ticking);
        batches.copy_row((slot.batch(), slot.row()), (to, row));
        self.slots[id.0.index] = InstanceSlot { batch: to as u32, row: row as u32, ..slot };
        batches.unclaim(slot.batch(), slot.row());
        Ok(())
    }

    /// Has two live instances change places. Their batches differ, but not in effect, group or ticking.
    pub(super) fn swap(&mut self, batches: &mut Batches, a: InstanceId, b: InstanceId) {
        let (first, second) = (self.slots[a.0.index], self.slots[b.0.index]);
        batches.swap_rows((first.batch(), first.row()), (second.batch(), second.row()));
        self.slots[a.0.index] = InstanceSlot { batch: second.batch, row: second.row, ..first };
        self.slots[b.0.index] = InstanceSlot { batch: first.batch, row: first.row, ..second };
    }

    /// Checks that each id leads to a row of its own, and then that the batches agree.
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, registry: &Registry, batches: &Batches) {
        self.slots.validate(|_| false);
        let mut owners: Vec<_> = batches.iter().map(|it| vec![None; it.summaries.len()]).collect();
        for (id, slot) in self.slots.iter().map(|(id, slot)| (InstanceId(id), slot)) {
            let other = owners[slot.batch()][slot.row()].replace(id);
            assert_eq!(other, None, "{id:?} shares its row");
            let batch = &batches[slot.batch()];
            let is_placed = (batch.group, batch.ticking) == (slot.group, slot.ticking);
            assert!(is_placed || self.migrations.contains(&id), "{id:?} stays in the wrong batch");
        }
        batches.validate(registry, &owners);
    }
}
