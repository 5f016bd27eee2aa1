//! Lower bounds on the total variation distance, from sign characters and from counting words.

use bitvec::vec::BitVec;
use cubecensus_puzzle::Space;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::validation::check_walk_parameters;
use crate::error::Error;
use crate::recurrence::Recurrence;
use crate::sign_characters::find_sign_characters;

/// Two lower bounds on the total variation distance after some number of steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LowerBounds {
    /// Half the maximum absolute expected value of a non-trivial sign character.
    pub parity: f64,
    /// The fraction of the positions that no word of that many moves reaches.
    pub counting: f64,
}

impl LowerBounds {
    /// Returns the greater of the two bounds.
    pub fn max_bound(&self) -> f64 {
        self.parity.max(self.counting)
    }
}

/// Returns the bounds after 0, 1, 2... steps of a walk on `space` that makes no move with
/// probability `laziness`.
///
/// # Errors
/// The walk is not defined, or the size of `space` is unknown.
pub fn compute_lower_bounds(
    space: &Space,
    laziness: f64,
) -> Result<impl Iterator<Item = LowerBounds>, Error> {
    check_walk_parameters(space, laziness)?;
    let size = space.size().ok_or(Error::WalkSizeUnknown)?;
    let bounds = iter_parity_bounds(space, laziness).zip(iter_counting_bounds(space, size));
    Ok(bounds.map(|(parity, counting)| LowerBounds { parity, counting }))
}

/// Yields the parity bound after each step of a walk on `space` with this `laziness`.
fn iter_parity_bounds(space: &Space, laziness: f64) -> impl Iterator<Item = f64> {
    // Each step multiplies the expected value of a character by its eigenvalue.
    let compute_eigenvalue = |character: &BitVec| {
        let odd_count = character.count_ones() as f64;
        (1.0 - 2.0 * (1.0 - laziness) * odd_count / character.len() as f64).abs()
    };
    let characters = find_sign_characters(space);
    let eigenvalues = characters[1..].iter().map(compute_eigenvalue);
    let max_eigenvalue = eigenvalues.reduce(f64::max);
    let initial_bound = max_eigenvalue.map_or(0.0, |_| 0.5);
    std::iter::successors(Some(initial_bound), move |bound| {
        Some(bound * max_eigenvalue.unwrap_or(0.0))
    })
}

/// Yields the counting bound after each step of a walk on `space`, which has `size` positions.
fn iter_counting_bounds(space: &Space, size: &BigUint) -> impl Iterator<Item = f64> {
    let has_unit_costs = space.max_move_cost() == 1;
    let recurrence = Recurrence::from_space(space)
        .filter(|_| has_unit_costs)
        .unwrap_or_else(|| Recurrence::unrestricted(space));
    let goal_count = space.goals().len() / space.rotation_group().len();
    let mut word_counts = recurrence.iter_bounds();
    let mut unreached_count = size.clone();
    std::iter::repeat_with(move || {
        if unreached_count != BigUint::ZERO {
            let level_bound = word_counts.next().unwrap_or_default() * goal_count;
            unreached_count -= level_bound.min(unreached_count.clone());
        }
        // The size may exceed the range of `f64`, so the division is in fixed point.
        let scaled_fraction = (&unreached_count << f64::MANTISSA_DIGITS) / size;
        scaled_fraction.to_f64().unwrap_or(0.0) * f64::EPSILON / 2.0
    })
}
