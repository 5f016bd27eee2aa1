//! Radix partitioning into thousands of lists, through write-combining buffers.
//!
//! Each partition has a small buffer that stays in the cache. A full buffer is copied to the
//! partition's last page with non-temporal stores, which do not read the page first.

use std::ops::Range;

use bytemuck::Pod;
use cubecensus_simd::{MAX_VECTOR_BYTES, StreamingStores, prefetch};

use super::pages::PagePool;
use crate::error::Error;
use crate::system::mmap::MmapArray;

/// The maximum number of partitions.
pub(super) const MAX_PARTITION_COUNT: usize = 1 << 12;
/// The number of items in a write-combining buffer: one cache line of keys.
pub(super) const BUFFER_ITEMS: usize = 16;
/// The number of items from which a [`Staging`] is full.
pub(super) const STAGED_ITEMS: usize = 2048;
/// The capacity of a [`Staging`], which kernels overrun by a few vectors.
const STAGING_CAPACITY: usize = STAGED_ITEMS + 3 * MAX_VECTOR_BYTES;
/// The number of items by which the prefetch of a buffer runs ahead.
const PREFETCH_DISTANCE: usize = 12;
/// The maximum number of full buffers that are appended to their lists together.
const MAX_FULL_BUFFERS: usize = 8;
/// The maximum number of pages that a writer takes from the pool at a time.
const MAX_REFILL_PAGES: usize = 128;
/// A writer takes at most one part in this many of its share of the pool at a time.
const REFILL_DIVISOR: usize = 32;

/// Items that are about to be partitioned, in the L1 cache.
pub(super) struct Staging<T> {
    pub items: [T; STAGING_CAPACITY],
    /// The partition of each item.
    pub partitions: [u16; STAGING_CAPACITY],
    pub len: usize,
}

impl<T: Pod> Staging<T> {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            items: [T::zeroed(); _],
            partitions: [0; _],
            len: 0,
        })
    }

    /// Retains the items for which `map_item`, given an item and its partition, returns `true`
    /// after changing them in place.
    #[inline(always)]
    pub fn retain_items(&mut self, map_item: impl Fn(&mut T, &mut u16) -> bool) {
        let mut len = 0;
        for index in 0..self.len {
            let (mut item, mut partition) = (self.items[index], self.partitions[index]);
            let is_retained = map_item(&mut item, &mut partition);
            (self.items[len], self.partitions[len]) = (item, partition);
            len += usize::from(is_retained);
        }
        self.len = len;
    }
}

/// The contents of a full buffer.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct FullBuffer<T>([T; BUFFER_ITEMS]);

/// The items of one partition that have left its buffer.
#[repr(align(64))]
pub(super) struct PageList<'p, T> {
    full_pages: Vec<&'p mut [T]>,
    /// Apart from the others, so that appending to it takes one cache miss.
    last_page: Option<&'p mut [T]>,
    /// The number of items in the pages.
    len: usize,
    /// The number of items, including buffered ones, before the first candidate.
    known_count: usize,
}

impl<T> Default for PageList<'_, T> {
    fn default() -> Self {
        Self {
            full_pages: Vec::new(),
            last_page: None,
            len: 0,
            known_count: 0,
        }
    }
}

impl<'p, T> PageList<'p, T> {
    /// Returns the number of pages.
    pub fn page_count(&self) -> usize {
        self.full_pages.len() + usize::from(self.last_page.is_some())
    }

    /// Removes all items, and appends their pages to `pages`.
    pub fn drain_pages(&mut self, pages: &mut Vec<&'p mut [T]>) {
        self.len = 0;
        pages.append(&mut self.full_pages);
        pages.extend(self.last_page.take());
    }
}

/// The items that one thread has written to one partition.
#[derive(Clone, Copy)]
pub(super) struct PartitionView<'v, T> {
    pub list: &'v PageList<'v, T>,
    pub buffered: &'v [T],
}

