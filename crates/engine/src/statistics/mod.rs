//! Statistics of the positions of each row: their neighbours' depths, and their symmetry.

mod accumulator;
mod cosets;
mod row;

pub(crate) use accumulator::{
    LevelNeighbours, Neighbours, NonMaxima, StatisticsAccumulator, finish_statistics,
    is_undirected, merge_rows,
};
pub(crate) use cosets::{CosetStatistics, estimate_bytes_per_key};
pub use row::{RowStatistics, Tally};
