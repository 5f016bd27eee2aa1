//! A hash set of all stored entries, which replaces scanning earlier levels for duplicates.
//!
//! Without inverses, or with unequal costs, a duplicate can lie many levels back, and scanning
//! those levels takes time quadratic in the depth. The set is built once scanning has cost more
//! than building it would (the ski-rental rule), so the total is linear.

use hashbrown::HashTable;

use crate::hash::splitmix64;
use crate::kernels::KeyColumns;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The peak size of the hash table for each entry: both tables, while it is resized.
const TABLE_BYTES_PER_ENTRY: usize = 18;

/// Returns a hash of `class` and the key at `key_index` of `keys`.
#[inline]
pub(super) fn hash_entry(class: ClassIndex, keys: &KeyColumns, key_index: usize) -> u64 {
    hash_words(class.into(), iter_words(keys, key_index))
}

#[inline]
fn hash_words(class: u64, words: impl Iterator<Item = u64>) -> u64 {
    words.fold(splitmix64(class), |hash, word| splitmix64(hash ^ word))
}

#[inline]
fn iter_words(keys: &KeyColumns, key_index: usize) -> impl Iterator<Item = u64> {
    (0..keys.words_per_key()).map(move |word_index| keys.column(word_index)[key_index])
}

/// The entries of the first `level_count` levels.
#[derive(Default)]
pub(super) struct VisitedEntries {
    pub level_count: u32,
    /// One record for each entry: its class, then its key.
    records: Vec<u64>,
    record_indices: HashTable<u32>,
}

impl VisitedEntries {
    /// Returns the peak size of a set of `entry_count` keys of `words_per_key` words, or
    /// `usize::MAX` if a set cannot hold that many.
    pub fn estimate_bytes(entry_count: usize, words_per_key: usize) -> usize {
        if u32::try_from(entry_count).is_err() {
            return usize::MAX;
        }
        entry_count * (size_of::<u64>() * (words_per_key + 1) + TABLE_BYTES_PER_ENTRY)
    }

    /// Returns the number of entries.
    pub fn entry_count(&self) -> usize {
        self.record_indices.len()
    }

    /// Inserts `keys` for `class`. They must be distinct, and not yet in the set.
    pub fn insert_all(&mut self, class: ClassIndex, keys: &KeyColumns) {
        let stride = keys.words_per_key() + 1;
        for key_index in 0..keys.len() {
            let record_index = self.record_indices.len() as u32;
            self.records.push(class.into());
            self.records.extend(iter_words(keys, key_index));
            let rehash = |&index: &u32| {
                let record = &self.records[index as usize * stride..][..stride];
                hash_words(record[0], record[1..].iter().copied())
            };
            let hash = hash_entry(class, keys, key_index);
            (self.record_indices).insert_unique(hash, record_index, rehash);
        }
    }

    /// Retains the `offsets`, relative to `start`, at which `keys` has no stored entry of `class`.
    pub fn retain_unvisited(
        &self,
        class: ClassIndex,
        keys: &KeyColumns,
        start: usize,
        offsets: &mut Vec<u32>,
    ) {
        let stride = keys.words_per_key() + 1;
        offsets.retain(|&offset| {
            let key_index = start + offset as usize;
            let is_equal = |&index: &u32| {
                let record = &self.records[index as usize * stride..][..stride];
                record[0] == u64::from(class)
                    && record[1..].iter().copied().eq(iter_words(keys, key_index))
            };
            let hash = hash_entry(class, keys, key_index);
            self.record_indices.find(hash, is_equal).is_none()
        });
    }
}
