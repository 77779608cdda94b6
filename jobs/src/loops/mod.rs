//! Parallel loops and reductions.
//!
//! A loop is a job on the caller's stack, with a cursor from which each thread cuts its next piece.
//! A thread's pieces start at one item and grow until they take about ten microseconds. So nothing
//! is split before a thread asks, the cursor is rarely touched, and no grain size has to be chosen.

mod scatter;
mod source;

pub use scatter::{DistinctIndices, IndexError, Scatter, ScatterBlocks, scatter, scatter_blocks};
pub use source::{Chunks, ChunksMut, Source, chunks, chunks_mut};

use crate::error::{self, Payload};
use crate::executor::scheduler::{Scheduler, Shared};
use crate::sync::{Acquire, AtomicUsize, Mutex, Relaxed, Release, SeqCst, fence};
use crate::threads::active_jobs::{Help, Job, PriorityFilter};
use crate::threads::context::{self, Ancestry, Context};
use crossbeam_utils::CachePadded;
use source::Items;
use std::ops::Range;
use std::time::{Duration, Instant};

const PIECE_TIME: Duration = Duration::from_micros(10);
/// A reduction folds this many fixed blocks, so its tree depends on the length alone.
const REDUCTION_BLOCKS: usize = 128;

impl Scheduler {
    /// Calls `body` with each item of `source`, in parallel, and returns when all are done.
    ///
    /// Loops nest, in each other and in tasks. While it waits, the calling thread runs nothing but
    /// this loop's work, so it may hold a lock. If `body` panics, items that have not started may
    /// be skipped, and the panic goes on in the caller.
    ///
    /// ```
    /// # let scheduler = framewright_jobs::Scheduler::new(1)?;
    /// let velocities = vec![2.0; 1000];
    /// let mut positions = vec![1.0; 1000];
    /// scheduler.for_each((&mut positions, &velocities), |(position, velocity)| *position += velocity);
    /// assert_eq!(positions[999], 3.0);
    /// # Ok::<(), framewright_jobs::BuildError>(())
    /// ```
    pub fn for_each<S: Source>(&self, source: S, body: impl Fn(S::Item) + Sync) {
        let (len, items) = source.into_items();
        // SAFETY: `split` hands out each index below `len` once at most.
        self.split(len, &|range| unsafe { visit(items, range, &body) });
    }

    /// Maps each item of `source` and combines the results in order, starting from `identity()`.
    ///
    /// How results are grouped depends on the length alone, so floating-point sums have the same
    /// bits at any worker count. Up to 128 partial results are held on the stack.
    ///
    /// ```
    /// # let scheduler = framewright_jobs::Scheduler::new(1)?;
    /// let masses = vec![0.5f32; 1000];
    /// assert_eq!(scheduler.map_reduce(&masses, || 0.0, |mass| *mass, |a, b| a + b), 500.0);
    /// # Ok::<(), framewright_jobs::BuildError>(())
    /// ```
    pub fn map_reduce<S: Source, T: Send>(
        &self,
        source: S,
        identity: impl Fn() -> T + Sync,
        map: impl Fn(S::Item) -> T + Sync,
        reduce: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let (len, items) = source.into_items();
        let block_len = len.div_ceil(REDUCTION_BLOCKS).max(1);
        let mut partials = [const { None }; REDUCTION_BLOCKS];
        let partials = &mut partials[..len.div_ceil(block_len)];
        self.for_each((0..REDUCTION_BLOCKS, &mut *partials), |(block, partial)| {
            let (items, start) = (items, block * block_len);
            // SAFETY: blocks are disjoint, end within `len`, and are each visited once.
            let mapped =
                (start..start + block_len.min(len - start)).map(|at| map(unsafe { items.get(at) }));
            *partial = mapped.reduce(&reduce);
        });
        partials.iter_mut().filter_map(Option::take).fold(identity(), reduce)
    }

    /// Calls `body` with disjoint ranges that cover `0..len`.
    fn split(&self, len: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
        let shared = self.shared();
        if let Some(shuffle) = &shared.shuffle {
            return shuffle.indices(len).for_each(|index| body(index..index + 1));
        }
        if len < 2 || shared.workers.count() == 0 || context::depth() >= shared.max_wait_depth {
            return body(0..len);
        }
        let job = Loop {
            shared,
            body,
            len,
            ancestry: Ancestry::of_new_job(),
            next: CachePadded::default(),
            done: CachePadded::default(),
            panic: Mutex::new(None),
        };
        // SAFETY: the registration is dropped before the job, which was declared first.
        let Some(registration) = (unsafe { shared.active_jobs.register(&job) }) else {
            return body(0..len);
        };
        job.help(PriorityFilter::Everything);
        job.wait_for_helpers();
        drop(registration);
        if let Some(payload) = job.panic.into_inner() {
            std::panic::resume_unwind(payload);
        }
    }
}

