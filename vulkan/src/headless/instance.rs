//! Loads Vulkan, and makes an instance and a device with no surface.

use std::ffi::CStr;

use ash::ext::{debug_utils, descriptor_indexing, layer_settings, validation_features};
use ash::khr::{self, portability_enumeration, portability_subset};
use ash::vk;

use super::{HeadlessDesc, ValidationLog};
use crate::base::error::{During, Error};
use crate::base::gpu::Requirements;

const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const SURFACES: [&CStr; 6] = [
    khr::surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    khr::xcb_surface::NAME,
    khr::xlib_surface::NAME,
    ash::ext::metal_surface::NAME,
];

pub(super) struct Instance {
    pub(super) raw: ash::Instance,
    pub(super) has_debug_utils: bool,
    messenger: vk::DebugUtilsMessengerEXT,
    pub(super) log: ValidationLog,
    pub(super) entry: ash::Entry,
}

fn has(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

impl Instance {
    fn new(desc: &HeadlessDesc) -> Result<Self, Error> {
        // SAFETY: this runs the system's Vulkan loader, which any Vulkan program must trust.
        let entry =
            unsafe { ash::Entry::load() }.map_err(|error| Error::NoDevice(error.to_string()))?;
        // SAFETY: the call has no preconditions.
        let extensions_of = |layer| unsafe { entry.enumerate_instance_extension_properties(layer) };
        let mut offered = extensions_of(None).during("vkEnumerateInstanceExtensionProperties")?;
        let mut wanted = vec![portability_enumeration::NAME];
        wanted.extend(SURFACES.iter().filter(|_| desc.presentation));
        if desc.validate {
            offered.extend(extensions_of(Some(LAYER)).map_err(|_| Error::NoValidationLayer)?);
            wanted.push(debug_utils::NAME);
        }
        // The settings extension is not named here: a recent layer reads its settings without it,
        // and an old loader refuses the name.
        let takes_settings = desc.validate && has(&offered, layer_settings::NAME);
        if desc.validate && !takes_settings {
            wanted.push(validation_features::NAME);
        }
        wanted.retain(|name| has(&offered, name));
        let extensions: Vec<_> = wanted.iter().map(|name| name.as_ptr()).collect();

        let application = vk::ApplicationInfo::default()
            .engine_name(c"Framewright")
            .api_version(desc.api_version());
        let layers = [LAYER.as_ptr()];
        let settings = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(turned_on);
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&[
            vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION,
        ]);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions)
            .enabled_layer_names(&layers[..usize::from(desc.validate)]);
        if wanted.contains(&portability_enumeration::NAME) {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        if takes_settings {
            info = info.push_next(&mut settings);
        } else if wanted.contains(&validation_features::NAME) {
            info = info.push_next(&mut features);
        }

        // SAFETY: every extension and layer that is named is on offer.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
            vk::Result::ERROR_LAYER_NOT_PRESENT => Error::NoValidationLayer,
            _ => Error::NoDevice(format!("vkCreateInstance: {result}")),
        })?;
        let (has_debug_utils, messenger) =
            (wanted.contains(&debug_utils::NAME), Default::default());
        let mut instance =
            Self { raw, has_debug_utils, messenger, log: ValidationLog::default(), entry };
        if desc.validate {
            let info = instance.log.messenger();
            // SAFETY: the layer offers the extension, and the log outlives the messenger.
            let created =
                unsafe { instance.debug_utils().create_debug_utils_messenger(&info, None) };
            instance.messenger = created.during("vkCreateDebugUtilsMessengerEXT")?;
        }
        Ok(instance)
    }

    fn debug_utils(&self) -> debug_utils::Instance {
        debug_utils::Instance::new(&self.entry, &self.raw)
    }

    /// Whether a device that has the extension for descriptor indexing has what tables of textures need.
    fn can_index(&self, physical: vk::PhysicalDevice) -> bool {
        let mut offered = vk::PhysicalDeviceDescriptorIndexingFeatures::default();
        let mut chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut offered);
        // SAFETY: the physical device is the instance's, and has the extension.
        unsafe { self.raw.get_physical_device_features2(physical, &mut chain) };
        let needed = [
            chain.features.shader_sampled_image_array_dynamic_indexing,
            offered.shader_sampled_image_array_non_uniform_indexing,
            offered.descriptor_binding_partially_bound,
            offered.descriptor_binding_sampled_image_update_after_bind,
            offered.descriptor_binding_update_unused_while_pending,
        ];
        !needed.contains(&vk::FALSE)
    }

    /// The fastest kind of device that will do, and its queue family.
    fn choose(&self, requirements: &Requirements) -> Result<(vk::PhysicalDevice, u32), Error> {
        use vk::PhysicalDeviceType as Kind;
        // SAFETY: the instance is alive.
        let devices = unsafe { self.raw.enumerate_physical_devices() }
            .map_err(|result| Error::NoDevice(format!("vkEnumeratePhysicalDevices: {result}")))?;
        let mut objection = String::from("none was found");
        let candidates = devices.into_iter().filter_map(|device| {
            // SAFETY: the device is the instance's.
            let (properties, families) = unsafe {
                let families = self.raw.get_physical_device_queue_family_properties(device);
                (self.raw.get_physical_device_properties(device), families)
            };
            requirements.check(&properties).map_err(|error| objection = error.to_string()).ok()?;
            let family =
                families.iter().position(|it| it.queue_flags.contains(requirements.queue_flags))?;
            let kinds = [Kind::VIRTUAL_GPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU];
            let speed = kinds.iter().position(|&kind| kind == properties.device_type);
            Some((speed, device, family as u32))
        });
        let best = candidates.min_by_key(|(speed, ..)| std::cmp::Reverse(*speed));
        best.map(|(_, device, family)| (device, family)).ok_or(Error::NoDevice(objection))
    }
}

