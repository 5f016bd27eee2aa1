//! Selects a definition's default generators, by rewriting its derived moves as rotated copies.
//!
//! A KPuzzle often lists one face and some rotations, and derives the other faces: `F = [x: U]`.
//! Each derived move is expanded to a word in generators and rotations. If its rotations cancel,
//! the word is a product of *rotated copies*: conjugates of generators by rotations.
//!
//! 1. A derived move that is one rotated copy of a generator or of its inverse is a generator.
//! 2. If another such product still takes a sticker out of its orbit under the generators, they do
//!    not generate the puzzle, and the products' factors are generators too. So `Uw = [z: Rw]`,
//!    with `Rw = 2R R`, adds the unnamed layer `[z: 2R]`.

use itertools::Itertools;

use super::model::MoveRole;
use super::move_names::MoveNames;
use crate::group::compute_orbits;
use crate::notation::{self, Atom, MoveId, Term};
use crate::permutation::Permutation;

/// Maximum letters of an expanded word. A longer derived move is an alias.
const MAX_WORD_LENGTH: usize = 64;

/// The moves of a definition. Each slice but `order` has one entry for each move.
pub(super) struct EvaluatedMoves<'a> {
    pub names: &'a MoveNames,
    pub roles: &'a [MoveRole],
    pub sequences: &'a [Vec<Term>],
    pub permutations: &'a [Permutation],
    /// The move indices in topological order.
    pub order: &'a [usize],
}

/// A power of a generator or of a rotation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Letter {
    move_index: usize,
    exponent: i64,
}

/// The conjugate `[rotations: letter]` of a generator's power.
#[derive(Clone, PartialEq, Eq, Hash)]
struct RotatedCopy {
    rotations: Vec<Letter>,
    letter: Letter,
}

/// A derived move that is a product of rotated copies, but no generator by the first rule.
struct Product {
    move_index: usize,
    word: Vec<Letter>,
}

/// Lists the default generators of `moves`: the named ones in order, then any unnamed ones.
pub(super) fn list_default_generators(moves: &EvaluatedMoves) -> Vec<Term> {
    let mut is_generator = moves
        .roles
        .iter()
        .map(|&role| role == MoveRole::Generator)
        .collect_vec();
    let mut words = vec![None; moves.roles.len()];
    let mut products = Vec::new();
    for &move_index in moves.order {
        let single_letter = vec![Letter {
            move_index,
            exponent: 1,
        }];
        if moves.roles[move_index] != MoveRole::Derived {
            words[move_index] =
                (moves.roles[move_index] != MoveRole::Alias).then_some(single_letter);
            continue;
        }
        let Some(word) = expand_terms(&moves.sequences[move_index], &words) else {
            continue;
        };
        let factors = moves.factorise_word(&word).unwrap_or_default();
        let is_rotated = factors.iter().any(|factor| !factor.rotations.is_empty());
        if is_rotated && matches!(&factors[..], [factor] if factor.letter.exponent.abs() == 1) {
            is_generator[move_index] = true;
            words[move_index] = Some(single_letter);
            continue;
        }
        words[move_index] = Some(word.clone());
        if is_rotated {
            products.push(Product { move_index, word });
        }
    }
    let indices = is_generator
        .iter()
        .positions(|&is_generator| is_generator)
        .collect_vec();
    products.sort_by_key(|product| product.move_index);
    let mut generators = indices
        .iter()
        .map(|&index| moves.names.create_term(index, 1))
        .collect_vec();
    generators.extend(moves.list_missing_factors(&indices, &products));
    generators
}

