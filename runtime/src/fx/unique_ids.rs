//! Finds an FX by the unique id that the host gave it.
//!
//! The table is too large for the cache, so removing an entry means waiting for memory twice. A release
//! therefore leaves its entry behind, which is harmless because its id is stale. The processor purges
//! all such entries at once, beside its other work.

use crate::id::RawId;
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use std::hash::BuildHasher;

/// An insertion that meets more entries of its hash than this purges. So many collide only if one
/// unique id is used again and again between two passes.
const MOST_ALIKE: usize = 8;

/// The keys stay in the FX's headers. Each call is given `key`, which has that of a live id.
#[derive(Default)]
pub(super) struct UniqueIds {
    table: HashTable<RawId>,
    /// The entries that are left behind, each with its hash.
    stale: Vec<(u64, RawId)>,
}

fn hash(unique_id: u64) -> u64 {
    FixedState::default().hash_one(unique_id)
}

impl UniqueIds {
    pub(super) fn find(&self, unique_id: u64, key: impl Fn(RawId) -> Option<u64>) -> Option<RawId> {
        self.table.find(hash(unique_id), |&id| key(id) == Some(unique_id)).copied()
    }

    /// Adds a live id, whose unique id no other has.
    pub(super) fn insert(&mut self, unique_id: u64, id: RawId, key: impl Fn(RawId) -> Option<u64>) {
        let alike = self.table.iter_hash(hash(unique_id));
        // A full table is about to be hashed anew, and a stale entry has no key for that.
        if self.table.len() == self.table.capacity() || alike.count() > MOST_ALIKE {
            self.purge();
        }
        self.table.insert_unique(hash(unique_id), id, rehash(key));
    }

    /// Notes that an id is about to go stale.
    pub(super) fn remove(&mut self, unique_id: u64, id: RawId) {
        self.stale.push((hash(unique_id), id));
    }

    pub(super) fn purge(&mut self) {
        for (hash, id) in self.stale.drain(..) {
            self.table.find_entry(hash, |&it| it == id).expect("it was left behind").remove();
        }
    }

    pub(super) fn shrink_to_fit(&mut self, key: impl Fn(RawId) -> Option<u64>) {
        self.purge();
        self.stale = Vec::new();
        self.table.shrink_to_fit(rehash(key));
    }

    /// How many live ids it has.
    #[cfg(any(test, feature = "validate"))]
    pub(super) fn len(&self) -> usize {
        self.table.len() - self.stale.len()
    }
}

fn rehash(key: impl Fn(RawId) -> Option<u64>) -> impl Fn(&RawId) -> u64 {
    move |&id| hash(key(id).expect("the stale entries have been purged"))
}
