//! The ranking product kernel: multiplies buckets by their suffixes, and ranks the products.

use cubecensus_simd::prelude::*;
use cubecensus_simd::{
    MAX_VECTOR_BYTES, compress_store, compress_store_u16, interleave_blocks, load, lookup_nibbles,
    lookup_split, order_blocks, prefetch, prefetch_far,
};

use super::index::{DIGIT_COUNT, MAX_RANKED_PIECES};
use super::partitions::{STAGED_ITEMS, Staging};
use super::record::{MASK_BITS, Suffix, SuffixRecord};
use super::shuffles::{SOURCE_TWIST_SHIFT, SymmetryShuffles};
use super::table::{
    BLOCK_WINDOW_BYTES, MASK_BITS_PER_PLANE, MASK_SHIFT, RANKED_ENTRY_BYTES, RankedTable,
};

/// The number of records by which the prefetch of a bucket's extent runs ahead.
const EXTENT_PREFETCH_DISTANCE: usize = 20;
/// The number of records by which the prefetch of a bucket runs ahead.
const BUCKET_PREFETCH_DISTANCE: usize = 8;
/// The cache lines that are prefetched for a bucket. The hardware follows a longer one.
const MAX_PREFETCHED_LINES: usize = 16;
/// For the mask bits of one plane, a word that has them in every byte.
static MASK_WORDS: [u32; 1 << MASK_BITS_PER_PLANE] = {
    let mut words = [0; _];
    let mut bits = 0;
    while bits < words.len() {
        words[bits] = (bits << MASK_SHIFT) as u32 * 0x0101_0101;
        bits += 1;
    }
    words
};

/// The next entry to multiply, in a list of records.
#[derive(Clone, Copy, Default)]
pub(super) struct ProductCursor {
    pub record_index: usize,
    entry_index: usize,
}

/// The multipliers that combine digits into a rank.
struct RankWeights {
    orientation_count: u16,
    /// The radices of digit 5, digit 4 and the twist, which are the low parts of their bytes.
    low_radices: [u16; 3],
    /// The amount by which 256 exceeds the radix of byte 2.
    byte_2_excess: u16,
    /// The weights of the low and the high half of a rank.
    half_weights: u32,
}

impl RankedTable {
    /// Appends to `staging` the rank and the flips of each product of `records` from `cursor` on,
    /// until it is full. Advances `cursor`.
    #[inline(always)]
    pub(super) fn multiply<S: Simd>(
        &self,
        simd: S,
        records: &[SuffixRecord],
        cursor: &mut ProductCursor,
        staging: &mut Staging<u32>,
    ) {
        let radices = self.index.compute_radices().map(|radix| radix as u16);
        let weights = RankWeights {
            orientation_count: self.index.orientation_count as u16,
            low_radices: [radices[5], radices[4], radices[DIGIT_COUNT]],
            byte_2_excess: 256 - radices[2] * radices[DIGIT_COUNT],
            half_weights: 1 | u32::from(256 * radices[3]) << 16,
        };
        let entry_offsets = &self.entry_offsets[..];
        let entries = &self.entries[..];
        let symmetries = &self.symmetries[..];
        let ProductCursor {
            mut record_index,
            mut entry_index,
        } = *cursor;
        let mut key_count = staging.len;
        'records: while let Some(record) = records.get(record_index) {
            prefetch_buckets(entry_offsets, entries, &records[record_index..]);
            let suffix = Suffix::unpack(record);
            let shuffles = &symmetries[usize::from(suffix.sources[7])];
            let (first_entry, entry_count) = locate_bucket(entry_offsets, record);
            while entry_index < entry_count {
                if key_count >= STAGED_ITEMS {
                    break 'records;
                }
                let lane = entry_index % MAX_VECTOR_BYTES;
                let block_start = entry_index - lane;
                let block = EntryBlock {
                    bytes: entries[(first_entry + block_start) * RANKED_ENTRY_BYTES + lane..]
                        .first_chunk()
                        .expect("every block is followed by `BLOCK_WINDOW_BYTES`"),
                    stride: MAX_VECTOR_BYTES.min(entry_count - block_start),
                };
                let lane_count = S::u8s::LEN.min(entry_count - entry_index);
                let lane_mask = block.filter_entries(simd, suffix.pruning_mask)
                    & !u64::MAX.unbounded_shl(lane_count as u32);
                let flips = block.compute_flips(simd, shuffles, suffix.flips);
                let ranks = block.compute_ranks(simd, shuffles, suffix.sources, &weights);
                store_keys(simd, ranks, flips, lane_mask, key_count, staging);
                key_count += lane_mask.count_ones() as usize;
                entry_index += S::u8s::LEN;
            }
            record_index += 1;
            entry_index = 0;
        }
        staging.len = key_count;
        *cursor = ProductCursor {
            record_index,
            entry_index,
        };
    }
}

