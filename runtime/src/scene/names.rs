//! Gives assets the names by which effect files ask for them.

use std::sync::Arc;

use super::{MaterialId, Mesh, MeshId, Scene, SceneError, TextureId};
use crate::packet::{AssetKind, AssetNames, NamedMesh};

/// Names for effects' renderers. A name lasts until it is given to another asset of its kind, or
/// its asset is removed. An asset may have several.
impl Scene {
    /// Has renderers with `texture: name` use this texture.
    pub fn name_texture(&mut self, name: &str, id: TextureId) -> Result<(), SceneError> {
        self.textures.give_name(name, self.names.texture(name).map(|it| it.0), id.0)?;
        self.names_mut().textures.insert_mut(name.into(), id);
        Ok(())
    }

    /// Has renderers with `mesh: name` draw this mesh, and `MeshSurface` spawn on it.
    pub fn name_mesh(&mut self, name: &str, id: MeshId) -> Result<(), SceneError> {
        self.meshes.give_name(name, self.names.mesh(name).map(|it| it.0), id.0)?;
        let radius = self.meshes.get(id.0)?.radius();
        self.names_mut().meshes.insert_mut(name.into(), NamedMesh { id, radius });
        Ok(())
    }

    /// Has renderers with `material: name` use this material.
    pub fn name_material(&mut self, name: &str, id: MaterialId) -> Result<(), SceneError> {
        self.materials.give_name(name, self.names.material(name).map(|it| it.0), id.0)?;
        self.names_mut().materials.insert_mut(name.into(), id);
        Ok(())
    }

    /// The names that assets of one kind have been given, in no particular order. A scene has none
    /// for components and height fields.
    pub(crate) fn asset_names(&self, kind: AssetKind) -> impl Iterator<Item = &str> {
        let AssetNames { textures, meshes, materials } = &*self.names;
        let textures = (kind == AssetKind::Texture).then(|| textures.keys()).into_iter().flatten();
        let meshes = (kind == AssetKind::Mesh).then(|| meshes.keys()).into_iter().flatten();
        let materials = (kind == AssetKind::Material).then(|| materials.keys());
        textures.chain(meshes).chain(materials.into_iter().flatten()).map(String::as_str)
    }

    /// The contents of the mesh that has this name.
    pub(crate) fn named_mesh(&self, name: &str) -> Option<&Arc<Mesh>> {
        self.meshes.shared(self.names.mesh(name)?.0)
    }

    /// The names. Whoever keeps a clone finds another pointer here once a name has changed.
    pub(crate) fn names(&self) -> &Arc<AssetNames> {
        &self.names
    }

    /// The names, to change. A packet that shares them keeps the old ones.
    pub(super) fn names_mut(&mut self) -> &mut AssetNames {
        Arc::make_mut(&mut self.names)
    }
}
