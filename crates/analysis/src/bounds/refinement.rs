//! Jerry Bryan's refinement of Hoey's recurrence: a linear recurrence with rational coefficients.

use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedMul};

use crate::syllables::SyllableLevel;

/// The exact recurrence of one depth, assumed to bound every later depth.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BryanRefinement {
    /// The exact counts up to the depth that the coefficients come from.
    exact_counts: Vec<u128>,
    coefficients: Vec<Ratio<u128>>,
}

impl BryanRefinement {
    /// Takes the coefficients T\[n,i\] / P\[n-i\] from the last of `levels`, which start at depth
    /// 0.
    pub(super) fn new(levels: &[SyllableLevel]) -> Self {
        let exact_counts: Vec<_> = levels.iter().map(|level| level.positions).collect();
        let terms = levels.last().map_or(&[][..], |level| &level.terms);
        let earlier_counts = exact_counts.iter().rev().skip(1);
        let coefficients = (terms.iter().zip(earlier_counts))
            .map(|(&term, &count)| Ratio::new(term, count.max(1)))
            .collect();
        Self {
            exact_counts,
            coefficients,
        }
    }

    /// Returns the depth that the coefficients come from.
    pub fn depth(&self) -> usize {
        self.coefficients.len()
    }

    /// Returns the coefficients of P\[n-1\], P\[n-2\] and so on.
    pub fn coefficients(&self) -> &[Ratio<u128>] {
        &self.coefficients
    }

    /// Evaluates the recurrence for the row after `counts`, and rounds down. Up to
    /// [`Self::depth`], returns the exact count. Returns `None` on overflow.
    pub fn predict_next_row(&self, counts: &[u128]) -> Option<u128> {
        if let Some(&exact_count) = self.exact_counts.get(counts.len()) {
            return Some(exact_count);
        }
        let mut sum = Ratio::from(0);
        for (coefficient, &count) in self.coefficients.iter().zip(counts.iter().rev()) {
            sum = sum.checked_add(&coefficient.checked_mul(&count.into())?)?;
        }
        Some(sum.to_integer())
    }
}
