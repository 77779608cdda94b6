//! A timing wheel: finds what has come due without looking at what has not.
//!
//! An entry waits in the bucket of its due time, modulo one revolution of about 49 s. An entry
//! that is due later than that is looked at once in each revolution. That spreads the cost evenly,
//! where a hierarchy of wheels would have spikes. Entries are never taken out early: the owner
//! checks each one that comes due against its own record, and refills the wheel when too many are
//! stale.

use crate::prefetch;
use crate::slots::{NONE, push_lean};
use crate::tick::types::time::Flicks;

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
    /// The ends of its list of chunks, or `NONE`.
    first: u32,
    last: u32,
    /// How many entries its last chunk has. An empty bucket counts as full, so a push adds a chunk.
    in_last: u32,
}

impl Bucket {
    const EMPTY: Self = Self { first: NONE, last: NONE, in_last: CHUNK as u32 };
}

#[derive(Debug, Default)]
pub(in crate::tick) struct Wheel<T> {
    buckets: Vec<Bucket>,
    chunks: Vec<Chunk<T>>,
    /// The chunks that no bucket uses.
    free: Vec<u32>,
    /// How many entries there are, stale ones included.
    len: usize,
    /// The most entries that fit, however they fall into buckets.
    capacity: usize,
    /// The time of the last drain.
    now: Flicks,
}

impl<T: Copy + Default> Wheel<T> {
    #[inline(always)]
    pub(in crate::tick) fn push(&mut self, due: Flicks, item: T) {
        if self.len == self.capacity {
            self.grow();
        }
        self.len += 1;
        let index = self.bucket_of(due);
        if self.buckets[index].in_last as usize >= CHUNK {
            self.add_chunk(index);
        }
        let bucket = &mut self.buckets[index];
        let (chunk, place) = (&mut self.chunks[bucket.last as usize], bucket.in_last as usize);
        (chunk.due[place], chunk.items[place]) = (due, item);
        bucket.in_last += 1;
    }

    /// An entry that is overdue goes into the bucket that the next drain starts with.
    #[inline(always)]
    fn bucket_of(&self, due: Flicks) -> usize {
        (due.max(self.now) >> BUCKET_SHIFT) as usize % BUCKETS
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
    pub(in crate::tick) fn drain(&mut self, now: Flicks, mut take: impl FnMut(Flicks, T)) {
        let elapsed = (self.now >> BUCKET_SHIFT)..=(now >> BUCKET_SHIFT);
        self.now = now;
        for position in elapsed.take(self.buckets.len()) {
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

    /// Whether at least half the entries must be stale, given that each of so many `slots` has at
    /// most one current entry.
    pub(in crate::tick) fn is_mostly_stale(&self, slots: usize) -> bool {
        self.len > 2 * slots + CHUNK
    }

    /// Replaces all entries with these.
    pub(in crate::tick) fn refill(&mut self, entries: impl Iterator<Item = (Flicks, T)>) {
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
        self.capacity += self.capacity / 16 + 8;
        let chunks = self.capacity / CHUNK + self.capacity.min(BUCKETS) + 1;
        self.chunks.reserve_exact(chunks - self.chunks.len());
        self.free.reserve_exact(chunks - self.free.len());
    }

    /// Checks that each entry is in the bucket of its due time, and returns them all.
    #[cfg(any(test, feature = "validate"))]
    pub(in crate::tick) fn validate(&self) -> Vec<(Flicks, T)> {
        let mut is_seen = vec![false; self.chunks.len()];
        self.free.iter().for_each(|&chunk| is_seen[chunk as usize] = true);
        let mut entries = Vec::new();
        // Most buckets are empty, so the chunks say which to visit.
        for start in 0..self.chunks.len() {
            let index = self.bucket_of(self.chunks[start].due[0]);
            let Bucket { first, last, in_last } = self.buckets[index];
            let mut next = if is_seen[start] { NONE } else { first };
            while let Some(chunk) = self.chunks.get(next as usize) {
                assert!(!is_seen[next as usize], "chunk {next} of a wheel is used twice");
                is_seen[next as usize] = true;
                assert_eq!(chunk.next == NONE, next == last, "the last chunk of bucket {index}");
                let count = if next == last { in_last as usize } else { CHUNK };
                for (&due, &item) in chunk.due.iter().zip(&chunk.items).take(count) {
                    assert_eq!(self.bucket_of(due), index, "the bucket of an entry");
                    entries.push((due, item));
                }
                next = chunk.next;
            }
            assert!(is_seen[start], "chunk {start} of a wheel is lost");
        }
        assert_eq!(self.len, entries.len(), "the count of a wheel's entries");
        entries
    }
}
