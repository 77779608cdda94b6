//! A host with no window, for tools and tests. It makes a device, submits frames and waits for them.

mod instance;
#[cfg(feature = "renderer")]
mod offscreen;
#[cfg(feature = "renderer")]
mod pass;
mod validation;

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use framewright_jobs::Scheduler;

use crate::base::error::{During, Error};
use crate::base::frame::Frame;
use crate::base::gpu::{Gpu, GpuDesc, Requirements};
use crate::base::retire::Owned;
use crate::base::setters;
use instance::OwnDevice;
#[cfg(feature = "renderer")]
pub use offscreen::{Offscreen, OffscreenDesc};
pub use validation::ValidationLog;

/// How a [`Headless`] host is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeadlessDesc {
    /// Turns on the validation layer with its synchronization checks, and debug names.
    pub validate: bool,
    /// How many frames may be unfinished before another has to wait: 2 by default, and at least 1.
    pub frames_in_flight: usize,
    /// Asks for Vulkan 1.3, with dynamic rendering and timeline semaphores, in place of 1.1.
    pub vulkan_1_3: bool,
    /// Enables compressed textures and the features that make Framewright faster, where the device has
    /// them. It is on by default.
    pub optional_features: bool,
    /// More features to enable, such as `sampler_anisotropy`. A device that lacks one is an error.
    pub features: vk::PhysicalDeviceFeatures,
    /// Enables swapchains, and each kind of surface on offer, for a tool that shows its pictures.
    pub presentation: bool,
    /// As in [`GpuDesc`].
    pub timestamps: bool,
    /// As in [`GpuDesc`].
    pub scheduler: Option<Scheduler>,
}

impl Default for HeadlessDesc {
    fn default() -> Self {
        Self {
            validate: false,
            frames_in_flight: 2,
            vulkan_1_3: false,
            optional_features: true,
            features: Requirements::default().features,
            presentation: false,
            timestamps: false,
            scheduler: None,
        }
    }
}

impl HeadlessDesc {
    setters! {
        validate: bool,
        frames_in_flight: usize,
        vulkan_1_3: bool,
        optional_features: bool,
        features: vk::PhysicalDeviceFeatures,
        presentation: bool,
        timestamps: bool,
        scheduler: Scheduler,
    }

    fn api_version(&self) -> u32 {
        if self.vulkan_1_3 { vk::API_VERSION_1_3 } else { vk::API_VERSION_1_1 }
    }
}

/// What one frame in flight needs.
struct Slot {
    pool: Owned<vk::CommandPool>,
    commands: vk::CommandBuffer,
    fence: Owned<vk::Fence>,
}

/// A device on the best GPU at hand, and a loop of frames.
pub struct Headless {
    desc: HeadlessDesc,
    /// The frame that has been begun and not yet submitted. It outlasts a call only if that call
    /// panicked.
    recording: Option<Slot>,
    /// The error of a failed submission. Later frames would build on the lost one, so they all fail
    /// with it.
    lost: Option<vk::Result>,
    in_flight: VecDeque<(u64, Slot)>,
    spare: Vec<Slot>,
    gpu: Gpu,
    own: Arc<OwnDevice>,
}

impl Headless {
    /// Loads Vulkan and makes a device.
    pub fn new(desc: HeadlessDesc) -> Result<Self, Error> {
        // SAFETY: the closure leaves the descriptor as it is, so the descriptor is true of the
        // device.
        unsafe { Self::with_gpu(desc, |_| {}) }
    }

