//! What a traced run notes about its tasks.

use super::Run;
use super::node::NodeRef;
use crate::task::TaskKind;
use crate::trace::{Collector, Outcome, RunTrace, TaskSpan};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// One run's part of a trace.
pub(crate) struct RunLog {
    collector: Arc<Collector>,
    tasks: Mutex<Logged>,
}

#[derive(Default)]
struct Logged {
    /// Tasks whose closures have returned and whose extensions are outstanding, by index.
    incomplete: HashMap<u32, TaskSpan>,
    complete: Vec<TaskSpan>,
    /// From a task's index to its place in `complete`.
    places: HashMap<u32, usize>,
    /// A task's index, that of the task that spawned it, and when.
    spawns: Vec<(u32, u32, Duration)>,
}

impl RunLog {
    pub(crate) fn new(collector: Arc<Collector>) -> Box<Self> {
        Box::new(Self { collector, tasks: Mutex::default() })
    }

    fn now(&self) -> Duration {
        self.collector.now()
    }

    #[cold]
    pub(crate) fn spawned(&self, node: NodeRef, spawner: u32) {
        self.tasks.lock().spawns.push((node.index, spawner, self.now()));
    }

    #[cold]
    pub(crate) fn ran(&self, node: NodeRef, start: Instant, outcome: Outcome, run: &Run<'_>) {
        let (start, end) = (self.collector.time_of(start), self.now());
        let ranks = run.graph.ranks.filter(|_| (node.index as usize) < run.graph.nodes.len());
        let bound_to = (node.kind == TaskKind::Bound).then(|| run.storage.bound.of(node).thread());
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
            rank: ranks.map(|_| node.rank.get() as usize),
            expected: ranks.map(|ranks| Duration::from_nanos(ranks.costs.of(node.index).into())),
            bound_to: bound_to.map(|thread| thread.name().to_owned()),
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
        self.collector.add_run(run);
    }
}
