//! Reads back which primitives a view saw, for statistics and tests.

use framewright::packet::BlendedPrimitive;
use framewright::scene::ViewId;
use framewright_shaders::internal::{BatchRange, DrawCommand};

use super::Renderer;
use super::batches::COMMAND_BYTES;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::readback::Readback;

/// The result of culling one view, which can be looked at once its frame has finished.
#[derive(Debug)]
pub struct VisibleReadback {
    commands: Readback,
    instances: Readback,
    ranges: Vec<BatchRange>,
    blended: Vec<BlendedPrimitive>,
}

impl VisibleReadback {
    /// The indices of the primitives that passed, in ascending order, or `None` while the frame
    /// is unfinished.
    pub fn indices(&self) -> Option<Vec<u32>> {
        let (commands, instances) =
            (self.commands.to_vec::<[DrawCommand; 2]>()?, self.instances.to_vec()?);
        let mut indices: Vec<u32> = self.blended.iter().map(BlendedPrimitive::index).collect();
        for (range, pair) in
            self.ranges.iter().zip(commands).filter(|(range, _)| range.capacity > 0)
        {
            let ids = &instances[range.first as usize..][..range.capacity as usize];
            let [ordinary, mirrored] = pair.map(|command| command.instance_count as usize);
            indices.extend(ids.iter().take(ordinary).chain(ids.iter().rev().take(mirrored)));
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
        let commands =
            Readback::new(frame, 2 * COMMAND_BYTES * self.batch_draws.ranges.len() as u64)?;
        let instances = Readback::new(frame, 4 * u64::from(self.batch_draws.instances))?;
        commands.record_from(frame, &buffers.commands);
        instances.record_from(frame, &buffers.instances);
        let blended = self.batch_draws.blend_order[view.blended.clone()].to_vec();
        Ok(VisibleReadback {
            commands,
            instances,
            ranges: self.batch_draws.ranges.to_vec(),
            blended,
        })
    }
}
