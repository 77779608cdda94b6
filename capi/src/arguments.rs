//! Reads what the host passes: pointers, strings, arrays, choices and structs that carry their size.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::results::for_first;
use crate::status::{FwStatus, Result};

/// Refuses a null pointer or callback.
#[inline]
pub(crate) fn non_null<T>(pointer: Option<T>, what: &str) -> Result<T> {
    pointer.ok_or_else(|| FwStatus::Null.because(format_args!("`{what}` is null")))
}

/// # Safety
///
/// `pointer` is null, or ends in a zero and lasts for `'a`.
pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    what: &str,
) -> Result<Option<&'a str>> {
    // SAFETY: the pointer is not null, so the caller vouches for a string that ends in a zero.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| FwStatus::Invalid.because(format_args!("`{what}` is not UTF-8")))
}

/// # Safety
///
/// As for [`optional_text`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    // SAFETY: the caller makes the promise that `optional_text` needs.
    non_null(unsafe { optional_text(pointer, what) }?, what)
}

/// An array, which may be null if it is empty.
///
/// # Safety
///
/// `first` is null, or points at `count` values that stay as they are for `'a`.
#[inline]
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    non_null((!first.is_null()).then_some(()), what)?;
    if !first.is_aligned() || count > isize::MAX as usize / size_of::<T>() {
        return Err(FwStatus::Invalid.because(format_args!("`{what}` is misaligned or too long")));
    }
    // SAFETY: the caller vouches for `count` values, and the pointer has been checked to be aligned
    // and not null, and the size to fit an `isize`.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

/// The number that the host gave for the enum `E`. It may be out of range, which in an `E` would be
/// undefined behaviour. The header shows it as an `E`.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Choice<E>(u32, PhantomData<E>);

impl<E> Choice<E> {
    pub(crate) fn new(number: u32) -> Self {
        Self(number, PhantomData)
    }

    pub(crate) fn number(self) -> u32 {
        self.0
    }

    /// The reverse of [`decode`](Self::decode).
    ///
    /// # Panics
    ///
    /// If the runtime has gained a value that `meanings` lacks.
    pub(crate) fn encode<T: PartialEq>(meaning: T, meanings: &[T]) -> Self {
        let place = meanings.iter().position(|it| *it == meaning);
        Self::new(place.unwrap_or_else(|| panic!("{} lacks a value", name_of::<E>())) as u32)
    }

    /// What it stands for. `meanings` are in the enum's order.
    pub(crate) fn decode<T: Copy>(self, meanings: &[T]) -> Result<T> {
        let unknown =
            || FwStatus::Invalid.because(format_args!("{} is not an {}", self.0, name_of::<E>()));
        meanings.get(self.0 as usize).copied().ok_or_else(unknown)
    }
}

impl<E> Clone for Choice<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Choice<E> {}

impl<E> Default for Choice<E> {
    fn default() -> Self {
        Self::new(0)
    }
}

fn name_of<T>() -> &'static str {
    std::any::type_name::<T>().rsplit("::").next().unwrap_or_default()
}

/// A struct that can grow. Later releases add fields at its end, so it must not end in padding,
/// which an older host would pass as those fields. A new field may also raise its alignment, so the
/// host's struct is only ever copied as bytes.
///
/// # Safety
///
/// It is `repr(C)`, and its first field is a `u32` for its size.
pub(crate) unsafe trait Growing: Copy + Default {
    /// The host's struct, with defaults for the fields that its header lacks.
    ///
    /// # Safety
    ///
    /// `source` is null, or points at a struct of some release, with the size that it states.
    unsafe fn read(source: *const Self) -> Result<Self> {
        let mut value = Self::default();
        // SAFETY: `source` has as many bytes as it states, and `stated_size` refuses more than
        // `value` has.
        unsafe { copy(source, &mut value, Self::stated_size(source)?) };
        Ok(value)
    }

    /// Gives the host as much of `make`'s result as it has room for, unless `target` is null.
    ///
    /// # Safety
    ///
    /// As for [`read`](Self::read).
    unsafe fn fill(target: *mut Self, make: impl FnOnce() -> Result<Self>) -> Result {
        // SAFETY: `target` has room for the size that it states, and no more than that is written.
        unsafe {
            let size = (!target.is_null()).then(|| Self::stated_size(target)).transpose()?;
            make()?.write(target, size.unwrap_or(0) as u32);
        }
        Ok(())
    }

