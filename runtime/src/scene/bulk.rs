//! Changes many primitives in one call, all or none, on the scheduler's threads.

use framewright_jobs::{Scheduler, chunks};
use framewright_shaders::internal::{PAGE, Ranges, Scratch, Stamp, touch};
use glam::DVec3;

use super::packing::PARALLEL_FROM;
use super::store::PrimitiveSlots;
use super::transforms::{Move, StampedTransform};
use super::{PrimitiveId, Scene, SceneError};
use crate::math::Transform;
use crate::packet::error::{require, require_length};

/// What one pass over a bulk change finds out.
#[derive(Clone, Copy)]
struct BulkCheck {
    /// Every id is live, and every move [ordinary](Move::is_ordinary).
    ordinary: bool,
    /// The ids are in order of index.
    sorted: bool,
}

impl BulkCheck {
    const EMPTY: Self = Self { ordinary: true, sorted: true };

    fn of(slots: &PrimitiveSlots, ids: &[PrimitiveId], moves: &[impl Move]) -> Self {
        let live = ids.iter().fold(true, |all, id| all & slots.contains(id.0));
        let ordinary = moves.iter().fold(live, |all, to| all & to.is_ordinary());
        Self { ordinary, sorted: ids.is_sorted_by_key(|id| id.index()) }
    }

    fn and(self, other: Self) -> Self {
        Self { ordinary: self.ordinary && other.ordinary, sorted: self.sorted && other.sorted }
    }
}

/// Finds the first entry of a bulk change that `check` refuses.
pub(super) fn check_each<T>(
    (ids, values): (&[PrimitiveId], &[T]),
    check: impl Fn(PrimitiveId, &T) -> Result<(), SceneError>,
) -> Result<(), SceneError> {
    ids.iter().zip(values).enumerate().try_for_each(|(position, (&id, value))| {
        check(id, value).map_err(|cause| SceneError::InBulk { position, cause: Box::new(cause) })
    })
}

/// Groups the entries of a bulk change by the page that they write to, keeping their order.
#[derive(Debug, Default)]
pub(super) struct Buckets {
    /// Positions in the bulk change, those of one page after another.
    entries: Scratch<usize>,
    /// Where the entries of each page end.
    ends: Vec<usize>,
}

impl Buckets {
    fn sort(&mut self, ids: &[PrimitiveId], pages: usize) {
        self.ends.clear();
        self.ends.resize(pages, 0);
        ids.iter().for_each(|id| self.ends[id.0.slot() / PAGE] += 1);
        let mut start = 0;
        self.ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));

        let entries = self.entries.reuse(ids.len(), 0);
        for (entry, id) in ids.iter().enumerate() {
            let end = &mut self.ends[id.0.slot() / PAGE];
            entries[*end] = entry;
            *end += 1;
        }
    }

    fn of(&self, page: usize) -> &[usize] {
        let start = page.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start..self.ends[page]]
    }

    /// Tells the scratch list how much this frame has used, so that it shrinks after a spike.
    pub(super) fn end_frame(&mut self) {
        let used = self.ends.last_mut().map_or(0, std::mem::take);
        self.entries.reuse(used, 0);
    }
}