/// Returns the index of the first entry in the bucket of `record`, and the number of its entries,
/// from `entry_offsets`.
#[inline(always)]
fn locate_bucket(entry_offsets: &[u64], record: &SuffixRecord) -> (usize, usize) {
    let bucket_index = Suffix::unpack(record).bucket_index as usize;
    let end = entry_offsets[bucket_index + 1];
    let start = entry_offsets[bucket_index];
    (start as usize, (end - start) as usize)
}

/// Prefetches the `entry_offsets` and the `entries` that later `records` need.
#[inline(always)]
fn prefetch_buckets(entry_offsets: &[u64], entries: &[u8], records: &[SuffixRecord]) {
    let get_bucket_index = |record| Suffix::unpack(record).bucket_index as usize;
    if let Some(record) = records.get(EXTENT_PREFETCH_DISTANCE) {
        prefetch(entry_offsets, get_bucket_index(record));
        prefetch(entry_offsets, get_bucket_index(record) + 1);
    }
    if let Some([previous, record]) =
        records.get(BUCKET_PREFETCH_DISTANCE..BUCKET_PREFETCH_DISTANCE + 2)
        && get_bucket_index(previous) != get_bucket_index(record)
    {
        let (first_entry, entry_count) = locate_bucket(entry_offsets, record);
        let line_count = (entry_count * RANKED_ENTRY_BYTES / 64 + 2).min(MAX_PREFETCHED_LINES);
        for line_index in 0..line_count {
            prefetch_far(entries, first_entry * RANKED_ENTRY_BYTES + 64 * line_index);
        }
    }
}

/// Stores the lanes of the 32-bit `ranks` and of `flips` that `lane_mask` selects in `staging`, from index
/// `start` on.
#[inline(always)]
fn store_keys<S: Simd>(
    simd: S,
    ranks: [S::u8s; 4],
    flips: [S::u16s; 2],
    lane_mask: u64,
    start: usize,
    staging: &mut Staging<u32>,
) {
    // The remainder has no effect, except that it lets the compiler remove the bounds checks.
    let start = start % STAGED_ITEMS;
    let count_before = |lane: usize| (lane_mask & ((1 << lane) - 1)).count_ones() as usize;
    for (vector_index, vector) in ranks.into_iter().enumerate() {
        let first_lane = vector_index * S::u32s::LEN;
        let output = &mut staging.items[start + count_before(first_lane)..];
        compress_store(
            simd,
            S::u32s::from_bytes(vector),
            lane_mask >> first_lane,
            output,
        );
    }
    for (vector_index, vector) in flips.into_iter().enumerate() {
        let first_lane = vector_index * S::u16s::LEN;
        let output = &mut staging.partitions[start + count_before(first_lane)..];
        compress_store_u16(simd, vector, lane_mask >> first_lane, output);
    }
}

/// One vector of a bucket's entries.
struct EntryBlock<'t> {
    bytes: &'t [u8; BLOCK_WINDOW_BYTES],
    /// The distance between consecutive planes in `bytes`.
    stride: usize,
}

