//! Holds the assigner against a model that compares every pair of instances, with no grid of levels.

use std::collections::BTreeMap;

use framewright::glam::DVec3;
use framewright::math::Transform;
use framewright::scene::View;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::particles::source::SpanBounds;

/// Effect 0 is additive, effects 1 and 2 have one blended draw, and effect 3 has several.
fn group_of(visible: &VisibleSpan) -> BlendGroup {
    match visible.effect {
        0 => BlendGroup::Additive,
        1 | 2 => BlendGroup::Effect(visible.effect),
        _ => BlendGroup::Instance(visible.span.instance),
    }
}

/// One instance, as the model sees it.
struct Modelled {
    id: u64,
    group: BlendGroup,
    depth: f64,
    cells: Cells,
}

impl Modelled {
    fn new(id: u64, all: &[VisibleSpan], view: &ParticleView) -> Self {
        let own: Vec<_> = all.iter().filter(|it| it.span.instance == id).collect();
        let known: Vec<_> = own.iter().filter_map(|it| it.span.bounds.known()).collect();
        let union = known.iter().copied().reduce(|a, b| a.union(&b));
        let middle = union.map_or(own[0].span.transform.translation, |it| it.center);
        let covered = if known.len() == own.len() { union } else { None };
        Self {
            id,
            group: group_of(own[0]),
            depth: view.depth_of(middle),
            cells: cells(covered, view),
        }
    }

    fn is_behind(&self, other: &Self) -> bool {
        let overlaps =
            |axis: usize| self.cells[axis].clone().any(|it| other.cells[axis].contains(&it));
        let is_farther =
            self.depth > other.depth || (self.depth == other.depth && self.id < other.id);
        is_farther && overlaps(0) && overlaps(1)
    }
}

/// Raises levels until no instance is drawn before one that lies behind it, nor with one of another
/// group. It returns each instance's level by its id.
fn lowest_levels(instances: &[Modelled]) -> BTreeMap<u64, u32> {
    let mut levels: BTreeMap<_, _> = instances.iter().map(|it| (it.id, 0)).collect();
    loop {
        let before = levels.clone();
        for near in instances {
            for far in instances.iter().filter(|far| far.is_behind(near)) {
                let least = levels[&far.id] + u32::from(far.group != near.group);
                levels.insert(near.id, least.max(levels[&near.id]));
            }
        }
        if levels == before {
            return levels;
        }
    }
}

/// The band of each span's record.
fn model(spans: &[VisibleSpan], view: &ParticleView, max_bands: u32) -> BTreeMap<usize, u32> {
    let ids: std::collections::BTreeSet<_> = spans.iter().map(|it| it.span.instance).collect();
    let instances: Vec<_> = ids.into_iter().map(|id| Modelled::new(id, spans, view)).collect();
    let levels = lowest_levels(&instances);
    let count = levels.values().max().map_or(1, |highest| highest + 1);
    let band = |level: u32| if count <= max_bands { level } else { level * max_bands / count };
    spans.iter().map(|it| (it.record, band(levels[&it.span.instance]))).collect()
}

fn any_view() -> impl Strategy<Value = View> {
    let lenses =
        [View::perspective(1.0, 1.5, 0.1, 100.0), View::orthographic(30.0, 20.0, 0.0, 100.0)];
    let eyes = [DVec3::Z * 20.0, DVec3::new(9.0, 4.0, -13.0), DVec3::new(1.0, 0.0, 2.0)];
    (0..2usize, 0..3usize).prop_map(move |(lens, eye)| lenses[lens].looking(eyes[eye], DVec3::ZERO))
}

/// Coordinates are whole numbers, so that depths often tie and unions are exact in any order.
fn any_box() -> impl Strategy<Value = WorldBounds> {
    ([-8..8, -8..8, -8..8], [0..3, 0..3, 0..3]).prop_map(|(center, half): ([i32; 3], [i32; 3])| {
        WorldBounds {
            center: center.map(f64::from).into(),
            half_extent: half.map(f64::from).into(),
        }
    })
}

