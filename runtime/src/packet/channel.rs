//! Carries packets to a render thread and back, merging those that it has no time for.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::{FramePacket, SequenceError};

/// The most packets that are kept for reuse. A sender needs three: one is written, one waits and
/// one is drawn.
const MAX_SPARES: usize = 4;

#[derive(Debug, Default)]
struct Mailbox {
    /// The packet that has been sent and not yet taken.
    waiting: Option<FramePacket>,
    /// Packets to reuse, oldest first. A packet gives back a spike's memory, and lets go of removed
    /// assets, only when it is written again, so they are reused in rotation.
    spare: VecDeque<FramePacket>,
    /// Whether either end has been dropped.
    closed: bool,
}

impl Mailbox {
    fn recycle(&mut self, packet: FramePacket) {
        if self.spare.len() < MAX_SPARES {
            self.spare.push_back(packet);
        }
    }
}

#[derive(Debug, Default)]
struct Shared {
    mailbox: Mutex<Mailbox>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Mailbox> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_until(&self, ready: impl Fn(&Mailbox) -> bool) -> MutexGuard<'_, Mailbox> {
        let blocked = |mailbox: &mut Mailbox| !mailbox.closed && !ready(mailbox);
        self.changed.wait_while(self.lock(), blocked).unwrap_or_else(PoisonError::into_inner)
    }

    fn close(&self) {
        self.lock().closed = true;
        self.changed.notify_all();
    }
}

/// Makes the two ends of a channel that holds one packet.
///
/// ```
/// use framewright::{jobs::Scheduler, packet, scene::Scene};
///
/// let (sender, receiver) = packet::channel();
/// let render_thread = std::thread::spawn(move || {
///     while let Some(packet) = receiver.recv() {
///         // Draw it.
///         receiver.recycle(packet);
///     }
/// });
///
/// let (mut scene, scheduler) = (Scene::default(), Scheduler::new(0)?);
/// for _ in 0..3 {
///     let mut packet = sender.spare();
///     scene.write_packet(&scheduler, &mut packet);
///     sender.wait_until_taken(); // Without this the game runs free, and packets merge.
///     sender.send(packet)?;
/// }
/// drop(sender);
/// render_thread.join().unwrap();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn channel() -> (PacketSender, PacketReceiver) {
    let shared = Arc::new(Shared::default());
    (PacketSender(shared.clone()), PacketReceiver(shared))
}

/// Why a packet was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The receiver has been dropped.
    #[error("the render thread has stopped")]
    Closed,
    /// It does not follow the packet that is waiting, and so cannot be merged with it.
    #[error(transparent)]
    Sequence(#[from] SequenceError),
}

/// The game thread's end of a [`channel`].
#[derive(Debug)]
pub struct PacketSender(Arc<Shared>);

impl PacketSender {
    /// A packet to write into: a recycled one, if there is any.
    pub fn spare(&self) -> FramePacket {
        self.0.lock().spare.pop_front().unwrap_or_default()
    }

    /// Sends a packet. If the one before has not been taken yet, the two are merged.
    pub fn send(&self, mut packet: FramePacket) -> Result<(), SendError> {
        let mailbox = &mut *self.0.lock();
        match &mut mailbox.waiting {
            _ if mailbox.closed => return Err(SendError::Closed),
            Some(waiting) => {
                waiting.merge(&mut packet)?;
                mailbox.recycle(packet);
            }
            None => mailbox.waiting = Some(packet),
        }
        self.0.changed.notify_all();
        Ok(())
    }

    /// Blocks until the last packet has been taken, or the receiver dropped.
    pub fn wait_until_taken(&self) {
        drop(self.0.wait_until(|mailbox| mailbox.waiting.is_none()));
    }
}

impl Drop for PacketSender {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// The render thread's end of a [`channel`].
#[derive(Debug)]
pub struct PacketReceiver(Arc<Shared>);

impl PacketReceiver {
    /// Blocks for the next packet. There is none once the sender is dropped and the last one taken.
    pub fn recv(&self) -> Option<FramePacket> {
        self.take(self.0.wait_until(|mailbox| mailbox.waiting.is_some()))
    }

    /// The packet that is waiting, if any.
    pub fn try_recv(&self) -> Option<FramePacket> {
        self.take(self.0.lock())
    }

    /// Hands a packet's memory back to the sender.
    pub fn recycle(&self, packet: FramePacket) {
        self.0.lock().recycle(packet);
    }

    fn take(&self, mut mailbox: MutexGuard<'_, Mailbox>) -> Option<FramePacket> {
        self.0.changed.notify_all();
        mailbox.waiting.take()
    }
}

impl Drop for PacketReceiver {
    fn drop(&mut self) {
        self.0.close();
    }
}
