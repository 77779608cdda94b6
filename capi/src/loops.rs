//! Parallel loops.

use std::ffi::c_void;

use crate::arguments::non_null;
use crate::callback::User;
use crate::handle::Handle;
use crate::scheduler::FwScheduler;
use crate::status::{FwStatus, Result, call};
use crate::thread_state::as_worker;

/// The number of ranges of at most `grain` indices, and a function that calls `body` for one of them.
///
/// # Safety
///
/// `body` may be called with `user` on any thread, for as long as the function is kept.
unsafe fn ranges<R>(
    count: usize,
    grain: usize,
    body: Option<unsafe extern "C" fn(usize, usize, *mut c_void) -> R>,
    user: *mut c_void,
) -> Result<(usize, impl Fn(usize) -> R + Sync)> {
    let (body, user, grain) = (non_null(body, "body")?, User::borrowed(user), grain.max(1));
    let visit = move |range| {
        let begin = range * grain;
        // SAFETY: the caller vouches for `body` and `user`.
        as_worker(|| unsafe { body(begin, begin + grain.min(count - begin), user.get()) })
    };
    Ok((count.div_ceil(grain), visit))
}

/// Calls `body` in parallel for ranges of at most `grain` indices that cover 0 up to `count`, and returns when all
/// are done. Loops nest, in each other and in tasks and ticks. In a tick, `body` cannot use the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_parallel_for(
    scheduler: Option<&FwScheduler>,
    count: usize,
    grain: usize,
    body: Option<unsafe extern "C" fn(begin: usize, end: usize, user: *mut c_void)>,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        // SAFETY: the host gave `body` with this pointer, and allows it to be called on any thread.
        let (ranges, visit) = unsafe { ranges(count, grain, body, user) }?;
        FwScheduler::shared(scheduler)?.for_each(0..ranges, visit);
        Ok(())
    })
}

/// Like fw_parallel_for, but stops early with FW_STATUS_CANCELLED if the run or the detached task that calls it is
/// cancelled. Some ranges are then done, and some not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_parallel_for_until_cancelled(
    scheduler: Option<&FwScheduler>,
    count: usize,
    grain: usize,
    body: Option<unsafe extern "C" fn(begin: usize, end: usize, user: *mut c_void)>,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        // SAFETY: the host gave `body` with this pointer, and allows it to be called on any thread.
        let (ranges, visit) = unsafe { ranges(count, grain, body, user) }?;
        Ok(FwScheduler::shared(scheduler)?.for_each_until_cancelled(0..ranges, visit)?)
    })
}

/// Like fw_parallel_for, but stops early with FW_STATUS_CANCELLED once `body` returns false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_parallel_for_while(
    scheduler: Option<&FwScheduler>,
    count: usize,
    grain: usize,
    body: Option<unsafe extern "C" fn(begin: usize, end: usize, user: *mut c_void) -> bool>,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        // SAFETY: the host gave `body` with this pointer, and allows it to be called on any thread.
        let (ranges, visit) = unsafe { ranges(count, grain, body, user) }?;
        let goes_on = |range| visit(range).then_some(()).ok_or(());
        let result = FwScheduler::shared(scheduler)?.try_for_each(0..ranges, goes_on);
        result.map_err(|()| FwStatus::Cancelled.because("the loop's body returned false"))
    })
}
