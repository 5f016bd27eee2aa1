//! Streams the keys of a coset, and those of its adjacent cosets mapped back into it, without
//! removing duplicates.

use std::ops::Range;

use super::assignment::WorkerAssignment;
use super::coset::Coset;
use super::engine::CosetEngine;
use super::suffixes::SuffixEnumerator;
use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::kernels::{KeyColumns, ProductBatch};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The number of keys that are generated and consumed while they are in the L1 cache.
const CHUNK_KEYS: usize = 512;

/// Some positions of a coset. A stream has each of them at least once, and beyond the table also
/// some for which the distance is less than `depth`.
#[derive(Clone, Copy)]
pub struct Selection {
    /// The generator after which the distance is measured, if any.
    pub generator_index: Option<usize>,
    /// The distance.
    pub depth: u32,
}

/// A callback that receives a chunk of keys, and the range of each selection in it.
pub type ChunkFn<'f> =
    dyn FnMut(&KeyColumns, &[(Selection, Range<usize>)]) -> Result<(), Error> + 'f;

/// One thread's state for streaming keys.
pub struct KeyStream<'t> {
    enumerator: SuffixEnumerator<'t>,
    multiplier: ChunkMultiplier<'t>,
}

/// Multiplies a batch in chunks, and divides them among the selections.
struct ChunkMultiplier<'t> {
    table: &'t FrontierTable<'t>,
    observer: &'t dyn Observer,
    /// Each selection that has buckets in the batch, with the end of those buckets.
    queued: Vec<(Selection, usize)>,
    keys: KeyColumns,
    ranges: Vec<(Selection, Range<usize>)>,
}

impl<'t> KeyStream<'t> {
    /// Creates a stream of the cosets of `engine` up to `max_depth`, with queues that suit a thread
    /// with `memory_bytes`. `observer` can cancel it.
    pub fn new(
        engine: &'t CosetEngine<'t>,
        max_depth: u32,
        memory_bytes: usize,
        observer: &'t dyn Observer,
    ) -> Self {
        let table = &engine.table;
        let limits = engine.compute_worker_limits(max_depth, memory_bytes, 1);
        Self {
            enumerator: SuffixEnumerator::new(table, &engine.suffix_tables, &limits),
            multiplier: ChunkMultiplier {
                table,
                observer,
                queued: Vec::new(),
                keys: KeyColumns::new(table.layout().words_per_key()),
                ranges: Vec::new(),
            },
        }
    }

    /// Passes the keys of `selections`, in their order, from the coset of `class` to `visit`.
    pub fn visit_keys(
        &mut self,
        class: ClassIndex,
        selections: impl IntoIterator<Item = Selection>,
        visit: &mut ChunkFn<'_>,
    ) -> Result<(), Error> {
        let Self {
            enumerator,
            multiplier,
        } = self;
        enumerator.reset(WorkerAssignment::SERIAL);
        multiplier.queued.clear();
        for selection in selections {
            let flush = &mut |batch: &mut ProductBatch<'_>| {
                multiplier.end_selection(selection, batch);
                multiplier.drain_batch(batch, visit)
            };
            let coset = Coset::unreduced(selection.depth, class);
            match selection.generator_index {
                Some(generator_index) => enumerator.queue_neighbours(coset, generator_index, flush),
                None => enumerator.queue_coset(coset, flush),
            }?;
            multiplier.end_selection(selection, &enumerator.batch);
        }
        multiplier.drain_batch(&mut enumerator.batch, visit)
    }
}

impl ChunkMultiplier<'_> {
    /// Assigns the latest buckets of `batch` to `selection`.
    fn end_selection(&mut self, selection: Selection, batch: &ProductBatch<'_>) {
        if batch.bucket_count() > self.queued.last().map_or(0, |&(_, end)| end) {
            self.queued.push((selection, batch.bucket_count()));
        }
    }

    /// Empties `batch`, and passes its products to `visit`.
    fn drain_batch(
        &mut self,
        batch: &mut ProductBatch<'_>,
        visit: &mut ChunkFn<'_>,
    ) -> Result<(), Error> {
        let (token, layout) = (self.table.simd_token(), self.table.layout());
        let mut unfinished = &self.queued[..];
        while !unfinished.is_empty() {
            self.observer.check_cancelled()?;
            self.keys.clear();
            batch.multiply_next(token, layout, &mut self.keys, CHUNK_KEYS);
            self.ranges.clear();
            let mut start = 0;
            while let Some(&(selection, bucket_end)) = unfinished.first() {
                let Some(&end) = batch.bucket_ends().get(bucket_end - 1) else {
                    self.ranges.push((selection, start..self.keys.len()));
                    break;
                };
                self.ranges.push((selection, start..end));
                start = end;
                unfinished = &unfinished[1..];
            }
            visit(&self.keys, &self.ranges)?;
        }
        self.queued.clear();
        batch.clear();
        Ok(())
    }
}
