//! What an engine already has: a device, a target and a few helpers. Nothing here knows of Framewright.

use anyhow::{Context, Result};
use bytemuck::Pod;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

/// A row of this is a multiple of 256 bytes, as reading it back needs.
const SIZE: wgpu::Extent3d = wgpu::Extent3d { width: 640, height: 360, depth_or_array_layers: 1 };
const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    color: wgpu::Texture,
    depth: wgpu::Texture,
}

impl Gpu {
    pub async fn new() -> Result<Self> {
        let mut settings = wgpu::InstanceDescriptor::new_without_display_handle();
        settings.flags = wgpu::InstanceFlags::empty().with_env();
        let adapter = wgpu::Instance::new(settings).request_adapter(&Default::default()).await?;
        let (device, queue) = adapter.request_device(&Default::default()).await?;
        let [color, depth] = [COLOR, DEPTH].map(|format| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: SIZE,
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        });
        Ok(Self { device, queue, color, depth })
    }

    pub fn buffer(&self, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes.max(256) as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// Writes `items` from the buffer's start, after replacing it if it is too small.
    pub fn fill<T: Pod>(&self, buffer: &mut wgpu::Buffer, items: &[T]) {
        if size_of_val(items) as u64 > buffer.size() {
            *buffer = self.buffer(size_of_val(items).next_power_of_two(), buffer.usage());
        }
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(items));
    }

    /// The pipeline of the entry points `{name}_vertex` and `{name}_fragment`.
    pub fn pipeline(
        &self,
        (module, name): (&wgpu::ShaderModule, &str),
        vertices: wgpu::VertexBufferLayout<'_>,
        blend: Option<wgpu::BlendState>,
    ) -> wgpu::RenderPipeline {
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(name),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(&format!("{name}_vertex")),
                compilation_options: Default::default(),
                buffers: &[Some(vertices)],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(&format!("{name}_fragment")),
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState { blend, ..COLOR.into() })],
            }),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(blend.is_none()),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            primitive: Default::default(),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Group 0 of a pipeline, with each buffer at its binding.
    pub fn bind<const N: usize>(
        &self,
        pipeline: &wgpu::RenderPipeline,
        buffers: [(u32, &wgpu::Buffer); N],
    ) -> wgpu::BindGroup {
        let entries = buffers.map(|(binding, it)| wgpu::BindGroupEntry {
            binding,
            resource: it.as_entire_binding(),
        });
        let layout = &pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    /// Clears the picture, lets `draw` record a pass, and submits that.
    pub fn pass(&self, draw: impl FnOnce(&mut wgpu::RenderPass<'_>)) {
        fn cleared<T>(value: T) -> wgpu::Operations<T> {
            wgpu::Operations { load: wgpu::LoadOp::Clear(value), store: wgpu::StoreOp::Store }
        }
        let mut encoder = self.device.create_command_encoder(&Default::default());
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.color.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: cleared(wgpu::Color { r: 0.02, g: 0.02, b: 0.04, a: 1.0 }),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth.create_view(&Default::default()),
                depth_ops: Some(cleared(1.0)),
                stencil_ops: None,
            }),
            ..Default::default()
        }));
        self.queue.submit([encoder.finish()]);
    }

    pub fn picture(&self) -> Result<image::RgbaImage> {
        let buffer = &self.buffer((4 * SIZE.width * SIZE.height) as usize, BufferUsages::MAP_READ);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * SIZE.width),
            ..Default::default()
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            self.color.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            SIZE,
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let pixels = buffer.get_mapped_range(..)?.to_vec();
        image::RgbaImage::from_raw(SIZE.width, SIZE.height, pixels)
            .context("the picture is too short")
    }
}
