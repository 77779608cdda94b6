//! The synchronisation primitives, swapped for loom's under `--cfg loom` so that its models
//! explore the real code.

pub(crate) use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

#[cfg(not(loom))]
pub(crate) use {
    parking_lot::{Condvar, Mutex, MutexGuard},
    std::sync::atomic::{
        AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence,
    },
    std::{thread, thread_local},
};

#[cfg(loom)]
pub(crate) use loom::{
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence},
    sync::{Condvar, MutexGuard},
    thread, thread_local,
};

/// loom's mutex behind parking_lot's interface.
#[cfg(loom)]
#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

#[cfg(loom)]
impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap()
    }
}

/// Releases `guard` until `condvar` is notified.
pub(crate) fn block_on<'a, T>(condvar: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    #[cfg(loom)]
    return condvar.wait(guard).unwrap();
    #[cfg(not(loom))]
    {
        let mut guard = guard;
        condvar.wait(&mut guard);
        guard
    }
}

/// parking_lot allocates when a thread first blocks. Doing that now keeps it out of a frame.
pub(crate) fn prepare_thread_for_blocking() {
    #[cfg(not(loom))]
    Condvar::new().wait_for(&mut Mutex::new(()).lock(), std::time::Duration::ZERO);
}

/// Asks for the cache line at `address`, to read it soon.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing that a program can observe, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

/// Asks for the cache line at `address`, to write to it soon.
#[inline(always)]
pub(crate) fn prefetch_for_write<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch changes nothing that a program can observe, whatever the address.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    let _ = address;
}
