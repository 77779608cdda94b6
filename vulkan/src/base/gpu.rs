//! The host's device, as Framewright uses it.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;
use framewright_jobs::Scheduler;
use parking_lot::Mutex;

use super::device::Device;
use super::error::{Error, within};
use super::features::{DrawFeatures, has_room_for_tables, load_draw_count};
use super::frame::Frame;
use super::memory::{Allocator, GpuAllocator, upload_types};
use super::setters;
use super::staging::Ring;
use super::timing::{PassTiming, Timer};

/// What Framewright needs of the host's device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Requirements {
    /// The least version of Vulkan, for the instance and the device.
    pub api_version: u32,
    /// The core features to enable. Today there are none.
    pub features: vk::PhysicalDeviceFeatures,
    /// The device extensions to enable. Today there are none.
    pub extensions: &'static [&'static CStr],
    /// What the queue must be able to do.
    pub queue_flags: vk::QueueFlags,
    /// The least `maxPerStageDescriptorStorageBuffers`.
    pub storage_buffers: u32,
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            api_version: vk::API_VERSION_1_1,
            features: vk::PhysicalDeviceFeatures::default(),
            extensions: &[],
            queue_flags: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE,
            storage_buffers: 8,
        }
    }
}

impl Requirements {
    /// Says what a device with these properties lacks, if anything.
    pub fn check(&self, properties: &vk::PhysicalDeviceProperties) -> Result<(), Error> {
        if properties.api_version < self.api_version {
            let minor = vk::api_version_minor(self.api_version);
            return Err(Error::Unsupported(format!("the device has less than Vulkan 1.{minor}")));
        }
        let allowed = properties.limits.max_per_stage_descriptor_storage_buffers;
        let limit = "maxPerStageDescriptorStorageBuffers";
        within("Framewright", self.storage_buffers.into(), limit, allowed)
    }
}

/// The host's device, and how Framewright is to use it.
#[non_exhaustive]
pub struct GpuDesc<'a> {
    /// The instance, with the functions that the host loaded for it.
    pub instance: &'a ash::Instance,
    /// The physical device.
    pub physical_device: vk::PhysicalDevice,
    /// The device, with the functions that the host loaded for it.
    pub device: &'a ash::Device,
    /// The features that the host enabled. Framewright needs none, and makes use of
    /// `sampler_anisotropy`, `independent_blend`, `shader_int64`, the three kinds of texture compression,
    /// and `multi_draw_indirect` with
    /// `draw_indirect_first_instance`.
    pub features: vk::PhysicalDeviceFeatures,
    /// Whether the host enabled `drawIndirectCount`, or `VK_KHR_draw_indirect_count`.
    pub draw_indirect_count: bool,
    /// Whether the host enabled all of `shaderSampledImageArrayDynamicIndexing`,
    /// `shaderSampledImageArrayNonUniformIndexing`, `descriptorBindingPartiallyBound`,
    /// `descriptorBindingSampledImageUpdateAfterBind` and `descriptorBindingUpdateUnusedWhilePending`.
    pub descriptor_indexing: bool,
    /// Where memory comes from. By default that is a gpu-allocator of Framewright's own.
    pub allocator: Option<Box<dyn Allocator>>,
    /// The cache for all pipelines, or null.
    pub pipeline_cache: vk::PipelineCache,
    /// The stages in which the host's own shaders and commands read Framewright's buffers. Uploads
    /// wait for those of earlier frames. Compute and vertex shaders are always among them, and so are
    /// fragment shaders for a view's constants and lights and for materials. The default is all.
    pub reader_stages: vk::PipelineStageFlags,
    /// Names objects and labels passes. The instance must have `VK_EXT_debug_utils`.
    pub debug_names: bool,
    /// Times every pass, for [`Gpu::timings`].
    pub timestamps: bool,
    /// Fills staging memory for large uploads in parallel. Its trace gets the bytes uploaded, and
    /// the passes if they are timed.
    pub scheduler: Option<Scheduler>,
}

impl<'a> GpuDesc<'a> {
    /// The device, with every option off.
    pub fn new(
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
    ) -> Self {
        Self {
            instance,
            physical_device,
            device,
            features: vk::PhysicalDeviceFeatures::default(),
            draw_indirect_count: false,
            descriptor_indexing: false,
            allocator: None,
            pipeline_cache: vk::PipelineCache::null(),
            reader_stages: vk::PipelineStageFlags::ALL_COMMANDS,
            debug_names: false,
            timestamps: false,
            scheduler: None,
        }
    }

    /// Sets [`allocator`](Self#structfield.allocator).
    #[must_use]
    pub fn allocator(self, allocator: impl Allocator + 'static) -> Self {
        Self { allocator: Some(Box::new(allocator)), ..self }
    }

    setters! {
        features: vk::PhysicalDeviceFeatures,
        draw_indirect_count: bool,
        descriptor_indexing: bool,
        pipeline_cache: vk::PipelineCache,
        reader_stages: vk::PipelineStageFlags,
        debug_names: bool,
        timestamps: bool,
        scheduler: Scheduler,
    }
}

/// Framewright's hold on the host's device: its staging memory, and its count of frames.
///
/// For each frame the host calls [`begin_frame`](Self::begin_frame), records, and submits. Later it
/// calls [`frame_finished`](Self::frame_finished). Any number of frames may be in flight.
pub struct Gpu {
    pub(crate) ring: Ring,
    pub(crate) timer: Option<Timer>,
    pub(crate) scheduler: Option<Scheduler>,
    pub(crate) device: Arc<Device>,
}

