//! Two exact sets of 32-bit keys: a bitmap for many keys, and a direct-mapped table for few.
//!
//! Both count the new keys without a branch, and pass each to a callback, which may be empty.

use std::hint::select_unpredictable;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{compress_store, load, prefetch, store};

use super::index::RANK_BITS;
use crate::error::Error;
use crate::hash::splitmix64;
use crate::system::mmap::MmapArray;

/// The number of words in a bitmap of all ranks. Only those in use are resident.
const BITMAP_WORDS: usize = 1 << (RANK_BITS - 5);
/// The number of keys by which the prefetch of a bitmap word runs ahead.
const BITMAP_PREFETCH_DISTANCE: usize = 48;
/// The number of keys by which the prefetch of the keys themselves runs ahead.
const KEY_PREFETCH_DISTANCE: usize = 256;
/// The number of keys in a cache line.
const KEYS_PER_LINE: usize = 16;
/// The number of keys that go through each stage of a hash table together: the bits of a mask.
const KEYS_PER_CHUNK: usize = 64;
/// The maximum number of cells in a table, which then fills a typical L2 cache.
pub(super) const MAX_CELL_COUNT: usize = 1 << 18;
/// The content of an empty cell. No key has all bits of its rank set.
const EMPTY_CELL: u32 = u32::MAX;

/// A set of ranks, with one bit for each.
pub(super) struct RankBitmap {
    words: MmapArray<u32>,
    /// The number of words that ranks can address.
    used_word_count: usize,
}

impl RankBitmap {
    /// Creates an empty set whose ranks need `bitmap_bytes`.
    pub fn new(bitmap_bytes: usize) -> Result<Self, Error> {
        // A huge page would be mostly unused for a small bitmap.
        let allocate = if bitmap_bytes >= 1 << 20 {
            MmapArray::on_huge_pages
        } else {
            MmapArray::zeroed
        };
        Ok(Self {
            words: allocate(BITMAP_WORDS)?,
            used_word_count: bitmap_bytes / size_of::<u32>(),
        })
    }

    /// Returns the words of the bitmap.
    pub fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words[..self.used_word_count]
    }

    /// Inserts the ranks in `slices`. Calls `visit` with each new one, and returns their number.
    #[inline(always)]
    pub fn insert_ranks<'k>(
        &mut self,
        slices: impl Iterator<Item = &'k [u32]>,
        mut visit: impl FnMut(u32),
    ) -> usize {
        let mut new_count = 0;
        let words: &mut [u32; BITMAP_WORDS] =
            self.words.first_chunk_mut().expect("that is its size");
        let mut slices = slices.peekable();
        while let Some(ranks) = slices.next() {
            let next_ranks = slices.peek().copied().unwrap_or_default();
            let mut insert_rank = |rank: u32, later_rank: u32| {
                prefetch(words, later_rank as usize / 32);
                let word = &mut words[rank as usize / 32 % BITMAP_WORDS];
                let is_new = *word >> (rank % 32) & 1 == 0;
                *word |= 1 << (rank % 32);
                new_count += usize::from(is_new);
                if is_new {
                    visit(rank);
                }
            };
            let later_ranks = &ranks[ranks.len().min(BITMAP_PREFETCH_DISTANCE)..];
            let later_lines = later_ranks.as_chunks::<KEYS_PER_LINE>().0;
            let lines = ranks.as_chunks::<KEYS_PER_LINE>().0;
            for (line_index, (line, later_line)) in lines.iter().zip(later_lines).enumerate() {
                prefetch_keys(ranks, next_ranks, line_index * KEYS_PER_LINE);
                for lane in 0..KEYS_PER_LINE {
                    insert_rank(line[lane], later_line[lane]);
                }
            }
            for (index, &rank) in ranks[later_lines.len() * KEYS_PER_LINE..]
                .iter()
                .enumerate()
            {
                insert_rank(rank, next_ranks.get(index).copied().unwrap_or(0));
            }
        }
        new_count
    }
}

/// Prefetches the key that is `KEY_PREFETCH_DISTANCE` after `index`, in `keys` and then `next_keys`.
#[inline(always)]
fn prefetch_keys(keys: &[u32], next_keys: &[u32], index: usize) {
    match (index + KEY_PREFETCH_DISTANCE).checked_sub(keys.len()) {
        None => prefetch(keys, index + KEY_PREFETCH_DISTANCE),
        Some(next_index) => prefetch(next_keys, next_index),
    }
}

/// A hash table without collision chains. The first key to reach a cell retains it, and a different
/// key is set aside for another round, with another hash function.
#[derive(Default)]
pub(super) struct KeyTable {
    cells: Vec<u32>,
    /// The keys that are set aside in this round, and those of the previous round.
    colliding_keys: [Vec<u32>; 2],
}

