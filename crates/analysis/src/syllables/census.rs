//! The terms T\[n,i\] of the exact recurrence, as a sparse matrix in compressed row form.

use cubecensus_engine::Ending;
use num_rational::Ratio;

/// The positions at one depth n, by the length of the syllable at one end of their factorisation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyllableLevel {
    /// P\[n\].
    pub positions: u128,
    /// T\[n,i\] for i from 1 to n.
    pub terms: Vec<u128>,
}

impl SyllableLevel {
    /// Returns S\[n\], the number of positions that are syllables.
    pub fn syllable_count(&self) -> u128 {
        self.terms.last().copied().unwrap_or(0)
    }
}

/// The number of positions of one level whose first syllable has one length; 0 for the goals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RecurrenceTerm {
    pub length: u32,
    pub position_count: u64,
}

/// The syllables of a space, level by level.
///
/// Positions are counted by their first syllable. Where positions have inverses, the last syllable
/// gives the same numbers, since inverting a position reverses its factorisation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyllableCensus {
    /// Why there are no more levels.
    pub ending: Ending,
    position_counts: Vec<u128>,
    /// The non-zero terms, by depth and then by length.
    terms: Vec<RecurrenceTerm>,
    /// For each depth and one more, the index in `terms` of its first term.
    row_starts: Vec<usize>,
}

impl SyllableCensus {
    /// Returns a census without levels.
    pub(super) fn new() -> Self {
        Self {
            ending: Ending::DepthReached,
            position_counts: Vec::new(),
            terms: Vec::new(),
            row_starts: vec![0],
        }
    }

    /// Returns the memory that a level with `term_count` non-zero terms adds.
    pub(super) fn bytes_per_level(term_count: usize) -> u64 {
        (size_of::<u128>() + size_of::<usize>() + term_count * size_of::<RecurrenceTerm>()) as u64
    }

    /// Appends a level with the non-zero `terms`, sorted by length, and returns its position count.
    pub(super) fn push_level(&mut self, terms: &[RecurrenceTerm]) -> u128 {
        let position_count = terms
            .iter()
            .map(|term| u128::from(term.position_count))
            .sum();
        self.position_counts.push(position_count);
        self.terms.extend(terms);
        self.row_starts.push(self.terms.len());
        position_count
    }

    /// Removes the empty levels at the end.
    pub(super) fn trim_empty_levels(&mut self) {
        while self.position_counts.pop_if(|count| *count == 0).is_some() {
            self.row_starts.pop();
        }
    }

    /// Returns the number of levels, which is one more than the last depth.
    pub fn level_count(&self) -> u32 {
        self.position_counts.len() as u32
    }

    /// Returns P\[n\] for each depth n, from 0.
    pub fn position_counts(&self) -> &[u128] {
        &self.position_counts
    }

    /// Returns S\[`length`\], the number of syllables of that length.
    ///
    /// # Panics
    ///
    /// If `length` is not less than [`Self::level_count`].
    pub fn syllable_count(&self, length: u32) -> u128 {
        self.term(length, length)
    }

    /// Returns T\[`depth`,`length`\], which is 0 unless `length` is from 1 to `depth`.
    ///
    /// # Panics
    ///
    /// If `depth` is not less than [`Self::level_count`].
    pub fn term(&self, depth: u32, length: u32) -> u128 {
        let row = self.get_row(depth);
        let index = row.binary_search_by_key(&length, |term| term.length);
        index.map_or(0, |index| row[index].position_count.into())
    }

    /// Returns the lengths i at which T\[`depth`,i\] is not 0, in ascending order.
    ///
    /// # Panics
    ///
    /// If `depth` is not less than [`Self::level_count`].
    pub fn iter_term_lengths(&self, depth: u32) -> impl Iterator<Item = u32> {
        self.get_row(depth).iter().map(|term| term.length)
    }

    /// Returns all terms of the level at `depth`.
    ///
    /// # Panics
    ///
    /// If `depth` is not less than [`Self::level_count`].
    pub fn level(&self, depth: u32) -> SyllableLevel {
        SyllableLevel {
            positions: self.position_counts[depth as usize],
            terms: (1..=depth).map(|length| self.term(depth, length)).collect(),
        }
    }

    /// Returns a\[n,i\] = T\[n,i\] / (P\[n-i\] S\[i\]) for n = `depth` and i = `length`, or `None`
    /// if the denominator is 0 or the census has no such term.
    pub fn compute_coefficient(&self, depth: u32, length: u32) -> Option<Ratio<u128>> {
        if depth >= self.level_count() {
            return None;
        }
        let prefix_count = self.position_counts[depth.checked_sub(length)? as usize];
        let pair_count = prefix_count.strict_mul(self.syllable_count(length));
        (pair_count > 0).then(|| Ratio::new(self.term(depth, length), pair_count))
    }

    /// Returns the non-zero terms at `depth`. The goals have no syllable, so depth 0 has none.
    fn get_row(&self, depth: u32) -> &[RecurrenceTerm] {
        match depth as usize {
            0 => &[],
            depth => &self.terms[self.row_starts[depth]..self.row_starts[depth + 1]],
        }
    }
}
