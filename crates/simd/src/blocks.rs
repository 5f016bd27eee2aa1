//! The operations for which AVX2 differs, because most of its shuffles stay within 16-byte blocks.
//!
//! A transposition is several rounds of [`interleave_blocks`], and then one [`order_blocks`]. On
//! other back ends the former interleaves whole vectors, and the latter does nothing.

use fearless_simd::prelude::*;

/// Interleaves the lanes of `first` and `second`, as vectors of type `V`, up to the order of blocks.
#[inline(always)]
pub fn interleave_blocks<S: Simd, V: SimdBase<S, ByteVector = S::u8s>>(
    first: S::u8s,
    second: S::u8s,
) -> [S::u8s; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = avx2::find_token(first) {
        let lane_bytes = size_of::<V::Element>();
        let [low, high] = avx2::unpack(
            token,
            lane_bytes,
            avx2::to_register(token, first),
            avx2::to_register(token, second),
        );
        return [
            avx2::from_register(first, low),
            avx2::from_register(first, high),
        ];
    }
    let (low, high) = V::from_bytes(first).interleave(V::from_bytes(second));
    [low.to_bytes(), high.to_bytes()]
}

/// Puts `vectors`, the results of rounds of [`interleave_blocks`], in the order of their lanes.
#[inline(always)]
pub fn order_blocks<S: Simd, const N: usize>(vectors: [S::u8s; N]) -> [S::u8s; N] {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = avx2::find_token(vectors[0]) {
        let mut ordered = vectors;
        for index in 0..N / 2 {
            let first = avx2::to_register(token, vectors[2 * index]);
            let [low, high] = avx2::exchange_blocks(
                token,
                first,
                avx2::to_register(token, vectors[2 * index + 1]),
            );
            ordered[index] = avx2::from_register(vectors[0], low);
            ordered[N / 2 + index] = avx2::from_register(vectors[0], high);
        }
        return ordered;
    }
    vectors
}

/// Moves the lanes of `vector` whose bit is set in `lane_mask` to the start. The other lanes of the
/// result are unspecified.
#[inline(always)]
pub(crate) fn compress_lanes<S: Simd, V: SimdBase<S>>(simd: S, vector: V, lane_mask: u64) -> V {
    // The library would convert the mask to a vector and back, and clear the other lanes.
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = avx2::find_token(vector.to_bytes())
        && matches!(V::LEN, 4 | 8)
    {
        let bytes = vector.to_bytes();
        let compressed = avx2::compress(token, V::LEN, avx2::to_register(token, bytes), lane_mask);
        return V::from_bytes(avx2::from_register(bytes, compressed));
    }
    vector.compress(V::Mask::from_bitmask(simd, lane_mask))
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256i, _mm256_permute2x128_si256, _mm256_permutevar8x32_epi32, _mm256_unpackhi_epi8,
        _mm256_unpackhi_epi16, _mm256_unpackhi_epi32, _mm256_unpacklo_epi8, _mm256_unpacklo_epi16,
        _mm256_unpacklo_epi32,
    };

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Level, kernel, u8x32, u32x8};

    /// For each mask of eight 32-bit lanes, the indices of the selected lanes.
    static U32_COMPRESSIONS: Compressions<256> = tabulate_compressions(1);
    /// For each mask of four 64-bit lanes, the indices of the halves of the selected lanes.
    static U64_COMPRESSIONS: Compressions<16> = tabulate_compressions(2);

    #[repr(align(32))]
    struct Compressions<const N: usize>([[u32; 8]; N]);

    /// Returns, for each mask of lanes of `words_per_lane` words, the indices of the selected words.
    const fn tabulate_compressions<const N: usize>(words_per_lane: usize) -> Compressions<N> {
        let mut indices = [[0; 8]; N];
        let mut lane_mask = 0;
        while lane_mask < N {
            let (mut word_index, mut count) = (0, 0);
            while word_index < 8 {
                indices[lane_mask][count] = word_index as u32;
                count += lane_mask >> (word_index / words_per_lane) & 1;
                word_index += 1;
            }
            lane_mask += 1;
        }
        Compressions(indices)
    }

    /// Returns the token of AVX2, if that is the back end of `vector` and `vector` is one register.
    #[inline(always)]
    pub fn find_token<S: Simd, V: SimdBase<S, Element = u8>>(vector: V) -> Option<Avx2> {
        match vector.token().level() {
            Level::Avx2(token) if V::LEN == 32 => Some(token),
            _ => None,
        }
    }

    /// Converts `vector`, for which [`find_token`] has returned `token`, to a register.
    #[inline(always)]
    pub fn to_register<S: Simd, V: SimdBase<S, Element = u8>>(token: Avx2, vector: V) -> __m256i {
        u8x32::from_slice(token, vector.as_slice()).into()
    }

    /// Converts `register` to the type of `template`, for which [`find_token`] has returned a token.
    #[inline(always)]
    pub fn from_register<S: Simd, V: SimdBase<S, Element = u8>>(
        template: V,
        register: __m256i,
    ) -> V {
        let token = find_token(template).expect("the caller has found a token");
        V::from_slice(
            template.token(),
            u8x32::simd_from(token, register).as_slice(),
        )
    }

    kernel!(
        #[inline(always)]
        pub fn unpack(
            _token: Avx2,
            lane_bytes: usize,
            first: __m256i,
            second: __m256i,
        ) -> [__m256i; 2] {
            match lane_bytes {
                1 => [
                    _mm256_unpacklo_epi8(first, second),
                    _mm256_unpackhi_epi8(first, second),
                ],
                2 => [
                    _mm256_unpacklo_epi16(first, second),
                    _mm256_unpackhi_epi16(first, second),
                ],
                4 => [
                    _mm256_unpacklo_epi32(first, second),
                    _mm256_unpackhi_epi32(first, second),
                ],
                _ => unreachable!("no kernel interleaves wider lanes"),
            }
        }
    );

    kernel!(
        #[inline(always)]
        pub fn exchange_blocks(_token: Avx2, first: __m256i, second: __m256i) -> [__m256i; 2] {
            [
                _mm256_permute2x128_si256::<0x20>(first, second),
                _mm256_permute2x128_si256::<0x31>(first, second),
            ]
        }
    );

    kernel!(
        #[inline(always)]
        pub fn compress(
            token: Avx2,
            lane_count: usize,
            vector: __m256i,
            lane_mask: u64,
        ) -> __m256i {
            let indices = match lane_count {
                4 => &U64_COMPRESSIONS.0[lane_mask as usize % 16],
                _ => &U32_COMPRESSIONS.0[lane_mask as usize % 256],
            };
            _mm256_permutevar8x32_epi32(vector, u32x8::from_slice(token, indices).into())
        }
    );
}
