//! A queue of buckets for the product kernel, with a software prefetch cursor that runs ahead of it.

use std::hint::select_unpredictable;

use cubecensus_simd::{MAX_VECTOR_BYTES, prefetch};

use super::bucket::Bucket;
use super::layout::KeyLayout;
use super::move_masks::LastMoveMask;
use super::shuffle_tables::ShuffleRow;
use crate::symmetry::tables::SymmetryIndex;

const CACHE_LINE_BYTES: usize = 64;
/// The bytes that one step of the cursor prefetches.
const PREFETCH_STEP_BYTES: usize = 4 * CACHE_LINE_BYTES;

/// The handle of a right-hand permutation: its offset in the batch's `multiplier_sources`.
#[derive(Clone, Copy, Debug)]
pub struct MultiplierId(pub(super) usize);

/// A bucket with the symmetry and permutation that it is to be multiplied by.
pub(super) struct QueuedBucket<'a> {
    pub bucket: Bucket<'a>,
    pub pruning_mask: LastMoveMask,
    pub shuffles: &'a ShuffleRow,
    pub multiplier: MultiplierId,
    size_bytes: usize,
    /// The offset of the prefetch step that ends with the last byte that the kernel loads.
    last_prefetch_offset: usize,
}

/// A queue of buckets, each with its multiplier.
#[derive(Default)]
pub struct ProductBatch<'a> {
    pub(super) queue: Vec<QueuedBucket<'a>>,
    /// For each multiplier and key field, the source sticker.
    pub(super) multiplier_sources: Vec<u16>,
    /// The length of the prefix of `multiplier_sources` that `clear` retains.
    pinned_len: usize,
    identity: Option<MultiplierId>,
    /// For each bucket that has been multiplied, the length of the output after it.
    pub(super) bucket_ends: Vec<usize>,
    /// The index of the next entry to multiply in the first unfinished bucket.
    pub(super) next_entry_index: usize,
    pub(super) cursor: PrefetchCursor,
    entry_count: usize,
}

/// The position in the queue up to which buckets have been prefetched.
#[derive(Clone, Copy, Default)]
pub(super) struct PrefetchCursor {
    bucket_index: usize,
    offset: usize,
    /// The approximate distance by which the cursor is ahead of the kernel.
    pub distance_bytes: isize,
}

impl PrefetchCursor {
    /// Prefetches the next `PREFETCH_STEP_BYTES` of the buckets in `queue`.
    ///
    /// The end of a bucket is unpredictable, so the code does not branch on it.
    #[inline(always)]
    pub fn advance(&mut self, queue: &[QueuedBucket<'_>]) {
        let Some(queued) = queue.get(self.bucket_index) else {
            self.distance_bytes = isize::MAX;
            return;
        };
        for line_index in 0..PREFETCH_STEP_BYTES / CACHE_LINE_BYTES {
            prefetch(
                queued.bucket.bytes,
                self.offset.min(queued.last_prefetch_offset) + line_index * CACHE_LINE_BYTES,
            );
        }
        let is_last = self.offset >= queued.last_prefetch_offset;
        self.distance_bytes += select_unpredictable(
            is_last,
            queued.size_bytes as isize - self.offset as isize,
            PREFETCH_STEP_BYTES as isize,
        );
        self.offset = select_unpredictable(is_last, 0, self.offset + PREFETCH_STEP_BYTES);
        self.bucket_index += usize::from(is_last);
    }
}

impl<'a> ProductBatch<'a> {
    /// Returns the memory for one queued bucket and its own multiplier, for keys of `layout`.
    pub fn bytes_per_bucket(layout: &KeyLayout) -> usize {
        size_of::<QueuedBucket<'_>>()
            + size_of::<usize>()
            + layout.first_stickers().len() * size_of::<u16>()
    }

