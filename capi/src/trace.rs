//! Timelines of what ran.

use std::ffi::{c_char, c_void};
use std::fs::File;

use crate::arguments::{non_null, text};
use crate::callback::FwCallback;
use crate::handle::Handle;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, call, call_in_same_scope};

/// Starts a trace of the scheduler's tasks, and of the worlds and GPUs that use it. It grows until it is finished.
#[unsafe(no_mangle)]
pub extern "C" fn fw_trace_start(scheduler: Option<&FwScheduler>) -> FwStatus {
    call(|| FwScheduler::shared(scheduler).map(|scheduler| scheduler.start_trace()))
}

/// Calls `body`, and puts the time that it takes into the trace, if there is one. `body` can do all that its caller
/// can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_trace_zone(
    scheduler: Option<&FwScheduler>,
    name: *const c_char,
    body: FwCallback,
    user: *mut c_void,
) -> FwStatus {
    // SAFETY: the host promises that `name` is null or a string, and gave `body` with this pointer.
    call_in_same_scope(|| unsafe {
        let scheduler = FwScheduler::shared(scheduler)?;
        let (body, _zone) = (non_null(body, "body")?, scheduler.zone(text(name, "name")?));
        body(user);
        Ok(())
    })
}

/// Gives a counter in the trace a new value, if there is a trace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_trace_counter(
    scheduler: Option<&FwScheduler>,
    name: *const c_char,
    value: f64,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `name` is null or a string that ends in a zero.
        let name = unsafe { text(name, "name") }?;
        if let Some(writer) = FwScheduler::shared(scheduler)?.trace_writer() {
            writer.counter(name, value);
        }
        Ok(())
    })
}

/// Ends the trace, and writes it as a file that Perfetto opens. If the file cannot be made, the trace goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_trace_finish(
    scheduler: Option<&FwScheduler>,
    path: *const c_char,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that `path` is null or a string that ends in a zero.
        let (scheduler, path) = (FwScheduler::shared(scheduler)?, unsafe { text(path, "path") }?);
        if scheduler.trace_writer().is_none() {
            return Err(FwStatus::Invalid.because("there is no trace; call fw_trace_start"));
        }
        let written = File::create(path).and_then(|file| scheduler.finish_trace().write_json(file));
        written
            .map_err(|error| FwStatus::File.because(format_args!("cannot write {path}: {error}")))
    })
}
