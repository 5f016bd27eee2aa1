//! Intervals of 32-bit key hashes, which divide a coset among several passes.

use cubecensus_simd::prelude::*;
use serde::{Deserialize, Serialize};

use super::key_order::KeyOrder;
use crate::error::Error;

/// The maximum number of passes that one split creates. More would take impractically long.
const MAX_PASS_COUNT: u64 = 1 << 20;

/// The interval of hashes that one pass handles. Equal keys are in the same interval.
///
/// Checkpoints store this type, so a change to key packing or hashing needs a new format version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashRange {
    first: u32,
    /// The last hash minus `first`.
    span: u32,
    /// The order that selects the key, and so the hash, of a class of positions.
    #[serde(default)]
    key_order: KeyOrder,
}

impl HashRange {
    /// The range of all hashes.
    pub const ALL: Self = Self {
        first: 0,
        span: u32::MAX,
        key_order: KeyOrder::DisplacedFirst,
    };

    /// Returns the order under which keys must be canonical before they are hashed.
    pub fn key_order(self) -> KeyOrder {
        self.key_order
    }

    /// Returns the expected fraction of all keys that are in the range.
    pub fn fraction(self) -> f64 {
        (f64::from(self.span) + 1.0) / (1u64 << 32) as f64
    }

    /// Returns a mask of the lanes of `hashes` that are in the range.
    #[inline(always)]
    pub(super) fn contains<S: Simd>(self, hashes: S::u32s) -> S::mask32s {
        (hashes - self.first).simd_le(self.span)
    }

    /// Returns the range of all smaller hashes, or `None` if this range starts at 0.
    pub fn preceding(self) -> Option<Self> {
        let span = self.first.checked_sub(1)?;
        Some(Self {
            first: 0,
            span,
            ..self
        })
    }

    /// Splits the range into `pass_count` ranges of equal size, in ascending order.
    ///
    /// Fails as out of memory if `pass_count` exceeds `MAX_PASS_COUNT` or the number of hashes.
    pub fn split(self, pass_count: usize) -> Result<Vec<Self>, Error> {
        let hash_count = u64::from(self.span) + 1;
        let pass_count = pass_count as u64;
        if pass_count > hash_count.min(MAX_PASS_COUNT) {
            return Err(Error::out_of_memory());
        }
        let build_range = |pass_index: u64| {
            let start = hash_count * pass_index / pass_count;
            let end = hash_count * (pass_index + 1) / pass_count;
            Self {
                first: self.first + start as u32,
                span: (end - start - 1) as u32,
                ..self
            }
        };
        Ok((0..pass_count).map(build_range).collect())
    }
}
