//! Chooses, for each run of changed records, between a copy region and the scatter shader.

use ash::vk;
use framewright_shaders::internal::{Ranges, Scratch};

use super::source::{RecordOrder, Source};
use crate::base::setters;

/// How changed records get from staging memory to their places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UploadMethod {
    /// Long runs by copy regions, and short ones by the scatter shader if there are enough of them.
    #[default]
    Auto,
    /// A copy region for every run.
    Regions,
    /// The scatter shader for every record. Records whose size is no multiple of four cannot be
    /// scattered, and go by regions.
    Scatter,
}

/// The choice of method, and the thresholds of the automatic one. The best ones depend on the
/// driver: some spend a whole dispatch on each region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UploadPolicy {
    /// The method.
    pub method: UploadMethod,
    /// A run is long from this many bytes on.
    pub long_run_bytes: usize,
    /// Fewer short runs than this go by regions too, which saves a dispatch and a barrier.
    pub min_scattered_runs: usize,
    /// When there are more long runs than this, only the longest of them count as long.
    pub max_regions: usize,
}

impl Default for UploadPolicy {
    fn default() -> Self {
        Self {
            method: UploadMethod::Auto,
            long_run_bytes: 512,
            min_scattered_runs: 32,
            max_regions: 2048,
        }
    }
}

impl UploadPolicy {
    setters! {
        method: UploadMethod,
        long_run_bytes: usize,
        min_scattered_runs: usize,
        max_regions: usize,
    }

    /// Runs of at least this many records go by regions.
    fn shortest_region(&self, ranges: &Ranges, record_size: usize) -> usize {
        match self.method {
            _ if !record_size.is_multiple_of(4) => return 0,
            UploadMethod::Regions => return 0,
            UploadMethod::Scatter => return usize::MAX,
            UploadMethod::Auto => {}
        }
        let mut shortest = self.long_run_bytes.div_ceil(record_size).max(1);
        loop {
            let long = ranges.iter().filter(|range| range.len() >= shortest).count();
            if long > self.max_regions {
                shortest *= 2;
            } else if ranges.count() - long < self.min_scattered_runs
                && ranges.count() <= self.max_regions
            {
                return 0;
            } else {
                return if long == 0 { usize::MAX } else { shortest };
            }
        }
    }
}

/// What one upload did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UploadStats {
    /// Records sent.
    pub records: usize,
    /// Bytes of staging memory: the records, and the indices of the scattered ones.
    pub bytes: u64,
    /// Runs that went by copy regions.
    pub regions: usize,
    /// Records that went by the scatter shader.
    pub scattered: usize,
    /// Whether every record was sent.
    pub whole: bool,
    /// Whether the buffer was replaced by a larger or a smaller one.
    pub reallocated: bool,
}

/// The records of one scatter.
#[derive(Debug, Default)]
pub(super) struct ScatterList {
    /// Where they are in the source.
    pub(super) from: Ranges,
    /// Where they go. It is empty if they are all that changed.
    to: Ranges,
}

impl ScatterList {
    pub(super) fn destinations<'a>(&'a self, all: &'a Ranges) -> &'a Ranges {
        if self.to.records() == 0 { all } else { &self.to }
    }
}

/// The runs of one upload, sorted by method. It is reused from frame to frame.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// A region for each long run. The source offsets are filled in when the copy is recorded.
    pub(super) regions: Scratch<vk::BufferCopy>,
    /// The source's records that go by regions.
    pub(super) copied: Ranges,
    pub(super) scattered: ScatterList,
    /// The records of which only the tail is sent. Those are scattered, however they lie.
    pub(super) tails: ScatterList,
    /// Working memory: whether each record that changed is one of those.
    are_tails: Scratch<bool>,
}

impl Plan {
    pub(super) fn make(
        &mut self,
        policy: &UploadPolicy,
        ranges: &Ranges,
        source: &impl Source,
        record_size: usize,
    ) {
        self.regions.reset();
        let Self { copied, scattered, tails, .. } = self;
        [copied, &mut scattered.from, &mut scattered.to, &mut tails.from, &mut tails.to]
            .into_iter()
            .for_each(Ranges::reset);
        let is_packed = source.order() == RecordOrder::Packed;
        let take_all = |list: &mut ScatterList| match is_packed {
            true => list.from.push(0..ranges.records() as u32),
            false => list.from.copy_from(ranges),
        };
        let splits = source.has_tails() && policy.method != UploadMethod::Regions;
        let are_tails = self.are_tails.reuse(if splits { ranges.records() } else { 0 }, false);
        if splits {
            take_all(&mut self.tails);
            source.find_tails(&self.tails.from, are_tails);
            if !are_tails.contains(&false) {
                return;
            }
            self.tails.from.reset();
        }
        let shortest = policy.shortest_region(ranges, record_size);
        if shortest == usize::MAX && !splits {
            return take_all(&mut self.scattered);
        }

        let bytes = |records: usize| records as u64 * record_size as u64;
        let mut packed = 0;
        for mut range in ranges.iter() {
            while !range.is_empty() {
                let start = if is_packed { packed } else { range.start };
                let flags = are_tails
                    .get(packed as usize..packed as usize + range.len())
                    .unwrap_or_default();
                let is_tail = flags.first() == Some(&true);
                let len = flags.iter().position(|&it| it != is_tail).unwrap_or(range.len()) as u32;
                let (from, to) = (start..start + len, range.start..range.start + len);
                (packed, range.start) = (packed + len, to.end);
                // Tails can cut runs into more pieces than the policy has counted.
                let has_room = !splits || self.regions.len() < policy.max_regions;
                if is_tail || to.len() < shortest || !has_room {
                    let list = if is_tail { &mut self.tails } else { &mut self.scattered };
                    list.from.push(from);
                    list.to.push(to);
                } else {
                    let (dst_offset, size) = (bytes(to.start as usize), bytes(to.len()));
                    self.regions.push(vk::BufferCopy { src_offset: 0, dst_offset, size });
                    self.copied.push(from);
                }
            }
        }
    }
}
