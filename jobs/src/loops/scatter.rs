//! Loops that write to scattered places of one slice.
//!
//! Indices are checked to be distinct as they are collected, so one list serves any number of
//! loops and columns, each with a single comparison against its length.

use super::source::{ChunksMut, Items, Source, chunks_mut};

/// Why indices cannot be scattered over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IndexError {
    /// An index was given twice.
    #[error("index {0} is in the list already")]
    Repeated(u32),
    /// An index lies past the end.
    #[error("index {index} is out of range for {len} items")]
    #[non_exhaustive]
    OutOfRange {
        /// The largest index.
        index: u32,
        /// The number of elements or blocks.
        len: usize,
    },
}

/// A list of indices in which none repeats. It keeps a bit for each index up to the largest, and
/// [`clear`](Self::clear) keeps its memory.
#[derive(Clone, Debug, Default)]
pub struct DistinctIndices {
    indices: Vec<u32>,
    listed: Vec<u64>,
    largest: Option<u32>,
}

impl DistinctIndices {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends `index`, unless it is there already.
    #[inline]
    pub fn push(&mut self, index: u32) -> Result<(), IndexError> {
        let (word, bit) = (index as usize / 64, 1 << (index % 64));
        if word >= self.listed.len() {
            self.listed.resize(word + 1, 0);
        }
        if self.listed[word] & bit != 0 {
            return Err(IndexError::Repeated(index));
        }
        self.listed[word] |= bit;
        self.indices.push(index);
        self.largest = self.largest.max(Some(index));
        Ok(())
    }

    /// Empties the list, in time that follows its length.
    pub fn clear(&mut self) {
        self.indices.drain(..).for_each(|index| self.listed[index as usize / 64] = 0);
        self.largest = None;
    }

    /// The indices, in the order in which they were pushed.
    pub fn as_slice(&self) -> &[u32] {
        &self.indices
    }

    fn below(&self, len: usize) -> Result<&[u32], IndexError> {
        match self.largest {
            Some(index) if index as usize >= len => Err(IndexError::OutOfRange { index, len }),
            _ => Ok(&self.indices),
        }
    }
}

/// The source that [`scatter`] makes.
#[derive(Debug)]
pub struct Scatter<'a, T>(&'a mut [T], &'a [u32]);

/// The source that [`scatter_blocks`] makes.
#[derive(Debug)]
pub struct ScatterBlocks<'a, T>(ChunksMut<'a, T>, &'a [u32]);

/// The elements of `slice` at `indices`, each for writing.
///
/// ```
/// # use framewright_jobs::{DistinctIndices, Scheduler, scatter};
/// let mut health = [100; 8];
/// let mut hit = DistinctIndices::new();
/// hit.push(6)?;
/// hit.push(1)?;
/// let damage = [30, 5];
/// Scheduler::new(1)?.for_each((scatter(&mut health, &hit)?, &damage[..]), |(health, damage)| {
///     *health -= damage;
/// });
/// assert_eq!((health[6], health[1]), (70, 95));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scatter<'a, T>(
    slice: &'a mut [T],
    indices: &'a DistinctIndices,
) -> Result<Scatter<'a, T>, IndexError> {
    let indices = indices.below(slice.len())?;
    Ok(Scatter(slice, indices))
}

/// The blocks of `slice` at `indices`, each for writing. Blocks are as [`chunks_mut`] cuts them.
pub fn scatter_blocks<'a, T>(
    slice: &'a mut [T],
    block_len: usize,
    indices: &'a DistinctIndices,
) -> Result<ScatterBlocks<'a, T>, IndexError> {
    let indices = indices.below(slice.len().div_ceil(block_len.max(1)))?;
    Ok(ScatterBlocks(chunks_mut(slice, block_len), indices))
}

/// Another source's items, at indices that are distinct and in its range.
#[derive(Clone, Copy, Debug)]
pub struct Picked<'a, I>(I, &'a [u32]);

impl<I: Items> Items for Picked<'_, I> {
    type Item = I::Item;

    #[inline(always)]
    unsafe fn get(self, index: usize) -> I::Item {
        // SAFETY: distinct places in the list hold distinct indices, all in range.
        unsafe { self.0.get(self.1[index] as usize) }
    }
}

impl<'a, T: Send> Source for Scatter<'a, T> {
    type Item = &'a mut T;
    type Items = Picked<'a, <&'a mut [T] as Source>::Items>;

    fn into_items(self) -> (usize, Self::Items) {
        (self.1.len(), Picked(self.0.into_items().1, self.1))
    }
}

impl<'a, T: Send> Source for ScatterBlocks<'a, T> {
    type Item = &'a mut [T];
    type Items = Picked<'a, <ChunksMut<'a, T> as Source>::Items>;

    fn into_items(self) -> (usize, Self::Items) {
        (self.1.len(), Picked(self.0.into_items().1, self.1))
    }
}
