//! Divides each view's order of blending into *runs*, each of which is one draw command.
//!
//! The scene has culled and sorted these primitives. They still become the first of the view's
//! candidates, so that the host's test and the test of occlusion apply to them too.

use std::ops::Range;
use std::sync::Arc;

use framewright::packet::{Batch, BlendedDetail, BlendedPrimitive, FramePacket};
use framewright_shaders::internal::{BlendedRun, Candidate, Scratch};

use super::slots::DrawState;
use crate::assets::Assets;
use crate::base::device::Device;
use crate::base::error::Error;
use crate::persistent::MirroredStream;

/// What the CPU needs to draw a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    /// It is drawn before the particles of this band, and after those of the bands below.
    pub(super) band: u8,
    pub(super) state: DrawState,
    pub(super) material: u32,
    pub(super) lod: u32,
    pub(super) record: BlendedRun,
}

#[derive(Debug)]
pub(super) struct BlendedRuns {
    /// Copies of the packets' lists.
    order: Vec<BlendedPrimitive>,
    pub(super) details: Vec<BlendedDetail>,
    /// Each view's runs, in the order in which they are drawn.
    pub(super) runs: Scratch<Run>,
    /// One for each entry of the order.
    pub(super) candidates: MirroredStream<Candidate>,
    /// One for each run.
    pub(super) records: MirroredStream<BlendedRun>,
}

impl BlendedRuns {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            order: Vec::new(),
            details: Vec::new(),
            runs: Scratch::default(),
            candidates: MirroredStream::new(device, "blended primitives")?,
            records: MirroredStream::new(device, "blended runs")?,
        })
    }

    /// Applies a packet. The caller then adds each view in turn.
    pub(super) fn apply(&mut self, packet: &FramePacket) {
        packet.blend_order().apply_to(&mut self.order);
        packet.blend_details().apply_to(&mut self.details);
        self.candidates.records.resize(self.order.len());
        self.runs.reset();
    }

    /// Adds the runs of the view that has this part of the order, and returns their range. `bands`
    /// has a band for each entry of the whole order.
    pub(super) fn add_view(
        &mut self,
        part: Range<usize>,
        bands: &[u8],
        (batches, assets): (&[Batch], &Assets),
    ) -> Range<usize> {
        let (first_run, mut last) = (self.runs.len(), None);
        for (at, bit) in part.zip(0..) {
            let (entry, detail) = (self.order[at], self.details[at]);
            let instance = detail.instance().unwrap_or(u32::MAX);
            let candidate = Candidate { primitive: entry.index(), instance, bit };
            self.candidates.records.set_if_changed(at, candidate);

            let kind = (bands[at], entry.batch(), entry.is_mirrored(), detail.lod());
            if let Some(run) = self.runs.last_mut().filter(|_| last == Some(kind)) {
                run.record.count += 1;
                continue;
            }
            let batch = &batches[entry.batch() as usize];
            let found = assets.mesh(batch.mesh()).zip(assets.material(batch.material()));
            let Some((mesh, material)) = found else {
                // It is in no run, and so is not drawn.
                last = None;
                continue;
            };
            // The mesh may still be the one that the scene has replaced.
            let lod = detail.lod().min(mesh.levels.len() - 1);
            self.runs.push(Run {
                band: bands[at],
                state: DrawState {
                    material: material.state,
                    mirrored: entry.is_mirrored(),
                    page: mesh.page,
                },
                material: batch.material(),
                lod: lod as u32,
                record: BlendedRun { indices: mesh.levels[lod], first: bit, count: 1 },
            });
            last = Some(kind);
        }
        // Two that overlap on the screen keep their order, since the nearer never has a lower band.
        self.runs[first_run..].sort_unstable_by_key(|run| (run.band, run.record.first));
        first_run..self.runs.len()
    }

    /// Writes the records of the runs that have been added.
    pub(super) fn finish(&mut self) {
        let records = &mut self.records.records;
        records.resize(self.runs.len());
        self.runs.iter().enumerate().for_each(|(at, run)| records.set_if_changed(at, run.record));
    }
}
