//! Reading GPU memory without waiting for it.

use ash::vk;
use bytemuck::Pod;

use super::barrier::Use;
use super::buffer::{Buffer, BufferRef};
use super::error::Error;
use super::frame::Frame;
use super::memory::MemoryUse;

/// A copy of GPU memory, which can be looked at once its frame has been reported finished.
#[derive(Debug)]
pub struct Readback {
    buffer: Buffer,
    bytes: usize,
    frame: u64,
}

impl Readback {
    /// Allocates room for a copy that this frame must then record.
    pub(crate) fn new(frame: &Frame<'_>, bytes: u64) -> Result<Self, Error> {
        let usage = vk::BufferUsageFlags::empty();
        let buffer = Buffer::new(frame.device(), "readback", bytes, usage, MemoryUse::Readback)?;
        Ok(Self { buffer, bytes: bytes as usize, frame: frame.number() })
    }

    /// Like [`new`](Self::new), but takes over the memory of `old` if its frame has finished and
    /// its size suits.
    #[cfg(feature = "renderer")]
    pub(crate) fn reusing(old: Option<Self>, frame: &Frame<'_>, bytes: u64) -> Result<Self, Error> {
        match old.filter(|old| old.bytes().is_some() && old.buffer.suits(bytes)) {
            Some(old) => Ok(Self { bytes: bytes as usize, frame: frame.number(), ..old }),
            None => Ok(Self { bytes: bytes as usize, ..Self::new(frame, bytes + bytes / 4)? }),
        }
    }

    /// The buffer, for a pass that fills several readbacks between the same barriers. That pass must
    /// end by declaring [`Use::HOST_READ`].
    #[cfg(feature = "renderer")]
    pub(crate) fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Lets `copy` fill the buffer, and makes that visible to the host.
    pub(crate) fn record(&self, frame: &Frame<'_>, copy: impl FnOnce(&Buffer)) {
        copy(&self.buffer);
        frame.declare([(&self.buffer, Use::HOST_READ)]);
    }

    pub(crate) fn record_from(&self, frame: &Frame<'_>, source: &Buffer) {
        self.record(frame, |buffer| frame.copy_start(source, buffer, self.bytes as u64));
    }

    /// The bytes, or `None` while the frame is unfinished.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.buffer.device().has_finished(self.frame).then(|| {
            // SAFETY: the mapping is this long and coherent, and its only write has finished.
            unsafe { std::slice::from_raw_parts(self.buffer.mapped().as_ptr(), self.bytes) }
        })
    }

    /// The bytes as records, or `None` while the frame is unfinished.
    pub fn to_vec<T: Pod>(&self) -> Option<Vec<T>> {
        let records = self.bytes()?.chunks_exact(size_of::<T>().max(1));
        Some(records.filter_map(|record| bytemuck::try_pod_read_unaligned(record).ok()).collect())
    }
}

impl Frame<'_> {
    /// Records a copy of what a buffer holds at this point of the frame.
    pub fn read(&mut self, source: BufferRef<'_>) -> Result<Readback, Error> {
        self.device().check_is(source.buffer.device())?;
        let readback = Readback::new(self, source.bytes())?;
        readback.record_from(self, source.buffer);
        Ok(readback)
    }
}
