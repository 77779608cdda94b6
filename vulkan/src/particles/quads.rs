//! The index buffer through which a sprite, or a ribbon's segment, takes four vertices and not six.

use ash::vk;
use framewright_shaders::internal::INDEXED_QUADS;

use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::base::frame::{Commands, Frame};
use crate::base::memory::MemoryUse;
use crate::base::staging::Staged;

/// A quad's two triangles. The lower bit of a corner is its X, and the higher its Y.
const CORNERS: [u16; 6] = [0, 1, 3, 0, 3, 2];

/// The indices of [`INDEXED_QUADS`] quads. The first frame that draws particles uploads them.
#[derive(Debug, Default)]
pub(super) struct QuadIndices {
    /// Present once a recorded frame has filled it.
    buffer: Option<Buffer>,
    /// The buffer that the staged frame fills, with its contents.
    staged: Option<(Buffer, Staged)>,
}

impl QuadIndices {
    /// Stages the indices, if the frame has draws and no earlier one has uploaded them.
    pub(super) fn stage(&mut self, frame: &mut Frame<'_>, has_draws: bool) -> Result<(), Error> {
        self.staged = None;
        if has_draws && self.buffer.is_none() {
            let quads = (0..INDEXED_QUADS as u16).map(|quad| CORNERS.map(|it| 4 * quad + it));
            let staged = frame.stage(&[bytemuck::cast_slice(&Vec::from_iter(quads))])?;
            let usage = vk::BufferUsageFlags::INDEX_BUFFER;
            let buffer =
                Buffer::new(frame.device(), "quads", staged.range, usage, MemoryUse::Device)?;
            self.staged = Some((buffer, staged));
        }
        Ok(())
    }

    /// The buffer with its contents, if the staged frame fills it.
    pub(super) fn copy(&self) -> Option<(&Buffer, Staged)> {
        self.staged.as_ref().map(|(buffer, staged)| (buffer, *staged))
    }

    /// Notes that the staged frame has been recorded.
    pub(super) fn commit(&mut self) {
        if let Some((buffer, _)) = self.staged.take() {
            self.buffer = Some(buffer);
        }
    }

    /// # Safety
    ///
    /// The command buffer is recording.
    pub(super) unsafe fn bind(&self, (device, commands): Commands<'_>) {
        let Some(buffer) = &self.buffer else { return };
        // SAFETY: the caller promises that it is recording, and the buffer was made for indices.
        unsafe { device.cmd_bind_index_buffer(commands, buffer.raw(), 0, vk::IndexType::UINT16) };
    }
}
