//! How long each task of a graph is expected to take.
//!
//! A sample can be far too long because its thread was preempted, so one long sample changes
//! nothing, and a second one is believed. Short samples lower a cost only slowly. A task that is
//! heavy every few frames therefore counts as heavy, and those are the frames that matter.

use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A cost in nanoseconds, with two flags in its lowest bits. Zero means that there is no sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Estimate(u32);

impl Estimate {
    /// The cost comes from one sample, which may have met cold caches.
    const UNCONFIRMED: u32 = 1;
    /// A recent sample was an outlier.
    const HAD_OUTLIER: u32 = 2;
    const FLAGS: u32 = 3;
    /// An outlier is longer than twice the cost plus this.
    const NOISE: u32 = 2000;

    fn nanoseconds(self) -> u32 {
        self.0 & !Self::FLAGS
    }

    fn is_outlier(self, sample: u32) -> bool {
        sample.saturating_sub(Self::NOISE) / 2 > self.nanoseconds()
    }

    fn after(self, sample: u32) -> Self {
        let (cost, had_outlier) = (self.nanoseconds(), self.0 & Self::HAD_OUTLIER);
        let (cost, flags) = match () {
            () if self.0 == 0 => (sample, Self::UNCONFIRMED),
            () if self.is_outlier(sample) && had_outlier == 0 => (cost, Self::HAD_OUTLIER),
            () if self.is_outlier(sample) => (sample, Self::HAD_OUTLIER),
            () if sample > cost => (cost.midpoint(sample), had_outlier),
            // The first sample was the outlier, and a second like it will be believed.
            () if self.0 & Self::UNCONFIRMED != 0 && Self(sample).is_outlier(cost) => {
                (sample, Self::HAD_OUTLIER)
            }
            () => (cost - (cost - sample) / 4, had_outlier),
        };
        Self(cost.max(Self::FLAGS + 1) & !Self::FLAGS | flags)
    }
}

/// The costs of a graph's tasks, by index. In a sampled run, the thread that completes a task
/// updates its cost. Costs only guide the order, so nothing here needs more than `Relaxed`.
pub(crate) struct Costs {
    estimates: Vec<AtomicU32>,
    /// For a graph whose tasks can be extended: when each started, in wrapping nanoseconds since `epoch`.
    starts: Vec<AtomicU32>,
    epoch: Instant,
    /// The longest outlier that has not been believed, since this was last taken.
    longest_outlier: AtomicU32,
}

impl Default for Costs {
    fn default() -> Self {
        let (estimates, starts) = Default::default();
        Self { estimates, starts, epoch: Instant::now(), longest_outlier: AtomicU32::new(0) }
    }
}

impl Costs {
    pub(crate) fn len(&self) -> usize {
        self.estimates.len()
    }

    /// Keeps the costs of the first `tasks` tasks. Those beyond the old count have none yet.
    pub(crate) fn resize(&mut self, tasks: usize, can_be_extended: bool) {
        self.estimates.reserve_exact(tasks.saturating_sub(self.len()));
        self.estimates.resize_with(tasks, AtomicU32::default);
        self.starts.resize_with(if can_be_extended { tasks } else { 0 }, AtomicU32::default);
    }

    /// In nanoseconds, or zero for a task that has no sample.
    #[inline(always)]
    pub(crate) fn of(&self, task: u32) -> u32 {
        Estimate(self.estimates[task as usize].load(Relaxed)).nanoseconds()
    }

    #[inline]
    pub(crate) fn add_sample(&self, task: u32, time: Duration) {
        let cell = &self.estimates[task as usize];
        let sample = u32::try_from(time.as_nanos()).unwrap_or(u32::MAX);
        let before = Estimate(cell.load(Relaxed));
        let after = before.after(sample);
        cell.store(after.0, Relaxed);
        if after.is_outlier(sample) {
            self.longest_outlier.fetch_max(sample, Relaxed);
        }
    }

    /// Notes the start of a task that is sampled up to its completion, which another thread may see.
    pub(crate) fn start(&self, task: u32) {
        self.starts[task as usize].store(self.epoch.elapsed().as_nanos() as u32, Relaxed);
    }

    pub(crate) fn complete(&self, task: u32) {
        let now = self.epoch.elapsed().as_nanos() as u32;
        let time = now.wrapping_sub(self.starts[task as usize].load(Relaxed));
        self.add_sample(task, Duration::from_nanos(time.into()));
    }

    pub(crate) fn take_longest_outlier(&mut self) -> Duration {
        Duration::from_nanos(std::mem::take(self.longest_outlier.get_mut()).into())
    }

