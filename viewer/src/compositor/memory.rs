//! The compositor's buffers and images. They are few, so each has an allocation of its own.
//!
//! The device must outlive them, and no unfinished frame may use one when it is dropped.

use anyhow::{Context, Result};
use framewright_vulkan::ash::vk::{AccessFlags as Access, ImageLayout as Layout};
use framewright_vulkan::ash::{self, vk, vk::PipelineStageFlags as Stage};
use framewright_vulkan::headless::Headless;

const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

/// A device, and the kinds of memory that it has.
#[derive(Clone)]
pub(super) struct Device {
    pub(super) raw: ash::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
}

impl Device {
    pub(super) fn of(host: &Headless) -> Self {
        let (instance, physical) = (host.instance().1, host.physical_device().0);
        // SAFETY: the physical device is the instance's.
        let memory = unsafe { instance.get_physical_device_memory_properties(physical) };
        Self { raw: host.raw().0.clone(), memory }
    }

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let (index, _) = (0..)
            .zip(self.memory.memory_types_as_slice())
            .find(|(n, it)| {
                needs.memory_type_bits >> n & 1 == 1 && it.property_flags.contains(flags)
            })
            .context("the device has no suitable memory")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
        // SAFETY: the type is one of the device's.
        unsafe { self.raw.allocate_memory(&info.memory_type_index(index), None) }
            .context("vkAllocateMemory")
    }
}

/// Vertices, indices or texels that the CPU writes.
pub(super) struct HostBuffer {
    device: ash::Device,
    pub(super) raw: vk::Buffer,
    memory: vk::DeviceMemory,
    pub(super) capacity: usize,
}

impl HostBuffer {
    pub(super) fn new(device: &Device, capacity: usize) -> Result<Self> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
        let usage = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_SRC;
        let info = vk::BufferCreateInfo::default().size(capacity.max(1) as u64).usage(usage);
        let (raw, memory) = Default::default();
        let mut it = Self { device: device.raw.clone(), raw, memory, capacity };
        // SAFETY: the size is not zero, and the memory is new and made for the buffer.
        unsafe {
            it.raw = it.device.create_buffer(&info, None)?;
            let needs = it.device.get_buffer_memory_requirements(it.raw);
            it.memory = device.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            it.device.bind_buffer_memory(it.raw, it.memory, 0)?;
        }
        Ok(it)
    }

    /// Writes the parts one after another, from the start.
    ///
    /// # Safety
    ///
    /// No unfinished frame reads the buffer.
    pub(super) unsafe fn write(&mut self, parts: &[&[u8]]) -> Result<()> {
        assert!(parts.iter().map(|part| part.len()).sum::<usize>() <= self.capacity);
        // SAFETY: the memory is visible and not mapped, the parts fit, and nothing reads it now.
        unsafe {
            let mapped = self.device.map_memory(self.memory, 0, vk::WHOLE_SIZE, Default::default());
            let mut next = mapped?.cast::<u8>();
            for part in parts {
                next.copy_from_nonoverlapping(part.as_ptr(), part.len());
                next = next.add(part.len());
            }
            self.device.unmap_memory(self.memory);
        }
        Ok(())
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for the frames that use it. Null handles are allowed.
        unsafe {
            self.device.destroy_buffer(self.raw, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

/// An image that copies fill and fragment shaders read.
pub(super) struct SampledImage {
    device: ash::Device,
    raw: vk::Image,
    memory: vk::DeviceMemory,
    pub(super) view: vk::ImageView,
    extent: vk::Extent3D,
}

/// What fills a [`SampledImage`]. It has the image's size and format.
pub(super) enum Source {
    /// It is in `TRANSFER_SRC_OPTIMAL`.
    Image(vk::Image),
    Buffer(vk::Buffer),
}

impl SampledImage {
    /// # Safety
    ///
    /// The device can sample this format at this size, which is not zero.
    pub(super) unsafe fn new(
        device: &Device,
        extent: vk::Extent2D,
        format: vk::Format,
    ) -> Result<Self> {
        let (raw, memory, view) = Default::default();
        let mut it = Self { device: device.raw.clone(), raw, memory, view, extent: extent.into() };
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(it.extent)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
        let view = vk::ImageViewCreateInfo::default().view_type(vk::ImageViewType::TYPE_2D);
        // SAFETY: the caller vouches for the image, and the memory is new and made for it.
        unsafe {
            it.raw = it.device.create_image(&image, None)?;
            let needs = it.device.get_image_memory_requirements(it.raw);
            it.memory = device.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            it.device.bind_image_memory(it.raw, it.memory, 0)?;
            let view = view.image(it.raw).format(format).subresource_range(whole());
            it.view = it.device.create_image_view(&view, None)?;
        }
        Ok(it)
    }

    /// Records a copy that replaces the contents, and leaves the image ready to be read.
    ///
    /// # Safety
    ///
    /// The commands are being recorded, outside a pass, and the source is ready to be copied.
    pub(super) unsafe fn fill(&self, commands: vk::CommandBuffer, source: Source) {
        let (device, target) = (&self.device, Layout::TRANSFER_DST_OPTIMAL);
        let copying = (Stage::TRANSFER, Access::TRANSFER_WRITE, target);
        let reading = |layout| (Stage::FRAGMENT_SHADER, Access::SHADER_READ, layout);
        let barrier = |from: (Stage, Access, Layout), to: (Stage, Access, Layout)| {
            let barrier = vk::ImageMemoryBarrier::default().image(self.raw);
            let barrier = barrier.src_access_mask(from.1).old_layout(from.2);
            let barrier =
                [barrier.dst_access_mask(to.1).new_layout(to.2).subresource_range(whole())];
            let flags = Default::default();
            // SAFETY: the commands are being recorded, outside a pass.
            unsafe {
                device.cmd_pipeline_barrier(commands, from.0, to.0, flags, &[], &[], &barrier)
            }
        };
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(COLOR).layer_count(1);
        barrier(reading(Layout::UNDEFINED), copying);
        // SAFETY: the caller vouches for the source, and the barrier has readied the image.
        unsafe {
            match source {
                Source::Image(image) => {
                    let copy = vk::ImageCopy::default().src_subresource(layers);
                    let copy = [copy.dst_subresource(layers).extent(self.extent)];
                    let layout = Layout::TRANSFER_SRC_OPTIMAL;
                    device.cmd_copy_image(commands, image, layout, self.raw, target, &copy);
                }
                Source::Buffer(buffer) => {
                    let copy = vk::BufferImageCopy::default().image_subresource(layers);
                    let copy = [copy.image_extent(self.extent)];
                    device.cmd_copy_buffer_to_image(commands, buffer, self.raw, target, &copy);
                }
            }
        }
        barrier(copying, reading(Layout::SHADER_READ_ONLY_OPTIMAL));
    }
}

impl Drop for SampledImage {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for the frames that use it. Null handles are allowed.
        unsafe {
            self.device.destroy_image_view(self.view, None);
            self.device.destroy_image(self.raw, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

fn whole() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(COLOR).level_count(1).layer_count(1)
}
