//! Moving primitives, one at a time or in bulk.
//!
//! A transform is stamped with the number of the packet that will carry it. The GPU keeps the
//! record that a new one replaces. A shader takes that for the previous transform only if the new
//! record's stamp is that of the frame being drawn. So a primitive that comes to rest needs no
//! second upload.

use bytemuck::{Pod, Zeroable};
use framewright_jobs::{Scheduler, chunks, chunks_mut};
use framewright_shaders::internal::Stamp;
use framewright_shaders::internal::{Ranges, Scratch, touch};
use framewright_shaders::{Delta, Stream};
use glam::{DVec3, Mat3};

use super::store::PrimitiveSlots;
use super::{PrimitiveId, Scene, SceneError};
use crate::math::Transform;
use crate::packet::TransformRecord;
use crate::packet::error::{require, require_length};
use crate::packet::view::{check_position, is_in_world};

/// Fewer transforms than this take less time than it takes to wake a worker.
const PARALLEL_FROM: usize = 4096;
/// How many slots one thread writes at a time.
const BLOCK: usize = 4096;

/// A transform exactly as the host gave it, and the stamp of its last move, in one cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct StampedTransform {
    translation: DVec3,
    linear: Mat3,
    stamp: Stamp,
}

impl StampedTransform {
    #[inline]
    pub(super) fn new(&Transform { translation, linear }: &Transform, stamp: Stamp) -> Self {
        Self { translation, linear, stamp }
    }

    #[inline]
    pub(super) fn transform(&self) -> Transform {
        Transform { translation: self.translation, linear: self.linear }
    }

    #[inline]
    pub(super) fn record(&self) -> TransformRecord {
        TransformRecord::new(&self.linear, self.translation, self.stamp)
    }

    /// Its bytes without the stamp, which depends on whether packets are written.
    pub(super) fn simulated_bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, stamp)]
    }

    /// A primitive that has been added or teleported since the last packet keeps its stamp, since
    /// it has no previous transform to have moved from.
    #[inline]
    fn move_to(&mut self, transform: &Transform, now: Stamp) {
        *self = Self::new(transform, if self.stamp == now.as_jump() { self.stamp } else { now });
    }
}

#[inline]
pub(super) fn mirrors(transform: &Transform) -> bool {
    transform.linear.determinant() < 0.0
}

pub(super) fn check_transform(transform: &Transform) -> Result<(), SceneError> {
    check_position(transform.translation)?;
    require(transform.linear.is_finite(), "a transform's rotation and scale", "finite")
}

/// A quick test that nearly every transform passes: it is valid and does not mirror. Any NaN or
/// infinity among the axes shows in the determinant.
#[inline]
fn is_ordinary(transform: &Transform) -> bool {
    (0.0..=f32::MAX).contains(&transform.linear.determinant()) & is_in_world(transform.translation)
}

/// What one pass over a bulk change finds out.
#[derive(Clone, Copy)]
struct BulkCheck {
    /// Every id is live, and every transform [ordinary](is_ordinary).
    ordinary: bool,
    /// The ids are in order of index.
    sorted: bool,
}

impl BulkCheck {
    const EMPTY: Self = Self { ordinary: true, sorted: true };

    fn of(slots: &PrimitiveSlots, ids: &[PrimitiveId], transforms: &[Transform]) -> Self {
        let live = ids.iter().fold(true, |all, id| all & slots.contains(id.0));
        let ordinary = transforms.iter().fold(live, |all, transform| all & is_ordinary(transform));
        Self { ordinary, sorted: ids.is_sorted_by_key(|id| id.index()) }
    }

    fn and(self, other: Self) -> Self {
        Self { ordinary: self.ordinary && other.ordinary, sorted: self.sorted && other.sorted }
    }
}

/// Groups the entries of a bulk change by the block that they write to, keeping their order.
#[derive(Debug, Default)]
pub(super) struct Buckets {
    /// Positions in the bulk change, those of one block after another.
    entries: Scratch<usize>,
    /// Where the entries of each block end.
    ends: Vec<usize>,
}

