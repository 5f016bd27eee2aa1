//! A Bloom filter with one hash function, which selects the few keys of a chunk that may be in a set.

use cubecensus_simd::SimdToken;

use super::keys::KeyColumns;
use crate::error::Error;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// Its selection is independent of the cells of a key index.
const HASH_SALT: usize = 1;
/// At least this many bits are used for each expected key.
const MIN_BITS_PER_KEY: usize = 16;
const MIN_BIT_COUNT: usize = 1 << 13;
const MAX_BIT_COUNT: usize = 1 << 31;

/// A superset of some keys, within a memory budget.
pub struct KeyFilter {
    token: SimdToken,
    /// A power of two of words.
    words: Vec<u32>,
    bit_indices: Vec<u32>,
    selected: KeyColumns,
    reservation: Reservation,
}

impl KeyFilter {
    /// Creates a filter for keys of `words_per_key` words and the back end of `token`, within
    /// `budget`. It must be cleared before use.
    pub fn new(token: SimdToken, words_per_key: usize, budget: &MemoryBudget) -> Self {
        Self {
            token,
            words: Vec::new(),
            bit_indices: Vec::new(),
            selected: KeyColumns::new(words_per_key),
            reservation: budget.reserve_nothing(),
        }
    }

    /// Removes all keys. More than `expected_key_count` new ones only make the filter less selective.
    pub fn clear(&mut self, expected_key_count: usize) -> Result<(), Error> {
        let bit_count = (expected_key_count * MIN_BITS_PER_KEY).clamp(MIN_BIT_COUNT, MAX_BIT_COUNT);
        let word_count = bit_count.next_power_of_two() / 32;
        self.words.clear();
        if word_count > self.words.capacity() {
            (self.reservation).resize((word_count * size_of::<u32>()) as u64)?;
        }
        self.words.resize(word_count, 0);
        Ok(())
    }

    /// Adds `keys`.
    pub fn insert_all(&mut self, keys: &KeyColumns) {
        self.hash_to_bits(keys);
        let words = &mut self.words[..];
        for &bit_index in &self.bit_indices {
            words[bit_index as usize / 32] |= 1 << (bit_index % 32);
        }
    }

    /// Returns those of `keys` that were added, and a few others.
    pub fn select(&mut self, keys: &KeyColumns) -> &KeyColumns {
        self.hash_to_bits(keys);
        let (words, offsets) = (&self.words[..], &mut self.bit_indices[..]);
        let mut selected_count = 0;
        // The offsets of the selected keys overwrite the bit indices that have been tested.
        for offset in 0..offsets.len() {
            let bit_index = offsets[offset];
            offsets[selected_count] = offset as u32;
            selected_count += (words[bit_index as usize / 32] >> (bit_index % 32) & 1) as usize;
        }
        self.selected.clear();
        self.selected.gather(keys, 0, &offsets[..selected_count]);
        &self.selected
    }

    fn hash_to_bits(&mut self, keys: &KeyColumns) {
        let (range, bit_count) = (0..keys.len(), 32 * self.words.len());
        keys.hash_to_indices(
            self.token,
            range,
            HASH_SALT,
            bit_count,
            &mut self.bit_indices,
        );
    }
}

#[cfg(test)]
mod tests {
    use cubecensus_simd::Backend;
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_inserted_key_is_selected_and_few_others() {
        let rows = (0..4000).map(|key| vec![key, 7]).collect_vec();
        for backend in Backend::available() {
            let budget = MemoryBudget::new(1 << 20);
            let mut filter = KeyFilter::new(backend.try_token().unwrap(), 2, &budget);
            filter.clear(1000).unwrap();
            filter.insert_all(&KeyColumns::from_rows(&rows[..1000]));
            let selected = filter.select(&KeyColumns::from_rows(&rows));
            assert_eq!(selected.to_rows(0..1000), rows[..1000]);
            assert!(selected.len() < 1300, "{}", selected.len());
        }
    }
}
