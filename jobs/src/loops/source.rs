//! What a parallel loop can run over.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

/// The items of a parallel loop: a range of `usize`, a slice or `Vec` by reference, [`chunks`],
/// [`chunks_mut`], [`scatter`](crate::scatter), [`scatter_blocks`](crate::scatter_blocks), or a tuple
/// of up to eight of these, which goes through them together and ends with the shortest.
pub trait Source: Sealed {
    /// What the loop's body is given.
    type Item;

    #[doc(hidden)]
    type Items: Items<Item = Self::Item>;

    #[doc(hidden)]
    fn into_items(self) -> (usize, Self::Items);
}

/// Loops trust a source's length, so only this crate may state one.
pub trait Sealed {}

impl Sealed for Range<usize> {}
impl<T> Sealed for &[T] {}
impl<T> Sealed for &Vec<T> {}
impl<T> Sealed for &mut [T] {}
impl<T> Sealed for &mut Vec<T> {}
impl<T> Sealed for Chunks<'_, T> {}
impl<T> Sealed for ChunksMut<'_, T> {}
impl<T> Sealed for super::Scatter<'_, T> {}
impl<T> Sealed for super::ScatterBlocks<'_, T> {}

/// Random access to a source's items.
pub trait Items: Copy + Sync {
    type Item;

    /// # Safety
    ///
    /// `index` is below the source's length, and no index is asked for twice, of any copy.
    unsafe fn get(self, index: usize) -> Self::Item;
}

#[derive(Clone, Copy, Debug)]
pub struct Counting(usize);

#[derive(Debug)]
pub struct Elements<'a, T>(&'a [T]);

#[derive(Debug)]
pub struct ElementsMut<'a, T>(NonNull<[T]>, PhantomData<&'a mut [T]>);

#[derive(Debug)]
pub struct Pieces<'a, T>(&'a [T], usize);

#[derive(Debug)]
pub struct PiecesMut<'a, T>(ElementsMut<'a, T>, usize);

macro_rules! copy_for_any_element {
    ($($items:ident),*) => {$(
        impl<T> Clone for $items<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<T> Copy for $items<'_, T> {}
    )*};
}
copy_for_any_element!(Elements, ElementsMut, Pieces, PiecesMut);

// SAFETY: each element goes to one thread, as with a `&mut T` that is sent there.
unsafe impl<T: Send> Sync for ElementsMut<'_, T> {}

impl Source for Range<usize> {
    type Item = usize;
    type Items = Counting;

    fn into_items(self) -> (usize, Counting) {
        (self.len(), Counting(self.start))
    }
}

impl Items for Counting {
    type Item = usize;

    #[inline(always)]
    unsafe fn get(self, index: usize) -> usize {
        self.0 + index
    }
}

impl<'a, T: Sync> Source for &'a [T] {
    type Item = &'a T;
    type Items = Elements<'a, T>;

    fn into_items(self) -> (usize, Self::Items) {
        (self.len(), Elements(self))
    }
}

impl<'a, T: Sync> Source for &'a Vec<T> {
    type Item = &'a T;
    type Items = Elements<'a, T>;

    fn into_items(self) -> (usize, Self::Items) {
        self.as_slice().into_items()
    }
}

impl<'a, T: Sync> Items for Elements<'a, T> {
    type Item = &'a T;

    #[inline(always)]
    unsafe fn get(self, index: usize) -> &'a T {
        // SAFETY: the index is below the length.
        unsafe { self.0.get_unchecked(index) }
    }
}

impl<'a, T: Send> Source for &'a mut [T] {
    type Item = &'a mut T;
    type Items = ElementsMut<'a, T>;

    fn into_items(self) -> (usize, Self::Items) {
        (self.len(), ElementsMut(self.into(), PhantomData))
    }
}

impl<'a, T: Send> Source for &'a mut Vec<T> {
    type Item = &'a mut T;
    type Items = ElementsMut<'a, T>;

    fn into_items(self) -> (usize, Self::Items) {
        self.as_mut_slice().into_items()
    }
}

impl<'a, T: Send> Items for ElementsMut<'a, T> {
    type Item = &'a mut T;

    #[inline(always)]
    unsafe fn get(self, index: usize) -> &'a mut T {
        // SAFETY: the index is below the length, and nobody else is given this element.
        unsafe { self.0.cast().add(index).as_mut() }
    }
}

/// The source that [`chunks`] makes.
#[derive(Debug)]
pub struct Chunks<'a, T>(Pieces<'a, T>);

/// The source that [`chunks_mut`] makes.
#[derive(Debug)]
pub struct ChunksMut<'a, T>(&'a mut [T], usize);

/// `slice` in pieces of `len` elements, of which the last may be shorter. A `len` of 0 counts as 1.
pub fn chunks<T>(slice: &[T], len: usize) -> Chunks<'_, T> {
    Chunks(Pieces(slice, len.max(1)))
}

/// `slice` in pieces of `len` elements, of which the last may be shorter. A `len` of 0 counts as 1.
pub fn chunks_mut<T>(slice: &mut [T], len: usize) -> ChunksMut<'_, T> {
    ChunksMut(slice, len.max(1))
}

impl<'a, T: Sync> Source for Chunks<'a, T> {
    type Item = &'a [T];
    type Items = Pieces<'a, T>;

    fn into_items(self) -> (usize, Self::Items) {
        (self.0.0.len().div_ceil(self.0.1), self.0)
    }
}

impl<'a, T: Sync> Items for Pieces<'a, T> {
    type Item = &'a [T];

    #[inline(always)]
    unsafe fn get(self, index: usize) -> &'a [T] {
        let rest = &self.0[index * self.1..];
        &rest[..self.1.min(rest.len())]
    }
}

impl<'a, T: Send> Source for ChunksMut<'a, T> {
    type Item = &'a mut [T];
    type Items = PiecesMut<'a, T>;

    fn into_items(self) -> (usize, Self::Items) {
        let (len, elements) = self.0.into_items();
        (len.div_ceil(self.1), PiecesMut(elements, self.1))
    }
}

impl<'a, T: Send> Items for PiecesMut<'a, T> {
    type Item = &'a mut [T];

    #[inline(always)]
    unsafe fn get(self, index: usize) -> &'a mut [T] {
        let (all, start) = (self.0.0, index * self.1);
        let len = self.1.min(all.len() - start);
        // SAFETY: the piece starts and ends inside the slice, and nobody else is given it.
        unsafe { std::slice::from_raw_parts_mut(all.cast().add(start).as_ptr(), len) }
    }
}

macro_rules! zip {
    ($($source:ident $field:tt),*) => {
        impl<$($source),*> Sealed for ($($source,)*) {}

        impl<$($source: Source),*> Source for ($($source,)*) {
            type Item = ($($source::Item,)*);
            type Items = ($($source::Items,)*);

            fn into_items(self) -> (usize, Self::Items) {
                let parts = ($(self.$field.into_items(),)*);
                (usize::MAX$(.min(parts.$field.0))*, ($(parts.$field.1,)*))
            }
        }

        impl<$($source: Items),*> Items for ($($source,)*) {
            type Item = ($($source::Item,)*);

            #[inline(always)]
            unsafe fn get(self, index: usize) -> Self::Item {
                // SAFETY: no part is shorter than the tuple.
                unsafe { ($(self.$field.get(index),)*) }
            }
        }
    };
}
zip!(A 0, B 1);
zip!(A 0, B 1, C 2);
zip!(A 0, B 1, C 2, D 3);
zip!(A 0, B 1, C 2, D 3, E 4);
zip!(A 0, B 1, C 2, D 3, E 4, F 5);
zip!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
zip!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
