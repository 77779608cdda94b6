//! Carries packets to a render thread, and loses some on the way.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use fastrand::Rng;
use framewright::World;
use framewright::jobs::Scheduler;
use framewright::packet::{self, PacketSender, SendError};
use framewright_tests::allocations::Meter;

use crate::churn::Game;
use crate::receivers::Receiver;

struct FarEnd<R> {
    /// With the number of the last packet that it was offered.
    receiver: Mutex<(R, u64)>,
    wants_everything: AtomicBool,
}

pub(crate) struct Transport<R> {
    scheduler: Scheduler,
    /// Not the game's, so that what happens to packets cannot change what is simulated.
    random: Rng,
    packets: PacketSender,
    far_end: Arc<FarEnd<R>>,
    render_thread: JoinHandle<()>,
}

impl<R: Receiver> Transport<R> {
    pub(crate) fn start(scheduler: &Scheduler, meter: &'static Meter, seed: u64) -> Self {
        let (packets, incoming) = packet::channel();
        let receiver = Mutex::new((R::new(scheduler), 0));
        let far_end = Arc::new(FarEnd { receiver, wants_everything: false.into() });
        let shared = far_end.clone();
        let render_thread = thread::spawn(move || {
            meter.watch_this_thread();
            while let Some(packet) = incoming.recv() {
                let (receiver, offered) = &mut *shared.receiver.lock().unwrap();
                shared.wants_everything.fetch_or(receiver.take(&packet).is_err(), SeqCst);
                *offered = packet.sequence().last();
                incoming.recycle(packet);
            }
        });
        let random = Rng::with_seed(seed + scheduler.workers() as u64);
        Self { scheduler: scheduler.clone(), random, packets, far_end, render_thread }
    }

    /// Sends this frame's packet, or loses it, or writes none.
    pub(crate) fn send(&mut self, world: &mut World<Game>) {
        match self.random.u8(..60) {
            0 => world.write_packet(&self.scheduler, &mut self.packets.spare()),
            1 => {}
            _ => _ = self.deliver(world),
        }
        if R::SETS_THE_PACE && self.random.u8(..8) > 0 {
            self.packets.wait_until_taken();
        }
    }

    /// Returns the packet's number, unless the channel refused it.
    fn deliver(&self, world: &mut World<Game>) -> Option<u64> {
        if self.far_end.wants_everything.swap(false, SeqCst) {
            world.scene.resend();
        }
        let mut packet = self.packets.spare();
        world.write_packet(&self.scheduler, &mut packet);
        let number = packet.sequence().last();
        match self.packets.send(packet) {
            Ok(()) => return Some(number),
            Err(SendError::Sequence(_)) => self.far_end.wants_everything.store(true, SeqCst),
            Err(error) => panic!("{error}"),
        }
        None
    }

    /// Sends packets until the receiver has taken one. That needs one resending at most.
    fn catch_up(&self, world: &mut World<Game>) {
        let has_arrived = (0..3).any(|_| {
            let Some(number) = self.deliver(world) else { return false };
            while self.far_end.receiver.lock().unwrap().1 != number {
                thread::yield_now();
            }
            !self.far_end.wants_everything.load(SeqCst)
        });
        assert!(has_arrived, "the receiver refuses a complete packet");
    }

    /// Holds the receiver's records against the scene.
    pub(crate) fn check(&self, world: &mut World<Game>) {
        self.catch_up(world);
        let (transforms, states) = self.far_end.receiver.lock().unwrap().0.records();
        assert_eq!(states.iter().filter(|state| state.is_live()).count(), world.scene.len());
        for id in world.scene.primitives() {
            let (record, state) = (&transforms[id.index() as usize], &states[id.index() as usize]);
            let (transform, primitive) =
                (world.scene.transform(id).unwrap(), world.scene.primitive(id).unwrap());
            assert!(record.translation().distance(transform.translation) < 1e-4);
            assert_eq!(
                (record.linear(), state.is_visible()),
                (transform.linear, primitive.visible)
            );
        }
    }

    /// Sends quiet frames until the memory of spikes has been given back.
    pub(crate) fn settle(&self, world: &mut World<Game>) {
        (0..140).for_each(|_| self.catch_up(world));
        self.check(world);
    }

    /// As after the loss of a device. The game finds out when its next packet is refused.
    pub(crate) fn rebuild_receiver(&self) {
        let receiver = &mut self.far_end.receiver.lock().unwrap().0;
        std::mem::replace(receiver, R::new(&self.scheduler)).finish();
    }

    pub(crate) fn finish(self) {
        drop(self.packets);
        self.render_thread.join().unwrap();
        Arc::into_inner(self.far_end).unwrap().receiver.into_inner().unwrap().0.finish();
    }
}
