//! Schedulers of every kind, and ways to wait that fail where they would hang.

use framewright_jobs::{Event, Helper, HostThreads, NamedThread, Scheduler, Signal};
use parking_lot::Mutex;
use proptest::test_runner::{Config, RngSeed};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) enum Host {
    AtOnce,
    Late,
    Never(Mutex<Vec<Helper>>),
    OnTheSpot,
}

impl HostThreads for Host {
    fn request(&self, helper: Helper) {
        match self {
            Self::AtOnce => drop(thread::spawn(|| helper.run())),
            Self::Late => drop(thread::spawn(|| {
                thread::sleep(Duration::from_micros(300));
                helper.run();
            })),
            Self::Never(kept) => kept.lock().push(helper),
            Self::OnTheSpot => helper.run(),
        }
    }
}

pub(crate) fn hosted(host: Host) -> Scheduler {
    Scheduler::builder().workers(2).host_threads(host).build().unwrap()
}

pub(crate) fn pool(workers: usize) -> Scheduler {
    Scheduler::new(workers).unwrap()
}

pub(crate) fn pools() -> [Scheduler; 4] {
    [0, 1, 2, 8].map(pool)
}

pub(crate) fn every_scheduler() -> Vec<Scheduler> {
    let hosts = [Host::AtOnce, Host::Late, Host::Never(Mutex::default()), Host::OnTheSpot];
    let serial = Scheduler::builder().serial(7).build().unwrap();
    pools().into_iter().chain(hosts.map(hosted)).chain([serial]).collect()
}

/// A host's thread that runs the tasks that are bound to it, until this is dropped.
pub(crate) struct HostLoop {
    pub(crate) named: NamedThread,
    pub(crate) id: thread::ThreadId,
    running: Option<(Signal, thread::JoinHandle<()>)>,
}

impl HostLoop {
    pub(crate) fn start(name: &'static str) -> Self {
        let ((quit, signal), (send, receive)) = (Event::new(), channel());
        let thread = thread::spawn(move || {
            let mut attached = NamedThread::attach(name);
            send.send(attached.thread().clone()).unwrap();
            attached.run_until(&quit).unwrap();
        });
        let id = thread.thread().id();
        Self { named: receive.recv().unwrap(), id, running: Some((signal, thread)) }
    }
}

impl Drop for HostLoop {
    fn drop(&mut self) {
        let (quit, thread) = self.running.take().unwrap();
        quit.fire();
        thread.join().unwrap();
    }
}

/// Keeps the thread busy, so that the scheduler learns a cost.
pub(crate) fn spin(microseconds: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(microseconds) {}
}

/// Returns once `threads` threads have called it with the same count, so they were all at work together.
pub(crate) fn meet(arrived: &AtomicUsize, threads: usize) {
    arrived.fetch_add(1, SeqCst);
    eventually(|| arrived.load(SeqCst) >= threads);
}

/// Seeded, unless `PROPTEST_CASES` asks for a longer search.
pub(crate) fn config(cases: u32) -> Config {
    let config = Config { failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => Config { cases, rng_seed: RngSeed::Fixed(1), ..config },
    }
}

/// Runs `test` on a thread with a small stack, and fails if it hangs.
pub(crate) fn finishes(test: impl FnOnce() + Send + 'static) {
    let (running, ended) = channel::<()>();
    let test = move || {
        let _running = running;
        test();
    };
    let thread = thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap();
    assert_ne!(
        ended.recv_timeout(Duration::from_secs(120)),
        Err(RecvTimeoutError::Timeout),
        "hung"
    );
    if let Err(payload) = thread.join() {
        std::panic::resume_unwind(payload);
    }
}

/// Panics without the panic hook's output.
pub(crate) fn fail_quietly<T: Send + 'static>(payload: T) -> ! {
    std::panic::resume_unwind(Box::new(payload))
}

pub(crate) fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "it never happened");
        thread::yield_now();
    }
}

#[derive(Default)]
pub(crate) struct Flag(AtomicBool);

impl Flag {
    pub(crate) fn raise(&self) {
        self.0.store(true, SeqCst);
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub(crate) fn wait(&self) {
        eventually(|| self.is_raised());
    }
}

#[derive(Default)]
pub(crate) struct Log<T>(Mutex<Vec<T>>);

impl<T> Log<T> {
    pub(crate) fn push(&self, entry: T) {
        self.0.lock().push(entry);
    }

    pub(crate) fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock())
    }
}
