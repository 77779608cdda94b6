//! What every object of one [`Gpu`](crate::Gpu) shares: the host's device, its limits, the
//! allocator, and what is waiting to be destroyed.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::error::{Error, within};
use super::features::DrawFeatures;
use super::memory::{Allocator, Memory, MemoryRequest};
use super::retire::Retirement;

pub(crate) struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    /// The features that the host enabled.
    pub(crate) features: vk::PhysicalDeviceFeatures,
    pub(crate) draw_features: DrawFeatures,
    /// Present if `draw_features` has `draw_count`.
    pub(crate) draw_count: Option<vk::PFN_vkCmdDrawIndexedIndirectCount>,
    /// Lavapipe applies the count of a counted draw to every later indirect draw too. On it, each
    /// counted draw is followed by an empty one whose count limits nothing.
    pub(crate) keeps_draw_count: bool,
    /// `maxMemoryAllocationSize`.
    pub(crate) largest_allocation: u64,
    /// The memory types that suit staging, as bits.
    pub(crate) upload_types: u32,
    /// Present if objects are to be named and passes labelled.
    pub(crate) debug: Option<ash::ext::debug_utils::Device>,
    /// The stages in which the host's own commands read Framewright's buffers.
    pub(crate) reader_stages: vk::PipelineStageFlags,
    pub(crate) pipeline_cache: vk::PipelineCache,
    pub(crate) retirement: Retirement,
    pub(crate) allocator: Mutex<Box<dyn Allocator>>,
    /// Keeps a device that Framewright made itself alive. It is the last field, and so dropped last.
    pub(crate) _owner: Option<Arc<dyn Send + Sync>>,
}

impl Device {
    /// The size of the largest buffer that can be made. It leaves room for a driver's rounding.
    pub(crate) fn largest_buffer(&self) -> u64 {
        self.largest_allocation & !0xffff
    }

    /// The size of the largest buffer that can also be bound whole for storage.
    pub(crate) fn largest_storage(&self) -> u64 {
        self.largest_buffer().min((self.limits.max_storage_buffer_range & !3).into())
    }

    /// The name of the limit that decides [`largest_storage`](Self::largest_storage).
    pub(crate) fn storage_limit(&self) -> &'static str {
        if self.largest_storage() < self.largest_buffer() {
            "maxStorageBufferRange"
        } else {
            "maxMemoryAllocationSize"
        }
    }

    pub(crate) fn check_size(&self, name: &str, bytes: u64) -> Result<(), Error> {
        within(name, bytes, "maxMemoryAllocationSize", self.largest_allocation)
    }

    pub(crate) fn allocate(&self, request: &MemoryRequest<'_>) -> Result<Memory, Error> {
        self.check_size(request.name, request.requirements.size)?;
        let request = request.narrowed(self.upload_types);
        self.allocator.lock().allocate(&request).map_err(|result| Error::Allocation {
            name: request.name.into(),
            bytes: request.requirements.size,
            result,
        })
    }

    /// Names an object for debuggers and the validation layer.
    pub(crate) fn name(&self, handle: impl vk::Handle, name: &str) {
        let Some(debug) = &self.debug else { return };
        let name = CString::new(format!("framewright {name}")).unwrap_or_default();
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
        // SAFETY: callers name objects that they have just made on this device.
        if let Err(result) = unsafe { debug.set_debug_utils_object_name(&info) } {
            log::debug!("could not name {name:?}: {result}");
        }
    }

    /// Refuses to mix objects of different devices.
    pub(crate) fn check_is(&self, other: &Self) -> Result<(), Error> {
        if std::ptr::eq(self, other) { Ok(()) } else { Err(Error::OtherGpu) }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: in `Gpu::new` the host promises that every frame has finished when the last
        // object that holds this device is dropped.
        unsafe { self.frames_finished(u64::MAX) };
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.raw.handle().fmt(f)
    }
}
