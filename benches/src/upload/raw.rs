//! A device, and plain Vulkan buffers on it for the baselines.

use std::cell::RefCell;
use std::rc::Rc;

use framewright::jobs::Scheduler;
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::gpu_allocator::MemoryLocation;
use framewright_vulkan::gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{Error, Frame};

/// What every side but wgpu runs on.
pub(crate) struct Context {
    /// It comes first, so that it is dropped before the device.
    allocator: RefCell<Allocator>,
    pub(crate) uniform_alignment: u64,
    pub(crate) device: ash::Device,
    pub(crate) scheduler: Scheduler,
    pub(crate) host: RefCell<Headless>,
}

impl Context {
    pub(crate) fn new(threads: usize) -> Rc<Self> {
        let scheduler = Scheduler::new(threads - 1).unwrap();
        let mut made = None;
        // SAFETY: the description is only read.
        let host = unsafe {
            Headless::with_gpu(HeadlessDesc::default().scheduler(scheduler.clone()), |gpu| {
                let limits =
                    gpu.instance.get_physical_device_properties(gpu.physical_device).limits;
                let allocator = Allocator::new(&AllocatorCreateDesc {
                    instance: gpu.instance.clone(),
                    device: gpu.device.clone(),
                    physical_device: gpu.physical_device,
                    debug_settings: Default::default(),
                    buffer_device_address: false,
                    allocation_sizes: Default::default(),
                });
                made = Some((allocator.unwrap(), limits.min_uniform_buffer_offset_alignment));
            })
        };
        let host = host.unwrap_or_else(|error| panic!("{error}"));
        let ((allocator, uniform_alignment), device) = (made.unwrap(), host.raw().0.clone());
        Rc::new(Self {
            allocator: allocator.into(),
            uniform_alignment,
            device,
            scheduler,
            host: host.into(),
        })
    }

    /// Records and submits a frame, and waits for its fence.
    pub(crate) fn frame<R>(&self, record: impl FnOnce(&mut Frame<'_>) -> Result<R, Error>) -> R {
        let mut host = self.host.borrow_mut();
        let result = host.frame(record).unwrap();
        host.wait().unwrap();
        result
    }
}

pub(crate) struct RawBuffer {
    pub(crate) raw: vk::Buffer,
    size: usize,
    allocation: Allocation,
    context: Rc<Context>,
}

impl RawBuffer {
    pub(crate) fn new(
        context: &Rc<Context>,
        size: usize,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> Self {
        let usage = usage | vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: the memory is allocated to the buffer's requirements.
        unsafe {
            let raw = context.device.create_buffer(&info, None).unwrap();
            let desc = AllocationCreateDesc {
                name: "baseline",
                requirements: context.device.get_buffer_memory_requirements(raw),
                location,
                linear: true,
                allocation_scheme: AllocationScheme::DedicatedBuffer(raw),
            };
            let allocation = context.allocator.borrow_mut().allocate(&desc).unwrap();
            context
                .device
                .bind_buffer_memory(raw, allocation.memory(), allocation.offset())
                .unwrap();
            Self { raw, size, allocation, context: context.clone() }
        }
    }

    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        &mut self.allocation.mapped_slice_mut().unwrap()[..self.size]
    }

    /// Copies all of it into a buffer of the same size, for any later command or the host to read.
    pub(crate) fn copy_to(&self, frame: &Frame<'_>, to: &Self) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let ((device, commands), region) =
            (frame.raw(), vk::BufferCopy::default().size(self.size as u64));
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(Access::TRANSFER_WRITE)
            .dst_access_mask(Access::MEMORY_READ)];
        assert_eq!(self.size, to.size);
        // SAFETY: every frame is waited for, so nothing else uses the buffers.
        unsafe {
            device.cmd_copy_buffer(commands, self.raw, to.raw, &[region]);
            let readers = Stage::ALL_COMMANDS | Stage::HOST;
            device.cmd_pipeline_barrier(
                commands,
                Stage::TRANSFER,
                readers,
                Default::default(),
                &barrier,
                &[],
                &[],
            );
        }
    }
}

impl Drop for RawBuffer {
    fn drop(&mut self) {
        // SAFETY: every frame is waited for, so the GPU has finished with these.
        unsafe { self.context.device.destroy_buffer(self.raw, None) };
        self.context.allocator.borrow_mut().free(std::mem::take(&mut self.allocation)).unwrap();
    }
}
