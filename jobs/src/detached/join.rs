//! Blocking on a detached task, and running only what that task needs.
//!
//! The joining thread may be the only one there is. So it runs each task that the target needs as
//! soon as that task is ready, and otherwise sleeps until another is ready or the target is
//! finished.

use super::task::DetachedTask;
use crate::executor::detached_queue::QueuedTask;
use crate::executor::event::Listener;
use crate::sync::{AcqRel, AtomicBool, Relaxed, Release, SeqCst, fence};
use crate::threads::event_count::EventCount;
use std::collections::HashSet;
use std::sync::{Arc, Weak};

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
    let mut needed = unstarted_prerequisites(target, &joiner);
    loop {
        joiner.has_news.swap(false, AcqRel);
        needed.retain(|(_, task)| {
            // A target that was cancelled, or has a failed prerequisite, needs nothing more.
            let is_needed = !target.run_if_ready() && !target.is_finished();
            is_needed && task.upgrade().is_some_and(|task| !task.run_if_ready())
        });
        target.run_if_ready();
        if target.is_finished() {
            return;
        }
        joiner.sleeper.idle(|| joiner.has_news.load(Relaxed));
    }
}

/// The detached tasks that `target` needs, each with its depth and after those that it needs itself.
/// `joiner` is told when any of them, or `target`, becomes ready.
fn unstarted_prerequisites(
    target: &DetachedTask,
    joiner: &Arc<Joiner>,
) -> Vec<(usize, Weak<dyn QueuedTask>)> {
    let (mut needed, mut seen) = (Vec::new(), HashSet::new());
    let joiner: Weak<dyn Listener> = Arc::<Joiner>::downgrade(joiner);
    let mut events = target.add_joiner(joiner.clone());
    while let Some(event) = events.pop() {
        let Some(producer) = event.producer() else { continue };
        if let Some(task) =
            producer.task.upgrade().filter(|task| seen.insert(Arc::as_ptr(task).addr()))
        {
            events.extend(task.add_joiner(joiner.clone()));
            needed.push((producer.depth, producer.task.clone()));
        }
    }
    needed.sort_by_key(|&(depth, _)| depth);
    needed
}
