//! The product kernel: byte shuffles multiply whole buckets by a symmetry and a permutation.
//!
//! The first loop cuts the buckets into vector-sized blocks and filters them by their last-move
//! masks. The second computes each word of their keys. Neither branches at the end of a bucket.

use cubecensus_simd::prelude::*;
use cubecensus_simd::{MAX_VECTOR_BYTES, SimdToken, dispatch, load, pack_fields};

use super::batch::ProductBatch;
use super::bucket::BUCKET_PADDING_BYTES;
use super::keys::KeyColumns;
use super::layout::{KeyLayout, with_field_bits};
use super::move_masks::LastMoveMask;
use super::shuffle_tables::{ShuffleRow, ValueTables, get_value_table};

/// The prefetch distance: the blocks that are filtered together, plus the bytes that memory delivers
/// during its own latency.
const PREFETCH_DISTANCE_BYTES: usize = 10_000;
/// The maximum mean bucket length for which blocks have `SHORT_BLOCK_LANES` lanes.
const MAX_SHORT_BUCKET_LEN: usize = 28;
const SHORT_BLOCK_LANES: usize = MAX_VECTOR_BYTES / 2;
/// The maximum number of blocks that are filtered before they are multiplied.
const MAX_BLOCK_COUNT: usize = 16;

/// One vector of a bucket's entries, limited to `MAX_LANES` lanes.
#[derive(Clone, Copy)]
struct EntryBlock<'a, const MAX_LANES: usize> {
    bytes: &'a [u8; BUCKET_PADDING_BYTES],
    /// The distance between consecutive planes in `bytes`.
    stride: u8,
    /// One bit for each entry that passes the filter.
    lane_mask: u64,
    shuffles: &'a ShuffleRow,
    /// The offset of the block's multiplier in the batch's `multiplier_sources`.
    multiplier_offset: usize,
}

impl ProductBatch<'_> {
    /// Appends all products, in queue order and packed by `layout`, to `keys`, and clears the batch.
    /// Runs on the back end of `token`.
    pub fn multiply(&mut self, token: SimdToken, layout: &KeyLayout, keys: &mut KeyColumns) {
        self.multiply_next(token, layout, keys, self.entry_count() + 1);
        self.clear();
    }

    /// Appends the next `key_count` products, and at most one vector more, to `keys`, packed by
    /// `layout`. Runs on the back end of `token`. Returns whether any bucket is unfinished.
    pub fn multiply_next(
        &mut self,
        token: SimdToken,
        layout: &KeyLayout,
        keys: &mut KeyColumns,
        key_count: usize,
    ) -> bool {
        keys.reserve(key_count + MAX_VECTOR_BYTES);
        let has_short_buckets = self.entry_count() <= self.bucket_count() * MAX_SHORT_BUCKET_LEN;
        let target_len = keys.len + key_count;
        with_field_bits!(layout, BITS => dispatch!(token, simd => {
            self.multiply_until::<_, BITS>(simd, has_short_buckets, layout, keys, target_len);
        }));
        self.bucket_ends.len() < self.queue.len()
    }

    /// Multiplies until `keys` has `target_len` keys of `layout` or the queue ends.
    /// `has_short_buckets` selects half-width blocks.
    #[inline(always)]
    fn multiply_until<S: Simd, const BITS: usize>(
        &mut self,
        simd: S,
        has_short_buckets: bool,
        layout: &KeyLayout,
        keys: &mut KeyColumns,
        target_len: usize,
    ) {
        while keys.len < target_len && self.bucket_ends.len() < self.queue.len() {
            if S::u8s::LEN == MAX_VECTOR_BYTES && has_short_buckets {
                self.multiply_blocks::<S, BITS, SHORT_BLOCK_LANES>(simd, layout, keys, target_len);
            } else {
                self.multiply_blocks::<S, BITS, MAX_VECTOR_BYTES>(simd, layout, keys, target_len);
            }
        }
    }

    /// Multiplies up to `MAX_BLOCK_COUNT` blocks of `layout`, and fewer if `keys` reaches
    /// `target_len` keys.
    #[inline(always)]
    fn multiply_blocks<S: Simd, const BITS: usize, const MAX_LANES: usize>(
        &mut self,
        simd: S,
        layout: &KeyLayout,
        keys: &mut KeyColumns,
        target_len: usize,
    ) {
        let plane_count = layout.plane_count();
        let mask_plane_count = layout.mask_plane_count as u8;
        let lane_count = S::u8s::LEN.min(MAX_LANES);
        let queue = &self.queue[..];
        let mut cursor = self.cursor;
        let first_bucket_index = self.bucket_ends.len();
        let mut entry_index = self.next_entry_index;
        let mut output_len = keys.len;
        let mut blocks = [None; MAX_BLOCK_COUNT];
        let mut bucket_ends = [0; MAX_BLOCK_COUNT];
        let mut block_count = 0;
        let mut finished_count = 0;
        while cursor.distance_bytes < PREFETCH_DISTANCE_BYTES as isize {
            cursor.advance(queue);
        }
        while block_count < MAX_BLOCK_COUNT
            && output_len < target_len
            && let Some(queued) = queue.get(first_bucket_index + finished_count)
        {
            let block_start = entry_index - entry_index % MAX_VECTOR_BYTES;
            let remaining = queued.bucket.len - entry_index;
            let offset = block_start * plane_count + entry_index % MAX_VECTOR_BYTES;
            let mut block = EntryBlock::<MAX_LANES> {
                bytes: queued.bucket.bytes[offset..]
                    .first_chunk()
                    .expect("every bucket is followed by `BUCKET_PADDING_BYTES`"),
                stride: MAX_VECTOR_BYTES.min(queued.bucket.len - block_start) as u8,
                lane_mask: !u64::MAX.unbounded_shl(lane_count.min(remaining) as u32),
                shuffles: queued.shuffles,
                multiplier_offset: queued.multiplier.0,
            };
            block.lane_mask &=
                block.filter_entries::<S, BITS>(simd, mask_plane_count, queued.pruning_mask);
            output_len += block.lane_mask.count_ones() as usize;
            cursor.distance_bytes -= (lane_count.min(remaining) * plane_count) as isize;
            blocks[block_count] = Some(block);
            bucket_ends[finished_count % MAX_BLOCK_COUNT] = output_len;
            let is_last = remaining <= lane_count;
            entry_index = std::hint::select_unpredictable(is_last, 0, entry_index + lane_count);
            block_count += 1;
            finished_count += usize::from(is_last);
        }
        self.bucket_ends.extend(&bucket_ends[..finished_count]);

        let value_tables = layout.shuffle_tables.value_tables();
        for (word_index, column) in keys.columns.iter_mut().enumerate() {
            let sources = &self.multiplier_sources[word_index * (64 / BITS)..];
            let mut output = &mut column[keys.len..];
            for block in blocks[..block_count].iter().flatten() {
                cursor.advance(queue);
                let sources = &sources[block.multiplier_offset..][..64 / BITS];
                let count = block.store_words::<S, BITS>(simd, sources, value_tables, output);
                output = &mut output[count..];
            }
        }
        keys.len = output_len;
        self.next_entry_index = entry_index;
        self.cursor = cursor;
    }
}

