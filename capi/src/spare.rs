//! Memory that a call needs for a moment, kept so that the next call need not allocate.

use std::alloc::Layout;
use std::mem::{ManuallyDrop, MaybeUninit};

/// The memory of an empty vector. It is lent for elements that are a `T` with shorter lifetimes.
pub(crate) struct Spare<T>(Vec<MaybeUninit<T>>);

// SAFETY: it holds no `T`, only room for some.
unsafe impl<T> Send for Spare<T> {}

impl<T> Default for Spare<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Spare<T> {
    /// Calls `work` with an empty vector.
    pub(crate) fn lend<U, R>(&mut self, work: impl FnOnce(&mut Vec<U>) -> R) -> R {
        let mut vector = emptied(std::mem::take(&mut self.0));
        let result = work(&mut vector);
        self.0 = emptied(vector);
        result
    }
}

fn emptied<From, To>(mut vector: Vec<From>) -> Vec<To> {
    const {
        let (from, to) = (Layout::new::<From>(), Layout::new::<To>());
        assert!(from.size() == to.size() && from.align() == to.align());
    }
    vector.clear();
    let mut vector = ManuallyDrop::new(vector);
    // SAFETY: the memory is a vector's and holds nothing, and both types have the same layout.
    unsafe { Vec::from_raw_parts(vector.as_mut_ptr().cast(), 0, vector.capacity()) }
}
