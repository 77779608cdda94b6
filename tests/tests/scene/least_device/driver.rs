//! A driver that stands between Framewright and the real one, and is as mean as Vulkan allows.
//!
//! It has the least limits, and the memory types of a discrete GPU without resizable BAR. Its new
//! memory is full of rubbish, and any call that makes an object can be told to fail. The validation
//! layer is below it and knows nothing of all that, so it notes what oversteps by itself.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;

use framewright_vulkan::ash::vk::MemoryPropertyFlags as Flags;
use framewright_vulkan::ash::{self, vk};
use framewright_vulkan::headless::{Headless, HeadlessDesc};

use crate::support::Host;

const MAPPED: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
/// Each with its heap. Framewright should use only `SYSTEM` for what it maps.
const MEMORY_TYPES: [(Flags, u32); 4] = [
    (Flags::DEVICE_LOCAL, 0),
    (Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_CACHED.as_raw()), 1),
    (MAPPED, 1),
    (Flags::from_raw(Flags::DEVICE_LOCAL.as_raw() | MAPPED.as_raw()), 2),
];
const SYSTEM: u32 = 2;
const STORAGE_RANGE: u64 = 1 << 27;
const GROUPS: u32 = 65_535;

/// How many commands of some kinds have been recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Commands {
    pub(super) barriers: u32,
    pub(super) dispatches: u32,
    /// The indirect draws with indices.
    pub(super) indexed_draws: u32,
}

pub(super) struct Driver {
    instance: ash::Instance,
    device: ash::Device,
    /// The real memory type that stands for all.
    real_type: u32,
    memory_types: HashMap<vk::DeviceMemory, u32>,
    /// The stages of each storage buffer in a layout.
    storage_buffers: HashMap<vk::DescriptorSetLayout, Vec<vk::ShaderStageFlags>>,
    /// What it says `maxMemoryAllocationSize` is.
    largest_allocation: u64,
    pub(super) offences: Vec<String>,
    pub(super) commands: Commands,
    /// How many objects there are, apart from memory.
    pub(super) objects: usize,
    /// How many more calls succeed before one fails, and the last that has.
    pub(super) fails_after: Option<usize>,
    pub(super) failed: Option<&'static str>,
}

thread_local! {
    static DRIVER: RefCell<Option<Driver>> = const { RefCell::new(None) };
}

/// The driver of this thread's latest [`host`].
pub(super) fn driver<R>(call: impl FnOnce(&mut Driver) -> R) -> R {
    DRIVER.with_borrow_mut(|driver| call(driver.as_mut().unwrap()))
}

impl Driver {
    fn require(&mut self, holds: bool, what: &str) {
        self.offences.extend((!holds).then(|| what.into()));
    }

    /// Makes a call, unless it is the one to fail.
    fn attempt(
        &mut self,
        name: &'static str,
        call: impl FnOnce(&mut Self) -> vk::Result,
    ) -> vk::Result {
        if self.fails_after == Some(0) {
            (self.fails_after, self.failed) = (None, Some(name));
            return vk::Result::ERROR_OUT_OF_HOST_MEMORY;
        }
        self.fails_after = self.fails_after.map(|calls| calls - 1);
        call(self)
    }

    fn check_shader(&mut self, code: &[u32]) {
        const SHADER_AND_IMAGE_QUERY: [u32; 2] = [1, 50];
        let (mut sizes, mut constants, mut shared) = (HashMap::new(), HashMap::new(), 0);
        let mut rest = &code[5..];
        while let Some(&first) = rest.first() {
            let (instruction, later) = rest.split_at((first >> 16) as usize);
            let size = |id| sizes.get(&id).copied().unwrap_or(0);
            match (first & 0xffff, &instruction[1..]) {
                // OpCapability, and OpExecutionMode with LocalSize.
                (17, [it]) => self.require(SHADER_AND_IMAGE_QUERY.contains(it), "a capability"),
                (16, &[_, 17, x, y, z]) => self.require(x * y * z <= 128, "a group's size"),
                // The types: integer and float, vector, array, and pointer.
                (21 | 22, &[id, bits, ..]) => _ = sizes.insert(id, bits / 8),
                (23, &[id, part, count]) => _ = sizes.insert(id, size(part) * count),
                (28, &[id, part, count]) => _ = sizes.insert(id, size(part) * constants[&count]),
                (32, &[id, _, pointee]) => _ = sizes.insert(id, size(pointee)),
                // OpConstant, and OpVariable in Workgroup storage.
                (43, &[_, id, value]) => _ = constants.insert(id, value),
                (59, &[pointer, _, 4, ..]) => shared += size(pointer),
                _ => {}
            }
            rest = later;
        }
        self.require(shared <= 16_384, "maxComputeSharedMemorySize");
    }
}

