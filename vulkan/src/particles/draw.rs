//! One planned draw of particles, and the calls that record it.

use std::ops::Range;
use std::sync::OnceLock;

use ash::vk;
use framewright_shaders::internal::ParticleConstants;

use super::cull::instance_records;
use super::draw_state::DrawState;
use super::tiles::TileEntries;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{Binding, DescriptorSet};

/// One renderer of one emitter, for all the instances that one view sees.
#[derive(Debug)]
pub(crate) struct Draw {
    /// The index of its view in the packet.
    pub(super) view: usize,
    /// Whether its particles are listed only after its view's occlusion has been tested.
    pub(super) is_late: bool,
    /// The bits of its effect's id.
    pub(crate) effect: u64,
    /// Orders the draws of one effect: the renderer's `order`, its emitter's index in the effect,
    /// and its own index in the emitter.
    pub(crate) rank: (i32, usize, usize),
    /// The mean depth of the spans that the view is expected to see, if there are any. `list_calls`
    /// replaces it with the mean over the effect's draws, so that those stay together.
    pub(super) depth: Option<f64>,
    pub(crate) state: DrawState,
    /// Binds its records, words, instances and lists.
    pub(crate) set: DescriptorSet,
    /// Binds the same, with its style and its textures. The first pass that needs it writes it.
    pub(super) styled_set: OnceLock<DescriptorSet>,
    /// The index of its style.
    pub(super) style: usize,
    pub(super) control_set: DescriptorSet,
    /// For a light renderer, binds the view's constants.
    pub(super) view_set: Option<DescriptorSet>,
    /// The offset of its `DrawControl` in the buffer of controls.
    pub(crate) control: u64,
    /// The source's records and words.
    pub(super) source: [vk::DescriptorBufferInfo; 2],
    /// Its part of the instance records. The renderers of one source share it.
    pub(super) instances: Range<usize>,
    /// Its bytes in the buffer of lists.
    pub(super) lists: Range<u64>,
    /// Present for a ribbon whose tiles stay where they were laid.
    pub(super) tiles: Option<TileEntries>,
}

impl Draw {
    /// What the first four bindings of its sets hold.
    pub(super) fn buffers(&self, instances: &Buffer, lists: &Buffer) -> [Binding; 4] {
        let [records, words] = self.source;
        let instances = instance_records(instances, &self.instances);
        [records, words, instances, part(lists, self.lists.clone())].map(Binding::Buffer)
    }
}

pub(super) fn part(buffer: &Buffer, Range { start, end }: Range<u64>) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { offset: start, range: end - start, ..buffer.whole() }
}

/// One band of a draw, to be recorded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParticleCall<'a> {
    pub(crate) draw: &'a Draw,
    pub(crate) band: u32,
}

impl ParticleCall<'_> {
    /// The index of its command in the draw's control.
    pub(crate) fn command(&self) -> u32 {
        if self.draw.state.constants.has(ParticleConstants::BANDED) { self.band } else { 0 }
    }
}