    /// Like [`new`](Self::new), but lets `adjust` change the settings of the [`Gpu`], such as its
    /// allocator.
    ///
    /// # Safety
    ///
    /// `adjust` leaves the handles alone, and the settings are as [`Gpu::new`] requires.
    pub unsafe fn with_gpu(
        desc: HeadlessDesc,
        adjust: impl FnOnce(&mut GpuDesc<'_>),
    ) -> Result<Self, Error> {
        let own = Arc::new(OwnDevice::new(&desc)?);
        let mut gpu = GpuDesc::new(&own.instance.raw, own.physical, &own.raw)
            .features(own.features)
            .draw_indirect_count(own.draw_indirect_count)
            .descriptor_indexing(own.descriptor_indexing)
            .debug_names(own.instance.has_debug_utils)
            .timestamps(desc.timestamps);
        gpu.scheduler = desc.scheduler.clone();
        adjust(&mut gpu);
        // SAFETY: the `Gpu` keeps the handles alive, and this host waits for the device when dropped.
        let gpu = unsafe { Gpu::with_owner(gpu, Some(own.clone())) }?;
        Ok(Self {
            desc,
            recording: None,
            lost: None,
            in_flight: VecDeque::new(),
            spare: Vec::new(),
            gpu,
            own,
        })
    }

    /// What buffers and renderers are made from.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The name of the physical device.
    pub fn device_name(&self) -> &str {
        &self.own.name
    }

    /// The device and its queue, for the caller's own Vulkan work.
    pub fn raw(&self) -> (&ash::Device, vk::Queue) {
        (&self.own.raw, self.own.queue)
    }

    /// The loader and the instance, likewise.
    pub fn instance(&self) -> (&ash::Entry, &ash::Instance) {
        (&self.own.instance.entry, &self.own.instance.raw)
    }

    /// The physical device, and the family of the queue.
    pub fn physical_device(&self) -> (vk::PhysicalDevice, u32) {
        (self.own.physical, self.own.family)
    }

    /// What the validation layer says, if it is on.
    pub fn validation(&self) -> ValidationLog {
        self.own.instance.log.clone()
    }

    /// Lets `record` fill a frame, and submits that even if it fails. This waits only while too many
    /// frames are in flight.
    pub fn frame<R, E: From<Error>>(
        &mut self,
        record: impl FnOnce(&mut Frame<'_>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.submit()?;
        self.wait_until_in_flight(self.desc.frames_in_flight.saturating_sub(1))?;
        let slot = self.spare.pop().map_or_else(|| self.new_slot(), Ok)?;
        let begin = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the slot's last frame has finished. The new one is submitted before any other begins.
        let mut frame = unsafe {
            let device = &self.own.raw;
            device
                .reset_command_pool(*slot.pool, Default::default())
                .during("vkResetCommandPool")?;
            device.reset_fences(&[*slot.fence]).during("vkResetFences")?;
            device.begin_command_buffer(slot.commands, &begin).during("vkBeginCommandBuffer")?;
            self.gpu.begin_frame(slot.commands)?
        };
        self.recording = Some(slot);
        let result = record(&mut frame);
        self.submit()?;
        result
    }

    /// Waits for every frame to finish, after which all readbacks can be looked at.
    pub fn wait(&mut self) -> Result<(), Error> {
        self.submit()?;
        self.wait_until_in_flight(0)
    }

    fn submit(&mut self) -> Result<(), Error> {
        let Some(slot) = self.recording.take() else {
            return self.lost.map_or(Ok(()), Err).during("vkQueueSubmit");
        };
        let (device, commands) = (&self.own.raw, [slot.commands]);
        // SAFETY: the buffer is being recorded, the fence is reset, and `&mut self` guards the queue.
        let submitted = unsafe {
            device.end_command_buffer(slot.commands).and_then(|()| {
                device.queue_submit(
                    self.own.queue,
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    *slot.fence,
                )
            })
        };
        self.lost = submitted.err();
        self.in_flight.extend(submitted.is_ok().then(|| (self.gpu.device.frame(), slot)));
        submitted.during("vkQueueSubmit")
    }

    fn wait_until_in_flight(&mut self, most: usize) -> Result<(), Error> {
        while self.in_flight.len() > most {
            let (number, slot) = &self.in_flight[0];
            // SAFETY: the fence was submitted with this frame, and frames finish in order.
            unsafe {
                self.own
                    .raw
                    .wait_for_fences(&[*slot.fence], true, u64::MAX)
                    .during("vkWaitForFences")?;
                self.gpu.frame_finished(*number);
            }
            self.spare.extend(self.in_flight.pop_front().map(|(_, slot)| slot));
        }
        Ok(())
    }

    fn new_slot(&self) -> Result<Slot, Error> {
        let device = &self.gpu.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.own.family);
        // SAFETY: the family is the queue's, and the pool is new.
        unsafe {
            let pool = Owned::new(device, "commands", device.raw.create_command_pool(&info, None))?;
            let fence =
                Owned::new(device, "frame", device.raw.create_fence(&Default::default(), None))?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .command_buffer_count(1);
            let commands =
                device.raw.allocate_command_buffers(&info).during("vkAllocateCommandBuffers")?[0];
            Ok(Slot { pool, commands, fence })
        }
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // SAFETY: `&mut self` guards the queue. If the wait fails, the device is lost.
        unsafe {
            if let Err(result) = self.own.raw.device_wait_idle() {
                log::warn!("vkDeviceWaitIdle failed: {result}");
            }
            self.gpu.frame_finished(u64::MAX);
        }
    }
}

impl std::fmt::Debug for Headless {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Headless").field("device", &self.own.name).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::barrier::Use;
    use crate::base::buffer::Buffer;
    use crate::base::descriptors::{Binding, STORAGE, SetLayout};
    use crate::base::memory::MemoryUse;
    use crate::base::pipeline::{ComputePipeline, Threads};

