//! Meshes, textures and materials on the GPU, by the indices that packets give them.
//!
//! Staging puts new objects into their slots at once. If the frame then fails, their data is never
//! copied; but nothing is drawn until the same changes have been staged again, which replaces them.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use framewright::packet::{AssetChange, FramePacket};
use framewright::scene::{Filter, Material, Mesh, Texture, Wrap};

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::image::{Image, ImageDesc};
use crate::base::memory::MemoryUse;
use crate::base::retire::Owned;
use crate::base::staging::Staged;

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

#[derive(Debug)]
struct GpuTexture {
    image: Image,
    set: DescriptorSet,
}

impl GpuTexture {
    /// Copies the first level, and makes each of the others from the one before.
    fn record(&self, frame: &Frame<'_>, staged: Staged) {
        let ((device, commands), image) = (frame.raw(), &self.image);
        let (from, to) =
            (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        frame.declare_image(image, 0..image.levels(), Use::COPY_TO);
        let copy = [image.buffer_copy(staged.offset)];
        // SAFETY: the frame is recording, and the whole level has been staged.
        unsafe { device.cmd_copy_buffer_to_image(commands, staged.buffer, *image.raw, to, &copy) };

        let corners = |level| {
            let vk::Extent3D { width, height, .. } = image.extent(level);
            [vk::Offset3D::default(), vk::Offset3D { x: width as i32, y: height as i32, z: 1 }]
        };
        for level in 1..image.levels() {
            frame.declare_image(image, level - 1..level, Use::COPY_FROM);
            let blit = [vk::ImageBlit::default()
                .src_subresource(image.layer(level - 1))
                .src_offsets(corners(level - 1))
                .dst_subresource(image.layer(level))
                .dst_offsets(corners(level))];
            let (raw, filter) = (*image.raw, vk::Filter::LINEAR);
            // SAFETY: the frame is recording. Every device can blit and filter this format.
            unsafe { device.cmd_blit_image(commands, raw, from, raw, to, &blit, filter) };
        }
        frame.declare_image(image, 0..image.levels(), Use::SAMPLED);
    }
}

/// Makes textures, and the samplers and descriptor sets that go with them.
#[derive(Debug)]
struct TextureFactory {
    layout: Arc<SetLayout>,
    samplers: HashMap<(Filter, [Wrap; 2]), Owned<vk::Sampler>>,
}

impl TextureFactory {
    fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        texture: &Texture,
    ) -> Result<(GpuTexture, Staged), Error> {
        use vk::ImageUsageFlags as Usage;
        let size = texture.size();
        let desc = ImageDesc {
            name: texture.name(),
            size,
            format: vk::Format::R8G8B8A8_SRGB,
            usage: Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
            samples: vk::SampleCountFlags::TYPE_1,
            levels: size[0].max(size[1]).ilog2() + 1,
        };
        // SAFETY: a texture is never empty, and every device supports this format for these uses.
        let image = unsafe { Image::new(frame.device(), desc) }?;
        let info = vk::DescriptorImageInfo {
            sampler: self.sampler(frame.device(), texture)?,
            image_view: *image.view,
            image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        };
        let set = self.layout.allocate()?;
        // SAFETY: the set is new, and its layout is an image and a sampler.
        unsafe { set.write(&[Binding::Image(info); 2]) };
        Ok((GpuTexture { image, set }, frame.stage(&[texture.rgba()])?))
    }

    fn sampler(&mut self, device: &Arc<Device>, texture: &Texture) -> Result<vk::Sampler, Error> {
        let key = (texture.filter(), texture.wrap());
        if let Some(sampler) = self.samplers.get(&key) {
            return Ok(**sampler);
        }
        let smooth = texture.filter() != Filter::Nearest;
        let [u, v] = texture.wrap().map(|wrap| match wrap {
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            _ => vk::SamplerAddressMode::REPEAT,
        });
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(if smooth { vk::Filter::LINEAR } else { vk::Filter::NEAREST })
            .min_filter(vk::Filter::LINEAR)
            .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
            .address_mode_u(u)
            .address_mode_v(v)
            .anisotropy_enable(smooth && device.features.sampler_anisotropy == vk::TRUE)
            .max_anisotropy(device.limits.max_sampler_anisotropy.min(8.0))
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: anisotropy is on only where the host enabled it.
        let sampler =
            Owned::new(device, "sampler", unsafe { device.raw.create_sampler(&info, None) })?;
        Ok(**self.samplers.entry(key).or_insert(sampler))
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
    textures: Vec<Option<GpuTexture>>,
    materials: Vec<Option<Material>>,
    /// Stands in for a missing texture. The first frame makes it.
    white: Option<GpuTexture>,
    factory: TextureFactory,
}

impl Assets {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let kinds = [vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::SAMPLER];
        let layout = SetLayout::new(device, "texture", vk::ShaderStageFlags::ALL_GRAPHICS, &kinds)?;
        let factory = TextureFactory { layout, samplers: HashMap::new() };
        Ok(Self { meshes: vec![], textures: vec![], materials: vec![], white: None, factory })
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
        Some(texture.or(self.white.as_ref())?.set.raw)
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
        }
        if self.white.is_none() {
            let texel = Texture::new(1, 1, [255; 4]).expect("one texel is four bytes");
            upload.white = Some(self.factory.stage(frame, &texel)?);
        }
        apply(&mut self.materials, packet.materials(), |_, material| Ok(*material))?;
        apply(&mut self.meshes, packet.meshes(), |index, mesh| {
            let (mesh, staged) = GpuMesh::stage(frame, mesh)?;
            upload.meshes.push((index, staged));
            Ok(mesh)
        })?;
        apply(&mut self.textures, packet.textures(), |index, texture| {
            let (texture, staged) = self.factory.stage(frame, texture)?;
            upload.textures.push((index, staged));
            Ok(texture)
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
            self.textures[index as usize].iter().for_each(|texture| texture.record(frame, staged));
        }
        if let Some((white, staged)) = upload.white {
            self.white.insert(white).record(frame, staged);
        }
    }
}

fn apply<T, U>(
    slots: &mut Vec<Option<U>>,
    changes: &[AssetChange<T>],
    mut make: impl FnMut(u32, &T) -> Result<U, Error>,
) -> Result<(), Error> {
    for AssetChange { index, asset, .. } in changes {
        let slot = *index as usize;
        slots.resize_with(slots.len().max(slot + 1), || None);
        slots[slot] = asset.as_deref().map(|asset| make(*index, asset)).transpose()?;
    }
    Ok(())
}
