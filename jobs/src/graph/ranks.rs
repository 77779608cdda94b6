//! Learns what a graph's tasks cost, and ranks them by their longest remaining paths.
//!
//! Threads share one set of ranked tasks, which costs each task more than a thread's own queue does.
//! So a graph is ranked only if a bad order could lose more than that.

use crate::executor::node::NodeRef;
use crate::executor::{GameTask, GraphRanks, RunGraph};
use crate::ranking::{CostHistory, Costs, Match, Sampling};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::time::Duration;

/// Remaining paths are sorted by counting, into this many steps of the longest one.
const BUCKETS: usize = 1024;
/// While tasks are ranked, each node's `rank` holds its remaining path, in units of so many nanoseconds.
const UNIT: u32 = 16;
/// What ranking adds to a run for each task, in nanoseconds. The second figure is for a recording
/// that differs from the one before, and has to be matched and ranked again.
const PRICE: u64 = 25;
const PRICE_IF_CHANGED: u64 = 60;
/// A thread takes short tasks several at a time: up to this share of the run's time, and up to this
/// many nanoseconds.
const BATCHES_IN_A_RUN: u64 = 100;
const LONGEST_BATCH: u32 = 10_000;

/// loom's models cannot depend on the clock, so there a graph is ranked if it has this many tasks.
const LOOM_TASKS: usize = 4;

#[derive(Default)]
pub(super) struct Ranks {
    costs: Costs,
    sampling: Sampling,
    /// Only a recorder has one. A stored graph's tasks keep their indices.
    history: Option<CostHistory>,
    /// The tasks' indices, by rank.
    order: Vec<u32>,
    /// See [`GraphRanks`].
    time_left: Vec<u32>,
    game_tasks: Vec<GameTask>,
    game_work: u32,
    /// `order` and the figures below are those of the present tasks and edges.
    is_current: bool,
    has_new_samples: bool,
    /// In nanoseconds: the longest path, and all the costs together.
    longest_path: u64,
    work: u64,
    /// The last recording that was looked at differed from the one before it.
    keeps_changing: bool,
}

/// A linked graph that is about to run on several threads.
#[derive(Clone, Copy)]
pub(super) struct LinkedGraph<'a> {
    pub(super) nodes: &'a [NodeRef],
    /// The same nodes, in a topological order.
    pub(super) sorted: &'a [NodeRef],
    pub(super) sealed: bool,
    pub(super) threads: usize,
}

impl Ranks {
    pub(super) fn for_recordings() -> Self {
        Self { history: Some(CostHistory::default()), ..Self::default() }
    }

    /// Notes that tasks or edges have changed.
    pub(super) fn outdate(&mut self) {
        self.is_current = false;
        if self.history.is_none() {
            self.sampling.follow_up();
        }
    }