impl EntryBlock<'_> {
    #[inline(always)]
    fn load_plane<S: Simd>(&self, simd: S, plane_index: usize) -> S::u8s {
        load(simd, &self.bytes[plane_index * self.stride..])
    }

    /// Returns one bit for each entry whose mask is disjoint from `pruning_mask`.
    #[inline(always)]
    fn filter_entries<S: Simd>(&self, simd: S, pruning_mask: u32) -> u64 {
        let mut intersection = S::u8s::splat(simd, 0);
        for plane_index in 0..MASK_BITS / MASK_BITS_PER_PLANE {
            let bits = (pruning_mask >> (plane_index * MASK_BITS_PER_PLANE)) as usize;
            let mask = S::u32s::splat(simd, MASK_WORDS[bits % MASK_WORDS.len()]);
            intersection |= self.load_plane(simd, plane_index) & mask.to_bytes();
        }
        intersection.simd_eq(0).to_bitmask()
    }

    /// Returns the flips of each entry under `shuffles`, plus `word_flips`.
    #[inline(always)]
    fn compute_flips<S: Simd>(
        &self,
        simd: S,
        shuffles: &SymmetryShuffles,
        word_flips: u32,
    ) -> [S::u16s; 2] {
        let low_plane = self.load_plane(simd, MAX_RANKED_PIECES);
        let high_plane = self.load_plane(simd, MAX_RANKED_PIECES + 1);
        let nibbles = [low_plane & 15, low_plane >> 4, high_plane];
        let mut bytes = [S::u8s::splat(simd, 0); 2];
        for (byte, tables) in bytes.iter_mut().zip(&shuffles.flips) {
            for (table, nibble) in tables.iter().zip(nibbles) {
                *byte ^= lookup_nibbles(simd, table, nibble);
            }
        }
        let [low_lanes, high_lanes] =
            order_blocks::<S, 2>(interleave_blocks::<S, S::u8s>(bytes[0], bytes[1]));
        [
            S::u16s::from_bytes(low_lanes) ^ word_flips as u16,
            S::u16s::from_bytes(high_lanes) ^ word_flips as u16,
        ]
    }

    /// Returns the values of a slot whose `source` is mapped by one of `tables`.
    #[inline(always)]
    fn map_source<S: Simd>(&self, simd: S, tables: &[[u8; 32]; 4], source: u8) -> S::u8s {
        let table = &tables[usize::from(source >> SOURCE_TWIST_SHIFT) % 4];
        lookup_split(
            simd,
            table,
            self.load_plane(simd, usize::from(source) % MAX_RANKED_PIECES),
        )
    }

    /// Returns the 32-bit rank under `weights` of each entry's product with `shuffles` and `sources`.
    #[inline(always)]
    fn compute_ranks<S: Simd>(
        &self,
        simd: S,
        shuffles: &SymmetryShuffles,
        sources: [u8; 8],
        weights: &RankWeights,
    ) -> [S::u8s; 4] {
        let zero = S::u8s::splat(simd, 0);
        let mut values = [zero; DIGIT_COUNT];
        let mut digits = [zero; DIGIT_COUNT];
        // Unrolled, so that `values` and `digits` stay in registers.
        macro_rules! compute_digits {
            ($($index:literal)*) => {$(
                values[$index] = self.map_source(simd, &shuffles.values, sources[$index]);
                let smaller_count = count_smaller(simd, &values[..$index], values[$index]);
                digits[$index] = values[$index] - scale_bytes::<S>(smaller_count, weights.orientation_count);
            )*};
        }
        compute_digits!(0 1 2 3 4 5);
        let twist = self.map_source(simd, &shuffles.twists, sources[DIGIT_COUNT]);
        let byte_3 = scale_bytes::<S>(digits[0], weights.low_radices[0]) + digits[5];
        let byte_0 = scale_bytes::<S>(digits[1], weights.low_radices[1]) + digits[4];
        let byte_2 = scale_bytes::<S>(digits[2], weights.low_radices[2]) + twist;
        let low_halves = interleave_blocks::<S, S::u8s>(byte_0, digits[3]);
        let high_halves = interleave_blocks::<S, S::u8s>(byte_2, byte_3);
        let [ranks_0, ranks_1] = join_halves(simd, low_halves[0], high_halves[0], weights);
        let [ranks_2, ranks_3] = join_halves(simd, low_halves[1], high_halves[1], weights);
        order_blocks::<S, 4>([ranks_0, ranks_1, ranks_2, ranks_3])
    }
}

/// Returns, in each lane, the number of `earlier_values` that are smaller than `value`.
#[inline(always)]
fn count_smaller<S: Simd>(simd: S, earlier_values: &[S::u8s], value: S::u8s) -> S::u8s {
    let mut count = S::u8s::splat(simd, 0);
    for &earlier_value in earlier_values {
        // AVX2 compares only signed bytes.
        let is_smaller = S::i8s::from_bytes(earlier_value).simd_lt(S::i8s::from_bytes(value));
        count = is_smaller.select(count + 1, count);
    }
    count
}

/// Multiplies `bytes` by `factor`, two in each 16-bit lane. Every product must fit a byte.
#[inline(always)]
fn scale_bytes<S: Simd>(bytes: S::u8s, factor: u16) -> S::u8s {
    (S::u16s::from_bytes(bytes) * factor).to_bytes()
}

/// Returns the ranks under `weights` whose bytes are in the 16-bit lanes of `low_halves` and
/// `high_halves`, up to the order of blocks.
#[inline(always)]
fn join_halves<S: Simd>(
    simd: S,
    low_halves: S::u8s,
    high_halves: S::u8s,
    weights: &RankWeights,
) -> [S::u8s; 2] {
    let high_halves = S::u16s::from_bytes(high_halves);
    let dense_halves = high_halves - (high_halves >> 8) * weights.byte_2_excess;
    let [first, second] = interleave_blocks::<S, S::u16s>(low_halves, dense_halves.to_bytes());
    let factors = S::i16s::from_bytes(S::u32s::splat(simd, weights.half_weights).to_bytes());
    [
        S::i16s::from_bytes(first)
            .pairwise_dot_product(factors)
            .to_bytes(),
        S::i16s::from_bytes(second)
            .pairwise_dot_product(factors)
            .to_bytes(),
    ]
}
