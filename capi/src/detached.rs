//! Background tasks that belong to no run, and so can outlast frames.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use framewright::jobs::{Detached, DetachedContext, Event, TaskDesc};
use parking_lot::RwLock;

use crate::arguments::{Choice, Growing, array, growing, non_null, optional_text};
use crate::callback::{FwCallback, User};
use crate::event::FwEvent;
use crate::handle::{Handle, handle};
use crate::named_thread::FwThread;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Out, Result, call, returning, returning_optional};
use crate::task::FwPriority;
use crate::thread_state::as_worker;

/// A task that runs in the background for as long as it likes.
pub struct FwDetached(RwLock<Unjoined>);
handle!(FwDetached, Unjoined, "detached task");

/// The task, until it is joined. A join writes only once the task is finished, so that other threads
/// can cancel the task meanwhile.
pub(crate) struct Unjoined(RwLock<Option<Detached<()>>>);

/// What a detached task can ask, for the length of its callback.
pub struct FwDetachedContext<'a>(&'a DetachedContext<'a>);

/// A detached task.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwDetachedDesc {
    pub size: u32,
    /// Orders detached tasks among themselves. Whatever it is, workers do a run's high and normal tasks first.
    pub priority: Choice<FwPriority>,
    /// What errors and traces call it, or null.
    pub name: *const c_char,
    /// The events that must fire before it starts. If one can no longer fire, the task is skipped.
    pub after: *const *mut FwEvent,
    pub after_count: usize,
    /// If set, the only thread that runs it.
    pub thread: *const FwThread,
    pub run: Option<unsafe extern "C" fn(context: *const FwDetachedContext<'_>, user: *mut c_void)>,
    pub user: *mut c_void,
    /// If set, it is called once when `user` is no longer needed, also if the task is refused or skipped.
    pub release: FwCallback,
}
growing!(FwDetachedDesc, fw_init_detached_desc);

fn unjoined<T>(task: Option<T>) -> Result<T> {
    task.ok_or_else(|| FwStatus::Invalid.because("the detached task has been joined"))
}

/// Starts a task that can outlive any run. With no workers, it runs when it is pumped or joined. `detached` may be
/// null, if you need no handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_detach(
    scheduler: Option<&FwScheduler>,
    desc: *const FwDetachedDesc,
    detached: Out<*mut FwDetached>,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `desc` is null or valid, as are the pointers in it.
        let (desc, user, name, after, thread) = unsafe {
            let desc = FwDetachedDesc::read(desc)?;
            let user = User::owned(desc.user, desc.release);
            let name = optional_text(desc.name, "name")?.unwrap_or("detached task");
            let events = array(desc.after, desc.after_count, "after")?.iter();
            let after: Result<Vec<Event>> =
                events.map(|event| FwEvent::get(event.as_ref())).collect();
            (desc, user, name, after?, FwThread::optional(desc.thread.as_ref())?)
        };
        let run = non_null(desc.run, "run")?;
        let work = move |context: &DetachedContext<'_>| {
            // SAFETY: the host gave `run` with this pointer, and allows it to be called on any thread.
            as_worker(|| unsafe { run(&FwDetachedContext(context), user.get()) });
        };
        let desc = TaskDesc::new(name).after(&after).priority(desc.priority.priority()?);
        let scheduler = FwScheduler::shared(scheduler)?;
        let task = match thread {
            Some(thread) => scheduler.detach_on_thread(&thread, desc, work),
            None => scheduler.detach_with(desc, work),
        };
        detached.write_with(|| FwDetached::create(Unjoined(RwLock::new(Some(task)))));
        Ok(())
    })
}

/// Frees the handle. The task runs on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_detached_destroy(detached: *mut FwDetached) -> FwStatus {
    // SAFETY: the host promises that `detached` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwDetached::destroy(detached) }
}

/// Whether fw_detached_join would return at once.
#[unsafe(no_mangle)]
pub extern "C" fn fw_detached_is_finished(
    detached: Option<&FwDetached>,
    is_finished: Out<bool>,
) -> FwStatus {
    returning(is_finished, || {
        Ok(FwDetached::shared(detached)?.0.read().as_ref().is_none_or(Detached::is_finished))
    })
}

/// Drops the task if it has not started, and otherwise asks it to stop.
#[unsafe(no_mangle)]
pub extern "C" fn fw_detached_cancel(detached: Option<&FwDetached>) -> FwStatus {
    call(|| {
        FwDetached::shared(detached).map(|task| task.0.read().iter().for_each(Detached::cancel))
    })
}

/// Makes an event that fires when the task returns, for other tasks or a run to wait for. It can no longer fire once
/// the task is skipped or cancelled. Destroy it with fw_event_destroy, which affects nothing that waits for it.
#[unsafe(no_mangle)]
pub extern "C" fn fw_detached_event(
    detached: Option<&FwDetached>,
    event: Out<*mut FwEvent>,
) -> FwStatus {
    returning(event, || {
        Ok(FwEvent::without_signal(
            unjoined(FwDetached::shared(detached)?.0.read().as_ref())?.event(),
        ))
    })
}

/// Waits for the task. If it has not started it runs here, after the detached tasks that it needs. One that was
/// skipped or dropped gives FW_STATUS_CANCELLED. A task is joined only once.
#[unsafe(no_mangle)]
pub extern "C" fn fw_detached_join(detached: Option<&FwDetached>) -> FwStatus {
    call(|| {
        let task = FwDetached::shared(detached)?;
        unjoined(task.0.read().as_ref())?.wait();
        let finished = task.0.write().take();
        Ok(unjoined(finished)?.join()?)
    })
}

/// Whether the running task was cancelled, or its scheduler is shutting down.
#[unsafe(no_mangle)]
pub extern "C" fn fw_detached_should_stop(context: Option<&FwDetachedContext<'_>>) -> bool {
    context.is_some_and(|context| context.0.should_stop())
}

/// Whether the running task is being pumped and the time is up. It can then detach the rest of its work and return.
#[unsafe(no_mangle)]
pub extern "C" fn fw_detached_is_out_of_time(context: Option<&FwDetachedContext<'_>>) -> bool {
    context.is_some_and(|context| context.0.is_out_of_time())
}

/// Runs detached tasks on this thread until `seconds` have passed, and gives how many more are ready. It starts at
/// least one, and cannot interrupt one.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scheduler_pump(
    scheduler: Option<&FwScheduler>,
    seconds: f64,
    ready: Out<usize>,
) -> FwStatus {
    returning_optional(ready, || {
        if seconds.is_nan() || seconds < 0.0 {
            return Err(FwStatus::Invalid.because("`seconds` is zero or more"));
        }
        let limit = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        Ok(FwScheduler::shared(scheduler)?.pump(limit))
    })
}
