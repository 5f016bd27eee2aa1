//! Redundant pairs of generators, found on demand in a table of the normal forms of single letters.
//!
//! No query needs all pairs, so this suits spaces with thousands of generators.

use std::sync::OnceLock;

use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::FxHashMap;

use super::normal_forms::{EMPTY_PREFIX, ExtendedWord, NormalFormTable};

/// Determines which pairs of consecutive generators a search can skip.
pub struct MovePairTable<'a> {
    space: &'a Space,
    single_letters: NormalFormTable<'a>,
    /// For each generator, whether no earlier generator of at most its cost has the same square.
    has_canonical_square: OnceLock<Vec<bool>>,
    predecessor_rows: Vec<OnceLock<Vec<usize>>>,
    all_generators: Vec<usize>,
}

impl<'a> MovePairTable<'a> {
    /// Creates the table for the generators of `space`.
    pub fn new(space: &'a Space) -> Self {
        let generator_count = space.generators().len();
        let mut single_letters = NormalFormTable::new(space, &[]);
        for letter in 0..generator_count as u32 {
            single_letters.insert_word(ExtendedWord::new(EMPTY_PREFIX, letter));
        }
        Self {
            space,
            single_letters,
            has_canonical_square: OnceLock::new(),
            predecessor_rows: vec![OnceLock::new(); generator_count],
            all_generators: (0..generator_count).collect(),
        }
    }

    /// Returns whether generator `first` followed by generator `second` equals the identity or one
    /// generator of strictly smaller cost. No shortest word contains such a pair.
    pub fn has_cheaper_word(&self, first: usize, second: usize) -> bool {
        let min_cost = self
            .single_letters
            .find_min_cost(self.multiply_pair(first, second));
        min_cost.is_some_and(|cost| cost < self.sum_costs(first, second))
    }

    /// Returns the generators that a backward search must try before generator `next`, or all
    /// generators if `next` is `None`. Every position has a shortest word with only such pairs.
    pub fn predecessors(&self, next: Option<usize>) -> &[usize] {
        let Some(second) = next else {
            return &self.all_generators;
        };
        self.predecessor_rows[second].get_or_init(|| {
            let generators = self.all_generators.iter().copied();
            generators
                .filter(|&first| !self.is_redundant(first, second))
                .collect()
        })
    }

    /// Returns whether generator `first` followed by `second` equals a preferred word of at most the
    /// same cost: a shorter word, the commuted pair, or an earlier square.
    fn is_redundant(&self, first: usize, second: usize) -> bool {
        let product = self.multiply_pair(first, second);
        // Another word of two letters passes through another position, which might be illegal.
        let has_equivalent_pair = self.space.constraints().is_empty()
            && if first == second {
                !self
                    .has_canonical_square
                    .get_or_init(|| self.find_canonical_squares())[first]
            } else {
                first < second && self.multiply_pair(second, first) == product
            };
        has_equivalent_pair
            || self
                .single_letters
                .find_min_cost(product)
                .is_some_and(|cost| cost <= self.sum_costs(first, second))
    }

    fn find_canonical_squares(&self) -> Vec<bool> {
        let mut min_root_costs = FxHashMap::default();
        let generators = self.space.generators().iter().enumerate();
        generators
            .map(|(index, generator)| {
                let min_cost = min_root_costs
                    .entry(self.multiply_pair(index, index))
                    .or_insert(u32::MAX);
                let is_cheapest = generator.cost < *min_cost;
                *min_cost = generator.cost.min(*min_cost);
                is_cheapest
            })
            .collect()
    }

    fn multiply_pair(&self, first: usize, second: usize) -> Permutation {
        let generators = self.space.generators();
        generators[first]
            .permutation
            .then(&generators[second].permutation)
    }

    fn sum_costs(&self, first: usize, second: usize) -> u64 {
        let generators = self.space.generators();
        u64::from(generators[first].cost) + u64::from(generators[second].cost)
    }
}
