//! The rows of a census, and the reason why they end.

use crate::error::StopReason;

/// The exact counts at one distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Row {
    /// The distance from the goals.
    pub depth: u32,
    /// The number of positions at that distance.
    pub positions: u128,
    /// The number of classes under the space's symmetries, if requested.
    pub classes_sym: Option<u128>,
    /// The number of classes under symmetry and inversion, if requested and inversion applies.
    pub classes_sym_inv: Option<u128>,
}

impl Row {
    /// Returns the mean depth of the positions in `rows`.
    pub fn compute_mean_depth(rows: &[Self]) -> f64 {
        let counts = rows.iter().map(|row| row.positions as f64);
        let depth_sums = rows
            .iter()
            .map(|row| row.positions as f64 * f64::from(row.depth));
        depth_sums.sum::<f64>() / counts.sum::<f64>()
    }

    /// Returns the positions of this row divided by those of `previous`, unless it has none.
    pub fn compute_branching_factor(&self, previous: &Self) -> Option<f64> {
        (previous.positions > 0).then(|| self.positions as f64 / previous.positions as f64)
    }
}

/// Why a census has no more rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No position lies deeper.
    Complete,
    /// The planned depth was reached.
    DepthReached,
    /// The run stopped early. Every row is still exact.
    Stopped(StopReason),
}

/// Returns the last depth in `rows` that has positions.
pub(crate) fn find_max_depth(rows: &[Row]) -> u32 {
    let last_row = rows.iter().rfind(|row| row.positions > 0);
    last_row.map_or(0, |row| row.depth)
}
