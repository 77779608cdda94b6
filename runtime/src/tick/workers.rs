//! The frame's use of the job graph: one scope for the frame, and tasks for concurrent ticks' jobs.
//!
//! A task costs more memory than a tick does. So only the first jobs of a group get a task each.
//! Later jobs are *held* until they fill a list, which one task runs as a parallel loop. The length
//! of a list depends on the count of jobs and never on timing, so steady frames need steady memory.
//!
//! Workers take the tasks longest remaining path first, as learned from earlier frames. A list has
//! the best rank of its jobs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use framewright_jobs::{ForkJoinRanks, GameScope, Priority, Scheduler, Task};
use parking_lot::Mutex;

use super::body::{self, Work};
use super::{FrameError, WorkerTick};
use crate::slots::push_lean;

/// Of the jobs that a group has started, at most one in this many is held.
const JOBS_FOR_EACH_HELD: usize = 64;

/// The `run` phase of a concurrent tick.
struct Job {
    /// Gone once the frame has taken it back.
    work: Option<Box<dyn Work>>,
    dt: f32,
    progress: Progress,
}

#[derive(Clone, Copy)]
enum Progress {
    Pending {
        is_timed: bool,
    },
    /// The time is zero if the job was not timed.
    Done {
        microseconds: u16,
    },
}

impl Job {
    fn run(&mut self, scheduler: &Scheduler) {
        let Progress::Pending { is_timed } = self.progress else { return };
        let (tick, start) = (WorkerTick { dt: self.dt, scheduler }, is_timed.then(Instant::now));
        self.work = self.work.take().map(|work| body::run_caught(work, &tick));
        let microseconds = start.map_or(0, |start| start.elapsed().as_micros());
        self.progress =
            Progress::Done { microseconds: microseconds.try_into().unwrap_or(u16::MAX) };
    }
}

/// What a tick's `prepare` has left for a worker to do.
pub(super) struct NewJob<'a> {
    pub(super) work: Box<dyn Work>,
    pub(super) dt: f32,
    /// The tick's slot, by which its job is known from frame to frame.
    pub(super) slot: u32,
    pub(super) name: &'a str,
    pub(super) high_priority: bool,
}

fn run_all(jobs: &mut [Job], scheduler: &Scheduler) {
    match jobs {
        [job] => job.run(scheduler),
        _ => scheduler.for_each(jobs, |job| job.run(scheduler)),
    }
}

/// Hides the lifetimes of the scope from the frame.
pub(super) trait Workers {
    /// Starts or holds job `number`. All lower numbers have been used. Any earlier job with this
    /// number or a higher one has been taken back.
    fn start(&mut self, number: u32, job: NewJob<'_>);

    /// Starts the jobs that are held, now that their group has no more.
    fn end_group(&mut self);

    /// Waits for these jobs, and helps with them. Returns false if the scheduler refused.
    fn join(&mut self, numbers: &[u32]) -> bool;

    /// The work and the step of a joined job. If the scheduler refused, it is run here first.
    fn take_back(&mut self, number: u32, slot: u32) -> (Box<dyn Work>, f32);
}

/// The jobs of one task, which have consecutive numbers.
#[derive(Default)]
struct JobList {
    first_number: u32,
    /// The frame uses the jobs only before and after the task runs, so the lock is not contended.
    jobs: Arc<Mutex<Vec<Job>>>,
}

/// Keeps the memory of jobs and tasks between frames.
#[derive(Default)]
pub(super) struct WorkerMemory {
    /// One for each of the frame's tasks, and then spares.
    lists: Vec<JobList>,
    held: Vec<Job>,
    /// The empty `tasks` and `joining` lists of [`WorkerTasks`].
    tasks: [Vec<Task<'static>>; 2],
    ranks: ForkJoinRanks,
}

/// The tasks of one frame.
struct WorkerTasks<'a, 's, 'env> {
    scope: &'a GameScope<'s, 'env>,
    lists: &'a mut Vec<JobList>,
    /// The task of each list in use.
    tasks: Vec<Task<'s>>,
    /// Working memory: the tasks to wait for.
    joining: Vec<Task<'s>>,
    /// The newest jobs, which have no task yet, and the number and priority of the first.
    held: &'a mut Vec<Job>,
    first_held: u32,
    held_priority: Priority,
    /// The best rank of the held jobs, if any has one.
    held_rank: Option<usize>,
    ranks: &'a mut ForkJoinRanks,
    /// How many jobs the running group has started.
    started_in_group: usize,
}

impl WorkerTasks<'_, '_, '_> {
    /// Gives the held jobs a task, which is called `name` if there is only one job.
    fn spawn_held(&mut self, name: Option<&str>) {
        let (first_number, rank) = (self.first_held, self.held_rank.take());
        self.first_held += self.held.len() as u32;
        if self.held.iter().all(|job| job.work.is_none()) {
            return self.held.clear();
        }
        if self.lists.len() == self.tasks.len() {
            self.lists.push(JobList::default());
        }
        let list = &mut self.lists[self.tasks.len()];
        list.first_number = first_number;
        let name = name.filter(|_| self.held.len() == 1).unwrap_or("concurrent ticks");
        {
            let mut jobs = list.jobs.lock();
            jobs.clear();
            jobs.reserve_exact(self.held.len());
            jobs.append(self.held);
        }
        let jobs = list.jobs.clone();
        let task = self.scope.ranked_worker(name, self.held_priority, rank, move |scope| {
            run_all(&mut jobs.lock(), scope.scheduler());
        });
        self.tasks.push(task);
    }

