//! The host's device, and its frames.

use std::ffi::c_void;
use std::sync::Arc;

use framewright_vulkan::ash::{self, vk::Handle as _};
use framewright_vulkan::{CullTest, Frame, Gpu, GpuDesc};
use parking_lot::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

use super::memory::{FwMemory, FwMemoryRequest, HostAllocator};
use super::names::{
    PFN_vkGetInstanceProcAddr, VkBool32, VkCommandBuffer, VkDevice, VkInstance, VkPhysicalDevice,
    VkPhysicalDeviceFeatures, VkPipelineCache, VkPipelineStageFlags, VkResult,
};
use crate::arguments::{Growing, growing, non_null};
use crate::callback::User;
use crate::handle::{Handle, busy, handle};
use crate::results::FwText;
use crate::scheduler::FwScheduler;
use crate::spare::Spare;
use crate::status::{FwStatus, Out, Result, call, returning};

/// Framewright's hold on your device. It counts as in use during any call on its renderers and passes.
pub struct FwGpu(RwLock<SharedGpu>);
handle!(FwGpu, SharedGpu, "GPU");

/// Everything that can reach the device's allocator takes this lock first. If the allocator's callback
/// calls Framewright, it gets `Busy`, where it would otherwise wait for itself.
#[derive(Clone)]
pub(crate) struct SharedGpu(Arc<Mutex<Frames>>);

pub(super) struct Frames {
    pub(super) gpu: Gpu,
    /// The number of the latest frame that was begun.
    begun: u64,
    /// The number of the latest frame that the host has seen finish.
    pub(super) finished: u64,
    /// The working memory of the calls that take culling tests: their passes' locks, and the tests.
    pub(super) spare_tests: (Spare<RwLockReadGuard<'static, ()>>, Spare<CullTest<'static>>),
}

impl SharedGpu {
    pub(super) fn try_lock(&self) -> Result<MutexGuard<'_, Frames>> {
        self.0.try_lock().ok_or_else(|| busy("GPU"))
    }
}

impl Frames {
    /// # Safety
    ///
    /// `commands` is null, or as [`Gpu::continue_frame`] requires.
    pub(super) unsafe fn current(&mut self, commands: VkCommandBuffer) -> Result<Frame<'_>> {
        non_null((!commands.is_null()).then_some(()), "commands")?;
        if self.finished >= self.begun {
            return Err(FwStatus::Invalid.because("no frame is open; call fw_gpu_begin_frame"));
        }
        // SAFETY: the caller vouches for `commands`, and a frame has been begun and is unfinished.
        Ok(unsafe { self.gpu.continue_frame(commands) })
    }
}

/// Destroys an object of a GPU, unless either is in use.
///
/// # Safety
///
/// As for [`Handle::destroy`].
pub(super) unsafe fn destroy_on_gpu<H: Handle>(
    object: *mut H,
    gpu: fn(&H::Inner) -> &SharedGpu,
) -> FwStatus {
    call(|| {
        // SAFETY: the caller vouches that `object` is null or has not been destroyed.
        let Some(this) = (unsafe { object.as_ref() }) else { return Ok(()) };
        let held = H::exclusive(Some(this))?;
        let gpu = gpu(&held).clone();
        let locked = gpu.try_lock()?;
        std::mem::forget(held);
        // SAFETY: `object` is from `create`, and its lock is held for good, so no other call is
        // under way.
        unsafe {
            this.drop_contents();
            drop(locked);
            // Dropping the last `SharedGpu` frees all device memory. The host's callback for that may
            // still pass `object` to a call, so it is freed afterwards.
            drop(gpu);
            H::free(object);
        }
        Ok(())
    })
}

