//! Puts a frame's groups and ticks into the scheduler's trace, and finds its critical path.
//!
//! The game thread takes one step after another, so those form a chain. A concurrent run branches
//! off at its `prepare`, and joins again at its `finalize`. The longer of the two ways is kept.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use framewright_jobs::{Scheduler, TraceWriter, ZoneId};

use super::body::{Panic, Work};
use super::schedule::Graph;
use super::{TickGroup, TickId, WorkerTick};

/// A step on a frame's [critical path](super::FrameReport::critical_path).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathStep {
    /// A tick's or tickable's name, or `timers`. A phase follows in brackets, as in `cloth (run)`.
    pub name: String,
    /// How long it took.
    pub duration: Duration,
}

/// A step, as the end of the longest chain that leads to it.
struct Link {
    step: PathStep,
    start: Instant,
    /// The link before it on that chain.
    before: Option<usize>,
    /// The duration of the whole chain.
    length: Duration,
}

/// Where a worker leaves the zone, start and duration of a concurrent tick's run.
type RunRecord = Arc<OnceLock<(ZoneId, Instant, PathStep)>>;

pub(super) struct FrameLog {
    writer: TraceWriter,
    frame_start: Instant,
    /// When the group began, and how many links there were.
    group_start: (Instant, usize),
    step_start: Instant,
    links: Vec<Link>,
    /// The link of the game thread's latest step.
    head: Option<usize>,
    /// The last step of each tick so far.
    zones: HashMap<TickId, ZoneId>,
    /// For each tick in flight, the link of its `prepare`, and its run.
    in_flight: HashMap<TickId, (Option<usize>, RunRecord)>,
}

impl FrameLog {
    #[inline]
    pub(super) fn if_tracing(scheduler: &Scheduler) -> Option<Box<Self>> {
        let (writer, now) = (scheduler.trace_writer()?, Instant::now());
        Some(Box::new(Self {
            writer,
            frame_start: now,
            group_start: (now, 0),
            step_start: now,
            links: Vec::new(),
            head: None,
            zones: HashMap::new(),
            in_flight: HashMap::new(),
        }))
    }

    pub(super) fn begin_group(&mut self) {
        self.group_start = (Instant::now(), self.links.len());
    }

    pub(super) fn end_group(&mut self, group: TickGroup) {
        if self.links.len() > self.group_start.1 {
            self.writer.zone(format!("{group:?}"), self.group_start.0..Instant::now());
        }
    }

    pub(super) fn begin_step(&mut self) {
        self.step_start = Instant::now();
    }

    pub(super) fn end_step(&mut self, name: String) -> ZoneId {
        let (start, end) = (self.step_start, Instant::now());
        let zone = self.writer.zone(&name, start..end);
        self.head = self.link(self.head, start, PathStep { name, duration: end - start });
        zone
    }

    /// Ends a plain tick, or the `prepare` of a concurrent one, whose `work` will then time itself.
    pub(super) fn started(&mut self, id: TickId, graph: &Graph, work: &mut Option<Box<dyn Work>>) {
        let name = name_of(id, graph);
        let zone =
            self.end_step(if work.is_some() { format!("{name} (prepare)") } else { name.into() });
        for prerequisite in graph.prerequisites(id).filter_map(|id| self.zones.get(&id)) {
            self.writer.arrow(*prerequisite, zone);
        }
        self.zones.insert(id, zone);
        if let Some(inner) = work.take() {
            let (writer, name, ran) =
                (self.writer.clone(), format!("{name} (run)"), RunRecord::default());
            self.in_flight.insert(id, (self.head, ran.clone()));
            *work = Some(Box::new(Timed { inner, writer, name, prepare: zone, ran }));
        }
    }

    /// Ends a later phase of a tick, which is its `finalize` or its script.
    pub(super) fn continued(&mut self, id: TickId, graph: &Graph, phase: &str) {
        let job = self.in_flight.remove(&id);
        let run = job.and_then(|(prepare, ran)| Some((prepare, ran.get()?.clone())));
        let run = run.map(|(prepare, (zone, start, step))| {
            let link = self.link(prepare, start, step);
            self.head = std::cmp::max_by_key(self.head, link, |&link| self.length(link));
            zone
        });
        let zone = self.end_step(format!("{} ({phase})", name_of(id, graph)));
        if let Some(run) = run {
            self.writer.arrow(run, zone);
        }
        self.zones.insert(id, zone);
    }

    /// Ends the frame, and returns its critical path.
    pub(super) fn finish(self) -> Vec<PathStep> {
        self.writer.zone("frame", self.frame_start..Instant::now());
        let path: Vec<_> =
            std::iter::successors(self.head, |&link| self.links[link].before).collect();
        let steps = path.into_iter().rev().map(|link| {
            let Link { step, start, .. } = &self.links[link];
            self.writer.zone_on("critical path", &step.name, *start..*start + step.duration);
            step.clone()
        });
        steps.collect()
    }

    fn link(&mut self, before: Option<usize>, start: Instant, step: PathStep) -> Option<usize> {
        let length = self.length(before) + step.duration;
        self.links.push(Link { step, start, before, length });
        Some(self.links.len() - 1)
    }

    fn length(&self, link: Option<usize>) -> Duration {
        link.map_or(Duration::ZERO, |link| self.links[link].length)
    }
}

fn name_of(id: TickId, graph: &Graph) -> &str {
    graph.name(id).unwrap_or("removed tick")
}

/// Work that records its own zone.
struct Timed {
    inner: Box<dyn Work>,
    writer: TraceWriter,
    name: String,
    prepare: ZoneId,
    ran: RunRecord,
}

impl Work for Timed {
    fn run(&mut self, tick: &WorkerTick<'_>) {
        let start = Instant::now();
        self.inner.run(tick);
        let step = PathStep { duration: start.elapsed(), name: std::mem::take(&mut self.name) };
        let zone = self.writer.zone(&step.name, start..start + step.duration);
        self.writer.arrow(self.prepare, zone);
        self.ran.get_or_init(|| (zone, start, step));
    }

    fn unpack(self: Box<Self>) -> (Box<dyn Any>, Option<Panic>) {
        self.inner.unpack()
    }
}
