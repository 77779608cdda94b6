//! What a worker does between jobs, whether it is a built-in thread or one that the host lends.
//!
//! A built-in worker sleeps on a [`EventCount`]. A lent one goes back to the host, by the same protocol:
//! it announces that it is leaving, fences, and looks for work once more.

use super::scheduler::Shared;
use crate::error;
use crate::sync::{AtomicBool, AtomicUsize, Relaxed, SeqCst, fence};
use crate::threads::active_jobs::PriorityFilter;
use crate::threads::context::{self, Ancestry, Context};
use crate::threads::event_count::{self, EventCount};
use crossbeam_utils::CachePadded;
use std::sync::Weak;

/// One publisher wakes no more than this, as each costs it a system call. Those that it wakes pass
/// the news on when they find more work than they can take.
const WAKE_FAN_OUT: usize = 2;

/// Lets a scheduler borrow the host's threads in place of starting its own.
///
/// ```
/// use framewright_jobs::{Helper, HostThreads, Scheduler};
///
/// struct EngineJobs;
///
/// impl HostThreads for EngineJobs {
///     fn request(&self, helper: Helper) {
///         // An engine would push this to its own job queue.
///         std::thread::spawn(move || helper.run());
///     }
/// }
///
/// let scheduler = Scheduler::builder().workers(3).host_threads(EngineJobs).build()?;
/// # Ok::<(), framewright_jobs::BuildError>(())
/// ```
pub trait HostThreads: Send + Sync + 'static {
    /// There is work to share: have some other thread call [`Helper::run`].
    ///
    /// That may happen soon, late or never, since every run can finish without help. This is called
    /// from any thread, and should neither block nor call into the scheduler or its events.
    fn request(&self, helper: Helper);
}

/// A request for one of the host's threads. Dropping it declines.
#[derive(Debug)]
pub struct Helper(Weak<Shared>);

impl Helper {
    /// Runs tasks until there have been none for some tens of microseconds.
    ///
    /// On a thread that is inside a task or a [`request`](HostThreads::request) it returns at once,
    /// because the work it would take there could need the work below it.
    pub fn run(mut self) {
        let Some(shared) = self.0.upgrade().filter(|_| context::depth() == 0) else { return };
        // From here the loop below counts this helper as gone, so `drop` must not.
        self.0 = Weak::new();
        let workers = &shared.workers;
        loop {
            shared.work_while_any();
            if !workers.is_stopping() && event_count::spin_until(|| shared.has_work()) {
                continue;
            }
            workers.unrequested.fetch_add(1, Relaxed);
            fence(SeqCst);
            if workers.is_stopping() || !shared.has_work() || !workers.take_unrequested() {
                return;
            }
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if let Some(shared) = self.0.upgrade() {
            shared.workers.unrequested.fetch_add(1, Relaxed);
        }
    }
}

pub(crate) struct Workers {
    count: usize,
    stopping: AtomicBool,
    /// With this, there are no built-in workers. The second part is what each `Helper` is given.
    host: Option<(Box<dyn HostThreads>, Weak<Shared>)>,
    /// Where built-in workers sleep.
    sleepers: CachePadded<EventCount>,
    /// How many more helpers the host may be asked for.
    unrequested: CachePadded<AtomicUsize>,
    /// How many workers are doing background work, and how many may.
    in_background: CachePadded<AtomicUsize>,
    background_limit: AtomicUsize,
}

impl Workers {
    pub(crate) fn new(
        count: usize,
        host: Option<Box<dyn HostThreads>>,
        shared: &Weak<Shared>,
    ) -> Self {
        Self {
            count,
            stopping: AtomicBool::new(false),
            host: host.map(|host| (host, shared.clone())),
            sleepers: CachePadded::default(),
            unrequested: AtomicUsize::new(count).into(),
            in_background: CachePadded::default(),
            background_limit: AtomicUsize::new(count.saturating_sub(1).max(1).min(count)),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn background_limit(&self) -> usize {
        self.background_limit.load(Relaxed)
    }

    pub(super) fn set_background_limit(&self, limit: usize) {
        self.background_limit.store(limit.min(self.count), Relaxed);
    }

    /// Counts the calling worker as one in the background, if there is room for it.
    fn enter_background(&self) -> bool {
        let enter = |workers| (workers < self.background_limit()).then_some(workers + 1);
        self.in_background.fetch_update(Relaxed, Relaxed, enter).is_ok()
    }

    pub(crate) fn stop(&self) {
        self.stopping.store(true, Relaxed);
        fence(SeqCst);
        self.sleepers.notify_all();
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    /// Finds threads for `tasks` new tasks. The caller has fenced.
    #[inline]
    pub(crate) fn wake(&self, tasks: usize) {
        match self.host {
            None => self.sleepers.notify(tasks.min(WAKE_FAN_OUT)),
            Some(_) if self.unrequested.load(Relaxed) > 0 => self.ask_host(tasks.min(WAKE_FAN_OUT)),
            Some(_) => {}
        }
    }

    #[cold]
    fn ask_host(&self, helpers: usize) {
        let Some((host, shared)) = &self.host else { return };
        for _ in (0..helpers).take_while(|_| !self.is_stopping() && self.take_unrequested()) {
            // The context makes a helper that is run on the spot return. A host that panics has
            // declined: unwinding from here would abandon a run whose tasks borrow.
            let request = || host.request(Helper(shared.clone()));
            error::discard(Context::new(None).enter(|| error::catch(request)));
        }
    }

    fn take_unrequested(&self) -> bool {
        self.unrequested.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok()
    }
}

fn is_foreground(job: &Ancestry) -> bool {
    !job.background
}

impl Shared {
    pub(crate) fn serve_until_stopped(&self) {
        while !self.workers.is_stopping() {
            self.work_while_any();
            self.workers.sleepers.idle(|| self.workers.is_stopping() || self.has_work());
        }
    }

    fn has_work(&self) -> bool {
        self.has_foreground_work() || self.wants_background_worker()
    }

    fn has_foreground_work(&self) -> bool {
        self.active_jobs.has_work(PriorityFilter::Foreground, is_foreground)
    }

    fn wants_background_worker(&self) -> bool {
        self.workers.in_background.load(Relaxed) < self.workers.background_limit()
            && (self.detached.has_ready()
                || self.active_jobs.has_work(PriorityFilter::Everything, |_| true))
    }

    /// Wakes a worker if there is background work and room for one more to do it.
    pub(super) fn offer_background_work(&self) {
        fence(SeqCst);
        if self.wants_background_worker() {
            self.workers.wake(1);
        }
    }

    fn work_while_any(&self) {
        let workers = &self.workers;
        let should_leave = || {
            workers.is_stopping()
                || workers.in_background.load(Relaxed) > workers.background_limit()
                || self.has_foreground_work()
        };
        while !workers.is_stopping() {
            if self.active_jobs.help(PriorityFilter::Foreground, is_foreground, None) {
                continue;
            }
            if !(self.wants_background_worker() && workers.enter_background()) {
                return;
            }
            // A raised limit wakes one worker, and each that starts wakes the next. A lone
            // detached task is this worker's own.
            if self.detached.ready_count() != 1 {
                self.offer_background_work();
            }
            while !should_leave()
                && (self.active_jobs.help(
                    PriorityFilter::Everything,
                    |_| true,
                    Some(&should_leave),
                ) || self.detached.run_one(None))
            {}
            workers.in_background.fetch_sub(1, Relaxed);
            // Another worker may have gone to sleep because there was no room for it.
            self.offer_background_work();
        }
    }
}
