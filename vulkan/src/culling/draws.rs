//! The calls that draw what culling has listed, for the mesh pass and for the host's own.

use std::ops::Range;
use std::sync::atomic::Ordering;

use ash::vk;
use framewright_shaders::internal::{DrawSlot, IndexRange, MeshConstants};

use super::blended::Run;
use super::view::{COMMAND_BYTES, count_words};
use super::{Culling, DrawState};
use crate::assets::Assets;
use crate::base::error::Error;

/// Which primitives and particles to draw, for a host that does something of its own in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The opaque ones, and then the blended ones.
    #[default]
    All,
    /// Those whose material is opaque or masked.
    Opaque,
    /// Those whose material is blended, from back to front.
    Blended,
    /// The first part of `Opaque`, which is drawn before occlusion is tested. It has the opaque
    /// primitives that were not occluded in the last frame, or all of them in a view without occlusion.
    Early,
    /// The rest of `Opaque`: the primitives that have come out from behind others, and the particles.
    Late,
    /// The particles that distort the picture behind them. They are in no other phase, not even `All`,
    /// since they need a copy of all else in [`scene_color`](crate::DrawDesc#structfield.scene_color).
    Distortion,
}

impl Phase {
    pub(crate) fn has_blended(self) -> bool {
        matches!(self, Self::All | Self::Blended)
    }

    pub(crate) fn has_early(self) -> bool {
        matches!(self, Self::All | Self::Opaque | Self::Early)
    }

    pub(crate) fn has_late(self) -> bool {
        matches!(self, Self::All | Self::Opaque | Self::Late)
    }
}

/// Draw commands that one call can draw. They last for the frame that prepared them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndirectDraws {
    /// The buffer with their 32-bit indices and their [vertices](framewright::scene::Vertex). Bind
    /// it as both, at offset 0.
    pub geometry: vk::Buffer,
    /// Where in that buffer their [extras](framewright::scene::VertexExtras) are, if they have any.
    /// Bind it a second time, at this offset.
    pub extras_offset: Option<u64>,
    /// The buffer with the `VkDrawIndexedIndirectCommand`s, which lie end to end.
    pub commands: vk::Buffer,
    /// Where the first is, in bytes.
    pub offset: u64,
    /// How many there are at most. It is 1 without [multi-draw](crate::DrawFeatures).
    pub count: u32,
    /// If set, the buffer and the offset of how many there are, which the call must use.
    pub count_at: Option<(vk::Buffer, u64)>,
    /// What the vertex shader gives to `fw_drawn_id`.
    pub list: u32,
    /// The index of their material, or of the first if they may have several.
    pub material: u32,
    /// Whether their materials are masked.
    pub is_masked: bool,
    /// Whether their materials are blended.
    pub is_blended: bool,
    /// Whether their materials have two sides.
    pub double_sided: bool,
    /// Whether their transforms mirror them, so that their fronts wind clockwise.
    pub is_mirrored: bool,
    /// Where the count's buffer has a word of all ones.
    pub(crate) no_count_at: u64,
    /// The vertex to bind the geometry from. It is zero unless the command has no vertex offset.
    pub(crate) first_vertex: u32,
    /// The table with their materials' textures.
    pub(crate) table: u32,
    /// For blended ones, the band of particles that they come before.
    pub(crate) band: u8,
    /// [`MeshConstants::first`] and [`MeshConstants::stride`].
    pub(crate) first_and_stride: (u32, i32),
}

impl Culling {
    /// Refuses a phase that the view's occlusion must be tested for, until that has been recorded.
    pub(crate) fn check_phase(&self, view: usize, phase: Phase) -> Result<(), Error> {
        let is_pending = self.views[view].awaits_occlusion.load(Ordering::Relaxed);
        if is_pending && phase != Phase::Early { Err(Error::OcclusionNotTested) } else { Ok(()) }
    }

