//! Building an oversized bucket by hash partitioning: one pass for each range of key hashes.
//!
//! Each pass regenerates the bucket's candidates and retains those in its range, so equal keys meet
//! in one pass. Passes run on one thread after the other buckets, with all the free memory.

use std::ops::Range;

use cubecensus_simd::MAX_VECTOR_BYTES;

use super::builder::{LevelBuildState, bytes_per_candidate};
use super::extents::pack_extent;
use super::predecessors::PredecessorGatherer;
use super::visited::hash_entry;
use crate::error::Error;
use crate::kernels::{FirstOccurrenceTable, KeyColumns, LastMoveMask, write_bucket};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The number of distinct hash values.
const HASH_COUNT: u64 = 1 << 32;
/// With memory for fewer candidates than this, the level is out of memory.
const MIN_PASS_CANDIDATES: usize = 1024;
/// The fraction of a pass's capacity that its hash range is expected to fill.
const LOAD_FACTOR: f64 = 0.9;

/// Keys with their last-move masks.
struct Entries {
    keys: KeyColumns,
    masks: Vec<LastMoveMask>,
}

impl Entries {
    fn new(words_per_key: usize) -> Self {
        Self {
            keys: KeyColumns::new(words_per_key),
            masks: Vec::new(),
        }
    }
}

/// Builds the bucket of the row `row_index` of `state`, and returns its entry count.
///
/// The level's entries and the scratch buffers together stay within `free_bytes`.
pub(super) fn build_in_passes(
    state: &LevelBuildState<'_>,
    row_index: u32,
    free_bytes: usize,
    observer: &dyn Observer,
) -> Result<usize, Error> {
    let table = state.table;
    let words_per_key = table.layout().words_per_key();
    let class = state.get_class(row_index);
    let mut gatherer = PredecessorGatherer::new(table, state.depth);
    let earlier_counts = (state.scanned_levels.iter()).map(|level| level.bucket(class).len());
    let total_count = gatherer.find_predecessors(class) + earlier_counts.sum::<usize>();

    let get_used_bytes = || state.arena.lock().expect("no thread panicked").offset;
    let bucket_offset = get_used_bytes();
    let mut output = Entries::new(words_per_key);
    let mut entry_count = 0;
    let mut first_hash = 0;
    let mut load_factor = LOAD_FACTOR;
    while first_hash < HASH_COUNT {
        observer.check_cancelled()?;
        // The other half holds the entries that the pass writes.
        let scratch_bytes = free_bytes.saturating_sub(get_used_bytes()) / 2;
        let capacity = scratch_bytes / bytes_per_candidate(words_per_key);
        let merged_count = capacity.min(table.thresholds.max_merged_candidates);
        let fraction = load_factor * merged_count as f64 / total_count as f64;
        let end_hash = first_hash + (fraction.min(1.0) * HASH_COUNT as f64) as u64;
        if capacity < MIN_PASS_CANDIDATES.min(total_count) || end_hash == first_hash {
            return Err(Error::out_of_memory());
        }
        let hashes = first_hash..end_hash;
        if !run_pass(state, &mut gatherer, class, hashes, capacity, &mut output) {
            load_factor /= 2.0;
            continue;
        }
        first_hash = end_hash;
        entry_count += write_blocks(state, &mut output, first_hash >= HASH_COUNT)?;
        LevelBuildState::check_bucket_size(entry_count)?;
    }
    if entry_count > 0 {
        let mut extents = state.extents.lock().expect("no thread panicked");
        extents[row_index as usize] = pack_extent(bucket_offset, entry_count);
    }
    Ok(entry_count)
}

/// Appends to `output` the new entries of `class` whose hashes lie in `hashes`.
///
/// `gatherer` holds the predecessors of `class`. Returns `false`, and appends nothing, if more
/// than `capacity` keys lie in `hashes`.
fn run_pass<'a>(
    state: &LevelBuildState<'a>,
    gatherer: &mut PredecessorGatherer<'a>,
    class: ClassIndex,
    hashes: Range<u64>,
    capacity: usize,
    output: &mut Entries,
) -> bool {
    let table = state.table;
    let layout = table.layout();
    let mut candidates = Entries::new(layout.words_per_key());
    let mut chunk = KeyColumns::new(layout.words_per_key());
    let mut selected = Vec::new();
    let mut has_overflowed = false;
    let mut select = |candidates: &mut Entries, keys: &KeyColumns, mask: LastMoveMask| {
        let is_selected =
            |&index: &u32| hashes.contains(&(hash_entry(class, keys, index as usize) >> 32));
        selected.clear();
        selected.extend((0..keys.len() as u32).filter(is_selected));
        has_overflowed |= candidates.keys.len() + selected.len() > capacity;
        if !has_overflowed {
            candidates.keys.gather(keys, 0, &selected);
            candidates.masks.resize(candidates.keys.len(), mask);
        }
    };
    for level in state.scanned_levels {
        table.queue_unchanged(level.bucket(class), &mut gatherer.batch);
    }
    table.drain_batch(&mut gatherer.batch, &mut chunk, |keys| {
        select(&mut candidates, keys, 0)
    });
    let earlier_count = candidates.keys.len();
    for index in 0..gatherer.predecessors.len() {
        let mask =
            (layout.mask_groups()).generator_mask(gatherer.predecessors[index].generator_index);
        gatherer.queue_predecessor(index);
        table.drain_batch(&mut gatherer.batch, &mut chunk, |keys| {
            select(&mut candidates, keys, mask)
        });
    }
    if has_overflowed {
        return false;
    }

    let Entries { keys, mut masks } = candidates;
    let mut first_occurrences = FirstOccurrenceTable::default();
    let first_offsets =
        first_occurrences.find_first_occurrences(table.simd_token(), &keys, 0..keys.len());
    let mut new_offsets = Vec::new();
    for (offset, &first_offset) in first_offsets.iter().enumerate().skip(earlier_count) {
        masks[first_offset as usize] |= masks[offset];
        if first_offset as usize == offset {
            new_offsets.push(first_offset);
        }
    }
    state.retain_admissible(class, &keys, 0, &mut new_offsets);
    output.keys.gather(&keys, 0, &new_offsets);
    (output.masks).extend(new_offsets.iter().map(|&offset| masks[offset as usize]));
    true
}

/// Moves entries from `output` to the arena of `state`, and returns their number.
///
/// Only a bucket's last block may be partial, so a remainder stays in `output` unless `is_last_pass`.
fn write_blocks(
    state: &LevelBuildState<'_>,
    output: &mut Entries,
    is_last_pass: bool,
) -> Result<usize, Error> {
    let table = state.table;
    let total_count = output.keys.len();
    let written_count = if is_last_pass {
        total_count
    } else {
        total_count - total_count % MAX_VECTOR_BYTES
    };
    let mut remainder = Entries::new(table.layout().words_per_key());
    (remainder.keys).extend(&output.keys, written_count..total_count);
    remainder.masks.extend(&output.masks[written_count..]);

    let written_bytes = written_count * table.layout().plane_count();
    let mut arena = state.arena.lock().expect("no thread panicked");
    if arena.free.len() < written_bytes + MAX_VECTOR_BYTES {
        return Err(state.report_arena_full());
    }
    output.masks.resize(total_count + MAX_VECTOR_BYTES, 0);
    write_bucket(
        table.simd_token(),
        table.layout(),
        &output.keys,
        &output.masks,
        0..written_count,
        arena.free,
    );
    arena.allocate(written_bytes);
    *output = remainder;
    Ok(written_count)
}
