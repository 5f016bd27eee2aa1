//! Storage of finished levels: a segmented append-only byte store, with an index for each level.
//!
//! A *segment* is an anonymous memory map that ends in the padding that the product kernel needs.
//! A large level keeps the map in which it was built. Small levels are copied into shared segments,
//! so that neither the address space nor the number of maps grows with the number of levels.

use std::ops::Range;

use cubecensus_simd::prefetch;

use super::extents::{ExtentTable, ZeroedArray, unpack_extent};
use crate::error::Error;
use crate::kernels::{BUCKET_PADDING_BYTES, Bucket};
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::mmap::MmapArray;

/// The minimum size of a level that keeps its own segment.
const MIN_SEGMENT_BYTES: usize = 1 << 20;
/// With more segments than this, a level must also be larger than its padding to keep its own.
const MAX_SMALL_SEGMENTS: usize = 4;
/// The maximum capacity of a shared segment.
const MAX_SHARED_SEGMENT_BYTES: usize = 64 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// The allocator's overhead for the index of one level.
const ALLOCATION_OVERHEAD_BYTES: usize = 32;

/// Sums over the buckets of one level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LevelStatistics {
    /// The number of non-empty buckets.
    pub bucket_count: usize,
    pub entry_count: usize,
    /// The number of positions that the entries represent under symmetry.
    pub position_count: u128,
    pub max_bucket_entries: usize,
}

impl LevelStatistics {
    /// Adds a bucket of `entry_count` entries, each of which represents `orbit_size` positions.
    #[inline]
    pub fn add_bucket(&mut self, entry_count: usize, orbit_size: usize) {
        self.merge(&Self {
            bucket_count: 1,
            entry_count,
            position_count: entry_count as u128 * orbit_size as u128,
            max_bucket_entries: entry_count,
        });
    }

    /// Adds the buckets that `other` has summed.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.bucket_count += other.bucket_count;
        self.entry_count += other.entry_count;
        self.position_count += other.position_count;
        self.max_bucket_entries = self.max_bucket_entries.max(other.max_bucket_entries);
    }
}

/// A level that has been built or loaded, and is not yet stored.
pub(super) struct NewLevel {
    /// The buckets, in a buffer from [`allocate_entries`].
    pub entries: ZeroedArray<u8>,
    /// The length of the prefix of `entries` that holds the buckets.
    pub used_bytes: usize,
    pub extents: ExtentTable,
    pub statistics: LevelStatistics,
}

impl NewLevel {
    /// Returns a level without buckets.
    pub fn empty() -> Self {
        Self {
            entries: ZeroedArray::Heap(Box::default()),
            used_bytes: 0,
            extents: ExtentTable::Sparse(Box::default()),
            statistics: LevelStatistics::default(),
        }
    }
}

/// Allocates a buffer for up to `capacity_bytes` of a level's entries, padded if it could become
/// a segment.
pub(super) fn allocate_entries(capacity_bytes: usize) -> Result<ZeroedArray<u8>, Error> {
    if capacity_bytes < MIN_SEGMENT_BYTES {
        ZeroedArray::new(capacity_bytes)
    } else {
        ZeroedArray::new(capacity_bytes + BUCKET_PADDING_BYTES)
    }
}

/// The location and index of one stored level.
struct StoredLevel {
    segment_index: usize,
    byte_range: Range<usize>,
    extents: ExtentTable,
    statistics: LevelStatistics,
}

/// The levels from depth 0 up.
#[derive(Default)]
pub(super) struct LevelStore {
    levels: Vec<StoredLevel>,
    nonempty_depths: Vec<u32>,
    segments: Vec<MmapArray<u8>>,
    /// The segment to which small levels are appended, and its unused range.
    shared_segment_index: usize,
    shared_free_range: Range<usize>,
    total_entry_count: usize,
    memory_bytes: usize,
}

impl LevelStore {
    /// Returns the number of levels.
    #[inline]
    pub fn level_count(&self) -> u32 {
        self.levels.len() as u32
    }

    /// Returns the depths of the non-empty levels, in ascending order.
    pub fn nonempty_depths(&self) -> &[u32] {
        &self.nonempty_depths
    }

    /// Returns the number of entries in all levels.
    pub fn total_entry_count(&self) -> usize {
        self.total_entry_count
    }

    /// Returns the resident size of all levels.
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    /// Returns the sums over the buckets of the level at `depth`.
    pub fn statistics(&self, depth: u32) -> &LevelStatistics {
        &self.levels[depth as usize].statistics
    }

    /// Returns an upper bound on the end offsets of the buckets at `depth`.
    pub fn level_bytes(&self, depth: u32) -> usize {
        self.levels[depth as usize].byte_range.len()
    }

