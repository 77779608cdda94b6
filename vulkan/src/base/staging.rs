//! The ring through which everything reaches the GPU.
//!
//! `head` and `tail` count bytes since the ring was last empty, so `head - tail` is what unfinished
//! frames still need. A ring that is too small or far too large is retired whole, and replaced.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;

use super::buffer::Buffer;
use super::device::Device;
use super::error::Error;
use super::memory::MemoryUse;

const MIN_BYTES: u64 = 256 << 10;
/// The largest alignment that a device may ask of a descriptor's offset.
const ALIGNMENT: u64 = 256;
/// How many frames in a row must fit in a quarter of the ring before it shrinks.
const FRAMES_BEFORE_SHRINK: u32 = 64;

/// A piece of the ring, which lasts until its frame has finished.
pub(crate) type Staged = vk::DescriptorBufferInfo;

#[derive(Debug, Default)]
pub(crate) struct Ring {
    buffer: Option<Buffer>,
    /// The least size of the next buffer, after a shrink has dropped the last one.
    next_size: u64,
    head: u64,
    tail: u64,
    /// Each unfinished frame that staged something, with the head at its end.
    frames: VecDeque<(u64, u64)>,
    /// How many frames in a row have fitted in a quarter of the ring.
    small_frames: u32,
    /// The most that was in use during those frames.
    peak: u64,
}

impl Ring {
    pub(crate) fn capacity(&self) -> u64 {
        self.buffer.as_ref().map_or(0, Buffer::size)
    }

    /// Memory for the current frame. It may be write-combined: fill it in order, and never read it.
    pub(crate) fn take(
        &mut self,
        device: &Arc<Device>,
        bytes: usize,
    ) -> Result<(Staged, &mut [u8]), Error> {
        let size = (bytes as u64).max(1).next_multiple_of(ALIGNMENT);
        let start = match self.find_room(size) {
            Some(start) => start,
            None => self.grow(device, size).map(|()| 0)?,
        };
        self.head = start + size;
        self.peak = self.peak.max(self.head - self.tail);
        self.frames.pop_back_if(|(frame, _)| *frame == device.frame());
        self.frames.push_back((device.frame(), self.head));

        let buffer = self.buffer.as_ref().expect("room was found or made");
        let offset = start % buffer.size();
        debug_assert!(offset + size <= buffer.size() && self.head - self.tail <= buffer.size());
        // SAFETY: the piece lies within the mapping, between the head and the tail, so no unfinished
        // frame uses it. It stays mapped while `self` is borrowed.
        let memory = unsafe {
            std::slice::from_raw_parts_mut(buffer.mapped().add(offset as usize).as_ptr(), bytes)
        };
        Ok((Staged { buffer: buffer.raw(), offset, range: bytes as u64 }, memory))
    }

    /// Where a piece of `size` bytes can start. A piece never wraps round the end of the buffer.
    fn find_room(&self, size: u64) -> Option<u64> {
        let capacity = self.buffer.as_ref()?.size();
        let wraps = self.head % capacity + size > capacity;
        let start = if wraps { self.head.next_multiple_of(capacity) } else { self.head };
        (start + size - self.tail <= capacity).then_some(start)
    }

    fn grow(&mut self, device: &Arc<Device>, size: u64) -> Result<(), Error> {
        let in_use = self.head - self.tail + size;
        let capacity = (in_use + in_use / 4).max(self.capacity() * 3 / 2).max(self.next_size);
        // What is in use stays in the old buffer, so the new one need hold no more than this piece.
        let largest = (device.largest_allocation / MIN_BYTES * MIN_BYTES).max(size);
        let capacity = capacity.next_multiple_of(MIN_BYTES).min(largest);
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
        let buffer = Buffer::new(device, "staging ring", capacity, usage, MemoryUse::Upload)?;
        *self = Self { buffer: Some(buffer), ..Self::default() };
        Ok(())
    }

    /// Frees what finished frames staged.
    pub(crate) fn reclaim(&mut self, device: &Device) {
        while let Some((_, head)) =
            self.frames.pop_front_if(|(frame, _)| device.has_finished(*frame))
        {
            self.tail = head;
        }
        if self.frames.is_empty() {
            (self.head, self.tail) = (0, 0);
        }
    }

    /// Drops the buffer if it has been far too large for many frames, which gives back the memory
    /// of a spike.
    pub(crate) fn begin_frame(&mut self) {
        self.small_frames += 1;
        if self.peak > self.capacity() / 4 || self.capacity() <= MIN_BYTES {
            (self.small_frames, self.peak) = (0, 0);
        } else if self.small_frames == FRAMES_BEFORE_SHRINK {
            *self = Self { next_size: 2 * self.peak, ..Self::default() };
        }
    }
}
