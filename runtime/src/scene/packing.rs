//! Fills a packet with the records that changed, or lets a renderer read the transforms in place.

use std::ops::Deref;

use bytemuck::Pod;
use framewright_jobs::{Scheduler, chunks_mut};
use framewright_shaders::Delta;
use framewright_shaders::internal::{Outline, PagedStream, Ranges, Records};

use super::transforms::StampedTransform;
use crate::packet::{FramePacket, InterpolationRecord, TransformRecord};

/// Fewer records than this take less time than it takes to wake a worker.
pub(super) const PARALLEL_FROM: usize = 4096;

/// Copies the records that a delta's outline names, converting each, in parallel if there are many.
pub(super) fn pack<S: Records + Sync + ?Sized, U: Pod + Send + From<S::Record>>(
    scheduler: &Scheduler,
    source: &S,
    delta: &mut Delta<U>,
) {
    let (ranges, packed) = delta.records_to_fill();
    let parts = 0..packed.len().div_ceil(Ranges::PART);
    let fill = |(packed, part): (&mut [U], usize)| {
        ranges.gather(part, source, packed, |from, to| {
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.into());
        });
    };
    if packed.len() < PARALLEL_FROM {
        packed.chunks_mut(Ranges::PART).zip(parts).for_each(fill);
    } else {
        scheduler.for_each((chunks_mut(packed, Ranges::PART), parts), fill);
    }
}

/// A packet whose transforms and interpolations are still in the scene. A renderer on the same thread copies them from
/// there, which saves one copy of every move.
///
/// It reads as the packet, without those. If it is dropped before a renderer has taken it, such
/// as after an error, the packet gets them and is an ordinary one.
#[derive(Debug)]
#[must_use]
pub struct LentPacket<'a> {
    packet: &'a mut FramePacket,
    /// The packet's transforms, with no records yet. It is held apart, so that a packet whose loan
    /// never ends is refused.
    delta: Delta<TransformRecord>,
    transforms: &'a PagedStream<StampedTransform>,
    interpolations: (Delta<InterpolationRecord>, &'a [InterpolationRecord]),
    scheduler: &'a Scheduler,
    is_taken: bool,
}

impl<'a> LentPacket<'a> {
    /// The packet has been written but for its transforms.
    pub(crate) fn new(
        scene: &'a mut super::Scene,
        scheduler: &'a Scheduler,
        packet: &'a mut FramePacket,
    ) -> Self {
        let mut delta = std::mem::take(&mut packet.transforms);
        scene.transforms.take_outline(&mut delta);
        let mut moves = std::mem::take(&mut packet.interpolations);
        scene.interpolation.records.take_outline(&mut moves);
        let interpolations = (moves, &scene.interpolation.records[..]);
        Self {
            packet,
            delta,
            interpolations,
            transforms: &scene.transforms,
            scheduler,
            is_taken: false,
        }
    }
}

/// For Framewright's own backend.
#[doc(hidden)]
impl LentPacket<'_> {
    /// Which transforms changed, and all transforms by index.
    pub fn lent(&self) -> (&Outline, &(impl Records<Record: Into<TransformRecord> + Sync> + Sync)) {
        (self.delta.outline(), self.transforms)
    }

    /// The same for interpolations.
    pub fn lent_interpolations(&self) -> (&Outline, &[InterpolationRecord]) {
        (self.interpolations.0.outline(), self.interpolations.1)
    }

    /// Notes that a renderer has them. No other can then take the packet.
    pub fn set_taken(&mut self) {
        self.is_taken = true;
    }
}

impl Deref for LentPacket<'_> {
    type Target = FramePacket;

    fn deref(&self) -> &FramePacket {
        self.packet
    }
}

impl Drop for LentPacket<'_> {
    fn drop(&mut self) {
        if self.is_taken {
            self.delta.discard_records();
            self.delta.invalidate();
            self.interpolations.0.discard_records();
        } else {
            pack(self.scheduler, self.transforms, &mut self.delta);
            pack(self.scheduler, self.interpolations.1, &mut self.interpolations.0);
        }
        self.packet.interpolations = std::mem::take(&mut self.interpolations.0);
        self.packet.transforms = std::mem::take(&mut self.delta);
    }
}
