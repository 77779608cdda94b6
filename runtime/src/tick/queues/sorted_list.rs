//! A sorted list that takes its changes in bulk, so that a frame can walk it while it changes.

use crate::slots::push_lean;

/// A slot, with the key that sorts it. An entry is *stale* once its slot has another key, so the
/// code that reads one has to check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub(in crate::tick) struct Entry {
    pub(in crate::tick) key: u64,
    pub(in crate::tick) slot: u32,
}

/// Entries in order of key, as of the last [`apply_changes`](Self::apply_changes).
#[derive(Debug, Default)]
pub(in crate::tick) struct SortedList {
    /// The sorted entries, then those added since.
    entries: Vec<Entry>,
    /// How many of `entries` are sorted.
    sorted: usize,
    /// The keys of the entries that are to go.
    removed: Vec<u64>,
    /// Working memory: the added entries that belong between old ones.
    merging: Vec<Entry>,
}

impl SortedList {
    #[inline]
    pub(in crate::tick) fn entries(&self) -> &[Entry] {
        &self.entries[..self.sorted]
    }

    /// The list behind [`entries`](Self::entries), for the frame to take during a round.
    /// Nothing may be added or applied until it is back.
    pub(in crate::tick) fn storage(&mut self) -> &mut Vec<Entry> {
        &mut self.entries
    }

    pub(in crate::tick) fn add(&mut self, entry: Entry) {
        push_lean(&mut self.entries, entry);
    }

    /// Cancels one earlier `add` with this key.
    pub(in crate::tick) fn remove(&mut self, key: u64) {
        self.removed.push(key);
    }

    /// Removes every entry that had this key at the last `apply_changes`.
    pub(in crate::tick) fn remove_all(&mut self, key: u64) {
        let rest = &self.entries[count_below(self.entries(), key)..self.sorted];
        self.removed.extend(rest.iter().map(|entry| entry.key).take_while(|&other| other == key));
    }

    /// Merges what was added and drops what was removed. With no changes, it costs nothing.
    pub(in crate::tick) fn apply_changes(&mut self) {
        if self.sorted < self.entries.len() {
            self.merge_added();
        }
        if !self.removed.is_empty() {
            self.drop_removed();
        }
        self.sorted = self.entries.len();
    }

    fn merge_added(&mut self) {
        let (old, added) = self.entries.split_at_mut(self.sorted);
        // Entries that are added in order of key keep their order, even where keys are equal.
        if !added.is_sorted_by_key(|entry| entry.key) {
            added.sort_unstable_by_key(|entry| entry.key);
        }
        // Those that sort after every old entry are in place already.
        let in_between = old.last().map_or(0, |&last| count_below(added, last.key));
        self.merging.extend_from_slice(&added[..in_between]);
        let mut unmoved = self.sorted;
        while let Some(entry) = self.merging.pop() {
            let place = count_below(&self.entries[..unmoved], entry.key);
            let shift = self.merging.len();
            self.entries.copy_within(place..unmoved, place + shift + 1);
            self.entries[place + shift] = entry;
            unmoved = place;
        }
    }

    fn drop_removed(&mut self) {
        self.removed.sort_unstable();
        let (mut kept, mut read) = (0, 0);
        for key in self.removed.drain(..) {
            let run = count_below(&self.entries[read..], key);
            debug_assert_eq!({ self.entries[read + run].key }, key);
            if kept != read {
                self.entries.copy_within(read..read + run, kept);
            }
            kept += run;
            read += run + 1;
        }
        self.entries.drain(kept..read);
    }

    /// Checks the list, and returns the entries that it will have once its changes are applied.
    #[cfg(any(test, feature = "validate"))]
    pub(in crate::tick) fn validate(&self) -> Vec<Entry> {
        assert!(self.entries().is_sorted_by_key(|entry| entry.key), "a list is out of order");
        let mut entries = self.entries.clone();
        entries.sort_by_key(|entry| entry.key);
        for &key in &self.removed {
            let position = entries.iter().position(|entry| entry.key == key);
            entries.remove(position.expect("a removed key has an entry"));
        }
        entries
    }
}

/// How many of the sorted `entries` have keys below `key`.
pub(in crate::tick) fn count_below(entries: &[Entry], key: u64) -> usize {
    entries.partition_point(|entry| entry.key < key)
}
