//! Counts the primitives of each pair of mesh and material, so that a renderer can lay out its
//! draws without looking at a single primitive.

use std::collections::HashMap;

use bytemuck::Zeroable;
use framewright_shaders::internal::Marks;
use framewright_shaders::{Delta, Stream};

use crate::packet::{Batch, StateRecord};

#[derive(Debug, Default)]
pub(super) struct Batches {
    /// The index of the batch of each pair of a mesh's and a material's slot that is in use.
    by_assets: HashMap<(u32, u32), u32>,
    /// A batch with no primitives is zero, and its index is in `free`.
    batches: Vec<Batch>,
    free: Vec<u32>,
    /// The batches that may differ from `sent`.
    touched: Marks,
    /// The batches as the renderer has them. Changes that cancel out within a frame never reach it.
    sent: Stream<Batch>,
}

impl Batches {
    /// Counts one more primitive, and returns its batch. That is `NONE` unless the primitive has
    /// both a mesh and a material.
    pub(super) fn add_primitive(&mut self, mesh: u32, material: u32) -> u32 {
        if mesh == StateRecord::NONE || material == StateRecord::NONE {
            return StateRecord::NONE;
        }
        let index = *self.by_assets.entry((mesh, material)).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.batches.push(Batch::zeroed());
                self.batches.len() as u32 - 1
            })
        });
        let batch = &mut self.batches[index as usize];
        *batch = Batch { mesh, material, primitives: batch.primitives + 1, ..*batch };
        self.touched.insert(index as usize);
        index
    }

    /// Counts one primitive less in a batch, which may be `NONE`.
    pub(super) fn remove_primitive(&mut self, index: u32) {
        let Some(batch) = self.batches.get_mut(index as usize) else { return };
        batch.primitives -= 1;
        if batch.primitives == 0 {
            self.by_assets.remove(&(batch.mesh, batch.material));
            self.free.push(index);
            *batch = Batch::zeroed();
        }
        self.touched.insert(index as usize);
    }

    /// Notes that one of the batch's primitives is mirrored. The flag stays until the batch is empty.
    pub(super) fn allow_mirroring(&mut self, index: u32) {
        if let Some(batch) = self.batches.get_mut(index as usize) {
            batch.may_mirror = 1;
            self.touched.insert(index as usize);
        }
    }

    pub(super) fn resend(&mut self) {
        self.sent.resend();
    }

    pub(super) fn take_changes(&mut self, delta: &mut Delta<Batch>) {
        self.sent.resize(self.batches.len());
        self.touched.iter().for_each(|index| self.sent.set_if_changed(index, self.batches[index]));
        self.touched.clear();
        self.sent.take_changes(delta);
    }

    /// Checks the batches against the state of every primitive, and whether that is mirrored.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate<'a>(&self, primitives: impl Iterator<Item = (&'a StateRecord, bool)>) {
        let mut counts = vec![0; self.batches.len()];
        for (state, is_mirrored) in primitives {
            if state.mesh == StateRecord::NONE || state.material == StateRecord::NONE {
                assert_eq!(state.batch, StateRecord::NONE, "the batch of an undrawn primitive");
                continue;
            }
            let batch = &self.batches[state.batch as usize];
            let assets = (state.mesh, state.material);
            assert_eq!((batch.mesh, batch.material), assets, "the assets of a primitive's batch");
            assert!(batch.may_mirror == 1 || !is_mirrored, "batch {} mirrors", state.batch);
            counts[state.batch as usize] += 1;
        }
        for ((batch, count), index) in self.batches.iter().zip(counts).zip(0..) {
            assert_eq!(batch.primitives, count, "the count of primitives in batch {index}");
            let is_listed = match count {
                0 => self.free.contains(&index),
                _ => self.by_assets.get(&(batch.mesh, batch.material)) == Some(&index),
            };
            assert!(is_listed, "batch {index} is neither free nor found by its assets");
            let sent = self.sent.get(index as usize).map(bytemuck::bytes_of);
            let is_sent = sent == Some(bytemuck::bytes_of(batch));
            assert!(is_sent || self.touched.contains(index as usize), "batch {index} is unmarked");
        }
        assert_eq!(self.by_assets.len() + self.free.len(), self.batches.len(), "listed batches");
    }
}
