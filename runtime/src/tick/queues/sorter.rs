//! Sorts lists that consist of a few sorted runs, without allocating.
//!
//! Entries go into a timing wheel in order, so they come out of it as a few sorted runs: about one
//! for each distinct interval. The standard library merges runs only in its stable sort, which
//! allocates.

use std::hint::select_unpredictable;

/// Beyond this many runs, a quicksort is faster.
const MOST_RUNS: usize = 32;

/// Beyond this length, the spare list would add noticeably to the memory of each tick.
const LONGEST: usize = 16_384;

#[derive(Debug)]
pub(in crate::tick) struct RunSorter<T> {
    /// Working memory: the second of two runs that are being merged.
    spare: Vec<T>,
}

impl<T> Default for RunSorter<T> {
    fn default() -> Self {
        Self { spare: Vec::new() }
    }
}

impl<T: Copy> RunSorter<T> {
    pub(in crate::tick) fn sort<K: Ord>(&mut self, list: &mut Vec<T>, key: impl Fn(&T) -> K) {
        // Reserved whatever the order, so that memory depends only on the length.
        self.spare.clear();
        self.spare.reserve_exact(list.capacity().min(LONGEST));
        let mut ends = [0; MOST_RUNS + 1];
        let mut runs = 0;
        for run in list.chunk_by(|a, b| key(a) <= key(b)) {
            if runs == MOST_RUNS || list.len() > LONGEST {
                return list.sort_unstable_by_key(key);
            }
            ends[runs + 1] = ends[runs] + run.len();
            runs += 1;
        }
        let mut width = 1;
        while width < runs {
            for first in (0..runs - width).step_by(2 * width) {
                let (start, end) = (ends[first], ends[runs.min(first + 2 * width)]);
                self.spare.clear();
                self.spare.extend_from_slice(&list[ends[first + width]..end]);
                merge_back(&mut list[start..end], &self.spare, &key);
            }
            width *= 2;
        }
    }
}

/// Merges the sorted `more` into `list`. The last `more.len()` items of `list` are spare room, and
/// those before them are sorted.
pub(in crate::tick) fn merge_back<T: Copy, K: Ord>(
    list: &mut [T],
    more: &[T],
    key: impl Fn(&T) -> K,
) {
    let (mut left, mut right) = (list.len() - more.len(), more.len());
    while left > 0 && right > 0 {
        let takes_left = key(&list[left - 1]) > key(&more[right - 1]);
        let next = *select_unpredictable(takes_left, &list[left - 1], &more[right - 1]);
        list[left + right - 1] = next;
        left -= usize::from(takes_left);
        right -= usize::from(!takes_left);
    }
    list[..right].copy_from_slice(&more[..right]);
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    proptest::proptest! {
        #[test]
        fn any_number_of_runs_is_sorted(mut runs in vec(vec(0..200u8, 0..12), 0..60)) {
            runs.iter_mut().for_each(|run| run.sort_unstable());
            let (mut sorted, mut expected) = (runs.concat(), runs.concat());
            RunSorter::default().sort(&mut sorted, |&value| value);
            expected.sort_unstable();
            assert_eq!(sorted, expected);
        }
    }
}
