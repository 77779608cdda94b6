//! Timelines of what ran.

use std::ffi::{c_char, c_void};
use std::fs::File;
use std::time::{Duration, Instant};

use crate::arguments::{non_null, optional_text, text};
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

/// Puts something that has ended into the trace, if there is one: on this thread's timeline, or on one called `track`,
/// such as your GPU's. It began `seconds_ago`, and took `seconds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_trace_add_zone(
    scheduler: Option<&FwScheduler>,
    track: *const c_char,
    name: *const c_char,
    seconds_ago: f64,
    seconds: f64,
) -> FwStatus {
    call(|| {
        // SAFETY: the host promises that both are null or strings that end in a zero.
        let (track, name) = unsafe { (optional_text(track, "track")?, text(name, "name")?) };
        let [ago, length] = [seconds_ago, seconds].map(|it| Duration::try_from_secs_f64(it).ok());
        let start = ago.and_then(|ago| Instant::now().checked_sub(ago));
        let time =
            start.zip(length).and_then(|(start, length)| Some(start..start.checked_add(length)?));
        let time = time.ok_or_else(|| {
            FwStatus::Invalid.because("a zone's times are finite, and zero or more")
        })?;
        if let Some(writer) = FwScheduler::shared(scheduler)?.trace_writer() {
            match track {
                Some(track) => writer.zone_on(track, name, time),
                None => writer.zone(name, time),
            };
        }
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
