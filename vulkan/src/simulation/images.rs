//! The images of an effect's arrays, which stay on the GPU and are patched before each round.

use ash::vk;
use framewright::packet::gpu::{GpuEffect, GpuInstance, Run};

use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::error::Error;
use crate::frame::Frame;

/// One seat's part of the buffer, in words.
#[derive(Clone, Copy, Debug, Default)]
struct Home {
    owner: Option<Run>,
    start: u64,
    room: u64,
    /// The size of the image that it holds, or 0.
    size: u32,
}

#[derive(Debug, Default)]
pub(super) struct Images {
    /// As the commands recorded so far leave them.
    buffer: Option<Buffer>,
    homes: Vec<Home>,

    // As the staged frame will.
    next_homes: Vec<Home>,
    /// What takes the buffer's place, and the copies into it.
    next_buffer: Option<Buffer>,
    moves: Vec<vk::BufferCopy>,
    /// For each round, the copies out of staging memory.
    patches: Vec<Vec<vk::BufferCopy>>,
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
        // SAFETY: the frame's contract. The sources are homes in the old buffer or staged patches.
        // Homes do not overlap, and nor do the patches of one tick.
        unsafe { device.cmd_copy_buffer(commands, from, to.raw(), regions) };
    }
}

impl Images {
    /// The buffer that the staged frame's rounds read.
    pub(super) fn buffer(&self) -> Option<&Buffer> {
        self.next_buffer.as_ref().or(self.buffer.as_ref())
    }

    /// Where each seat's image starts in that.
    pub(super) fn starts(&self) -> impl Iterator<Item = u32> {
        self.next_homes.iter().map(|home| home.start as u32)
    }

    /// Finds each seat a home that all of its ticks' images fit in.
    pub(super) fn reserve(
        &mut self,
        frame: &Frame<'_>,
        sent: &GpuEffect,
        seats: &[Option<GpuInstance>],
    ) -> Result<(), Error> {
        self.next_homes.clear();
        self.next_buffer = None;
        self.moves.clear();
        let mut end = self.homes.iter().map(|home| home.start + home.room).max().unwrap_or(0);
        let mut has_outgrown = false;
        for (seat, instance) in seats.iter().enumerate() {
            let owner = instance.as_ref().map(|instance| instance.run);
            let old = self.homes.get(seat).filter(|home| home.owner == owner);
            let mut home = old.copied().unwrap_or(Home { owner, ..Home::default() });
            let ticks = instance.iter().flat_map(|instance| sent.ticks(instance));
            let sizes = ticks.map(|tick| sent.program.split_patches(&sent.words[tick]).1.size);
            let needed = u64::from(sizes.max().unwrap_or(0));
            if needed > home.room {
                home.room = needed + needed / 4;
                has_outgrown |= home.size > 0;
                if home.size == 0 {
                    (home.start, end) = (end, end + home.room);
                }
            }
            self.next_homes.push(home);
        }
        let bytes = 4 * self.next_homes.iter().map(|home| home.room).sum::<u64>();
        let fits = |old: &Buffer| !has_outgrown && 4 * end <= old.size() && old.suits(bytes);
        if self.buffer.as_ref().map_or(bytes == 0, fits) {
            return Ok(());
        }
        let usage = vk::BufferUsageFlags::empty();
        self.next_buffer = Some(Buffer::storage(frame.device(), "effect arrays", bytes, usage)?);
        let mut end = 0;
        for home in &mut self.next_homes {
            self.moves.extend((home.size > 0).then(|| region(home.start, end, home.size.into())));
            (home.start, end) = (end, end + home.room);
        }
        Ok(())
    }

    /// Stages the patches of all ticks, and returns their bytes. `play` gets each tick that can be
    /// played, without its patches, after its round and seat. The others build on an image that
    /// went to another renderer or was lost, and the runtime follows them with a whole one.
    pub(super) fn stage(
        &mut self,
        frame: &mut Frame<'_>,
        sent: &GpuEffect,
        seats: &[Option<GpuInstance>],
        mut play: impl FnMut(usize, usize, &[u32]),
    ) -> Result<u64, Error> {
        let ticks =
            |instance| sent.ticks(instance).map(|it| sent.program.split_patches(&sent.words[it]));
        let all = seats.iter().flatten().flat_map(ticks);
        let (staged, mut memory) = frame.stage_with(all.map(|it| size_of_val(it.1.words)).sum())?;
        let mut from = staged.offset / 4;
        self.staging = staged.buffer;
        self.patches.iter_mut().for_each(Vec::clear);
        for (seat, (instance, home)) in seats.iter().zip(&mut self.next_homes).enumerate() {
            for (round, (tick, patches)) in instance.iter().flat_map(ticks).enumerate() {
                if patches.size != home.size && patches.words.len() != patches.size as usize {
                    home.size = 0;
                    continue;
                }
                home.size = patches.size;
                play(round, seat, tick);
                let bytes = memory.split_off_mut(..size_of_val(patches.words));
                bytes
                    .expect("they were counted")
                    .copy_from_slice(bytemuck::cast_slice(patches.words));
                self.patches.resize_with(self.patches.len().max(round + 1), Vec::new);
                for [start, end] in patches.ranges.iter().map(|range| range.map(u64::from)) {
                    self.patches[round].push(region(from, home.start + start, end - start));
                    from += end - start;
                }
            }
        }
        Ok(staged.range)
    }

    pub(super) fn record_moves(&self, frame: &Frame<'_>) {
        if let Some((old, new)) = self.buffer.as_ref().zip(self.next_buffer.as_ref()) {
            frame.declare([(old, Use::COPY_FROM), (new, Use::COPY_TO)]);
            copy(frame, old.raw(), new, &self.moves);
        }
    }

    pub(super) fn record_patches(&self, frame: &Frame<'_>, round: u32) {
        let patches = self.patches.get(round as usize).filter(|patches| !patches.is_empty());
        if let Some((patches, buffer)) = patches.zip(self.buffer()) {
            frame.declare([(buffer, Use::COPY_TO)]);
            copy(frame, self.staging, buffer, patches);
        }
    }

    /// Takes the staged frame as recorded.
    pub(super) fn commit(&mut self) {
        self.buffer = self.next_buffer.take().or(self.buffer.take());
        self.homes.clone_from(&self.next_homes);
    }
}
