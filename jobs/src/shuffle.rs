//! The seeded choices of the serial debugging mode.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A SplitMix64 stream, which goes on from run to run so that each frame tries a new order.
#[derive(Debug)]
pub(crate) struct Shuffle(AtomicU64);

impl Shuffle {
    pub(crate) fn new(seed: u64) -> Self {
        Self(AtomicU64::new(seed))
    }

    fn below(&self, limit: usize) -> usize {
        let mut bits = self.0.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(bits ^ bits >> 31) * limit as u128) >> 64) as usize
    }

    pub(crate) fn remove_any<T>(&self, items: &mut Vec<T>) -> Option<T> {
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// Each of `0..len` once: a random start, and a random step that shares no factor with `len`.
    pub(crate) fn indices(&self, len: usize) -> impl Iterator<Item = usize> {
        let start = self.below(len) as u128;
        let step = (self.below(len)..len).find(|&step| gcd(step, len) == 1).unwrap_or(1) as u128;
        (0..len).map(move |n| ((start + n as u128 * step) % len as u128) as usize)
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