/// Your device. It needs Vulkan 1.1 and a queue with graphics and compute, and no feature or extension.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwGpuDesc {
    pub size: u32,
    /// Names objects and labels passes. The instance must have VK_EXT_debug_utils.
    pub debug_names: bool,
    /// Times every pass, for traces.
    pub timestamps: bool,
    /// Every Vulkan function is loaded through this.
    pub get_instance_proc_addr: PFN_vkGetInstanceProcAddr,
    pub instance: VkInstance,
    pub physical_device: VkPhysicalDevice,
    pub device: VkDevice,
    /// What you enabled, or null. It makes use of samplerAnisotropy, independentBlend, shaderInt64, texture
    /// compression, and multiDrawIndirect with drawIndirectFirstInstance.
    pub features: *const VkPhysicalDeviceFeatures,
    /// The cache for all pipelines, or null.
    pub pipeline_cache: VkPipelineCache,
    /// If set, it fills large uploads in parallel and builds effects' pipelines in the background.
    pub scheduler: *mut FwScheduler,
    /// If this and `free` are set, device memory comes from them. They are called one at a time.
    pub allocate: Option<
        unsafe extern "C" fn(
            request: *const FwMemoryRequest,
            memory: *mut FwMemory,
            user: *mut c_void,
        ) -> VkResult,
    >,
    pub free: Option<unsafe extern "C" fn(memory: *const FwMemory, user: *mut c_void)>,
    pub user: *mut c_void,
    /// You enabled drawIndirectCount, or VK_KHR_draw_indirect_count.
    pub draw_indirect_count: VkBool32,
    /// You enabled shaderSampledImageArrayDynamicIndexing, shaderSampledImageArrayNonUniformIndexing,
    /// descriptorBindingPartiallyBound, descriptorBindingSampledImageUpdateAfterBind and
    /// descriptorBindingUpdateUnusedWhilePending.
    pub descriptor_indexing: VkBool32,
    /// The stages in which your own commands read Framewright's buffers, beside compute and vertex shaders. Uploads wait
    /// for those of earlier frames. Zero means all.
    pub reader_stages: VkPipelineStageFlags,
    /// Leave it zero.
    pub reserved: u32,
}
growing!(FwGpuDesc, fw_init_gpu_desc);

/// Takes up your device, which must outlive the GPU and its renderers and passes. Before you destroy the last of
/// those, wait for the device to finish every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_gpu_create(desc: *const FwGpuDesc, gpu: Out<*mut FwGpu>) -> FwStatus {
    // SAFETY: the host promises a valid `desc` whose Vulkan handles belong together and outlive the
    // GPU, which is what `Gpu::new` needs.
    returning(gpu, || unsafe {
        let desc = FwGpuDesc::read(desc)?;
        let get_instance_proc_addr =
            non_null(desc.get_instance_proc_addr, "get_instance_proc_addr")?;
        non_null((!desc.instance.is_null()).then_some(()), "instance")?;
        non_null((!desc.physical_device.is_null()).then_some(()), "physical_device")?;
        non_null((!desc.device.is_null()).then_some(()), "device")?;
        // For a missing function ash loads one whose panic cannot be caught.
        for (is_used, function, source) in [
            (true, c"vkGetDeviceProcAddr", "Vulkan 1.0"),
            (true, c"vkGetPhysicalDeviceProperties2", "Vulkan 1.1"),
            (desc.debug_names, c"vkSetDebugUtilsObjectNameEXT", "VK_EXT_debug_utils"),
        ] {
            if is_used && get_instance_proc_addr(desc.instance, function.as_ptr()).is_none() {
                let fault = format_args!("the instance lacks {function:?}, which {source} has");
                return Err(FwStatus::System.because(fault));
            }
        }
        let instance =
            ash::Instance::load(&ash::StaticFn { get_instance_proc_addr }, desc.instance);
        let device = ash::Device::load(instance.fp_v1_0(), desc.device);

        let mut settings = GpuDesc::new(&instance, desc.physical_device, &device)
            .features(desc.features.as_ref().copied().unwrap_or_default())
            .draw_indirect_count(desc.draw_indirect_count != 0)
            .descriptor_indexing(desc.descriptor_indexing != 0)
            .pipeline_cache(desc.pipeline_cache)
            .debug_names(desc.debug_names)
            .timestamps(desc.timestamps);
        if !desc.reader_stages.is_empty() {
            settings = settings.reader_stages(desc.reader_stages);
        }
        if let scheduler @ Some(_) = desc.scheduler.as_ref() {
            settings = settings.scheduler(FwScheduler::shared(scheduler)?.clone());
        }
        if desc.allocate.is_some() || desc.free.is_some() {
            let (allocate, free) =
                (non_null(desc.allocate, "allocate")?, non_null(desc.free, "free")?);
            settings = settings.allocator(HostAllocator {
                allocate,
                free,
                user: User::borrowed(desc.user),
            });
        }
        let frames = Frames {
            gpu: Gpu::new(settings)?,
            begun: 0,
            finished: 0,
            spare_tests: Default::default(),
        };
        Ok(FwGpu::create(SharedGpu(Arc::new(Mutex::new(frames)))))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_gpu_destroy(gpu: *mut FwGpu) -> FwStatus {
    // SAFETY: the host promises that `gpu` is null or live, and does not use it once it is
    // destroyed.
    unsafe { destroy_on_gpu(gpu, |gpu| gpu) }
}

/// Which ways of drawing a GPU uses, given what you enabled. The last two need the first.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwDrawFeatures {
    pub size: u32,
    /// One call draws all the meshes of a material.
    pub multi_draw: VkBool32,
    /// A call skips the meshes of which nothing is visible.
    pub draw_count: VkBool32,
    /// One call draws many materials.
    pub indexed_materials: VkBool32,
}
growing!(FwDrawFeatures, fw_init_draw_features);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_gpu_draw_features(
    gpu: Option<&FwGpu>,
    features: *mut FwDrawFeatures,
) -> FwStatus {
    let query = || {
        let it = FwGpu::shared(gpu)?.try_lock()?.gpu.draw_features();
        let [multi_draw, draw_count, indexed_materials] =
            [it.multi_draw, it.draw_count, it.indexed_materials].map(u32::from);
        Ok(FwDrawFeatures { size: 0, multi_draw, draw_count, indexed_materials })
    };
    // SAFETY: the host promises that `features` is null or has the size that it states.
    call(|| unsafe { FwDrawFeatures::fill_required(features, query) })
}

/// How long one pass took on the GPU.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwPassTiming {
    pub size: u32,
    pub name: FwText,
    /// The number of its frame.
    pub frame: u64,
    /// In seconds. The start counts from the frame's first pass.
    pub start: f64,
    pub duration: f64,
}
growing!(FwPassTiming, fw_init_pass_timing);

