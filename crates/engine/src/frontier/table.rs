//! The table type: an array of breadth-first levels, each a map from symmetry class to bucket.

use std::ops::Range;

use cubecensus_puzzle::Space;
use cubecensus_simd::SimdToken;

use super::illegal::IllegalStateFilter;
use super::moves::{MoveData, compute_duplicate_lookback, tabulate_moves};
use super::store::{LevelIndex, LevelStore, NewLevel};
use super::visited::VisitedEntries;
use crate::error::Error;
use crate::growth::is_exhausted;
use crate::kernels::{Bucket, KeyColumns, KeyLayout, LastMoveMask, ProductBatch};
use crate::projection::Projection;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinateTable};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};
use crate::system::memory_budget::{MemoryBudget, Reservation};

pub(super) const IDENTITY_SYMMETRY: SymmetryIndex = 0;
/// The number of keys that [`FrontierTable::drain_batch`] unpacks at a time, within the cache.
const CHUNK_KEYS: usize = 2048;

/// The sizes at which the table changes its method. They never change its contents; tests lower them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Thresholds {
    /// A level with fewer candidates is built on the calling thread.
    pub min_parallel_candidates: usize,
    /// The maximum number of candidates that are merged at once, whatever the free memory.
    pub max_merged_candidates: usize,
    /// Scanning this many earlier levels for duplicates is always cheaper than a hash set.
    pub max_scanned_levels: usize,
    /// The cost of an entry in the hash set, relative to scanning one bucket or entry.
    pub hash_cost_factor: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            min_parallel_candidates: 2048,
            max_merged_candidates: 1 << 30,
            max_scanned_levels: 8,
            hash_cost_factor: 32,
        }
    }
}

/// The breadth-first levels of a space, from depth 0 up.
pub struct FrontierTable<'a> {
    space: &'a Space,
    sym_coordinates: SymCoordinateTable,
    layout: KeyLayout,
    simd_token: SimdToken,
    /// Covers [`Self::used_bytes`]. Scratch buffers are sized from the rest of its budget.
    reservation: Reservation,
    pub(super) moves: Vec<MoveData>,
    pub(super) illegal_filter: IllegalStateFilter,
    /// How many levels before a new one can hold a duplicate of its candidates.
    pub(super) duplicate_lookback: u32,
    /// Whether each class has positions at depths of one parity only.
    pub(super) is_bipartite: bool,
    pub(super) store: LevelStore,
    pub(super) visited: Option<VisitedEntries>,
    /// The buckets and entries scanned for duplicates since `visited` was last dropped.
    pub(super) scan_cost: usize,
    pub(super) thresholds: Thresholds,
}

impl<'a> FrontierTable<'a> {
    /// Returns a table of `space` without levels, whose buckets are the classes of `sym_coordinates`.
    ///
    /// `in_coset` is the projection that complements the coset coordinate. The table and
    /// `sym_coordinates` are reserved from `budget`. Kernels run on `simd_token`.
    pub(crate) fn new(
        space: &'a Space,
        sym_coordinates: SymCoordinateTable,
        in_coset: Projection,
        simd_token: SimdToken,
        budget: &MemoryBudget,
    ) -> Result<Self, Error> {
        let symmetries = sym_coordinates.symmetry_tables();
        let layout = KeyLayout::new(space, symmetries, in_coset)?;
        let fixed_bytes = sym_coordinates.memory_bytes() + layout.memory_bytes();
        Ok(Self {
            moves: tabulate_moves(space, symmetries, &layout),
            illegal_filter: IllegalStateFilter::new(
                space,
                sym_coordinates.projection(),
                layout.projection(),
            ),
            duplicate_lookback: compute_duplicate_lookback(space, symmetries),
            is_bipartite: sym_coordinates.is_bipartite() && space.max_move_cost() == 1,
            reservation: budget.reserve(fixed_bytes as u64)?,
            store: LevelStore::default(),
            visited: None,
            scan_cost: 0,
            thresholds: Thresholds::default(),
            space,
            sym_coordinates,
            layout,
            simd_token,
        })
    }

