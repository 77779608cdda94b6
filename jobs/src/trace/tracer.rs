//! Collecting a trace. While none is wanted, this costs a run one load and a task one branch.

use super::{Outcome, RunTrace, TaskSpan, Trace, TraceWriter, Zone};
use crate::node::NodeRef;
use crate::scheduler::Scheduler;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

impl Scheduler {
    /// Starts a new trace of every run that begins from now on. Tracing allocates and takes locks,
    /// so it slows very small tasks.
    pub fn start_trace(&self) {
        let collector = Collector { start: Instant::now(), collected: Mutex::default() };
        self.shared().tracer.replace(Some(Arc::new(collector)));
    }

    /// Ends the trace, and returns the runs and zones that have ended since it started.
    pub fn finish_trace(&self) -> Trace {
        let collector = self.shared().tracer.replace(None);
        collector.map_or_else(Trace::default, |collector| {
            std::mem::take(&mut *collector.collected.lock()).0
        })
    }

    /// Puts the time until the guard is dropped into the trace, if one has been started.
    pub fn zone<'a>(&self, name: &'a str) -> ZoneGuard<'a> {
        self.shared().tracer.zone(name)
    }

    /// A way to add to the trace, if one has been started.
    #[inline]
    pub fn trace_writer(&self) -> Option<TraceWriter> {
        self.shared().tracer.collector().map(TraceWriter)
    }
}

#[derive(Default)]
pub(crate) struct Tracer {
    enabled: AtomicBool,
    collector: Mutex<Option<Arc<Collector>>>,
}

impl Tracer {
    fn replace(&self, collector: Option<Arc<Collector>>) -> Option<Arc<Collector>> {
        let mut current = self.collector.lock();
        self.enabled.store(collector.is_some(), Relaxed);
        std::mem::replace(&mut current, collector)
    }

    #[inline]
    fn collector(&self) -> Option<Arc<Collector>> {
        self.enabled.load(Relaxed).then(|| self.collector.lock().clone())?
    }

    pub(crate) fn log_for_new_run(&self) -> Option<Box<RunLog>> {
        Some(Box::new(RunLog { collector: self.collector()?, tasks: Mutex::default() }))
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
pub(super) struct Collector {
    pub(super) start: Instant,
    /// The trace, and the ids of its threads. A timeline that is no thread's has none.
    pub(super) collected: Mutex<(Trace, Vec<Option<ThreadId>>)>,
}

impl Collector {
    pub(super) fn this_thread(&self) -> usize {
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

/// Ends a [zone](Scheduler::zone) when it is dropped.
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

/// One run's part of a trace.
pub(crate) struct RunLog {
    collector: Arc<Collector>,
    tasks: Mutex<Logged>,
}

#[derive(Default)]
struct Logged {
    incomplete: HashMap<u32, TaskSpan>,
    complete: Vec<TaskSpan>,
    /// From a task's index to its place in `complete`.
    places: HashMap<u32, usize>,
    /// A task's index, that of the task that spawned it, and when.
    spawns: Vec<(u32, u32, Duration)>,
}

impl RunLog {
    pub(crate) fn now(&self) -> Duration {
        self.collector.start.elapsed()
    }

    #[cold]
    pub(crate) fn spawned(&self, node: NodeRef, spawner: u32) {
        self.tasks.lock().spawns.push((node.index, spawner, self.now()));
    }

    #[cold]
    pub(crate) fn ran(&self, node: NodeRef, start: Duration, outcome: Outcome) {
        let end = self.now();
        let span = TaskSpan {
            name: node.name().to_owned(),
            kind: node.kind,
            outcome,
            thread: self.collector.this_thread(),
            start,
            end,
            completed: end,
            prerequisites: Vec::new(),
            awaited: Vec::new(),
            spawned: None,
        };
        self.tasks.lock().incomplete.insert(node.index, span);
    }

    /// Called before the node's dependents are released, so they come after it in the log.
    #[cold]
    pub(crate) fn completed(&self, node: NodeRef) {
        let Logged { incomplete, complete, places, .. } = &mut *self.tasks.lock();
        let Some(mut span) = incomplete.remove(&node.index) else { return };
        let place = |node: NodeRef| places.get(&node.index).copied();
        span.completed = self.now();
        span.prerequisites.extend(node.prerequisites().iter().copied().filter_map(place));
        span.awaited.extend(node.awaited.nodes().filter_map(place));
        places.insert(node.index, complete.len());
        complete.push(span);
    }

    /// Called on the game thread, once the run is over.
    pub(crate) fn finish(self) {
        let Logged { complete: mut tasks, places, spawns, .. } = self.tasks.into_inner();
        for (task, spawner, time) in spawns {
            if let (Some(&task), Some(&spawner)) = (places.get(&task), places.get(&spawner)) {
                tasks[task].spawned = Some((spawner, time));
            }
        }
        let run = RunTrace { game_thread: self.collector.this_thread(), tasks };
        self.collector.collected.lock().0.runs.push(run);
    }
}
