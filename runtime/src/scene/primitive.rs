//! Adding, editing and removing primitives.

use bytemuck::Zeroable;
use glam::Vec2;

use super::transforms::{Move, StampedTransform, mirrors};
use super::{Alpha, MaterialId, MeshId, MeshInstance, Scene, SceneError, store};
use crate::math::{Bounds, Transform, WorldBounds};
use crate::packet::StateRecord;
use crate::packet::error::require;
use crate::packet::material::define_indexed_id;
use crate::packet::mesh::check_bounds;

define_indexed_id!(
    /// Names a primitive in a scene.
    PrimitiveId
);

/// Where a primitive's baked light is, for the host's shaders.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lightmap {
    /// Which of the host's lightmaps.
    pub index: u16,
    /// Multiplies the lightmap coordinates.
    pub scale: Vec2,
    /// Is added to the coordinates after the scale.
    pub bias: Vec2,
}

impl Lightmap {
    /// A part of the lightmap with this index.
    pub fn new(index: u16, scale: Vec2, bias: Vec2) -> Self {
        Self { index, scale, bias }
    }
}

impl Default for Lightmap {
    fn default() -> Self {
        Self { index: 0, scale: Vec2::ONE, bias: Vec2::ZERO }
    }
}

/// All of a primitive but its transform.
///
/// The mesh pass draws those that have a mesh and a material. The default has neither, and is for
/// geometry that the host draws itself.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// Its shape.
    pub mesh: Option<MeshId>,
    /// Its surface.
    pub material: Option<MaterialId>,
    /// Its bounds in its own space, or in that of each instance. With none, it has its mesh's.
    pub bounds: Option<Bounds>,
    /// Whether it is drawn.
    pub visible: bool,
    /// A bit for each layer. A view sees it if they share one. The default is the first layer alone.
    pub layers: u32,
    /// It is not drawn when its bounds are further than this from the camera, or from the
    /// view that the camera [follows](super::View#structfield.lod_view).
    pub draw_distance: f32,
    /// Eight bits for the host's shaders.
    pub flags: u8,
    /// For the host's shaders.
    pub lightmap: Lightmap,
    /// For the host's shaders.
    pub custom: [f32; 8],
}

impl Default for Primitive {
    fn default() -> Self {
        Self {
            mesh: None,
            material: None,
            bounds: None,
            visible: true,
            layers: 1,
            draw_distance: f32::MAX,
            flags: 0,
            lightmap: Lightmap::default(),
            custom: [0.0; 8],
        }
    }
}

impl Primitive {
    /// A visible primitive.
    pub fn new(mesh: MeshId, material: MaterialId) -> Self {
        Self { mesh: Some(mesh), material: Some(material), ..Self::default() }
    }

    /// Sets [`bounds`](Self#structfield.bounds).
    #[must_use]
    pub fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds: Some(bounds), ..self }
    }

    /// Sets [`visible`](Self#structfield.visible).
    #[must_use]
    pub fn visible(self, visible: bool) -> Self {
        Self { visible, ..self }
    }

    /// Sets [`layers`](Self#structfield.layers).
    #[must_use]
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sets [`draw_distance`](Self#structfield.draw_distance).
    #[must_use]
    pub fn draw_distance(self, draw_distance: f32) -> Self {
        Self { draw_distance, ..self }
    }

    /// Sets [`flags`](Self#structfield.flags).
    #[must_use]
    pub fn flags(self, flags: u8) -> Self {
        Self { flags, ..self }
    }

    /// Sets [`lightmap`](Self#structfield.lightmap).
    #[must_use]
    pub fn lightmap(self, lightmap: Lightmap) -> Self {
        Self { lightmap, ..self }
    }

    /// Sets [`custom`](Self#structfield.custom).
    #[must_use]
    pub fn custom(self, custom: [f32; 8]) -> Self {
        Self { custom, ..self }
    }
}

pub(super) fn bounds_of(state: &StateRecord) -> Bounds {
    Bounds { center: state.center, half_extent: state.half_extent }
}

