//! Where buffers and images get their memory: gpu-allocator, or the host's own allocator.

use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;
use gpu_allocator::vulkan as gpu;
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::error::{During, Error};

/// A larger image gets memory of its own, since what it left of a block would often be wasted. With
/// the 4,096 allocations that every driver allows, that is still enough for 10 GiB of them.
const DEDICATED_BYTES: u64 = 5 << 19;

/// Who touches a piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryUse {
    /// The GPU alone. It should be device-local.
    Device,
    /// The CPU writes it, in order, and never reads it. It must be mapped and host-coherent.
    Upload,
    /// The CPU reads it. It must be mapped and host-coherent, and should be cached.
    Readback,
}

/// A bit for each memory type that suits [`MemoryUse::Upload`].
///
/// Allocators prefer the GPU's own memory where the CPU can write it. Without resizable BAR that is
/// a window of 256 MiB, which one spike of staging would take from the host and the driver.
pub(crate) fn upload_types(properties: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    use vk::MemoryPropertyFlags as Flags;
    let suits = |kind: &vk::MemoryType| {
        let is_window = kind.property_flags.contains(Flags::DEVICE_LOCAL)
            && properties.memory_heaps[kind.heap_index as usize].size <= 256 << 20;
        kind.property_flags.contains(Flags::HOST_VISIBLE | Flags::HOST_COHERENT) && !is_window
    };
    let types = properties.memory_types_as_slice().iter().enumerate();
    types.fold(0, |bits, (n, kind)| bits | u32::from(suits(kind)) << n)
}

/// What an [`Allocator`] is asked for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryRequest<'a> {
    /// What it is for.
    pub name: &'a str,
    /// Its size, alignment and permitted memory types.
    pub requirements: vk::MemoryRequirements,
    /// Who touches it.
    pub usage: MemoryUse,
    /// True for a buffer, and false for an image with optimal tiling.
    pub linear: bool,
    /// The image that it is for, or null for a buffer.
    pub image: vk::Image,
}

impl MemoryRequest<'_> {
    /// Keeps staging memory to the [`upload_types`], if it may be of any of them.
    pub(crate) fn narrowed(mut self, upload_types: u32) -> Self {
        let types = self.requirements.memory_type_bits & upload_types;
        if self.usage == MemoryUse::Upload && types != 0 {
            self.requirements.memory_type_bits = types;
        }
        self
    }
}

/// A piece of device memory.
#[derive(Debug)]
#[non_exhaustive]
pub struct Memory {
    /// The block that it is in.
    pub block: vk::DeviceMemory,
    /// Where in the block it starts.
    pub offset: u64,
    /// Its first byte, if it is mapped.
    pub mapped: Option<NonNull<u8>>,
    /// Anything by which the allocator will know it again.
    pub key: u64,
}

// SAFETY: a mapping belongs to the process and not to a thread, and `Memory` never reads through it.
unsafe impl Send for Memory {}
// SAFETY: a shared `Memory` gives out only copies of its handle and its pointer.
unsafe impl Sync for Memory {}

impl Memory {
    /// Describes a piece of memory.
    pub fn new(
        block: vk::DeviceMemory,
        offset: u64,
        mapped: Option<NonNull<u8>>,
        key: u64,
    ) -> Self {
        Self { block, offset, mapped, key }
    }
}

/// The host's source of device memory.
///
/// # Safety
///
/// What `allocate` returns must meet the request, be of the [`Gpu`](crate::Gpu)'s device, and stay
/// valid, mapped and otherwise unused until it is passed to `free`.
pub unsafe trait Allocator: Send {
    /// Finds memory, or gives an error such as `ERROR_OUT_OF_DEVICE_MEMORY`.
    fn allocate(&mut self, request: &MemoryRequest<'_>) -> Result<Memory, vk::Result>;

    /// Takes back memory that the GPU has finished with.
    fn free(&mut self, memory: Memory);
}

/// An [`Allocator`] on gpu-allocator, which the host may go on using for itself.
#[derive(Debug)]
pub struct GpuAllocator {
    allocations: HashMap<u64, gpu::Allocation>,
    next_key: u64,
    shared: Arc<Mutex<gpu::Allocator>>,
}

impl GpuAllocator {
    /// Shares the host's allocator.
    pub fn shared(allocator: Arc<Mutex<gpu::Allocator>>) -> Self {
        Self { allocations: HashMap::new(), next_key: 0, shared: allocator }
    }

