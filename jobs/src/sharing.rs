//! Deciding whether work is worth sharing.
//!
//! Handing a task to another core costs more than running an empty one, and waking a thread costs
//! as much as thousands. So a run that is known to be trivial stays on the game thread, under a
//! stopwatch in case this time it is not.

use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A task cheaper than this loses more by crossing to another core than it gains.
const TRIVIAL_TASK: Duration = Duration::from_nanos(40);
/// Work that is over within this time is over before a sleeping worker could join it.
const TRIVIAL_RUN: Duration = Duration::from_micros(30);
/// The most that a trivial task costs when it is shared, with its counters crossing between cores.
const SHARED_TRIVIAL_TASK: Duration = Duration::from_nanos(400);
/// The most tasks between two readings of the clock.
const LONGEST_INTERVAL: u32 = 64;
/// The most runs for which one heavy run keeps a graph shared: two seconds at 60 Hz.
const MOST_RUNS_AFTER_HEAVY: u32 = 128;
const TRIVIAL_RUNS_TO_HALVE: u32 = 32;

/// Stolen tasks that took less than this each, cache misses included, were not worth the steal.
const TINY_TASK: Duration = Duration::from_nanos(200);
/// How long a worker keeps away after such a steal. Coming straight back would fight the thread
/// that is spawning for each task's cache lines, and slow it more than the help is worth.
pub(crate) const PAUSE_AFTER_TINY_TASKS: Duration = Duration::from_micros(16);

/// What a helper has run since it last stole.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LastSteal {
    pub(crate) stolen_at: Instant,
    /// How many tasks the helper had completed by then.
    pub(crate) completed_before: usize,
}

impl LastSteal {
    pub(crate) fn was_of_tiny_tasks(self, completed: usize) -> bool {
        let tasks = completed.saturating_sub(self.completed_before).min(u32::MAX as usize) as u32;
        !cfg!(loom) && tasks > 0 && self.stolen_at.elapsed() < TINY_TASK * tasks.saturating_add(2)
    }
}

/// Watches a run that is kept on one thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopwatch {
    last_reading: Instant,
    /// Time beyond what trivial tasks would have taken. Cheap tasks pay it off but earn no credit,
    /// so a million of them cannot hide the slow ones that follow.
    excess: Duration,
    tasks_since_reading: u32,
    /// Tasks between two readings. It doubles from one, so that a few slow tasks are noticed after the first.
    interval: u32,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self {
            last_reading: Instant::now(),
            excess: Duration::ZERO,
            tasks_since_reading: 0,
            interval: 1,
        }
    }

    /// How many tasks may run between two readings.
    pub(crate) fn interval(self) -> usize {
        self.interval as usize
    }

    /// Counts up to an interval of tasks, and says whether the run has proved slow.
    pub(crate) fn count_tasks(&mut self, tasks: usize) -> bool {
        self.tasks_since_reading += tasks as u32;
        self.tasks_since_reading >= self.interval && self.read()
    }

    /// Reads the clock, and says whether the run has proved slow.
    pub(crate) fn read(&mut self) -> bool {
        let now = Instant::now();
        let allowed = TRIVIAL_TASK * std::mem::take(&mut self.tasks_since_reading);
        self.excess = (self.excess + (now - self.last_reading)).saturating_sub(allowed);
        self.last_reading = now;
        self.interval = (self.interval * 2).min(LONGEST_INTERVAL);
        self.excess > TRIVIAL_RUN
    }
}

/// What a graph's last runs say about its next.
///
/// A heavy run that is kept on one thread loses far more than a trivial run that is shared. So after
/// a heavy run, a graph stays shared until sharing has cost about as much as keeping that run would
/// have lost. A graph that is heavy every few frames is then always shared, while one that was only
/// interrupted for a moment is soon kept again.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History {
    pub(crate) expects_trivial: bool,
    /// Shared runs to go before keeping one is tried again.
    shared_runs_left: u32,
    /// The least that `shared_runs_left` becomes when a kept run proves slow. It doubles each time,
    /// and halves after every `TRIVIAL_RUNS_TO_HALVE` kept runs that did not.
    penalty: u32,
    trivial_runs: u32,
}

