//! Sorted, merged ranges of records, at no more than four bytes a record.
//!
//! A lone record is one word, its index. A longer range is two: its start with [`LONG`] set, then
//! its length. Laid end to end, the records of all the ranges are the *packed* records. Those are
//! cut into parts of equal length, which threads can gather side by side.

use std::ops::Range;

use bytemuck::Pod;

use super::scratch::Scratch;

/// Set in the first word of a range that has more than one record.
const LONG: u32 = 1 << 31;

/// Records by index, which need not lie in one slice.
pub trait Records {
    /// What each is.
    type Record: Pod;

    /// The records from `first` on, as far as they lie together. Past the end there are none.
    fn run(&self, first: usize) -> &[Self::Record];
}

impl<T: Pod> Records for [T] {
    type Record = T;

    #[inline]
    fn run(&self, first: usize) -> &[T] {
        self.get(first..).unwrap_or_default()
    }
}

/// Ranges of record indices, in ascending order, no two of which touch.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    /// The encoded ranges.
    words: Scratch<u32>,
    /// Where each part begins: its first range's word, and how much of that range lies before it.
    parts: Scratch<(u32, u32)>,
    /// The last range, which the next one may extend.
    last: Range<u32>,
    count: usize,
    records: usize,
}

impl Ranges {
    /// Packed records in a part.
    pub const PART: usize = 2048;
    /// No range may end past this.
    pub const MAX_END: usize = LONG as usize - 1;

    /// Removes all ranges.
    pub fn reset(&mut self) {
        self.words.reset();
        self.parts.reset();
        (self.last, self.count, self.records) = (0..0, 0, 0);
    }

    /// Replaces its ranges with another's, and keeps its memory.
    pub fn copy_from(&mut self, other: &Self) {
        Vec::clone_from(&mut self.words, &other.words);
        Vec::clone_from(&mut self.parts, &other.parts);
        (self.last, self.count, self.records) = (other.last.clone(), other.count, other.records);
    }

    /// How many ranges there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many records they hold.
    pub fn records(&self) -> usize {
        self.records
    }

    /// The size of the encoded ranges.
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// Adds a range that starts at or after the end of the last one.
    #[inline]
    pub fn push(&mut self, range: Range<u32>) {
        debug_assert!(self.last.end <= range.start && range.end < LONG);
        if range.is_empty() {
            return;
        }
        self.records += range.len();
        if range.start == self.last.end && self.count > 0 {
            let word = self.words.len() - self.last.len().min(2);
            self.words.truncate(word);
            self.last.end = range.end;
        } else {
            self.count += 1;
            self.last = range;
        }

        let (start, len) = (self.last.start, self.last.len());
        while self.parts.len() * Self::PART < self.records {
            let before = self.parts.len() * Self::PART - (self.records - len);
            self.parts.push((self.words.len() as u32, before as u32));
        }
        if len == 1 {
            self.words.push(start);
        } else {
            self.words.extend([start | LONG, len as u32]);
        }
    }

    /// The ranges, in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Range<u32>> + Clone {
        decode(&self.words)
    }

    /// Fills `packed`, which is part number `part` of the packed records, from `source`.
    #[inline]
    pub fn gather<S: Records + ?Sized, U>(
        &self,
        part: usize,
        source: &S,
        mut packed: &mut [U],
        convert: impl Fn(&[S::Record], &mut [U]),
    ) {
        let (word, mut before) = self.parts[part];
        let last = self.parts.get(part + 1).map_or(self.words.len(), |next| next.0 as usize);
        // The prefetch takes each length word for an index too. That costs less than telling them
        // apart.
        let starts = self.words[word as usize..last].iter().map(|word| (word & !LONG) as usize);
        touch(source, starts);
        for range in decode(&self.words[word as usize..]) {
            let start = (range.start + std::mem::take(&mut before)) as usize;
            let len = packed.len().min(range.end as usize - start);
            let (mut now, later) = packed.split_at_mut(len);
            // Spelled out, so that a lone record is copied with a constant length and no call.
            if len == 1 {
                convert(&source.run(start)[..1], &mut now[..1]);
            } else {
                while !now.is_empty() {
                    let run = source.run(start + len - now.len());
                    let (piece, rest) = now.split_at_mut(run.len().clamp(1, now.len()));
                    convert(&run[..piece.len()], piece);
                    now = rest;
                }
            }
            packed = later;
            if packed.is_empty() {
                break;
            }
        }
    }
}

/// Brings scattered records into the cache. A loop this short has many misses in flight at once,
/// where the loop that does the work has only a few.
#[inline]
pub fn touch(records: &(impl Records + ?Sized), indices: impl Iterator<Item = usize>) {
    let first_byte =
        |index| records.run(index).first().and_then(|it| bytemuck::bytes_of(it).first());
    std::hint::black_box(indices.filter_map(first_byte).fold(0, |all, byte| all ^ byte));
}

#[inline]
fn decode(words: &[u32]) -> impl Iterator<Item = Range<u32>> + Clone {
    let mut words = words.iter().copied();
    std::iter::from_fn(move || {
        let first = words.next()?;
        let len = if first & LONG == 0 { 1 } else { words.next()? };
        Some(first & !LONG..(first & !LONG) + len)
    })
}
