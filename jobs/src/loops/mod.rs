//! Parallel loops and reductions.

mod batch;
mod job;
mod ranges;
mod scatter;
mod source;

pub use scatter::{DistinctIndices, IndexError, Scatter, ScatterBlocks, scatter, scatter_blocks};
pub use source::{Chunks, ChunksMut, Source, chunks, chunks_mut};

use crate::arena::Cursor;
use crate::error::RunError;
use crate::executor::scheduler::Scheduler;
use crate::sharing::LoopSite;
use job::Work;
use parking_lot::Mutex;
use source::Items;
use std::ops::{ControlFlow, Range};
use std::ptr::NonNull;

/// A reduction folds this many fixed blocks, so its tree depends on the length alone.
const REDUCTION_BLOCKS: usize = 128;
/// The most bytes of partial results that a reduction keeps on the stack.
const PARTIALS_ON_STACK: usize = 8192;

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
        _ = self.run_loop(source, false, never_breaking(body));
    }

    /// Like [`for_each`](Self::for_each), but stops early if the run or the detached task that calls
    /// it is cancelled. It then returns [`RunError::Cancelled`], with some items done and some not.
    ///
    /// Each thread notices between two of its batches, which take about ten microseconds or one item.
    ///
    /// ```
    /// # let scheduler = framewright_jobs::Scheduler::new(1)?;
    /// let baking = scheduler.detach("bake lightmaps", |task| {
    ///     task.scheduler().for_each_until_cancelled(0..usize::MAX, |texel| _ = std::hint::black_box(texel))
    /// });
    /// baking.cancel();
    /// assert!(!matches!(baking.join(), Ok(Ok(()))));
    /// # Ok::<(), framewright_jobs::BuildError>(())
    /// ```
    pub fn for_each_until_cancelled<S: Source>(
        &self,
        source: S,
        body: impl Fn(S::Item) + Sync,
    ) -> Result<(), RunError> {
        let flow = self.run_loop(source, true, never_breaking(body));
        flow.continue_value().ok_or(RunError::Cancelled)
    }

    /// Like [`for_each`](Self::for_each), but stops early once `body` returns an error, and returns
    /// that error. If several items fail, timing decides whose error it is.
    ///
    /// ```
    /// # let scheduler = framewright_jobs::Scheduler::new(1)?;
    /// let heights = [1.0, 2.0, f32::NAN, 4.0];
    /// let check = |(index, height): (usize, &f32)| if height.is_finite() { Ok(()) } else { Err(index) };
    /// assert_eq!(scheduler.try_for_each((0..4, &heights[..]), check), Err(2));
    /// # Ok::<(), framewright_jobs::BuildError>(())
    /// ```
    pub fn try_for_each<S: Source, E: Send>(
        &self,
        source: S,
        body: impl Fn(S::Item) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let first = Mutex::new(None);
        _ = self.run_loop(source, false, |item| match body(item) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(_ = first.lock().get_or_insert(error)),
        });
        first.into_inner().map_or(Ok(()), Err)
    }

    /// Maps each item of `source` and combines the results in order, starting from `identity()`.
    ///
    /// How results are grouped depends on the length alone, so floating-point sums have the same
    /// bits at any worker count. There are up to 128 partial results. Small ones are held on the
    /// stack, and large ones in memory that the scheduler reuses.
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
        let reduce_blocks = |partials: &mut [Option<T>]| {
            self.for_each((0..REDUCTION_BLOCKS, &mut *partials), |(block, partial)| {
                let (items, start) = (items, block * block_len);
                let indices = start..start + block_len.min(len - start);
                // SAFETY: blocks are disjoint, end within `len`, and are each visited once.
                *partial = indices.map(|at| map(unsafe { items.get(at) })).reduce(&reduce);
            });
            partials.iter_mut().filter_map(Option::take).fold(identity(), &reduce)
        };
        let blocks = len.div_ceil(block_len);
        if size_of::<Option<T>>() <= PARTIALS_ON_STACK / REDUCTION_BLOCKS {
            with_partials_on_stack(blocks, reduce_blocks)
        } else {
            self.with_partials_in_arena(blocks, reduce_blocks)
        }
    }

    fn with_partials_in_arena<T>(&self, len: usize, work: impl FnOnce(&mut [Option<T>]) -> T) -> T {
        /// Drops the partial results that a panic leaves behind.
        struct Partials<T>(NonNull<[Option<T>]>);
        impl<T> Drop for Partials<T> {
            fn drop(&mut self) {
                // SAFETY: all were initialised, the arena is still there, and it never drops them.
                unsafe { self.0.drop_in_place() };
            }
        }
        let spares = &self.shared().reduction_memory;
        let mut arena = spares.take().unwrap_or_default();
        let result = {
            let start = Cursor::default().allocate_array::<Option<T>>(&arena, len);
            // SAFETY: the array is fresh, and has room for `len` values.
            (0..len).for_each(|index| unsafe { start.add(index).write(None) });
            let mut partials = Partials(NonNull::slice_from_raw_parts(start, len));
            // SAFETY: the values were just initialised, and nothing else points to them.
            work(unsafe { partials.0.as_mut() })
        };
        arena.reset(0);
        spares.give_back(arena);
        result
    }

    fn run_loop<S: Source, F: Fn(S::Item) -> ControlFlow<()> + Sync>(
        &self,
        source: S,
        is_cancellable: bool,
        body: F,
    ) -> ControlFlow<()> {
        let (len, items) = source.into_items();
        let site = LoopSite::new(visit::<S::Items, F> as *const (), len);
        // SAFETY: `Work::run` hands out each index below `len` once at most.
        let body = &|range| unsafe { visit(items, range, &body) };
        Work { len, body, site, is_cancellable }.run(self.shared())
    }
}

fn never_breaking<T>(body: impl Fn(T)) -> impl Fn(T) -> ControlFlow<()> {
    move |item| {
        body(item);
        ControlFlow::Continue(())
    }
}

/// Not inlined, so that the array is in no frame of a reduction that does not use it.
#[inline(never)]
fn with_partials_on_stack<T>(len: usize, work: impl FnOnce(&mut [Option<T>]) -> T) -> T {
    work(&mut [const { None }; REDUCTION_BLOCKS][..len])
}

/// Apart, and with `items` by value, so that the compiler knows that `body`'s writes change neither
/// argument, and can vectorise.
///
/// # Safety
///
/// That of [`Items::get`], for each index of `range`.
#[inline(never)]
unsafe fn visit<I: Items, F: Fn(I::Item) -> ControlFlow<()>>(
    items: I,
    range: Range<usize>,
    body: &F,
) -> ControlFlow<()> {
    for index in range {
        // SAFETY: the caller gives each index in range, and once.
        body(unsafe { items.get(index) })?;
    }
    ControlFlow::Continue(())
}
