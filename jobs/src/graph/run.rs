//! Running a graph: in order on the calling thread if it is trivial, and otherwise shared, by rank
//! where that pays. Each run teaches the graph something about the next.

use super::ranks::LinkedGraph;
use super::tasks::Tasks;
use crate::error::RunError;
use crate::executor::scheduler::Scheduler;
use crate::executor::{Run, RunGraph, Runner};
use std::time::{Duration, Instant};

/// How a run went.
#[derive(Clone, Copy)]
struct Timing {
    time: Duration,
    threads_used: usize,
    stayed_trivial: bool,
}

impl Tasks {
    /// Runs the graph. `started` is called once it is certain that every task will be visited.
    ///
    /// # Safety
    ///
    /// Every slot's pointer is valid for the call. The closures are all there, and if
    /// `keeps_closures` their `Call` leaves them there.
    pub(super) unsafe fn run(
        &mut self,
        scheduler: &Scheduler,
        started: impl FnOnce(),
    ) -> Result<(), RunError> {
        self.check()?;
        let Self { nodes, edges, events, plan, ranks, history, .. } = self;
        if self.needs_rewind {
            nodes.iter().for_each(|node| node.rewind());
        }
        let (sealed, threads) = (!self.has_live_tasks, scheduler.workers() + 1);
        let mut graph = RunGraph {
            id: self.id,
            nodes,
            pointers: &self.pointers,
            keeps_closures: self.keeps_closures,
            sealed,
            named_threads: &self.named_threads,
            trace: scheduler.shared().tracer.collector(),
            ..RunGraph::default()
        };
        let is_kept = history.expects_trivial;
        let is_shared = !is_kept && threads > 1;
        let is_in_order = !is_shared
            && sealed
            && !self.has_priorities
            && self.named_threads.is_empty()
            && events.iter().all(|(_, node)| node.is_none())
            && graph.trace.is_none()
            && scheduler.shared().shuffle.is_none();
        if !is_in_order && plan.link(nodes, edges, !sealed || graph.trace.is_some()) {
            ranks.outdate();
        }
        if is_shared {
            ranks.prepare(
                LinkedGraph { nodes, sorted: plan.order(nodes), sealed, threads },
                &mut graph,
            );
        }

        // Linking and ranking are costs of sharing, and say nothing about the tasks.
        let start_time = Instant::now();
        let (mut timing, mut was_relinked) = (None, false);
        let start = |runner: &Runner<'_>| {
            started();
            if is_kept {
                runner.keep_while_trivial();
            }
            if self.has_priorities {
                runner.run.note_mixed_priorities();
            }
            if !self.named_threads.is_empty() {
                runner.register_for_outside_work();
            }
            events.iter().for_each(|(event, node)| runner.await_event(event, *node));
            if !is_in_order {
                return runner.start_graph(&plan.plain_roots, &plan.other_roots);
            }
            let done = runner.run_in_order(plan.order(nodes));
            was_relinked = done < nodes.len() && plan.link(nodes, edges, false);
            runner.account_for(&plan.order(nodes)[..done]);
        };
        let finished = |runner: &Runner<'_>| {
            let (threads_used, stayed_trivial) =
                (runner.run.threads_used(), runner.stayed_trivial());
            timing = Some(Timing { time: start_time.elapsed(), threads_used, stayed_trivial });
        };
        let result = Run::execute(scheduler, graph, start, finished);
        self.needs_rewind = !sealed || result.is_err();

        if was_relinked {
            ranks.outdate();
        }
        if let Some(Timing { time, threads_used, stayed_trivial }) = timing {
            let work = time * threads_used as u32;
            if is_kept {
                history.after_kept_run(stayed_trivial, work, nodes.len());
            } else {
                history.after_shared_run(work, nodes.len());
            }
            if is_shared {
                ranks.after_run(time, threads);
            }
        }
        result
    }
}
