//! Adds a file's meshes to a scene, with the materials and textures that they use.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use framewright::glam::Affine2;
use framewright::scene::{
    Alpha, Filter, Material, MaterialId, Primitive, Scene, Texture, TextureId, Wrap,
};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};

use super::Warnings;
use super::document::{Document, item, known};
use super::geometry::{self, UvMapping};

/// A small file can hold many images that are each huge once decoded.
const MAX_TEXTURE_BYTES: u64 = 4 << 30;

/// For each glTF mesh, the primitives that a node with it gets.
pub(super) fn load_meshes(
    document: &Document,
    scene: &mut Scene,
    warnings: &mut Warnings,
) -> Result<Vec<Vec<Primitive>>> {
    let mut loader = Loader {
        document,
        scene,
        materials: HashMap::new(),
        textures: HashMap::new(),
        texture_bytes: 0,
    };
    let mut load_mesh = |(n, mesh): (usize, &json::Mesh)| {
        let mut primitives = Vec::new();
        for (m, primitive) in mesh.primitives.iter().enumerate() {
            let loaded = loader.primitive(primitive, warnings);
            primitives.extend(loaded.with_context(|| format!("mesh {n}, primitive {m}"))?);
        }
        Ok(primitives)
    };
    document.root.meshes.iter().enumerate().map(&mut load_mesh).collect()
}

struct Loader<'a> {
    document: &'a Document,
    scene: &'a mut Scene,
    /// Those added so far, by their index in the file. `None` is the default material.
    materials: HashMap<Option<usize>, (MaterialId, UvMapping)>,
    /// Those added so far, by the indices of their image and sampler.
    textures: HashMap<(usize, Option<usize>), TextureId>,
    /// The decoded size of those textures, which has a limit.
    texture_bytes: u64,
}

impl Loader<'_> {
    fn primitive(
        &mut self,
        primitive: &json::mesh::Primitive,
        warnings: &mut Warnings,
    ) -> Result<Option<Primitive>> {
        let key = primitive.material.map(|index| index.value());
        if !self.materials.contains_key(&key) {
            let material = match primitive.material {
                Some(index) => {
                    let material = item(&self.document.root.materials, index, "material")?;
                    self.material(material).with_context(|| format!("material {index}"))?
                }
                None => self.material(&json::Material::default())?,
            };
            self.materials.insert(key, material);
        }
        let (material, mapping) = self.materials[&key];
        let Some(mesh) = geometry::load(self.document, primitive, mapping, warnings)? else {
            return Ok(None);
        };
        Ok(Some(Primitive::new(self.scene.add_mesh(mesh)?, material)))
    }

    fn material(&mut self, source: &json::Material) -> Result<(MaterialId, UvMapping)> {
        let pbr = &source.pbr_metallic_roughness;
        let alpha = match known(&source.alpha_mode, "alphaMode")? {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Masked(source.alpha_cutoff.unwrap_or_default().0),
            AlphaMode::Blend => Alpha::Blended,
        };
        let unlit = source.extensions.as_ref().is_some_and(|it| it.unlit.is_some());
        let mut material = Material::new(pbr.base_color_factor.0)
            .alpha(alpha)
            .double_sided(source.double_sided)
            .unlit(unlit);
        // With a texture, the factor is usually white, and alone would make the whole surface glow.
        if source.emissive_texture.is_none() && !unlit {
            material = material.emissive(source.emissive_factor.0);
        }

        let mut mapping = UvMapping::default();
        if let Some(info) = &pbr.base_color_texture {
            material = material.texture(self.texture(info.index)?);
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
        Ok((self.scene.add_material(material)?, mapping))
    }

    /// A texture has no image when only an extension gives it one.
    fn texture(&mut self, index: Index<json::Texture>) -> Result<Option<TextureId>> {
        let root = &self.document.root;
        let json::Texture { source, sampler, .. } = *item(&root.textures, index, "texture")?;
        let key = (source.value(), sampler.map(|index| index.value()));
        if source.value() == u32::MAX as usize || self.textures.contains_key(&key) {
            return Ok(self.textures.get(&key).copied());
        }

        let image = item(&root.images, source, "image")?;
        let texture = self.decode(image).with_context(|| format!("image {source}"))?;
        self.texture_bytes += texture.rgba().len() as u64;
        ensure!(self.texture_bytes <= MAX_TEXTURE_BYTES, "its textures come to over 4 GiB");
        let mut texture =
            texture.with_name(format!("{}: image {source}", self.document.path.display()));
        if let Some(sampler) = sampler {
            let sampler = item(&root.samplers, sampler, "sampler")?;
            let wrap = |mode| match mode {
                WrappingMode::ClampToEdge => Wrap::Clamp,
                WrappingMode::MirroredRepeat => Wrap::Mirror,
                WrappingMode::Repeat => Wrap::Repeat,
            };
            texture = texture.with_wrap(
                wrap(known(&sampler.wrap_s, "wrapS")?),
                wrap(known(&sampler.wrap_t, "wrapT")?),
            );
            if sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest)) {
                texture = texture.with_filter(Filter::Nearest);
            }
        }
        let id = self.scene.add_texture(texture)?;
        self.textures.insert(key, id);
        Ok(Some(id))
    }

    fn decode(&self, image: &json::Image) -> Result<Texture> {
        let decoded = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => {
                let name = if uri.starts_with("data:") { "the embedded image" } else { uri };
                image::load_from_memory(&self.document.fetch(uri)?)
                    .with_context(|| format!("cannot decode {name}"))?
            }
            (None, Some(view)) => {
                image::load_from_memory(self.document.view(view)?.0).context("cannot decode it")?
            }
            (None, None) => bail!("it has neither `uri` nor `bufferView`"),
        };
        Ok(Texture::new(decoded.width(), decoded.height(), decoded.into_rgba8().into_raw())?)
    }
}
