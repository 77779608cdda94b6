//! Which ready task a thread takes next.
//!
//! Tasks that only this thread can run come first. Then, priority by priority, it looks in its own
//! queue, among the ranked tasks, and in the queues of other threads.

use super::node::NodeRef;
use super::run::uses;
use super::runner::Role;
use super::storage::ThreadState;
use super::{Run, Runner};
use crate::sharing::LastSteal;
use crate::task::Priority::{self, Background, High, Normal};
use crate::threads::active_jobs::{Help, PriorityFilter};
use std::time::Instant;

pub(super) const PRIORITIES: [Priority; 3] = [High, Normal, Background];

pub(super) fn priorities(filter: PriorityFilter) -> impl Iterator<Item = Priority> + Clone {
    PRIORITIES.into_iter().take(if filter == PriorityFilter::Foreground { 2 } else { 3 })
}

impl Run<'_> {
    pub(super) fn has_worker_tasks(&self, filter: PriorityFilter) -> bool {
        let has_tasks = |state: &ThreadState| {
            priorities(filter).any(|priority| !state.ready[priority].is_empty())
        };
        !self.settled_events.is_empty()
            || self.most_urgent_ranked(filter).is_some()
            || self.storage.threads().iter().any(has_tasks)
    }
}

impl Runner<'_> {
    /// Claims the next task.
    #[inline(always)]
    pub(super) fn take(&self, filter: PriorityFilter) -> Option<NodeRef> {
        loop {
            let is_shuffled = self.is_debugged && self.run.shared.shuffle.is_some();
            let node = if is_shuffled { self.find_at_random() } else { self.find(filter) }?;
            if self.sealed || node.claim() {
                self.fail_if_detached(node);
                return Some(node);
            }
        }
    }

    #[inline(always)]
    fn find(&self, filter: PriorityFilter) -> Option<NodeRef> {
        if self.run.uses(uses::PRIORITIES | uses::RANKS | uses::NAMED_THREADS) {
            return self.find_among_all(filter);
        }
        if self.is_game_thread() && self.has_game_tasks() {
            return self.pop_game_task();
        }
        self.adopt_settled_events();
        self.state.ready[Normal].pop().or_else(|| self.steal(Normal))
    }

    #[inline(never)]
    fn find_among_all(&self, filter: PriorityFilter) -> Option<NodeRef> {
        self.game.patience.set(None);
        loop {
            if self.is_game_thread() && self.has_game_tasks() {
                return self.pop_game_task();
            }
            let bound = self.run.pop_task_bound_here();
            if bound.is_some() || self.role == Role::Named {
                return bound;
            }
            self.adopt_settled_events();
            if !self.help_more_urgent_job(filter) {
                break;
            }
        }
        if self.run.uses(uses::PRIORITIES) {
            // A task that the game thread passes over still goes before those of lower priority.
            let mut open = priorities(filter).take_while(|_| self.game.patience.get().is_none());
            open.find_map(|priority| self.find_worker_task(priority))
        } else {
            self.find_worker_task(Normal)
        }
    }

    #[inline(always)]
    fn find_worker_task(&self, priority: Priority) -> Option<NodeRef> {
        let own = || self.state.ready[priority].pop();
        let (ranked, steal) = (|| self.take_ranked(priority), || self.steal(priority));
        match self.ranks {
            // In a scope, the tasks that were given a rank go before the others.
            None => ranked().or_else(own).or_else(steal),
            // Queues hold only what threads have taken from the ranked tasks, to run at once.
            Some(_) if self.sealed => own().or_else(ranked).or_else(steal),
            // Queues hold what running tasks have spawned, and those were the most urgent.
            Some(_) => own().or_else(steal).or_else(ranked),
        }
    }

    #[cold]
    fn find_at_random(&self) -> Option<NodeRef> {
        let mut ready = self.shuffled.borrow_mut();
        ready.extend(std::iter::from_fn(|| self.find(PriorityFilter::Everything)));
        self.run.shared.shuffle.as_ref()?.remove_any(&mut ready)
    }

    /// Moves tasks from another thread's queue to this thread's, and returns the first.
    #[inline(never)]
    fn steal(&self, priority: Priority) -> Option<NodeRef> {
        let own = &self.state.ready[priority];
        let (before, after) = self.run.storage.threads().split_at(self.state_index);
        let steal = |victim: &ThreadState| {
            // SAFETY: this thread holds the thread state, and so owns its queues.
            let stolen = unsafe { own.steal_from(&victim.ready[priority], self.queue_memory()) };
            let node = (stolen > 0).then(|| own.pop())?;
            // A publisher wakes only a few threads, and counts on them to wake more. Besides, a
            // thread that looked while the tasks were between two queues saw them in neither.
            if stolen > 1 || self.run.has_worker_tasks(PriorityFilter::Everything) {
                self.run.announce(usize::MAX);
            }
            node
        };
        let completed = self.completed.get();
        if self.last_steal.take().is_some_and(|steal| steal.was_of_tiny_tasks(completed)) {
            self.help.set(Help::NotWorthIt);
        }
        if self.help.get() == Help::NotWorthIt {
            return None;
        }
        let node = after[1..].iter().chain(before).find_map(steal)?;
        // Keeping away spares a thread that is spawning, and a sealed run has none.
        if !self.is_game_thread() && !self.sealed {
            let steal = LastSteal { stolen_at: Instant::now(), completed_before: completed };
            self.last_steal.set(Some(steal));
        }
        Some(node)
    }

    /// Queues the nodes of events that have fired or been dropped.
    #[inline(always)]
    fn adopt_settled_events(&self) {
        if self.run.settled_events.is_empty() {
            return;
        }
        std::hint::cold_path();
        let mut adopted = 0;
        for node in self.run.settled_events.take().oldest_first() {
            // SAFETY: this thread holds the thread state, and so owns its queues.
            unsafe { self.state.ready[Normal].push(node, self.queue_memory()) };
            adopted += 1;
        }
        // This thread may take something more urgent first, so it counts on running none of them.
        if adopted > usize::from(!self.run.uses(uses::PRIORITIES | uses::RANKS)) {
            self.announce_worker_tasks(adopted);
        }
    }

    #[inline(always)]
    pub(super) fn has_game_tasks(&self) -> bool {
        self.poll_held_finalize();
        self.game_tasks.get() > 0 || !self.run.game_inbox.is_empty()
    }

    #[inline]
    pub(super) fn push_game_task(&self, node: NodeRef) {
        debug_assert!(self.is_game_thread());
        if self.is_ranked(node) {
            self.run.storage.ranked.insert_game_task(node);
        } else {
            // SAFETY: only the game thread fills these queues.
            unsafe { self.run.storage.game_ready[node.priority].push(node, self.queue_memory()) };
        }
        self.game_tasks.set(self.game_tasks.get() + 1);
    }

    fn pop_game_task(&self) -> Option<NodeRef> {
        if !self.run.game_inbox.is_empty() {
            self.run.game_inbox.take().oldest_first().for_each(|node| self.push_game_task(node));
        }
        self.game_tasks.set(self.game_tasks.get() - 1);
        let queues = &self.run.storage.game_ready;
        let pop =
            |priority| queues[priority].pop().or_else(|| self.take_ranked_game_task(priority));
        PRIORITIES.into_iter().find_map(pop)
    }
}
