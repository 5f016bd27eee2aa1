//! The pairs of generators that can be adjacent in the smallest word of a position.
//!
//! Words are ordered by cost, and then lexicographically from the last letter back.

use cubecensus_puzzle::{Permutation, Space};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// No pair is pruned if the products of all pairs have more stickers than this.
const MAX_PRODUCT_STICKERS: usize = 1 << 22;

/// The pairs of letters that are the smallest word of their product among words of up to two.
pub struct CanonicalPairs {
    costs: Vec<u32>,
    all_letters: Vec<usize>,
    /// For each letter, the letters that may precede it, in ascending order; empty if all may.
    predecessors: Vec<Vec<usize>>,
    /// Row `second`, column `first`; empty if every pair is allowed.
    is_allowed: Vec<bool>,
}

impl CanonicalPairs {
    /// Tabulates the pairs of generators of `space`.
    pub fn new(space: &Space) -> Self {
        let generators = space.generators();
        let letter_count = generators.len();
        let mut pairs = Self {
            costs: generators.iter().map(|generator| generator.cost).collect(),
            all_letters: (0..letter_count).collect(),
            predecessors: Vec::new(),
            is_allowed: Vec::new(),
        };
        let sticker_count = space.shape().sticker_count();
        // An equal word passes through another position, which might be illegal.
        if !space.constraints().is_empty()
            || letter_count.pow(2) * sticker_count > MAX_PRODUCT_STICKERS
        {
            return pairs;
        }
        // A word is its cost, its last letter and the letter before, which is also their order.
        let mut smallest_words = FxHashMap::default();
        smallest_words.insert(Permutation::identity(sticker_count), (0, None, None));
        for (second, last) in generators.iter().enumerate() {
            let prefixes = generators.iter().enumerate().map(|(first, generator)| {
                let cost = u64::from(generator.cost) + u64::from(last.cost);
                let product = generator.permutation.then(&last.permutation);
                (product, (cost, Some(second), Some(first)))
            });
            let single = (
                last.permutation.clone(),
                (last.cost.into(), Some(second), None),
            );
            for (product, word) in prefixes.chain([single]) {
                let smallest = smallest_words.entry(product).or_insert(word);
                *smallest = word.min(*smallest);
            }
        }
        pairs.is_allowed = vec![false; letter_count.pow(2)];
        for word in smallest_words.into_values() {
            if let (_, Some(second), Some(first)) = word {
                pairs.is_allowed[second * letter_count + first] = true;
            }
        }
        pairs.predecessors = (pairs.is_allowed.chunks(letter_count))
            .map(|row| row.iter().positions(|&is_allowed| is_allowed).collect())
            .collect();
        pairs
    }

    /// Returns the letters that may precede `next`, or that may end a word, in ascending order.
    #[inline]
    pub fn predecessors(&self, next: Option<usize>) -> &[usize] {
        next.and_then(|next| self.predecessors.get(next))
            .unwrap_or(&self.all_letters)
    }

    /// Returns whether `first` may precede `second`. `None` is the start or the end of a word.
    #[inline]
    pub fn allows(&self, first: Option<usize>, second: Option<usize>) -> bool {
        first.zip(second).is_none_or(|(first, second)| {
            self.is_allowed.get(second * self.costs.len() + first) != Some(&false)
        })
    }

    /// Returns, for each cost up to `max_cost`, the approximate number of words whose pairs are
    /// allowed and whose letters all satisfy `is_used`.
    pub fn count_words(&self, max_cost: u32, is_used: impl Fn(usize) -> bool) -> Vec<f64> {
        let used_letters = (0..self.costs.len()).filter(|&l| is_used(l)).collect_vec();
        let mut totals = vec![1.0];
        let mut counts_by_last_letter = vec![vec![0.0; self.costs.len()]];
        for cost in 1..=max_cost as usize {
            let mut counts = vec![0.0; self.costs.len()];
            for &letter in &used_letters {
                counts[letter] = match cost.checked_sub(self.costs[letter] as usize) {
                    None => 0.0,
                    Some(rest) if rest == 0 || self.predecessors.is_empty() => totals[rest],
                    Some(rest) => (self.predecessors[letter].iter())
                        .map(|&first| counts_by_last_letter[rest][first])
                        .sum(),
                };
            }
            totals.push(counts.iter().sum());
            if !self.predecessors.is_empty() {
                counts_by_last_letter.push(counts);
            }
        }
        totals
    }
}
