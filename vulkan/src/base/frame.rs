//! One frame's command buffer, with staging memory, barriers and labelled passes.
//!
//! Work is added to a frame in two steps. *Staging* allocates and fills all that will be needed,
//! may fail, and records nothing. *Recording* cannot fail. So an error never leaves
//! half a frame in the command buffer.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use framewright_jobs::{Scheduler, chunks, chunks_mut};
use framewright_shaders::internal::{Ranges, Records};

use super::barrier::{self, Use};
use super::buffer::Buffer;
use super::device::Device;
use super::error::Error;
use super::gpu::Gpu;
use super::staging::Staged;

/// Below this size, a copy is done before a sleeping worker could wake to help.
const PARALLEL_BYTES: usize = 512 << 10;
/// `memcpy` writes a piece this large past the cache, without first reading what it replaces.
const STREAMING_BYTES: usize = 8 << 20;

/// A record in staging memory, which promises no alignment.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Unaligned<T>(T);

/// Gathers some ranges of `records` into `memory`, in parallel if that is large.
fn fill<S: Records + Sync + ?Sized, U: Pod + Send>(
    scheduler: Option<&Scheduler>,
    (records, ranges): (&S, &Ranges),
    memory: &mut [u8],
    convert: impl Fn(&[S::Record], &mut [Unaligned<U>]) + Sync,
) {
    let scheduler =
        scheduler.filter(|_| ranges.records() * size_of::<S::Record>() >= PARALLEL_BYTES);
    let packed: &mut [Unaligned<U>] = bytemuck::cast_slice_mut(memory);
    let parts = 0..packed.len().div_ceil(Ranges::PART);
    let gather = |(packed, part)| ranges.gather(part, records, packed, &convert);
    match scheduler {
        Some(scheduler) => scheduler.for_each((chunks_mut(packed, Ranges::PART), parts), gather),
        None => packed.chunks_mut(Ranges::PART).zip(parts).for_each(gather),
    }
}

/// A device, and a command buffer that is being recorded.
#[cfg(feature = "renderer")]
pub(crate) type Commands<'a> = (&'a ash::Device, vk::CommandBuffer);

/// A frame that is being recorded into the host's command buffer.
#[derive(Debug)]
pub struct Frame<'a> {
    pub(crate) gpu: &'a mut Gpu,
    pub(crate) commands: vk::CommandBuffer,
}

