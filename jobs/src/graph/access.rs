//! What a graph's task declares, and the views that it is given in return.
//!
//! # Why the views are sound
//!
//! - Across tasks, [`Tasks`] turns each conflict on a slot into a prerequisite.
//! - Within a task, a [`Write`] borrows its slot mutably, so no other access to it can stand beside.
//! - A closure must accept its views at every lifetime, so it can keep them nowhere. It can lend
//!   them to the tasks that it spawns, and for that reason is not complete until those are.

use super::slot::{Read, Write};
use super::tasks::Tasks;
use crate::executor::Runner;
use crate::executor::node::NodeRef;
use crate::scope::Scope;
use std::marker::PhantomData;

/// What a task is given for an [`Access`], when the data is lent for `'x`.
///
/// `Bound` is never written out. It limits `for<'x>` to lifetimes that the data outlives, which a
/// generic associated type could do only for `'static` data.
pub trait View<'x, Bound = &'x Self> {
    /// The closure's argument.
    type View;
}

/// What a graph's task uses: `()`, [`slot.read()`](crate::Slot::read),
/// [`slot.write()`](crate::Slot::write), [`live()`], or a tuple of up to eight of these.
pub trait Access: for<'x> View<'x> + Sized {
    #[doc(hidden)]
    type Keys: Copy;

    #[doc(hidden)]
    fn declare(self, declaration: &mut Declaration<'_>) -> Declared<Self::Keys>;

    /// # Safety
    ///
    /// `keys` are from the running task's own declaration, and `'x` ends when it is complete.
    #[doc(hidden)]
    unsafe fn view<'x>(keys: Self::Keys, task: Running<'_, '_>) -> <Self as View<'x>>::View;
}

/// An [`Access`] whose views may go to a worker.
#[diagnostic::on_unimplemented(
    message = "a worker task can only read data that is `Sync`, and write data that is `Send`",
    note = "use a game or finalize task for data that must stay on the game thread"
)]
pub trait SendAccess: Access {}

/// The access that [`live`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Live<'env>(PhantomData<&'env ()>);

/// Gives a graph's task a [`Scope`], with which it can spawn, wait and extend its completion.
///
/// What it spawns must be `Send`, and can borrow its other views and whatever it borrows itself. It
/// is complete only once those tasks are. A graph that has such a task pays a little more for each of
/// its tasks.
///
/// ```
/// # use framewright_jobs::{Recorder, Scheduler, live};
/// let (mut heights, sea_level) = ([1.0; 64], 0.5);
/// let mut recorder = Recorder::new();
/// let mut graph = recorder.record();
/// let mut terrain = graph.lend(&mut heights[..]);
/// graph.worker("erode", (live(), terrain.write()), |(scope, terrain)| {
///     for patch in terrain.chunks_mut(16) {
///         scope.worker("patch", |_| patch.fill(sea_level));
///     }
/// });
/// graph.finalize("upload", terrain.read(), |terrain| assert_eq!(terrain, [0.5; 64]));
/// graph.run(&Scheduler::new(1)?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn live<'env>() -> Live<'env> {
    Live(PhantomData)
}

/// The task that is being added.
pub struct Declaration<'a>(pub(super) &'a mut Tasks, pub(super) &'a str);

/// Only this crate can make one, so only this crate can implement [`Access`].
pub struct Declared<Keys>(pub(super) Keys);

/// The task that is being run.
#[derive(Clone, Copy)]
pub struct Running<'a, 'r>(pub(super) &'a Runner<'r>, pub(super) NodeRef);

impl<'x, T: ?Sized> View<'x> for Read<'_, T> {
    type View = &'x T;
}

impl<T: ?Sized> Access for Read<'_, T> {
    type Keys = u32;

    #[inline]
    fn declare(self, Declaration(tasks, name): &mut Declaration<'_>) -> Declared<u32> {
        tasks.declare_read(name, self.0);
        Declared(self.0.index)
    }

    #[inline(always)]
    unsafe fn view<'x>(slot: u32, task: Running<'_, '_>) -> <Self as View<'x>>::View {
        // SAFETY: the slot is this graph's, so its pointer is a `T`, and no writer runs alongside.
        unsafe { &*task.0.run.graph.pointers[slot as usize].pointer() }
    }
}

impl<T: ?Sized + Sync> SendAccess for Read<'_, T> {}

impl<'x, T: ?Sized> View<'x> for Write<'_, T> {
    type View = &'x mut T;
}

impl<T: ?Sized> Access for Write<'_, T> {
    type Keys = u32;

    #[inline]
    fn declare(self, Declaration(tasks, name): &mut Declaration<'_>) -> Declared<u32> {
        tasks.declare_write(name, self.0);
        Declared(self.0.index)
    }

    #[inline(always)]
    unsafe fn view<'x>(slot: u32, task: Running<'_, '_>) -> <Self as View<'x>>::View {
        // SAFETY: the slot is this graph's, so its pointer is a `&mut T`, and nothing else that uses it
        // runs alongside.
        unsafe { &mut *task.0.run.graph.pointers[slot as usize].pointer() }
    }
}

impl<T: ?Sized + Send> SendAccess for Write<'_, T> {}

// `'env` can be anything: the closure can only pass on borrows that it has captured, and those outlast
// the run.
impl<'x, 'env> View<'x> for Live<'env> {
    type View = Scope<'x, 'env>;
}

impl Access for Live<'_> {
    type Keys = ();

    fn declare(self, Declaration(tasks, _): &mut Declaration<'_>) -> Declared<()> {
        tasks.has_live_tasks = true;
        Declared(())
    }

    unsafe fn view<'x>((): (), Running(runner, node): Running<'_, '_>) -> <Self as View<'x>>::View {
        // SAFETY: `runner` is running `node`, and `'x` ends when that is complete.
        unsafe { Scope::new(runner, Some(node), Some(node)) }
    }
}

impl SendAccess for Live<'_> {}

macro_rules! tuple {
    ($($access:ident $field:tt),*) => {
        impl<'x, $($access: View<'x>),*> View<'x> for ($($access,)*) {
            type View = ($($access::View,)*);
        }

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        impl<$($access: Access),*> Access for ($($access,)*) {
            type Keys = ($($access::Keys,)*);

            #[inline]
            fn declare(self, declaration: &mut Declaration<'_>) -> Declared<Self::Keys> {
                Declared(($(self.$field.declare(declaration).0,)*))
            }

            #[inline(always)]
            unsafe fn view<'x>(keys: Self::Keys, task: Running<'_, '_>) -> <Self as View<'x>>::View {
                // SAFETY: each part's keys are from the same declaration, and have the same `'x`.
                unsafe { ($($access::view(keys.$field, task),)*) }
            }
        }

        impl<$($access: SendAccess),*> SendAccess for ($($access,)*) {}
    };
}
tuple!();
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
