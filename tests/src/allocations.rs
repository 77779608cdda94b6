//! Counts the allocations of chosen threads, so that tests can run side by side.
//!
//! Linking this crate installs the counting allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};

/// The allocations of the threads that it watches.
#[derive(Debug, Default)]
pub struct Meter {
    allocations: AtomicUsize,
    live_bytes: AtomicIsize,
}

thread_local! {
    static METER: Cell<Option<&'static Meter>> = const { Cell::new(None) };
}

impl Meter {
    /// A meter that watches the calling thread.
    pub fn new() -> &'static Self {
        let meter: &'static Self = Box::leak(Box::default());
        meter.watch_this_thread();
        meter
    }

    /// Counts the calling thread's allocations too.
    pub fn watch_this_thread(&'static self) {
        METER.set(Some(self));
    }

    /// How often the watched threads allocate or reallocate during `work`.
    pub fn allocations_in(&self, work: impl FnOnce()) -> usize {
        let before = self.allocations.load(Relaxed);
        work();
        self.allocations.load(Relaxed) - before
    }

    /// The bytes that the watched threads have allocated, less those that they have freed.
    pub fn live_bytes(&self) -> isize {
        self.live_bytes.load(Relaxed)
    }
}

fn record(allocations: usize, bytes: isize) {
    if let Some(meter) = METER.get() {
        meter.allocations.fetch_add(allocations, Relaxed);
        meter.live_bytes.fetch_add(bytes, Relaxed);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to `System` unchanged, and `record` does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(1, layout.size() as isize);
        // SAFETY: the caller's contract is `System`'s.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(1, layout.size() as isize);
        // SAFETY: the caller's contract is `System`'s.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record(0, -(layout.size() as isize));
        // SAFETY: the caller's contract is `System`'s, which made `pointer`.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        record(1, new_size as isize - layout.size() as isize);
        // SAFETY: the caller's contract is `System`'s, which made `pointer`.
        unsafe { System.realloc(pointer, layout, new_size) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hint::black_box;

    #[test]
    fn meter_sees_its_own_threads_and_no_others() {
        let meter = Meter::new();
        let mut kept = Vec::new();
        assert_eq!(meter.allocations_in(|| kept = black_box(vec![0u8; 100])), 1);
        assert_eq!(meter.live_bytes(), 100);
        let unwatched = || (0..1000).for_each(|n| drop(black_box(Box::new(n))));
        assert!(meter.allocations_in(|| std::thread::spawn(unwatched).join().unwrap()) < 100);
    }
}
