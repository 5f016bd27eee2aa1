//! Run-time CPU feature detection, and dispatch to the kernels compiled for an instruction set.

use std::fmt;

use fearless_simd::Level;

/// An instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Plain Rust, for any processor.
    Portable,
    /// x86-64 with AVX2 and BMI2.
    Avx2,
    /// x86-64 with AVX-512 as on Ice Lake, Zen 4 and later.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

/// The processor does not support the requested back end.
#[derive(Debug, thiserror::Error)]
#[error("this processor cannot run the {0} back end; its best is {best}", best = Backend::best())]
pub struct UnsupportedBackend(pub Backend);

/// Proof that the processor supports a back end, which [`dispatch!`](crate::dispatch) requires.
#[derive(Clone, Copy, Debug)]
pub struct SimdToken(#[doc(hidden)] pub Level);

impl Backend {
    /// Every back end, slowest first.
    pub const ALL: [Self; 4] = [Self::Portable, Self::Neon, Self::Avx2, Self::Avx512];

    /// Returns the back ends that the processor supports, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL
            .into_iter()
            .filter(|backend| backend.try_token().is_ok())
    }

    /// Returns the fastest back end that the processor supports.
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    /// Returns the token of the back end, if the processor supports it.
    pub fn try_token(self) -> Result<SimdToken, UnsupportedBackend> {
        let level = match self {
            Self::Portable => Some(Level::fallback()),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Level::Neon),
            _ => None,
        };
        level.map(SimdToken).ok_or(UnsupportedBackend(self))
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        })
    }
}

/// Evaluates `body` with `simd` bound to the back end of `token`, and its instructions enabled.
///
/// Only code inlined into `body` gets those instructions. Unlike `fearless_simd::dispatch!`, this
/// compiles no SSE copies and never replaces a forced back end with a better one.
#[macro_export]
macro_rules! dispatch {
    ($token:expr, $simd:ident => $body:expr) => {
        match $token.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::vector::Level::Avx512($simd) => $crate::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::vector::Level::Avx2($simd) => $crate::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::vector::Level::Neon($simd) => $crate::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = $crate::vector::Fallback::new();
                $crate::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $body,
                )
            }
        }
    };
}