impl Frame<'_> {
    /// The number to give [`Gpu::frame_finished`]. Frames count from 1.
    pub fn number(&self) -> u64 {
        self.device().frame()
    }

    /// The device and the command buffer, for the host's own commands.
    ///
    /// Framewright binds its own pipelines, descriptor sets and buffers, and restores none.
    pub fn raw(&self) -> (&ash::Device, vk::CommandBuffer) {
        (&self.device().raw, self.commands)
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.gpu.device
    }

    /// Staging memory, to be filled in order and never read.
    pub(crate) fn stage_with(&mut self, bytes: usize) -> Result<(Staged, &mut [u8]), Error> {
        self.gpu.ring.take(&self.gpu.device, bytes)
    }

    /// Stages slices of bytes, end to end.
    pub(crate) fn stage(&mut self, parts: &[&[u8]]) -> Result<Staged, Error> {
        let (staged, mut memory) = self.stage_with(parts.iter().map(|part| part.len()).sum())?;
        for part in parts {
            let (now, later) = memory.split_at_mut(part.len());
            now.copy_from_slice(part);
            memory = later;
        }
        Ok(staged)
    }

    /// Stages some ranges of `records`, end to end, in parallel if they are large.
    pub(crate) fn stage_ranges<T: Pod + Send + Sync>(
        &mut self,
        records: &[T],
        ranges: &Ranges,
    ) -> Result<Staged, Error> {
        let (staged, memory) =
            self.gpu.ring.take(&self.gpu.device, ranges.records() * size_of::<T>())?;
        if let Some(scheduler) = &self.gpu.scheduler
            && let Some(run) = ranges.iter().next().filter(|run| run.len() == ranges.records())
            && memory.len() >= 2 * STREAMING_BYTES
        {
            let run: &[u8] = bytemuck::cast_slice(&records[run.start as usize..run.end as usize]);
            let pieces = (chunks_mut(memory, STREAMING_BYTES), chunks(run, STREAMING_BYTES));
            scheduler.for_each(pieces, |(to, from)| to.copy_from_slice(from));
            return Ok(staged);
        }
        fill(
            self.gpu.scheduler.as_ref(),
            (records, ranges),
            memory,
            |from, to: &mut [Unaligned<T>]| to.copy_from_slice(bytemuck::cast_slice(from)),
        );
        Ok(staged)
    }

    /// Like [`stage_ranges`](Self::stage_ranges), and converts each record.
    pub(crate) fn stage_converted<S: Records + Sync + ?Sized, U: Pod + Send>(
        &mut self,
        records: &S,
        ranges: &Ranges,
        convert: impl Fn(S::Record) -> U + Sync,
    ) -> Result<Staged, Error> {
        let (staged, memory) =
            self.gpu.ring.take(&self.gpu.device, ranges.records() * size_of::<U>())?;
        fill(self.gpu.scheduler.as_ref(), (records, ranges), memory, |from, to| {
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = Unaligned(convert(from)));
        });
        Ok(staged)
    }

    /// Records a pass under a label, between timestamps.
    pub(crate) fn pass<R>(
        &mut self,
        name: &'static CStr,
        record: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let queries = self.gpu.timer.as_mut().and_then(|timer| timer.add_pass(name));
        let timestamp = |frame: &Self, stage, nth| {
            let Some((pool, first)) = queries else { return };
            // SAFETY: the frame is recording, and the query was reset when the frame began.
            unsafe { frame.raw().0.cmd_write_timestamp(frame.commands, stage, pool, first + nth) };
        };
        if let Some(debug) = &self.device().debug {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name);
            // SAFETY: the frame is recording, and the host said that it has the extension.
            unsafe { debug.cmd_begin_debug_utils_label(self.commands, &label) };
        }
        timestamp(self, vk::PipelineStageFlags::TOP_OF_PIPE, 0);
        let result = record(self);
        timestamp(self, vk::PipelineStageFlags::BOTTOM_OF_PIPE, 1);
        if let Some(debug) = &self.device().debug {
            // SAFETY: the frame is recording, and this function opened the label.
            unsafe { debug.cmd_end_debug_utils_label(self.commands) };
        }
        result
    }

    /// Says how the next commands use these buffers, and records the barrier that this needs.
    /// What draws will use is declared before the host begins its render pass.
    pub(crate) fn declare<'b>(&self, uses: impl IntoIterator<Item = (&'b Buffer, Use)>) {
        let (device, commands) = self.raw();
        let uses = uses.into_iter().map(|(buffer, next)| {
            (&buffer.history, next.with_readers(self.device().reader_stages))
        });
        // SAFETY: the frame is recording, and is outside a render pass, since no draw declares anything.
        unsafe { barrier::before_buffers(device, commands, uses) };
    }

    /// Says how the next commands use some levels of some images, and records the one barrier that
    /// this needs.
    #[cfg(feature = "renderer")]
    pub(crate) fn declare_images<'b>(
        &self,
        parts: impl IntoIterator<Item = (&'b super::image::Image, std::ops::Range<u32>)>,
        next: Use,
    ) {
        let levels =
            parts.into_iter().flat_map(|(image, levels)| levels.map(move |it| (image, it)));
        let barriers = levels.filter_map(|(image, level)| {
            barrier::for_image(
                (*image.raw, image.range(level)),
                &image.histories[level as usize],
                next,
            )
        });
        // SAFETY: the frame is recording, and the images are retired only after this frame.
        unsafe { barrier::record_images(self.raw().0, self.commands, barriers) };
    }

    /// The same for the first level of one image.
    #[cfg(feature = "renderer")]
    pub(crate) fn declare_image(&self, image: &super::image::Image, next: Use) {
        self.declare_images([(image, 0..1)], next);
    }

    /// Records a copy of staged bytes into a buffer that has been declared [`Use::COPY_TO`].
    pub(crate) fn copy(&self, from: Staged, to: &Buffer, offset: u64) {
        assert!(offset + from.range <= to.size());
        if from.range > 0 {
            let region =
                vk::BufferCopy { src_offset: from.offset, dst_offset: offset, size: from.range };
            // SAFETY: the frame is recording. Both ends are in range, and outlive the frame.
            unsafe {
                self.raw().0.cmd_copy_buffer(self.commands, from.buffer, to.raw(), &[region])
            };
        }
    }

    /// Records the filling with zeros of a buffer that has been declared [`Use::COPY_TO`].
    pub(crate) fn clear(&self, buffer: &Buffer) {
        self.fill(buffer, 0..buffer.size() / 4, 0);
    }

    /// Records the filling of some words of a buffer that has been declared [`Use::COPY_TO`].
    pub(crate) fn fill(&self, buffer: &Buffer, words: std::ops::Range<u64>, value: u32) {
        assert!(4 * words.end <= buffer.size());
        if !words.is_empty() {
            let (offset, size) = (4 * words.start, 4 * (words.end - words.start));
            // SAFETY: the frame is recording, the words are in range, and every buffer can be a
            // copy's destination.
            unsafe {
                self.raw().0.cmd_fill_buffer(self.commands, buffer.raw(), offset, size, value)
            };
        }
    }

    /// Declares and records a copy of a buffer's first bytes to the start of another.
    pub(crate) fn copy_start(&self, from: &Buffer, to: &Buffer, bytes: u64) {
        assert!(bytes <= from.size());
        self.declare([(from, Use::COPY_FROM), (to, Use::COPY_TO)]);
        self.copy(Staged { range: bytes, ..from.whole() }, to, 0);
    }
}
