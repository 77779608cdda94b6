//! Gives assets the names by which effect files ask for them.

use std::sync::Arc;

use super::{MaterialId, MeshId, Scene, SceneError, TextureId};
use crate::packet::{AssetNames, NamedMesh};
use glam::Vec3;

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
        let vertices = self.meshes.get(id.0)?.vertices().iter();
        let lengths = vertices.map(|vertex| Vec3::from(vertex.position).as_dvec3().length());
        let radius = (lengths.fold(0.0, f64::max) as f32).min(f32::MAX);
        self.names_mut().meshes.insert(name.into(), NamedMesh { id, radius });
        Ok(())
    }

    /// Has renderers with `material: name` use this material.
    pub fn name_material(&mut self, name: &str, id: MaterialId) -> Result<(), SceneError> {
        self.materials.get(id.0)?;
        self.names_mut().materials.insert(name.into(), id);
        Ok(())
    }

    /// The names. Whoever keeps a clone finds another pointer here once a name has changed.
    pub(crate) fn names(&self) -> &Arc<AssetNames> {
        &self.names
    }

    /// The names, to change. They are copied first if a packet still shares them.
    pub(super) fn names_mut(&mut self) -> &mut AssetNames {
        Arc::make_mut(&mut self.names)
    }
}
