//! Draws the particles of every sprite renderer as soft dots that face the camera, from far to near.

use bytemuck::{Pod, Zeroable};
use framewright::glam::Vec3;
use framewright::packet::{Blend, ParticleFrame, ParticleGroup, RendererKind};
use framewright::scene::View;

use crate::gpu::Gpu;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sprite {
    /// Relative to the camera, as the includes want it.
    position: Vec3,
    size: f32,
    /// Premultiplied, so that one pipeline serves every way of blending.
    color: [f32; 4],
}

pub struct Sprites {
    pipeline: wgpu::RenderPipeline,
    sprites: Vec<Sprite>,
    buffer: wgpu::Buffer,
}

impl Sprites {
    pub fn new(gpu: &Gpu, shaders: &wgpu::ShaderModule) -> Self {
        let instances = wgpu::VertexBufferLayout {
            array_stride: size_of::<Sprite>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32, 2 => Float32x4],
        };
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let pipeline = gpu.pipeline((shaders, "sprite"), instances, blend);
        Self { pipeline, sprites: Vec::new(), buffer: gpu.buffer(0, wgpu::BufferUsages::VERTEX) }
    }

    pub fn update(&mut self, gpu: &Gpu, particles: &ParticleFrame, camera: &View) {
        self.sprites.clear();
        for group in particles.groups() {
            for renderer in group.renderers().iter().filter(|it| it.layers & camera.layers != 0) {
                if let RendererKind::Sprite { surface, .. } = &renderer.kind {
                    self.gather(group, surface.blend, camera);
                }
            }
        }
        let distance = |sprite: &Sprite| sprite.position.length_squared();
        self.sprites.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        gpu.fill(&mut self.buffer, &self.sprites);
    }

    fn gather(&mut self, group: &ParticleGroup, blend: Blend, camera: &View) {
        let frustum = camera.frustum();
        for span in group.spans().iter().filter(|span| frustum.sees(&span.bounds, f32::INFINITY)) {
            let origin = (span.transform.translation - camera.position).as_vec3();
            let linear = span.transform.linear;
            self.sprites.extend(group.records()[span.particles.clone()].iter().map(|particle| {
                let color = particle.unpack_color();
                let color = match blend {
                    Blend::Additive => (color * color.w).with_w(0.0),
                    Blend::Alpha => (color * color.w).with_w(color.w),
                    _ => color,
                };
                let size = particle.size * linear.x_axis.length();
                Sprite { position: origin + linear * particle.position, size, color: color.into() }
            }));
        }
    }

    pub fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass<'_>, view: &wgpu::Buffer) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &gpu.bind(&self.pipeline, [(0, view)]), &[]);
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..6, 0..self.sprites.len() as u32);
    }
}
