//! Tasks that are spawned as a run goes on.

use std::ffi::{c_char, c_void};

use framewright::jobs::Priority;

use crate::arguments::{array, non_null, text};
use crate::callback::FwCallback;
use crate::event::FwEvent;
use crate::handle::Handle;
use crate::ids::FwTaskId;
use crate::scheduler::FwScheduler;
use crate::scope_tasks::{CallersScope, ScopeIds};
use crate::status::{FwStatus, Out, call, returning, returning_optional};
use crate::task::{CheckedTask, FwTaskDesc};

/// Calls `body`, with this thread as the game thread, and returns when it and all that it has spawned are complete.
/// `body` and the spawned tasks may call the fw_scope_ functions below.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_run(
    scheduler: Option<&FwScheduler>,
    body: FwCallback,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let (body, scheduler) = (non_null(body, "body")?, FwScheduler::shared(scheduler)?);
        let ids = scheduler.spare_ids.lock().pop().unwrap_or_else(|| ScopeIds::new(None));
        // SAFETY: ids are spare only between runs. The host promises that `body` can be called with
        // `user`, on the calling thread and during this call.
        let outcome = scheduler.scope(|scope| unsafe { ids.begin(scope, || body(user)) });
        scheduler.spare_ids.lock().push(ids);
        Ok(outcome?)
    })
}

/// Spawns a task, whose id lasts as long as the scope. One for the game thread runs when that waits for it, or after
/// the scope's body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_spawn(desc: *const FwTaskDesc, task: Out<FwTaskId>) -> FwStatus {
    let scope = CallersScope::take();
    returning_optional(task, || {
        // SAFETY: the host promises that `desc` is null or valid, as are the pointers in it.
        let checked = unsafe { CheckedTask::read(desc) }?;
        scope.with(|it| it.spawn(checked))
    })
}

/// Adds a task that is complete once `event` has fired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_add_event(
    name: *const c_char,
    event: Option<&FwEvent>,
    task: Out<FwTaskId>,
) -> FwStatus {
    let scope = CallersScope::take();
    returning_optional(task, || {
        // SAFETY: the host promises that `name` is null or a string that ends in a zero.
        let (name, event) = (unsafe { text(name, "name") }?, FwEvent::get(event)?);
        scope.with(|it| Ok(it.add(it.scope.event(name, &event))))
    })
}

/// Within a graph's task: adds a task that is complete once another task of that graph is. The running one is not
/// complete before then.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_add_graph_task(graph_task: FwTaskId, task: Out<FwTaskId>) -> FwStatus {
    let scope = CallersScope::take();
    returning(task, || {
        scope.with(|it| Ok(it.add(it.scope.graph_task(it.find_in_graph(graph_task)?))))
    })
}

/// Blocks until these tasks are complete, and meanwhile runs only what they need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_wait(tasks: *const FwTaskId, count: usize) -> FwStatus {
    let scope = CallersScope::take();
    call(|| {
        scope.with(|it| {
            // SAFETY: the host promises that `tasks` is null or has `count` ids.
            let ids = unsafe { array(tasks, count, "tasks") }?;
            Ok(it.with_tasks(ids, Priority::Normal, |tasks| it.scope.wait_all(tasks))??)
        })
    })
}

/// Whether a task has run or been skipped, and what it was extended by is complete too.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_is_complete(task: FwTaskId, is_complete: Out<bool>) -> FwStatus {
    let scope = CallersScope::take();
    returning(is_complete, || scope.with(|it| Ok(it.find(task)?.is_complete())))
}

/// Says, without blocking, that the calling task is not complete until `task` is.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_extend_until(task: FwTaskId) -> FwStatus {
    let scope = CallersScope::take();
    call(|| scope.with(|it| it.find(task).map(|task| it.scope.extend_until(task))))
}

/// Skips every task that has not started, and ends the run with FW_STATUS_CANCELLED: once `event` has fired, or with
/// null at once.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_cancel(event: Option<&FwEvent>) -> FwStatus {
    let scope = CallersScope::take();
    call(|| {
        scope.with(|it| {
            match event {
                Some(_) => it.scope.cancel_on(&FwEvent::get(event)?),
                None => it.scope.cancel(),
            }
            Ok(())
        })
    })
}

/// Whether the run was cancelled. A long task can ask, and return early.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_is_cancelled(is_cancelled: Out<bool>) -> FwStatus {
    let scope = CallersScope::take();
    returning(is_cancelled, || scope.with(|it| Ok(it.scope.is_cancelled())))
}
