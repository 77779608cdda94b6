//! Gives assets the names by which effect files ask for them.

use std::sync::Arc;

use super::{MaterialId, MeshId, Scene, SceneError, TextureId};
use crate::packet::AssetNames;

/// Names for effects' renderers. A name lasts until it is given to another asset of its kind, or
/// its asset is removed. An asset may have several.
impl Scene {
    /// Has renderers with `texture: name` use this texture.
    pub fn name_texture(&mut self, name: &str, id: TextureId) -> Result<(), SceneError> {
        self.textures.get(id.0)?;
        self.names_mut().textures.insert(name.into(), id);
        Ok(())
    }

    /// Has renderers with `mesh: name` draw this mesh.
    pub fn name_mesh(&mut self, name: &str, id: MeshId) -> Result<(), SceneError> {
        self.meshes.get(id.0)?;
        self.names_mut().meshes.insert(name.into(), id);
        Ok(())
    }

    /// Has renderers with `material: name` use this material.
    pub fn name_material(&mut self, name: &str, id: MaterialId) -> Result<(), SceneError> {
        self.materials.get(id.0)?;
        self.names_mut().materials.insert(name.into(), id);
        Ok(())
    }

    /// The names, to change. They are copied first if a packet still shares them.
    pub(super) fn names_mut(&mut self) -> &mut AssetNames {
        Arc::make_mut(&mut self.names)
    }
}
