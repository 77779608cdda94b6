//! For tests: one thread plays all the runners of a run, on a simulated clock.

use super::Runner;
use super::complete::Released;
use super::node::NodeRef;
use crate::threads::active_jobs::PriorityFilter;

impl Runner<'_> {
    /// Finishes the game thread's sealed run, as if each task took `time_of` its index and nothing else
    /// took any time. Returns when the last task ended.
    pub(crate) fn simulate(&self, time_of: impl Fn(usize) -> u64) -> u64 {
        let helpers: Vec<_> = std::iter::from_fn(|| Runner::for_helper(self.run)).collect();
        let runners: Vec<_> = std::iter::once(self).chain(&helpers).collect();
        let mut running: Vec<Option<(u64, NodeRef)>> = vec![None; runners.len()];
        // When the game thread stops waiting for a worker to take a long task.
        let (mut now, mut wait_ends) = (0, None);
        loop {
            let start = |now: u64, node: NodeRef| (now + time_of(node.index as usize), node);
            for (runner, task) in
                runners.iter().zip(&mut running).filter(|(_, task)| task.is_none())
            {
                let take = || runner.take(PriorityFilter::Everything);
                let node = take().or_else(|| runner.release_held_finalize().then(take)?);
                *task = node.map(|node| start(now, node));
            }
            let ends =
                running.iter().enumerate().filter_map(|(thread, task)| Some((thread, (*task)?)));
            let first = ends.min_by_key(|&(_, (end, _))| end);
            let is_left = self.run.has_worker_tasks(PriorityFilter::Everything);
            let patience = self.game.patience.take().filter(|_| is_left && running[0].is_none());
            wait_ends = patience.map(|it| wait_ends.unwrap_or(now + it.as_nanos() as u64));
            if let Some(time) = wait_ends.filter(|&time| first.is_none_or(|it| time < it.1.0)) {
                (now, wait_ends) = (time, None);
                self.game.has_waited.set(true);
                continue;
            }
            let Some((thread, (end, node))) = first else { return now };
            now = end;
            let mut released = Released::default();
            runners[thread].execute(node, &mut released);
            let next = released.next.or_else(|| runners[thread].take(PriorityFilter::Everything));
            running[thread] = next.map(|node| start(now, node));
        }
    }
}
