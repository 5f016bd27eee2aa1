//! Evaluates the three bounds until they sum to the group's order, and derives their growth rates
//! and the lower bounds on the diameter.

use cubecensus_puzzle::Space;
use itertools::Itertools;
use num_traits::ToPrimitive;

use super::factors::ForbiddenFactors;
use super::refinement::BryanRefinement;
use crate::error::Error;
use crate::graph::Graph;
use crate::hoey::HoeyCheck;
use crate::means::Means;
use crate::recurrence::Recurrence;
use crate::syllables::ReferenceSyllables;

/// One upper bound on P\[n\], for every n.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The values, from depth 0.
    pub values: Vec<u128>,
    /// The asymptotic ratio of consecutive values.
    pub growth_rate: f64,
    /// The first depth at which the values sum to the group's order: a lower bound on the diameter.
    pub min_diameter: usize,
}

/// Three bounds on the counts of a group, to one depth past the largest [`Bound::min_diameter`].
#[derive(Clone, Debug)]
pub struct Bounds {
    /// Hoey's recurrence.
    pub recurrence: Recurrence,
    /// Bryan's refinement, from the first depth at which `recurrence` is not exact.
    pub refinement: BryanRefinement,
    /// The forbidden factors up to the cutoff.
    pub forbidden_factors: ForbiddenFactors,
    /// `recurrence`, iterated on its own output. This bound is proved.
    pub hoey: Bound,
    /// `refinement`, iterated on its own output.
    pub bryan: Bound,
    /// The number of words without a forbidden factor. This bound is proved.
    pub factors: Bound,
    /// Whether `bryan` is proved: until it exceeds the group's order, it is never below the bound
    /// from the forbidden factors whose cutoff is [`BryanRefinement::depth`].
    pub is_bryan_proved: bool,
}

impl Bounds {
    /// Derives the bounds of `space`, with forbidden factors up to the length `cutoff`. The default
    /// cutoff is the first depth at which Hoey's recurrence is not exact.
    ///
    /// # Errors
    /// `space` is not a group with axes, or the tables exceed the memory of `means`.
    pub fn new(space: &Space, cutoff: Option<u32>, means: Means) -> Result<Self, Error> {
        Graph::check_supported(space)?;
        let group_order = space.size().and_then(ToPrimitive::to_u128);
        let group_order = group_order.ok_or(Error::BoundsOverflow)?;
        let check = HoeyCheck::from_space(space, None).ok_or(Error::BoundsWithoutAxes)?;
        let (duplicate_depth, _) = check
            .first_shortfall()
            .ok_or(Error::BoundsWithoutDuplicates)?;
        let recurrence = check.recurrence().clone();

        let syllables = ReferenceSyllables::new(space, duplicate_depth, means)?;
        let refinement = BryanRefinement::new(&syllables.count_levels());
        let mut forbidden_factors = ForbiddenFactors::new(syllables.graph(), means)?;
        drop(syllables);
        let iter_bryan = || iterate_recurrence(|counts| refinement.predict_next_row(counts));
        let is_bryan_proved = iter_bryan()
            .zip(forbidden_factors.iter_word_counts())
            .find(|&(bryan, proved)| bryan >= group_order || bryan < proved)
            .is_some_and(|(bryan, _)| bryan >= group_order);
        if let Some(cutoff) = cutoff.filter(|&cutoff| cutoff != duplicate_depth) {
            forbidden_factors = ForbiddenFactors::new(&Graph::new(space, cutoff, means)?, means)?;
        }

        let iter_hoey = || recurrence.iter_bounds().map_while(|bound| bound.to_u128());
        let hoey_diameter = find_min_diameter(iter_hoey(), group_order)?;
        let bryan_diameter = find_min_diameter(iter_bryan(), group_order)?;
        let factor_diameter = find_min_diameter(forbidden_factors.iter_word_counts(), group_order)?;
        let row_count = hoey_diameter.max(bryan_diameter).max(factor_diameter) + 2;
        let hoey_coefficients = recurrence.coefficients().iter().map(|&value| value as f64);
        let bryan_coefficients = (refinement.coefficients().iter())
            .map(|ratio| *ratio.numer() as f64 / *ratio.denom() as f64);
        Ok(Self {
            hoey: Bound {
                values: iter_hoey().take(row_count).collect(),
                growth_rate: find_dominant_root(&hoey_coefficients.collect_vec()),
                min_diameter: hoey_diameter,
            },
            bryan: Bound {
                values: iter_bryan().take(row_count).collect(),
                growth_rate: find_dominant_root(&bryan_coefficients.collect_vec()),
                min_diameter: bryan_diameter,
            },
            factors: Bound {
                values: forbidden_factors
                    .iter_word_counts()
                    .take(row_count)
                    .collect(),
                growth_rate: forbidden_factors.compute_growth_rate(),
                min_diameter: factor_diameter,
            },
            is_bryan_proved,
            recurrence,
            refinement,
            forbidden_factors,
        })
    }

