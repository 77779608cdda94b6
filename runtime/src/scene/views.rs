//! Views, their dynamic primitives, and lights.

use std::ops::Range;

use framewright_shaders::internal::Scratch;
use glam::DVec3;

use super::primitive::bounds_of;
use super::transforms::{Placement, check_transform, mirrors};
use super::{Lighting, PointLight, Primitive, Scene, SceneError, View, ViewId};
use crate::id::define_id;
use crate::math::Transform;
use crate::packet::view::Frustum;
use crate::packet::{BlendedPrimitive, PacketView, Snapshot, StateRecord};

define_id!(
    /// Names a [`PointLight`] in a scene.
    LightId
);

#[derive(Debug)]
pub(super) struct ViewEntry {
    pub(super) view: View,
    /// Its part of the blend order, which lasts until that is redone.
    blended: Range<usize>,
}

/// A primitive that lasts until the next packet.
#[derive(Debug)]
pub(super) struct Dynamic {
    view: ViewId,
    placement: Placement,
    state: StateRecord,
    blended: bool,
    /// Whether a world's frame has ended since it was added.
    is_due: bool,
}

pub(super) type Dynamics = Scratch<Dynamic>;

/// One view's test of primitives.
struct Eye<'a> {
    view: &'a View,
    frustum: Frustum,
    forward: DVec3,
}

impl<'a> Eye<'a> {
    fn new(view: &'a View) -> Self {
        Self { view, frustum: view.frustum(), forward: view.orientation() * DVec3::NEG_Z }
    }

    /// If the view sees the primitive: its depth, and its entry in a blend order.
    fn locate(
        &self,
        index: usize,
        placement: &Placement,
        state: &StateRecord,
    ) -> Option<(f64, BlendedPrimitive)> {
        let transform = placement.transform();
        let bounds = bounds_of(state).transformed(&transform);
        let seen = state.is_visible()
            && state.layers & self.view.layers != 0
            && self.frustum.sees(&bounds, state.draw_distance);
        seen.then(|| {
            let depth = (bounds.center - self.view.position).dot(self.forward);
            (depth, BlendedPrimitive::new(index as u32, state.batch, mirrors(&transform)))
        })
    }
}

/// Views and lights. Changing them marks no primitive.
impl Scene {
    /// Adds a view, which every packet has until it is removed.
    pub fn add_view(&mut self, view: View) -> Result<ViewId, SceneError> {
        view.check()?;
        self.blending.invalidate();
        self.views.insert(ViewEntry { view, blended: 0..0 }).map(ViewId)
    }

    /// Moves or changes a view.
    pub fn set_view(&mut self, id: ViewId, view: View) -> Result<(), SceneError> {
        view.check()?;
        if std::mem::replace(&mut self.views.get_mut(id.0)?.view, view) != view {
            self.blending.invalidate();
        }
        Ok(())
    }

    /// Removes a view.
    pub fn remove_view(&mut self, id: ViewId) -> Result<(), SceneError> {
        self.views.remove(id.0)?;
        self.blending.invalidate();
        Ok(())
    }

    /// A view, unless it has been removed.
    pub fn view(&self, id: ViewId) -> Option<&View> {
        Some(&self.views.get(id.0).ok()?.view)
    }

    /// All the views.
    pub fn views(&self) -> impl Iterator<Item = (ViewId, &View)> {
        self.views.pool.values().map(|(id, entry)| (ViewId(id), &entry.view))
    }

    /// Gives one view a primitive that lasts for the next packet alone, such as a gizmo. It is sent
    /// only if that view sees it, has no motion, and is no part of the state hash. In a
    /// [`World`](crate::World), it is dropped if its frame writes no packet.
    pub fn add_dynamic(
        &mut self,
        view: ViewId,
        primitive: Primitive,
        transform: Transform,
    ) -> Result<(), SceneError> {
        self.views.get(view.0)?;
        check_transform(&transform)?;
        let mut state = self.encode(&primitive)?;
        self.enlist(&mut state, &transform);
        let placement = Placement::new(&transform, self.stamp().as_jump());
        self.dynamics.push(Dynamic { view, placement, state, blended: false, is_due: false });
        Ok(())
    }

    /// The sun and the ambient light.
    pub fn lighting(&self) -> &Lighting {
        &self.lighting
    }

