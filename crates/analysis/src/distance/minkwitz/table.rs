//! The stabiliser chain of Minkwitz's algorithm, with one hash map for each transversal.
//!
//! Many short words are sifted through the chain. Of two words for one coset, the shorter is
//! retained, and a residue is discarded once its word exceeds a limit that rises slowly.

use cubecensus_engine::internal::{MemoryBudget, Reservation};
use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::FxHashMap;

use super::alphabet::{Alphabet, ElementWithWord};
use super::parity_correction::ParityBasis;
use super::small_support::{find_small_elements, for_each_conjugate};
use crate::error::Error;
use crate::means::Means;
use crate::word::Word;

/// The limit on the length of a residue's word in the first round.
const INITIAL_LENGTH_LIMIT: usize = 24;
/// The number of random words that are sifted in a round.
const RANDOM_WORDS_PER_ROUND: usize = 200;
/// The maximum length of a random word.
const MAX_RANDOM_WORD_LENGTH: usize = 8;
/// The number of products of two table entries that are sifted after each random word.
const PRODUCTS_PER_RANDOM_WORD: usize = 20;
/// The memory of a table entry, beside its permutation and its word.
const OVERHEAD_BYTES_PER_ENTRY: usize = 160;

/// Finds a word for any element of the group of a space. The table grows as needed.
pub(in crate::distance) struct MinkwitzTable {
    alphabet: Alphabet,
    parity_basis: ParityBasis,
    chain: WordChain,
    length_limit: usize,
    rng: fastrand::Rng,
}

/// An incomplete stabiliser chain whose transversal elements carry words.
struct WordChain {
    levels: Vec<WordTableLevel>,
    /// The memory of the transversals.
    reservation: Reservation,
}

/// One level of a [`WordChain`].
struct WordTableLevel {
    /// The first sticker of a slot.
    base_point: usize,
    /// For each location of the base point's sticker, an element that returns it to `base_point`
    /// and fixes the earlier base points.
    transversal: FxHashMap<usize, ElementWithWord>,
}

/// The result of sifting an element through an incomplete chain.
enum SiftResult {
    /// A word for the inverse of the element.
    InverseWord(Vec<usize>),
    /// The index of the level that lacks a transversal element.
    MissingAtLevel(usize),
}

impl MinkwitzTable {
    /// Creates the table of `space` from conjugates of elements of small support. It allocates from
    /// `budget`, and is cancelled through `means`.
    pub fn new(space: &Space, means: Means, budget: &MemoryBudget) -> Result<Self, Error> {
        let shape = space.shape();
        let levels = (0..shape.slot_count()).map(|slot| WordTableLevel {
            base_point: shape.stickers(slot).start,
            transversal: FxHashMap::default(),
        });
        // Several copies of the alphabet, and two elements for each orbit, exist at once.
        let permutation_count = 8 * space.generators().len() + 2 * shape.orbits().len();
        let permutation_bytes = shape.sticker_count() * size_of::<u32>();
        let mut chain = WordChain {
            levels: levels.collect(),
            reservation: budget.reserve((permutation_count * permutation_bytes) as u64)?,
        };
        let alphabet = Alphabet::new(space);
        let mut rng = fastrand::Rng::with_seed(0);
        for element in find_small_elements(shape, &alphabet, &mut rng) {
            means.check_cancelled()?;
            for_each_conjugate(shape, &alphabet, &element, budget, |conjugate| {
                chain.sift_and_insert(&alphabet, conjugate, 0)
            })?;
        }
        Ok(Self {
            parity_basis: ParityBasis::new(shape, &alphabet),
            alphabet,
            chain,
            length_limit: INITIAL_LENGTH_LIMIT,
            rng,
        })
    }

