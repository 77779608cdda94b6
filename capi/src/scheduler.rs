//! The scheduler, and the threads that the host lends it.

use std::ffi::{c_char, c_void};
use std::ops::Deref;
use std::sync::Arc;

use framewright::jobs::{Helper, HostThreads, Scheduler};
use parking_lot::{Mutex, RwLock};

use crate::arguments::{Growing, growing, non_null, optional_text};
use crate::callback::User;
use crate::handle::{Handle, handle};
use crate::scope_tasks::ScopeIds;
use crate::status::{FwStatus, Out, call, returning};

/// The threads that run tasks. Any number of threads and tasks may use it at once.
pub struct FwScheduler(RwLock<Threads>);
handle!(FwScheduler, Threads, "scheduler");

pub(crate) struct Threads {
    scheduler: Scheduler,
    /// The ids of scopes that have ended, for later ones.
    pub(crate) spare_ids: Mutex<Vec<Arc<ScopeIds>>>,
}

impl Deref for Threads {
    type Target = Scheduler;

    fn deref(&self) -> &Scheduler {
        &self.scheduler
    }
}

/// A request for one of your threads. It stays valid after its scheduler is destroyed.
pub struct FwHelper(Mutex<Vec<Helper>>);

/// How a scheduler gets its threads.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwSchedulerDesc {
    pub size: u32,
    /// How many threads help the calling one. The default, -1, means one for each other core.
    pub workers: i32,
    /// What built-in workers are called, or null.
    pub thread_name: *const c_char,
    /// The stack of each built-in worker in bytes, or 0 for the default.
    pub stack_size: usize,
    /// If set, each built-in worker calls it first. This is the place to set affinity.
    pub on_thread_start: Option<unsafe extern "C" fn(index: u32, user: *mut c_void)>,
    /// If set, no threads are started. Any thread calls this when there is work to share, and you have another
    /// one call fw_helper_run, soon or late. It must neither block nor call Framewright.
    pub request_thread: Option<unsafe extern "C" fn(helper: *mut FwHelper, user: *mut c_void)>,
    pub user: *mut c_void,
    /// For debugging: unless it is 0, all runs on the calling thread, in a random order with this seed.
    pub serial_seed: u64,
    /// How many runs, loops and waits may nest on one thread's stack, or 0 for the default of 64. Beyond that a run or a
    /// wait is refused, and a loop is no longer shared.
    pub max_wait_depth: u32,
    /// Leave it zero.
    pub reserved: u32,
}
growing!(FwSchedulerDesc, fw_init_scheduler_desc);

impl Default for FwSchedulerDesc {
    fn default() -> Self {
        Self {
            size: 0,
            workers: -1,
            thread_name: std::ptr::null(),
            stack_size: 0,
            on_thread_start: None,
            request_thread: None,
            user: std::ptr::null_mut(),
            serial_seed: 0,
            max_wait_depth: 0,
            reserved: 0,
        }
    }
}

/// The host's threads. Every request that the host gets is an `Arc` of the same [`FwHelper`], so that
/// a request allocates nothing.
struct HostPool {
    request: unsafe extern "C" fn(*mut FwHelper, *mut c_void),
    user: User,
    /// Holds a helper for each request that the host has not yet run or declined.
    waiting: Arc<FwHelper>,
}

impl HostThreads for HostPool {
    fn request(&self, helper: Helper) {
        self.waiting.0.lock().push(helper);
        // SAFETY: the host gave `request_thread` with this pointer, and allows it to be called on
        // any thread.
        unsafe { (self.request)(Arc::into_raw(self.waiting.clone()).cast_mut(), self.user.get()) };
    }
}

/// # Safety
///
/// `request` is null, or was given to the host and is used this once.
unsafe fn take_request(request: *mut FwHelper, then: fn(Helper)) -> FwStatus {
    call(|| {
        non_null((!request.is_null()).then_some(()), "helper")?;
        // SAFETY: `request` came from `Arc::into_raw` in `HostPool::request`, and is taken back
        // only once.
        let helper = unsafe { Arc::from_raw(request) }.0.lock().pop();
        helper.map(then);
        Ok(())
    })
}

