//! Coset enumeration: counts depths that no table could store, one coset at a time.
//!
//! The positions with one value of the coset coordinate form a *coset*. Each position at depth `n`
//! is an entry of the frontier table's last level followed by a short word, its *suffix*. So a
//! coset's positions are a few buckets, each multiplied by its suffix, without duplicates. At a
//! stored depth the suffix is empty, which makes the `levels` engine a special case of this one.

mod accumulator;
mod antipodes;
mod assignment;
mod burnside;
mod coset;
mod counter;
mod deduplicator;
mod engine;
mod key_buffer;
mod key_stream;
mod ranked;
mod reduction_group;
mod scheduler;
mod size_estimator;
mod subgroups;
mod suffix_tables;
mod suffixes;
mod task;
#[cfg(test)]
mod tests;
mod weights;
mod worker_limits;

pub use self::burnside::BurnsideSums;
pub use self::engine::CosetEngine;
pub(crate) use self::key_stream::{KeyStream, Selection};
pub(crate) use self::ranked::{
    RANKED_ENTRY_BYTES, RANKED_EXTENT_BYTES, RankedIndex, compute_min_ranked_bytes,
    estimate_pass_count,
};
pub(crate) use self::size_estimator::{CosetSizeEstimator, sort_largest_first};
pub use self::task::{CosetTask, RangeResult};
pub(crate) use self::worker_limits::{
    INITIAL_BUFFER_BYTES, MAX_CACHED_KEYS, bytes_per_cached_key, bytes_per_partitioned_key,
    compute_min_buffer_bytes,
};
