//! Sorts each view's blended primitives from back to front.
//!
//! This is done here and not on the GPU, because neighbours in the order may need different meshes
//! and textures, and only the CPU can bind those. It is redone only when the order may have changed.

use framewright_shaders::internal::{Marks, Scratch};
use framewright_shaders::{Delta, Stream};

use crate::packet::BlendedPrimitive;

#[derive(Debug, Default)]
pub(super) struct Blending {
    /// The slots of the primitives whose material is blended.
    slots: Marks,
    /// Whether the order must be redone for a reason that the primitives' marks do not show, such
    /// as a view that has moved.
    stale: bool,
    /// Working memory: one view's primitives, each with its depth.
    unsorted: Scratch<(f64, BlendedPrimitive)>,
    /// The sorted primitives of one view after another.
    order: Stream<BlendedPrimitive>,
    /// How much of `order` has been written for the next packet.
    written: usize,
}

impl Blending {
    pub(super) fn set_blended(&mut self, slot: usize, blended: bool) {
        if blended {
            self.slots.insert(slot);
            self.stale = true;
        } else if self.slots.contains(slot) {
            self.slots.remove(slot);
            self.stale = true;
        }
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.iter()
    }

    pub(super) fn invalidate(&mut self) {
        self.stale = true;
    }

    /// Returns whether the views must be sorted again, given the primitives that have been `moved`
    /// and `edited`. If so, the caller sorts each view in turn.
    pub(super) fn begin(&mut self, moved: &Marks, edited: &Marks) -> bool {
        let redo = std::mem::take(&mut self.stale)
            || self.slots.intersects(moved)
            || self.slots.intersects(edited);
        self.written = if redo { 0 } else { self.order.len() };
        redo
    }

    /// Appends a view's primitives to the order, and returns their range in it. `locate` gives the
    /// depth of a persistent primitive, or `None` if the view does not see it.
    pub(super) fn sort_view(
        &mut self,
        locate: impl Fn(usize) -> Option<(f64, BlendedPrimitive)>,
        dynamic: impl Iterator<Item = (f64, BlendedPrimitive)>,
    ) -> std::ops::Range<usize> {
        self.unsorted.reset();
        self.unsorted.extend(self.slots.iter().filter_map(locate).chain(dynamic));
        // Ties go by index, so that equal depths do not flicker.
        self.unsorted
            .sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.index().cmp(&b.1.index())));

        let range = self.written..self.written + self.unsorted.len();
        self.order.resize(self.order.len().max(range.end));
        for (place, &(_, primitive)) in range.clone().zip(self.unsorted.iter()) {
            self.order.set_if_changed(place, primitive);
        }
        self.written = range.end;
        range
    }

    pub(super) fn resend(&mut self) {
        self.order.resend();
    }

    pub(super) fn take_changes(&mut self, delta: &mut Delta<BlendedPrimitive>) {
        self.order.resize(self.written);
        self.order.take_changes(delta);
    }
}