/// Runs tasks until there have been none for some tens of microseconds. Each request is run or declined once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_helper_run(helper: *mut FwHelper) -> FwStatus {
    // SAFETY: the host promises to run or decline each request once.
    unsafe { take_request(helper, Helper::run) }
}

/// Gives a request back. Every run can finish without help.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_helper_decline(helper: *mut FwHelper) -> FwStatus {
    // SAFETY: the host promises to run or decline each request once.
    unsafe { take_request(helper, drop) }
}

/// Makes a scheduler, and starts its threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scheduler_create(
    desc: *const FwSchedulerDesc,
    scheduler: Out<*mut FwScheduler>,
) -> FwStatus {
    returning(scheduler, || {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        let desc = unsafe { FwSchedulerDesc::read(desc) }?;
        let mut builder = Scheduler::builder();
        match usize::try_from(desc.workers) {
            Ok(workers) => builder = builder.workers(workers),
            Err(_) if desc.workers == -1 => {}
            Err(_) => return Err(FwStatus::Invalid.because("`workers` is -1 or more")),
        }
        // SAFETY: the host promises that `thread_name` is null or a string that ends in a zero.
        if let Some(name) = unsafe { optional_text(desc.thread_name, "thread_name") }? {
            builder = builder.thread_name(name);
        }
        if desc.stack_size > 0 {
            builder = builder.stack_size(desc.stack_size);
        }
        if desc.max_wait_depth > 0 {
            builder = builder.max_wait_depth(desc.max_wait_depth);
        }
        if let Some(hook) = desc.on_thread_start {
            let user = User::borrowed(desc.user);
            // SAFETY: the host gave `on_thread_start` with this pointer, and allows it to be called
            // on any thread.
            builder =
                builder.on_thread_start(move |index| unsafe { hook(index as u32, user.get()) });
        }
        if let Some(request) = desc.request_thread {
            let (user, waiting) = (User::borrowed(desc.user), Arc::new(FwHelper(Mutex::default())));
            builder = builder.host_threads(HostPool { request, user, waiting });
        }
        if desc.serial_seed != 0 {
            builder = builder.serial(desc.serial_seed);
        }
        Ok(FwScheduler::create(Threads {
            scheduler: builder.build()?,
            spare_ids: Mutex::default(),
        }))
    })
}

/// Its threads end once the worlds and GPUs that use it are destroyed too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_scheduler_destroy(scheduler: *mut FwScheduler) -> FwStatus {
    // SAFETY: the host promises that `scheduler` is null or live, and does not use it once it is
    // destroyed.
    unsafe { FwScheduler::destroy(scheduler) }
}

/// Asks running detached tasks to stop, drops those that have not started, and joins the built-in workers. Runs still
/// work afterwards, on the calling thread alone.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scheduler_shutdown(scheduler: Option<&FwScheduler>) -> FwStatus {
    call(|| FwScheduler::shared(scheduler).map(|scheduler| scheduler.shutdown()))
}

/// Frees the memory that is kept for later runs, after a frame that needed far more than usual.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scheduler_release_memory(scheduler: Option<&FwScheduler>) -> FwStatus {
    call(|| {
        let scheduler = FwScheduler::shared(scheduler)?;
        scheduler.spare_ids.lock().clear();
        scheduler.release_memory();
        Ok(())
    })
}

/// How many threads can help the calling one.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scheduler_workers(
    scheduler: Option<&FwScheduler>,
    workers: Out<usize>,
) -> FwStatus {
    returning(workers, || Ok(FwScheduler::shared(scheduler)?.workers()))
}

/// How many workers detached tasks and tasks of background priority may hold at once. By default it is all but one,
/// and at least one.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scheduler_background_workers(
    scheduler: Option<&FwScheduler>,
    workers: Out<usize>,
) -> FwStatus {
    returning(workers, || Ok(FwScheduler::shared(scheduler)?.background_workers()))
}

/// Changes that number, for example to all the workers behind a loading screen. Tasks that have started run on.
#[unsafe(no_mangle)]
pub extern "C" fn fw_scheduler_set_background_workers(
    scheduler: Option<&FwScheduler>,
    workers: usize,
) -> FwStatus {
    call(|| {
        FwScheduler::shared(scheduler).map(|scheduler| scheduler.set_background_workers(workers))
    })
}
