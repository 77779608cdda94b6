//! The memory of a run, which the scheduler keeps for the next one.

use super::queue::Queue;
use super::wait::Cone;
use crate::arena::{Arena, Cursor, PIECE};
use crate::event::Event;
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

/// One thread's share of a run. The first lane is the game thread's.
#[derive(Default)]
pub(super) struct Lane {
    pub(super) ready: CachePadded<Queues>,
    pub(super) held: CachePadded<AtomicBool>,
    /// Tasks spawned through this lane. Only its holder writes this.
    pub(super) spawned: AtomicUsize,
    pub(super) private: Private,
}

/// The part of a lane that only its holder touches.
#[derive(Default)]
pub(super) struct Private {
    pub(super) cursor: Cell<Cursor>,
    /// The task indices that are reserved for this lane: the next, and the end.
    pub(super) indices: Cell<(u32, u32)>,
    pub(super) has_helped: Cell<bool>,
    /// How many cones are in use, and the most that have been in this run.
    pub(super) cones_in_use: Cell<usize>,
    pub(super) most_cones: Cell<usize>,
    pub(super) spare_cones: RefCell<Vec<Cone>>,
}

// SAFETY: only a lane's holder uses this, and `held` passes a lane on with `Release` and `Acquire`.
unsafe impl Sync for Private {}
// SAFETY: the cursor points into the arena of the same `Storage`, which moves with it.
unsafe impl Send for Private {}

pub(super) struct Storage {
    pub(super) lanes: Box<[Lane]>,
    /// Ready game-thread tasks. Only the game thread touches these.
    pub(super) game_ready: CachePadded<Queues>,
    pub(super) arena: Arena,
    /// The events that the run has subscribed to.
    pub(super) events: Mutex<Vec<Event>>,
}

impl Storage {
    fn new(lanes: usize) -> Self {
        Self {
            lanes: (0..lanes).map(|_| Lane::default()).collect(),
            game_ready: CachePadded::default(),
            arena: Arena::default(),
            events: Mutex::default(),
        }
    }

    pub(super) fn has_free_lane(&self) -> bool {
        self.lanes[1..].iter().any(|lane| !lane.held.load(Relaxed))
    }

    fn clear(&mut self, graph_tasks: usize) {
        let spawned: usize = self.lanes.iter().map(|lane| lane.spawned.load(Relaxed)).sum();
        // Which lane waits, and for how much, depends on timing. Once one has, all get ready.
        let most_cones =
            self.lanes.iter().map(|lane| lane.private.most_cones.get()).fold(0, usize::max);
        let index_limit =
            graph_tasks + spawned + self.lanes.len() * super::spawn::INDEX_BATCH as usize;
        for lane in &mut self.lanes {
            *lane.ready = Queues::default();
            lane.spawned.store(0, Relaxed);
            let private = &mut lane.private;
            private.cursor.take();
            private.indices.take();
            private.has_helped.take();
            private.most_cones.take();
            if most_cones > 0 {
                Cone::prepare_spares(private.spare_cones.get_mut(), most_cones, index_limit);
            }
        }
        *self.game_ready = Queues::default();
        self.reset_arena(graph_tasks);
    }

    /// How long the queues get depends on timing, so this reserves for the worst: a buffer twice as
    /// long as the graph, those it outgrew, and a link for each task. Untouched pages are free.
    fn reset_arena(&mut self, graph_tasks: usize) {
        self.arena.reset(2 * PIECE * self.lanes.len() + 48 * graph_tasks);
    }
}

/// Storage that no run is using.
#[derive(Default)]
#[allow(clippy::vec_box, reason = "storage is large, and moves in and out for every run")]
pub(crate) struct StoragePool(parking_lot::Mutex<Vec<Box<Storage>>>);

/// Storage that a run is using.
pub(super) struct Rented {
    storage: Box<Storage>,
    graph_tasks: usize,
}

impl std::ops::Deref for Rented {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        &self.storage
    }
}

impl StoragePool {
    pub(super) fn take(&self, lanes: usize, graph_tasks: usize) -> Rented {
        let mut storage = self.0.lock().pop().unwrap_or_else(|| Box::new(Storage::new(lanes)));
        storage.reset_arena(graph_tasks);
        Rented { storage, graph_tasks }
    }

    pub(super) fn give_back(&self, Rented { mut storage, graph_tasks }: Rented) {
        storage.clear(graph_tasks);
        self.0.lock().push(storage);
    }

    pub(crate) fn release_memory(&self) {
        self.0.lock().clear();
    }
}
