//! How calls end: status codes, their messages, and the catching of panics.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::fmt::{self, Display, Write};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use framewright::effect::LoadError;
use framewright::fx::FxError;
use framewright::jobs::{BuildError, RunError, SignalDropped, WaitError};
use framewright::packet::SequenceError;
use framewright::particles::EffectError;
use framewright::scene::SceneError;
use framewright::tick::{FrameError, TickError};

use crate::thread_state::ScopeGuard;

/// The version of this header: a million times the major, plus a thousand times the minor, plus the patch.
pub const FW_VERSION: u32 = 1001;

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[cfg_attr(not(feature = "vulkan"), allow(dead_code))]
pub enum FwStatus {
    Ok = 0,
    /// A pointer that is needed is null.
    Null = 1,
    /// A value is out of range, or a name is unknown.
    Invalid = 2,
    /// An id names something that has been removed, or never existed.
    Stale = 3,
    /// The object is in use, by another thread or by the call whose callback this is.
    Busy = 4,
    /// The header is not one that this library serves.
    Version = 5,
    /// Prerequisites would form a cycle.
    Cycle = 6,
    /// A run ended early. Some of its tasks may have run.
    Cancelled = 7,
    /// A file could not be read or written, or an effect does not compile.
    File = 8,
    /// A packet was lost, repeated or out of order. Call fw_world_resend.
    Sequence = 9,
    /// The allocator had no device memory.
    OutOfMemory = 10,
    /// The driver or the operating system refused, or the device lacks something.
    System = 11,
    /// A fault in Framewright. The call may have been carried out in part.
    Panic = 12,
}

/// A status other than `Ok`, with the text for [`fw_error_message`].
///
/// Some failures, such as `Busy`, are part of a steady frame, so the text is not on the heap but in
/// this thread's [`DRAFT`]. It cannot go straight to the message: a `release` callback may run before
/// the call returns, and make a call that fails too.
#[derive(Debug)]
pub(crate) struct Failure {
    status: FwStatus,
    /// The text, if another failure held the draft when this one was made.
    own_text: Option<Box<Message>>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Drop for Failure {
    fn drop(&mut self) {
        if self.own_text.is_none() {
            DRAFT_IS_HELD.set(false);
        }
    }
}

pub(crate) type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl FwStatus {
    #[cold]
    pub(crate) fn because(self, text: impl Display) -> Failure {
        let own_text = DRAFT_IS_HELD.replace(true).then(|| Box::new(Message::EMPTY));
        let mut failure = Failure { status: self, own_text, stays_on_its_thread: PhantomData };
        failure.with_text(|message| {
            message.length = 0;
            // An error only says that the text was cut short.
            _ = write!(message, "{text}");
            message.bytes[message.length] = 0;
        });
        failure
    }
}

impl Failure {
    fn with_text(&mut self, work: impl FnOnce(&mut Message)) {
        match &mut self.own_text {
            Some(message) => work(message),
            None => DRAFT.with_borrow_mut(work),
        }
    }
}

const MESSAGE_BYTES: usize = 1024;

/// A text that is cut short where it would leave no room for a zero.
#[derive(Debug)]
struct Message {
    bytes: [u8; MESSAGE_BYTES],
    length: usize,
}

impl Message {
    const EMPTY: Self = Self { bytes: [0; MESSAGE_BYTES], length: 0 };
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(MESSAGE_BYTES - 1 - self.length);
        self.bytes[self.length..][..fits].copy_from_slice(&text.as_bytes()[..fits]);
        self.length += fits;
        if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

// None has a destructor, which could outlive a library that the host unloads.
thread_local! {
    static MESSAGE: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
    /// The text of a [`Failure`] that has not been reported yet.
    static DRAFT: RefCell<Message> = const { RefCell::new(Message::EMPTY) };
    static DRAFT_IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// Why the last call that failed on this thread did so. It lasts until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn fw_error_message() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast_const().cast())
}

/// Replaces that message, for a wrapper in another language that refuses a call itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_set_error_message(message: *const c_char) {
    // SAFETY: the host promises that `message` is null or a string that ends in a zero.
    let message = if message.is_null() { c"" } else { unsafe { CStr::from_ptr(message) } };
    call(|| Err(FwStatus::Invalid.because(message.to_string_lossy())));
}

/// Checks that the library serves a program that was compiled with this header. Pass FW_VERSION.
#[unsafe(no_mangle)]
pub extern "C" fn fw_check_version(header: u32) -> FwStatus {
    call(|| match serves(FW_VERSION, header) {
        true => Ok(()),
        false => Err(FwStatus::Version.because(format_args!(
            "the header has version {header}, and the library {FW_VERSION}"
        ))),
    })
}

/// Whether a library of one version works with a header of another. Every release keeps the
/// declarations of those before it, so it serves any header from the first release up to its own.
fn serves(library: u32, header: u32) -> bool {
    const FIRST_RELEASE: u32 = 1000;
    (FIRST_RELEASE..=library).contains(&header)
}

/// Runs the body of an exported function.
#[inline]
pub(crate) fn call(body: impl FnOnce() -> Result) -> FwStatus {
    let _guard = ScopeGuard::hide();
    call_in_same_scope(body)
}

/// Like [`call`], but the body's callbacks keep the caller's job scope, as a trace zone needs.
#[inline]
pub(crate) fn call_in_same_scope(body: impl FnOnce() -> Result) -> FwStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => FwStatus::Ok,
        Ok(Err(failure)) => report(failure),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            report(FwStatus::Panic.because(format_args!("Framewright panicked: {text}")))
        }
    }
}

