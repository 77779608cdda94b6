//! The pointer that the host's callbacks are given.

use std::ffi::c_void;

/// A callback that takes only your pointer.
pub type FwCallback = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// The host's pointer, which is released when this is dropped.
pub(crate) struct User {
    pointer: *mut c_void,
    release: FwCallback,
}

// SAFETY: the pointer is only handed back, and the header says on which threads that happens.
unsafe impl Send for User {}
// SAFETY: as for `Send`.
unsafe impl Sync for User {}

impl User {
    /// # Safety
    ///
    /// `release`, if any, may be called once with `pointer`.
    pub(crate) unsafe fn owned(pointer: *mut c_void, release: FwCallback) -> Self {
        Self { pointer, release }
    }

    pub(crate) fn borrowed(pointer: *mut c_void) -> Self {
        Self { pointer, release: None }
    }

    pub(crate) fn get(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: `owned` was told that `release` may be called once with this pointer, and
            // this is that call.
            unsafe { release(self.pointer) };
        }
    }
}