    /// How many of the lists in use start below job `number`.
    fn lists_below(&self, number: u32) -> usize {
        self.lists[..self.tasks.len()].partition_point(|list| list.first_number < number)
    }

    /// Runs the held jobs among `numbers` from this thread if their numbers are consecutive.
    /// Otherwise it gives all held jobs a task.
    fn run_held(&mut self, numbers: &[u32]) {
        let places = numbers.iter().filter_map(|number| number.checked_sub(self.first_held));
        let Some((first, last)) = places.clone().min().zip(places.clone().max()) else { return };
        let jobs = &mut self.held[first as usize..=last as usize];
        if jobs.len() == places.count() {
            run_all(jobs, self.scope.scheduler());
        } else {
            self.spawn_held(None);
        }
    }
}

impl Workers for WorkerTasks<'_, '_, '_> {
    fn start(&mut self, number: u32, job: NewJob<'_>) {
        let NewJob { work, dt, slot, name, high_priority } = job;
        if number < self.first_held {
            self.tasks.truncate(self.lists_below(number));
            self.first_held = number;
        }
        self.held.truncate((number - self.first_held) as usize);
        let priority = if high_priority { Priority::High } else { Priority::Normal };
        if priority != self.held_priority {
            self.spawn_held(None);
            self.held_priority = priority;
        }
        self.held_rank = self.held_rank.into_iter().chain(self.ranks.fork(slot)).min();
        let progress = Progress::Pending { is_timed: self.ranks.is_sampled() };
        push_lean(self.held, Job { work: Some(work), dt, progress });
        if self.held.len() > self.started_in_group / JOBS_FOR_EACH_HELD {
            self.spawn_held(Some(name));
        }
        self.started_in_group += 1;
    }

    fn end_group(&mut self) {
        self.spawn_held(None);
        self.started_in_group = 0;
    }

    fn join(&mut self, numbers: &[u32]) -> bool {
        let start = self.ranks.is_sampled().then(Instant::now);
        self.run_held(numbers);
        self.joining.clear();
        for &number in numbers.iter().filter(|&&number| number < self.first_held) {
            let task = self.tasks[self.lists_below(number + 1) - 1];
            if self.joining.last() != Some(&task) {
                self.joining.push(task);
            }
        }
        let joined = self.scope.wait_all(&self.joining).is_ok();
        if let Some(start) = start {
            self.ranks.waited(start.elapsed());
        }
        joined
    }

    fn take_back(&mut self, number: u32, slot: u32) -> (Box<dyn Work>, f32) {
        let lists_up_to_job = self.lists_below(number + 1);
        let mut take = |job: &mut Job| {
            job.run(self.scope.scheduler());
            if let (true, Progress::Done { microseconds }) = (self.ranks.is_sampled(), job.progress)
            {
                self.ranks.joined(slot, Duration::from_micros(microseconds.into()));
            }
            (job.work.take().expect("a job is taken back once"), job.dt)
        };
        if let Some(place) = number.checked_sub(self.first_held) {
            return take(&mut self.held[place as usize]);
        }
        let list = &self.lists[lists_up_to_job - 1];
        take(&mut list.jobs.lock()[(number - list.first_number) as usize])
    }
}

impl WorkerMemory {
    /// Runs `frame` on this thread, with the scheduler's workers at its service.
    pub(super) fn with_workers<R>(
        &mut self,
        scheduler: &Scheduler,
        frame: impl FnOnce(&mut dyn Workers) -> Result<R, FrameError>,
    ) -> Result<R, FrameError> {
        self.held.clear();
        let run = scheduler.scope(|scope| {
            let [tasks, joining] = std::mem::take(&mut self.tasks).map(recycle);
            let mut workers = WorkerTasks {
                scope,
                lists: &mut self.lists,
                tasks,
                joining,
                held: &mut self.held,
                first_held: 0,
                held_priority: Priority::Normal,
                held_rank: None,
                ranks: &mut self.ranks,
                started_in_group: 0,
            };
            let result = frame(&mut workers);
            self.tasks = [workers.tasks, workers.joining].map(recycle);
            result
        });
        self.ranks.end_frame(scheduler.workers() + 1);
        run.unwrap_or_else(|error| Err(FrameError::Scheduler(error.to_string())))
    }
}

/// Empties a list and changes its lifetime. It keeps its memory, since `collect` reuses an allocation
/// that fits.
fn recycle<'to>(mut tasks: Vec<Task<'_>>) -> Vec<Task<'to>> {
    tasks.clear();
    tasks.into_iter().map(|_| unreachable!("the list is empty")).collect()
}