impl Gpu {
    /// Takes up the host's device, which must meet the [`Requirements`].
    ///
    /// # Safety
    ///
    /// The handles are valid and belong together, and what the settings claim of them is true. They
    /// outlive the `Gpu` and everything made from it, and when the last of those is dropped, the
    /// device has finished every frame.
    pub unsafe fn new(desc: GpuDesc<'_>) -> Result<Self, Error> {
        // SAFETY: `with_owner` asks what this function asks: valid handles that outlive the `Gpu`.
        unsafe { Self::with_owner(desc, None) }
    }

    /// # Safety
    ///
    /// The handles are valid, belong together and match the settings. They outlive the `Gpu` and
    /// all that is made from it, which `owner` may ensure. Every frame has finished when the last
    /// of those is dropped.
    pub(crate) unsafe fn with_owner(
        desc: GpuDesc<'_>,
        owner: Option<Arc<dyn Send + Sync>>,
    ) -> Result<Self, Error> {
        let GpuDesc { instance, physical_device, device, .. } = desc;
        // SAFETY: the caller promises that the physical device is the instance's.
        let properties = unsafe { instance.get_physical_device_properties(physical_device) };
        Requirements::default().check(&properties)?;
        if desc.timestamps && properties.limits.timestamp_compute_and_graphics == vk::FALSE {
            return Err(Error::Unsupported(
                "timestamps, without timestampComputeAndGraphics".into(),
            ));
        }
        let allocator = match desc.allocator {
            Some(allocator) => allocator,
            // SAFETY: the caller promises that the handles belong together, and outlive the `Gpu`.
            None => Box::new(unsafe { GpuAllocator::new(instance, physical_device, device) }?),
        };
        // SAFETY: the caller promises that the physical device is the instance's.
        let memory = unsafe { instance.get_physical_device_memory_properties(physical_device) };
        let mut sizes = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
        // SAFETY: the physical device is the instance's, and both have Vulkan 1.1, as the
        // requirements say.
        unsafe { instance.get_physical_device_properties2(physical_device, &mut chain) };
        let multi_draw =
            desc.features.multi_draw_indirect & desc.features.draw_indirect_first_instance != 0;
        // SAFETY: the caller promises that the handles belong together, and have what the settings say.
        let (draw_count, indexed_materials) = unsafe {
            let count =
                (multi_draw && desc.draw_indirect_count).then(|| load_draw_count(instance, device));
            let is_indexed = multi_draw && desc.descriptor_indexing;
            (count.flatten(), is_indexed && has_room_for_tables(instance, physical_device))
        };
        let device = Arc::new(Device {
            raw: device.clone(),
            limits: properties.limits,
            features: desc.features,
            draw_features: DrawFeatures {
                multi_draw,
                draw_count: draw_count.is_some(),
                indexed_materials,
            },
            draw_count,
            keeps_draw_count: properties.vendor_id == vk::VendorId::MESA.as_raw() as u32,
            largest_allocation: sizes.max_memory_allocation_size,
            upload_types: upload_types(&memory),
            debug: desc.debug_names.then(|| ash::ext::debug_utils::Device::new(instance, device)),
            reader_stages: desc.reader_stages,
            pipeline_cache: desc.pipeline_cache,
            retirement: Default::default(),
            allocator: Mutex::new(allocator),
            _owner: owner,
        });
        let timer = desc.timestamps.then(Timer::default);
        Ok(Self { ring: Ring::default(), timer, scheduler: desc.scheduler, device })
    }

    /// Begins the next frame, whose commands go into `commands`.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded for as long as the `Frame` lives, and no other thread uses it.
    /// It is outside a render pass now and at every call that takes the frame, but for draws. It is
    /// then submitted, once. All frames go to one queue, in order.
    pub unsafe fn begin_frame(&mut self, commands: vk::CommandBuffer) -> Result<Frame<'_>, Error> {
        if let Some(timer) = &mut self.timer {
            // SAFETY: the caller promises that `commands` is recording outside a render pass.
            unsafe { timer.begin_frame(&self.device, commands) }?;
        }
        self.ring.begin_frame();
        self.device.begin_frame();
        Ok(Frame { gpu: self, commands })
    }

    /// Goes on with the latest frame, in the same command buffer or in one that runs after it.
    ///
    /// # Safety
    ///
    /// As for [`begin_frame`](Self::begin_frame), except that `commands` may now be inside a render
    /// pass. A frame has been begun, and has not been reported finished.
    pub unsafe fn continue_frame(&mut self, commands: vk::CommandBuffer) -> Frame<'_> {
        Frame { gpu: self, commands }
    }

    /// Reports a frame finished, and all before it, so that their memory can be used again.
    ///
    /// # Safety
    ///
    /// The host has seen them finish, through a fence or a semaphore, or the device is lost.
    pub unsafe fn frame_finished(&mut self, number: u64) {
        // SAFETY: the caller has seen this frame and all before it finish.
        unsafe { self.device.frames_finished(number) };
        self.ring.reclaim(&self.device);
        if let Some(timer) = &mut self.timer {
            timer.collect(&self.device, self.scheduler.as_ref().and_then(Scheduler::trace_writer));
        }
    }

    /// The passes of the last finished frame, if [timestamps](GpuDesc#structfield.timestamps) are on.
    pub fn timings(&self) -> &[PassTiming] {
        self.timer.as_ref().map_or(&[], |timer| &timer.latest)
    }

    /// Which ways of drawing it uses.
    pub fn draw_features(&self) -> DrawFeatures {
        self.device.draw_features
    }

    /// The size of the staging ring.
    pub fn staging_bytes(&self) -> u64 {
        self.ring.capacity()
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gpu").field("frame", &self.device.frame()).finish_non_exhaustive()
    }
}
