//! Counts cosets whose positions have a short perfect index: the algorithm of the deepest counts.
//!
//! A position of such a coset is a vector of flips and a 26-bit rank. Suffixes are sorted by bucket,
//! so that the table streams through the cache. Their products are partitioned once, by flips, and
//! each partition's distinct ranks are counted in an exact bitmap.

mod decoder;
mod distinct;
mod flips;
mod index;
mod limits;
mod multiplier;
mod pages;
mod partition_counter;
mod partitions;
mod pieces;
mod product;
mod record;
mod scheduler;
mod shuffles;
mod table;
mod walker;
mod worker_group;

pub(crate) use self::index::RankedIndex;
pub(super) use self::limits::RankedTuning;
pub(crate) use self::limits::{compute_min_ranked_bytes, estimate_pass_count};
pub(super) use self::scheduler::count_ranked_classes;
pub(super) use self::table::RankedTable;
pub(crate) use self::table::{RANKED_ENTRY_BYTES, RANKED_EXTENT_BYTES};
