//! The engine's large arrays, as memory maps that are anonymous or backed by a file.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::{Deref, DerefMut, Range};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::prelude::*;

use crate::error::{Error, StopReason};
use crate::observer::Observer;
use crate::run_directory::sync_file;
use crate::system::memory_budget::{MemoryBudget, Reservation};
use crate::system::mmap::{MmapArray, prefault};

/// The size of a huge page, and of the chunks that are prefaulted between checks for cancellation.
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// The bytes that are written to a file at a time, where `fallocate` is not supported.
const WRITE_CHUNK_BYTES: usize = 1 << 20;
/// The bytes that are flushed between two checks for cancellation.
const FLUSH_CHUNK_BYTES: usize = 64 << 20;

/// An array in a memory map, with its reservation of memory.
pub struct BackingArray<T> {
    mapping: Mapping<T>,
    _reservation: Reservation,
}

enum Mapping<T> {
    Anonymous(MmapArray<T>),
    File { map: MmapMut, path: PathBuf },
}

impl<T: Pod + Send> BackingArray<T> {
    /// Returns `len` zeroed items of anonymous memory, reserved from `budget`.
    ///
    /// # Errors
    ///
    /// The memory is not available, or `observer` cancels the run.
    pub fn allocate(
        len: usize,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let reservation =
            budget.reserve(count_resident_bytes((len * size_of::<T>()) as f64) as u64)?;
        let mut items = MmapArray::<T>::zeroed(len)?;
        // Some kernels split a huge page that is read before it is written into small pages.
        let chunks = items.par_chunks_mut(HUGE_PAGE_BYTES / size_of::<T>());
        chunks.try_for_each(|chunk| {
            prefault(chunk);
            observer.check_cancelled()
        })?;
        Ok(Self {
            mapping: Mapping::Anonymous(items),
            _reservation: reservation,
        })
    }

    /// Maps the first `len` items of `file`, which is extended with zeros and must not be used by any
    /// other process. `path` names it in errors, and `reservation` covers its resident pages.
    ///
    /// # Errors
    ///
    /// `file` is an error, the disk is full, or `observer` cancels the run.
    pub fn map_file(
        file: io::Result<File>,
        path: &Path,
        len: usize,
        reservation: Reservation,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let bytes = len * size_of::<T>();
        let file = file.map_err(|cause| create_write_error(path, &cause))?;
        // The blocks are allocated now: a store to a hole in a full file system would raise SIGBUS.
        let result = fs4::FileExt::allocate(&file, bytes as u64);
        finish_allocation(result, &file, path, bytes, observer)?;
        // SAFETY: the file has at least `bytes` bytes, and no other process changes it: it is either
        // unnamed or in a run directory whose lock this process holds.
        let map = unsafe { memmap2::MmapOptions::new().len(bytes).map_mut(&file) };
        let map = map.map_err(|cause| StopReason::AllocationFailed {
            bytes: bytes as u64,
            cause: cause.to_string(),
        })?;
        Ok(Self {
            mapping: Mapping::File {
                map,
                path: path.into(),
            },
            _reservation: reservation,
        })
    }

    /// Evicts the pages of `items` from the process if the array is a file, which retains the values.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn evict_range(&self, items: Range<usize>) {
        #[cfg(unix)]
        if let Mapping::File { map, .. } = &self.mapping {
            let offset = items.start * size_of::<T>();
            let bytes = items.len() * size_of::<T>();
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the map is shared with its file, so its pages are read back with equal values.
            // If the call fails, they only stay resident.
            let _ = unsafe { map.unchecked_advise_range(advice, offset, bytes) };
        }
    }

    /// Evicts all pages if the array is a file.
    pub fn evict_all(&self) {
        self.evict_range(0..self.len());
    }

    /// Writes the modified pages to the disk if the array is a file.
    ///
    /// # Errors
    ///
    /// The write fails, or `observer` cancels the run.
    pub fn flush(&self, observer: &dyn Observer) -> Result<(), Error> {
        let Mapping::File { map, path } = &self.mapping else {
            return Ok(());
        };
        for offset in (0..map.len()).step_by(FLUSH_CHUNK_BYTES) {
            observer.check_cancelled()?;
            map.flush_range(offset, FLUSH_CHUNK_BYTES.min(map.len() - offset))
                .map_err(|cause| create_write_error(path, &cause))?;
        }
        Ok(())
    }
}

