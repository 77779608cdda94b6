//! The calls that give effects their meshes and height fields.

use super::Effects;
use crate::packet::AssetKind;
use crate::packet::gpu::SurfaceData;
use crate::particles::data::{EffectError, HeightField};
use crate::scene::Mesh;
use framewright_jobs::with_default_float_mode;
use std::sync::Arc;

impl Effects {
    /// Has `MeshSurface` spawn on a copy of this mesh, from the next step on, wherever it asks for
    /// `name`. With `None`, it goes back to the mesh that a [`World`](crate::World)'s scene has
    /// [named](crate::scene::Scene::name_mesh), if any.
    ///
    /// The copy takes 20 bytes for each triangle and 48 for each vertex. The GPU has another if an
    /// emitter there uses the mesh.
    pub fn set_surface_mesh<'a>(
        &mut self,
        name: &str,
        mesh: impl Into<Option<&'a Mesh>>,
    ) -> Result<(), EffectError> {
        let copy = |mesh: &Mesh| {
            if mesh.indices().is_empty() {
                return Err(EffectError::OutOfRange("this streamed mesh has dropped its data"));
            }
            let rule = "a mesh to spawn on has at most 16,777,216 triangles and vertices";
            let data = with_default_float_mode(|| SurfaceData::of_mesh(mesh));
            data.map(Arc::new).ok_or(EffectError::OutOfRange(rule))
        };
        self.surfaces.give(AssetKind::Mesh, name, mesh.into().map(copy).transpose()?);
        Ok(())
    }

    /// Has `CollideHeightField` collide with this field, from the next step on, wherever it asks for
    /// `name`. `None` removes it.
    pub fn set_height_field<'a>(&mut self, name: &str, field: impl Into<Option<&'a HeightField>>) {
        self.surfaces.give(AssetKind::HeightField, name, field.into().map(|it| it.0.clone()));
    }
}
