//! A loop while it runs: a job on its caller's stack, which other threads help with.

use super::batch::BatchSize;
use super::ranges::Ranges;
use crate::error::{self, Payload};
use crate::executor::scheduler::Shared;
use crate::sharing::LoopSite;
use crate::sync::{Acquire, AtomicBool, AtomicU32, Mutex, Relaxed, Release, SeqCst, fence};
use crate::threads::active_jobs::{Help, Job, PriorityFilter, ShouldLeave};
use crate::threads::context::{self, Ancestry, Context};
use crossbeam_utils::CachePadded;
use std::ops::{ControlFlow, Range};
use std::time::Instant;

/// A loop with its types erased.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub(super) len: usize,
    /// Does a range of items. It breaks to skip all those that have not started.
    pub(super) body: &'a (dyn Fn(Range<usize>) -> ControlFlow<()> + Sync),
    /// Tells this loop from those elsewhere in the program.
    pub(super) site: LoopSite,
    /// The loop stops when the run or the detached task that it works for is cancelled.
    pub(super) is_cancellable: bool,
}

impl Work<'_> {
    /// Calls `body` with disjoint ranges that cover `0..len`, or breaks if it has left some out.
    pub(super) fn run(self, shared: &Shared) -> ControlFlow<()> {
        if let Some(shuffle) = &shared.shuffle {
            let ancestry = Ancestry::of_new_job();
            return shuffle.indices(self.len).try_for_each(|index| {
                self.stop_if_cancelled(&ancestry, shared)?;
                (self.body)(index..index + 1)
            });
        }
        let is_shared =
            self.len > 1 && shared.workers.count() > 0 && context::depth() < shared.max_wait_depth;
        if !(is_shared || self.is_cancellable) {
            return (self.body)(0..self.len);
        }
        // A job counts its items in 32 bits, so a longer loop is several jobs, one after the other.
        (0..self.len).step_by(u32::MAX as usize).try_for_each(|first| {
            let items = first..first + (self.len - first).min(u32::MAX as usize);
            self.run_as_job(items.clone(), shared, is_shared).unwrap_or_else(|| (self.body)(items))
        })
    }

    /// Returns `None`, with nothing done, if nobody could help and nothing could stop the loop. It is
    /// apart so that a loop that runs alone has no job on its stack.
    #[inline(never)]
    fn run_as_job(
        self,
        items: Range<usize>,
        shared: &Shared,
        is_shared: bool,
    ) -> Option<ControlFlow<()>> {
        let start = Instant::now();
        let threads = if is_shared { shared.workers.count() + 1 } else { 1 };
        let len = items.len() as u32;
        let job = Loop {
            shared,
            work: self,
            first: items.start,
            len,
            largest_batch: BatchSize::largest(len, threads, shared.loop_times.get(self.site)),
            ancestry: Ancestry::of_new_job(),
            is_stopped: AtomicBool::new(false),
            ranges: Ranges::new(len, threads),
            done: CachePadded::default(),
            panic: Mutex::new(None),
        };
        // SAFETY: the registration is a local, and is dropped before the job, which was declared first.
        let registration =
            is_shared.then(|| unsafe { shared.active_jobs.register(&job) }).flatten();
        if registration.is_none() && !self.is_cancellable {
            return None;
        }
        job.finish(registration.is_some());
        drop(registration);
        shared.loop_times.add_sample(self.site, start.elapsed());
        if let Some(payload) = job.panic.into_inner() {
            std::panic::resume_unwind(payload);
        }
        Some(if job.is_stopped.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    #[inline]
    fn stop_if_cancelled(&self, ancestry: &Ancestry, shared: &Shared) -> ControlFlow<()> {
        let stops = self.is_cancellable && ancestry.is_cancelled(shared.workers.is_stopping());
        if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

struct Loop<'a> {
    shared: &'a Shared,
    work: Work<'a>,
    /// The index that ranges and batches count from.
    first: usize,
    len: u32,
    largest_batch: u32,
    ancestry: Ancestry,
    /// Items that are taken from now on are counted as done without being run.
    is_stopped: AtomicBool,
    ranges: Ranges,
    /// Items that were run or skipped. A thread adds its own when it leaves.
    done: CachePadded<AtomicU32>,
    /// The first panic of the body.
    panic: Mutex<Option<Payload>>,
}

impl Loop<'_> {
    /// The caller's part: it works on the loop, and on the jobs that its items start, until all is done.
    fn finish(&self, is_shared: bool) {
        let active_jobs = &self.shared.active_jobs;
        let is_done = || self.done.load(Acquire) == self.len;
        let nested = |job: &Ancestry| job.blocked_task_of(&self.ancestry).is_some();
        self.work(is_shared, None);
        while !is_done() {
            if self.ranges.longest().is_some() {
                self.work(false, None);
            } else if !active_jobs.help(PriorityFilter::Everything, nested, None) {
                self.ancestry.sleepers.idle(|| {
                    is_done()
                        || self.ranges.longest().is_some()
                        || active_jobs.has_work(PriorityFilter::Everything, nested)
                });
            }
        }
    }

    /// Runs batches, and returns how many items they had. `is_first` is for the call that opens the
    /// loop to other threads.
    fn work(&self, is_first: bool, should_leave: ShouldLeave<'_>) -> u32 {
        let taken = Context::new(Some(&self.ancestry)).enter(|| {
            let _zone = self.shared.tracer.zone("parallel loop");
            profiling::scope!("parallel loop");
            self.take_batches(is_first, should_leave)
        });
        if taken > 0 && self.done.fetch_add(taken, Release) + taken == self.len {
            fence(SeqCst);
            self.ancestry.sleepers.notify_all();
        }
        taken
    }

    fn take_batches(&self, is_first: bool, should_leave: ShouldLeave<'_>) -> u32 {
        let own = self.ranges.acquire();
        if is_first {
            self.announce(self.len - 1);
        }
        let (mut source, mut size) = (own.as_deref(), BatchSize::new(self.largest_batch));
        let (mut taken, mut zone) = (0, None);
        loop {
            let most = if self.is_stopped.load(Relaxed) { u32::MAX } else { size.items() };
            if let Some(batch) = source.and_then(|range| range.take_front(most)) {
                let len = batch.end - batch.start;
                taken += len;
                self.run_batch(batch);
                if size.count_batch(len) && should_leave.is_some_and(|should_leave| should_leave())
                {
                    return taken;
                }
                continue;
            }
            drop(zone.take());
            let Some(victim) = self.ranges.longest() else { return taken };
            match &own {
                None => source = Some(victim),
                Some(own) => {
                    let Some(stolen) = victim.take_front(u32::MAX) else { continue };
                    let len = stolen.end - stolen.start;
                    let others = u32::from(self.ranges.longest().is_some());
                    own.fill(stolen);
                    zone = Some(self.shared.tracer.zone("stolen items"));
                    // Those that were woken wake more, and a thread may have missed these items.
                    self.announce(len - 1 + others);
                }
            }
        }
    }

    #[inline]
    fn run_batch(&self, batch: Range<u32>) {
        if self.is_stopped.load(Relaxed) {
            return;
        }
        let result = error::catch(|| {
            self.work.stop_if_cancelled(&self.ancestry, self.shared)?;
            (self.work.body)(self.first + batch.start as usize..self.first + batch.end as usize)
        });
        match result {
            Ok(ControlFlow::Continue(())) => return,
            Ok(ControlFlow::Break(())) => {}
            Err(payload) => {
                let mut first = self.panic.lock();
                let later = if first.is_some() { Some(payload) } else { first.replace(payload) };
                drop(first);
                error::discard(later);
            }
        }
        self.is_stopped.store(true, Relaxed);
    }

    /// Wakes threads for `items` that the calling one will not get to at once.
    fn announce(&self, items: u32) {
        if items > 0 {
            fence(SeqCst);
            self.shared.workers.wake(items as usize);
            self.ancestry.notify_waiters();
        }
    }
}

impl Job for Loop<'_> {
    fn ancestry(&self) -> &Ancestry {
        &self.ancestry
    }

    fn has_work(&self, _: PriorityFilter) -> bool {
        self.ranges.longest().is_some()
    }

    fn help(&self, _: PriorityFilter, should_leave: ShouldLeave<'_>) -> Help {
        if self.work(false, should_leave) > 0 { Help::Given } else { Help::NothingToDo }
    }
}
