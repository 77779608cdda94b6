//! Makes the images of textures, with their mipmaps, samplers and descriptor sets.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use framewright::scene::{Filter, Texture, Wrap};

use crate::base::barrier::Use;
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::image::{Image, ImageDesc};
use crate::base::retire::Owned;
use crate::base::staging::Staged;

#[derive(Debug)]
pub(super) struct GpuTexture {
    image: Image,
    pub(super) set: DescriptorSet,
    /// What the set holds.
    pub(super) descriptor: vk::DescriptorImageInfo,
}

impl GpuTexture {
    /// Copies the first level, and makes each of the others from the one before.
    pub(super) fn record(&self, frame: &Frame<'_>, staged: Staged) {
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
                .src_subresource(image.layers(level - 1))
                .src_offsets(corners(level - 1))
                .dst_subresource(image.layers(level))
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
pub(super) struct TextureFactory {
    pub(super) layout: Arc<SetLayout>,
    samplers: HashMap<(Filter, [Wrap; 2]), Owned<vk::Sampler>>,
}

impl TextureFactory {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let kinds = [vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::SAMPLER];
        let layout = SetLayout::new(device, "texture", vk::ShaderStageFlags::ALL_GRAPHICS, &kinds)?;
        Ok(Self { layout, samplers: HashMap::new() })
    }

    /// With `layers`, the image is an array of so many, which lie one below the other in `texture`.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        texture: &Texture,
        layers: Option<u32>,
    ) -> Result<(GpuTexture, Staged), Error> {
        use vk::ImageUsageFlags as Usage;
        let size = [texture.size()[0], texture.size()[1] / layers.unwrap_or(1)];
        assert!(size[1] > 0 && layers <= Some(frame.device().limits.max_image_array_layers));
        let desc = ImageDesc {
            name: texture.name(),
            size,
            format: vk::Format::R8G8B8A8_SRGB,
            usage: Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
            samples: vk::SampleCountFlags::TYPE_1,
            levels: size[0].max(size[1]).ilog2() + 1,
            layers,
        };
        // SAFETY: the size and the layers have just been checked, and every device supports this
        // format for these uses.
        let image = unsafe { Image::new(frame.device(), desc) }?;
        let info = vk::DescriptorImageInfo {
            sampler: self.sampler(frame.device(), texture)?,
            image_view: *image.view,
            image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        };
        let set = self.layout.allocate()?;
        // SAFETY: the set is new, and its layout is an image and a sampler.
        unsafe { set.write(&[Binding::Image(info); 2]) };
        Ok((GpuTexture { image, set, descriptor: info }, frame.stage(&[texture.rgba()])?))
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
