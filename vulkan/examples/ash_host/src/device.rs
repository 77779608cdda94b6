//! The engine's instance, device and allocator.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use framewright_vulkan::Requirements;
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::gpu_allocator::{MemoryLocation, vulkan as memory};

pub struct Device {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub raw: ash::Device,
    pub family: u32,
    pub queue: vk::Queue,
    pub allocator: ManuallyDrop<Arc<Mutex<memory::Allocator>>>,
    _loader: ash::Entry,
}

impl Device {
    pub fn new() -> Result<Self> {
        let needs = Requirements::default();
        // SAFETY: each handle comes from the one before it, and only what is on offer is asked for.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(needs.api_version);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&info, None)?;
            let suitable = instance.enumerate_physical_devices()?.into_iter().find_map(|device| {
                needs.check(&instance.get_physical_device_properties(device)).ok()?;
                let families = instance.get_physical_device_queue_family_properties(device);
                let family =
                    families.iter().position(|it| it.queue_flags.contains(needs.queue_flags));
                Some((device, family? as u32))
            });
            let (physical, family) = suitable.context("no Vulkan device will do")?;

            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let extensions: Vec<_> = needs.extensions.iter().map(|name| name.as_ptr()).collect();
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&needs.features)
                .enabled_extension_names(&extensions);
            let raw = instance.create_device(physical, &info, None)?;
            let allocator = memory::Allocator::new(&memory::AllocatorCreateDesc {
                instance: instance.clone(),
                device: raw.clone(),
                physical_device: physical,
                debug_settings: Default::default(),
                buffer_device_address: false,
                allocation_sizes: Default::default(),
            })?;
            let allocator = ManuallyDrop::new(Arc::new(Mutex::new(allocator)));
            let queue = raw.get_device_queue(family, 0);
            Ok(Self { instance, physical, raw, family, queue, allocator, _loader: loader })
        }
    }

    /// Memory that lasts as long as the device.
    pub fn allocate(
        &self,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
    ) -> Result<memory::Allocation> {
        Ok(self.allocator.lock().unwrap().allocate(&memory::AllocationCreateDesc {
            name: "the engine's own",
            requirements,
            location,
            linear: location != MemoryLocation::GpuOnly,
            allocation_scheme: memory::AllocationScheme::GpuAllocatorManaged,
        })?)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: `Frames` drops this last, and the allocator goes before its device.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
