//! A counting global allocator that enforces `--memory` during start-up.
//!
//! Parsing a definition and computing its symmetries and size take memory before any plan exists.
//! Until [`disarm`], an allocation that would exceed the limit ends the process with a message.
//! After that, the engine's memory budget applies, and the allocator only forwards calls.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering};

use crate::error::CliError;
use crate::units;

/// The resident size of the program's code and stack.
const PROGRAM_BYTES: u64 = 13 << 20;
/// The heap that start-up may always use. Below this, the planner rejects the limit and reports
/// how much the command needs.
const MIN_HEAP_BYTES: u64 = 10 << 20;
/// The system allocator's bookkeeping for each block.
const BLOCK_OVERHEAD_BYTES: isize = 16;

static IS_ARMED: AtomicBool = AtomicBool::new(false);
static AVAILABLE_BYTES: AtomicIsize = AtomicIsize::new(0);
/// The message and the exit code. They are prepared in advance, since an allocator must not panic.
static FAILURE: OnceLock<(String, i32)> = OnceLock::new();

#[global_allocator]
static ALLOCATOR: GuardedAllocator = GuardedAllocator;

/// Limits the process to `limit_bytes` until [`disarm`].
pub fn arm(limit_bytes: u64) {
    let error = CliError::Input(format!(
        "loading this puzzle and computing its symmetries and size needs more than the {} allowed; allow more with --memory",
        units::format_bytes(limit_bytes)
    ));
    FAILURE.get_or_init(|| (format!("error: {error}\n"), error.exit_code().into()));
    let heap_bytes = limit_bytes
        .saturating_sub(PROGRAM_BYTES)
        .max(MIN_HEAP_BYTES);
    AVAILABLE_BYTES.store(
        heap_bytes.min(isize::MAX as u64 / 2) as isize,
        Ordering::Relaxed,
    );
    IS_ARMED.store(true, Ordering::Release);
}

/// Ends start-up. No later allocation ends the process, so no finished work is lost.
pub fn disarm() {
    IS_ARMED.store(false, Ordering::Relaxed);
}

/// Makes the allocator return freed memory to the system, for a command that runs many counts.
///
/// By default glibc keeps up to 64 MB of freed heap in each arena, which later counts cannot use.
pub fn limit_heap_retention() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for parameter in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: `mallopt` takes no pointers, and 1 MiB is a valid value for both parameters.
        unsafe { libc::mallopt(parameter, 1 << 20) };
    }
}

/// Records that the heap is about to grow by `bytes`, which is negative if it shrinks.
#[inline(always)]
fn record_growth(bytes: isize) {
    if IS_ARMED.load(Ordering::Acquire) {
        charge_bytes(bytes);
    }
}

/// Subtracts `bytes` from the available memory, and exits if that is exhausted.
#[cold]
fn charge_bytes(bytes: isize) {
    if AVAILABLE_BYTES.fetch_sub(bytes, Ordering::Relaxed) < bytes
        && let Some((message, exit_code)) = FAILURE.get()
    {
        disarm();
        let _ = std::io::stderr().write_all(message.as_bytes());
        std::process::exit(*exit_code);
    }
}

/// Returns the bytes that a block of `layout` takes.
#[inline(always)]
fn measure_block(layout: Layout) -> isize {
    (layout.size() as isize).saturating_add(BLOCK_OVERHEAD_BYTES)
}

struct GuardedAllocator;

// SAFETY: every method forwards its arguments and its result unchanged to `System`, and
// `record_growth` does not unwind.
unsafe impl GlobalAlloc for GuardedAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record_growth(measure_block(layout));
        // SAFETY: the caller meets the contract of `GlobalAlloc::alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record_growth(measure_block(layout));
        // SAFETY: the caller meets the contract of `GlobalAlloc::alloc_zeroed`.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record_growth(-measure_block(layout));
        // SAFETY: the caller passes a block of this allocator, which `System` allocated.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        record_growth(new_size as isize - layout.size() as isize);
        // SAFETY: the caller passes a block of this allocator, which `System` allocated.
        unsafe { System.realloc(pointer, layout, new_size) }
    }
}
