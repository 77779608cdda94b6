//! The ready tasks of a ranked run, which all its threads take from in order of rank.
//!
//! A graph ranks all its tasks before the run. A scope has no graph, so there the spawner gives
//! ranks to the tasks that it knows to be long or urgent.
//!
//! Three things keep short tasks off the shared set's cache lines. A completion publishes
//! neighbouring ranks in one operation. A thread goes straight on to a task that it has released,
//! unless a more urgent one is waiting. And it takes short tasks several at a time into its own
//! queue, from which they can still be stolen.

use super::complete::Released;
use super::game_thread::GameTask;
use super::node::{self, Header, Node, NodeRef};
use super::run::uses;
use super::take::priorities;
use super::{Run, Runner};
use crate::ranking::{Costs, RankBlock, ReadySet, SCOPE_RANKS};
use crate::task::Priority;
use crate::threads::active_jobs::{Help, PriorityFilter};
use crate::threads::context::Ancestry;
use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::atomic::{
    AtomicBool, AtomicPtr, Ordering::Acquire, Ordering::Relaxed, Ordering::Release,
};

/// A graph's order for one run. Each node holds its own rank.
#[derive(Clone, Copy)]
pub(crate) struct GraphRanks<'a> {
    /// The tasks' indices, by rank.
    pub(crate) order: &'a [u32],
    pub(crate) costs: &'a Costs,
    /// How many nanoseconds of work a thread may take at once.
    pub(crate) batch_time: u32,
    /// The game and finalize tasks in order of rank, and the nanoseconds that they take together.
    pub(crate) game_tasks: &'a [GameTask],
    pub(crate) game_work: u32,
    /// By rank: the least nanoseconds from a task's start to the end of the run. It is empty if there
    /// are no `game_tasks`.
    pub(crate) time_left: &'a [u32],
    /// A delay of the run by so many nanoseconds is not worth avoiding.
    pub(crate) tolerance: u32,
}

/// The ready tasks that have ranks, by priority.
pub(super) struct RankedTasks {
    for_workers: [ReadySet; 3],
    for_game_thread: [ReadySet; 3],
    /// In a scope, the latest task to have each rank, or null. Once a task is claimed another may take
    /// its place, so a bit in a set can lead to a newer task than the one that it was set for.
    spawned: Box<[AtomicPtr<Node>]>,
    has_spawned: AtomicBool,
}

impl Default for RankedTasks {
    fn default() -> Self {
        Self {
            for_workers: Default::default(),
            for_game_thread: Default::default(),
            spawned: (0..SCOPE_RANKS).map(|_| AtomicPtr::default()).collect(),
            has_spawned: AtomicBool::new(false),
        }
    }
}

impl RankedTasks {
    /// Whether a graph is ranked depends on timing, so every run has room for it.
    pub(super) fn reserve(&mut self, graph_tasks: usize) {
        self.for_workers.iter_mut().for_each(|set| set.reserve(graph_tasks.max(SCOPE_RANKS)));
        self.for_game_thread.iter_mut().for_each(|set| set.reserve(graph_tasks));
    }

    /// Tasks that a waiter claimed out of turn are still listed when the run ends.
    pub(super) fn clear(&mut self) {
        self.for_workers.iter_mut().chain(&mut self.for_game_thread).for_each(ReadySet::clear);
        if std::mem::take(self.has_spawned.get_mut()) {
            self.spawned.iter_mut().for_each(|node| *node.get_mut() = ptr::null_mut());
        }
    }

    pub(super) fn insert_game_task(&self, node: NodeRef) {
        self.for_game_thread[node.priority as usize].insert(RankBlock::of(node.rank.get()));
    }
}

impl Run<'_> {
    /// The [urgency](Node::urgency) of the first ranked task that a worker could take.
    #[inline]
    pub(super) fn most_urgent_ranked(&self, filter: PriorityFilter) -> Option<u32> {
        let first = |priority| {
            let rank = self.storage.ranked.for_workers[priority as usize].first()?;
            Some(node::urgency(priority, rank))
        };
        self.uses(uses::RANKS).then(|| priorities(filter).find_map(first))?
    }

    #[inline(always)]
    pub(super) fn node_with_rank(&self, rank: u32) -> NodeRef {
        match self.graph.ranks {
            Some(ranks) => self.graph.nodes[ranks.order[rank as usize] as usize],
            None => {
                let node = self.storage.ranked.spawned[rank as usize].load(Acquire);
                NodeRef(NonNull::new(node).expect("a rank is published after its task"))
            }
        }
    }
}

