//! A graph that is declared anew for each run, into memory that is kept.
//!
//! Closures and pointers are used only inside `run` and `drop`. Leaking a recording therefore leaks
//! its closures and nothing worse: the next one overwrites them unread.

use super::access::{Access, Running, SendAccess, View};
use super::methods::task_methods;
use super::slot::Slot;
use super::tasks::Tasks;
use crate::error::RunError;
use crate::executor::Runner;
use crate::executor::SlotPointer;
use crate::executor::event::Event;
use crate::executor::named_thread::NamedThread;
use crate::executor::node::NodeRef;
use crate::executor::scheduler::Scheduler;
use crate::task::TaskId;
use crate::task::{TaskDesc, TaskKind};
use std::fmt;
use std::marker::PhantomData;

/// The memory for one [`Recording`] at a time. Keep it from frame to frame.
///
/// It also learns what the tasks cost, and knows a task again by its name and its closure's type. So
/// give each graph of a frame a recorder of its own.
pub struct Recorder {
    tasks: Tasks,
}

impl Default for Recorder {
    fn default() -> Self {
        Self { tasks: Tasks::for_recordings() }
    }
}

// SAFETY: what could not cross threads, the closures and pointers, is dead outside a recording, which
// borrows the recorder and is not `Send`.
unsafe impl Send for Recorder {}

impl Recorder {
    /// A recorder that has no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts an empty graph.
    pub fn record<'env>(&mut self) -> Recording<'_, 'env> {
        self.tasks.reset();
        Recording { tasks: &mut self.tasks, holds_closures: true, borrows: PhantomData }
    }
}

/// Tasks for one run, which can borrow anything that lives for `'env`.
///
/// Data that several tasks change is [lent](Self::lend) to the graph. Tasks whose access to it
/// conflicts run in the order of their declaration, so the result is that of running all tasks in
/// that order. Dropping a recording runs nothing.
///
/// ```
/// # use framewright_jobs::{Recorder, Scheduler};
/// # let scheduler = Scheduler::new(1)?;
/// let mut recorder = Recorder::new();
/// let (mut score, bonus) = (1, 10);
///
/// let mut graph = recorder.record();
/// let mut lent = graph.lend(&mut score);
/// graph.worker("add", lent.write(), |score| *score += bonus);
/// graph.worker("double", lent.write(), |score| *score *= 2);
/// graph.run(&scheduler)?;
/// assert_eq!(score, 22);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a recording does nothing until it is run"]
pub struct Recording<'r, 'env> {
    tasks: &'r mut Tasks,
    /// No run has taken the closures, so dropping the recording must drop them.
    holds_closures: bool,
    /// Invariant, so that a shorter borrow cannot be slipped in.
    borrows: PhantomData<*mut &'env ()>,
}

impl<'env> Recording<'_, 'env> {
    /// Lends `data` for the run, for tasks to [read](Slot::read) and [write](Slot::write).
    pub fn lend<T: ?Sized>(&mut self, data: &'env mut T) -> Slot<T> {
        Slot::new(self.tasks.add_slot(SlotPointer::new(data)))
    }

    task_methods!(FnOnce, 'env);

    /// Runs every task, with this thread as the game thread.
    pub fn run(mut self, scheduler: &Scheduler) -> Result<(), RunError> {
        // SAFETY: the pointers and closures live for `'env`, and this is their only run.
        unsafe { self.tasks.run(scheduler, || self.holds_closures = false) }
    }
}

/// # Safety
///
/// That of [`Call`](crate::executor::node::Call), for a node that `Tasks::add` made from an `A` and an `F`.
unsafe fn call<A, F>(node: NodeRef, runner: Option<&Runner<'_>>)
where
    A: Access,
    F: for<'x> FnOnce(<A as View<'x>>::View),
{
    // SAFETY: each node is one for this function, and its closure is there and is taken this once.
    let take = |node: NodeRef| unsafe { node.closure::<(F, A::Keys)>().read() };
    let Some(runner) = runner else { return drop(take(node)) };
    runner.run_consecutive(node, |node| {
        let (work, keys) = take(node);
        // SAFETY: the keys are this task's own.
        work(unsafe { A::view(keys, Running(runner, node)) });
    });
}

impl Drop for Recording<'_, '_> {
    fn drop(&mut self) {
        if self.holds_closures {
            // SAFETY: no run has taken them, and `'env` outlives this.
            unsafe { self.tasks.drop_closures() };
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl fmt::Debug for Recording<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Recording")
            .field("tasks", &self.tasks.nodes.len())
            .finish_non_exhaustive()
    }
}
