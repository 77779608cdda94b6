//! Blocking on a task, and helping only with what that task needs.
//!
//! A waiter that took any ready task could start one that needs a lock it holds, or that needs the
//! waiter itself, or that takes far longer than the wait. So it walks backwards from its target to
//! find the target's *dependency closure*, the incomplete tasks that the target needs, and claims
//! only those. Each task on a thread's stack therefore needs everything that runs above it.
//!
//! The same walk finds cycles. A wait or an extension first publishes its edge, fences, and then
//! looks for its own task in the target's dependency closure. Of several edges that close a cycle together, the
//! one whose fence comes last sees all the others.

use super::Runner;
use super::complete::Released;
use super::node::NodeRef;
use super::run::uses;
use super::storage::Private;
use crate::error::{RunError, WaitError};
use crate::sync::Relaxed;
use crate::threads::active_jobs::PriorityFilter;
use crate::threads::context::{Ancestry, RunningTask};
use crate::threads::event_count;
use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

/// The incomplete tasks that a wait needs, as of the last walk.
#[derive(Default)]
pub(super) struct DependencyClosure {
    pub(super) members: Vec<NodeRef>,
    /// One bit for each task index, set for members.
    marks: Vec<u64>,
    /// Members that this thread can probably claim.
    pub(super) ready: Vec<NodeRef>,
}

impl DependencyClosure {
    /// Sizes a thread state's dependency closures for runs like one in which waits nested `depth` deep, and task indices
    /// stayed below `index_limit`. Other timing may need more, so what grows is doubled.
    pub(super) fn prepare_spares(spares: &mut Vec<Self>, depth: usize, index_limit: usize) {
        if spares.len() <= depth {
            spares.resize_with(2 * depth + 4, Self::default);
        }
        for (level, closure) in spares.iter_mut().rev().enumerate() {
            // Inner waits need less than outer ones, and room for all tasks at each level is a lot.
            let room = if level < 2 { index_limit } else { index_limit.min(4096) };
            if closure.ready.capacity() < room || closure.marks.len() * 64 < index_limit {
                closure.members.reserve(2 * room);
                closure.ready.reserve(2 * room);
                closure.marks.resize(closure.marks.len().max(index_limit.div_ceil(32)), 0);
            }
        }
    }

    #[inline]
    pub(super) fn contains(&self, index: u32) -> bool {
        self.marks.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    pub(super) fn clear(&mut self) {
        self.members.drain(..).for_each(|node| self.marks[node.index as usize / 64] = 0);
        self.ready.clear();
    }

    fn admit(&mut self, node: NodeRef) {
        if !node.is_complete() && !self.contains(node.index) {
            let word = node.index as usize / 64;
            if word >= self.marks.len() {
                self.marks.resize(word + 1, 0);
            }
            self.marks[word] |= 1 << (node.index % 64);
            self.members.push(node);
        }
    }

    /// Adds `roots` and everything that they need, breadth first.
    pub(super) fn grow(&mut self, roots: impl IntoIterator<Item = NodeRef>, runner: &Runner<'_>) {
        let mut visited = self.members.len();
        roots.into_iter().for_each(|node| self.admit(node));
        while let Some(&node) = self.members.get(visited) {
            visited += 1;
            if node.is_ready() {
                if runner.may_run(node) {
                    self.ready.push(node);
                }
            } else {
                needs(&node).for_each(|needed| self.admit(needed));
            }
        }
    }
}

/// What must be complete before `node` is.
fn needs(node: &NodeRef) -> impl Iterator<Item = NodeRef> {
    node.prerequisites().iter().copied().chain(node.awaited.nodes())
}

impl Runner<'_> {
    /// Blocks `waiter`, the task on this thread if there is one, until `target` is complete.
    pub(crate) fn wait(&self, waiter: Option<NodeRef>, target: NodeRef) -> Result<(), WaitError> {
        let context = &self.context;
        let waiter_index = waiter.map_or(RunningTask::NONE.index, |waiter| waiter.index);
        if !context.is_innermost() || context.task.get().index != waiter_index {
            return Err(WaitError::FromNestedRun);
        }
        let limit = self.run.shared.max_wait_depth;
        // Next frame the target may be incomplete, and that wait must find its memory ready.
        self.state.private.most_closures.update(|most| most.max(1));
        if !target.is_complete() {
            if context.depth.get() >= limit {
                self.run.cancel(RunError::TooDeep { limit });
                return Err(WaitError::TooDeep);
            }
            if let Some(waiter) = waiter {
                self.add_awaited(waiter, target);
            }
            let before = (context.task.get(), context.background.get(), context.depth.get());
            context.depth.set(before.2 + 1);
            let result = self.while_blocked_on(waiter, target, || {
                self.with_closure(|closure| self.help_until_complete(waiter, target, closure))
            });
            context.task.set(before.0);
            context.background.set(before.1);
            context.depth.set(before.2);
            result?;
        }
        match (target.failed.load(Relaxed), self.run.is_cancelled()) {
            (false, _) => Ok(()),
            (true, false) => Err(WaitError::Failed),
            (true, true) => Err(WaitError::Cancelled),
        }
    }

