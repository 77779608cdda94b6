//! Keeps a copy of the host's depth buffer, which particles collide with in the next frame.

use std::sync::Arc;

use ash::vk;
use framewright::glam::{DMat4, DVec3};
use framewright_shaders::internal::{DEPTH_COPY_WGSL, DepthHeader};

use crate::base::barrier::Use;
use crate::base::buffer::{Buffer, fit};
use crate::base::descriptors::{Binding, STORAGE, SetLayout};
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, Threads};
use crate::pyramid::{DepthBuffer, Projection};

/// The most pixels of the copy, across or down.
const MOST_PIXELS: u32 = 1024;

/// All of it is made when it is first needed.
#[derive(Debug, Default)]
pub(crate) struct DepthCopy {
    layout: Option<Arc<SetLayout>>,
    /// From a depth buffer with one sample, and from one with several.
    pipelines: [Option<ComputePipeline>; 2],
    buffer: Option<Buffer>,
    /// The length of the copy, if one has been recorded that no simulation has taken yet.
    words: Option<u64>,
}

/// `None` if the area is too small for any pixel to have neighbours on all sides.
fn header(drawn: &Projection, camera: DVec3) -> Option<DepthHeader> {
    let vk::Rect2D { offset, extent } = drawn.area;
    let stride = extent.width.max(extent.height).div_ceil(MOST_PIXELS).max(1);
    let size = [extent.width, extent.height].map(|pixels| pixels / stride);
    // The middle of each pixel of the copy is that of the pixel which it is taken from.
    let scale = 1.0 / f64::from(stride);
    let shift = 0.5 - (f64::from(stride / 2) + 0.5) * scale;
    let to_copy = DMat4::from_translation(DVec3::new(shift, shift, 0.0))
        * DMat4::from_scale(DVec3::new(scale, scale, 1.0));
    let vk::Viewport { min_depth, max_depth, .. } = drawn.viewport;
    let (sign, far) = if drawn.reversed_depth { (-1.0, -min_depth) } else { (1.0, max_depth) };
    size.iter().all(|&pixels| pixels >= 3).then(|| DepthHeader {
        screen_from_relative: (to_copy * drawn.screen_from_relative()).as_mat4().to_cols_array_2d(),
        camera_high: camera.as_vec3().into(),
        sign,
        camera_low: (camera - camera.as_vec3().as_dvec3()).as_vec3().into(),
        far,
        size,
        first_pixel: [offset.x, offset.y].map(|it| it as u32 + stride / 2),
        stride,
        padding: [0; 3],
    })
}

impl DepthCopy {
    /// Records a copy, in place of any earlier one. After an error there is none.
    ///
    /// # Safety
    ///
    /// The frame is outside a pass. `depth` is as it says, covers the area, and compute shaders can read it.
    pub(crate) unsafe fn record(
        &mut self,
        frame: &mut Frame<'_>,
        depth: &DepthBuffer,
        (drawn, camera): (&Projection, DVec3),
    ) -> Result<(), Error> {
        self.words = None;
        drawn.check(depth, "colliding with the depth")?;
        let Some(header) = header(drawn, camera) else { return Ok(()) };
        let (device, pixels) = (frame.device().clone(), header.size[0] * header.size[1]);
        let (stage, image) = (vk::ShaderStageFlags::COMPUTE, vk::DescriptorType::SAMPLED_IMAGE);
        let layout = match &mut self.layout {
            Some(layout) => layout,
            none => none.insert(SetLayout::new(&device, "depth copy", stage, &[image, STORAGE])?),
        };
        let kind = usize::from(depth.samples.as_raw() > 1);
        let pipeline = match &mut self.pipelines[kind] {
            Some(pipeline) => pipeline,
            none => {
                let (sets, entry) = ([*layout.raw], ["from_depth", "from_samples"][kind]);
                // SAFETY: the layout was made for this shader.
                none.insert(unsafe {
                    ComputePipeline::new(&device, &sets, DEPTH_COPY_WGSL, entry)
                }?)
            }
        };
        let words = DepthHeader::WORDS as u64 + u64::from(pixels);
        fit(&mut self.buffer, &device, "depth copy", 4 * words, Default::default())?;
        let (buffer, set) = (self.buffer.as_ref().expect("it has been made"), layout.allocate()?);
        let image = vk::DescriptorImageInfo::default().image_view(depth.view);
        let image = Binding::Image(image.image_layout(depth.layout));
        // SAFETY: the set is new, and the caller promises that shaders can read the image.
        unsafe { set.write(&[image, Binding::Buffer(buffer.whole())]) };
        let staged = frame.stage(&[bytemuck::bytes_of(&header)])?;
        frame.pass(c"copy depth for particles", |frame| {
            frame.declare([(buffer, Use::COPY_TO)]);
            frame.copy(staged, buffer, 0);
            frame.declare([(buffer, Use::COMPUTE_WRITE)]);
            // SAFETY: the set is written, the buffer has every pixel, and those lie within the area.
            unsafe { pipeline.dispatch(frame, &[set.raw], &[], Threads::Items(pixels)) };
        });
        self.words = Some(words);
        Ok(())
    }

    /// The buffer and the length of a copy that no simulation has taken yet.
    pub(super) fn fresh(&self) -> Option<(&Buffer, u64)> {
        self.buffer.as_ref().zip(self.words)
    }

    /// Notes that a simulation has taken the copy. Its memory stays only if another `is_wanted`.
    pub(super) fn expire(&mut self, is_wanted: bool) {
        self.words = None;
        self.buffer.take_if(|_| !is_wanted);
    }
}
