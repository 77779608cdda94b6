//! A stream that the renderer writes itself, with its copy on the GPU.

use std::sync::Arc;

use bytemuck::Pod;
use framewright_shaders::Stream;

use super::{BufferDesc, PersistentBuffer, Upload};
use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;

#[derive(Debug)]
pub(crate) struct MirroredStream<T> {
    /// It must not be written between [`stage`](Self::stage) and [`record`](Self::record).
    pub(crate) records: Stream<T>,
    copy: PersistentBuffer<T>,
    staged: Option<Upload>,
}

impl<T: Pod + Send + Sync> MirroredStream<T> {
    pub(crate) fn new(device: &Arc<Device>, name: &str) -> Result<Self, Error> {
        let copy = PersistentBuffer::create(device, BufferDesc::new(name), false)?;
        Ok(Self { records: Stream::new(), copy, staged: None })
    }

    /// Stages what has changed since the last recorded frame, and returns its size in bytes.
    pub(crate) fn stage(&mut self, frame: &mut Frame<'_>) -> Result<u64, Error> {
        self.staged = None;
        Ok(self.staged.insert(self.copy.stage_stream(frame, &self.records)?).stats.bytes)
    }

    pub(crate) fn record(&mut self, frame: &Frame<'_>) {
        if let Some(upload) = self.staged.take() {
            self.copy.record(frame, upload);
            self.records.mark_sent();
        }
    }

    pub(crate) fn reserve(&mut self, records: usize) -> Result<(), Error> {
        self.copy.reserve(records).map(|()| self.records.reserve_exact(records))
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.copy.current()
    }
}
