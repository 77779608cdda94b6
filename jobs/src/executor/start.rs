//! Starting a run: shared at once, or kept on the game thread for as long as it proves trivial.

use super::Runner;
use super::complete::Released;
use super::node::NodeRef;
use crate::error;
use crate::sharing::Stopwatch;
use crate::sync::{self, Relaxed};
use crate::task::{Priority, TaskKind};
use std::ptr;

impl Runner<'_> {
    /// Wakes nobody for this run's tasks, until they turn out to be worth it.
    pub(crate) fn keep_while_trivial(&self) {
        if !self.is_registered() && self.run.shared.workers.count() > 0 {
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
        let mut done = 0;
        while done < order.len() {
            let interval =
                stopwatch.map_or(usize::MAX, Stopwatch::interval).min(order.len() - done);
            self.in_order.set(&order[done..done + interval]);
            let result = error::catch(|| {
                while let [node, rest @ ..] = self.left_in_order()
                    && !self.run.is_cancelled()
                {
                    self.in_order.set(rest);
                    // SAFETY: each task is taken once, and this is the game thread.
                    unsafe { (node.call)(*node, Some(self)) };
                }
            });
            let left = self.in_order.replace(&[]).len();
            done += interval - left;
            if let Err(payload) = result {
                self.panicked(order[done - 1], payload);
                return done;
            }
            if left > 0 {
                return done;
            }
            if stopwatch.as_mut().is_some_and(|stopwatch| stopwatch.count_tasks(interval)) {
                return done;
            }
        }
        self.stopwatch.set(stopwatch);
        done
    }

    #[inline(always)]
    fn left_in_order(&self) -> &[NodeRef] {
        // SAFETY: `run_in_order` borrows these, and takes them back once all their users are done.
        unsafe { &*self.in_order.get() }
    }

    /// The body of a graph task's [`Call`](super::node::Call). In a run in order, it goes on to the
    /// tasks that follow for as long as they have the same `Call`. Large graphs are built in loops,
    /// so most do, and an indirect call would cost more than all else that a trivial task needs.
    #[inline(always)]
    pub(crate) fn run_consecutive(&self, first: NodeRef, work: impl Fn(NodeRef)) {
        let (run, call, mut left, mut node) = (self.run, first.call, self.left_in_order(), first);
        loop {
            profiling::scope!("task", node.name());
            work(node);
            match left {
                [next, rest @ ..] if ptr::fn_addr_eq(next.call, call) && !run.is_cancelled() => {
                    // Tasks mostly lie in the order in which they run.
                    sync::prefetch(next.0.as_ptr().wrapping_byte_add(2048));
                    (node, left) = (*next, rest);
                    self.in_order.set(rest);
                }
                _ => return,
            }
        }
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
        self.announce(&mut released);
    }

    /// Releases the tasks with no prerequisites. `plain` are the worker tasks of normal priority.
    pub(crate) fn start_graph(&self, plain: &[NodeRef], others: &[NodeRef]) {
        let mut released = Released::default();
        for &node in others.iter().filter(|node| node.kind != TaskKind::Event) {
            self.release(node, &mut released);
        }
        if self.ranks.is_some() {
            plain.iter().for_each(|&node| self.release(node, &mut released));
            return self.announce(&mut released);
        }
        if !self.sealed {
            plain.iter().for_each(|node| node.mark_ready());
        }
        if !plain.is_empty() {
            // SAFETY: this thread holds the thread state, and so owns its queues.
            unsafe { self.state.ready[Priority::Normal].push_all(plain, self.queue_memory()) };
        }
        released.worker_tasks += plain.len();
        self.announce(&mut released);
    }
}
