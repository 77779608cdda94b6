//! Copies a finished picture to the window, in a submission after each frame's.

mod swapchain;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use framewright_vulkan::ash::vk::{AccessFlags as Access, ImageLayout as Layout};
use framewright_vulkan::ash::{self, vk, vk::PipelineStageFlags as Stage};
use framewright_vulkan::headless::{Headless, Offscreen};
use framewright_vulkan::{Error, Frame};
use winit::window::Window;

use self::swapchain::{Image, Swapchain};

const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

pub(crate) struct Presenter {
    device: ash::Device,
    swapchain: Swapchain,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    /// Signalled when the swapchain's image may be written.
    acquired: vk::Semaphore,
    /// Signalled when the last copy to the window is done.
    copied: vk::Fence,
    /// What the latest frame left to be shown.
    picture: Option<(vk::Image, vk::Extent2D)>,
}

impl Presenter {
    /// # Safety
    ///
    /// `host` has presentation on, goes to the same thread as this, and outlives it.
    pub(crate) unsafe fn new(host: &Headless, window: Arc<Window>) -> Result<Self> {
        let device = host.raw().0.clone();
        let pool =
            vk::CommandPoolCreateInfo::default().queue_family_index(host.physical_device().1);
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        // SAFETY: the caller keeps the device alive, and `drop` waits for it.
        unsafe {
            let swapchain = Swapchain::new(host, window)?;
            let pool = device.create_command_pool(&pool, None)?;
            let one =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            Ok(Self {
                swapchain,
                pool,
                commands: device.allocate_command_buffers(&one)?[0],
                acquired: device.create_semaphore(&Default::default(), None)?,
                copied: device.create_fence(&signalled, None)?,
                picture: None,
                device,
            })
        }
    }

    /// Readies a frame's picture for [`show`](Self::show). `screen` holds sRGB values in a `UNORM`
    /// format, and must last until [`wait`](Self::wait).
    pub(crate) fn prepare(
        &mut self,
        frame: &mut Frame<'_>,
        screen: &Offscreen,
    ) -> Result<(), Error> {
        self.picture = Some((screen.image(frame)?, screen.extent()));
        Ok(())
    }

    /// Waits until the last picture has been copied.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the fence is signalled, or has been submitted.
        Ok(unsafe { self.device.wait_for_fences(&[self.copied], true, u64::MAX) }?)
    }

    pub(crate) fn show(&mut self, host: &Headless) -> Result<()> {
        let Some((picture, size)) = self.picture.take() else { return Ok(()) };
        self.wait()?;
        // SAFETY: the wait shows that the semaphore and the commands are free. The frame that
        // readied the picture has been submitted to the same queue.
        unsafe {
            let Some(image) = self.swapchain.acquire(size, self.acquired)? else {
                // Nothing else holds the frame rate down.
                std::thread::sleep(Duration::from_millis(15));
                return Ok(());
            };
            self.device.reset_command_pool(self.pool, Default::default())?;
            self.device.begin_command_buffer(self.commands, &Default::default())?;
            self.record(picture, size, image);
            self.device.end_command_buffer(self.commands)?;

            let (acquired, commands, ready) = ([self.acquired], [self.commands], [image.ready]);
            let submit = vk::SubmitInfo::default()
                .wait_semaphores(&acquired)
                .wait_dst_stage_mask(&[Stage::TRANSFER])
                .command_buffers(&commands)
                .signal_semaphores(&ready);
            self.device.reset_fences(&[self.copied])?;
            self.device.queue_submit(host.raw().1, &[submit], self.copied)?;
            self.swapchain.present(host.raw().1, image)
        }
    }

    /// # Safety
    ///
    /// The commands are being recorded, and `picture` has this size and is ready to be copied.
    unsafe fn record(&self, picture: vk::Image, size: vk::Extent2D, image: Image) {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(COLOR).layer_count(1);
        let corners = |it: vk::Extent2D| {
            [
                vk::Offset3D::default(),
                vk::Offset3D { x: it.width as i32, y: it.height as i32, z: 1 },
            ]
        };
        let blit = vk::ImageBlit::default().src_subresource(layers).dst_subresource(layers);
        let blit = [blit.src_offsets(corners(size)).dst_offsets(corners(image.extent))];

        let (device, commands) = (&self.device, self.commands);
        let (source, target) = (Layout::TRANSFER_SRC_OPTIMAL, Layout::TRANSFER_DST_OPTIMAL);
        let barrier = |old_layout, new_layout| {
            let all = vk::ImageSubresourceRange::default()
                .aspect_mask(COLOR)
                .level_count(1)
                .layer_count(1);
            let barrier = [vk::ImageMemoryBarrier { old_layout, new_layout, ..Default::default() }
                .src_access_mask(Access::TRANSFER_WRITE)
                .dst_access_mask(Access::TRANSFER_WRITE)
                .image(image.raw)
                .subresource_range(all)];
            let stage = Stage::TRANSFER;
            // SAFETY: the commands are being recorded, and the image has been acquired.
            unsafe {
                device.cmd_pipeline_barrier(
                    commands,
                    stage,
                    stage,
                    Default::default(),
                    &[],
                    &[],
                    &barrier,
                )
            };
        };
        // SAFETY: the caller vouches for the commands and the picture, and the image is acquired.
        unsafe {
            barrier(Layout::UNDEFINED, target);
            device.cmd_blit_image(
                commands,
                picture,
                source,
                image.raw,
                target,
                &blit,
                vk::Filter::NEAREST,
            );
            barrier(target, Layout::PRESENT_SRC_KHR);
        }
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        // SAFETY: after the wait the device is idle, or lost.
        unsafe {
            _ = self.device.device_wait_idle();
            self.device.destroy_fence(self.copied, None);
            self.device.destroy_semaphore(self.acquired, None);
            self.device.destroy_command_pool(self.pool, None);
        }
    }
}
