//! What one view needs to be culled and drawn: its constants, its buffers and its descriptor sets.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;
use framewright::glam::DMat4;
use framewright::scene::ViewId;
use framewright_shaders::internal::{
    Candidate, CullConstants, DrawCommand, ListHeader, ViewConstants, VisibleGroup,
};

use super::kernels::{KERNELS, Kernel};
use crate::base::buffer::Buffer;
use crate::base::descriptors::DescriptorSet;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::memory::MemoryUse;
use crate::base::staging::Staged;

pub(super) const COMMAND_BYTES: u64 = size_of::<DrawCommand>() as u64;
pub(super) const HEADER_BYTES: u64 = size_of::<ListHeader>() as u64;

/// How much a view's buffers must hold, beyond what its [`CullConstants`] say.
#[derive(Clone, Copy, Debug)]
pub(super) struct ViewSizes {
    pub(super) candidates: u64,
    pub(super) groups: u64,
    pub(super) entries: u64,
    /// The greater of the numbers of primitives and of instance records.
    pub(super) indices: u64,
}

/// The buffers that one view keeps from frame to frame. `cull_layout.wgsl` says what they hold.
#[derive(Debug)]
pub(crate) struct ViewBuffers {
    /// A [`ViewConstants`].
    pub(crate) constants: Buffer,
    /// The frame that last used those, and earlier buffers for them, each with its own last frame.
    constants_frame: u64,
    spare_constants: VecDeque<(u64, Buffer)>,
    pub(super) candidates: Buffer,
    pub(super) visible_groups: Buffer,
    pub(super) bits: Buffer,
    pub(super) commands: Buffer,
    pub(super) counts: Buffer,
    /// The instance list: where each command's entries begin, and then the entries.
    pub(super) list: Buffer,
    pub(super) history: Buffer,
    /// The view whose occlusion `history` holds, or `None` if it holds rubbish.
    pub(super) history_of: Option<ViewId>,
    /// A history that has been outgrown, and that the next recorded frame copies.
    pub(super) old_history: Option<(ViewId, Buffer)>,
}

/// How many words of `counts` each phase has. After those of all phases comes a word of all ones.
pub(super) fn count_words(constants: &CullConstants) -> u64 {
    u64::from(constants.counted_draws) + 33 * u64::from(constants.slots / 1024 + 1)
}

fn storage(device: &Arc<Device>, name: &str, bytes: u64) -> Result<Buffer, Error> {
    Buffer::storage(device, name, bytes, vk::BufferUsageFlags::INDIRECT_BUFFER)
}

fn constants(device: &Arc<Device>) -> Result<Buffer, Error> {
    let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
    Buffer::new(device, "view", size_of::<ViewConstants>() as u64, usage, MemoryUse::Device)
}

impl ViewBuffers {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let empty = || storage(device, "culling", 0);
        Ok(Self {
            constants: constants(device)?,
            constants_frame: 0,
            spare_constants: VecDeque::new(),
            candidates: empty()?,
            visible_groups: empty()?,
            bits: empty()?,
            commands: empty()?,
            counts: empty()?,
            list: empty()?,
            history: empty()?,
            history_of: None,
            old_history: None,
        })
    }

    /// Takes a buffer for the constants that no unfinished frame reads. Fragment shaders read those,
    /// so with only one, culling would wait for the last frame's.
    fn renew_constants(&mut self) -> Result<(), Error> {
        let device = self.constants.device().clone();
        if !device.has_finished(self.constants_frame) {
            let spare = self.spare_constants.pop_front_if(|it| device.has_finished(it.0));
            let new = spare.map_or_else(|| constants(&device), |it| Ok(it.1))?;
            self.spare_constants
                .push_back((self.constants_frame, std::mem::replace(&mut self.constants, new)));
        }
        (self.constants.history, self.constants_frame) = (Default::default(), device.frame());
        Ok(())
    }

    /// Replaces the buffers that do not suit these sizes.
    pub(super) fn fit(&mut self, constants: &CullConstants, sizes: ViewSizes) -> Result<(), Error> {
        if !self.constants.device().reader_stages.contains(vk::PipelineStageFlags::ALL_COMMANDS) {
            self.renew_constants()?;
        }
        let device = self.constants.device();
        let [phases, words, commands, list_start] =
            [constants.phases, constants.phase_words, constants.commands, constants.list_start]
                .map(u64::from);
        let copies = phases * if constants.counted_draws > 0 { 3 } else { 2 };
        let list = |item: usize, count: u64| HEADER_BYTES + item as u64 * count;
        let blocks = words / u64::from(CullConstants::SCAN_BLOCK);
        for (buffer, name, bytes) in [
            (
                &mut self.candidates,
                "a view's candidates",
                list(size_of::<Candidate>(), sizes.candidates + 1),
            ),
            (
                &mut self.visible_groups,
                "a view's groups",
                list(size_of::<VisibleGroup>(), sizes.groups),
            ),
            (&mut self.bits, "a view's visibility", 4 * phases * (2 * words + blocks)),
            (&mut self.commands, "a view's draws", COMMAND_BYTES * copies * commands),
            (&mut self.counts, "a view's draw counts", 4 * (phases * count_words(constants) + 1)),
            (&mut self.list, "a view's instance list", 4 * list_start + 8 * (sizes.entries + 1)),
        ] {
            if let Some(new) = buffer.replacement(bytes, || storage(device, name, bytes))? {
                *buffer = new;
            }
        }

        let bytes = if phases > 1 { 4 * (sizes.indices / 16 + 1) } else { 0 };
        if let Some(new) =
            self.history.replacement(bytes, || storage(device, "occlusion", bytes))?
        {
            let old = std::mem::replace(&mut self.history, new);
            self.old_history =
                self.history_of.take().map(|id| (id, old)).or(self.old_history.take());
        }
        Ok(())
    }
}

/// One view in the current frame.
#[derive(Debug)]
pub(crate) struct PreparedView {
    pub(crate) id: ViewId,
    /// The place of its camera.
    pub(crate) position: framewright::glam::DVec3,
    pub(crate) clip_from_relative: DMat4,
    /// Of the scene's layout.
    pub(crate) scene_set: DescriptorSet,
    /// Of the layout for draws.
    pub(crate) draw_set: DescriptorSet,
    /// Present if the host has a test for the view.
    pub(super) test_set: Option<DescriptorSet>,
    /// The set of each kernel that has work.
    pub(super) kernel_sets: [Option<DescriptorSet>; KERNELS.len()],
    pub(super) constants: CullConstants,
    /// Its [`ViewConstants`], as far as they are used.
    pub(super) staged: Staged,
    /// The headers with which its candidates and its visible groups start.
    pub(super) headers: [Staged; 2],
    /// Its part of the blend order, and of the blended runs.
    pub(super) blended: Range<usize>,
    pub(super) runs: Range<usize>,
    /// Whether it culls by occlusion, and that has yet to be recorded.
    pub(crate) awaits_occlusion: AtomicBool,
}

impl PreparedView {
    pub(crate) fn has_occlusion(&self) -> bool {
        self.constants.phases > 1
    }

    pub(super) fn runs_kernel(&self, kernel: Kernel) -> bool {
        self.kernel_sets[kernel as usize].is_some()
    }
}
