//! Lookups in tables of 16 and 32 bytes.
//!
//! A *split index* below 32 has its low four bits in the low nibble of a byte and its fifth bit in
//! the sign, where a blend reads it. Lookups ignore the three bits between.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, u8x32};

use crate::ops::load;

/// Returns the split form of `index`, which must be less than 32.
pub const fn encode_split_index(index: usize) -> u8 {
    (index % 16 + index / 16 * 128) as u8
}

/// Replaces each lane of `nibbles`, which must be less than 16, by its entry in `table`.
#[inline(always)]
pub fn lookup_nibbles<S: Simd>(simd: S, table: &[u8], nibbles: S::u8s) -> S::u8s {
    S::u8s::block_splat(load(simd, table)).swizzle_dyn_within_blocks(nibbles)
}

/// Replaces each lane of `indices`, a split index, by its entry in `table`.
#[inline(always)]
pub fn lookup_split<S: Simd>(simd: S, table: &[u8; 32], indices: S::u8s) -> S::u8s {
    let nibbles = indices & 15;
    S::i8s::from_bytes(indices).simd_lt(0).select(
        lookup_nibbles(simd, &table[16..], nibbles),
        lookup_nibbles(simd, table, nibbles),
    )
}

/// Like [`lookup_split`], with another table for each 16-byte block of `indices`. `tables` has the
/// first 16 entries for both blocks, and then the last 16 for both.
#[inline(always)]
pub fn lookup_split_blocks<S: Simd>(
    simd: S,
    tables: &[[u8; 32]; 2],
    indices: u8x32<S>,
) -> u8x32<S> {
    let nibbles = indices & 15;
    i8x32::from_bytes(indices).simd_lt(0).select(
        load::<S, u8x32<S>>(simd, &tables[1]).swizzle_dyn_within_blocks(nibbles),
        load::<S, u8x32<S>>(simd, &tables[0]).swizzle_dyn_within_blocks(nibbles),
    )
}
