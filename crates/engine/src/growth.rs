//! The growth model: extrapolation of breadth-first level sizes, and the test for an exhausted
//! space.
//!
//! Levels grow by a branching factor that is measured on the last levels. The factor's logarithm
//! decays as a power of the depth, with exponent 0 for exponential growth and 1 for polynomial
//! growth. Exponential growth saturates as if words reached random positions. After the largest
//! level, the sizes stay constant until they sum to the size of the space.

/// The maximum number of extrapolated levels that are stored. Later levels have constant size.
const MAX_MODEL_LEVELS: usize = 4096;
/// The minimum number of measured levels, for each unit of the maximum move cost, from which the
/// decay of the branching factor is estimated. Earlier levels are too irregular.
const MIN_LEVELS_FOR_DECAY: usize = 12;

/// Returns whether a search is finished: its last `max_move_cost` levels are all empty.
///
/// The search has `level_count` levels, and `is_empty` tests the level at a depth.
pub fn is_exhausted(max_move_cost: u32, level_count: u32, is_empty: impl Fn(u32) -> bool) -> bool {
    level_count > 0
        && (level_count.saturating_sub(max_move_cost)..level_count)
            .rev()
            .all(is_empty)
}

/// Returns the ratio of consecutive sizes at the end of `level_sizes`.
///
/// Move costs above 1 make levels uneven, so windows of `max_move_cost` levels are compared.
pub fn estimate_branching_factor(level_sizes: &[f64], max_move_cost: u32) -> f64 {
    Trend::measure(level_sizes, max_move_cost).branching_factor
}

/// Returns the expected size of the level after `level_sizes`, for moves up to `max_move_cost`.
pub fn predict_next_level(level_sizes: &[f64], max_move_cost: u32) -> f64 {
    let trend = Trend::measure(level_sizes, max_move_cost);
    trend.level_size * trend.branching_factor
}

/// The growth at the end of the measured levels.
#[derive(Clone, Copy)]
struct Trend {
    branching_factor: f64,
    /// The mean size of the last levels.
    level_size: f64,
}

impl Trend {
    /// Compares the last two windows of `level_sizes`, of up to `window` levels each.
    fn measure(level_sizes: &[f64], window: u32) -> Self {
        let window = (window as usize).min(level_sizes.len() / 2).max(1);
        let mut sums = level_sizes
            .rchunks(window)
            .map(|sizes| sizes.iter().sum::<f64>());
        let last = sums.next().unwrap_or(1.0);
        let previous = sums.next().unwrap_or(last);
        Self {
            branching_factor: (last / previous.max(1.0)).powf(1.0 / window as f64),
            level_size: last / window as f64,
        }
    }
}

/// Measured level sizes, and estimates of all later ones.
#[derive(Clone, Debug)]
pub struct GrowthModel {
    level_sizes: Vec<f64>,
    /// The prefix sums of `level_sizes`.
    ball_sizes: Vec<f64>,
    /// The size of each level after `level_sizes`, up to `diameter`.
    plateau_size: f64,
    diameter: u32,
    total_size: f64,
    measured_level_count: usize,
    branching_factor: f64,
}

impl GrowthModel {
    /// Extrapolates the measured `level_sizes` until they sum to `size_bound`.
    ///
    /// `level_sizes` starts at depth 0. No generator costs more than `max_move_cost`.
    pub fn extrapolate(level_sizes: &[f64], max_move_cost: u32, size_bound: f64) -> Self {
        Self::with_min_branching_factor(level_sizes, max_move_cost, size_bound, 1.0)
    }

    /// Like [`Self::extrapolate`], but starts with at least `min_branching_factor`.
    pub(crate) fn with_min_branching_factor(
        measured_sizes: &[f64],
        max_move_cost: u32,
        size_bound: f64,
        min_branching_factor: f64,
    ) -> Self {
        let (trend, decay) = fit_trend(measured_sizes, max_move_cost);
        let branching_factor = trend.branching_factor.max(min_branching_factor).max(1.0);
        let measured_total: f64 = measured_sizes.iter().sum();
        let mut level_sizes = measured_sizes.to_vec();
        let mut level_size = trend.level_size.max(1.0 / f64::from(max_move_cost));
        let mut remaining = size_bound - measured_total;
        while remaining >= 1.0 && level_sizes.len() < measured_sizes.len() + MAX_MODEL_LEVELS {
            let depth_ratio = measured_sizes.len() as f64 / level_sizes.len() as f64;
            let word_count = level_size * branching_factor.powf(depth_ratio.powf(decay));
            let saturated = -remaining * (-word_count / size_bound).exp_m1();
            let next_size = (saturated * (word_count / saturated).powf(decay)).min(remaining);
            if next_size <= level_size {
                break;
            }
            level_size = next_size;
            remaining -= level_size;
            level_sizes.push(level_size);
        }
        let plateau_level_count = if remaining >= 1.0 {
            (remaining / level_size).ceil()
        } else {
            while level_sizes.len() > 1 && level_sizes.last() == Some(&0.0) {
                level_sizes.pop();
            }
            0.0
        };
        let ball_sizes = level_sizes.iter().scan(0.0, |total, size| {
            *total += size;
            Some(*total)
        });
        let diameter = level_sizes.len() as f64 - 1.0 + plateau_level_count;
        Self {
            ball_sizes: ball_sizes.collect(),
            plateau_size: level_size,
            diameter: (diameter as u32).min(u32::MAX - 1),
            total_size: size_bound.max(measured_total),
            measured_level_count: measured_sizes.len().min(level_sizes.len()),
            level_sizes,
            branching_factor,
        }
    }

