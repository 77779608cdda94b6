//! Ranks for a game thread that forks jobs and joins them later, in much the same order each frame.
//!
//! There is no graph here: what follows a job is whatever the game thread does after joining it. So
//! a sampled frame logs its forks and joins, and walking that log backwards gives each job its
//! remaining path. Times in the log leave out the game thread's waits, which the order causes.

use super::{Costs, SCOPE_RANKS, Sampling};
use std::cmp::Reverse;
use std::time::{Duration, Instant};

/// Any job gets a rank while fewer than this many are in use. The others are kept for jobs that
/// cost more than one part in this many of the frame's work, so there is always room for those.
const OPEN_RANKS: usize = SCOPE_RANKS / 2;
/// A job gives up its rank once this many sampled frames have gone by without it.
const LONGEST_ABSENCE: u16 = 256;
const NO_RANK: u16 = u16::MAX;

/// Learns the ranks for [`GameScope::ranked_worker`](crate::GameScope::ranked_worker), for the
/// runtime's concurrent ticks. A job is known by a small number, its key.
#[derive(Default)]
pub struct ForkJoinRanks {
    /// By key.
    costs: Costs,
    ranks: Vec<u16>,
    /// By rank. A job that runs only every few frames stays here in between.
    ranked: Vec<RankedJob>,
    log: Vec<Step>,
    sampling: Sampling,
    /// In nanoseconds: what a job must cost to get one of the ranks that are not open to all.
    heavy: u32,
    /// `None` until the frame's first fork.
    frame: Option<Frame>,
}

#[derive(Clone, Copy)]
struct RankedJob {
    key: u32,
    /// In nanoseconds.
    remaining_path: u32,
    /// Sampled frames since the last that ran it.
    absence: u16,
}

/// A fork or a join of a ranked job.
#[derive(Clone, Copy)]
struct Step {
    rank: u16,
    is_fork: bool,
    /// In nanoseconds of the game thread's own work, from the first fork.
    time: u32,
}

#[derive(Clone, Copy)]
struct Frame {
    start: Instant,
    waited: Duration,
    jobs: usize,
    work: Duration,
}

impl Frame {
    fn game_time(&self) -> u32 {
        self.start.elapsed().saturating_sub(self.waited).as_nanos().try_into().unwrap_or(u32::MAX)
    }
}

impl std::fmt::Debug for ForkJoinRanks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ForkJoinRanks").finish_non_exhaustive()
    }
}

impl ForkJoinRanks {
    /// Whether this frame's jobs and waits are to be timed.
    #[inline]
    pub fn is_sampled(&self) -> bool {
        self.sampling.is_due()
    }

    /// Notes that a job starts, and returns its rank if it has one.
    #[inline]
    pub fn fork(&mut self, key: u32) -> Option<usize> {
        if key as usize >= self.ranks.len() {
            self.make_room_for(key);
        }
        let (waited, work) = Default::default();
        self.frame
            .get_or_insert_with(|| Frame { start: Instant::now(), waited, jobs: 0, work })
            .jobs += 1;
        if self.ranks[key as usize] == NO_RANK {
            let room = if self.costs.of(key) > self.heavy { SCOPE_RANKS } else { OPEN_RANKS };
            if self.ranked.len() >= room {
                return None;
            }
            self.ranks[key as usize] = self.ranked.len() as u16;
            self.ranked.push(RankedJob { key, remaining_path: 0, absence: 0 });
        }
        self.log_step(key, true);
        Some(self.ranks[key as usize].into())
    }

    /// Which jobs are ranked depends on timing, so the memory for that is all taken at the start.
    #[cold]
    fn make_room_for(&mut self, key: u32) {
        if self.ranks.is_empty() {
            self.ranked.reserve_exact(SCOPE_RANKS);
            self.log.reserve_exact(2 * SCOPE_RANKS);
        }
        let keys = key as usize + 1 + key as usize / 8;
        self.ranks.reserve_exact(keys - self.ranks.len());
        self.ranks.resize(keys, NO_RANK);
        self.costs.resize(keys, false);
    }

    /// In a sampled frame: notes that the game thread has waited for jobs, or run them itself.
    pub fn waited(&mut self, time: Duration) {
        self.frame.iter_mut().for_each(|frame| frame.waited += time);
    }

    /// In a sampled frame: notes that the game thread has joined a job, which took `time`.
    pub fn joined(&mut self, key: u32, time: Duration) {
        if let Some(frame) = self.frame.as_mut().filter(|_| (key as usize) < self.ranks.len()) {
            frame.work += time;
            self.costs.add_sample(key, time);
            self.log_step(key, false);
        }
    }

