//! The game thread's walk along a graph's finalize order.
//!
//! Each finalize task counts the one before it as a prerequisite. If the game thread decremented the
//! count at once, the worker that took it to zero would have to send the task back through the inbox, at the
//! price of several cache misses on both sides. So while the game thread is busy, it withholds its
//! decrement and reads the counter between tasks. It decrements only before it idles.
//!
//! Only a sealed run does this: in any other, a wait could need the task that is held.

use super::Runner;
use super::complete::Released;
use super::node::NodeRef;

impl Runner<'_> {
    /// Moves on to `next`, now that the finalize task before it is complete.
    #[inline(always)]
    pub(super) fn advance_finalize_order(&self, next: NodeRef, released: &mut Released<'_>) {
        if next.satisfy_if_last() {
            self.release(next, released);
        } else {
            self.held_finalize.set(Some(next));
        }
    }

    /// Queues the held task if nothing else holds it back any more.
    #[inline(always)]
    pub(super) fn poll_held_finalize(&self) {
        if let Some(next) = self.held_finalize.get().filter(|next| next.satisfy_if_last()) {
            self.held_finalize.set(None);
            self.push_game_task(next);
        }
    }

    /// Leaves the held task to its other prerequisites, and says whether it was queued after all.
    pub(super) fn release_held_finalize(&self) -> bool {
        let ready = self.held_finalize.take().filter(|next| next.satisfy(1));
        ready.map(|next| self.push_game_task(next)).is_some()
    }
}
