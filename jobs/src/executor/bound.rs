//! A run's tasks that are bound to named threads.
//!
//! Each named thread that a run uses has queues in it, which any thread fills under a lock of their
//! own. The named thread empties them, in whichever role it is working for the run. Once it has
//! detached, or the run is cancelled, any thread may, since the tasks will only be skipped.

use super::named_thread::NamedThread;
use super::node::{Node, NodeRef};
use super::run::uses;
use super::runner::Role;
use super::storage::Queues;
use super::take::PRIORITIES;
use super::wait::DependencyClosure;
use super::{Run, Runner};
use crate::ranking::{RankBlock, ReadySet};
use crate::sync::{Acquire, AtomicPtr, AtomicUsize, Mutex, Relaxed, Release};
use crate::task::TaskKind;
use crate::threads::active_jobs::PriorityFilter;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

/// The most named threads that one run can use.
pub(crate) const MAX_NAMED_THREADS: usize = if cfg!(loom) { 1 } else { 8 };

#[derive(Default)]
pub(super) struct BoundTasks {
    queues: [BoundQueue; MAX_NAMED_THREADS],
    /// How many of `queues` have a thread. It rises only with `binding` locked.
    count: AtomicUsize,
    binding: Mutex<()>,
    /// What the game thread's innermost wait is for, or null if that is not a task's wait.
    game_thread_awaits: AtomicPtr<Node>,
}

/// One named thread's ready tasks.
#[derive(Default)]
pub(super) struct BoundQueue {
    thread: OnceLock<NamedThread>,
    ready: Queues,
    /// A ranked graph's own tasks, by priority, which go here and not into `ready`.
    ranked: [ReadySet; 3],
    /// Whoever holds this owns `ready`, and so may push to it.
    pushing: Mutex<()>,
    /// What the thread's innermost wait in this run is for, or null.
    awaits: AtomicPtr<Node>,
}

impl BoundQueue {
    pub(super) fn thread(&self) -> &NamedThread {
        self.thread.get().expect("a queue is counted only once it has a thread")
    }

    fn has_tasks(&self) -> bool {
        PRIORITIES.into_iter().any(|priority| !self.ready[priority].is_empty())
            || self.ranked.iter().any(|set| set.first().is_some())
    }
}

impl BoundTasks {
    #[inline(always)]
    pub(super) fn thread_count(&self) -> usize {
        self.count.load(Acquire)
    }

    pub(super) fn threads(&self) -> impl Iterator<Item = &BoundQueue> {
        self.queues[..self.thread_count()].iter()
    }

    pub(super) fn of(&self, node: NodeRef) -> &BoundQueue {
        &self.queues[usize::from(node.thread)]
    }

    /// Makes room for the tasks of a graph that uses so many threads.
    pub(super) fn reserve(&mut self, threads: usize, tasks: usize) {
        let sets = self.queues.iter_mut().take(threads).flat_map(|queue| &mut queue.ranked);
        sets.for_each(|set| set.reserve(tasks));
    }

    pub(super) fn clear(&mut self) {
        let count = self.count.swap(0, Relaxed);
        for queue in &mut self.queues[..count] {
            queue.ranked.iter_mut().for_each(ReadySet::clear);
            *queue =
                BoundQueue { ranked: std::mem::take(&mut queue.ranked), ..BoundQueue::default() };
        }
    }
}

impl Run<'_> {
    /// The number that this run's tasks know `thread` by, or `None` if the run has too many.
    pub(crate) fn bind(&self, thread: &NamedThread) -> Option<u8> {
        let bound = &self.storage.bound;
        let find = || bound.threads().position(|queue| queue.thread() == thread);
        let number = find().or_else(|| {
            let _binding = bound.binding.lock();
            find().or_else(|| {
                let number = bound.thread_count();
                bound.queues.get(number)?.thread.get_or_init(|| thread.clone());
                self.note_use(uses::NAMED_THREADS);
                bound.count.store(number + 1, Release);
                // SAFETY: the run unsubscribes from every thread in `bound` before it is dropped.
                unsafe { thread.subscribe(self, number) };
                Some(number)
            })
        });
        number.map(|number| number as u8)
    }

    /// Whether the calling thread may take tasks from `queue`.
    #[cold]
    pub(super) fn may_take_from(&self, queue: &BoundQueue) -> bool {
        queue.thread().is_current() || !queue.thread().is_attached() || self.is_cancelled()
    }

    fn queues_with_tasks_for_here(&self) -> impl Iterator<Item = &BoundQueue> {
        self.storage.bound.threads().filter(|queue| queue.has_tasks() && self.may_take_from(queue))
    }

    #[inline]
    pub(super) fn has_tasks_bound_here(&self) -> bool {
        self.uses(uses::NAMED_THREADS) && self.queues_with_tasks_for_here().next().is_some()
    }

    #[inline]
    pub(super) fn pop_task_bound_here(&self) -> Option<NodeRef> {
        let pop = |queue: &BoundQueue| {
            PRIORITIES.into_iter().find_map(|priority| {
                let ranked =
                    || Some(self.node_with_rank(queue.ranked[priority as usize].take_first()?));
                queue.ready[priority].pop().or_else(ranked)
            })
        };
        self.uses(uses::NAMED_THREADS).then(|| self.queues_with_tasks_for_here().find_map(pop))?
    }

    /// The thread states that the calling thread could help with: the workers', and its own if it is named.
    pub(super) fn states_for_helper(&self) -> impl Iterator<Item = usize> {
        let named = (self.storage.first_named..).zip(self.storage.bound.threads());
        let own = named.filter(|(_, queue)| queue.thread().is_current()).map(|(index, _)| index);
        (1..self.storage.first_named).chain(own)
    }

    /// Whether [`serve`](Self::serve) would find a task.
    pub(super) fn has_tasks_to_serve(&self, number: usize) -> bool {
        let storage = self.storage;
        storage.bound.queues[number].has_tasks()
            && !storage.thread(storage.first_named + number).held.load(Relaxed)
    }

    /// Runs the ready tasks of the calling thread, which is named thread `number`. Returns how many.
    pub(super) fn serve(&self, number: usize) -> usize {
        Runner::if_free(self, self.storage.first_named + number, Role::Named).map_or(0, |runner| {
            runner.enter(|| runner.work(PriorityFilter::Everything, None));
            runner.completed.get()
        })
    }
}

