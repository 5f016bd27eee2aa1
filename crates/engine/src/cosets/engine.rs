//! The state that all threads share while they count cosets: the frontier table, coset weights,
//! suffix tables, and a cache of reduction groups.

use std::sync::OnceLock;

use super::coset::Coset;
use super::ranked::{RankedIndex, RankedTable, compute_min_ranked_bytes};
use super::reduction_group::select_reduction_group;
use super::suffix_tables::SuffixTables;
use super::weights::CosetWeights;
use super::worker_limits::{CosetTuning, NODES_PER_BATCH, WorkerLimits, compute_min_buffer_bytes};
use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::kernels::{FixedPointCounter, KeyCanonicaliser, ProductBatch};
use crate::move_pruning::CanonicalSequenceAutomaton;
use crate::observer::Observer;
use crate::projection::InversionTable;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::symmetry::tables::SymmetryIndex;
use crate::system::memory_budget::Reservation;

/// The maximum number of full node batches that the memory estimate assumes. Only a search with
/// little branching is deeper, and its batches are nearly empty.
const MAX_FULL_NODE_BATCHES: u32 = 16;

/// A frontier table, with everything else that is needed to count cosets from it.
pub struct CosetEngine<'a> {
    pub(super) table: FrontierTable<'a>,
    /// The levels with ranked entries, from which deeper cosets are counted if they are present.
    pub(super) ranked_table: Option<RankedTable>,
    has_tried_ranking: bool,
    pub(super) weights: CosetWeights,
    pub(super) suffix_tables: SuffixTables,
    /// The action of inversion on the in-coset coordinate.
    pub(super) key_inversion: Option<Box<InversionTable>>,
    pub(super) counts_classes: bool,
    pub(super) tuning: CosetTuning,
    /// For each stabiliser of the sym-coordinate table, its reduction group.
    reduction_groups: Vec<OnceLock<Vec<SymmetryIndex>>>,
    /// Covers `weights` and `suffix_tables`.
    _reservation: Reservation,
}

impl<'a> CosetEngine<'a> {
    /// Prepares, on the current thread pool, to count up to `max_suffix_length` depths beyond the
    /// final depth of `table`. The effort is proportional to the count's `expected_seconds`.
    ///
    /// If `counts_classes` is true, every symmetry of the space, and its inversion, must act on the
    /// coset coordinate. Fails if the shared tables exceed the memory budget of `table`, or if
    /// `observer` cancels.
    pub fn new(
        table: FrontierTable<'a>,
        max_suffix_length: u32,
        expected_seconds: f64,
        counts_classes: bool,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let weights = CosetWeights::new(table.space(), table.sym_coordinates());
        let mut reservation = table
            .memory_budget()
            .reserve(weights.memory_bytes() as u64)?;
        let suffix_tables =
            SuffixTables::new(&table, max_suffix_length, expected_seconds, observer)?;
        reservation.grow(suffix_tables.memory_bytes() as u64)?;
        Ok(Self {
            ranked_table: None,
            has_tried_ranking: false,
            weights,
            suffix_tables,
            key_inversion: table
                .layout()
                .projection()
                .tabulate_inversion(table.space()),
            reduction_groups: vec![OnceLock::new(); table.sym_coordinates().stabilisers().len()],
            table,
            counts_classes,
            tuning: CosetTuning::default(),
            _reservation: reservation,
        })
    }

