//! Large zero-initialised arrays in anonymous memory maps, resized with `mremap`.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::{MmapMut, MmapOptions};

use crate::error::{Error, StopReason};

const PAGE_BYTES: usize = 4096;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Faults in the pages of `items`, which must all be zero.
pub fn prefault<T: Pod>(items: &mut [T]) {
    for page in items.chunks_mut(PAGE_BYTES / size_of::<T>()) {
        page[0] = T::zeroed();
    }
}

/// A zero-initialised array whose pages take up memory only once they are written.
pub struct MmapArray<T> {
    map: MmapMut,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> MmapArray<T> {
    /// Maps `len` zeroed items. The first 2 MiB use small pages, so that a map that is hardly used
    /// stays small; the rest use huge pages where the operating system offers them.
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        Self::map(len, HUGE_PAGE_BYTES)
    }

    /// Maps `len` zeroed items on huge pages, for an array that is accessed at random throughout.
    pub fn on_huge_pages(len: usize) -> Result<Self, Error> {
        Self::map(len, 0)
    }

    /// Maps `len` zeroed items, and requests huge pages from byte `huge_page_offset` on.
    fn map(len: usize, huge_page_offset: usize) -> Result<Self, Error> {
        Ok(Self {
            map: map_anonymous(Self::compute_map_bytes(len), huge_page_offset)?,
            len,
            item: PhantomData,
        })
    }

    /// Returns the size of a map for `len` items. The kernel aligns a map to huge pages only if
    /// its size is a multiple of theirs.
    fn compute_map_bytes(len: usize) -> usize {
        match len.saturating_mul(size_of::<T>()) {
            bytes @ ..HUGE_PAGE_BYTES => bytes.max(1),
            bytes => bytes
                .checked_next_multiple_of(HUGE_PAGE_BYTES)
                .unwrap_or(bytes),
        }
    }

    /// Extends the array to `len` items, if it is shorter. The new items are zero, provided that
    /// any removed by [`Self::truncate`] were.
    pub fn grow(&mut self, len: usize) -> Result<(), Error> {
        let map_bytes = Self::compute_map_bytes(len);
        // A small map is copied even on Linux, to a new one that is aligned to huge pages.
        if map_bytes > self.map.len()
            && !(self.map.len() > HUGE_PAGE_BYTES && self.try_remap(map_bytes))
        {
            // The advice covers all or nothing, because `mremap` rejects a range with mixed advice.
            let is_large = map_bytes > HUGE_PAGE_BYTES;
            let mut map = map_anonymous(map_bytes, if is_large { 0 } else { map_bytes })?;
            let used_bytes = self.len * size_of::<T>();
            map[..used_bytes].copy_from_slice(&self.map[..used_bytes]);
            self.map = map;
        }
        self.len = self.len.max(len);
        Ok(())
    }

    /// Shortens the array to at most `len` items, and on Linux unmaps the rest.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        // If this fails, the longer map stays valid.
        self.try_remap((self.len * size_of::<T>()).max(1));
    }

    /// Resizes the map to `map_bytes` without a copy, and returns whether that was possible.
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code)]
    fn try_remap(&mut self, map_bytes: usize) -> bool {
        let options = memmap2::RemapOptions::new().may_move(true);
        // SAFETY: the map is anonymous, so every byte of the new size is backed, and `&mut self`
        // excludes references into the old address range.
        unsafe { self.map.remap(map_bytes, options) }.is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn try_remap(&mut self, _map_bytes: usize) -> bool {
        false
    }
}

/// Maps `map_bytes` of zeros, and requests huge pages from byte `huge_page_offset` on.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn map_anonymous(map_bytes: usize, huge_page_offset: usize) -> Result<MmapMut, StopReason> {
    let map = MmapOptions::new()
        .len(map_bytes)
        .no_reserve_swap()
        .map_anon()
        .map_err(|cause| StopReason::AllocationFailed {
            bytes: map_bytes as u64,
            cause: cause.to_string(),
        })?;
    // The advice is only a hint: without huge pages the map is slower, but works.
    #[cfg(target_os = "linux")]
    if huge_page_offset < map_bytes {
        let advised_bytes = map_bytes - huge_page_offset;
        let _ = map.advise_range(memmap2::Advice::HugePage, huge_page_offset, advised_bytes);
    }
    Ok(map)
}

impl<T: Pod> Deref for MmapArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for MmapArray<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.len * size_of::<T>()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncation_preserves_the_prefix_and_unmaps_the_rest() {
        let mut array = MmapArray::<u64>::zeroed(1 << 24).unwrap();
        array[999_999] = 7;
        array.truncate(1_000_000);
        assert_eq!(array.last(), Some(&7));
        #[cfg(target_os = "linux")]
        assert_eq!(array.map.len(), 8_000_000);
    }

    #[test]
    fn resizing_preserves_elements_and_adds_zeros() {
        let mut array = MmapArray::<u32>::zeroed(0).unwrap();
        // The lengths cross the huge page size, above which `mremap` replaces copying.
        for len in [1, 1000, 600_000, 600_001, 1_500_000] {
            let old_len = array.len();
            array.grow(len).unwrap();
            assert_eq!(array.len(), len);
            assert!(array[..old_len].iter().copied().eq(1..=old_len as u32));
            assert!(array[old_len..].iter().all(|&element| element == 0));
            for (element, value) in array.iter_mut().zip(1..) {
                *element = value;
            }
        }
        array.truncate(3);
        assert_eq!(array[..], [1, 2, 3]);
        #[cfg(target_os = "linux")]
        assert_eq!(array.map.len(), 12);
    }

    #[test]
    fn an_impossible_length_is_an_allocation_error() {
        let mut array = MmapArray::<u64>::zeroed(0).unwrap();
        let error = array.grow(usize::MAX / 32).unwrap_err();
        assert!(matches!(
            error,
            Error::Aborted(StopReason::AllocationFailed { .. })
        ));
        assert!(array.is_empty());
    }
}
