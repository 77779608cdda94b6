//! Random work in every system at once, for long enough to show a hang, a leak or a stray bit.
//!
//! The tests are short unless `./dev soak` sets their lengths.

mod churn;
mod effects;
mod id_list;
mod receivers;
mod scene;
mod streaming;
mod tasks;
mod ticks;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, panic, thread};

use framewright::jobs::Scheduler;
use framewright_tests::allocations::Meter;

use churn::Churn;
use receivers::{Mirror, Receiver, Screen};
use transport::Transport;

/// The world fills and is emptied this often. Each time it is empty, memory is measured.
const CYCLES: u64 = 8;
/// What the peaks of pools may still creep up by in the second half of a run.
const CREEP: isize = 256 << 10;
/// Each worker has pools of its own, whose peaks depend on which tasks it happens to get.
const WORKER_CREEP: isize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(300);

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[derive(Clone, Copy)]
struct Soak {
    frames: u64,
    seed: u64,
    workers: usize,
}

impl Soak {
    /// A run with more workers than there are cores.
    fn crowded(frames: u64) -> Self {
        let workers = thread::available_parallelism().map_or(1, usize::from) + 4;
        Self { frames, seed: setting("SOAK_SEED", 1), workers }
    }

    /// Returns the state hashes along the way, and fails if a frame does not end.
    fn run<R: Receiver>(self) -> Vec<u64> {
        let (alive, ended) = channel::<()>();
        let done = Arc::new(AtomicU64::new(0));
        let counter = done.clone();
        let game_thread = thread::spawn(move || {
            let _alive = alive;
            self.play::<R>(&counter)
        });
        let mut seen = 0;
        while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            let before = std::mem::replace(&mut seen, done.load(Relaxed));
            assert!(seen > before, "frame {seen} hangs");
        }
        game_thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn play<R: Receiver>(self, done: &AtomicU64) -> Vec<u64> {
        let meter = Meter::new();
        let builder = Scheduler::builder().workers(self.workers);
        let scheduler = builder.on_thread_start(|_| meter.watch_this_thread()).build().unwrap();
        let mut transport = Transport::<R>::start(&scheduler, meter, self.seed);
        let mut churn = Churn::new(self.seed);
        let (mut hashes, mut memory) = (Vec::with_capacity(256), Vec::with_capacity(256));
        let length = self.frames / CYCLES;
        for cycle in 0..CYCLES {
            for frame in 0..length {
                churn.frame(&scheduler);
                transport.send(&mut churn.world);
                done.fetch_add(1, Relaxed);
                if (frame + 1) % (length / 4) == 0 {
                    hashes.push(churn.hash());
                    transport.check(&mut churn.world);
                }
                if frame == length / 2 && cycle % 4 == 1 {
                    transport.rebuild_receiver();
                }
            }
            churn.empty(&scheduler);
            transport.settle(&mut churn.world);
            memory.push(meter.live_bytes());
            churn.refill();
        }
        transport.finish();
        churn.assert_every_system_worked();

        println!("{} workers: bytes held by the empty world: {memory:?}", self.workers);
        // Spare memory comes and goes, but a leak raises the least. The first cycle fills the pools.
        let (early, late) = memory[1..].split_at(3);
        let [early, late] = [early, late].map(|half| *half.iter().min().unwrap());
        assert!(
            late <= early + CREEP + self.workers as isize * WORKER_CREEP,
            "memory grows: {memory:?}"
        );
        hashes
    }
}

#[test]
fn random_frames_keep_memory_flat_and_replay_to_the_same_hashes() {
    let soak = Soak::crowded(setting("SOAK_CPU_FRAMES", 4000));
    assert_eq!(soak.run::<Mirror>(), Soak { workers: 0, ..soak }.run::<Mirror>());
}

#[test]
fn random_frames_are_drawn_with_no_validation_message_and_hash_as_without_a_gpu() {
    // With much shorter cycles the pools are still filling in the last of them, as if they leaked.
    let soak = Soak::crowded(setting("SOAK_GPU_FRAMES", 1920));
    assert_eq!(soak.run::<Screen>(), Soak { workers: 1, ..soak }.run::<Mirror>());
}
