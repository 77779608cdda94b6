//! The host's own threads, to which tasks can be bound.

use std::ffi::c_char;
use std::thread::{self, ThreadId};

use framewright::jobs::{AttachedThread, NamedThread};
use parking_lot::{Mutex, RwLock};

use crate::arguments::text;
use crate::event::FwEvent;
use crate::handle::{Handle, busy, handle};
use crate::status::{FwStatus, Out, Result, call, returning, returning_optional};

/// A thread of yours that tasks can be bound to, such as a render or an audio thread. It works with any scheduler.
pub struct FwThread(RwLock<ThreadEnds>);
handle!(FwThread, ThreadEnds, "thread");

pub(crate) struct ThreadEnds {
    named: NamedThread,
    /// Only the thread `id` runs tasks through this. Any thread may drop it, which only detaches.
    attached: Mutex<AttachedThread>,
    id: ThreadId,
}

impl FwThread {
    /// The thread that a task's description names, if it names one.
    pub(crate) fn optional(this: Option<&Self>) -> Result<Option<NamedThread>> {
        this.map(|this| Ok(Self::shared(Some(this))?.named.clone())).transpose()
    }

    fn serve<R>(this: Option<&Self>, serve: impl FnOnce(&mut AttachedThread) -> R) -> Result<R> {
        let ends = Self::shared(this)?;
        if ends.id != thread::current().id() {
            return Err(
                FwStatus::Invalid.because("only the thread that attached can run its tasks")
            );
        }
        let mut attached = ends.attached.try_lock().ok_or_else(|| busy(Self::NAME))?;
        Ok(serve(&mut attached))
    }
}

/// Attaches the calling thread. Errors and traces show `name`. One run can use eight such threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_thread_attach(
    name: *const c_char,
    thread: Out<*mut FwThread>,
) -> FwStatus {
    returning(thread, || {
        // SAFETY: the host promises that `name` is null or a string that ends in a zero.
        let attached = NamedThread::attach(unsafe { text(name, "name") }?);
        let (named, id) = (attached.thread().clone(), thread::current().id());
        Ok(FwThread::create(ThreadEnds { named, attached: Mutex::new(attached), id }))
    })
}

/// Detaches the thread, which must be done before it exits. Runs and detached tasks that still need it end with
/// FW_STATUS_CANCELLED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_thread_destroy(thread: *mut FwThread) -> FwStatus {
    // SAFETY: the host promises that `thread` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwThread::destroy(thread) }
}

/// On the attached thread: runs its tasks until none is ready, and gives how many that was. It never sleeps.
#[unsafe(no_mangle)]
pub extern "C" fn fw_thread_run_ready(thread: Option<&FwThread>, tasks: Out<usize>) -> FwStatus {
    returning_optional(tasks, || FwThread::serve(thread, AttachedThread::run_ready))
}

/// On the attached thread: runs its tasks as they become ready, and sleeps in between, until `event` has fired. If
/// the event is destroyed first, it ends with FW_STATUS_CANCELLED.
#[unsafe(no_mangle)]
pub extern "C" fn fw_thread_run_until(
    thread: Option<&FwThread>,
    event: Option<&FwEvent>,
) -> FwStatus {
    call(|| {
        let event = FwEvent::get(event)?;
        Ok(FwThread::serve(thread, |attached| attached.run_until(&event))??)
    })
}
