//! The step between a view's two phases, which finds what the first has hidden.

use std::sync::atomic::Ordering;

use super::{DrawDesc, Renderer};
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::pyramid::{DepthBuffer, Projection};

impl Renderer {
    /// Tests a view's primitives, instances and particles against the depth that
    /// [`Phase::Early`](crate::Phase::Early) has left, and lists what the other phases draw. `desc`
    /// has the view, the area and the viewport with which that phase was drawn.
    ///
    /// It does nothing for a view without [occlusion](framewright::scene::View#structfield.occlusion),
    /// or one that has been tested in this frame.
    ///
    /// # Safety
    ///
    /// The command buffer is outside a pass. `depth` is as it says, covers the area, and lasts until
    /// the frame has finished. A barrier of the host's has made it ready for compute shaders to read.
    pub unsafe fn cull_occluded(
        &self,
        frame: &mut Frame<'_>,
        desc: &DrawDesc<'_>,
        depth: &DepthBuffer,
    ) -> Result<(), Error> {
        let index = self.prepared(frame, desc.view)?;
        let view = &self.culling.views[index];
        if !view.awaits_occlusion.load(Ordering::Relaxed) {
            return Ok(());
        }
        let drawn = self.projection(index, desc);
        let mut builder = self.pyramid.lock();
        // SAFETY: the caller promises that `depth` is as it says.
        let staged = unsafe { builder.stage(frame, depth, &drawn) }?;
        frame.pass(c"cull occluded", |frame| {
            // SAFETY: the caller promises that compute shaders can read the area of `depth`.
            let pyramid = (unsafe { builder.record(frame, &staged) }, staged.set.raw);
            self.culling.record_late(frame, index, pyramid);
            self.particles.record_late(frame, index, pyramid);
        });
        view.awaits_occlusion.store(false, Ordering::Relaxed);
        Ok(())
    }

    /// How `desc` draws the prepared view with this index.
    pub(super) fn projection(&self, view: usize, desc: &DrawDesc<'_>) -> Projection {
        Projection {
            clip_from_relative: self.culling.views[view].clip_from_relative,
            reversed_depth: self.clip_space().reversed_depth,
            viewport: desc.viewport_in(self.clip_space()),
            area: desc.area,
        }
    }

    /// Whether a prepared view culls by occlusion, and has yet to be tested in this frame.
    pub(crate) fn awaits_occlusion(&self, view: usize) -> bool {
        self.culling.views[view].awaits_occlusion.load(Ordering::Relaxed)
    }
}