impl Runner<'_> {
    #[cold]
    pub(super) fn push_bound_task(&self, node: NodeRef) {
        let queue = self.run.storage.bound.of(node);
        if self.is_ranked(node) {
            queue.ranked[node.priority as usize].insert(RankBlock::of(node.rank.get()));
        } else {
            let _pushing = queue.pushing.lock();
            // SAFETY: the lock makes this thread the queue's only owner for the push.
            unsafe { queue.ready[node.priority].push(node, self.queue_memory()) };
        }
        // The thread may be waiting inside this run or a job above it, or idle outside.
        self.run.announce(0);
        queue.thread().notify();
    }

    /// Has a claimed task skipped if it is bound to a thread that has detached.
    #[inline(always)]
    pub(super) fn fail_if_detached(&self, node: NodeRef) {
        if node.kind != TaskKind::Bound {
            return;
        }
        std::hint::cold_path();
        let thread = self.run.storage.bound.of(node).thread();
        if !thread.is_attached() && !node.failed.swap(true, Relaxed) {
            self.run.fail(thread.detached_error(node.name()));
        }
    }

    /// Shows other threads that this one waits for `target` while `wait` runs.
    ///
    /// A scope's own body is not shown. No task lies beneath it, so its thread can run any task above
    /// it without harm, and it is better that it adopts one than that another thread does.
    pub(super) fn while_blocked_on<R>(
        &self,
        waiter: Option<NodeRef>,
        target: NodeRef,
        wait: impl FnOnce() -> R,
    ) -> R {
        if waiter.is_none() {
            return wait();
        }
        let bound = &self.run.storage.bound;
        let own_waits = || {
            let named = bound.threads().filter(|queue| queue.thread().is_current());
            let game = self.is_game_thread().then_some(&bound.game_thread_awaits);
            game.into_iter().chain(named.map(|queue| &queue.awaits))
        };
        let show = |target: *mut Node| {
            let shown = own_waits().map(|awaits| awaits.store(target, Release)).count();
            if shown > 0 && self.run.uses(uses::NAMED_THREADS) {
                self.run.notify_own_waiters();
            }
        };
        let outer = own_waits().next().map_or(ptr::null_mut(), |awaits| awaits.load(Relaxed));
        show(target.0.as_ptr());
        let result = wait();
        show(outer);
        result
    }

    /// Keeps two threads that wait for each other's bound tasks from waiting for ever.
    ///
    /// A ready task in `closure` may be bound to a thread that is blocked in a wait of its own. It
    /// cannot start until that wait ends, so this thread's wait needs whatever that one needs. If
    /// that includes a ready task that only this thread can run, the task joins `closure`.
    pub(super) fn adopt_tasks_that_blocked_threads_need(
        &self,
        waiter: Option<NodeRef>,
        closure: &mut DependencyClosure,
    ) {
        if !(self.run.uses(uses::NAMED_THREADS) && closure.ready.is_empty()) {
            return;
        }
        let bound = &self.run.storage.bound;
        let blocks = |node: NodeRef| {
            let awaits = match node.kind {
                TaskKind::Game | TaskKind::Finalize => &bound.game_thread_awaits,
                TaskKind::Bound => &bound.of(node).awaits,
                TaskKind::Worker | TaskKind::Event => return None,
            };
            let is_held_up = node.is_ready() && !self.may_run(node);
            NonNull::new(awaits.load(Acquire)).filter(|_| is_held_up).map(NodeRef)
        };
        let is_ours = |node: &NodeRef| !matches!(node.kind, TaskKind::Worker | TaskKind::Event);
        let needed = self.with_closure(|theirs| {
            let mut walked = None;
            closure.members.iter().find_map(|&held_up| {
                let target = blocks(held_up)?;
                if walked.replace(target) != Some(target) {
                    theirs.clear();
                    theirs.grow([target], self);
                }
                // The other thread will run a task that its own wait needs.
                if theirs.contains(held_up.index) {
                    return None;
                }
                let mut visited = 0;
                while let Some(&node) = theirs.members.get(visited) {
                    visited += 1;
                    theirs.grow(blocks(node), self);
                }
                theirs.ready.iter().copied().find(is_ours)
            })
        });
        // The task will run above the waiter, so the edge lets a wait for the waiter be found as a cycle.
        if let Some((waiter, needed)) = waiter.zip(needed) {
            self.add_awaited(waiter, needed);
        }
        closure.grow(needed, self);
    }
}