impl Runner<'_> {
    /// Whether the task is one of a ranked graph's own.
    #[inline(always)]
    pub(super) fn is_ranked(&self, node: NodeRef) -> bool {
        self.ranks.is_some() && self.is_graph_task(node)
    }

    /// From a scope's game thread: adds a worker task that has no prerequisites. It goes without a
    /// rank if `rank` is out of range, or belongs to a task that has not started.
    pub(crate) fn spawn_ranked<F>(&self, header: Header<'_>, rank: usize, closure: F) -> NodeRef {
        debug_assert!(self.is_game_thread());
        let ranked = &self.run.storage.ranked;
        let is_free = |place: &&AtomicPtr<Node>| {
            let last = NonNull::new(place.load(Relaxed)).map(NodeRef);
            self.graph_tasks == 0 && last.is_none_or(|last| last.is_claimed())
        };
        let Some(place) = ranked.spawned.get(rank).filter(is_free) else {
            return self.spawn(header, &[], None, closure);
        };
        let (node, _) = self.add_node(header, &[], None, closure);
        node.rank.set(rank as u32);
        ranked.has_spawned.store(true, Relaxed);
        self.run.note_use(uses::RANKS);
        node.mark_ready();
        place.store(node.0.as_ptr(), Release);
        ranked.for_workers[node.priority as usize].insert(RankBlock::of(rank as u32));
        self.announce_worker_tasks(1);
        node
    }

    /// Holds back the most urgent of the released tasks, and publishes the others.
    #[inline(always)]
    pub(super) fn release_ranked(&self, node: NodeRef, released: &mut Released<'_>) {
        let other = match &mut released.best {
            None => return released.best = Some(node),
            Some(best) if node.rank.get() < best.rank.get() => std::mem::replace(best, node),
            Some(_) => node,
        };
        self.publish_ranked(other, released);
    }

    #[inline(always)]
    pub(super) fn publish_ranked(&self, node: NodeRef, released: &mut Released<'_>) {
        if !self.sealed {
            node.mark_ready();
        }
        let (priority, block) = &mut released.unpublished;
        if !(*priority == node.priority && block.try_add(node.rank.get())) {
            self.flush_ranked(released);
            released.unpublished = (node.priority, RankBlock::of(node.rank.get()));
        }
        released.worker_tasks += 1;
    }

    #[inline(always)]
    fn flush_ranked(&self, released: &mut Released<'_>) {
        let (priority, block) = std::mem::take(&mut released.unpublished);
        if !block.is_empty() {
            self.run.storage.ranked.for_workers[priority as usize].insert(block);
        }
    }

    /// Decides whether this thread goes on with the task that it held back.
    #[inline(always)]
    pub(super) fn finish_ranked_release(&self, released: &mut Released<'_>) {
        if let Some(best) = released.best.take() {
            if released.may_continue && released.next.is_none() && self.goes_first(best) {
                self.continue_with(best, released);
            } else {
                self.publish_ranked(best, released);
            }
        }
        self.flush_ranked(released);
    }

    /// Whether running `node` now keeps no more urgent task waiting for long.
    #[inline(always)]
    fn goes_first(&self, node: NodeRef) -> bool {
        let is_short = |ranks: &GraphRanks<'_>| ranks.costs.of(node.index) < ranks.batch_time / 4;
        let first = || self.run.storage.ranked.for_workers[node.priority as usize].first();
        self.ranks.is_some_and(is_short)
            || (self.state.ready[node.priority].is_empty()
                && first().is_none_or(|first| node.rank.get() < first)
                && !self.passes_over(node))
    }

    /// Takes the ready worker task with the lowest rank.
    #[inline]
    pub(super) fn take_ranked(&self, priority: Priority) -> Option<NodeRef> {
        let run = self.run;
        if !run.uses(uses::RANKS) {
            return None;
        }
        let set = &run.storage.ranked.for_workers[priority as usize];
        let batches = self.ranks.filter(|_| self.sealed);
        let fits = |time: &mut u32, rank| {
            batches.is_some_and(|GraphRanks { order, costs, batch_time, .. }| {
                *time = time.saturating_add(costs.of(order[rank as usize]));
                *time <= *batch_time
            })
        };
        let mut taken = match self.take_short_task(set) {
            Some(rank) => RankBlock::of(rank?),
            None => set.take(fits)?,
        };
        let first = run.node_with_rank(taken.next()?);
        // However small the last stolen tasks were, there is work here worth staying for.
        self.help.set(Help::Given);
        let is_batch = !taken.is_empty();
        for rank in taken {
            // SAFETY: this thread holds the thread state, and so owns its queues.
            unsafe {
                self.state.ready[priority].push(run.node_with_rank(rank), self.queue_memory())
            };
        }
        // A publisher wakes only a few threads, and counts on them to wake more.
        if is_batch || run.has_worker_tasks(PriorityFilter::Everything) {
            run.announce(usize::MAX);
        }
        Some(first)
    }

    pub(super) fn take_ranked_game_task(&self, priority: Priority) -> Option<NodeRef> {
        let set =
            self.ranks.map(|_| &self.run.storage.ranked.for_game_thread[priority as usize])?;
        Some(self.run.node_with_rank(set.take_first()?))
    }

    /// Helps with a loop or a run that was started by a task more urgent than every ready one, for
    /// as long as that stays true. Says whether there was one.
    #[inline]
    pub(super) fn help_more_urgent_job(&self, filter: PriorityFilter) -> bool {
        let run = self.run;
        if !(run.uses(uses::RANKS) && run.ancestry.has_descendants()) {
            return false;
        }
        let has_own_tasks = || {
            (self.is_game_thread() && self.has_game_tasks())
                || run.has_tasks_bound_here()
                || priorities(filter).any(|priority| !self.state.ready[priority].is_empty())
        };
        // With no ready task, the thread leaves the run and finds such jobs as any idle thread does.
        let Some(most_urgent) = run.most_urgent_ranked(filter).filter(|_| !has_own_tasks()) else {
            return false;
        };
        let urgency = Cell::new(0);
        let wanted = |job: &Ancestry| {
            job.blocked_task_of(&run.ancestry).is_some_and(|task| {
                urgency.set(task.urgency);
                task.urgency < most_urgent
                    && (!job.background || filter == PriorityFilter::Everything)
            })
        };
        let should_leave = || {
            has_own_tasks()
                || run.most_urgent_ranked(filter).is_some_and(|ready| ready < urgency.get())
        };
        let helped = run.shared.active_jobs.help(filter, wanted, Some(&should_leave));
        if helped {
            self.help.set(Help::Given);
        }
        helped
    }
}
