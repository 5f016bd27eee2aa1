//! The delta swaps from which the kernels transpose rows into bit planes.

use std::ops::{BitAnd, BitXor, Shl, Shr};

/// A vector of 64-bit lanes.
pub trait WordVector:
    Copy
    + BitXor<Output = Self>
    + BitAnd<u64, Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
}

impl<V> WordVector for V where
    V: Copy
        + BitXor<Output = V>
        + BitAnd<u64, Output = V>
        + Shl<u32, Output = V>
        + Shr<u32, Output = V>
{
}

/// Transposes each 8 by 8 matrix of fields of `WIDTH` bits in `values`.
#[inline(always)]
pub fn transpose_fields<V: WordVector, const WIDTH: usize>(values: &mut [V; 8]) {
    for i in [0, 1, 2, 3] {
        (values[i], values[i + 4]) = swap_fields(values[i], values[i + 4], 4 * WIDTH);
    }
    for i in [0, 1, 4, 5] {
        (values[i], values[i + 2]) = swap_fields(values[i], values[i + 2], 2 * WIDTH);
    }
    for i in [0, 2, 4, 6] {
        (values[i], values[i + 1]) = swap_fields(values[i], values[i + 1], WIDTH);
    }
}

/// Delta swap: exchanges the odd fields of `low` with the even fields of `high`, each `width` bits.
#[inline(always)]
fn swap_fields<V: WordVector>(low: V, high: V, width: usize) -> (V, V) {
    let even_fields = u64::MAX / ((1 << width) + 1);
    let difference = (low >> width as u32 ^ high) & even_fields;
    (low ^ difference << width as u32, high ^ difference)
}
