//! Meshes, textures and materials on the GPU, by the indices that packets give them.

mod formats;
mod geometry;
mod materials;
mod queue;
mod residency;
mod streaming;
mod tables;
mod textures;
mod variants;

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use framewright::packet::FramePacket;
use framewright::scene::{Texture, TextureFormat, TextureId};
use framewright_shaders::internal::Marks;

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::memory::MemoryUse;
use crate::base::retire::Owned;
use geometry::GeometryPool;
pub(crate) use geometry::{GpuMesh, bind_geometry};
use materials::Materials;
pub(crate) use materials::{GpuMaterial, MaterialState};
use queue::Queue;
pub use residency::Residency;
use streaming::Pieces;
use textures::{GpuTexture, TextureCopy, TextureFactory};
pub(crate) use variants::TextureVariant;

#[derive(Debug)]
struct TextureSlot {
    id: u64,
    image: GpuTexture,
    /// Its texels, which the scene shares, if variants can be made from them.
    texels: Option<Arc<Texture>>,
}

impl TextureSlot {
    fn new(id: u64, image: GpuTexture, texture: &Arc<Texture>) -> Self {
        let is_plain = !texture.is_streamed() && texture.format() == TextureFormat::Rgba8Srgb;
        Self { id, image, texels: is_plain.then(|| texture.clone()) }
    }
}

/// A texture in the form that a particle renderer samples.
#[derive(Debug)]
enum Variant {
    Copy(GpuTexture),
    /// The texture itself, as an array of one layer.
    Array {
        _view: Owned<vk::ImageView>,
        set: DescriptorSet,
        descriptor: vk::DescriptorImageInfo,
    },
}

/// What a frame has staged of assets.
#[derive(Debug)]
pub(crate) struct AssetUpload {
    /// The number of the packet.
    packet: u64,
    pieces: Pieces,
    /// The texel of the white texture, in the first frame.
    white: Option<Vec<TextureCopy>>,
    material_bytes: u64,
}

impl AssetUpload {
    /// The bytes of meshes and textures, and those of materials.
    pub(crate) fn bytes(&self) -> (u64, u64) {
        (self.pieces.bytes, self.material_bytes)
    }
}

/// The layouts of the sets through which shaders read materials' textures.
#[derive(Clone, Debug)]
pub(crate) struct TextureLayouts {
    /// An image at binding 0, and its sampler at binding 1.
    pub(crate) single: Arc<SetLayout>,
    /// The same for each of a material's textures.
    pub(crate) material: Arc<SetLayout>,
    /// Present if the device has indexed materials.
    pub(crate) table: Option<Arc<Owned<vk::DescriptorSetLayout>>>,
}

#[derive(Debug)]
pub(crate) struct Assets {
    /// Each with the bits of its id.
    meshes: Vec<Option<(u64, GpuMesh)>>,
    geometry: GeometryPool,
    textures: Vec<Option<TextureSlot>>,
    materials: Materials,
    queue: Queue,
    /// The most bytes of meshes and textures to upload in a frame.
    pub(crate) budget: u64,
    pub(crate) residency: Residency,
    /// The variants that have been drawn since their textures came.
    variants: HashMap<TextureVariant, Variant>,
    /// The variants whose texels have been staged, and not yet copied.
    staged_variants: Vec<(TextureVariant, Vec<TextureCopy>)>,
    /// The meshes, and the states of materials, that have changed since the draws were last laid
    /// out. Their batches need not have changed with them.
    pub(crate) replaced_meshes: Marks,
    pub(crate) replaced_materials: Marks,
    /// Stand in for a missing texture, and for the extras of a mesh that has none.
    white: GpuTexture,
    no_extras: Buffer,
    /// Whether a recorded frame has filled those two.
    has_stand_ins: bool,
    factory: TextureFactory,
}

impl Assets {
    pub(crate) fn new(device: &Arc<Device>, budget: u64) -> Result<Self, Error> {
        let mut factory = TextureFactory::new(device)?;
        let (white, usage) = (factory.create(&white(), None)?, vk::BufferUsageFlags::VERTEX_BUFFER);
        Ok(Self {
            meshes: Vec::new(),
            geometry: GeometryPool::default(),
            textures: Vec::new(),
            materials: Materials::new(device, &white)?,
            queue: Queue::default(),
            budget,
            residency: Residency(Default::default()),
            variants: HashMap::new(),
            staged_variants: Vec::new(),
            replaced_meshes: Marks::default(),
            replaced_materials: Marks::default(),
            white,
            no_extras: Buffer::new(device, "a vertex of zeros", 0, usage, MemoryUse::Device)?,
            has_stand_ins: false,
            factory,
        })
    }

    pub(crate) fn layouts(&self) -> TextureLayouts {
        TextureLayouts {
            single: self.factory.layout.clone(),
            material: self.materials.layout.clone(),
            table: self.materials.indexed.as_ref().map(|it| it.tables.layout.clone()),
        }
    }

    /// The set of a material's [table](MaterialState::table).
    pub(crate) fn table_set(&self, table: u32) -> Option<vk::DescriptorSet> {
        self.materials.indexed.as_ref().map(|it| it.tables.set(table))
    }

