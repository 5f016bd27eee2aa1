//! Stratified sampling with probability proportional to size, and the Hansen-Hurwitz estimator.

use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::cosets::sort_largest_first;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The draws from each stratum. Two give a variance, and more give a stable one.
const DRAWS_PER_STRATUM: usize = 4;

/// Work units in order of weight, split into strata of equal weight. Each of the heaviest units is
/// a stratum of its own.
pub struct Strata {
    /// The class and the weight of each unit.
    units: Vec<(ClassIndex, f64)>,
    /// The total weight before each unit, and then that of all units.
    prefix_weights: Vec<f64>,
    strata: Vec<Stratum>,
}

struct Stratum {
    units: Range<usize>,
    draw_count: usize,
}

/// A unit that was drawn.
#[derive(Clone, Copy)]
struct Draw {
    class: ClassIndex,
    /// The reciprocal of the probability with which the unit is drawn from its stratum.
    expansion_factor: f64,
}

/// The draws of each stratum.
pub struct Sample(Vec<Vec<Draw>>);

/// An estimate, and half the width of its 95% confidence interval.
pub struct IntervalEstimate {
    pub value: f64,
    pub margin: f64,
}

impl Strata {
    /// Splits `units`, which have positive weights, for a sample of `sample_count` (at least 2).
    pub fn new(mut units: Vec<(ClassIndex, f64)>, sample_count: usize) -> Self {
        sort_largest_first(&mut units);
        let mut prefix_weights = vec![0.0];
        for (index, (_, weight)) in units.iter().enumerate() {
            prefix_weights.push(prefix_weights[index] + weight);
        }
        let mut strata = Vec::new();
        let mut start = 0;
        let mut remaining_draws = sample_count;
        while start < units.len() {
            let remaining_weight = prefix_weights[units.len()] - prefix_weights[start];
            let weight_per_draw = remaining_weight / remaining_draws as f64;
            let is_certain = units.len() - start <= remaining_draws
                || (units[start].1 >= weight_per_draw && remaining_draws > DRAWS_PER_STRATUM);
            let stratum = if is_certain {
                Stratum {
                    units: start..start + 1,
                    draw_count: 1,
                }
            } else if remaining_draws < 2 * DRAWS_PER_STRATUM {
                Stratum {
                    units: start..units.len(),
                    draw_count: remaining_draws,
                }
            } else {
                let end_weight = prefix_weights[start] + weight_per_draw * DRAWS_PER_STRATUM as f64;
                let end = prefix_weights.partition_point(|&weight| weight < end_weight);
                Stratum {
                    units: start..end.clamp(start + 1, units.len()),
                    draw_count: DRAWS_PER_STRATUM,
                }
            };
            start = stratum.units.end;
            remaining_draws -= stratum.draw_count;
            strata.push(stratum);
        }
        Self {
            units,
            prefix_weights,
            strata,
        }
    }

    /// Returns the number of units.
    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// Draws from each stratum with replacement, using `rng`.
    pub fn draw_sample(&self, rng: &mut Rng) -> Sample {
        let draw_stratum = |stratum: &Stratum| {
            (0..stratum.draw_count)
                .map(|_| self.draw_unit(&stratum.units, rng))
                .collect()
        };
        Sample(self.strata.iter().map(draw_stratum).collect())
    }

    /// Draws one of `units` with probability proportional to its weight, using `rng`.
    fn draw_unit(&self, units: &Range<usize>, rng: &mut Rng) -> Draw {
        let start_weight = self.prefix_weights[units.start];
        let total_weight = self.prefix_weights[units.end] - start_weight;
        let point = start_weight + rng.f64() * total_weight;
        let boundaries = &self.prefix_weights[units.start + 1..units.end];
        let (class, weight) =
            self.units[units.start + boundaries.partition_point(|&end| end <= point)];
        Draw {
            class,
            expansion_factor: if units.len() == 1 {
                1.0
            } else {
                total_weight / weight
            },
        }
    }
}

impl Sample {
    /// Returns the distinct classes that were drawn, from the heaviest stratum to the lightest.
    pub fn list_classes(&self) -> Vec<ClassIndex> {
        self.0
            .iter()
            .flatten()
            .map(|draw| draw.class)
            .unique()
            .collect()
    }

    /// Estimates the sum over all units of the value that `get_value` gives for a drawn class.
    pub fn estimate_total(&self, get_value: impl Fn(ClassIndex) -> f64) -> IntervalEstimate {
        let mut value = 0.0;
        let mut variance = 0.0;
        // The denominator of the Welch-Satterthwaite degrees of freedom.
        let mut squared_variances = 0.0;
        for draws in &self.0 {
            let expand = |draw: &Draw| draw.expansion_factor * get_value(draw.class);
            let estimates = draws.iter().map(expand).collect_vec();
            let count = estimates.len() as f64;
            let mean = estimates.iter().sum::<f64>() / count;
            value += mean;
            if count > 1.0 {
                let squares = estimates.iter().map(|estimate| (estimate - mean).powi(2));
                let stratum_variance = squares.sum::<f64>() / (count - 1.0) / count;
                variance += stratum_variance;
                squared_variances += stratum_variance * stratum_variance / (count - 1.0);
            }
        }
        let margin = if squared_variances > 0.0 {
            compute_t_quantile(variance * variance / squared_variances) * variance.sqrt()
        } else {
            0.0
        };
        IntervalEstimate { value, margin }
    }
}

/// Returns the 0.975 quantile of Student's t distribution with `degrees_of_freedom`.
fn compute_t_quantile(degrees_of_freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, degrees_of_freedom)
        .expect("the degrees of freedom are positive")
        .inverse_cdf(0.975)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_tabulated_values() {
        for (degrees, expected) in [(1.0, 12.706), (2.0, 4.303), (5.0, 2.571), (1e4, 1.960)] {
            let actual = compute_t_quantile(degrees);
            assert!(
                (actual / expected - 1.0).abs() < 0.005,
                "{degrees}: {actual}"
            );
        }
    }

    #[test]
    fn estimate_is_unbiased_with_uninformative_weights() {
        let get_value = |class: ClassIndex| f64::from(class % 7 + class / 100);
        let expected: f64 = (0..1000).map(get_value).sum();
        let units = (0..1000).map(|class| (class, 1.0 + 300.0 / f64::from(class + 1)));
        let strata = Strata::new(units.collect(), 30);
        let mut rng = Rng::with_seed(1);
        let estimates =
            (0..2000).map(|_| strata.draw_sample(&mut rng).estimate_total(get_value).value);
        let mean = estimates.sum::<f64>() / 2000.0;
        assert!(
            (mean / expected - 1.0).abs() < 0.01,
            "{mean} against {expected}"
        );
    }

    #[test]
    fn sample_of_every_unit_is_exact() {
        let units = (0..10).map(|class| (class, 0.1 + f64::from(class)));
        let sample = Strata::new(units.collect(), 10).draw_sample(&mut Rng::with_seed(1));
        let total = sample.estimate_total(f64::from);
        assert_eq!((total.value, total.margin), (45.0, 0.0));
    }
}
