//! The index of one level: a map from class to bucket extent, as a dense array or a sorted list.
//!
//! An *extent* is a bucket's byte offset and entry count, packed in a `u64`; 0 is an empty bucket.
//! The sorted list keeps the index of a small level small when the classes are many.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::error::Error;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::mmap::MmapArray;

/// The low bits of an extent, which hold the entry count.
const LENGTH_BITS: u32 = 24;
/// The maximum number of entries in a bucket.
pub(crate) const MAX_BUCKET_ENTRIES: usize = (1 << LENGTH_BITS) - 1;
/// The maximum size of a level's entries, limited by the offset bits of an extent.
pub(super) const MAX_LEVEL_BYTES: usize = 1 << (u64::BITS - LENGTH_BITS);
/// A dense index is used if at least one class in this many has a bucket.
const MAX_CLASSES_PER_BUCKET: usize = 8;
/// Smaller arrays are allocated on the heap, which takes no system call and no whole page.
const MIN_MAPPED_BYTES: usize = 128 << 10;

/// Returns the extent of a bucket of `entry_count` entries at byte `offset` of its level.
#[inline]
pub(super) fn pack_extent(offset: usize, entry_count: usize) -> u64 {
    (offset as u64) << LENGTH_BITS | entry_count as u64
}

/// Returns the byte offset and the entry count in `extent`.
#[inline]
pub(super) fn unpack_extent(extent: u64) -> (usize, usize) {
    (
        (extent >> LENGTH_BITS) as usize,
        extent as usize & MAX_BUCKET_ENTRIES,
    )
}

/// A zero-initialised array: on the heap if small, otherwise in an anonymous memory map.
pub(super) enum ZeroedArray<T> {
    Heap(Box<[T]>),
    Mapped(MmapArray<T>),
}

impl<T: Pod> ZeroedArray<T> {
    /// Allocates `len` zeroed items.
    pub fn new(len: usize) -> Result<Self, Error> {
        Ok(if len < MIN_MAPPED_BYTES / size_of::<T>() {
            Self::Heap(vec![T::zeroed(); len].into())
        } else {
            Self::Mapped(MmapArray::zeroed(len)?)
        })
    }
}

impl<T: Pod> Deref for ZeroedArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped(items) => items,
        }
    }
}

impl<T: Pod> DerefMut for ZeroedArray<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped(items) => items,
        }
    }
}

/// The extents of one level's buckets.
pub(super) enum ExtentTable {
    /// The extent of each class, by class index.
    Dense(ZeroedArray<u64>),
    /// The classes with a non-empty bucket and their extents, sorted by class.
    Sparse(Box<[(ClassIndex, u64)]>),
}

impl ExtentTable {
    /// Returns whether a dense index of `class_count` classes is small relative to a level of
    /// `bucket_count` non-empty buckets and `entry_bytes` bytes of entries.
    pub fn is_dense_efficient(class_count: usize, bucket_count: usize, entry_bytes: usize) -> bool {
        class_count <= bucket_count * MAX_CLASSES_PER_BUCKET
            || class_count * size_of::<u64>() <= entry_bytes
    }

    /// Builds a sparse index from the non-empty `extents`, which are sorted by class.
    pub fn from_sorted(extents: impl Iterator<Item = (ClassIndex, u64)>) -> Self {
        Self::Sparse(extents.filter(|&(_, extent)| extent != 0).collect())
    }

    /// Returns the size of the index.
    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Dense(extents) => size_of_val::<[u64]>(extents),
            Self::Sparse(extents) => size_of_val::<[_]>(extents),
        }
    }
}