    /// Returns the space.
    pub fn space(&self) -> &'a Space {
        self.space
    }

    /// Returns the symmetry classes of the coset coordinate.
    #[inline]
    pub(crate) fn sym_coordinates(&self) -> &SymCoordinateTable {
        &self.sym_coordinates
    }

    /// Returns the multiplication tables of the symmetries by which the table is reduced.
    #[inline]
    pub fn symmetry_tables(&self) -> &SymmetryTables {
        self.sym_coordinates.symmetry_tables()
    }

    /// Returns the packing of the in-coset coordinate.
    #[inline]
    pub(crate) fn layout(&self) -> &KeyLayout {
        &self.layout
    }

    /// Returns the SIMD back end.
    #[inline]
    pub(crate) fn simd_token(&self) -> SimdToken {
        self.simd_token
    }

    /// Returns the number of levels built, which is one more than the last depth.
    #[inline]
    pub fn level_count(&self) -> u32 {
        self.store.level_count()
    }

    /// Returns the number of entries at `depth`.
    pub fn entry_count(&self, depth: u32) -> usize {
        self.store.statistics(depth).entry_count
    }

    /// Returns the number of positions at `depth`. In a free frame, each rotated copy counts.
    pub fn count_positions(&self, depth: u32) -> u128 {
        self.store.statistics(depth).position_count
    }

    /// Returns the memory in use, including that of the sym-coordinate table.
    pub(crate) fn used_bytes(&self) -> usize {
        let visited_count = self.visited.as_ref().map_or(0, VisitedEntries::entry_count);
        self.sym_coordinates.memory_bytes()
            + self.layout.memory_bytes()
            + self.store.memory_bytes()
            + VisitedEntries::estimate_bytes(visited_count, self.layout.words_per_key())
    }

    /// Returns the memory of the budget that is not in use.
    pub(crate) fn free_bytes(&self) -> usize {
        let total_bytes = self.reservation.bytes() + self.reservation.budget().available_bytes();
        (total_bytes as usize).saturating_sub(self.used_bytes())
    }

    /// Returns whether no position lies beyond the last level.
    pub fn is_exhausted(&self) -> bool {
        let is_empty = |depth| self.entry_count(depth) == 0;
        is_exhausted(self.space.max_move_cost(), self.level_count(), is_empty)
    }

    /// Appends `level`, which was allocated within [`Self::free_bytes`], and reserves its memory.
    pub(super) fn push_level(&mut self, level: NewLevel) -> Result<(), Error> {
        self.store.push(level, self.free_bytes())?;
        self.update_reservation()
    }

    /// Frees the last level, unless it is the only one.
    pub(crate) fn discard_last_level(&mut self) -> Result<(), Error> {
        if self.level_count() > 1 {
            self.visited = None;
            self.store.pop();
        }
        self.update_reservation()
    }

    /// Resizes the reservation to [`Self::used_bytes`].
    pub(super) fn update_reservation(&mut self) -> Result<(), Error> {
        // Rounding up to a huge page may pass the budget, within the fixed overhead of a run.
        let max_bytes = self.reservation.bytes() + self.reservation.budget().available_bytes();
        self.reservation
            .resize(max_bytes.min(self.used_bytes() as u64))
    }

    /// Returns the budget from which the table is reserved.
    pub(crate) fn memory_budget(&self) -> &MemoryBudget {
        self.reservation.budget()
    }

    /// Returns the depths up to `max_depth` at which `class` can have positions.
    pub(crate) fn class_depths(
        &self,
        class: ClassIndex,
        max_depth: u32,
    ) -> impl Iterator<Item = u32> + use<> {
        self.class_depths_in(class, 0..max_depth.saturating_add(1))
    }

    /// Returns those of `depths` at which `class` can have positions: none if it is beyond the
    /// sym-coordinate table.
    pub(crate) fn class_depths_in(
        &self,
        class: ClassIndex,
        depths: Range<u32>,
    ) -> impl Iterator<Item = u32> + use<> {
        let is_tabulated = (class as usize) < self.sym_coordinates.class_count();
        let (class_depth, step) = (self.sym_coordinates.class_depth(class), self.depth_step());
        let start = class_depth + (depths.start.saturating_sub(class_depth)).next_multiple_of(step);
        (start..if is_tabulated { depths.end } else { 0 }).step_by(step as usize)
    }

    /// Returns the entries of `class` in the last two levels, which indicate the size of its coset.
    /// A class beyond the table has none.
    pub(crate) fn count_last_entries(&self, class: ClassIndex) -> usize {
        let level_count = self.level_count();
        (self.class_depths_in(class, level_count.saturating_sub(2)..level_count))
            .map(|depth| self.bucket(depth, class).len())
            .sum()
    }

    /// Returns the classes that can have positions at `depth`, in ranges of equal class depth.
    pub(crate) fn classes_at_depth(&self, depth: u32) -> impl Iterator<Item = Range<ClassIndex>> {
        let step = self.depth_step();
        (depth % step..=depth)
            .step_by(step as usize)
            .map(|class_depth| self.sym_coordinates.classes_at_depth(class_depth))
            .take_while(|classes| !classes.is_empty())
    }

    /// Returns the classes that have positions at the stored `depth`, in ascending order.
    pub(crate) fn nonempty_classes(&self, depth: u32) -> impl Iterator<Item = ClassIndex> {
        let level = self.level_index(depth);
        level.iter_nonempty_classes(0..level.row_count())
    }

    /// Returns the positions at `depth` whose coset coordinate is the representative of `class`.
    #[inline]
    pub(crate) fn bucket(&self, depth: u32, class: ClassIndex) -> Bucket<'_> {
        self.level_index(depth).bucket(class)
    }

    /// Returns the buckets of the level at `depth`.
    #[inline]
    pub(crate) fn level_index(&self, depth: u32) -> LevelIndex<'_> {
        self.store.level_index(depth)
    }

    /// Returns the image of `mask` under each symmetry.
    pub(crate) fn conjugate_masks(&self, mask: LastMoveMask) -> impl Iterator<Item = LastMoveMask> {
        (self.layout.mask_groups()).conjugate_mask(self.sym_coordinates.symmetry_tables(), mask)
    }

    /// Queues the bucket of `class` at `depth` in `batch`, to be unpacked unchanged.
    pub(crate) fn queue_bucket<'t>(
        &'t self,
        depth: u32,
        class: ClassIndex,
        batch: &mut ProductBatch<'t>,
    ) {
        self.queue_unchanged(self.bucket(depth, class), batch);
    }

    /// Queues `bucket` in `batch`, to be unpacked unchanged, unless it is empty.
    #[inline]
    pub(super) fn queue_unchanged<'t>(&'t self, bucket: Bucket<'t>, batch: &mut ProductBatch<'t>) {
        if !bucket.is_empty() {
            let identity = batch.identity_multiplier(&self.layout);
            batch.push(&self.layout, bucket, IDENTITY_SYMMETRY, identity, 0);
        }
    }

    /// Empties `batch`, calling `visit` with each chunk of its products in the buffer `keys`.
    pub(super) fn drain_batch(
        &self,
        batch: &mut ProductBatch<'_>,
        keys: &mut KeyColumns,
        mut visit: impl FnMut(&KeyColumns),
    ) {
        let chunk_keys = CHUNK_KEYS.min(batch.entry_count() + 1);
        let mut has_more = batch.entry_count() > 0;
        while has_more {
            keys.clear();
            has_more = batch.multiply_next(self.simd_token, &self.layout, keys, chunk_keys);
            visit(keys);
        }
        batch.clear();
    }

    /// Returns the difference between consecutive depths at which a class can have positions.
    #[inline]
    pub(crate) fn depth_step(&self) -> u32 {
        if self.is_bipartite { 2 } else { 1 }
    }
}
