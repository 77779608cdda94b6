//! Every batch, which of them frames look at, and the search for a row for a new instance.
//!
//! A batch holds instances of one effect, in one tick group, that tick in one way. It is *awake* from
//! any change until the end of a frame in which all its instances are at rest, and frames look at no
//! other batch. It keeps its memory until its effect is removed, or a peak of that effect has passed.
//! Then it is *retired*: it takes no new instance, and is freed once `compaction` has emptied it.

use super::batch_slot::BatchSlot;
#[cfg(any(test, feature = "validate"))]
use super::registry::Registry;
use crate::particles::batch::Batch;
#[cfg(any(test, feature = "validate"))]
use crate::particles::data::InstanceId;
use crate::particles::data::{EffectId, Ticking};
use crate::particles::plan::Plan;
use crate::peak::Peak;
use crate::slots::push_lean;
use crate::tick::TickGroup;
use framewright_shaders::internal::Marks;
use std::cmp::Reverse;
use std::ops::Index;
use std::sync::Arc;

const GROUPS: usize = TickGroup::ALL.len();
/// An effect's last batch stays awake for so many frames more. While its emitters are in the packets,
/// a renderer keeps their buffers for the next instance that starts.
const LINGERING_FRAMES: u8 = 100;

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

/// The slots of one effect.
#[derive(Default)]
struct EffectSlots {
    /// In no order. Each slot knows its place here.
    all: Vec<usize>,
    open: OpenSlots,
    /// How many are awake.
    awake: usize,
    /// The sum of the slots' `counted_bytes`.
    bytes: usize,
    peak: Peak,
    /// Working memory: it holds an instance while two change places.
    spare: Option<Box<Batch>>,
}

#[derive(Default)]
pub(crate) struct Batches {
    /// The last is not free.
    slots: Vec<BatchSlot>,
    free: Marks,
    awake: Marks,
    /// By the index of the effect's id.
    effects: Vec<EffectSlots>,
    /// The indices of the effects whose use of memory may have changed, or whose peak is passing.
    watched: Marks,
    /// The retired slots, from the last to be emptied. One may have been freed since.
    retired: Vec<usize>,
    /// How many instances each tick group has.
    populations: [usize; GROUPS],
    /// How many slots have an instance.
    occupied: usize,
    /// A slot with so many instances takes no more. It is 64 unless the host has set it.
    pub(crate) batch_size: Option<usize>,
    /// Working memory: a copy of a set of indices that changes while it is walked.
    indices: Vec<usize>,
}

