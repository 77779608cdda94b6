//! Starting a run: shared at once, or kept on the game thread for as long as it proves trivial.

use super::Runner;
use super::runner::Released;
use crate::node::NodeRef;
use crate::pace::Stopwatch;
use crate::sync::{self, Relaxed};
use crate::task::{Priority, TaskKind};
use crate::trace::Outcome;

impl Runner<'_> {
    /// Wakes nobody for this run's tasks, until they turn out to be worth it.
    pub(crate) fn keep_while_trivial(&self) {
        if !self.is_posted() && self.run.storage.lanes.len() > 1 {
            self.stopwatch.set(Some(Stopwatch::start()));
        }
    }

    /// Whether the run was kept on this thread to the end, and was as trivial as expected.
    pub(crate) fn stayed_trivial(&self) -> bool {
        self.stopwatch.get().is_some_and(|mut stopwatch| !stopwatch.read())
    }

    #[inline(never)]
    pub(super) fn share_if_slow(&self) {
        let Some(mut stopwatch) = self.stopwatch.take() else { return };
        if stopwatch.count_tasks(1) {
            self.announce_worker_tasks(usize::MAX);
        } else {
            self.stopwatch.set(Some(stopwatch));
        }
    }

    /// Runs a sealed graph's tasks in the topological `order`, with no queue or counter, until they
    /// prove slow or one fails. Returns how many were run.
    pub(crate) fn run_in_order(&self, order: &[NodeRef]) -> usize {
        let mut stopwatch = self.stopwatch.take();
        let (run, mut done) = (self.run, 0);
        while done < order.len() {
            let stride = stopwatch.map_or(usize::MAX, Stopwatch::stride).min(order.len() - done);
            for &node in &order[done..done + stride] {
                // Tasks mostly lie in the order in which they run.
                for ahead in [2048, 2112] {
                    sync::prefetch(node.0.as_ptr().wrapping_byte_add(ahead));
                }
                if run.is_cancelled() {
                    return done;
                }
                done += 1;
                if self.run_closure(node) == Outcome::Panicked {
                    return done;
                }
            }
            if stopwatch.as_mut().is_some_and(|stopwatch| stopwatch.count_tasks(stride)) {
                return done;
            }
        }
        self.stopwatch.set(stopwatch);
        done
    }

    /// Counts the tasks that `run_in_order` ran as complete. If they were not all, the graph's
    /// successors must be in place, and `start_graph` follows.
    pub(crate) fn account_for(&self, done: &[NodeRef]) {
        self.completed.set(done.len());
        if done.len() == self.run.graph.nodes.len() {
            return;
        }
        done.iter().for_each(|node| node.mark_claimed());
        let mut released = Released::default();
        for &node in done {
            if node.failed.load(Relaxed) {
                self.pass_failure_to_successors(node);
            }
            for &successor in node.successors() {
                if !successor.is_claimed() && successor.satisfy(1) {
                    self.release(successor, &mut released);
                }
            }
        }
        for &node in self.run.graph.nodes {
            if node.is_claimed() {
                node.rewind();
            } else if node.prerequisite_count.get() == 0 {
                self.release(node, &mut released);
            }
        }
        self.announce(&released);
    }

    /// Releases the tasks with no prerequisites. `plain` are the worker tasks of normal priority.
    pub(crate) fn start_graph(&self, plain: &[NodeRef], others: &[NodeRef]) {
        let mut released = Released::default();
        for &node in others.iter().filter(|node| node.kind != TaskKind::Event) {
            self.release(node, &mut released);
        }
        if !self.sealed {
            plain.iter().for_each(|node| node.mark_ready());
        }
        if plain.is_empty() {
            return self.announce(&released);
        }
        // SAFETY: this thread holds the lane.
        unsafe { self.lane.ready[Priority::Normal].push_all(plain, self.filler()) };
        self.announce_worker_tasks(plain.len() + others.len());
    }
}
