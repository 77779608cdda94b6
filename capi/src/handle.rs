//! Objects that the host holds by pointer. Each has a lock that is tried and never waited for, so
//! calls that overlap get `Busy` where Rust would have refused to compile them.

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::arguments::non_null;
use crate::status::{Failure, FwStatus, Result, call};

pub(crate) fn busy(what: &str) -> Failure {
    FwStatus::Busy.because(format_args!(
        "the {what} is in use, by another thread or by the call that led to this one"
    ))
}

/// A boxed object behind a lock.
pub(crate) trait Handle: Sized {
    /// What error messages call it.
    const NAME: &str;
    type Inner;

    fn wrap(lock: RwLock<Self::Inner>) -> Self;
    fn lock(&self) -> &RwLock<Self::Inner>;

    fn create(inner: Self::Inner) -> *mut Self {
        Box::into_raw(Box::new(Self::wrap(RwLock::new(inner))))
    }

    fn shared(this: Option<&Self>) -> Result<RwLockReadGuard<'_, Self::Inner>> {
        non_null(this, Self::NAME)?.lock().try_read().ok_or_else(|| busy(Self::NAME))
    }

    fn exclusive(this: Option<&Self>) -> Result<RwLockWriteGuard<'_, Self::Inner>> {
        non_null(this, Self::NAME)?.lock().try_write().ok_or_else(|| busy(Self::NAME))
    }

    /// # Safety
    ///
    /// `this` is null, or came from [`create`](Self::create) and is not used again if this succeeds.
    unsafe fn destroy(this: *mut Self) -> FwStatus {
        call(|| {
            // SAFETY: `this` is null or from `create`. Its lock is taken for good first, which
            // shows that no other call is under way.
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
        // SAFETY: the caller holds the lock, so nothing else refers to the contents, or drops them
        // again.
        unsafe { self.lock().data_ptr().drop_in_place() };
    }

    /// # Safety
    ///
    /// `this` came from [`create`](Self::create), has had its contents dropped, and is not used again.
    unsafe fn free(this: *mut Self) {
        // SAFETY: `create` boxed it. As `MaybeUninit`, the box frees the memory and drops nothing.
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