/// Primitives. A change only marks the primitive; the next packet carries it once.
impl Scene {
    /// Adds a primitive, in the lowest free slot.
    pub fn add(
        &mut self,
        primitive: Primitive,
        transform: Transform,
    ) -> Result<PrimitiveId, SceneError> {
        transform.check()?;
        let mut state = self.encode(&primitive)?;
        let id = store::insert(&mut self.slots, "primitive", ())?;
        let slot = id.slot();
        self.resize_streams(self.states.len().max(slot + 1));

        // A free slot that is marked has lost a primitive that the renderer still has.
        if !self.states.marks().contains(slot) {
            self.unsent.insert(slot);
        }
        self.acquire_assets(&mut state, mirrors(&transform));
        self.blending.set_blended(slot, self.is_blended(&state));
        self.states[slot] = state;
        self.transforms[slot] = StampedTransform::new(&transform, self.stamp().as_jump());
        Ok(PrimitiveId(id))
    }

    /// Removes a primitive, and frees its slot.
    pub fn remove(&mut self, id: PrimitiveId) -> Result<(), SceneError> {
        let slot = self.slot(id)?;
        self.removals.note(id, || self.transforms[slot].transform());
        let state = std::mem::replace(&mut self.states[slot], StateRecord::zeroed());
        self.release_assets(&state);
        self.instances.remove(slot);
        self.interpolation.cancel(slot);
        self.blending.set_blended(slot, false);
        self.streams.iter_mut().for_each(|stream| stream.zero(slot));

        // A free slot's transform is never read, so it is not sent. Nor is its state, if the renderer
        // has the slot as free already.
        self.transforms.parts_mut().1.remove(slot);
        if self.unsent.contains(slot) {
            self.unsent.remove(slot);
            self.states.parts_mut().1.remove(slot);
        }
        self.slots.vacate(id.0.index);
        let last = (0..self.states.len()).rfind(|&slot| self.slots.id(slot as u32).is_some());
        self.resize_streams(last.map_or(0, |last| last + 1));
        Ok(())
    }

    /// Changes anything of a primitive but its transform, as in
    /// `scene.edit(id, |primitive| primitive.visible = false)`.
    pub fn edit(
        &mut self,
        id: PrimitiveId,
        change: impl FnOnce(&mut Primitive),
    ) -> Result<(), SceneError> {
        let slot = self.slot(id)?;
        let old = self.states[slot];
        let mut primitive = self.decode(&old);
        change(&mut primitive);

        let mut state = StateRecord { batch: old.batch, ..self.encode(&primitive)? };
        state.flags |= old.flags & StateRecord::INSTANCED;
        if (state.mesh, state.material) != (old.mesh, old.material) {
            self.acquire_assets(&mut state, self.may_mirror(slot));
            self.release_assets(&old);
            self.blending.set_blended(slot, self.is_blended(&state));
        }
        self.states.set_if_changed(slot, state);
        Ok(())
    }

    /// A primitive, unless it has been removed.
    pub fn primitive(&self, id: PrimitiveId) -> Option<Primitive> {
        Some(self.decode(&self.states[self.find(id)?]))
    }

    /// The box around a primitive, unless it has been removed. This looks at each of its instances.
    pub fn world_bounds(&self, id: PrimitiveId) -> Option<WorldBounds> {
        let slot = self.find(id)?;
        let (bounds, transform) =
            (bounds_of(&self.states[slot]), self.transforms[slot].transform());
        let Some((_, records)) = self.instances.of(slot) else {
            return Some(bounds.transformed(&transform));
        };
        let each = records.iter().map(|&it| transform * MeshInstance::from(it).transform());
        let all = each.map(|it| bounds.transformed(&it)).reduce(|a, b| a.union(&b));
        Some(all.unwrap_or(Bounds::default().transformed(&transform)))
    }

    /// Whether a primitive, or one of its instances, may be mirrored.
    pub(super) fn may_mirror(&self, slot: usize) -> bool {
        mirrors(&self.transforms[slot].transform())
            || self.interpolation.starts_mirrored(slot)
            || self.instances.may_mirror(slot)
    }

