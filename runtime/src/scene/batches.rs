//! Counts the primitives of each pair of mesh and material, so that a renderer can lay out its
//! draws without looking at a single primitive.

use std::collections::HashMap;

use bytemuck::Zeroable;
use framewright_shaders::internal::Marks;
use framewright_shaders::{Delta, Stream};

use crate::packet::{Batch, StateRecord};

#[derive(Debug, Default)]
pub(super) struct Batches {
    by_assets: HashMap<(u32, u32), u32>,
    batches: Vec<Batch>,
    free: Vec<u32>,
    touched: Marks,
    /// As the renderer has them. Changes that cancel out within a frame never reach it.
    sent: Stream<Batch>,
}

impl Batches {
    /// Counts a primitive in, and returns its batch. It has none without a mesh and a material.
    pub(super) fn join(&mut self, mesh: u32, material: u32) -> u32 {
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

    pub(super) fn leave(&mut self, index: u32) {
        let Some(batch) = self.batches.get_mut(index as usize) else { return };
        batch.primitives -= 1;
        if batch.primitives == 0 {
            self.by_assets.remove(&(batch.mesh, batch.material));
            self.free.push(index);
            *batch = Batch::zeroed();
        }
        self.touched.insert(index as usize);
    }

    /// Notes that one of the batch's primitives is mirrored. That holds until the batch is empty.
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
}