    fn help_until_complete(
        &self,
        waiter: Option<NodeRef>,
        target: NodeRef,
        closure: &mut DependencyClosure,
    ) -> Result<(), WaitError> {
        let run = self.run;
        let is_in_cycle =
            |closure: &DependencyClosure| waiter.filter(|waiter| closure.contains(waiter.index));
        let walk = |closure: &mut DependencyClosure| {
            closure.clear();
            closure.grow([target], self);
            if run.uses(uses::RANKS) {
                closure.ready.sort_unstable_by_key(|node| Reverse(node.urgency()));
            }
            self.adopt_tasks_that_blocked_threads_need(waiter, closure);
        };
        let started_by = |closure: &DependencyClosure, job: &Ancestry| {
            job.blocked_task_of(&run.ancestry)
                .is_some_and(|task| task != RunningTask::NONE && closure.contains(task.index))
        };
        let mut asked_for_notification = false;
        walk(closure);
        loop {
            if let Some(waiter) = is_in_cycle(closure) {
                self.report_cycle(waiter, target);
                return Err(WaitError::Cycle);
            }
            run.abandon_events_if_asked();
            self.run_ready_members(closure, waiter);
            if target.is_complete() {
                return Ok(());
            }
            // A cycle's edges stay in place, so after one the dependency closure may hold tasks it should not.
            if run.is_cancelled() {
                return Err(WaitError::Cancelled);
            }
            if run.shared.active_jobs.help(
                PriorityFilter::Everything,
                |job| started_by(closure, job),
                None,
            ) || run.run_producers(|event| closure.contains(event))
            {
                continue;
            }
            if !std::mem::replace(&mut asked_for_notification, true) {
                // SAFETY: `link` makes a new link in the run's arena.
                unsafe { target.dependents.push(self.link(None)) };
            }
            run.ancestry.sleepers.idle(|| {
                if target.is_complete() || run.is_cancelled() || run.has_events_to_abandon() {
                    return true;
                }
                // Walking pulls the dependency closure's memory away from the threads that are working on it.
                event_count::back_off(Duration::from_nanos(
                    closure.members.len().min(1000) as u64 * 10,
                ));
                walk(closure);
                !closure.ready.is_empty()
                    || is_in_cycle(closure).is_some()
                    || run.has_ready_producers(|event| closure.contains(event))
                    || run
                        .shared
                        .active_jobs
                        .has_work(PriorityFilter::Everything, |job| started_by(closure, job))
            });
        }
    }

    /// Runs the dependency closure's ready tasks and those that they release, without walking it again.
    fn run_ready_members(&self, closure: &mut DependencyClosure, waiter: Option<NodeRef>) {
        let mut next = None;
        while let Some(node) = next.or_else(|| self.claim_member(closure, waiter)) {
            let mut released = Released::default();
            released.closure = Some(closure);
            self.execute(node, &mut released);
            next = released.next;
            if !node.awaited.is_empty() {
                closure.grow(node.awaited.nodes(), self);
            }
        }
    }

    fn claim_member(
        &self,
        closure: &mut DependencyClosure,
        waiter: Option<NodeRef>,
    ) -> Option<NodeRef> {
        if self.run.is_cancelled() || waiter.is_some_and(|waiter| closure.contains(waiter.index)) {
            return None;
        }
        let pick = || match &self.run.shared.shuffle {
            // The most urgent in a ranked run. Otherwise the newest, because other threads take the oldest.
            None => closure.ready.pop(),
            Some(shuffle) => shuffle.remove_any(&mut closure.ready),
        };
        std::iter::from_fn(pick)
            .find(|node| node.claim())
            .inspect(|&node| self.fail_if_detached(node))
    }

    /// Whether `task`, which has just published that it needs `target`, is needed by it in turn.
    /// If so, the run is cancelled.
    pub(super) fn closes_cycle(&self, task: NodeRef, target: NodeRef) -> bool {
        let closes = self.with_closure(|closure| {
            closure.grow([target], self);
            closure.contains(task.index)
        });
        if closes {
            self.report_cycle(task, target);
        }
        closes
    }

    pub(super) fn with_closure<R>(&self, work: impl FnOnce(&mut DependencyClosure) -> R) -> R {
        let Private { spare_closures: spares, closures_in_use, most_closures, .. } =
            &self.state.private;
        closures_in_use.update(|count| count + 1);
        most_closures.update(|most| most.max(closures_in_use.get()));
        let mut closure = spares.borrow_mut().pop().unwrap_or_default();
        let result = work(&mut closure);
        closure.clear();
        spares.borrow_mut().push(closure);
        closures_in_use.update(|count| count - 1);
        result
    }

    #[cold]
    fn report_cycle(&self, task: NodeRef, target: NodeRef) {
        let mut needed_by = HashMap::from([(target, task)]);
        let mut frontier = VecDeque::from([target]);
        while let Some(node) = frontier.pop_front().filter(|&node| node != task) {
            for needed in needs(&node) {
                needed_by.entry(needed).or_insert_with(|| {
                    frontier.push_back(needed);
                    node
                });
            }
        }
        let back = |node: &NodeRef| needed_by.get(node).copied().filter(|&node| node != task);
        let mut tasks: Vec<String> =
            std::iter::successors(back(&task), back).map(|node| node.name().to_owned()).collect();
        tasks.push(task.name().to_owned());
        tasks.reverse();
        self.run.cancel(RunError::Cycle { tasks });
    }
}
