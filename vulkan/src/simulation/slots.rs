//! Gives each instance of an effect an *instance slot*: its index in the effect's buffers.
//!
//! An instance keeps its slot for a whole epoch, since its particles' tags hold that index.

use framewright::packet::gpu::{GpuEffect, GpuInstance, InstanceEpoch};

#[derive(Debug, Default)]
pub(super) struct InstanceSlots {
    /// The instance in each slot, in the staged frame.
    pub(super) instances: Vec<Option<GpuInstance>>,
    /// Whether each slot can have particles, in the staged frame.
    pub(super) occupied: Vec<bool>,
    /// Whose particles each slot has after the recorded commands. It has no free slots at its end.
    epochs: Vec<Option<InstanceEpoch>>,
    /// Whether each slot can have particles after the recorded commands.
    was_occupied: Vec<bool>,
    /// The lag with which the recorded commands have blended each slot's particles.
    old_lags: Vec<f32>,
}

impl InstanceSlots {
    /// Gives each instance its old slot or a free one, and returns whether any slot must be
    /// emptied. A slot whose instance has gone is emptied in this frame, and is free from the next
    /// on.
    ///
    /// The runtime stops sending steps once all of an instance's particles should be dead.
    /// Particles that missed a step, in a reload or a lost packet, would then stand still for ever.
    /// So a slot is also emptied when the runtime says that it can hold no particles.
    pub(super) fn assign(&mut self, sent: &GpuEffect, hints: &mut Vec<u32>) -> bool {
        let id_slot = |epoch: InstanceEpoch| epoch.instance as u32 as usize;
        for (epoch, slot) in self.epochs.iter().zip(0..) {
            if let Some(id_slot) = epoch.map(id_slot) {
                hints.resize(hints.len().max(id_slot + 1), 0);
                hints[id_slot] = slot;
            }
        }
        self.instances.clear();
        self.instances.resize(self.epochs.len(), None);
        self.occupied.clear();
        self.occupied.resize(self.epochs.len(), false);
        let mut empty = (0..).filter(|&slot| self.epochs.get(slot).is_none_or(Option::is_none));
        let mut kept = 0;
        for (index, instance) in sent.instances.iter().enumerate() {
            let hint = hints.get(id_slot(instance.epoch)).map(|&slot| slot as usize);
            let old = hint.filter(|&slot| self.epochs.get(slot) == Some(&Some(instance.epoch)));
            kept += usize::from(old.is_some());
            let slot = old.or_else(|| empty.next()).expect("the range has no end");
            self.instances.resize(self.instances.len().max(slot + 1), None);
            debug_assert!(self.instances[slot].is_none(), "no two instances share a slot");
            self.instances[slot] = Some(instance.clone());
            self.occupied.resize(self.instances.len(), false);
            self.occupied[slot] = sent.may_hold(index);
        }
        let mut changes = self.was_occupied.iter().zip(&self.occupied);
        kept < self.epochs.iter().flatten().count() || changes.any(|(&was, &is)| was && !is)
    }

    /// The lag of each slot in the staged frame.
    pub(super) fn lags(&self) -> impl Iterator<Item = f32> {
        self.instances.iter().map(|slot| slot.as_ref().map_or(0.0, |it| it.lag))
    }

    /// Whether any slot that can have particles is to be drawn at another time between its steps.
    pub(super) fn has_new_lag(&self) -> bool {
        let changes = self.lags().zip(&self.old_lags).map(|(new, &old)| new != old);
        changes.zip(&self.occupied).any(|(changes, &is_occupied)| changes && is_occupied)
    }

    /// Makes the staged assignment the recorded one.
    pub(super) fn commit(&mut self) {
        self.epochs.clear();
        self.epochs.extend(self.instances.iter().map(|slot| Some(slot.as_ref()?.epoch)));
        while self.epochs.pop_if(|epoch| epoch.is_none()).is_some() {}
        self.was_occupied.clone_from(&self.occupied);
        let mut lags = std::mem::take(&mut self.old_lags);
        lags.clear();
        lags.extend(self.lags());
        self.old_lags = lags;
    }
}