    /// Changes the sun and the ambient light.
    pub fn set_lighting(&mut self, lighting: Lighting) -> Result<(), SceneError> {
        lighting.check()?;
        self.lighting = lighting;
        Ok(())
    }

    /// Adds a point light.
    pub fn add_light(&mut self, light: PointLight) -> Result<LightId, SceneError> {
        light.check()?;
        self.lights.insert(light).map(LightId)
    }

    /// Moves or changes a point light.
    pub fn set_light(&mut self, id: LightId, light: PointLight) -> Result<(), SceneError> {
        light.check()?;
        *self.lights.get_mut(id.0)? = light;
        Ok(())
    }

    /// Removes a point light.
    pub fn remove_light(&mut self, id: LightId) -> Result<(), SceneError> {
        self.lights.remove(id.0).map(drop)
    }

    /// A point light, unless it has been removed.
    pub fn light(&self, id: LightId) -> Option<&PointLight> {
        self.lights.get(id.0).ok()
    }

    /// Writes the views, with what they see of dynamic and blended primitives, and the lights.
    pub(super) fn write_snapshot(&mut self, snapshot: &mut Snapshot) {
        snapshot.names = self.names.clone();
        snapshot.lighting = self.lighting;
        snapshot.lights.reset();
        snapshot.lights.extend(self.lights.pool.values().map(|(_, light)| *light));
        snapshot.views.clear();
        snapshot.dynamic_transforms.reset();
        snapshot.dynamic_states.reset();

        let mut any_blended = false;
        for n in 0..self.dynamics.len() {
            self.dynamics[n].blended = self.is_blended(&self.dynamics[n].state);
            any_blended |= self.dynamics[n].blended;
        }
        if any_blended {
            self.blending.invalidate();
        }
        let sort = self.blending.begin(self.placements.marks(), self.states.marks());
        if any_blended {
            // They are gone by the next packet.
            self.blending.invalidate();
        }

        for (id, ViewEntry { view, blended }) in self.views.pool.values_mut() {
            let (id, eye) = (ViewId(id), Eye::new(view));
            let first = snapshot.dynamic_states.len();
            let seen = self.dynamics.iter().filter(|it| it.view == id).filter_map(|dynamic| {
                let index = self.states.len() + snapshot.dynamic_states.len();
                let located = eye.locate(index, &dynamic.placement, &dynamic.state)?;
                snapshot.dynamic_transforms.push(dynamic.placement.record());
                snapshot.dynamic_states.push(dynamic.state);
                dynamic.blended.then_some(located)
            });
            if sort {
                let locate =
                    |slot: usize| eye.locate(slot, &self.placements[slot], &self.states[slot]);
                *blended = self.blending.sort_view(locate, seen);
            } else {
                seen.for_each(drop);
            }
            let dynamic = first..snapshot.dynamic_states.len();
            snapshot.views.push(PacketView { id, view: *view, dynamic, blended: blended.clone() });
        }
    }

    /// Drops the dynamic primitives of a world's last frame, if that has written no packet.
    pub(crate) fn begin_frame(&mut self) {
        let due = self.dynamics.partition_point(|dynamic| dynamic.is_due);
        self.discharge_dynamics(due);
        self.dynamics.drain(..due);
    }

    pub(crate) fn end_frame(&mut self) {
        self.dynamics.iter_mut().for_each(|dynamic| dynamic.is_due = true);
    }

    /// Drops the dynamic primitives that use an asset, if they are all of its `users`. They must not
    /// keep it from being removed, or the state hash would depend on when packets are written.
    pub(super) fn evict_dynamics(&mut self, users: u32, uses: impl Fn(&StateRecord) -> bool) {
        if self.dynamics.iter().filter(|it| uses(&it.state)).count() != users as usize {
            return;
        }
        let mut dynamics = std::mem::take(&mut self.dynamics);
        dynamics.extract_if(.., |it| uses(&it.state)).for_each(|it| self.discharge(&it.state));
        self.dynamics = dynamics;
    }

    pub(super) fn drop_dynamics(&mut self) {
        self.discharge_dynamics(self.dynamics.len());
        self.dynamics.reset();
    }

    fn discharge_dynamics(&mut self, count: usize) {
        for n in 0..count {
            let state = self.dynamics[n].state;
            self.discharge(&state);
        }
    }
}
