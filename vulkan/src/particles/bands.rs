//! Splits a view's blended instances into *bands*, which are drawn one after another.
//!
//! A renderer is one draw for each band that it has instances in. An instance goes into the first
//! band that keeps it in front of whatever it hides, so draws are shared wherever order allows.

use std::ops::RangeInclusive;

use framewright::glam::{DMat4, DVec2, DVec4, Vec4Swizzles};
use framewright::math::WorldBounds;

use super::Eye;
use super::source::Span;

/// As in the shaders, which keep a band in four bits.
pub(super) const MOST_BANDS: u32 = 16;
/// Overlap on the screen is judged on a grid with this many cells to a side.
const SIDE: usize = 32;

/// Instances of one kind can overlap within a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// They only add light, which can be done in any order.
    Additive,
    /// They are of this effect, whose one blended draw sorts them together.
    Effect(u64),
    /// This instance has several draws, which must all come before those of a nearer one.
    Instance(u64),
}

/// One emitter's share of an instance that the view sees.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) effect: u64,
    pub(super) span: Span,
    /// Where its place is.
    pub(super) place: usize,
}

#[derive(Debug)]
struct Instance {
    parts: std::ops::Range<usize>,
    kind: Kind,
    depth: f64,
    cells: [RangeInclusive<usize>; 2],
    layer: u32,
}

/// Working memory.
#[derive(Debug, Default)]
pub(super) struct Bands {
    pub(super) parts: Vec<Part>,
    instances: Vec<Instance>,
    /// For each cell, the layer and the kind of the nearest instance so far.
    grid: Vec<Option<(u32, Kind)>>,
}

/// The columns and rows of the cells that a box may cover.
fn cells(bounds: Option<WorldBounds>, eye: &Eye) -> [RangeInclusive<usize>; 2] {
    let corners = bounds.and_then(|bounds| {
        let clip: &DMat4 = &eye.clip_from_relative;
        let center = clip * (bounds.center - eye.position).extend(1.0);
        let reach: DVec4 = clip.abs() * bounds.half_extent.extend(0.0);
        let (low, high) = (center - reach, center + reach);
        let ends = [low.xy() / low.w, low.xy() / high.w, high.xy() / low.w, high.xy() / high.w];
        (low.w > 0.0).then(|| [ends[0].min(ends[1]), ends[2].max(ends[3])])
    });
    let [low, high] = corners.unwrap_or([DVec2::NEG_ONE, DVec2::ONE]);
    let cell = |at: f64| (((at + 1.0) * 0.5 * SIDE as f64) as usize).min(SIDE - 1);
    [0, 1].map(|axis| cell(low[axis])..=cell(high[axis]))
}

impl Bands {
    /// Gives each of the [`parts`](Self::parts)' places a band below `most`. If more are needed,
    /// neighbouring ones are joined.
    pub(super) fn assign(
        &mut self,
        eye: &Eye,
        most: u32,
        kind_of: impl Fn(&Part) -> Kind,
    ) -> impl Iterator<Item = (usize, u32)> {
        self.parts.sort_unstable_by_key(|part| part.span.instance);
        self.instances.clear();
        let mut first = 0;
        for parts in self.parts.chunk_by(|a, b| a.span.instance == b.span.instance) {
            let boxes = parts.iter().map(|part| part.span.reach.bounds());
            let known = boxes.clone().flatten().reduce(|a, b| a.union(&b));
            let middle = known.map_or(parts[0].span.transform.translation, |it| it.center);
            self.instances.push(Instance {
                parts: first..first + parts.len(),
                kind: kind_of(&parts[0]),
                depth: eye.depth_of(middle),
                cells: cells(known.filter(|_| boxes.clone().all(|it| it.is_some())), eye),
                layer: 0,
            });
            first += parts.len();
        }
        self.instances.sort_unstable_by(|a, b| {
            b.depth.total_cmp(&a.depth).then(a.parts.start.cmp(&b.parts.start))
        });

        self.grid.clear();
        self.grid.resize(SIDE * SIDE, None);
        let mut layers = 1;
        for Instance { kind, cells: [columns, rows], layer, .. } in &mut self.instances {
            let rows =
                rows.clone().map(|row| row * SIDE + columns.start()..=row * SIDE + columns.end());
            let behind = rows.clone().flat_map(|row| self.grid[row].iter().flatten());
            *layer =
                behind.map(|(layer, other)| layer + u32::from(other != kind)).max().unwrap_or(0);
            rows.for_each(|row| self.grid[row].fill(Some((*layer, *kind))));
            layers = layers.max(*layer + 1);
        }
        let (parts, most) = (&self.parts, u64::from(most.min(layers)));
        self.instances.iter().flat_map(move |it| {
            let band = (u64::from(it.layer) * most / u64::from(layers)) as u32;
            parts[it.parts.clone()].iter().map(move |part| (part.place, band))
        })
    }
}