impl<'v, T: Copy> PartitionView<'v, T> {
    /// Returns the number of items.
    pub fn len(self) -> usize {
        self.list.len + self.buffered.len()
    }

    /// Yields the items before the first candidate.
    pub fn iter_known(self) -> impl Iterator<Item = &'v [T]> {
        self.iter_slices(0..self.list.known_count.min(self.len()))
    }

    /// Yields the candidates.
    pub fn iter_candidates(self) -> impl Iterator<Item = &'v [T]> {
        self.iter_slices(self.list.known_count.min(self.len())..self.len())
    }

    /// Yields the items whose indices are in `range`, as non-empty slices.
    pub fn iter_slices(self, mut range: Range<usize>) -> impl Iterator<Item = &'v [T]> {
        std::iter::from_fn(move || {
            let slice = match range.start.checked_sub(self.list.len) {
                _ if range.is_empty() => return None,
                Some(offset) => &self.buffered[offset..],
                None => {
                    let last_page = self.list.last_page.as_ref()?;
                    let page_len = last_page.len();
                    let page = (self
                        .list
                        .full_pages
                        .get(range.start >> page_len.trailing_zeros()))
                    .unwrap_or(last_page);
                    let slice = &page[range.start & (page_len - 1)..];
                    &slice[..slice.len().min(self.list.len - range.start)]
                }
            };
            let slice = &slice[..slice.len().min(range.len())];
            range.start += slice.len();
            Some(slice)
        })
    }
}

/// The lists of a [`PartitionWriter`], and its source of pages.
struct PagedLists<'w, 'p, T> {
    pool: &'w PagePool<'p, T>,
    lists: Vec<PageList<'p, T>>,
    spare_pages: Vec<&'p mut [T]>,
    refill_page_count: usize,
    page_fault_seconds: f64,
}

impl<T: Pod> PagedLists<'_, '_, T> {
    /// Takes pages from the pool if few are spare, and returns the number of spare pages.
    fn refill_spare_pages(&mut self) -> usize {
        if self.spare_pages.len() <= self.refill_page_count / 2 {
            self.page_fault_seconds +=
                (self.pool).acquire_pages(self.refill_page_count, &mut self.spare_pages);
        }
        self.spare_pages.len()
    }

    /// Appends each of `buffers` to the list of its element of `partitions`, by `stores` if those
    /// are given. There must be a spare page for each buffer.
    #[inline(always)]
    fn append_buffers(
        &mut self,
        buffers: &[FullBuffer<T>],
        partitions: &[u16],
        stores: Option<&StreamingStores>,
    ) {
        let offset_mask = self.pool.page_len - 1;
        let lists = &mut self.lists[..];
        for (FullBuffer(buffer), &partition) in buffers.iter().zip(partitions) {
            let list = &mut lists[usize::from(partition)];
            if list.len & offset_mask == 0 {
                let page = self
                    .spare_pages
                    .pop()
                    .expect("there is a page for each buffer");
                list.full_pages.extend(list.last_page.replace(page));
            }
            let page = list
                .last_page
                .as_mut()
                .expect("a list with items has a page");
            let output = page[list.len & offset_mask..]
                .first_chunk_mut()
                .expect("pages hold whole buffers");
            list.len += BUFFER_ITEMS;
            #[expect(unsafe_code)]
            if let Some(stores) = stores {
                // SAFETY: `len` has passed `output`, so it is not written again, and `write_items`
                // reads no page before it drops `stores`. A `Pod` has no padding.
                unsafe { stores.copy(buffer, output) };
            } else {
                *output = *buffer;
            }
        }
    }
}

