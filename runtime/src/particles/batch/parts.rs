//! Divides the records of a crowd into *parts* by place, each with bounds of its own.
//!
//! An instance that plays mass FX has particles wherever its FX are, so one box around them all is nearly
//! always in view. The parts are the cells of a grid that is laid over the particles anew for each
//! packet. So they stay tight however the FX move, and the simulation knows nothing of them.

use crate::math::{Bounds, WorldBounds};
use crate::packet::view::Frustum;
use crate::packet::{ParticleGroup, ParticlePart, ParticleRecord, ParticleSpan};
use crate::prefetch;
use foldhash::fast::FixedState;
use glam::{DVec3, Mat4, Vec3, Vec4};
use std::collections::HashMap;
use std::ops::Range;

/// The most parts of one span.
const MOST_PARTS: usize = 64;
/// A span has a part for at least so many records. Smaller parts would cost more than they save.
const RECORDS_PER_PART: usize = 128;
/// The grid is fitted to so many records, less the `STRAYS` outermost on each side.
const SAMPLE: usize = 64;
const STRAYS: usize = 2;
/// A small number that is added to this is rounded to a whole one, which the sum has in its lowest bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// The centre of a record. The fourth lane holds its size, and is ignored.
#[inline(always)]
fn center(record: &ParticleRecord) -> Vec4 {
    Vec4::from_slice(bytemuck::cast_ref::<_, [f32; 8]>(record))
}

/// Cells that are about as long as wide. The outer ones reach to infinity.
struct Grid {
    /// The middle of the first cell.
    first: Vec3,
    cells_per_metre: Vec3,
    /// Along each axis: the number of the last cell, and how far apart the indices of neighbours are.
    last: Vec3,
    strides: Vec3,
}

impl Grid {
    fn over(records: &[ParticleRecord]) -> Self {
        let (mut low, mut extent, mut cells) = (Vec3::ZERO, Vec3::ZERO, Vec3::ONE);
        let sample: [Vec3; SAMPLE] =
            std::array::from_fn(|n| records[n * records.len() / SAMPLE].position);
        for axis in 0..3 {
            let mut along = sample.map(|position| position[axis]);
            along.sort_unstable_by(f32::total_cmp);
            (low[axis], extent[axis]) = (along[STRAYS], along[SAMPLE - 1 - STRAYS] - along[STRAYS]);
        }
        for _ in 0..(records.len() / RECORDS_PER_PART).clamp(1, MOST_PARTS).ilog2() {
            let longest = (extent / cells).max_position();
            cells[longest] *= 2.0;
        }
        let size = (extent / cells).max(Vec3::splat(1e-3));
        Self {
            first: low + 0.5 * size,
            cells_per_metre: size.recip(),
            last: cells - 1.0,
            strides: Vec3::new(1.0, cells.x, cells.x * cells.y),
        }
    }

    /// The cells of four records.
    #[inline(always)]
    fn cells(&self, records: &[ParticleRecord; 4]) -> [u8; 4] {
        let [a, b, c, d] = records.each_ref().map(center);
        let (axes, mut indices) = (Mat4::from_cols(a, b, c, d).transpose(), Vec4::splat(ROUNDER));
        for axis in 0..3 {
            let along = (axes.col(axis) - self.first[axis]) * self.cells_per_metre[axis];
            let along = along.max(Vec4::ZERO).min(Vec4::splat(self.last[axis]));
            indices += ((along + ROUNDER) - ROUNDER) * self.strides[axis];
        }
        indices.to_array().map(|index| index.to_bits() as u8)
    }
}

/// The box around some records' centres.
#[derive(Clone, Copy)]
struct Extent {
    min: Vec4,
    max: Vec4,
}

impl Extent {
    const EMPTY: Self = Self { min: Vec4::INFINITY, max: Vec4::NEG_INFINITY };

    #[inline(always)]
    fn add(&mut self, record: &ParticleRecord) {
        (self.min, self.max) = (center(record).min(self.min), center(record).max(self.max));
    }

    fn bounds(self) -> Bounds {
        Bounds::from_min_max(self.min.truncate(), self.max.truncate())
    }
}

/// Working memory for dividing one emitter's records.
#[derive(Default)]
pub(super) struct Parts {
    /// For each record of one span, its part.
    cells: Vec<u8>,
    /// The indices of the records, part by part. Those of the parts that are shown come first.
    order: Vec<u32>,
    /// The part of each ribbon, by the `index` that its particles share.
    strips: HashMap<u32, u8, FixedState>,
    /// One exported word of each record, in the old order.
    column: Vec<u32>,
}

