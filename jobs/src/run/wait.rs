//! Blocking on a task, and helping only with what that task needs.
//!
//! A waiter that took any ready task could start one that needs a lock it holds, or that needs the
//! waiter itself, or that takes far longer than the wait. So it walks backwards from its target to
//! find the target's *cone*, the incomplete tasks that it needs, and claims ready tasks from that
//! alone. Whatever is buried on a thread's stack therefore needs everything above it.
//!
//! The same walk finds cycles. A wait or an extension first publishes its edge, fences, and then
//! looks for its own task in the target's cone. Of several edges that close a cycle together, the
//! one whose fence comes last sees all the others.

use super::Runner;
use super::runner::Released;
use super::storage::Private;
use crate::bell;
use crate::board::Appetite;
use crate::context::{Lineage, NO_TASK};
use crate::error::{RunError, WaitError};
use crate::node::NodeRef;
use crate::sync::Relaxed;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

/// The incomplete tasks that a wait needs, as of the last walk.
#[derive(Default)]
pub(super) struct Cone {
    members: Vec<NodeRef>,
    /// One bit for each task index, set for members.
    marks: Vec<u64>,
    /// Members that this thread can probably claim.
    pub(super) ready: Vec<NodeRef>,
}

impl Cone {
    /// Sizes a lane's cones for runs like one in which waits nested `depth` deep, and task indices
    /// stayed below `index_limit`. Other timing may need more, so what grows is doubled.
    pub(super) fn prepare_spares(spares: &mut Vec<Self>, depth: usize, index_limit: usize) {
        if spares.len() <= depth {
            spares.resize_with(2 * depth + 4, Self::default);
        }
        for (level, cone) in spares.iter_mut().rev().enumerate() {
            // Inner waits need less than outer ones, and room for all tasks at each level is a lot.
            let room = if level < 2 { index_limit } else { index_limit.min(4096) };
            if cone.ready.capacity() < room || cone.marks.len() * 64 < index_limit {
                cone.members.reserve(2 * room);
                cone.ready.reserve(2 * room);
                cone.marks.resize(cone.marks.len().max(index_limit.div_ceil(32)), 0);
            }
        }
    }

    #[inline]
    pub(super) fn contains(&self, index: u32) -> bool {
        self.marks.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    fn clear(&mut self) {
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
    fn grow(&mut self, roots: impl IntoIterator<Item = NodeRef>, is_game_thread: bool) {
        let mut visited = self.members.len();
        roots.into_iter().for_each(|node| self.admit(node));
        while let Some(&node) = self.members.get(visited) {
            visited += 1;
            if node.is_ready() {
                if is_game_thread || !node.kind.needs_game_thread() {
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
        if !context.is_innermost() {
            return Err(WaitError::FromNestedRun);
        }
        let limit = self.run.shared.max_wait_depth;
        // Next time the target may be incomplete.
        self.lane.private.most_cones.update(|most| most.max(1));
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
            let result = self.with_cone(|cone| self.help_until_complete(waiter, target, cone));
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
        cone: &mut Cone,
    ) -> Result<(), WaitError> {
        let run = self.run;
        let is_in_cycle = |cone: &Cone| waiter.filter(|waiter| cone.contains(waiter.index));
        let walk = |cone: &mut Cone| {
            cone.clear();
            cone.grow([target], self.is_game_thread());
        };
        let started_by = |cone: &Cone, job: &Lineage| {
            job.blocked_task_of(&run.lineage)
                .is_some_and(|task| task != NO_TASK && cone.contains(task))
        };
        let mut asked_to_be_rung = false;
        walk(cone);
        loop {
            if let Some(waiter) = is_in_cycle(cone) {
                self.report_cycle(waiter, target);
                return Err(WaitError::Cycle);
            }
            run.abandon_events_if_asked();
            self.run_ready_members(cone, waiter);
            if target.is_complete() {
                return Ok(());
            }
            // A cycle's edges stay in place, so after one the cone may hold tasks it should not.
            if run.is_cancelled() {
                return Err(WaitError::Cancelled);
            }
            if run.shared.board.help(Appetite::Everything, |job| started_by(cone, job)) {
                continue;
            }
            if !std::mem::replace(&mut asked_to_be_rung, true) {
                // SAFETY: the link is fresh.
                unsafe { target.dependents.push(self.link(None)) };
            }
            run.lineage.bell.idle(|| {
                if target.is_complete() || run.is_cancelled() || run.has_events_to_abandon() {
                    return true;
                }
                // Walking pulls the cone's memory away from the threads that are working on it.
                bell::stand_back(Duration::from_nanos(cone.members.len().min(1000) as u64 * 10));
                walk(cone);
                !cone.ready.is_empty()
                    || is_in_cycle(cone).is_some()
                    || run.shared.board.has_work(Appetite::Everything, |job| started_by(cone, job))
            });
        }
    }

    /// Runs the cone's ready tasks and those that they release, without walking it again.
    fn run_ready_members(&self, cone: &mut Cone, waiter: Option<NodeRef>) {
        let mut next = None;
        while let Some(node) = next.or_else(|| self.claim_member(cone, waiter)) {
            let mut released = Released::default();
            released.cone = Some(cone);
            self.execute(node, &mut released);
            next = released.next;
            if !node.awaited.is_empty() {
                cone.grow(node.awaited.nodes(), self.is_game_thread());
            }
        }
    }

    fn claim_member(&self, cone: &mut Cone, waiter: Option<NodeRef>) -> Option<NodeRef> {
        if self.run.is_cancelled() || waiter.is_some_and(|waiter| cone.contains(waiter.index)) {
            return None;
        }
        let pick = || match &self.run.shared.shuffle {
            // The newest, because other threads take the oldest.
            None => cone.ready.pop(),
            Some(shuffle) => shuffle.remove_any(&mut cone.ready),
        };
        std::iter::from_fn(pick).find(|node| node.claim())
    }

    /// Whether `task`, which has just published that it needs `target`, is needed by it in turn.
    /// If so, the run is cancelled.
    pub(super) fn closes_cycle(&self, task: NodeRef, target: NodeRef) -> bool {
        let closes = self.with_cone(|cone| {
            cone.grow([target], false);
            cone.contains(task.index)
        });
        if closes {
            self.report_cycle(task, target);
        }
        closes
    }

    fn with_cone<R>(&self, work: impl FnOnce(&mut Cone) -> R) -> R {
        let Private { spare_cones: spares, cones_in_use, most_cones, .. } = &self.lane.private;
        cones_in_use.update(|count| count + 1);
        most_cones.update(|most| most.max(cones_in_use.get()));
        let mut cone = spares.borrow_mut().pop().unwrap_or_default();
        let result = work(&mut cone);
        cone.clear();
        spares.borrow_mut().push(cone);
        cones_in_use.update(|count| count - 1);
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
