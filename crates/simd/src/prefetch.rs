//! Software prefetching.
#![allow(unsafe_code)]

/// Prefetches the line of `items[index]` into the L1 cache. `index` may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_into::<T, true>(items, index);
}

/// Like [`prefetch`], into the L2 cache on x86-64, which allows more misses at a time.
#[inline(always)]
pub fn prefetch_far<T>(items: &[T], index: usize) {
    prefetch_into::<T, false>(items, index);
}

#[inline(always)]
fn prefetch_into<T, const IS_L1: bool>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch is a hint that cannot fault at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if IS_L1 {
            _mm_prefetch(address.cast(), _MM_HINT_T0);
        } else {
            _mm_prefetch(address.cast(), _MM_HINT_T1);
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that changes no state and cannot fault at any address.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(nostack, readonly, preserves_flags),
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}
