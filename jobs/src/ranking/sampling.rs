//! Which runs of a graph have their tasks timed.
//!
//! Timing every task and ranking again is nothing to a frame of long tasks, and several percent of
//! a frame of short ones. So the first is sampled in every run, and the second only now and then.

use super::Costs;
use std::time::Duration;

/// What a sampled run pays for each task: on its thread for reading the clock, and on the game
/// thread for ranking it afterwards.
const TIMING: Duration = Duration::from_nanos(60);
const RANKING: Duration = Duration::from_nanos(15);
/// Sampling may take one part in this many of a graph's time, unless that would make it too rare.
const TIME_FOR_EACH_SPENT: u32 = 400;
const LONGEST_INTERVAL: u32 = 32;
/// A new graph's first runs are all sampled.
const FIRST_SAMPLES: u32 = 2;
/// Two outliers confirm each other only within a block of this many samples.
const OUTLIER_MEMORY: u32 = 32;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sampling {
    /// Runs to go before the next sampled one.
    countdown: u32,
    samples: u32,
    /// The last sampled run only followed up on an outlier or an unknown task. The next must wait
    /// its turn, or a noisy machine would have every run sampled.
    was_follow_up: bool,
    is_follow_up: bool,
}

impl Sampling {
    pub(crate) fn is_due(&self) -> bool {
        self.countdown == 0
    }

    /// Has the next run sampled out of turn, unless the last sample was out of turn too.
    pub(crate) fn follow_up(&mut self) {
        if self.countdown > 0 && !self.was_follow_up {
            (self.countdown, self.is_follow_up) = (0, true);
        }
    }

    /// Notes a run of `tasks` that took `time`. It was sampled if one was due.
    pub(crate) fn after_run(
        &mut self,
        time: Duration,
        threads: usize,
        tasks: usize,
        costs: &mut Costs,
    ) {
        let price = (TIMING / threads as u32 + RANKING) * tasks as u32;
        let interval = (price * TIME_FOR_EACH_SPENT).div_duration_f32(time) as u32;
        let interval = interval.min(LONGEST_INTERVAL);
        if !self.is_due() {
            // A run that was far longer than usual brings the next sample forward.
            self.countdown = (self.countdown - 1).min(interval);
            return;
        }
        self.samples = self.samples.wrapping_add(1);
        self.was_follow_up = std::mem::take(&mut self.is_follow_up);
        // The interval varies, so that it does not keep missing work that comes every few frames.
        let interval = interval - self.samples % (interval / 4 + 2).min(interval + 1);
        self.countdown = if self.samples < FIRST_SAMPLES { 0 } else { interval };
        if costs.take_longest_outlier() > time / 32 {
            self.follow_up();
        } else if self.samples.is_multiple_of(OUTLIER_MEMORY) {
            costs.forget_outliers();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sampled_runs_in_a_thousand(task_time: Duration) -> usize {
        let (mut sampling, mut costs) = (Sampling::default(), Costs::default());
        let run = |_: &_| {
            let is_sampled = sampling.is_due();
            sampling.after_run(task_time * 1000 / 4, 4, 1000, &mut costs);
            is_sampled
        };
        (0..1000).filter(run).count()
    }

    #[test]
    fn long_tasks_are_always_sampled_and_short_ones_rarely() {
        assert_eq!(sampled_runs_in_a_thousand(Duration::from_micros(100)), 1000);
        assert!((30..40).contains(&sampled_runs_in_a_thousand(Duration::from_nanos(200))));
    }
}
