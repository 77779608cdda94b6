//! Adds a file's meshes to a scene, with the materials and textures that they use.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use framewright::glam::Affine2;
use framewright::scene::{Alpha, Material, Primitive, Scene};
use gltf::json::material::AlphaMode;
use gltf::json::{self, Index};

use super::Warnings;
use super::budget::Budget;
use super::document::{Document, item, known_or};
use super::geometry::{Geometry, UvMapping};
use super::textures::Textures;

/// A primitive that has triangles.
struct PlannedPrimitive {
    /// Its index in its mesh.
    index: usize,
    geometry: Geometry,
    /// An index into `Assets::materials`.
    material: usize,
}

struct PlannedMaterial {
    untextured: Material,
    /// An index into what `Textures::load` gives.
    texture: Option<usize>,
    mapping: UvMapping,
}

/// What the meshes that are shown need. None of it has been read.
#[derive(Default)]
pub(super) struct Assets {
    /// For each of the file's meshes, its primitives if it is shown.
    meshes: Vec<Vec<PlannedPrimitive>>,
    materials: Vec<PlannedMaterial>,
    /// The place in `materials` for each index in the file. `None` is the default material.
    material_places: HashMap<Option<usize>, usize>,
    pub(super) textures: Textures,
}

impl Assets {
    /// `shown` has the indices of meshes, which have been checked.
    pub(super) fn plan(
        document: &Document,
        shown: &BTreeSet<usize>,
        budget: &mut Budget,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut assets = Self::default();
        assets.meshes.resize_with(document.root.meshes.len(), Vec::new);
        for &n in shown {
            for (index, source) in document.root.meshes[n].primitives.iter().enumerate() {
                let place = || format!("mesh {n}, primitive {index}");
                let material =
                    assets.material(document, source.material, warnings).with_context(place)?;
                let mapping = assets.materials[material].mapping;
                let geometry = Geometry::of(document, source, mapping, warnings);
                if let Some(geometry) = geometry.with_context(place)? {
                    assets.meshes[n].push(PlannedPrimitive { index, geometry, material });
                }
            }
        }
        let mut entered = HashSet::new();
        let geometries = assets.meshes.iter().flatten().map(|primitive| &primitive.geometry);
        geometries.filter(|&it| entered.insert(it)).for_each(|it| it.enter(budget));
        assets.textures.enter(budget);
        Ok(assets)
    }

    /// How many primitives a node with this mesh gets.
    pub(super) fn primitive_count(&self, mesh: usize) -> usize {
        self.meshes[mesh].len()
    }

    /// For each of the file's meshes, the primitives that a node with it gets.
    pub(super) fn load(
        &self,
        document: &Document,
        scene: &mut Scene,
    ) -> Result<Vec<Vec<Primitive>>> {
        let textures = self.textures.load(&document.path, scene)?;
        let mut materials = Vec::new();
        for PlannedMaterial { untextured, texture, .. } in &self.materials {
            materials.push(scene.add_material(untextured.texture(texture.map(|n| textures[n])))?);
        }
        let (mut meshes, mut ids) = (Vec::new(), HashMap::new());
        for (n, planned) in self.meshes.iter().enumerate() {
            let mut primitives = Vec::new();
            for PlannedPrimitive { index, geometry, material } in planned {
                if !ids.contains_key(geometry) {
                    let mesh =
                        geometry.load().with_context(|| format!("mesh {n}, primitive {index}"));
                    ids.insert(geometry, scene.add_mesh(mesh?)?);
                }
                primitives.push(Primitive::new(ids[geometry], materials[*material]));
            }
            meshes.push(primitives);
        }
        Ok(meshes)
    }

    /// A material's place in `materials`.
    fn material(
        &mut self,
        document: &Document,
        index: Option<Index<json::Material>>,
        warnings: &mut Warnings,
    ) -> Result<usize> {
        let key = index.map(|index| index.value());
        if !self.material_places.contains_key(&key) {
            let material = match index {
                Some(index) => {
                    let source = item(&document.root.materials, index, "material")?;
                    let material = self.plan_material(document, source, warnings);
                    material.with_context(|| format!("material {index}"))?
                }
                None => self.plan_material(document, &json::Material::default(), warnings)?,
            };
            self.material_places.insert(key, self.materials.len());
            self.materials.push(material);
        }
        Ok(self.material_places[&key])
    }

    fn plan_material(
        &mut self,
        document: &Document,
        source: &json::Material,
        warnings: &mut Warnings,
    ) -> Result<PlannedMaterial> {
        let pbr = &source.pbr_metallic_roughness;
        let alpha = match known_or(&source.alpha_mode, "alphaMode", AlphaMode::Opaque, warnings) {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Masked(source.alpha_cutoff.unwrap_or_default().0),
            AlphaMode::Blend => Alpha::Blended,
        };
        let unlit = source.extensions.as_ref().is_some_and(|it| it.unlit.is_some());
        let mut untextured = Material::new(pbr.base_color_factor.0)
            .alpha(alpha)
            .double_sided(source.double_sided)
            .unlit(unlit);
        // With a texture, the factor is usually white, and alone would make the whole surface glow.
        if source.emissive_texture.is_none() && !unlit {
            untextured = untextured.emissive(source.emissive_factor.0);
        }

        let (mut texture, mut mapping) = (None, UvMapping::default());
        if let Some(info) = &pbr.base_color_texture {
            texture = self.textures.add(document, info.index, warnings)?;
            mapping.set = info.tex_coord;
            if let Some(it) = info.extensions.as_ref().and_then(|it| it.texture_transform.as_ref())
            {
                mapping.set = it.tex_coord.unwrap_or(info.tex_coord);
                mapping.transform = Affine2::from_scale_angle_translation(
                    it.scale.0.into(),
                    -it.rotation.0,
                    it.offset.0.into(),
                );
            }
        }
        Ok(PlannedMaterial { untextured, texture, mapping })
    }
}
