//! Makes the images of textures, with their mipmaps, samplers and descriptor sets.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use framewright::scene::{Filter, Texture, Wrap};

use super::formats::{is_srgb, vulkan_format};
use crate::base::barrier::Use;
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::{Error, within};
use crate::base::frame::Frame;
use crate::base::image::{Image, ImageDesc};
use crate::base::retire::Owned;
use crate::base::staging::Staged;

/// The two bindings of a texture.
pub(super) const TEXTURE_KINDS: [vk::DescriptorType; 2] =
    [vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::SAMPLER];

type Sampling = (Filter, [Wrap; 2]);

#[derive(Debug)]
pub(super) struct GpuTexture {
    image: Image,
    pub(super) set: DescriptorSet,
    /// What the set holds.
    pub(super) descriptor: vk::DescriptorImageInfo,
    pub(super) sampling: Sampling,
    /// Differs from that of every texture before it.
    pub(super) serial: u64,
    /// Whether sampling decodes it from sRGB.
    pub(super) is_srgb: bool,
    needs_mipmaps: bool,
}

/// Some staged rows of one level.
#[derive(Debug)]
pub(super) struct TextureCopy {
    from: Staged,
    level: u32,
    /// In texels.
    rows: Range<u32>,
}

impl TextureCopy {
    pub(super) fn bytes(&self) -> u64 {
        self.from.range
    }
}

pub(super) fn texture_bytes(texture: &Texture) -> u64 {
    texture.levels().map(|level| level.len() as u64).sum()
}

/// Refuses a texture that the device cannot take.
pub(super) fn check_texture(device: &Device, texture: &Texture) -> Result<(), Error> {
    let ([width, height], name, format) = (texture.size(), texture.name(), texture.format());
    within(
        name,
        width.max(height).into(),
        "maxImageDimension2D",
        device.limits.max_image_dimension2_d,
    )?;
    device.check_size(name, texture_bytes(texture))?;
    vulkan_format(format, &device.features).map(drop).map_err(|feature| {
        Error::Unsupported(format!("{name} is {format:?}, which needs {feature}"))
    })
}

impl GpuTexture {
    /// Stages the whole rows of blocks within `bytes`, which counts through all levels and starts at a
    /// row. With `must_advance`, that is at least one. A texture with several layers is staged whole.
    pub(super) fn stage(
        frame: &mut Frame<'_>,
        (texture, layers): (&Texture, u32),
        bytes: Range<u64>,
        must_advance: bool,
    ) -> Result<Vec<TextureCopy>, Error> {
        let (mut copies, block_height) = (Vec::new(), texture.format().block().0[1]);
        let (mut start, mut end) = (bytes.start as usize, bytes.end as usize);
        for (level, data) in texture.levels().enumerate() {
            if start < data.len() {
                let [width, height] = texture.level_size(level);
                let row = texture.format().level_bytes([width, 1]);
                let least = start / row + usize::from(must_advance && copies.is_empty());
                let rows = start / row..(end.min(data.len()) / row).max(least);
                if rows.is_empty() {
                    break;
                }
                let from = frame.stage(&[&data[rows.start * row..rows.end * row]])?;
                let [top, bottom] =
                    [rows.start, rows.end].map(|it| height.min(it as u32 * block_height));
                copies.push(TextureCopy { from, level: level as u32, rows: top..bottom / layers });
            }
            (start, end) = (start.saturating_sub(data.len()), end.saturating_sub(data.len()));
        }
        Ok(copies)
    }
}

