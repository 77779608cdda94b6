//! A two-dimensional image with its memory, its view, and a history for each of its levels.

use std::sync::Arc;

use ash::vk;

use super::barrier::History;
use super::device::Device;
use super::error::{During, Error, within};
use super::memory::{MemoryRequest, MemoryUse};
use super::retire::Owned;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageDesc<'a> {
    pub(crate) name: &'a str,
    pub(crate) size: [u32; 2],
    pub(crate) format: vk::Format,
    pub(crate) usage: vk::ImageUsageFlags,
    pub(crate) samples: vk::SampleCountFlags,
    pub(crate) levels: u32,
    /// How many layers it has, if shaders read it as an array.
    pub(crate) layers: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Image {
    pub(crate) view: Owned<vk::ImageView>,
    pub(crate) raw: Owned<vk::Image>,
    pub(crate) histories: Vec<History>,
    size: [u32; 2],
    layers: u32,
    format: vk::Format,
    aspect: vk::ImageAspectFlags,
}

pub(crate) fn aspect_of(format: vk::Format) -> vk::ImageAspectFlags {
    use vk::{Format, ImageAspectFlags as Aspect};
    match format {
        Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Aspect::DEPTH,
        Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
            Aspect::DEPTH | Aspect::STENCIL
        }
        _ => Aspect::COLOR,
    }
}

impl Image {
    /// # Safety
    ///
    /// The size is not zero, and the device supports the format with this usage and sample count,
    /// and this number of layers.
    pub(crate) unsafe fn new(device: &Arc<Device>, desc: ImageDesc<'_>) -> Result<Self, Error> {
        let ImageDesc { name, size: [width, height], format, usage, samples, levels, layers } =
            desc;
        let (view_type, layers) = layers
            .map_or((vk::ImageViewType::TYPE_2D, 1), |n| (vk::ImageViewType::TYPE_2D_ARRAY, n));
        let limit = device.limits.max_image_dimension2_d;
        within(name, width.max(height).into(), "maxImageDimension2D", limit)?;
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .format(format)
            .usage(usage)
            .samples(samples)
            .mip_levels(levels)
            .array_layers(layers);
        let aspect = aspect_of(format);
        // SAFETY: the caller promises that the device supports this image. The memory is allocated
        // to its requirements, and the view has its format and levels.
        unsafe {
            let mut raw = Owned::new(device, name, device.raw.create_image(&info, None))?;
            let requirements = device.raw.get_image_memory_requirements(*raw);
            let request = MemoryRequest {
                name,
                requirements,
                usage: MemoryUse::Device,
                linear: false,
                image: *raw,
            };
            let memory = device.allocate(&request)?;
            let (block, offset) = (memory.block, memory.offset);
            raw.memory = Some(memory);
            device.raw.bind_image_memory(*raw, block, offset).during("vkBindImageMemory")?;

            let info = vk::ImageViewCreateInfo::default()
                .image(*raw)
                .view_type(view_type)
                .format(format)
                .subresource_range(levels_of(aspect, 0, levels).layer_count(layers));
            let view = Owned::new(device, name, device.raw.create_image_view(&info, None))?;
            let histories = (0..levels).map(|_| History::default()).collect();
            Ok(Self { view, raw, histories, size: desc.size, layers, format, aspect })
        }
    }

    /// A view of the depth alone, which is what a shader can read of an image with stencil.
    pub(crate) fn depth_view(&self) -> Result<Owned<vk::ImageView>, Error> {
        assert!(self.aspect.contains(vk::ImageAspectFlags::DEPTH));
        self.first_layer(vk::ImageViewType::TYPE_2D, levels_of(vk::ImageAspectFlags::DEPTH, 0, 1))
    }

    /// A view of it as an array of one layer.
    pub(crate) fn array_view(&self) -> Result<Owned<vk::ImageView>, Error> {
        self.first_layer(vk::ImageViewType::TYPE_2D_ARRAY, levels_of(self.aspect, 0, self.levels()))
    }

    fn first_layer(
        &self,
        kind: vk::ImageViewType,
        part: vk::ImageSubresourceRange,
    ) -> Result<Owned<vk::ImageView>, Error> {
        let info =
            vk::ImageViewCreateInfo::default().image(*self.raw).view_type(kind).format(self.format);
        let (device, info) = (&self.raw.device, info.subresource_range(part.layer_count(1)));
        // SAFETY: the image is alive and has this format, and both callers name a part that it has.
        Owned::new(device, "view", unsafe { device.raw.create_image_view(&info, None) })
    }

    pub(crate) fn levels(&self) -> u32 {
        self.histories.len() as u32
    }

    pub(crate) fn extent(&self, level: u32) -> vk::Extent3D {
        let [width, height] = self.size.map(|size| (size >> level).max(1));
        vk::Extent3D { width, height, depth: 1 }
    }

    pub(crate) fn range(&self, level: u32) -> vk::ImageSubresourceRange {
        levels_of(self.aspect, level, 1).layer_count(self.layers)
    }

    pub(crate) fn layers(&self, level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default()
            .aspect_mask(self.aspect)
            .mip_level(level)
            .layer_count(self.layers)
    }

    /// All of the first level, packed tightly at `offset` in a buffer, layer after layer.
    pub(crate) fn buffer_copy(&self, offset: u64) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(self.layers(0))
            .image_extent(self.extent(0))
    }
}

fn levels_of(aspect: vk::ImageAspectFlags, first: u32, count: u32) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect)
        .base_mip_level(first)
        .level_count(count)
}
