//! Turns a packet into a frame.

use anyhow::Result;
use framewright::packet::{ClipSpace, FramePacket, Sequence};
use framewright_shaders::include;
use framewright_shaders::records::{LightRecord, MAX_LIGHTS};
use wgpu::BufferUsages;

use crate::gpu::Gpu;
use crate::primitives::Primitives;
use crate::sprites::Sprites;

pub struct Painter {
    last_packet: Sequence,
    view: wgpu::Buffer,
    lights: wgpu::Buffer,
    primitives: Primitives,
    sprites: Sprites,
}

impl Painter {
    pub fn new(gpu: &Gpu) -> Self {
        let source = include::scene_wgsl(0) + include_str!("shaders.wgsl");
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let shaders =
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        Self {
            last_packet: Sequence::default(),
            view: gpu.buffer(0, BufferUsages::UNIFORM),
            lights: gpu.buffer(size_of::<[LightRecord; MAX_LIGHTS]>(), BufferUsages::UNIFORM),
            primitives: Primitives::new(gpu, &shaders),
            sprites: Sprites::new(gpu, &shaders),
        }
    }

    pub fn paint(&mut self, gpu: &Gpu, packet: &FramePacket) -> Result<()> {
        // A packet holds only what changed, so none may be missed.
        packet.sequence().follows(self.last_packet)?;
        self.last_packet = packet.sequence();
        self.primitives.update(gpu, packet);

        let Some(view) = packet.views().first() else { return Ok(()) };
        let (clip, mut lights) = (ClipSpace::default().y_up(true), Vec::new());
        gpu.fill(&mut self.view, &[packet.view_records(view, clip, 32, &mut lights)]);
        gpu.fill(&mut self.lights, &lights);
        self.sprites.update(gpu, packet.particles(), &view.view);
        gpu.pass(|pass| {
            self.primitives.draw(gpu, pass, &self.view, &self.lights);
            self.sprites.draw(gpu, pass, &self.view);
        });
        Ok(())
    }
}