impl<const MAX_LANES: usize> EntryBlock<'_, MAX_LANES> {
    #[inline(always)]
    fn load_plane<S: Simd>(&self, simd: S, plane_index: u16) -> S::u8s {
        let plane = &self.bytes[usize::from(plane_index) * usize::from(self.stride % 128)..];
        if MAX_LANES >= S::u8s::LEN {
            return load(simd, plane);
        }
        // A full-width load would often touch a cache line that nothing else needs.
        let mut bytes = [0; MAX_VECTOR_BYTES];
        bytes[..MAX_LANES].copy_from_slice(&plane[..MAX_LANES]);
        load(simd, &bytes)
    }

    /// Returns one bit for each entry whose mask, in the first `mask_plane_count` planes, is
    /// disjoint from `pruning_mask`.
    #[inline(always)]
    fn filter_entries<S: Simd, const BITS: usize>(
        &self,
        simd: S,
        mask_plane_count: u8,
        pruning_mask: LastMoveMask,
    ) -> u64 {
        let mut intersection = S::u8s::splat(simd, 0);
        let mut aligned_mask = pruning_mask.rotate_left(BITS as u32);
        for plane_index in 0..mask_plane_count {
            intersection |= self.load_plane(simd, plane_index.into()) & aligned_mask as u8;
            aligned_mask = aligned_mask.rotate_right(8 - BITS as u32);
        }
        (intersection & !(u8::MAX >> (8 - BITS)))
            .simd_eq(0)
            .to_bitmask()
    }

    /// Stores one word of the product of each selected entry at the start of `output`, and returns
    /// their number. `sources` has the multiplier's source sticker for each field of that word, and
    /// the shuffles refer to `value_tables`.
    #[inline(always)]
    fn store_words<S: Simd, const BITS: usize>(
        &self,
        simd: S,
        sources: &[u16],
        value_tables: &ValueTables,
        output: &mut [u64],
    ) -> usize {
        pack_fields::<S, BITS, MAX_LANES>(
            simd,
            #[inline(always)]
            |field_index| {
                let shuffle = &self.shuffles[usize::from(sources[field_index])];
                (
                    get_value_table(value_tables, shuffle[1]),
                    self.load_plane(simd, shuffle[0]),
                )
            },
            self.lane_mask,
            output,
        )
    }
}
