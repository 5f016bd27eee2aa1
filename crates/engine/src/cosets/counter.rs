//! Counts one coset on one thread: suffix enumeration, multiplication and deduplication, in as many
//! passes over hash ranges as the key buffer requires.

use std::ops::ControlFlow;

use super::accumulator::SumAccumulator;
use super::assignment::WorkerAssignment;
use super::burnside::BurnsideSums;
use super::coset::Coset;
use super::deduplicator::{DeduplicatedKeys, Deduplicator};
use super::engine::CosetEngine;
use super::key_buffer::{BatchPosition, FillOutcome, KeyBuffer, PassAttempt};
use super::suffixes::SuffixEnumerator;
use super::task::PassCounts;
use super::worker_limits::WorkerLimits;
use crate::error::Error;
use crate::kernels::{HashRange, KeyCanonicaliser, KeyColumns, ProductBatch};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The result of trying to process a coset on one thread.
pub(super) enum SerialOutcome<T> {
    Finished(T),
    /// Nothing was processed, because the coset has more table entries than the given limit.
    Oversized {
        entry_count: usize,
    },
}

/// A callback that receives one partition of a coset's candidates, and their canonicaliser.
type VisitFn<'f> = dyn FnMut(DeduplicatedKeys<'_>, &KeyCanonicaliser<'_>) -> ControlFlow<()> + 'f;

/// One thread's state for counting cosets.
pub(super) struct CosetCounter<'t> {
    engine: &'t CosetEngine<'t>,
    observer: &'t dyn Observer,
    enumerator: SuffixEnumerator<'t>,
    pub buffer: KeyBuffer,
    pub deduplicator: Deduplicator,
    pub canonicaliser: KeyCanonicaliser<'t>,
    /// The number of candidates, including duplicates, since this value was last taken.
    pub key_count: u64,
    /// The passes since this value was last taken.
    pub pass_counts: PassCounts,
}

impl<'t> CosetCounter<'t> {
    /// Creates a counter for the cosets of `engine` within `limits`, which `observer` can cancel.
    pub fn new(
        engine: &'t CosetEngine<'t>,
        observer: &'t dyn Observer,
        limits: WorkerLimits,
    ) -> Result<Self, Error> {
        let table = &engine.table;
        let words_per_key = table.layout().words_per_key();
        Ok(Self {
            engine,
            observer,
            enumerator: SuffixEnumerator::new(table, &engine.suffix_tables, &limits),
            buffer: KeyBuffer::new(table.simd_token(), words_per_key, limits),
            deduplicator: Deduplicator::new(
                table.simd_token(),
                words_per_key,
                limits.max_leaf_keys,
            )?,
            canonicaliser: KeyCanonicaliser::new(table.layout()),
            key_count: 0,
            pass_counts: PassCounts::default(),
        })
    }