/// One thread's partitions. Each retains the order of insertion.
#[repr(align(128))]
pub(super) struct PartitionWriter<'w, 'p, T: Pod> {
    /// `BUFFER_ITEMS` items for each partition.
    buffers: MmapArray<T>,
    /// For each partition, the index in `buffers` of its next item.
    next_indices: Box<[u16; MAX_PARTITION_COUNT]>,
    /// The buffers that are about to be appended to their lists, and the partition of each.
    full_buffers: Box<[FullBuffer<T>; MAX_FULL_BUFFERS]>,
    full_partitions: [u16; MAX_FULL_BUFFERS],
    paged: PagedLists<'w, 'p, T>,
    partition_count: usize,
    /// Whether pages are written past the cache.
    is_streaming: bool,
}

impl<'w, 'p, T: Pod> PartitionWriter<'w, 'p, T> {
    /// Creates a writer without partitions. It is one of `writer_count` that share `pool`, whose
    /// page length must be a power of two and at least `BUFFER_ITEMS`.
    pub fn new(pool: &'w PagePool<'p, T>, writer_count: usize) -> Result<Self, Error> {
        Ok(Self {
            buffers: MmapArray::zeroed(MAX_PARTITION_COUNT * BUFFER_ITEMS)?,
            next_indices: Box::new(std::array::from_fn(|partition| {
                (partition * BUFFER_ITEMS) as u16
            })),
            full_buffers: Box::new([FullBuffer([T::zeroed(); _]); _]),
            full_partitions: [0; _],
            paged: PagedLists {
                pool,
                lists: Vec::new(),
                spare_pages: Vec::new(),
                refill_page_count: (pool.page_count / writer_count / REFILL_DIVISOR)
                    .clamp(1, MAX_REFILL_PAGES),
                page_fault_seconds: 0.0,
            },
            partition_count: 0,
            is_streaming: false,
        })
    }

    /// Returns the memory of a writer with `partition_count` partitions, apart from its pages.
    pub const fn estimate_bytes(partition_count: usize) -> usize {
        // A list's first allocation has capacity for four pages.
        let list_bytes = size_of::<PageList<'_, T>>() + 4 * size_of::<&[T]>();
        (partition_count + MAX_FULL_BUFFERS) * (size_of::<FullBuffer<T>>() + list_bytes)
            + size_of::<Staging<T>>()
    }

    /// Removes all items, and starts `partition_count` partitions, a power of two. `is_streaming`
    /// should be true if their items will not fit the cache.
    pub fn reset(&mut self, partition_count: usize, is_streaming: bool) {
        self.clear_partitions(0..self.partition_count);
        if self.paged.lists.len() < partition_count {
            self.paged
                .lists
                .resize_with(partition_count, PageList::default);
        }
        self.paged.lists[..partition_count]
            .iter_mut()
            .for_each(|list| list.known_count = usize::MAX);
        self.partition_count = partition_count;
        self.is_streaming = is_streaming;
    }

    /// Removes the items of `partitions`, and releases all but a few of their pages.
    pub fn clear_partitions(&mut self, partitions: Range<usize>) {
        partitions
            .clone()
            .for_each(|partition| self.clear_buffer(partition));
        for list in &mut self.paged.lists[partitions] {
            list.drain_pages(&mut self.paged.spare_pages);
        }
        self.release_spare_pages(2 * self.paged.refill_page_count);
    }

    fn clear_buffer(&mut self, partition: usize) {
        self.next_indices[partition] = (partition * BUFFER_ITEMS) as u16;
    }

    /// Returns to the pool all unused pages except `retained_count`.
    pub fn release_spare_pages(&mut self, retained_count: usize) {
        if self.paged.spare_pages.len() > retained_count {
            (self.paged.pool).release_pages(self.paged.spare_pages.drain(retained_count..));
        }
    }

    /// Records that all further items are candidates.
    pub fn begin_candidates(&mut self) {
        let lists = &mut self.paged.lists[..self.partition_count];
        for (list, &next_index) in lists.iter_mut().zip(self.next_indices.iter()) {
            list.known_count = list.len + usize::from(next_index) % BUFFER_ITEMS;
        }
    }