    /// Registers a permutation until the next [`Self::clear`]. `sources` yields its source for each
    /// of [`KeyLayout::first_stickers`].
    #[inline]
    pub fn add_multiplier(&mut self, sources: impl Iterator<Item = u32>) -> MultiplierId {
        let multiplier = MultiplierId(self.multiplier_sources.len());
        self.multiplier_sources
            .extend(sources.map(|sticker| sticker as u16));
        multiplier
    }

    /// Returns the identity permutation for keys of `layout`, and registers it if necessary.
    #[inline]
    pub fn identity_multiplier(&mut self, layout: &KeyLayout) -> MultiplierId {
        let multiplier = self
            .identity
            .unwrap_or_else(|| self.add_multiplier(layout.first_stickers().iter().copied()));
        *self.identity.insert(multiplier)
    }

    /// Makes the multipliers registered so far outlive [`Self::clear`].
    pub fn pin_multipliers(&mut self) {
        self.pinned_len = self.multiplier_sources.len();
    }

    /// Queues the entries of `bucket`, stored in `layout`, whose masks are disjoint from
    /// `pruning_mask`. Each is mapped by the inverse of `symmetry`, then followed by `multiplier`.
    #[inline]
    pub fn push(
        &mut self,
        layout: &'a KeyLayout,
        bucket: Bucket<'a>,
        symmetry: SymmetryIndex,
        multiplier: MultiplierId,
        pruning_mask: LastMoveMask,
    ) {
        let size_bytes = bucket.len * layout.plane_count();
        let overrun_bytes = bucket.len.wrapping_neg() % (MAX_VECTOR_BYTES / 2);
        let last_prefetch_offset =
            (size_bytes + overrun_bytes).saturating_sub(PREFETCH_STEP_BYTES - CACHE_LINE_BYTES + 1);
        self.queue.push(QueuedBucket {
            bucket,
            pruning_mask,
            shuffles: layout.shuffle_tables.row(symmetry),
            multiplier,
            size_bytes,
            last_prefetch_offset,
        });
        self.entry_count += bucket.len;
    }

    /// Prefetches the first line of each bucket from `first_index` on, to overlap their TLB misses.
    #[inline]
    pub fn prefetch_buckets(&self, first_index: usize) {
        for queued in self.queue.iter().skip(first_index) {
            prefetch(queued.bucket.bytes, 0);
        }
    }

    /// Returns the number of queued buckets.
    #[inline]
    pub fn bucket_count(&self) -> usize {
        self.queue.len()
    }

    /// Returns the number of entries in the queued buckets.
    #[inline]
    pub fn entry_count(&self) -> usize {
        self.entry_count
    }

    /// Returns, for each bucket that has been multiplied, the length of the output after it.
    #[inline]
    pub fn bucket_ends(&self) -> &[usize] {
        &self.bucket_ends
    }

    /// Removes all buckets, and all multipliers that are not pinned.
    pub fn clear(&mut self) {
        self.queue.clear();
        self.multiplier_sources.truncate(self.pinned_len);
        self.identity = self
            .identity
            .filter(|identity| identity.0 < self.pinned_len);
        self.bucket_ends.clear();
        self.next_entry_index = 0;
        self.cursor = PrefetchCursor::default();
        self.entry_count = 0;
    }

    /// Returns a handle with which other kernels advance the prefetch cursor while they compute.
    #[inline(always)]
    pub fn prefetcher(&mut self) -> Prefetcher<'_> {
        Prefetcher {
            queue: &self.queue,
            cursor: &mut self.cursor,
        }
    }
}

/// A handle to the prefetch cursor of a [`ProductBatch`].
pub struct Prefetcher<'b> {
    queue: &'b [QueuedBucket<'b>],
    cursor: &'b mut PrefetchCursor,
}

impl Prefetcher<'_> {
    /// Prefetches the next `PREFETCH_STEP_BYTES`: the entries of about 16 keys.
    #[inline(always)]
    pub(super) fn advance(&mut self) {
        self.cursor.advance(self.queue);
    }
}
