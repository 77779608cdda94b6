//! Keeps the GPU's copy of the scene current, and draws it.

use std::collections::HashMap;

use bytemuck::Pod;
use framewright::packet::{Delta, FramePacket, StateRecord, TransformRecord};
use framewright::scene::Vertex;
use wgpu::BufferUsages;

use crate::gpu::Gpu;

/// One of the scene's streams, on the CPU and on the GPU.
struct Mirror<T> {
    records: Vec<T>,
    buffer: wgpu::Buffer,
    /// The changed records, end to end.
    staging: wgpu::Buffer,
}

impl<T: Pod> Mirror<T> {
    fn new(gpu: &Gpu) -> Self {
        let [buffer, staging] =
            [BufferUsages::STORAGE, BufferUsages::COPY_SRC].map(|it| gpu.buffer(0, it));
        Self { records: Vec::new(), buffer, staging }
    }

    /// Uploads only what changed, unless the buffer has to grow.
    fn apply(&mut self, gpu: &Gpu, delta: &Delta<T>) {
        delta.apply_to(&mut self.records);
        if size_of_val(&self.records[..]) as u64 > self.buffer.size() {
            return gpu.fill(&mut self.buffer, &self.records);
        }
        if delta.records().is_empty() {
            return;
        }
        // Each `write_buffer` allocates, so there is one for all the runs, and a copy for each.
        gpu.fill(&mut self.staging, delta.records());
        let (mut encoder, mut from) = (gpu.device.create_command_encoder(&Default::default()), 0);
        for (first, run) in delta.runs() {
            let (to, bytes) = ((first * size_of::<T>()) as u64, size_of_val(run) as u64);
            encoder.copy_buffer_to_buffer(&self.staging, from, &self.buffer, to, bytes);
            from += bytes;
        }
        gpu.queue.submit([encoder.finish()]);
    }
}

struct GpuMesh {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    index_count: u32,
}

pub struct Primitives {
    pipeline: wgpu::RenderPipeline,
    transforms: Mirror<TransformRecord>,
    states: Mirror<StateRecord>,
    colors: Mirror<[f32; 4]>,
    meshes: HashMap<u32, GpuMesh>,
}

impl Primitives {
    pub fn new(gpu: &Gpu, shaders: &wgpu::ShaderModule) -> Self {
        let vertices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
        };
        Self {
            pipeline: gpu.pipeline((shaders, "mesh"), vertices, None),
            transforms: Mirror::new(gpu),
            states: Mirror::new(gpu),
            colors: Mirror::new(gpu),
            meshes: HashMap::new(),
        }
    }

    pub fn update(&mut self, gpu: &Gpu, packet: &FramePacket) {
        if packet.sequence().is_complete() {
            self.meshes.clear();
        }
        for change in packet.meshes() {
            self.meshes.remove(&change.index);
            let Some(mesh) = &change.asset else { continue };
            let [mut vertices, mut indices] =
                [BufferUsages::VERTEX, BufferUsages::INDEX].map(|it| gpu.buffer(0, it));
            gpu.fill(&mut vertices, mesh.vertices());
            gpu.fill(&mut indices, mesh.indices());
            let index_count = mesh.indices().len() as u32;
            self.meshes.insert(change.index, GpuMesh { vertices, indices, index_count });
        }

        let Mirror { records: colors, buffer, .. } = &mut self.colors;
        for change in packet.materials() {
            let Some(material) = &change.asset else { continue };
            colors.resize(colors.len().max(change.index as usize + 1), [0.0; 4]);
            colors[change.index as usize] = material.base_color.into();
        }
        if !packet.materials().is_empty() {
            gpu.fill(buffer, colors);
        }
        self.transforms.apply(gpu, packet.transforms());
        self.states.apply(gpu, packet.states());
    }

    /// One draw for each primitive, whose index is the instance's. A larger scene would be culled,
    /// and drawn by `FramePacket::batches`.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass<'_>,
        view: &wgpu::Buffer,
        lights: &wgpu::Buffer,
    ) {
        let Self { pipeline, transforms, states, colors, meshes } = self;
        let buffers = [
            (0, view),
            (1, &transforms.buffer),
            (3, &states.buffer),
            (5, lights),
            (9, &colors.buffer),
        ];
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &gpu.bind(pipeline, buffers), &[]);
        for (id, state) in (0..).zip(&states.records).filter(|(_, state)| state.is_visible()) {
            let Some(mesh) = state.mesh().and_then(|index| meshes.get(&index)) else { continue };
            pass.set_vertex_buffer(0, mesh.vertices.slice(..));
            pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..mesh.index_count, 0, id..id + 1);
        }
    }
}
