//! Replaces a persistent buffer that no longer suits its stream, over several frames if it is large.
//!
//! A large buffer that is nearly full gets its successor early. Each frame then copies a slice of the
//! records there, and uploads its changes to both, until the successor has them all.

use std::sync::Arc;

use super::BufferDesc;
use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;

/// A frame copies at least this much. A buffer of up to twice that is replaced at once.
const SLICE_BYTES: u64 = 2 << 20;
/// The successor is made when the room that is left is less than the size over this.
const ROOM_DIVISOR: u64 = 16;

#[derive(Debug)]
pub(super) struct Buffers {
    pub(super) current: Buffer,
    /// For each record of the last upload, the one that it replaced. The others mean nothing.
    pub(super) previous: Option<Buffer>,
}

impl Buffers {
    pub(super) fn new(
        device: &Arc<Device>,
        desc: &BufferDesc,
        bytes: u64,
        keeps_previous: bool,
    ) -> Result<Self, Error> {
        let buffer = || Buffer::storage(device, &desc.name, bytes, desc.usage);
        Ok(Self { current: buffer()?, previous: keeps_previous.then(buffer).transpose()? })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Buffer> {
        std::iter::once(&self.current).chain(&self.previous)
    }
}

/// What a frame does about the size of the buffers.
#[derive(Debug, Default)]
pub(super) struct Step {
    /// A successor that has just been made.
    successor: Option<Box<Buffers>>,
    /// Whether there is a successor after this frame's upload, which then goes to it too.
    pub(super) continues: bool,
    /// Whether the successor takes over before the upload.
    pub(super) switches: bool,
    slice: u64,
}

/// The buffers in use, and their successor with the number of its first bytes that are up to date.
#[derive(Debug)]
pub(super) struct Growing {
    pub(super) buffers: Buffers,
    pub(super) next: Option<(Buffers, u64)>,
}

impl Growing {
    /// Plans for a stream that must have room for `needed` bytes, has `kept` that stay, and has
    /// `gained` in this frame.
    pub(super) fn plan(
        &self,
        desc: &BufferDesc,
        [needed, kept, gained]: [u64; 3],
    ) -> Result<Step, Error> {
        let Buffers { current, previous } = &self.buffers;
        let make =
            |bytes| Buffers::new(current.device(), desc, bytes, previous.is_some()).map(Box::new);
        // At this pace the copy ends before the room does.
        let slice = SLICE_BYTES.max(gained * (ROOM_DIVISOR + 4));
        if let Some((_, copied)) = self.next.as_ref().filter(|it| it.0.current.suits(needed)) {
            let switches = needed > current.size() || copied + slice >= kept;
            return Ok(Step { successor: None, continues: !switches, switches, slice });
        }
        if let Some(successor) = current.replacement(needed, || make(needed))? {
            return Ok(Step {
                successor: Some(successor),
                continues: false,
                switches: true,
                slice,
            });
        }
        let size = current.size();
        let can_grow = (2 * SLICE_BYTES..current.device().largest_storage()).contains(&size);
        let is_filling = gained > 0 && kept + gained > size - size / ROOM_DIVISOR;
        // Without memory for it, the frame goes on, and a later one tries again.
        let successor = (can_grow && is_filling).then(|| make(size).ok()).flatten();
        Ok(Step { continues: successor.is_some(), successor, switches: false, slice })
    }

    /// Records the copy of a slice of the first `kept` bytes.
    pub(super) fn record(&mut self, frame: &Frame<'_>, step: Step, kept: u64) {
        let next = step.successor.map(|it| (*it, 0)).or(self.next.take());
        let Some((next, copied)) = next.filter(|_| step.continues || step.switches) else { return };
        let start = copied.min(kept);
        let end = if step.switches { kept } else { kept.min(start + step.slice) };
        if start < end {
            let current = &self.buffers.current;
            frame.declare([(current, Use::COPY_FROM), (&next.current, Use::COPY_TO)]);
            frame.copy(current.whole().offset(start).range(end - start), &next.current, start);
        }
        match step.switches {
            true => self.buffers = next,
            false => self.next = Some((next, end)),
        }
    }

    /// The buffers that an upload goes to.
    pub(super) fn targets(&self) -> impl Iterator<Item = &Buffers> + Clone {
        std::iter::once(&self.buffers).chain(self.next.as_ref().map(|it| &it.0))
    }

    pub(super) fn targets_mut(&mut self) -> impl Iterator<Item = &mut Buffers> {
        std::iter::once(&mut self.buffers).chain(self.next.as_mut().map(|it| &mut it.0))
    }
}
