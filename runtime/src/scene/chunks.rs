//! Lets threads move disjoint chunks of primitives, with no list of moves in between.

use std::ops::Range;

use framewright_jobs::Scheduler;
use framewright_shaders::internal::{PAGE, Scratch, Stamp};
use glam::DVec3;
use parking_lot::Mutex;

use super::bulk::{check_each, write};
use super::fixed_moves::FixedMoves;
use super::interpolation::Interpolation;
use super::store::PrimitiveSlots;
use super::transforms::{Move, StampedTransform};
use super::{PrimitiveId, Scene, SceneError};
use crate::math::Transform;
use crate::packet::error::{require, require_length};

/// The parts of a scene that must be told of some moves.
#[derive(Clone, Copy, Debug)]
pub(super) struct MoveObservers<'a>(&'a FixedMoves, &'a Interpolation);

impl MoveObservers<'_> {
    /// Whether an ordinary move of any primitive may have to be [noted](Scene::note_move).
    #[inline]
    pub(super) fn are_active(self) -> bool {
        self.0.is_logging() | self.1.is_active()
    }

    /// Whether an ordinary move of this primitive has to be noted.
    #[inline]
    pub(super) fn watch(self, slot: usize) -> bool {
        self.0.watches(slot) | self.1.watches(slot)
    }
}

/// What a chunk leaves for the scene to do, once the threads have finished.
#[derive(Debug, Default)]
// Threads write neighbouring logs, which must not share a cache line.
#[repr(align(64))]
struct ChunkLog {
    /// The moves to note, each with the transform that it left.
    moves: Scratch<(PrimitiveId, Transform)>,
    has_positions: bool,
}

/// A log for each chunk. They are dropped once they have not been used for many packets.
#[derive(Debug, Default)]
pub(super) struct ChunkLogs {
    logs: Vec<ChunkLog>,
    idle_packets: u8,
}

impl ChunkLogs {
    pub(super) fn end_frame(&mut self) {
        self.idle_packets += 1;
        if self.idle_packets == 64 {
            *self = Self::default();
        }
    }
}

/// The primitives with some consecutive [indices](PrimitiveId::index), which one thread may move.
///
/// How many there are may change in any release, so ask for its [`indices`](Self::indices).
#[derive(Debug)]
pub struct TransformChunk<'a> {
    first: usize,
    stored: &'a mut [StampedTransform],
    marks: &'a mut [u64],
    log: &'a mut ChunkLog,
    slots: &'a PrimitiveSlots,
    observers: MoveObservers<'a>,
    now: Stamp,
}

