//! The frontier table: breadth-first search that stores every level, reduced by symmetry.
//!
//! A level has one *bucket* for each symmetry class of the coset coordinate. The bucket holds every
//! position at that depth whose coset coordinate is the class representative. An *entry* is the
//! position's in-coset coordinate and its last-move mask: the generators that end one of its
//! shortest words.

mod arena;
mod builder;
mod checkpoint;
mod expand;
mod extents;
mod filter;
mod illegal;
mod lookup;
mod moves;
mod passes;
mod predecessors;
mod reader;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod visited;

pub(crate) use self::builder::bytes_per_candidate;
pub(crate) use self::extents::MAX_BUCKET_ENTRIES;
pub use self::filter::{FilteredTable, FilteredWords};
pub use self::reader::{BucketReader, EntryValues, EntryValuesWriter, Parent};
pub(crate) use self::store::LevelIndex;
pub use self::table::FrontierTable;
