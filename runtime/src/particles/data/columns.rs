//! Columns of 32-bit words, in whole SIMD vectors. Particles are stored this way, and so are the
//! values that an effect's programs read of each instance.
//!
//! A *vector* is [`LANES`] consecutive words of one column, and a *lane* is one word of a vector.

use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// Words in a vector. It is the same on every machine, so the layout is too.
pub(crate) const LANES: usize = 16;

/// One vector, which fills one cache line.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub(crate) [u32; LANES]);

/// What unused lanes hold: a NaN, on which arithmetic is quick and never decays into denormals.
pub(crate) const UNUSED: u32 = u32::MAX;

/// Columns of one length, in one allocation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    /// The columns, end to end.
    pub(crate) vectors: Vec<Lanes>,
    /// How many columns there are.
    pub(crate) count: usize,
    /// How many vectors each column has.
    pub(crate) stride: usize,
}

impl Columns {
    pub(crate) fn new(count: usize) -> Self {
        Self { vectors: Vec::new(), count, stride: 0 }
    }

    /// Lengthens the columns to at least `stride` vectors.
    pub(crate) fn grow(&mut self, stride: usize) {
        if stride <= self.stride {
            return;
        }
        // Columns that lie about whole pages apart would compete for the same cache sets.
        let stride = if stride < 32 { stride } else { (stride + 3).next_multiple_of(8) - 3 };
        let mut vectors = Vec::with_capacity(stride * self.count);
        for column in 0..self.count {
            vectors.extend_from_slice(self.lanes(column));
            vectors.resize((column + 1) * stride, Lanes([UNUSED; LANES]));
        }
        (self.vectors, self.stride) = (vectors, stride);
    }

    #[inline]
    pub(crate) fn lanes(&self, column: usize) -> &[Lanes] {
        &self.vectors[column * self.stride..][..self.stride]
    }

    #[inline]
    pub(crate) fn lanes_mut(&mut self, column: usize) -> &mut [Lanes] {
        &mut self.vectors[column * self.stride..][..self.stride]
    }

    #[inline]
    pub(crate) fn column(&self, column: usize) -> &[u32] {
        bytemuck::cast_slice(self.lanes(column))
    }

    /// All the columns, end to end.
    #[inline]
    pub(crate) fn words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.vectors)
    }

    #[inline]
    pub(crate) fn column_mut(&mut self, column: usize) -> &mut [u32] {
        bytemuck::cast_slice_mut(self.lanes_mut(column))
    }

    #[inline]
    pub(crate) fn vector_mut(&mut self, column: usize, vector: usize) -> &mut [u32; LANES] {
        &mut self.vectors[column * self.stride + vector].0
    }

    #[inline]
    pub(crate) fn columns_mut(&mut self) -> impl Iterator<Item = &mut [u32]> {
        let length = (self.stride * LANES).max(1);
        bytemuck::cast_slice_mut(&mut self.vectors).chunks_exact_mut(length)
    }

    #[inline]
    pub(crate) fn get(&self, column: usize, index: usize) -> u32 {
        self.vectors[column * self.stride + index / LANES].0[index % LANES]
    }

    #[inline]
    pub(crate) fn float(&self, column: usize, index: usize) -> f32 {
        f32::from_bits(self.get(column, index))
    }

    #[inline(always)]
    pub(crate) fn vector(&self, column: usize, vector: usize) -> &Lanes {
        &self.vectors[column * self.stride + vector]
    }

    /// In every column, moves the word at `from` to `to`, and marks `from` as unused.
    #[inline(always)]
    pub(crate) fn move_across(&mut self, mut from: usize, mut to: usize) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.vectors);
        while from < words.len() {
            words[to] = words[from];
            words[from] = UNUSED;
            (from, to) = (from + self.stride * LANES, to + self.stride * LANES);
        }
    }

    /// In every column, overwrites the word at `to` with that of `source` at `from`.
    #[inline(always)]
    pub(crate) fn copy_across(&mut self, mut to: usize, source: &Self, mut from: usize) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.vectors);
        let given: &[u32] = bytemuck::cast_slice(&source.vectors);
        while let Some(word) = words.get_mut(to) {
            *word = given[from];
            (from, to) = (from + source.stride * LANES, to + self.stride * LANES);
        }
    }

    /// The other way round: copies every column's word at `from` into `target`, which may have more.
    #[inline(always)]
    pub(crate) fn copy_out(&self, mut from: usize, target: &mut Self, mut to: usize) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut target.vectors);
        while let Some(&word) = self.words().get(from) {
            words[to] = word;
            (from, to) = (from + self.stride * LANES, to + target.stride * LANES);
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, column: usize, index: usize, word: u32) {
        self.vectors[column * self.stride + index / LANES].0[index % LANES] = word;
    }

    /// Writes one of `words` into each of `columns`, at `index`. Any further words are ignored.
    #[inline]
    pub(crate) fn set_all(&mut self, columns: Range<usize>, index: usize, words: &[u32]) {
        columns.zip(words).for_each(|(column, &word)| self.set(column, index, word));
    }

    /// At `index`, copies the words of `columns` into as many columns from `to` on.
    #[inline]
    pub(crate) fn copy(&mut self, columns: Range<usize>, to: usize, index: usize) {
        for (from, to) in columns.zip(to..) {
            self.set(to, index, self.get(from, index));
        }
    }
}

/// The value of some words, if there are any and all have the same.
#[inline]
pub(crate) fn common_value(words: &[u32]) -> Option<u32> {
    let first = *words.first()?;
    (words.iter().fold(0, |bits, word| bits | (word ^ first)) == 0).then_some(first)
}