    /// Like [`fill`](Self::fill), but a null `target` is an error.
    ///
    /// # Safety
    ///
    /// As for [`read`](Self::read).
    unsafe fn fill_required(target: *mut Self, make: impl FnOnce() -> Result<Self>) -> Result {
        // SAFETY: the caller makes the promise that both calls need.
        unsafe { Self::stated_size(target).and_then(|_| Self::fill(target, make)) }
    }

    /// Gives the host as many of `items` as it has room for, each as large as the first says.
    /// Returns the number of all.
    ///
    /// # Safety
    ///
    /// `first` is null, or has room for `capacity` structs of the size that it states.
    unsafe fn fill_array(
        first: *mut Self,
        capacity: usize,
        items: impl Iterator<Item = Self>,
    ) -> Result<usize> {
        // SAFETY: `n` is below `capacity`, so each write is to one of the host's elements.
        unsafe {
            let stride = if capacity == 0 { 0 } else { Self::stated_size(first)? };
            Ok(for_first(items, capacity, |n, item| {
                item.write(first.byte_add(n * stride), stride as u32);
            }))
        }
    }

    /// # Safety
    ///
    /// `target` is null, or has room for `size` bytes.
    unsafe fn write(self, target: *mut Self, size: u32) {
        if !target.is_null() && size as usize >= size_of::<u32>() {
            // SAFETY: `target` has room for `size` bytes, of which the first four are the size
            // field.
            unsafe {
                copy(&self, target, size_of::<Self>().min(size as usize));
                target.cast::<u32>().write(size);
            }
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read).
    unsafe fn stated_size(pointer: *const Self) -> Result<usize> {
        // SAFETY: the pointer is null or at a struct, and every `Growing` one starts with a `u32`.
        let (status, fault) = match unsafe { pointer.cast::<u32>().as_ref() }.map(|&it| it as usize)
        {
            None => (FwStatus::Null, "is null"),
            Some(size) if size == 0 || size % align_of::<u32>() != 0 => {
                (FwStatus::Invalid, "has no valid size; start from its fw_default_ function")
            }
            Some(size) if size > size_of::<Self>() => {
                (FwStatus::Version, "is larger than this library knows it")
            }
            Some(size) => return Ok(size),
        };
        Err(status.because(format_args!("the {} {fault}", name_of::<Self>())))
    }
}

/// An array of structs that can grow, each as large as the first says.
pub(crate) struct Strided<'a, T> {
    bytes: &'a [MaybeUninit<u8>],
    /// The size of an element in the host's header, which is at most that of a `T`.
    stride: usize,
    item: PhantomData<T>,
}

impl<T: Growing> Strided<'_, T> {
    /// # Safety
    ///
    /// `first` is null, or points at `count` structs of the size that it states.
    pub(crate) unsafe fn new(first: *const T, count: usize) -> Result<Self> {
        // SAFETY: `first` states the size of each element, so the array has `count * stride` bytes.
        unsafe {
            let stride = if count == 0 { 0 } else { T::stated_size(first)? };
            let bytes = array(first.cast(), count.saturating_mul(stride), "the array")?;
            Ok(Self { bytes, stride, item: PhantomData })
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> T {
        let source = self.bytes[index * self.stride..][..self.stride].as_ptr().cast::<T>();
        // SAFETY: `source` has `stride` bytes of the host's struct, and `new` refused more than a
        // `T` has.
        unsafe {
            if self.stride == size_of::<T>() {
                return source.read_unaligned();
            }
            let mut value = T::default();
            copy(source, &mut value, self.stride);
            value
        }
    }
}

/// # Safety
///
/// Both have `bytes` bytes, and they do not overlap.
unsafe fn copy<T>(from: *const T, to: *mut T, bytes: usize) {
    // SAFETY: the caller vouches for both lengths, and that the two do not overlap.
    unsafe { from.cast::<u8>().copy_to_nonoverlapping(to.cast(), bytes) };
}

/// Makes structs [`Growing`], and exports for each the function that writes its defaults. The header's
/// generator reads these lines, and wraps each function in an `fw_default_` one that passes the size.
macro_rules! growing {
    ($name:ident, $init:ident) => {
        const _: () = assert!(std::mem::offset_of!($name, size) == 0);

        // SAFETY: cbindgen shows only the fields of what is `repr(C)`, and `size` comes first.
        unsafe impl $crate::arguments::Growing for $name {}

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $init(target: *mut $name, size: u32) {
            let _: fn($name) -> u32 = |it| it.size;
            // SAFETY: the header's `fw_default_` function passes a struct of `size` bytes.
            unsafe { $crate::arguments::Growing::write($name::default(), target, size) };
        }
    };
}
pub(crate) use growing;
