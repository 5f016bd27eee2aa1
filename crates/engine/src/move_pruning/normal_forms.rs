//! A hash table from group elements to the smallest word that is known for each.
//!
//! Words are stored as a shared prefix and one more letter, and their permutations are recomputed
//! on a hash match, so an entry is small even if the puzzle has many stickers.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use cubecensus_puzzle::{Permutation, Space};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The prefix index of the empty word.
pub(super) const EMPTY_PREFIX: u32 = 0;

/// A stored word that other words extend.
struct Prefix {
    letters: Vec<u32>,
    cost: u64,
    permutation: Permutation,
}

/// A stored prefix, optionally followed by one more letter.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ExtendedWord {
    prefix_index: u32,
    letter: Option<u32>,
}

impl ExtendedWord {
    /// Returns prefix `prefix_index` followed by `letter`.
    pub fn new(prefix_index: u32, letter: u32) -> Self {
        Self {
            prefix_index,
            letter: Some(letter),
        }
    }
}

/// The smallest known word for each element.
pub(super) struct NormalFormTable<'a> {
    space: &'a Space,
    /// Two permutations are the same element if they differ by one of these, applied first.
    rotations: &'a [Permutation],
    prefixes: Vec<Prefix>,
    /// For each element index, its smallest word.
    normal_forms: Vec<ExtendedWord>,
    /// The hash and index of each element.
    elements: HashTable<(u64, usize)>,
}

impl<'a> NormalFormTable<'a> {
    /// Creates a table for the generators of `space` with only the empty word. Elements are
    /// identified under the group `rotations`, unless that is empty.
    pub fn new(space: &'a Space, rotations: &'a [Permutation]) -> Self {
        let empty_word = Prefix {
            letters: Vec::new(),
            cost: 0,
            permutation: Permutation::identity(space.shape().sticker_count()),
        };
        let mut table = Self {
            space,
            rotations,
            prefixes: vec![empty_word],
            normal_forms: Vec::new(),
            elements: HashTable::new(),
        };
        table.insert_word(ExtendedWord {
            prefix_index: EMPTY_PREFIX,
            letter: None,
        });
        table
    }

    /// Returns the index of the element of `word`, whose normal form becomes `word` if that is smaller.
    pub fn insert_word(&mut self, word: ExtendedWord) -> usize {
        let element = self.canonicalise_element(self.compute_permutation(word));
        let hash = FxBuildHasher.hash_one(&element);
        let Some(element_index) = self.find_element(hash, &element) else {
            let element_index = self.normal_forms.len();
            self.elements
                .insert_unique(hash, (hash, element_index), |&(hash, _)| hash);
            self.normal_forms.push(word);
            return element_index;
        };
        if self
            .compare_words(word, self.normal_forms[element_index])
            .is_lt()
        {
            self.normal_forms[element_index] = word;
        }
        element_index
    }

    /// Stores `word` so that other words can extend it, and returns its prefix index.
    pub fn add_prefix(&mut self, word: ExtendedWord) -> u32 {
        let prefix = Prefix {
            letters: self.iter_letters(word).collect(),
            cost: self.compute_cost(word),
            permutation: self.compute_permutation(word),
        };
        self.prefixes.push(prefix);
        self.prefixes.len() as u32 - 1
    }

    /// Returns the smallest known word for element `element_index`.
    pub fn normal_form(&self, element_index: usize) -> ExtendedWord {
        self.normal_forms[element_index]
    }

    /// Returns the cost of the smallest known word for `permutation`.
    pub fn find_min_cost(&self, permutation: Permutation) -> Option<u64> {
        let element = self.canonicalise_element(permutation);
        let element_index = self.find_element(FxBuildHasher.hash_one(&element), &element)?;
        Some(self.compute_cost(self.normal_forms[element_index]))
    }

    /// Returns whether `normal_form`, which is smaller than `word`, is so because of its cost or a
    /// letter before the last letter of `word`.
    pub fn is_smaller_before_last_letter(
        &self,
        normal_form: ExtendedWord,
        word: ExtendedWord,
    ) -> bool {
        let prefix = &self.prefixes[word.prefix_index as usize].letters;
        self.compute_cost(normal_form) < self.compute_cost(word)
            || self
                .iter_letters(normal_form)
                .zip(prefix)
                .any(|(left, &right)| left != right)
    }

    /// Returns the index of the canonical `element`, whose hash is `hash`.
    fn find_element(&self, hash: u64, element: &Permutation) -> Option<usize> {
        let is_match = |&(stored_hash, element_index): &(u64, usize)| {
            stored_hash == hash && {
                let permutation = self.compute_permutation(self.normal_forms[element_index]);
                self.canonicalise_element(permutation) == *element
            }
        };
        self.elements
            .find(hash, is_match)
            .map(|&(_, element_index)| element_index)
    }

    fn compare_words(&self, left: ExtendedWord, right: ExtendedWord) -> Ordering {
        self.compute_cost(left)
            .cmp(&self.compute_cost(right))
            .then_with(|| self.iter_letters(left).cmp(self.iter_letters(right)))
    }

    fn iter_letters(&self, word: ExtendedWord) -> impl Iterator<Item = u32> {
        let prefix = &self.prefixes[word.prefix_index as usize];
        prefix.letters.iter().copied().chain(word.letter)
    }

    fn compute_cost(&self, word: ExtendedWord) -> u64 {
        let letter_cost = word
            .letter
            .map_or(0, |letter| self.space.generators()[letter as usize].cost);
        self.prefixes[word.prefix_index as usize].cost + u64::from(letter_cost)
    }

    fn compute_permutation(&self, word: ExtendedWord) -> Permutation {
        let prefix = &self.prefixes[word.prefix_index as usize].permutation;
        match word.letter {
            Some(letter) => self.space.generators()[letter as usize]
                .permutation
                .then(prefix),
            None => prefix.clone(),
        }
    }

    /// Returns the lexicographically smallest product of a rotation and `permutation`.
    fn canonicalise_element(&self, permutation: Permutation) -> Permutation {
        if self.rotations.len() < 2 {
            return permutation;
        }
        let iter_sources = |rotation: &'a Permutation| {
            permutation
                .sources()
                .iter()
                .map(|&sticker| rotation.source(sticker as usize))
        };
        self.rotations
            .iter()
            .min_by(|left, right| iter_sources(left).cmp(iter_sources(right)))
            .expect("there are at least two rotations")
            .then(&permutation)
    }
}
