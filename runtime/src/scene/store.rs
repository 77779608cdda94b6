//! The scene's use of [`Slots`]: lowest slot first, up to a limit, with errors that name the kind.

use std::hash::Hasher;

use framewright_shaders::internal::Ranges;

use super::SceneError;
use crate::hash::StateHasher;
use crate::id::RawId;
use crate::slots::{LowestFirst, Paged, Pool, Slots, Storage};

/// The slots of the primitives. Their data lies in streams, by the same index.
pub(super) type PrimitiveSlots = Slots<(), LowestFirst, Paged>;

/// Half of the indices that a packet can name are left for dynamic primitives.
const MAX_SLOTS: usize = Ranges::MAX_END / 2;

/// Puts `value` into the lowest free slot. `kind` is what an error calls it.
pub(super) fn insert<T>(
    slots: &mut Slots<T, LowestFirst, impl Storage<T>>,
    kind: &'static str,
    value: T,
) -> Result<RawId, SceneError> {
    slots.has_room_below(MAX_SLOTS).then(|| slots.insert(value)).ok_or(SceneError::Full(kind))
}

/// The scene's views, its lights, or its assets of one kind.
#[derive(Debug)]
pub(super) struct Store<T> {
    /// What errors call the values.
    pub(super) kind: &'static str,
    pub(super) pool: Pool<T, LowestFirst>,
}

impl<T> Store<T> {
    pub(super) fn new(kind: &'static str) -> Self {
        Self { kind, pool: Pool::default() }
    }

    pub(super) fn insert(&mut self, value: T) -> Result<RawId, SceneError> {
        insert(&mut self.pool, self.kind, Some(value))
    }

    pub(super) fn remove(&mut self, id: RawId) -> Result<T, SceneError> {
        self.pool.remove(id).ok_or(SceneError::Stale(self.kind))
    }

    pub(super) fn get(&self, id: RawId) -> Result<&T, SceneError> {
        self.pool.value(id).ok_or(SceneError::Stale(self.kind))
    }

    pub(super) fn get_mut(&mut self, id: RawId) -> Result<&mut T, SceneError> {
        self.pool.value_mut(id).ok_or(SceneError::Stale(self.kind))
    }

    pub(super) fn hash_into(&self, hasher: &mut StateHasher, hash: impl Fn(&T, &mut StateHasher)) {
        hasher.write_usize(self.pool.len());
        for (id, value) in self.pool.values() {
            hasher.write_pod(&[id.index, id.generation]);
            hash(value, hasher);
        }
    }
}
