//! Typed names for the data that a run borrows.

use crate::executor::SlotPointer;
use std::fmt;
use std::marker::PhantomData;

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
pub struct Binding<'a>(
    pub(super) SlotId,
    pub(super) SlotPointer,
    pub(super) PhantomData<&'a *mut ()>,
);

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
        Binding(self.0, SlotPointer::new(data), PhantomData)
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
        Binding(self.0, SlotPointer::new(std::ptr::from_ref(value).cast_mut()), PhantomData)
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
