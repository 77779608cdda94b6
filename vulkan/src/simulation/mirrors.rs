//! The GPU's mirrors of each instance's large arrays. They share one buffer for the effect, and are
//! patched before each substep.

use ash::vk;
use framewright::packet::gpu::{GpuEffect, GpuInstance, InstanceEpoch};

use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::frame::Frame;

/// One instance slot's part of the buffer, in words.
#[derive(Clone, Copy, Debug, Default)]
struct MirrorRange {
    owner: Option<InstanceEpoch>,
    start: u64,
    capacity: u64,
    /// The size of the mirror that it holds, or 0.
    size: u32,
}

#[derive(Debug, Default)]
pub(super) struct Mirrors {
    /// This field and the next are as the recorded commands leave them.
    buffer: Option<Buffer>,
    ranges: Vec<MirrorRange>,

    // The other fields belong to the staged frame.
    next_ranges: Vec<MirrorRange>,
    /// A buffer that replaces `buffer`, if the mirrors no longer fit there.
    next_buffer: Option<Buffer>,
    /// The copies from `buffer` into `next_buffer`.
    moves: Vec<vk::BufferCopy>,
    /// For each substep, the copies out of staging memory.
    patches: Vec<Vec<vk::BufferCopy>>,
    /// The buffer that the patches are staged in.
    staging: vk::Buffer,
}

fn region(from: u64, to: u64, words: u64) -> vk::BufferCopy {
    vk::BufferCopy { src_offset: 4 * from, dst_offset: 4 * to, size: 4 * words }
}

/// Records copies into a buffer that has been declared [`Use::COPY_TO`].
fn copy(frame: &Frame<'_>, from: vk::Buffer, to: &Buffer, regions: &[vk::BufferCopy]) {
    assert!(regions.iter().all(|region| region.dst_offset + region.size <= to.size()));
    if !regions.is_empty() {
        let (device, commands) = frame.raw();
        // SAFETY: the frame is recording. The sources are mirrors in the old buffer or staged patches.
        // Mirrors do not overlap, and nor do the patches of one step.
        unsafe { device.cmd_copy_buffer(commands, from, to.raw(), regions) };
    }
}

impl Mirrors {
    /// The buffer that the staged frame's substeps read.
    pub(super) fn buffer(&self) -> Option<&Buffer> {
        self.next_buffer.as_ref().or(self.buffer.as_ref())
    }

    /// Where each instance slot's mirror starts in [`buffer`](Self::buffer).
    pub(super) fn starts(&self) -> impl Iterator<Item = u32> {
        self.next_ranges.iter().map(|mirror| mirror.start as u32)
    }

    /// Gives each instance slot a range that fits its mirror at every step. If a mirror that holds
    /// data outgrows its range, or the buffer is full, all mirrors move to a new buffer.
    pub(super) fn reserve(
        &mut self,
        frame: &Frame<'_>,
        sent: &GpuEffect,
        instances: &[Option<GpuInstance>],
    ) -> Result<(), Error> {
        self.next_ranges.clear();
        self.next_buffer = None;
        self.moves.clear();
        let mut end =
            self.ranges.iter().map(|mirror| mirror.start + mirror.capacity).max().unwrap_or(0);
        let mut has_outgrown = false;
        for (slot, instance) in instances.iter().enumerate() {
            let owner = instance.as_ref().map(|instance| instance.epoch);
            let old = self.ranges.get(slot).filter(|mirror| mirror.owner == owner);
            let mut mirror =
                old.copied().unwrap_or(MirrorRange { owner, ..MirrorRange::default() });
            let steps = instance.iter().flat_map(|instance| sent.steps_of(instance));
            let sizes = steps.map(|step| sent.program.split_patches(&sent.words[step]).1.size);
            let needed = u64::from(sizes.max().unwrap_or(0));
            if needed > mirror.capacity {
                mirror.capacity = needed + needed / 4;
                has_outgrown |= mirror.size > 0;
                if mirror.size == 0 {
                    (mirror.start, end) = (end, end + mirror.capacity);
                }
            }
            self.next_ranges.push(mirror);
        }
        let bytes = 4 * self.next_ranges.iter().map(|mirror| mirror.capacity).sum::<u64>();
        let fits = |old: &Buffer| !has_outgrown && 4 * end <= old.size() && old.suits(bytes);
        if self.buffer.as_ref().map_or(bytes == 0, fits) {
            return Ok(());
        }
        let usage = vk::BufferUsageFlags::empty();
        self.next_buffer = Some(Buffer::storage(frame.device(), "effect arrays", bytes, usage)?);
        let mut end = 0;
        for mirror in &mut self.next_ranges {
            self.moves
                .extend((mirror.size > 0).then(|| region(mirror.start, end, mirror.size.into())));
            (mirror.start, end) = (end, end + mirror.capacity);
        }
        Ok(())
    }

