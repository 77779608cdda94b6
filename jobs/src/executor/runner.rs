//! One thread at work on a run: it runs a task, completes it, and releases its dependents.

use super::Run;
use super::node::{Link, Links, NodeRef};
use super::queue::QueueMemory;
use super::run_log::RunLog;
use super::storage::ThreadState;
use super::wait::DependencyClosure;
use crate::arena::{Arena, Cursor};
use crate::error::{self, Payload, RunError, TaskPanic};
use crate::sharing::{LastSteal, Stopwatch};
use crate::sync::{AcqRel, Acquire, Relaxed, Release};
use crate::task::Priority;
use crate::threads::active_jobs::{Help, PriorityFilter, Registration};
use crate::threads::context::Context;
use crate::trace::Outcome;
use std::cell::{Cell, OnceCell, RefCell};

pub(crate) struct Runner<'r> {
    pub(crate) run: &'r Run<'r>,
    pub(super) state: &'r ThreadState,
    pub(super) state_index: usize,
    pub(super) context: Context,
    // Copies of what every task needs, each one load away and not three.
    pub(super) arena: &'r Arena,
    pub(super) graph_tasks: usize,
    pub(super) sealed: bool,
    /// The run is traced or shuffled.
    pub(super) is_debugged: bool,
    // Borrowed from the thread state, and given back on leaving.
    pub(super) cursor: Cursor,
    pub(super) indices: Cell<(u32, u32)>,
    /// Completions that the run has not been told of.
    pub(super) completed: Cell<usize>,
    /// How many tasks `game_ready` holds.
    pub(super) game_tasks: Cell<usize>,
    /// The next in the finalize order, while the game thread withholds its count.
    pub(super) held_finalize: Cell<Option<NodeRef>>,
    /// The game thread's, while it keeps trivial work to itself.
    pub(super) stopwatch: Cell<Option<Stopwatch>>,
    /// What `run_in_order` has left of its interval. It is empty at any other time.
    pub(super) in_order: Cell<*const [NodeRef]>,
    /// The game thread's, once it has decided to share the run.
    registration: OnceCell<Option<Registration<'r>>>,
    /// A helper's last steal, and what its help has come to.
    pub(super) last_steal: Cell<Option<LastSteal>>,
    pub(super) help: Cell<Help>,
    /// The ready tasks in the serial debugging mode.
    pub(super) shuffled: RefCell<Vec<NodeRef>>,
}

/// What a completion makes ready.
#[derive(Default)]
pub(super) struct Released<'c> {
    /// The one task that this thread runs next, without a trip through a queue.
    pub(super) next: Option<NodeRef>,
    may_continue: bool,
    /// In a wait, the only tasks that this thread may run.
    pub(super) closure: Option<&'c mut DependencyClosure>,
    worker_tasks: usize,
    notify_waiters: bool,
    /// Links to tasks whose last extension has completed.
    unblocked: Links,
}

impl<'r> Runner<'r> {
    pub(super) fn for_game_thread(run: &'r Run<'r>) -> Self {
        Self::new(run, 0)
    }

    pub(super) fn for_helper(run: &'r Run<'r>) -> Option<Self> {
        let take =
            |state: &ThreadState| !state.held.load(Relaxed) && !state.held.swap(true, Acquire);
        Some(Self::new(run, 1 + run.storage.threads[1..].iter().position(take)?))
    }

    fn new(run: &'r Run<'r>, state_index: usize) -> Self {
        let state = &run.storage.threads[state_index];
        Self {
            run,
            state,
            arena: &run.storage.arena,
            graph_tasks: run.graph.nodes.len(),
            sealed: run.graph.sealed,
            is_debugged: run.log.is_some() || run.shared.shuffle.is_some(),
            cursor: state.private.cursor.take(),
            indices: state.private.indices.clone(),
            state_index,
            context: Context::new(Some(&run.ancestry)),
            completed: Cell::new(0),
            game_tasks: Cell::new(0),
            held_finalize: Cell::new(None),
            stopwatch: Cell::new(None),
            in_order: Cell::new(&[]),
            registration: OnceCell::new(),
            last_steal: Cell::new(None),
            help: Cell::new(Help::NothingToDo),
            shuffled: RefCell::default(),
        }
    }

