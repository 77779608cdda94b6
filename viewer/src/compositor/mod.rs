//! Turns the drawn scene into the picture that is shown: it tone-maps a float scene, and draws the
//! window's overlay on top.

mod memory;
mod pipeline;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable, cast_slice};
use framewright_vulkan::ash::vk::{self, Format};
use framewright_vulkan::headless::{Headless, Offscreen, OffscreenDesc};
use framewright_vulkan::{Frame, Renderer};
use image::RgbaImage;

use memory::{Device, HostBuffer, SampledImage, Source};
use pipeline::Pipeline;

/// The format of a scene whose colours can exceed 1.
pub(crate) const HDR_FORMAT: Format = Format::R16G16B16A16_SFLOAT;
/// How many frames the host may have unfinished, with the one that is being recorded.
pub(crate) const FRAMES_IN_FLIGHT: usize = 2;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    /// From 0 at the picture's top left to 1 at its bottom right.
    pub(crate) position: [f32; 2],
    pub(crate) uv: [f32; 2],
    /// Premultiplied sRGB.
    pub(crate) color: [u8; 4],
}

/// Triangles to draw over the scene.
#[derive(Debug, Default)]
pub(crate) struct Overlay {
    /// Their one texture, in premultiplied sRGB. It is uploaded when it is another `Arc`.
    pub(crate) atlas: Arc<RgbaImage>,
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) indices: Vec<u32>,
    /// Runs of the indices, each with the pixels that it is clipped to: left, top, right and bottom.
    pub(crate) draws: Vec<(Range<u32>, [u32; 4])>,
}

/// The overlay's texture on the device.
struct Atlas {
    source: Arc<RgbaImage>,
    _staging: HostBuffer,
    _image: SampledImage,
}

pub(crate) struct Compositor {
    device: Device,
    /// A copy of the scene, since shaders cannot read an `Offscreen`.
    scene: SampledImage,
    scene_pipeline: Pipeline,
    atlas: Option<Atlas>,
    overlay_pipeline: Pipeline,
    /// The vertices and indices of each frame in flight.
    geometry: [Option<HostBuffer>; FRAMES_IN_FLIGHT],
    /// It holds sRGB values in a `UNORM` format. It keeps the device alive, so it is dropped last.
    pub(crate) output: Offscreen,
}

impl Compositor {
    /// Makes one for a scene that was made from `scene`. It goes to the same thread as `host`, which
    /// has [`FRAMES_IN_FLIGHT`].
    pub(crate) fn new(host: &Headless, renderer: &Renderer, scene: &OffscreenDesc) -> Result<Self> {
        let [width, height] = scene.size;
        let desc = OffscreenDesc::new(width, height).color_format(Format::R8G8B8A8_UNORM);
        let output = Offscreen::new(host, renderer, desc.depth_format(Format::UNDEFINED))?;
        let device = Device::of(host);
        let fragment = if scene.color_format == HDR_FORMAT { "tone_mapped" } else { "plain" };
        // SAFETY: the output has just been made with a render pass, at this size. Every device
        // samples both formats that a scene can have, and the pipeline is new.
        unsafe {
            let scene = SampledImage::new(&device, output.extent(), scene.color_format)?;
            let scene_pipeline = Pipeline::new(&device.raw, &output, fragment)?;
            scene_pipeline.set_image(scene.view);
            let overlay_pipeline = Pipeline::new(&device.raw, &output, "overlay")?;
            let (atlas, geometry) = Default::default();
            Ok(Self { device, scene, scene_pipeline, atlas, overlay_pipeline, geometry, output })
        }
    }

