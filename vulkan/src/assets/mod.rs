//! Meshes, textures and materials on the GPU, by the indices that packets give them.
//!
//! Staging puts new objects into their slots at once. If the frame then fails, their data is never
//! copied; but nothing is drawn until the same changes have been staged again, which replaces them.

mod geometry;
mod tables;
mod textures;
mod variants;

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use framewright::packet::{AssetChange, FramePacket};
use framewright::scene::{Alpha, Material, Texture};
use framewright_shaders::internal::{Marks, MaterialRecord, MeshConstants};

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::staging::Staged;
use crate::persistent::MirroredStream;
use geometry::{GeometryPool, mesh_bytes};
pub(crate) use geometry::{GpuMesh, bind_geometry};
use tables::TextureTables;
use textures::{GpuTexture, TextureFactory};
pub(crate) use variants::TextureVariant;

#[derive(Debug)]
struct TextureSlot {
    image: GpuTexture,
    /// Its texels, which the scene shares. Variants are made from those.
    texels: Arc<Texture>,
    /// Its entry in the tables, if there are any.
    entry: u32,
}

/// What materials must have in common for one call to draw them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MaterialState {
    pub(crate) is_blended: bool,
    /// Masked materials come after opaque ones, since discarding hinders early depth tests.
    pub(crate) is_masked: bool,
    pub(crate) double_sided: bool,
    /// The table that has its texture.
    pub(crate) table: u32,
}

#[derive(Debug)]
pub(crate) struct GpuMaterial {
    pub(crate) material: Material,
    pub(crate) state: MaterialState,
    pub(crate) record: MaterialRecord,
}

impl GpuMaterial {
    /// `entry` is that of its texture.
    fn new(material: Material, entry: u32) -> Self {
        let state = MaterialState {
            is_blended: material.alpha == Alpha::Blended,
            is_masked: !matches!(material.alpha, Alpha::Opaque | Alpha::Blended),
            double_sided: material.double_sided,
            table: entry / MaterialRecord::TABLE_SIZE,
        };
        let record = MaterialRecord {
            base_color: material.base_color.to_array(),
            emissive: material.emissive.to_array(),
            alpha_cutoff: material.alpha_cutoff(),
            flags: (u32::from(material.unlit) * MeshConstants::UNLIT)
                | (u32::from(material.texture.is_some()) * MeshConstants::TEXTURED),
            image: entry % MaterialRecord::TABLE_SIZE,
            padding: [0; 2],
        };
        Self { material, state, record }
    }
}

/// What shaders with indexed materials read.
#[derive(Debug)]
struct Indexed {
    textures: TextureTables,
    materials: MirroredStream<MaterialRecord>,
}

/// The data of the assets that a packet brought, by slot.
#[derive(Debug, Default)]
pub(crate) struct AssetUpload {
    meshes: Vec<(u32, Staged)>,
    textures: Vec<(u32, Staged)>,
    white: Option<(GpuTexture, Staged)>,
    material_bytes: u64,
}

impl AssetUpload {
    pub(crate) fn bytes(&self) -> u64 {
        let data = self.meshes.iter().chain(&self.textures).map(|(_, staged)| staged.range);
        data.sum::<u64>() + self.material_bytes
    }
}

#[derive(Debug)]
pub(crate) struct Assets {
    meshes: Vec<Option<GpuMesh>>,
    geometry: GeometryPool,
    textures: Vec<Option<TextureSlot>>,
    /// The variants that have been drawn since their textures came. `None` stands for one that is
    /// the same as its texture.
    variants: HashMap<TextureVariant, Option<GpuTexture>>,
    /// The variants whose texels have been staged, and not yet copied.
    staged_variants: Vec<(TextureVariant, Staged)>,
    materials: Vec<Option<GpuMaterial>>,
    /// Present if the device has indexed materials.
    indexed: Option<Indexed>,
    /// The meshes that have taken another's slot, and the materials whose state has changed, since
    /// the draws were last laid out. Their batches need not have changed with them.
    pub(crate) replaced_meshes: Marks,
    pub(crate) replaced_materials: Marks,
    /// Stands in for a missing texture. The first frame makes it.
    white: Option<GpuTexture>,
    factory: TextureFactory,
}