fn lower(limits: &mut vk::PhysicalDeviceLimits) {
    *limits = vk::PhysicalDeviceLimits {
        max_image_dimension2_d: 4096,
        max_image_array_layers: 256,
        max_uniform_buffer_range: 16_384,
        max_storage_buffer_range: STORAGE_RANGE as u32,
        max_push_constants_size: 128,
        buffer_image_granularity: 131_072,
        max_bound_descriptor_sets: 4,
        // The least is 4, which `Requirements` refuses.
        max_per_stage_descriptor_storage_buffers: 8,
        max_compute_shared_memory_size: 16_384,
        max_compute_work_group_count: [GROUPS; 3],
        max_compute_work_group_invocations: 128,
        max_compute_work_group_size: [128, 128, 64],
        max_draw_indexed_index_value: (1 << 24) - 1,
        max_draw_indirect_count: 1,
        max_sampler_anisotropy: 1.0,
        min_uniform_buffer_offset_alignment: 256,
        min_storage_buffer_offset_alignment: 256,
        non_coherent_atom_size: 256,
        ..*limits
    };
}

/// # Safety
///
/// Unless `count` is zero, `first` points to that many values, which last for `'a`.
unsafe fn items<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller promises `count` values at `first`. A null pointer comes only with a count
    // of zero.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// Replaces entries of a table of functions. In a body, `real` is the one that was there.
macro_rules! replace {
    ($table:ident, $owner:ident.$version:ident, |$it:ident, $real:ident| $(
        fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block
    )*) => {$({
        unsafe extern "system" fn $name($($argument: $type),*) $(-> $result)? {
            driver(|$it| {
                let $real = $it.$owner.$version().$name;
                // SAFETY: the pointers are as Vulkan requires of the call that this stands in for.
                unsafe { $body }
            })
        }
        $table.$name = $name;
    })*};
}

type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