    /// Returns the contribution of `class`, with all cosets that it represents, to the row of
    /// `depth`, unless its coset has more entries than `max_entry_count` returns for it.
    pub fn count_class(
        &mut self,
        depth: u32,
        class: ClassIndex,
        max_entry_count: impl Fn(Coset<'_>) -> usize,
    ) -> Result<SerialOutcome<BurnsideSums>, Error> {
        let engine = self.engine;
        let stored_count =
            (depth < engine.table.level_count()).then(|| engine.table.bucket(depth, class).len());
        if engine.weight(class) == 0 || stored_count == Some(0) {
            return Ok(SerialOutcome::Finished(BurnsideSums::default()));
        }
        let coset = match stored_count {
            // A stored level has no duplicates, so reduction would save nothing.
            Some(_) => Coset::unreduced(depth, class),
            None => engine.reduce_coset(depth, class),
        };
        let mut accumulator = SumAccumulator::new(engine, coset);
        if let Some(position_count) = stored_count.filter(|_| !accumulator.needs_keys()) {
            accumulator.add_positions(position_count);
            return Ok(SerialOutcome::Finished(accumulator.sums()));
        }
        let outcome =
            self.visit_candidates(coset, max_entry_count(coset), &mut |keys, canonicaliser| {
                accumulator.add_keys(&keys, canonicaliser);
                ControlFlow::Continue(())
            })?;
        Ok(match outcome {
            SerialOutcome::Finished(_) => SerialOutcome::Finished(accumulator.sums()),
            SerialOutcome::Oversized { entry_count } => SerialOutcome::Oversized { entry_count },
        })
    }

    /// Returns the number of table entries that one pass over `coset` multiplies.
    pub fn count_entries(&mut self, coset: Coset<'_>) -> Result<usize, Error> {
        self.buffer.start_pass(HashRange::ALL, 0);
        Ok(match self.fill_buffer(coset, WorkerAssignment::SERIAL)? {
            FillOutcome::Overflow { entry_count } => entry_count,
            FillOutcome::Complete => 0,
        })
    }

    /// Calls `visit` with a list of keys and an index into it, once for each position of `class` at
    /// `depth`, until `visit` breaks.
    pub fn visit_distinct_keys(
        &mut self,
        depth: u32,
        class: ClassIndex,
        visit: &mut dyn FnMut(&KeyColumns, usize) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Error> {
        let coset = Coset::unreduced(depth, class);
        let outcome = self.visit_candidates(coset, usize::MAX, &mut |candidates, _| {
            candidates
                .iter_distinct_indices()
                .try_for_each(|index| visit(candidates.keys, index))
        })?;
        match outcome {
            SerialOutcome::Finished(flow) => Ok(flow),
            SerialOutcome::Oversized { .. } => unreachable!("no entry count exceeds `usize::MAX`"),
        }
    }

    /// Passes the candidates of `coset` to `visit` until it breaks, unless the coset has more than
    /// `max_entry_count` entries.
    fn visit_candidates(
        &mut self,
        coset: Coset<'_>,
        max_entry_count: usize,
        visit: &mut VisitFn<'_>,
    ) -> Result<SerialOutcome<ControlFlow<()>>, Error> {
        let mut hash_range = HashRange::ALL;
        let mut pending_ranges = Vec::new();
        let mut flow = ControlFlow::Continue(());
        loop {
            self.buffer.start_pass(hash_range, max_entry_count);
            match self.fill_buffer(coset, WorkerAssignment::SERIAL)? {
                FillOutcome::Overflow { entry_count } if entry_count > max_entry_count => {
                    return Ok(SerialOutcome::Oversized { entry_count });
                }
                FillOutcome::Overflow { entry_count } => {
                    let order = self.canonicaliser.order();
                    let pass_count = self.buffer.plan_passes(
                        hash_range,
                        entry_count,
                        order,
                        PassAttempt::AfterOverflow,
                    );
                    pending_ranges.extend(hash_range.split(pass_count)?);
                }
                FillOutcome::Complete => {
                    self.pass_counts.partitioned += usize::from(self.buffer.partitions().is_some());
                    self.pass_counts.partial += usize::from(hash_range != HashRange::ALL);
                    let mut report = |candidates: DeduplicatedKeys<'_>| {
                        self.key_count += candidates.range.len() as u64;
                        if flow.is_continue() {
                            flow = visit(candidates, &self.canonicaliser);
                        }
                        self.observer.check_cancelled()
                    };
                    self.buffer
                        .deduplicate(&mut self.deduplicator, &mut report)?;
                }
            }
            match pending_ranges.pop() {
                Some(next_range) if flow.is_continue() => hash_range = next_range,
                _ => return Ok(SerialOutcome::Finished(flow)),
            }
        }
    }

    /// Adds to the buffer's current pass the part of `coset` that `assignment` selects: first its
    /// positions at smaller depths, and then its candidates.
    pub fn fill_buffer(
        &mut self,
        coset: Coset<'_>,
        assignment: WorkerAssignment,
    ) -> Result<FillOutcome, Error> {
        let table = &self.engine.table;
        let key_order = self.buffer.hash_range().key_order();
        self.canonicaliser
            .set_group(coset.reduction_group, key_order);
        let mut add_batch = |batch: &mut ProductBatch<'t>, first_candidate_bucket, is_last| {
            let position = BatchPosition {
                first_candidate_bucket,
                is_last,
            };
            self.buffer.add_batch(
                batch,
                position,
                table.layout(),
                &mut self.canonicaliser,
                &mut self.deduplicator,
                self.observer,
            )
        };
        self.enumerator.reset(assignment);
        // A stored level has no positions of smaller depth.
        if coset.depth >= table.level_count() {
            for depth in table.class_depths(coset.class, coset.depth - 1) {
                let known = Coset { depth, ..coset };
                self.enumerator
                    .queue_coset(known, &mut |batch| add_batch(batch, None, false))?;
            }
        }
        let mut first_candidate_bucket = Some(self.enumerator.batch.bucket_count());
        self.enumerator.queue_coset(coset, &mut |batch| {
            add_batch(batch, first_candidate_bucket.take(), false)
        })?;
        add_batch(&mut self.enumerator.batch, first_candidate_bucket, true)?;
        Ok(self.buffer.fill_outcome())
    }
}
