//! The store behind every generational id: slots are reused, and ids never are.
//!
//! A slot keeps its generation beside its value, so one cache line both checks an id and answers
//! it. An owner with more data for each object keeps that in lists of its own, by the same
//! index.

use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};

use framewright_shaders::internal::{Marks, PAGE};

use crate::id::{Generation, RawId};

/// An index that no slot has. It ends a list that is linked by index.
pub(crate) const NONE: u32 = u32::MAX;

/// Appends `item` and returns its index. The list grows by a sixteenth, where `Vec` would double,
/// because with a million objects the spare capacity would cost as much as they do.
pub(crate) fn push_lean<T>(list: &mut Vec<T>, item: T) -> u32 {
    if list.len() == list.capacity() {
        list.reserve_exact(list.len() / 16 + 8);
    }
    assert!(list.len() < NONE as usize, "more than 2^32 objects of one kind");
    list.push(item);
    (list.len() - 1) as u32
}

/// The free slots of a store. Its type decides the order in which they are reused.
pub(crate) trait FreeList: Default {
    fn push(&mut self, index: u32);
    fn pop(&mut self) -> Option<u32>;
    fn iter(&self) -> impl Iterator<Item = u32>;
}

/// Reuses the slot that was freed last, whose memory is the most likely to be in the cache.
#[derive(Debug, Default)]
pub(crate) struct LastFreedFirst(Vec<u32>);

impl FreeList for LastFreedFirst {
    #[inline]
    fn push(&mut self, index: u32) {
        self.0.push(index);
    }

    #[inline]
    fn pop(&mut self) -> Option<u32> {
        self.0.pop()
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }
}

/// Reuses the lowest free slot, which keeps the GPU's arrays short and dense.
#[derive(Debug, Default)]
pub(crate) struct LowestFirst {
    free: Marks,
    /// No free slot lies below this.
    search_from: usize,
}

impl FreeList for LowestFirst {
    fn push(&mut self, index: u32) {
        self.free.insert(index as usize);
        self.search_from = self.search_from.min(index as usize);
    }

    fn pop(&mut self) -> Option<u32> {
        let lowest = self.free.iter_from(self.search_from).next();
        self.search_from = lowest.unwrap_or(NONE as usize);
        self.free.remove(lowest?);
        lowest.map(|index| index as u32)
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.free.iter().map(|index| index as u32)
    }
}

/// One place in a store. While it is free, it keeps the value of its last occupant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot<T> {
    generation: Generation,
    pub(crate) value: T,
}

impl<T> Slot<T> {
    #[inline(always)]
    pub(crate) fn is_occupied(&self) -> bool {
        self.generation.is_occupied()
    }

    /// The id of its occupant, given that this is slot `index`. That of a free slot is stale.
    #[inline(always)]
    pub(crate) fn id(&self, index: u32) -> RawId {
        self.generation.id(index)
    }
}

/// Where a store keeps its slots.
pub(crate) trait Storage<T>: Default {
    fn len(&self) -> usize;
    fn slot(&self, index: usize) -> Option<&Slot<T>>;
    fn slot_mut(&mut self, index: usize) -> Option<&mut Slot<T>>;
    /// Returns the new slot's index.
    fn append(&mut self, slot: Slot<T>) -> u32;
}

impl<T> Storage<T> for Vec<Slot<T>> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Option<&Slot<T>> {
        self.get(index)
    }

    #[inline(always)]
    fn slot_mut(&mut self, index: usize) -> Option<&mut Slot<T>> {
        self.get_mut(index)
    }

    fn append(&mut self, slot: Slot<T>) -> u32 {
        push_lean(self, slot)
    }
}

/// Slots in pages, so that a store of millions grows without copying them.
#[derive(Debug, Default)]
pub(crate) struct Paged(Vec<Vec<Slot<()>>>);

