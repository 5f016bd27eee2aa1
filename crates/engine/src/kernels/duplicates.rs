//! Duplicate detection with a chained hash table that has a Bloom filter in each cell.
//!
//! Each 32-bit cell stores a 14-bit Bloom filter (three hash functions) and the 18-bit link to the
//! head of its collision chain. Only keys that pass the filter, the *filter hits*, are compared in
//! full along the chain. The filter has no false negatives, and about 1% false positives.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{SimdToken, dispatch, load, store};

use super::batch::Prefetcher;
use super::first_occurrences::FirstOccurrenceTable;
use super::keys::{CHUNK_KEYS, ChunkBuffer, KeyColumns, MAX_HASH_LANES};
use crate::error::Error;
use crate::system::mmap::MmapArray;

const HASH_SALT: usize = 1;
/// The number of low bits of a cell that store the Bloom filter. The others store a *link*: the
/// offset of a key plus 1, or 0 at the end of a chain.
const FILTER_BITS: u32 = 14;
const FILTER_MASK: u32 = (1 << FILTER_BITS) - 1;
const MAX_CELL_COUNT: usize = 1 << (32 - FILTER_BITS);
/// The number of filter hits that are written without a branch; 64 keys seldom have more.
const UNROLLED_HITS: usize = 4;
/// The minimum cell count for which the table is moved to a huge page.
const MIN_HUGE_PAGE_CELLS: usize = 1 << 15;

/// One thread's hash table for finding the few duplicates among many keys.
pub struct DuplicateDetector {
    token: SimdToken,
    /// `MAX_CELL_COUNT` cells, and then for each key the previous content of its cell.
    table: MmapArray<u32>,
    is_on_huge_page: bool,
    cell_count: usize,
    inserted_count: usize,
    scratch: Box<[ChunkBuffer; 2]>,
    /// The offsets of the filter hits, in the first `hit_count` elements.
    hits: Vec<u32>,
    hit_count: usize,
    /// Unresolved filter hits, each with the link of the next chain entry to compare.
    pending: Vec<[u32; 2]>,
    duplicates: Vec<u32>,
    fallback: FirstOccurrenceTable,
}

impl DuplicateDetector {
    /// The maximum number of keys that links can address. More keys use a slower table.
    pub(super) const MAX_KEYS: usize = MAX_CELL_COUNT - CHUNK_KEYS;
    /// The size of the mapped table, all of which is resident once it is on a huge page.
    pub const TABLE_BYTES: usize = 2 * MAX_CELL_COUNT * size_of::<u32>();
    /// The maximum number of keys for which the table stays on small pages.
    pub const MAX_SMALL_PAGE_KEYS: usize = MIN_HUGE_PAGE_CELLS / 4 * 3;

    /// Creates a detector that runs on the back end of `token`.
    pub fn new(token: SimdToken) -> Result<Self, Error> {
        Ok(Self {
            token,
            table: MmapArray::zeroed(2 * MAX_CELL_COUNT)?,
            is_on_huge_page: false,
            cell_count: 0,
            inserted_count: 0,
            scratch: Box::new([ChunkBuffer::ZEROED; 2]),
            hits: Vec::new(),
            hit_count: 0,
            pending: Vec::new(),
            duplicates: Vec::new(),
            fallback: FirstOccurrenceTable::default(),
        })
    }

    /// Removes all keys, and sizes the table for `expected_key_count`.
    pub fn reset(&mut self, expected_key_count: usize) -> Result<(), Error> {
        self.cell_count = (expected_key_count - expected_key_count / 3)
            .next_power_of_two()
            .clamp(MAX_HASH_LANES, MAX_CELL_COUNT);
        if self.cell_count >= MIN_HUGE_PAGE_CELLS && !self.is_on_huge_page {
            self.table = MmapArray::on_huge_pages(2 * MAX_CELL_COUNT)?;
            self.is_on_huge_page = true;
        }
        self.table[..self.cell_count].fill(0);
        self.inserted_count = 0;
        self.hit_count = 0;
        Ok(())
    }

