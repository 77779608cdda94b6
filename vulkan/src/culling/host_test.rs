//! The host's own test, which culling runs on all that lies in a view's frustum.

use std::sync::Arc;

use ash::vk;
use framewright::scene::ViewId;

use super::view::ViewBuffers;
use crate::base::barrier::Use;
use crate::base::descriptors::SetLayout;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{ComputePipeline, MAX_PUSH_BYTES, Threads};
use crate::base::setters;

/// Set 0 is Framewright's, and every device allows four.
const MAX_SETS: usize = 3;

/// The pipeline of a host's culling test, from [`cull_pass`](crate::PipelineBuilder::cull_pass).
#[derive(Debug)]
pub struct CullPass {
    pipeline: ComputePipeline,
    /// How many sets of the host's it has.
    sets: usize,
    /// The pipeline's layout refers to it, and the pass may outlive its renderer.
    _layout: Arc<SetLayout>,
}

impl CullPass {
    /// # Safety
    ///
    /// The shader and the set layouts are valid, and suit each other.
    pub(crate) unsafe fn new(
        layout: &Arc<SetLayout>,
        shader: &[u32],
        set_layouts: &[vk::DescriptorSetLayout],
    ) -> Result<CullPass, Error> {
        if set_layouts.len() > MAX_SETS {
            return Err(Error::Unsupported(format!("a culling test with over {MAX_SETS} sets")));
        }
        let sets = [&[*layout.raw], set_layouts].concat();
        // SAFETY: the first layout is the includes', and the caller vouches for the rest.
        let pipeline = unsafe {
            ComputePipeline::from_spirv(&layout.raw.device, &sets, shader, "culling test")
        }?;
        Ok(CullPass { pipeline, sets: set_layouts.len(), _layout: layout.clone() })
    }
}

/// A test to run for one view, in one frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CullTest<'a> {
    /// The view. With several tests, it draws what passes them all.
    pub view: ViewId,
    /// The test.
    pub pass: &'a CullPass,
    /// The shader's own descriptor sets, numbered from 1. Compute shaders can read what they hold.
    pub sets: &'a [vk::DescriptorSet],
    /// The shader's push constants: whole words, and at most 128 bytes.
    pub constants: &'a [u8],
}

impl<'a> CullTest<'a> {
    /// A test with no sets or constants of its own.
    pub fn new(view: ViewId, pass: &'a CullPass) -> Self {
        Self { view, pass, sets: &[], constants: &[] }
    }

    setters! { sets: &'a [vk::DescriptorSet], constants: &'a [u8] }

    pub(crate) fn check(&self, device: &Device) -> Result<(), Error> {
        device.check_is(self.pass.pipeline.device())?;
        let (sets, bytes) = (self.sets.len(), self.constants.len());
        if sets != self.pass.sets {
            let wanted = self.pass.sets;
            return Err(Error::Unsupported(format!(
                "{sets} sets for a culling test that has {wanted}"
            )));
        }
        if bytes > MAX_PUSH_BYTES || bytes % 4 != 0 {
            return Err(Error::Unsupported(format!("{bytes} bytes of push constants")));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// It has been checked, its sets suit its shader, and `set` binds these buffers.
    pub(super) unsafe fn record(
        &self,
        frame: &Frame<'_>,
        set: vk::DescriptorSet,
        own: &ViewBuffers,
    ) {
        let (candidates, write) = (&own.candidates, Use::COMPUTE_WRITE);
        frame.declare([(candidates, Use::INDIRECT), (candidates, write), (&own.bits, write)]);
        let mut sets = [set; 1 + MAX_SETS];
        sets[1..][..self.sets.len()].copy_from_slice(self.sets);
        let sets = &sets[..1 + self.sets.len()];
        // SAFETY: the caller vouches for the sets and the constants, and the buffers are declared.
        unsafe {
            self.pass.pipeline.dispatch(frame, sets, self.constants, Threads::Indirect(candidates))
        };
    }
}
