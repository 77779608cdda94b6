//! The memory of a run, which the scheduler keeps for the next one.

use super::bound::{BoundTasks, MAX_NAMED_THREADS};
use super::event::Event;
use super::queue::Queue;
use super::ranked::RankedTasks;
use super::wait::DependencyClosure;
use crate::arena::{Arena, Cursor, PIECE};
use crate::pool::Pool;
use crate::sync::{AtomicBool, AtomicUsize, Mutex, Relaxed};
use crate::task::Priority;
use crossbeam_utils::CachePadded;
use std::cell::{Cell, RefCell};

/// One queue for each priority.
#[derive(Default)]
pub(super) struct Queues([Queue; 3]);

impl std::ops::Index<Priority> for Queues {
    type Output = Queue;

    #[inline(always)]
    fn index(&self, priority: Priority) -> &Queue {
        &self.0[priority as usize]
    }
}

/// One thread's queues, memory and counts in a run.
#[derive(Default)]
pub(super) struct ThreadState {
    pub(super) ready: CachePadded<Queues>,
    /// A runner holds this state. The game thread's state is always its own, and does not use this.
    pub(super) held: CachePadded<AtomicBool>,
    /// Tasks spawned through this thread state. Only its holder writes this.
    pub(super) spawned: AtomicUsize,
    pub(super) private: Private,
}

/// The part of a thread state that only its holder touches.
#[derive(Default)]
pub(super) struct Private {
    pub(super) cursor: Cell<Cursor>,
    /// The task indices that are reserved for this state: the next, and the end.
    pub(super) indices: Cell<(u32, u32)>,
    /// Some runner has held this state in this run.
    pub(super) has_helped: Cell<bool>,
    /// How many dependency closures are in use, and the most that have been in this run.
    pub(super) closures_in_use: Cell<usize>,
    pub(super) most_closures: Cell<usize>,
    pub(super) spare_closures: RefCell<Vec<DependencyClosure>>,
}

// SAFETY: only a thread state's holder uses this, and `held` passes a thread state on with `Release` and `Acquire`.
unsafe impl Sync for Private {}
// SAFETY: the cursor points into the arena of the same `Storage`, which moves with it.
unsafe impl Send for Private {}

pub(super) struct Storage {
    /// The game thread's state, then one for each worker, and then one for each named thread.
    threads: Box<[ThreadState]>,
    /// Where the states of named threads start.
    pub(super) first_named: usize,
    /// Ready game-thread tasks. Only the game thread touches these.
    pub(super) game_ready: CachePadded<Queues>,
    pub(super) ranked: RankedTasks,
    pub(super) bound: BoundTasks,
    pub(super) arena: Arena,
    /// The events that the run has subscribed to.
    pub(super) events: Mutex<Vec<Event>>,
    /// How many tasks the run's graph has.
    graph_tasks: usize,
}

impl Storage {
    fn new(workers: usize) -> Self {
        Self {
            threads: (0..1 + workers + MAX_NAMED_THREADS).map(|_| ThreadState::default()).collect(),
            first_named: 1 + workers,
            game_ready: CachePadded::default(),
            ranked: RankedTasks::default(),
            bound: BoundTasks::default(),
            arena: Arena::default(),
            events: Mutex::default(),
            graph_tasks: 0,
        }
    }

    /// The states of the threads that can take part in the run.
    #[inline(always)]
    pub(super) fn threads(&self) -> &[ThreadState] {
        &self.threads[..self.first_named + self.bound.thread_count()]
    }

    #[inline(always)]
    pub(super) fn thread(&self, index: usize) -> &ThreadState {
        &self.threads[index]
    }

    fn clear(&mut self) {
        let count = self.threads().len();
        let threads = &mut self.threads[..count];
        let spawned: usize = threads.iter().map(|state| state.spawned.load(Relaxed)).sum();
        // Which thread waits, and for how much, depends on timing. Once one has, all get ready.
        let most_closures =
            threads.iter().map(|state| state.private.most_closures.get()).fold(0, usize::max);
        let index_limit = self.graph_tasks + spawned + count * super::spawn::INDEX_BATCH as usize;
        for state in threads {
            *state.ready = Queues::default();
            state.spawned.store(0, Relaxed);
            let private = &mut state.private;
            private.cursor.take();
            private.indices.take();
            private.has_helped.take();
            private.most_closures.take();
            if most_closures > 0 {
                let spares = private.spare_closures.get_mut();
                DependencyClosure::prepare_spares(spares, most_closures, index_limit);
            }
        }
        *self.game_ready = Queues::default();
        // Whether a ranked run needs any queue depends on timing, so every run counts as using one.
        self.arena.count_at_least(PIECE);
        self.reset_arena();
        self.ranked.clear();
        self.bound.clear();
    }

    /// How long the queues get depends on timing, so this reserves for the worst: a buffer twice as
    /// long as the graph, those it outgrew, and a link for each task. Untouched pages are free.
    fn reset_arena(&mut self) {
        self.arena.reset(2 * PIECE * self.threads().len() + 48 * self.graph_tasks);
    }
}

/// Storage that no run is using.
pub(crate) struct StoragePool {
    spares: Pool<Storage>,
    workers: usize,
}

impl StoragePool {
    /// `most_runs` is how many runs can be under way at once without allocating.
    pub(super) fn new(workers: usize, most_runs: usize) -> Self {
        Self { spares: Pool::new(most_runs), workers }
    }

    pub(super) fn take(&self, graph_tasks: usize, named_threads: usize) -> Box<Storage> {
        let mut storage =
            self.spares.take().unwrap_or_else(|| Box::new(Storage::new(self.workers)));
        storage.graph_tasks = graph_tasks;
        storage.reset_arena();
        storage.ranked.reserve(graph_tasks);
        storage.bound.reserve(named_threads, graph_tasks);
        storage
    }

    pub(super) fn give_back(&self, mut storage: Box<Storage>) {
        storage.clear();
        self.spares.give_back(storage);
    }

    pub(crate) fn release_memory(&self) {
        self.spares.clear();
    }
}
