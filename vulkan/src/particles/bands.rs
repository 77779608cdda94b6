//! Splits a view's blended instances into *bands*, which are drawn one after another.
//!
//! A renderer makes one draw call for each band in which it has instances. Going from far to near,
//! each instance takes the lowest *level* that draws it after every farther instance that it
//! overlaps on the screen. Instances therefore share draw calls wherever the order allows. Levels
//! become bands one to one, unless there are more levels than bands.

use std::ops::RangeInclusive;

use framewright::glam::{DMat4, DVec2, DVec4, Vec4Swizzles};
use framewright::math::WorldBounds;
use framewright_shaders::internal::MAX_BANDS;

use super::ParticleView;
use super::source::InstanceSpan;

/// Overlap on the screen is judged on a grid with this many cells to a side.
const GRID_SIDE: usize = 32;

/// Instances of the same group blend correctly with each other, and so may overlap within a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlendGroup {
    /// They only add light, which can be done in any order.
    Additive,
    /// They are of this effect, whose one blended draw sorts them together.
    Effect(u64),
    /// This instance has several draws, which must all come before those of a nearer one.
    Instance(u64),
}

/// One emitter's share of an instance that the view sees.
#[derive(Clone, Copy, Debug)]
pub(super) struct VisibleSpan {
    pub(super) effect: u64,
    pub(super) span: InstanceSpan,
    /// The index of its `InstanceRecord`.
    pub(super) record: usize,
}

#[derive(Debug)]
struct Instance {
    /// Its part of the assigner's spans.
    spans: std::ops::Range<usize>,
    group: BlendGroup,
    depth: f64,
    /// The columns and the rows of the grid that it may cover.
    cells: [RangeInclusive<usize>; 2],
    level: u32,
}

/// Assigns one view's blended instances to bands. It is reused from view to view.
#[derive(Debug, Default)]
pub(super) struct BandAssigner {
    /// The input: the caller fills it before each call of [`assign`](Self::assign).
    pub(super) spans: Vec<VisibleSpan>,
    instances: Vec<Instance>,
    /// For each cell, the level and the group of the nearest instance so far. No farther instance
    /// in the cell has a higher level, or the same level in another group, so this one stands for
    /// them all.
    grid: Vec<Option<(u32, BlendGroup)>>,
}

/// The columns and rows of the cells that a box may cover. An unknown box covers all of them, as
/// does one that reaches behind the camera.
fn cells(bounds: Option<WorldBounds>, view: &ParticleView) -> [RangeInclusive<usize>; 2] {
    let corners = bounds.and_then(|bounds| {
        let clip: &DMat4 = &view.clip_from_relative;
        let center = clip * (bounds.center - view.position).extend(1.0);
        let half_extent: DVec4 = clip.abs() * bounds.half_extent.extend(0.0);
        let (low, high) = (center - half_extent, center + half_extent);
        let ends = [low.xy() / low.w, low.xy() / high.w, high.xy() / low.w, high.xy() / high.w];
        (low.w > 0.0).then(|| [ends[0].min(ends[1]), ends[2].max(ends[3])])
    });
    let [low, high] = corners.unwrap_or([DVec2::NEG_ONE, DVec2::ONE]);
    let cell = |at: f64| (((at + 1.0) * 0.5 * GRID_SIDE as f64) as usize).min(GRID_SIDE - 1);
    [0, 1].map(|axis| cell(low[axis])..=cell(high[axis]))
}

impl BandAssigner {
    /// Returns each span's record with its band, which is below `max_bands`. If there are more
    /// levels than that, neighbouring levels share a band.
    pub(super) fn assign(
        &mut self,
        view: &ParticleView,
        max_bands: u32,
        group_of: impl Fn(&VisibleSpan) -> BlendGroup,
    ) -> impl Iterator<Item = (usize, u32)> {
        debug_assert!((1..=MAX_BANDS).contains(&max_bands));
        self.spans.sort_unstable_by_key(|visible| visible.span.instance);
        self.instances.clear();
        let mut first = 0;
        for spans in self.spans.chunk_by(|a, b| a.span.instance == b.span.instance) {
            let boxes = spans.iter().map(|visible| visible.span.bounds.known());
            let known = boxes.clone().flatten().reduce(|a, b| a.union(&b));
            let middle = known.map_or(spans[0].span.transform.translation, |it| it.center);
            self.instances.push(Instance {
                spans: first..first + spans.len(),
                group: group_of(&spans[0]),
                depth: view.depth_of(middle),
                cells: cells(known.filter(|_| boxes.clone().all(|it| it.is_some())), view),
                level: 0,
            });
            first += spans.len();
        }
        self.instances.sort_unstable_by(|a, b| {
            b.depth.total_cmp(&a.depth).then(a.spans.start.cmp(&b.spans.start))
        });

        self.grid.clear();
        self.grid.resize(GRID_SIDE * GRID_SIDE, None);
        let mut levels = 1;
        for Instance { group, cells: [columns, rows], level, .. } in &mut self.instances {
            let rows = rows
                .clone()
                .map(|row| row * GRID_SIDE + columns.start()..=row * GRID_SIDE + columns.end());
            let behind = rows.clone().flat_map(|row| self.grid[row].iter().flatten());
            *level =
                behind.map(|(level, other)| level + u32::from(other != group)).max().unwrap_or(0);
            rows.for_each(|row| self.grid[row].fill(Some((*level, *group))));
            levels = levels.max(*level + 1);
        }
        let (spans, max_bands) = (&self.spans, u64::from(max_bands.min(levels)));
        self.instances.iter().flat_map(move |it| {
            let band = (u64::from(it.level) * max_bands / u64::from(levels)) as u32;
            spans[it.spans.clone()].iter().map(move |visible| (visible.record, band))
        })
    }
}

#[cfg(test)]
mod tests;