/// Records pieces of textures, each with whether it is that texture's last. They share their barriers:
/// two, and one for each level of mipmaps that has to be made.
pub(super) fn record_textures(frame: &Frame<'_>, pieces: &[(&GpuTexture, &[TextureCopy], bool)]) {
    let (device, commands) = frame.raw();
    let (from, to) = (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
    frame.declare_images(
        pieces.iter().map(|it| (&it.0.image, 0..it.0.image.levels())),
        Use::COPY_TO,
    );
    for (GpuTexture { image, .. }, copy) in
        pieces.iter().flat_map(|it| it.1.iter().map(|copy| (it.0, copy)))
    {
        let region = vk::BufferImageCopy::default()
            .buffer_offset(copy.from.offset)
            .image_subresource(image.layers(copy.level))
            .image_offset(vk::Offset3D { x: 0, y: copy.rows.start as i32, z: 0 })
            .image_extent(image.extent(copy.level).height(copy.rows.len() as u32));
        // SAFETY: the frame is recording. The rows have been staged, and end at a block's edge or
        // the level's.
        unsafe {
            device.cmd_copy_buffer_to_image(commands, copy.from.buffer, *image.raw, to, &[region])
        };
    }

    let whole = pieces.iter().filter(|it| it.2).map(|it| it.0);
    let unfinished = whole.clone().filter(|it| it.needs_mipmaps).map(|it| &it.image);
    for level in 1..unfinished.clone().map(Image::levels).max().unwrap_or(0) {
        let images = unfinished.clone().filter(|it| level < it.levels());
        frame.declare_images(images.clone().map(|it| (it, level - 1..level)), Use::COPY_FROM);
        for image in images {
            let corners = |level| {
                let vk::Extent3D { width, height, .. } = image.extent(level);
                [vk::Offset3D::default(), vk::Offset3D { x: width as i32, y: height as i32, z: 1 }]
            };
            let blit = [vk::ImageBlit::default()
                .src_subresource(image.layers(level - 1))
                .src_offsets(corners(level - 1))
                .dst_subresource(image.layers(level))
                .dst_offsets(corners(level))];
            let (raw, filter) = (*image.raw, vk::Filter::LINEAR);
            // SAFETY: the frame is recording. Every device can blit and filter this format.
            unsafe { device.cmd_blit_image(commands, raw, from, raw, to, &blit, filter) };
        }
    }
    frame.declare_images(whole.map(|it| (&it.image, 0..it.image.levels())), Use::SAMPLED);
}

/// Makes textures, and the samplers and descriptor sets that go with them.
#[derive(Debug)]
pub(super) struct TextureFactory {
    pub(super) layout: Arc<SetLayout>,
    samplers: HashMap<Sampling, Owned<vk::Sampler>>,
    serial: u64,
}

impl TextureFactory {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let layout =
            SetLayout::new(device, "texture", vk::ShaderStageFlags::ALL_GRAPHICS, &TEXTURE_KINDS)?;
        Ok(Self { layout, samplers: HashMap::new(), serial: 0 })
    }

    /// An empty image for a texture. With `layers`, it is an array of so many, which lie one below the
    /// other in `texture`.
    pub(super) fn create(
        &mut self,
        texture: &Texture,
        layers: Option<u32>,
    ) -> Result<GpuTexture, Error> {
        use vk::ImageUsageFlags as Usage;
        let (device, needs_mipmaps) = (&self.layout.raw.device, texture.needs_mipmaps());
        let size = [texture.size()[0], texture.size()[1] / layers.unwrap_or(1)];
        assert!(size[1] > 0 && layers <= Some(device.limits.max_image_array_layers));
        let desc = ImageDesc {
            name: texture.name(),
            size,
            format: vulkan_format(texture.format(), &device.features)
                .expect("the packet has been checked"),
            usage: Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
            samples: vk::SampleCountFlags::TYPE_1,
            levels: if needs_mipmaps {
                size[0].max(size[1]).ilog2() + 1
            } else {
                texture.levels().len() as u32
            },
            layers,
        };
        // SAFETY: the size and the layers have just been checked. The format is one that every device
        // supports for these uses, or else the host has enabled its feature.
        let image = unsafe { Image::new(device, desc) }?;
        let sampling = (texture.filter(), texture.wrap());
        let (set, descriptor) = self.set(*image.view, sampling)?;
        self.serial += 1;
        let (serial, is_srgb) = (self.serial, is_srgb(texture.format()));
        Ok(GpuTexture { image, set, descriptor, sampling, serial, is_srgb, needs_mipmaps })
    }

    /// A view of a texture as an array of one layer, and a set with that, and what the set holds.
    pub(super) fn as_array(
        &mut self,
        texture: &GpuTexture,
        sampling: Sampling,
    ) -> Result<(Owned<vk::ImageView>, DescriptorSet, vk::DescriptorImageInfo), Error> {
        let view = texture.image.array_view()?;
        let (set, descriptor) = self.set(*view, sampling)?;
        Ok((view, set, descriptor))
    }

    fn set(
        &mut self,
        image_view: vk::ImageView,
        sampling: Sampling,
    ) -> Result<(DescriptorSet, vk::DescriptorImageInfo), Error> {
        let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        let info =
            vk::DescriptorImageInfo { sampler: self.sampler(sampling)?, image_view, image_layout };
        let set = self.layout.allocate()?;
        // SAFETY: the set is new, and its layout is an image and a sampler.
        unsafe { set.write(&[Binding::Image(info); 2]) };
        Ok((set, info))
    }

    fn sampler(&mut self, key @ (filter, wrap): Sampling) -> Result<vk::Sampler, Error> {
        let device = &self.layout.raw.device;
        if let Some(sampler) = self.samplers.get(&key) {
            return Ok(**sampler);
        }
        let smooth = filter != Filter::Nearest;
        let [u, v] = wrap.map(|wrap| match wrap {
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
