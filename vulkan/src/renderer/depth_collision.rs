//! Gives the host's depth buffer to the particles that collide with it.

use super::{DrawDesc, Renderer};
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::pyramid::DepthBuffer;

impl Renderer {
    /// Whether an effect that runs in the last packet has a GPU emitter with `CollideDepth`. If not, a
    /// host can leave out [`capture_depth`](Self::capture_depth) and the barrier before it.
    pub fn wants_depth(&self) -> bool {
        self.simulation.wants_depth
    }

    /// Copies the depth that a view's opaque draws have left, for `CollideDepth` to use in the next
    /// [`prepare`](Self::prepare) and no later one. `desc` has the view, the area and the viewport with
    /// which it was drawn. A second call replaces the first. It does nothing unless the renderer
    /// [wants it](Self::wants_depth).
    ///
    /// # Safety
    ///
    /// The command buffer is outside a pass. `depth` is as it says, covers the area, and lasts until
    /// the frame has finished. A barrier of the host's has made it ready for compute shaders to read.
    pub unsafe fn capture_depth(
        &self,
        frame: &mut Frame<'_>,
        desc: &DrawDesc<'_>,
        depth: &DepthBuffer,
    ) -> Result<(), Error> {
        let index = self.prepared(frame, desc.view)?;
        if !self.wants_depth() {
            return Ok(());
        }
        let view = (&self.projection(index, desc), self.culling.views[index].position);
        // SAFETY: the caller promises the same.
        unsafe { self.simulation.depth.lock().record(frame, depth, view) }
    }
}
