//! Chooses, for each run of changed records, between a copy region and the scatter shader.

use ash::vk;
use framewright_shaders::internal::{Ranges, Scratch};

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

/// Where the changed records are to be read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordOrder {
    /// End to end, as in a delta.
    Packed,
    /// At their indices, as in a stream.
    InPlace,
}

/// The runs of one upload, sorted by method. It is reused from frame to frame.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// A region for each long run. The source offsets are filled in when the copy is recorded.
    pub(super) regions: Scratch<vk::BufferCopy>,
    /// The source's records that go by regions.
    pub(super) copied: Ranges,
    /// The source's records that are scattered.
    pub(super) scattered: Ranges,
    /// Runs of at least this many records go by regions.
    shortest_region: usize,
}

impl Plan {
    pub(super) fn make(
        &mut self,
        policy: &UploadPolicy,
        ranges: &Ranges,
        order: RecordOrder,
        record_size: usize,
    ) {
        self.regions.reset();
        self.copied.reset();
        self.scattered.reset();
        self.shortest_region = policy.shortest_region(ranges, record_size);
        if self.shortest_region == usize::MAX && order == RecordOrder::Packed {
            return self.scattered.push(0..ranges.records() as u32);
        }

        let bytes = |records: usize| records as u64 * record_size as u64;
        let mut packed = 0;
        for range in ranges.iter() {
            let start = if order == RecordOrder::Packed { packed } else { range.start };
            packed += range.len() as u32;
            let source = start..start + range.len() as u32;
            if range.len() < self.shortest_region {
                self.scattered.push(source);
                continue;
            }
            self.regions.push(vk::BufferCopy {
                src_offset: 0,
                dst_offset: bytes(range.start as usize),
                size: bytes(range.len()),
            });
            self.copied.push(source);
        }
    }

    /// Writes the index of each scattered record, in order.
    pub(super) fn write_indices(&self, ranges: &Ranges, memory: &mut [u8]) {
        let mut places = memory.as_chunks_mut().0.iter_mut();
        for range in ranges.iter().filter(|range| range.len() < self.shortest_region) {
            range.zip(&mut places).for_each(|(index, place)| *place = index.to_ne_bytes());
        }
    }
}
