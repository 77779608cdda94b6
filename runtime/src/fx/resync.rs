//! What two worlds need to agree on their FX, whatever the order of their rows.

use super::batch::lanes;
use super::entities::{BatchSlot, Status};
use super::{Fx, FxDesc, FxError, FxId};
use crate::hash::StateHasher;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

impl Fx {
    /// Replaces all FX with these, in this order, as after loading a snapshot, and returns their ids.
    ///
    /// An attached FX whose unique id and subtype were active before keeps its slot and identity,
    /// so it blends to its new state unless it is then [teleported](Self::teleport). The others
    /// that were active are released. Every old id is stale afterwards.
    pub fn rebuild(&mut self, all: &[FxDesc]) -> Result<Vec<FxId>, FxError> {
        let mut wanted = HashMap::with_capacity(all.len());
        for (index, desc) in all.iter().enumerate() {
            self.check(desc)?;
            if wanted.insert(desc.unique_id, index).is_some() {
                return Err(FxError::Duplicate(desc.unique_id));
            }
        }
        // For each new FX, the slot that it takes over, and whether a teleport is pending there.
        let mut kept = vec![None; all.len()];
        for row in 0..self.entities.headers.slot_count() as u32 {
            let header = self.entities.headers[row];
            if let Status::Bound(place) = header.status {
                let is_same =
                    |&&index: &&usize| !all[index].is_burst && all[index].subtype == header.subtype;
                match wanted.get(&header.unique_id).filter(is_same) {
                    Some(&index) => {
                        kept[index] = Some((place, self.entities.queued.contains(row as usize)))
                    }
                    None => self.batch_of(place).release(place.slot),
                }
            }
            if header.status != Status::Free {
                self.entities.remove(row);
            }
        }
        self.entities.headers.sort_free_list();
        self.entities.states.has_own_changes = true;
        let insert = |(desc, kept): (_, Option<(BatchSlot, bool)>)| {
            let id = self.entities.insert(desc);
            if let Some((place, is_queued)) = kept {
                self.entities.headers[id.0.index].status = Status::Bound(place);
                if !is_queued {
                    self.entities.queued.remove(id.0.slot());
                }
                let (block, lane, _) = self.batch_of(place).locate(place.slot);
                block.rows[lane] = id.0.index;
            }
            id
        };
        Ok(all.iter().zip(kept).map(insert).collect())
    }

    /// Adds every simulated bit of the FX, and nothing that depends on their rows. What the
    /// processor has written is in the hash of the [effects](crate::particles::Effects::hash_into).
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        if !self.is_in_use() {
            return;
        }
        let active = self.entities.headers.ids().map(|id| id.index);
        // A sum does not depend on the order of the rows.
        let entities = active.map(|row| self.hash_of(row)).fold(0, u64::wrapping_add);
        (entities, self.next_identity, self.last_step).hash(hasher);
        for (index, batch) in self.batches.iter().enumerate() {
            let Some(batch) = batch else { continue };
            (index, batch.subtype, batch.instance.to_bits(), batch.idle.to_bits()).hash(hasher);
            for block in &batch.blocks {
                hasher.write_pod(&[
                    block.held,
                    block.cooling,
                    block.released,
                    block.live,
                    block.seen,
                ]);
                lanes(block.held).for_each(|lane| block.identities[lane].hash(hasher));
                for lane in lanes(block.cooling & !block.released) {
                    hasher.write_pod(&[block.countdowns[lane]]);
                }
            }
        }
    }

    fn hash_of(&self, row: u32) -> u64 {
        let (header, state) = (&self.entities.headers[row], self.entities.states.get(row as usize));
        let mut hasher = StateHasher::new();
        (header.unique_id, header.subtype, header.status, state.style, state.hidden)
            .hash(&mut hasher);
        hasher.write_pod(&[state.position.extend(state.scale.into())]);
        hasher.write_pod(&[state.rotation]);
        if let Some(parent) = &state.parent {
            hasher.write_pod(&[parent.position]);
            hasher.write_pod(&[parent.rotation]);
            hasher.write_pod(&[parent.velocity, parent.angular_velocity]);
        }
        hasher.finish()
    }
}
