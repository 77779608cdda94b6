//! Moving primitives, one at a time or in bulk.
//!
//! A transform is stamped with the number of the packet that will carry it. The GPU keeps the
//! record that a new one replaces, and a shader uses that as the previous transform only while
//! the stamp is of the frame being drawn. So coming to rest costs no second upload.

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

/// Fewer transforms than this are done sooner than a sleeping worker can help.
const PARALLEL_FROM: usize = 4096;
/// How many slots one thread writes at a time.
const BLOCK: usize = 4096;

/// A transform as it was given, on one cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Placement {
    translation: DVec3,
    linear: Mat3,
    stamp: Stamp,
}

impl Placement {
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

    /// What has jumped since the last packet has still jumped after a move.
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

/// True of nearly every transform, and quick to tell: it is valid and does not mirror. Any NaN or
/// infinity among the axes reaches the determinant.
#[inline]
fn is_plain(transform: &Transform) -> bool {
    (0.0..=f32::MAX).contains(&transform.linear.determinant()) & is_in_world(transform.translation)
}

/// What one pass over a bulk change finds out.
#[derive(Clone, Copy)]
struct Survey {
    /// Every id is live, and every transform [plain](is_plain).
    plain: bool,
    sorted: bool,
}

impl Survey {
    const EMPTY: Self = Self { plain: true, sorted: true };

    fn of(slots: &PrimitiveSlots, ids: &[PrimitiveId], transforms: &[Transform]) -> Self {
        let live = ids.iter().fold(true, |all, id| all & slots.contains(id.0));
        let plain = transforms.iter().fold(live, |all, transform| all & is_plain(transform));
        Self { plain, sorted: ids.is_sorted_by_key(|id| id.index()) }
    }

    fn and(self, other: Self) -> Self {
        Self { plain: self.plain && other.plain, sorted: self.sorted && other.sorted }
    }
}

/// Groups the entries of a bulk change by the block that they write to, keeping their order.
#[derive(Debug, Default)]
pub(super) struct Buckets {
    entries: Scratch<usize>,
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

    /// Counts a frame towards giving back a spike's memory.
    pub(super) fn rest(&mut self) {
        let used = self.ends.last_mut().map_or(0, std::mem::take);
        self.entries.reuse(used, 0);
    }
}

/// Transforms.
impl Scene {
    /// A primitive's transform, exactly as it was set, unless the primitive has been removed.
    pub fn transform(&self, id: PrimitiveId) -> Option<Transform> {
        Some(self.placements[self.find(id)?].transform())
    }

    /// Moves a primitive. Its previous transform will be that of the last rendered frame.
    #[inline]
    pub fn set_transform(
        &mut self,
        id: PrimitiveId,
        transform: Transform,
    ) -> Result<(), SceneError> {
        let slot = self.slot(id)?;
        if !is_plain(&transform) {
            check_transform(&transform)?;
            self.note_mirroring(id, &transform);
        }
        let now = self.stamp();
        self.placements[slot].move_to(&transform, now);
        Ok(())
    }

    /// Puts a primitive somewhere without moving it there: its previous transform will be the new one.
    pub fn teleport(&mut self, id: PrimitiveId, transform: Transform) -> Result<(), SceneError> {
        self.set_transform(id, transform)?;
        self.placements[id.0.slot()].stamp = self.stamp().as_jump();
        self.teleported.iter_mut().for_each(|teleported| teleported.push(id));
        Ok(())
    }

    /// Shows `read` the primitives teleported since the last call, in order of id, if there are any.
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
        let survey = if parallel {
            let source = (chunks(ids, Ranges::PART), chunks(transforms, Ranges::PART));
            let of = |(ids, transforms)| Survey::of(&self.slots, ids, transforms);
            let mut survey = scheduler.map_reduce(source, || Survey::EMPTY, of, Survey::and);
            let mut seams = (Ranges::PART..ids.len()).step_by(Ranges::PART);
            survey.sorted &= seams.all(|seam| ids[seam - 1].index() <= ids[seam].index());
            survey
        } else {
            Survey::of(&self.slots, ids, transforms)
        };
        if !survey.plain {
            self.admit_unusual(ids, transforms)?;
        }

        let now = self.stamp();
        let (placements, marks) = self.placements.parts_mut();
        marks.extend(ids.iter().map(|id| id.0.slot()));
        if !parallel {
            write(placements, 0, ids.iter().zip(transforms), now);
            return Ok(());
        }

        let blocks = placements.len().div_ceil(BLOCK);
        if !survey.sorted {
            self.buckets.sort(ids, blocks);
        }
        let buckets = &self.buckets;
        scheduler.for_each((chunks_mut(placements, BLOCK), 0..blocks), |(placements, block)| {
            let first = block * BLOCK;
            if survey.sorted {
                let entry_of = |slot| ids.partition_point(|id| id.0.slot() < slot);
                let entries = entry_of(first)..entry_of(first + BLOCK);
                write(
                    placements,
                    first,
                    ids[entries.clone()].iter().zip(&transforms[entries]),
                    now,
                );
            } else {
                let moves = buckets.of(block).iter().map(|&it| (&ids[it], &transforms[it]));
                write(placements, first, moves, now);
            }
        });
        Ok(())
    }

    /// The slow way through a bulk change that has a stale id, a bad transform or a mirroring one.
    fn admit_unusual(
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

/// Moves primitives, given the placements from slot `first` on.
fn write<'a>(
    placements: &mut [Placement],
    first: usize,
    moves: impl Iterator<Item = (&'a PrimitiveId, &'a Transform)> + Clone,
    now: Stamp,
) {
    let slots = moves.clone().map(|(id, _)| id.0.slot() - first);
    // The processor fetches runs ahead by itself.
    if !slots.clone().take(4).is_sorted_by(|a, b| a + 1 == *b) {
        touch(placements, slots);
    }
    moves.for_each(|(id, transform)| placements[id.0.slot() - first].move_to(transform, now));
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
