//! Collecting a trace. While none is wanted, this costs a run one load and a task one branch.

use super::{RunTrace, Trace, TraceWriter, Zone};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

#[derive(Default)]
pub(crate) struct Tracer {
    enabled: AtomicBool,
    collector: Mutex<Option<Arc<Collector>>>,
}

impl Tracer {
    pub(crate) fn start(&self) {
        let collector = Collector { start: Instant::now(), collected: Mutex::default() };
        self.replace(Some(Arc::new(collector)));
    }

    pub(crate) fn finish(&self) -> Trace {
        let take = |collector: Arc<Collector>| std::mem::take(&mut *collector.collected.lock()).0;
        self.replace(None).map_or_else(Trace::default, take)
    }

    #[inline]
    pub(crate) fn writer(&self) -> Option<TraceWriter> {
        self.collector().map(TraceWriter)
    }

    fn replace(&self, collector: Option<Arc<Collector>>) -> Option<Arc<Collector>> {
        let mut current = self.collector.lock();
        self.enabled.store(collector.is_some(), Relaxed);
        std::mem::replace(&mut current, collector)
    }

    #[inline]
    pub(crate) fn collector(&self) -> Option<Arc<Collector>> {
        self.enabled.load(Relaxed).then(|| self.collector.lock().clone())?
    }

    #[inline]
    pub(crate) fn zone<'a>(&self, name: &'a str) -> ZoneGuard<'a> {
        ZoneGuard {
            name,
            open: self.collector().map(|collector| (collector.start.elapsed(), collector)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Collector {
    pub(super) start: Instant,
    /// The trace, and the ids of its threads. A timeline that is no thread's has none.
    pub(super) collected: Mutex<(Trace, Vec<Option<ThreadId>>)>,
}

impl Collector {
    /// The time since the trace started.
    pub(crate) fn now(&self) -> Duration {
        self.start.elapsed()
    }

    pub(crate) fn time_of(&self, instant: Instant) -> Duration {
        instant - self.start
    }

    pub(crate) fn add_run(&self, run: RunTrace) {
        self.collected.lock().0.runs.push(run);
    }

    pub(crate) fn this_thread(&self) -> usize {
        let thread = std::thread::current();
        self.track(Some(thread.id()), thread.name().unwrap_or("unnamed"))
    }

    pub(super) fn track(&self, thread: Option<ThreadId>, name: &str) -> usize {
        let (trace, ids) = &mut *self.collected.lock();
        let is_it = |(id, known): (&_, &String)| *id == thread && known == name;
        ids.iter().zip(&trace.threads).position(is_it).unwrap_or_else(|| {
            trace.threads.push(name.to_owned());
            ids.push(thread);
            ids.len() - 1
        })
    }
}

/// Ends a [zone](crate::Scheduler::zone) when it is dropped.
#[derive(Debug)]
#[must_use = "the zone ends when this is dropped"]
pub struct ZoneGuard<'a> {
    name: &'a str,
    open: Option<(Duration, Arc<Collector>)>,
}

impl Drop for ZoneGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some((start, collector)) = &self.open {
            let (end, thread) = (collector.start.elapsed(), collector.this_thread());
            let zone = Zone { name: self.name.to_owned(), thread, start: *start, end };
            collector.collected.lock().0.zones.push(zone);
        }
    }
}
