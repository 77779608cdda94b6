//! Gives the host results whose length varies: texts and lists.

use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::ptr::{self, NonNull};

use crate::arguments::{array, non_null};
use crate::status::{FwStatus, Result};

/// UTF-8 that belongs to the object that it was read from. It does not end in a zero, so print it with "%.*s".
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwText {
    /// Null if there is no text.
    pub chars: *const c_char,
    pub length: usize,
}

impl Default for FwText {
    fn default() -> Self {
        Self { chars: ptr::null(), length: 0 }
    }
}

impl From<&str> for FwText {
    fn from(text: &str) -> Self {
        Self { chars: text.as_ptr().cast(), length: text.len() }
    }
}

impl FwText {
    /// # Safety
    ///
    /// `chars` is null, or has `length` bytes that last for `'a`.
    pub(crate) unsafe fn read<'a>(self, what: &str) -> Result<&'a str> {
        // SAFETY: the caller vouches for `length` bytes.
        let bytes = unsafe { array(self.chars.cast(), self.length, what) }?;
        str::from_utf8(bytes)
            .map_err(|_| FwStatus::Invalid.because(format_args!("`{what}` is not UTF-8")))
    }
}

/// A string that ends in a zero, as a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_text(string: *const c_char) -> FwText {
    // SAFETY: the host promises that `string` is null or ends in a zero.
    let length = if string.is_null() { 0 } else { unsafe { CStr::from_ptr(string) }.count_bytes() };
    FwText { chars: string, length }
}

/// Some consecutive items of a list.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwRange {
    pub first: usize,
    pub count: usize,
}

impl From<Range<usize>> for FwRange {
    fn from(range: Range<usize>) -> Self {
        Self { first: range.start, count: range.len() }
    }
}

/// Writes as much of `text` as fits, and a zero after it. Returns the length of the whole text.
///
/// # Safety
///
/// `buffer` is null, or has room for `capacity` bytes.
pub(crate) unsafe fn write_text(text: &str, buffer: *mut c_char, capacity: usize) -> Result<usize> {
    if let Some(room) = capacity.checked_sub(1) {
        let buffer = non_null(NonNull::new(buffer), "buffer")?.cast::<u8>().as_ptr();
        let bytes = text.floor_char_boundary(room);
        // SAFETY: the caller vouches for `capacity` bytes, and `bytes` is less than that.
        unsafe {
            buffer.copy_from_nonoverlapping(text.as_ptr(), bytes);
            buffer.add(bytes).write(0);
        }
    }
    Ok(text.len())
}

/// Gives the host up to `capacity` of `values`, and returns the number of all.
///
/// # Safety
///
/// `target` is null, or has room for `capacity` values.
pub(crate) unsafe fn list_values<T>(
    values: impl Iterator<Item: Into<T>>,
    target: *mut T,
    capacity: usize,
) -> Result<usize> {
    non_null((capacity == 0 || !target.is_null()).then_some(()), "the array")?;
    // SAFETY: `n` is below `capacity`, so the place is one of the host's.
    Ok(for_first(values, capacity, |n, value| unsafe {
        target.add(n).write_unaligned(value.into())
    }))
}

/// Calls `visit` with the first `most` items and their numbers, and returns the number of all.
pub(crate) fn for_first<T>(
    mut items: impl Iterator<Item = T>,
    most: usize,
    mut visit: impl FnMut(usize, T),
) -> usize {
    let mut count = 0;
    while count < most {
        let Some(item) = items.next() else { return count };
        visit(count, item);
        count += 1;
    }
    // Where the number is known, the rest need not be made.
    match items.size_hint() {
        (least, Some(rest)) if least == rest => count + rest,
        _ => count + items.count(),
    }
}
