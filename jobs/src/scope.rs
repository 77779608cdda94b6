//! Live spawning: tasks that start while more are still being added.
//!
//! # Why tasks can borrow
//!
//! A closure must outlive `'s`, a lifetime that the body cannot name and so knows only to outlast
//! itself, and `scope` returns only once every closure has been run or dropped. `'s` is invariant
//! and new for each scope, so a [`Task`] can reach neither another scope nor the code after it.
//!
//! A [`Scope`] points to its thread's runner, which is on that thread's stack for as long as the
//! task's closure runs. Most closures only borrow their scope for that time. A graph's
//! [`live`](crate::live) task owns its scope, and could hand it to a task that runs later. So every
//! use checks that the closure has not returned. `!Send` decides only which thread can use a scope.

use crate::error::{RunError, WaitError};
use crate::executor::event::Event;
use crate::executor::named_thread::NamedThread;
use crate::executor::node::{self, Header, NodeRef};
use crate::executor::scheduler::Scheduler;
use crate::executor::{MAX_NAMED_THREADS, Run, RunGraph, Runner};
use crate::task::TaskId;
use crate::task::{Priority, TaskDesc, TaskKind};
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

type Invariant<'a> = PhantomData<fn(&'a ()) -> &'a ()>;

/// A task that was spawned in a [`Scope`], to wait for or to name as a prerequisite.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Task<'s>(NodeRef, Invariant<'s>);

impl Task<'_> {
    /// Whether the task has run or been skipped, and its extensions are complete too.
    pub fn is_complete(self) -> bool {
        self.0.is_complete()
    }
}

/// One thread's way to add tasks to a run, and to wait for them.
///
/// Each task is handed its own, because a scope belongs to its thread. Tasks can borrow anything
/// that lives for `'env`.
///
/// # Panics
///
/// Its methods panic if the closure that it was given to has returned.
pub struct Scope<'s, 'env: 's> {
    runner: NonNull<Runner<'static>>,
    /// The running task. The scope's body is none.
    task: Option<NodeRef>,
    /// The graph's task that this one is, or descends from.
    parent: Option<NodeRef>,
    lifetimes: PhantomData<(Invariant<'s>, Invariant<'env>, &'s &'env ())>,
}

/// The [`Scope`] of the game thread, whose game and finalize tasks need not be `Send`.
#[derive(Debug)]
pub struct GameScope<'s, 'env: 's>(Scope<'s, 'env>);

impl Scheduler {
    /// Calls `body` on this thread, which becomes the game thread, and returns once it and every
    /// task that was spawned are complete. Worker tasks start at once. Game tasks run when the game
    /// thread waits for them, or after `body`.
    ///
    /// If `body` panics, tasks that have not started are skipped and the panic goes on.
    ///
    /// ```
    /// # use framewright_jobs::{Scheduler, TaskDesc};
    /// # let scheduler = Scheduler::new(1)?;
    /// let (mut left, mut right) = (0, 0);
    /// scheduler.scope(|scope| {
    ///     let a = scope.worker("left", |_| left = (0..100).sum());
    ///     let b = scope.worker("right", |_| right = (100..200).sum());
    ///     scope.game(TaskDesc::new("report").after(&[a, b]), |_| println!("both are done"));
    /// })?;
    /// assert_eq!(left + right, 19_900);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn scope<'env, R>(
        &self,
        body: impl for<'s> FnOnce(&GameScope<'s, 'env>) -> R,
    ) -> Result<R, RunError> {
        // SAFETY: the scope is lent to `body` alone, during the run.
        let start =
            |runner: &Runner<'_>| body(&GameScope(unsafe { Scope::new(runner, None, None) }));
        let graph = RunGraph { trace: self.shared().tracer.collector(), ..RunGraph::default() };
        Run::execute(self, graph, start, |_| {})
    }
}

impl<'s, 'env> Scope<'s, 'env> {
    /// # Safety
    ///
    /// `task` is what `runner` is running. With none, the scope is gone before `runner` is. `'s`
    /// lasts until `parent`, or with none the run, is complete.
    #[inline(always)]
    pub(crate) unsafe fn new(
        runner: &Runner<'_>,
        task: Option<NodeRef>,
        parent: Option<NodeRef>,
    ) -> Self {
        Self { runner: NonNull::from(runner).cast(), task, parent, lifetimes: PhantomData }
    }

