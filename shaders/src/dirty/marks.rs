//! A set of indices as one bit each, under a summary level, so that a walk costs what is marked.
//!
//! A summary bit is set exactly when its word has a mark.

use std::ops::Range;

use super::ranges::Ranges;

/// A set of indices. It grows to hold any index that is inserted.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// A bit for each index.
    words: Vec<u64>,
    /// A bit for each of the `words`. The 64 words under one word of the summary are a *group*.
    summary: Vec<u64>,
    /// How many words have a mark. With it, a frame without marks need not walk the summary.
    marked_words: usize,
}

impl Marks {
    /// Whether nothing is marked.
    pub fn is_empty(&self) -> bool {
        self.marked_words == 0
    }

    /// Whether `index` is marked.
    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// Marks `index`.
    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.insert_bits(index / 64, 1 << (index % 64));
    }

    /// Marks every index in `range`.
    pub(super) fn insert_range(&mut self, range: Range<usize>) {
        for (word, bits) in words_of(range) {
            self.insert_bits(word, bits);
        }
    }

    /// Unmarks `index`.
    #[inline]
    pub fn remove(&mut self, index: usize) {
        self.remove_bits(index / 64, 1 << (index % 64));
    }

    /// Unmarks every index in `range`.
    pub(super) fn remove_range(&mut self, range: Range<usize>) {
        for (word, bits) in words_of(range) {
            self.remove_bits(word, bits);
        }
    }

    /// Unmarks everything, and keeps the memory.
    pub fn clear(&mut self) {
        if self.is_empty() {
            return;
        }
        for (group, summary) in self.summary.iter_mut().enumerate() {
            for bit in set_bits(std::mem::take(summary)) {
                self.words[group * 64 + bit] = 0;
            }
        }
        self.marked_words = 0;
    }

    /// The marks, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.iter_from(0)
    }

    /// The marks, in ascending order, given that none is below `start`.
    pub fn iter_from(&self, start: usize) -> impl Iterator<Item = usize> {
        self.marked_from(start / 4096)
            .flat_map(|(word, bits)| set_bits(bits).map(move |bit| word * 64 + bit))
    }

    /// The marks that the two sets have in common, in ascending order.
    pub fn intersection<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> {
        let (few, many) =
            if self.marked_words <= other.marked_words { (self, other) } else { (other, self) };
        few.marked_from(0).flat_map(|(word, bits)| {
            let common = bits & many.words.get(word).unwrap_or(&0);
            set_bits(common).map(move |bit| word * 64 + bit)
        })
    }

    /// Lends the bits of the indices below `len`, 64 to a word, so that threads can set them side by
    /// side. It takes time for each word, however few are set.
    pub fn set_words<R>(&mut self, len: usize, set: impl FnOnce(&mut [u64]) -> R) -> R {
        /// Rebuilds the summary, even after a panic.
        struct Lent<'a>(&'a mut Marks);

        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                let Marks { words, summary, marked_words } = &mut *self.0;
                for (summary, group) in summary.iter_mut().zip(words.as_chunks::<64>().0) {
                    let bits = group.iter().enumerate().map(|(n, &it)| u64::from(it != 0) << n);
                    *summary = bits.fold(0, |all, bit| all | bit);
                }
                *marked_words = summary.iter().map(|it| it.count_ones() as usize).sum();
            }
        }

        if len > 64 * self.words.len() {
            self.grow((len - 1) / 64);
        }
        set(&mut Lent(self).0.words[..len.div_ceil(64)])
    }

    /// Appends the marks as sorted, merged ranges.
    pub(super) fn write_ranges(&self, ranges: &mut Ranges) {
        self.marked_from(0).for_each(|(word, mut bits)| {
            let base = word as u32 * 64;
            while bits != 0 {
                // The carry runs through the lowest run of ones, and stops just above it.
                let carried = bits.wrapping_add(bits & bits.wrapping_neg());
                ranges.push(base + bits.trailing_zeros()..base + carried.trailing_zeros());
                bits &= carried;
            }
        });
    }

    /// The index and the bits of each word that has a mark, from a group on.
    fn marked_from(&self, first_group: usize) -> impl Iterator<Item = (usize, u64)> {
        let groups = if self.is_empty() { 0 } else { self.summary.len() };
        (first_group..groups)
            .flat_map(|group| set_bits(self.summary[group]).map(move |bit| group * 64 + bit))
            .map(|word| (word, self.words[word]))
            .inspect(|&(_, bits)| debug_assert!(bits != 0, "a summary bit means a mark"))
    }

    #[inline]
    fn insert_bits(&mut self, word: usize, bits: u64) {
        if word >= self.words.len() {
            self.grow(word);
        }
        // Without a branch: whether a scattered mark is its word's first cannot be predicted.
        self.marked_words += usize::from(self.words[word] == 0);
        self.words[word] |= bits;
        self.summary[word / 64] |= 1 << (word % 64);
    }

    #[inline]
    fn remove_bits(&mut self, word: usize, bits: u64) {
        let Some(marks) = self.words.get_mut(word).filter(|marks| **marks != 0) else { return };
        *marks &= !bits;
        if *marks == 0 {
            self.marked_words -= 1;
            self.summary[word / 64] &= !(1 << (word % 64));
        }
    }

    #[cold]
    fn grow(&mut self, word: usize) {
        self.summary.resize(word / 64 + 1, 0);
        self.words.resize(self.summary.len() * 64, 0);
    }
}

impl Extend<usize> for Marks {
    /// Gathers neighbours in a register, so that sorted indices cost one store a word.
    fn extend<I: IntoIterator<Item = usize>>(&mut self, indices: I) {
        let (mut word, mut bits) = (0, 0);
        for index in indices {
            if index / 64 != word && bits != 0 {
                self.insert_bits(word, std::mem::take(&mut bits));
            }
            word = index / 64;
            bits |= 1 << (index % 64);
        }
        if bits != 0 {
            self.insert_bits(word, bits);
        }
    }
}

fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The words that `range` touches, each with its bits in the range.
fn words_of(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let words = if start < end { start / 64..end.div_ceil(64) } else { 0..0 };
    words.map(move |word| {
        let below = start.saturating_sub(word * 64);
        let above = (word * 64 + 64).saturating_sub(end);
        (word, u64::MAX << below & u64::MAX >> above)
    })
}
