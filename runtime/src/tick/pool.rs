//! Storage behind generational ids.

use crate::id::{Generation, RawId};
use crate::prefetch;

/// The end of a list that is linked by index.
pub(super) const NONE: u32 = u32::MAX;

/// Appends `item` and returns its index. It grows by a sixteenth, where `Vec` would double, because
/// there may be a million ticks and the slack would cost as much as they do.
pub(super) fn push_lean<T>(list: &mut Vec<T>, item: T) -> u32 {
    if list.len() == list.capacity() {
        list.reserve_exact(list.len() / 16 + 8);
    }
    assert!(list.len() < NONE as usize, "more than 2^32 ticks, timers or prerequisites");
    list.push(item);
    (list.len() - 1) as u32
}

/// Values in slots that are reused, with ids that are not.
pub(super) struct Pool<T> {
    slots: Vec<(Generation, Option<T>)>,
    free: Vec<u32>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }
}

impl<T> Pool<T> {
    pub(super) fn insert(&mut self, value: T) -> RawId {
        let slot = self.free.pop().unwrap_or_else(|| {
            let slot = push_lean(&mut self.slots, (Generation::default(), None));
            // A timer runs out in a frame that must not allocate.
            self.free.reserve_exact(self.slots.capacity());
            slot
        });
        let (generation, place) = &mut self.slots[slot as usize];
        *place = Some(value);
        generation.occupy(slot)
    }

    pub(super) fn remove(&mut self, id: RawId) -> Option<T> {
        self.get(id)?;
        let (generation, place) = &mut self.slots[id.slot()];
        if generation.vacate() {
            self.free.push(id.index);
        }
        place.take()
    }

    pub(super) fn get(&self, id: RawId) -> Option<&T> {
        self.slots.get(id.slot()).filter(|(generation, _)| generation.admits(id))?.1.as_ref()
    }

    pub(super) fn get_mut(&mut self, id: RawId) -> Option<&mut T> {
        self.slots.get_mut(id.slot()).filter(|(generation, _)| generation.admits(id))?.1.as_mut()
    }

    /// Whatever lives in `slot` now.
    pub(super) fn at(&mut self, slot: u32) -> Option<(RawId, &mut T)> {
        let (generation, place) = self.slots.get_mut(slot as usize)?;
        Some((generation.id(slot), place.as_mut()?))
    }

    pub(super) fn prefetch(&self, slot: u32) {
        prefetch::record(&self.slots, slot);
    }

    /// The slots ever used, free ones included.
    pub(super) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.slots).filter_map(|(slot, (_, place))| Some((slot, place.as_ref()?)))
    }
}
