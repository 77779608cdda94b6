//! Reads back which primitives a view saw, for statistics and tests.

use framewright::packet::BlendedPrimitive;
use framewright::scene::ViewId;

use super::Renderer;
use super::draws::{COMMAND_BYTES, Span};
use crate::error::Error;
use crate::frame::Frame;
use crate::readback::Readback;

/// The result of culling one view, which can be looked at once its frame has finished.
#[derive(Debug)]
pub struct VisibleReadback {
    commands: Readback,
    instances: Readback,
    spans: Vec<Span>,
    blended: Vec<BlendedPrimitive>,
}

impl VisibleReadback {
    /// The indices of the primitives that passed, in ascending order, or `None` while the frame
    /// is unfinished.
    pub fn indices(&self) -> Option<Vec<u32>> {
        let (commands, instances) =
            (self.commands.to_vec::<[[u32; 5]; 2]>()?, self.instances.to_vec()?);
        let mut indices: Vec<u32> = self.blended.iter().map(BlendedPrimitive::index).collect();
        for (span, pair) in self.spans.iter().zip(commands).filter(|(span, _)| span.room > 0) {
            let room = &instances[span.first as usize..][..span.room as usize];
            let [ordinary, mirrored] = pair.map(|[_, instance_count, ..]| instance_count as usize);
            indices.extend(room.iter().take(ordinary).chain(room.iter().rev().take(mirrored)));
        }
        indices.sort_unstable();
        Some(indices)
    }
}

impl Renderer {
    /// Records a copy of what a view that was prepared in this frame sees.
    pub fn read_visible(
        &self,
        frame: &mut Frame<'_>,
        view: ViewId,
    ) -> Result<VisibleReadback, Error> {
        let (view, buffers) = self.prepared(frame, view)?;
        let commands = Readback::new(frame, 2 * COMMAND_BYTES * self.draws.spans.len() as u64)?;
        let instances = Readback::new(frame, 4 * u64::from(self.draws.instances))?;
        commands.record_from(frame, &buffers.commands);
        instances.record_from(frame, &buffers.instances);
        let blended = self.draws.blend_order[view.blended.clone()].to_vec();
        Ok(VisibleReadback { commands, instances, spans: self.draws.spans.to_vec(), blended })
    }
}