    /// Returns the buckets of the level at `depth`.
    #[inline]
    pub fn level_index(&self, depth: u32) -> LevelIndex<'_> {
        let level = &self.levels[depth as usize];
        let mut index = LevelIndex {
            entries: &self.segments[level.segment_index][level.byte_range.start..],
            ..LevelIndex::default()
        };
        match &level.extents {
            ExtentTable::Dense(extents) => index.dense_extents = extents,
            ExtentTable::Sparse(extents) => index.sparse_extents = extents,
        }
        index
    }

    /// Appends `level`. It is copied only if a second copy fits in `free_bytes`, or if it is small.
    pub fn push(&mut self, level: NewLevel, free_bytes: usize) -> Result<(), Error> {
        let used_bytes = level.used_bytes;
        let keeps_segment = used_bytes >= MIN_SEGMENT_BYTES
            && (self.segments.len() <= MAX_SMALL_SEGMENTS
                || used_bytes >= BUCKET_PADDING_BYTES.min(free_bytes / 4));
        let (segment_index, offset) = match level.entries {
            ZeroedArray::Mapped(mut segment) if keeps_segment => {
                segment.truncate(used_bytes + BUCKET_PADDING_BYTES);
                self.segments.push(segment);
                self.memory_bytes += round_to_pages(used_bytes);
                (self.segments.len() - 1, 0)
            }
            entries => self.append_to_shared_segment(&entries[..used_bytes])?,
        };
        if level.statistics.entry_count > 0 {
            self.nonempty_depths.push(self.level_count());
        }
        self.total_entry_count += level.statistics.entry_count;
        self.memory_bytes +=
            level.extents.memory_bytes() + size_of::<StoredLevel>() + ALLOCATION_OVERHEAD_BYTES;
        self.levels.push(StoredLevel {
            segment_index,
            byte_range: offset..offset + used_bytes,
            extents: level.extents,
            statistics: level.statistics,
        });
        Ok(())
    }

    /// Removes the last level, and unmaps its entries if they have their own segment.
    pub fn pop(&mut self) {
        let Some(level) = self.levels.pop() else {
            return;
        };
        self.nonempty_depths
            .retain(|&depth| (depth as usize) < self.levels.len());
        self.total_entry_count -= level.statistics.entry_count;
        self.memory_bytes -= level.extents.memory_bytes();
        let is_shared =
            level.segment_index == self.shared_segment_index && self.shared_free_range.end > 0;
        if !is_shared {
            self.segments.truncate(level.segment_index);
            self.memory_bytes -= round_to_pages(level.byte_range.len());
        }
    }

    /// Copies `entries` into a shared segment, and returns the segment index and the byte offset.
    fn append_to_shared_segment(&mut self, entries: &[u8]) -> Result<(usize, usize), Error> {
        if self.shared_free_range.len() <= entries.len() {
            let capacity_bytes = (4 * self.shared_free_range.end)
                .clamp(MIN_SEGMENT_BYTES, MAX_SHARED_SEGMENT_BYTES)
                .max(entries.len());
            let segment = MmapArray::zeroed(capacity_bytes + BUCKET_PADDING_BYTES)?;
            self.shared_segment_index = self.segments.len();
            self.shared_free_range = 0..capacity_bytes;
            self.segments.push(segment);
        }
        let offset = self.shared_free_range.start;
        let end = offset + entries.len();
        self.segments[self.shared_segment_index][offset..end].copy_from_slice(entries);
        self.shared_free_range.start = end;
        self.memory_bytes += round_to_pages(end) - round_to_pages(offset);
        Ok((self.shared_segment_index, offset))
    }
}

/// Returns the resident size of a segment's first `used_bytes`, which may end in a huge page.
fn round_to_pages(used_bytes: usize) -> usize {
    if used_bytes > HUGE_PAGE_BYTES {
        used_bytes.next_multiple_of(HUGE_PAGE_BYTES)
    } else {
        used_bytes
    }
}

/// A view of one level that maps classes to buckets. At most one of its extent lists is non-empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct LevelIndex<'t> {
    entries: &'t [u8],
    dense_extents: &'t [u64],
    sparse_extents: &'t [(ClassIndex, u64)],
}

impl<'t> LevelIndex<'t> {
    /// Returns the positions whose coset coordinate is the representative of `class`.
    #[inline]
    pub fn bucket(self, class: ClassIndex) -> Bucket<'t> {
        let (offset, len) = unpack_extent(self.find_extent(class));
        Bucket {
            bytes: &self.entries[offset..],
            len,
        }
    }

    /// Prefetches the extent that [`Self::bucket`] reads for `class`.
    #[inline]
    pub fn prefetch(self, class: ClassIndex) {
        let extents = self.dense_extents;
        prefetch(extents, (class as usize).min(extents.len()));
    }

    /// Returns the extent of the bucket of `class`.
    #[inline]
    pub(super) fn find_extent(self, class: ClassIndex) -> u64 {
        match self.dense_extents.get(class as usize) {
            Some(&extent) => extent,
            None if self.sparse_extents.is_empty() => 0,
            None => search_sparse_extents(self.sparse_extents, class),
        }
    }

    /// Returns the number of rows in the index: classes if dense, non-empty buckets if sparse.
    pub(super) fn row_count(self) -> usize {
        self.dense_extents.len() + self.sparse_extents.len()
    }

    /// Returns the class and the entry count in the index row `row_index`.
    #[inline]
    pub(super) fn read_row(self, row_index: usize) -> (ClassIndex, usize) {
        let (class, extent) = match self.dense_extents.get(row_index) {
            Some(&extent) => (row_index as ClassIndex, extent),
            None => self.sparse_extents[row_index],
        };
        (class, unpack_extent(extent).1)
    }

    /// Returns the classes with a non-empty bucket in the index rows `rows`, in ascending order.
    pub(super) fn iter_nonempty_classes(
        self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = ClassIndex> + use<'t> {
        rows.map(move |row_index| self.read_row(row_index))
            .filter(|&(_, entry_count)| entry_count > 0)
            .map(|(class, _)| class)
    }
}

/// Returns the extent of `class` in the sorted `extents`, or 0.
#[inline(never)]
fn search_sparse_extents(extents: &[(ClassIndex, u64)], class: ClassIndex) -> u64 {
    let found = extents.binary_search_by_key(&class, |&(class, _)| class);
    found.map_or(0, |index| extents[index].1)
}
