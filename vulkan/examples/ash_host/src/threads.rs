//! The engine's thread pool, which Framewright borrows from when it has work to share.

use std::sync::{Arc, Mutex, mpsc};

use framewright::jobs::{Helper, HostThreads};

type Job = Box<dyn FnOnce() + Send>;

/// Its threads end when it is dropped.
pub struct Pool(mpsc::Sender<Job>);

impl Pool {
    pub fn new(threads: usize) -> Self {
        let (sender, jobs) = mpsc::channel::<Job>();
        for jobs in std::iter::repeat_n(Arc::new(Mutex::new(jobs)), threads) {
            let next = move || jobs.lock().ok()?.recv().ok();
            std::thread::spawn(move || std::iter::from_fn(next).for_each(|job| job()));
        }
        Self(sender)
    }
}

impl HostThreads for Pool {
    fn request(&self, helper: Helper) {
        // A request that is lost does no harm: the thread that made it can do all the work.
        _ = self.0.send(Box::new(|| helper.run()));
    }
}
