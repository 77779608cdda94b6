//! Builds a depth pyramid from the host's depth buffer, for the tests of occlusion.

use std::sync::Arc;

use ash::vk;
use framewright::glam::{DMat4, DVec4};
use framewright_shaders::internal::{PYRAMID_WGSL, PyramidHeader};

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{Binding, DescriptorSet, STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, Threads};
use crate::base::setters;
use crate::base::staging::Staged;

/// The host's depth buffer, as a view's early phase or its opaque draws have left it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DepthBuffer {
    /// A two-dimensional view of its depth aspect alone.
    pub view: vk::ImageView,
    /// The layout that it is in, which shaders can read.
    pub layout: vk::ImageLayout,
    /// Its format.
    pub format: vk::Format,
    /// Its sample count.
    pub samples: vk::SampleCountFlags,
}

impl DepthBuffer {
    /// A depth buffer with one sample.
    pub fn new(view: vk::ImageView, layout: vk::ImageLayout, format: vk::Format) -> Self {
        Self { view, layout, format, samples: vk::SampleCountFlags::TYPE_1 }
    }

    setters! { samples: vk::SampleCountFlags }

    /// The difference between two neighbouring depths, if the format has fixed steps.
    fn step(&self) -> Result<f64, Error> {
        use vk::Format;
        match self.format {
            Format::D16_UNORM | Format::D16_UNORM_S8_UINT => Ok(1.0 / 65_535.0),
            Format::X8_D24_UNORM_PACK32 | Format::D24_UNORM_S8_UINT => Ok(1.0 / 16_777_215.0),
            Format::D32_SFLOAT | Format::D32_SFLOAT_S8_UINT => Ok(0.0),
            other => Err(Error::Unsupported(format!("{other:?} as a depth buffer"))),
        }
    }
}

/// How a view was drawn into a depth buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Projection {
    pub(crate) clip_from_relative: DMat4,
    pub(crate) reversed_depth: bool,
    pub(crate) viewport: vk::Viewport,
    pub(crate) area: vk::Rect2D,
}

impl Projection {
    /// Refuses an area or a depth buffer that cannot be read. `purpose` is for the message.
    pub(crate) fn check(&self, depth: &DepthBuffer, purpose: &str) -> Result<(), Error> {
        let vk::Rect2D { offset, extent } = self.area;
        let is_sized = [extent.width, extent.height].iter().all(|it| (1..=1 << 15).contains(it));
        if offset.x < 0 || offset.y < 0 || !is_sized {
            return Err(Error::Unsupported(format!("{purpose} in {:?}", self.area)));
        }
        depth.step().map(drop)
    }

    fn sign(&self) -> f64 {
        if self.reversed_depth { -1.0 } else { 1.0 }
    }

    /// From a point that is measured from the camera to a pixel of the area and a key, which is the
    /// depth with the sign that makes it grow with distance.
    pub(crate) fn screen_from_relative(&self) -> DMat4 {
        let vk::Viewport { x, y, width, height, min_depth, max_depth } = self.viewport;
        let [x, y, width, height, near, far] =
            [x, y, width, height, min_depth, max_depth].map(f64::from);
        let [across, down, z, w] = [0, 1, 2, 3].map(|row| self.clip_from_relative.row(row));
        let rows = DMat4::from_cols(
            (across + w) * (width / 2.0) + w * (x - f64::from(self.area.offset.x)),
            (down + w) * (height / 2.0) + w * (y - f64::from(self.area.offset.y)),
            (z * (far - near) + w * near) * self.sign(),
            w,
        );
        rows.transpose()
    }
}

/// How many cells a level has.
fn cells(size: [u32; 2], level: u32) -> [u32; 2] {
    size.map(|pixels| ((pixels - 1) >> (level + 1)) + 1)
}

/// A pyramid's header, and the number of its cells.
fn header(depth: &DepthBuffer, drawn: &Projection) -> Result<(PyramidHeader, u64), Error> {
    let vk::Rect2D { offset, extent } = drawn.area;
    let (corner, size) = ([offset.x, offset.y], [extent.width, extent.height]);
    drawn.check(depth, "testing occlusion")?;
    let (mut starts, mut levels, mut total) = ([0; 15], 0, 0);
    while levels == 0 || levels % 2 == 1 || cells(size, levels - 1).iter().any(|&it| it > 4) {
        starts[levels as usize] = total;
        total += cells(size, levels).iter().product::<u32>();
        levels += 1;
    }

    let (near, sign) = (f64::from(drawn.viewport.min_depth), drawn.sign());
    let [z, w] = [2, 3].map(|row| drawn.clip_from_relative.row(row));
    // Rounding follows the largest term of a depth. That is about 1, except with reversed depth and
    // a distant far plane, where it is the depth itself.
    let length = |row: DVec4| row.truncate().length();
    let largest = (length(z) / length(w)).min(1.0) + near.abs();
    let header = PyramidHeader {
        screen_from_relative: drawn.screen_from_relative().as_mat4().to_cols_array_2d(),
        corner: corner.map(|it| it as u32),
        size,
        sign: sign as f32,
        margin: (depth.step()? + 1e-6 * largest) as f32,
        relative_margin: if drawn.reversed_depth { 1e-5 } else { 0.0 },
        samples: depth.samples.as_raw(),
        levels,
        starts,
    };
    Ok((header, total.into()))
}