/// Returns the memory that an anonymous array of `bytes` takes: a large one is on huge pages.
pub fn count_resident_bytes(bytes: f64) -> f64 {
    let page_count = bytes / HUGE_PAGE_BYTES as f64;
    if page_count < 1.0 {
        bytes
    } else {
        page_count.ceil() * HUGE_PAGE_BYTES as f64
    }
}

/// Handles `fallocate_result`, the outcome of allocating the first `bytes` of `file` at `path`.
///
/// If the file system has no `fallocate` (EOPNOTSUPP, ENOSYS or EINVAL), the blocks are written
/// instead, unless `observer` cancels the run.
fn finish_allocation(
    fallocate_result: io::Result<()>,
    file: &File,
    path: &Path,
    bytes: usize,
    observer: &dyn Observer,
) -> Result<(), Error> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match fallocate_result {
        Err(cause) if matches!(cause.kind(), Unsupported | InvalidInput) => {
            allocate_by_writing(file, path, bytes, observer)
        }
        result => result.map_err(|cause| create_write_error(path, &cause)),
    }
}

/// Allocates the first `bytes` of `file`, at `path`, by writing them, unless `observer` cancels.
///
/// Existing contents are written back unchanged, which fills the holes of a sparse copy.
fn allocate_by_writing(
    mut file: &File,
    path: &Path,
    bytes: usize,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let write_error = |cause| create_write_error(path, &cause);
    let mut chunk = Vec::with_capacity(WRITE_CHUNK_BYTES.min(bytes));
    let mut rewrite_chunk = |offset: usize| {
        let chunk_bytes = WRITE_CHUNK_BYTES.min(bytes - offset);
        chunk.clear();
        file.seek(SeekFrom::Start(offset as u64))?;
        file.take(chunk_bytes as u64).read_to_end(&mut chunk)?;
        chunk.resize(chunk_bytes, 0);
        file.seek(SeekFrom::Start(offset as u64))?;
        file.write_all(&chunk)
    };
    for offset in (0..bytes).step_by(WRITE_CHUNK_BYTES) {
        observer.check_cancelled()?;
        rewrite_chunk(offset).map_err(write_error)?;
    }
    // A network file system reports a full disk only when the data reaches the server.
    sync_file(file).map_err(write_error)
}

/// Returns the error for a write to `path` that failed with `cause`.
fn create_write_error(path: &Path, cause: &io::Error) -> Error {
    StopReason::WriteFailed {
        path: path.into(),
        cause: cause.to_string(),
    }
    .into()
}

impl<T: Pod> Deref for BackingArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.mapping {
            Mapping::Anonymous(items) => items,
            Mapping::File { map, .. } => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> DerefMut for BackingArray<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.mapping {
            Mapping::Anonymous(items) => items,
            Mapping::File { map, .. } => bytemuck::cast_slice_mut(map),
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::observer::NullObserver;

    const ENOSPC: i32 = 28;
    const EOPNOTSUPP: i32 = 95;

    /// Allocates `bytes` of the file at `path` as if `fallocate` had failed with `errno`.
    fn allocate_after_error(errno: i32, path: &Path, bytes: usize) -> Result<(), Error> {
        let file = File::options().read(true).write(true).open(path).unwrap();
        let result = Err(io::Error::from_raw_os_error(errno));
        finish_allocation(result, &file, path, bytes, &NullObserver)
    }

    #[test]
    fn allocation_without_fallocate_preserves_contents_and_appends_zeros() {
        let mut expected: Vec<u8> = (0..WRITE_CHUNK_BYTES + 77)
            .map(|index| index as u8 | 1)
            .collect();
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&expected).unwrap();
        expected.resize(3 * WRITE_CHUNK_BYTES + 5, 0);
        allocate_after_error(EOPNOTSUPP, file.path(), expected.len()).unwrap();
        assert!(std::fs::read(file.path()).unwrap() == expected);
    }

    #[test]
    fn full_disk_is_an_error_with_and_without_fallocate() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (errno, path) in [(ENOSPC, file.path()), (EOPNOTSUPP, Path::new("/dev/full"))] {
            std::assert_matches!(
                allocate_after_error(errno, path, 100),
                Err(Error::Aborted(StopReason::WriteFailed { cause, .. })) if cause.contains("os error 28")
            );
        }
    }
}
