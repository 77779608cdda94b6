//! Finds which blended things must be drawn after which, by where they overlap on the screen.
//!
//! Going from far to near, each takes the lowest *level* that draws it after every farther one that
//! it overlaps. Things of one level can then share draw calls.

use std::ops::RangeInclusive;

use glam::{DMat4, DVec2, DVec3, Vec4Swizzles};

use crate::math::WorldBounds;

/// Overlap on the screen is judged on a grid with this many cells to a side.
pub const GRID_SIDE: usize = 32;

/// Instances of the same group blend correctly with each other, and so may overlap within a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendGroup {
    /// They only add light, which can be done in any order.
    Additive,
    /// They are of this effect, whose one blended draw sorts them together.
    Effect(u64),
    /// This instance has several draws, which must all come before those of a nearer one.
    Instance(u64),
    /// A primitive. Those of a level are drawn in their own order, before its particles.
    Primitives,
}

/// The columns and the rows of the grid that something may cover.
pub type Cells = [RangeInclusive<usize>; 2];

/// The indices in the grid of each row of these cells.
pub fn rows([columns, rows]: &Cells) -> impl Iterator<Item = RangeInclusive<usize>> + Clone {
    rows.clone().map(|row| row * GRID_SIDE + columns.start()..=row * GRID_SIDE + columns.end())
}

/// The cells that a box may cover. An unknown box covers all of them, as does one that reaches behind
/// the camera.
pub fn cells_of(bounds: Option<WorldBounds>, camera: DVec3, clip_from_relative: &DMat4) -> Cells {
    let corners = bounds.and_then(|bounds| {
        let center = clip_from_relative * (bounds.center - camera).extend(1.0);
        let half_extent = clip_from_relative.abs() * bounds.half_extent.extend(0.0);
        let (low, high) = (center - half_extent, center + half_extent);
        let ends = [low.xy() / low.w, low.xy() / high.w, high.xy() / low.w, high.xy() / high.w];
        (low.w > 0.0).then(|| [ends[0].min(ends[1]), ends[2].max(ends[3])])
    });
    let [low, high] = corners.unwrap_or([DVec2::NEG_ONE, DVec2::ONE]);
    let cell = |at: f64| (((at + 1.0) * 0.5 * GRID_SIDE as f64) as usize).min(GRID_SIDE - 1);
    [0, 1].map(|axis| cell(low[axis])..=cell(high[axis]))
}

/// For each cell, the level and the group of the nearest thing so far. All that is farther in the cell
/// is drawn before a thing of that level and group, so this one stands for them all.
#[derive(Debug, Default)]
pub struct LevelGrid(Vec<Option<(u32, BlendGroup)>>);

impl LevelGrid {
    /// Starts on a view.
    pub fn reset(&mut self) {
        self.0.clear();
        self.0.resize(GRID_SIDE * GRID_SIDE, None);
    }

    /// Adds something that is nearer than all before it, and returns its level.
    pub fn add(&mut self, cells: &Cells, group: BlendGroup) -> u32 {
        let behind = rows(cells).flat_map(|row| self.0[row].iter().flatten());
        let must_follow = |other| other != group && other != BlendGroup::Primitives;
        let level = behind.map(|&(level, other)| level + u32::from(must_follow(other))).max();
        let level = level.unwrap_or(0);
        rows(cells).for_each(|row| self.0[row].fill(Some((level, group))));
        level
    }
}