    #[inline(always)]
    fn runner(&self) -> &Runner<'_> {
        assert!(
            !self.task.is_some_and(|task| task.has_returned()),
            "a task's scope was used after its closure had returned"
        );
        // SAFETY: a scope is neither `Send` nor `Sync`, so this is the thread that runs its closure.
        // That has not returned, so the runner that called it is further up this thread's stack.
        unsafe { self.runner.cast().as_ref() }
    }

    /// Spawns a task for any thread.
    #[inline]
    pub fn worker<'a, F>(&self, desc: impl Into<TaskDesc<'a, Task<'s>>>, work: F) -> Task<'s>
    where
        's: 'a,
        F: FnOnce(&Scope<'s, 'env>) + Send + 's,
    {
        self.spawn(desc.into(), (TaskKind::Worker, 0), work)
    }

    /// Spawns a task that only `thread` runs.
    pub fn on_thread<'a, F>(
        &self,
        thread: &NamedThread,
        desc: impl Into<TaskDesc<'a, Task<'s>>>,
        work: F,
    ) -> Task<'s>
    where
        's: 'a,
        F: FnOnce(&Scope<'s, 'env>) + Send + 's,
    {
        let (desc, runner) = (desc.into(), self.runner());
        let Some(number) = runner.run.bind(thread) else {
            let task = desc.name.to_owned();
            runner.run.cancel(RunError::TooManyThreads { task, limit: MAX_NAMED_THREADS });
            // The run is cancelled, so this only drops the closure.
            return self.worker(desc, work);
        };
        runner.register_for_outside_work();
        self.spawn(desc, (TaskKind::Bound, number), work)
    }

    /// Spawns a task for the game thread.
    #[inline]
    pub fn game<'a, F>(&self, desc: impl Into<TaskDesc<'a, Task<'s>>>, work: F) -> Task<'s>
    where
        's: 'a,
        F: FnOnce(&GameScope<'s, 'env>) + Send + 's,
    {
        self.spawn_for_game_thread(desc.into(), TaskKind::Game, work)
    }

    /// Spawns a game-thread task that publishes workers' results. Unlike a graph's, it runs as soon
    /// as it is ready.
    #[inline]
    pub fn finalize<'a, F>(&self, desc: impl Into<TaskDesc<'a, Task<'s>>>, work: F) -> Task<'s>
    where
        's: 'a,
        F: FnOnce(&GameScope<'s, 'env>) + Send + 's,
    {
        self.spawn_for_game_thread(desc.into(), TaskKind::Finalize, work)
    }

    /// A task that is complete once `event` has fired.
    pub fn event(&self, name: &str, event: &Event) -> Task<'s> {
        let (kind, priority) = (TaskKind::Event, Priority::Normal);
        let header = Header { name, kind, priority, thread: 0, call: node::do_nothing };
        let node = self.runner().spawn(header, &[], self.parent, ());
        self.runner().await_event(event, Some(node));
        Task(node, PhantomData)
    }

    /// From inside a graph's task: a task that is complete once the graph's task `id` is. The
    /// running graph task is not complete before then, and fails if that one does.
    pub fn graph_task(&self, id: TaskId) -> Task<'s> {
        let runner = self.runner();
        let Some(target) = runner.run.graph.node(id) else {
            let user = self.task.as_ref().map_or("scope", |task| task.name()).to_owned();
            runner.run.cancel(RunError::Foreign { user });
            return self.worker("unknown task", |_| {});
        };
        // A stand-in, so that a task of the graph is only ever needed through an extension, which
        // is checked for cycles.
        self.worker("graph_task", move |scope| scope.extend_until_node(target))
    }

    /// Blocks until `task` is complete, and meanwhile runs only what `task` needs.
    pub fn wait(&self, task: Task<'s>) -> Result<(), WaitError> {
        self.runner().wait(self.task, task.0)
    }

    /// Blocks until all `tasks` are complete, and meanwhile runs only what they need.
    pub fn wait_all(&self, tasks: &[Task<'s>]) -> Result<(), WaitError> {
        let tasks = &tasks[tasks.iter().take_while(|task| task.0.has_succeeded()).count()..];
        match tasks {
            [] => Ok(()),
            &[task] => self.wait(task),
            _ => self.wait(self.worker(TaskDesc::new("wait for all").after(tasks), |_| {})),
        }
    }

    /// Makes the running task complete only once `task` is, without blocking. If `task` fails, so
    /// does this one. In the scope's body it does nothing, as a scope outlasts all its tasks anyway.
    ///
    /// Like a wait, it looks for a cycle through every incomplete task that `task` needs.
    pub fn extend_until(&self, task: Task<'s>) {
        self.extend_until_node(task.0);
    }

    fn extend_until_node(&self, node: NodeRef) {
        if let Some(running) = self.task {
            self.runner().extend(running, node);
        }
    }

    /// Skips every task that has not started, and ends the run with [`RunError::Cancelled`].
    pub fn cancel(&self) {
        self.runner().run.cancel(RunError::Cancelled);
    }

    /// [Cancels](Self::cancel) the run if `event` fires, which any thread can make it do.
    pub fn cancel_on(&self, event: &Event) {
        self.runner().await_event(event, None);
    }

    /// Whether the run was cancelled. A long task can ask, and return early.
    pub fn is_cancelled(&self) -> bool {
        self.runner().run.is_cancelled()
    }

    /// The scheduler, for parallel loops inside a task.
    pub fn scheduler(&self) -> &Scheduler {
        self.runner().run.scheduler
    }

    #[inline(always)]
    fn spawn_for_game_thread<F>(
        &self,
        desc: TaskDesc<'_, Task<'s>>,
        kind: TaskKind,
        work: F,
    ) -> Task<'s>
    where
        F: FnOnce(&GameScope<'s, 'env>) + 's,
    {
        self.spawn(desc, (kind, 0), |scope| work(&GameScope(Scope { ..*scope })))
    }

    /// `F` is `Send`, or both the kind and this thread are the game thread's.
    #[inline(always)]
    fn spawn<F>(&self, desc: TaskDesc<'_, Task<'s>>, place: (TaskKind, u8), work: F) -> Task<'s>
    where
        F: FnOnce(&Scope<'s, 'env>) + 's,
    {
        // SAFETY: `Task` is a transparent wrapper of `NodeRef`.
        let after =
            unsafe { std::slice::from_raw_parts(desc.after.as_ptr().cast(), desc.after.len()) };
        let header = self.header::<F>(desc, place);
        Task(self.runner().spawn(header, after, self.parent, (work, self.parent)), PhantomData)
    }

    /// The header of a node whose closure is an `F` and the scope's `parent`.
    #[inline(always)]
    fn header<'a, F: FnOnce(&Self)>(
        &self,
        TaskDesc { name, priority, .. }: TaskDesc<'a, Task<'s>>,
        (kind, thread): (TaskKind, u8),
    ) -> Header<'a> {
        let priority = priority.or(self.task.map(|spawner| spawner.priority)).unwrap_or_default();
        Header { name, kind, priority, thread, call: Self::call::<F> }
    }

    /// # Safety
    ///
    /// That of [`Call`](node::Call), for a node made from `header::<F>`.
    unsafe fn call<F: FnOnce(&Self)>(node: NodeRef, runner: Option<&Runner<'_>>) {
        // SAFETY: the closure is there, and is taken this once.
        let (work, parent) = unsafe { node.closure::<(F, Option<NodeRef>)>().read() };
        if let Some(runner) = runner {
            profiling::scope!("task", node.name());
            // SAFETY: lent to `work` alone, with the `'s` and parent of the scope that spawned it.
            work(&unsafe { Self::new(runner, Some(node), parent) });
        }
    }
}