/// Counts the objects of some kinds, lets their making fail, and shows each one made to a check.
macro_rules! watch {
    ($table:ident, $($create:ident, $destroy:ident, $info:ident, $handle:ident, $check:expr;)*) => {$(
        replace!($table, device.fp_v1_0, |it, real|
            fn $create(device: vk::Device, info: *const vk::$info<'_>, callbacks: Callbacks<'_>, made: *mut vk::$handle) -> vk::Result {
                it.attempt(stringify!($create), |it| {
                    let check: unsafe fn(&mut Driver, &vk::$info<'_>, vk::$handle) = $check;
                    let result = real(device, info, callbacks, made);
                    check(it, &*info, *made);
                    it.objects += 1;
                    result
                })
            }
            fn $destroy(device: vk::Device, handle: vk::$handle, callbacks: Callbacks<'_>) {
                it.objects -= 1;
                real(device, handle, callbacks)
            }
        );
    )*};
}

fn watch_objects(table: &mut ash::DeviceFnV1_0) {
    watch! { table,
        create_buffer, destroy_buffer, BufferCreateInfo, Buffer, |_, _, _| ();
        create_image_view, destroy_image_view, ImageViewCreateInfo, ImageView, |_, _, _| ();
        create_sampler, destroy_sampler, SamplerCreateInfo, Sampler, |_, _, _| ();
        create_descriptor_pool, destroy_descriptor_pool, DescriptorPoolCreateInfo, DescriptorPool, |_, _, _| ();
        create_render_pass, destroy_render_pass, RenderPassCreateInfo, RenderPass, |_, _, _| ();
        create_framebuffer, destroy_framebuffer, FramebufferCreateInfo, Framebuffer, |_, _, _| ();
        create_image, destroy_image, ImageCreateInfo, Image, |it, info, _| {
            it.require(info.extent.width.max(info.extent.height) <= 4096, "maxImageDimension2D");
        };
        create_shader_module, destroy_shader_module, ShaderModuleCreateInfo, ShaderModule, |it, info, _| {
            it.check_shader(items(info.p_code, info.code_size as u32 / 4));
        };
        create_descriptor_set_layout, destroy_descriptor_set_layout, DescriptorSetLayoutCreateInfo, DescriptorSetLayout, |it, info, made| {
            let bindings = items(info.p_bindings, info.binding_count).iter();
            let storage = bindings.filter(|it| it.descriptor_type == vk::DescriptorType::STORAGE_BUFFER);
            it.storage_buffers.insert(made, storage.map(|it| it.stage_flags).collect());
        };
        create_pipeline_layout, destroy_pipeline_layout, PipelineLayoutCreateInfo, PipelineLayout, |it, info, _| {
            let sets = items(info.p_set_layouts, info.set_layout_count);
            let stages = sets.iter().flat_map(|set| &it.storage_buffers[set]);
            let fits = (0..6).all(|bit| stages.clone().filter(|it| it.as_raw() >> bit & 1 == 1).count() <= 8);
            it.require(fits && sets.len() <= 4, "a layout's sets or storage buffers");
            let pushed = items(info.p_push_constant_ranges, info.push_constant_range_count);
            it.require(pushed.iter().all(|it| it.offset + it.size <= 128), "maxPushConstantsSize");
        };
    }
    replace!(table, device.fp_v1_0, |it, real|
        fn create_compute_pipelines(device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const vk::ComputePipelineCreateInfo<'_>, callbacks: Callbacks<'_>, made: *mut vk::Pipeline) -> vk::Result {
            it.attempt("create_compute_pipelines", |_| real(device, cache, count, infos, callbacks, made))
        }
        fn create_graphics_pipelines(device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const vk::GraphicsPipelineCreateInfo<'_>, callbacks: Callbacks<'_>, made: *mut vk::Pipeline) -> vk::Result {
            it.attempt("create_graphics_pipelines", |_| real(device, cache, count, infos, callbacks, made))
        }
        fn allocate_descriptor_sets(device: vk::Device, info: *const vk::DescriptorSetAllocateInfo<'_>, made: *mut vk::DescriptorSet) -> vk::Result {
            it.attempt("allocate_descriptor_sets", |_| real(device, info, made))
        }
    );
}

fn watch_memory(table: &mut ash::DeviceFnV1_0) {
    replace!(table, device.fp_v1_0, |it, real|
        fn get_buffer_memory_requirements(device: vk::Device, buffer: vk::Buffer, needs: *mut vk::MemoryRequirements) {
            real(device, buffer, needs);
            ((*needs).memory_type_bits, (*needs).alignment) = (0b1111, (*needs).alignment.max(256));
        }
        fn get_image_memory_requirements(device: vk::Device, image: vk::Image, needs: *mut vk::MemoryRequirements) {
            real(device, image, needs);
            (*needs).memory_type_bits = 0b0001;
        }
        fn allocate_memory(device: vk::Device, info: *const vk::MemoryAllocateInfo<'_>, callbacks: Callbacks<'_>, made: *mut vk::DeviceMemory) -> vk::Result {
            let size = (*info).allocation_size;
            it.require(size <= it.largest_allocation.max(32 << 20), "maxMemoryAllocationSize");
            let result = real(device, &(*info).memory_type_index(it.real_type), callbacks, made);
            it.memory_types.insert(*made, (*info).memory_type_index);
            if let Ok(memory) = it.device.map_memory(*made, 0, size, Default::default()) {
                memory.cast::<u8>().write_bytes(0xcd, size as usize);
                it.device.unmap_memory(*made);
            }
            result
        }
        fn map_memory(device: vk::Device, memory: vk::DeviceMemory, offset: u64, size: u64, flags: vk::MemoryMapFlags, mapped: *mut *mut c_void) -> vk::Result {
            it.require(it.memory_types[&memory] == SYSTEM, "the type of mapped memory");
            real(device, memory, offset, size, flags, mapped)
        }
        fn bind_buffer_memory(device: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> vk::Result {
            it.attempt("bind_buffer_memory", |_| real(device, buffer, memory, offset))
        }
        fn bind_image_memory(device: vk::Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64) -> vk::Result {
            it.attempt("bind_image_memory", |_| real(device, image, memory, offset))
        }
    );
}

fn watch_commands(table: &mut ash::DeviceFnV1_0) {
    replace!(table, device.fp_v1_0, |it, real|
        fn update_descriptor_sets(device: vk::Device, count: u32, writes: *const vk::WriteDescriptorSet<'_>, copy_count: u32, copies: *const vk::CopyDescriptorSet<'_>) {
            for write in items(writes, count).iter().filter(|it| !it.p_buffer_info.is_null()) {
                let is_storage = write.descriptor_type == vk::DescriptorType::STORAGE_BUFFER;
                let vk::DescriptorBufferInfo { offset, range, .. } = *write.p_buffer_info;
                it.require(offset % 256 == 0, "a descriptor's offset");
                it.require(range <= if is_storage { STORAGE_RANGE } else { 16_384 }, "a descriptor's range");
            }
            real(device, count, writes, copy_count, copies)
        }
        fn cmd_dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
            it.require(x.max(y).max(z) <= GROUPS, "maxComputeWorkGroupCount");
            it.commands.dispatches += 1;
            real(commands, x, y, z)
        }
        fn cmd_dispatch_indirect(commands: vk::CommandBuffer, buffer: vk::Buffer, offset: u64) {
            it.commands.dispatches += 1;
            real(commands, buffer, offset)
        }
        fn cmd_draw_indexed_indirect(commands: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, count: u32, stride: u32) {
            it.commands.indexed_draws += 1;
            real(commands, buffer, offset, count, stride)
        }
        fn cmd_pipeline_barrier(
            commands: vk::CommandBuffer, from: vk::PipelineStageFlags, to: vk::PipelineStageFlags, flags: vk::DependencyFlags,
            count: u32, barriers: *const vk::MemoryBarrier<'_>,
            buffer_count: u32, buffers: *const vk::BufferMemoryBarrier<'_>,
            image_count: u32, images: *const vk::ImageMemoryBarrier<'_>
        ) {
            it.commands.barriers += 1;
            real(commands, from, to, flags, count, barriers, buffer_count, buffers, image_count, images)
        }
    );
}

fn mean_instance(real: &ash::Instance) -> ash::Instance {
    let (mut first, mut second) = (real.fp_v1_0().clone(), real.fp_v1_1().clone());
    replace!(first, instance.fp_v1_0, |it, real|
        fn get_physical_device_properties(physical: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties) {
            real(physical, properties);
            lower(&mut (*properties).limits);
        }
        fn get_physical_device_memory_properties(physical: vk::PhysicalDevice, memory: *mut vk::PhysicalDeviceMemoryProperties) {
            real(physical, memory);
            let memory = &mut *memory;
            let mut types = memory.memory_types_as_slice().iter();
            it.real_type = types.position(|it| it.property_flags.contains(MAPPED)).unwrap() as u32;
            (memory.memory_type_count, memory.memory_heap_count) = (4, 3);
            for (to, (property_flags, heap_index)) in memory.memory_types.iter_mut().zip(MEMORY_TYPES) {
                *to = vk::MemoryType { property_flags, heap_index };
            }
            for (heap, size) in memory.memory_heaps.iter_mut().zip([4 << 30, 4 << 30, 256 << 20]) {
                heap.size = size;
            }
        }
    );
    replace!(second, instance.fp_v1_1, |it, real|
        fn get_physical_device_properties2(physical: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties2<'_>) {
            real(physical, properties);
            lower(&mut (*properties).properties.limits);
            let next = (*properties).p_next.cast::<vk::PhysicalDeviceMaintenance3Properties<'_>>();
            if !next.is_null() && (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES {
                (*next).max_memory_allocation_size = it.largest_allocation;
            }
        }
    );
    ash::Instance::from_parts_1_3(real.handle(), first, second, real.fp_v1_3().clone())
}

/// A validated host whose `Gpu` goes through a new driver. The least that Vulkan allows for the
/// `largest_allocation` is 1 GiB.
pub(super) fn host(largest_allocation: u64) -> Host {
    let desc = HeadlessDesc::default().validate(true).optional_features(false);
    // SAFETY: the handles stay, and the functions lead to the real ones. Only this thread calls them.
    let headless = unsafe {
        Headless::with_gpu(desc, |gpu| {
            let (real, mut table) = (gpu.device, gpu.device.fp_v1_0().clone());
            DRIVER.set(Some(Driver {
                instance: gpu.instance.clone(),
                device: real.clone(),
                real_type: 0,
                memory_types: HashMap::new(),
                storage_buffers: HashMap::new(),
                largest_allocation,
                offences: Vec::new(),
                commands: Commands::default(),
                objects: 0,
                fails_after: None,
                failed: None,
            }));
            [watch_objects, watch_memory, watch_commands].into_iter().for_each(|it| it(&mut table));
            let later = (real.fp_v1_1().clone(), real.fp_v1_2().clone(), real.fp_v1_3().clone());
            let device =
                ash::Device::from_parts_1_3(real.handle(), table, later.0, later.1, later.2);
            gpu.device = Box::leak(device.into());
            gpu.instance = Box::leak(mean_instance(gpu.instance).into());
        })
    };
    Host::around(headless.unwrap())
}
