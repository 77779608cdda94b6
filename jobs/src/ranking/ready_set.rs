//! The ranks of the ready tasks, as a bitmap that any thread adds to and takes from without a lock.
//!
//! # The protocol
//!
//! Each rank has a bit in `words`. Setting it with `Release` publishes the task. Whoever clears it,
//! with a compare-exchange, has taken the task.
//!
//! Each word has a bit in `summary`, so that a search skips empty words. A summary bit may be set
//! for an empty word. It is clear for a word with tasks only while some thread is about to set it:
//!
//! | A thread that fills an empty word | A thread that finds a word empty |
//! |---|---|
//! | 1. sets the rank's bit | 1. clears the summary bit |
//! | 2. sets the summary bit | 2. reads the word again, and if it has tasks sets the summary bit back |
//!
//! Both change the summary with `AcqRel` read-modify-writes, which are totally ordered. If the
//! filler's comes first, the other thread's second look sees the task. If it comes last, the bit
//! stays set. Another thread may look in between, see nothing and go to sleep. So whoever adds
//! tasks, and whoever takes one and leaves others, wakes sleepers afterwards.

use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed};

/// Some of the 64 ranks that share a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RankBlock {
    word: u32,
    bits: u64,
}

impl RankBlock {
    #[inline(always)]
    pub(crate) fn of(rank: u32) -> Self {
        Self { word: rank / 64, bits: 1 << (rank % 64) }
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.bits == 0
    }

    /// Adds `rank` if it belongs to this block's word, and says whether it does.
    #[inline(always)]
    pub(crate) fn try_add(&mut self, rank: u32) -> bool {
        let fits = rank / 64 == self.word;
        self.bits |= u64::from(fits) << (rank % 64);
        fits
    }
}

/// The ranks, lowest first.
impl Iterator for RankBlock {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        let rank = (self.bits != 0).then(|| self.word * 64 + self.bits.trailing_zeros())?;
        self.bits &= self.bits - 1;
        Some(rank)
    }
}

#[derive(Default)]
pub(crate) struct ReadySet {
    words: Vec<AtomicU64>,
    summary: Vec<AtomicU64>,
}

impl ReadySet {
    /// Makes room for the ranks below `len`. The set never shrinks.
    pub(crate) fn reserve(&mut self, len: usize) {
        let words = len.div_ceil(64).max(self.words.len());
        self.words.resize_with(words, AtomicU64::default);
        self.summary.resize_with(words.div_ceil(64), AtomicU64::default);
    }

    pub(crate) fn clear(&mut self) {
        self.marked_words().for_each(|word| self.words[word as usize].store(0, Relaxed));
        self.summary.iter().for_each(|marks| marks.store(0, Relaxed));
    }

    /// Publishes the tasks of `ranks`. The caller wakes sleepers afterwards.
    #[inline]
    pub(crate) fn insert(&self, RankBlock { word, bits }: RankBlock) {
        if self.words[word as usize].fetch_or(bits, AcqRel) == 0 {
            self.summary[word as usize / 64].fetch_or(1 << (word % 64), AcqRel);
        }
    }

    /// The lowest rank in the set.
    #[inline]
    pub(crate) fn first(&self) -> Option<u32> {
        self.marked_words().find_map(|word| self.block(word).next())
    }

    /// Takes the lowest rank, and the next ones of its word for as long as `wants_more` says so.
    /// It is given the ranks in order, and its state, which starts anew after a lost race.
    #[inline]
    pub(crate) fn take<S: Default>(
        &self,
        wants_more: impl Fn(&mut S, u32) -> bool,
    ) -> Option<RankBlock> {
        'search: loop {
            let word = self.marked_words().next()?;
            let mut ready = self.block(word);
            while !ready.is_empty() {
                let mut state = S::default();
                let wanted = ready.take_while(|&rank| wants_more(&mut state, rank)).count();
                let mut left = ready;
                left.nth(wanted.saturating_sub(1));
                let cell = &self.words[word as usize];
                match cell.compare_exchange(ready.bits, left.bits, AcqRel, Relaxed) {
                    Ok(_) => return Some(RankBlock { word, bits: ready.bits ^ left.bits }),
                    Err(0) => continue 'search,
                    Err(bits) => ready.bits = bits,
                }
            }
            let (marks, mark) = (&self.summary[word as usize / 64], 1 << (word % 64));
            marks.fetch_and(!mark, AcqRel);
            if !self.block(word).is_empty() {
                marks.fetch_or(mark, AcqRel);
            }
        }
    }

    pub(crate) fn take_first(&self) -> Option<u32> {
        self.take(|(), _| false)?.next()
    }

    /// Takes the lowest rank that is `wanted`. It looks only in the first few words that hold tasks.
    pub(crate) fn take_first_where(&self, wanted: impl Fn(u32) -> bool) -> Option<u32> {
        let blocks = self.marked_words().map(|word| self.block(word));
        let ready = blocks.filter(|block| !block.is_empty()).take(4).flatten();
        ready.filter(|&rank| wanted(rank)).find(|&rank| {
            let RankBlock { word, bits } = RankBlock::of(rank);
            self.words[word as usize].fetch_and(!bits, AcqRel) & bits != 0
        })
    }

    #[inline(always)]
    fn block(&self, word: u32) -> RankBlock {
        RankBlock { word, bits: self.words[word as usize].load(Relaxed) }
    }

    /// The words that may hold tasks, in order.
    #[inline(always)]
    fn marked_words(&self) -> impl Iterator<Item = u32> {
        (0..)
            .zip(&self.summary)
            .flat_map(|(word, marks)| RankBlock { word, bits: marks.load(Acquire) })
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::BTreeSet;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn ranks_come_out_as_from_a_sorted_set(
            steps in prop::collection::vec((any::<bool>(), prop_oneof![0..200u32, 0..10_000u32]), 0..300),
        ) {
            let (mut set, mut model) = (ReadySet::default(), BTreeSet::new());
            set.reserve(10_000);
            for (inserts, number) in steps {
                if inserts {
                    set.insert(RankBlock::of(number));
                    model.insert(number);
                } else {
                    let most = number % 4;
                    let taken = set.take(|count: &mut u32, _| { *count += 1; *count <= most });
                    let word = model.first().map(|first| first / 64);
                    let in_word = model.iter().copied().filter(|rank| Some(rank / 64) == word);
                    let expected: Vec<u32> = in_word.take(most.max(1) as usize).collect();
                    prop_assert_eq!(&taken.into_iter().flatten().collect::<Vec<_>>(), &expected);
                    model.retain(|rank| !expected.contains(rank));
                }
                prop_assert_eq!(set.first(), model.first().copied());
            }
            set.clear();
            set.insert(RankBlock::of(199));
            prop_assert_eq!(set.first(), Some(199));
        }
    }
}