    /// Returns a word of `space` for the inverse of `element`, which must be in its group. `means`
    /// can cancel.
    ///
    /// Returns `None` once the table's words may be longer than `known_length`, the length of a
    /// word that the caller already has.
    pub fn find_inverse_word(
        &mut self,
        space: &Space,
        element: &Permutation,
        known_length: Option<usize>,
        means: Means,
    ) -> Result<Option<Word>, Error> {
        let correction =
            (self.parity_basis).find_parity_correction(space.shape(), &self.alphabet, element);
        let even_element = element.then(&correction.permutation);
        loop {
            match self.chain.sift_element(&even_element) {
                SiftResult::InverseWord(suffix) => {
                    let word = [correction.word, suffix].concat();
                    let memory = self.chain.reservation.budget().available_bytes();
                    let means = Means { memory, ..means };
                    return self
                        .alphabet
                        .rewrite_in_generators(space, &word, means)
                        .map(Some);
                }
                _ if known_length.is_some_and(|length| self.length_limit > length) => {
                    return Ok(None);
                }
                SiftResult::MissingAtLevel(level_index) => self.run_round(level_index, means)?,
            }
        }
    }

    /// Sifts the letters, random words, and products of entries at levels up to `missing_level`,
    /// and then raises the length limit. `means` can cancel.
    fn run_round(&mut self, missing_level: usize, means: Means) -> Result<(), Error> {
        let Self {
            alphabet,
            chain,
            rng,
            ..
        } = self;
        for letter in alphabet.letters() {
            chain.sift_and_insert(alphabet, letter.clone(), self.length_limit)?;
        }
        for _ in 0..RANDOM_WORDS_PER_ROUND {
            means.check_cancelled()?;
            let length = rng.usize(2..=MAX_RANDOM_WORD_LENGTH);
            let element = alphabet.generate_random_element(length, rng);
            chain.sift_and_insert(alphabet, element, self.length_limit)?;
            for _ in 0..PRODUCTS_PER_RANDOM_WORD {
                // Two draws bias the levels towards the missing one.
                let max_offset = rng.usize(..=missing_level);
                let shallow_level = missing_level - rng.usize(..=max_offset);
                let deep_level = rng.usize(shallow_level..=missing_level);
                let shallow_entry = rng.choice(chain.levels[shallow_level].transversal.values());
                let deep_entry = rng.choice(chain.levels[deep_level].transversal.values());
                if let Some((shallow_entry, deep_entry)) = shallow_entry.zip(deep_entry) {
                    let product = alphabet.multiply_elements(deep_entry, shallow_entry);
                    chain.sift_and_insert(alphabet, product, self.length_limit)?;
                }
            }
        }
        self.length_limit += self.length_limit / 4;
        Ok(())
    }
}

impl WordChain {
    /// Sifts `element` through the chain, and concatenates the words of the transversal elements.
    fn sift_element(&self, element: &Permutation) -> SiftResult {
        let mut residue = element.clone();
        let mut word = Vec::new();
        for (level_index, level) in self.levels.iter().enumerate() {
            if residue.source(level.base_point) == level.base_point {
                continue;
            }
            let mut sources = residue.sources().iter();
            let location = sources.position(|&source| source as usize == level.base_point);
            let Some(entry) = location.and_then(|location| level.transversal.get(&location)) else {
                return SiftResult::MissingAtLevel(level_index);
            };
            residue = residue.then(&entry.permutation);
            word.extend(&entry.word);
        }
        SiftResult::InverseWord(word)
    }

    /// Sifts `element`, a word over `alphabet`, and inserts each residue that fills a missing entry
    /// or has a shorter word than its entry. Stops when a residue's word exceeds `length_limit`.
    fn sift_and_insert(
        &mut self,
        alphabet: &Alphabet,
        mut element: ElementWithWord,
        length_limit: usize,
    ) -> Result<(), Error> {
        for level in &mut self.levels {
            let source = element.permutation.source(level.base_point);
            if source == level.base_point {
                continue;
            }
            let Some(entry) = level.transversal.get_mut(&source) else {
                let entry_bytes = element.used_bytes() + OVERHEAD_BYTES_PER_ENTRY;
                self.reservation.grow(entry_bytes as u64)?;
                level.transversal.insert(source, element);
                break;
            };
            if element.word.len() < entry.word.len() {
                std::mem::swap(entry, &mut element);
            }
            if element.word.len() + entry.word.len() > length_limit {
                break;
            }
            element = alphabet.multiply_elements(&alphabet.invert_element(entry), &element);
        }
        Ok(())
    }
}