    /// Makes an allocator of its own.
    ///
    /// # Safety
    ///
    /// `device` must be of `physical_device` and `instance`, and outlive the allocator.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
    ) -> Result<Self, Error> {
        let desc = gpu::AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address: false,
            // Small blocks, so that a large buffer has its own, which goes back to the driver with it.
            allocation_sizes: AllocationSizes::new(32 << 20, 8 << 20),
        };
        let allocator = gpu::Allocator::new(&desc).map_err(as_vulkan).during("Allocator::new")?;
        Ok(Self::shared(Arc::new(Mutex::new(allocator))))
    }
}

fn as_vulkan(error: AllocationError) -> vk::Result {
    log::debug!("gpu-allocator: {error}");
    match error {
        AllocationError::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        AllocationError::FailedToMap(_) => vk::Result::ERROR_MEMORY_MAP_FAILED,
        _ => vk::Result::ERROR_INITIALIZATION_FAILED,
    }
}

// SAFETY: gpu-allocator meets the requirements, and maps host-coherent memory for both host
// locations. Each allocation is kept in `allocations` until `free`.
unsafe impl Allocator for GpuAllocator {
    fn allocate(&mut self, request: &MemoryRequest<'_>) -> Result<Memory, vk::Result> {
        let desc = gpu::AllocationCreateDesc {
            name: request.name,
            requirements: request.requirements,
            location: match request.usage {
                MemoryUse::Device => MemoryLocation::GpuOnly,
                MemoryUse::Upload => MemoryLocation::CpuToGpu,
                MemoryUse::Readback => MemoryLocation::GpuToCpu,
            },
            linear: request.linear,
            allocation_scheme: match !request.linear && request.requirements.size > DEDICATED_BYTES
            {
                true => gpu::AllocationScheme::DedicatedImage(request.image),
                false => gpu::AllocationScheme::GpuAllocatorManaged,
            },
        };
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let allocation = shared.allocate(&desc).map_err(as_vulkan)?;
        // SAFETY: the block is only bound to, within this allocation, and never freed or mapped.
        let block = unsafe { allocation.memory() };
        let mapped = allocation.mapped_ptr().map(NonNull::cast);
        self.next_key += 1;
        let memory = Memory::new(block, allocation.offset(), mapped, self.next_key);
        self.allocations.insert(memory.key, allocation);
        Ok(memory)
    }

    fn free(&mut self, memory: Memory) {
        let Some(allocation) = self.allocations.remove(&memory.key) else { return };
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(error) = shared.free(allocation) {
            log::warn!("gpu-allocator could not free memory: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vk::MemoryPropertyFlags as Flags;

    /// The types that are left to a request on a discrete GPU: its own memory, the system's, and
    /// the part of its own that the CPU can map.
    fn types_left(usage: MemoryUse, memory_type_bits: u32, mappable_bytes: u64) -> u32 {
        let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let mut properties = vk::PhysicalDeviceMemoryProperties::default();
        let heaps = [
            (Flags::DEVICE_LOCAL, 8 << 30),
            (mapped, 16 << 30),
            (Flags::DEVICE_LOCAL | mapped, mappable_bytes),
        ];
        for (n, (property_flags, size)) in heaps.into_iter().enumerate() {
            properties.memory_types[n] = vk::MemoryType { property_flags, heap_index: n as u32 };
            properties.memory_heaps[n].size = size;
        }
        (properties.memory_type_count, properties.memory_heap_count) = (3, 3);
        let requirements = vk::MemoryRequirements { memory_type_bits, ..Default::default() };
        let request =
            MemoryRequest { name: "", requirements, usage, linear: true, image: vk::Image::null() };
        request.narrowed(upload_types(&properties)).requirements.memory_type_bits
    }

    #[test]
    fn staging_stays_out_of_a_small_window_on_the_gpus_memory_unless_it_must_go_there() {
        assert_eq!(types_left(MemoryUse::Upload, 0b111, 256 << 20), 0b010);
        assert_eq!(types_left(MemoryUse::Upload, 0b111, 8 << 30), 0b110);
        assert_eq!(types_left(MemoryUse::Upload, 0b101, 256 << 20), 0b101);
        assert_eq!(types_left(MemoryUse::Device, 0b111, 256 << 20), 0b111);
    }
}
