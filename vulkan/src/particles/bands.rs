//! Splits a view's blended instances into *bands*, which are drawn one after another.
//!
//! A renderer makes one draw call for each band in which it has instances. Going from far to near,
//! each instance takes the lowest *level* that draws it after every farther instance that it
//! overlaps on the screen. Instances therefore share draw calls wherever the order allows. Levels
//! become bands one to one, unless there are more levels than bands.
//!
//! Blended primitives take levels in the same way, and are drawn before the particles of theirs. The
//! depth of one that lies amid an instance becomes a *cut*. Cuts divide the view into *slices*, and
//! an instance takes a level for each slice that it reaches into.

use framewright::math::{Bounds, WorldBounds};
pub(super) use framewright::packet::gpu::BlendGroup;
use framewright::packet::gpu::{Cells, GRID_SIDE, LevelGrid, cells_of, rows};
use framewright_shaders::internal::{MAX_BANDS, MAX_CUTS, Scratch};

use super::ParticleView;
use super::source::InstanceSpan;

/// The cuts of a view that has only one slice.
pub(super) const NO_CUTS: [f32; MAX_CUTS] = [f32::MIN; MAX_CUTS];

/// The band in one slice, of an instance record with this `seen`.
fn band_in(seen: u32, slice: usize) -> u32 {
    seen >> (4 + 4 * slice) & 15
}

/// A bit for each band in which an instance record with this `seen` is drawn.
pub(super) fn bands_in(seen: u32) -> u32 {
    (0..=MAX_CUTS).fold(0, |all, slice| all | (seen & 1) << band_in(seen, slice))
}

/// One emitter's share of an instance that the view sees.
#[derive(Clone, Copy, Debug)]
pub(super) struct VisibleSpan {
    pub(super) effect: u64,
    pub(super) span: InstanceSpan,
    /// The index of its `InstanceRecord`.
    pub(super) record: usize,
}

/// An instance or a primitive.
#[derive(Debug)]
struct Item {
    /// Its part of the assigner's spans.
    spans: std::ops::Range<usize>,
    group: BlendGroup,
    /// The depth of its middle.
    depth: f64,
    /// The least and the greatest depth that it reaches. A primitive counts as flat.
    near: f64,
    far: f64,
    cells: Cells,
    /// Its level in each slice.
    levels: [u32; MAX_CUTS + 1],
}

/// What an item has in one slice.
#[derive(Clone, Copy, Debug)]
struct Piece {
    slice: usize,
    depth: f64,
    item: usize,
}

/// Assigns one view's blended instances and primitives to bands. It is reused from view to view.
#[derive(Debug, Default)]
pub(super) struct BandAssigner {
    /// The input: the caller fills it before each call of [`assign`](Self::assign).
    pub(super) spans: Vec<VisibleSpan>,
    /// The instances, and after them the primitives.
    items: Scratch<Item>,
    instances: usize,
    /// From far to near.
    cuts: Vec<f64>,
    pieces: Scratch<Piece>,
    grid: LevelGrid,
    /// For each cell, the least and the greatest depth that an instance reaches.
    depths: Vec<(f64, f64)>,
    /// The primitives that could be cuts: how many cells each shares with instances, and its depth.
    candidates: Vec<(usize, f64)>,
    /// How many levels have particles, and how many bands those become.
    levels: u32,
    bands: u32,
}

fn cells(bounds: Option<WorldBounds>, view: &ParticleView) -> Cells {
    cells_of(bounds, view.position, &view.clip_from_relative)
}

impl BandAssigner {
    /// Assigns the spans and these primitives, whose bounds are relative to the camera and come from
    /// back to front. Returns the cuts. If there are more levels than `max_bands`, neighbouring
    /// levels share a band.
    pub(super) fn assign(
        &mut self,
        view: &ParticleView,
        max_bands: u32,
        primitives: impl Iterator<Item = Bounds>,
        group_of: impl Fn(&VisibleSpan) -> BlendGroup,
    ) -> [f32; MAX_CUTS] {
        debug_assert!((1..=MAX_BANDS).contains(&max_bands));
        self.list_instances(view, group_of);
        let mut depth = f64::INFINITY;
        for Bounds { center, half_extent } in primitives {
            let center = view.position + center.as_dvec3();
            // Rounding must not change the order that the scene has given them.
            depth = view.depth_of(center).min(depth);
            let cells =
                cells(Some(WorldBounds { center, half_extent: half_extent.as_dvec3() }), view);
            let (group, levels) = (BlendGroup::Primitives, Default::default());
            self.items.push(Item {
                spans: 0..0,
                group,
                depth,
                near: depth,
                far: depth,
                cells,
                levels,
            });
        }
        self.choose_cuts();
        self.list_pieces();

        self.grid.reset();
        self.levels = 1;
        for piece in self.pieces.iter() {
            let Item { group, cells, levels, far, .. } = &mut self.items[piece.item];
            let level = self.grid.add(cells, *group);
            // Slices beyond those that it reaches take the level of the nearest that it does.
            let is_first = piece.slice == self.cuts.partition_point(|cut| *far < *cut);
            levels[if is_first { 0 } else { piece.slice }..].fill(level);
            if piece.item < self.instances {
                self.levels = self.levels.max(level + 1);
            }
        }
        self.bands = max_bands.min(self.levels);
        std::array::from_fn(|nth| self.cuts.get(nth).map_or(NO_CUTS[nth], |&cut| cut as f32))
    }

