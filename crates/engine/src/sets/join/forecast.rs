//! Predicts the last row of a subset from the rows so far, for reports of progress.
//!
//! A plan can only use a counting bound, which a structured subset undercuts by several moves. Here
//! words are modelled as hitting the subset at random, at a rate that grows geometrically: after
//! `h` hits for each position, a fraction `exp(-h)` is still missing.

use cubecensus_puzzle::Subset;

use super::cost::{JoinCostModel, to_float};

/// The expected work of the rows of a subset.
pub struct Forecast<'a> {
    model: &'a JoinCostModel<'a>,
    size: f64,
    requested_depth: u32,
    /// The last depth by the counting bound.
    planned_depth: u32,
    /// After each finished row, the number of positions found.
    found_counts: Vec<f64>,
    /// The number of first rows that an earlier process counted.
    resumed_row_count: usize,
}

impl<'a> Forecast<'a> {
    /// Starts the forecast of `subset` up to `last_depth`, or to its end, with the costs of `model`.
    pub fn new(model: &'a JoinCostModel<'a>, subset: &Subset, last_depth: Option<u32>) -> Self {
        Self {
            model,
            size: to_float(subset.size()),
            requested_depth: last_depth.unwrap_or(u32::MAX),
            planned_depth: last_depth.unwrap_or_else(|| model.estimate_last_depth()),
            found_counts: Vec::new(),
            resumed_row_count: 0,
        }
    }

    /// Records a row of `position_count` positions, which cost nothing if it `is_resumed`.
    pub fn record_row(&mut self, position_count: u128, is_resumed: bool) {
        let found_count = self.found_counts.last().unwrap_or(&0.0) + position_count as f64;
        self.found_counts.push(found_count);
        self.resumed_row_count += usize::from(is_resumed);
    }

    /// Returns the expected fraction of this process's work that is done before each row.
    pub fn list_work_fractions(&self) -> Vec<f64> {
        let last_depth = predict_last_depth(&self.found_counts, self.size)
            .min(self.planned_depth)
            .clamp(self.found_counts.len() as u32, self.requested_depth);
        let mut fractions = self.model.list_row_seconds(last_depth);
        (fractions.iter_mut().take(self.resumed_row_count)).for_each(|seconds| *seconds = 0.0);
        let total_seconds = fractions.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        fractions.iter_mut().fold(0.0, |elapsed_seconds, value| {
            elapsed_seconds + std::mem::replace(value, elapsed_seconds / total_seconds)
        });
        fractions
    }
}

/// Returns the depth at which less than one of `size` positions is expected to be missing, from the
/// `found_counts` after each row; or `u32::MAX` if those show no growth.
fn predict_last_depth(found_counts: &[f64], size: f64) -> u32 {
    // Rows two apart are compared, since a subset may have only depths of one parity.
    let Some(&[earlier_count, _, found_count]) = found_counts.last_chunk() else {
        return u32::MAX;
    };
    if earlier_count == 0.0 || earlier_count == found_count {
        return u32::MAX;
    }
    let count_hits = |found_count: f64| -(-found_count / size).ln_1p();
    let growth_factor = (count_hits(found_count) / count_hits(earlier_count)).sqrt();
    let further_row_count = (size.ln() / count_hits(found_count)).log(growth_factor);
    (found_counts.len() as u32 - 1).saturating_add(further_row_count.ceil() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_depth_of_the_last_layer_is_predicted_from_its_first_rows() {
        // Norskog's table in face turns, which ends at 16.
        let rows = [
            1, 3, 0, 0, 0, 0, 16, 88, 200, 394, 1102, 3470, 9807, 20505, 20768, 5630,
        ];
        let found_counts: Vec<f64> = (1..=rows.len())
            .map(|len| rows[..len].iter().sum::<u32>().into())
            .collect();
        assert_eq!(predict_last_depth(&found_counts[..6], 62_208.0), u32::MAX);
        for len in 11..=rows.len() {
            let last_depth = predict_last_depth(&found_counts[..len], 62_208.0);
            assert!((15..=17).contains(&last_depth), "{last_depth} after {len}");
        }
    }
}