    /// Adds to `run` the ranks, if they are worth using, and the costs, if it is to be sampled.
    /// No other thread may be able to reach the nodes.
    pub(super) fn prepare<'a>(&'a mut self, graph: LinkedGraph<'_>, run: &mut RunGraph<'a>) {
        // A graph that is not worth ranking is looked at again only when it is sampled.
        if !(self.is_worth_it(graph) || self.sampling.is_due() || self.has_new_samples) {
            return;
        }
        self.match_costs(graph);
        let is_outdated = std::mem::take(&mut self.has_new_samples) || !self.is_current;
        if is_outdated {
            self.rank(graph);
        }
        // A stored graph's nodes keep their ranks. Writing them anyway would take every node's
        // cache line away from the thread that ran it last.
        if is_outdated || self.history.is_some() {
            (0..)
                .zip(&self.order)
                .for_each(|(rank, &task)| graph.nodes[task as usize].rank.set(rank));
        }
        if self.is_worth_it(graph) {
            let run_time = self.longest_path.max(self.work / graph.threads as u64);
            let tolerance = (run_time / BATCHES_IN_A_RUN).try_into().unwrap_or(u32::MAX);
            self.game_tasks.iter_mut().for_each(|task| *task.has_started.get_mut() = false);
            run.ranks = Some(GraphRanks {
                order: &self.order,
                costs: &self.costs,
                batch_time: tolerance.min(LONGEST_BATCH),
                game_tasks: &self.game_tasks,
                game_work: self.game_work,
                time_left: &self.time_left,
                tolerance,
            });
        }
        run.samples = (self.sampling.is_due() && !cfg!(loom)).then_some(&self.costs);
    }

    /// Notes the end of a run that `prepare` was called for.
    pub(super) fn after_run(&mut self, time: Duration, threads: usize) {
        self.has_new_samples = self.sampling.is_due();
        self.sampling.after_run(time, threads, self.costs.len(), &mut self.costs);
    }

    /// Any order that keeps the threads busy ends within the longest path of the best one. It also
    /// loses no more than the time of the work that is off that path. About half is lost on average.
    fn is_worth_it(&self, LinkedGraph { nodes, threads, .. }: LinkedGraph<'_>) -> bool {
        let at_stake = self.longest_path.min((self.work - self.longest_path) / threads as u64);
        let price = if self.keeps_changing { PRICE_IF_CHANGED } else { PRICE };
        at_stake / 2 > price * nodes.len() as u64 || (cfg!(loom) && nodes.len() == LOOM_TASKS)
    }

    fn match_costs(&mut self, LinkedGraph { nodes, sealed, .. }: LinkedGraph<'_>) {
        let key = |node: &NodeRef| FxBuildHasher.hash_one((node.name(), node.call as usize)) as u32;
        let result = match &mut self.history {
            Some(history) => history.match_tasks(nodes.iter().map(key), &mut self.costs),
            None if self.costs.len() == nodes.len() => Match::Same,
            None => Match::SomeUnknown,
        };
        self.costs.resize(nodes.len(), !sealed);
        self.keeps_changing = self.history.is_some() && result != Match::Same;
        self.is_current &= result == Match::Same;
        if result == Match::SomeUnknown {
            self.sampling.follow_up();
        }
    }

    /// Fills `order`, and the figures that go with it.
    fn rank(&mut self, LinkedGraph { nodes, sorted, threads, .. }: LinkedGraph<'_>) {
        let (mut longest, mut work, mut has_game_tasks) = (0, 0, false);
        for node in sorted.iter().rev() {
            let cost = self.costs.of(node.index).div_ceil(UNIT);
            let after = node.successors().iter().fold(0, |path, next| next.rank.get().max(path));
            node.rank.set(after.saturating_add(cost));
            longest = node.rank.get().max(longest);
            work += u64::from(cost);
            has_game_tasks |= node.kind.needs_game_thread();
        }
        [self.longest_path, self.work] = [longest.into(), work].map(|time| time * u64::from(UNIT));

        let scale = ((BUCKETS as u64 - 1) << 32) / u64::from(longest.max(1));
        let bucket =
            |node: &NodeRef| ((u64::from(longest - node.rank.get()) * scale) >> 32) as usize;
        let mut starts = [0u32; BUCKETS];
        nodes.iter().for_each(|node| starts[bucket(node)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.order.resize(nodes.len(), 0);
        for node in nodes {
            let start = &mut starts[bucket(node)];
            self.order[*start as usize] = node.index;
            *start += 1;
        }
        self.time_left.clear();
        self.game_tasks.clear();
        if has_game_tasks {
            self.find_times_left(nodes, threads);
        }
        self.is_current = true;
    }

    /// When a task starts, the run still needs that task's remaining path, and the time in which all
    /// threads together do the tasks of later ranks.
    fn find_times_left(&mut self, nodes: &[NodeRef], threads: usize) {
        let mut work = 0;
        self.game_work = 0;
        for (rank, &task) in (0..nodes.len() as u32).zip(&self.order).rev() {
            let (node, cost) = (nodes[task as usize], self.costs.of(task));
            let remaining_path = node.rank.get().saturating_mul(UNIT);
            work += u64::from(cost);
            self.time_left
                .push(remaining_path.max((work / threads as u64).try_into().unwrap_or(u32::MAX)));
            if node.kind.needs_game_thread() {
                self.game_work = self.game_work.saturating_add(cost);
                self.game_tasks.push(GameTask { rank, remaining_path, has_started: false.into() });
            }
        }
        self.time_left.reverse();
        self.game_tasks.reverse();
    }
}
