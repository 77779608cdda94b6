//! A timing wheel: finds what has come due without looking at what has not.
//!
//! An entry waits in the bucket of its due time, modulo one turn of about 49 s. One that is due
//! later than that is looked at once a turn, which spreads the cost evenly where a hierarchy of
//! wheels would have bursts. Entries are never taken out early: the owner checks each one that
//! comes due against its own record, and refills the wheel when too many are stale.

use super::time::Flicks;
use crate::prefetch;
use crate::slots::{NONE, push_lean};

/// A bucket spans about 12 ms, a little under a frame.
const BUCKET_SHIFT: u32 = 23;
const BUCKETS: usize = 4096;
const CHUNK: usize = 16;

/// Buckets are lists of chunks from one pool, so a full bucket reuses the memory of an emptied one.
#[derive(Clone, Debug, Default)]
struct Chunk<T> {
    due: [Flicks; CHUNK],
    items: [T; CHUNK],
    next: u32,
}

/// Entries keep their order within a bucket. Only its last chunk can be part empty.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    first: u32,
    last: u32,
    in_last: u32,
}

impl Bucket {
    const EMPTY: Self = Self { first: NONE, last: NONE, in_last: CHUNK as u32 };
}

#[derive(Debug, Default)]
pub(super) struct Wheel<T> {
    buckets: Vec<Bucket>,
    chunks: Vec<Chunk<T>>,
    free: Vec<u32>,
    len: usize,
    /// The most entries that fit, however they fall into buckets.
    room: usize,
    /// The time of the last drain.
    now: Flicks,
}

impl<T: Copy + Default> Wheel<T> {
    #[inline(always)]
    pub(super) fn push(&mut self, due: Flicks, item: T) {
        if self.len == self.room {
            self.grow();
        }
        self.len += 1;
        let index = (due.max(self.now) >> BUCKET_SHIFT) as usize % BUCKETS;
        if self.buckets[index].in_last as usize >= CHUNK {
            self.add_chunk(index);
        }
        let bucket = &mut self.buckets[index];
        let (chunk, place) = (&mut self.chunks[bucket.last as usize], bucket.in_last as usize);
        (chunk.due[place], chunk.items[place]) = (due, item);
        bucket.in_last += 1;
    }

    fn add_chunk(&mut self, index: usize) {
        let fresh =
            self.free.pop().unwrap_or_else(|| push_lean(&mut self.chunks, Chunk::default()));
        self.chunks[fresh as usize].next = NONE;
        let bucket = &mut self.buckets[index];
        match self.chunks.get_mut(bucket.last as usize) {
            Some(last) => last.next = fresh,
            None => bucket.first = fresh,
        }
        (bucket.last, bucket.in_last) = (fresh, 0);
    }

    /// Takes out every entry that is due by `now`, bucket by bucket.
    #[inline]
    pub(super) fn drain(&mut self, now: Flicks, mut take: impl FnMut(Flicks, T)) {
        let turning = (self.now >> BUCKET_SHIFT)..=(now >> BUCKET_SHIFT);
        self.now = now;
        for position in turning.take(self.buckets.len()) {
            let bucket = &mut self.buckets[position as usize % BUCKETS];
            let Bucket { mut first, in_last, .. } = std::mem::replace(bucket, Bucket::EMPTY);
            while let Some(chunk) = self.chunks.get(first as usize).cloned() {
                prefetch::record(&self.chunks, chunk.next);
                let count = if chunk.next == NONE { in_last as usize } else { CHUNK };
                self.free.push(first);
                self.len -= count;
                for (&due, &item) in chunk.due.iter().zip(&chunk.items).take(count) {
                    if due <= now { take(due, item) } else { self.push(due, item) }
                }
                first = chunk.next;
            }
        }
    }

    /// Whether at least half the entries must be stale, if they come from so many `slots`.
    pub(super) fn is_cluttered(&self, slots: usize) -> bool {
        self.len > 2 * slots + CHUNK
    }

    pub(super) fn refill(&mut self, entries: impl Iterator<Item = (Flicks, T)>) {
        self.buckets.fill(Bucket::EMPTY);
        self.chunks.clear();
        self.free.clear();
        self.len = 0;
        entries.for_each(|(due, item)| self.push(due, item));
    }

    /// Reserves for the worst spread over buckets, so that a steady population never allocates.
    #[cold]
    fn grow(&mut self) {
        self.buckets.resize(BUCKETS, Bucket::EMPTY);
        self.room += self.room / 16 + 8;
        let chunks = self.room / CHUNK + self.room.min(BUCKETS) + 1;
        self.chunks.reserve_exact(chunks - self.chunks.len());
        self.free.reserve_exact(chunks - self.free.len());
    }
}