impl Storage<()> for Paged {
    fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * PAGE + last.len())
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Option<&Slot<()>> {
        self.0.get(index / PAGE)?.get(index % PAGE)
    }

    #[inline(always)]
    fn slot_mut(&mut self, index: usize) -> Option<&mut Slot<()>> {
        self.0.get_mut(index / PAGE)?.get_mut(index % PAGE)
    }

    fn append(&mut self, slot: Slot<()>) -> u32 {
        let index = self.len();
        self.0.resize_with(index / PAGE + 1, Vec::new);
        self.0[index / PAGE].push(slot);
        index as u32
    }
}

/// Values behind generational ids.
///
/// `get` checks an id. Indexing by a bare `u32` checks only the bounds, and reaches free slots too.
#[derive(Debug)]
pub(crate) struct Slots<T, F = LastFreedFirst, S = Vec<Slot<T>>> {
    slots: S,
    values: PhantomData<T>,
    free: F,
    occupied: usize,
}

impl<T, F: Default, S: Default> Default for Slots<T, F, S> {
    fn default() -> Self {
        Self { slots: S::default(), values: PhantomData, free: F::default(), occupied: 0 }
    }
}

impl<T, F> Slots<T, F> {
    /// Every slot that has ever been used, by index.
    #[inline(always)]
    pub(crate) fn as_slice(&self) -> &[Slot<T>] {
        &self.slots
    }

    #[inline(always)]
    pub(crate) fn as_mut_slice(&mut self) -> &mut [Slot<T>] {
        &mut self.slots
    }
}

impl<T, F: FreeList, S: Storage<T>> Slots<T, F, S> {
    /// How many slots are occupied.
    pub(crate) fn len(&self) -> usize {
        self.occupied
    }

    /// How many slots have ever been used.
    pub(crate) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// Whether the next value would go into a slot below `limit`, if all so far have.
    pub(crate) fn has_room_below(&self, limit: usize) -> bool {
        self.slots.len() < limit || self.free.iter().next().is_some()
    }

    #[inline(always)]
    fn slot(&self, index: u32) -> &Slot<T> {
        self.slots.slot(index as usize).expect("the slot has been used")
    }

    #[inline(always)]
    fn slot_mut(&mut self, index: u32) -> &mut Slot<T> {
        self.slots.slot_mut(index as usize).expect("the slot has been used")
    }

    /// Puts a value into a free slot, or into a new one at the end if none is free.
    pub(crate) fn insert(&mut self, value: T) -> RawId {
        self.insert_with(|_| value)
    }

    /// The same, for a value that depends on what the slot's last occupant has left there.
    pub(crate) fn insert_with(&mut self, make: impl FnOnce(Option<&T>) -> T) -> RawId {
        let index = if let Some(index) = self.free.pop() {
            self[index] = make(Some(&self[index]));
            index
        } else {
            let slot = Slot { generation: Generation::default(), value: make(None) };
            self.slots.append(slot)
        };
        self.occupied += 1;
        self.slot_mut(index).generation.occupy(index)
    }

    /// Makes the id of an occupied slot stale, and frees the slot.
    pub(crate) fn vacate(&mut self, index: u32) {
        self.expire(index);
        self.recycle(index);
    }

    /// Makes the id of an occupied slot stale. The slot is not reused until it is recycled.
    pub(crate) fn expire(&mut self, index: u32) {
        _ = self.slot_mut(index).generation.vacate();
        self.occupied -= 1;
    }

    /// Frees a slot that has expired, unless its generations have run out.
    #[inline]
    pub(crate) fn recycle(&mut self, index: u32) {
        let generation = self.slot(index).generation;
        debug_assert!(!generation.is_occupied());
        if !generation.is_retired() {
            self.free.push(index);
        }
    }

    #[inline]
    pub(crate) fn get(&self, id: RawId) -> Option<&T> {
        let slot = self.slots.slot(id.slot())?;
        slot.generation.admits(id).then_some(&slot.value)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: RawId) -> Option<&mut T> {
        let slot = self.slots.slot_mut(id.slot())?;
        slot.generation.admits(id).then_some(&mut slot.value)
    }

    #[inline]
    pub(crate) fn contains(&self, id: RawId) -> bool {
        self.get(id).is_some()
    }

