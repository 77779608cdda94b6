//! Every batch, and the search for a row for a new instance.
//!
//! A batch holds instances of one effect, in one tick group, that tick in one way. It keeps its slot,
//! and its memory, until its effect is removed.

use super::batch_slot::BatchSlot;
#[cfg(any(test, feature = "validate"))]
use super::registry::Registry;
#[cfg(any(test, feature = "validate"))]
use crate::particles::data::InstanceId;
use crate::particles::data::{EffectId, Ticking};
use crate::particles::plan::Plan;
use crate::tick::TickGroup;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

const GROUPS: usize = TickGroup::ALL.len();

/// The slots of one effect that take new instances.
#[derive(Default)]
struct OpenSlots {
    /// For each tick group, the slots of batched instances that are not full.
    batched: [Vec<usize>; GROUPS],
    /// The empty slots that solo and manual instances have left. Any group may take one.
    single: Vec<usize>,
}

impl OpenSlots {
    fn list(&mut self, group: TickGroup, ticking: Ticking) -> &mut Vec<usize> {
        match ticking {
            Ticking::Batched => &mut self.batched[group as usize],
            Ticking::Solo | Ticking::Manual => &mut self.single,
        }
    }
}

pub(crate) struct Batches {
    slots: Vec<BatchSlot>,
    /// The slots of effects that have been removed.
    free: Vec<usize>,
    /// By the index of the effect's id.
    open: Vec<OpenSlots>,
    /// Slots of solo instances that were emptied in flight. They are listed when the frame ends.
    unlisted: Vec<usize>,
    /// How many instances each tick group has.
    populations: [usize; GROUPS],
    /// A slot with so many instances takes no more.
    pub(crate) batch_size: usize,
}

impl Default for Batches {
    fn default() -> Self {
        let (slots, free, open, unlisted, populations) = Default::default();
        Self { slots, free, open, unlisted, populations, batch_size: 64 }
    }
}