    /// Each span's record, with the `seen` that gives it its bands.
    pub(super) fn of_spans(&self) -> impl Iterator<Item = (usize, u32)> {
        self.items[..self.instances].iter().flat_map(|it| {
            let seen = it.levels.iter().rfold(0, |all, &level| (all | self.band(level)) << 4) | 1;
            self.spans[it.spans.clone()].iter().map(move |visible| (visible.record, seen))
        })
    }

    /// The band that each primitive is drawn before. It may be one past the last.
    pub(super) fn of_primitives(&self) -> impl Iterator<Item = u32> {
        self.items[self.instances..].iter().map(|it| self.band(it.levels[0]))
    }

    fn band(&self, level: u32) -> u32 {
        (u64::from(level) * u64::from(self.bands) / u64::from(self.levels)) as u32
    }

    fn list_instances(
        &mut self,
        view: &ParticleView,
        group_of: impl Fn(&VisibleSpan) -> BlendGroup,
    ) {
        self.spans.sort_unstable_by_key(|visible| visible.span.instance);
        self.items.reset();
        let mut first = 0;
        for spans in self.spans.chunk_by(|a, b| a.span.instance == b.span.instance) {
            let boxes = spans.iter().map(|visible| visible.span.bounds.known());
            let known = boxes.clone().flatten().reduce(|a, b| a.union(&b));
            let depth =
                view.depth_of(known.map_or(spans[0].span.transform.translation, |it| it.center));
            let whole = known.filter(|_| boxes.clone().all(|it| it.is_some()));
            let half =
                whole.map_or(f64::INFINITY, |it| it.half_extent.dot(view.forward.abs().as_dvec3()));
            self.items.push(Item {
                spans: first..first + spans.len(),
                group: group_of(&spans[0]),
                depth,
                near: depth - half,
                far: depth + half,
                cells: cells(whole, view),
                levels: Default::default(),
            });
            first += spans.len();
        }
        self.instances = self.items.len();
    }

    /// Cuts at the primitives that lie amid instances on the most cells.
    fn choose_cuts(&mut self) {
        self.cuts.clear();
        let (instances, primitives) = self.items.split_at(self.instances);
        if primitives.is_empty() {
            return;
        }
        self.depths.clear();
        self.depths.resize(GRID_SIDE * GRID_SIDE, (f64::INFINITY, f64::NEG_INFINITY));
        for it in instances {
            let widen =
                |(near, far): &mut (f64, f64)| (*near, *far) = (near.min(it.near), far.max(it.far));
            rows(&it.cells).for_each(|row| self.depths[row].iter_mut().for_each(widen));
        }
        self.candidates.clear();
        for it in primitives {
            let cells = rows(&it.cells).flat_map(|row| &self.depths[row]);
            let amid = cells.filter(|(near, far)| *near < it.depth && it.depth < *far).count();
            self.candidates.extend((amid > 0).then_some((amid, it.depth)));
        }
        self.candidates.sort_unstable_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
        for &(_, depth) in &self.candidates {
            if self.cuts.len() < MAX_CUTS && !self.cuts.contains(&depth) {
                self.cuts.push(depth);
            }
        }
        self.cuts.sort_unstable_by(|a, b| b.total_cmp(a));
    }

    fn list_pieces(&mut self) {
        self.pieces.reset();
        let slice_of = |depth: f64| self.cuts.partition_point(|&cut| depth < cut);
        for (item, it) in self.items.iter().enumerate() {
            let slices = slice_of(it.far)..=slice_of(it.near).max(slice_of(it.far));
            let is_whole = slices.start() == slices.end();
            self.pieces.extend(slices.map(|slice| {
                let far = slice.checked_sub(1).map_or(it.far, |cut| it.far.min(self.cuts[cut]));
                let near = self.cuts.get(slice).map_or(it.near, |&cut| it.near.max(cut));
                let middle = Some((near + far) / 2.0).filter(|it| it.is_finite() && !is_whole);
                Piece { slice, depth: middle.unwrap_or(it.depth.max(near).min(far)), item }
            }));
        }
        self.pieces.sort_unstable_by(|a, b| {
            a.slice.cmp(&b.slice).then(b.depth.total_cmp(&a.depth)).then(a.item.cmp(&b.item))
        });
    }
}

#[cfg(test)]
mod tests;