impl Buckets {
    fn sort(&mut self, ids: &[PrimitiveId], blocks: usize) {
        self.ends.clear();
        self.ends.resize(blocks, 0);
        ids.iter().for_each(|id| self.ends[id.0.slot() / BLOCK] += 1);
        let mut start = 0;
        self.ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));

        let entries = self.entries.reuse(ids.len(), 0);
        for (entry, id) in ids.iter().enumerate() {
            let end = &mut self.ends[id.0.slot() / BLOCK];
            entries[*end] = entry;
            *end += 1;
        }
    }

    fn of(&self, block: usize) -> &[usize] {
        let start = block.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start..self.ends[block]]
    }

    /// Tells the scratch list how much this frame has used, so that it shrinks after a spike.
    pub(super) fn end_frame(&mut self) {
        let used = self.ends.last_mut().map_or(0, std::mem::take);
        self.entries.reuse(used, 0);
    }
}

/// Transforms.
impl Scene {
    /// A primitive's transform, exactly as it was set, unless the primitive has been removed.
    pub fn transform(&self, id: PrimitiveId) -> Option<Transform> {
        Some(self.transforms[self.find(id)?].transform())
    }

    /// Moves a primitive. Its previous transform will be that of the last rendered frame.
    #[inline]
    pub fn set_transform(
        &mut self,
        id: PrimitiveId,
        transform: Transform,
    ) -> Result<(), SceneError> {
        let slot = self.slot(id)?;
        if !is_ordinary(&transform) | self.fixed_moves.is_logging() {
            check_transform(&transform)?;
            self.note_mirroring(id, &transform);
            self.note_fixed_move(id, &transform);
        }
        let now = self.stamp();
        self.transforms[slot].move_to(&transform, now);
        Ok(())
    }

    /// Puts a primitive somewhere without moving it there: its previous transform will be the new one.
    pub fn teleport(&mut self, id: PrimitiveId, transform: Transform) -> Result<(), SceneError> {
        self.set_transform(id, transform)?;
        self.transforms[id.0.slot()].stamp = self.stamp().as_jump();
        self.teleported.iter_mut().for_each(|teleported| teleported.push(id));
        Ok(())
    }

    /// Calls `read` with the primitives that have been teleported since the last call, in order of
    /// id, if there are any.
    pub(crate) fn take_teleports(&mut self, read: impl FnOnce(&[PrimitiveId])) {
        let teleported = self.teleported.get_or_insert_default();
        if !teleported.is_empty() {
            teleported.sort_unstable();
            read(teleported);
            teleported.clear();
        }
    }

    /// Moves many primitives in parallel, with the result of calling
    /// [`set_transform`](Self::set_transform) for each in turn. If any is refused, none moves.
    ///
    /// It is quickest when the ids are in order of [index](PrimitiveId::index).
    pub fn set_transforms(
        &mut self,
        scheduler: &Scheduler,
        ids: &[PrimitiveId],
        transforms: &[Transform],
    ) -> Result<(), SceneError> {
        profiling::scope!("set transforms");
        require_length("transforms", ids.len(), transforms.len())?;
        let parallel = ids.len() >= PARALLEL_FROM;
        let check = if parallel {
            let source = (chunks(ids, Ranges::PART), chunks(transforms, Ranges::PART));
            let of = |(ids, transforms)| BulkCheck::of(&self.slots, ids, transforms);
            let mut check = scheduler.map_reduce(source, || BulkCheck::EMPTY, of, BulkCheck::and);
            let mut boundaries = (Ranges::PART..ids.len()).step_by(Ranges::PART);
            check.sorted &= boundaries.all(|at| ids[at - 1].index() <= ids[at].index());
            check
        } else {
            BulkCheck::of(&self.slots, ids, transforms)
        };
        if !check.ordinary {
            self.check_each(ids, transforms)?;
        }
        if self.fixed_moves.is_logging() {
            ids.iter().zip(transforms).for_each(|(&id, to)| self.note_fixed_move(id, to));
        }

        let now = self.stamp();
        let (stored, marks) = self.transforms.parts_mut();
        marks.extend(ids.iter().map(|id| id.0.slot()));
        if !parallel {
            write(stored, 0, ids.iter().zip(transforms), now);
            return Ok(());
        }

        let blocks = stored.len().div_ceil(BLOCK);
        if !check.sorted {
            self.buckets.sort(ids, blocks);
        }
        let buckets = &self.buckets;
        scheduler.for_each((chunks_mut(stored, BLOCK), 0..blocks), |(stored, block)| {
            let first = block * BLOCK;
            if check.sorted {
                let entry_of = |slot| ids.partition_point(|id| id.0.slot() < slot);
                let entries = entry_of(first)..entry_of(first + BLOCK);
                write(stored, first, ids[entries.clone()].iter().zip(&transforms[entries]), now);
            } else {
                let moves = buckets.of(block).iter().map(|&it| (&ids[it], &transforms[it]));
                write(stored, first, moves, now);
            }
        });
        Ok(())
    }

