//! The engine's frames in flight, on the device that it lends to Framewright.

use std::sync::Arc;

use anyhow::Result;
use framewright::jobs::Scheduler;
use framewright_vulkan::ash::vk;
use framewright_vulkan::{Frame, Gpu, GpuAllocator, GpuDesc};

use crate::device::Device;
use crate::target::Target;

pub const FRAMES_IN_FLIGHT: u32 = 2;

struct Slot {
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    /// The number of the frame that it last held.
    frame: u64,
}

/// Drop it after all that was made from its `gpu`.
pub struct Frames {
    pub gpu: Gpu,
    pub target: Target,
    pool: vk::CommandPool,
    slots: Vec<Slot>,
    /// Fields are dropped in order, and this must outlive the rest.
    pub device: Device,
}

impl Frames {
    pub fn new(scheduler: &Scheduler) -> Result<Self> {
        let device = Device::new()?;
        let target = Target::new(&device)?;
        let lent = GpuDesc::new(&device.instance, device.physical, &device.raw)
            .allocator(GpuAllocator::shared(Arc::clone(&device.allocator)))
            .scheduler(scheduler.clone());
        // SAFETY: the settings are true of the device, and `drop` waits for it.
        let gpu = unsafe { Gpu::new(lent) }?;
        let (pool, slots) = create_slots(&device)?;
        Ok(Self { gpu, target, pool, slots, device })
    }

    /// Waits for the oldest frame in flight, lets `record` fill the next, and submits that.
    ///
    /// # Safety
    ///
    /// `record` ends every pass that it begins, and records only draws inside one.
    pub unsafe fn run<R>(
        &mut self,
        record: impl FnOnce(&mut Frame<'_>, &Device, &Target) -> Result<R>,
    ) -> Result<R> {
        self.slots.rotate_left(1);
        let (Slot { commands, fence, frame: number }, raw) = (&mut self.slots[0], &self.device.raw);
        // SAFETY: the fence shows that the slot's last frame has finished, and frames are submitted
        // in order.
        unsafe {
            raw.wait_for_fences(&[*fence], true, u64::MAX)?;
            self.gpu.frame_finished(*number);
            raw.begin_command_buffer(*commands, &Default::default())?;
            let mut frame = self.gpu.begin_frame(*commands)?;
            *number = frame.number();
            let result = record(&mut frame, &self.device, &self.target)?;

            raw.end_command_buffer(*commands)?;
            raw.reset_fences(&[*fence])?;
            let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(commands));
            raw.queue_submit(self.device.queue, &[submit], *fence)?;
            Ok(result)
        }
    }

    /// Waits until the device is idle, or lost.
    pub fn wait(&mut self) -> Result<()> {
        // SAFETY: only this uses the queue.
        Ok(unsafe { self.device.raw.device_wait_idle() }?)
    }

    pub fn picture(&mut self) -> Result<image::RgbaImage> {
        self.wait()?;
        self.target.picture()
    }
}

fn create_slots(Device { raw, family, .. }: &Device) -> Result<(vk::CommandPool, Vec<Slot>)> {
    let pool = vk::CommandPoolCreateInfo::default()
        .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
        .queue_family_index(*family);
    let buffers = vk::CommandBufferAllocateInfo::default().command_buffer_count(FRAMES_IN_FLIGHT);
    let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
    // SAFETY: the family is the queue's, and the pool is new.
    unsafe {
        let (pool, mut slots) = (raw.create_command_pool(&pool, None)?, Vec::new());
        for commands in raw.allocate_command_buffers(&buffers.command_pool(pool))? {
            slots.push(Slot { commands, fence: raw.create_fence(&signalled, None)?, frame: 0 });
        }
        Ok((pool, slots))
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        _ = self.wait();
        // SAFETY: after the wait the device is idle, or lost.
        unsafe {
            self.slots.iter().for_each(|slot| self.device.raw.destroy_fence(slot.fence, None));
            self.device.raw.destroy_command_pool(self.pool, None);
            self.target.destroy(&self.device);
        }
    }
}
