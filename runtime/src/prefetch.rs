//! Asks for memory ahead of its use, where the processor cannot see the pattern for itself.

/// How many scattered items' work it takes for memory to arrive.
pub(crate) const AHEAD: usize = 16;

/// Asks for the cache line at `address`. Any address is allowed.
#[inline(always)]
pub(crate) fn line<T: ?Sized>(address: *const T) {
    branches::prefetch_read_data::<u8, 0>(address.cast());
}

/// Asks for every cache line of `records[index]`. Any index is allowed.
#[inline(always)]
pub(crate) fn record<T>(records: &[T], index: u32) {
    let start = records.as_ptr().wrapping_add(index as usize).cast::<u8>();
    // Allocations start at multiples of 16 bytes, so a record of that size lies in one line.
    let lines = size_of::<T>().div_ceil(64) + usize::from(size_of::<T>() != 16);
    for number in 0..lines {
        line(start.wrapping_add((number * 64).min(size_of::<T>() - 1)));
    }
}

/// Asks for the start of a list: as much as the processor's own prefetcher needs to take over.
#[inline]
pub(crate) fn slice<T>(items: &[T]) {
    let start = items.as_ptr().cast::<u8>();
    (0..size_of_val(items).min(1024))
        .step_by(64)
        .for_each(|offset| line(start.wrapping_add(offset)));
}
