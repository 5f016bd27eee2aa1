//! An insertion-ordered hash set of byte strings of equal length, within a memory budget.

use cubecensus_simd::prefetch;
use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Error;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The bytes of the hash table for each key, just after the table has doubled.
const INDEX_BYTES_PER_KEY: usize = 12;
const MIN_CAPACITY: usize = 64;

/// Distinct keys, numbered in the order of their insertion.
pub struct KeySet {
    key_bytes: usize,
    /// The bytes that the owner stores for each key, which are reserved here.
    value_bytes: usize,
    keys: Vec<u8>,
    indices: HashTable<u32>,
    capacity: usize,
    reservation: Reservation,
}

impl KeySet {
    /// Creates a set of keys of `key_bytes` that reserves `value_bytes` more for each from `budget`.
    pub fn new(key_bytes: usize, value_bytes: usize, budget: &MemoryBudget) -> Self {
        Self {
            key_bytes,
            value_bytes,
            keys: Vec::new(),
            indices: HashTable::new(),
            capacity: 0,
            reservation: budget.reserve_nothing(),
        }
    }

    /// Returns an upper bound on the memory of `key_count` keys of `key_bytes`, with `value_bytes`.
    pub fn estimate_bytes(key_count: f64, key_bytes: usize, value_bytes: usize) -> f64 {
        1.25 * key_count * (key_bytes + value_bytes + INDEX_BYTES_PER_KEY) as f64
    }

    /// Returns the hash of `key`. Its bits 32 to 55 are independent of the table's use of it.
    #[inline]
    pub fn hash_key(key: &[u8]) -> u64 {
        xxh3_64(key)
    }

    /// Returns the number of keys.
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    /// Returns key `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.keys[index * self.key_bytes..][..self.key_bytes]
    }

    /// Returns the index of `key`, if the set has it.
    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        self.find_hashed(Self::hash_key(key), key)
    }

    /// Returns a bit for each of the `key_count` consecutive `keys`, at most 64, that the set lacks.
    ///
    /// Each stage runs for all keys before the next, so that their cache misses overlap.
    pub fn find_missing(&self, keys: &[u8], key_count: usize) -> u64 {
        let get_key = |offset: usize| &keys[offset * self.key_bytes..][..self.key_bytes];
        let mut hashes = [0; u64::BITS as usize];
        let hashes = &mut hashes[..key_count];
        for (offset, hash) in hashes.iter_mut().enumerate() {
            *hash = Self::hash_key(get_key(offset));
        }
        for &hash in &*hashes {
            if let Some(&index) = self.indices.find(hash, |_| true) {
                prefetch(&self.keys, index as usize * self.key_bytes);
            }
        }
        (hashes.iter().enumerate())
            .map(|(offset, &hash)| {
                u64::from(self.find_hashed(hash, get_key(offset)).is_none()) << offset
            })
            .sum()
    }

    #[inline]
    fn find_hashed(&self, hash: u64, key: &[u8]) -> Option<usize> {
        let index = self
            .indices
            .find(hash, |&index| self.get(index as usize) == key)?;
        Some(*index as usize)
    }

    /// Adds `key` unless the set has it. Returns its index, and whether it is new.
    ///
    /// # Errors
    ///
    /// The set would exceed the memory budget, or 2^32 keys.
    #[inline]
    pub fn insert(&mut self, key: &[u8]) -> Result<(usize, bool), Error> {
        let hash = Self::hash_key(key);
        if let Some(index) = self.find_hashed(hash, key) {
            return Ok((index, false));
        }
        let index = self.len();
        if index == self.capacity {
            self.grow()?;
        }
        self.keys.extend_from_slice(key);
        let (keys, key_bytes) = (&self.keys, self.key_bytes);
        let rehash =
            |&index: &u32| Self::hash_key(&keys[index as usize * key_bytes..][..key_bytes]);
        self.indices.insert_unique(hash, index as u32, rehash);
        Ok((index, true))
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let capacity = (self.capacity + self.capacity / 4).max(MIN_CAPACITY);
        if u32::try_from(capacity).is_err() {
            return Err(Error::out_of_memory());
        }
        let entry_bytes = self.key_bytes + self.value_bytes + INDEX_BYTES_PER_KEY;
        self.reservation.resize((capacity * entry_bytes) as u64)?;
        (self.keys).reserve_exact(capacity * self.key_bytes - self.keys.len());
        self.capacity = capacity;
        Ok(())
    }
}
