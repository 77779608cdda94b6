//! How threads go to sleep without missing a wake-up.
//!
//! # The protocol
//!
//! A thread with nothing to do spins for a moment, and then sleeps in two phases:
//!
//! | Sleeper | Publisher |
//! |---|---|
//! | 1. announces itself in `listeners` | 1. makes the sleeper's condition true |
//! | 2. `fence(SeqCst)` | 2. `fence(SeqCst)` |
//! | 3. looks at its condition again, and sleeps only if it is false | 3. reads `listeners`, and rings if there are any |
//!
//! The two fences are totally ordered. If the sleeper's comes first, the publisher reads the
//! announcement and rings. If the publisher's comes first, the sleeper's second look sees the
//! condition. A ring is kept under the mutex until its listener takes it, so it also reaches one
//! that has announced itself and not yet blocked.
//!
//! While nobody sleeps, a publisher pays for the fence and for reading a line that nobody writes.

use crate::sync::{self, AtomicUsize, Condvar, Mutex, Relaxed, SeqCst, fence};
use std::time::{Duration, Instant};

/// About what waking a thread costs, so spinning at most doubles the price of a long pause.
const SPIN_TIME: Duration = Duration::from_micros(60);
/// Past this, a spinner offers its core to others, in case there are more threads than cores.
const SPIN_WITHOUT_YIELDING: Duration = Duration::from_micros(15);

#[derive(Debug, Default)]
pub(crate) struct Bell {
    /// Threads that have announced themselves and not been rung for. Written under `rings` only.
    listeners: AtomicUsize,
    rings: Mutex<Rings>,
    condvar: Condvar,
}

#[derive(Debug, Default)]
struct Rings {
    /// Raised by a ring for everybody.
    round: u64,
    /// Rings for any one listener that have not been taken yet.
    single: usize,
}

impl Bell {
    /// Returns once `condition` holds or the bell has rung. Callers loop.
    pub(crate) fn idle(&self, mut condition: impl FnMut() -> bool) {
        if !spin_until(&mut condition) {
            self.sleep_unless(condition);
        }
    }

    fn sleep_unless(&self, condition: impl FnOnce() -> bool) {
        let round = {
            let rings = self.rings.lock();
            self.listeners.store(self.listeners.load(Relaxed) + 1, Relaxed);
            rings.round
        };
        fence(SeqCst);
        let stay_awake = condition();
        let mut rings = self.rings.lock();
        while rings.round == round {
            let listeners = self.listeners.load(Relaxed);
            if stay_awake && listeners > 0 {
                // Withdrawing, rather than taking a single ring, leaves that to a real sleeper.
                return self.listeners.store(listeners - 1, Relaxed);
            }
            if rings.single > 0 {
                rings.single -= 1;
                return;
            }
            rings = sync::block_on(&self.condvar, rings);
        }
    }

    /// Wakes up to `count` listeners, for bells whose listeners all want the same thing.
    /// The caller has fenced.
    #[inline]
    pub(crate) fn ring(&self, count: usize) {
        if self.listeners.load(Relaxed) > 0 {
            self.wake(count);
        }
    }

    /// Wakes every listener. The caller has fenced.
    #[inline]
    pub(crate) fn ring_all(&self) {
        if self.listeners.load(Relaxed) > 0 {
            self.wake_all();
        }
    }

    #[cold]
    fn wake(&self, count: usize) {
        let mut rings = self.rings.lock();
        let listeners = self.listeners.load(Relaxed);
        let count = count.min(listeners);
        self.listeners.store(listeners - count, Relaxed);
        rings.single += count;
        drop(rings);
        for _ in 0..count {
            self.condvar.notify_one();
        }
    }

    #[cold]
    fn wake_all(&self) {
        let mut rings = self.rings.lock();
        self.listeners.store(0, Relaxed);
        *rings = Rings { round: rings.round + 1, single: 0 };
        drop(rings);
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
pub(crate) fn stand_back(time: Duration) {
    let start = Instant::now();
    while !cfg!(loom) && start.elapsed() < time {
        std::hint::spin_loop();
    }
}