    /// The id of the occupant of slot `index`, if it has one.
    #[inline]
    pub(crate) fn id(&self, index: u32) -> Option<RawId> {
        self.slots.slot(index as usize).filter(|slot| slot.is_occupied()).map(|slot| slot.id(index))
    }

    /// The occupants in order of index. It stops at the last, however many free slots follow.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (RawId, &T)> {
        let occupied = (0..self.slots.len() as u32)
            .map(|index| (self.slot(index), index))
            .filter(|(slot, _)| slot.is_occupied());
        occupied.take(self.occupied).map(|(slot, index)| (slot.id(index), &slot.value))
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = RawId> {
        self.iter().map(|(id, _)| id)
    }

    /// Checks that each slot is exactly one of occupied, free, retired, or `held` by the owner
    /// between [`expire`](Self::expire) and [`recycle`](Self::recycle).
    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn validate(&self, held: impl Fn(&T) -> bool) {
        let mut listed = vec![0; self.slots.len()];
        self.free.iter().for_each(|index| listed[index as usize] += 1);
        let mut occupied = 0;
        for (index, listed) in listed.into_iter().enumerate() {
            let Slot { generation, value } = self.slot(index as u32);
            let is_free = !(generation.is_occupied() || generation.is_retired() || held(value));
            assert_eq!(listed, u32::from(is_free), "slot {index} on the free list");
            occupied += usize::from(generation.is_occupied());
        }
        assert_eq!(self.occupied, occupied, "the count of occupied slots");
    }
}

impl<T> Slots<T> {
    /// Makes room on the free list for every slot, so that vacating them does not allocate.
    pub(crate) fn reserve_free_list(&mut self) {
        self.free.0.reserve_exact(self.slots.capacity() - self.free.0.len());
    }

    /// Has the slots that are free now reused lowest first, whenever they were freed.
    pub(crate) fn sort_free_list(&mut self) {
        self.free.0.sort_unstable_by(|a, b| b.cmp(a));
    }
}

impl<T, F: FreeList, S: Storage<T>> Index<u32> for Slots<T, F, S> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.slot(index).value
    }
}

impl<T, F: FreeList, S: Storage<T>> IndexMut<u32> for Slots<T, F, S> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.slot_mut(index).value
    }
}

/// More data for each slot of a store, kept apart so that the store's own records stay small.
#[derive(Debug)]
pub(crate) struct BySlot<T>(Vec<T>);

impl<T> Default for BySlot<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> BySlot<T> {
    /// Sets the value of a slot that has one, or of the first that has none.
    pub(crate) fn set(&mut self, index: u32, value: T) {
        debug_assert!(index as usize <= self.0.len());
        match self.0.get_mut(index as usize) {
            Some(old) => *old = value,
            None => _ = push_lean(&mut self.0, value),
        }
    }

    /// The value of any slot. The list grows with default values to reach it.
    #[inline]
    pub(crate) fn get_or_grow(&mut self, index: u32) -> &mut T
    where
        T: Default,
    {
        while self.0.len() <= index as usize {
            push_lean(&mut self.0, T::default());
        }
        &mut self[index]
    }
}

impl<T> Deref for BySlot<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> Index<u32> for BySlot<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> IndexMut<u32> for BySlot<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

/// A store for values that own something. A value leaves with its id, so a free slot holds `None`.
pub(crate) type Pool<T, F = LastFreedFirst> = Slots<Option<T>, F>;

impl<T, F: FreeList> Pool<T, F> {
    pub(crate) fn add(&mut self, value: T) -> RawId {
        self.insert(Some(value))
    }

    pub(crate) fn remove(&mut self, id: RawId) -> Option<T> {
        let value = self.get_mut(id)?.take();
        self.vacate(id.index);
        value
    }

    #[inline]
    pub(crate) fn value(&self, id: RawId) -> Option<&T> {
        self.get(id)?.as_ref()
    }

