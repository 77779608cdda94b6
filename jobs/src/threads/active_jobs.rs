//! Where jobs are posted for other threads to help with.
//!
//! A job lives on the stack of the thread that started it. Helpers reach it only as counted
//! visitors of its slot, and the owner does not return until the slot is closed and empty. That is
//! what lets tasks borrow.

use crate::sharing;
use crate::sync::{AcqRel, Acquire, AtomicUsize, Relaxed, Release, SeqCst, fence};
use crate::threads::context::Ancestry;
use crate::threads::event_count::{self, EventCount};
use crossbeam_utils::CachePadded;
use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// Which of a job's work a helper is willing to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PriorityFilter {
    /// All high and normal work.
    Foreground,
    /// One piece of any work, after which the helper looks for foreground work again.
    Background,
    /// Everything: the helper is waiting for this job anyway.
    Everything,
}

/// What came of helping a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Help {
    NothingToDo,
    Given,
    /// The tasks were so small that the job is better off without help for a while.
    NotWorthIt,
}

/// A run or a loop, as its helpers see it.
pub(crate) trait Job: Sync {
    fn ancestry(&self) -> &Ancestry;
    /// Whether `help` would find anything to do. Runs no user code.
    fn has_work(&self, filter: PriorityFilter) -> bool;
    /// Works until nothing is left that is worth taking. Never unwinds.
    fn help(&self, filter: PriorityFilter) -> Help;
}

const CLAIMED: usize = 1;
const OPEN: usize = 2;
const VISITOR: usize = 4;

#[derive(Default)]
struct Slot {
    /// `CLAIMED`, `OPEN` and a count of `VISITOR`s.
    state: AtomicUsize,
    job: UnsafeCell<Option<NonNull<dyn Job>>>,
    /// Here and not in the job, because the last visitor rings it after leaving.
    emptied: EventCount,
}

// SAFETY: `job` is written only by the thread that has claimed the slot, while it is closed and
// empty, and read only by visitors. It points to a `Sync` value.
unsafe impl Sync for Slot {}
// SAFETY: as above.
unsafe impl Send for Slot {}

impl Slot {
    fn visit<R>(&self, visitor: impl FnOnce(&dyn Job) -> R) -> Option<R> {
        let enter = |state| (state & OPEN != 0).then_some(state + VISITOR);
        self.state.fetch_update(Acquire, Relaxed, enter).ok()?;
        // SAFETY: the `Acquire` above pairs with the `Release` that opened the slot, so `job` is
        // written. Its `Registration` cannot end before the `Release` below.
        let result = unsafe { (*self.job.get()).map(|job| visitor(job.as_ref())) };
        if self.state.fetch_sub(VISITOR, Release) == CLAIMED + VISITOR {
            fence(SeqCst);
            self.emptied.notify_all();
        }
        result
    }
}

pub(crate) struct ActiveJobs {
    slots: Box<[CachePadded<Slot>]>,
}

impl ActiveJobs {
    pub(crate) fn new(threads: usize) -> Self {
        let slots = if cfg!(loom) { 1 } else { 8 + 4 * threads };
        Self { slots: (0..slots).map(|_| CachePadded::default()).collect() }
    }

    /// Offers `job` to helpers. A board has room for four jobs a thread. When it is full the answer
    /// is `None`, and the owner does the job alone.
    ///
    /// # Safety
    ///
    /// The registration must be dropped before `job` is moved or dropped.
    pub(crate) unsafe fn register<'a>(&self, job: &(dyn Job + 'a)) -> Option<Registration<'_>> {
        let slot = self.slots.iter().find(|slot| {
            slot.state.load(Relaxed) == 0
                && slot.state.compare_exchange(0, CLAIMED, Acquire, Relaxed).is_ok()
        })?;
        // SAFETY: the slot is ours, closed and empty. The caller vouches for the erased lifetime.
        unsafe {
            let job = std::mem::transmute::<NonNull<dyn Job + 'a>, NonNull<dyn Job>>(job.into());
            *slot.job.get() = Some(job);
        }
        slot.state.store(CLAIMED | OPEN, Release);
        Some(Registration(slot))
    }

    /// Whether any job that is `wanted` has work.
    pub(crate) fn has_work(
        &self,
        filter: PriorityFilter,
        wanted: impl Fn(&Ancestry) -> bool,
    ) -> bool {
        let has_work = |job: &dyn Job| wanted(job.ancestry()) && job.has_work(filter);
        self.slots.iter().any(|slot| slot.visit(has_work) == Some(true))
    }

    /// Helps the first job that is `wanted` and has work, and says whether there was one.
    pub(crate) fn help(&self, filter: PriorityFilter, wanted: impl Fn(&Ancestry) -> bool) -> bool {
        let help = |job: &dyn Job| {
            (wanted(job.ancestry()) && job.has_work(filter)).then(|| job.help(filter))
        };
        let mut visits = self.slots.iter().filter_map(|slot| slot.visit(help)?);
        let help = visits.find(|&help| help != Help::NothingToDo);
        if help == Some(Help::NotWorthIt) {
            // Outside the slot, so that the job can end meanwhile.
            event_count::back_off(sharing::PAUSE_AFTER_TINY_TASKS);
        }
        help.is_some()
    }
}

/// A job's place on the board. Dropping it waits until the last helper has left the job.
pub(crate) struct Registration<'a>(&'a Slot);

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        let Slot { state, emptied, .. } = self.0;
        state.fetch_and(!OPEN, AcqRel);
        let is_empty = || state.load(Acquire) == CLAIMED;
        while !is_empty() {
            emptied.idle(is_empty);
        }
        state.store(0, Release);
    }
}