/// The layout of the set through which shaders read a pyramid. Each call makes a compatible one.
pub(crate) fn pyramid_layout(device: &Arc<Device>) -> Result<Arc<SetLayout>, Error> {
    SetLayout::new(device, "depth pyramid", vk::ShaderStageFlags::COMPUTE, &[STORAGE])
}

/// A pyramid that has been staged. Its buffer is the builder's, until that stages another.
#[derive(Debug)]
pub(crate) struct StagedPyramid {
    header: PyramidHeader,
    staged: Staged,
    depth_set: DescriptorSet,
    pub(crate) set: DescriptorSet,
}

/// Builds each view's pyramid in turn, in one buffer.
#[derive(Debug)]
pub(crate) struct PyramidBuilder {
    depth_layout: Arc<SetLayout>,
    layout: Arc<SetLayout>,
    /// From a depth buffer with one sample, from one with several, and from the level below. Each
    /// is made when it is first needed.
    pipelines: [Option<ComputePipeline>; 3],
    buffer: Option<Buffer>,
}

const FROM_LEVEL: usize = 2;

impl PyramidBuilder {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let (stage, image) = (vk::ShaderStageFlags::COMPUTE, [vk::DescriptorType::SAMPLED_IMAGE]);
        let depth_layout = SetLayout::new(device, "depth", stage, &image)?;
        let layout = pyramid_layout(device)?;
        Ok(Self { depth_layout, layout, pipelines: Default::default(), buffer: None })
    }

    /// Makes these of its three pipelines, unless they exist.
    pub(crate) fn build(&mut self, kinds: impl IntoIterator<Item = usize>) -> Result<(), Error> {
        let (device, sets) = (&self.layout.raw.device, [*self.depth_layout.raw, *self.layout.raw]);
        for kind in kinds {
            if self.pipelines[kind].is_none() {
                let entry = ["from_depth", "from_samples", "from_level"][kind];
                // SAFETY: the layouts were made for this shader.
                self.pipelines[kind] =
                    Some(unsafe { ComputePipeline::new(device, &sets, PYRAMID_WGSL, entry) }?);
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `depth` is as it says.
    pub(crate) unsafe fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        depth: &DepthBuffer,
        drawn: &Projection,
    ) -> Result<StagedPyramid, Error> {
        let (device, (header, cells)) = (frame.device(), header(depth, drawn)?);
        self.build([usize::from(header.samples > 1), FROM_LEVEL])?;
        // It never shrinks, since views of many sizes take turns in it.
        let bytes = size_of::<PyramidHeader>() as u64 + 4 * cells;
        let buffer = match self.buffer.take_if(|it| it.size() >= bytes) {
            Some(buffer) => buffer,
            None => Buffer::storage(device, "depth pyramid", bytes, vk::BufferUsageFlags::empty())?,
        };
        let whole = self.buffer.insert(buffer).whole();
        let (depth_set, set) = (self.depth_layout.allocate()?, self.layout.allocate()?);
        let image = vk::DescriptorImageInfo::default().image_view(depth.view);
        // SAFETY: the sets are new, and the caller promises that shaders can read the image.
        unsafe {
            depth_set.write(&[Binding::Image(image.image_layout(depth.layout))]);
            set.write(&[Binding::Buffer(whole)]);
        }
        let staged = frame.stage(&[bytemuck::bytes_of(&header)])?;
        Ok(StagedPyramid { header, staged, depth_set, set })
    }

    /// Records the building of the pyramid that was staged last, and returns its buffer.
    ///
    /// # Safety
    ///
    /// Compute shaders can read the depth buffer, which has the area that was staged.
    pub(crate) unsafe fn record(&self, frame: &Frame<'_>, pyramid: &StagedPyramid) -> &Buffer {
        let buffer = self.buffer.as_ref().expect("staging has made it");
        frame.declare([(buffer, Use::COPY_TO)]);
        frame.copy(pyramid.staged, buffer, 0);
        let PyramidHeader { size, samples, levels, .. } = pyramid.header;
        for lower in (0..levels).step_by(2) {
            let kind = if lower == 0 { usize::from(samples > 1) } else { FROM_LEVEL };
            let pipeline = self.pipelines[kind].as_ref().expect("staging has made it");
            let sets = [pyramid.depth_set.raw, pyramid.set.raw];
            let threads = Threads::Items(cells(size, lower + 1).iter().product());
            frame.declare([(buffer, Use::COMPUTE_WRITE)]);
            // SAFETY: the sets are written, the buffer has every cell, and the caller vouches for
            // the depth buffer.
            unsafe { pipeline.dispatch(frame, &sets, &lower.to_ne_bytes(), threads) };
        }
        buffer
    }
}