    pub(super) fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        self.context.enter(work)
    }

    #[inline(always)]
    pub(super) fn is_game_thread(&self) -> bool {
        self.state_index == 0
    }

    #[inline(always)]
    pub(super) fn queue_memory(&self) -> QueueMemory<'_> {
        QueueMemory { cursor: &self.cursor, arena: self.arena }
    }

    #[inline(always)]
    pub(super) fn link(&self, node: Option<NodeRef>) -> std::ptr::NonNull<Link> {
        self.cursor.store(self.arena, Link::new(node))
    }

    /// Works until every task is complete. The game thread depends on all of them, and so on the
    /// jobs that they start.
    pub(super) fn finish_run(&self) {
        let run = self.run;
        let nested =
            |job: &crate::threads::context::Ancestry| job.blocked_task_of(&run.ancestry).is_some();
        loop {
            run.abandon_events_if_asked();
            self.work(PriorityFilter::Everything);
            if self.release_held_finalize() {
                continue;
            }
            self.report_completions();
            if run.is_over() {
                return;
            }
            if !run.shared.active_jobs.help(PriorityFilter::Everything, nested) {
                run.ancestry.sleepers.idle(|| {
                    run.is_over()
                        || !run.game_inbox.is_empty()
                        || run.has_worker_tasks(PriorityFilter::Everything)
                        || run.has_events_to_abandon()
                        || run.shared.active_jobs.has_work(PriorityFilter::Everything, nested)
                });
            }
        }
    }

    /// Runs tasks until there is none to take.
    pub(super) fn work(&self, filter: PriorityFilter) {
        let Some(mut node) = self.take(filter) else { return };
        self.help.set(Help::Given);
        loop {
            let mut released = Released::default();
            self.execute(node, &mut released);
            let take = || (filter != PriorityFilter::Background).then(|| self.take(filter))?;
            let Some(next) = released.next.or_else(take) else { return };
            node = next;
        }
    }

    /// Runs a task that this thread has claimed, and completes it unless it is extended.
    #[inline(always)]
    pub(super) fn execute(&self, node: NodeRef, released: &mut Released<'_>) {
        let sealed = self.sealed;
        if !sealed {
            node.pending.store(1, Relaxed);
        }
        self.prefetch_dependents(node);
        self.call(node);
        if self.stopwatch.get().is_some() {
            self.share_if_slow();
        }
        if !sealed && !node.awaited.is_empty() && node.pending.fetch_sub(1, AcqRel) != 1 {
            return;
        }
        if sealed && node.successors().is_empty() && !self.is_debugged {
            return self.completed.set(self.completed.get() + 1);
        }
        released.may_continue = self.may_continue();
        self.complete(node, released);
        // A worklist, where recursion would let a chain of extensions overflow the stack.
        while let Some(link) = released.unblocked.next() {
            // SAFETY: links last as long as the run.
            if let Some(node) = unsafe { link.as_ref() }.node {
                self.complete(node, released);
            }
        }
        self.announce(released);
    }

    /// Whether the thread may go straight on to a dependent, with nothing more urgent to look for.
    #[inline(always)]
    fn may_continue(&self) -> bool {
        let has_choices = self.is_debugged || self.run.mixed_priorities.load(Relaxed);
        !(has_choices || (self.is_game_thread() && self.has_game_tasks()))
    }

    #[inline(always)]
    fn call(&self, node: NodeRef) {
        let skipped = node.failed.load(Relaxed) || self.run.is_cancelled();
        let call = || if skipped { self.skip(node) } else { self.run_closure(node) };
        self.context.task.set(node.index);
        self.context.background.set(node.priority == Priority::Background);
        match self.log() {
            None => _ = call(),
            Some(log) => log.ran(node, log.now(), call()),
        }
    }

    #[inline(always)]
    pub(super) fn log(&self) -> Option<&RunLog> {
        if self.is_debugged { self.run.log.as_deref() } else { None }
    }

    #[inline(always)]
    fn run_closure(&self, node: NodeRef) -> Outcome {
        // SAFETY: a task is visited once a run, by the thread that claimed it, and only the game
        // thread is ever offered game-thread tasks.
        let result = error::catch(|| unsafe { (node.call)(node, Some(self)) });
        result.map_or_else(|payload| self.panicked(node, payload), |()| Outcome::Ran)
    }

    #[cold]
    fn skip(&self, node: NodeRef) -> Outcome {
        node.failed.store(true, Relaxed);
        let graph = &self.run.graph;
        if !(graph.keeps_closures && (node.index as usize) < graph.nodes.len()) {
            // SAFETY: as in `run_closure`.
            if let Err(payload) = error::catch(|| unsafe { (node.call)(node, None) }) {
                return self.panicked(node, payload);
            }
        }
        Outcome::Skipped
    }

    #[cold]
    pub(super) fn panicked(&self, node: NodeRef, payload: Payload) -> Outcome {
        node.failed.store(true, Relaxed);
        self.run.fail(RunError::Panicked(TaskPanic::new(node.name(), payload)));
        Outcome::Panicked
    }

    #[inline(always)]
    fn complete(&self, node: NodeRef, released: &mut Released<'_>) {
        if let Some(log) = self.log() {
            log.completed(node);
        }
        let failed = node.failed.load(Relaxed);
        if failed {
            self.pass_failure_to_successors(node);
        }
        let is_in_order = self.sealed && node.orders_last_successor.get();
        let successors = node.successors();
        let (counted, next_finalize) =
            successors.split_at(successors.len() - usize::from(is_in_order));
        for &successor in counted {
            if successor.satisfy(1) {
                self.release(successor, released);
            }
        }
        if let [next] = *next_finalize {
            self.advance_finalize_order(next, released);
        }
        if !self.sealed {
            for link in node.dependents.close() {
                self.notify_dependent(link, failed, released);
            }
        }
        self.completed.set(self.completed.get() + 1);
    }

    #[cold]
    pub(super) fn pass_failure_to_successors(&self, node: NodeRef) {
        let successors = node.successors();
        let dependents = successors.len() - usize::from(node.orders_last_successor.get());
        successors[..dependents].iter().for_each(|successor| successor.failed.store(true, Relaxed));
    }

    #[inline(always)]
    fn notify_dependent(
        &self,
        link: std::ptr::NonNull<Link>,
        failed: bool,
        released: &mut Released<'_>,
    ) {
        // SAFETY: links last as long as the run.
        let Some(dependent) = unsafe { link.as_ref() }.node else {
            released.notify_waiters = true;
            return;
        };
        if failed {
            dependent.failed.store(true, Relaxed);
        }
        // A dependent cannot start before this link is counted, so one that has started is
        // extended by the link and not held back by it.
        if !dependent.is_claimed() {
            if dependent.satisfy(1) {
                self.release(dependent, released);
            }
        } else if dependent.pending.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this thread took the link's chain, and has moved past it.
            unsafe { released.unblocked.push(link) };
        }
    }

    /// Sends a task whose prerequisites are complete to where it will be run.
    #[inline(always)]
    pub(super) fn release(&self, node: NodeRef, released: &mut Released<'_>) {
        let sealed = self.sealed;
        let is_game_task = node.kind.needs_game_thread();
        let runs_here = (!is_game_task || self.is_game_thread())
            && released.closure.as_ref().is_none_or(|closure| closure.contains(node.index));
        if runs_here && released.may_continue && released.next.is_none() {
            if !sealed {
                node.mark_claimed();
            }
            released.next = Some(node);
            return;
        }
        if !sealed {
            node.mark_ready();
        }
        if let (true, Some(closure)) = (runs_here, &mut released.closure) {
            closure.ready.push(node);
        }
        if !is_game_task {
            // SAFETY: this thread holds the thread state.
            unsafe { self.state.ready[node.priority].push(node, self.queue_memory()) };
            released.worker_tasks += 1;
        } else if self.is_game_thread() {
            self.push_game_task(node);
        } else {
            // SAFETY: the link is fresh.
            unsafe { self.run.game_inbox.push(self.link(Some(node))) };
            released.notify_waiters = true;
        }
    }

    #[inline(always)]
    pub(super) fn announce(&self, released: &Released<'_>) {
        if released.worker_tasks > 0 {
            self.announce_worker_tasks(released.worker_tasks);
        } else if released.notify_waiters {
            self.run.notify_own_waiters();
        }
    }

    /// Posts the run with its first shared task, so one that shares nothing costs others nothing.
    #[inline(always)]
    pub(super) fn announce_worker_tasks(&self, tasks: usize) {
        if self.is_game_thread() {
            if self.stopwatch.get().is_some() {
                return;
            }
            self.register();
        }
        self.run.announce(tasks);
    }

    #[inline(always)]
    pub(super) fn register(&self) {
        let run = self.run;
        // SAFETY: the runner holds the registration, and borrows the run.
        let register =
            || if run.storage.threads.len() > 1 { unsafe { run.register() } } else { None };
        self.registration.get_or_init(register);
    }

    pub(super) fn is_registered(&self) -> bool {
        self.registration.get().is_some()
    }

    fn report_completions(&self) {
        self.run.counters.completed.fetch_add(self.completed.take(), Release);
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        if self.is_game_thread() {
            return;
        }
        if !self.state.private.has_helped.replace(true) {
            self.run.counters.helpers.fetch_add(1, Relaxed);
        }
        self.state.private.cursor.set(self.cursor.clone());
        self.state.private.indices.set(self.indices.get());
        self.state.held.store(false, Release);
        self.report_completions();
        // The helper is still a visitor on the board, so the run is still there to be rung.
        self.run.notify_own_waiters();
    }
}
