//! A pool of equal pages, from which all partitions grow, so that uneven sizes waste no memory.

use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use bytemuck::Pod;

use crate::system::mmap::prefault;

/// The pages that are not in use.
struct FreePages<'p, T> {
    recycled: Vec<&'p mut [T]>,
    /// The memory that has never been used, and so is not resident.
    untouched: &'p mut [T],
}

/// The pages of one zeroed array, shared by all threads.
pub(super) struct PagePool<'p, T> {
    free_pages: Mutex<FreePages<'p, T>>,
    /// The number of items in a page.
    pub page_len: usize,
    /// The number of pages, in use or not.
    pub page_count: usize,
}

impl<'p, T: Pod> PagePool<'p, T> {
    /// Divides the zeroed `memory` into pages of `page_len` items.
    pub fn new(memory: &'p mut [T], page_len: usize) -> Self {
        let page_count = memory.len() / page_len;
        Self {
            free_pages: Mutex::new(FreePages {
                recycled: Vec::new(),
                untouched: &mut memory[..page_count * page_len],
            }),
            page_len,
            page_count,
        }
    }

    /// Appends up to `max_count` free pages to `pages`, and returns the seconds spent in page faults.
    pub fn acquire_pages(&self, max_count: usize, pages: &mut Vec<&'p mut [T]>) -> f64 {
        let mut free_pages = self.lock_free_pages();
        if !free_pages.recycled.is_empty() {
            let start = free_pages.recycled.len().saturating_sub(max_count);
            pages.extend(free_pages.recycled.drain(start..));
            return 0.0;
        }
        let len = free_pages.untouched.len().min(max_count * self.page_len);
        let memory = free_pages
            .untouched
            .split_off_mut(..len)
            .unwrap_or_default();
        drop(free_pages);
        let start_time = Instant::now();
        prefault(memory);
        pages.extend(memory.chunks_exact_mut(self.page_len));
        start_time.elapsed().as_secs_f64()
    }

    /// Makes `pages` free.
    pub fn release_pages(&self, pages: impl IntoIterator<Item = &'p mut [T]>) {
        self.lock_free_pages().recycled.extend(pages);
    }

    /// Returns the number of free pages.
    pub fn count_free_pages(&self) -> usize {
        let free_pages = self.lock_free_pages();
        free_pages.recycled.len() + free_pages.untouched.len() / self.page_len
    }

    fn lock_free_pages(&self) -> MutexGuard<'_, FreePages<'p, T>> {
        self.free_pages
            .lock()
            .expect("no thread panics with the lock")
    }
}
