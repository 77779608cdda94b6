//! The memory of a run, which the scheduler keeps for the next one.

use super::event::Event;
use super::queue::Queue;
use super::wait::DependencyClosure;
use crate::arena::{Arena, Cursor, PIECE};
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

/// One thread's share of a run. The first thread state is the game thread's.
#[derive(Default)]
pub(super) struct ThreadState {
    pub(super) ready: CachePadded<Queues>,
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
    pub(super) threads: Box<[ThreadState]>,
    /// Ready game-thread tasks. Only the game thread touches these.
    pub(super) game_ready: CachePadded<Queues>,
    pub(super) arena: Arena,
    /// The events that the run has subscribed to.
    pub(super) events: Mutex<Vec<Event>>,
}

impl Storage {
    fn new(threads: usize) -> Self {
        Self {
            threads: (0..threads).map(|_| ThreadState::default()).collect(),
            game_ready: CachePadded::default(),
            arena: Arena::default(),
            events: Mutex::default(),
        }
    }

    pub(super) fn has_free_state(&self) -> bool {
        self.threads[1..].iter().any(|state| !state.held.load(Relaxed))
    }

    fn clear(&mut self, graph_tasks: usize) {
        let spawned: usize = self.threads.iter().map(|state| state.spawned.load(Relaxed)).sum();
        // Which thread state waits, and for how much, depends on timing. Once one has, all get ready.
        let most_closures =
            self.threads.iter().map(|state| state.private.most_closures.get()).fold(0, usize::max);
        let index_limit =
            graph_tasks + spawned + self.threads.len() * super::spawn::INDEX_BATCH as usize;
        for state in &mut self.threads {
            *state.ready = Queues::default();
            state.spawned.store(0, Relaxed);
            let private = &mut state.private;
            private.cursor.take();
            private.indices.take();
            private.has_helped.take();
            private.most_closures.take();
            if most_closures > 0 {
                DependencyClosure::prepare_spares(
                    private.spare_closures.get_mut(),
                    most_closures,
                    index_limit,
                );
            }
        }
        *self.game_ready = Queues::default();
        self.reset_arena(graph_tasks);
    }

    /// How long the queues get depends on timing, so this reserves for the worst: a buffer twice as
    /// long as the graph, those it outgrew, and a link for each task. Untouched pages are free.
    fn reset_arena(&mut self, graph_tasks: usize) {
        self.arena.reset(2 * PIECE * self.threads.len() + 48 * graph_tasks);
    }
}

/// Storage that no run is using.
#[derive(Default)]
#[allow(clippy::vec_box, reason = "storage is large, and moves in and out for every run")]
pub(crate) struct StoragePool(parking_lot::Mutex<Vec<Box<Storage>>>);

/// Storage that a run is using.
pub(super) struct TakenStorage {
    storage: Box<Storage>,
    graph_tasks: usize,
}

impl std::ops::Deref for TakenStorage {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        &self.storage
    }
}

impl StoragePool {
    pub(super) fn take(&self, threads: usize, graph_tasks: usize) -> TakenStorage {
        let mut storage = self.0.lock().pop().unwrap_or_else(|| Box::new(Storage::new(threads)));
        storage.reset_arena(graph_tasks);
        TakenStorage { storage, graph_tasks }
    }

    pub(super) fn give_back(&self, TakenStorage { mut storage, graph_tasks }: TakenStorage) {
        storage.clear(graph_tasks);
        self.0.lock().push(storage);
    }

    pub(crate) fn release_memory(&self) {
        self.0.lock().clear();
    }
}
