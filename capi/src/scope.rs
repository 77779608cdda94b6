//! Tasks that are spawned as a run goes on.
//!
//! A scope belongs to one thread for the length of one callback, so the host is given no handle to
//! it: it is kept in a thread-local. Every exported call [hides](ScopeGuard::hide) it, because the
//! call may run other tasks on this thread, and they must not spawn into the caller's scope.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use framewright::jobs::{Scope, Task, TaskDesc};
use parking_lot::Mutex;

use crate::arguments::{array, non_null};
use crate::callback::FwCallback;
use crate::handle::Handle;
use crate::ids::FwTaskId;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Out, Result, call, returning_optional};
use crate::task::{CheckedTask, FwTaskDesc, FwTaskKind, TaskIds};
use crate::thread_state::{ScopeGuard, current_scope};

/// Hides the lifetimes of a scope.
trait Spawner {
    fn spawn(&self, task: CheckedTask<'_>) -> Result<FwTaskId>;
    fn wait(&self, tasks: &[FwTaskId]) -> Result;
    fn extend_until(&self, task: FwTaskId) -> Result;
}

/// The scope of one running callback.
struct LiveScope<'a, 's, 'env> {
    scope: &'a Scope<'s, 'env>,
    /// Shared by all the tasks of one `fw_scope_run`.
    ids: Arc<Mutex<TaskIds<Task<'s>>>>,
}

impl LiveScope<'_, '_, '_> {
    /// Runs `callback` with this as the thread's scope.
    fn enter(self, callback: impl FnOnce()) {
        let spawner: &dyn Spawner = &self;
        let _guard = ScopeGuard::set(ptr::from_ref(&spawner).cast());
        callback();
    }
}

impl<'s, 'env> Spawner for LiveScope<'_, 's, 'env> {
    fn spawn(
        &self,
        CheckedTask { name, kind, priority, after, thread, work }: CheckedTask<'_>,
    ) -> Result<FwTaskId> {
        let (after, ids) = (self.ids.lock().find_all(after), self.ids.clone());
        let after = after?;
        let desc = TaskDesc::new(name).after(&after).priority(priority);
        let run = move |scope: &Scope<'s, 'env>| LiveScope { scope, ids }.enter(|| work.run());
        let task = match (thread, kind) {
            (Some(thread), _) => self.scope.on_thread(&thread, desc, run),
            (None, FwTaskKind::Worker) => self.scope.worker(desc, run),
            (None, FwTaskKind::Game) => self.scope.game(desc, |scope| run(scope)),
            (None, FwTaskKind::Finalize) => self.scope.finalize(desc, |scope| run(scope)),
        };
        Ok(self.ids.lock().add(task))
    }

    fn wait(&self, tasks: &[FwTaskId]) -> Result {
        let tasks = self.ids.lock().find_all(tasks)?;
        Ok(self.scope.wait_all(&tasks)?)
    }

    fn extend_until(&self, task: FwTaskId) -> Result {
        let task = self.ids.lock().find(task)?;
        self.scope.extend_until(task);
        Ok(())
    }
}

/// The scope of the callback that is making the present call. Take it before the call hides it, and
/// keep it no longer than the call.
fn current<'a>() -> Option<&'a dyn Spawner> {
    // SAFETY: only `enter` sets a pointer other than null. It points at a `&dyn Spawner` in that
    // call's frame, which is further up this thread's stack for as long as the pointer is set.
    unsafe { current_scope().cast::<&dyn Spawner>().as_ref() }.copied()
}

fn in_scope(scope: Option<&dyn Spawner>) -> Result<&dyn Spawner> {
    scope.ok_or_else(|| {
        FwStatus::Invalid
            .because("only the body of fw_scope_run and the tasks that it spawns can call this")
    })
}

/// Calls `body`, with this thread as the game thread, and returns when it and all that it has spawned are complete.
/// `body` and the spawned tasks may call the fw_scope_ functions below.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_run(
    scheduler: Option<&FwScheduler>,
    body: FwCallback,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let body = non_null(body, "body")?;
        Ok(FwScheduler::shared(scheduler)?.scope(|scope| {
            let live = LiveScope { scope, ids: Arc::new(Mutex::new(TaskIds::new())) };
            // SAFETY: the host promises that `body` can be called with `user`, on the calling
            // thread and during this call.
            live.enter(|| unsafe { body(user) });
        })?)
    })
}

/// Spawns a task, whose id lasts as long as the scope. One for the game thread runs when that waits for it, or after
/// the scope's body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_spawn(desc: *const FwTaskDesc, task: Out<FwTaskId>) -> FwStatus {
    let scope = current();
    returning_optional(task, || {
        // SAFETY: the host promises that `desc` is null or valid, as are the pointers in it.
        let checked = unsafe { CheckedTask::read(desc) }?;
        in_scope(scope)?.spawn(checked)
    })
}

/// Blocks until these tasks are complete, and meanwhile runs only what they need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_wait(tasks: *const FwTaskId, count: usize) -> FwStatus {
    let scope = current();
    // SAFETY: the host promises that `tasks` is null or has `count` ids.
    call(|| in_scope(scope)?.wait(unsafe { array(tasks, count, "tasks") }?))
}

/// Says, without blocking, that the calling task is not complete until `task` is.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_extend_until(task: FwTaskId) -> FwStatus {
    let scope = current();
    call(|| in_scope(scope)?.extend_until(task))
}
