//! Adds to a trace what the scheduler cannot see: the host's steps, other timelines and counters.

use super::collector::Collector;
use super::{Sample, Zone};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

/// Writes into the trace that was running when [`trace_writer`](crate::Scheduler::trace_writer)
/// gave it. What it writes after that trace has finished is lost.
#[derive(Clone, Debug)]
pub struct TraceWriter(pub(super) Arc<Collector>);

/// Names a zone to the [`TraceWriter`]s of one trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZoneId(usize);

impl TraceWriter {
    /// Adds a stretch of the calling thread's time.
    pub fn zone(&self, name: impl Into<String>, time: Range<Instant>) -> ZoneId {
        self.add(self.0.this_thread(), name.into(), time)
    }

    /// Adds a stretch to a timeline that is no thread's, such as a GPU's.
    pub fn zone_on(&self, track: &str, name: impl Into<String>, time: Range<Instant>) -> ZoneId {
        self.add(self.0.track(None, track), name.into(), time)
    }

    /// Notes that `to` had to wait for `from`.
    pub fn arrow(&self, from: ZoneId, to: ZoneId) {
        self.0.collected.lock().0.arrows.push((from.0, to.0));
    }

    pub(crate) fn is_of_same_trace(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Gives a counter a new value from now on.
    pub fn counter(&self, name: impl Into<String>, value: f64) {
        let sample = Sample { name: name.into(), time: self.0.start.elapsed(), value };
        self.0.collected.lock().0.samples.push(sample);
    }

    fn add(&self, thread: usize, name: String, time: Range<Instant>) -> ZoneId {
        let [start, end] = [time.start, time.end.max(time.start)].map(|it| it - self.0.start);
        let zones = &mut self.0.collected.lock().0.zones;
        zones.push(Zone { name, thread, start, end });
        ZoneId(zones.len() - 1)
    }
}
