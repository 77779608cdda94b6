//! Where the engine meets Framewright's backend: it lends its device, and records a frame.

use std::sync::Arc;

use anyhow::Result;
use framewright::jobs::Scheduler;
use framewright::packet::{ClipSpace, FramePacket};
use framewright::scene::PrimitiveId;
use framewright_vulkan::ash::vk;
use framewright_vulkan::{
    DrawDesc, Gpu, GpuAllocator, GpuDesc, MeshPass, ParticlePass, Renderer, RendererDesc,
    TargetDesc,
};

use crate::device::Device;
use crate::floor::Floor;
use crate::target::{COLOR, DEPTH, EXTENT, SAMPLES, Target};

const FRAMES_IN_FLIGHT: u32 = 2;

struct Slot {
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    /// The number of the frame that it last held.
    frame: u64,
}

pub struct Painter {
    gpu: Gpu,
    renderer: Renderer,
    meshes: MeshPass,
    particles: ParticlePass,
    floor: Floor,
    target: Target,
    pool: vk::CommandPool,
    slots: Vec<Slot>,
    /// Fields are dropped in order, and this must outlive the rest.
    device: Device,
}

impl Painter {
    pub fn new(scheduler: &Scheduler, floor: PrimitiveId) -> Result<Self> {
        let device = Device::new()?;
        let target = Target::new(&device)?;
        let lent = GpuDesc::new(&device.instance, device.physical, &device.raw)
            .allocator(GpuAllocator::shared(Arc::clone(&device.allocator)))
            .scheduler(scheduler.clone());
        let conventions = RendererDesc::default()
            .clip_space(ClipSpace::default().reversed_depth(true))
            // A game would leave this off, and see a new GPU effect a few frames late.
            .wait_for_pipelines(true);
        let attachments = TargetDesc::new(COLOR, DEPTH).samples(SAMPLES).render_pass(target.pass);

        // SAFETY: the settings are true of the device and the pass, and `drop` waits for the device.
        unsafe {
            let gpu = Gpu::new(lent)?;
            let renderer = Renderer::new(&gpu, conventions)?;
            let meshes = MeshPass::new(&renderer, &attachments)?;
            let particles = ParticlePass::new(&renderer, &attachments)?;
            let floor = Floor::new(&device, &target, &renderer, floor)?;
            let (pool, slots) = create_slots(&device)?;
            Ok(Self { gpu, renderer, meshes, particles, floor, target, pool, slots, device })
        }
    }

    pub fn paint(&mut self, packet: &FramePacket) -> Result<()> {
        self.slots.rotate_left(1);
        let (Slot { commands, fence, frame: number }, raw) = (&mut self.slots[0], &self.device.raw);
        let draw = DrawDesc::new(packet.views()[0].id, EXTENT);
        // SAFETY: the fence shows that the slot's last frame has finished. Only draws are recorded
        // inside the pass, and frames are submitted in order.
        unsafe {
            raw.wait_for_fences(&[*fence], true, u64::MAX)?;
            self.gpu.frame_finished(*number);
            raw.begin_command_buffer(*commands, &Default::default())?;
            let mut frame = self.gpu.begin_frame(*commands)?;
            *number = frame.number();
            self.renderer.prepare(&mut frame, packet)?;

            self.target.begin(&self.device, *commands);
            self.floor.draw(&frame, &self.renderer, draw.view)?;
            self.renderer.draw_with_particles(&mut frame, &self.meshes, &self.particles, &draw)?;
            self.target.end(&self.device, *commands);

            raw.end_command_buffer(*commands)?;
            raw.reset_fences(&[*fence])?;
            let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(commands));
            Ok(raw.queue_submit(self.device.queue, &[submit], *fence)?)
        }
    }

    pub fn picture(&mut self) -> Result<image::RgbaImage> {
        // SAFETY: only the painter uses the queue.
        unsafe { self.device.raw.device_wait_idle() }?;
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

impl Drop for Painter {
    fn drop(&mut self) {
        let raw = &self.device.raw;
        // SAFETY: after the wait the device is idle, or lost.
        unsafe {
            _ = raw.device_wait_idle();
            self.slots.iter().for_each(|slot| raw.destroy_fence(slot.fence, None));
            raw.destroy_command_pool(self.pool, None);
            self.floor.destroy(&self.device);
            self.target.destroy(&self.device);
        }
    }
}