    /// Returns the frontier table.
    pub fn table(&self) -> &FrontierTable<'a> {
        &self.table
    }

    /// Returns the frontier table, for adding levels.
    pub fn table_mut(&mut self) -> &mut FrontierTable<'a> {
        &mut self.table
    }

    /// Returns the number of levels that are stored in any form.
    pub fn stored_level_count(&self) -> u32 {
        (self.ranked_table.as_ref()).map_or(self.table.level_count(), RankedTable::level_count)
    }

    /// Counts all further cosets by ranked keys, if they have an index and the memory allows.
    /// The frontier table then loses its last level, and must not grow again.
    ///
    /// Runs on the current thread pool. Fails if `observer` cancels.
    pub fn switch_to_ranked_keys(&mut self, observer: &dyn Observer) -> Result<(), Error> {
        let coordinate = self.table.sym_coordinates().projection();
        if std::mem::replace(&mut self.has_tried_ranking, true) {
            return Ok(());
        }
        let Some(index) = RankedIndex::new(self.table.space(), coordinate) else {
            return Ok(());
        };
        // The buffers are reserved meanwhile, so that no table is repacked without memory for them.
        let buffers = (self.table.memory_budget()).reserve(compute_min_ranked_bytes(&index) as u64);
        match buffers.and_then(|_reservation| RankedTable::new(&self.table, index, observer)) {
            Ok(ranked_table) => {
                self.ranked_table = Some(ranked_table);
                self.table.discard_last_level()
            }
            Err(error) if !error.is_out_of_memory() => Err(error),
            _ => Ok(()),
        }
    }

    /// Returns the number of cosets that `class` represents: 0 if another class is counted instead.
    pub fn weight(&self, class: ClassIndex) -> u64 {
        self.weights.weight(self.table.sym_coordinates(), class)
    }

    /// Returns the group under which the keys of `class` are canonicalised. At best, it divides the
    /// number of keys by its order.
    pub fn reduction_group(&self, class: ClassIndex) -> &[SymmetryIndex] {
        let sym_coordinates = self.table.sym_coordinates();
        self.reduction_groups[sym_coordinates.stabiliser_index(class)].get_or_init(|| {
            select_reduction_group(
                self.table.symmetry_tables(),
                sym_coordinates.stabiliser(class),
            )
        })
    }

    /// Returns the move-pruning automaton.
    pub(super) fn automaton(&self) -> &CanonicalSequenceAutomaton {
        &self.suffix_tables.automaton
    }

    /// Returns the coset of `class` at `depth`, with its reduction group.
    pub(super) fn reduce_coset(&self, depth: u32, class: ClassIndex) -> Coset<'_> {
        Coset {
            depth,
            class,
            reduction_group: self.reduction_group(class),
        }
    }

    /// Returns the memory that is available for the threads' buffers.
    pub(super) fn free_bytes(&self) -> usize {
        self.table.free_bytes()
    }

    /// Returns the number of threads, from 1 to `thread_count`, that can count `depth` in `memory_bytes`.
    pub(super) fn select_worker_count(
        &self,
        depth: u32,
        memory_bytes: usize,
        thread_count: usize,
    ) -> usize {
        let min_buffer_bytes = compute_min_buffer_bytes(self.table.layout().words_per_key());
        let min_worker_bytes = self.estimate_worker_overhead(depth) + min_buffer_bytes;
        (memory_bytes / min_worker_bytes).clamp(1, thread_count)
    }

    /// Returns the limits of each of `worker_count` threads that count `depth` in `memory_bytes`
    /// together.
    pub(super) fn compute_worker_limits(
        &self,
        depth: u32,
        memory_bytes: usize,
        worker_count: usize,
    ) -> WorkerLimits {
        WorkerLimits::new(
            self.table.layout(),
            memory_bytes / worker_count,
            self.estimate_worker_overhead(depth),
            worker_count,
            self.tuning,
        )
    }

    /// Returns the memory that one thread needs at `depth`, apart from its [`WorkerLimits`].
    fn estimate_worker_overhead(&self, depth: u32) -> usize {
        let layout = self.table.layout();
        let order = self.table.symmetry_tables().order();
        let suffix_length = depth
            .saturating_add(1)
            .saturating_sub(self.table.level_count());
        let children_per_batch = NODES_PER_BATCH + self.suffix_tables.generators.len();
        let node_batch_count = suffix_length.saturating_sub(1).min(MAX_FULL_NODE_BATCHES) as usize;
        // A batch is flushed only after the leaves of a whole node batch have been added.
        let excess_bucket_count = if suffix_length > 0 {
            children_per_batch
        } else {
            0
        };
        let fixed_point_counter_count = if self.counts_classes { 2 * order } else { 0 };
        size_of_val::<[u16]>(&self.suffix_tables.state_sources)
            + node_batch_count * children_per_batch * size_of_val(layout.first_stickers())
            + excess_bucket_count * ProductBatch::bytes_per_bucket(layout)
            + KeyCanonicaliser::estimate_bytes(layout, order)
            + fixed_point_counter_count * FixedPointCounter::estimate_bytes(layout)
    }
}
