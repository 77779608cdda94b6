//! One thread at work on a run: it takes a task, runs it, and goes on to the next.

use super::GraphRanks;
use super::Run;
use super::complete::Released;
use super::game_thread::GameThread;
use super::links::Link;
use super::node::NodeRef;
use super::queue::QueueMemory;
use super::run::uses;
use super::run_log::RunLog;
use super::storage::ThreadState;
use crate::arena::{Arena, Cursor};
use crate::error::{self, Payload, RunError, TaskPanic};
use crate::sharing::{LastSteal, Stopwatch};
use crate::sync::{AcqRel, Acquire, Relaxed, Release};
use crate::task::Priority;
use crate::threads::active_jobs::{Help, PriorityFilter, Registration, ShouldLeave};
use crate::threads::context::{Ancestry, Context, RunningTask};
use crate::trace::Outcome;
use std::cell::{Cell, OnceCell, RefCell};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Game,
    /// A worker, or a thread that is waiting for the run.
    Helper,
    /// A named thread that has come for its own tasks. It takes others only when it waits for them.
    Named,
}

pub(crate) struct Runner<'r> {
    pub(crate) run: &'r Run<'r>,
    pub(super) state: &'r ThreadState,
    pub(super) state_index: usize,
    pub(super) role: Role,
    pub(super) context: Context,
    // Copies of what every task needs, each one load away and not three.
    pub(super) arena: &'r Arena,
    pub(super) graph_tasks: usize,
    pub(super) sealed: bool,
    pub(super) ranks: Option<&'r GraphRanks<'r>>,
    /// The run is traced or shuffled.
    pub(super) is_debugged: bool,
    /// The run is traced or sampled.
    is_timed: bool,
    // Borrowed from the thread state, and given back on leaving.
    pub(super) cursor: Cursor,
    pub(super) indices: Cell<(u32, u32)>,
    /// Completions that the run has not been told of.
    pub(super) completed: Cell<usize>,
    /// How many ready game-thread tasks the game thread has queued for itself.
    pub(super) game_tasks: Cell<usize>,
    pub(super) game: GameThread,
    /// The next in the finalize order, while the game thread withholds its count.
    pub(super) held_finalize: Cell<Option<NodeRef>>,
    /// The game thread's, while it keeps trivial work to itself.
    pub(super) stopwatch: Cell<Option<Stopwatch>>,
    /// The tasks that `run_in_order` will run before it next reads the clock. It is empty at any other time.
    pub(super) in_order: Cell<*const [NodeRef]>,
    /// The game thread's, once it has decided to share the run.
    registration: OnceCell<Option<Registration<'r>>>,
    /// A helper's last steal, and what its help has come to.
    pub(super) last_steal: Cell<Option<LastSteal>>,
    pub(super) help: Cell<Help>,
    /// The ready tasks in the serial debugging mode.
    pub(super) shuffled: RefCell<Vec<NodeRef>>,
}

impl<'r> Runner<'r> {
    pub(super) fn for_game_thread(run: &'r Run<'r>) -> Self {
        Self::new(run, 0, Role::Game)
    }

    pub(super) fn for_helper(run: &'r Run<'r>) -> Option<Self> {
        run.states_for_helper().find_map(|index| Self::if_free(run, index, Role::Helper))
    }

    /// A runner with the thread state at `index`, unless another runner holds it.
    pub(super) fn if_free(run: &'r Run<'r>, index: usize, role: Role) -> Option<Self> {
        debug_assert!(index != 0 && role != Role::Game);
        let held = &run.storage.thread(index).held;
        (!held.load(Relaxed) && !held.swap(true, Acquire)).then(|| Self::new(run, index, role))
    }

