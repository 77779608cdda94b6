//! Views, their dynamic primitives, and lights.

use std::ops::Range;

use framewright_shaders::internal::Scratch;
use glam::DVec3;

use super::primitive::bounds_of;
use super::transforms::{StampedTransform, check_transform, mirrors};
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
    /// The view's range in the blend order, as of the last sort.
    blended: Range<usize>,
}

/// A primitive that lasts until the next packet.
#[derive(Debug)]
pub(super) struct Dynamic {
    view: ViewId,
    pub(super) transform: StampedTransform,
    pub(super) state: StateRecord,
    /// Whether its material is blended, as of the packet that is being written.
    blended: bool,
    /// Whether a world's frame has ended since it was added.
    frame_has_ended: bool,
}

pub(super) type Dynamics = Scratch<Dynamic>;

/// Culls primitives against one view.
struct Culler<'a> {
    view: &'a View,
    frustum: Frustum,
    forward: DVec3,
}

impl<'a> Culler<'a> {
    fn new(view: &'a View) -> Self {
        Self { view, frustum: view.frustum(), forward: view.orientation() * DVec3::NEG_Z }
    }

    /// Returns the primitive's depth and its entry for the blend order, if the view sees it.
    fn locate(
        &self,
        index: usize,
        stored: &StampedTransform,
        state: &StateRecord,
    ) -> Option<(f64, BlendedPrimitive)> {
        let transform = stored.transform();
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
        self.acquire_assets(&mut state, &transform);
        let transform = StampedTransform::new(&transform, self.stamp().as_jump());
        self.dynamics.push(Dynamic {
            view,
            transform,
            state,
            blended: false,
            frame_has_ended: false,
        });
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
        let must_sort = self.blending.begin(self.transforms.marks(), self.states.marks());
        if any_blended {
            // The next packet has to sort again, since these dynamic primitives are gone by then.
            self.blending.invalidate();
        }

        for (id, ViewEntry { view, blended }) in self.views.pool.values_mut() {
            let (id, culler) = (ViewId(id), Culler::new(view));
            let first = snapshot.dynamic_states.len();
            let seen = self.dynamics.iter().filter(|it| it.view == id).filter_map(|dynamic| {
                let index = self.states.len() + snapshot.dynamic_states.len();
                let located = culler.locate(index, &dynamic.transform, &dynamic.state)?;
                snapshot.dynamic_transforms.push(dynamic.transform.record());
                snapshot.dynamic_states.push(dynamic.state);
                dynamic.blended.then_some(located)
            });
            if must_sort {
                let locate =
                    |slot: usize| culler.locate(slot, &self.transforms[slot], &self.states[slot]);
                *blended = self.blending.sort_view(locate, seen);
            } else {
                seen.for_each(drop);
            }
            let dynamic = first..snapshot.dynamic_states.len();
            snapshot.views.push(PacketView { id, view: *view, dynamic, blended: blended.clone() });
        }
    }

    /// Drops the dynamic primitives of a world's last frame. There are some only if no packet has
    /// been written since.
    pub(crate) fn begin_frame(&mut self) {
        let old = self.dynamics.partition_point(|dynamic| dynamic.frame_has_ended);
        self.release_assets_of_dynamics(old);
        self.dynamics.drain(..old);
    }

    /// Marks the dynamic primitives so far, for the next `begin_frame` to drop.
    pub(crate) fn end_frame(&mut self) {
        self.dynamics.iter_mut().for_each(|dynamic| dynamic.frame_has_ended = true);
    }

    /// Drops the dynamic primitives that use an asset, if they are all of its `users`. They must not
    /// keep it from being removed, or the state hash would depend on when packets are written.
    pub(super) fn evict_dynamics(&mut self, users: u32, uses: impl Fn(&StateRecord) -> bool) {
        if self.dynamics.iter().filter(|it| uses(&it.state)).count() != users as usize {
            return;
        }
        let mut dynamics = std::mem::take(&mut self.dynamics);
        dynamics.extract_if(.., |it| uses(&it.state)).for_each(|it| self.release_assets(&it.state));
        self.dynamics = dynamics;
    }

    pub(super) fn drop_dynamics(&mut self) {
        self.release_assets_of_dynamics(self.dynamics.len());
        self.dynamics.reset();
    }

    /// Releases the assets of the first `count` dynamic primitives.
    fn release_assets_of_dynamics(&mut self, count: usize) {
        for n in 0..count {
            let state = self.dynamics[n].state;
            self.release_assets(&state);
        }
    }
}