    /// The records of all materials, if the device has indexed materials.
    pub(crate) fn material_records(&self) -> Option<&Buffer> {
        self.materials.indexed.as_ref().map(|it| it.records.buffer())
    }

    /// The buffer of a page that has a mesh.
    pub(crate) fn page(&self, page: u32) -> vk::Buffer {
        self.geometry.buffer(page).raw()
    }

    /// Where the extras of such a page's vertices begin in its buffer, if it has any.
    pub(crate) fn extras_offset(&self, page: u32) -> Option<u64> {
        self.geometry.extras_offset(page)
    }

    /// A buffer with the extras of one vertex, which are zero.
    pub(crate) fn no_extras(&self) -> vk::Buffer {
        self.no_extras.raw()
    }

    /// A mesh, once all of it has been staged.
    pub(crate) fn mesh(&self, index: u32) -> Option<&GpuMesh> {
        self.meshes.get(index as usize)?.as_ref().map(|it| &it.1)
    }

    /// A material, once all of its textures have been staged.
    pub(crate) fn material(&self, index: u32) -> Option<&GpuMaterial> {
        self.materials.get(index)
    }

    fn texture(&self, index: u32) -> Option<&TextureSlot> {
        self.textures.get(index as usize)?.as_ref()
    }

    /// Whether variants can copy a texture, unless it has yet to be staged.
    pub(crate) fn can_copy(&self, texture: TextureId) -> Option<bool> {
        Some(self.texture(texture.index())?.texels.is_some())
    }

    /// Whether sampling decodes a texture that has been staged from sRGB.
    pub(crate) fn is_srgb(&self, index: u32) -> bool {
        self.texture(index).is_some_and(|it| it.image.is_srgb)
    }

    /// A white texel, for a binding that has nothing else.
    pub(crate) fn white(&self) -> vk::DescriptorImageInfo {
        self.white.descriptor
    }

    /// The set of a variant that has been [staged](Self::stage_variant), and what that holds.
    pub(crate) fn variant(
        &self,
        variant: TextureVariant,
    ) -> Option<(vk::DescriptorSet, vk::DescriptorImageInfo)> {
        Some(match self.variants.get(&variant)? {
            Variant::Copy(copy) => (copy.set.raw, copy.descriptor),
            Variant::Array { set, descriptor, .. } => (set.raw, *descriptor),
        })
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
        let texels = found.and_then(|it| it.texels.as_ref()).filter(|it| variant.changes(it));
        let mut bytes = 0;
        let made = if let Some(texels) = texels {
            let (copy, layers) = (variant.of(texels), variant.layers());
            bytes = copy.rgba().len() as u64;
            let image = self.factory.create(&copy, Some(layers))?;
            let copies = GpuTexture::stage(frame, (&copy, layers), 0..bytes, true)?;
            self.staged_variants.push((variant, copies));
            Variant::Copy(image)
        } else {
            let image = found.map_or(&self.white, |it| &it.image);
            let (filter, wrap) = image.sampling;
            let (_view, set, descriptor) =
                self.factory.as_array(image, (filter, variant.wrap(wrap)))?;
            Variant::Array { _view, set, descriptor }
        };
        self.variants.insert(variant, made);
        Ok(bytes)
    }

    /// The packet has been [checked](Self::check).
    pub(crate) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        packet: &FramePacket,
    ) -> Result<AssetUpload, Error> {
        // These are left by a frame that failed, so their images are empty.
        self.staged_variants.drain(..).for_each(|(variant, _)| _ = self.variants.remove(&variant));
        self.enqueue(packet);
        self.materials.apply(packet);
        let white =
            (!self.has_stand_ins).then(|| GpuTexture::stage(frame, (&white(), 1), 0..4, true));
        let (white, pieces) = (white.transpose()?, self.stage_pieces(frame)?);

        let image = |id: Option<TextureId>| {
            let Some(id) = id else { return Some(&self.white) };
            self.textures.get(id.index() as usize)?.as_ref().map(|it| &it.image)
        };
        self.materials.resolve(image, &mut self.replaced_materials)?;
        let records = self.materials.indexed.as_mut().map(|it| it.records.stage(frame));
        Ok(AssetUpload {
            packet: packet.sequence().last(),
            pieces,
            white,
            material_bytes: records.transpose()?.unwrap_or(0),
        })
    }

    pub(crate) fn record(&mut self, frame: &Frame<'_>, upload: AssetUpload) {
        if !std::mem::replace(&mut self.has_stand_ins, true) {
            frame.declare([(&self.no_extras, Use::COPY_TO)]);
            frame.clear(&self.no_extras);
            frame.declare([(&self.no_extras, Use::SCENE_READ)]);
        }
        let variants = self.staged_variants.iter().filter_map(|(variant, copies)| {
            let Variant::Copy(image) = self.variants.get(variant)? else { return None };
            Some((image, &copies[..]))
        });
        let white = upload.white.as_deref().map(|copies| (&self.white, copies));
        self.record_pieces(frame, &upload.pieces, variants.chain(white));
        self.commit_pieces(&upload.pieces, upload.packet);
        self.staged_variants.clear();
        self.materials.indexed.iter_mut().for_each(|it| it.records.record(frame));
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