    /// Stages the patches of all steps, and returns their size in bytes. It calls `accept` with the
    /// substep, the instance slot and the words of each step that can run, without its patches. A
    /// step cannot run if it patches a mirror that went to another renderer or was lost. The
    /// runtime follows such steps with a whole mirror.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        sent: &GpuEffect,
        instances: &[Option<GpuInstance>],
        mut accept: impl FnMut(usize, usize, &[u32]),
    ) -> Result<u64, Error> {
        let steps = |instance| {
            sent.steps_of(instance).map(|it| sent.program.split_patches(&sent.words[it]))
        };
        let all = instances.iter().flatten().flat_map(steps);
        let (staged, mut memory) = frame.stage_with(all.map(|it| size_of_val(it.1.words)).sum())?;
        let mut from = staged.offset / 4;
        self.staging = staged.buffer;
        self.patches.iter_mut().for_each(Vec::clear);
        for (slot, (instance, mirror)) in instances.iter().zip(&mut self.next_ranges).enumerate() {
            for (substep, (step, patches)) in instance.iter().flat_map(steps).enumerate() {
                if patches.size != mirror.size && patches.words.len() != patches.size as usize {
                    mirror.size = 0;
                    continue;
                }
                mirror.size = patches.size;
                accept(substep, slot, step);
                let bytes = memory.split_off_mut(..size_of_val(patches.words));
                bytes
                    .expect("they were counted")
                    .copy_from_slice(bytemuck::cast_slice(patches.words));
                self.patches.resize_with(self.patches.len().max(substep + 1), Vec::new);
                for patch in patches.ranges {
                    let [start, end] = [patch.start, patch.end].map(u64::from);
                    debug_assert!(end <= mirror.capacity, "a patch stays within its mirror");
                    self.patches[substep].push(region(from, mirror.start + start, end - start));
                    from += end - start;
                }
            }
        }
        Ok(staged.range)
    }

    /// How [`record_moves`](Self::record_moves) uses the buffers.
    pub(super) fn move_uses(&self) -> impl Iterator<Item = (&Buffer, Use)> {
        let both = self.buffer.iter().zip(&self.next_buffer);
        both.flat_map(|(old, new)| [(old, Use::COPY_FROM), (new, Use::COPY_TO)])
    }

    pub(super) fn record_moves(&self, frame: &Frame<'_>) {
        if let Some((old, new)) = self.buffer.as_ref().zip(self.next_buffer.as_ref()) {
            copy(frame, old.raw(), new, &self.moves);
        }
    }

    pub(super) fn has_patches(&self, substep: u32) -> bool {
        self.patches.get(substep as usize).is_some_and(|patches| !patches.is_empty())
    }

    /// Records the patches of a substep that has some. The buffer has been declared [`Use::COPY_TO`].
    pub(super) fn record_patches(&self, frame: &Frame<'_>, substep: u32) {
        if let Some(buffer) = self.buffer() {
            copy(frame, self.staging, buffer, &self.patches[substep as usize]);
        }
    }

    /// Makes the staged state the recorded one.
    pub(super) fn commit(&mut self) {
        self.buffer = self.next_buffer.take().or(self.buffer.take());
        self.ranges.clone_from(&self.next_ranges);
    }
}
