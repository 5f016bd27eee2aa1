//! One thread's buffers and sums, and the operations that all statistics of a coset share.

use itertools::Itertools;

use super::lookup::NeighbourLookup;
use super::neighbours::KeyNeighbours;
use crate::cosets::{CosetEngine, KeyStream, Selection};
use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::kernels::{FixedPointCounter, FixedPointScratch, KeyFilter, KeyIndex};
use crate::observer::Observer;
use crate::request::Statistics;
use crate::statistics::{StatisticsAccumulator, is_undirected};
use crate::symmetry::sym_coordinate::ClassIndex;

/// The relations between the generators of a space.
pub(super) struct MoveRelations {
    /// For each generator, the most by which it can reduce a distance.
    max_reductions: Vec<u32>,
    /// For each of the first 64 generators, a bit for each of those that commutes with it.
    pub commuting_masks: Vec<u64>,
    /// Whether every generator costs 1 and has an inverse.
    pub is_undirected: bool,
}

impl MoveRelations {
    /// Tabulates the generators of the space of `table`.
    pub fn new(table: &FrontierTable<'_>) -> Self {
        let generators = table.space().generators();
        let find_inverse_cost = |index| {
            let inverse = generators.get(table.symmetry_tables().inverse_move(index));
            inverse.map_or(u32::MAX, |inverse| inverse.cost)
        };
        let permutations = generators.iter().map(|g| &g.permutation);
        let permutations = permutations.take(u64::BITS as usize);
        let compute_mask = |first| {
            let commuting = (permutations.clone()).positions(|p| p.commutator(first).is_identity());
            commuting.map(|index| 1 << index).sum()
        };
        Self {
            max_reductions: (0..generators.len()).map(find_inverse_cost).collect(),
            commuting_masks: permutations.clone().map(compute_mask).collect(),
            is_undirected: is_undirected(table.space()),
        }
    }

    /// Returns the smallest depth to which generator `generator_index` can lead from `depth`.
    pub fn bound_neighbour_depth(&self, generator_index: usize, depth: u32) -> u32 {
        depth.saturating_sub(self.max_reductions[generator_index])
    }
}

/// One thread's buffers and sums.
pub(super) struct Worker<'t> {
    pub table: &'t FrontierTable<'t>,
    pub relations: &'t MoveRelations,
    /// Tests the last few candidates for a local maximum, if it is present.
    pub lookup: Option<&'t NeighbourLookup<'t>>,
    pub last_depth: u32,
    pub stream: KeyStream<'t>,
    /// Some positions of the current coset.
    pub index: KeyIndex,
    /// A superset of the candidates for a local maximum.
    pub filter: KeyFilter,
    /// For each key of `index`, what is known of its neighbours.
    pub neighbours: Vec<KeyNeighbours>,
    /// For each key of `index`, whether it remains a candidate for a local maximum.
    pub candidate_flags: Vec<bool>,
    /// For each depth, a recent maximum of the first number of candidates.
    pub candidate_counts: Vec<usize>,
    /// For each symmetry, its test once it has been needed.
    pub symmetry_tests: Vec<Option<FixedPointCounter<'t>>>,
    pub symmetry_scratch: FixedPointScratch,
    /// The sums of each depth.
    pub rows: Vec<StatisticsAccumulator>,
}

impl<'t> Worker<'t> {
    /// Creates zero sums up to `last_depth` for `engine`, whose generators have `relations`. The
    /// queues take up to `queue_bytes`, and `observer` can cancel.
    pub fn new(
        engine: &'t CosetEngine<'t>,
        relations: &'t MoveRelations,
        last_depth: u32,
        queue_bytes: usize,
        observer: &'t dyn Observer,
    ) -> Self {
        let table = engine.table();
        Self {
            table,
            relations,
            lookup: None,
            last_depth,
            stream: KeyStream::new(engine, last_depth, queue_bytes, observer),
            index: KeyIndex::new(
                table.simd_token(),
                table.layout().words_per_key(),
                KeyNeighbours::RESERVED_BYTES,
                table.memory_budget(),
            ),
            filter: KeyFilter::new(
                table.simd_token(),
                table.layout().words_per_key(),
                table.memory_budget(),
            ),
            neighbours: Vec::new(),
            candidate_flags: Vec::new(),
            candidate_counts: vec![0; last_depth as usize + 1],
            symmetry_tests: (0..table.symmetry_tables().order()).map(|_| None).collect(),
            symmetry_scratch: FixedPointScratch::default(),
            rows: vec![StatisticsAccumulator::default(); last_depth as usize + 1],
        }
    }

    /// Adds the `requested` statistics of the positions of `class`, at every depth.
    pub fn add_class(&mut self, class: ClassIndex, requested: Statistics) -> Result<(), Error> {
        if requested.reducing {
            self.add_neighbours(class)?;
        }
        if requested.maxima {
            self.add_maxima(class)?;
        }
        if requested.needs_stabilisers() {
            self.add_symmetric_positions(class)?;
        }
        Ok(())
    }

    /// Removes all keys and their values, and expects `expected_key_count` new ones.
    pub fn clear_index(&mut self, expected_key_count: usize) -> Result<(), Error> {
        if self.index.clear(expected_key_count)? {
            (self.neighbours, self.candidate_flags) = Default::default();
        }
        self.neighbours.clear();
        Ok(())
    }

    /// Yields the selections of the positions of `class` that generator `generator_index`, if one is
    /// given, takes to a depth from `min_depth` up to but excluding `end_depth`.
    pub fn select_depths(
        table: &FrontierTable<'_>,
        class: ClassIndex,
        generator_index: Option<usize>,
        min_depth: u32,
        end_depth: u32,
    ) -> impl Iterator<Item = Selection> + use<> {
        let coordinates = table.sym_coordinates();
        let target = generator_index.map_or(class, |index| coordinates.edge(class, index).class);
        let depths = table.class_depths_in(target, min_depth..end_depth);
        depths.map(move |depth| Selection {
            generator_index,
            depth,
        })
    }

    /// Writes to `stabiliser` the symmetries that fix key `key_index` of the index, in the coset of
    /// `class`.
    #[inline]
    pub fn find_stabiliser(
        &self,
        class: ClassIndex,
        key_index: usize,
        stabiliser: &mut Vec<usize>,
    ) {
        let layout = self.table.layout();
        let read_slot = |slot| layout.read_slot(self.index.keys(), key_index, slot);
        let is_fixed_by = |&&symmetry: &&_| {
            (0..layout.slot_count()).all(|slot| {
                let (source_slot, value_table) = layout.slot_image(symmetry, slot);
                value_table[usize::from(read_slot(source_slot))] == read_slot(slot)
            })
        };
        let symmetries = self.table.sym_coordinates().stabiliser(class)[1..].iter();
        stabiliser.clear();
        stabiliser.push(0);
        stabiliser.extend(symmetries.filter(is_fixed_by).map(|&s| usize::from(s)));
    }

    /// Returns the number of positions that each position in the coset of `class` represents.
    pub fn get_weight(&self, class: ClassIndex) -> u128 {
        self.table.sym_coordinates().orbit_size(class) as u128
    }
}
