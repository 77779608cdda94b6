//! Checks that the pool's rows and the batches' slots agree with each other.

use super::Fx;
use super::batch::{FxBatch, lanes};
use super::entities::{BatchSlot, ROWS_IN_WORD, Status};
use crate::effect::fx::slot::BLOCK;

impl Fx {
    /// Checks the invariants of the pool and the batches, in time that follows their size.
    ///
    /// # Panics
    ///
    /// If one is broken, which is a fault in this library.
    pub fn validate(&self) {
        let bound = self.validate_rows();
        let mut identities = Vec::new();
        for (batch, index) in self.batches.iter().zip(0..) {
            let Some(batch) = batch else { continue };
            self.validate_batch(batch, index);
            for block in &batch.blocks {
                identities.extend(lanes(block.held).map(|lane| block.identities[lane]));
            }
        }
        assert_eq!(bound, identities.len(), "the count of FX that hold a slot");
        identities.sort_unstable();
        assert!(identities.is_sorted_by(|a, b| a < b), "two slots have the same identity");
    }

    /// Returns how many FX claim to have a slot.
    fn validate_rows(&self) -> usize {
        let (entities, headers) = (&self.entities, &self.entities.headers);
        headers.validate(|_| false);
        let rows = entities.states.parents.len();
        assert_eq!(entities.attached.len(), rows.div_ceil(ROWS_IN_WORD), "the count of rows");
        assert_eq!(entities.unique_ids.len(), headers.len(), "the count of unique ids");
        let mut bound = 0;
        for (slot, row) in headers.as_slice().iter().zip(0..) {
            let (header, is_queued) = (&slot.value, entities.queued.contains(row as usize));
            assert_eq!(header.status != Status::Free, slot.is_occupied(), "row {row} is in use");
            let word = entities.attached.get(row as usize / ROWS_IN_WORD).copied().unwrap_or(0);
            let is_attached = matches!(header.status, Status::Waiting | Status::Bound(_));
            assert_eq!(
                word >> (row as usize % ROWS_IN_WORD) & 1 == 1,
                is_attached,
                "the bit of row {row}"
            );
            match header.status {
                Status::Free => assert!(!is_queued, "the free row {row} is queued"),
                Status::Burst | Status::Waiting => assert!(is_queued, "row {row} is not queued"),
                Status::Bound(_) => bound += 1,
            }
            if slot.is_occupied() {
                assert_eq!(entities.find(header.unique_id), Some(row), "the row of a unique id");
                assert!(entities.states.get(row as usize).is_valid(), "row {row} has a bad state");
            }
        }
        bound
    }

    fn validate_batch(&self, batch: &FxBatch, index: u32) {
        let (mut held, mut cooling) = (0, 0);
        for (block, first) in batch.blocks.iter().zip((0..).step_by(BLOCK)) {
            let stray = block.held & block.cooling
                | block.released & !block.cooling
                | block.live & !block.held;
            assert_eq!(stray, 0, "slots in two states at once, in batch {index}");
            held += block.held.count_ones() as usize;
            cooling += block.cooling.count_ones() as usize;
            for lane in lanes(block.held) {
                let (row, slot) = (block.rows[lane], first + lane as u32);
                let header = &self.entities.headers[row];
                assert_eq!(
                    (header.status, header.subtype),
                    (Status::Bound(BatchSlot { batch: index, slot }), batch.subtype),
                    "the holder of a slot"
                );
                let is_live = block.live >> lane & 1 == 1;
                let is_queued = self.entities.queued.contains(row as usize);
                assert_ne!(is_live, is_queued, "row {row} must be either live or queued");
            }
        }
        assert_eq!((batch.held, batch.cooling), (held, cooling), "the counts of batch {index}");
        assert!(batch.bursts.is_empty(), "batch {index} has kept bursts after a pass");
    }
}

#[cfg(test)]
mod tests {
    use framewright_jobs::Scheduler;
    use glam::DVec3;

    use super::super::{FxDesc, FxState, FxStep, SubtypeDesc};
    use super::*;
    use crate::damage::assert_each_is_found;
    use crate::particles::Effects;

    /// Rows 0 and 1 hold slots 0 and 1 of one batch, and row 2 waits for a slot.
    fn sample() -> Fx {
        let (mut fx, mut effects) = (Fx::new(), Effects::new());
        let exhaust = effects.load("effects/exhaust.ron").unwrap();
        fx.define(&mut effects, 0, SubtypeDesc::new(exhaust)).unwrap();
        let desc = |unique_id| FxDesc::attached(unique_id, 0, FxState::at(DVec3::ZERO));
        fx.rebuild(&[desc(0), desc(1)]).unwrap();
        fx.process(&Scheduler::new(0).unwrap(), &mut effects, FxStep::new(0, 0.1)).unwrap();
        fx.activate(desc(2)).unwrap();
        fx
    }

    fn batch(fx: &mut Fx) -> &mut FxBatch {
        fx.batches[0].as_mut().unwrap()
    }

    #[test]
    fn validate_names_the_damage_to_each_part() {
        assert_each_is_found(
            sample,
            Fx::validate,
            &[
                (|it| it.entities.queued.remove(2), "not queued"),
                (|it| it.entities.headers[1].unique_id = 9, "unique id"),
                (|it| it.entities.states.parents[0].position.x = f64::NAN, "bad state"),
                (|it| it.entities.attached[0] = 1, "the bit"),
                (|it| batch(it).blocks[0].rows[0] = 1, "holder"),
                (|it| batch(it).blocks[0].cooling = 1, "two states"),
                (|it| batch(it).stop(1), "live or queued"),
                (|it| batch(it).release(1), "hold a slot"),
                (|it| batch(it).blocks[0].identities.fill(Default::default()), "same identity"),
            ],
        );
    }
}
