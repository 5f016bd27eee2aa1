//! Normalises words in a free frame, by conjugation with a rotation of the whole puzzle.
//!
//! The goals of a free frame include every rotated copy. The *primary* goal is the first of a set
//! of copies, which is the goal as the user gave it.

use cubecensus_puzzle::{Permutation, Position, Space};

/// Conjugates `word`, which leads from a goal of `space` to `end`, so that it starts from a primary
/// goal. The result leads to a rotation of `end`.
pub fn normalise_word_rotation(space: &Space, end: &Position, word: &[usize]) -> Vec<usize> {
    let start = space.apply_inverse_word(end, word);
    let (_, rotation) = find_primary_goal(space, &start).expect("the word starts from a goal");
    word.iter()
        .map(|&index| conjugate_generator(space, index, rotation))
        .collect()
}

/// Returns the index of the primary copy of `goal`, and the rotation that takes `goal` to it.
/// Returns `None` if `goal` is not a goal of `space`.
pub(crate) fn find_primary_goal<'a>(
    space: &'a Space,
    goal: &Position,
) -> Option<(usize, &'a Permutation)> {
    let find_copy = |rotation| {
        let copy = goal.apply_permutation(rotation);
        let index = space.goals().iter().position(|other| *other == copy)?;
        Some((index, rotation))
    };
    let copies = space.rotation_group().iter().filter_map(find_copy);
    copies.min_by_key(|&(index, _)| index)
}

/// Returns the index of the conjugate of generator `generator_index` of `space` under `rotation`.
pub(crate) fn conjugate_generator(
    space: &Space,
    generator_index: usize,
    rotation: &Permutation,
) -> usize {
    let generators = space.generators();
    let conjugate = generators[generator_index].permutation.conjugate(rotation);
    generators
        .iter()
        .position(|generator| generator.permutation == conjugate)
        .expect("rotations permute the generators")
}
