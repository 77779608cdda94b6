//! Keeps the cost of a model near that of reading its data once.
//!
//! What a file uses twice in the same way is shared, and costs nothing more. But accessors and images
//! can also overlap in any number of ways, and an accessor can declare elements that are stored
//! nowhere. So all work is entered here before any is done, and what no new data stands behind is a
//! *copy*. Copies have a limit.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::accessor::Accessor;
use super::storage::Span;

/// Copies may take this much, and so many bytes more for each byte of new data. That counts as it is
/// stored, so that no file can raise its limit with a little data that unpacks to a lot.
const COPY_BYTES: u64 = 128 << 20;
const COPY_BYTES_PER_STORED: u64 = 4;
/// How much one element of new data may come to: a vertex with its triangles, or an instance.
const BYTES_PER_ELEMENT: u64 = 128;
/// The changes of a sparse accessor are gone through each time that it is read.
const BYTES_PER_CHANGE: u64 = 4;

#[derive(Default)]
pub(super) struct Budget {
    /// The end of each range that has been claimed, by its source and its start. No two overlap.
    claimed: BTreeMap<(usize, usize), usize>,
    /// The length of those ranges together.
    stored: u64,
    copies: u64,
}

impl Budget {
    /// Says whether a span is new, which it is if it overlaps no earlier one that was.
    pub(super) fn claim(&mut self, span: &Span) -> bool {
        let (source, range) = span.place();
        let before = self.claimed.range((source, 0)..(source, range.end)).next_back();
        let is_new = !range.is_empty() && before.is_none_or(|(_, &end)| end <= range.start);
        if is_new {
            self.claimed.insert((source, range.start), range.end);
            self.stored = self.stored.saturating_add(range.len() as u64);
        }
        is_new
    }

    pub(super) fn add_copy(&mut self, bytes: u64) {
        self.copies = self.copies.saturating_add(bytes);
    }

    /// Enters something of this size that is made from some accessors. One of them with new data is
    /// enough: primitives often share their vertices and have their own indices, or the reverse.
    pub(super) fn add_read<'a>(
        &mut self,
        bytes: u64,
        accessors: impl IntoIterator<Item = &'a Accessor>,
    ) {
        let mut new_elements = 0;
        for accessor in accessors {
            if accessor.span().is_some_and(|span| self.claim(span)) {
                new_elements = new_elements.max(accessor.count as u64);
            }
            if let Some((changes, span)) = accessor.changes() {
                if self.claim(span) {
                    new_elements = new_elements.max(changes as u64);
                } else {
                    self.add_copy(changes as u64 * BYTES_PER_CHANGE);
                }
            }
        }
        self.add_copy(bytes.saturating_sub(new_elements.saturating_mul(BYTES_PER_ELEMENT)));
    }

    pub(super) fn check(&self) -> Result<()> {
        let limit = COPY_BYTES.saturating_add(self.stored.saturating_mul(COPY_BYTES_PER_STORED));
        ensure!(
            self.copies <= limit,
            "its accessors or images overlap or have no buffer view: the copies would take {} MiB, \
             and the limit is {} MiB",
            self.copies.div_ceil(1 << 20),
            limit >> 20
        );
        Ok(())
    }
}
