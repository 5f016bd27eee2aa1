//! Selects the row coordinate: the partition of the colours whose states identify the rows.

mod colour_partition;
mod estimator;
mod search;
mod version1;

pub use colour_partition::ColourPartition;
pub use search::{RowCoordinate, choose_row_coordinate};
pub use version1::find_version1_coordinate;
