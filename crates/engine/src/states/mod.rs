//! Positions as byte strings, with a hash set and a breadth-first table of them. Subsets, goal sets
//! and statistics are built from these.

mod canonical_pairs;
mod codec;
mod distance_table;
mod key_set;

pub use canonical_pairs::CanonicalPairs;
pub(crate) use codec::{StateCodec, StateMap};
pub(crate) use distance_table::DistanceTable;
pub(crate) use key_set::KeySet;
