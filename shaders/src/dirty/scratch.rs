//! A vector that is refilled every frame. It keeps its memory, but gives back that of a spike.

use std::ops::{Deref, DerefMut};

/// Less than this is not worth giving back.
const KEPT_BYTES: usize = 16 << 10;

/// A `Vec` that shrinks once `USES` uses in a row have fitted in a quarter of its memory.
#[derive(Clone, Debug)]
pub struct Scratch<T, const USES: u32 = 32> {
    items: Vec<T>,
    /// How many uses in a row have fitted in a quarter of the capacity.
    small_uses: u32,
    /// The longest of those small uses.
    peak: usize,
}

impl<T, const USES: u32> Default for Scratch<T, USES> {
    fn default() -> Self {
        Self { items: Vec::new(), small_uses: 0, peak: 0 }
    }
}

impl<T, const USES: u32> Scratch<T, USES> {
    /// Empties the vector for its next use.
    pub fn reset(&mut self) {
        self.note_use(self.items.len());
        self.items.clear();
    }

    /// Counts one more use of the items as they are.
    pub fn keep(&mut self) {
        self.note_use(self.items.len());
    }

    /// The first `len` items, to be overwritten. Old items stay, so that nothing is written twice.
    pub fn reuse(&mut self, len: usize, filler: T) -> &mut [T]
    where
        T: Clone,
    {
        self.note_use(len);
        if self.items.len() < len {
            self.items.resize(len, filler);
        }
        &mut self.items[..len]
    }

    fn note_use(&mut self, len: usize) {
        let capacity = self.items.capacity();
        if len > capacity / 4 || capacity * size_of::<T>() <= KEPT_BYTES {
            (self.small_uses, self.peak) = (0, 0);
            return;
        }
        self.small_uses += 1;
        self.peak = self.peak.max(len);
        if self.small_uses == USES {
            self.items.truncate(self.peak);
            self.items.shrink_to(2 * self.peak);
            (self.small_uses, self.peak) = (0, 0);
        }
    }
}

impl<T, const USES: u32> Deref for Scratch<T, USES> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T, const USES: u32> DerefMut for Scratch<T, USES> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}