/// Lists the passes of the last finished frame, if `timestamps` is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_gpu_timings(
    gpu: Option<&FwGpu>,
    timings: *mut FwPassTiming,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let gpu = FwGpu::shared(gpu)?;
        let frames = gpu.try_lock()?;
        let items = frames.gpu.timings().iter().map(|it| FwPassTiming {
            size: 0,
            name: it.name.into(),
            frame: it.frame,
            start: it.start.as_secs_f64(),
            duration: it.duration.as_secs_f64(),
        });
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwPassTiming::fill_array(timings, capacity, items) }
    })
}

/// The size of the staging ring.
#[unsafe(no_mangle)]
pub extern "C" fn fw_gpu_staging_bytes(gpu: Option<&FwGpu>, bytes: Out<u64>) -> FwStatus {
    returning(bytes, || Ok(FwGpu::shared(gpu)?.try_lock()?.gpu.staging_bytes()))
}

/// Begins the next frame in a command buffer that you are recording, outside a pass, and gives its number. Submit
/// every frame, in order, to one queue. Any number may be in flight, and one may span several command buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_gpu_begin_frame(
    gpu: Option<&FwGpu>,
    commands: VkCommandBuffer,
    number: Out<u64>,
) -> FwStatus {
    returning(number, || {
        non_null((!commands.is_null()).then_some(()), "commands")?;
        let gpu = FwGpu::shared(gpu)?;
        let mut frames = gpu.try_lock()?;
        // SAFETY: the host promises that it is recording `commands` outside a pass, and will submit
        // frames in order.
        frames.begun = unsafe { frames.gpu.begin_frame(commands) }?.number();
        Ok(frames.begun)
    })
}

/// Says that you have seen a frame finish, and all before it, so that their memory can be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_gpu_frame_finished(gpu: Option<&FwGpu>, number: u64) -> FwStatus {
    call(|| {
        let gpu = FwGpu::shared(gpu)?;
        let mut frames = gpu.try_lock()?;
        if number > frames.begun {
            return Err(
                FwStatus::Invalid.because(format_args!("frame {number} has not been begun"))
            );
        }
        frames.finished = frames.finished.max(number);
        // SAFETY: the host promises that the GPU has finished this frame and all before it.
        unsafe { frames.gpu.frame_finished(number) };
        Ok(())
    })
}