impl Batches {
    pub(crate) fn iter(&self) -> std::slice::Iter<'_, BatchSlot> {
        self.slots.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> std::slice::IterMut<'_, BatchSlot> {
        self.slots.iter_mut()
    }

    /// How many instances a tick group has.
    pub(crate) fn population(&self, group: TickGroup) -> usize {
        self.populations[group as usize]
    }

    /// Whether a job has any batch of this effect.
    pub(crate) fn is_in_flight(&self, effect: EffectId) -> bool {
        self.iter().any(|slot| slot.effect == effect && slot.batch.is_none())
    }

    pub(crate) fn add_effect(&mut self, effect: EffectId) {
        self.open.resize_with(self.open.len().max(effect.0.slot() + 1), OpenSlots::default);
    }

    /// Frees the slots of an effect that has no instances left.
    pub(crate) fn remove_effect(&mut self, effect: EffectId) {
        for (index, slot) in self.slots.iter_mut().enumerate().filter(|it| it.1.effect == effect) {
            slot.free();
            self.free.push(index);
        }
        self.unlisted.retain(|index| !self.free.contains(index));
        self.open[effect.0.slot()] = OpenSlots::default();
    }

    pub(super) fn reload(&mut self, effect: EffectId, plan: &Arc<Plan>) {
        self.iter_mut().filter(|slot| slot.effect == effect).for_each(|slot| slot.reload(plan));
    }

    /// Takes a row for an instance, in a new batch if none has room. Returns the slot and the row.
    pub(super) fn claim(
        &mut self,
        effect: EffectId,
        plan: &Arc<Plan>,
        group: TickGroup,
        ticking: Ticking,
    ) -> (usize, usize) {
        let open = self.open[effect.0.slot()].list(group, ticking);
        let index = open.pop().unwrap_or_else(|| {
            let slot = BatchSlot::new(effect, plan.clone(), group, ticking);
            let index = self.free.pop().unwrap_or(self.slots.len());
            match self.slots.get_mut(index) {
                Some(free) => *free = slot,
                None => self.slots.push(slot),
            }
            index
        });
        let slot = &mut self.slots[index];
        debug_assert_eq!(slot.effect, effect, "an effect lists the slot of another");
        (slot.group, slot.ticking) = (group, ticking);
        let row = slot.claim_row();
        slot.is_listed = ticking == Ticking::Batched && slot.occupied() < self.batch_size;
        if slot.is_listed {
            open.push(index);
        }
        self.populations[group as usize] += 1;
        (index, row)
    }

    /// Empties a row, for another instance to claim.
    pub(super) fn unclaim(&mut self, index: usize, row: usize) {
        let slot = &mut self.slots[index];
        slot.free_row(row);
        self.populations[slot.group as usize] -= 1;
        if !slot.is_listed && slot.occupied() < self.batch_size {
            self.list(index);
        }
    }

    /// Opens a slot to new instances. That of a solo instance must wait while it is in flight: its
    /// next owner could be meant for another group, or for the host to advance at once.
    fn list(&mut self, index: usize) {
        let slot = &mut self.slots[index];
        if slot.ticking != Ticking::Batched && slot.batch.is_none() {
            return self.unlisted.push(index);
        }
        slot.is_listed = true;
        self.open[slot.effect.0.slot()].list(slot.group, slot.ticking).push(index);
    }

    /// Notes that the game has been paused for a group's instances, unless the host advances them.
    pub(crate) fn note_pause(&mut self, group: TickGroup) {
        let slots = self.iter_mut().filter(|it| it.group == group && it.ticking != Ticking::Manual);
        slots.filter_map(|slot| slot.batch.as_mut()).for_each(|batch| batch.note_pause());
    }

    pub(crate) fn end_frame(&mut self) {
        while let Some(index) = self.unlisted.pop() {
            self.list(index);
        }
    }

    /// Copies an instance into a row that has just been claimed. Each is a slot and a row.
    pub(super) fn copy_row(&mut self, (from, old_row): (usize, usize), (to, row): (usize, usize)) {
        let [old, new] = self.slots.get_disjoint_mut([from, to]).expect("it moves to another slot");
        debug_assert!(old.batch.is_some() && new.batch.is_some(), "an instance moves in flight");
        if let (Some(source), Some(batch)) = (&old.batch, &mut new.batch) {
            batch.copy_row(row, source, old_row);
            new.summaries[row] = old.summaries[old_row];
        }
    }

    /// `owners` has, for each slot and row, the instance whose id leads there.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, registry: &Registry, owners: &[Vec<Option<InstanceId>>]) {
        // For each slot, the lists that have it: by their effect, and their group if they have one.
        let mut lists = vec![Vec::new(); self.slots.len()];
        for (effect, open) in self.open.iter().enumerate() {
            let batched = open.batched.iter().zip(TickGroup::ALL.map(Some));
            for (list, group) in batched.chain([(&open.single, None)]) {
                list.iter().for_each(|&index| lists[index].push((effect, group)));
            }
        }
        let times = |list: &[usize], index| list.iter().filter(|&&other| other == index).count();
        let mut populations = [0; GROUPS];
        for (index, slot) in self.iter().enumerate() {
            slot.validate(&owners[index]);
            populations[slot.group as usize] += slot.occupied();
            let (plan, is_batched) = (registry.plan(slot.effect), slot.ticking == Ticking::Batched);
            let own = (slot.effect.0.slot(), is_batched.then_some(slot.group));
            assert_eq!(
                lists[index],
                slot.is_listed.then_some(own).as_slice(),
                "the lists that have slot {index}"
            );
            assert_eq!(
                times(&self.free, index),
                plan.is_err().into(),
                "slot {index} on the free list"
            );
            let waits = plan.is_ok() && !slot.is_listed && slot.occupied() == 0;
            assert_eq!(
                times(&self.unlisted, index),
                waits.into(),
                "slot {index} among those to list"
            );
            assert!(
                is_batched || slot.occupied() + usize::from(slot.is_listed) <= 1,
                "the solo slot {index} is shared"
            );
            match (plan, &slot.batch) {
                (Ok(plan), Some(batch)) => {
                    assert!(Arc::ptr_eq(plan, &batch.plan), "batch {index} runs an old plan")
                }
                (Ok(_), None) => {}
                (Err(_), batch) => assert!(
                    batch.is_none() && slot.occupied() == 0,
                    "the free slot {index} is in use"
                ),
            }
        }
        assert_eq!(self.populations, populations, "the instances in each tick group");
    }
}

impl Index<usize> for Batches {
    type Output = BatchSlot;

    #[inline]
    fn index(&self, index: usize) -> &BatchSlot {
        &self.slots[index]
    }
}

impl IndexMut<usize> for Batches {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut BatchSlot {
        &mut self.slots[index]
    }
}
