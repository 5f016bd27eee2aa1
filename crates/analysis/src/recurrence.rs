//! Hoey's linear recurrence, with coefficients derived from the axes of a space.
//!
//! Write a position as a shorter one followed by the longest possible element of one axis. No
//! optimal word for the shorter position then ends on that axis, so each unsolved position excludes
//! the elements of at least one axis from following it.

use std::collections::VecDeque;

use cubecensus_puzzle::Space;
use itertools::Itertools;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use crate::axes::Axes;

/// The maximum order of a recurrence, and the last depth of [`Recurrence::estimate_ball_size`].
pub(crate) const MAX_LENGTH: u32 = 100;

/// An upper bound on the number of positions at each depth, from the numbers at smaller depths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    axis_element_counts: Vec<u128>,
    coefficients: Vec<u128>,
}

impl Recurrence {
    /// Derives the recurrence of `space`. Returns `None` if its generators do not form small axes,
    /// as on the megaminx, or if it has illegal positions.
    pub fn from_space(space: &Space) -> Option<Self> {
        if !space.constraints().is_empty() {
            return None;
        }
        Self::from_axes(&Axes::from_space(space)?)
    }

    /// Derives the recurrence of `axes`, or `None` if an element is longer than [`MAX_LENGTH`].
    pub(crate) fn from_axes(axes: &Axes) -> Option<Self> {
        let lengths = axes.elements.iter().flatten().map(|element| element.length);
        let max_length = lengths.max().filter(|&length| length <= MAX_LENGTH)?;
        let counts_by_axis = (axes.elements.iter())
            .map(|elements| elements.iter().counts_by(|element| element.length))
            .collect_vec();
        let mut axis_element_counts = Vec::new();
        let mut coefficients = Vec::new();
        for length in 1..=max_length {
            let counts =
                (counts_by_axis.iter()).map(|counts| *counts.get(&length).unwrap_or(&0) as u128);
            let total: u128 = counts.clone().sum();
            axis_element_counts.push(total);
            coefficients.push(total - counts.min().unwrap_or(0));
        }
        Some(Self {
            axis_element_counts,
            coefficients,
        })
    }

    /// Returns the recurrence in which any generator of `space` may follow any other.
    pub(crate) fn unrestricted(space: &Space) -> Self {
        let generator_count = space.generators().len() as u128;
        Self {
            axis_element_counts: vec![generator_count],
            coefficients: vec![generator_count],
        }
    }

    /// Returns the number of axis elements of each length, from 1.
    pub fn axis_element_counts(&self) -> &[u128] {
        &self.axis_element_counts
    }

    /// Returns the coefficients of P\[n-1\], P\[n-2\] and so on: the number of axis elements of
    /// each length that may follow an unsolved position.
    pub fn coefficients(&self) -> &[u128] {
        &self.coefficients
    }

    /// Returns the terms of the bound on the row after `counts`, by the length of the last axis
    /// element, from 1. `counts` starts at depth 0.
    ///
    /// # Panics
    ///
    /// If a term overflows `u128`.
    pub fn compute_terms(&self, counts: &[u128]) -> Vec<u128> {
        let factors = self.iter_factors(counts);
        factors
            .map(|(count, coefficient)| count.strict_mul(coefficient))
            .collect()
    }

    /// Returns the bound on the row after `counts`, which starts at depth 0.
    ///
    /// # Panics
    ///
    /// If the bound overflows `u128`.
    pub fn predict_next_row(&self, counts: &[u128]) -> u128 {
        self.try_predict_next_row(counts)
            .expect("the bound fits 128 bits")
    }

    /// Returns the bound on the row after `counts`, or `None` if it overflows `u128`.
    pub(crate) fn try_predict_next_row(&self, counts: &[u128]) -> Option<u128> {
        self.iter_factors(counts)
            .try_fold(0u128, |sum, (count, coefficient)| {
                sum.checked_add(count.checked_mul(coefficient)?)
            })
    }

    /// Returns the count and the coefficient of each term of the bound on the row after `counts`.
    fn iter_factors(&self, counts: &[u128]) -> impl Iterator<Item = (u128, u128)> {
        let rows = counts.iter().enumerate().rev();
        (0..self.coefficients.len())
            .zip(rows)
            .map(|(index, (depth, &count))| match depth {
                0 => (count, self.axis_element_counts[index]),
                _ => (count, self.coefficients[index]),
            })
    }

    /// Returns the bound on each row in turn, computed from the earlier bounds. On the cube it is
    /// the number of words in axis form.
    pub fn iter_bounds(&self) -> impl Iterator<Item = BigUint> + use<> {
        let coefficients = self.coefficients.clone();
        // What the rows so far contribute to each later row.
        let mut partial_sums: VecDeque<BigUint> = self
            .axis_element_counts
            .iter()
            .map(|&count| count.into())
            .collect();
        std::iter::once(1u8.into()).chain(std::iter::from_fn(move || {
            let bound = partial_sums.pop_front()?;
            partial_sums.push_back(BigUint::ZERO);
            for (sum, &coefficient) in partial_sums.iter_mut().zip(&coefficients) {
                *sum += &bound * coefficient;
            }
            Some(bound)
        }))
    }

    /// Returns the approximate sum of the bounds on the rows up to `depth`.
    pub(crate) fn estimate_ball_size(&self, depth: u32) -> f64 {
        let bounds = self.iter_bounds().take(depth.min(MAX_LENGTH) as usize + 1);
        bounds.filter_map(|bound| bound.to_f64()).sum()
    }
}