    /// Returns the items of `partition`.
    pub fn view_partition(&self, partition: usize) -> PartitionView<'_, T> {
        PartitionView {
            list: &self.paged.lists[partition],
            buffered: &self.buffers[partition * BUFFER_ITEMS..self.next_indices[partition].into()],
        }
    }

    /// Removes and returns the paged and the buffered items of `partition`.
    pub fn take_partition(&mut self, partition: usize) -> (PageList<'p, T>, Vec<T>) {
        let buffered = self.view_partition(partition).buffered.to_vec();
        self.clear_buffer(partition);
        let list = std::mem::take(&mut self.paged.lists[partition]);
        if list.known_count == usize::MAX {
            self.paged.lists[partition].known_count = usize::MAX;
        }
        (list, buffered)
    }

    /// Returns the seconds spent in page faults since the last call.
    pub fn take_page_fault_seconds(&mut self) -> f64 {
        std::mem::take(&mut self.paged.page_fault_seconds)
    }

    /// Moves the items of `staging` to their partitions. Returns `false` if some remain there
    /// because no page is free.
    pub fn write_items(&mut self, staging: &mut Staging<T>) -> bool {
        let stores = self.is_streaming.then(StreamingStores::new);
        let mut written_count = 0;
        while written_count < staging.len {
            let max_full_count = self.paged.refill_spare_pages().min(MAX_FULL_BUFFERS);
            let (end, full_count) = self.fill_buffers(staging, written_count, max_full_count);
            written_count = end;
            let partitions = &self.full_partitions[..full_count];
            (self.paged).append_buffers(&self.full_buffers[..], partitions, stores.as_ref());
            if max_full_count == 0 {
                break;
            }
        }
        staging.items.copy_within(written_count..staging.len, 0);
        staging
            .partitions
            .copy_within(written_count..staging.len, 0);
        staging.len -= written_count;
        staging.len == 0
    }

    /// Copies the items of `staging` from index `start` on to their buffers, and sets aside up to
    /// `max_full_count` full buffers. Returns the index of the next item, and the number of those.
    ///
    /// Appending a buffer to its page takes several cache misses, which overlap only in a batch.
    #[inline(never)]
    fn fill_buffers(
        &mut self,
        staging: &Staging<T>,
        start: usize,
        max_full_count: usize,
    ) -> (usize, usize) {
        let buffers: &mut [T; MAX_PARTITION_COUNT * BUFFER_ITEMS] =
            self.buffers.first_chunk_mut().expect("that is its size");
        let next_indices = &mut *self.next_indices;
        let end = staging.len.min(STAGING_CAPACITY - PREFETCH_DISTANCE);
        let mut full_count = 0;
        for index in start..end {
            prefetch(
                buffers.as_chunks::<BUFFER_ITEMS>().0,
                staging.partitions[index + PREFETCH_DISTANCE].into(),
            );
            let partition = usize::from(staging.partitions[index]) % MAX_PARTITION_COUNT;
            let buffer_index = next_indices[partition];
            buffers[usize::from(buffer_index)] = staging.items[index];
            let mut next_index = buffer_index.wrapping_add(1);
            if usize::from(next_index).is_multiple_of(BUFFER_ITEMS) {
                std::hint::cold_path();
                if full_count == max_full_count {
                    return (index, full_count);
                }
                prefetch(&self.paged.lists, partition);
                self.full_buffers[full_count % MAX_FULL_BUFFERS].0 =
                    buffers.as_chunks().0[partition];
                self.full_partitions[full_count % MAX_FULL_BUFFERS] = partition as u16;
                full_count += 1;
                next_index = (partition * BUFFER_ITEMS) as u16;
            }
            next_indices[partition] = next_index;
        }
        (end, full_count)
    }
}

impl<T: Pod> Drop for PartitionWriter<'_, '_, T> {
    fn drop(&mut self) {
        self.clear_partitions(0..self.partition_count);
        self.release_spare_pages(0);
    }
}
