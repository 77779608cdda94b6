//! Adding, replacing and removing meshes, textures and materials.

use std::sync::Arc;

use super::{Alpha, Material, MaterialId, Mesh, MeshId, Scene, SceneError, Texture, TextureId};
use crate::packet::{NamedMesh, StateRecord};

/// Meshes, textures and materials. The scene keeps their data, so that it can send it again, unless
/// they are [streamed](Mesh::into_streamed).
impl Scene {
    /// Adds a mesh.
    pub fn add_mesh(&mut self, mesh: impl Into<Arc<Mesh>>) -> Result<MeshId, SceneError> {
        self.meshes.add(mesh.into()).map(MeshId)
    }

    /// Replaces a mesh's contents, for all that use it. If its bounds differ, that takes a pass over
    /// the primitives, which [equal bounds](Mesh::with_bounds) avoid.
    pub fn set_mesh(&mut self, id: MeshId, mesh: impl Into<Arc<Mesh>>) -> Result<(), SceneError> {
        let mesh = mesh.into();
        let (old, bounds) = (self.meshes.replace(id.0, mesh.clone())?, mesh.bounds());
        if old.bounds() != bounds {
            let fitted = |state: StateRecord| match state.flags & StateRecord::OWN_BOUNDS {
                0 => {
                    StateRecord { center: bounds.center, half_extent: bounds.half_extent, ..state }
                }
                _ => state,
            };
            let uses = |state: &StateRecord| state.mesh() == Some(id.index());
            self.dynamics
                .iter_mut()
                .filter(|it| uses(&it.state))
                .for_each(|it| it.state = fitted(it.state));
            let slots = self.states.iter().enumerate().filter(|it| uses(it.1)).map(|it| it.0);
            for slot in Vec::from_iter(slots.take(self.meshes.users(id.0)? as usize)) {
                self.states.set_if_changed(slot, fitted(self.states[slot]));
            }
        }
        if !old
            .lods()
            .iter()
            .map(|it| it.screen_size)
            .eq(mesh.lods().iter().map(|it| it.screen_size))
        {
            // The levels of blended primitives are chosen here.
            let blended = self.blending.slots().filter(|&it| self.states[it].mesh == id.index());
            Vec::from_iter(blended).into_iter().for_each(|slot| self.blending.note_change(slot));
        }
        for name in self.meshes.names(id.0)?.clone() {
            self.names_mut().meshes.insert_mut(name, NamedMesh { id, radius: mesh.radius() });
        }
        Ok(())
    }

    /// The streamed meshes whose data had been dropped when the scene was [resent](Self::resend).
    /// Nothing is drawn with one until it has been [set](Self::set_mesh) again.
    pub fn missing_meshes(&self) -> impl Iterator<Item = MeshId> {
        self.meshes.missing().map(MeshId)
    }

    /// Removes a mesh that no primitive uses. Dynamic primitives that use it go with it.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<(), SceneError> {
        self.evict_dynamics(self.meshes.users(id.0)?, |state| state.mesh == id.index());
        let (_, names) = self.meshes.remove(id.0)?;
        names.iter().for_each(|name| _ = self.names_mut().meshes.remove_mut(name));
        Ok(())
    }

    /// A mesh, unless it has been removed. A streamed one that has been sent has no vertices.
    pub fn mesh(&self, id: MeshId) -> Option<&Mesh> {
        self.meshes.get(id.0).ok()
    }

    /// Adds a texture.
    pub fn add_texture(
        &mut self,
        texture: impl Into<Arc<Texture>>,
    ) -> Result<TextureId, SceneError> {
        self.textures.add(texture.into()).map(TextureId)
    }

    /// Replaces a texture's contents, for all that use it. Its size and format may change.
    pub fn set_texture(
        &mut self,
        id: TextureId,
        texture: impl Into<Arc<Texture>>,
    ) -> Result<(), SceneError> {
        self.textures.replace(id.0, texture.into()).map(drop)
    }

    /// Like [`missing_meshes`](Self::missing_meshes), for textures.
    pub fn missing_textures(&self) -> impl Iterator<Item = TextureId> {
        self.textures.missing().map(TextureId)
    }

    /// Removes a texture that no material uses.
    pub fn remove_texture(&mut self, id: TextureId) -> Result<(), SceneError> {
        let (_, names) = self.textures.remove(id.0)?;
        names.iter().for_each(|name| _ = self.names_mut().textures.remove_mut(name));
        Ok(())
    }

    /// A texture, unless it has been removed. A streamed one that has been sent has no levels.
    pub fn texture(&self, id: TextureId) -> Option<&Texture> {
        self.textures.get(id.0).ok()
    }

    /// Adds a material.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId, SceneError> {
        self.check_material(&material)?;
        let id = self.materials.add(Arc::new(material))?;
        self.count_texture_users(&material, 1);
        Ok(MaterialId(id))
    }

    /// Changes a material, for all the primitives that use it. To start or stop blending takes a
    /// pass over all the primitives; any other change touches none.
    pub fn set_material(&mut self, id: MaterialId, material: Material) -> Result<(), SceneError> {
        self.check_material(&material)?;
        let old = std::mem::replace(self.materials.get_mut(id.0)?, material);
        self.count_texture_users(&old, -1);
        self.count_texture_users(&material, 1);

        let blended = material.alpha == Alpha::Blended;
        if blended != (old.alpha == Alpha::Blended) {
            for (slot, state) in self.states.iter().enumerate() {
                if state.material() == Some(id.index()) && state.mesh().is_some() {
                    self.blending.set_blended(slot, blended);
                }
            }
        }
        Ok(())
    }

    /// Removes a material that no primitive uses. Dynamic primitives that use it go with it.
    pub fn remove_material(&mut self, id: MaterialId) -> Result<(), SceneError> {
        let users = self.materials.users(id.0)?;
        self.evict_dynamics(users, |state| state.material == id.index());
        let (material, names) = self.materials.remove(id.0)?;
        self.count_texture_users(&material, -1);
        names.iter().for_each(|name| _ = self.names_mut().materials.remove_mut(name));
        Ok(())
    }

    /// A material, unless it has been removed.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.materials.get(id.0).ok()
    }

    fn check_material(&self, material: &Material) -> Result<(), SceneError> {
        let mut textures = material.all_textures().into_iter().flatten();
        textures.try_for_each(|texture| self.textures.get(texture.0).map(drop))?;
        material.check()
    }

    fn count_texture_users(&mut self, material: &Material, change: i32) {
        for texture in material.all_textures().into_iter().flatten() {
            self.textures.count_users(texture.index(), change);
        }
    }
}
