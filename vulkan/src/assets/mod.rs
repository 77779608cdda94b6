//! Meshes, textures and materials on the GPU, by the indices that packets give them.
//!
//! Staging puts new objects into their slots at once. If the frame then fails, their data is never
//! copied; but nothing is drawn until the same changes have been staged again, which replaces them.

mod textures;
mod variants;

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use framewright::packet::{AssetChange, FramePacket};
use framewright::scene::{Material, Mesh, Texture};

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::memory::MemoryUse;
use crate::base::staging::Staged;
use textures::{GpuTexture, TextureFactory};
pub(crate) use variants::TextureVariant;

/// The indices, and after them the vertices. In the other order, lavapipe 22 would draw nothing: it
/// ignores an index buffer's offset in indirect draws.
#[derive(Debug)]
pub(crate) struct GpuMesh {
    buffer: Buffer,
    vertex_offset: u64,
    pub(crate) index_count: u32,
}

impl GpuMesh {
    fn stage(frame: &mut Frame<'_>, mesh: &Mesh) -> Result<(Self, Staged), Error> {
        let limit = frame.device().limits.max_draw_indexed_index_value;
        within("a mesh", mesh.vertices().len() as u64 - 1, "maxDrawIndexedIndexValue", limit)?;
        let indices: &[u8] = bytemuck::cast_slice(mesh.indices());
        let staged = frame.stage(&[indices, bytemuck::cast_slice(mesh.vertices())])?;
        let usage = vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::INDEX_BUFFER;
        let buffer = Buffer::new(frame.device(), "mesh", staged.range, usage, MemoryUse::Device)?;
        let index_count = mesh.indices().len() as u32;
        Ok((Self { buffer, vertex_offset: indices.len() as u64, index_count }, staged))
    }

    /// Binds the indices, and the vertices to binding 0.
    pub(crate) fn bind(&self, frame: &Frame<'_>) {
        let ((device, commands), buffer) = (frame.raw(), self.buffer.raw());
        // SAFETY: the frame is recording. The buffer has both usages, and outlives the frame.
        unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[buffer], &[self.vertex_offset]);
            device.cmd_bind_index_buffer(commands, buffer, 0, vk::IndexType::UINT32);
        }
    }
}

/// The data of the assets that a packet brought, by slot.
#[derive(Debug, Default)]
pub(crate) struct AssetUpload {
    meshes: Vec<(u32, Staged)>,
    textures: Vec<(u32, Staged)>,
    white: Option<(GpuTexture, Staged)>,
}

impl AssetUpload {
    pub(crate) fn bytes(&self) -> u64 {
        self.meshes.iter().chain(&self.textures).map(|(_, staged)| staged.range).sum()
    }
}

#[derive(Debug)]
pub(crate) struct Assets {
    meshes: Vec<Option<GpuMesh>>,
    /// Each with its texels, which the scene shares. Variants are made from those.
    textures: Vec<Option<(GpuTexture, Arc<Texture>)>>,
    /// The variants that have been drawn since their textures came. `None` stands for one that is
    /// the same as its texture.
    variants: HashMap<TextureVariant, Option<GpuTexture>>,
    /// The variants whose texels have been staged, and not yet copied.
    staged_variants: Vec<(TextureVariant, Staged)>,
    materials: Vec<Option<Material>>,
    /// Stands in for a missing texture. The first frame makes it.
    white: Option<GpuTexture>,
    factory: TextureFactory,
}

impl Assets {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            meshes: Vec::new(),
            textures: Vec::new(),
            variants: HashMap::new(),
            staged_variants: Vec::new(),
            materials: Vec::new(),
            white: None,
            factory: TextureFactory::new(device)?,
        })
    }

    /// The layout of a texture's set: an image at binding 0, and its sampler at binding 1.
    pub(crate) fn texture_layout(&self) -> vk::DescriptorSetLayout {
        *self.factory.layout.raw
    }

    pub(crate) fn mesh(&self, index: u32) -> Option<&GpuMesh> {
        self.meshes.get(index as usize)?.as_ref()
    }

    pub(crate) fn material(&self, index: u32) -> Option<&Material> {
        self.materials.get(index as usize)?.as_ref()
    }

    /// A texture's set, or a white one's. There is always one once a frame has been prepared.
    pub(crate) fn texture_set(&self, index: Option<u32>) -> Option<vk::DescriptorSet> {
        let texture = index.and_then(|index| self.textures.get(index as usize)?.as_ref());
        Some(texture.map(|it| &it.0).or(self.white.as_ref())?.set.raw)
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
        let texture = found.map_or_else(|| white().into(), |it| it.1.clone());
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
            self.meshes.clear();
            self.textures.clear();
            self.materials.clear();
            self.variants.clear();
        }
        // These are left by a frame that failed, so their images are empty.
        self.staged_variants.drain(..).for_each(|(variant, _)| _ = self.variants.remove(&variant));
        for change in packet.textures() {
            self.variants.retain(|variant, _| variant.texture != Some(change.index));
        }
        if self.white.is_none() {
            upload.white = Some(self.factory.stage(frame, &white(), None)?);
        }
        apply(&mut self.materials, packet.materials(), |_, material| Ok(**material))?;
        apply(&mut self.meshes, packet.meshes(), |index, mesh| {
            let (mesh, staged) = GpuMesh::stage(frame, mesh)?;
            upload.meshes.push((index, staged));
            Ok(mesh)
        })?;
        apply(&mut self.textures, packet.textures(), |index, texture| {
            let (image, staged) = self.factory.stage(frame, texture, None)?;
            upload.textures.push((index, staged));
            Ok((image, texture.clone()))
        })?;
        Ok(upload)
    }

    pub(crate) fn record(&mut self, frame: &Frame<'_>, upload: AssetUpload) {
        let meshes =
            upload.meshes.iter().filter_map(|&(index, staged)| Some((self.mesh(index)?, staged)));
        frame.declare(meshes.clone().map(|(mesh, _)| (&mesh.buffer, Use::COPY_TO)));
        meshes.clone().for_each(|(mesh, staged)| frame.copy(staged, &mesh.buffer, 0));
        frame.declare(meshes.map(|(mesh, _)| (&mesh.buffer, Use::GEOMETRY)));

        for (index, staged) in upload.textures {
            self.textures[index as usize]
                .iter()
                .for_each(|texture| texture.0.record(frame, staged));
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

fn apply<T, U>(
    slots: &mut Vec<Option<U>>,
    changes: &[AssetChange<T>],
    mut make: impl FnMut(u32, &Arc<T>) -> Result<U, Error>,
) -> Result<(), Error> {
    for AssetChange { index, asset, .. } in changes {
        let slot = *index as usize;
        slots.resize_with(slots.len().max(slot + 1), || None);
        slots[slot] = asset.as_ref().map(|asset| make(*index, asset)).transpose()?;
    }
    Ok(())
}
