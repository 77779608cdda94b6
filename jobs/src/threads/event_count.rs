//! An event count: how threads go to sleep without missing a wake-up.
//!
//! # The protocol
//!
//! A thread with nothing to do spins for a moment, and then sleeps in two phases:
//!
//! | Sleeper | Publisher |
//! |---|---|
//! | 1. adds itself to `sleepers` | 1. makes the sleeper's condition true |
//! | 2. `fence(SeqCst)` | 2. `fence(SeqCst)` |
//! | 3. tests its condition again, and sleeps only if it is false | 3. reads `sleepers`, and notifies if there are any |
//!
//! The two fences are totally ordered. If the sleeper's comes first, the publisher sees the sleeper
//! and notifies it. If the publisher's comes first, the sleeper's second test sees the condition.
//! A notification is kept under the mutex until a sleeper takes it, so it also reaches a thread that
//! is in `sleepers` and has not blocked yet.
//!
//! While nobody sleeps, a publisher pays only for the fence and for reading an unchanged cache line.

use crate::sync::{self, AtomicUsize, Condvar, Mutex, Relaxed, SeqCst, fence};
use std::time::{Duration, Instant};

/// About what waking a thread costs, so spinning at most doubles the price of a long pause.
const SPIN_TIME: Duration = Duration::from_micros(60);
/// Past this, a spinner offers its core to others, in case there are more threads than cores.
const SPIN_WITHOUT_YIELDING: Duration = Duration::from_micros(15);

#[derive(Debug, Default)]
pub(crate) struct EventCount {
    /// Threads that are asleep or about to be, and have not been notified. It is written only with
    /// `notifications` locked.
    sleepers: AtomicUsize,
    notifications: Mutex<Notifications>,
    condvar: Condvar,
}

#[derive(Debug, Default)]
struct Notifications {
    /// How often every sleeper has been notified.
    broadcasts: u64,
    /// Notifications for any one sleeper that none has taken yet.
    single: usize,
}

impl EventCount {
    /// Returns once `condition` holds or this thread is notified. Callers loop.
    pub(crate) fn idle(&self, mut condition: impl FnMut() -> bool) {
        if !spin_until(&mut condition) {
            self.sleep_unless(condition);
        }
    }

    fn sleep_unless(&self, condition: impl FnOnce() -> bool) {
        let broadcasts = {
            let notifications = self.notifications.lock();
            self.sleepers.store(self.sleepers.load(Relaxed) + 1, Relaxed);
            notifications.broadcasts
        };
        fence(SeqCst);
        let stay_awake = condition();
        let mut notifications = self.notifications.lock();
        while notifications.broadcasts == broadcasts {
            let sleepers = self.sleepers.load(Relaxed);
            if stay_awake && sleepers > 0 {
                // Withdrawing leaves a single notification for a thread that really sleeps.
                return self.sleepers.store(sleepers - 1, Relaxed);
            }
            if notifications.single > 0 {
                notifications.single -= 1;
                return;
            }
            notifications = sync::block_on(&self.condvar, notifications);
        }
    }

    /// Wakes up to `count` sleepers. This suits only sleepers that all wait for the same thing.
    /// The caller has fenced.
    #[inline]
    pub(crate) fn notify(&self, count: usize) {
        if self.sleepers.load(Relaxed) > 0 {
            self.wake(count);
        }
    }

    /// Wakes every sleeper. The caller has fenced.
    #[inline]
    pub(crate) fn notify_all(&self) {
        if self.sleepers.load(Relaxed) > 0 {
            self.wake_all();
        }
    }

    #[cold]
    fn wake(&self, count: usize) {
        let mut notifications = self.notifications.lock();
        let sleepers = self.sleepers.load(Relaxed);
        let count = count.min(sleepers);
        self.sleepers.store(sleepers - count, Relaxed);
        notifications.single += count;
        drop(notifications);
        for _ in 0..count {
            self.condvar.notify_one();
        }
    }

    #[cold]
    fn wake_all(&self) {
        let mut notifications = self.notifications.lock();
        self.sleepers.store(0, Relaxed);
        *notifications = Notifications { broadcasts: notifications.broadcasts + 1, single: 0 };
        drop(notifications);
        self.condvar.notify_all();
    }
}

/// Polls `condition` for a short while, and says whether it came true.
pub(crate) fn spin_until(mut condition: impl FnMut() -> bool) -> bool {
    if cfg!(loom) {
        return false;
    }
    let start = Instant::now();
    let mut pauses = 1;
    while !condition() {
        match start.elapsed() {
            spun if spun > SPIN_TIME => return false,
            spun if spun > SPIN_WITHOUT_YIELDING => std::thread::yield_now(),
            // Each poll takes cache lines from the threads that are working, so polls thin out.
            _ => (0..pauses).for_each(|_| std::hint::spin_loop()),
        }
        pauses = (pauses * 2).min(16);
    }
    true
}

/// Spins for `time` without touching shared memory.
pub(crate) fn back_off(time: Duration) {
    let start = Instant::now();
    while !cfg!(loom) && start.elapsed() < time {
        std::hint::spin_loop();
    }
}
