//! The Vulkan backend.

mod buffer;
mod builder;
mod culling;
mod draw;
mod gpu;
mod headless;
mod indirect;
mod memory;
mod particle_draws;
mod pass;
mod readback;
mod renderer;
mod streaming;

use framewright_vulkan::Error;

crate::status::statuses! {
    Error {
        Error::Allocation { .. } => OutOfMemory,
        Error::Sequence(_) => Sequence,
        Error::OtherGpu | Error::NotPrepared | Error::OcclusionNotTested => Invalid,
        _ => System,
    }
}

/// Vulkan's types, under the names that its own header gives them.
///
/// cbindgen:ignore
mod names {
    pub(super) use framewright_vulkan::ash::vk::{
        Bool32 as VkBool32, Buffer as VkBuffer, BufferUsageFlags as VkBufferUsageFlags,
        CommandBuffer as VkCommandBuffer, DescriptorBufferInfo as VkDescriptorBufferInfo,
        DescriptorSet as VkDescriptorSet, DescriptorSetLayout as VkDescriptorSetLayout,
        Device as VkDevice, DeviceMemory as VkDeviceMemory, DeviceSize as VkDeviceSize,
        Format as VkFormat, ImageLayout as VkImageLayout, ImageView as VkImageView,
        Instance as VkInstance, MemoryRequirements as VkMemoryRequirements,
        PhysicalDevice as VkPhysicalDevice, PhysicalDeviceFeatures as VkPhysicalDeviceFeatures,
        Pipeline as VkPipeline, PipelineCache as VkPipelineCache,
        PipelineColorBlendAttachmentState as VkPipelineColorBlendAttachmentState,
        PipelineLayout as VkPipelineLayout, PipelineStageFlags as VkPipelineStageFlags,
        Rect2D as VkRect2D, RenderPass as VkRenderPass, Result as VkResult,
        SampleCountFlags as VkSampleCountFlagBits, Viewport as VkViewport,
    };

    #[allow(non_camel_case_types)]
    pub(super) type PFN_vkGetInstanceProcAddr =
        Option<framewright_vulkan::ash::vk::PFN_vkGetInstanceProcAddr>;
}