    /// A primitive's slot, unless it has been removed.
    #[inline]
    pub(super) fn find(&self, PrimitiveId(id): PrimitiveId) -> Option<usize> {
        self.slots.contains(id).then_some(id.slot())
    }

    #[inline]
    pub(super) fn slot(&self, id: PrimitiveId) -> Result<usize, SceneError> {
        self.find(id).ok_or(SceneError::Stale("primitive"))
    }

    /// Checks a primitive and returns its record, which has no batch yet.
    pub(super) fn encode(&self, primitive: &Primitive) -> Result<StateRecord, SceneError> {
        let mesh = primitive.mesh.map(|id| self.meshes.get(id.0)).transpose()?;
        primitive.material.map(|id| self.materials.get(id.0)).transpose()?;
        let Bounds { center, half_extent } =
            primitive.bounds.or(mesh.map(|mesh| mesh.bounds())).unwrap_or_default();
        let Lightmap { index, scale, bias } = primitive.lightmap;

        check_bounds(&Bounds { center, half_extent })?;
        require(primitive.draw_distance >= 0.0, "a draw distance", "zero or more")?;
        require(scale.is_finite() && bias.is_finite(), "a lightmap's scale and bias", "finite")?;
        require(primitive.custom.iter().all(|it| it.is_finite()), "custom data", "finite")?;

        let flag = |flag, set| if set { flag } else { 0 };
        Ok(StateRecord {
            center,
            half_extent,
            draw_distance: primitive.draw_distance.min(f32::MAX),
            layers: primitive.layers,
            batch: StateRecord::NONE,
            flags: StateRecord::LIVE
                | flag(StateRecord::VISIBLE, primitive.visible)
                | flag(StateRecord::OWN_BOUNDS, primitive.bounds.is_some())
                | u16::from(primitive.flags) << StateRecord::HOST_FLAGS_SHIFT,
            lightmap_index: index,
            mesh: primitive.mesh.map_or(StateRecord::NONE, MeshId::index),
            material: primitive.material.map_or(StateRecord::NONE, MaterialId::index),
            lightmap_scale_bias: [scale.x, scale.y, bias.x, bias.y],
            custom: primitive.custom,
        })
    }

    fn decode(&self, state: &StateRecord) -> Primitive {
        let [scale, bias] = bytemuck::cast(state.lightmap_scale_bias);
        Primitive {
            mesh: self.meshes.id(state.mesh).map(MeshId),
            material: self.materials.id(state.material).map(MaterialId),
            bounds: (state.flags & StateRecord::OWN_BOUNDS != 0).then(|| bounds_of(state)),
            visible: state.is_visible(),
            layers: state.layers,
            draw_distance: state.draw_distance,
            flags: state.flags(),
            lightmap: Lightmap { index: state.lightmap_index, scale, bias },
            custom: state.custom,
        }
    }

    /// Counts a primitive as a user of its mesh and material, and gives it its batch.
    pub(super) fn acquire_assets(&mut self, state: &mut StateRecord, may_mirror: bool) {
        self.meshes.count_users(state.mesh, 1);
        self.materials.count_users(state.material, 1);
        state.batch = self.batches.add_primitive(state.mesh, state.material);
        if may_mirror {
            self.batches.allow_mirroring(state.batch);
        }
    }

    /// Undoes [`acquire_assets`](Self::acquire_assets).
    pub(super) fn release_assets(&mut self, state: &StateRecord) {
        self.meshes.count_users(state.mesh, -1);
        self.materials.count_users(state.material, -1);
        self.batches.remove_primitive(state.batch);
    }

    pub(super) fn is_blended(&self, state: &StateRecord) -> bool {
        let material = self.materials.at(state.material);
        state.batch != StateRecord::NONE && material.is_some_and(|it| it.alpha == Alpha::Blended)
    }

    /// Makes every stream `end` long, which is one past the highest occupied slot.
    fn resize_streams(&mut self, end: usize) {
        if end != self.states.len() {
            self.transforms.resize(end);
            self.states.resize(end);
            self.streams.iter_mut().for_each(|stream| stream.resize(end));
        }
    }
}
