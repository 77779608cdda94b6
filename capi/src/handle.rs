//! Objects that the host holds by pointer. A lock that is only ever tried stands in for the borrow
//! checker, so calls that overlap get an error.

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::arguments::needed;
use crate::status::{Failure, FwStatus, Result, call};

pub(crate) fn busy(what: &str) -> Failure {
    FwStatus::Busy.because(format_args!(
        "the {what} is in use, by another thread or by the call that led to this one"
    ))
}

pub(crate) trait Handle: Sized {
    const NAME: &str;
    type Inner;

    fn wrap(lock: RwLock<Self::Inner>) -> Self;
    fn lock(&self) -> &RwLock<Self::Inner>;

    fn create(inner: Self::Inner) -> *mut Self {
        Box::into_raw(Box::new(Self::wrap(RwLock::new(inner))))
    }

    fn shared(this: Option<&Self>) -> Result<RwLockReadGuard<'_, Self::Inner>> {
        needed(this, Self::NAME)?.lock().try_read().ok_or_else(|| busy(Self::NAME))
    }

    fn exclusive(this: Option<&Self>) -> Result<RwLockWriteGuard<'_, Self::Inner>> {
        needed(this, Self::NAME)?.lock().try_write().ok_or_else(|| busy(Self::NAME))
    }

    /// # Safety
    ///
    /// `this` is null, or came from [`create`](Self::create) and is not used again if this succeeds.
    unsafe fn destroy(this: *mut Self) -> FwStatus {
        call(|| {
            // SAFETY: the caller's contract, and the lock shows that no other call is under way.
            unsafe {
                if let Some(object) = this.as_ref() {
                    std::mem::forget(Self::exclusive(Some(object))?);
                    object.drop_contents();
                    Self::free(this);
                }
            }
            Ok(())
        })
    }

    /// This may run the host's callbacks. The lock outlasts them, so that it can refuse their calls.
    ///
    /// # Safety
    ///
    /// The caller has taken the lock for good, and calls this once.
    unsafe fn drop_contents(&self) {
        // SAFETY: the caller's contract.
        unsafe { self.lock().data_ptr().drop_in_place() };
    }

    /// # Safety
    ///
    /// `this` came from [`create`](Self::create), has had its contents dropped, and is not used again.
    unsafe fn free(this: *mut Self) {
        // SAFETY: the caller's contract.
        drop(unsafe { Box::from_raw(this.cast::<std::mem::MaybeUninit<Self>>()) });
    }
}

/// Makes a [`Handle`] of a struct that holds only an `RwLock<$inner>`.
macro_rules! handle {
    ($name:ident, $inner:ty, $what:literal) => {
        impl $crate::handle::Handle for $name {
            const NAME: &str = $what;
            type Inner = $inner;

            fn wrap(lock: parking_lot::RwLock<$inner>) -> Self {
                Self(lock)
            }

            fn lock(&self) -> &parking_lot::RwLock<$inner> {
                &self.0
            }
        }
    };
}
pub(crate) use handle;
