//! The two hooks that belong to the process, as Rust's heap and log do.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{CString, c_char, c_void};
use std::sync::OnceLock;

use log::LevelFilter;
use parking_lot::RwLock;

use crate::arguments::{Choice, non_null};
use crate::callback::User;
use crate::handle::busy;
use crate::status::{FwStatus, call};

/// Gives memory with an alignment that is a power of two. Returning null ends the process.
pub type FwAllocateFn =
    Option<unsafe extern "C" fn(size: usize, alignment: usize, user: *mut c_void) -> *mut c_void>;

/// Takes back memory, with the size and alignment that it was asked for with.
pub type FwFreeFn = Option<
    unsafe extern "C" fn(memory: *mut c_void, size: usize, alignment: usize, user: *mut c_void),
>;

struct HostHeap {
    allocate: unsafe extern "C" fn(usize, usize, *mut c_void) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void, usize, usize, *mut c_void),
    user: User,
}

/// The host's allocator, or `None` for the system's. The first allocation settles which, so that
/// memory always goes back to where it came from.
struct Heap(OnceLock<Option<HostHeap>>);

#[global_allocator]
static HEAP: Heap = Heap(OnceLock::new());

impl Heap {
    #[inline]
    fn host(&self) -> Option<&HostHeap> {
        self.0.get_or_init(|| None).as_ref()
    }
}

// SAFETY: every call goes to the same allocator, which is the system's or one that the header's
// contract holds to the same terms.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc`'s caller gives a valid layout, and the host promises that any
        // thread may call its functions until the process ends.
        unsafe {
            let Some(host) = self.host() else { return System.alloc(layout) };
            (host.allocate)(layout.size(), layout.align(), host.user.get()).cast()
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe {
            let Some(host) = self.host() else { return System.dealloc(memory, layout) };
            (host.free)(memory.cast(), layout.size(), layout.align(), host.user.get());
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`, and only memory that was just allocated is written.
        unsafe {
            let Some(_) = self.host() else { return System.alloc_zeroed(layout) };
            let memory = self.alloc(layout);
            if !memory.is_null() {
                memory.write_bytes(0, layout.size());
            }
            memory
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`. The caller vouches for the new size, and the two blocks are
        // distinct.
        unsafe {
            let Some(_) = self.host() else { return System.realloc(old, layout, size) };
            let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                old.copy_to_nonoverlapping(new, layout.size().min(size));
                self.dealloc(old, layout);
            }
            new
        }
    }
}

/// Takes all CPU memory from your allocator. Make this the first call: once the library has allocated, it gives
/// FW_STATUS_BUSY. Any thread may call the two functions until the process ends, and they must not call Framewright.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_set_allocator(
    allocate: FwAllocateFn,
    free: FwFreeFn,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let (allocate, free) = (non_null(allocate, "allocate")?, non_null(free, "free")?);
        let set = HEAP.0.set(Some(HostHeap { allocate, free, user: User::borrowed(user) }));
        set.map_err(|_| FwStatus::Busy.because("the allocator can only be set by the first call"))
    })
}

/// How much a message matters.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwLogLevel {
    Error,
    Warning,
    Info,
    Debug,
}

/// Takes a message, on any thread.
pub type FwLogFn = Option<
    unsafe extern "C" fn(level: Choice<FwLogLevel>, message: *const c_char, user: *mut c_void),
>;

/// No writer ever waits for the lock, so a message from inside the callback cannot block.
struct Logger(RwLock<Option<(FwLogFn, User)>>);

static LOGGER: Logger = Logger(RwLock::new(None));

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let message =
            CString::new(record.args().to_string().replace('\0', " ")).unwrap_or_default();
        if let Some((Some(write), user)) = &*self.0.read() {
            let level = Choice::new(record.level() as u32 - log::Level::Error as u32);
            // SAFETY: the host gave `write` with this pointer, and the lock keeps both from being
            // replaced.
            unsafe { write(level, message.as_ptr(), user.get()) };
        }
    }

    fn flush(&self) {}
}

/// Sends messages up to a level to `write`, or with null to nobody, as at the start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_set_logger(
    write: FwLogFn,
    level: Choice<FwLogLevel>,
    user: *mut c_void,
) -> FwStatus {
    call(|| {
        let levels = [LevelFilter::Error, LevelFilter::Warn, LevelFilter::Info, LevelFilter::Debug];
        let level = level.decode(&levels)?;
        *LOGGER.0.try_write().ok_or_else(|| busy("logger"))? = Some((write, User::borrowed(user)));
        // Only this function's earlier calls can have set one.
        _ = log::set_logger(&LOGGER);
        log::set_max_level(write.map_or(LevelFilter::Off, |_| level));
        Ok(())
    })
}
