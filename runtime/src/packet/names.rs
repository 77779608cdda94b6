//! The names by which effect files know a scene's assets.

use rpds::HashTrieMapSync;

use super::material::{MaterialId, MeshId, TextureId};

/// What a name in an effect stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AssetKind {
    /// A texture, which [`Scene::name_texture`](crate::scene::Scene::name_texture) names.
    Texture,
    /// A mesh, which [`Scene::name_mesh`](crate::scene::Scene::name_mesh) names.
    Mesh,
    /// A material, which [`Scene::name_material`](crate::scene::Scene::name_material) names.
    Material,
    /// A kind of object that a [`ComponentHost`](crate::particles::ComponentHost) makes.
    Component,
    /// A height field, which [`Effects::set_height_field`](crate::particles::Effects::set_height_field) names.
    HeightField,
}

impl std::fmt::Display for AssetKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Texture => "texture",
            Self::Mesh => "mesh",
            Self::Material => "material",
            Self::Component => "component",
            Self::HeightField => "height field",
        })
    }
}

/// The assets that the host has named for its effects' renderers. Each is in the scene.
#[derive(Clone, Debug, Default)]
pub struct AssetNames {
    // A clone of such a map shares its entries, so a change is quick while packets hold the old names.
    pub(crate) textures: HashTrieMapSync<String, TextureId>,
    pub(crate) meshes: HashTrieMapSync<String, NamedMesh>,
    pub(crate) materials: HashTrieMapSync<String, MaterialId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NamedMesh {
    pub(crate) id: MeshId,
    /// The distance from the mesh's origin to its farthest vertex.
    pub(crate) radius: f32,
}

impl AssetNames {
    /// The texture that has this name.
    pub fn texture(&self, name: &str) -> Option<TextureId> {
        self.textures.get(name).copied()
    }

    /// The mesh that has this name.
    pub fn mesh(&self, name: &str) -> Option<MeshId> {
        self.meshes.get(name).map(|mesh| mesh.id)
    }

    /// The material that has this name.
    pub fn material(&self, name: &str) -> Option<MaterialId> {
        self.materials.get(name).copied()
    }
}
