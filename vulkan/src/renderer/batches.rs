//! Lays out the draws of primitives: each batch's range of the instance list, and the order of
//! batches that needs the fewest bindings.
//!
//! The layout is redone only when batches, meshes or materials change, and never looks at a primitive.

use bytemuck::Zeroable;
use framewright::packet::{Batch, BlendedPrimitive, FramePacket};
use framewright::scene::{Alpha, Material};
use framewright_shaders::Stream;
use framewright_shaders::internal::{BatchRange, DrawCommand};

use crate::assets::Assets;

/// The size of a draw command. A batch has two: ordinary, then mirrored.
pub(super) const COMMAND_BYTES: u64 = size_of::<DrawCommand>() as u64;

#[derive(Debug, Default)]
pub(super) struct BatchDraws {
    /// A copy of the scene's batches.
    pub(super) batches: Vec<Batch>,
    /// A range for each batch. The culling shader reads a copy of these.
    pub(super) ranges: Stream<BatchRange>,
    /// The batches that are not blended, in the order to draw them.
    pub(super) opaque: Vec<u32>,
    /// The length of the instance list: the capacity of all the ranges.
    pub(super) instances: u32,
    /// A copy of the packets' blend order.
    pub(super) blend_order: Vec<BlendedPrimitive>,
}

impl BatchDraws {
    /// Applies a packet's batches and blend order. `assets` has applied the same packet. A second
    /// call with that packet does no harm.
    pub(super) fn update(&mut self, packet: &FramePacket, assets: &Assets) {
        packet.blend_order().apply_to(&mut self.blend_order);
        packet.batches().apply_to(&mut self.batches);
        let unchanged = packet.batches().records().is_empty()
            && packet.meshes().is_empty()
            && packet.materials().is_empty()
            && !packet.sequence().is_complete();
        self.ranges.resize(self.batches.len());
        if unchanged {
            return;
        }

        self.opaque.clear();
        self.instances = 0;
        for (index, batch) in self.batches.iter().enumerate() {
            let opaque =
                assets.material(batch.material()).is_some_and(|it| it.alpha != Alpha::Blended);
            let mesh = assets.mesh(batch.mesh()).filter(|_| opaque && batch.primitives() > 0);
            let range = mesh.map_or(BatchRange::zeroed(), |mesh| BatchRange {
                first: self.instances,
                capacity: batch.primitives(),
                index_count: mesh.index_count,
                may_mirror: batch.may_mirror().into(),
            });
            self.ranges.set_if_changed(index, range);
            self.instances += range.capacity;
            self.opaque.extend(mesh.map(|_| index as u32));
        }

        // Masked materials come last, since discarding hinders early depth tests.
        let bindings = |it: &Material| (it.alpha != Alpha::Opaque, it.double_sided, it.texture);
        self.opaque.sort_unstable_by_key(|&index| {
            let batch = &self.batches[index as usize];
            (assets.material(batch.material()).map(bindings), batch.mesh(), batch.material())
        });
    }
}
