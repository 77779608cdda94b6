//! Tasks that are spawned as a run goes on.
//!
//! A scope belongs to one thread for the length of one callback, so the host never holds one: the
//! thread knows its own. Every exported call [hides](Entered::none) it, since a call may run loops
//! and other tasks on this thread, whose callbacks must not act for the task below them.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use framewright::jobs::{Scope, Task, TaskDesc};
use parking_lot::Mutex;

use crate::arguments::{array, needed};
use crate::callback::FwCallback;
use crate::handle::Handle;
use crate::ids::FwTaskId;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Out, Result, call, offer};
use crate::task::{Declared, FwTaskDesc, FwTaskKind, TaskIds};

/// Hides the lifetimes of a scope.
trait Spawner {
    fn spawn(&self, task: Declared<'_>) -> Result<FwTaskId>;
    fn wait(&self, tasks: &[FwTaskId]) -> Result;
    fn extend_until(&self, task: FwTaskId) -> Result;
}

type Current = *const &'static dyn Spawner;

thread_local!(static CURRENT: Cell<Current> = const { Cell::new(ptr::null()) });

/// Puts back the thread's earlier scope when it is dropped.
pub(crate) struct Entered(Current);

impl Entered {
    #[inline]
    pub(crate) fn none() -> Self {
        Self(CURRENT.replace(ptr::null()))
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

struct Live<'a, 's, 'env> {
    scope: &'a Scope<'s, 'env>,
    ids: Arc<Mutex<TaskIds<Task<'s>>>>,
}

impl Live<'_, '_, '_> {
    fn enter(self, callback: impl FnOnce()) {
        let spawner: &dyn Spawner = &self;
        let _entered = Entered(CURRENT.replace(ptr::from_ref(&spawner).cast()));
        callback();
    }
}

impl<'s, 'env> Spawner for Live<'_, 's, 'env> {
    fn spawn(
        &self,
        Declared { name, kind, priority, after, work }: Declared<'_>,
    ) -> Result<FwTaskId> {
        let (after, ids) = (self.ids.lock().find_all(after), self.ids.clone());
        let after = after?;
        let about = TaskDesc::new(name).after(&after).priority(priority);
        let run = move |scope: &Scope<'s, 'env>| Live { scope, ids }.enter(|| work.run());
        let task = match kind {
            FwTaskKind::Worker => self.scope.worker(about, run),
            FwTaskKind::Game => self.scope.game(about, |scope| run(scope)),
            FwTaskKind::Finalize => self.scope.finalize(about, |scope| run(scope)),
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
    // SAFETY: `enter` is further up this thread's stack for as long as the pointer is set.
    unsafe { CURRENT.get().as_ref() }.copied()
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
        let body = needed(body, "body")?;
        Ok(FwScheduler::shared(scheduler)?.scope(|scope| {
            let live = Live { scope, ids: Arc::new(Mutex::new(TaskIds::new())) };
            // SAFETY: the header's contract.
            live.enter(|| unsafe { body(user) });
        })?)
    })
}

/// Spawns a task, whose id lasts as long as the scope. One for the game thread runs when that waits for it, or after
/// the scope's body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_spawn(desc: *const FwTaskDesc, task: Out<FwTaskId>) -> FwStatus {
    let scope = current();
    offer(task, || {
        // SAFETY: the header's contract.
        let declared = unsafe { Declared::read(desc) }?;
        in_scope(scope)?.spawn(declared)
    })
}

/// Blocks until these tasks are complete, and meanwhile runs only what they need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scope_wait(tasks: *const FwTaskId, count: usize) -> FwStatus {
    let scope = current();
    // SAFETY: the header's contract.
    call(|| in_scope(scope)?.wait(unsafe { array(tasks, count, "tasks") }?))
}

/// Says, without blocking, that the calling task is not complete until `task` is.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scope_extend_until(task: FwTaskId) -> FwStatus {
    let scope = current();
    call(|| in_scope(scope)?.extend_until(task))
}
