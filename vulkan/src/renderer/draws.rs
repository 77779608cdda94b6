//! Lays out the draws: each batch's span of the instance list, and the order that binds least.
//!
//! It is redone only when batches, meshes or materials change, and never looks at a primitive.

use bytemuck::{Pod, Zeroable};
use framewright::packet::{Batch, BlendedPrimitive, FramePacket};
use framewright::scene::{Alpha, Material};
use framewright_shaders::Stream;

use super::assets::Assets;

/// As `Span` in the culling shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Span {
    pub(super) first: u32,
    pub(super) room: u32,
    index_count: u32,
    pub(super) may_mirror: u32,
}

/// The size of a `VkDrawIndexedIndirectCommand`. A batch has two: ordinary, then mirrored.
pub(super) const COMMAND_BYTES: u64 = 20;

#[derive(Debug, Default)]
pub(super) struct Draws {
    pub(super) batches: Vec<Batch>,
    pub(super) spans: Stream<Span>,
    /// The batches that are not blended, in the order to draw them.
    pub(super) opaque: Vec<u32>,
    /// The room of all the spans.
    pub(super) instances: u32,
    pub(super) blend_order: Vec<BlendedPrimitive>,
}

impl Draws {
    /// Takes in a packet whose assets have been taken in. Doing so twice does no harm.
    pub(super) fn update(&mut self, packet: &FramePacket, assets: &Assets) {
        packet.blend_order().apply_to(&mut self.blend_order);
        packet.batches().apply_to(&mut self.batches);
        let unchanged = packet.batches().records().is_empty()
            && packet.meshes().is_empty()
            && packet.materials().is_empty()
            && !packet.sequence().is_complete();
        self.spans.resize(self.batches.len());
        if unchanged {
            return;
        }

        self.opaque.clear();
        self.instances = 0;
        for (index, batch) in self.batches.iter().enumerate() {
            let opaque =
                assets.material(batch.material()).is_some_and(|it| it.alpha != Alpha::Blended);
            let mesh = assets.mesh(batch.mesh()).filter(|_| opaque && batch.primitives() > 0);
            let span = mesh.map_or(Span::zeroed(), |mesh| Span {
                first: self.instances,
                room: batch.primitives(),
                index_count: mesh.index_count,
                may_mirror: batch.may_mirror().into(),
            });
            self.spans.set_if_changed(index, span);
            self.instances += span.room;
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