impl Parts {
    /// Lists the parts of a group's spans, and takes out those that no view sees. `records` are the
    /// spans' records, which are copied into the group. Its exported words are reordered to match.
    pub(super) fn divide(
        &mut self,
        group: &mut ParticleGroup,
        records: &[ParticleRecord],
        views: Option<&[Frustum]>,
        has_ribbons: bool,
    ) {
        group.parts.reserve(group.spans.len() * MOST_PARTS);
        // The room is that of all the records, so that turning the camera allocates nothing.
        let count = group.spans.last().map_or(0, |span| span.particles.end);
        self.order.resize(self.order.len().max(count), 0);
        if group.records.len() < count {
            group.records.resize(count + count / 8, ParticleRecord::default());
        }
        let mut shown = 0;
        for index in 0..group.spans.len() {
            let (whole, first) = (group.spans[index].clone(), shown);
            let strips = group.attribute("index", 0).filter(|_| has_ribbons);
            let strips = strips.map(|strips| &strips[whole.particles.clone()]);
            // What is drawn reaches as far beyond a part's centres as it does beyond those of the whole.
            let centers = self.assign(&records[whole.particles.clone()], strips);
            let margin = (whole.bounds.half_extent - centers.half_extent.as_dvec3()).abs();
            for part in
                self.sort(whole.particles.start, shown).into_iter().filter(|it| !it.is_empty())
            {
                let particles = shown..shown + part.len();
                let to = &mut group.records[particles.clone()];
                let bounds = in_world(&whole, copy(records, &self.order[part.start..], to), margin);
                if views
                    .is_some_and(|views| !views.iter().any(|it| it.sees(&bounds, f32::INFINITY)))
                {
                    continue;
                }
                self.order.copy_within(part, shown);
                shown = particles.end;
                group.parts.push(ParticlePart { bounds, particles });
            }
            group.spans[index].particles = first..shown;
        }
        group.spans.retain(|span| !span.particles.is_empty());
        let exported = group.render_settings.iter().flat_map(|it| it.exports.last());
        for words in &mut group.words[..exported.map(|export| export.1.end).sum()] {
            self.column.clone_from(words);
            words.clear();
            words.extend(self.order[..shown].iter().map(|&index| self.column[index as usize]));
        }
    }

    /// Finds the part of each of a span's records, and returns the box around them all. The whole of a
    /// ribbon goes where its first record does.
    fn assign(&mut self, records: &[ParticleRecord], strips: Option<&[u32]>) -> Bounds {
        let grid = Grid::over(records);
        let (mut extent, (fours, rest)) = (Extent::EMPTY, records.as_chunks::<4>());
        self.cells.resize(4 * fours.len(), 0);
        for (cells, four) in self.cells.as_chunks_mut().0.iter_mut().zip(fours) {
            prefetch::line(four.as_ptr().wrapping_add(64));
            prefetch::line(four.as_ptr().wrapping_add(66));
            four.iter().for_each(|record| extent.add(record));
            *cells = grid.cells(four);
        }
        for record in rest {
            extent.add(record);
            self.cells.push(grid.cells(&[*record; 4])[0]);
        }
        self.strips.clear();
        for (cell, &strip) in self.cells.iter_mut().zip(strips.unwrap_or_default()) {
            *cell = *self.strips.entry(strip).or_insert(*cell);
        }
        extent.bounds()
    }

    /// Sorts the indices of a span's records, which count from `first`, into `order` from `start` on.
    /// Returns where each part lies there.
    fn sort(&mut self, first: usize, mut start: usize) -> [Range<usize>; MOST_PARTS] {
        let mut cursors = [0; MOST_PARTS];
        self.count(&mut cursors, |_, _| {});
        let parts = cursors.map(|count| {
            start += count as usize;
            start - count as usize..start
        });
        let mut order = std::mem::take(&mut self.order);
        cursors = parts.each_ref().map(|part| part.start as u32);
        self.count(&mut cursors, |index, at| order[at as usize] = (first + index) as u32);
        self.order = order;
        parts
    }

    /// Adds one to the cursor of each record's part, and passes its index and the old value to `place`.
    /// Several cursors are read before anything is stored through them, so that those stores overlap.
    #[inline(always)]
    fn count(&self, cursors: &mut [u32; MOST_PARTS], mut place: impl FnMut(usize, u32)) {
        let mut advance = |cell: u8| {
            let cursor = &mut cursors[usize::from(cell) % MOST_PARTS];
            std::mem::replace(cursor, *cursor + 1)
        };
        let (eights, rest) = self.cells.as_chunks::<8>();
        for (number, &eight) in eights.iter().enumerate() {
            let (cells, mut places) = (u64::from_le_bytes(eight), [0; 8]);
            (0..8).for_each(|n| places[n] = advance((cells >> (8 * n)) as u8));
            (0..8).for_each(|n| place(8 * number + n, places[n]));
        }
        (8 * eights.len()..).zip(rest).for_each(|(index, &cell)| place(index, advance(cell)));
    }
}

/// Fills `to` with the records that `order` begins with, and returns the box around them.
fn copy(records: &[ParticleRecord], order: &[u32], to: &mut [ParticleRecord]) -> Bounds {
    let mut extent = Extent::EMPTY;
    for (n, (to, &index)) in to.iter_mut().zip(order).enumerate() {
        let later = order.get(n + 2 * prefetch::AHEAD).unwrap_or(&index);
        prefetch::line(records.as_ptr().wrapping_add(*later as usize));
        prefetch::line(std::ptr::from_ref(to).wrapping_add(64));
        *to = records[index as usize];
        extent.add(&records[index as usize]);
    }
    extent.bounds()
}

/// The bounds of a part of `whole`, from the box around its centres.
fn in_world(whole: &ParticleSpan, centers: Bounds, margin: DVec3) -> WorldBounds {
    let center = whole.transform.translation + centers.center.as_dvec3();
    let half_extent = centers.half_extent.as_dvec3() + margin;
    let is_finite = center.is_finite() && half_extent.is_finite();
    if is_finite { WorldBounds { center, half_extent } } else { whole.bounds }
}
