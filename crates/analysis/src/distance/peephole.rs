//! Peephole optimisation of words, with a stack of letters and a hash map of the generators.

use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::FxHashMap;

use crate::word::Word;

/// The maximum length of a replaced subword. Three quarter turns are one inverse quarter turn.
const WINDOW_LENGTH: usize = 3;

/// A suffix of a word that has a cheaper equivalent.
struct Replacement {
    suffix_length: usize,
    /// The generator that equals the suffix, or `None` if that is the identity.
    letter: Option<usize>,
}

/// Removes the short subwords of `word` that equal the identity, and replaces those that equal one
/// cheaper generator of `space`.
pub(super) fn simplify_word(space: &Space, word: impl IntoIterator<Item = usize>) -> Word {
    let generators = space.generators();
    let permutations = generators.iter().map(|generator| &generator.permutation);
    let generator_indices: FxHashMap<&Permutation, usize> = permutations.zip(0..).collect();
    let find_replacement = |word: &[usize]| {
        let letters = word.iter().rev().take(WINDOW_LENGTH);
        let mut window = letters.map(|&letter| &generators[letter]);
        let last = window.next()?;
        let mut product = last.permutation.clone();
        let mut cost = last.cost;
        window.zip(2..).find_map(|(generator, suffix_length)| {
            product = generator.permutation.then(&product);
            cost += generator.cost;
            let letter = generator_indices.get(&product).copied();
            let letter = letter.filter(|&letter| generators[letter].cost < cost);
            (product.is_identity() || letter.is_some()).then_some(Replacement {
                suffix_length,
                letter,
            })
        })
    };
    let mut simplified = Word::new();
    for letter in word {
        simplified.push(letter);
        while let Some(replacement) = find_replacement(&simplified) {
            simplified.truncate(simplified.len() - replacement.suffix_length);
            simplified.extend(replacement.letter);
        }
    }
    simplified
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::Metric;

    use super::*;

    #[test]
    fn subwords_cancel_and_merge() {
        for (metric, text, expected) in [
            (Metric::Qtm, "R U U' R' F", "F"),
            (Metric::Qtm, "R U U U", "R U'"),
            (Metric::Qtm, "U U", "U U"),
            (Metric::Ftm, "U R R' U D U2", "D"),
        ] {
            let space = Space::cube(metric);
            let names = || space.generators().iter().map(|generator| &generator.name);
            let word = text
                .split(' ')
                .filter_map(|name| names().position(|other| other == name));
            assert_eq!(space.format_word(&simplify_word(&space, word)), expected);
        }
    }
}
