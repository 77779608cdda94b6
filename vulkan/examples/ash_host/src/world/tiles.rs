//! Loads the ground near the camera on other threads, and unloads what is left behind.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Result;
use framewright::math::Transform;
use framewright::scene::{
    Material, MaterialId, Mesh, MeshId, Primitive, PrimitiveId, Scene, Texture, TextureId,
};
use framewright_vulkan::Residency;

use super::assets::{self, TILE_SIDE};

/// How many tiles to keep on each side of the camera's.
const REACH: i32 = 2;
const COLORS: [[f32; 4]; 2] = [[0.2, 0.3, 0.2, 1.0], [0.4, 0.3, 0.1, 1.0]];

type Loading = JoinHandle<Result<(Arc<Mesh>, Arc<Texture>)>>;

/// A tile that is in the scene. It is not drawn until its assets have been uploaded.
struct Tile {
    primitive: PrimitiveId,
    material: MaterialId,
    mesh: MeshId,
    normals: TextureId,
}

/// Both lists go by the tile's number along X.
pub struct Tiles {
    loading: BTreeMap<i32, Loading>,
    loaded: BTreeMap<i32, Tile>,
    residency: Residency,
}

impl Tiles {
    pub fn new(residency: Residency) -> Self {
        Self { loading: BTreeMap::new(), loaded: BTreeMap::new(), residency }
    }

    /// Returns whether every tile near `x` can be drawn.
    pub fn update(&mut self, scene: &mut Scene, x: f64) -> Result<bool> {
        let middle = (x / f64::from(TILE_SIDE)).round() as i32;
        let wanted = middle - REACH..=middle + REACH;
        for number in wanted.clone().filter(|it| !self.loaded.contains_key(it)) {
            self.loading.entry(number).or_insert_with(|| std::thread::spawn(assets::tile));
        }
        for (number, loading) in self.loading.extract_if(.., |_, it| it.is_finished()) {
            let (mesh, normals) = loading.join().expect("a loader does not panic")?;
            let (mesh, normals) = (scene.add_mesh(mesh)?, scene.add_texture(normals)?);
            // The first constant tells the shader how strong the normal map is.
            let material =
                Material::new(COLORS[number as usize % 2]).textures([normals]).constants([1.0]);
            let material = scene.add_material(material)?;
            let place = Transform::from_xyz(f64::from(number) * f64::from(TILE_SIDE), 0.0, 0.0);
            let primitive = scene.add(Primitive::new(mesh, material), place)?;
            self.loaded.insert(number, Tile { primitive, material, mesh, normals });
        }
        for (_, tile) in self.loaded.extract_if(.., |number, _| !wanted.contains(number)) {
            scene.remove(tile.primitive)?;
            scene.remove_material(tile.material)?;
            scene.remove_texture(tile.normals)?;
            scene.remove_mesh(tile.mesh)?;
        }
        let is_resident =
            |it: &Tile| self.residency.has_mesh(it.mesh) && self.residency.has_texture(it.normals);
        Ok(self.loading.is_empty() && self.loaded.values().all(is_resident))
    }
}