    /// Inserts the whole vectors of keys that were appended to `keys` since the last call, and
    /// advances `prefetcher` meanwhile.
    pub fn insert_new_keys(&mut self, keys: &KeyColumns, mut prefetcher: Prefetcher<'_>) {
        let end = Self::count_insertable_keys(keys);
        dispatch!(self.token, simd => {
            self.insert_until(simd, keys, 0, end, #[inline(always)] || prefetcher.advance());
        });
    }

    /// Appends to `keys` the keys of `source` in `range`, which are not in the cache, and inserts them.
    pub fn append_and_insert(
        &mut self,
        keys: &mut KeyColumns,
        source: &KeyColumns,
        range: Range<usize>,
    ) {
        dispatch!(self.token, simd => {
            for start in range.clone().step_by(CHUNK_KEYS) {
                keys.extend(source, start..range.end.min(start + CHUNK_KEYS));
                let end = Self::count_insertable_keys(keys);
                let prefetch_next = source.prefetch_from(start + 2 * CHUNK_KEYS);
                self.insert_until(simd, keys, 0, end, prefetch_next);
            }
        });
    }

    /// Inserts the rest of the `keys` in `range`. Returns, in no particular order, the offsets in
    /// `range` from `candidate_start` on of the keys that equal an earlier key.
    pub fn find_duplicates(
        &mut self,
        keys: &KeyColumns,
        range: Range<usize>,
        candidate_start: usize,
    ) -> &[u32] {
        if range.len() > Self::MAX_KEYS {
            let first_offsets = self
                .fallback
                .find_first_occurrences(self.token, keys, range);
            self.duplicates = first_offsets
                .iter()
                .zip(0..)
                .skip(candidate_start)
                .filter(|&(&first_offset, offset)| first_offset != offset)
                .map(|(_, offset)| offset)
                .collect();
            return &self.duplicates;
        }
        // Partitioned keys are no longer in the cache.
        let prefetch_next = keys.prefetch_from(range.start + self.inserted_count + CHUNK_KEYS);
        dispatch!(self.token, simd => {
            self.insert_until(simd, keys, range.start, range.len(), prefetch_next);
        });
        let hits = &self.hits[..self.hit_count];
        let count_hits_before = |bound| hits.partition_point(|&offset| (offset as usize) < bound);
        let hit_range = count_hits_before(candidate_start)..count_hits_before(range.len());
        if let [column] = &keys.columns[..] {
            let column = &column[range];
            self.resolve_hits(hit_range, |left, right| column[left] == column[right])
        } else {
            self.resolve_hits(hit_range, |left, right| {
                keys.columns.iter().fold(true, |is_equal, column| {
                    is_equal & (column[range.start + left] == column[range.start + right])
                })
            })
        }
    }

    /// Returns the length of the prefix of `keys` that consists of whole vectors and has links.
    #[inline(always)]
    fn count_insertable_keys(keys: &KeyColumns) -> usize {
        keys.len().min(Self::MAX_KEYS) / MAX_HASH_LANES * MAX_HASH_LANES
    }

    /// Inserts the `keys` whose offsets from index `base` are below `end`, and calls `prefetch_next`
    /// for every 32 of them. The last vector may include stale keys past `end`.
    #[inline(always)]
    fn insert_until<S: Simd>(
        &mut self,
        simd: S,
        keys: &KeyColumns,
        base: usize,
        end: usize,
        mut prefetch_next: impl FnMut(),
    ) {
        let (cells, old_cells) = self
            .table
            .split_first_chunk_mut::<MAX_CELL_COUNT>()
            .expect("the table starts with `MAX_CELL_COUNT` cells");
        let [ChunkBuffer(cell_indices), ChunkBuffer(new_cells)] = &mut *self.scratch;
        while self.inserted_count < end {
            let start = self.inserted_count;
            let len = (end - start)
                .next_multiple_of(MAX_HASH_LANES)
                .min(CHUNK_KEYS);
            let cell_indices = &mut cell_indices[..len];
            let old_cells = &mut old_cells[start..][..CHUNK_KEYS];
            keys.hash_keys(simd, base + start, HASH_SALT, cell_indices);
            encode_cells(simd, start, self.cell_count, cell_indices, new_cells);
            let index_groups = cell_indices.as_chunks::<MAX_HASH_LANES>().0;
            let groups = index_groups
                .iter()
                .zip(new_cells.as_chunks::<MAX_HASH_LANES>().0)
                .zip(old_cells.as_chunks_mut::<MAX_HASH_LANES>().0);
            for (group_index, ((cell_indices, new_cells), old_cells)) in groups.enumerate() {
                if group_index % 2 == 0 {
                    prefetch_next();
                }
                for lane in 0..MAX_HASH_LANES {
                    let cell = &mut cells[cell_indices[lane] as usize % MAX_CELL_COUNT];
                    old_cells[lane] = *cell;
                    *cell = *cell & FILTER_MASK | new_cells[lane];
                }
            }

            let required_len = self.hit_count + CHUNK_KEYS + UNROLLED_HITS;
            if self.hits.len() < required_len {
                self.hits.resize(required_len, 0);
            }
            let output = &mut self.hits[self.hit_count..];
            self.hit_count +=
                list_filter_hits(simd, start..start + len, new_cells, old_cells, output);
            self.inserted_count = start + len;
        }
    }

    /// Returns the filter hits in `hit_range` that have an earlier chain entry for which `is_equal`
    /// holds. Each branch-free round advances every unresolved hit by one entry.
    #[inline(always)]
    fn resolve_hits(
        &mut self,
        hit_range: Range<usize>,
        is_equal: impl Fn(usize, usize) -> bool,
    ) -> &[u32] {
        let old_cells = self
            .table
            .last_chunk::<MAX_CELL_COUNT>()
            .expect("the table ends with `MAX_CELL_COUNT` old cells");
        let hits = &self.hits[hit_range];
        let read_link = |offset: u32| old_cells[offset as usize % MAX_CELL_COUNT] >> FILTER_BITS;
        self.pending.clear();
        self.pending
            .extend(hits.iter().map(|&offset| [offset, read_link(offset)]));
        self.duplicates.resize(hits.len(), 0);
        let mut pending = &mut self.pending[..];
        let duplicates = &mut self.duplicates[..];
        let mut duplicate_count = 0;
        while !pending.is_empty() {
            let mut unresolved_count = 0;
            for index in 0..pending.len() {
                let [offset, link] = pending[index];
                let is_duplicate = is_equal(offset as usize, link as usize - 1);
                let next_link = read_link(link - 1);
                duplicates[duplicate_count] = offset;
                pending[unresolved_count] = [offset, next_link];
                duplicate_count += usize::from(is_duplicate);
                unresolved_count += usize::from(!is_duplicate & (next_link != 0));
            }
            pending = &mut pending[..unresolved_count];
        }
        &self.duplicates[..duplicate_count]
    }
}

/// Replaces `hashes`, of the keys from offset `start` on, by indices below `cell_count`, and writes
/// each key's filter bits and link to `new_cells`.
#[inline(always)]
fn encode_cells<S: Simd>(
    simd: S,
    start: usize,
    cell_count: usize,
    hashes: &mut [u32],
    new_cells: &mut [u32],
) {
    let lane_count = S::u32s::LEN;
    let index_shift = 32 - cell_count.ilog2();
    let one = S::u32s::splat(simd, 1);
    let lane_indices = S::u32s::from_fn(simd, |lane| lane as u32);
    let mut links = (lane_indices + (start as u32 + 1)) << FILTER_BITS;
    for (hashes, new_cells) in hashes
        .chunks_exact_mut(lane_count)
        .zip(new_cells.chunks_exact_mut(lane_count))
    {
        let hash: S::u32s = load(simd, hashes);
        // One multiplication scales three 4-bit fields of the hash to bit indices below 14.
        let scaled = ((hash & 0x0f0f) | ((hash << 20) & 0x0f00_0000)) * FILTER_BITS;
        let filter = (one << ((scaled >> 4) & 15))
            | (one << ((scaled >> 12) & 15))
            | (one << (scaled >> 28));
        store(hash >> index_shift, hashes);
        store(filter | links, new_cells);
        links += (lane_count as u32) << FILTER_BITS;
    }
}

/// Writes to `output` the `offsets` whose filter bits in `new_cells` were all set in `old_cells`,
/// and returns their number.
#[inline(always)]
fn list_filter_hits<S: Simd>(
    simd: S,
    offsets: Range<usize>,
    new_cells: &[u32],
    old_cells: &[u32],
    output: &mut [u32],
) -> usize {
    let groups = new_cells
        .as_chunks::<64>()
        .0
        .iter()
        .zip(old_cells.as_chunks::<64>().0);
    let mut count = 0;
    for (first_offset, (new_cells, old_cells)) in offsets.clone().step_by(64).zip(groups) {
        let mut hit_mask = 0;
        for lane in (0..64).step_by(S::u32s::LEN) {
            let missing_bits = load::<S, S::u32s>(simd, &new_cells[lane..])
                & !load::<S, S::u32s>(simd, &old_cells[lane..]);
            hit_mask |= (missing_bits & FILTER_MASK).simd_eq(0).to_bitmask() << lane;
        }
        hit_mask &= !u64::MAX.unbounded_shl((offsets.end - first_offset) as u32);
        count += list_set_bits(hit_mask, first_offset as u32, &mut output[count..]);
    }
    count
}

/// Writes `base` plus the index of each set bit of `bits` to `output`, and returns their number.
/// Overwrites up to `UNROLLED_HITS` more elements.
#[inline(always)]
fn list_set_bits(mut bits: u64, base: u32, output: &mut [u32]) -> usize {
    let count = bits.count_ones() as usize;
    for group in output.as_chunks_mut::<UNROLLED_HITS>().0 {
        for element in group {
            *element = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}
