//! The address of the data that is bound to one of a graph's slots for a run.

use std::mem::MaybeUninit;

/// A pointer, thin or wide, whose type only its slot knows.
#[derive(Clone, Copy)]
pub(crate) struct SlotPointer(MaybeUninit<[*mut (); 2]>);

// SAFETY: a task on another thread follows the pointer only through `SendAccess`.
unsafe impl Sync for SlotPointer {}

impl SlotPointer {
    pub(crate) const NONE: Self = Self(MaybeUninit::uninit());

    #[inline]
    pub(crate) fn new<T: ?Sized>(pointer: *mut T) -> Self {
        const { assert!(size_of::<*mut T>() <= size_of::<Self>()) };
        let mut erased = Self::NONE;
        // SAFETY: it fits, and has a pointer's alignment.
        unsafe { erased.0.as_mut_ptr().cast::<*mut T>().write(pointer) };
        erased
    }

    /// # Safety
    ///
    /// The pointer was made from a `*mut T`.
    #[inline(always)]
    pub(crate) unsafe fn pointer<T: ?Sized>(&self) -> *mut T {
        // SAFETY: `new` wrote a `*mut T` at the start of this memory.
        unsafe { self.0.as_ptr().cast::<*mut T>().read() }
    }
}
