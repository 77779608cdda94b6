//! Culls on the CPU what a view must know before the GPU does: its dynamic and blended primitives.

use glam::{DVec3, Vec3};

use super::blending::Blended;
use super::instance_runs::InstanceRuns;
use super::primitive::bounds_of;
use super::transforms::mirrors;
use super::{Mesh, MeshInstance, View};
use crate::math::{Bounds, Transform, WorldBounds};
use crate::packet::{BlendedDetail, BlendedPrimitive, Frustum, LodView, StateRecord};

/// What is culled: a primitive's index, transform, state and mesh.
pub(super) type Subject<'a> = (usize, Transform, &'a StateRecord, Option<&'a Mesh>);

pub(super) struct Culler {
    position: DVec3,
    forward: DVec3,
    layers: u32,
    frustum: Frustum,
    lod: LodView,
}

impl Culler {
    pub(super) fn new(view: &View, lod: LodView) -> Self {
        let (forward, frustum) = (view.orientation() * DVec3::NEG_Z, view.frustum());
        Self { position: view.position, forward, layers: view.layers, frustum, lod }
    }

    fn sees(&self, state: &StateRecord, bounds: &WorldBounds) -> bool {
        state.is_visible()
            && state.layers & self.layers != 0
            && self.frustum.sees(bounds, f32::INFINITY)
            && bounds.distance_to(self.lod.position) <= f64::from(state.draw_distance)
    }

    /// The entry for the blend order of a primitive or of one of its instances, if the view sees it.
    pub(super) fn locate(
        &self,
        (index, transform, state, mesh): Subject<'_>,
        instance: Option<u32>,
    ) -> Option<Blended> {
        let bounds = bounds_of(state).transformed(&transform);
        self.sees(state, &bounds).then(|| Blended {
            depth: (bounds.center - self.position).dot(self.forward),
            primitive: BlendedPrimitive::new(index as u32, state.batch, mirrors(&transform)),
            detail: BlendedDetail {
                center: (bounds.center - self.position).as_vec3(),
                half_extent: bounds.half_extent.as_vec3(),
                instance: instance.unwrap_or(u32::MAX),
                lod: mesh.map_or(0, |it| self.lod.level(it, &bounds_of(state), &transform) as u32),
            },
        })
    }

    /// The entries of all that the view sees of a persistent primitive.
    pub(super) fn locate_all<'a>(
        &'a self,
        subject @ (index, transform, state, mesh): Subject<'a>,
        instances: &'a InstanceRuns,
    ) -> impl Iterator<Item = Blended> + 'a {
        let radius = (state.center.abs() + state.half_extent).length();
        let groups = state.has_instances().then(|| instances.groups_of(index));
        let groups = groups.into_iter().flatten().filter(move |(group, _)| {
            let half_extent = (group.half_extent + radius * group.max_scale) * 1.0001;
            self.sees(state, &Bounds { center: group.center, half_extent }.transformed(&transform))
        });
        let each = groups.flat_map(|(group, records)| records.iter().zip(group.first..));
        let each = each.filter(|(it, _)| it.scale() != Vec3::ZERO).filter_map(move |(&it, at)| {
            let transform = transform * MeshInstance::from(it).transform();
            self.locate((index, transform, state, mesh), Some(at))
        });
        let whole = (!state.has_instances()).then(|| self.locate(subject, None));
        whole.flatten().into_iter().chain(each)
    }
}