fn turned_on(name: &'static CStr) -> vk::LayerSettingEXT<'static> {
    let setting = vk::LayerSettingEXT::default().layer_name(LAYER).setting_name(name);
    let on: &'static vk::Bool32 = &vk::TRUE;
    let p_values = std::ptr::from_ref(on).cast();
    vk::LayerSettingEXT { ty: vk::LayerSettingTypeEXT::BOOL32, value_count: 1, p_values, ..setting }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device, which holds the instance, has been destroyed.
        unsafe {
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                self.debug_utils().destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

/// A device with one queue, and its instance.
pub(super) struct OwnDevice {
    pub(super) raw: ash::Device,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) features: vk::PhysicalDeviceFeatures,
    pub(super) draw_indirect_count: bool,
    pub(super) descriptor_indexing: bool,
    pub(super) family: u32,
    pub(super) queue: vk::Queue,
    pub(super) name: String,
    pub(super) instance: Instance,
}

impl OwnDevice {
    pub(super) fn new(desc: &HeadlessDesc) -> Result<Self, Error> {
        let instance = Instance::new(desc)?;
        let requirements =
            Requirements { api_version: desc.api_version(), ..Requirements::default() };
        let (physical, family) = instance.choose(&requirements)?;
        // SAFETY: the physical device is the instance's.
        let (properties, offered) = unsafe {
            let offered = instance.raw.enumerate_device_extension_properties(physical);
            (instance.raw.get_physical_device_properties(physical), offered)
        };
        let offered = offered.during("vkEnumerateDeviceExtensionProperties")?;
        let portability = has(&offered, portability_subset::NAME);
        let is_optional = |name| desc.optional_features && has(&offered, name);
        let draw_indirect_count = is_optional(khr::draw_indirect_count::NAME);
        let descriptor_indexing =
            is_optional(descriptor_indexing::NAME) && instance.can_index(physical);
        let extensions = requirements
            .extensions
            .iter()
            .copied()
            .chain(desc.presentation.then_some(khr::swapchain::NAME))
            .chain(draw_indirect_count.then_some(khr::draw_indirect_count::NAME))
            .chain(descriptor_indexing.then_some(descriptor_indexing::NAME))
            .chain(portability.then_some(portability_subset::NAME));
        let extensions: Vec<_> = extensions.map(CStr::as_ptr).collect();

        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let mut features = desc.features;
        if desc.optional_features {
            // SAFETY: the physical device is the instance's.
            let offered = unsafe { instance.raw.get_physical_device_features(physical) };
            features.shader_int64 |= offered.shader_int64;
            features.texture_compression_bc |= offered.texture_compression_bc;
            features.texture_compression_etc2 |= offered.texture_compression_etc2;
            features.texture_compression_astc_ldr |= offered.texture_compression_astc_ldr;
            features.multi_draw_indirect |= offered.multi_draw_indirect;
            features.draw_indirect_first_instance |= offered.draw_indirect_first_instance;
            features.shader_sampled_image_array_dynamic_indexing |=
                vk::Bool32::from(descriptor_indexing);
        }
        let mut indexing = vk::PhysicalDeviceDescriptorIndexingFeatures::default()
            .shader_sampled_image_array_non_uniform_indexing(true)
            .descriptor_binding_partially_bound(true)
            .descriptor_binding_sampled_image_update_after_bind(true)
            .descriptor_binding_update_unused_while_pending(true);
        // Vulkan allows only one of these two structures.
        let mut of_1_2 = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .draw_indirect_count(draw_indirect_count)
            .descriptor_indexing(descriptor_indexing)
            .shader_sampled_image_array_non_uniform_indexing(descriptor_indexing)
            .descriptor_binding_partially_bound(descriptor_indexing)
            .descriptor_binding_sampled_image_update_after_bind(descriptor_indexing)
            .descriptor_binding_update_unused_while_pending(descriptor_indexing);
        let mut of_1_3 = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features);
        if desc.vulkan_1_3 {
            info = info.push_next(&mut of_1_2).push_next(&mut of_1_3);
        } else if descriptor_indexing {
            info = info.push_next(&mut indexing);
        }
        // SAFETY: the family, the extensions and the optional features are the device's, and 1.3
        // requires the other two.
        let (raw, queue) = unsafe {
            let raw = instance.raw.create_device(physical, &info, None).during("vkCreateDevice")?;
            let queue = raw.get_device_queue(family, 0);
            (raw, queue)
        };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into();
        Ok(Self {
            raw,
            physical,
            features,
            draw_indirect_count,
            descriptor_indexing,
            family,
            queue,
            name,
            instance,
        })
    }
}

impl Drop for OwnDevice {
    fn drop(&mut self) {
        // SAFETY: every object of the device holds on to this, so none is left.
        unsafe { self.raw.destroy_device(None) };
    }
}