/// The spans of some instances, each with one or two emitters, in any order.
fn any_spans() -> impl Strategy<Value = Vec<VisibleSpan>> {
    let bounds = prop_oneof![
        12 => any_box().prop_map(SpanBounds::Within),
        3 => any_box().prop_map(SpanBounds::Around),
        1 => Just(SpanBounds::Anywhere),
    ];
    let instance = (0..4u64, any_box(), prop::collection::vec(bounds, 1..3));
    let spans = prop::collection::vec(instance, 0..40).prop_map(|instances| {
        let mut spans = Vec::new();
        for ((effect, pose, emitters), instance) in instances.into_iter().zip(0..) {
            for bounds in emitters {
                let transform = Transform::from_translation(pose.center);
                let span = InstanceSpan { instance, transform, bounds, ..InstanceSpan::VACANT };
                spans.push(VisibleSpan { effect, span, record: spans.len() });
            }
        }
        spans
    });
    spans.prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn each_instance_gets_the_lowest_band_that_draws_it_after_those_behind_it(
        views in prop::collection::vec((any_view(), any_spans(), 1..=MAX_BANDS), 1..3),
    ) {
        // One assigner serves every view, as in a frame.
        let mut assigner = BandAssigner::default();
        for (view, spans, max_bands) in views {
            let view = ParticleView::new(&view, 0..0);
            assigner.spans.clone_from(&spans);
            prop_assert_eq!(assigner.assign(&view, max_bands, std::iter::empty(), group_of), NO_CUTS);
            prop_assert!(assigner.of_spans().all(|(_, seen)| bands_in(seen).count_ones() == 1));
            let mut assigned = Vec::from_iter(assigner.of_spans().map(|(it, seen)| (it, band_in(seen, 0))));
            assigned.sort_unstable();
            prop_assert!(assigned.iter().all(|&(_, band)| band < max_bands));
            prop_assert_eq!(assigned, Vec::from_iter(model(&spans, &view, max_bands)));
        }
    }

    #[test]
    fn each_particle_is_drawn_on_its_own_side_of_each_primitive_that_it_may_cover(
        view in any_view(),
        mut spans in any_spans(),
        mut primitives in prop::collection::vec(any_box(), 1..=MAX_CUTS),
        places in prop::collection::vec([-1.0..1.0, -1.0..1.0, -1.0..1.0f64], 8),
    ) {
        let view = ParticleView::new(&view, 0..0);
        primitives.sort_by(|a, b| view.depth_of(b.center).total_cmp(&view.depth_of(a.center)));
        // So few instances never need more levels than there are bands.
        spans.retain(|it| it.span.instance < 2);
        let mut assigner = BandAssigner { spans: spans.clone(), ..Default::default() };
        let relative = primitives.iter().map(|it| Bounds {
            center: (it.center - view.position).as_vec3(),
            half_extent: it.half_extent.as_vec3(),
        });
        let cuts = assigner.assign(&view, MAX_BANDS, relative, group_of);

        for (record, seen) in assigner.of_spans() {
            let span = spans.iter().find(|it| it.record == record).unwrap().span;
            let bounds = span.bounds.known().unwrap_or(WorldBounds { center: DVec3::ZERO, half_extent: DVec3::splat(20.0) });
            for point in places.iter().map(|&it| bounds.center + DVec3::from(it) * bounds.half_extent) {
                let depth = view.depth_of(point);
                let own = band_in(seen, cuts.iter().filter(|&&cut| (depth as f32) < cut).count());
                let at = cells(Some(WorldBounds { center: point, half_extent: DVec3::ZERO }), &view);
                for (primitive, band) in primitives.iter().zip(assigner.of_primitives()) {
                    let (covered, gap) = (cells(Some(*primitive), &view), depth - view.depth_of(primitive.center));
                    let overlaps = (0..2).all(|axis| at[axis].clone().all(|it| covered[axis].contains(&it)));
                    if overlaps && gap.abs() > 1e-4 {
                        prop_assert_eq!(own < band, gap > 0.0, "{} and {:?}", point, primitive);
                    }
                }
            }
        }
    }

    #[test]
    fn cells_of_a_box_hold_every_point_of_it_that_is_on_the_screen(
        view in any_view(),
        bounds in any_box(),
        points in prop::collection::vec([-1.0..1.0, -1.0..1.0, -1.0..1.0f64], 32),
    ) {
        let view = ParticleView::new(&view, 0..0);
        let covered = cells(Some(bounds), &view);
        for point in points {
            let point = bounds.center + DVec3::from(point) * bounds.half_extent;
            let clip = view.clip_from_relative * (point - view.position).extend(1.0);
            if clip.x.abs() < clip.w && clip.y.abs() < clip.w {
                for axis in 0..2 {
                    let cell = (clip[axis] / clip.w + 1.0) / 2.0 * GRID_SIDE as f64;
                    prop_assert!(covered[axis].contains(&(cell as usize)), "{point} in {covered:?}");
                }
            }
        }
    }
}
