//! Places runs of records in a stream that grows and shrinks at its end.
//!
//! The allocators that GPU heaps use have a fixed size, and set aside memory for every run that
//! they may come to hold. This one is empty until it has a gap, so each batch can have its own.

use std::collections::{BTreeMap, BTreeSet};

/// Hands out runs of indices: from the smallest gap that fits, or else from the end.
///
/// No two gaps touch, and none touches the end.
#[derive(Clone, Debug, Default)]
pub struct RunAllocator {
    end: u32,
    /// The length of each gap, by its start.
    by_start: BTreeMap<u32, u32>,
    /// The same gaps, as pairs of length and start.
    by_length: BTreeSet<(u32, u32)>,
}

impl RunAllocator {
    /// One past the highest index that is in use.
    pub fn end(&self) -> u32 {
        self.end
    }

    /// Returns the start of a new run. The caller sees to it that `end` stays within 32 bits.
    pub fn allocate(&mut self, length: u32) -> u32 {
        if length == 0 {
            return 0;
        }
        let Some(&(room, start)) = self.by_length.range((length, 0)..).next() else {
            self.end += length;
            return self.end - length;
        };
        self.remove_gap(start, room);
        self.add_gap(start + length, room - length);
        start
    }

    /// Makes the run that ends at `end` longer by `more`, if there is room right after it.
    pub fn extend(&mut self, end: u32, more: u32) -> bool {
        if end == self.end {
            self.end += more;
            return true;
        }
        let Some(&room) = self.by_start.get(&end).filter(|&&room| room >= more) else {
            return false;
        };
        self.remove_gap(end, room);
        self.add_gap(end + more, room - more);
        true
    }

    /// Gives back a run, or a part of one.
    pub fn free(&mut self, mut start: u32, length: u32) {
        if length == 0 {
            return;
        }
        let mut end = start + length;
        if let Some((&before, &room)) = self.by_start.range(..start).next_back()
            && before + room == start
        {
            self.remove_gap(before, room);
            start = before;
        }
        if let Some(&room) = self.by_start.get(&end) {
            self.remove_gap(end, room);
            end += room;
        }
        if end == self.end {
            self.end = start;
        } else {
            self.add_gap(start, end - start);
        }
    }

    fn add_gap(&mut self, start: u32, length: u32) {
        if length > 0 {
            self.by_start.insert(start, length);
            self.by_length.insert((length, start));
        }
    }

    fn remove_gap(&mut self, start: u32, length: u32) {
        self.by_start.remove(&start);
        self.by_length.remove(&(length, start));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn runs_never_overlap_and_a_gap_that_fits_is_used(
            steps in prop::collection::vec((0..4, 1..9u32, any::<prop::sample::Index>()), 0..200),
        ) {
            let (mut allocator, mut runs) = (RunAllocator::default(), Vec::<(u32, u32)>::new());
            let mut used = vec![false; 2000];
            for (kind, length, pick) in steps {
                let is_free = |start: u32| !used[start as usize..][..length as usize].contains(&true);
                let (start, length, is_taken) = match kind {
                    0 if !runs.is_empty() => {
                        let (start, length) = runs.swap_remove(pick.index(runs.len()));
                        allocator.free(start, length);
                        (start, length, false)
                    }
                    1 if !runs.is_empty() => {
                        let run = pick.get_mut(&mut runs);
                        let end = run.0 + run.1;
                        prop_assert_eq!(allocator.extend(end, length), is_free(end));
                        let more = if is_free(end) { length } else { 0 };
                        run.1 += more;
                        (end, more, true)
                    }
                    _ => {
                        let (end, start) = (allocator.end(), allocator.allocate(length));
                        prop_assert!(is_free(start));
                        prop_assert_eq!(start < end, (0..end).any(is_free));
                        runs.push((start, length));
                        (start, length, true)
                    }
                };
                used[start as usize..][..length as usize].fill(is_taken);
                let end = used.iter().rposition(|&it| it).map_or(0, |last| last + 1);
                prop_assert_eq!(allocator.end() as usize, end);
            }
        }
    }
}