impl TransformChunk<'_> {
    /// The indices of its primitives.
    pub fn indices(&self) -> Range<u32> {
        self.first as u32..(self.first + self.stored.len()) as u32
    }

    /// The transform of one of its primitives.
    #[inline]
    pub fn transform(&self, id: PrimitiveId) -> Option<Transform> {
        self.has(id).then(|| self.stored[id.0.slot() - self.first].transform())
    }

    /// Like [`Scene::set_transform`], for one of its primitives.
    #[inline]
    pub fn set_transform(
        &mut self,
        id: PrimitiveId,
        transform: Transform,
    ) -> Result<(), SceneError> {
        self.move_one(id, &transform)
    }

    /// Like [`Scene::set_position`], for one of its primitives.
    #[inline]
    pub fn set_position(&mut self, id: PrimitiveId, position: DVec3) -> Result<(), SceneError> {
        self.move_one(id, &position)
    }

    /// Moves many of its primitives, which is quicker where they are scattered. If any is refused,
    /// none moves.
    pub fn set_transforms(
        &mut self,
        ids: &[PrimitiveId],
        transforms: &[Transform],
    ) -> Result<(), SceneError> {
        require_length("transforms", ids.len(), transforms.len())?;
        self.move_many(ids, transforms)
    }

    /// Like [`set_transforms`](Self::set_transforms), for positions alone.
    pub fn set_positions(
        &mut self,
        ids: &[PrimitiveId],
        positions: &[DVec3],
    ) -> Result<(), SceneError> {
        require_length("positions", ids.len(), positions.len())?;
        self.move_many(ids, positions)
    }

    #[inline]
    fn has(&self, id: PrimitiveId) -> bool {
        (id.0.slot().wrapping_sub(self.first) < self.stored.len()) & self.slots.contains(id.0)
    }

    fn check(&self, id: PrimitiveId, to: &impl Move) -> Result<(), SceneError> {
        self.slots.contains(id.0).then_some(()).ok_or(SceneError::Stale("primitive"))?;
        require(self.has(id), "a primitive's index", "within the chunk")?;
        to.check()
    }

    #[inline(always)]
    fn is_plain(&self, id: PrimitiveId, to: &impl Move) -> bool {
        self.has(id) & to.is_ordinary() & !self.observers.watch(id.0.slot())
    }

    #[inline(always)]
    fn move_one<M: Move>(&mut self, id: PrimitiveId, to: &M) -> Result<(), SceneError> {
        if !self.is_plain(id, to) {
            if !(self.has(id) && to.is_ordinary()) {
                self.check(id, to)?;
            }
            let from = self.stored[id.0.slot() - self.first].transform();
            self.log.moves.push((id, from));
        }
        let at = id.0.slot() - self.first;
        to.write(&mut self.stored[at], self.now);
        self.marks[at / 64] |= 1 << (at % 64);
        self.log.has_positions |= M::IS_POSITION;
        Ok(())
    }

    fn move_many<M: Move>(&mut self, ids: &[PrimitiveId], moves: &[M]) -> Result<(), SceneError> {
        // Each test has a short loop of its own, in which cache misses overlap.
        let all = ids.iter().zip(moves);
        let is_plain = ids.iter().fold(true, |all, &id| all & self.has(id))
            && moves.iter().fold(true, |all, to| all & to.is_ordinary())
            && !(self.observers.are_active()
                && ids.iter().any(|id| self.observers.watch(id.0.slot())));
        if !is_plain {
            check_each((ids, moves), |id, to| self.check(id, to))?;
            return all.clone().try_for_each(|(&id, to)| self.move_one(id, to));
        }
        write(self.stored, self.first, all, self.now);
        for run in ids.chunk_by(|a, b| a.index() / 64 == b.index() / 64) {
            let bits = run.iter().fold(0, |bits, id| bits | 1 << (id.index() % 64));
            self.marks[(run[0].0.slot() - self.first) / 64] |= bits;
        }
        self.log.has_positions |= M::IS_POSITION;
        Ok(())
    }
}

/// Moves on many threads.
impl Scene {
    /// Calls `update` for each [chunk](TransformChunk) of the primitives, on the scheduler's threads.
    /// Those can be [the host's own](framewright_jobs::HostThreads).
    pub fn for_each_chunk(
        &mut self,
        scheduler: &Scheduler,
        update: impl Fn(&mut TransformChunk<'_>) + Sync,
    ) {
        let count = self.transforms.len().div_ceil(PAGE);
        self.with_chunks(|chunks| {
            let chunks = Mutex::new(chunks);
            let next = || chunks.lock().next();
            scheduler.for_each(0..count, |_| next().iter_mut().for_each(&update));
        });
    }

    /// Lends the chunks in order, and afterwards notes the moves that they have logged.
    fn with_chunks(
        &mut self,
        update: impl for<'a> FnOnce(&mut (dyn Iterator<Item = TransformChunk<'a>> + Send + 'a)),
    ) {
        /// Reads the logs, even after a panic.
        struct Lent<'a>(&'a mut Scene);

        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                let mut logs = std::mem::take(&mut self.0.chunk_logs.logs);
                for log in &mut logs {
                    for (id, from) in log.moves.iter() {
                        let to = self.0.transforms[id.0.slot()].transform();
                        self.0.note_move(*id, from, &to);
                    }
                    log.moves.reset();
                    self.0.has_position_moves |= std::mem::take(&mut log.has_positions);
                }
                self.0.chunk_logs = ChunkLogs { logs, idle_packets: 0 };
            }
        }

        let (now, len, lent) = (self.stamp(), self.transforms.len(), Lent(self));
        let Self { transforms, chunk_logs, slots, fixed_moves, interpolation, .. } = &mut *lent.0;
        let ((pages, marks), observers) =
            (transforms.parts_mut(), MoveObservers(fixed_moves, interpolation));
        chunk_logs.logs.resize_with(pages.len(), ChunkLog::default);
        marks.set_words(len, |words| {
            let parts = pages.iter_mut().zip(words.chunks_mut(PAGE / 64)).zip(&mut chunk_logs.logs);
            update(&mut parts.zip((0..len).step_by(PAGE)).map(
                |(((stored, marks), log), first)| TransformChunk {
                    first,
                    stored,
                    marks,
                    log,
                    slots,
                    observers,
                    now,
                },
            ));
        });
    }

    #[inline]
    pub(super) fn observers(&self) -> MoveObservers<'_> {
        MoveObservers(&self.fixed_moves, &self.interpolation)
    }
}