impl History {
    /// `work` is the run's time multiplied by its threads.
    pub(crate) fn after_kept_run(&mut self, was_trivial: bool, work: Duration, tasks: usize) {
        self.expects_trivial = was_trivial;
        if was_trivial {
            self.trivial_runs = (self.trivial_runs + 1) % TRIVIAL_RUNS_TO_HALVE;
            self.penalty >>= u32::from(self.trivial_runs == 0);
        } else {
            self.shared_runs_left = self.penalty;
            self.penalty = (self.penalty * 2).clamp(1, 256);
            self.stay_shared_for(work, tasks);
        }
    }

    /// A shared run's time includes the price of sharing, so it can only suggest that the graph is trivial.
    pub(crate) fn after_shared_run(&mut self, work: Duration, tasks: usize) {
        let excess = work.saturating_sub(4 * TRIVIAL_RUN + SHARED_TRIVIAL_TASK * tasks as u32);
        self.expects_trivial = excess.is_zero() && self.shared_runs_left == 0;
        self.shared_runs_left = self.shared_runs_left.saturating_sub(1);
        self.stay_shared_for(excess, tasks);
    }

    fn stay_shared_for(&mut self, time: Duration, tasks: usize) {
        let price_of_sharing = TRIVIAL_RUN + TRIVIAL_TASK * tasks as u32;
        let runs = (time.div_duration_f32(price_of_sharing) as u32).min(MOST_RUNS_AFTER_HEAVY);
        self.shared_runs_left = self.shared_runs_left.max(runs);
    }
}

/// A loop's place in the program, together with its rough length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoopSite(u8);

impl LoopSite {
    pub(crate) fn new(code: *const (), len: usize) -> Self {
        Self(FxBuildHasher.hash_one((code, len.leading_zeros() / 2)) as u8)
    }
}

/// How long loops have taken, in nanoseconds, or zero. Each entry is the longest recent time. Two
/// sites can share one, which only makes a loop's batches smaller or larger than they need be.
pub(crate) struct LoopTimes([AtomicU32; 256]);

impl Default for LoopTimes {
    fn default() -> Self {
        Self([const { AtomicU32::new(0) }; 256])
    }
}

impl LoopTimes {
    pub(crate) fn get(&self, site: LoopSite) -> Option<Duration> {
        let time = self.0[usize::from(site.0)].load(Relaxed);
        (time > 0).then(|| Duration::from_nanos(time.into()))
    }

    pub(crate) fn add_sample(&self, site: LoopSite, time: Duration) {
        let (entry, time) = (&self.0[usize::from(site.0)], time.as_nanos().try_into());
        entry.store((entry.load(Relaxed) / 32 * 31).max(time.unwrap_or(u32::MAX)), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many heavy runs were kept and how many light ones were shared, in 2,000 runs.
    fn mistakes(is_heavy: impl Fn(u32) -> bool, heavy: Duration, tasks: usize) -> (u32, u32) {
        let (mut history, mut kept_heavy, mut shared_light) = (History::default(), 0, 0);
        for is_heavy in (0..2000).map(is_heavy) {
            let work = TRIVIAL_TASK / 4 * tasks as u32 + heavy * is_heavy.into();
            if history.expects_trivial {
                kept_heavy += u32::from(is_heavy);
                history.after_kept_run(!is_heavy, work, tasks);
            } else {
                shared_light += u32::from(!is_heavy);
                history.after_shared_run(work, tasks);
            }
        }
        (kept_heavy, shared_light)
    }

    #[test]
    fn graph_that_is_heavy_every_few_runs_is_kept_only_the_first_time() {
        for period in [2, 3, 4, 7, 30, 60] {
            let is_heavy = |run| run % period == period - 1;
            assert_eq!(mistakes(is_heavy, Duration::from_millis(8), 1000).0, 1, "every {period}");
        }
    }

    #[test]
    fn heavy_runs_that_hide_among_many_tasks_are_rarely_kept() {
        assert!(mistakes(|run| run % 4 == 3, Duration::from_millis(2), 10_000).0 < 20);
    }

    #[test]
    fn graph_that_is_only_interrupted_now_and_then_is_mostly_kept() {
        assert!(mistakes(|run| run % 100 == 99, Duration::from_micros(80), 1000).1 < 80);
        assert!(mistakes(|run| run == 0, Duration::from_secs(5), 4).1 <= MOST_RUNS_AFTER_HEAVY + 1);
    }
}