    /// Evaluates Hoey's recurrence on each prefix of `known_counts`, which start at depth 0. The
    /// result is a proved bound for each depth up to one past the known ones.
    pub fn predict_with_hoey(&self, known_counts: &[u128]) -> Vec<u128> {
        predict_from_prefixes(known_counts, |counts| {
            self.recurrence.try_predict_next_row(counts)
        })
    }

    /// Evaluates Bryan's refinement on each prefix of `known_counts`, which start at depth 0. The
    /// result is a conjectured bound for each depth up to one past the known ones.
    pub fn predict_with_bryan(&self, known_counts: &[u128]) -> Vec<u128> {
        predict_from_prefixes(known_counts, |counts| {
            self.refinement.predict_next_row(counts)
        })
    }
}

/// Returns the first depth at which `known_counts` exceeds `bound_values`.
pub fn find_first_violation(bound_values: &[u128], known_counts: &[u128]) -> Option<usize> {
    let mut pairs = known_counts.iter().zip(bound_values);
    pairs.position(|(count, bound)| count > bound)
}

/// Returns the first of `counts`, and then `predict_next_row` of each non-empty prefix.
fn predict_from_prefixes(
    counts: &[u128],
    predict_next_row: impl Fn(&[u128]) -> Option<u128>,
) -> Vec<u128> {
    let predictions = (1..=counts.len()).map_while(|length| predict_next_row(&counts[..length]));
    counts.iter().copied().take(1).chain(predictions).collect()
}

/// Yields 1, and then `predict_next_row` of all the values so far, until that returns `None`.
fn iterate_recurrence(
    predict_next_row: impl Fn(&[u128]) -> Option<u128>,
) -> impl Iterator<Item = u128> {
    let mut values = vec![1];
    std::iter::once(1).chain(std::iter::from_fn(move || {
        values.push(predict_next_row(&values)?);
        values.last().copied()
    }))
}

/// Returns the first index at which the prefix sum of `values` reaches `group_order`.
fn find_min_diameter(
    mut values: impl Iterator<Item = u128>,
    group_order: u128,
) -> Result<usize, Error> {
    let mut remaining_count = group_order;
    let min_diameter = values.position(|value| {
        remaining_count = remaining_count.saturating_sub(value);
        remaining_count == 0
    });
    min_diameter.ok_or(Error::BoundsOverflow)
}

/// Returns the growth rate of the linear recurrence with non-negative `coefficients`: the x at
/// which the sum of `coefficients[i] / x^(i+1)` is 1, by bisection.
fn find_dominant_root(coefficients: &[f64]) -> f64 {
    let mut low = 0.0;
    let mut high = 1.0 + coefficients.iter().sum::<f64>();
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, high);
        let terms = coefficients.iter().rev();
        if terms.fold(0.0, |sum, coefficient| (sum + coefficient) / middle) > 1.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}
