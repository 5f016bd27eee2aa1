//! Pull-style expansion: a bucket's candidates are gathered from its predecessors' buckets.
//!
//! Each new bucket thus has one writer. The predecessors come from the sym-coordinate move table.

use super::store::LevelIndex;
use super::table::FrontierTable;
use crate::kernels::{Bucket, LastMoveMask, MultiplierId, ProductBatch};
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

/// A non-empty bucket whose entries one generator maps into the bucket being gathered.
#[derive(Clone, Copy)]
pub(super) struct Predecessor<'t> {
    pub generator_index: usize,
    /// The class of `bucket`, and the symmetry that maps a parent to its stored entry.
    pub coordinate: SymCoordinate,
    pub bucket: Bucket<'t>,
    /// Entries whose last-move mask intersects this one are skipped.
    pub pruning_mask: LastMoveMask,
}

/// One thread's state for gathering the candidates of one depth.
pub(super) struct PredecessorGatherer<'t> {
    table: &'t FrontierTable<'t>,
    /// For each generator, the level that it leads from; `None` if there is none or it is empty.
    pub source_levels: Vec<Option<LevelIndex<'t>>>,
    /// For each generator, its multiplier in `batch`.
    multipliers: Vec<MultiplierId>,
    pub batch: ProductBatch<'t>,
    pub predecessors: Vec<Predecessor<'t>>,
}

impl<'t> PredecessorGatherer<'t> {
    /// Prepares to gather candidates for `depth` from the earlier levels of `table`.
    pub fn new(table: &'t FrontierTable<'t>, depth: u32) -> Self {
        let mut batch = ProductBatch::default();
        batch.identity_multiplier(table.layout());
        let multipliers = (table.moves.iter())
            .map(|data| batch.add_multiplier(data.field_sources.iter().copied()))
            .collect();
        batch.pin_multipliers();
        let source_levels = table.moves.iter().map(|data| {
            let source_depth = depth.checked_sub(data.cost)?;
            (table.entry_count(source_depth) > 0).then(|| table.level_index(source_depth))
        });
        Self {
            table,
            source_levels: source_levels.collect(),
            multipliers,
            batch,
            predecessors: Vec::new(),
        }
    }

    /// Prefetches the extents that [`Self::find_predecessors`] reads for `class`.
    #[inline]
    pub fn prefetch_extents(&self, class: ClassIndex) {
        for (generator_index, level) in self.source_levels.iter().enumerate() {
            if let Some(level) = level {
                level.prefetch(self.invert_generator(class, generator_index).class);
            }
        }
    }

    /// Appends the predecessors of `class` to `predecessors`, and returns their total entry count.
    #[inline]
    pub fn find_predecessors(&mut self, class: ClassIndex) -> usize {
        let mut entry_count = 0;
        for (generator_index, level) in self.source_levels.iter().enumerate() {
            let Some(level) = level else {
                continue;
            };
            let coordinate = self.invert_generator(class, generator_index);
            let bucket = level.bucket(coordinate.class);
            if !bucket.is_empty() {
                let masks = &self.table.moves[generator_index].pruning_masks;
                entry_count += bucket.len();
                self.predecessors.push(Predecessor {
                    generator_index,
                    coordinate,
                    bucket,
                    pruning_mask: masks[usize::from(coordinate.symmetry)],
                });
            }
        }
        entry_count
    }

    /// Queues the products of `predecessors[index]` and its generator in `batch`.
    #[inline]
    pub fn queue_predecessor(&mut self, index: usize) {
        let predecessor = &self.predecessors[index];
        self.batch.push(
            self.table.layout(),
            predecessor.bucket,
            predecessor.coordinate.symmetry,
            self.multipliers[predecessor.generator_index],
            predecessor.pruning_mask,
        );
    }

    /// Returns the state that the generator `generator_index` maps to the representative of `class`.
    #[inline]
    fn invert_generator(&self, class: ClassIndex, generator_index: usize) -> SymCoordinate {
        let coordinates = self.table.sym_coordinates();
        let inverse = coordinates.symmetry_tables().inverse_move(generator_index);
        coordinates.edge(class, inverse)
    }
}
