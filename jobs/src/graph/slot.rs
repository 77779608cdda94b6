//! Typed names for the data that a run borrows.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Which slot of which graph. No two graphs or recordings share an id, so this fixes the type.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlotId {
    pub(super) graph: u64,
    pub(super) index: u32,
}

type Invariant<T> = PhantomData<fn(&T) -> *mut T>;

/// Stands for a `T` that tasks read and write.
///
/// It cannot be copied, and [`write`](Self::write) borrows it mutably, so the compiler refuses a
/// task that would hold two conflicting views of it.
pub struct Slot<T: ?Sized>(SlotId, Invariant<T>);

/// Stands for a `T` that tasks only read, such as the frame's time step.
pub struct Value<T: ?Sized>(SlotId, Invariant<T>);

/// Says that a task reads a slot. The task is given a `&T`.
pub struct Read<'a, T: ?Sized>(pub(super) SlotId, PhantomData<&'a ()>, Invariant<T>);

/// Says that a task writes a slot. The task is given a `&mut T`.
pub struct Write<'a, T: ?Sized>(pub(super) SlotId, PhantomData<&'a mut ()>, Invariant<T>);

/// Data for one slot of a [`Graph`](crate::Graph), for one run.
pub struct Binding<'a>(pub(super) SlotId, pub(super) Loan, pub(super) PhantomData<&'a *mut ()>);

impl<T: ?Sized> Slot<T> {
    pub(super) fn new(id: SlotId) -> Self {
        Self(id, PhantomData)
    }

    /// The task runs after earlier tasks that write this, and alongside others that read it.
    #[inline]
    pub fn read(&self) -> Read<'_, T> {
        Read(self.0, PhantomData, PhantomData)
    }

    /// The task runs after all earlier tasks that read or write this.
    #[inline]
    pub fn write(&mut self) -> Write<'_, T> {
        Write(self.0, PhantomData, PhantomData)
    }

    /// Lends `data` to a run of the slot's graph.
    #[inline]
    pub fn bind<'a>(&self, data: &'a mut T) -> Binding<'a> {
        Binding(self.0, Loan::new(data), PhantomData)
    }
}

impl<T: ?Sized> Value<T> {
    pub(super) fn new(id: SlotId) -> Self {
        Self(id, PhantomData)
    }

    /// The task is given the value.
    #[inline]
    pub fn read(&self) -> Read<'_, T> {
        Read(self.0, PhantomData, PhantomData)
    }

    /// Lends `value` to a run of the slot's graph.
    #[inline]
    pub fn bind<'a>(&self, value: &'a T) -> Binding<'a> {
        Binding(self.0, Loan::new(std::ptr::from_ref(value).cast_mut()), PhantomData)
    }
}

/// A pointer, thin or wide, whose type only its slot knows.
#[derive(Clone, Copy)]
pub(crate) struct Loan(MaybeUninit<[*mut (); 2]>);

// SAFETY: a task on another thread follows the pointer only through `SendAccess`.
unsafe impl Sync for Loan {}

impl Loan {
    pub(super) const NONE: Self = Self(MaybeUninit::uninit());

    #[inline]
    pub(super) fn new<T: ?Sized>(pointer: *mut T) -> Self {
        const { assert!(size_of::<*mut T>() <= size_of::<Self>()) };
        let mut loan = Self::NONE;
        // SAFETY: it fits, and has a pointer's alignment.
        unsafe { loan.0.as_mut_ptr().cast::<*mut T>().write(pointer) };
        loan
    }

    /// # Safety
    ///
    /// The loan was made from a `*mut T`.
    #[inline(always)]
    pub(super) unsafe fn pointer<T: ?Sized>(&self) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ptr().cast::<*mut T>().read() }
    }
}

macro_rules! debug_as_index {
    ($($name:ty),*) => {$(
        impl<T: ?Sized> fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_tuple(stringify!($name)).field(&self.0.index).finish()
            }
        }
    )*};
}
debug_as_index!(Slot<T>, Value<T>, Read<'_, T>, Write<'_, T>);

impl fmt::Debug for Binding<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Binding").field(&self.0.index).finish()
    }
}
