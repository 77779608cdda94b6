//! How many of a loop's items a thread takes at a time.
//!
//! A batch cannot be stolen, and taking one costs about ten nanoseconds. So batches start at one item
//! and grow until they take about ten microseconds, and no grain size has to be chosen. But cheap
//! items say nothing about those that follow, so there is also a largest batch: the smallest that
//! costs the loop only a small part of its time, going by how long the same loop has taken before.

use std::time::{Duration, Instant};

const BATCH_TIME: Duration = Duration::from_micros(10);
/// A loop has each thread take one batch for each this much of its usual time.
const TIME_FOR_EACH_BATCH: Duration = Duration::from_nanos(64 * 10);
/// The fewest batches for each thread, and how many a loop that has never been timed gets.
const FEWEST_BATCHES: u32 = 64;
const BATCHES_IF_UNKNOWN: u32 = 256;

/// The size of one thread's next batch.
pub(super) struct BatchSize {
    items: u32,
    largest: u32,
    last_reading: Instant,
    /// Batches since `last_reading`, and how many there are between two readings.
    batches: u32,
    interval: u32,
}

impl BatchSize {
    /// The largest batch for `len` items, of a loop that takes up to `usual_time` if that is known.
    pub(super) fn largest(len: u32, threads: usize, usual_time: Option<Duration>) -> u32 {
        let batches = usual_time.map_or(BATCHES_IF_UNKNOWN, |time| {
            (time.div_duration_f32(TIME_FOR_EACH_BATCH) as u32).max(FEWEST_BATCHES)
        });
        (len / threads as u32 / batches).max(1)
    }

    pub(super) fn new(largest: u32) -> Self {
        Self { items: 1, largest, last_reading: Instant::now(), batches: 0, interval: 1 }
    }

    #[inline]
    pub(super) fn items(&self) -> u32 {
        self.items
    }

    /// Counts a batch of `len` items. Returns true if it read the clock, which it does after every
    /// batch unless they are very short.
    #[inline]
    pub(super) fn count_batch(&mut self, len: u32) -> bool {
        self.batches += 1;
        if cfg!(loom) || self.batches < self.interval {
            return cfg!(loom);
        }
        let now = Instant::now();
        let time = (now - std::mem::replace(&mut self.last_reading, now)) / self.batches;
        let items = match time {
            _ if time < BATCH_TIME / 16 => len.saturating_mul(8).max(self.items),
            _ if time < BATCH_TIME => len.saturating_mul(2).max(self.items),
            _ if time > BATCH_TIME * 4 => len.div_ceil(4),
            _ => len,
        };
        self.items = items.min(self.largest);
        self.batches = 0;
        self.interval = if self.items == self.largest && time < BATCH_TIME / 8 { 8 } else { 1 };
        true
    }
}
