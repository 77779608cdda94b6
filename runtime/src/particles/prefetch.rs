//! Asks for memory ahead of its use.
//!
//! A tape reads one column at a time in short bursts, which the processor's own prefetcher cannot
//! follow. Left alone, it would wait for memory and compute by turns.

use fearless_simd::Simd;

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
#[inline(always)]
pub(super) fn prefetch<S: Simd, T>(simd: S, value: &T) {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::{_MM_HINT_T1, _mm_prefetch};
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T1>(address);
        }
    );
    if let Some(sse2) = simd.level().as_sse2() {
        hint(sse2, std::ptr::from_ref(value).cast());
    }
}

/// Other machines have no prefetch instruction that safe, stable Rust can reach.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
#[inline(always)]
pub(super) fn prefetch<S: Simd, T>(_: S, _: &T) {}
