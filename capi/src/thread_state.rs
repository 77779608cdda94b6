//! What the interface remembers about each thread: the job scope that its callback may spawn into,
//! and how deep it is in work that any thread could have taken.
//!
//! Neither thread-local has a destructor, which could outlive a library that the host unloads.

use std::cell::Cell;
use std::ptr;

thread_local! {
    /// Null, or what `scope_tasks.rs` has set. Only that file knows the type behind it.
    static SCOPE: Cell<*const ()> = const { Cell::new(ptr::null()) };
    /// How many calls of [`as_worker`] are on this thread's stack.
    static WORKER_DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Sets the thread's scope, and puts the earlier one back when it is dropped.
pub(crate) struct ScopeGuard {
    earlier: *const (),
}

impl ScopeGuard {
    #[inline]
    pub(crate) fn set(scope: *const ()) -> Self {
        Self { earlier: SCOPE.replace(scope) }
    }

    /// Leaves the thread without a scope.
    #[inline]
    pub(crate) fn hide() -> Self {
        Self::set(ptr::null())
    }
}

impl Drop for ScopeGuard {
    #[inline]
    fn drop(&mut self) {
        SCOPE.set(self.earlier);
    }
}

/// What the innermost [`ScopeGuard`] on this thread has set, or null.
#[inline]
pub(crate) fn current_scope() -> *const () {
    SCOPE.get()
}

/// An id that no other living thread has. It is an address, and so is neither 0 nor 1.
#[inline]
pub(crate) fn thread_id() -> usize {
    WORKER_DEPTH.with(|depth| ptr::from_ref(depth).addr())
}

#[inline]
pub(crate) fn worker_depth() -> u32 {
    WORKER_DEPTH.get()
}

/// Runs a callback that any thread could have taken. It cannot use a world that this thread is
/// ticking, or else its calls would succeed or fail by which thread happened to take it.
#[inline]
pub(crate) fn as_worker<R>(work: impl FnOnce() -> R) -> R {
    WORKER_DEPTH.set(WORKER_DEPTH.get() + 1);
    // No guard is needed, since the host's callbacks do not unwind.
    let result = work();
    WORKER_DEPTH.set(WORKER_DEPTH.get() - 1);
    result
}
