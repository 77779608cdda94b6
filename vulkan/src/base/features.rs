//! The optional features with which a view takes few draw commands.

use ash::vk;
use framewright_shaders::internal::MaterialRecord;

/// Which ways of drawing a [`Gpu`](crate::Gpu) uses, given what the host has enabled. The last two
/// need the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawFeatures {
    /// One call draws all the meshes of a material. It takes `multiDrawIndirect` and
    /// `drawIndirectFirstInstance`.
    pub multi_draw: bool,
    /// A call skips the meshes of which nothing is visible.
    pub draw_count: bool,
    /// One call draws many materials.
    pub indexed_materials: bool,
}

/// `vkCmdDrawIndexedIndirectCount`, from its extension or from Vulkan 1.2.
///
/// # Safety
///
/// The device is the instance's.
pub(super) unsafe fn load_draw_count(
    instance: &ash::Instance,
    device: &ash::Device,
) -> Option<vk::PFN_vkCmdDrawIndexedIndirectCount> {
    let names = [c"vkCmdDrawIndexedIndirectCountKHR", c"vkCmdDrawIndexedIndirectCount"];
    // SAFETY: the caller promises that the handles belong together. Both functions have this type.
    names.into_iter().find_map(|name| unsafe {
        let function = instance.get_device_proc_addr(device.handle(), name.as_ptr())?;
        Some(std::mem::transmute::<
            unsafe extern "system" fn(),
            vk::PFN_vkCmdDrawIndexedIndirectCount,
        >(function))
    })
}

/// Whether a shader can have a table of textures, and as many again of the host's own.
///
/// # Safety
///
/// The physical device is the instance's, and has descriptor indexing.
pub(super) unsafe fn has_room_for_tables(
    instance: &ash::Instance,
    physical_device: vk::PhysicalDevice,
) -> bool {
    let mut limits = vk::PhysicalDeviceDescriptorIndexingProperties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
    // SAFETY: the caller promises that the device knows this structure.
    unsafe { instance.get_physical_device_properties2(physical_device, &mut chain) };
    let least = [
        limits.max_per_stage_descriptor_update_after_bind_samplers,
        limits.max_per_stage_descriptor_update_after_bind_sampled_images,
        limits.max_descriptor_set_update_after_bind_samplers,
        limits.max_descriptor_set_update_after_bind_sampled_images,
        limits.max_per_stage_update_after_bind_resources,
    ];
    least.into_iter().all(|limit| limit >= 2 * MaterialRecord::TABLE_SIZE)
}
