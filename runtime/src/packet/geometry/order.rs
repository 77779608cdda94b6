//! Culls a view's particles, and divides what is left into draws.

use std::ops::Range;

use glam::DVec3;

use super::ViewScratch;
use super::reader::surface_of;
use crate::math::WorldBounds;
use crate::packet::overlap::{BlendGroup, LevelGrid, cells_of};
use crate::packet::view::View;
use crate::packet::{Blend, ClipSpace, DrawInput, ParticleGroup, RendererKind};

/// The parts of a view's drawing, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pass {
    Opaque,
    Blended,
    Distortion,
}

/// One part of a span that the view sees, as one renderer shows it.
#[derive(Debug)]
pub(super) struct Run {
    pub(super) group: usize,
    pub(super) span: usize,
    pub(super) renderer: usize,
    pub(super) particles: Range<usize>,
    pub(super) pass: Pass,
    /// Its instance's level in the [`LevelGrid`], or zero if it is not blended.
    level: u32,
    /// The bits of the ids.
    effect: u64,
    instance: u64,
    /// Orders the draws of one effect: the renderer's `order`, its emitter's index, and its own.
    rank: (i32, usize, usize),
    is_additive: bool,
    bounds: WorldBounds,
}

impl Run {
    /// Runs that agree in this share a draw, and draws go in its order.
    fn draw(&self) -> impl Ord + use<> {
        (self.pass, self.level, self.effect, self.rank)
    }
}

/// The blended runs of one instance.
#[derive(Debug)]
struct BlendedInstance {
    runs: Range<usize>,
    group: BlendGroup,
    bounds: WorldBounds,
    depth: f64,
    id: u64,
}

#[derive(Debug, Default)]
pub(super) struct VisibleRuns {
    runs: ViewScratch<Run>,
    instances: ViewScratch<BlendedInstance>,
    grid: LevelGrid,
}

impl VisibleRuns {
    /// Lists what the view sees, and returns the most vertices that it can take.
    pub(super) fn find(&mut self, groups: &[ParticleGroup], view: &View) -> u64 {
        self.runs.reset();
        let (frustum, mut vertices) = (view.frustum(), 0);
        let sees = |bounds: &WorldBounds| frustum.sees(bounds, f32::INFINITY);
        for (group_index, group) in groups.iter().enumerate() {
            for (index, renderer) in group.renderers().iter().enumerate() {
                let Some((surface, _)) = surface_of(renderer) else { continue };
                let pass = match surface.blend {
                    _ if renderer.input(DrawInput::Distortion).is_some() => Pass::Distortion,
                    Blend::Opaque => Pass::Opaque,
                    _ => Pass::Blended,
                };
                let vertices_for_each = match renderer.kind {
                    RendererKind::Ribbon { smoothing, .. } => 2 * u64::from(smoothing) + 1,
                    _ => 4,
                };
                for (span_index, span) in group.spans().iter().enumerate() {
                    if view.layers & renderer.layers & span.layers == 0 || !sees(&span.bounds) {
                        continue;
                    }
                    for part in group.parts(span).filter(|part| sees(&part.bounds)) {
                        vertices += vertices_for_each * part.particles.len() as u64;
                        self.runs.push(Run {
                            group: group_index,
                            span: span_index,
                            renderer: index,
                            particles: part.particles,
                            pass,
                            level: 0,
                            effect: group.effect,
                            instance: span.instance.to_bits(),
                            rank: (renderer.order, group.emitter, index),
                            is_additive: surface.blend == Blend::Additive,
                            bounds: part.bounds,
                        });
                    }
                }
            }
        }
        vertices
    }

    /// The runs of each draw, in drawing order.
    pub(super) fn draws(&mut self, view: &View) -> impl Iterator<Item = &[Run]> + use<'_> {
        self.list_blended_instances(view);
        if self.instances.windows(2).any(|pair| pair[0].group != pair[1].group) {
            self.instances
                .sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.id.cmp(&b.id)));
            self.grid.reset();
            let clip = view.clip_from_relative(ClipSpace::default());
            for it in self.instances.iter() {
                let level =
                    self.grid.add(&cells_of(Some(it.bounds), view.position, &clip), it.group);
                self.runs[it.runs.clone()].iter_mut().for_each(|run| run.level = level);
            }
        }
        self.runs.sort_unstable_by_key(|run| (run.draw(), run.group, run.particles.start));
        self.runs.chunk_by(|a, b| a.draw() == b.draw())
    }

    fn list_blended_instances(&mut self, view: &View) {
        self.instances.reset();
        self.runs.sort_unstable_by_key(|run| (run.pass != Pass::Blended, run.effect, run.instance));
        let blended = &self.runs[..self.runs.partition_point(|run| run.pass == Pass::Blended)];
        let (forward, mut first) = (view.orientation() * DVec3::NEG_Z, 0);
        for of_effect in blended.chunk_by(|a, b| a.effect == b.effect) {
            let is_additive = of_effect.iter().all(|run| run.is_additive);
            let is_one_draw = of_effect.iter().all(|run| run.rank == of_effect[0].rank);
            for runs in of_effect.chunk_by(|a, b| a.instance == b.instance) {
                let Run { effect, instance: id, bounds, .. } = runs[0];
                let bounds = runs[1..].iter().fold(bounds, |all, run| all.union(&run.bounds));
                let group = match (is_additive, is_one_draw) {
                    (true, _) => BlendGroup::Additive,
                    (false, true) => BlendGroup::Effect(effect),
                    (false, false) => BlendGroup::Instance(id),
                };
                let (runs, depth) =
                    (first..first + runs.len(), (bounds.center - view.position).dot(forward));
                first = runs.end;
                self.instances.push(BlendedInstance { runs, group, bounds, depth, id });
            }
        }
    }
}