/// Expands `terms` by substituting the `words` of their moves, unless the result is too long.
fn expand_terms(terms: &[Term], words: &[Option<Vec<Letter>>]) -> Option<Vec<Letter>> {
    let mut expansion = Vec::new();
    for term in notation::flatten_terms(terms, MAX_WORD_LENGTH)? {
        let Atom::Move { id, .. } = &term.atom else {
            unreachable!("flattened terms are moves");
        };
        let mut word = words[id.definition_index()].clone()?;
        if let [letter] = &mut word[..] {
            letter.exponent = i32::try_from(letter.exponent.checked_mul(term.exponent)?)
                .ok()?
                .into();
            expansion.push(*letter);
        } else {
            if term.exponent < 0 {
                word.reverse();
                word.iter_mut()
                    .for_each(|letter| letter.exponent = -letter.exponent);
            }
            let length = word
                .len()
                .saturating_mul(term.exponent.unsigned_abs() as usize);
            expansion.extend(word.iter().cycle().take(length.min(MAX_WORD_LENGTH + 1)));
        }
        if expansion.len() > MAX_WORD_LENGTH {
            return None;
        }
    }
    Some(expansion)
}

impl EvaluatedMoves<'_> {
    /// Rewrites `word` as a product of rotated copies, unless its rotations do not cancel.
    fn factorise_word(&self, word: &[Letter]) -> Option<Vec<RotatedCopy>> {
        let mut rotations: Vec<Letter> = Vec::new();
        let mut factors = Vec::new();
        for &letter in word {
            if self.roles[letter.move_index] != MoveRole::Rotation {
                let rotations = rotations.clone();
                factors.push(RotatedCopy { rotations, letter });
                continue;
            }
            let previous = rotations.pop_if(|last| last.move_index == letter.move_index);
            let exponent = letter.exponent + previous.map_or(0, |previous| previous.exponent);
            if exponent != 0 {
                rotations.push(Letter { exponent, ..letter });
            }
        }
        let is_cancelled = rotations.is_empty()
            || self
                .evaluate_terms(&self.create_terms(&rotations))
                .is_identity();
        is_cancelled.then_some(factors)
    }

    /// Applies the second rule to `products`, given the `generator_indices` from the first.
    fn list_missing_factors(&self, generator_indices: &[usize], products: &[Product]) -> Vec<Term> {
        if products.is_empty() {
            return Vec::new();
        }
        let generators = generator_indices
            .iter()
            .map(|&index| &self.permutations[index]);
        let orbits = compute_orbits(self.sticker_count(), &generators.collect_vec());
        let leaves_orbits = |permutation: &Permutation| {
            (0..orbits.len()).any(|sticker| orbits[permutation.source(sticker)] != orbits[sticker])
        };
        if !products
            .iter()
            .any(|product| leaves_orbits(&self.permutations[product.move_index]))
        {
            return Vec::new();
        }
        let mut named_terms = Vec::new();
        let mut unnamed_factors = Vec::new();
        for product in products {
            let factors = self.factorise_word(&product.word).unwrap_or_default();
            if factors.len() > 1 {
                unnamed_factors.extend(factors);
            } else if leaves_orbits(&self.permutations[product.move_index]) {
                named_terms.push(self.names.create_term(product.move_index, 1));
            }
        }
        let unnamed_terms = unnamed_factors.into_iter().unique().filter_map(|factor| {
            let exponent = factor.letter.exponent.abs();
            let term = Term::from_atom(Atom::Conjugate(
                self.create_terms(&factor.rotations),
                vec![self.names.create_term(factor.letter.move_index, exponent)],
            ));
            // A higher power inside the orbits may be a power of a generator, which costs more.
            (exponent == 1 || leaves_orbits(&self.evaluate_terms(std::slice::from_ref(&term))))
                .then_some(term)
        });
        named_terms.into_iter().chain(unnamed_terms).collect()
    }

    /// Returns a term for each of `letters`.
    fn create_terms(&self, letters: &[Letter]) -> Vec<Term> {
        let create_term =
            |letter: &Letter| self.names.create_term(letter.move_index, letter.exponent);
        letters.iter().map(create_term).collect()
    }

    /// Returns the product of `terms`.
    fn evaluate_terms(&self, terms: &[Term]) -> Permutation {
        let evaluate_move = |id: &MoveId| self.permutations[id.definition_index()].clone();
        notation::evaluate_terms(terms, self.sticker_count(), &evaluate_move)
    }

    fn sticker_count(&self) -> usize {
        self.permutations[0].sources().len()
    }
}
