//! Completing a task, and sending the tasks that it makes ready to where they will be run.

use super::Runner;
use super::links::{Link, Links};
use super::node::NodeRef;
use super::wait::DependencyClosure;
use crate::ranking::RankBlock;
use crate::sync::{AcqRel, Relaxed};
use crate::task::{Priority, TaskKind};
use std::ptr::NonNull;

/// What a completion makes ready. [`Runner::announce`] must follow.
#[derive(Default)]
pub(super) struct Released<'c> {
    /// The one task that this thread runs next, without a trip through a queue.
    pub(super) next: Option<NodeRef>,
    /// Whether `next` may be set.
    pub(super) may_continue: bool,
    /// In a wait, the only tasks that this thread may run.
    pub(super) closure: Option<&'c mut DependencyClosure>,
    /// In a ranked run, the released task with the lowest rank, which may yet become `next`.
    pub(super) best: Option<NodeRef>,
    /// In a ranked run, released tasks that will be published together.
    pub(super) unpublished: (Priority, RankBlock),
    /// How many tasks were published for any thread to take.
    pub(super) worker_tasks: usize,
    /// A thread that waits in the run has something to look at.
    notify_waiters: bool,
    /// Links to tasks whose last extension has completed.
    unblocked: Links,
}

impl Runner<'_> {
    /// Completes `node`, and every task whose last extension that completes.
    #[inline(always)]
    pub(super) fn complete_with_extended(&self, node: NodeRef, released: &mut Released<'_>) {
        self.complete(node, released);
        // A worklist, where recursion would let a chain of extensions overflow the stack.
        while let Some(link) = released.unblocked.next() {
            // SAFETY: links last as long as the run.
            if let Some(node) = unsafe { link.as_ref() }.node {
                self.complete(node, released);
            }
        }
    }

    #[inline(always)]
    fn complete(&self, node: NodeRef, released: &mut Released<'_>) {
        if let Some(log) = self.log() {
            log.completed(node);
        }
        let failed = node.failed.load(Relaxed);
        if failed {
            self.pass_failure_to_successors(node);
        } else if let Some(samples) = self.samples_of(node).filter(|_| !self.sealed) {
            samples.complete(node.index);
        }
        let is_in_order = self.sealed && node.orders_last_successor.get();
        let successors = node.successors();
        let (counted, next_finalize) =
            successors.split_at(successors.len() - usize::from(is_in_order));
        for &successor in counted {
            if successor.satisfy(1) {
                self.release(successor, released);
            }
        }
        if let [next] = *next_finalize {
            self.advance_finalize_order(next, released);
        }
        if !self.sealed {
            for link in node.dependents.close() {
                self.notify_dependent(link, failed, released);
            }
        }
        self.completed.set(self.completed.get() + 1);
    }

    #[cold]
    pub(super) fn pass_failure_to_successors(&self, node: NodeRef) {
        let successors = node.successors();
        let dependents = successors.len() - usize::from(node.orders_last_successor.get());
        successors[..dependents].iter().for_each(|successor| successor.failed.store(true, Relaxed));
    }

    #[inline(always)]
    fn notify_dependent(&self, link: NonNull<Link>, failed: bool, released: &mut Released<'_>) {
        // SAFETY: links last as long as the run.
        let Some(dependent) = unsafe { link.as_ref() }.node else {
            released.notify_waiters = true;
            return;
        };
        if failed {
            dependent.failed.store(true, Relaxed);
        }
        // A dependent cannot start before this link is counted, so one that has started is
        // extended by the link and not held back by it.
        if !dependent.is_claimed() {
            if dependent.satisfy(1) {
                self.release(dependent, released);
            }
        } else if dependent.pending.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this thread took the link's chain, and has moved past it.
            unsafe { released.unblocked.push(link) };
        }
    }

    /// Whether the task's kind lets it run on this thread.
    #[inline(always)]
    pub(super) fn may_run(&self, node: NodeRef) -> bool {
        match node.kind {
            TaskKind::Worker | TaskKind::Event => true,
            TaskKind::Game | TaskKind::Finalize => self.is_game_thread(),
            TaskKind::Bound => self.run.may_take_from(self.run.storage.bound.of(node)),
        }
    }

    /// Sends a task whose prerequisites are complete to where it will be run.
    #[inline(always)]
    pub(super) fn release(&self, node: NodeRef, released: &mut Released<'_>) {
        let is_ranked = self.is_ranked(node) && node.kind == TaskKind::Worker;
        if is_ranked && released.closure.is_none() {
            return self.release_ranked(node, released);
        }
        let runs_here = self.may_run(node)
            && released.closure.as_ref().is_none_or(|closure| closure.contains(node.index));
        // Bound tasks always queue, so that none overtakes one that should go before it.
        if runs_here
            && released.may_continue
            && released.next.is_none()
            && node.kind != TaskKind::Bound
        {
            return self.continue_with(node, released);
        }
        if let (true, Some(closure)) = (runs_here, &mut released.closure) {
            closure.ready.push(node);
        }
        if is_ranked {
            return self.publish_ranked(node, released);
        }
        if !self.sealed {
            node.mark_ready();
        }
        match node.kind {
            TaskKind::Worker | TaskKind::Event => {
                // SAFETY: this thread holds the thread state, and so owns its queues.
                unsafe { self.state.ready[node.priority].push(node, self.queue_memory()) };
                released.worker_tasks += 1;
            }
            TaskKind::Game | TaskKind::Finalize if self.is_game_thread() => {
                self.push_game_task(node)
            }
            TaskKind::Game | TaskKind::Finalize => {
                // SAFETY: `link` makes a new link in the run's arena.
                unsafe { self.run.game_inbox.push(self.link(Some(node))) };
                released.notify_waiters = true;
            }
            TaskKind::Bound => self.push_bound_task(node),
        }
    }

    #[inline(always)]
    pub(super) fn continue_with(&self, node: NodeRef, released: &mut Released<'_>) {
        if !self.sealed {
            node.mark_claimed();
        }
        released.next = Some(node);
    }

    /// Publishes what is still held back, and wakes the threads that can take what was released.
    #[inline(always)]
    pub(super) fn announce(&self, released: &mut Released<'_>) {
        if self.ranks.is_some() {
            self.finish_ranked_release(released);
        }
        if released.worker_tasks > 0 {
            self.announce_worker_tasks(released.worker_tasks);
        } else if released.notify_waiters {
            self.run.notify_own_waiters();
        }
    }
}
