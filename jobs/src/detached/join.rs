//! Blocking on a detached task, and running only what that task needs.
//!
//! The joining thread may be the only one there is. So it runs each task that the target needs as
//! soon as that task is ready, and otherwise sleeps until another is ready or the target is
//! finished.

use super::task::DetachedTask;
use crate::executor::detached_queue::{QueuedTask, unstarted_tasks};
use crate::executor::event::Listener;
use crate::sync::{AcqRel, AtomicBool, Relaxed, Release, SeqCst, fence};
use crate::threads::event_count::EventCount;
use std::sync::Arc;

#[derive(Default)]
struct Joiner {
    /// A task has become ready or the target has finished, since the joiner last looked.
    has_news: AtomicBool,
    sleeper: EventCount,
}

impl Listener for Joiner {
    fn settled(&self, _: bool) {
        self.has_news.store(true, Release);
        fence(SeqCst);
        self.sleeper.notify_all();
    }
}

/// Returns once `target` is finished.
pub(super) fn finish(target: &Arc<DetachedTask>) {
    target.run_if_ready();
    if target.is_finished() {
        return;
    }
    let joiner = Arc::new(Joiner::default());
    let end = target.event();
    end.listen(&joiner);
    let mut needed = unstarted_tasks(vec![end.clone()], &joiner);
    loop {
        joiner.has_news.swap(false, AcqRel);
        needed.retain(|task| {
            // A target that was cancelled, or has a failed prerequisite, needs nothing more.
            let is_needed = !target.run_if_ready() && !target.is_finished();
            is_needed && task.upgrade().is_some_and(|task| !task.run_if_ready())
        });
        if target.is_finished() {
            return;
        }
        joiner.sleeper.idle(|| joiner.has_news.load(Relaxed));
    }
}