impl Batches {
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn iter(&self) -> std::slice::Iter<'_, BatchSlot> {
        self.slots.iter()
    }

    /// The slots that are awake, with their indices, in order. All others hold only complete instances.
    pub(crate) fn awake(&self) -> impl Iterator<Item = (usize, &BatchSlot)> {
        self.awake.iter().map(|index| (index, &self.slots[index]))
    }

    /// Calls `change` for the same.
    pub(crate) fn for_each_awake(&mut self, mut change: impl FnMut(usize, &mut BatchSlot)) {
        self.awake.iter().for_each(|index| change(index, &mut self.slots[index]));
    }

    /// Wakes a slot, to change it.
    #[inline]
    pub(crate) fn wake(&mut self, index: usize) -> &mut BatchSlot {
        if !self.slots[index].is_awake {
            self.set_awake(index, true);
        }
        &mut self.slots[index]
    }

    #[cold]
    fn set_awake(&mut self, index: usize, is_awake: bool) {
        let slot = &mut self.slots[index];
        let (effect, was_awake) = (slot.effect.0.slot(), slot.is_awake);
        (slot.is_awake, slot.resting_frames) = (is_awake, 0);
        self.effects[effect].awake += usize::from(is_awake);
        self.effects[effect].awake -= usize::from(was_awake);
        if is_awake {
            self.awake.insert(index);
            self.watched.insert(effect);
        } else {
            self.awake.remove(index);
        }
    }

    /// How many instances a tick group has.
    pub(crate) fn population(&self, group: TickGroup) -> usize {
        self.populations[group as usize]
    }

    /// How many batches have an instance.
    pub(crate) fn occupied(&self) -> usize {
        self.occupied
    }

    /// The indices of an effect's slots, by their `place`.
    pub(crate) fn of_effect(&self, effect: EffectId) -> &[usize] {
        &self.effects[effect.0.slot()].all
    }

    /// The slot with this index, if it is awake.
    pub(super) fn get_awake(&self, index: usize) -> Option<&BatchSlot> {
        self.slots.get(index).filter(|slot| slot.is_awake)
    }

    /// Whether a job has any batch of this effect.
    pub(crate) fn is_in_flight(&self, effect: EffectId) -> bool {
        self.of_effect(effect).iter().any(|&index| self.slots[index].batch.is_none())
    }

    pub(crate) fn add_effect(&mut self, effect: EffectId) {
        self.effects.resize_with(self.effects.len().max(effect.0.slot() + 1), EffectSlots::default);
    }

    /// Frees the slots of an effect that has no instances left.
    pub(crate) fn remove_effect(&mut self, effect: EffectId) {
        while let Some(&index) = self.effects[effect.0.slot()].all.last() {
            self.free(index);
        }
        self.effects[effect.0.slot()] = EffectSlots::default();
    }

    /// Frees an empty slot, which no list of open slots may be left with.
    pub(super) fn free(&mut self, index: usize) {
        self.set_awake(index, false);
        let BatchSlot { effect, place, counted_bytes, .. } = self.slots[index];
        let effect = &mut self.effects[effect.0.slot()];
        effect.bytes -= counted_bytes;
        effect.all.swap_remove(place);
        if let Some(&moved) = effect.all.get(place) {
            self.slots[moved].place = place;
        }
        if effect.all.capacity() > 4 * effect.all.len() {
            effect.all.shrink_to_fit();
        }
        self.slots[index].free();
        self.free.insert(index);
        while self.slots.len().checked_sub(1).is_some_and(|last| self.free.contains(last)) {
            self.slots.pop();
            self.free.remove(self.slots.len());
        }
        if self.slots.capacity() > 4 * self.slots.len() {
            self.slots.shrink_to_fit();
            self.indices = Vec::new();
        }
    }

    pub(super) fn reload(&mut self, effect: EffectId, plan: &Arc<Plan>) {
        let effect = &mut self.effects[effect.0.slot()];
        effect.spare = None;
        effect.all.iter().for_each(|&index| self.slots[index].reload(plan));
    }

    fn has_room(&self, index: usize) -> bool {
        let slot = &self.slots[index];
        let most = if slot.ticking == Ticking::Batched { self.batch_size.unwrap_or(64) } else { 1 };
        slot.occupied() < most
    }

    /// Takes a row for an instance, in a new batch if none has room. Returns the slot and the row.
    pub(super) fn claim(
        &mut self,
        effect: EffectId,
        plan: &Arc<Plan>,
        group: TickGroup,
        ticking: Ticking,
    ) -> (usize, usize) {
        let own = &mut self.effects[effect.0.slot()];
        let index = own.open.list(group, ticking).pop().unwrap_or_else(|| {
            let slot = BatchSlot::new(effect, own.all.len(), plan.clone(), group, ticking);
            let index = self.free.iter().next().unwrap_or(self.slots.len());
            self.free.remove(index);
            match self.slots.get_mut(index) {
                Some(free) => *free = slot,
                None => _ = push_lean(&mut self.slots, slot),
            }
            own.all.push(index);
            index
        });
        self.occupied += usize::from(self.slots[index].occupied() == 0);
        let slot = self.wake(index);
        debug_assert_eq!(slot.effect, effect, "an effect lists the slot of another");
        (slot.group, slot.ticking, slot.is_listed) = (group, ticking, false);
        let row = slot.claim_row();
        self.populations[group as usize] += 1;
        self.list_if_open(index);
        (index, row)
    }

    /// Empties a row, for another instance to claim.
    pub(super) fn unclaim(&mut self, index: usize, row: usize) {
        self.wake(index).free_row(row);
        self.populations[self.slots[index].group as usize] -= 1;
        self.occupied -= usize::from(self.slots[index].occupied() == 0);
        self.list_if_open(index);
    }

    /// Opens a slot to new instances. That of a solo instance must wait while it is in flight: its
    /// next owner could be meant for another group, or for the host to advance at once.
    fn list_if_open(&mut self, index: usize) {
        let slot = &self.slots[index];
        let must_wait = slot.ticking != Ticking::Batched && slot.batch.is_none();
        if !(slot.is_listed || slot.is_retired || must_wait) && self.has_room(index) {
            self.effects[slot.effect.0.slot()].open.list(slot.group, slot.ticking).push(index);
            self.slots[index].is_listed = true;
        }
    }

    /// Notes that the game has been paused for these groups' instances, unless the host advances them.
    pub(crate) fn note_pause(&mut self, is_paused: impl Fn(TickGroup) -> bool) {
        self.for_each_awake(|_, slot| {
            if is_paused(slot.group) && slot.ticking != Ticking::Manual {
                slot.batch.iter_mut().for_each(|batch| batch.note_pause());
            }
        });
    }

    /// Puts the batches that are at rest to sleep, and retires those of effects whose peak has passed.
    /// No batch may be in flight.
    pub(crate) fn end_frame(&mut self) {
        let mut indices = std::mem::take(&mut self.indices);
        indices.extend(self.awake.iter());
        for index in indices.drain(..) {
            self.list_if_open(index);
            let slot = &mut self.slots[index];
            let (effect, is_at_rest) = (&mut self.effects[slot.effect.0.slot()], slot.settle());
            effect.bytes += slot.bytes();
            effect.bytes -= slot.counted_bytes;
            slot.counted_bytes = slot.bytes();
            slot.resting_frames = if is_at_rest { slot.resting_frames + 1 } else { 0 };
            let lingers = effect.awake == 1 && slot.resting_frames < LINGERING_FRAMES;
            if is_at_rest && !(lingers && slot.occupied() > 0) {
                self.set_awake(index, false);
            }
        }
        indices.extend(self.watched.iter());
        for index in indices.drain(..) {
            let effect = &mut self.effects[index];
            let has_passed = effect.peak.has_passed(effect.bytes);
            if effect.awake == 0 && !effect.peak.is_passing() {
                self.watched.remove(index);
            }
            if has_passed {
                self.retire(index);
            }
        }
        self.indices = indices;
    }

    /// Retires every slot of the effect with this index.
    fn retire(&mut self, effect: usize) {
        let effect = &mut self.effects[effect];
        (effect.open, effect.spare) = Default::default();
        let first = self.retired.len();
        for &index in &effect.all {
            let slot = &mut self.slots[index];
            self.retired.extend((!slot.is_retired).then_some(index));
            (slot.is_listed, slot.is_retired) = (false, true);
        }
        // Empty slots go first, so that the new batches get low indices and the list can shrink.
        let order = |&index: &usize| Reverse((self.slots[index].occupied() > 0, index));
        self.retired[first..].sort_unstable_by_key(order);
    }

    /// About how many slots are retired.
    pub(super) fn retired(&self) -> usize {
        self.retired.len()
    }

    /// A retired slot, for the caller to empty and free.
    pub(super) fn next_retired(&mut self) -> Option<usize> {
        while let Some(index) = self.retired.pop() {
            if self.slots.get(index).is_some_and(|slot| slot.is_retired) {
                return Some(index);
            }
        }
        self.retired = Vec::new();
        None
    }

    /// Copies an instance into a row that has just been claimed. Each is a slot and a row.
    pub(super) fn copy_row(&mut self, (from, old_row): (usize, usize), (to, row): (usize, usize)) {
        let [old, new] = self.slots.get_disjoint_mut([from, to]).expect("it moves to another slot");
        debug_assert!(old.batch.is_some() && new.batch.is_some(), "an instance moves in flight");
        if let Some(source) = &old.batch {
            new.replace_row(row, source, old_row, old.summaries[old_row]);
        }
    }

    /// Has two instances of one effect change places. Each is a slot and a row.
    pub(super) fn swap_rows(&mut self, (a, a_row): (usize, usize), (b, b_row): (usize, usize)) {
        for index in [a, b] {
            self.wake(index);
        }
        let (slot, summary) = (&self.slots[b], self.slots[b].summaries[b_row]);
        let (effect, Some(batch)) = (slot.effect.0.slot(), &slot.batch) else { return };
        let spare = self.effects[effect].spare.take();
        let mut spare = spare.unwrap_or_else(|| Box::new(Batch::new(batch.plan.clone())));
        spare.copy_row(0, batch, b_row);
        self.copy_row((a, a_row), (b, b_row));
        self.slots[a].replace_row(a_row, &spare, 0, summary);
        self.effects[effect].spare = Some(spare);
    }

    /// `owners` has, for each slot and row, the instance whose id leads there.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, registry: &Registry, owners: &[Vec<Option<InstanceId>>]) {
        // For each slot, the lists that have it: by their effect, and their group if they have one.
        let mut lists = vec![Vec::new(); self.slots.len()];
        for (number, effect) in self.effects.iter().enumerate() {
            let batched = effect.open.batched.iter().zip(TickGroup::ALL.map(Some));
            for (list, group) in batched.chain([(&effect.open.single, None)]) {
                list.iter().for_each(|&index| lists[index].push((number, group)));
            }
            let slots = effect.all.iter().map(|&index| &self.slots[index]);
            let places = slots.clone().map(|slot| (slot.effect.0.slot(), slot.place));
            assert!(places.eq((0..effect.all.len()).map(|it| (number, it))), "an effect's slots");
            let awake = slots.clone().filter(|slot| slot.is_awake).count();
            let bytes = slots.map(|slot| slot.counted_bytes).sum();
            assert_eq!((effect.awake, effect.bytes), (awake, bytes), "the totals of an effect");
            assert!(awake == 0 || self.watched.contains(number), "an effect is not watched");
        }
        let (mut populations, mut retired) = ([0; GROUPS], Marks::default());
        retired.extend(self.retired.iter().copied());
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
            assert_eq!(self.free.contains(index), plan.is_err(), "slot {index} on the free list");
            assert_eq!(self.awake.contains(index), slot.is_awake, "slot {index} among the awake");
            assert!(!slot.is_retired || retired.contains(index), "slot {index} is never emptied");
            assert!(
                slot.occupied() > 0
                    || slot.is_listed
                    || slot.is_retired
                    || slot.is_awake
                    || plan.is_err(),
                "the empty slot {index} is never listed"
            );
            assert!(
                is_batched || slot.occupied() + usize::from(slot.is_listed) <= 1,
                "the solo slot {index} is shared"
            );
            match (plan, &slot.batch) {
                (Ok(plan), Some(batch)) => {
                    assert!(Arc::ptr_eq(plan, &batch.plan), "batch {index} runs an old plan");
                    assert!(slot.is_awake || batch.is_at_rest(), "batch {index} sleeps, with work");
                }
                (Ok(_), None) => assert!(slot.is_awake, "batch {index} sleeps in flight"),
                (Err(_), batch) => assert!(
                    batch.is_none() && slot.occupied() == 0,
                    "the free slot {index} is in use"
                ),
            }
        }
        assert_eq!(self.populations, populations, "the instances in each tick group");
        let occupied = self.iter().filter(|slot| slot.occupied() > 0).count();
        assert_eq!(self.occupied, occupied, "the count of batches");
    }
}

impl Index<usize> for Batches {
    type Output = BatchSlot;

    #[inline]
    fn index(&self, index: usize) -> &BatchSlot {
        &self.slots[index]
    }
}
