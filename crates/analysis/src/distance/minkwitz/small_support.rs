//! Elements of small support, such as 3-cycles, by a random search over commutators, and their
//! conjugates, by breadth-first search with a hash set. They keep a Minkwitz table's words short.

use std::collections::VecDeque;

use cubecensus_engine::internal::MemoryBudget;
use cubecensus_puzzle::{Permutation, Shape};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::alphabet::{Alphabet, ElementWithWord};
use crate::error::Error;

/// The number of commutators of two layers that are tried, for each orbit.
const LAYER_TRIALS: usize = 600;
/// The number of commutators that are then tried to reduce the support of each orbit's element.
const SUPPORT_REDUCTION_TRIALS: usize = 600;
/// The maximum length of a retained word, however small its support.
const MAX_WORD_LENGTH: usize = 300;
/// The maximum number of conjugates of one element. 24 wings have 4,048 3-cycles, 12 edges 1,760.
const MAX_CONJUGATE_COUNT: usize = 10_000;
/// The memory of a queued conjugate, beside the two copies of its support.
const OVERHEAD_BYTES_PER_CONJUGATE: usize = 256;

/// An element, with the number of stickers that it moves.
#[derive(Clone)]
struct ScoredElement {
    support_size: usize,
    element: ElementWithWord,
}

/// Returns, for each orbit of `shape`, the element of smallest support that moves it, among the
/// commutators over `alphabet` that are drawn from `rng`.
pub(super) fn find_small_elements(
    shape: &Shape,
    alphabet: &Alphabet,
    rng: &mut fastrand::Rng,
) -> Vec<ElementWithWord> {
    let layers = find_layer_moves(alphabet);
    let orbit_count = shape.orbits().len();
    let mut smallest: Vec<Option<ScoredElement>> = vec![None; orbit_count];
    for trial in 0..(LAYER_TRIALS + SUPPORT_REDUCTION_TRIALS) * orbit_count {
        let round = trial / orbit_count;
        let current = smallest[trial % orbit_count].as_ref();
        let current = current.filter(|_| round >= LAYER_TRIALS);
        let mut draw_layer = || &layers[rng.usize(..layers.len())];
        // Two elements whose supports share one piece have a 3-cycle as their commutator.
        let (first, second, conjugator_length) = match current.map(|scored| &scored.element) {
            Some(element) if round.is_multiple_of(2) => (element, element, 1 + trial % 7),
            Some(element) => (element, draw_layer(), trial % 3),
            None => (draw_layer(), draw_layer(), trial % 3),
        };
        let conjugator = alphabet.generate_random_element(conjugator_length, rng);
        let conjugate = alphabet.conjugate_element(second, &conjugator);
        let commutator = alphabet.compute_commutator(first, &conjugate);
        if commutator.word.len() > MAX_WORD_LENGTH {
            continue;
        }
        let support_size = iter_support(&commutator.permutation).count();
        let is_improved = |old: &ScoredElement| {
            (support_size, commutator.word.len()) < (old.support_size, old.element.word.len())
        };
        for orbit in iter_moved_orbits(shape, &commutator.permutation) {
            if smallest[orbit].as_ref().is_none_or(is_improved) {
                smallest[orbit] = Some(ScoredElement {
                    support_size,
                    element: commutator.clone(),
                });
            }
        }
    }
    let elements = smallest.into_iter().flatten();
    elements.map(|scored| scored.element).collect()
}

/// Calls `visit` on the distinct conjugates of `element` over `alphabet` on `shape`, in the order
/// of the lengths of their conjugators. The queue takes at most half of what is available in
/// `budget`.
pub(super) fn for_each_conjugate(
    shape: &Shape,
    alphabet: &Alphabet,
    element: &ElementWithWord,
    budget: &MemoryBudget,
    mut visit: impl FnMut(ElementWithWord) -> Result<(), Error>,
) -> Result<(), Error> {
    let orbits = iter_moved_orbits(shape, &element.permutation);
    let stickers = orbits
        .flat_map(|orbit| shape.orbit_stickers(orbit))
        .collect_vec();
    // For each letter that acts differently on those stickers, the destination of every sticker.
    let letter_destinations = (alphabet.letters().iter())
        .map(|letter| letter.permutation.inverse())
        .enumerate()
        .unique_by(|(_, inverse)| {
            let destinations = stickers.iter().map(|&sticker| inverse.source(sticker));
            destinations.collect_vec()
        })
        .collect_vec();
    let initial_support = iter_support(&element.permutation).collect_vec();
    let conjugate_bytes = 2 * size_of_val(&initial_support[..]) + OVERHEAD_BYTES_PER_CONJUGATE;
    let feasible_count = budget.available_bytes() as usize / 2 / conjugate_bytes;
    let max_count = MAX_CONJUGATE_COUNT.min(feasible_count);
    let _reservation = budget.reserve((max_count * conjugate_bytes) as u64)?;

    let mut visited_supports = FxHashSet::from_iter([initial_support.clone()]);
    let mut queue = VecDeque::from([(initial_support, Vec::new())]);
    let mut image = Vec::new();
    while let Some((support, conjugator)) = queue.pop_front() {
        for (letter, inverse) in &letter_destinations {
            if visited_supports.len() >= max_count {
                break;
            }
            let map_sticker = |sticker: u32| inverse.sources()[sticker as usize];
            let map_pair = |&(sticker, source): &_| (map_sticker(sticker), map_sticker(source));
            image.clear();
            image.extend(support.iter().map(map_pair));
            image.sort_unstable();
            if !visited_supports.contains(&image) {
                visited_supports.insert(image.clone());
                queue.push_back((image.clone(), [&conjugator[..], &[*letter]].concat()));
            }
        }
        visit(alphabet.conjugate_with_known_support(element, &conjugator, &support))?;
    }
    Ok(())
}

/// Yields each sticker that `permutation` moves, with its source.
fn iter_support(permutation: &Permutation) -> impl Iterator<Item = (u32, u32)> {
    let pairs = (0..).zip(permutation.sources().iter().copied());
    pairs.filter(|(sticker, source)| sticker != source)
}

/// Yields the orbits of `shape` on which `permutation` is not the identity.
fn iter_moved_orbits(shape: &Shape, permutation: &Permutation) -> impl Iterator<Item = usize> {
    iter_support(permutation)
        .map(|(sticker, _)| shape.orbit_of(shape.locate_sticker(sticker as usize).0))
        .dedup()
}

/// Returns, for each letter of `alphabet`, the product with a second letter that moves the smallest
/// non-empty subset of its support. On a cube, this turns block moves into single layers.
fn find_layer_moves(alphabet: &Alphabet) -> Vec<ElementWithWord> {
    let minimise_support = |letter: &ElementWithWord| {
        let is_moved_by_letter =
            |(sticker, _): (u32, u32)| letter.permutation.sources()[sticker as usize] != sticker;
        let products = (alphabet.letters().iter())
            .map(|other| alphabet.multiply_elements(letter, other))
            .filter(|product| !product.permutation.is_identity())
            .filter(|product| iter_support(&product.permutation).all(is_moved_by_letter));
        std::iter::once(letter.clone())
            .chain(products)
            .min_by_key(|element| iter_support(&element.permutation).count())
    };
    alphabet
        .letters()
        .iter()
        .filter_map(minimise_support)
        .collect()
}
