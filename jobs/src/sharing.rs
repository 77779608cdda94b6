//! Deciding whether work is worth sharing.
//!
//! Handing a task to another core costs more than running an empty one, and waking a thread costs
//! as much as thousands. So a run that is known to be trivial stays on the game thread, under a
//! stopwatch in case this time it is not.

use std::time::{Duration, Instant};

/// A task cheaper than this loses more by crossing to another core than it gains.
const TRIVIAL_TASK: Duration = Duration::from_nanos(40);
/// Work that is over within this time is over before a sleeping worker could join it.
const TRIVIAL_RUN: Duration = Duration::from_micros(30);
/// The most that a trivial task costs when it is shared, with its counters crossing between cores.
const SHARED_TRIVIAL_TASK: Duration = Duration::from_nanos(400);
/// The most tasks between two readings of the clock.
const LONGEST_INTERVAL: u32 = 64;

/// Stolen tasks that took less than this each, cache misses included, were not worth the steal.
const TINY_TASK: Duration = Duration::from_nanos(200);
/// How long a worker keeps away after such a steal. Coming straight back would fight the thread
/// that is spawning for each task's cache lines, and slow it more than the help is worth.
pub(crate) const PAUSE_AFTER_TINY_TASKS: Duration = Duration::from_micros(16);

/// What a helper has run since it last stole.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LastSteal {
    pub(crate) stolen_at: Instant,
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
    /// Doubles from one, so that a few slow tasks are noticed after the first.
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

    /// Counts up to a interval of tasks, and says whether the run has proved slow.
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
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History {
    pub(crate) expects_trivial: bool,
    /// Shared runs to go before keeping one is tried again.
    patience: u32,
    /// Doubles with each try that fails in a row, so that a graph near the limit rarely pays.
    penalty: u32,
}

impl History {
    pub(crate) fn after_kept_run(&mut self, was_trivial: bool) {
        self.expects_trivial = was_trivial;
        self.patience = self.penalty;
        self.penalty = if was_trivial { 0 } else { (self.penalty * 2).clamp(1, 256) };
    }

    /// A shared run's time includes the price of sharing, so it can only suggest a try.
    pub(crate) fn after_shared_run(&mut self, time: Duration, threads: usize, tasks: usize) {
        let plausible =
            time * threads as u32 <= 4 * TRIVIAL_RUN + SHARED_TRIVIAL_TASK * tasks as u32;
        self.expects_trivial = plausible && self.patience == 0;
        self.patience = self.patience.saturating_sub(1);
    }
}