impl<'s, 'env> GameScope<'s, 'env> {
    /// Spawns a task for the game thread.
    #[inline]
    pub fn game<'a, F>(&self, desc: impl Into<TaskDesc<'a, Task<'s>>>, work: F) -> Task<'s>
    where
        's: 'a,
        F: FnOnce(&GameScope<'s, 'env>) + 's,
    {
        self.0.spawn_for_game_thread(desc.into(), TaskKind::Game, work)
    }

    /// Spawns a game-thread task that publishes workers' results. Unlike a graph's, it runs as soon
    /// as it is ready.
    #[inline]
    pub fn finalize<'a, F>(&self, desc: impl Into<TaskDesc<'a, Task<'s>>>, work: F) -> Task<'s>
    where
        's: 'a,
        F: FnOnce(&GameScope<'s, 'env>) + 's,
    {
        self.0.spawn_for_game_thread(desc.into(), TaskKind::Finalize, work)
    }

    /// For the runtime's concurrent ticks, which learn their own order: spawns a worker task that has
    /// no prerequisites. Among tasks of its priority, workers take the lowest rank first, and then
    /// those with none. It gets none if `rank` is out of range or is that of a task that has not started.
    #[doc(hidden)]
    pub fn ranked_worker<F>(
        &self,
        name: &str,
        priority: Priority,
        rank: Option<usize>,
        work: F,
    ) -> Task<'s>
    where
        F: FnOnce(&Scope<'s, 'env>) + Send + 's,
    {
        let desc = TaskDesc::new(name).priority(priority);
        let Some(rank) = rank.filter(|_| self.0.parent.is_none()) else {
            return self.worker(desc, work);
        };
        let header = self.0.header::<F>(desc, (TaskKind::Worker, 0));
        Task(self.0.runner().spawn_ranked(header, rank, (work, self.0.parent)), PhantomData)
    }

    /// Says, before the first spawn, that the tasks are too small to be worth waking a worker for.
    /// They then run on this thread, when it waits or after the body. If they prove slow, that is
    /// noticed within 64 tasks and the rest are shared.
    pub fn hint_trivial(&self) {
        self.0.runner().keep_while_trivial();
    }
}

impl<'s, 'env> std::ops::Deref for GameScope<'s, 'env> {
    type Target = Scope<'s, 'env>;

    #[inline]
    fn deref(&self) -> &Scope<'s, 'env> {
        &self.0
    }
}

impl fmt::Debug for Task<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Task").field(&self.0.name()).finish()
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = self.task.as_ref().map(|task| task.name());
        formatter.debug_struct("Scope").field("task", &task).finish_non_exhaustive()
    }
}
