//! Reads back what a view saw, for statistics and tests.

use framewright::packet::InstanceRange;
use framewright_shaders::internal::{CullConstants, DrawCommand};

use super::view::COMMAND_BYTES;
use super::{Culling, Phase};
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::readback::Readback;

/// A primitive, or one of its instances, that a view draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Visible {
    /// The index of the primitive.
    pub primitive: u32,
    /// The number of the instance within that primitive, if it has instances.
    pub instance: Option<u32>,
    /// Its level of detail, where 0 is the mesh itself.
    pub lod: u32,
}

/// The result of culling one view, which can be looked at once its frame has finished.
#[derive(Debug)]
pub struct VisibleReadback {
    commands: Readback,
    list: Readback,
    /// The index of each command in order of drawing, with its level of detail.
    order: Vec<(u32, u32)>,
    ranges: Vec<InstanceRange>,
}

impl VisibleReadback {
    /// The indices of the primitives that passed, in ascending order, or `None` while the frame
    /// is unfinished. One with instances has passed if any of those has.
    pub fn indices(&self) -> Option<Vec<u32>> {
        let mut indices = Vec::from_iter(self.drawn()?.iter().map(|it| it.primitive));
        indices.sort_unstable();
        indices.dedup();
        Some(indices)
    }

    /// All that passed, in the order in which it is drawn, or `None` while the frame is unfinished.
    pub fn drawn(&self) -> Option<Vec<Visible>> {
        let (commands, list) = (self.commands.to_vec::<DrawCommand>()?, self.list.to_vec::<u32>()?);
        let drawn = self.order.iter().flat_map(|&(index, lod)| {
            let (start, count) = (list[index as usize], commands[index as usize].instance_count);
            let entries = list[start as usize..][..2 * count as usize].as_chunks().0;
            entries.iter().map(move |&[primitive, record]| {
                let first = || self.ranges[primitive as usize].records().start;
                Visible { primitive, instance: (record != u32::MAX).then(|| record - first()), lod }
            })
        });
        Some(drawn.collect())
    }
}

impl Culling {
    pub(crate) fn read_visible(
        &self,
        frame: &Frame<'_>,
        view: usize,
    ) -> Result<VisibleReadback, Error> {
        self.check_phase(view, Phase::All)?;
        let (own, buffers) = (&self.views[view], &self.buffers[view]);
        let CullConstants { phases, commands: count, slots, list_start, .. } = own.constants;
        let entries = self.layout.end.entries + own.blended.len() as u64;
        let commands = Readback::new(frame, COMMAND_BYTES * u64::from(phases * count))?;
        let list = Readback::new(frame, 4 * u64::from(list_start) + 8 * entries)?;
        commands.record_from(frame, &buffers.commands);
        list.record_from(frame, &buffers.list);

        let opaque = self.layout.order.runs(&self.layout.slots.records, 1, |_| false);
        let opaque = Vec::from_iter(opaque.map(|(key, slot)| (slot.start as u32, key.lod)));
        let opaque = (0..phases)
            .flat_map(|it| opaque.iter().map(move |(slot, lod)| (it * count + slot, *lod)));
        let lods = self.blended.runs[own.runs.clone()].iter().map(|run| run.lod);
        let order = opaque.chain(((phases - 1) * count + slots..).zip(lods)).collect();
        Ok(VisibleReadback { commands, list, order, ranges: self.members.instance_ranges.clone() })
    }
}