impl KeyTable {
    /// Calls `visit` once with each distinct key in `candidates` that is not in `known`, and returns
    /// their number. The two have `key_count` keys together.
    #[inline(always)]
    pub fn find_new_keys<'k, S: Simd>(
        &mut self,
        simd: S,
        key_count: usize,
        known: impl Iterator<Item = &'k [u32]>,
        candidates: impl Iterator<Item = &'k [u32]>,
        mut visit: impl FnMut(u32),
    ) -> usize {
        let [output, input] = &mut self.colliding_keys;
        let mut round = Round::start(&mut self.cells, output, key_count, 0);
        round.insert_slices(simd, known, |_| {});
        let mut known_count = round.colliding_count;
        let mut new_count = round.insert_slices(simd, candidates, &mut visit);
        let mut key_count = round.colliding_count;
        let mut round_index = 0;
        while known_count < key_count {
            std::mem::swap(output, input);
            round_index += 1;
            let (known, candidates) = input[..key_count].split_at(known_count);
            let mut round = Round::start(&mut self.cells, output, key_count, round_index);
            round.insert_slices(simd, [known].into_iter(), |_| {});
            known_count = round.colliding_count;
            new_count += round.insert_slices(simd, [candidates].into_iter(), &mut visit);
            key_count = round.colliding_count;
        }
        new_count
    }
}

/// One round of a [`KeyTable`].
struct Round<'r> {
    cells: &'r mut [u32],
    hash_multiplier: u32,
    colliding_keys: &'r mut [u32],
    colliding_count: usize,
}

impl<'r> Round<'r> {
    /// Prepares `cells` and `colliding_keys` for `key_count` keys in round `round_index`.
    #[inline(always)]
    fn start(
        cells: &'r mut Vec<u32>,
        colliding_keys: &'r mut Vec<u32>,
        key_count: usize,
        round_index: u64,
    ) -> Self {
        cells.clear();
        cells.resize(
            (2 * key_count).next_power_of_two().min(MAX_CELL_COUNT),
            EMPTY_CELL,
        );
        if colliding_keys.len() < key_count + KEYS_PER_LINE {
            colliding_keys.resize(key_count + KEYS_PER_LINE, 0);
        }
        Self {
            cells,
            hash_multiplier: splitmix64(round_index) as u32 | 1,
            colliding_keys,
            colliding_count: 0,
        }
    }

    /// Inserts the keys in `slices`. Calls `visit` with each that takes an empty cell, and returns
    /// their number.
    #[inline(always)]
    fn insert_slices<'k, S: Simd>(
        &mut self,
        simd: S,
        slices: impl Iterator<Item = &'k [u32]>,
        mut visit: impl FnMut(u32),
    ) -> usize {
        let mut new_count = 0;
        let mut slices = slices.peekable();
        while let Some(keys) = slices.next() {
            let next_keys = slices.peek().copied().unwrap_or_default();
            for (chunk_index, chunk) in keys.chunks(KEYS_PER_CHUNK).enumerate() {
                for offset in (0..KEYS_PER_CHUNK).step_by(KEYS_PER_LINE) {
                    prefetch_keys(keys, next_keys, chunk_index * KEYS_PER_CHUNK + offset);
                }
                let mut padded_chunk;
                let whole_chunk = match chunk.first_chunk() {
                    Some(whole_chunk) => whole_chunk,
                    None => {
                        // Copies of a key are duplicates if it has its cell, and are never set aside.
                        padded_chunk = [chunk[0]; KEYS_PER_CHUNK];
                        padded_chunk[..chunk.len()].copy_from_slice(chunk);
                        &padded_chunk
                    }
                };
                let mut new_keys = self.insert_chunk(simd, whole_chunk, chunk.len());
                new_count += new_keys.count_ones() as usize;
                while new_keys != 0 {
                    visit(whole_chunk[new_keys.trailing_zeros() as usize % KEYS_PER_CHUNK]);
                    new_keys &= new_keys - 1;
                }
            }
        }
        new_count
    }

    /// Inserts `keys`, of which only the first `key_count` may be set aside. Returns a bit for each
    /// that takes an empty cell.
    ///
    /// Keys are set aside in a separate loop: a store whose address depends on a cell would make
    /// the next load of a cell wait.
    #[inline(always)]
    fn insert_chunk<S: Simd>(
        &mut self,
        simd: S,
        keys: &[u32; KEYS_PER_CHUNK],
        key_count: usize,
    ) -> u64 {
        let cells = &mut *self.cells;
        let index_shift = 32 - cells.len().ilog2();
        let mut indices = [0; KEYS_PER_CHUNK];
        for lane in (0..KEYS_PER_CHUNK).step_by(S::u32s::LEN) {
            let hashes = load::<S, S::u32s>(simd, &keys[lane..]) * self.hash_multiplier;
            store(hashes >> index_shift, &mut indices[lane..]);
        }
        let mut old_keys = [0; KEYS_PER_CHUNK];
        for lane in 0..KEYS_PER_CHUNK {
            let cell = &mut cells[indices[lane] as usize];
            old_keys[lane] = *cell;
            *cell = select_unpredictable(*cell == EMPTY_CELL, keys[lane], *cell);
        }
        let valid_lanes = !u64::MAX.unbounded_shl(key_count as u32);
        let mut new_keys = 0;
        for lane in (0..KEYS_PER_CHUNK).step_by(S::u32s::LEN) {
            let key: S::u32s = load(simd, &keys[lane..]);
            let old_key: S::u32s = load(simd, &old_keys[lane..]);
            let is_new = old_key.simd_eq(EMPTY_CELL);
            new_keys |= is_new.to_bitmask() << lane;
            let collisions = !(is_new | old_key.simd_eq(key)).to_bitmask() & valid_lanes >> lane;
            let output = &mut self.colliding_keys[self.colliding_count..];
            self.colliding_count += compress_store(simd, key, collisions, output);
        }
        new_keys
    }
}