    /// Returns the estimated last depth that has positions.
    pub fn diameter(&self) -> u32 {
        self.diameter
    }

    /// Returns the number of levels that were measured and not extrapolated.
    pub fn measured_level_count(&self) -> usize {
        self.measured_level_count
    }

    /// Returns the estimated number of positions at `depth`.
    pub fn level_size(&self, depth: u32) -> f64 {
        match self.level_sizes.get(depth as usize) {
            Some(&size) => size,
            None if depth > self.diameter => 0.0,
            None => (self.total_size - self.ball_size(depth - 1)).min(self.plateau_size),
        }
    }

    /// Returns the estimated number of positions at `depth` or less.
    pub fn ball_size(&self, depth: u32) -> f64 {
        if let Some(&size) = self.ball_sizes.get(depth as usize) {
            return size;
        }
        if depth >= self.diameter {
            return self.total_size;
        }
        let last_depth = self.ball_sizes.len() - 1;
        self.ball_sizes[last_depth] + (depth as usize - last_depth) as f64 * self.plateau_size
    }

    /// Returns the estimated number of words of cost `cost` from one goal, without the duplicates
    /// that the measured levels reveal.
    pub(crate) fn word_count(&self, cost: u32) -> f64 {
        let measured_cost = cost.min(self.measured_level_count as u32 - 1);
        let goal_count = self.level_size(0);
        let measured_count = self.level_size(measured_cost).max(goal_count) / goal_count;
        measured_count * self.branching_factor.powf(f64::from(cost - measured_cost))
    }
}

/// Returns the trend of `level_sizes`, and the exponent with which its growth rate decays.
///
/// No generator costs more than `max_move_cost`.
fn fit_trend(level_sizes: &[f64], max_move_cost: u32) -> (Trend, f64) {
    let level_count = level_sizes.len();
    let trend = Trend::measure(level_sizes, max_move_cost);
    if level_count < MIN_LEVELS_FOR_DECAY * max_move_cost as usize {
        return (trend, 0.0);
    }
    // An even window that is proportional to the depth averages out periodic levels.
    let measure_rate = |level_count: usize| {
        let window = (level_count / 16).max(1) as u32 * 2;
        let window = window.next_multiple_of(max_move_cost);
        let factor = Trend::measure(&level_sizes[..level_count], window).branching_factor;
        let midpoint = level_count.saturating_sub(window as usize).max(1);
        (factor.ln(), midpoint as f64)
    };
    let (early_rate, early_depth) = measure_rate(level_count / 2);
    let (late_rate, late_depth) = measure_rate(level_count);
    let decay = if early_rate > 0.0 && late_rate > 0.0 {
        ((early_rate / late_rate).ln() / (late_depth / early_depth).ln()).clamp(0.0, 1.0)
    } else {
        1.0
    };
    let rate = late_rate * (late_depth / level_count as f64).powf(decay);
    let trend = Trend {
        branching_factor: rate.exp(),
        ..trend
    };
    (trend, decay)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_within_factor(actual: f64, expected: f64, factor: f64) {
        let ratio = actual / expected;
        assert!(
            (1.0 / factor..=factor).contains(&ratio),
            "{actual} against {expected}"
        );
    }

    #[test]
    fn exponential_growth_continues() {
        let sizes: Vec<_> = (0..16).map(|depth| 3f64.powi(depth)).collect();
        let model = GrowthModel::extrapolate(&sizes, 1, 1e30);
        assert_within_factor(model.level_size(40), 3f64.powi(40), 1.001);
        assert_within_factor(predict_next_level(&sizes, 1), 3f64.powi(16), 1.001);
    }

    #[test]
    fn polynomial_growth_is_not_taken_for_exponential() {
        let sizes: Vec<_> = (1..=40).map(|depth| f64::from(depth * depth)).collect();
        let model = GrowthModel::extrapolate(&sizes, 1, 1e30);
        assert_within_factor(model.level_size(999), 1e6, 2.0);
    }

    #[test]
    fn constant_levels_give_the_diameter_of_a_cycle() {
        let model = GrowthModel::extrapolate(&[2.0; 100], 1, 2e6);
        assert_eq!(model.diameter(), 999_999);
        assert_eq!(model.ball_size(499_999), 1e6);
        assert_eq!(model.level_size(999_999), 2.0);
        assert_eq!(model.level_size(1_000_000), 0.0);
    }

    #[test]
    fn levels_sum_to_the_size_bound() {
        let model = GrowthModel::extrapolate(&[1.0, 4.0, 10.0, 24.0], 1, 1e6);
        let total: f64 = (0..=model.diameter())
            .map(|depth| model.level_size(depth))
            .sum();
        assert_within_factor(total, 1e6, 1.00001);
        assert_eq!(model.ball_size(u32::MAX), 1e6);
    }

    #[test]
    fn move_costs_are_averaged_over_a_window() {
        let factor = estimate_branching_factor(&[1.0, 0.0, 4.0, 0.0, 16.0, 0.0], 2);
        assert_eq!(factor, 2.0);
    }

    #[test]
    fn exhaustion_needs_as_many_empty_levels_as_the_maximum_cost() {
        let sizes = [1, 0, 3, 0, 0];
        let check = |cost, count| is_exhausted(cost, count, |depth| sizes[depth as usize] == 0);
        let actual = [
            check(2, 0),
            check(2, 2),
            check(2, 4),
            check(2, 5),
            check(3, 5),
        ];
        assert_eq!(actual, [false, false, false, true, false]);
    }
}
