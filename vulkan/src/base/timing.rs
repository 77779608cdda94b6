//! Times passes on the GPU, and reads the results only once their frame has finished.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use framewright_jobs::TraceWriter;

use super::device::Device;
use super::error::Error;
use super::retire::Owned;

/// Passes past this many in one frame are not timed.
const MAX_PASSES: usize = 256;

/// How long one pass took on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTiming {
    /// The pass's label.
    pub name: &'static str,
    /// The number of its frame.
    pub frame: u64,
    /// When it began, counted from the frame's first pass.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

#[derive(Debug)]
struct Queries {
    pool: Owned<vk::QueryPool>,
    frame: u64,
    names: Vec<&'static CStr>,
    /// When the last pass was recorded.
    recorded: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Timer {
    /// The unfinished frames' queries. The last are the current frame's.
    pending: VecDeque<Queries>,
    spare: Vec<Queries>,
    /// The passes of the last finished frame.
    pub(crate) latest: Vec<PassTiming>,
    /// Where the last pass in a trace ends.
    traced_until: Option<Instant>,
}

impl Timer {
    /// # Safety
    ///
    /// `commands` is being recorded for the frame that is about to begin, outside a render pass.
    pub(crate) unsafe fn begin_frame(
        &mut self,
        device: &Arc<Device>,
        commands: vk::CommandBuffer,
    ) -> Result<(), Error> {
        let count = 2 * MAX_PASSES as u32;
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(count);
        let (pool, mut names) = match self.spare.pop() {
            Some(Queries { pool, names, .. }) => (pool, names),
            None => {
                // SAFETY: timestamp pools need no feature.
                let created = unsafe { device.raw.create_query_pool(&info, None) };
                (Owned::new(device, "pass timestamps", created)?, Vec::new())
            }
        };
        names.clear();
        // SAFETY: the caller promises that `commands` is recording outside a render pass. The pool
        // is new, or its frame has finished.
        unsafe { device.raw.cmd_reset_query_pool(commands, *pool, 0, count) };
        self.pending.push_back(Queries {
            pool,
            frame: device.frame() + 1,
            names,
            recorded: Instant::now(),
        });
        Ok(())
    }

    /// The pool and the first of the two queries for a pass of the current frame.
    pub(crate) fn add_pass(&mut self, name: &'static CStr) -> Option<(vk::QueryPool, u32)> {
        let queries = self.pending.back_mut().filter(|queries| queries.names.len() < MAX_PASSES)?;
        queries.names.push(name);
        queries.recorded = Instant::now();
        Some((*queries.pool, 2 * (queries.names.len() as u32 - 1)))
    }

    pub(crate) fn collect(&mut self, device: &Device, trace: Option<TraceWriter>) {
        while let Some(queries) = self.pending.pop_front_if(|it| device.has_finished(it.frame)) {
            self.latest.clear();
            let stamps = &mut [0u64; 2 * MAX_PASSES][..2 * queries.names.len()];
            let flags = vk::QueryResultFlags::TYPE_64;
            let ready = !stamps.is_empty()
                // SAFETY: these queries were written by a frame that has finished. Nothing waits.
                && unsafe { device.raw.get_query_pool_results(*queries.pool, 0, stamps, flags) }.is_ok();
            if ready {
                let period = f64::from(device.limits.timestamp_period);
                let between = |from: u64, to: u64| {
                    Duration::from_nanos((to.saturating_sub(from) as f64 * period) as u64)
                };
                let timing = |(name, pair): (&&'static CStr, &[u64])| PassTiming {
                    name: name.to_str().unwrap_or_default(),
                    frame: queries.frame,
                    start: between(stamps[0], pair[0]),
                    duration: between(pair[0], pair[1]),
                };
                self.latest.extend(queries.names.iter().zip(stamps.chunks(2)).map(timing));
            }
            if let Some(trace) = &trace {
                self.trace_latest(trace, queries.recorded);
            }
            self.spare.push(queries);
        }
    }

    /// The GPU's clock is not the CPU's, so a frame is shown at the earliest time that it can have
    /// run: once it was recorded, and the one before was done.
    fn trace_latest(&mut self, trace: &TraceWriter, recorded: Instant) {
        let origin = self.traced_until.map_or(recorded, |it| it.max(recorded));
        for pass in &self.latest {
            // Passes can overlap on the GPU, but not on one track.
            let start =
                self.traced_until.map_or(origin, |it| it.max(origin)).max(origin + pass.start);
            let end = start.max(origin + pass.start + pass.duration);
            trace.zone_on("GPU", pass.name, start..end);
            self.traced_until = Some(end);
        }
    }
}
