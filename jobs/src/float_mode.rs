//! Runs code in the processor's default floating-point mode, whatever mode the thread is in.
//!
//! Engines often set their threads to flush denormals, and a new thread inherits the mode of the
//! one that starts it. Arithmetic that must give the same bits on any thread runs through here.

use std::hint::black_box;

/// Calls `work` with rounding to nearest, denormals kept and no traps. The thread's own mode is
/// back when it returns or panics. On a thread that is in that mode already, this costs one read of
/// a register.
#[inline]
pub fn with_default_float_mode<T>(work: impl FnOnce() -> T) -> T {
    let mode = register::read();
    let _restore = (mode & register::MODE != register::DEFAULT).then(|| {
        register::write(mode & !register::MODE | register::DEFAULT);
        Restore(mode)
    });
    // The compiler does not know that arithmetic depends on the mode. Hiding the inputs and the
    // result keeps it from moving any across the changes.
    black_box(black_box(work)())
}

struct Restore(register::Word);

impl Drop for Restore {
    fn drop(&mut self) {
        register::write(self.0);
    }
}

#[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse", not(miri)))]
mod register {
    use std::arch::asm;

    pub(super) type Word = u32;
    /// The bits of MXCSR that are settings. The others record past exceptions.
    pub(super) const MODE: Word = 0xffc0;
    pub(super) const DEFAULT: Word = 0x1f80;

    #[inline]
    pub(super) fn read() -> Word {
        let mut word = 0;
        // SAFETY: the instruction writes only the four bytes of `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub(super) fn write(word: Word) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the thread came with. The
        // reserved bits are as they were read.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
mod register {
    use std::arch::asm;

    pub(super) type Word = u64;
    /// Every bit of FPCR is a setting.
    pub(super) const MODE: Word = !0;
    pub(super) const DEFAULT: Word = 0;

    #[inline]
    pub(super) fn read() -> Word {
        let word;
        // SAFETY: the instruction only reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    pub(super) fn write(word: Word) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

/// WebAssembly has only one mode. Any other processor is left as it is.
#[cfg(any(miri, not(any(target_feature = "sse", target_arch = "aarch64"))))]
mod register {
    pub(super) type Word = u32;
    pub(super) const MODE: Word = !0;
    pub(super) const DEFAULT: Word = 0;

    pub(super) fn read() -> Word {
        DEFAULT
    }

    pub(super) fn write(_: Word) {}
}