impl Assets {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let indexed = || {
            let materials = MirroredStream::new(device, "materials")?;
            Ok::<_, Error>(Indexed { textures: TextureTables::new(device)?, materials })
        };
        Ok(Self {
            meshes: Vec::new(),
            geometry: GeometryPool::default(),
            textures: Vec::new(),
            variants: HashMap::new(),
            staged_variants: Vec::new(),
            materials: Vec::new(),
            indexed: device.draw_features.indexed_materials.then(indexed).transpose()?,
            replaced_meshes: Marks::default(),
            replaced_materials: Marks::default(),
            white: None,
            factory: TextureFactory::new(device)?,
        })
    }

    /// The layout of a texture's set: an image at binding 0, and its sampler at binding 1.
    pub(crate) fn texture_layout(&self) -> vk::DescriptorSetLayout {
        *self.factory.layout.raw
    }

    /// The layout of a table of textures, if the device has indexed materials.
    pub(crate) fn table_layout(&self) -> Option<vk::DescriptorSetLayout> {
        self.indexed.as_ref().map(|it| *it.textures.layout)
    }

    /// The set of a material's [table](MaterialState::table).
    pub(crate) fn table_set(&self, table: u32) -> Option<vk::DescriptorSet> {
        self.indexed.as_ref().map(|it| it.textures.set(table))
    }

    /// The records of all materials, if the device has indexed materials.
    pub(crate) fn material_records(&self) -> Option<&Buffer> {
        self.indexed.as_ref().map(|it| it.materials.buffer())
    }

    /// The buffer of a page that has a mesh.
    pub(crate) fn page(&self, page: u32) -> vk::Buffer {
        self.geometry.buffer(page).raw()
    }

    pub(crate) fn mesh(&self, index: u32) -> Option<&GpuMesh> {
        self.meshes.get(index as usize)?.as_ref()
    }

    pub(crate) fn material(&self, index: u32) -> Option<&GpuMaterial> {
        self.materials.get(index as usize)?.as_ref()
    }

    /// A texture's set, or a white one's. There is always one once a frame has been prepared.
    pub(crate) fn texture_set(&self, index: Option<u32>) -> Option<vk::DescriptorSet> {
        let texture = index.and_then(|index| self.textures.get(index as usize)?.as_ref());
        Some(texture.map(|it| &it.image).or(self.white.as_ref())?.set.raw)
    }

    /// The set of a variant that has been [staged](Self::stage_variant).
    pub(crate) fn variant_set(&self, variant: TextureVariant) -> Option<vk::DescriptorSet> {
        let own = self.variants.get(&variant)?.as_ref();
        own.map(|it| it.set.raw).or_else(|| self.texture_set(variant.texture))
    }

    /// Makes a variant unless it exists, and returns how many bytes that staged. Call it between
    /// [`stage`](Self::stage) and [`record`](Self::record).
    pub(crate) fn stage_variant(
        &mut self,
        frame: &mut Frame<'_>,
        variant: TextureVariant,
    ) -> Result<u64, Error> {
        if self.variants.contains_key(&variant) {
            return Ok(0);
        }
        let found = variant.texture.and_then(|index| self.textures.get(index as usize)?.as_ref());
        let texture = found.map_or_else(|| white().into(), |it| it.texels.clone());
        if !variant.changes(&texture) {
            self.variants.insert(variant, None);
            return Ok(0);
        }
        let (copy, staged) = self.factory.stage(frame, &variant.of(&texture), variant.layers())?;
        self.variants.insert(variant, Some(copy));
        self.staged_variants.push((variant, staged));
        Ok(staged.range)
    }

    pub(crate) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
    ) -> Result<AssetUpload, Error> {
        let mut upload = AssetUpload::default();
        if packet.sequence().is_complete() {
            self.meshes.drain(..).flatten().for_each(|mesh| self.geometry.remove(mesh));
            (0..self.textures.len()).for_each(|slot| self.drop_texture(slot));
            self.materials.clear();
            self.variants.clear();
            self.indexed.iter_mut().for_each(|it| it.materials.records.resize(0));
        }
        // These are left by a frame that failed, so their images are empty.
        self.staged_variants.drain(..).for_each(|(variant, _)| _ = self.variants.remove(&variant));
        if self.white.is_none() {
            let (white, _) = upload.white.insert(self.factory.stage(frame, &white(), None)?);
            self.indexed.iter_mut().try_for_each(|it| it.textures.set_white(white.descriptor))?;
        }
        self.stage_meshes(frame, packet, &mut upload)?;
        self.stage_textures(frame, packet, &mut upload)?;
        self.apply_materials(packet);
        if let Some(indexed) = &mut self.indexed {
            upload.material_bytes = indexed.materials.stage(frame)?;
        }
        Ok(upload)
    }

    fn stage_meshes(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        upload: &mut AssetUpload,
    ) -> Result<(), Error> {
        for AssetChange { index, asset, .. } in packet.meshes() {
            if let Some(old) = slot(&mut self.meshes, *index).take() {
                self.geometry.remove(old);
                self.replaced_meshes.extend(asset.as_ref().map(|_| *index as usize));
            }
        }
        let added = packet.meshes().iter().filter_map(|it| Some((it.index, it.asset.as_deref()?)));
        let mut coming: u64 = added.clone().map(|(_, mesh)| mesh_bytes(mesh)).sum();
        for (index, mesh) in added {
            let (mesh, staged) = self.geometry.add(frame, mesh, coming)?;
            self.meshes[index as usize] = Some(mesh);
            upload.meshes.push((index, staged));
            coming -= staged.range;
        }
        Ok(())
    }

    fn stage_textures(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
        upload: &mut AssetUpload,
    ) -> Result<(), Error> {
        for &AssetChange { index, ref asset, .. } in packet.textures() {
            self.variants.retain(|variant, _| variant.texture != Some(index));
            self.drop_texture(index as usize);
            let Some(texels) = asset.clone() else { continue };
            let (image, staged) = self.factory.stage(frame, &texels, None)?;
            let entry = self.indexed.as_mut().map(|it| it.textures.insert(image.descriptor));
            let entry = entry.transpose()?.unwrap_or(TextureTables::WHITE);
            *slot(&mut self.textures, index) = Some(TextureSlot { image, texels, entry });
            upload.textures.push((index, staged));
        }
        Ok(())
    }

    fn drop_texture(&mut self, slot: usize) {
        let old = self.textures.get_mut(slot).and_then(Option::take);
        if let Some((old, indexed)) = old.zip(self.indexed.as_mut()) {
            indexed.textures.remove(old.entry);
        }
    }

    /// A texture cannot change while a material has it, so its entry is looked up only here.
    fn apply_materials(&mut self, packet: &FramePacket) {
        for &AssetChange { index, ref asset, .. } in packet.materials() {
            let new = asset.as_deref().map(|&material| {
                let texture = material
                    .texture
                    .and_then(|it| self.textures.get(it.index() as usize)?.as_ref());
                GpuMaterial::new(material, texture.map_or(TextureTables::WHITE, |it| it.entry))
            });
            let (own, index) = (slot(&mut self.materials, index), index as usize);
            if own.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.state != new.state) {
                self.replaced_materials.insert(index);
            }
            if let Some((new, indexed)) = new.as_ref().zip(self.indexed.as_mut()) {
                let records = &mut indexed.materials.records;
                records.resize(records.len().max(index + 1));
                records.set_if_changed(index, new.record);
            }
            *own = new;
        }
    }

    pub(crate) fn record(&mut self, frame: &Frame<'_>, upload: AssetUpload) {
        let meshes = upload.meshes.iter().filter_map(|&(index, staged)| {
            let mesh = self.mesh(index)?;
            Some((self.geometry.buffer(mesh.page), mesh.offset(), staged))
        });
        frame.declare(meshes.clone().map(|(page, ..)| (page, Use::COPY_TO)));
        meshes.clone().for_each(|(page, offset, staged)| frame.copy(staged, page, offset));
        frame.declare(meshes.map(|(page, ..)| (page, Use::ANY_READ)));
        self.indexed.iter_mut().for_each(|it| it.materials.record(frame));

        for (index, staged) in upload.textures {
            self.textures[index as usize]
                .iter()
                .for_each(|texture| texture.image.record(frame, staged));
        }
        for (variant, staged) in self.staged_variants.drain(..) {
            self.variants[&variant].iter().for_each(|texture| texture.record(frame, staged));
        }
        if let Some((white, staged)) = upload.white {
            self.white.insert(white).record(frame, staged);
        }
    }
}

fn white() -> Texture {
    Texture::new(1, 1, [255; 4]).expect("one texel is four bytes")
}

/// A slot, for which the list grows if it must.
fn slot<T>(slots: &mut Vec<Option<T>>, index: u32) -> &mut Option<T> {
    slots.resize_with(slots.len().max(index as usize + 1), || None);
    &mut slots[index as usize]
}
