//! Columns of 32-bit words, in whole vectors: how particles and instances' rows are both stored.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, prelude::*, u32x16};
use std::ops::Range;

/// Words in a vector. It is the same on every machine, so the layout is too.
pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Lanes(pub(super) [u32; LANES]);

/// What unused lanes hold: a NaN, on which arithmetic is quick and never decays into denormals.
pub(super) const UNUSED: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Grid {
    pub(super) vectors: Vec<Lanes>,
    pub(super) columns: usize,
    /// Vectors in a column.
    pub(super) stride: usize,
}

impl Grid {
    pub(super) fn new(columns: usize) -> Self {
        Self { vectors: Vec::new(), columns, stride: 0 }
    }

    /// Lengthens the columns to at least `stride` vectors.
    pub(super) fn grow(&mut self, stride: usize) {
        if stride <= self.stride {
            return;
        }
        // Columns that lie about whole pages apart would compete for the same cache sets.
        let stride = if stride < 32 { stride } else { (stride + 3).next_multiple_of(8) - 3 };
        let mut vectors = Vec::with_capacity(stride * self.columns);
        for column in 0..self.columns {
            vectors.extend_from_slice(self.lanes(column));
            vectors.resize((column + 1) * stride, Lanes([UNUSED; LANES]));
        }
        (self.vectors, self.stride) = (vectors, stride);
    }

    #[inline]
    pub(super) fn lanes(&self, column: usize) -> &[Lanes] {
        &self.vectors[column * self.stride..][..self.stride]
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> &[u32] {
        bytemuck::cast_slice(self.lanes(column))
    }

    #[inline]
    pub(super) fn column_mut(&mut self, column: usize) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.vectors[column * self.stride..][..self.stride])
    }

    #[inline]
    pub(super) fn columns_mut(&mut self) -> impl Iterator<Item = &mut [u32]> {
        let length = (self.stride * LANES).max(1);
        bytemuck::cast_slice_mut(&mut self.vectors).chunks_exact_mut(length)
    }

    #[inline]
    pub(super) fn get(&self, column: usize, index: usize) -> u32 {
        self.vectors[column * self.stride + index / LANES].0[index % LANES]
    }

    #[inline]
    pub(super) fn float(&self, column: usize, index: usize) -> f32 {
        f32::from_bits(self.get(column, index))
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, column: usize, vector: usize) -> f32x16<S> {
        u32x16::load_array(simd, self.vectors[column * self.stride + vector].0).bitcast()
    }

    /// Moves an entry of every column, and leaves its old place unused.
    #[inline(always)]
    pub(super) fn move_across(&mut self, mut from: usize, mut to: usize) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.vectors);
        while from < words.len() {
            words[to] = words[from];
            words[from] = UNUSED;
            (from, to) = (from + self.stride * LANES, to + self.stride * LANES);
        }
    }

    /// Writes an entry of every column, from an entry of `source`.
    #[inline(always)]
    pub(super) fn copy_across(&mut self, mut to: usize, source: &Self, mut from: usize) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.vectors);
        let given: &[u32] = bytemuck::cast_slice(&source.vectors);
        while let Some(word) = words.get_mut(to) {
            *word = given[from];
            (from, to) = (from + source.stride * LANES, to + self.stride * LANES);
        }
    }

    #[inline]
    pub(super) fn set(&mut self, column: usize, index: usize, word: u32) {
        self.vectors[column * self.stride + index / LANES].0[index % LANES] = word;
    }

    /// Writes the first of `words` across `columns`.
    #[inline]
    pub(super) fn set_all(&mut self, columns: Range<usize>, index: usize, words: &[u32]) {
        columns.zip(words).for_each(|(column, &word)| self.set(column, index, word));
    }

    /// Copies across from `columns` to those that start at `to`.
    #[inline]
    pub(super) fn copy(&mut self, columns: Range<usize>, to: usize, index: usize) {
        for (from, to) in columns.zip(to..) {
            self.set(to, index, self.get(from, index));
        }
    }
}
