//! Lock-free lists of tasks, whose entries lie in the run's arena.

use super::node::NodeRef;
use crate::sync::{AcqRel, Acquire, AtomicPtr, Relaxed, Release};
use std::cell::Cell;
use std::ptr::{self, NonNull};

/// An entry of a [`LinkStack`], in the run's arena.
pub(crate) struct Link {
    next: Cell<*mut Link>,
    /// `None` among dependents stands for a sleeping waiter.
    pub(crate) node: Option<NodeRef>,
}

impl Link {
    #[inline(always)]
    pub(crate) fn new(node: Option<NodeRef>) -> Self {
        Self { next: Cell::new(ptr::null_mut()), node }
    }
}

/// A stack that any thread pushes to, and that is only ever taken whole.
#[derive(Default)]
pub(crate) struct LinkStack(AtomicPtr<Link>);

const CLOSED: *mut Link = ptr::dangling_mut();

impl LinkStack {
    /// Adds `link` unless the stack is closed. This and [`close`](Self::close) change the same
    /// word, so a dependent is either seen by the closer or told that it came too late.
    ///
    /// # Safety
    ///
    /// `link` lies in the run's arena, and is in no other stack.
    #[inline(always)]
    pub(crate) unsafe fn push(&self, link: NonNull<Link>) -> bool {
        let on_top_of = |head| {
            // SAFETY: the link is the caller's alone until the exchange succeeds.
            unsafe { link.as_ref() }.next.set(head);
            (head != CLOSED).then_some(link.as_ptr())
        };
        self.0.fetch_update(Release, Acquire, on_top_of).is_ok()
    }

    /// Takes every link, newest first, and refuses further ones.
    #[inline(always)]
    pub(crate) fn close(&self) -> Links {
        Links(self.0.swap(CLOSED, AcqRel))
    }

    /// Takes every link, newest first. For stacks that are never closed.
    pub(crate) fn take(&self) -> Links {
        Links(self.0.swap(ptr::null_mut(), Acquire))
    }

    /// The nodes, newest first. For stacks that are never closed or taken.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeRef> {
        // SAFETY: links last as long as the run, and these are never changed once pushed.
        Links(self.0.load(Acquire)).filter_map(|link| unsafe { link.as_ref() }.node)
    }

    /// Makes the stack empty and open again. No other thread may be using it.
    pub(super) fn reset(&self) {
        self.0.store(ptr::null_mut(), Relaxed);
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.load(Relaxed).is_null()
    }

    #[inline(always)]
    pub(super) fn is_closed(&self) -> bool {
        self.0.load(Acquire) == CLOSED
    }
}

/// A chain of links that belongs to one thread.
#[derive(Default)]
pub(crate) struct Links(*mut Link);

impl Links {
    /// # Safety
    ///
    /// `link` came from a chain that this thread took, and is in no other now.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, link: NonNull<Link>) {
        // SAFETY: the link is the caller's alone.
        unsafe { link.as_ref() }.next.set(std::mem::replace(&mut self.0, link.as_ptr()));
    }

    /// The nodes of a taken chain, in the order in which they were pushed.
    pub(crate) fn oldest_first(self) -> impl Iterator<Item = NodeRef> {
        let mut reversed = Self::default();
        // SAFETY: `next` has moved past each link before it is pushed.
        self.for_each(|link| unsafe { reversed.push(link) });
        // SAFETY: links last as long as the run.
        reversed.filter_map(|link| unsafe { link.as_ref() }.node)
    }
}

impl Iterator for Links {
    type Item = NonNull<Link>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let link = NonNull::new(self.0)?;
        // SAFETY: links last as long as the run, and the `Acquire` that took the chain saw them.
        self.0 = unsafe { link.as_ref() }.next.get();
        Some(link)
    }
}