    const COUNT: &str = "
        var<immediate> items: u32;
        @group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
        @compute @workgroup_size(128)
        fn count(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
            let n = id.y * groups.x * 128u + id.x;
            if n < items { numbers[n] = n; }
        }";

    /// Writes `items` numbers in a shader and copies them out, and returns them with what the layer said.
    fn write_then_copy(
        items: u32,
        declare_the_write: bool,
    ) -> Result<(Vec<u32>, Vec<String>), Error> {
        let mut host = Headless::new(HeadlessDesc::default().validate(true))?;
        let (device, bytes) = (host.gpu.device.clone(), 4 * u64::from(items));
        let buffer = Buffer::new(
            &device,
            "numbers",
            bytes,
            vk::BufferUsageFlags::STORAGE_BUFFER,
            MemoryUse::Device,
        )?;
        let layout = SetLayout::new(&device, "numbers", vk::ShaderStageFlags::COMPUTE, &[STORAGE])?;
        let set = layout.allocate()?;
        // SAFETY: the layout is the shader's, and the set is new.
        let pipeline = unsafe {
            set.write(&[Binding::Buffer(buffer.whole())]);
            ComputePipeline::new(&device, &[*layout.raw], COUNT, "count")?
        };
        let readback = host.frame(|frame| {
            frame.declare(declare_the_write.then_some((&buffer, Use::COMPUTE_WRITE)));
            if !declare_the_write && std::env::var_os("FRAMEWRIGHT_OLD_VALIDATION_LAYER").is_some()
            {
                // An old layer does not see what naga's shaders write, but it does see a copy.
                let zero = frame.stage(&[&[0; 4]])?;
                frame.copy(zero, &buffer, 0);
            }
            // SAFETY: the buffer has room for every item.
            unsafe {
                pipeline.dispatch(frame, &[set.raw], &items.to_ne_bytes(), Threads::Items(items))
            };
            frame.read(buffer.first(bytes))
        })?;
        host.wait()?;
        Ok((readback.to_vec().unwrap(), host.validation().take()))
    }

    #[test]
    fn layer_reports_a_barrier_that_is_left_out() {
        let (_, messages) = write_then_copy(1000, false).unwrap();
        assert!(
            messages.iter().any(|it| it.contains("SYNC-HAZARD-READ-AFTER-WRITE")),
            "{messages:?}"
        );
        assert_eq!(write_then_copy(1000, true).unwrap().1, [""; 0]);
    }

    #[test]
    fn dispatch_past_the_work_group_limit_goes_into_rows() {
        let items = 65_535 * 128 + 1000;
        let (numbers, messages) = write_then_copy(items, true).unwrap();
        assert_eq!(messages, [""; 0]);
        assert!(numbers.into_iter().eq(0..items));
    }
}