    /// Keeps outliers that are far apart from confirming each other.
    pub(crate) fn forget_outliers(&mut self) {
        self.estimates.iter_mut().for_each(|cell| *cell.get_mut() &= !Estimate::HAD_OUTLIER);
    }
}

/// Carries costs from one recording to the next, whose tasks may differ in number and order.
///
/// A task is known by a key, which hashes its name and its closure's type, and by how many tasks
/// with that key came before it.
#[derive(Default)]
pub(crate) struct CostHistory {
    /// The key and the occurrence of each task that `Costs` holds.
    current: Vec<(u32, u32)>,
    /// Tasks of earlier recordings, some of which may be recorded only every few frames.
    known: FxHashMap<(u32, u32), Estimate>,
    /// While tasks are matched: how often each key has occurred.
    occurrences: FxHashMap<u32, u32>,
}

/// How a recording's tasks compare with those of the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Match {
    Same,
    /// They differ, and each has a cost of its own or takes that of the task like it before it.
    Known,
    SomeUnknown,
}

impl CostHistory {
    /// Makes `costs` those of the tasks with these keys.
    pub(crate) fn match_tasks(
        &mut self,
        keys: impl ExactSizeIterator<Item = u32> + Clone,
        costs: &mut Costs,
    ) -> Match {
        let tasks = keys.len();
        if tasks == self.current.len() && keys.clone().eq(self.current.iter().map(|task| task.0)) {
            return Match::Same;
        }
        // Names that never come back would fill any table, so a full one starts again.
        if self.known.len() + self.current.len() > self.known.capacity() {
            self.known.clear();
        }
        let estimates = costs.estimates.drain(..).map(|cell| Estimate(cell.into_inner()));
        self.known.extend(self.current.drain(..).zip(estimates));
        self.known.reserve((4 * tasks).saturating_sub(self.known.len()));
        self.occurrences.clear();
        self.occurrences.reserve(tasks);

        let (mut result, mut previous) = (Match::Known, Estimate::default());
        for key in keys {
            let count = self.occurrences.entry(key).or_default();
            let task = (key, std::mem::replace(count, *count + 1));
            previous = match self.known.get(&task) {
                Some(&estimate) if estimate.0 != 0 => estimate,
                _ if self.current.last().is_some_and(|last| last.0 == key) => previous,
                _ => {
                    result = Match::SomeUnknown;
                    Estimate::default()
                }
            };
            self.current.push(task);
            costs.estimates.push(previous.0.into());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(microseconds: impl IntoIterator<Item = u32>) -> u32 {
        let samples = microseconds.into_iter().map(|time| time * 1000);
        samples.fold(Estimate::default(), Estimate::after).nanoseconds() / 1000
    }

    #[test]
    fn one_preempted_or_cold_sample_changes_nothing() {
        assert_eq!(after([10, 10, 4000]), 10);
        assert_eq!(after([4000, 10]), 10);
    }

    #[test]
    fn cost_follows_a_change_in_either_direction() {
        assert_eq!(after([10, 10, 900, 900]), 900);
        assert!(after([900; 2].into_iter().chain([10; 20])) < 15);
    }

    #[test]
    fn task_that_is_heavy_every_fourth_frame_counts_as_heavy() {
        for frames in 8..40 {
            let cost = after((0..frames).map(|frame| if frame % 4 == 3 { 2000 } else { 1 }));
            assert!(cost > 500, "{cost} after {frames} frames");
        }
    }

    #[test]
    fn costs_follow_their_tasks_when_a_recording_changes() {
        let (mut history, mut costs) = (CostHistory::default(), Costs::default());
        let mut record = |keys: &[u32], samples: &[u64]| {
            let result = history.match_tasks(keys.iter().copied(), &mut costs);
            let sample = |(task, &time)| costs.add_sample(task, Duration::from_micros(time));
            (0..).zip(samples).for_each(sample);
            (result, (0..keys.len() as u32).map(|task| costs.of(task) / 1000).collect::<Vec<_>>())
        };
        assert_eq!(record(&[7, 7, 8, 9], &[1, 2, 3, 4]), (Match::SomeUnknown, vec![1, 2, 3, 4]));
        assert_eq!(record(&[7, 7, 8, 9], &[]), (Match::Same, vec![1, 2, 3, 4]));
        assert_eq!(record(&[9, 7, 7, 7], &[]), (Match::Known, vec![4, 1, 2, 2]));
        assert_eq!(record(&[8, 5], &[]), (Match::SomeUnknown, vec![3, 0]));
    }
}
