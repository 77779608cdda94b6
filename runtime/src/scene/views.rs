//! Views, their dynamic primitives, and lights.

use framewright_shaders::internal::Scratch;

use super::blending::ViewOrder;
use super::culler::Culler;
use super::transforms::{Move, StampedTransform, mirrors};
use super::{Lighting, PointLight, Primitive, Scene, SceneError, View, ViewId};
use crate::id::define_id;
use crate::math::Transform;
use crate::packet::{LodView, PacketView, Snapshot, StateRecord};

define_id!(
    /// Names a [`PointLight`] in a scene.
    LightId
);

#[derive(Debug)]
pub(super) struct ViewEntry {
    pub(super) view: View,
    order: ViewOrder,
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

/// Views and lights. Changing them marks no primitive.
impl Scene {
    /// Adds a view, which every packet has until it is removed.
    pub fn add_view(&mut self, view: View) -> Result<ViewId, SceneError> {
        view.check()?;
        self.views.insert(ViewEntry { view, order: ViewOrder::default() }).map(ViewId)
    }

    /// Moves or changes a view.
    pub fn set_view(&mut self, id: ViewId, view: View) -> Result<(), SceneError> {
        view.check()?;
        self.views.get_mut(id.0)?.view = view;
        Ok(())
    }

    /// Removes a view.
    pub fn remove_view(&mut self, id: ViewId) -> Result<(), SceneError> {
        self.views.remove(id.0).map(drop)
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
        transform.check()?;
        let mut state = self.encode(&primitive)?;
        self.acquire_assets(&mut state, mirrors(&transform));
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

        for n in 0..self.dynamics.len() {
            self.dynamics[n].blended = self.is_blended(&self.dynamics[n].state);
        }
        snapshot.views.extend(self.views().map(|(id, view)| {
            let lod =
                LodView::new(view, view.lod_view.and_then(|it| self.view(it)).unwrap_or(view));
            PacketView { id, view: *view, lod, dynamic: 0..0, blended: 0..0 }
        }));

        let (moved, edited) = (self.transforms.marks(), self.states.marks());
        self.blending.begin([
            moved,
            edited,
            &self.interpolation.slots,
            self.instances.changed_ranges(),
        ]);
        for ((_, entry), written) in self.views.pool.values_mut().zip(&mut snapshot.views) {
            let (id, culler) = (written.id, Culler::new(&written.view, written.lod));
            let first = snapshot.dynamic_states.len();
            let dynamic = self.dynamics.iter().filter(|it| it.view == id).filter_map(|it| {
                let index = self.states.len() + snapshot.dynamic_states.len();
                let mesh = self.meshes.at(it.state.mesh);
                let seen =
                    culler.locate((index, it.transform.transform(), &it.state, mesh), None)?;
                snapshot.dynamic_transforms.push(it.transform.record());
                snapshot.dynamic_states.push(it.state);
                it.blended.then_some(seen)
            });
            let locate = |slot: usize| {
                let (state, transform) = (&self.states[slot], self.transforms[slot].transform());
                let subject = (
                    slot,
                    self.interpolation.shown(slot, transform),
                    state,
                    self.meshes.at(state.mesh),
                );
                culler.locate_all(subject, &self.instances)
            };
            let own = (&mut entry.order, (written.view, written.lod));
            written.blended = self.blending.append_view(own, locate, dynamic);
            written.dynamic = first..snapshot.dynamic_states.len();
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
