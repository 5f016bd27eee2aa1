//! Non-temporal stores, which write whole cache lines to memory without reading them first.
#![allow(unsafe_code)]

/// A scope for non-temporal stores. Dropping it orders them before all later memory accesses.
#[derive(Default)]
pub struct StreamingStores(());

impl StreamingStores {
    /// Opens a scope.
    #[inline(always)]
    pub fn new() -> Self {
        Self(())
    }

    /// Copies `source` to `output`: past the caches on x86-64, if both consist of aligned vectors.
    ///
    /// # Safety
    ///
    /// Nothing may access `output` until this thread has dropped `self`, and `T` may have no
    /// padding bytes.
    #[inline(always)]
    pub unsafe fn copy<T: Copy>(&self, source: &T, output: &mut T) {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};

            let source_vectors = std::ptr::from_ref(source).cast::<__m128i>();
            let output_vectors = std::ptr::from_mut(output).cast::<__m128i>();
            if output_vectors.is_aligned() && size_of::<T>().is_multiple_of(size_of::<__m128i>()) {
                for index in 0..size_of::<T>() / size_of::<__m128i>() {
                    // SAFETY: SSE2 is part of x86-64, both vectors lie within their values, and the
                    // output is aligned. The caller accesses it only after the fence in `drop`.
                    unsafe {
                        let vector = _mm_loadu_si128(source_vectors.add(index));
                        _mm_stream_si128(output_vectors.add(index), vector);
                    }
                }
                return;
            }
        }
        *output = *source;
    }
}

impl Drop for StreamingStores {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of x86-64.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
