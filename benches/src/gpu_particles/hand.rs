//! The baseline: one fountain in hand-written compute, on plain Vulkan.

use std::rc::Rc;

use framewright::packet::ParticleRecord;
use framewright_vulkan::ash::vk;
use framewright_vulkan::gpu_allocator::MemoryLocation;
use framewright_vulkan::shaders::compile_wgsl;

use crate::particles::{DRAG, DT, GRAVITY, LIFETIME, Workload};
use crate::upload::raw::{Context, RawBuffer};

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const SUMS: usize = 3;
const RECORDS: usize = 4;

pub(super) struct Fountain {
    context: Rc<Context>,
    /// The bytes of each buffer, in the order of the shader's bindings.
    sizes: [usize; 6],
    buffers: [RawBuffer; 6],
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    layout: vk::PipelineLayout,
    pipelines: [vk::Pipeline; 4],
    capacity: u32,
    /// Births a second.
    rate: f32,
    /// The fraction of a birth that the last frame left over.
    carry: f32,
    next_id: u32,
    /// Which half of the double buffer holds the live particles: 0 or 1.
    front: u32,
}

impl Fountain {
    pub(super) fn new(context: &Rc<Context>, workload: Workload) -> Self {
        let (capacity, [shortest, longest]) =
            (workload.capacity().next_multiple_of(4096), LIFETIME);
        let source = format!(
            "const CAPACITY = {capacity}u; const DT = {DT}; const GRAVITY = {GRAVITY}; const DRAG = {DRAG};
            const SHORTEST = {shortest}; const LONGEST = {longest}; {}",
            include_str!("hand.wgsl")
        );
        let sizes =
            [64 * capacity, 16 * capacity, capacity / 4, 12 + capacity / 1024, 32 * capacity, 28];
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
        let buffers =
            sizes.map(|size| RawBuffer::new(context, size, usage, MemoryLocation::GpuOnly));
        let device = &context.device;
        // SAFETY: the layout has the shader's six bindings and its push constants, naga has
        // validated the code, and every frame is waited for.
        unsafe {
            let bindings = [0, 1, 2, 3, 4, 5].map(|binding| {
                let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1);
                one.binding(binding).descriptor_type(STORAGE).stage_flags(COMPUTE)
            });
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&info, None).unwrap()];
            let counts = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: 6 }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&counts);
            let pool = device.create_descriptor_pool(&info, None).unwrap();
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
            let set = device.allocate_descriptor_sets(&info.set_layouts(&sets)).unwrap()[0];
            let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
            let infos = buffers.each_ref().map(|buffer| whole.buffer(buffer.raw));
            let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(STORAGE);
            device.update_descriptor_sets(&[write.buffer_info(&infos)], &[]);

            let push = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: 24 }];
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&push);
            let layout = device.create_pipeline_layout(&info.set_layouts(&sets), None).unwrap();
            let pipelines = ["count", "total", "update", "spawn"].map(|entry| {
                let code = compile_wgsl(&source, entry).unwrap_or_else(|error| panic!("{error}"));
                let info = vk::ShaderModuleCreateInfo::default().code(&code);
                let module = device.create_shader_module(&info, None).unwrap();
                let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE);
                let info = vk::ComputePipelineCreateInfo::default().layout(layout);
                let info = [info.stage(stage.module(module).name(c"main"))];
                let made = device.create_compute_pipelines(Default::default(), &info, None);
                device.destroy_shader_module(module, None);
                made.unwrap()[0]
            });
            context.frame(|frame| {
                device.cmd_fill_buffer(frame.raw().1, buffers[SUMS].raw, 0, vk::WHOLE_SIZE, 0);
                Ok(())
            });
            Self {
                context: context.clone(),
                sizes,
                buffers,
                set_layout: sets[0],
                pool,
                set,
                layout,
                pipelines,
                capacity: capacity as u32,
                rate: workload.rate(),
                carry: 0.0,
                next_id: 0,
                front: 0,
            }
        }
    }

    pub(super) fn step(&mut self) {
        self.carry += self.rate * DT;
        let births = self.carry as u32;
        self.carry -= births as f32;
        let [a, b, c] = [self.carry / self.rate, 1.0 / self.rate, (-DRAG * DT).exp()];
        let step = [self.front, births, self.next_id, a.to_bits(), b.to_bits(), c.to_bits()];
        (self.front, self.next_id) = (1 - self.front, self.next_id.wrapping_add(births));
        let groups = [self.capacity / 4096, 1, self.capacity / 128, births.div_ceil(128)];
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)];
        let (point, none) = (vk::PipelineBindPoint::COMPUTE, vk::DependencyFlags::empty());
        let stages = vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::TRANSFER;
        self.context.frame(|frame| {
            let (device, commands) = frame.raw();
            // SAFETY: the set has been written, and the shader stays within `capacity` particles.
            unsafe {
                device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
                let step = bytemuck::bytes_of(&step);
                device.cmd_push_constants(commands, self.layout, COMPUTE, 0, step);
                for (pipeline, groups) in self.pipelines.into_iter().zip(groups) {
                    device.cmd_bind_pipeline(commands, point, pipeline);
                    device.cmd_dispatch(commands, groups, 1, 1);
                    device.cmd_pipeline_barrier(commands, stages, stages, none, &barrier, &[], &[]);
                }
            }
            Ok(())
        });
    }

    pub(super) fn records(&self) -> Vec<ParticleRecord> {
        let [mut sums, mut records] = [SUMS, RECORDS].map(|which| {
            let (usage, location) = (vk::BufferUsageFlags::empty(), MemoryLocation::GpuToCpu);
            let copy = RawBuffer::new(&self.context, self.sizes[which], usage, location);
            self.context.frame(|frame| {
                self.buffers[which].copy_to(frame, &copy);
                Ok(())
            });
            copy
        });
        let count = bytemuck::cast_slice::<_, u32>(sums.bytes())[self.front as usize];
        bytemuck::cast_slice(records.bytes())[..count as usize].to_vec()
    }
}

impl Drop for Fountain {
    fn drop(&mut self) {
        let device = &self.context.device;
        // SAFETY: every frame is waited for, so the GPU has finished with these.
        unsafe {
            self.pipelines.iter().for_each(|&pipeline| device.destroy_pipeline(pipeline, None));
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_pool(self.pool, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
