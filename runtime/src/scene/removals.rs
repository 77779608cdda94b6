//! Logs the removal of primitives to which idle effects are attached, since nothing else looks at
//! those primitives.

use framewright_shaders::internal::Marks;

use super::PrimitiveId;
use crate::math::Transform;

/// The log keeps room for so many removals.
const KEPT: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct Removals {
    /// The slots of the watched primitives.
    watched: Marks,
    log: Vec<(PrimitiveId, Transform)>,
}

impl Removals {
    /// Has the removal of a live primitive logged.
    pub(crate) fn watch(&mut self, primitive: PrimitiveId) {
        self.watched.insert(primitive.0.slot());
    }

    /// Logs a removal, if the primitive is watched. `last` gives its transform.
    #[inline]
    pub(super) fn note(&mut self, primitive: PrimitiveId, last: impl FnOnce() -> Transform) {
        if self.watched.contains(primitive.0.slot()) {
            self.watched.remove(primitive.0.slot());
            self.log.push((primitive, last()));
        }
    }

    /// Calls `read` with each primitive that has been removed since the last call, and where it was.
    pub(crate) fn take(&mut self, mut read: impl FnMut(PrimitiveId, Transform)) {
        self.log.drain(..).for_each(|(primitive, last)| read(primitive, last));
        self.log.shrink_to(KEPT);
    }
}
