//! The jobs (runs and loops) that other threads can help with.
//!
//! A job lives on the stack of the thread that started it. Helpers reach it only as counted
//! visitors of its slot, and the owner does not return until the slot is closed and empty. That is
//! what lets tasks borrow.

use super::context::Ancestry;
use super::event_count::{self, EventCount};
use crate::sharing;
use crate::sync::{AcqRel, Acquire, AtomicUsize, Relaxed, Release, SeqCst, fence};
use crossbeam_utils::CachePadded;
use std::cell::UnsafeCell;
use std::ptr::NonNull;

/// Which of a job's work a helper is willing to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PriorityFilter {
    /// Work of high and normal priority.
    Foreground,
    /// Background work too.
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

/// Asked between pieces of a job whether the helper has something more urgent to do. With `None`,
/// it stays for as long as there is work.
pub(crate) type ShouldLeave<'a> = Option<&'a dyn Fn() -> bool>;

/// A run or a loop, as its helpers see it.
pub(crate) trait Job: Sync {
    fn ancestry(&self) -> &Ancestry;
    /// Whether `help` would find anything to do. Runs no user code.
    fn has_work(&self, filter: PriorityFilter) -> bool;
    /// Works until nothing is left that is worth taking, or until it should leave. Never unwinds.
    fn help(&self, filter: PriorityFilter, should_leave: ShouldLeave<'_>) -> Help;
}

/// An owner has the slot.
const CLAIMED: usize = 1;
/// Visitors may enter.
const OPEN: usize = 2;
const VISITOR: usize = 4;

#[derive(Default)]
struct Slot {
    /// `CLAIMED`, `OPEN` and a count of `VISITOR`s.
    state: AtomicUsize,
    job: UnsafeCell<Option<NonNull<dyn Job>>>,
    /// Where the owner waits for visitors to leave. It is not in the job, because the last visitor
    /// notifies it after leaving, when the job may be gone.
    emptied: EventCount,
}

// SAFETY: `job` is written only by the thread that has claimed the slot, while it is closed and
// empty, and read only by visitors. It points to a `Sync` value.
unsafe impl Sync for Slot {}
// SAFETY: a slot can be moved only when no registration borrows it, and then `job` is never read.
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

    /// Offers `job` to helpers. There is room for four jobs a thread. Past that the answer is
    /// `None`, and the owner does the job alone.
    ///
    /// # Safety
    ///
    /// The registration must be dropped, and not leaked, before `job` is moved or dropped.
    pub(crate) unsafe fn register<'a>(
        &'a self,
        job: &'a (dyn Job + 'a),
    ) -> Option<Registration<'a>> {
        let slot = self.slots.iter().find(|slot| {
            slot.state.load(Relaxed) == 0
                && slot.state.compare_exchange(0, CLAIMED, Acquire, Relaxed).is_ok()
        })?;
        // SAFETY: the slot is ours, closed and empty, so nobody reads `job`. The erased lifetime
        // holds because dropping the registration ends every visit.
        unsafe {
            let job = std::mem::transmute::<NonNull<dyn Job + 'a>, NonNull<dyn Job>>(job.into());
            *slot.job.get() = Some(job);
        }
        slot.state.store(CLAIMED | OPEN, Release);
        job.ancestry().count_as_descendant(1);
        Some(Registration { slot, ancestry: job.ancestry() })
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
    pub(crate) fn help(
        &self,
        filter: PriorityFilter,
        wanted: impl Fn(&Ancestry) -> bool,
        should_leave: ShouldLeave<'_>,
    ) -> bool {
        let help = |job: &dyn Job| {
            (wanted(job.ancestry()) && job.has_work(filter)).then(|| job.help(filter, should_leave))
        };
        let mut visits = self.slots.iter().filter_map(|slot| slot.visit(help)?);
        let help = visits.find(|&help| help != Help::NothingToDo);
        if help == Some(Help::NotWorthIt) {
            // The pause is outside the slot, so that the job can end meanwhile.
            event_count::back_off(sharing::PAUSE_AFTER_TINY_TASKS);
        }
        help.is_some()
    }
}

/// A job's place among the active ones. Dropping it waits until the last helper has left the job.
pub(crate) struct Registration<'a> {
    slot: &'a Slot,
    ancestry: &'a Ancestry,
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.ancestry.count_as_descendant(-1);
        let Slot { state, emptied, .. } = self.slot;
        state.fetch_and(!OPEN, AcqRel);
        let is_empty = || state.load(Acquire) == CLAIMED;
        while !is_empty() {
            emptied.idle(is_empty);
        }
        state.store(0, Release);
    }
}