    /// Draws into [`output`](Self::output), at most once in a frame.
    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        scene: &Offscreen,
        overlay: &Overlay,
    ) -> Result<()> {
        const COVER: [[f32; 2]; 3] = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];
        let cover = COVER.map(|position| Vertex { position, ..Zeroable::zeroed() });
        let parts =
            [cast_slice(&cover), cast_slice(&overlay.vertices), cast_slice(&overlay.indices)];
        let geometry = self.upload_geometry(frame, &parts)?;
        if !overlay.draws.is_empty() {
            self.upload_atlas(frame, &overlay.atlas)?;
        }
        let (picture, commands) = (scene.image(frame)?, frame.raw().1);
        let (device, extent) = (&self.device.raw, self.output.extent());
        assert_eq!(scene.extent(), extent);
        // SAFETY: the scene has just been readied for copies, and has the size and format of its
        // copy. Only draws are recorded in the pass, with indices that lie within the geometry.
        unsafe {
            self.scene.fill(commands, Source::Image(picture));
            Ok(self.output.in_pass(frame, |_| {
                device.cmd_bind_vertex_buffers(commands, 0, &[geometry], &[0]);
                device.cmd_set_scissor(commands, 0, &[extent.into()]);
                self.scene_pipeline.bind(commands);
                device.cmd_draw(commands, 3, 1, 0, 0);
                for (indices, clip) in &overlay.draws {
                    let offset = (parts[0].len() + parts[1].len()) as u64;
                    device.cmd_bind_index_buffer(commands, geometry, offset, vk::IndexType::UINT32);
                    device.cmd_set_scissor(commands, 0, &[scissor(*clip, extent)]);
                    self.overlay_pipeline.bind(commands);
                    device.cmd_draw_indexed(commands, indices.len() as u32, 1, indices.start, 3, 0);
                }
                Ok(())
            })?)
        }
    }

    fn upload_geometry(&mut self, frame: &Frame<'_>, parts: &[&[u8]]) -> Result<vk::Buffer> {
        let bytes: usize = parts.iter().map(|part| part.len()).sum();
        let slot = &mut self.geometry[frame.number() as usize % FRAMES_IN_FLIGHT];
        let buffer = match slot.take().filter(|buffer| buffer.capacity >= bytes) {
            Some(buffer) => slot.insert(buffer),
            None => slot.insert(HostBuffer::new(&self.device, 2 * bytes)?),
        };
        // SAFETY: the frame that last used this slot had finished before this one began.
        unsafe { buffer.write(parts) }?;
        Ok(buffer.raw)
    }

    /// The atlas changes only when a letter is first shown, so this can afford to wait for the device.
    fn upload_atlas(&mut self, frame: &Frame<'_>, source: &Arc<RgbaImage>) -> Result<()> {
        if self.atlas.as_ref().is_some_and(|atlas| Arc::ptr_eq(&atlas.source, source)) {
            return Ok(());
        }
        let extent = vk::Extent2D { width: source.width(), height: source.height() };
        assert!([extent.width, extent.height].iter().all(|side| (1..=4096).contains(side)));
        let mut staging = HostBuffer::new(&self.device, source.len())?;
        // SAFETY: every device samples this format at this size. Only this thread uses the queue,
        // and after the wait no frame uses the old atlas. No pass has begun.
        let image = unsafe {
            self.device.raw.device_wait_idle()?;
            staging.write(&[source])?;
            let image = SampledImage::new(&self.device, extent, Format::R8G8B8A8_UNORM)?;
            image.fill(frame.raw().1, Source::Buffer(staging.raw));
            self.overlay_pipeline.set_image(image.view);
            image
        };
        self.atlas = Some(Atlas { source: source.clone(), _staging: staging, _image: image });
        Ok(())
    }
}

impl Drop for Compositor {
    fn drop(&mut self) {
        // SAFETY: only this thread uses the queue. The fields can then be dropped.
        _ = unsafe { self.device.raw.device_wait_idle() };
    }
}

fn scissor([left, top, right, bottom]: [u32; 4], within: vk::Extent2D) -> vk::Rect2D {
    let (right, bottom) = (right.min(within.width), bottom.min(within.height));
    let (left, top) = (left.min(right), top.min(bottom));
    let extent = vk::Extent2D { width: right - left, height: bottom - top };
    vk::Rect2D { offset: vk::Offset2D { x: left as i32, y: top as i32 }, extent }
}
