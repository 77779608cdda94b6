//! Asks for memory ahead of its use. The ticks and timers that are due lie scattered among those
//! that are not, and waiting for each in turn would cost more than everything else together.

/// How many items' work it takes for memory to arrive.
pub(super) const AHEAD: usize = 16;

/// Asks for the cache line in which `value` starts.
#[inline(always)]
pub(super) fn start_of<T: ?Sized>(value: &T) {
    branches::prefetch_read_data::<u8, 0>(std::ptr::from_ref(value).cast());
}

/// Asks for every cache line of `records[index]`. Any index is allowed.
#[inline(always)]
pub(super) fn record<T>(records: &[T], index: u32) {
    let start = records.as_ptr().wrapping_add(index as usize).cast::<u8>();
    // Allocations start at multiples of 16 bytes, so a record of that size lies in one line.
    let lines = size_of::<T>().div_ceil(64) + usize::from(size_of::<T>() != 16);
    for line in 0..lines {
        let offset = (line * 64).min(size_of::<T>() - 1);
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
}