    /// The slow check of a bulk change that has a stale id, a bad transform or a mirroring one.
    fn check_each(
        &mut self,
        ids: &[PrimitiveId],
        transforms: &[Transform],
    ) -> Result<(), SceneError> {
        for (position, (&id, transform)) in ids.iter().zip(transforms).enumerate() {
            let checked = self.slot(id).and_then(|_| check_transform(transform));
            checked.map_err(|cause| SceneError::InBulk { position, cause: Box::new(cause) })?;
        }
        ids.iter().zip(transforms).for_each(|(&id, transform)| self.note_mirroring(id, transform));
        Ok(())
    }

    /// Has the moves that fixed steps make of these primitives logged, and those of no others.
    pub(crate) fn watch_fixed_moves(&mut self, primitives: impl Iterator<Item = PrimitiveId>) {
        self.fixed_moves.watch(primitives, self.transforms.len());
    }

    #[inline]
    fn note_fixed_move(&mut self, id: PrimitiveId, to: &Transform) {
        self.fixed_moves.note(id, || self.transforms[id.0.slot()].translation, to.translation);
    }

    fn note_mirroring(&mut self, id: PrimitiveId, transform: &Transform) {
        if mirrors(transform) {
            self.batches.allow_mirroring(self.states[id.0.slot()].batch);
        }
    }

    /// The stamp of a move that the next packet will carry.
    #[inline]
    pub(super) fn stamp(&self) -> Stamp {
        Stamp::moved(self.states.next_sequence().last())
    }
}

/// Applies `moves` to `stored`, which holds the transforms from slot `first` on.
fn write<'a>(
    stored: &mut [StampedTransform],
    first: usize,
    moves: impl Iterator<Item = (&'a PrimitiveId, &'a Transform)> + Clone,
    now: Stamp,
) {
    let slots = moves.clone().map(|(id, _)| id.0.slot() - first);
    // Scattered records are touched first, so that their cache misses overlap. The processor
    // prefetches consecutive ones by itself.
    if !slots.clone().take(4).is_sorted_by(|a, b| a + 1 == *b) {
        touch(stored, slots);
    }
    moves.for_each(|(id, transform)| stored[id.0.slot() - first].move_to(transform, now));
}

/// Moves a stream's changes into `delta`, converting each record, in parallel if there are many.
pub(super) fn pack<T: Pod + Sync, U: Pod + Send>(
    scheduler: &Scheduler,
    stream: &mut Stream<T>,
    delta: &mut Delta<U>,
    convert: impl Fn(&T) -> U + Sync,
) {
    stream.take_changes_with(delta, |ranges, records, packed| {
        let parts = packed.len().div_ceil(Ranges::PART);
        let fill = |(packed, part): (&mut [U], usize)| {
            ranges.gather(part, records, packed, |from, to| {
                to.iter_mut().zip(from).for_each(|(to, from)| *to = convert(from));
            });
        };
        if packed.len() < PARALLEL_FROM {
            packed.chunks_mut(Ranges::PART).zip(0..parts).for_each(fill);
        } else {
            scheduler.for_each((chunks_mut(packed, Ranges::PART), 0..parts), fill);
        }
    });
}
