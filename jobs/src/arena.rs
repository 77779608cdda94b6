//! Memory for tasks: handed out by bumping a pointer, and freed all at once.
//!
//! An [`Arena`] is one block that threads take pieces of, each through its own [`Cursor`]. What does
//! not fit goes to the heap, and the next reset grows the block to hold it all. So a frame like
//! the last one allocates nothing, whichever threads happen to do its work.

use parking_lot::Mutex;
use std::alloc::Layout;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What a cursor takes at a time, in bytes.
pub(crate) const PIECE: usize = 8192;

#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "only its size matters")] [u8; 64]);

/// Uninitialised heap memory, held by a raw pointer so that moving it disturbs no borrower.
struct Block(NonNull<[MaybeUninit<CacheLine>]>);

// SAFETY: a block owns plain bytes, and never reads or drops the values that are put there.
unsafe impl Send for Block {}
// SAFETY: a `&Block` gives out only the address. The arena hands each byte to one thread.
unsafe impl Sync for Block {}

impl Block {
    fn new(bytes: usize) -> Self {
        Self(Box::leak(Box::new_uninit_slice(bytes.div_ceil(size_of::<CacheLine>()))).into())
    }

    fn bytes(&self) -> usize {
        self.0.len() * size_of::<CacheLine>()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a leaked box, and is used no more.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

pub(crate) struct Arena {
    block: Block,
    /// Bytes asked for since the last reset, also those that did not fit.
    used: AtomicUsize,
    /// The most that was used between two resets.
    peak: usize,
    overflow: Mutex<Vec<Block>>,
}

impl Default for Arena {
    fn default() -> Self {
        Self {
            block: Block::new(0),
            used: AtomicUsize::new(0),
            peak: 0,
            overflow: Mutex::default(),
        }
    }
}

impl Arena {
    fn take(&self, bytes: usize) -> NonNull<u8> {
        let offset = self.used.fetch_add(bytes, Relaxed);
        if offset + bytes <= self.block.bytes() {
            // SAFETY: just checked to lie in the block.
            return unsafe { self.block.0.cast().add(offset) };
        }
        let block = Block::new(bytes);
        let start = block.0.cast();
        self.overflow.lock().push(block);
        start
    }

    /// Has the next reset make room as if at least `bytes` had been used.
    pub(crate) fn count_at_least(&mut self, bytes: usize) {
        let used = self.used.get_mut();
        *used = bytes.max(*used);
    }

    /// Frees everything, without dropping it, and makes room for the same again. `margin` is how
    /// many bytes more a run may take only because of its timing. Every cursor must be reset too.
    pub(crate) fn reset(&mut self, margin: usize) {
        let used = std::mem::take(self.used.get_mut());
        let wanted = 2 * used + margin;
        // A new workload gets its room at once, even if it fitted. One that only just did would
        // otherwise overflow many frames later, on the first unlucky timing.
        let is_new_workload = self.peak == 0 || used > self.peak + self.peak / 2 + margin;
        let needed = if is_new_workload { wanted } else { used.max(margin) };
        self.peak = self.peak.max(used);
        if needed > self.block.bytes() {
            *self.overflow.get_mut() = Vec::new();
            self.block = Block::new(0);
            self.block = Block::new(wanted);
        }
    }
}

/// One thread's piece of an arena.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cursor {
    next: Cell<*mut u8>,
    end: Cell<usize>,
}

impl Cursor {
    /// Uninitialised memory that lasts until `arena` is reset or dropped. `size` is not zero.
    #[inline(always)]
    pub(crate) fn allocate(&self, arena: &Arena, size: usize, align: usize) -> NonNull<u8> {
        loop {
            let start = self.next.get().map_addr(|next| (next + align - 1) & !(align - 1));
            if start.addr() + size <= self.end.get() {
                self.next.set(start.wrapping_add(size));
                // SAFETY: it lies in a piece, since with none `end` is zero and nothing fits.
                return unsafe { NonNull::new_unchecked(start) };
            }
            self.refill(arena, size + align);
        }
    }

    /// Uninitialised room for `len` values.
    #[inline(always)]
    pub(crate) fn allocate_array<T>(&self, arena: &Arena, len: usize) -> NonNull<T> {
        match Layout::array::<T>(len).expect("arrays here mirror ones that are in memory") {
            layout if layout.size() == 0 => NonNull::dangling(),
            layout => self.allocate(arena, layout.size(), layout.align()).cast(),
        }
    }

    /// Moves `value` into the arena, which will never drop it.
    #[inline(always)]
    pub(crate) fn store<T>(&self, arena: &Arena, value: T) -> NonNull<T> {
        let place = self.allocate_array::<T>(arena, 1);
        // SAFETY: fresh memory with `T`'s layout.
        unsafe { place.write(value) };
        place
    }

    #[cold]
    fn refill(&self, arena: &Arena, at_least: usize) {
        let bytes = at_least.next_multiple_of(PIECE);
        let piece = arena.take(bytes);
        self.next.set(piece.as_ptr());
        self.end.set(piece.addr().get() + bytes);
    }

    pub(crate) fn reset(&self) {
        self.next.set(ptr::null_mut());
        self.end.set(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_that_only_just_fitted_has_room_to_take_more_next_time() {
        let (mut arena, margin) = (Arena::default(), 4 * PIECE);
        arena.reset(margin);
        arena.take(margin);
        arena.reset(margin);
        arena.take(2 * margin);
        assert!(arena.overflow.lock().is_empty());
    }
}