    /// A view's calls in order. Each has one material if `splits` says so of its state. With
    /// `one_mesh`, each has one command, whose vertices count from zero.
    pub(crate) fn draws<'a>(
        &'a self,
        view: usize,
        phase: Phase,
        assets: &'a Assets,
        splits: impl Fn(&DrawState) -> bool + Copy + 'a,
        one_mesh: bool,
    ) -> impl Iterator<Item = IndirectDraws> + 'a {
        let (own, most) = (&self.views[view], if one_mesh { 1 } else { self.most_draws() });
        let copy_bytes = u64::from(own.constants.phases * own.constants.commands) * COMMAND_BYTES;
        let from_zero = move |draws: IndirectDraws, indices: IndexRange| match one_mesh {
            true => IndirectDraws {
                offset: draws.offset + copy_bytes,
                first_vertex: indices.vertex_offset as u32,
                ..draws
            },
            false => draws,
        };
        let phases = [phase.has_early(), phase.has_late() && own.has_occlusion()];
        let opaque = (0..2).filter(move |&it| phases[it as usize]).flat_map(move |phase| {
            self.layout.order.runs(&self.layout.slots.records, most, splits).map(
                move |(key, slots)| {
                    let DrawSlot { batch, indices, .. } = self.layout.slots.records[slots.start];
                    let batch = &self.layout.records.records[batch as usize];
                    let entry = match key.state.mirrored {
                        false => (batch.first_entry, 2),
                        true => (batch.end_entry.saturating_sub(1), -2),
                    };
                    let counted = self.counted_starts.binary_search(&(slots.start as u32));
                    let counted = counted.ok().filter(|_| !splits(&key.state) && !one_mesh);
                    let mut draws =
                        self.call((view, phase), slots, (key.state, key.material), entry, assets);
                    if let Some(draw) = counted {
                        let word = u64::from(phase) * count_words(&own.constants) + draw as u64;
                        draws.count_at = Some((self.buffers[view].counts.raw(), 4 * word));
                        draws.no_count_at =
                            4 * u64::from(own.constants.phases) * count_words(&own.constants);
                        draws.offset += 2 * copy_bytes;
                    }
                    from_zero(draws, indices)
                },
            )
        });

        let runs = if phase.has_blended() { &self.blended.runs[own.runs.clone()] } else { &[] };
        let joins = move |a: &Run, b: &Run| {
            (a.band, a.state) == (b.band, b.state)
                && (a.material == b.material || !splits(&a.state))
        };
        let mut next = own.constants.slots as usize;
        let blended = runs.chunk_by(joins).flat_map(move |it| it.chunks(most)).map(move |runs| {
            let Run { band, state, material, record, .. } = runs[0];
            let (commands, phase) = (next..next + runs.len(), own.constants.phases - 1);
            next = commands.end;
            let entry = (own.constants.blended_entry + record.first, 2);
            let draws = self.call((view, phase), commands, (state, material), entry, assets);
            from_zero(IndirectDraws { band, ..draws }, record.indices)
        });
        opaque.chain(blended)
    }

    /// The call for some of a phase's commands. Its first entry is at `entry` in a scene that the
    /// first release could have drawn, and the others follow by `stride`.
    fn call(
        &self,
        (view, phase): (usize, u32),
        commands: Range<usize>,
        (state, material): (DrawState, u32),
        (entry, stride): (u32, i32),
        assets: &Assets,
    ) -> IndirectDraws {
        let constants = &self.views[view].constants;
        let (first, start) =
            (phase * constants.commands + commands.start as u32, constants.list_start);
        let (list, first_and_stride) = match self.device().draw_features.multi_draw {
            true => (MeshConstants::DIRECT | start, (start, 2)),
            false => (first, (start + 2 * entry, stride)),
        };
        IndirectDraws {
            geometry: assets.page(state.page),
            extras_offset: assets.extras_offset(state.page),
            commands: self.buffers[view].commands.raw(),
            offset: u64::from(first) * COMMAND_BYTES,
            count: commands.len() as u32,
            count_at: None,
            list,
            material,
            is_masked: state.material.is_masked,
            is_blended: state.material.is_blended,
            double_sided: state.material.double_sided,
            is_mirrored: state.mirrored,
            table: state.material.table,
            band: 0,
            no_count_at: 0,
            first_vertex: 0,
            first_and_stride,
        }
    }
}
