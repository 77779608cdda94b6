//! Logs the moves that fixed steps make of the primitives to which effects are attached.
//!
//! Such a move covers a fixed step and not the frame in which it happens to be made, so its speed
//! cannot be told from the transforms alone.

use glam::DVec3;

use super::PrimitiveId;

/// One move of a watched primitive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FixedMove {
    pub(crate) primitive: PrimitiveId,
    /// The number of the step, and its length in seconds.
    pub(crate) step: (u32, f32),
    pub(crate) from: DVec3,
    pub(crate) to: DVec3,
    /// Its place in the log.
    order: usize,
}

#[derive(Debug, Default)]
pub(crate) struct FixedMoves {
    /// The fixed step that is running, if any primitive is watched.
    step: Option<(u32, f32)>,
    /// The slots of the watched primitives, as a list and as a bit for each slot.
    watched: Vec<usize>,
    bits: Vec<u64>,
    log: Vec<FixedMove>,
}

impl FixedMoves {
    /// Replaces the watched primitives. One in a slot from `slots` on does not exist.
    pub(super) fn watch(&mut self, primitives: impl Iterator<Item = PrimitiveId>, slots: usize) {
        self.watched.drain(..).for_each(|slot| self.bits[slot / 64] = 0);
        self.watched.extend(primitives.map(|id| id.0.slot()).filter(|&slot| slot < slots));
        for &slot in &self.watched {
            self.bits.resize(self.bits.len().max(slot / 64 + 1), 0);
            self.bits[slot / 64] |= 1 << (slot % 64);
        }
    }

    #[inline]
    pub(crate) fn set_step(&mut self, step: Option<(u32, f32)>) {
        self.step = step.filter(|_| !self.watched.is_empty());
    }

    #[inline]
    pub(super) fn is_logging(&self) -> bool {
        self.step.is_some()
    }

    /// Whether a move of this primitive would be logged now.
    #[inline]
    pub(super) fn watches(&self, slot: usize) -> bool {
        self.is_logging() && self.bits.get(slot / 64).is_some_and(|it| it >> (slot % 64) & 1 == 1)
    }

    /// Logs a move, if the primitive is watched.
    #[inline]
    pub(super) fn note(&mut self, primitive: PrimitiveId, from: DVec3, to: DVec3) {
        if let Some(step) = self.step.filter(|_| self.watches(primitive.0.slot())) {
            self.log.push(FixedMove { primitive, step, from, to, order: self.log.len() });
        }
    }

    /// Calls `read` with the moves since the last call, by primitive and then in order, if there are
    /// any.
    pub(crate) fn take(&mut self, read: impl FnOnce(&[FixedMove])) {
        if !self.log.is_empty() {
            self.log.sort_unstable_by_key(|entry| (entry.primitive, entry.order));
            read(&self.log);
            self.log.clear();
        }
    }
}
