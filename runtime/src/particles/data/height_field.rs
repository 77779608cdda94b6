//! Terrain as a grid of heights, and the test of a line against it.

use super::error::EffectError;
use crate::effect::Value;
use crate::packet::gpu::SurfaceData;
use framewright_shaders::internal::HeightFieldHeader;
use glam::{DVec3, UVec2, Vec2, Vec3, Vec3Swizzles};
use std::sync::Arc;

/// A grid of heights, under which all is solid, for `CollideHeightField`. Each cell is two triangles,
/// which meet on the diagonal from its least X and Z to its greatest. It never changes, and clones
/// share it.
#[derive(Clone, Debug)]
pub struct HeightField(pub(crate) Arc<SurfaceData>);

impl HeightField {
    /// A field with `columns` samples in a row. The sample `heights[z * columns + x]` lies at
    /// `corner + (x * spacing.x, height, z * spacing.y)`. This copies the heights, on any thread.
    ///
    /// It refuses fewer than two whole rows of two samples, more than 16,777,216 samples, a spacing
    /// outside 1e-6 to 1e6, a height beyond ±1e9, and a corner that is not finite.
    pub fn new(
        heights: &[f32],
        columns: usize,
        spacing: Vec2,
        corner: DVec3,
    ) -> Result<Self, EffectError> {
        let rows = heights.len() / columns.max(1);
        if columns < 2 || rows < 2 || rows * columns != heights.len() {
            let rule = "a height field needs two or more whole rows, of two or more samples";
            return Err(EffectError::OutOfRange(rule));
        }
        if heights.len() > SurfaceData::MOST_ITEMS {
            return Err(EffectError::OutOfRange("a height field has at most 16,777,216 samples"));
        }
        if !spacing.to_array().iter().all(|it| (1e-6..=1e6).contains(it)) {
            return Err(EffectError::OutOfRange("a height field's spacing is from 1e-6 to 1e6"));
        }
        if !heights.iter().all(|it| it.abs() <= 1e9) {
            return Err(EffectError::OutOfRange("a height is from -1e9 to 1e9"));
        }
        if !corner.as_vec3().is_finite() {
            return Err(EffectError::NotFinite("corner".into()));
        }
        let [corner_high, corner_low] = bytemuck::cast(Value::Position(corner).words());
        let header = HeightFieldHeader {
            corner_high,
            top: heights.iter().copied().fold(f32::MIN, f32::max),
            corner_low,
            padding: 0,
            spacing: spacing.into(),
            size: [columns as u32, rows as u32],
        };
        let words = [&header.to_words(), bytemuck::cast_slice(heights)].concat();
        Ok(Self(Arc::new(SurfaceData::new(words))))
    }
}

/// The words of a height field, as they are seen from some origin.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a> {
    heights: &'a [f32],
    corner: Vec3,
    top: f32,
    spacing: Vec2,
    size: UVec2,
}

impl<'a> Terrain<'a> {
    pub(crate) fn new(field: &'a SurfaceData, origin: DVec3) -> Self {
        let header = HeightFieldHeader::read(field.words(), 0);
        let [high, low] =
            [header.corner_high, header.corner_low].map(|it| Vec3::from(it).as_dvec3());
        Self {
            heights: bytemuck::cast_slice(&field.words()[HeightFieldHeader::WORDS..]),
            corner: (high + low - origin).as_vec3(),
            top: header.top,
            spacing: header.spacing.into(),
            size: header.size.into(),
        }
    }

    /// The normal and the level of the triangle at a point of the grid. They depend only on the
    /// triangle, so rounding gives a particle that lies on it no reason to move.
    fn triangle_at(&self, point: Vec2) -> (Vec3, f32) {
        let cell = point.as_uvec2().min(self.size - 2);
        let within = point - cell.as_vec2();
        let (is_along_x, row) = (within.x >= within.y, self.size.x as usize);
        let at = cell.y as usize * row + cell.x as usize;
        let [first, middle, last] =
            [0, if is_along_x { 1 } else { row }, row + 1].map(|step| self.heights[at + step]);
        let rises = Vec2::new(middle - first, last - middle);
        let slope = if is_along_x { rises } else { Vec2::new(rises.y, rises.x) } / self.spacing;
        let normal = Vec3::new(-slope.x, 1.0, -slope.y);
        let (normal, across) = (normal / normal.length(), cell.as_vec2() * self.spacing);
        (normal, normal.dot(self.corner + Vec3::new(across.x, first, across.y)))
    }

    /// The plane of the first triangle that the line from `a` to `b` goes under, and ends behind.
    ///
    /// The triangles are bounded by three families of lines, on which X, Z or their difference is a whole
    /// number of cells. The walk goes from each crossing of one to the next. If there are too many, it
    /// takes every so many. `particle_surfaces.wgsl` does the same.
    pub(crate) fn trace(&self, a: Vec3, b: Vec3) -> Option<(Vec3, f32)> {
        const MOST: u32 = HeightFieldHeader::MOST_TRIANGLES;
        if a.y.min(b.y) > self.corner.y + self.top || !(a + b).is_finite() {
            return None;
        }
        let first = (a.xz() - self.corner.xz()) / self.spacing;
        let way = (b.xz() - a.xz()) / self.spacing;
        let travel = way.extend(way.x - way.y);
        let pace = travel.abs().max(Vec3::splat(1e-20)).recip();
        let direction = travel.map(|it| if it < 0.0 { -1.0 } else { 1.0 });

        // The shares of the line between which it is over the grid.
        let (mut done, mut end) = (0f32, 1f32);
        for axis in 0..2 {
            let edges = [0, self.size[axis] - 1];
            let [near, far] = edges.map(|it| (it as f32 - first[axis]) * (direction * pace)[axis]);
            let stays = way[axis] == 0.0 && near.max(far) >= 0.0;
            (done, end) =
                (done.max(near.min(far)), if stays { end } else { end.min(near.max(far)) });
        }
        if done > end {
            return None;
        }

        let stride =
            (travel.abs().element_sum() * (end - done) / (MOST - 4) as f32).ceil().max(1.0);
        let lines = (first.extend(first.x - first.y) + travel * done) * direction;
        let mut next = done + (lines.floor() + 1.0 - lines) * pace;
        for _ in 0..MOST {
            let stop = next.x.min(next.y).min(next.z).min(end);
            let share = if stride > 1.0 { stop } else { (done + stop) * 0.5 };
            let (normal, level) = self.triangle_at(first + way * share);
            if normal.dot(a + (b - a) * stop).max(normal.dot(b)) < level {
                return Some((normal, level));
            }
            if stop >= end {
                break;
            }
            next = Vec3::select(next.cmple(Vec3::splat(stop)), next + stride * pace, next);
            done = stop;
        }
        None
    }
}
