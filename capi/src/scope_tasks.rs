//! The scope of a running callback, in which it can spawn tasks and wait for them.
//!
//! A scope belongs to one thread for the length of one callback, so the host is given no handle to
//! it: it is kept in a thread-local. Every exported call [hides](ScopeGuard::hide) it, because the
//! call may run other tasks on this thread, and they must not spawn into the caller's scope.

use std::mem::transmute;
use std::ptr;
use std::sync::Arc;

use framewright::jobs::{Priority, Scope, Task, TaskDesc, TaskId};
use parking_lot::Mutex;

use crate::ids::FwTaskId;
use crate::status::{FwStatus, Result};
use crate::task::{CheckedTask, FwTaskKind, TaskIds};
use crate::thread_state::{ScopeGuard, current_scope};

/// The ids that one run of a scope, or of a graph's task, has given out. It is used again for later
/// runs, so that spawning allocates nothing.
pub(crate) struct ScopeIds {
    /// The tasks' true lifetime is that of the run.
    spawned: Mutex<TaskIds<Task<'static>>>,
    /// The ids of the graph, if this is for one of its tasks.
    graph: Option<Arc<Mutex<TaskIds<TaskId>>>>,
}

impl ScopeIds {
    pub(crate) fn new(graph: Option<Arc<Mutex<TaskIds<TaskId>>>>) -> Arc<Self> {
        Arc::new(Self { spawned: Mutex::new(TaskIds::new()), graph })
    }

    /// Runs the first callback of a run, with `scope` as the thread's scope.
    ///
    /// # Safety
    ///
    /// The last run that used these ids is over.
    pub(crate) unsafe fn begin(self: &Arc<Self>, scope: &Scope<'_, '_>, callback: impl FnOnce()) {
        self.spawned.lock().clear();
        LiveScope { scope, ids: self }.enter(callback);
    }
}

/// The scope of one running callback.
pub(crate) struct LiveScope<'a, 's, 'env> {
    pub(crate) scope: &'a Scope<'s, 'env>,
    ids: &'a Arc<ScopeIds>,
}

/// How many prerequisites are gathered on the stack at a time.
const GATHERED: usize = 64;

impl<'s, 'env> LiveScope<'_, 's, 'env> {
    fn enter(self, callback: impl FnOnce()) {
        let _guard = ScopeGuard::set(ptr::from_ref(&self).cast());
        callback();
    }

    pub(crate) fn add(&self, task: Task<'s>) -> FwTaskId {
        // SAFETY: only the lifetime changes, and `find` changes it back.
        self.ids.spawned.lock().add(unsafe { transmute::<Task<'s>, Task<'static>>(task) })
    }

    /// The ids were cleared when this run began, so the task is one of this run's.
    pub(crate) fn find(&self, id: FwTaskId) -> Result<Task<'s>> {
        let task = self.ids.spawned.lock().find(id)?;
        // SAFETY: only the lifetime changes, back to what it was.
        Ok(unsafe { transmute::<Task<'static>, Task<'s>>(task) })
    }

    pub(crate) fn find_in_graph(&self, id: FwTaskId) -> Result<TaskId> {
        let outside = || FwStatus::Invalid.because("the calling task does not belong to a graph");
        self.ids.graph.as_ref().ok_or_else(outside)?.lock().find(id)
    }

    /// Calls `work` with tasks that are complete once those of `ids` are. Where those are too many
    /// for the stack, empty tasks stand for the earlier ones.
    pub(crate) fn with_tasks<R>(
        &self,
        ids: &[FwTaskId],
        priority: Priority,
        work: impl FnOnce(&[Task<'s>]) -> R,
    ) -> Result<R> {
        let Some((&first, rest)) = ids.split_first() else { return Ok(work(&[])) };
        // A stale id must be found before anything is spawned.
        rest.iter().skip(GATHERED - 1).try_for_each(|&id| self.find(id).map(drop))?;
        let (mut tasks, mut count) = ([self.find(first)?; GATHERED], 1);
        for &id in rest {
            if count == GATHERED {
                let join = TaskDesc::new("join").after(&tasks).priority(priority);
                (tasks[0], count) = (self.scope.worker(join, |_| {}), 1);
            }
            tasks[count] = self.find(id)?;
            count += 1;
        }
        Ok(work(&tasks[..count]))
    }

    pub(crate) fn spawn(&self, task: CheckedTask<'_>) -> Result<FwTaskId> {
        let CheckedTask { name, kind, priority, after, thread, reads, writes, work, .. } = task;
        if !(reads.is_empty() && writes.is_empty()) {
            return Err(FwStatus::Invalid.because("only a graph's tasks have `reads` and `writes`"));
        }
        let ids = self.ids.clone();
        let run =
            move |scope: &Scope<'s, 'env>| LiveScope { scope, ids: &ids }.enter(|| work.run());
        let task = self.with_tasks(after, priority, |after| {
            let desc = TaskDesc::new(name).after(after).priority(priority);
            match (thread, kind) {
                (Some(thread), _) => self.scope.on_thread(&thread, desc, run),
                (None, FwTaskKind::Worker) => self.scope.worker(desc, run),
                (None, FwTaskKind::Game) => self.scope.game(desc, move |scope| run(scope)),
                (None, FwTaskKind::Finalize) => self.scope.finalize(desc, move |scope| run(scope)),
            }
        })?;
        Ok(self.add(task))
    }
}

/// The scope that a callback had when it made the present call, which then hides it.
#[derive(Clone, Copy)]
pub(crate) struct CallersScope(*const ());

impl CallersScope {
    /// Take it before the call begins, and keep it no longer than the call.
    pub(crate) fn take() -> Self {
        Self(current_scope())
    }

    pub(crate) fn with<R>(
        self,
        work: impl FnOnce(&LiveScope<'_, '_, '_>) -> Result<R>,
    ) -> Result<R> {
        // SAFETY: only `enter` sets a pointer other than null. It points at a `LiveScope` in that
        // call's frame, which is further up this thread's stack. `work` accepts any lifetimes.
        match unsafe { self.0.cast::<LiveScope<'_, '_, '_>>().as_ref() } {
            Some(scope) => work(scope),
            None => Err(FwStatus::Invalid.because(
                "only the body of fw_scope_run, a graph's task with `spawns`, and the tasks that those spawn can call this",
            )),
        }
    }
}
