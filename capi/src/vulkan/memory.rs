//! Device memory from the host's allocator.

use std::ffi::{CString, c_char, c_void};
use std::ptr::NonNull;

use framewright_vulkan::{Allocator, Memory, MemoryRequest, MemoryUse};

use super::names::{VkDeviceMemory, VkDeviceSize, VkMemoryRequirements, VkResult};
use crate::callback::User;

/// Who touches a piece of device memory.
#[repr(C)]
pub enum FwMemoryUse {
    /// The GPU alone. It should be device-local.
    Device,
    /// The CPU writes it in order. It must be mapped and host-coherent.
    Upload,
    /// The CPU reads it. It must be mapped and host-coherent, and should be cached.
    Readback,
}

/// What your allocator is asked for.
#[repr(C)]
pub struct FwMemoryRequest {
    /// What it is for.
    pub name: *const c_char,
    pub requirements: VkMemoryRequirements,
    /// True for a buffer, and false for an image with optimal tiling.
    pub linear: bool,
    pub usage: FwMemoryUse,
}

/// A piece of device memory.
#[derive(Default)]
#[repr(C)]
pub struct FwMemory {
    pub block: VkDeviceMemory,
    pub offset: VkDeviceSize,
    /// Its first byte, or null if it is not mapped.
    pub mapped: *mut c_void,
    /// Anything by which you will know it again, such as a VmaAllocation.
    pub key: u64,
}

pub(super) struct HostAllocator {
    pub(super) allocate:
        unsafe extern "C" fn(*const FwMemoryRequest, *mut FwMemory, *mut c_void) -> VkResult,
    pub(super) free: unsafe extern "C" fn(*const FwMemory, *mut c_void),
    pub(super) user: User,
}

// SAFETY: the header holds the host's allocator to the same terms.
unsafe impl Allocator for HostAllocator {
    fn allocate(&mut self, request: &MemoryRequest<'_>) -> Result<Memory, VkResult> {
        let name = CString::new(request.name).unwrap_or_default();
        let usage = match request.usage {
            MemoryUse::Upload => FwMemoryUse::Upload,
            MemoryUse::Readback => FwMemoryUse::Readback,
            _ => FwMemoryUse::Device,
        };
        let &MemoryRequest { requirements, linear, .. } = request;
        let (asked, mut given) = (
            FwMemoryRequest { name: name.as_ptr(), requirements, usage, linear },
            FwMemory::default(),
        );
        // SAFETY: the host gave `allocate` with this pointer, and both structs outlast the call.
        unsafe { (self.allocate)(&asked, &mut given, self.user.get()) }.result()?;
        let memory =
            Memory::new(given.block, given.offset, NonNull::new(given.mapped.cast()), given.key);
        if request.usage != MemoryUse::Device && memory.mapped.is_none() {
            self.free(memory);
            return Err(VkResult::ERROR_MEMORY_MAP_FAILED);
        }
        Ok(memory)
    }

    fn free(&mut self, Memory { block, offset, mapped, key, .. }: Memory) {
        let mapped = mapped.map_or(std::ptr::null_mut(), |first| first.as_ptr().cast());
        // SAFETY: the host gave `free` with this pointer, and the memory came from its `allocate`.
        unsafe { (self.free)(&FwMemory { block, offset, mapped, key }, self.user.get()) };
    }
}