/// Where the host wants a result, or null. It is no `&mut`, because the call's inputs may point at
/// the same place, as when a task's id replaces that of its prerequisite. The header has a `T *`.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    /// Makes the result and writes it, if the host wants it.
    #[inline]
    pub(crate) fn write_with(self, make: impl FnOnce() -> T) {
        if let Some(place) = self.0 {
            // SAFETY: only the host makes an `Out`, and it promises that one which is not null has
            // room for a `T`.
            unsafe { place.write(make()) };
        }
    }
}

/// Runs the body of an exported function, and writes its result to `out`, which must not be null.
#[inline]
pub(crate) fn returning<T>(out: Out<T>, body: impl FnOnce() -> Result<T>) -> FwStatus {
    match out.0 {
        Some(_) => returning_optional(out, body),
        None => call(|| Err(FwStatus::Null.because("the pointer for the result is null"))),
    }
}

/// Like [`returning`], but with a null `out` the body runs and its result is dropped.
#[inline]
pub(crate) fn returning_optional<T>(out: Out<T>, body: impl FnOnce() -> Result<T>) -> FwStatus {
    call(|| body().map(|value| out.write_with(|| value)))
}

#[cold]
fn report(mut failure: Failure) -> FwStatus {
    failure.with_text(|message| MESSAGE.set(message.bytes));
    failure.status
}

/// Says which status each of an error's variants has.
macro_rules! statuses {
    ($($error:ty { $($variant:pat => $status:ident),* $(,)? })*) => {$(
        impl From<$error> for $crate::status::Failure {
            fn from(error: $error) -> Self {
                match error { $($variant => $crate::status::FwStatus::$status),* }.because(error)
            }
        }
    )*};
}
#[cfg(feature = "vulkan")]
pub(crate) use statuses;

statuses! {
    BuildError { BuildError::TooManyWorkers { .. } => Invalid, _ => System }
    RunError {
        RunError::Cycle { .. } => Cycle,
        RunError::Panicked(_) => Panic,
        RunError::Cancelled | RunError::EventDropped { .. } => Cancelled,
        RunError::ThreadDetached { .. } | RunError::PrerequisiteFailed { .. } => Cancelled,
        _ => Invalid,
    }
    TickError {
        TickError::StaleTick(_) | TickError::StaleTimer(_) => Stale,
        TickError::StaleTickable(_) | TickError::StaleLevel(_) => Stale,
        TickError::Cycle { .. } => Cycle,
        _ => Invalid,
    }
    FrameError { FrameError::BadStep(_) => Invalid, FrameError::Panicked { .. } => Panic, _ => Cancelled }
    WaitError { WaitError::Cycle => Cycle, WaitError::TooDeep => Invalid, _ => Cancelled }
    SignalDropped { _ => Cancelled }
    LoadError { _ => File }
    SequenceError { _ => Sequence }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        let cause = if let SceneError::InBulk { cause, .. } = &error { &**cause } else { &error };
        let is_stale = matches!(cause, SceneError::Stale(_));
        if is_stale { FwStatus::Stale } else { FwStatus::Invalid }.because(error)
    }
}

impl From<EffectError> for Failure {
    fn from(error: EffectError) -> Self {
        let cause = if let EffectError::InBulk { cause, .. } = &error { &**cause } else { &error };
        let status = match cause {
            EffectError::StaleEffect | EffectError::StaleInstance => FwStatus::Stale,
            EffectError::InFlight => FwStatus::Busy,
            EffectError::Load(_) => FwStatus::File,
            _ => FwStatus::Invalid,
        };
        status.because(error)
    }
}

impl From<FxError> for Failure {
    fn from(error: FxError) -> Self {
        match error {
            FxError::Effect(cause) => cause.into(),
            FxError::Stale => FwStatus::Stale.because(error),
            _ => FwStatus::Invalid.because(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message() -> String {
        // SAFETY: the buffer always ends in a zero, and nothing fails while it is read.
        unsafe { CStr::from_ptr(fw_error_message()) }.to_str().unwrap().into()
    }

    #[test]
    fn panic_becomes_a_status_with_its_message() {
        assert_eq!(call(|| panic!("no {}", "luck")), FwStatus::Panic);
        assert_eq!(message(), "Framewright panicked: no luck");
    }

    #[test]
    fn long_message_is_cut_between_characters() {
        call(|| Err(FwStatus::Invalid.because("é".repeat(MESSAGE_BYTES))));
        assert_eq!(message(), "é".repeat(MESSAGE_BYTES / 2 - 1));
    }

    #[test]
    fn failure_keeps_its_message_while_a_callback_fails_too() {
        let status = call(|| {
            let outer = FwStatus::Stale.because("outer");
            assert_eq!(call(|| Err(FwStatus::Busy.because("inner"))), FwStatus::Busy);
            assert_eq!(message(), "inner");
            Err(outer)
        });
        assert_eq!((status, &*message()), (FwStatus::Stale, "outer"));
    }

    #[test]
    fn later_library_serves_the_first_header_and_not_the_reverse() {
        for later in [1001, 2000, 1_000_000] {
            assert!(serves(later, 1000) && serves(later, later));
            assert!(!serves(1000, later) && !serves(later, 0));
        }
    }

    #[test]
    fn version_is_the_packages() {
        let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
        assert_eq!(parts.fold(0, |version, part| 1000 * version + part), FW_VERSION);
    }
}
