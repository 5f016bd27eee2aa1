//! Monte Carlo recognition of giants: orbits on which the group contains the alternating group.
//!
//! Take an element with a cycle of prime length p on an orbit of n pieces, n/2 < p < n - 2. By
//! Jordan's theorem the group then contains every even permutation of that orbit. If no cycle of
//! the element on another orbit has a length divisible by p, a power of it moves the first orbit and
//! fixes the other. The elements that fix the other orbit form a normal subgroup, so they too induce
//! every even permutation of the first. Commutators of such subgroups fix all other orbits at once.
//!
//! Random elements are only witnesses: a missed giant costs time, never exactness.

use super::random::ProductReplacement;
use crate::permutation::Permutation;
use crate::shape::Shape;

/// Elements to test. At least one in ten elements of a giant is a witness.
const SAMPLE_COUNT: usize = 220;

const POOL_SIZE: usize = 12;

/// Minimum number of pieces for which a suitable prime exists.
const MIN_GIANT_PIECES: usize = 8;

/// Returns, for each orbit of `shape`, whether it is proved to be a giant under `generators`.
///
/// The generators of a subgroup or of a free frame need not be transitive on an orbit.
pub(super) fn find_giant_orbits(shape: &Shape, generators: &[&Permutation]) -> Vec<bool> {
    let orbits = shape.orbits();
    let roots = super::orbits::compute_orbits(shape.sticker_count(), generators);
    let is_candidate = |&orbit: &usize| {
        let stickers = shape.orbit_stickers(orbit);
        orbits[orbit].orientations == 1
            && orbits[orbit].pieces >= MIN_GIANT_PIECES
            && stickers.clone().all(|s| roots[s] == roots[stickers.start])
    };
    // Each candidate, with the orbits (itself included) for which it still needs a witness.
    let mut candidates: Vec<(usize, Vec<usize>)> = (0..orbits.len())
        .filter(is_candidate)
        .map(|orbit| (orbit, (0..orbits.len()).collect()))
        .collect();
    let mut is_giant = vec![false; orbits.len()];
    if candidates.is_empty() {
        return is_giant;
    }
    for element in iter_random_elements(generators).take(SAMPLE_COUNT) {
        let mut cycle_lengths = vec![Vec::new(); orbits.len()];
        for cycle in element.cycles() {
            cycle_lengths[shape.orbit_of(shape.locate_sticker(cycle[0]).0)].push(cycle.len());
        }
        candidates.retain_mut(|(orbit, unproved_orbits)| {
            let piece_count = orbits[*orbit].pieces;
            let is_witness = |&&length: &&usize| {
                2 * length > piece_count && length + 2 < piece_count && is_prime(length)
            };
            if let Some(prime) = cycle_lengths[*orbit].iter().find(is_witness) {
                unproved_orbits.retain(|other| {
                    other != orbit
                        && cycle_lengths[*other]
                            .iter()
                            .any(|length| length % prime == 0)
                });
            }
            is_giant[*orbit] = unproved_orbits.is_empty();
            !is_giant[*orbit]
        });
        if candidates.is_empty() {
            break;
        }
    }
    is_giant
}

fn is_prime(number: usize) -> bool {
    (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}

/// Returns a deterministic stream of well-mixed elements of the group of `generators`.
fn iter_random_elements(generators: &[&Permutation]) -> impl Iterator<Item = Permutation> {
    let mut pool = vec![Permutation::identity(generators[0].sources().len()); POOL_SIZE];
    let mut rng = fastrand::Rng::with_seed(0);
    // Each generator enters several times, so that the pool almost surely generates the group.
    let factor_count = 4 * generators.len().max(POOL_SIZE);
    for generator in generators.iter().cycle().take(factor_count) {
        let index = rng.usize(..POOL_SIZE);
        pool[index] = pool[index].then(generator);
    }
    let mut sampler = ProductReplacement::from_pool(pool);
    let draw_element = move || sampler.next_element(|bound| rng.usize(..bound)).clone();
    std::iter::repeat_with(draw_element).skip(4 * POOL_SIZE)
}
