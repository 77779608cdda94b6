//! Which ready task a thread takes next.
//!
//! The game thread's own tasks come first, since nobody else can run them. Then, priority by
//! priority, a thread looks in its own thread state and steals from the others.

use super::node::NodeRef;
use super::{Run, Runner};
use crate::sharing::LastSteal;
use crate::sync::Relaxed;
use crate::task::Priority::{self, Background, High, Normal};
use crate::threads::active_jobs::{Help, PriorityFilter};
use std::time::Instant;

impl PriorityFilter {
    fn priorities(self) -> &'static [Priority] {
        if self == Self::Foreground { &[High, Normal] } else { &[High, Normal, Background] }
    }
}

impl Run<'_> {
    pub(super) fn has_worker_tasks(&self, filter: PriorityFilter) -> bool {
        let priorities = filter.priorities();
        let mut threads = self.storage.threads.iter();
        !self.settled_events.is_empty()
            || threads
                .any(|state| priorities.iter().any(|&priority| !state.ready[priority].is_empty()))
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
                return Some(node);
            }
        }
    }

    #[inline(always)]
    fn find(&self, filter: PriorityFilter) -> Option<NodeRef> {
        if self.is_game_thread() && self.has_game_tasks() {
            return self.pop_game_task();
        }
        if !self.run.settled_events.is_empty() {
            self.adopt_settled_events();
        }
        if self.run.mixed_priorities.load(Relaxed) {
            return filter.priorities().iter().find_map(|&priority| self.pop_or_steal(priority));
        }
        self.state.ready[Normal].pop().or_else(|| self.pop_or_steal(Normal))
    }

    #[cold]
    fn find_at_random(&self) -> Option<NodeRef> {
        let mut ready = self.shuffled.borrow_mut();
        ready.extend(std::iter::from_fn(|| self.find(PriorityFilter::Everything)));
        self.run.shared.shuffle.as_ref()?.remove_any(&mut ready)
    }

    #[inline(never)]
    fn pop_or_steal(&self, priority: Priority) -> Option<NodeRef> {
        let own = &self.state.ready[priority];
        let (before, after) = self.run.storage.threads.split_at(self.state_index);
        let steal = |victim: &super::storage::ThreadState| {
            // SAFETY: this thread holds the thread state.
            let stolen = unsafe { own.steal_from(&victim.ready[priority], self.queue_memory()) };
            let node = own.pop();
            // A publisher wakes only a few threads, and counts on them to pass the news on. Besides,
            // one that looked while the tasks were between two queues saw them in neither.
            if stolen > 1 || (stolen == 1 && self.run.has_worker_tasks(PriorityFilter::Everything))
            {
                self.run.announce(usize::MAX);
            }
            node
        };
        if let Some(node) = own.pop() {
            return Some(node);
        }
        let completed = self.completed.get();
        if self.last_steal.get().is_some_and(|last_steal| last_steal.was_of_tiny_tasks(completed)) {
            self.help.set(Help::NotWorthIt);
            return None;
        }
        let node = after[1..].iter().chain(before).find_map(steal)?;
        // Keeping away spares a thread that is spawning, and a sealed run has none.
        if !self.is_game_thread() && !self.sealed {
            self.last_steal
                .set(Some(LastSteal { stolen_at: Instant::now(), completed_before: completed }));
        }
        Some(node)
    }

    #[cold]
    fn adopt_settled_events(&self) {
        let mut adopted = 0;
        for node in self.run.settled_events.take().oldest_first() {
            // SAFETY: this thread holds the thread state.
            unsafe { self.state.ready[Normal].push(node, self.queue_memory()) };
            adopted += 1;
        }
        if adopted > 1 {
            self.announce_worker_tasks(adopted - 1);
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
        // SAFETY: these queues are the game thread's.
        unsafe { self.run.storage.game_ready[node.priority].push(node, self.queue_memory()) };
        self.game_tasks.set(self.game_tasks.get() + 1);
    }

    fn pop_game_task(&self) -> Option<NodeRef> {
        if !self.run.game_inbox.is_empty() {
            self.run.game_inbox.take().oldest_first().for_each(|node| self.push_game_task(node));
        }
        self.game_tasks.set(self.game_tasks.get() - 1);
        let queues = &self.run.storage.game_ready;
        [High, Normal, Background].into_iter().find_map(|priority| queues[priority].pop())
    }
}
