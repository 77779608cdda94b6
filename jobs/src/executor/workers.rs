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
use std::sync::{Arc, Weak};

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
        // From here the loop hands the place back, and not `drop`.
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
    host: Option<(Box<dyn HostThreads>, Weak<Shared>)>,
    /// Where built-in workers sleep.
    sleepers: CachePadded<EventCount>,
    /// How many more helpers the host may be asked for.
    unrequested: CachePadded<AtomicUsize>,
    /// How many more workers may turn to background work.
    background_permits: CachePadded<AtomicUsize>,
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
            background_permits: AtomicUsize::new(count.saturating_sub(1).max(1)).into(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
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
        take_one(&self.unrequested)
    }
}

fn take_one(count: &AtomicUsize) -> bool {
    count.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok()
}

fn is_foreground(job: &Ancestry) -> bool {
    !job.background
}

impl Shared {
    pub(crate) fn serve_until_stopped(self: &Arc<Self>) {
        while !self.workers.is_stopping() {
            self.work_while_any();
            self.workers.sleepers.idle(|| self.workers.is_stopping() || self.has_work());
        }
    }

    fn has_work(&self) -> bool {
        self.has_foreground_work()
            || (self.workers.background_permits.load(Relaxed) > 0 && self.has_background_work())
    }

    fn has_foreground_work(&self) -> bool {
        self.active_jobs.has_work(PriorityFilter::Foreground, is_foreground)
    }

    fn has_background_work(&self) -> bool {
        !self.detached.is_empty() || self.active_jobs.has_work(PriorityFilter::Background, |_| true)
    }

    fn work_while_any(self: &Arc<Self>) {
        while !self.workers.is_stopping() {
            if self.active_jobs.help(PriorityFilter::Foreground, is_foreground) {
                continue;
            }
            if !(self.has_background_work() && take_one(&self.workers.background_permits)) {
                return;
            }
            while !self.workers.is_stopping()
                && !self.has_foreground_work()
                && (self.active_jobs.help(PriorityFilter::Background, |_| true)
                    || self.detached.run_one(self, None))
            {}
            self.workers.background_permits.fetch_add(1, Relaxed);
            // Another worker may have gone to sleep for want of this permit.
            fence(SeqCst);
            if self.has_background_work() {
                self.workers.wake(1);
            }
        }
    }
}