    fn new(run: &'r Run<'r>, state_index: usize, role: Role) -> Self {
        let state = run.storage.thread(state_index);
        Self {
            run,
            state,
            arena: &run.storage.arena,
            graph_tasks: run.graph.nodes.len(),
            sealed: run.graph.sealed,
            is_debugged: run.log.is_some() || run.shared.shuffle.is_some(),
            is_timed: run.log.is_some() || run.graph.samples.is_some(),
            ranks: run.graph.ranks.as_ref(),
            role,
            cursor: state.private.cursor.take(),
            indices: state.private.indices.clone(),
            state_index,
            context: Context::new(Some(&run.ancestry)),
            completed: Cell::new(0),
            game_tasks: Cell::new(0),
            game: GameThread::default(),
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
        self.role == Role::Game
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
        let (run, active_jobs) = (self.run, &self.run.shared.active_jobs);
        let nested = |job: &Ancestry| job.blocked_task_of(&run.ancestry).is_some();
        let has_own_tasks = || !run.game_inbox.is_empty() || run.has_tasks_bound_here();
        loop {
            run.abandon_events_if_asked();
            self.work(PriorityFilter::Everything, None);
            if self.release_held_finalize() || self.wait_for_workers() {
                continue;
            }
            self.report_completions();
            if run.is_over() {
                return;
            }
            if !active_jobs.help(PriorityFilter::Everything, nested, Some(&has_own_tasks))
                && !run.run_producers(|_| true)
            {
                run.ancestry.sleepers.idle(|| {
                    run.is_over()
                        || has_own_tasks()
                        || run.has_worker_tasks(PriorityFilter::Everything)
                        || run.has_events_to_abandon()
                        || active_jobs.has_work(PriorityFilter::Everything, nested)
                        || run.has_ready_producers(|_| true)
                });
            }
        }
    }

    /// Runs tasks until there is none to take, or the thread should leave.
    pub(super) fn work(&self, filter: PriorityFilter, should_leave: ShouldLeave<'_>) {
        let Some(mut node) = self.take(filter) else { return };
        self.help.set(Help::Given);
        loop {
            let mut released = Released::default();
            self.execute(node, &mut released);
            let stays = || should_leave.is_none_or(|should_leave| !should_leave());
            let Some(next) = released.next.or_else(|| stays().then(|| self.take(filter))?) else {
                return;
            };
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
        if let Some(ranks) = self.ranks
            && node.kind.needs_game_thread()
            && self.is_graph_task(node)
        {
            self.start_own_task(ranks, node);
        }
        self.prefetch_dependents(node);
        self.context.task.set(RunningTask { index: node.index, urgency: node.urgency() });
        self.context.background.set(node.priority == Priority::Background);
        if self.is_timed {
            self.call_timed(node);
        } else {
            self.call(node);
        }
        if !sealed {
            node.mark_returned();
        }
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
        self.complete_with_extended(node, released);
        self.announce(released);
    }

    /// Whether the thread may go straight on to a dependent, with nothing more urgent to look for.
    #[inline(always)]
    fn may_continue(&self) -> bool {
        let has_choices = self.is_debugged || self.run.uses(uses::PRIORITIES);
        !has_choices
            && match self.role {
                Role::Game => !self.has_game_tasks(),
                Role::Helper => true,
                Role::Named => false,
            }
    }

    #[inline(always)]
    fn call(&self, node: NodeRef) -> Outcome {
        let skipped = node.failed.load(Relaxed) || self.run.is_cancelled();
        if skipped { self.skip(node) } else { self.run_closure(node) }
    }

    /// A task that can be extended is sampled up to its completion, since its dependents wait for that.
    #[inline(never)]
    fn call_timed(&self, node: NodeRef) {
        let samples = self.samples_of(node);
        if let Some(samples) = samples.filter(|_| !self.sealed) {
            samples.start(node.index);
        }
        let start = Instant::now();
        let outcome = self.call(node);
        if let Some(samples) = samples.filter(|_| self.sealed && outcome == Outcome::Ran) {
            samples.add_sample(node.index, start.elapsed());
        }
        if let Some(log) = self.log() {
            log.ran(node, start, outcome, self.run);
        }
    }

    /// Where the task's time goes, if it is a graph's task and the run is sampled.
    #[inline(always)]
    pub(super) fn samples_of(&self, node: NodeRef) -> Option<&crate::ranking::Costs> {
        if self.is_timed && self.is_graph_task(node) { self.run.graph.samples } else { None }
    }

    #[inline(always)]
    pub(super) fn is_graph_task(&self, node: NodeRef) -> bool {
        (node.index as usize) < self.graph_tasks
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
        if !(self.run.graph.keeps_closures && self.is_graph_task(node)) {
            // SAFETY: the closure has not been run, this thread has claimed the task, and only the
            // game thread is ever offered game-thread tasks.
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

    /// Wakes threads for new worker tasks. The run is registered with its first shared task, so one
    /// that shares nothing costs other threads nothing.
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
        let register = || {
            // SAFETY: the runner holds the registration, and `Run::execute` drops the runner.
            (run.shared.workers.count() > 0).then(|| unsafe { run.register() })?
        };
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
        // The run cannot end while this thread is visiting it, so it is still there to be notified.
        self.run.notify_own_waiters();
    }
}
