//! SIMD kernels on packed in-coset coordinates: product, canonicalisation, radix partitioning and
//! duplicate detection.
//!
//! In memory the in-coset coordinate of a position is a *key*: fixed-width fields in one or more
//! 64-bit words. In the frontier table it is one byte in each of several *planes*, so that permuting
//! the slots costs nothing and relabelling the pieces is one byte shuffle for each plane.

mod batch;
mod bucket;
mod canonicalise;
mod duplicates;
mod first_occurrences;
mod fixed_points;
mod hash_range;
mod key_filter;
mod key_index;
mod key_order;
mod keys;
mod layout;
mod move_masks;
mod partition;
mod product;
mod shuffle_tables;
#[cfg(test)]
mod tests;

pub use self::batch::{MultiplierId, Prefetcher, ProductBatch};
pub use self::bucket::{BUCKET_PADDING_BYTES, Bucket, write_bucket};
pub use self::canonicalise::KeyCanonicaliser;
pub use self::duplicates::DuplicateDetector;
pub use self::first_occurrences::FirstOccurrenceTable;
pub use self::fixed_points::{FixedPointCounter, FixedPointScratch};
pub use self::hash_range::HashRange;
pub use self::key_filter::KeyFilter;
pub use self::key_index::KeyIndex;
#[cfg(any(test, feature = "benchmarks"))]
pub use self::key_order::KeyOrder;
pub use self::keys::{KeyColumns, KeySlice};
pub use self::layout::{KeyLayout, StickerPermutation};
pub use self::move_masks::{LastMoveMask, MoveMaskGroups};
pub use self::partition::RadixPartitions;