    #[inline]
    pub(crate) fn value_mut(&mut self, id: RawId) -> Option<&mut T> {
        self.get_mut(id)?.as_mut()
    }

    /// The occupant of slot `index`. Any index is allowed.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<&T> {
        self.slots.slot(index as usize)?.value.as_ref()
    }

    /// The same, with its id.
    #[inline]
    pub(crate) fn at_mut(&mut self, index: u32) -> Option<(RawId, &mut T)> {
        let slot = self.slots.slot_mut(index as usize)?;
        Some((slot.id(index), slot.value.as_mut()?))
    }

    /// The occupants in order of index.
    pub(crate) fn values(&self) -> impl Iterator<Item = (RawId, &T)> {
        self.iter().filter_map(|(id, value)| Some((id, value.as_ref()?)))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = (RawId, &mut T)> {
        let slots = self.slots.iter_mut().zip(0..);
        let values = slots.filter_map(|(slot, index)| Some((slot.id(index), slot.value.as_mut()?)));
        values.take(self.occupied)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Inserts, vacates, expires and recycles at random. `next` picks the model's next slot among
    /// those that are free, which are listed in the order that they were freed.
    fn follow_the_model<F: FreeList>(steps: &[(u8, usize)], next: fn(&[u32]) -> Option<&u32>) {
        let mut slots = Slots::<usize, F>::default();
        let (mut live, mut ever) = (BTreeMap::new(), BTreeSet::new());
        let (mut free, mut held) = (Vec::new(), Vec::new());
        let mut last_values = Vec::new();
        for (value, &(action, nth)) in steps.iter().enumerate() {
            match (action, live.keys().nth(nth % live.len().max(1)).copied()) {
                (0..4, _) => {
                    let index = next(&free).copied().unwrap_or(last_values.len() as u32);
                    assert_eq!(slots.has_room_below(last_values.len()), !free.is_empty());
                    let id = slots.insert_with(|last| {
                        assert_eq!(last, last_values.get(index as usize));
                        value
                    });
                    assert_eq!(id.index, index);
                    assert!(ever.insert(id), "{id:?} has come again");
                    free.retain(|&other| other != index);
                    last_values.resize(last_values.len().max(id.slot() + 1), 0);
                    last_values[id.slot()] = value;
                    live.insert(id, value);
                }
                (4..6, Some(id)) => {
                    slots.vacate(id.index);
                    live.remove(&id);
                    free.push(id.index);
                }
                (6, Some(id)) => {
                    slots.expire(id.index);
                    live.remove(&id);
                    held.push(id.index);
                }
                _ => free.extend(held.pop().inspect(|&index| slots.recycle(index))),
            }
            slots.validate(|value| held.iter().any(|&index| last_values[index as usize] == *value));
            assert!(slots.iter().eq(live.iter().map(|(&id, value)| (id, value))));
            assert!(ever.iter().all(|id| slots.get(*id) == live.get(id)));
            assert_eq!((slots.len(), slots.slot_count()), (live.len(), last_values.len()));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(100)
        })]

        #[test]
        fn slots_are_reused_in_their_order_and_ids_never(
            steps in prop::collection::vec((0..8u8, 0..1000usize), 0..300),
        ) {
            follow_the_model::<LastFreedFirst>(&steps, <[u32]>::last);
            follow_the_model::<LowestFirst>(&steps, |free| free.iter().min());
        }
    }

    #[test]
    fn made_up_id_of_a_free_slot_finds_nothing() {
        let mut pool = Pool::<u8>::default();
        let id = pool.add(7);
        assert_eq!((pool.remove(id), pool.remove(id)), (Some(7), None));
        assert!((0..4).all(|generation| !pool.contains(RawId { generation, ..id })));
    }

    #[test]
    fn slot_is_retired_before_its_ids_would_repeat() {
        let mut slots = Slots::<()>::default();
        let first = slots.insert(());
        slots.slots[0].generation = Generation::LAST;
        slots.vacate(first.index);
        slots.validate(|()| false);
        assert_eq!(slots.insert(()).index, 1);
    }
}
