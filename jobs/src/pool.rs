//! Boxes that are kept for reuse, which any thread takes and returns without a lock.

use crossbeam_utils::atomic::AtomicCell;

/// The box that was returned last is taken first, so a steady workload gets its own memory back.
pub(crate) struct Pool<T>(Box<[AtomicCell<Option<Box<T>>>]>);

impl<T> Pool<T> {
    /// A pool that keeps up to `capacity` boxes.
    pub(crate) fn new(capacity: usize) -> Self {
        Self((0..capacity).map(|_| AtomicCell::new(None)).collect())
    }

    pub(crate) fn take(&self) -> Option<Box<T>> {
        self.0.iter().find_map(AtomicCell::take)
    }

    /// Puts `spare` first, and moves those that it displaces along.
    pub(crate) fn give_back(&self, spare: Box<T>) {
        self.0.iter().try_fold(spare, |spare, slot| slot.swap(Some(spare)));
    }

    pub(crate) fn clear(&self) {
        self.0.iter().for_each(|slot| slot.store(None));
    }
}
