//! The whole-space engine: a bottom-up breadth-first search over bitsets with one bit for each
//! symmetry class of positions.
//!
//! The symmetry class of a position's *row coordinate* selects a row, and the rest of the position
//! selects a bit in that row. A move maps a whole row to another row and permutes its bits, so one
//! operation moves thousands of positions. One orbit with few colours has no such coordinate, and is
//! divided into [`segments`] instead.

mod antisymmetric;
mod backing_array;
mod bit_index;
mod checkpoint;
mod coordinate;
mod depth_planes;
mod dimensions;
mod expansion;
mod frequent_mappings;
mod graph;
mod index;
mod indexed_space;
mod layout;
mod move_table;
mod neighbours;
mod network;
mod options;
mod path_finder;
mod plan;
mod plane_gather;
mod random;
mod representatives;
mod search;
mod segments;
#[cfg(test)]
mod single_orbit_tests;
mod state;
mod statistics;
mod symmetric_bits;
#[cfg(test)]
mod tests;
mod transposition;
mod transversal_chain;
mod visited_set;
mod words;

pub(crate) use dimensions::{BitsetCostModel, INITIAL_SAMPLE_COUNT, IndexDimensions};
pub(crate) use network::BATCH_SIZE;
pub(crate) use options::BitsetOptions;
pub(crate) use plan::BitsetPlan;
pub use search::BitsetSearch;
pub(crate) use segments::SegmentDimensions;
