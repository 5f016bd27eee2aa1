//! Group elements stored as a permutation and a freely reduced word, over the generators and their
//! inverses.

use cubecensus_engine::internal::MoveSet;
use cubecensus_puzzle::{Permutation, Space};
use itertools::Itertools;
use num_traits::ToPrimitive;

use crate::distance::peephole::simplify_word;
use crate::error::Error;
use crate::means::Means;
use crate::word::Word;

/// A permutation, and a word for it in the letters of an [`Alphabet`].
#[derive(Clone)]
pub(super) struct ElementWithWord {
    pub permutation: Permutation,
    pub word: Vec<usize>,
}

impl ElementWithWord {
    /// Returns the heap memory of the element.
    pub fn used_bytes(&self) -> usize {
        size_of_val(self.permutation.sources()) + size_of_val(&self.word[..])
    }
}

/// The generators of a space, followed by the inverses that are not generators.
pub(super) struct Alphabet {
    moves: MoveSet,
    letters: Vec<ElementWithWord>,
    sticker_count: usize,
}

impl Alphabet {
    /// Creates the alphabet of `space`.
    pub fn new(space: &Space) -> Self {
        let moves = MoveSet::new(space);
        let permutations = moves.permutations().iter().cloned().enumerate();
        let letters = permutations.map(|(letter, permutation)| ElementWithWord {
            permutation,
            word: vec![letter],
        });
        Self {
            letters: letters.collect(),
            moves,
            sticker_count: space.shape().sticker_count(),
        }
    }

    /// Returns the elements whose words have one letter.
    pub fn letters(&self) -> &[ElementWithWord] {
        &self.letters
    }

    /// Returns the element of the empty word.
    pub fn create_identity(&self) -> ElementWithWord {
        ElementWithWord {
            permutation: Permutation::identity(self.sticker_count),
            word: Vec::new(),
        }
    }

    /// Returns the product of `length` letters drawn from `rng`.
    pub fn generate_random_element(
        &self,
        length: usize,
        rng: &mut fastrand::Rng,
    ) -> ElementWithWord {
        (0..length).fold(self.create_identity(), |product, _| {
            self.multiply_elements(&product, &self.letters[rng.usize(..self.letters.len())])
        })
    }

    /// Returns `first` followed by `second`, with adjacent inverse letters cancelled.
    pub fn multiply_elements(
        &self,
        first: &ElementWithWord,
        second: &ElementWithWord,
    ) -> ElementWithWord {
        let cancelled_count = (self.invert_letters(&first.word).zip(&second.word))
            .take_while(|&(inverse, &letter)| inverse == letter)
            .count();
        let prefix = &first.word[..first.word.len() - cancelled_count];
        ElementWithWord {
            permutation: first.permutation.then(&second.permutation),
            word: [prefix, &second.word[cancelled_count..]].concat(),
        }
    }

    /// Returns the inverse of `element`.
    pub fn invert_element(&self, element: &ElementWithWord) -> ElementWithWord {
        ElementWithWord {
            permutation: element.permutation.inverse(),
            word: self.invert_letters(&element.word).collect(),
        }
    }

    /// Returns the inverse of `conjugator`, then `element`, then `conjugator`.
    pub fn conjugate_element(
        &self,
        element: &ElementWithWord,
        conjugator: &ElementWithWord,
    ) -> ElementWithWord {
        let prefix = self.multiply_elements(&self.invert_element(conjugator), element);
        self.multiply_elements(&prefix, conjugator)
    }

    /// Returns the inverses of `first` and `second`, followed by `first` and `second`.
    pub fn compute_commutator(
        &self,
        first: &ElementWithWord,
        second: &ElementWithWord,
    ) -> ElementWithWord {
        self.multiply_elements(
            &self.invert_element(first),
            &self.conjugate_element(first, second),
        )
    }

    /// Returns the conjugate of `element` by the word `conjugator`, given the conjugate's `support`
    /// as pairs of a sticker and its source.
    pub fn conjugate_with_known_support(
        &self,
        element: &ElementWithWord,
        conjugator: &[usize],
        support: &[(u32, u32)],
    ) -> ElementWithWord {
        let mut sources = (0..self.sticker_count as u32).collect_vec();
        for &(sticker, source) in support {
            sources[sticker as usize] = source;
        }
        let suffix = element.word.iter().chain(conjugator).copied();
        ElementWithWord {
            permutation: Permutation::from_sources(sources).expect("a conjugate is a permutation"),
            word: self.invert_letters(conjugator).chain(suffix).collect(),
        }
    }

    /// Rewrites `word` in the generators of `space`. An inverse that is not a generator becomes a
    /// power, so the result may exceed the memory of `means`.
    pub fn rewrite_in_generators(
        &self,
        space: &Space,
        word: &[usize],
        means: Means,
    ) -> Result<Word, Error> {
        let find_power = |letter: usize| {
            if letter < space.generators().len() {
                return (letter, 1);
            }
            let order = self.letters[letter].permutation.order();
            (
                self.moves.inverse(letter),
                order.to_usize().unwrap_or(usize::MAX) - 1,
            )
        };
        let powers = (0..self.letters.len()).map(find_power).collect_vec();
        let length: f64 = word.iter().map(|&letter| powers[letter].1 as f64).sum();
        // The solution is stored as indices and as text, each in a vector that doubles.
        means.check_memory("the solution", length * (4 * size_of::<usize>()) as f64)?;
        let letters = word.iter().flat_map(|&letter| {
            let (generator_index, exponent) = powers[letter];
            std::iter::repeat_n(generator_index, exponent)
        });
        Ok(simplify_word(space, letters))
    }

    /// Yields the letters of the inverse of `word`.
    fn invert_letters(&self, word: &[usize]) -> impl Iterator<Item = usize> {
        word.iter().rev().map(|&letter| self.moves.inverse(letter))
    }
}
