//! Keeps the game thread of a ranked run free for the tasks that only it can run.
//!
//! The game thread is awake first, so it would take the longest worker task, and its own tasks would
//! wait behind that. So it passes over a task that is longer than the *slack*: the time that the run
//! still needs, less the time that the game thread's own tasks need. If there is no other task it
//! gives the workers a moment to take that one, and then takes it after all.

use super::Runner;
use super::node::NodeRef;
use super::ranked::GraphRanks;
use crate::ranking::ReadySet;
use crate::threads::active_jobs::PriorityFilter;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The moment is this share of the task's time, so little is lost if no worker comes.
const PATIENCE: u32 = 16;
const LONGEST_WAIT: Duration = Duration::from_millis(1);

/// A game or finalize task of a ranked graph.
pub(crate) struct GameTask {
    pub(crate) rank: u32,
    /// In nanoseconds.
    pub(crate) remaining_path: u32,
    /// Only the game thread uses it. It is atomic because the whole run is shared.
    pub(crate) has_started: AtomicBool,
}

#[derive(Default)]
pub(super) struct GameThread {
    /// The place of the most urgent of the graph's game tasks that has not started.
    next_own: Cell<usize>,
    /// The nanoseconds that those which have started were expected to take.
    own_work_done: Cell<u32>,
    /// How long to wait for a worker to take the task that it has just passed over.
    pub(super) patience: Cell<Option<Duration>>,
    /// It has waited in vain, and takes the next task however long that is.
    pub(super) has_waited: Cell<bool>,
}

impl Runner<'_> {
    /// Notes that one of a ranked graph's game or finalize tasks starts.
    #[inline(never)]
    pub(super) fn start_own_task(&self, ranks: &GraphRanks<'_>, node: NodeRef) {
        let (tasks, GameThread { next_own, own_work_done, .. }) = (ranks.game_tasks, &self.game);
        tasks[tasks.partition_point(|task| task.rank < node.rank.get())]
            .has_started
            .store(true, Relaxed);
        own_work_done.update(|work| work.saturating_add(ranks.costs.of(node.index)));
        while tasks.get(next_own.get()).is_some_and(|task| task.has_started.load(Relaxed)) {
            next_own.update(|next| next + 1);
        }
    }

    /// The longest worker task that this thread should take, in nanoseconds, if there is a limit.
    /// `first` is the rank of the most urgent one that is ready.
    #[inline(always)]
    pub(super) fn longest_task(&self, first: impl FnOnce() -> Option<u32>) -> Option<u32> {
        let ranks = self.ranks.filter(|_| self.is_game_thread() && !self.run.is_cancelled())?;
        let path = ranks.game_tasks.get(self.game.next_own.get())?.remaining_path;
        let own = path.max(ranks.game_work.saturating_sub(self.game.own_work_done.get()));
        let slack = ranks.time_left[first()? as usize].saturating_sub(own);
        Some(slack.saturating_add(ranks.tolerance))
    }

    /// Whether this thread should leave a task that it has released to the others.
    #[inline(always)]
    pub(super) fn passes_over(&self, node: NodeRef) -> bool {
        let longest = self.longest_task(|| Some(node.rank.get()));
        self.ranks.zip(longest).is_some_and(|(ranks, longest)| ranks.costs.of(node.index) > longest)
    }

    /// If the first task of `set` is too long for this thread, takes another or none. Otherwise it
    /// returns `None`, and the thread takes the first.
    #[inline(always)]
    pub(super) fn take_short_task(&self, set: &ReadySet) -> Option<Option<u32>> {
        let longest = self.longest_task(|| set.first())?;
        let GraphRanks { order, costs, .. } = self.ranks?;
        let cost = |rank: u32| costs.of(order[rank as usize]);
        let first = cost(set.first()?);
        if self.game.has_waited.take() || first <= longest {
            return None;
        }
        let other = set.take_first_where(|rank| cost(rank) <= longest);
        let patience = Duration::from_nanos((first / PATIENCE).into()).min(LONGEST_WAIT);
        self.game.patience.set(other.is_none().then_some(patience));
        Some(other)
    }

    /// Gives the workers their moment, if a task was passed over. Says whether one was.
    pub(super) fn wait_for_workers(&self) -> bool {
        let Some(patience) = self.game.patience.take() else { return false };
        let first = || self.run.most_urgent_ranked(PriorityFilter::Everything);
        let (start, passed_over) = (Instant::now(), first());
        self.run.announce(1);
        while passed_over.is_some()
            && first() == passed_over
            && !(self.has_game_tasks() || self.run.has_tasks_bound_here())
        {
            if start.elapsed() > patience {
                self.game.has_waited.set(true);
                break;
            }
            std::thread::yield_now();
        }
        true
    }
}
