//! Destroys a dropped object only when the host has reported every frame that could use it finished.
//!
//! All of this crate's Vulkan objects are [`Owned`], so dropping one is right at any time.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use parking_lot::Mutex;

use super::device::Device;
use super::error::{During, Error};
use super::memory::Memory;

/// A kind of Vulkan object that can be destroyed.
pub(crate) trait Object: vk::Handle + Copy {
    const CREATE: &'static str;
    /// Takes the raw handle of an object that nothing uses any more.
    const DESTROY: unsafe fn(&ash::Device, u64);
}

macro_rules! objects {
    ($($type:ident, $create:literal, $destroy:ident;)*) => {$(
        impl Object for vk::$type {
            const CREATE: &'static str = $create;
            const DESTROY: unsafe fn(&ash::Device, u64) = |device, raw| {
                // SAFETY: the caller passes an unused object of this type and this device.
                unsafe { device.$destroy(vk::Handle::from_raw(raw), None) }
            };
        }
    )*};
}

objects! {
    Buffer, "vkCreateBuffer", destroy_buffer;
    CommandPool, "vkCreateCommandPool", destroy_command_pool;
    DescriptorPool, "vkCreateDescriptorPool", destroy_descriptor_pool;
    DescriptorSetLayout, "vkCreateDescriptorSetLayout", destroy_descriptor_set_layout;
    Fence, "vkCreateFence", destroy_fence;
    Framebuffer, "vkCreateFramebuffer", destroy_framebuffer;
    Image, "vkCreateImage", destroy_image;
    ImageView, "vkCreateImageView", destroy_image_view;
    Pipeline, "vkCreate*Pipelines", destroy_pipeline;
    PipelineLayout, "vkCreatePipelineLayout", destroy_pipeline_layout;
    QueryPool, "vkCreateQueryPool", destroy_query_pool;
    RenderPass, "vkCreateRenderPass", destroy_render_pass;
    Sampler, "vkCreateSampler", destroy_sampler;
    ShaderModule, "vkCreateShaderModule", destroy_shader_module;
}

struct Retired {
    /// The last frame that may use it.
    frame: u64,
    handle: u64,
    destroy: unsafe fn(&ash::Device, u64),
    memory: Option<Memory>,
}

/// The objects that have been dropped, and wait for their frames to finish.
#[derive(Default)]
pub(crate) struct Retirement {
    /// The number of the latest frame that has been begun.
    begun: AtomicU64,
    /// The number of the latest frame that the host has reported finished.
    finished: AtomicU64,
    /// In order of frame.
    queue: Mutex<VecDeque<Retired>>,
}

impl Device {
    /// The number of the latest frame. They count from 1.
    pub(crate) fn frame(&self) -> u64 {
        self.retirement.begun.load(Ordering::Acquire)
    }

    pub(crate) fn begin_frame(&self) {
        self.retirement.begun.fetch_add(1, Ordering::AcqRel);
    }

    pub(crate) fn has_finished(&self, frame: u64) -> bool {
        frame <= self.retirement.finished.load(Ordering::Acquire)
    }

    /// # Safety
    ///
    /// The GPU has finished with `frame` and all before it.
    pub(crate) unsafe fn frames_finished(&self, frame: u64) {
        self.retirement.finished.fetch_max(frame.min(self.frame()), Ordering::AcqRel);
        self.collect(&mut self.retirement.queue.lock());
    }

    fn collect(&self, queue: &mut VecDeque<Retired>) {
        while let Some(retired) = queue.pop_front_if(|retired| self.has_finished(retired.frame)) {
            // SAFETY: its owner is gone, and the frames that were begun before that have finished.
            unsafe { (retired.destroy)(&self.raw, retired.handle) };
            if let Some(memory) = retired.memory {
                self.allocator.lock().free(memory);
            }
        }
    }
}

/// A Vulkan object, with the memory that is bound to it, if any.
#[derive(Debug)]
pub(crate) struct Owned<H: Object> {
    handle: H,
    pub(crate) memory: Option<Memory>,
    pub(crate) device: Arc<Device>,
}

impl<H: Object> Owned<H> {
    /// Takes over and names what a creation call on `device` returned.
    pub(crate) fn new(
        device: &Arc<Device>,
        name: &str,
        created: Result<H, vk::Result>,
    ) -> Result<Self, Error> {
        let handle = created.during(H::CREATE)?;
        device.name(handle, name);
        Ok(Self { handle, memory: None, device: device.clone() })
    }
}

impl<H: Object> Deref for Owned<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}

impl<H: Object> Drop for Owned<H> {
    fn drop(&mut self) {
        let mut queue = self.device.retirement.queue.lock();
        queue.push_back(Retired {
            frame: self.device.frame(),
            handle: self.handle.as_raw(),
            destroy: H::DESTROY,
            memory: self.memory.take(),
        });
        self.device.collect(&mut queue);
    }
}