/// Apart, and with `items` by value, so that the compiler knows that `body`'s writes change neither
/// argument, and can vectorise.
///
/// # Safety
///
/// That of [`Items::get`], for each index of `range`.
#[inline(never)]
unsafe fn visit<I: Items>(items: I, range: Range<usize>, body: &impl Fn(I::Item)) {
    for index in range {
        // SAFETY: the caller's promise.
        body(unsafe { items.get(index) });
    }
}

struct Loop<'a> {
    shared: &'a Shared,
    body: &'a (dyn Fn(Range<usize>) + Sync),
    len: usize,
    ancestry: Ancestry,
    /// The first item that no thread has taken.
    next: CachePadded<AtomicUsize>,
    /// Items that were done or given up. A thread adds its own when it leaves.
    done: CachePadded<AtomicUsize>,
    panic: Mutex<Option<Payload>>,
}

impl Loop<'_> {
    /// Takes up to `wanted` items, and fewer near the end so that all threads finish together.
    fn cut(&self, wanted: usize) -> Option<Range<usize>> {
        let shares = 2 * (self.shared.workers.count() + 1);
        let end_from = |start: usize| start + (self.len - start).div_ceil(shares).min(wanted);
        let advance = |start| (start < self.len).then(|| end_from(start));
        self.next.fetch_update(Relaxed, Relaxed, advance).ok().map(|start| start..end_from(start))
    }

    /// Adds what it takes to `taken` first, so that a panic loses no count.
    fn take_pieces(&self, filter: PriorityFilter, taken: &mut usize) {
        let mut wanted = 1;
        let mut started = Instant::now();
        while let Some(piece) = self.cut(wanted) {
            if *taken == 0 && piece.end < self.len {
                fence(SeqCst);
                self.shared.workers.wake(self.len - piece.end);
                self.ancestry.notify_waiters();
                started = Instant::now();
            }
            let len = piece.len();
            *taken += len;
            (self.body)(piece);
            let now = Instant::now();
            let time = now - std::mem::replace(&mut started, now);
            wanted = match time {
                _ if cfg!(loom) => 1,
                _ if time < PIECE_TIME / 16 => len.saturating_mul(8),
                _ if time < PIECE_TIME => len.saturating_mul(2),
                _ if filter == PriorityFilter::Background => return,
                _ if time > PIECE_TIME * 4 => len.div_ceil(4),
                _ => len,
            };
        }
    }

    /// Waits for the pieces that other threads took, and helps with the jobs that those start.
    fn wait_for_helpers(&self) {
        let board = &self.shared.active_jobs;
        let is_done = || self.done.load(Acquire) == self.len;
        let nested = |job: &Ancestry| job.blocked_task_of(&self.ancestry).is_some();
        while !is_done() {
            if !board.help(PriorityFilter::Everything, nested) {
                self.ancestry
                    .sleepers
                    .idle(|| is_done() || board.has_work(PriorityFilter::Everything, nested));
            }
        }
    }
}

impl Job for Loop<'_> {
    fn ancestry(&self) -> &Ancestry {
        &self.ancestry
    }

    fn has_work(&self, _: PriorityFilter) -> bool {
        self.next.load(Relaxed) < self.len
    }

    fn help(&self, filter: PriorityFilter) -> Help {
        let mut taken = 0;
        let result = Context::new(Some(&self.ancestry)).enter(|| {
            let _zone = self.shared.tracer.zone("parallel loop");
            error::catch(|| {
                profiling::scope!("parallel loop");
                self.take_pieces(filter, &mut taken);
            })
        });
        if let Err(payload) = result {
            taken += self.len - self.next.swap(self.len, Relaxed);
            let mut first = self.panic.lock();
            let later = if first.is_some() { Some(payload) } else { first.replace(payload) };
            drop(first);
            error::discard(later);
        }
        if self.done.fetch_add(taken, Release) + taken == self.len {
            fence(SeqCst);
            self.ancestry.sleepers.notify_all();
        }
        if taken > 0 { Help::Given } else { Help::NothingToDo }
    }
}
