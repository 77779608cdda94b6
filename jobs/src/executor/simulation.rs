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
        let mut now = 0;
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
            let Some((thread, (end, node))) = ends.min_by_key(|&(_, (end, _))| end) else {
                return now;
            };
            now = end;
            let mut released = Released::default();
            runners[thread].execute(node, &mut released);
            let next = released.next.or_else(|| runners[thread].take(PriorityFilter::Everything));
            running[thread] = next.map(|node| start(now, node));
        }
    }
}