    #[inline]
    fn log_step(&mut self, key: u32, is_fork: bool) {
        let rank = self.ranks[key as usize];
        if self.is_sampled() && rank != NO_RANK && self.log.len() < self.log.capacity() {
            self.log.extend(self.frame.map(|frame| Step {
                rank,
                is_fork,
                time: frame.game_time(),
            }));
        }
    }

    /// Ends a frame that had `threads` to run on. All its jobs have been joined.
    pub fn end_frame(&mut self, threads: usize) {
        let Some(frame) = self.frame.take() else { return };
        if self.is_sampled() {
            self.heavy = (frame.work / OPEN_RANKS as u32).as_nanos().try_into().unwrap_or(u32::MAX);
            self.find_remaining_paths();
            self.rank();
        }
        self.sampling.after_run(frame.start.elapsed(), threads, frame.jobs, &mut self.costs);
    }

    fn find_remaining_paths(&mut self) {
        self.ranked.iter_mut().for_each(|job| job.absence += 1);
        // The game thread's own remaining path, at the step that was last looked at.
        let (mut path, mut later) = (0u32, self.log.last().map_or(0, |step| step.time));
        for Step { rank, is_fork, time } in self.log.drain(..).rev() {
            path = path.saturating_add(std::mem::replace(&mut later, time).saturating_sub(time));
            let job = &mut self.ranked[usize::from(rank)];
            if is_fork {
                path = path.max(job.remaining_path);
            } else {
                (job.remaining_path, job.absence) =
                    (path.saturating_add(self.costs.of(job.key)), 0);
            }
        }
    }

    fn rank(&mut self) {
        let mut light_jobs = 0;
        self.ranked.retain(|job| {
            let is_light = self.costs.of(job.key) <= self.heavy;
            light_jobs += usize::from(is_light);
            self.ranks[job.key as usize] = NO_RANK;
            job.absence < LONGEST_ABSENCE && !(is_light && light_jobs > OPEN_RANKS)
        });
        self.ranked.sort_unstable_by_key(|job| (Reverse(job.remaining_path), job.key));
        (0..).zip(&self.ranked).for_each(|(rank, job)| self.ranks[job.key as usize] = rank);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// The keys to fork, and then those to join, each with its time in milliseconds.
    type Group<'a> = (&'a [u32], &'a [(u32, u64)]);

    /// Plays a frame that forks each group of jobs and then joins it, and returns the keys that had
    /// ranks, in order of rank. Times are far above the test's own, which count as the game thread's.
    fn frame(ranks: &mut ForkJoinRanks, steps: &[Group<'_>]) -> Vec<u32> {
        let mut order = Vec::new();
        ranks.sampling = Sampling::default();
        for (forks, joins) in steps {
            order.extend(forks.iter().filter_map(|&key| Some((ranks.fork(key)?, key))));
            joins.iter().for_each(|&(key, time)| ranks.joined(key, Duration::from_millis(time)));
        }
        ranks.end_frame(4);
        order.sort_unstable();
        order.into_iter().map(|(_, key)| key).collect()
    }

    #[test]
    fn job_that_holds_up_a_long_one_goes_before_a_longer_job_that_holds_up_nothing() {
        let mut ranks = ForkJoinRanks::default();
        let steps: [(&[_], &[_]); 2] =
            [(&[0, 1, 2], &[(2, 200)]), (&[3], &[(0, 100), (1, 900), (3, 1400)])];
        assert_eq!(frame(&mut ranks, &steps), [0, 1, 2, 3]);
        assert_eq!(frame(&mut ranks, &steps), [2, 3, 1, 0]);
    }

    #[test]
    fn job_that_runs_every_few_frames_keeps_its_rank_in_between() {
        let mut ranks = ForkJoinRanks::default();
        frame(&mut ranks, &[(&[0, 1], &[(0, 100), (1, 900)])]);
        (0..10).for_each(|_| _ = frame(&mut ranks, &[(&[0], &[(0, 100)])]));
        assert_eq!(frame(&mut ranks, &[(&[0, 1], &[(0, 100), (1, 900)])]), [1, 0]);
    }

    #[test]
    fn heavy_job_at_the_end_of_a_crowd_comes_first() {
        let mut ranks = ForkJoinRanks::default();
        let keys: Vec<u32> = (0..10_000).collect();
        let times: Vec<_> =
            keys.iter().map(|&key| (key, if key == 9999 { 2000 } else { 1 })).collect();
        let orders = [(); 3].map(|()| frame(&mut ranks, &[(&keys, &times)]));
        assert_eq!((orders[2][0], orders[2].len()), (9999, OPEN_RANKS + 1));
    }
}
