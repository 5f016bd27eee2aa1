//! Greedy selection of the subgroup of a coset's stabiliser under which its keys are canonicalised.
//!
//! Every symmetry costs time for every key. A symmetry that fixes most generators also fixes most
//! short words, so it removes few keys: on a large cube, one that only exchanges two slices.

use cubecensus_puzzle::EnumeratedGroup;
use itertools::Itertools;

use crate::kernels::KeyCanonicaliser;
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// The length of the words on which the effect of a symmetry is estimated.
const SAMPLE_WORD_LENGTH: i32 = 3;
/// A stabiliser is used whole if it leaves at most this many times the minimum number of keys.
const MAX_WHOLE_GROUP_EXCESS: f64 = 1.5;
/// The maximum number of symmetries that are tried as the next generator of the subgroup.
const MAX_CANDIDATE_COUNT: usize = 64;

/// Returns a subgroup of `stabiliser`, in ascending order, that minimises the estimated time to
/// count a coset. The indices refer to `tables`.
pub(super) fn select_reduction_group(
    tables: &SymmetryTables,
    stabiliser: &[SymmetryIndex],
) -> Vec<SymmetryIndex> {
    let move_count = tables.moves().len();
    let mut fixed_word_fractions = vec![0.0; tables.order()];
    for &symmetry in stabiliser {
        let fixed_moves =
            (0..move_count).filter(|&index| tables.conjugate_move(index, symmetry) == index);
        let fraction = fixed_moves.count() as f64 / move_count.max(1) as f64;
        // Shard assignments depend on this value, and `powi` may round differently on another machine.
        fixed_word_fractions[usize::from(symmetry)] =
            (0..SAMPLE_WORD_LENGTH).map(|_| fraction).product();
    }
    // By Burnside's lemma: the number of keys, relative to the minimum for a group of this order.
    let estimate_excess = |subgroup: &[SymmetryIndex]| -> f64 {
        subgroup
            .iter()
            .map(|&symmetry| fixed_word_fractions[usize::from(symmetry)])
            .sum()
    };
    if stabiliser.len() <= KeyCanonicaliser::MAX_GROUP_ORDER
        && estimate_excess(stabiliser) <= MAX_WHOLE_GROUP_EXCESS
    {
        return stabiliser.to_vec();
    }
    let estimate_time = |subgroup: &[SymmetryIndex]| {
        estimate_excess(subgroup) * KeyCanonicaliser::cost_factor(subgroup.len())
            / subgroup.len() as f64
    };

    let multiply = |&first: &SymmetryIndex, &second: &SymmetryIndex| tables.then(first, second);
    let mut subgroup = EnumeratedGroup::new(0, multiply);
    loop {
        let improvements = stabiliser
            .iter()
            .step_by(stabiliser.len().div_ceil(MAX_CANDIDATE_COUNT))
            .filter(|symmetry| !subgroup.contains(symmetry))
            .filter_map(|&symmetry| {
                let mut extended = subgroup.clone();
                let fits = extended.try_add_generator(symmetry, KeyCanonicaliser::MAX_GROUP_ORDER);
                let elements = extended.elements();
                let mean_excess = (estimate_excess(elements) - 1.0) / elements.len() as f64;
                let is_faster =
                    fits && estimate_time(elements) < estimate_time(subgroup.elements());
                is_faster.then_some((mean_excess, extended))
            });
        match improvements.min_by(|(left, _), (right, _)| left.total_cmp(right)) {
            Some((_, extended)) => subgroup = extended,
            None => return subgroup.into_elements().into_iter().sorted().collect(),
        }
    }
}