/// Changes in bulk.
impl Scene {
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
        require_length("transforms", ids.len(), transforms.len())?;
        self.move_many(scheduler, ids, transforms)
    }

    /// Like [`set_transforms`](Self::set_transforms), for [positions](Self::set_position) alone.
    pub fn set_positions(
        &mut self,
        scheduler: &Scheduler,
        ids: &[PrimitiveId],
        positions: &[DVec3],
    ) -> Result<(), SceneError> {
        require_length("positions", ids.len(), positions.len())?;
        self.move_many(scheduler, ids, positions)
    }

    /// Sets the [custom](super::Primitive#structfield.custom) float with this index, which is below 8,
    /// in many primitives. If any id is stale or any value is not finite, none changes.
    pub fn set_custom(
        &mut self,
        index: usize,
        ids: &[PrimitiveId],
        values: &[f32],
    ) -> Result<(), SceneError> {
        require(index < 8, "the index of a custom float", "below 8")?;
        require_length("values", ids.len(), values.len())?;
        check_each((ids, values), |id, value| {
            self.slot(id).and(require(value.is_finite(), "custom data", "finite"))
        })?;
        for (id, value) in ids.iter().zip(values) {
            if self.states[id.0.slot()].custom[index].to_bits() != value.to_bits() {
                self.states[id.0.slot()].custom[index] = *value;
            }
        }
        Ok(())
    }

    fn move_many<M: Move>(
        &mut self,
        scheduler: &Scheduler,
        ids: &[PrimitiveId],
        moves: &[M],
    ) -> Result<(), SceneError> {
        profiling::scope!("move primitives");
        let parallel = ids.len() >= PARALLEL_FROM;
        let check = if parallel {
            let source = (chunks(ids, Ranges::PART), chunks(moves, Ranges::PART));
            let of = |(ids, moves)| BulkCheck::of(&self.slots, ids, moves);
            let mut check = scheduler.map_reduce(source, || BulkCheck::EMPTY, of, BulkCheck::and);
            let mut boundaries = (Ranges::PART..ids.len()).step_by(Ranges::PART);
            check.sorted &= boundaries.all(|at| ids[at - 1].index() <= ids[at].index());
            check
        } else {
            BulkCheck::of(&self.slots, ids, moves)
        };
        if !check.ordinary {
            check_each((ids, moves), |id, to| self.slot(id).and(to.check()))?;
        }
        if !check.ordinary || self.observers().are_active() {
            for (&id, to) in ids.iter().zip(moves) {
                if !to.is_ordinary() || self.observers().watch(id.0.slot()) {
                    let from = self.transforms[id.0.slot()].transform();
                    self.note_move(id, &from, &to.after(from));
                }
            }
        }

        self.has_position_moves |= M::IS_POSITION;
        let now = self.stamp();
        if !parallel {
            touch(&self.transforms, ids.iter().map(|id| id.0.slot()));
            let moves = ids.iter().zip(moves);
            moves.for_each(|(id, to)| to.write(&mut self.transforms[id.0.slot()], now));
            return Ok(());
        }
        let (pages, marks) = self.transforms.parts_mut();
        marks.extend(ids.iter().map(|id| id.0.slot()));
        if !check.sorted {
            self.buckets.sort(ids, pages.len());
        }
        let (buckets, numbers) = (&self.buckets, 0..pages.len());
        scheduler.for_each((pages, numbers), |(stored, page)| {
            let first = page * PAGE;
            if check.sorted {
                let entry_of = |slot| ids.partition_point(|id| id.0.slot() < slot);
                let entries = entry_of(first)..entry_of(first + PAGE);
                write(stored, first, ids[entries.clone()].iter().zip(&moves[entries]), now);
            } else {
                write(
                    stored,
                    first,
                    buckets.of(page).iter().map(|&it| (&ids[it], &moves[it])),
                    now,
                );
            }
        });
        Ok(())
    }
}

/// Applies `moves` to `stored`, which holds the transforms from slot `first` on.
#[inline]
pub(super) fn write<'a, M: Move + 'a>(
    stored: &mut [StampedTransform],
    first: usize,
    moves: impl Iterator<Item = (&'a PrimitiveId, &'a M)> + Clone,
    now: Stamp,
) {
    let slots = moves.clone().map(|(id, _)| id.0.slot() - first);
    // Scattered records are touched first, so that their cache misses overlap. The processor
    // prefetches consecutive ones by itself.
    if !slots.clone().take(4).is_sorted_by(|a, b| a + 1 == *b) {
        touch(stored, slots);
    }
    moves.for_each(|(id, to)| to.write(&mut stored[id.0.slot() - first], now));
}
